"""How one described case stands to its concept: what it shares with the members, and what it is missing."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from functools import lru_cache
from threading import Lock
from typing import Any

from sortal.cases import Case, Expression, Vocabulary
from sortal.hierarchy import Concept, Evidence, Outlier
from sortal.reasoners.explanation.evidence import CONTRAST, DEFINING, MOST_STATEMENTS, repeats
from sortal.reasoners.explanation.observing import Observer
from sortal.reasoners.sme.inferences import SKOLEM, Inference
from sortal.statements import Statement
from sortal.wording import INDEFINITE, Wording

MOST_SUGGESTIONS = 10


def agreement(concept: Concept, case: Case, observer: Observer) -> tuple[list[Evidence], list[Evidence]]:
    """A concept's marks that the case has, and those that it lacks."""
    said = observer.statements_of(case)
    usual = {
        e.statement: e
        for e in (*concept.distinguishing, *concept.defining)
        if e.statement and e.probability >= 0.5
    }
    held = {s: item for s, item in usual.items() if s in said and item.probability > item.elsewhere}
    telling = [s for s, item in held.items() if item.probability - item.elsewhere >= CONTRAST]
    marks: list[Statement] = []
    for statement in telling or held:
        if not any(repeats(statement, mark) for mark in marks):
            marks.append(statement)
    lacking = [item for s, item in usual.items() if s not in said and item.probability >= DEFINING]
    return [usual[mark] for mark in marks[:MOST_STATEMENTS]], lacking


class Holdings:
    """Which statements some described cases hold. The `most` cases last asked about are not read again."""

    def __init__(self, vocabulary: Vocabulary, described: Callable[[str], Case], most: int):
        self._observer, self._lock = Observer(vocabulary), Lock()
        self._numbers = lru_cache(most)(lambda name: array("i", self._observer.numbers_of(described(name))))

    def held(self, name: str, statements: Iterable[Statement]) -> set[Statement]:
        with self._lock:
            numbers = self._numbers(name)
            asked = {self._observer.number(statement): statement for statement in statements}
        return {asked[number] for number in asked.keys() & numbers}


def exceptions(concept: Concept, members: Iterable[str], holdings: Holdings) -> list[Outlier]:
    """All the members that lack a defining statement, the worst first."""
    doubtful = [item for item in concept.defining if item.statement and item.probability < 1]
    ranked = []
    for name in members if doubtful else ():
        said = holdings.held(name, (item.statement for item in doubtful if item.statement))
        if lacks := [item for item in doubtful if item.statement not in said]:
            outlier = Outlier(name, tuple(item.text for item in lacks))
            ranked.append((-sum(item.probability for item in lacks), outlier))
    return [outlier for _, outlier in sorted(ranked)]


def suggestions(inferences: Iterable[Inference], case: Case) -> list[tuple[str, float]]:
    """The first inferences in words, with the case's own names for its entities, and their probabilities."""
    wording, found = Wording(case.vocabulary), dict[str, float]()
    for inference in inferences:
        fact = _without_skolems(inference)
        names = {atom: wording.words(atom) for atom in fact.atoms() if type(atom) is str}
        found.setdefault(wording.phrase(fact, case.anchor, names), round(inference.probability, 4))
    return list(found.items())[:MOST_SUGGESTIONS]


def _without_skolems(term: Any) -> Any:
    if not isinstance(term, Expression):
        return term
    return INDEFINITE if term[0] == SKOLEM else Expression(map(_without_skolems, term))
