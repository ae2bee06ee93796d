"""Why each concept is what it is: its defining and distinguishing statements, typical members, exceptions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import takewhile

from sortal.cases import Case
from sortal.hierarchy import Concept, Evidence, Hierarchy, Outlier
from sortal.reasoners.explanation import naming
from sortal.reasoners.explanation.census import Census, spread

MOST_STATEMENTS = 8
MOST_TYPICAL = 3
MOST_EXCEPTIONS = 5
# A defining statement holds of at least this share of the members.
DEFINING = 0.75
# A distinguishing statement's probability differs by at least this from the siblings'.
CONTRAST = 0.25
# A statement is not worth listing beside one that implies it and is at most this much less probable.
SLACK = 0.1

_MOST_WEIGHED = 60


def annotate(hierarchy: Hierarchy, cases: Mapping[str, Case]) -> None:
    """Give each concept its label and its evidence. `cases` are described; a large set is only sampled."""
    census = Census(hierarchy, cases)
    commonest = {
        id: sorted(census.counts[id].items(), key=lambda item: -item[1])
        for id, children in census.children.items()
        if children
    }
    contrasts = {}
    for id, concept in hierarchy.concepts.items():
        usual = [text for text, count in census.counts[id].items() if 2 * count >= census.sizes[id]]
        contrasts[id] = _contrasts(census, concept, usual, commonest.get(concept.parent or "", []))
        concept.distinguishing = _distinguishing(census, contrasts[id])
        concept.defining = _defining(census, concept, usual)
        concept.typical = _typical(census, id, frozenset(usual))
        concept.exceptions = _exceptions(census, concept)
    naming.name(census, contrasts)


def _contrasts(
    census: Census, concept: Concept, usual: list[str], of_parent: list[tuple[str, float]]
) -> list[Evidence]:
    """What most members hold, and what they lack though many of their siblings' members hold it."""
    id, parent = concept.id, concept.parent
    if parent is None:
        return []
    counts, size, others = census.counts[id], census.sizes[id], census.sizes[parent] - census.sizes[id]
    common = takewhile(lambda item: 3 * item[1] >= others, of_parent)
    rare = [text for text, _ in common if 4 * counts.get(text, 0) <= size and census.statements[text].absence]
    usual = [text for text in usual if census.statements[text].form != "known"]
    return [
        Evidence(text, census.probability(id, text), census.elsewhere(id, text, parent))
        for text in usual + rare
    ]


def _distinguishing(census: Census, contrasts: list[Evidence]) -> tuple[Evidence, ...]:
    def rank(item: Evidence) -> tuple[float, str]:
        absent = item.probability < item.elsewhere
        cost = naming.cost(census.statements[item.text], absent)
        return -round(abs(item.probability - item.elsewhere) * (1 - cost), 6), item.text

    telling = [e for e in contrasts if (e.probability - e.elsewhere) * (1 if holds(e) else -1) >= CONTRAST]
    return _rounded(_varied(census, sorted(telling, key=rank)[:_MOST_WEIGHED]))


def _defining(census: Census, concept: Concept, usual: list[str]) -> tuple[Evidence, ...]:
    """The most probable statements, and among those the ones that say most: the rarest in all the cases."""
    id, root, statements = concept.id, census.hierarchy.root.id, census.statements
    ranked = []
    for text in usual:
        probability = census.probability(id, text)
        if probability >= DEFINING and statements[text].form != "known":
            worth = probability**2 * (1.25 - census.probability(root, text))
            ranked.append((-round(worth * (1 - naming.cost(statements[text])), 6), text, probability))
    ranked = [entry for entry in ranked if not _is_by_chance(census, id, entry[1])] or ranked
    weighed = [(statements[text], probability) for _, text, probability in sorted(ranked)[:_MOST_WEIGHED]]
    specific = (
        Evidence(statement.text, probability, census.elsewhere(id, statement.text, concept.parent))
        for statement, probability in weighed
        if not any(
            other.implies(statement) and not statement.implies(other) and p >= probability - SLACK
            for other, p in weighed
        )
    )
    return _rounded(sorted(_varied(census, specific), key=lambda item: -round(item.probability, 6)))


def _is_by_chance(census: Census, id: str, text: str) -> bool:
    """Most cases lie on one side of an outer cut. That defines nothing, and the others are no exceptions."""
    probability, usual = census.probability(id, text), census.probability(census.hierarchy.root.id, text)
    return census.statements[text].form == "range" and probability < min(usual + SLACK, 1)


def _varied(census: Census, items: Iterable[Evidence]) -> list[Evidence]:
    """The first few that each say something new."""

    def repeats(item: Evidence, earlier: Evidence) -> bool:
        first, second = census.statements[item.text], census.statements[earlier.text]
        # As where a neighbour is worded by each of its classes in turn.
        same_link = bool(first.end and second.end and first.parts & second.parts) and item[1:] == earlier[1:]
        return same_link or naming.overlap(first, holds(item), second, holds(earlier))

    kept: list[Evidence] = []
    for item in items:
        if not any(repeats(item, earlier) for earlier in kept):
            kept.append(item)
            if len(kept) == MOST_STATEMENTS:
                break
    return kept


def _typical(census: Census, id: str, usual: frozenset[str]) -> tuple[str, ...]:
    if not census.children[id]:
        return tuple(census.read[id][:MOST_TYPICAL])

    def distance(name: str) -> tuple[float, str]:
        said = census.said[name]
        return len(said ^ usual) / (len(said) + len(usual) or 1), name

    return tuple(sorted(spread(census.read[id], 200), key=distance)[:MOST_TYPICAL])


def _exceptions(census: Census, concept: Concept) -> tuple[Outlier, ...]:
    """The members that lack most of the definition; a statement weighs by its probability."""
    doubtful = [item for item in concept.defining if item.probability < 1]
    texts = frozenset(item.text for item in doubtful)
    ranked = []
    for name in census.read[concept.id] if texts else ():
        if not texts <= census.said[name]:
            lacks = [item for item in doubtful if item.text not in census.said[name]]
            ranked.append((-sum(item.probability for item in lacks), name, lacks))
    worst = sorted(ranked)[:MOST_EXCEPTIONS]
    return tuple(Outlier(name, tuple(item.text for item in lacks)) for _, name, lacks in worst)


def holds(item: Evidence) -> bool:
    """Whether a distinguishing statement marks a concept by its presence, rather than by its absence."""
    return item.probability >= 0.5


def _rounded(items: Iterable[Evidence]) -> tuple[Evidence, ...]:
    """Four places, but nothing short of certain is rounded up to it."""
    return tuple(
        Evidence(text, *(1.0 if p > 1 - 1e-9 else min(round(p, 4), 0.9999) for p in figures))
        for text, *figures in items
    )
