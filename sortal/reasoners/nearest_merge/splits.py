"""Where to cut a tree of merges.

Undoing a merge explains its share of the cases' variety, and parts some neighbours. The natural categories
are those left when the costliest merges are undone as far as pays best.
"""

import heapq
import math

import numpy as np
from scipy.sparse import csr_array

from sortal.reasoners.jit import kernel
from sortal.reasoners.nearest_merge.tree import Floats, Ints, rising, totals

# Explaining all of the variety is worth parting this share of the neighbours.
VARIETY = 0.4
# Among few cases even clean categories are short of neighbours, so each split is forgiven this many cases'.
ALLOWANCE = 0.8
MOST_CATEGORIES = 60


class Splits:
    def __init__(self, merges: Ints, costs: Floats, sizes: Ints, says: csr_array):
        self.merges, self.n = merges, len(sizes)
        self.heights = np.append(np.zeros(self.n), rising(merges, costs))
        self.sizes = totals(merges, sizes)
        self.variety = _sums(merges, costs)
        links = says.tocoo()
        common = _common_ancestors(merges, links.row.astype(np.int64), links.col.astype(np.int64))
        self.parted = np.bincount(common, links.data * sizes[links.row], 2 * self.n - 1)

    def natural_count(self) -> int:
        """How many natural categories there are: at least two, unless all cases are alike."""
        size = self.sizes[-1]
        most = min(max(MOST_CATEGORIES, math.isqrt(size)), size // 2 + 1)
        return len(self.best(2 * self.n - 2, most)[0])

    def best(self, node: int, most: int) -> tuple[list[int], float]:
        """The two to `most` parts that a node is best split into, and what that gains."""
        parts, gain = [(-self.heights[node], -node)], 0.0
        found, best = [node], -math.inf
        while len(parts) < most and parts[0][0] < 0:
            split = -heapq.heappop(parts)[1]
            for part in self.merges[split - self.n].tolist():
                heapq.heappush(parts, (-self.heights[part], -part))
            gain += VARIETY * self.heights[split] / self.variety[node]
            gain += (ALLOWANCE - self.parted[split]) / self.sizes[node]
            if gain > best:
                found, best = [-part for _, part in parts], gain
        return found, best


@kernel
def _sums(merges: Ints, costs: Floats) -> Floats:
    """For each node, the cost of the merges that made it."""
    n = len(merges) + 1
    total = np.zeros(2 * n - 1)
    for merge in range(n - 1):
        total[n + merge] = costs[merge] + total[merges[merge, 0]] + total[merges[merge, 1]]
    return total


@kernel
def _common_ancestors(merges: Ints, ones: Ints, others: Ints) -> Ints:
    """The node at which each pair of leaves meets, by union-find that remembers when it joined."""
    n = len(merges) + 1
    leader, size = np.zeros(2 * n - 1, np.int64), np.zeros(n, np.int64)
    above, joined = np.zeros(n, np.int64), np.zeros(n, np.int64)
    for leaf in range(n):
        leader[leaf], size[leaf], joined[leaf] = leaf, 1, 2 * n
    for merge in range(n - 1):
        large, small = leader[merges[merge, 0]], leader[merges[merge, 1]]
        if size[large] < size[small]:
            large, small = small, large
        leader[n + merge], above[small], joined[small] = large, large, n + merge
        size[large] += size[small]
    found = np.zeros(len(ones), np.int64)
    for pair in range(len(ones)):
        one, other = ones[pair], others[pair]
        found[pair] = one
        while one != other:
            if joined[one] > joined[other]:
                one, other = other, one
            found[pair], one = joined[one], above[one]
    return found
