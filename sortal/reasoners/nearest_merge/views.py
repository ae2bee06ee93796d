"""The ways to look at some cases. Each gives a tree of merges, and the evidence says which to believe."""

from __future__ import annotations

import itertools
import math
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr

from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.generalization import recount
from sortal.reasoners.macfac.content import content_vectors
from sortal.reasoners.nearest_merge import sketches, structures
from sortal.reasoners.nearest_merge.cells import Fields, tabulate
from sortal.reasoners.nearest_merge.cutting import Merged
from sortal.reasoners.nearest_merge.evidence import LEAST_STRENGTH, commonest, log_odds, weigh_splits
from sortal.reasoners.nearest_merge.profiles import Kind, indicator
from sortal.reasoners.nearest_merge.rounds import agglomerate
from sortal.reasoners.nearest_merge.selection import Selection
from sortal.reasoners.nearest_merge.sketches import Sketches
from sortal.reasoners.nearest_merge.tree import Floats, Ints, expanded, grouped, numbered, parts
from sortal.reasoners.nearest_merge.units import CUTOFF, EFFORT
from sortal.reasoners.sme.batches import over_pairs

# The overhead of a cut into kinds, and the one at which views are compared. See `Merged.best_yield`.
OVERHEAD = 2.5
# Moves end when no more than this share of the units has moved.
SETTLED = 0.005
# Up to this many units, SME merges them one by one. More are first put in small groups by their sketches.
MOST_ALIGNED = 300
# The scores of units against groups that are held at once.
_MOST_SCORES = 4_000_000


class View:
    """A subclass says what a unit's sketch is."""

    name: ClassVar[str]
    # Values shade into one another, so a further category by them has to yield more than a kind does.
    overhead = 0.25
    ward: ClassVar[bool] = False
    passes: ClassVar[int] = 10
    least: ClassVar[float] = LEAST_STRENGTH
    sketches: Sketches

    def __init__(self, some: Selection):
        self.some, self.sizes = some, some.sizes
        # Words name distinct topics, and shade less than measurements do.
        if (some.columns.kinds == Kind.WORD).any():
            self.overhead = max(self.overhead, 0.6)

    def applies(self) -> bool:
        """Whether the units differ in what it looks at."""
        return bool(self.some.varies.any())

    @cached_property
    def table(self) -> tuple[csr_array, Fields]:
        """What counts as evidence."""
        return self.some.table

    @cached_property
    def alike(self) -> Ints:
        """The same number for the units that it cannot tell apart."""
        rows = np.ascontiguousarray(np.pad(self.sketches.round(5) + 0.0, ((0, 0), (0, 1))))
        return numbered(rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel())

    @cached_property
    def tree(self) -> tuple[Ints, Floats]:
        """The merges of the groups that look `alike`, and their heights."""
        return self._agglomerate(self.alike)

    def explore(self, fewest: int) -> Merged:
        """A tree in which to look for groups, of which there may be asked for `fewest`."""
        return self._weighed(self.alike, *self.tree, *self.table)

    def merit(self, explored: Merged) -> float:
        """How good a claim it has to divide the units."""
        return explored.best_yield(OVERHEAD)

    def cut(self, explored: Merged, count: int, natural: int) -> Ints:
        """Just so many groups, where the evidence suggests a `natural` number."""
        return explored.cut(count, natural)

    def arrange(self, labels: Ints) -> Merged:
        """A tree over the groups that were found."""
        return self._weighed(labels, *self._agglomerate(labels), *self.table)

    def settle(self, labels: Ints) -> Ints:
        """Move each unit to the group in which it is most probable, until few move. No group is emptied."""
        groups = np.arange(labels.max() + 1)
        for _ in range(self.passes if 1 < len(groups) < len(labels) else 0):
            moved = self.likeliest(labels, groups)
            while len(emptied := np.setdiff1d(groups, moved)):
                moved = np.where(np.isin(labels, emptied), labels, moved)
            labels, before = moved, labels
            if (labels != before).mean() <= SETTLED:
                break
        return labels

    def likeliest(self, labels: Ints, options: Ints) -> Ints:
        """For each unit, the one of these groups under whose generalization it is most probable."""
        counts, odds, base = self._log_odds(labels)
        scores = (
            counts[rows] @ odds[options].T / self.sizes[rows, None] + base[options]
            for rows in self._chunks(len(options))
        )
        return options[np.concatenate([some.argmax(axis=1) for some in scores])]

    def log_likelihood(self, labels: Ints) -> float:
        """How probable all the units are, each in its group."""
        counts, odds, base = self._log_odds(labels)
        return float(((indicator(labels).T @ counts) * odds).sum() + self.sizes @ base[labels])

    def _log_odds(self, labels: Ints) -> tuple[csr_array, Floats, Floats]:
        counts, columns = self.some.counts, self.some.columns
        if len(kept := commonest(counts, labels.max() + 1)) < counts.shape[1]:
            counts, columns = counts[:, kept], columns.take(kept)
        totals = (indicator(labels).T @ counts).toarray()
        return counts, *log_odds(totals, np.bincount(labels, self.sizes), columns)

    def _chunks(self, groups: int) -> list[slice]:
        step = max(_MOST_SCORES // groups, 1)
        return [slice(start, start + step) for start in range(0, len(self.sizes), step)]

    def _agglomerate(self, labels: Ints, ward: bool = False) -> tuple[Ints, Floats]:
        sizes = np.bincount(labels, self.sizes).astype(np.int64)
        return agglomerate(sketches.means(self.sketches, labels, self.sizes), sizes, ward or self.ward)

    def _weighed(
        self, labels: Ints, merges: Ints, heights: Floats, cells: csr_array, fields: Fields
    ) -> Merged:
        gains, costs = weigh_splits(merges, csr_array(indicator(labels).T @ cells), fields)
        return Merged(labels, merges, heights, gains, costs, self.sizes.sum())


class Roles(View):
    """Which classes and properties a case has."""

    # A move places a case that has few roles. Many moves would let values reshape the kinds.
    name, overhead, passes = "roles", OVERHEAD, 1

    def applies(self) -> bool:
        return bool(self.some.varies[self.some.columns.kinds == Kind.ROLE].any())

    @cached_property
    def sketches(self) -> Sketches:  # type: ignore[override]
        return sketches.of_roles(self.some.counts, self.some.columns)

    @cached_property
    def table(self) -> tuple[csr_array, Fields]:
        """Roles alone say how many kinds there are. What else they predict would make subkinds count."""
        roles = np.flatnonzero(self.some.columns.kinds == Kind.ROLE)
        return tabulate(self.some.counts[:, roles], self.some.columns.take(roles), self.sizes)

    def cut(self, explored: Merged, count: int, natural: int) -> Ints:
        """The smallest kinds are joined first, or one odd case would keep two large kinds together."""
        if count >= natural:
            return super().cut(explored, count, natural)
        kinds = explored.cut(natural, natural)
        return parts(*self._agglomerate(kinds, ward=True), count)[kinds]

    def merit(self, explored: Merged) -> float:
        """What a thing is comes before which one it is, and the more so the more that roles differ."""
        if not len(explored.supported):
            return 0.0
        gain, cost = explored.evidence(explored.count(1 + explored.best_yield(self.overhead)))
        shares = self.table[0].sum(axis=0) / self.sizes.sum()
        # Where several roles change together, and little else about roles does, the kinds are beyond doubt.
        if gain > max(3 * cost, 0.75 * (entr(shares) + entr(1 - shares)).sum()):
            return math.inf
        unlikeness = 1 - np.square(self.sizes @ self.sketches / self.sizes.sum()).sum()
        return super().merit(self._weighed(self.alike, *self.tree, *self.some.table)) * (1 + 2 * unlikeness)


class Values(View):
    """All that a case has, by the direction in which it differs from the mean case."""

    name = "values"

    def applies(self) -> bool:
        return super().applies() or self.some.whole.units.anchored

    @cached_property
    def sketches(self) -> Sketches:  # type: ignore[override]
        return sketches.directions(self.some.values)


class Distances(View):
    """The same by distance, which sees a small group far out beside a large one in the middle."""

    name, ward = "distances", True

    @cached_property
    def sketches(self) -> Sketches:  # type: ignore[override]
        return self.some.values

    def merit(self, explored: Merged) -> float:
        # Where the two do about as well, Ward's method is the one that cuts a large class in half.
        return 0.93 * super().merit(explored)


class Places(View):
    """What a case and those around it in the graph have, which tells communities apart."""

    name, overhead = "places", 0.6

    def applies(self) -> bool:
        return self.some.links.nnz >= len(self.sizes) and super().applies()

    @cached_property
    def sketches(self) -> Sketches:  # type: ignore[override]
        content = np.flatnonzero(self.some.columns.kinds > Kind.PATH)
        own = sketches.of_values(self.some.counts[:, content], self.some.columns.take(content), self.sizes)
        return sketches.spread(own, self.some.links, self.sizes)


class Structure(View):
    """How a case's entities are related. SME aligns them, and sketches only say which are worth aligning."""

    # Kinds that differ in a few facts are still kinds, though the facts that families differ in are many.
    name, overhead, ward, passes = "structure", 1.6 * OVERHEAD, True, 3
    # Members are aligned to fit their own group, which lends any split some strength.
    least = 1.45

    def __init__(self, some: Selection):
        super().__init__(some)
        self.arrays, self.workers = some.whole.structures.view(some.rows), some.whole.units.workers
        # Most groups outlast a pass of moves. So their generalizations are kept, by their members and with
        # a number each, as are the last pass's scores, by those numbers and the units.
        self._groups: dict[bytes, tuple[int, CaseArrays]] = {}
        self._numbers, self._scored, self._scores = itertools.count(), np.array([-1]), np.zeros(1)

    def applies(self) -> bool:
        return not self.some.whole.units.anchored or structures.has_like_parts(self.arrays)

    @cached_property
    def sketches(self) -> Sketches:  # type: ignore[override]
        return sketches.of_vectors(content_vectors(self.arrays), self.sizes)

    def explore(self, fewest: int) -> Merged:
        """Single cases align by their noise, so the tree is over small groups whose members have settled."""
        if len(self.sizes) > min(MOST_ALIGNED, structures.affordable(self.arrays) // 8):
            first = expanded(self.alike, *self.tree)
        else:
            pool = self.some.whole.structures.take(self.some.rows)
            first = structures.merge_generalizations(pool, self.sketches, None, self.workers)[:2]
        count = max(int(1.5 * math.sqrt(self.sizes.sum())), 2 * fewest, 8)
        while True:
            labels = parts(*first, count)
            # Large groups generalize well at once, and moving their members is dear.
            merged = self.arrange(labels if len(labels) > 60 * count else self.settle(labels))
            # If nearly every group proves to be real, there may be more.
            if count >= len(self.sizes) or len(merged.supported) < 0.75 * count:
                return merged
            count *= 3

    def arrange(self, labels: Ints) -> Merged:
        if not labels.any():
            return super().arrange(labels)
        pool, means = self._generalize(labels), sketches.means(self.sketches, labels, self.sizes)
        found = structures.merge_generalizations(pool, means, structures.Weights(self.arrays), self.workers)
        return Merged(labels, *found, self.sizes.sum())

    def likeliest(self, labels: Ints, options: Ints) -> Ints:
        means = sketches.directions(sketches.means(self.sketches, labels, self.sizes)[options])
        count, whole = min(structures.candidates(self.arrays), len(options)), self.some.whole
        # A unit's own group is always among the candidates.
        guesses = (
            self.sketches[rows] @ means.T + 2 * (labels[rows, None] == options)
            for rows in self._chunks(len(options))
        )
        called = options[np.vstack([np.argpartition(-some, count - 1)[:, :count] for some in guesses])]
        pool, units, groups = (
            self._generalize(labels),
            np.repeat(np.arange(len(labels)), count),
            called.ravel(),
        )
        codes = np.array([number for number, _ in self._groups.values()])[groups] * len(labels) + units
        at = np.searchsorted(self._scored, codes, "right") - 1
        scores, new = self._scores[at], np.flatnonzero(self._scored[at] != codes)
        pairs = whole.structures, self.some.rows[units[new]], pool, groups[new]
        found = over_pairs(structures.log_probabilities, *pairs, workers=self.workers, shared=whole.shared)
        scores[new] = np.concatenate([np.empty(0), *found])
        order = np.argsort(codes)
        self._scored, self._scores = codes[order], scores[order]
        return called[np.arange(len(labels)), scores.reshape(-1, count).argmax(axis=1)]

    def _generalize(self, labels: Ints) -> CaseArrays:
        whole, known = self.some.whole, self._groups
        groups = {group.tobytes(): self.some.rows[group] for group in grouped(labels)}
        new = [key for key in groups if key not in known]
        found = recount(
            whole.structures, [groups[key] for key in new], None, CUTOFF, EFFORT, self.workers, whole.shared
        )
        known |= {key: (next(self._numbers), found.take([n])) for n, key in enumerate(new)}
        self._groups = {key: known[key] for key in groups}
        return concatenate(arrays for _, arrays in self._groups.values())


def views_of(some: Selection) -> list[View]:
    """Those that have something to say of the units. The first is the plainest, and wins a tie."""
    views = (kind(some) for kind in (Values, Structure, Roles, Distances, Places))
    return [view for view in views if view.applies()]
