"""The default method: divide the cases into natural categories, and each of those while evidence is left."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager

import numpy as np
from threadpoolctl import threadpool_limits

from sortal.progress import task
from sortal.reasoners.nearest_merge.cutting import Merged
from sortal.reasoners.nearest_merge.dividing import Division, Rule, divide
from sortal.reasoners.nearest_merge.guiding import guided
from sortal.reasoners.nearest_merge.selection import Whole
from sortal.reasoners.nearest_merge.settings import Settings
from sortal.reasoners.nearest_merge.tree import Floats, Ints, Tree, expanded, grouped, parents
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.nearest_merge.views import View, views_of

# Subordinates are looked for in many places, so a weak split would be found somewhere by chance.
LEAST_BELOW = 1.6
SMALLEST_BELOW = 3
# A large concept is left whole, which saves most of the time, if about this many members show no groups.
SAMPLE = 2000
# Groups get a superordinate if what parts them is at most this strong beside what parts them from the rest.
SAME_LEVEL = 0.8


def one_blas_thread() -> AbstractContextManager[object]:
    """The number of threads changes how matrix products round, and so could change a tree."""
    return threadpool_limits(1, "blas")


def grow(
    units: Units, settings: Settings, rule: Rule | None, examples: Ints | None, every_merge: bool
) -> tuple[Tree, Division]:
    """A tree whose natural categories are as many as asked for, those of the `examples`, or the data's own.

    Without `every_merge`, the members of a concept that is not divided are joined in any order.
    """
    k, min_size = settings.n_clusters, settings.min_size
    builder, smallest = _Builder(len(units)), max(min_size, SMALLEST_BELOW)
    # Among n cases, a concept of under √n is small enough to review as it is.
    fewest = max(2 * smallest, math.isqrt(units.sizes.sum()))

    def divided(views: list[View]) -> Merged | None:
        below = divide(views, None, smallest, least=LEAST_BELOW).arranged
        return below if len(below.merges) else None

    def branch(rows: Ints, divisible: bool = True) -> int:
        """Add the merges of one concept's units, and give their top."""
        divisible = divisible and len(rows) > 1 and units.sizes[rows].sum() >= fewest
        if divisible and (step := len(rows) // SAMPLE) > 1:
            divisible = divided(views_of(whole.select(rows[::step]))) is not None
        views = views_of(whole.select(rows)) if divisible or (every_merge and len(rows) > 1) else []
        if divisible and (below := divided(views)):
            return builder.arrange([branch(rows[group]) for group in grouped(below.leaves)], below)
        advance(len(rows))
        if views:
            return builder.join(rows, *expanded(views[0].alike, *views[0].tree))
        return builder.join(rows, *expanded(np.zeros_like(rows), np.empty((0, 2), np.int64), np.empty(0)))

    with task("Sorting cases", len(units)) as advance, one_blas_thread():
        whole = Whole(units)
        views = views_of(whole.select())
        division = divide(views, k, min_size, rule)
        if examples is not None:
            division = guided(views, division, examples, min_size)
        groups = grouped(division.arranged.leaves)
        categories = [branch(group, len(groups) > 1 or division.supported > 1) for group in groups]
    builder.arrange(categories, division.arranged)
    return builder.tree(categories, settings.full), division


class _Builder:
    """Gathers small trees into one."""

    def __init__(self, leaves: int):
        self._count, self._concepts = leaves, list[int]()
        self._merges, self._costs = [np.empty((0, 2), np.int64)], [np.empty(0)]
        self._heights: dict[int, float] = {}

    def join(self, nodes: Ints, merges: Ints, costs: Floats) -> int:
        """Add a tree over some nodes, and give its top. It is higher than they are, as SciPy's cuts need."""
        names = np.append(nodes, self._count + np.arange(len(merges)))
        floor = max(self._heights.get(node, 0.0) for node in nodes.tolist())
        self._merges.append(names[merges])
        self._costs.append(floor + costs + 1e-9)
        self._heights[int(names[-1])] = self._costs[-1].max(initial=floor)
        self._count += len(merges)
        return int(names[-1])

    def arrange(self, concepts: list[int], arranged: Merged) -> int:
        """Join some concepts. A merge among them is a concept too if it is a level of its own."""
        above = parents(arranged.merges)[len(concepts) : -1] - len(concepts)
        levels = np.flatnonzero(arranged.strengths[:-1] < SAME_LEVEL * arranged.strengths[above])
        self._concepts += [*concepts, *(self._count + levels).tolist()]
        return self.join(np.array(concepts), arranged.merges, arranged.heights)

    def tree(self, categories: list[int], full: bool) -> Tree:
        natural, dissolved = np.zeros(self._count, np.bool_), np.full(self._count, not full)
        natural[categories], dissolved[self._concepts] = True, False
        return Tree(np.vstack(self._merges), np.concatenate(self._costs), natural, dissolved & ~natural)
