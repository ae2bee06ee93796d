"""The default method: merge, cut, move misplaced cases, and choose the concepts that are worth browsing."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.nearest_merge.rounds import agglomerate
from sortal.reasoners.nearest_merge.settling import mean_sketches, neighbourhoods, settle
from sortal.reasoners.nearest_merge.sketches import Sketches
from sortal.reasoners.nearest_merge.splits import Splits
from sortal.reasoners.nearest_merge.tree import Flags, Floats, Ints, Tree, cut, lowest_marked, parents
from sortal.reasoners.nearest_merge.units import Units, numbered

# A merge above the natural categories is no level of its own if it cost nearly as much as the next.
SAME_LEVEL = 0.7
FEWEST_TO_SPLIT = 8
SMALLEST_SUBORDINATE = 3
MOST_SUBORDINATES = 6
# What a split must gain, on each level below the categories. Splitting mere noise loses far more.
LEAST_GAINS = -0.15, 0.0


class Grown(NamedTuple):
    tree: Tree
    # A cost between those of the merges that were kept and those that were undone.
    threshold: float


def grow(units: Units, k: int | None, min_size: int, full: bool, threshold: float | None = None) -> Grown:
    """A tree with `k` natural categories; or else as many as `threshold` gives, or as the data suggests."""
    merges, costs, pairs = agglomerate(units)
    says = neighbourhoods(units, pairs)
    splits = Splits(merges, costs, units.sizes, says)
    heights = np.append(np.sort(splits.heights)[::-1], 0)
    count = k or (splits.natural_count() if threshold is None else 1 + (heights > threshold).sum())
    count = min(count, len(units))
    undone, kept = heights[max(count - 2, 0)], heights[count - 1]
    threshold = max(min(math.sqrt(undone * kept), 2 * kept), undone / 20)

    categories = lowest_marked(parents(merges), cut(merges, costs, count))
    before = numbered(categories[: len(units)])
    loners = units.loners & (k is None)
    labels, generalizations = settle(units, before, says, loners, min_size)

    inside = categories[len(units) :] >= 0
    merges, costs, tops = _regraft(merges, costs, inside, before, labels, says)
    apart = np.bincount(labels, ~loners) == 0
    upper, upper_costs = _crown(units, generalizations, mean_sketches(units, labels), apart)
    first = len(units) + len(merges)
    nodes = np.append(tops, first + np.arange(len(upper)))
    merges = np.vstack([merges, nodes[upper]])
    natural = np.zeros(2 * len(units) - 1, np.bool_)
    natural[tops] = True

    splits = Splits(merges, np.append(costs, upper_costs), units.sizes, says)
    kept = splits.sizes > 1 if full else _browsable(splits, tops, first)
    # So that SciPy, cutting the tree by height, finds the same categories.
    costs = np.append(costs, np.maximum(upper_costs, np.nextafter(costs.max(initial=0), np.inf)))
    return Grown(Tree(merges, costs, natural, ~kept & ~natural), threshold)


def _crown(
    units: Units, generalizations: CaseArrays, sketches: Sketches, apart: Flags
) -> tuple[Ints, Floats]:
    """The merges of the categories. Those that stand `apart` join last, straight under the top."""
    count, order = len(apart), np.argsort(apart, kind="stable")
    together = order[: max(count - apart.sum(), 1)]
    merges, costs, _ = agglomerate(units, generalizations.take(together), sketches[together])
    nodes = np.append(together, count + np.arange(count - 1))
    last = np.column_stack([nodes[len(together) + len(merges) - 1 : -1], order[len(together) :]])
    return np.vstack([nodes[merges], last]), np.append(costs, np.full(len(last), costs.max(initial=0)))


def _regraft(
    merges: Ints, costs: Floats, inside: Flags, before: Ints, labels: Ints, says: csr_array
) -> tuple[Ints, Floats, Ints]:
    """The merges within the categories once each moved unit sits by a neighbour, and each category's top."""
    n = len(labels)
    made: list[tuple[int, int, float]] = []

    def join(one: int, other: int, cost: float) -> int:
        if min(one, other) < 0:
            return max(one, other)
        made.append((one, other, cost))
        return n + len(made) - 1

    # Most of a category's first members stay, so it is known by where they are now.
    shared = csr_array((np.ones(n), (before, labels)))
    stayed = labels == shared.argmax(axis=1)[before]
    standing = [*np.where(stayed, np.arange(n), -1).tolist(), *[-1] * (n - 1)]
    first_costs = np.append(costs, 0)[np.maximum(parents(merges)[:n] - n, -1)]
    unhosted = []
    for unit in np.flatnonzero(~stayed).tolist():
        row = slice(*says.indptr[unit : unit + 2])
        near = says.indices[row]
        weights = says.data[row] * (stayed[near] & (labels[near] == labels[unit]))
        if weights.any():
            host = near[weights.argmax()]
            standing[host] = join(standing[host], unit, min(first_costs[unit], first_costs[host]))
        else:
            unhosted.append(unit)

    owners = [*labels.tolist(), *[-1] * (n - 1)]
    for merge in np.flatnonzero(inside).tolist():
        one, other = merges[merge].tolist()
        standing[n + merge] = join(standing[one], standing[other], costs[merge])
        owners[n + merge] = owners[one if standing[one] >= 0 else other]
        standing[one] = standing[other] = -1

    tops = [-1] * (labels.max() + 1)
    for node, top in enumerate(standing):
        if top >= 0:
            tops[owners[node]] = join(tops[owners[node]], top, costs[inside].max(initial=0))
    for unit in unhosted:
        tops[labels[unit]] = join(tops[labels[unit]], unit, first_costs[unit])
    rows = np.array(made).reshape(-1, 3)
    return rows[:, :2].astype(np.int64), rows[:, 2], np.array(tops)


def _browsable(splits: Splits, categories: Ints, first_upper: int) -> Flags:
    """The distinct levels above the categories, and up to two below them."""
    kept = np.zeros(len(splits.sizes), np.bool_)
    above = parents(splits.merges)[first_upper:]
    kept[first_upper:] = splits.heights[first_upper:] < SAME_LEVEL * splits.heights[above]
    level = categories.tolist()
    for least_gain in LEAST_GAINS:
        found = [
            splits.best(node, MOST_SUBORDINATES) for node in level if splits.sizes[node] >= FEWEST_TO_SPLIT
        ]
        level = [
            part
            for parts, gain in found
            if gain > least_gain
            for part in parts
            if splits.sizes[part] >= SMALLEST_SUBORDINATE
        ]
        kept[level] = True
    return kept
