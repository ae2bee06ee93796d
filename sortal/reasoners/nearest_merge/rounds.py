"""Nearest-Merge on sketches: the two nearest concepts merge, until one is left.

Nearest is either the greatest mean similarity between their members, which is the product of the two
generalizations' probabilities and lets a small kind stand beside a huge one, or else Ward's least loss.
"""

from typing import Any

import numpy as np

from sortal.reasoners.jit import kernel
from sortal.reasoners.nearest_merge.sketches import Sketches, means
from sortal.reasoners.nearest_merge.tree import Floats, Ints, lowest_marked, numbered, parents, rising

# Up to this many concepts, every pair is compared. More are first merged within blocks of near ones.
MOST_COMPARED = 1500


def agglomerate(sketches: Sketches, sizes: Ints, ward: bool = False) -> tuple[Ints, Floats]:
    """The merges and their costs.

    >>> agglomerate(np.array([[1, 0], [0, 1], [0.8, 0.6]], np.float32), np.ones(3, np.int64))[0].tolist()
    [[0, 2], [3, 1]]
    """
    nodes, made, draw = np.arange(len(sizes)), len(sizes), np.random.default_rng(0)
    merges, costs = [np.empty((0, 2), np.int64)], [np.empty(0)]
    while len(nodes) > 1:
        blocks = _blocks(sketches, draw)
        trees = [
            _chain(pair_costs(sketches[b], sizes[b], ward), sizes[b].astype(np.float64), ward) for b in blocks
        ]
        heights = np.concatenate([rising(*tree) for tree in trees])
        # A costly merge within a block may have a nearer partner in another, so it waits.
        taken = np.zeros(len(heights), np.bool_)
        taken[np.argsort(heights, kind="stable")[: (len(heights) + 1) // 2 if len(blocks) > 1 else None]] = (
            True
        )
        homes, at = nodes.copy(), 0
        for block, (joined, paid) in zip(blocks, trees, strict=True):
            chosen, at = taken[at : at + len(paid)], at + len(paid)
            names = np.append(nodes[block], made + np.cumsum(chosen) - 1)
            merges.append(names[joined[chosen]])
            costs.append(paid[chosen])
            made += chosen.sum()
            tops = np.append(np.ones(len(block), np.bool_), chosen)
            tops[joined[chosen]] = False
            homes[block] = names[lowest_marked(parents(joined), tops)[: len(block)]]
        nodes, labels = np.unique(homes), numbered(homes)
        sketches, sizes = means(sketches, labels, sizes), np.bincount(labels, sizes).astype(np.int64)
    return np.concatenate(merges), np.concatenate(costs)


def pair_costs(sketches: Sketches, sizes: Ints, ward: bool) -> Sketches:
    products = sketches @ sketches.T
    if not ward:
        return np.maximum(1 - products, 0, out=products)
    squares, inverses = np.diag(products), 1 / sizes.astype(np.float32)
    return np.maximum(squares[:, None] + squares - 2 * products, 0) / (inverses[:, None] + inverses)


def _blocks(sketches: Sketches, draw: np.random.Generator) -> list[Ints]:
    """Halve the concepts along a direction in which they vary, until every block is small enough."""
    found, waiting = [], [np.arange(len(sketches))]
    most = MOST_COMPARED if len(sketches) <= MOST_COMPARED else MOST_COMPARED // 2 + 2
    for block in waiting:
        if len(block) <= most:
            found.append(block)
            continue
        sample = sketches[draw.choice(block, 64)]
        sample -= sample.mean(axis=0)
        direction = sample.T @ (sample @ sample[0])
        waiting += np.array_split(block[np.argsort(sketches[block] @ direction, kind="stable")], 2)
    return found


@kernel
def _chain(costs: Any, sizes: Any, ward: bool) -> tuple[Ints, Floats]:
    """Follow nearest neighbours until two are each other's, and merge those. The costs are overwritten."""
    n = len(sizes)
    merges, paid = np.zeros((n - 1, 2), np.int64), np.zeros(n - 1)
    nodes, left, chain, length = np.arange(n), np.arange(n), np.zeros(n, np.int64), 0
    for merge in range(n - 1):
        if not length:
            chain[0], length = left[0], 1
        while True:
            one, before = chain[length - 1], chain[length - 2] if length > 1 else -1
            other, least = before, costs[one, before] if before >= 0 else np.inf
            for rival in left[: n - merge]:
                if costs[one, rival] < least and rival != one:
                    other, least = rival, costs[one, rival]
            if other == before:
                break
            chain[length] = other
            length += 1
        length -= 2
        one, other = min(one, other), max(one, other)
        merges[merge, 0], merges[merge, 1], paid[merge] = nodes[one], nodes[other], least
        ours, theirs, kept = sizes[one], sizes[other], 0
        for rival in left[: n - merge]:
            if rival != other:
                third = sizes[rival] if ward else 0.0
                total = (
                    (ours + third) * costs[one, rival]
                    + (theirs + third) * costs[other, rival]
                    - third * least
                )
                # Rounding must not make the merged concept nearer than both of its parts were.
                nearest = min(costs[one, rival], costs[other, rival])
                costs[one, rival] = costs[rival, one] = max(total / (ours + theirs + third), nearest)
                left[kept] = rival
                kept += 1
        sizes[one], nodes[one] = ours + theirs, n + merge
    return merges, paid
