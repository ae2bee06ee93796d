"""From nested lists to cases, for the formats that hold predicate calculus."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sortal.cases import Case, Cases, Expression, Generalization, case_list
from sortal.errors import InputError
from sortal.kb.readers.reading import Reading, loosely
from sortal.progress import log

_MOST_SHARED = 200_000
_ENTITIES, _TERMS = {str}, {str, Expression}


class Facts:
    """Checks one file's facts against the vocabulary. A fact that recurs is one object, checked once."""

    def __init__(self, reading: Reading):
        self._reading, self._vocabulary = reading, reading.vocabulary
        # The facts and the arguments that have been checked, and the lengths that facts have had.
        self._shared: dict[tuple[Any, ...], Expression] = {}
        self._inner: dict[tuple[Any, ...], Expression] = {}
        self._lengths: dict[str, int] = {}

    def parsed(self, facts: list[Any]) -> list[Expression]:
        """The expressions of facts from JSON, quickly where each is known or is made of known arguments."""
        made, shared, inner = [], self._shared, self._inner
        for fact in facts:
            known = None
            try:
                if type(fact) is not list:
                    pass
                elif type(fact[-1]) is str:
                    known = shared.get(tuple(fact))
                elif self._lengths.get(fact[0]) == len(fact):
                    terms = [inner.get(tuple(t)) if type(t) is list else t for t in fact]
                    known = Expression(terms) if _TERMS.issuperset(map(type, terms)) else None
            except (IndexError, TypeError):
                pass  # It is empty, or nested more deeply.
            made.append(known or self.expression(fact))
        return made

    def expression(self, fact: Any) -> Expression:
        expression = self._vocabulary.expression(fact)
        if len(self._shared) + len(self._inner) > _MOST_SHARED:
            self._shared.clear()
            self._inner.clear()
        self._lengths[expression[0]] = len(expression)
        if _ENTITIES.issuperset(map(type, expression)):
            return self._shared.setdefault(expression, expression)
        for term in expression:
            if type(term) is Expression and _ENTITIES.issuperset(map(type, term)):
                self._inner.setdefault(term, term)
        return expression

    def case(self, name: str, facts: Iterable[Expression]) -> Case:
        """A case without the facts that use an excluded predicate at any depth."""
        if self._reading.exclude:
            facts = [fact for fact in facts if not self._is_excluded(fact)]
        return Case(name, tuple(dict.fromkeys(facts)), self._vocabulary)

    def warn_of_twins(self, path: Path) -> None:
        """An undeclared predicate that is nearly another is likely a slip."""
        first: dict[str, str] = {}
        for name in self._vocabulary:
            twin = first.setdefault(loosely(name), name)
            if twin != name and name not in self._reading.declared:
                log.warning("%s: %r and %r are spelled differently, so they do not match", path, twin, name)

    def _is_excluded(self, fact: Expression) -> bool:
        # Each is asked, so that `excludes` notes every name.
        excluded = [self._reading.excludes(statement.functor) for statement in fact.statements()]
        return any(excluded)


def are_cases(source: Any) -> bool:
    """Whether this is a case, or a list or a mapping of cases."""
    if isinstance(source, Mapping):
        source = list(source.values())
    items = source if isinstance(source, list | tuple) else [source]
    return bool(items) and all(isinstance(item, Case) for item in items)


def read_given(source: Case | Cases, reading: Reading) -> Iterator[Case]:
    """Cases that were made in Python, under one vocabulary."""
    cases, facts = case_list([source] if isinstance(source, Case) else source), Facts(reading)
    for vocabulary in {id(case.vocabulary): case.vocabulary for case in cases}.values():
        reading.vocabulary.labels.update(vocabulary.labels)
        for predicate in vocabulary.values():
            reading.declare(predicate)
    for case in cases:
        if isinstance(case, Generalization):
            raise InputError(f"{case.name!r} is a generalization, not a case")
        yield replace(facts.case(case.name, case.facts), anchor=case.anchor, iri=case.iri)
