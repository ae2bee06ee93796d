"""From a tree of merges to concepts, with their generalizations and cohesiveness."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.cases import Case
from sortal.hierarchy import Concept, Hierarchy
from sortal.progress import task
from sortal.reasoners.compiled import CaseArrays, concatenate, to_case
from sortal.reasoners.generalization import recount
from sortal.reasoners.nearest_merge.tree import Floats, Ints, Tree, grouped, lowest_marked, parents, totals
from sortal.reasoners.nearest_merge.units import CUTOFF, EFFORT, Units
from sortal.reasoners.revision.identity import fresh_id
from sortal.reasoners.sme import self_scores
from sortal.reasoners.workers import Workers
from sortal.scheme import Scheme

# Rarer statements than this are left out of a stored generalization.
RAREST_KEPT = 0.04


class Generalized(NamedTuple):
    fingerprints: list[int]  # of each concept's generalization
    similarities: Floats  # of each unit to its concept


def concepts_of(
    tree: Tree, units: Units, max_depth: int | None, min_size: int
) -> tuple[dict[str, Concept], list[str], Floats]:
    """The concepts, each before its subordinates and the larger first; each unit's concept and similarity."""
    nodes, above, homes = _kept(tree, units, max_depth, min_size)
    concepts = [Concept("", None, 0, 0.0, bool(tree.natural[node])) for node in nodes]
    fingerprints, similarities = generalize(concepts, above, units, homes)

    children = defaultdict(list)
    for index in sorted(range(len(nodes)), key=lambda i: (concepts[i].size, fingerprints[i])):
        children[above[index]].append(index)
    found: dict[str, Concept] = {}
    waiting = [0]
    while waiting:
        concept = concepts[index := waiting.pop()]
        concept.id = fresh_id(str(fingerprints[index]), found)
        concept.parent = concepts[above[index]].id if index else None
        if concept.generalization is not None:
            concept.generalization = replace(concept.generalization, name=concept.id)
        found[concept.id] = concept
        waiting += children[index]
    return found, [concepts[home].id for home in homes.tolist()], similarities


def _kept(
    tree: Tree, units: Units, max_depth: int | None, min_size: int
) -> tuple[list[int], list[int], Ints]:
    """The nodes that become concepts, from the top down; the place of each one's parent, and each unit's."""
    parent, sizes = parents(tree.merges), totals(tree.merges, units.sizes)
    upper = lowest_marked(parent, tree.natural) < 0
    kept = tree.natural | ~tree.dissolved & (sizes >= max(min_size, 2))
    kept[-1] = True
    if max_depth is not None:
        depths = [0] * len(parent)
        for node in range(len(parent) - 2, -1, -1):
            # The levels above the natural categories must leave room for them.
            kept[node] &= depths[parent[node]] + 1 + upper[node] <= max_depth
            depths[node] = depths[parent[node]] + kept[node]
    nodes = np.flatnonzero(kept)[::-1]
    places = np.zeros(len(parent), np.int64)
    places[nodes] = np.arange(len(nodes))
    homes = places[lowest_marked(parent, kept)]
    return nodes.tolist(), [-1, *homes[parent[nodes[1:]]].tolist()], homes[: len(units)]


def generalize(
    concepts: Sequence[Concept],
    above: Sequence[int],
    units: Units,
    homes: Ints,
    cohesiveness: Mapping[int, float] | None = None,
) -> Generalized:
    """Give concepts their size, generalization and cohesiveness, from the bottom up.

    `above` has the place of each one's parent, which comes before it, and `homes` that of each unit's
    concept. A unit that is itself a generalization has its `cohesiveness`.
    """
    housing, homed = np.unique(homes, return_inverse=True)
    own = units.generalize(grouped(homed))
    parts: dict[int, list[tuple[CaseArrays, int]]] = defaultdict(list)
    for index, home in enumerate(housing.tolist()):
        parts[home].append((own, index))

    # Composing the members' alignments, their mean score against a generalization is its self score. So
    # its cohesiveness follows from the sum of their self scores, with no more matching.
    of_units = self_scores(units.arrays) * units.sizes
    for unit, known in (cohesiveness or {}).items():
        of_units[unit] *= 2 / max(known, 1e-3) - 1
    bulk = np.bincount(homes, of_units, len(concepts))
    heights = np.zeros(len(concepts), np.int64)
    for index in range(len(concepts) - 1, 0, -1):
        bulk[above[index]] += bulk[index]
        heights[above[index]] = max(heights[above[index]], heights[index] + 1)

    fingerprints, levels = [0] * len(concepts), grouped(heights)
    made = []
    with task("Generalizing", len(concepts)) as advance:
        for level in levels:
            made.append(found := _combined([parts.pop(index) for index in level.tolist()], units))
            for at, (index, score) in enumerate(
                zip(level.tolist(), self_scores(found).tolist(), strict=True)
            ):
                parts[above[index]].append((found, at))
                concept, fingerprints[index] = concepts[index], int(found.cases[at]["fingerprint"])
                concept.generalization = to_case(
                    found, at, units.encoder.symbols, units.vocabulary, concept.id, RAREST_KEPT
                )
                concept.size = concept.generalization.size
                both = bulk[index] / concept.size + score
                concept.cohesiveness = round(min(float(2 * score / both), 1.0), 4) if both else 1.0
                advance(1)

    places = np.argsort(np.concatenate(levels))
    similarities = units.nsims(np.arange(len(units)), concatenate(made), places[homes])
    if not cohesiveness:
        means = np.bincount(homes, similarities * units.sizes)
        for index in levels[0].tolist():
            concepts[index].cohesiveness = round(float(means[index]) / concepts[index].size, 4)
    return Generalized(fingerprints, similarities)


def regeneralize(
    hierarchy: Hierarchy,
    stale: Collection[str],
    members: Mapping[str, Case],
    counted: Sequence[tuple[str, Case, float]],
    scheme: Scheme,
    workers: Workers,
) -> dict[str, float]:
    """Generalize some concepts again, in place, and give each member's similarity to its own.

    Members that are `counted` already come as their concept, their generalization and its cohesiveness.
    """
    concepts, sources = hierarchy.concepts, [*members.values(), *(general for _, general, _ in counted)]
    weighted = hierarchy.parameters.get("method", "default") == "default"
    units = Units(sources, scheme, workers, collapsed=False, weighted=weighted)
    places = {id: place for place, id in enumerate(id for id in concepts if id in stale)}
    ids = [*(hierarchy.members[name].concept for name in members), *(id for id, _, _ in counted)]
    homes = np.zeros(len(units), np.int64)
    homes[units.of_case] = [places[id] for id in ids]
    known = dict(zip(units.of_case[len(members) :].tolist(), (known for *_, known in counted), strict=True))
    above = [places.get(concepts[id].parent or "", -1) for id in places]
    similarities = generalize([concepts[id] for id in places], above, units, homes, known).similarities
    return dict(zip(members, similarities[units.of_case].round(4).tolist(), strict=False))


def _combined(groups: list[list[tuple[CaseArrays, int]]], units: Units) -> CaseArrays:
    """One generalization for each group of generalizations, which lie in several batches."""
    wanted: dict[int, tuple[CaseArrays, list[int], list[int]]] = {}
    for number, group in enumerate(groups):
        for batch, index in group:
            _, indices, numbers = wanted.setdefault(id(batch), (batch, [], []))
            indices.append(index)
            numbers.append(number)
    gathered = concatenate(batch.take(indices) for batch, indices, _ in wanted.values())
    labels = np.concatenate([numbers for _, _, numbers in wanted.values()])
    if len(labels) == len(groups):
        return gathered.take(np.argsort(labels))
    return recount(gathered, grouped(labels), None, CUTOFF, 4 * EFFORT, units.workers)
