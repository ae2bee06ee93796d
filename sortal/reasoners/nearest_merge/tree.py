"""The tree of merges, as arrays. Nothing here recurses, since a tree can be as deep as it has cases."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal.reasoners.jit import kernel

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Tree(NamedTuple):
    """Nodes 0 to n - 1 are the cases, and merge t makes node n + t out of two earlier nodes."""

    merges: Ints  # (n - 1, 2)
    costs: Floats  # (n - 1,) how unlike the two were
    natural: Flags  # (2n - 1,) one node on each path from a case to the top
    dissolved: Flags  # (2n - 1,) merges that are no concept: their children belong to their parent

    def deep(self, levels: int) -> Flags:
        """The nodes that lie more than so many concepts below a natural category."""
        parent = parents(self.merges)
        below = np.where(self.natural, 0, -1)
        for node in range(len(parent) - 2, -1, -1):
            if below[parent[node]] >= 0:
                below[node] = below[parent[node]] + (not self.dissolved[node])
        return below > levels

    def linkage(self, leaves: Ints) -> Floats:
        """The tree as SciPy writes it, for cases at these leaves. Cases that share one merge at height 0."""
        n = len(leaves)
        merges, costs = expanded(leaves, self.merges, self.costs)
        heights = rising(merges, costs)
        order = np.argsort(heights, kind="stable")
        renumbered = np.arange(2 * n - 1)
        renumbered[n + order] = np.arange(n, 2 * n - 1)
        sizes = totals(merges, np.ones(n, np.int64))[n:]
        return np.column_stack([np.sort(renumbered[merges], axis=1), heights, sizes])[order]


def expanded(leaves: Ints, merges: Ints, costs: Floats) -> tuple[Ints, Floats]:
    """A tree over the things at these leaves. Those that share a leaf merge first, at no cost."""
    n, order = len(leaves), np.argsort(leaves, kind="stable")
    follows = np.append(False, np.diff(leaves[order]) == 0)
    standing = np.where(follows, n + np.cumsum(follows) - 1, order)
    copies = np.column_stack([standing[:-1], order[1:]])[follows[1:]]
    nodes = np.append(standing[np.append(~follows[1:], True)], np.arange(n + len(copies), 2 * n - 1))
    return np.vstack([copies, nodes[merges]]), np.append(np.zeros(len(copies)), costs)


def grouped(labels: Ints) -> list[Ints]:
    """The indices that have each label, for labels from 0 up."""
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def numbered(labels: Ints) -> Ints:
    """The same groups, labelled from 0 up."""
    return np.unique(labels, return_inverse=True)[1]


def parents(merges: Ints) -> Ints:
    """Each node's parent; -1 for the top."""
    n = len(merges) + 1
    parent = np.full(2 * n - 1, -1)
    parent[merges] = np.arange(n, 2 * n - 1)[:, None]
    return parent


@kernel
def totals(merges: Ints, of_leaves: Ints) -> Ints:
    """For each node, the sum over the leaves below it."""
    n = len(of_leaves)
    total = np.zeros(2 * n - 1, np.int64)
    for node in range(2 * n - 1):
        total[node] = of_leaves[node] if node < n else total[merges[node - n, 0]] + total[merges[node - n, 1]]
    return total


@kernel
def rising(merges: Ints, costs: Floats) -> Floats:
    """Each merge's cost, raised to that of the costliest merge below it."""
    n = len(merges) + 1
    heights = costs.copy()
    for merge in range(n - 1):
        for side in range(2):
            if merges[merge, side] >= n:
                heights[merge] = max(heights[merge], heights[merges[merge, side] - n])
    return heights


@kernel
def lowest_marked(parent: Ints, marked: Flags) -> Ints:
    """For each node, the first marked node at or above it; -1 if there is none."""
    found = np.full(len(parent), -1, np.int64)
    for node in range(len(parent) - 1, -1, -1):
        if marked[node]:
            found[node] = node
        elif parent[node] >= 0:
            found[node] = found[parent[node]]
    return found


def cut(merges: Ints, costs: Floats, k: int) -> Flags:
    """Mark the k nodes that are left when the costliest merges are undone."""
    n = len(merges) + 1
    undone = np.zeros(2 * n, np.bool_)
    undone[n + np.argsort(rising(merges, costs), kind="stable")[max(n - k, 0) :]] = True
    undone[-1] = True  # stands for the top's parent
    return undone[parents(merges)] & ~undone[:-1]


def parts(merges: Ints, costs: Floats, k: int) -> Ints:
    """The same cut, as each leaf's part."""
    return numbered(lowest_marked(parents(merges), cut(merges, costs, k))[: len(merges) + 1])
