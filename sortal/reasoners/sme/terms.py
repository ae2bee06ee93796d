"""A pair of cases in both forms, so that numbers from the kernel can be read as terms and back."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sortal.cases import Case, Constant, Expression, Predicate, Term
from sortal.errors import InputError, unknown
from sortal.reasoners.compiled.compiler import Compiler
from sortal.scheme import THIS


class Side:
    """One case of a match. Its terms are those of the described case."""

    def __init__(
        self, raw: Case, case: Case, predicates: Mapping[str, Predicate], families: Mapping[str, str]
    ):
        self.raw, self.case, self.predicates = raw, case, predicates
        met: dict[Term, int] = {}
        compiler = Compiler(predicates, families=families)
        self.arrays, before = compiler.compile([case], met)
        after = np.argsort(before).tolist()
        # Two spellings of one commutative statement have one number.
        self.numbers = {term: after[number] for term, number in met.items() if number >= 0}
        self.keys = {term: compiler.key(~form) for term, form in met.items() if form < 0}
        self.statements = [term for term in met if isinstance(term, Expression)]
        self.terms: list[Any] = [None] * len(before)
        for term, number in reversed(self.numbers.items()):
            self.terms[number] = term

    def identity(self, statement: Expression) -> int:
        """A number that only the spellings of one statement share."""
        return self.numbers[statement] if statement in self.numbers else -self.keys[statement]

    def roots(self) -> list[Expression]:
        """The facts that are arguments of nothing."""
        nested = {self.identity(x) for whole in self.statements for x in whole.args if type(x) is Expression}
        distinct = {self.identity(fact): fact for fact in reversed(self.case.facts)}
        return [fact for number, fact in reversed(distinct.items()) if number not in nested]

    def shown(self, term: Any) -> Any:
        """A term with the anchor under the name that the user gave it."""
        if self.raw.anchor == self.case.anchor:
            return term
        if isinstance(term, Expression):
            return Expression((term.functor, *map(self.shown, term.args)))
        return self.raw.anchor if type(term) is str and term == THIS else term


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
