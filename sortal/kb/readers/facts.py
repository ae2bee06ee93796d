"""From nested lists to cases, for the formats that hold predicate calculus."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from sortal.cases import Case, Expression, Kind
from sortal.kb.readers.reading import Reading, loosely
from sortal.progress import log

_MOST_SHARED = 200_000


class Facts:
    """Checks one file's facts against the vocabulary. A fact that recurs is one object, checked once."""

    def __init__(self, reading: Reading):
        self._reading, self._vocabulary = reading, reading.vocabulary
        self._shared: dict[tuple[Any, ...], Expression] = {}

    def expression(self, fact: Any) -> Expression:
        if type(fact) is list and set(map(type, fact)) == {str}:
            if known := self._shared.get(tuple(fact)):
                return known
            expression = self._vocabulary.expression(fact)
        else:
            expression = self._vocabulary.expression(fact)
            self._revise_kinds(expression)
        if len(self._shared) == _MOST_SHARED:
            self._shared.clear()
        return self._shared.setdefault(expression, expression)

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

    def _revise_kinds(self, fact: Expression) -> None:
        """An undeclared predicate's kind rests on all of its uses, so that their order does not matter."""
        for term in fact:
            if type(term) is Expression:
                if len(fact) == 2:
                    self._revise(fact[0], "relation")
                if len(term) == 2 and self._vocabulary[term[0]].kind == "attribute":
                    self._revise(term[0], "function")
                self._revise_kinds(term)

    def _revise(self, name: str, kind: Kind) -> None:
        if name not in self._reading.declared and self._vocabulary[name].kind != kind:
            self._vocabulary.declare(replace(self._vocabulary[name], kind=kind))

    def _is_excluded(self, fact: Expression) -> bool:
        nested = [self._is_excluded(term) for term in fact.args if isinstance(term, Expression)]
        return self._reading.excludes(fact.functor) or any(nested)
