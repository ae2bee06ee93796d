"""A generalization context: generalizations, unassimilated examples, and what a new example does to them."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sortal.errors import InputError
from sortal.progress import Advance
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.generalization import CUTOFF, merge_pairs
from sortal.reasoners.macfac.content import content_rows
from sortal.reasoners.sage.pool import Pool, Vector
from sortal.reasoners.sme import nsim_pairs

THRESHOLD = 0.8  # The NSIM at which an example is assimilated.
RETRIEVALS = 3  # How many of MAC's candidates are matched with each example.
# Weights have 32 bits, so a similarity that is exactly at a threshold can come out just below it.
_ROUNDING = 1e-6


class Item(NamedTuple):
    """A generalization, or an unassimilated example if it has one member."""

    arrays: CaseArrays
    members: list[Any]

    def rank(self) -> tuple[int, int]:
        """Sorts the largest first, and otherwise by content."""
        return -len(self.members), self.arrays.cases["fingerprint"].item()


def check_settings(threshold: float, cutoff: float) -> None:
    for name, value in (("assimilation threshold", threshold), ("probability cutoff", cutoff)):
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise InputError(f"the {name} is a number from 0 to 1, not {value!r}")


class Context:
    def __init__(self, threshold: float = THRESHOLD, cutoff: float = CUTOFF):
        check_settings(threshold, cutoff)
        self.threshold, self.cutoff = threshold, cutoff
        self.items: dict[int, Item] = {}
        self._pool = Pool()

    def keep(self, item: Item, vector: Vector | None = None) -> None:
        """Store an item as it is."""
        self.items[self._pool.add(vector or _vector(item.arrays))] = item

    def add(self, example: Item) -> None:
        """Assimilate an example into what it is most like, if that is like enough; or else store it."""
        vector = _vector(example.arrays)
        called = self._pool.call(vector, RETRIEVALS)
        if called:
            retrieved = concatenate(self.items[number].arrays for number in called)
            nsims = nsim_pairs(example.arrays, [0] * len(called), retrieved, range(len(called)))
            best = int(nsims.argmax())
            if nsims[best] >= self.threshold - _ROUNDING:
                self._pool.remove(called[best])
                arrays, members = self.items.pop(called[best])
                members += example.members
                self.keep(Item(merge_pairs(arrays, [0], example.arrays, [0], self.cutoff), members))
                return
        self.keep(example, vector)

    def add_all(
        self, cases: CaseArrays, rows: Sequence[int], members: Sequence[Any], advance: Advance
    ) -> None:
        """Add examples in the order of their content, so that the order given does not matter."""
        copies: dict[int, list[int]] = {}
        for row, fingerprint in zip(rows, cases.cases["fingerprint"][list(rows)].tolist(), strict=True):
            copies.setdefault(fingerprint, []).append(row)
        for _, alike in sorted(copies.items()):
            # Copies would follow each other into one generalization, so they go together.
            example = cases.take(alike[:1])
            example.multiply(np.array([len(alike)]))
            self.add(Item(example, [members[row] for row in alike]))
            advance(len(alike))


def _vector(arrays: CaseArrays) -> Vector:
    values, features, _ = content_rows(arrays, True)
    return features, values
