"""The default method: divide the cases into natural categories, and each of those while evidence is left."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from sortal.progress import task
from sortal.reasoners.nearest_merge.cutting import Merged
from sortal.reasoners.nearest_merge.evidence import LEAST_STRENGTH
from sortal.reasoners.nearest_merge.tree import (
    Floats,
    Ints,
    Tree,
    expanded,
    grouped,
    numbered,
    parents,
)
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.nearest_merge.views import Sample, View, settle

# Subordinates are looked for in many places, so some weak split would be found by chance.
LEAST_BELOW = 1.5
FEWEST_TO_DIVIDE = 6
# Groups have a superordinate if what parts them is at most this strong beside what parts them from the rest.
SAME_LEVEL = 0.8


class Rule(NamedTuple):
    """How the natural categories were told apart, so that later cases can be held to the same."""

    view: str
    price: float


class Division(NamedTuple):
    arranged: Merged  # its leaves are the groups
    rule: Rule
    supported: int  # the most groups that the evidence supports
    other_counts: list[int]


def one_blas_thread() -> AbstractContextManager[object]:
    """The number of threads changes how matrix products round, and so could change a tree."""
    return threadpool_limits(1, "blas")


def divide(
    views: list[View],
    k: int | None = None,
    min_size: int = 1,
    rule: Rule | None = None,
    least: float = LEAST_STRENGTH,
) -> Division:
    """Cut the tree of the view that yields most, and let the units settle."""
    if rule:
        views = [view for view in views if view.name == rule.view] or views
    if k:
        views = [view for view in views if view.alike.max() + 1 >= k] or views[-1:]
    trees = {view: view.explore(k or 1) for view in views}

    tree = trees[view := max(views, key=lambda view: (view.merit(trees[view]), view.name == "values"))]
    price = rule.price if rule else max(1 + tree.best_yield(view.overhead), least)
    natural = tree.count(price)
    # A faint split may show only once its sides have settled.
    faint = price == LEAST_STRENGTH and view.name == "values" and len(tree.merges) > 0
    count = min(k or max(natural, 1 + faint), len(view.rows))
    arranged = view.arrange(settle(view, tree.cut(count, natural)))
    if not k and (kept := 1 + len(arranged.supported)) < count:
        arranged = view.arrange(settle(view, arranged.cut(kept, kept)))
    sizes = np.bincount(labels := arranged.leaves, view.sizes)
    if sizes.min() < min_size:
        large = np.flatnonzero(sizes >= min_size)
        moved = (
            np.where(sizes[labels] < min_size, view.likeliest(labels, large), labels)
            if len(large)
            else 0 * labels
        )
        arranged = view.arrange(numbered(moved))
    supported = 1 + max(len(tree.supported), len(arranged.supported))
    return Division(arranged, Rule(view.name, round(price, 4)), supported, tree.other_counts(count))


def grow(
    units: Units, k: int | None, min_size: int, full: bool, rule: Rule | None = None
) -> tuple[Tree, Division]:
    """A tree with `k` natural categories, or else as many as the data has."""
    sample, builder, everything = Sample(units), _Builder(len(units)), np.arange(len(units))

    def branch(rows: Ints, views: list[View], division: Division | None) -> list[int]:
        """Add the merges of some units. Gives the top node of each of their groups, and then of all."""
        if division is None or not len(division.arranged.merges):
            view = next(view for view in views[::-1] if view.name in ("values", "structure"))
            advance(len(rows))
            return [builder.join(rows, *expanded(view.alike, *view.tree))] * 2
        arranged, tops = division.arranged, []
        for group in grouped(arranged.leaves):
            views = list(sample.views(rows[group])) if len(group) > 1 else []
            divisible = len(group) > 1 and units.sizes[rows[group]].sum() >= max(
                FEWEST_TO_DIVIDE, 2 * min_size
            )
            below = divide(views, None, max(min_size, 2), least=LEAST_BELOW) if divisible else None
            tops.append(branch(rows[group], views, below)[-1] if views else int(rows[group[0]]))
        first = builder.count
        top = builder.join(np.array(tops), arranged.merges, arranged.heights)
        above = parents(arranged.merges)[len(tops) : -1] - len(tops)
        levels = np.flatnonzero(arranged.strengths[:-1] < SAME_LEVEL * arranged.strengths[above])
        builder.kept += [*tops, *(first + levels).tolist()]
        return [*tops, top]

    with task("Sorting cases", len(units)) as advance, one_blas_thread():
        views = list(sample.views(everything))
        division = divide(views, k, min_size, rule)
        categories = branch(everything, views, division)[:-1]
    return builder.tree(categories, full), division


class _Builder:
    """Gathers small trees into one."""

    def __init__(self, leaves: int):
        self.count = leaves
        self.kept: list[int] = []
        self._merges, self._costs, self._heights = (
            [np.empty((0, 2), np.int64)],
            [np.empty(0)],
            dict[int, float](),
        )

    def join(self, nodes: Ints, merges: Ints, costs: Floats) -> int:
        """Add a tree over some nodes, higher than all of them. Gives its top."""
        names = np.append(nodes, self.count + np.arange(len(merges)))
        floor = max(self._heights.get(node, 0.0) for node in nodes.tolist())
        self._merges.append(names[merges])
        self._costs.append(floor + costs + 1e-9)
        self._heights[int(names[-1])] = self._costs[-1].max(initial=floor)
        self.count += len(merges)
        return int(names[-1])

    def tree(self, categories: list[int], full: bool) -> Tree:
        natural, dissolved = np.zeros(self.count, np.bool_), np.full(self.count, not full)
        natural[categories], dissolved[self.kept] = True, False
        return Tree(np.vstack(self._merges), np.concatenate(self._costs), natural, dissolved & ~natural)
