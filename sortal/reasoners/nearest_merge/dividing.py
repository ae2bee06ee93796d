"""Dividing one concept's members: which view decides, into how many groups, and who goes where."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sortal.reasoners.nearest_merge.cutting import Merged
from sortal.reasoners.nearest_merge.evidence import LEAST_STRENGTH
from sortal.reasoners.nearest_merge.tree import Flags, Ints, numbered
from sortal.reasoners.nearest_merge.views import Distances, Roles, Values, View


class Rule(NamedTuple):
    """How groups were told apart, so that later cases can be held to the same."""

    view: str
    price: float  # the strength that a further split would have needed


class Division(NamedTuple):
    arranged: Merged  # its leaves are the groups
    rule: Rule
    supported: int  # the most groups that the evidence supports
    other_counts: list[int]
    natural: int  # how many groups it would choose, were no number asked for


def divide(
    views: list[View],
    k: int | None = None,
    min_size: int = 1,
    rule: Rule | None = None,
    least: float = LEAST_STRENGTH,
) -> Division:
    """Cut the tree of the view with the most merit, and let the units settle."""
    if rule:
        views = [view for view in views if view.name == rule.view] or views
    if k:
        views = [view for view in views if view.alike.max() + 1 >= k or view.name == "structure"] or views[:1]
    trees = {view: view.explore(k or 1) for view in views}
    view = max(views, key=lambda view: view.merit(trees[view]) if len(views) > 1 else 0)
    tree, least = trees[view], max(least, view.least)
    # Roles give few groups in all, so that little is left inside them shows nothing.
    plain = math.inf if type(view) is Roles else tree.plain_price()

    def price_in(tree: Merged) -> float:
        return rule.price if rule else max(min(1 + tree.best_yield(view.overhead), plain), least)

    natural = tree.count(price := price_in(tree))
    if k:
        arranged = view.arrange(_as_asked(view, trees, min(k, len(view.sizes)), natural))
    else:
        # The first merges rest on single cases. So the cut is chosen again, over finer groups that have
        # settled, where even a faint split has its chance to show.
        faint = price == LEAST_STRENGTH and type(view) is Values
        finer = max(tree.count(max(price**0.7, least)), min(4, len(tree.merges) + 1) if faint else 1)
        arranged = view.arrange(view.settle(tree.cut(finer, finer)))
        price = price_in(arranged)
        if (count := arranged.count(price)) < finer:
            arranged = view.arrange(view.settle(arranged.cut(count, count)))

    sizes = np.bincount(arranged.leaves, view.sizes)
    small = sizes < min_size
    if not k:
        small[arranged.unearned()] |= sizes[arranged.unearned()] ** 2 < sizes.sum()
    if small.any():
        arranged = view.arrange(_without(view, arranged.leaves, small))
    supported = 1 + max(int((one.strengths >= view.least).sum()) for one in (tree, arranged))
    others = tree.other_counts(1 + len(arranged.merges))
    return Division(arranged, Rule(view.name, round(price, 4)), supported, others, natural)


def _as_asked(view: View, trees: dict[View, Merged], k: int, natural: int) -> Ints:
    """Just k groups. The two views of values lead to different ones, and either may fit better."""
    twins = [one for one in trees if {type(one), type(view)} == {Values, Distances}]
    tries = [one.settle(one.cut(trees[one], k, natural)) for one in (view, *twins)]
    # With few members to a group, the likeliest of many tries only fits their noise.
    if twins and len(view.sizes) >= 50 * k:
        tries.append(_reduced(view, view.settle(trees[view].cut(k + 2, 1)), k))
    return max(tries, key=view.log_likelihood) if twins else tries[0]


def _without(view: View, labels: Ints, dropped: Flags) -> Ints:
    """The members of some groups go to the likeliest of the others. If none is left, all are one."""
    if dropped.all():
        return np.zeros_like(labels)
    return numbered(np.where(dropped[labels], view.likeliest(labels, np.flatnonzero(~dropped)), labels))


def _reduced(view: View, labels: Ints, k: int) -> Ints:
    """Drop the groups that are least missed until k are left, which can undo what a tree's top got wrong."""
    while (count := labels.max() + 1) > k:
        smallest = np.argsort(np.bincount(labels, view.sizes), kind="stable")[:6]
        options = (_without(view, labels, np.arange(count) == group) for group in smallest)
        labels = view.settle(max(options, key=view.log_likelihood))
    return labels
