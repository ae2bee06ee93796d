"""A pair of cases in both forms, so that numbers from the kernel can be read as terms and back."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any

from sortal.cases import Case, Constant, Expression, Term
from sortal.described import THIS
from sortal.errors import InputError, unknown
from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.compiled.compiler import Compiler, declarations
from sortal.reasoners.compiled.layout import IDLE
from sortal.reasoners.sme.inferences import Outline


class Side:
    """One case of a match. Its terms are those of the described case.

    It holds no `Case`, since it is kept for as long as the case lives.
    """

    def __init__(
        self, raw: Case, case: Case, compiler: Compiler, met: dict[Term, int], before: Any, nodes: Any
    ):
        self.anchor, self._raw_anchor = case.anchor, raw.anchor
        self._counted, self._size = list(case.counted()), case.size
        self._predicates, self._key = compiler.predicates, compiler.key
        self._met, self._before, self._nodes = met, before, nodes

    @cached_property
    def numbers(self) -> dict[Term, int]:
        """Each node's number. Two spellings of one commutative statement have one."""
        after = self._before.argsort().tolist()
        return {term: after[number] for term, number in self._met.items() if number >= 0}

    @cached_property
    def terms(self) -> list[Any]:
        terms: list[Any] = [None] * len(self._before)
        for term, number in reversed(self.numbers.items()):
            terms[number] = term
        return terms

    @cached_property
    def outline(self) -> Outline:
        return Outline(self)

    @property
    def keys(self) -> dict[Term, int]:
        """Those of the ground statements."""
        return {term: self._key(~form) for term, form in self._met.items() if form < 0}

    @property
    def statements(self) -> list[Expression]:
        """Each after its arguments."""
        return [term for term in self._met if isinstance(term, Expression)]

    @property
    def probabilities(self) -> list[tuple[Expression, float]]:
        return [(fact, count / self._size) for fact, count in self._counted]

    @property
    def idle(self) -> list[int]:
        """The nodes that no mapping holds."""
        return (self._nodes["flags"] & IDLE).nonzero()[0].tolist()

    def is_ubiquitous(self, fact: Expression) -> bool:
        predicate = self._predicates.get(fact[0])
        return bool(predicate and predicate.ubiquitous)

    def shown(self, terms: list[Any]) -> list[Any]:
        """Terms with the anchor under the name that the user gave it."""

        def named(term: Any) -> Any:
            if isinstance(term, Expression):
                return Expression((term[0], *map(named, term[1:])))
            return self._raw_anchor if type(term) is str and term == THIS else term

        return terms if self._raw_anchor == self.anchor else list(map(named, terms))


class _Recorder(Compiler):
    """Notes the terms of each case that it compiles."""

    met: list[dict[Term, int]]

    def walk(self, case: Case, met: dict[Term, int] | None = None) -> None:
        self.met.append({})
        super().walk(case, self.met[-1])


def compile_sides(
    raw: list[Case], ready: list[Case], families: Mapping[str, str] | None = None
) -> tuple[CaseArrays, list[Side]]:
    """Cases, as they came and as they are described, compiled with their terms."""
    compiler = _Recorder(declarations(ready), families=families)
    compiler.met = []
    arrays, before = compiler.compile(ready)
    bounds = [*arrays.cases["node_start"].tolist(), len(before)]
    return arrays, [
        Side(one, case, compiler, met, before[start:end], arrays.nodes[start:end])
        for one, case, met, (start, end) in zip(raw, ready, compiler.met, pairwise(bounds), strict=True)
    ]


class Name(str):
    """A predicate's name, where an entity's could stand."""

    __slots__ = ()


def resolve(case: Case, item: Any) -> Any:
    """The entity, statement or predicate of a described case that a user means. Labels will do for names."""
    label = case.vocabulary.label
    statements = list(case.statements())
    if isinstance(item, list | tuple) or (isinstance(item, str) and item.startswith("(")):
        wanted = " ".join(spelled(item, str).split())
        for statement in statements:
            if wanted in (str(statement), spelled(statement, label)):
                return statement
        raise InputError(f"case {case.name!r} has no statement {wanted}")
    names: dict[str, str] = {statement.functor: Name(statement.functor) for statement in statements}
    names |= {x: x for statement in statements for x in statement.args if isinstance(x, str)}
    found = names.get(item)
    if found is None:
        labelled = [term for name, term in names.items() if label(name) == item]
        if len(labelled) > 1:
            raise InputError(f"in case {case.name!r}, {item!r} may be {' or '.join(sorted(labelled))}")
        found = labelled[0] if labelled else None
    if isinstance(found, Constant) or item in (case.anchor, case.iri) or (found and found == case.anchor):
        raise InputError(f"in case {case.name!r}, {item!r} is fixed: it goes with its like and nothing else")
    if found is None:
        raise unknown(f"entity or predicate in case {case.name!r} called", str(item), map(label, names))
    return found


def spelled(term: Any, label: Callable[[str], str]) -> str:
    """A term in parentheses, with labels for names."""
    if isinstance(term, list | tuple):
        return f"({' '.join(spelled(part, label) for part in term)})"
    return label(str(term))
