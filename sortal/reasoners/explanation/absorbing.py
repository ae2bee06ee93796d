"""Counting a few new members into the evidence, without reading the old ones again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from sortal.cases import Case
from sortal.hierarchy import Concept, Evidence, Hierarchy, Outlier
from sortal.reasoners.explanation.census import rounded
from sortal.reasoners.explanation.evidence import MOST_EXCEPTIONS
from sortal.reasoners.explanation.heads import NEARLY_ALL
from sortal.reasoners.explanation.observing import Observer
from sortal.statements import Definition, Statement

# With more new members than this share, other statements may have become the best ones.
MOST_NEW = 0.05


def absorb(hierarchy: Hierarchy, cases: Mapping[str, Case], added: Collection[str]) -> bool:
    """Bring the figures up to date, where the tree is as it was and its sizes already count the `added`.

    Gives False if they are too many or make a label untrue. The hierarchy has to be annotated again then.
    """
    concepts = hierarchy.concepts
    # A definition that no member fits does not tell how many other cases do.
    is_countable = all(c.definitions and all(d.f1 for d in c.definitions) for c in concepts.values())
    if not (is_countable and 0 < len(added) <= MOST_NEW * len(hierarchy.members)):
        return False
    observer = Observer(cases[next(iter(added))].vocabulary)
    said = {name: observer.statements_of(cases[name]) for name in added}
    holders: dict[Statement | None, set[str]] = defaultdict(set)
    joined: dict[str, set[str]] = defaultdict(set)
    for name, statements in said.items():
        for statement in statements:
            holders[statement].add(name)
        for concept in hierarchy.lineage(hierarchy.members[name].concept):
            joined[concept.id].add(name)

    def share(old: float, size: int, new: set[str], having: set[str]) -> float:
        return rounded((round(old * (size - len(new))) + len(new & having)) / (size or 1))

    def counted(concept: Concept, items: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
        parent, own = concepts[concept.parent or concept.id], joined[concept.id]
        here, elsewhere = (concept.size, own), (parent.size - concept.size, joined[parent.id] - own)
        return tuple(
            item._replace(
                probability=share(item.probability, *here, holders[item.statement]),
                elsewhere=share(item.elsewhere, *elsewhere, holders[item.statement]),
            )
            for item in items
        )

    def measured(concept: Concept, definition: Definition) -> Definition:
        fitting, own = set(added), joined[concept.id]
        for operator, statement in definition.conditions:
            having = holders[statement]
            fitting = {"and": fitting & having, "or": fitting | having, "and not": fitting - having}[operator]
        right = round(definition.recall * (concept.size - len(own)))
        taken = round(right / definition.precision) + len(fitting)
        right += len(fitting & own)
        return Definition(definition.conditions, right / taken, right / concept.size)

    for id, concept in concepts.items():
        grounds = counted(concept, concept.grounds)
        if any(
            now.probability < NEARLY_ALL <= then.probability
            for now, then in zip(grounds, concept.grounds, strict=True)
        ):
            return False
        concept.grounds, concept.defining = grounds, counted(concept, concept.defining)
        concept.distinguishing = counted(concept, concept.distinguishing)
        concept.definitions = tuple(measured(concept, definition) for definition in concept.definitions)
        lacking = (
            Outlier(name, tuple(item.text for item in concept.defining if item.statement not in said[name]))
            for name in sorted(joined[id])
        )
        exceptions = [outlier for outlier in (*concept.exceptions, *lacking) if outlier.lacks]
        concept.exceptions = tuple(
            sorted(exceptions, key=lambda outlier: -len(outlier.lacks))[:MOST_EXCEPTIONS]
        )
    return True
