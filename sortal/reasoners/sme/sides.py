"""The two cases of a match, each compiled with its terms. A case keeps its side, so it is compiled once."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from sortal.cases import Case, Constant, Expression, Predicate, Term, Vocabulary, case_list
from sortal.described import THIS
from sortal.reasoners.compiled.compiler import counts_of, refusal
from sortal.reasoners.compiled.forms import Forms, declarations
from sortal.reasoners.compiled.outline import (
    FREE,
    GROUND_STATEMENT,
    KNOWN,
    RESPELLING,
    STATEMENT,
    UNDESCRIBED,
)
from sortal.reasoners.sme.blocks import compile_block, unpacked
from sortal.scheme import described


class _Unsaved:
    def __reduce__(self) -> tuple[Any, ...]:
        """In a pickle or a deep copy of what keeps it, it is None."""
        return type(None), ()


class Dialect(_Unsaved):
    """Declarations with their forms. A vocabulary keeps one until it changes."""

    def __init__(self, predicates: Mapping[str, Predicate], families: Mapping[str, str] | None = None):
        self.predicates, self.forms = predicates, Forms(predicates, None, families)

    @cached_property
    def joint(self) -> WeakKeyDictionary[Dialect, Dialect | None]:
        """For each other dialect that it has met: the one that serves both, or None if they agree."""
        return WeakKeyDictionary()


class Side(_Unsaved):
    """A described case in a dialect. `terms` has the term in each slot of its outline.

    It is `plain` if it has no anchor and no values, so that no scheme changes it.
    """

    # As `terms`, but with the anchor under the name that the user gave it.
    shown: list[Any]

    def __init__(self, case: Case, dialect: Dialect, if_plain: bool = False):
        """With `if_plain` the case may be raw, and only a plain one is compiled."""
        self.dialect, self.terms = dialect, list[Any]()
        self.shown = self.terms
        job: Any = tuple(case.facts), case.anchor, counts_of(case), dialect.forms, KNOWN, [], self.terms
        self.block, self.nodes, pairs, self.self_score, self.plain = compile_block(
            id(job), case.size, if_plain
        )
        if not len(self.block) and not (if_plain and self.nodes == UNDESCRIBED):
            raise refusal(case, self.nodes, pairs)

    @classmethod
    def of(cls, raw: Case, case: Case, dialect: Dialect) -> Side:
        """From a case as it came and as it is described."""

        def named(term: Any) -> Any:
            if isinstance(term, Expression):
                return Expression((term[0], *map(named, term[1:])))
            return raw.anchor if type(term) is str and term == THIS else term

        side = cls(case, dialect)
        if raw.anchor != case.anchor:
            side.shown = [raw.anchor, *(named(t) if isinstance(t, Expression) else t for t in side.terms[1:])]
        return side

    @cached_property
    def _slots(self) -> list[tuple[int, int]]:
        """The kind and number of each."""
        return unpacked(self.block).slots[["kind", "number"]].tolist()

    @cached_property
    def numbers(self) -> dict[Term, int]:
        """Each node's number. Two spellings of one commutative statement have one."""
        slots = (self._slots[slot[1]] if slot[0] == RESPELLING else slot for slot in self._slots)
        return {t: n for t, (kind, n) in zip(self.terms, slots, strict=True) if kind in (FREE, STATEMENT)}

    @property
    def node_terms(self) -> list[Any]:
        return [self.terms[slot] for slot in unpacked(self.block).slot_of[: self.nodes].tolist()]

    @property
    def statements(self) -> list[Expression]:
        """Each after its arguments."""
        kinds = STATEMENT, GROUND_STATEMENT, RESPELLING
        return [term for term, (kind, _) in zip(self.terms, self._slots, strict=True) if kind in kinds]

    @cached_property
    def valued(self) -> set[tuple[Any, ...]]:
        """The facts that end in a value, without it."""
        arrays, _, _, slot_of = unpacked(self.block)
        asserted = [*arrays.nodes["asserted"].tolist(), *arrays.ground["asserted"].tolist()]
        facts = (self.shown[slot] for slot, count in zip(slot_of.tolist(), asserted, strict=True) if count)
        return {fact[:-1] for fact in facts if isinstance(fact[-1], Constant)}


def sides_of(base: Case, target: Case) -> tuple[Side, Side]:
    if not (isinstance(base, Case) and isinstance(target, Case)):
        case_list([base, target])
    ours = theirs = base.vocabulary.compiled or _dialect(base.vocabulary)
    if target.vocabulary is not base.vocabulary:
        theirs = target.vocabulary.compiled or _dialect(target.vocabulary)
        if (joint := ours.joint.get(theirs, ...)) is ...:
            joint = ours.joint[theirs] = theirs.joint[ours] = _joint(base, target)
        if joint:
            ours = theirs = joint
    a = kept if (kept := base.compiled) and kept.dialect is ours else _keep(base, ours)
    b = kept if (kept := target.compiled) and kept.dialect is theirs else _keep(target, theirs)
    if a and b and (base.scheme is target.scheme or (a.plain and b.plain)):
        return a, b
    # Without one scheme for both, how a quantity or a resource is read depends on the other case.
    ready = described([base, target])
    return Side.of(base, ready[0], ours), Side.of(target, ready[1], theirs)


def _dialect(vocabulary: Vocabulary) -> Dialect:
    dialect = vocabulary.compiled = Dialect(vocabulary)
    return dialect


def _joint(base: Case, target: Case) -> Dialect | None:
    def claims(predicate: Predicate) -> tuple[bool, ...]:
        return predicate.kind == "function", predicate.commutative, predicate.ubiquitous

    ours, theirs = base.vocabulary, target.vocabulary
    agree = all(claims(ours[name]) == claims(theirs[name]) for name in set(ours).intersection(theirs))
    return None if agree else Dialect(declarations([base, target]))


def _keep(case: Case, dialect: Dialect) -> Side | None:
    """Compile a case by itself, unless it needs a scheme and has none."""
    if case.anchor is not None or not (side := Side(case, dialect, True)).plain:
        if case.scheme is None:
            return None
        side = Side.of(case, case.scheme.describe(case), dialect)
    object.__setattr__(case, "compiled", side)
    return side
