"""The cases whose right category it would help most to know.

An answer also settles the cases that are like it. So each next case is the one that most reduces the variance
of a Gaussian process over all of them, where a case counts by how unsure its category is.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from sortal.cases import Case
from sortal.hierarchy import Hierarchy
from sortal.reasoners.nearest_merge import guiding, sketches
from sortal.reasoners.nearest_merge.growing import one_blas_thread
from sortal.reasoners.nearest_merge.selection import Whole
from sortal.reasoners.nearest_merge.state import Learning
from sortal.reasoners.nearest_merge.tree import Floats, numbered
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.nearest_merge.views import views_of
from sortal.reasoners.workers import Threads

# Once there are answers, a case is unsure by how close its two best categories score. This power of the
# closeness lets the near ties outweigh the many cases that are fairly clear.
SHARPNESS = 4
# Every case counts at least this much, so that where all are sure the most typical ones are asked about.
LEAST_DOUBT = 1e-3


def doubts(
    hierarchy: Hierarchy, cases: Mapping[str, Case], answered: Collection[str], top: int
) -> list[tuple[str, str]]:
    """Some of these members, the most helpful first, each with the nearest category that is not its own."""
    categories, names = hierarchy.categories(), sorted(cases)
    ids, homes = np.unique(
        [str(categories[hierarchy.members[name].concept]) for name in names], return_inverse=True
    )
    if len(ids) < 2:
        return []
    is_known = np.array([name in answered for name in names])
    units = Units([cases[name] for name in names], hierarchy.scheme(), Threads())
    known, rows = np.flatnonzero(is_known), units.of_case
    with one_blas_thread():
        views = views_of(Whole(units).select())
        spaces = [space[rows] for space in guiding.spaces(views)]
        own = next((view for view in views if view.name == Learning.of(hierarchy).view), views[0])
        sizes, everyone = np.ones(len(names), np.int64), np.arange(len(names))
        [deciding] = guiding.kernels([sketches.directions(own.sketches)[rows]], sizes, everyone, everyone)
        likeness = (deciding + sum(guiding.kernels(spaces, sizes, everyone, everyone)) / len(spaces)) / 2

        to_categories = sketches.means(likeness.astype(np.float32), homes, sizes).T
        second, best = np.sort(to_categories)[:, -2:].T
        unsure = second / best
        if len(set(homes[known])) > 1:
            labels = numbered(homes[known])
            scores = guiding.regressed(spaces, sizes, known, np.eye(labels.max() + 1)[labels])[0]
            unsure = (1 - np.diff(np.sort(scores)[:, -2:])[:, 0].clip(0, 1)) ** SHARPNESS
        chosen = _most_telling(likeness, unsure.astype(np.float32) + LEAST_DOUBT, known.tolist(), top)
    to_categories[everyone, homes] = -1
    return [(names[row], str(ids[to_categories[row].argmax()])) for row in chosen]


def _most_telling(covariance: Floats, weights: Floats, known: list[int], count: int) -> list[int]:
    if known:
        ridge = guiding.RIDGE * np.eye(len(known), dtype=np.float32)
        covariance = covariance - covariance[:, known] @ np.linalg.solve(
            covariance[np.ix_(known, known)] + ridge, covariance[known]
        )
    chosen: list[int] = []
    for _ in range(min(count, len(weights) - len(known))):
        reductions = np.square(covariance) @ weights / (np.diag(covariance) + guiding.RIDGE)
        reductions[known + chosen] = -1
        chosen.append(row := int(reductions.argmax()))
        covariance = covariance - np.outer(
            covariance[row], covariance[row] / (covariance[row, row] + guiding.RIDGE)
        )
    return chosen
