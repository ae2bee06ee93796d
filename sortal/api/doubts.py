"""The cases that a person should look at next."""

from __future__ import annotations

from typing import NamedTuple

from sortal.api import staleness
from sortal.api.learners import LEARNERS
from sortal.errors import InputError, UnknownNameError
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Store
from sortal.kb.store.decisions import read_decisions

# So that an answer takes about a second, only this many cases are weighed.
MOST_WEIGHED = 1500
MOST_OFFERED = 20
# How many members, from the most typical to the least, stand for a concept. As many moved cases are compared.
_REPRESENTATIVES = 8


class Doubt(NamedTuple):
    """A case, its natural category, and the one that it might be in instead."""

    case: str
    category: str
    alternative: str


def doubts(
    store: Store, top: int = 20, *, hierarchy: str | int | None = None, labels: bool = False
) -> list[Doubt]:
    """The cases whose right place it would help most to know. Concepts are IRIs, or their `labels`."""
    if top < 1:
        raise InputError(f"the number of cases to list must be at least 1, not {top}")
    with store.reading():
        revision = staleness.shown(store, hierarchy)
        learner, tree = LEARNERS[revision.learner], store.tree(revision, members=True, state=True)
        categories = tree.categories()
        if learner.member != "case" or not any(categories.values()):
            raise InputError(
                f"{revision.name!r} has no natural categories of cases; `sortal cluster` learns some"
            )
        settled = {name for decision in read_decisions(store, revision.name) for name in decision.cases}
        settled.update(*tree.state.get("examples", {}).values())
        current = tree.members.keys() - learner.outdated(store, revision)
        # Evenly spaced in this order, they come from every category, and from its centre to its edge.
        ranked = sorted(current - settled, key=lambda name: (*tree.members[name], name))
        names = [*_spaced(ranked, MOST_WEIGHED), *_spaced(sorted(current & settled), MOST_WEIGHED // 4)]
        cases = map(learner.as_learned(store, revision.parameters), store.cases(revision.collection, names))

        from sortal.reasoners.nearest_merge import doubting

        found = doubting.doubts(tree, {case.name: case for case in cases}, settled, top)
        shown = {id: c.label for id, c in tree.concepts.items()} if labels else store.concept_iris(revision)
    return [
        Doubt(name, shown[str(categories[tree.members[name].concept])], shown[rival]) for name, rival in found
    ]


def offers(store: Store, decision: int | None = None, *, hierarchy: str | int | None = None) -> list[str]:
    """The cases that should probably follow those of a move, by default the last decision."""
    with store.reading():
        revision = store.revision(hierarchy)
        learner, made = LEARNERS[revision.learner], read_decisions(store, revision.name)
        move = next((one for one in reversed(made) if decision in (None, one.number)), None)
        if move is None:
            raise UnknownNameError("there is no such decision; `sortal decisions` lists them")
        if learner.member != "case" or not move.cases:
            return []
        tree, outdated = store.tree(revision, members=True, state=True), learner.outdated(store, revision)
        moved = [
            name
            for name in move.cases
            if name in tree.members and name in move.homes and name not in outdated
        ]
        if not moved:
            return []
        # They come from the category that was left or, for a move within one, from the concept.
        categories = tree.categories()
        origin, target = move.homes[moved[0]][0], tree.members[moved[0]].concept
        origin = tree.successor(origin) or target
        origin = origin if categories[origin] in (None, categories[target]) else categories[origin] or origin
        left = set(tree.extension(origin)).difference(tree.extension(target), outdated)
        settled = left.intersection(name for one in made for name in one.cases)
        ranked = sorted(left - settled, key=lambda name: (-tree.members[name].similarity, name))
        if not ranked:
            return []
        typical = ranked[:: -(-len(ranked) // _REPRESENTATIVES)]
        others = _least_typical(tree, left.difference(settled, typical))
        groups = moved[:_REPRESENTATIVES], sorted(settled)[:_REPRESENTATIVES], typical, others
        as_learned = learner.as_learned(store, revision.parameters)
        cases = [list(map(as_learned, store.cases(revision.collection, names))) for names in groups]

    from sortal.reasoners.revision.followers import followers

    return followers(tree, *cases)[:MOST_OFFERED]


def _spaced(names: list[str], most: int) -> list[str]:
    return [names[at * len(names) // most] for at in range(most)] if len(names) > most else names


def _least_typical(tree: Hierarchy, names: set[str]) -> list[str]:
    return sorted(names, key=lambda name: (tree.members[name].similarity, name))[:MOST_WEIGHED]
