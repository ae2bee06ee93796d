"""Where to cut a tree of merges, given the evidence for undoing each."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from sortal.reasoners.nearest_merge.evidence import LEAST_STRENGTH, strengths
from sortal.reasoners.nearest_merge.tree import Floats, Ints, expanded, parts, rising

# Few cases pay dearly for the probabilities that a split has to estimate, so below about this many the
# overhead grows. Otherwise a table of 50 rows would never have more than two or three categories.
FEW = 100
# Groups are plain if the splits that make them are at least this strong, and a third as strong as the best.
PLAIN = 2.0
# They have next to nothing inside them if their cut has this share of the cost of a cut at the lenient price.
# Without that test, the inner structure of real classes would become categories.
MOST_OF_COST, LENIENT = 0.95, 1.3
# Other numbers of groups are looked for at so many prices. One that is best at few of them is an accident.
PRICES, FEWEST_PRICES = 50, 4
# So many are offered at most. One that is within a fifth of another is no real choice.
MOST_OTHERS, LEAST_DIFFERENCE = 3, 0.2


class Merged:
    """A tree over groups of units. Its cuts undo the costliest of the merges that evidence speaks against."""

    def __init__(self, leaves: Ints, merges: Ints, heights: Floats, gains: Floats, costs: Floats, size: int):
        self.leaves, self.merges, self.heights, self.size = leaves, merges, heights, size
        self.strengths = strengths(merges, gains, costs)
        self._weak = gains < costs
        self._order = np.argsort(rising(merges, heights), kind="stable")[::-1]
        self.supported = self._order[self.strengths[self._order] >= LEAST_STRENGTH]
        # For each case, in the cuts into 1, 2, 3... groups.
        self._gains, self._costs = (
            np.append(0, each[self.supported].cumsum()) / size for each in (gains, costs)
        )

    def best_yield(self, overhead: float) -> float:
        """The most that a cut gains beyond its cost, for each unit of its cost and an overhead.

        Real classes have inner structure, so the cut that gains most lies deeper than the kinds that people
        name. Without the overhead, the best yield would always be that of the one strongest split.
        """
        return float(((self._gains - self._costs) / (self._costs + overhead + (FEW / self.size) ** 2)).max())

    def plain_price(self) -> float:
        """A price at which the cut gives plain groups with next to nothing inside them, if there are such."""
        price = max(PLAIN, self.strengths.max(initial=0) / 3)
        cut, finer = (self._costs[self.count(least) - 1] for least in (price, LENIENT))
        return price if cut >= MOST_OF_COST * finer else math.inf

    def count(self, price: float) -> int:
        """The number of groups in the cut that gains most, at this price for each unit of cost."""
        return 1 + int((self._gains - price * self._costs).argmax())

    def evidence(self, count: int) -> tuple[float, float]:
        """The gain and the cost of a cut, in nats for each case."""
        return self._gains[count - 1], self._costs[count - 1]

    def unearned(self) -> Ints:
        """The leaves that stand alone only because the evidence speaks for splits beside them."""
        weak = self.merges[self._weak & (self.merges.max(axis=1, initial=0) > len(self.merges))]
        return weak[weak <= len(self.merges)]

    def other_counts(self, but: int) -> list[int]:
        """The few numbers of groups that are best over the widest ranges of prices."""
        highest = self.strengths.max(initial=LEAST_STRENGTH)
        counts = Counter(map(self.count, np.geomspace(LEAST_STRENGTH, highest, PRICES)))
        found = [but]
        for count, prices in counts.most_common():
            is_distinct = all(abs(count - other) / other >= LEAST_DIFFERENCE for other in found)
            if count > 1 and prices >= FEWEST_PRICES and is_distinct:
                found.append(count)
        return sorted(found[1 : 1 + MOST_OTHERS])

    def cut(self, count: int, natural: int) -> Ints:
        """Each unit's group. Past the `natural` count, merges are undone with or without evidence."""
        ranks = np.zeros(len(self.merges))
        ranks[self._order] = np.arange(len(ranks), 0, -1)
        ranks[self.supported[: natural - 1]] += len(ranks)
        return parts(*expanded(self.leaves, self.merges, ranks), count)
