"""The ways to look at some cases. Each gives a tree of merges, and the evidence says which to believe."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sortal.cases import Resource
from sortal.described import NEAR
from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.generalization import recount
from sortal.reasoners.macfac.content import content_vectors
from sortal.reasoners.nearest_merge import sketches, structures
from sortal.reasoners.nearest_merge.cutting import Merged
from sortal.reasoners.nearest_merge.evidence import log_odds, tabulate, weigh_splits
from sortal.reasoners.nearest_merge.profiles import Columns, Kind, counted, indicator, narrowed, shared_keys
from sortal.reasoners.nearest_merge.rounds import agglomerate
from sortal.reasoners.nearest_merge.sketches import Sketches
from sortal.reasoners.nearest_merge.tree import Floats, Ints, expanded, grouped, numbered, parts
from sortal.reasoners.nearest_merge.units import CUTOFF, EFFORT, Units
from sortal.reasoners.sme.batches import over_pairs

# Scores of cases against concepts that are held at once.
_CELLS = 4_000_000
MOST_ALIGNED = 300
MERIT = 2.5
WARD = 0.93
KINDS_FIRST = 2


class Sample:
    """All the units, as every view needs them."""

    def __init__(self, units: Units):
        self.units, symbols = units, units.encoder.symbols
        self.columns = Columns.of(shared_keys(units.arrays), symbols, units.encoder.scheme)
        self.counts = counted(units.arrays, self.columns.keys)
        self.cells, self.fields = tabulate(self.counts, self.columns, units.sizes)
        self.links = links_between(units)

    @cached_property
    def structures(self) -> CaseArrays:
        return structures.without_ground(self.units.arrays)

    @cached_property
    def shared(self) -> object:
        return self.units.workers.share(self.structures)

    def views(self, rows: Ints) -> Iterator[View]:
        """Those that have something to say of these units, kinds first."""
        counts, kept = narrowed(self.counts[rows], 2)
        columns, sizes = self.columns.take(kept), self.units.sizes[rows]
        varies = counts.sum(axis=0) < sizes.sum()
        if (varies & (columns.kinds == Kind.ROLE)).any():
            yield Roles("roles", self, rows, counts, columns, sketches.of_roles(counts, columns, sizes))
        values = (
            sketches.of_values(counts, columns, sizes)
            if varies.any()
            else np.zeros((len(rows), 1), np.float32)
        )
        if varies.any() or self.units.anchored:
            yield View("values", self, rows, counts, columns, sketches.directions(values))
        if varies.any():
            yield View("distances", self, rows, counts, columns, values)
        links, content = self.links[rows][:, rows], np.flatnonzero(columns.kinds > Kind.PATH)
        if links.nnz >= len(rows) and varies[content].any():
            values = sketches.of_values(counts[:, content], columns.take(content), sizes)
            yield View("places", self, rows, counts, columns, sketches.spread(values, links, sizes))
        arrays = self.structures.view(rows)
        if not self.units.anchored or structures.has_like_parts(arrays):
            vectors = content_vectors(arrays)
            shared = np.flatnonzero(
                np.bincount(vectors.indices, np.repeat(sizes, np.diff(vectors.indptr))) > 1
            )
            structure = sketches.directions(sketches.of_vectors(vectors[:, shared], sizes))
            yield Structure("structure", self, rows, counts, columns, structure)


def links_between(units: Units) -> csr_array:
    """Which units have a statement about which."""
    targets = {
        key: units.of_iri[end]
        for key, pattern in units.encoder.symbols.items()
        if len(pattern) == 3 and ... in pattern and pattern[0] != NEAR
        for end in pattern[1:]
        if type(end) is Resource and end in units.of_iri
    }
    keys = np.array(sorted(targets), np.int64)
    ends = np.array([targets[key] for key in keys.tolist()], np.int64)
    return counted(units.arrays, keys) @ indicator(ends, len(units))


class View:
    """Some units, by statements that need no alignment."""

    # Values shade into one another, so a category by them has to yield much. In nats for each case.
    overhead = 0.5

    def __init__(
        self, name: str, sample: Sample, rows: Ints, counts: csr_array, columns: Columns, sketched: Sketches
    ):
        self.name, self.sample, self.rows, self.sizes = name, sample, rows, sample.units.sizes[rows]
        self.counts, self.columns, self.sketches = counts, columns, sketched

    @cached_property
    def alike(self) -> Ints:
        """The same number for the units that this view cannot tell apart."""
        rows = np.ascontiguousarray(
            np.column_stack([self.sketches.round(5) + 0.0, np.zeros(len(self.rows), np.float32)])
        )
        return numbered(rows.view(f"V{rows.strides[0]}").ravel())

    def agglomerate(self, labels: Ints) -> tuple[Ints, Floats]:
        sizes = np.bincount(labels, self.sizes).astype(np.int64)
        return agglomerate(
            sketches.means(self.sketches, labels, self.sizes), sizes, self.name in ("distances", "structure")
        )

    @cached_property
    def tree(self) -> tuple[Ints, Floats]:
        """The merges of the groups that look `alike`, and their heights."""
        return self.agglomerate(self.alike)

    def explore(self, fewest: int) -> Merged:
        """A tree in which to look for groups."""
        return self._weighed(self.alike, *self.tree)

    def merit(self, explored: Merged) -> float:
        """How good a claim the view has to divide its units."""
        return explored.best_yield(MERIT) * (WARD if self.name == "distances" else 1)

    def arrange(self, labels: Ints) -> Merged:
        """A tree over the groups that were found."""
        return self._weighed(labels, *self.agglomerate(labels))

    def likeliest(self, labels: Ints, open_: Ints) -> Ints:
        """For each unit, the one of the open groups under whose generalization it is most probable."""
        counts, sizes = (indicator(labels).T @ self.counts).toarray(), np.bincount(labels, self.sizes)
        odds, base = (values[open_] for values in log_odds(counts, sizes, self.columns))
        found = [
            ((self.counts[rows] @ odds.T) / self.sizes[rows, None] + base).argmax(axis=1)
            for rows in np.array_split(np.arange(len(labels)), len(labels) * len(base) // _CELLS + 1)
        ]
        return open_[np.concatenate(found)]

    def _weighed(self, labels: Ints, merges: Ints, heights: Floats, table: Any = None) -> Merged:
        cells, fields = table or (self.sample.cells[self.rows], self.sample.fields)
        evidence = weigh_splits(merges, csr_array(indicator(labels).T @ cells), fields)
        return Merged(labels, merges, heights, *evidence, self.sizes.sum())


class Roles(View):
    """Some units, by which classes and properties they have."""

    overhead = 2.5

    def explore(self, fewest: int) -> Merged:
        """Roles alone say how many kinds there are. What else they predict tells of a kind's subkinds."""
        roles = np.flatnonzero(self.columns.kinds == Kind.ROLE)
        return self._weighed(
            self.alike, *self.tree, tabulate(self.counts[:, roles], self.columns.take(roles), self.sizes)
        )

    def merit(self, explored: Merged) -> float:
        """What a thing is comes before which one it is, and the more so the more that roles differ."""
        unlikeness = 1 - np.square(self.sizes @ self.sketches / self.sizes.sum()).sum()
        self.u = unlikeness
        return (
            super().merit(self._weighed(self.alike, *self.tree))
            * (1 + KINDS_FIRST * unlikeness)
            * bool(len(explored.supported))
        )


class Structure(View):
    """Some units, by their alignments. Sketches only say which are worth aligning."""

    overhead = 4.0

    def explore(self, fewest: int) -> Merged:
        """Single cases align by their noise, so the tree is over small groups whose members have settled."""
        count = max(int(1.5 * math.sqrt(self.sizes.sum())), 2 * fewest, 8)
        while True:
            first = parts(*expanded(self.alike, *self.tree), count) if len(self.rows) > MOST_ALIGNED else None
            if first is None:
                first = parts(*self._aligned_tree, count)
            merged = self.arrange(settle(self, first, 4))
            if count >= len(self.rows) or len(merged.supported) < 0.75 * count:
                return merged
            count *= 3

    @cached_property
    def _aligned_tree(self) -> tuple[Ints, Floats]:
        pool = self.sample.structures.take(self.rows)
        return structures.merge_generalizations(pool, self.sketches, None, self.sample.units.workers)[:2]

    def arrange(self, labels: Ints) -> Merged:
        weights = structures.Weights(self.sample.structures.view(self.rows))
        means = sketches.means(self.sketches, labels, self.sizes)
        found = structures.merge_generalizations(
            self._generalize(labels), means, weights, self.sample.units.workers
        )
        return Merged(labels, *found, self.sizes.sum())

    def likeliest(self, labels: Ints, open_: Ints) -> Ints:
        pool, sample = self._generalize(labels), self.sample
        means, count = (
            sketches.means(self.sketches, labels, self.sizes)[open_],
            min(max(structures.CANDIDATES, 1000 // len(labels)), len(open_)),
        )
        options = []
        for rows in np.array_split(np.arange(len(labels)), len(labels) * len(means) // _CELLS + 1):
            guesses = self.sketches[rows] @ sketches.directions(means).T + 2 * (labels[rows, None] == open_)
            options.append(open_[np.argpartition(-guesses, count - 1, axis=1)[:, :count]])
        concepts = np.vstack(options)
        where = {"workers": sample.units.workers, "shared": sample.shared}
        pairs = sample.structures, np.repeat(self.rows, count), pool, concepts.ravel()
        scores = np.concatenate(list(over_pairs(structures.log_probabilities, *pairs, **where)))
        return concepts[np.arange(len(labels)), scores.reshape(concepts.shape).argmax(axis=1)]

    def _generalize(self, labels: Ints) -> CaseArrays:
        sample, groups = self.sample, [self.rows[group] for group in grouped(labels)]
        return recount(sample.structures, groups, None, CUTOFF, EFFORT, sample.units.workers, sample.shared)


def settle(view: View, labels: Ints, passes: int = 10) -> Ints:
    """Move each unit to the group in which it is most probable, until few move. No group is emptied."""
    groups = np.arange(labels.max() + 1)
    for _ in range(passes if 1 < len(groups) < len(labels) else 0):
        moved = view.likeliest(labels, groups)
        while len(emptied := np.setdiff1d(groups, moved)):
            moved = np.where(np.isin(labels, emptied), labels, moved)
        labels, before = moved, labels
        if (labels != before).mean() <= 0.005:
            break
    return labels
