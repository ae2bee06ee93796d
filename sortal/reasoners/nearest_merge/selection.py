"""The units' statements as matrices, made once, and the part of them that one concept's members have."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from sortal.cases import Resource
from sortal.described import NEAR
from sortal.reasoners.nearest_merge import sketches, structures
from sortal.reasoners.nearest_merge.cells import Fields, tabulate
from sortal.reasoners.nearest_merge.profiles import Columns, counted, indicator, narrowed, shared_keys
from sortal.reasoners.nearest_merge.tree import Ints
from sortal.reasoners.nearest_merge.units import Units


class Whole:
    def __init__(self, units: Units):
        self.units, self.structures = units, structures.without_ground(units.arrays)
        self.columns = Columns.of(shared_keys(units.arrays), units.encoder.symbols, units.encoder.scheme)
        self.counts = counted(units.arrays, self.columns.keys)
        self.cells, self.fields = tabulate(self.counts, self.columns, units.sizes)

    @cached_property
    def shared(self) -> object:
        """The structures at the workers, where they go once."""
        return self.units.workers.share(self.structures)

    @cached_property
    def links(self) -> csr_array:
        """Which units have a statement about which."""
        units = self.units
        ends = {
            key: units.of_name[end]
            for key, pattern in sorted(units.encoder.symbols.items())
            if len(pattern) == 3 and ... in pattern and pattern[0] != NEAR
            for end in pattern[1:]
            if type(end) is Resource and end in units.of_name
        }
        keys, targets = np.array([*ends], np.int64), np.array([*ends.values()], np.int64)
        return counted(units.arrays, keys) @ indicator(targets, len(units))

    def select(self, rows: Ints | None = None) -> Selection:
        return Selection(self, np.arange(len(self.units)) if rows is None else rows)


class Selection:
    """Some units, with the statements that more than one of their cases holds."""

    def __init__(self, whole: Whole, rows: Ints):
        self.whole, self.rows, self.sizes = whole, rows, whole.units.sizes[rows]
        self.counts, kept = narrowed(whole.counts[rows], 2)
        self.columns = whole.columns.take(kept)
        self.varies = self.counts.sum(axis=0) < self.sizes.sum()

    @cached_property
    def table(self) -> tuple[csr_array, Fields]:
        return self.whole.cells[self.rows], self.whole.fields

    @cached_property
    def links(self) -> csr_array:
        return self.whole.links[self.rows][:, self.rows]

    @cached_property
    def values(self) -> sketches.Sketches:
        return sketches.of_values(self.counts, self.columns, self.sizes)
