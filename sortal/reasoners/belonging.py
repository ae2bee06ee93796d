"""How one described case stands to its concept: what it shares, what it lacks, and where else it might go."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from sortal.cases import Case, Constant, Expression, Resource
from sortal.hierarchy import Evidence, Hierarchy, Member

MOST_SUGGESTIONS = 10
LIKELY = 0.5


class Suggestion(NamedTuple):
    """A fact that a case lacks, and its probability among the members of its concept."""

    fact: str
    probability: float


def concepts_needed(hierarchy: Hierarchy, home: str) -> set[str]:
    """Those whose generalizations the other functions here look at."""
    return {*_rivals(hierarchy), *(concept.id for concept in hierarchy.lineage(home))}


def agreement(hierarchy: Hierarchy, case: Case, id: str) -> tuple[list[Evidence], list[Evidence]]:
    """A concept's marks that the case has, and those that it lacks."""
    from sortal.reasoners.statements import Statements

    concept, said = hierarchy.concepts[id], Statements(case.vocabulary).of(case)
    marks = list(dict.fromkeys((*concept.distinguishing, *concept.defining)))
    usual = [item for item in marks if item.probability >= LIKELY]
    return [item for item in usual if item.text in said], [item for item in usual if item.text not in said]


def runner_up(hierarchy: Hierarchy, case: Case, places: Sequence[Member]) -> Member | None:
    """The most similar natural category, or SAGE generalization, that the case is not in."""
    from sortal.reasoners.sme import similarities

    own = {concept.id for place in places for concept in hierarchy.lineage(place.concept)}
    rivals = {
        id: g for id in _rivals(hierarchy) if id not in own and (g := hierarchy.concepts[id].generalization)
    }
    if not rivals:
        return None
    scores = similarities(list(rivals.values()), [case] * len(rivals))
    return max(map(Member, rivals, scores.tolist()), key=lambda rival: rival.similarity)


def suggestions(hierarchy: Hierarchy, case: Case, home: str) -> list[Suggestion]:
    """What the nearest concept with other members has and the case lacks: structure mapping's inferences."""
    from sortal.reasoners.sme import match
    from sortal.wording import Wording, tightest

    generalization = next((c.generalization for c in hierarchy.lineage(home) if c.size > 1), None)
    if generalization is None:
        return []
    # Another value of a column is a disagreement, not a gap.
    filled = {fact[:-1] for fact in case.facts if _is_value(fact[-1])}
    likely = {
        _without_skolems(fact): fact.probability
        for fact in match(generalization, case).inferences
        if fact.probability >= LIKELY and not (_is_value(fact[-1]) and fact[:-1] in filled)
    }
    wording, found = Wording(case.vocabulary), dict[str, float]()
    for fact in sorted(tightest(likely), key=lambda fact: -likely[fact]):
        names = {
            atom: wording.words(atom) if atom else "something"
            for atom in fact.atoms()
            if isinstance(atom, str)
        }
        found.setdefault(wording.phrase(fact, case.anchor, names), likely[fact])
    return [Suggestion(*item) for item in found.items()][:MOST_SUGGESTIONS]


def _rivals(hierarchy: Hierarchy) -> list[str]:
    natural = [id for id, concept in hierarchy.concepts.items() if concept.natural]
    return natural or [id for id, below in hierarchy.children().items() if not below]


def _is_value(term: Any) -> bool:
    return isinstance(term, Constant) and not isinstance(term, Resource)


def _without_skolems(term: Any) -> Any:
    if not isinstance(term, tuple):
        return term
    return "" if term[0] == ":skolem" else Expression(map(_without_skolems, term))
