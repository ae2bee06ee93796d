"""The one measure of evidence: does a split predict the statements better than it costs to say who is where?

A generalization is a probability model of its members. A split's *gain* is the log of the Bayes factor
between a model for each side and one for both. Its *cost* is the log of the number of ways to choose the
sides. Gain over cost is the split's *strength*: the number of columns that it predicts. A split by a
column that predicts no other has a strength of 1 at most, however many cases there are.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from sortal.reasoners.jit import kernel, step
from sortal.reasoners.nearest_merge.profiles import Columns, Kind, indicator, narrowed
from sortal.reasoners.nearest_merge.tree import Floats, Ints, grouped, numbered

# A weaker split is not made. At 1, a column would divide the cases whenever chance lent it a little.
LEAST_STRENGTH = 1.15

# How evenly a statement's holders may be spread over the two sides: the concentrations of Beta priors.
_PRIORS = np.array([0.1, 1.5, 10.0, 60.0])
# The shares of statements that are spread by chance, and by each of those priors. The row that fits best
# is taken, so that a few telling columns are not drowned by many idle ones.
_MIXTURES = np.array(
    [
        [0.02, 0.8, 0.12, 0.04, 0.02],
        [0.2, 0.2, 0.2, 0.2, 0.2],
        [0.8, 0.03, 0.05, 0.06, 0.06],
        [0.98, 0.005, 0.005, 0.005, 0.005],
    ]
)
# The cases' worth of prior for each value, when a case is scored against a generalization.
_SMOOTHING = 1.5


class Fields(NamedTuple):
    """Counts are kept in cells, and the cells of a field are the outcomes of one draw. Cell 0 counts cases.

    A field with `trials` has one cell, and its other outcome is what the cell `trials` has more.
    """

    of_cell: Ints  # ascending
    trials: Ints  # for each cell; -1 if its field's cells are all of its outcomes
    weights: Floats  # for each cell

    @classmethod
    def of_flags(cls, weights: Floats) -> Fields:
        """For statements that each case either holds or does not."""
        return cls(np.arange(len(weights) + 1), np.zeros(len(weights) + 1, np.int64), np.append(0, weights))


def tabulate(counts: csr_array, columns: Columns, sizes: Ints) -> tuple[csr_array, Fields]:
    """Each unit's count in each cell. A missing value is no outcome, so it counts for nothing."""
    totals, is_range = counts.sum(axis=0).astype(np.float64), columns.kinds == Kind.RANGE
    # A quantity's ranges are one value, which `_halves` makes independent draws of.
    cuts = np.maximum(np.bincount(columns.fields, is_range)[columns.fields] / 2, 1)
    weights = _weights(columns, totals / cuts, sizes.sum())

    plain = np.flatnonzero(~is_range)
    plain = plain[np.argsort(columns.fields[plain], kind="stable")]
    cell_of = np.zeros(len(totals) + 1, np.int64)
    cell_of[plain] = 1 + np.arange(len(plain))
    trials = np.where(columns.kinds[plain] <= Kind.PATH, cell_of[columns.bases[plain]], -1)

    ranges = np.flatnonzero(is_range)
    halves = [
        half
        for field in (grouped(numbered(columns.fields[ranges])) if len(ranges) else ())
        for half in _halves(columns, ranges[field], totals)
    ]
    inner, outer = np.array(halves, np.int64).reshape(-1, 2).T
    taken, less = np.append(plain, inner), np.append(np.full(len(plain), -1), outer) + 1
    chosen = indicator(taken, len(totals)) - indicator(less, len(totals) + 1)[:, 1:]
    cells = hstack([sizes[:, None].astype(np.float32), (counts @ chosen.T).maximum(0)], "csr")
    fields = np.concatenate([[-1], columns.fields[plain], len(totals) + np.arange(len(inner)) // 2])
    trials = np.concatenate([[-1], trials, np.full(len(inner), -1)])
    return cells, Fields(fields, trials, np.append(0, weights[taken]))


def _weights(columns: Columns, totals: Floats, members: float) -> Floats:
    """The m statements that a case has through one property are seldom independent, so they count as √m.

    The words of a text repeat each other less, and each says less.
    """
    return columns.per_holder(totals, members) ** np.where(columns.kinds == Kind.WORD, -0.25, -0.5)


def _halves(columns: Columns, field: Ints, totals: Floats) -> list[tuple[int, int]]:
    """A quantity as independent draws: which half it is in, which half of that half, and so on.

    A half is the cases in one range, less those in another (or -1). Two in a row make a field.
    """
    sides = {(columns.cuts[column], columns.above[column]): column for column in field}
    pairs = [
        (sides[cut, False], sides[cut, True])
        for cut, above in sorted(sides)
        if above and (cut, False) in sides
    ]
    if not pairs:
        return []
    pairs = [(-1, -1), *pairs, (-1, -1)]
    below = [0, *(totals[under] for under, _ in pairs[1:-1]), totals[list(pairs[1])].sum()]
    found, waiting = [], [(0, len(pairs) - 1)]
    for low, high in waiting:
        if high - low > 1:
            middle = min(range(low + 1, high), key=lambda cut: abs(2 * below[cut] - below[low] - below[high]))
            found += [(pairs[middle][0], pairs[low][0]), (pairs[middle][1], pairs[high][1])]
            waiting += [(low, middle), (middle, high)]
    return found


def weigh_splits(merges: Ints, cells: csr_array, fields: Fields) -> tuple[Floats, Floats]:
    """The gain and the cost of undoing each merge of a tree whose leaves have these cells."""
    cells, kept = narrowed(cells)
    cells.sort_indices()
    trials = np.where(fields.trials[kept] < 0, -1, np.searchsorted(kept, fields.trials[kept]))
    rows = cells.indptr.astype(np.int64), cells.indices.astype(np.int32), cells.data.astype(np.float32)
    return _weigh(np.ascontiguousarray(merges), *rows, fields.of_cell[kept], trials, fields.weights[kept])


@kernel
def _weigh(merges: Any, ends: Any, cells: Any, counts: Any, fields: Any, trials: Any, weights: Any) -> Any:
    # Each node's cells, ascending, and its counts in them.
    held = [cells[ends[leaf] : ends[leaf + 1]] for leaf in range(len(merges) + 1)]
    tallies = [counts[ends[leaf] : ends[leaf + 1]] for leaf in range(len(merges) + 1)]
    gains, costs = np.zeros(len(merges)), np.zeros(len(merges))
    sides = np.zeros((len(fields), 2))
    both, factors, totals = (
        np.zeros(len(fields), np.int32),
        np.zeros(len(_PRIORS) + 1),
        np.zeros(len(_MIXTURES)),
    )
    for merge in range(len(merges)):
        one, other = merges[merge, 0], merges[merge, 1]
        found = _join(held[one], tallies[one], held[other], tallies[other], both, sides)
        ours, theirs = sides[0, 0], sides[0, 1]
        # Two sides of one size can be swapped.
        ways = math.lgamma(ours + theirs + 1) - math.lgamma(ours + 1) - math.lgamma(theirs + 1)
        costs[merge] = max(ways - math.log(2) * (ours == theirs), 1.0)
        if ours + theirs > 3:
            gains[merge] = _gain(both[:found], sides, fields, trials, weights, factors, totals)
        sums = np.empty(found, np.float32)
        for at in range(found):
            sums[at] = sides[both[at], 0] + sides[both[at], 1]
            sides[both[at], 0] = sides[both[at], 1] = 0
        held.append(both[:found].copy())
        tallies.append(sums)
        held[one] = held[other] = cells[:0]
        tallies[one] = tallies[other] = counts[:0]
    return gains, costs


@step
def _join(ours: Any, our_counts: Any, theirs: Any, their_counts: Any, both: Any, sides: Any) -> int:
    """Put the cells of either side in `both`, and their counts in `sides`. Gives how many there are."""
    i = j = found = 0
    while i < len(ours) or j < len(theirs):
        cell = ours[i] if j == len(theirs) or (i < len(ours) and ours[i] <= theirs[j]) else theirs[j]
        if i < len(ours) and ours[i] == cell:
            sides[cell, 0] = our_counts[i]
            i += 1
        if j < len(theirs) and theirs[j] == cell:
            sides[cell, 1] = their_counts[j]
            j += 1
        both[found] = cell
        found += 1
    return found


@step
def _gain(cells: Any, sides: Any, fields: Any, trials: Any, weights: Any, factors: Any, totals: Any) -> float:
    for mixture in range(len(totals)):
        totals[mixture] = 0
    start = 1
    while start < len(cells):
        first, end, ours, theirs = cells[start], start, 0.0, 0.0
        while end < len(cells) and fields[cells[end]] == fields[first]:
            ours, theirs, end = ours + sides[cells[end], 0], theirs + sides[cells[end], 1], end + 1
        if trials[first] >= 0:
            ours, theirs = max(sides[trials[first], 0], ours), max(sides[trials[first], 1], theirs)
        # Each outcome is set against those that are left, so the last one says nothing new.
        for cell in cells[start:end]:
            _add_outcome(sides[cell, 0], sides[cell, 1], ours, theirs, weights[first], factors, totals)
            ours, theirs = ours - sides[cell, 0], theirs - sides[cell, 1]
        start = end
    best = totals[0]
    for mixture in range(len(totals)):
        best = max(best, totals[mixture])
    return best


@step
def _add_outcome(
    ours: float, theirs: float, our_draws: float, their_draws: float, weight: float, factors: Any, totals: Any
) -> None:
    """Add the log Bayes factor for an outcome's count on each side: beta-binomial against hypergeometric."""
    draws = our_draws + their_draws
    if 2 * (ours + theirs) > draws:
        ours, theirs = our_draws - ours, their_draws - theirs
    if ours + theirs < 2 or not our_draws or not their_draws:
        return
    share = our_draws / draws
    by_chance = _log_rising(our_draws - ours + 1, ours) + _log_rising(their_draws - theirs + 1, theirs)
    by_chance -= _log_rising(draws - ours - theirs + 1, ours + theirs)
    largest = factors[0] = 0.0
    for prior in range(len(_PRIORS)):
        mass = _PRIORS[prior]
        uneven = _log_rising(mass * share, ours) + _log_rising(mass * (1 - share), theirs)
        factors[prior + 1] = uneven - _log_rising(mass, ours + theirs) - by_chance
        largest = max(largest, factors[prior + 1])
    for prior in range(len(factors)):
        factors[prior] = math.exp(factors[prior] - largest)
    for mixture in range(len(totals)):
        mean = 0.0
        for prior in range(len(factors)):
            mean += _MIXTURES[mixture, prior] * factors[prior]
        totals[mixture] += weight * (largest + math.log(mean))


@step
def _log_rising(start: float, count: float) -> float:
    """The log of start · (start + 1) · ..., with `count` factors. Few are quicker to multiply."""
    if count > 12:
        return math.lgamma(start + count) - math.lgamma(start)
    product = 1.0
    for factor in range(int(count)):
        product *= start + factor
    return math.log(product) if count else 0.0


@kernel
def strengths(merges: Ints, gains: Floats, costs: Floats) -> Floats:
    """For each merge, the highest price for each unit of cost at which undoing it is part of the best cut.

    So a weak split counts as strong if it opens the way to strong ones, and none is above its parent.
    """
    n = len(merges) + 1
    found, profits, reached = np.zeros(n - 1), np.zeros(2 * n - 1), np.zeros(2 * n - 1, np.bool_)
    price = LEAST_STRENGTH / 1.03**30
    while True:
        for merge in range(n - 1):
            below = profits[merges[merge, 0]] + profits[merges[merge, 1]]
            profits[n + merge] = max(gains[merge] - price * costs[merge] + below, 0.0)
        if profits[-1] <= 0:
            return found
        reached[-1] = True
        for merge in range(n - 2, -1, -1):
            undone = reached[n + merge] and profits[n + merge] > 0
            reached[merges[merge, 0]] = reached[merges[merge, 1]] = undone
            if undone:
                found[merge] = price
        price *= 1.03


def log_odds(counts: Any, sizes: Any, columns: Columns) -> tuple[Floats, Floats]:
    """From the counts of some generalizations, what holding each statement adds to the log probability that
    a case belongs to each, and that log probability before any statement."""
    totals, is_flag = counts.sum(axis=0), columns.kinds <= Kind.PATH
    weights = _weights(columns, totals, sizes.sum())
    fields = indicator(numbered(columns.fields * (columns.cuts.max(initial=0) + 1) + columns.cuts))
    outcomes = np.where(is_flag, 2, fields.sum(axis=0)[fields.indices])
    holders = np.column_stack([counts, sizes])[:, columns.bases]
    draws = np.where(is_flag, holders, (counts @ fields)[:, fields.indices])
    prior = _SMOOTHING * outcomes
    shares = (counts + prior * totals / np.maximum(draws.sum(axis=0), 1e-9)) / (draws + prior)
    shares = shares.clip(1e-9, 1 - 1e-9)
    # A case lacks a role unless it holds it, and lacks a path only if it has the path's first link.
    lacking = np.log1p(-shares) * weights * is_flag
    at_base = lacking @ indicator(columns.bases % (len(totals) + 1), len(totals) + 1)
    return np.log(shares) * weights - lacking + at_base[:, :-1], at_base[:, -1] + np.log(sizes)
