"""Statements as the outcomes of independent draws, which is how the evidence counts them."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from sortal.reasoners.nearest_merge.profiles import Columns, Kind, indicator
from sortal.reasoners.nearest_merge.tree import Floats, Ints, grouped, numbered

# A field's cells are all of its outcomes.
COMPLETE = -1
# A field's cells are the ranges of a quantity, in order. Each weighs one over the number of cases in it.
SCALE = -2

# The columns of the ranges below and above one cut. An end of the scale has -1 for both.
Cut = tuple[int, int]


class Fields(NamedTuple):
    """Counts are kept in cells, and those of a field are the outcomes of one draw. Cell 0 counts cases."""

    of_cell: Ints  # ascending
    # For each cell: COMPLETE, SCALE, or the cell that counts the cases which either hold it or do not.
    trials: Ints
    weights: Floats  # for each cell


def tabulate(counts: csr_array, columns: Columns, sizes: Ints) -> tuple[csr_array, Fields]:
    """Each unit's count in each cell. A missing value is no outcome, so it counts for nothing."""
    totals, is_range = counts.sum(axis=0).astype(np.float64), columns.kinds == Kind.RANGE
    # A quantity's ranges are one value.
    per_value = np.maximum(np.bincount(columns.fields, is_range)[columns.fields] / 2, 1)
    weights = columns.weights(totals / per_value, sizes.sum())

    plain = np.flatnonzero(~is_range)
    plain = plain[np.argsort(columns.fields[plain], kind="stable")]
    cell_of = np.zeros(len(totals) + 1, np.int64)
    cell_of[plain] = 1 + np.arange(len(plain))
    trials = np.where(columns.kinds[plain] <= Kind.PATH, cell_of[columns.bases[plain]], COMPLETE)

    # A cell of a quantity has the cases in one range, less those in another.
    made: list[tuple[int, int, int, int]] = []
    ranges = np.flatnonzero(is_range)
    for field in grouped(numbered(columns.fields[ranges])) if len(ranges) else ():
        if len(cuts := _cuts(columns, ranges[field])) > 2:
            for low, middle, high in _halvings(cuts, totals):
                number = len(totals) + len(made)
                made += [(middle[0], low[0], number, COMPLETE), (middle[1], high[1], number, COMPLETE)]
            if weights[cuts[1][0]] > 0.99:
                number, steps = len(totals) + len(made), pairwise(cuts[:-1])
                made += [
                    *((high[0], low[0], number, SCALE) for low, high in steps),
                    (cuts[-2][1], -1, number, SCALE),
                ]
    inner, outer, numbers, kinds = np.array(made, np.int64).reshape(-1, 4).T

    taken, less = np.append(plain, inner), np.append(np.full(len(plain), -1), outer)
    chosen = indicator(taken, len(totals)) - indicator(less + 1, len(totals) + 1)[:, 1:]
    cells = hstack([sizes[:, None].astype(np.float32), (counts @ chosen.T).maximum(0)], "csr")
    trials = np.concatenate([[COMPLETE], trials, kinds])
    weights = np.where(trials == SCALE, 1 / np.maximum(cells.sum(axis=0), 1), np.append(0, weights[taken]))
    return cells, Fields(np.concatenate([[-1], columns.fields[plain], numbers]), trials, weights)


def _cuts(columns: Columns, field: Ints) -> list[Cut]:
    """One quantity's, from one end of its scale to the other."""
    sides = {(columns.cuts[column], columns.above[column]): column for column in field}
    whole = [cut for cut, above in sorted(sides) if above and (cut, False) in sides]
    return [(-1, -1), *((sides[cut, False], sides[cut, True]) for cut in whole), (-1, -1)]


def _halvings(cuts: list[Cut], totals: Floats) -> list[tuple[Cut, Cut, Cut]]:
    """A quantity as independent draws: which half it is in, which half of that half, and so on."""
    below = [0, *(totals[under] for under, _ in cuts[1:-1]), totals[list(cuts[1])].sum()]
    found, waiting = [], [(0, len(cuts) - 1)]
    for low, high in waiting:
        if high - low > 1:
            middle = min(range(low + 1, high), key=lambda cut: abs(2 * below[cut] - below[low] - below[high]))
            found.append((cuts[low], cuts[middle], cuts[high]))
            waiting += [(low, middle), (middle, high)]
    return found
