"""The one measure of evidence: does a split predict the statements better than it costs to say who is where?

A generalization is a probability model of its members. A split's *gain* is the log of the Bayes factor
between a model for each side and one for both. Its *cost* is the log of the number of ways to choose the
sides. Gain over cost is the split's *strength*: the number of columns that it predicts. A split by a
column that predicts no other has a strength of 1 at most, however many cases there are.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sortal.reasoners.jit import kernel, step
from sortal.reasoners.nearest_merge.cells import SCALE, Fields
from sortal.reasoners.nearest_merge.profiles import Columns, Kind, indicator
from sortal.reasoners.nearest_merge.tree import Floats, Ints, numbered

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
# Fewer cases than this show nothing, however they are split.
_FEWEST = 4
# Groups times statements. The odds of each pair are held at once.
MOST_ODDS = 10_000_000
# A range is a valley if a concept has less than this share of what it has of the ranges on both sides.
_VALLEY = 0.2


def weigh_splits(merges: Ints, cells: csr_array, fields: Fields) -> tuple[Floats, Floats]:
    """The gain and the cost of undoing each merge of a tree whose leaves have these cells."""
    kept = np.flatnonzero(
        (np.bincount(cells.indices, minlength=cells.shape[1]) > 0) | (fields.trials == SCALE)
    )
    cells = cells[:, kept]
    cells.sort_indices()
    trials = np.where(
        fields.trials[kept] < 0, fields.trials[kept], np.searchsorted(kept, fields.trials[kept])
    )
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
        costs[merge] = _cost(ours, theirs)
        if ours + theirs >= _FEWEST:
            gains[merge] = _gain(both[:found], costs[merge], sides, fields, trials, weights, factors, totals)
        sums = np.empty(found, np.float32)
        for at in range(found):
            sums[at] = sides[both[at], 0] + sides[both[at], 1]
            sides[both[at], 0] = sides[both[at], 1] = 0
        held.append(both[:found].copy())
        tallies.append(sums)
        held[one] = held[other] = cells[:0]
        tallies[one] = tallies[other] = counts[:0]
    return gains, costs


@kernel
def weigh_flags(rows: Any, ours: float, theirs: float) -> tuple[float, float]:
    """The gain and cost of a split into sides of two sizes, by statements that each case holds or lacks.

    A statement's row has its count on each side, and its weight.
    """
    factors, totals = np.zeros(len(_PRIORS) + 1), np.zeros(len(_MIXTURES))
    for n in range(len(rows) if ours + theirs >= _FEWEST else 0):
        _add_outcome(rows[n, 0], rows[n, 1], ours, theirs, rows[n, 2], factors, totals)
    return _largest(totals), _cost(ours, theirs)


@step
def _cost(ours: float, theirs: float) -> float:
    ways = math.lgamma(ours + theirs + 1) - math.lgamma(ours + 1) - math.lgamma(theirs + 1)
    # Two sides of one size can be swapped.
    return max(ways - math.log(2) * (ours == theirs), 1.0)


@step
def _largest(totals: Any) -> float:
    best = totals[0]
    for total in totals:
        best = max(best, total)
    return best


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
def _gain(
    cells: Any, cost: float, sides: Any, fields: Any, trials: Any, weights: Any, factors: Any, totals: Any
) -> float:
    for mixture in range(len(totals)):
        totals[mixture] = 0
    start, parted = 1, False
    while start < len(cells):
        first, end, ours, theirs = cells[start], start, 0.0, 0.0
        while end < len(cells) and fields[cells[end]] == fields[first]:
            ours, theirs, end = ours + sides[cells[end], 0], theirs + sides[cells[end], 1], end + 1
        if trials[first] == SCALE:
            parted, start = parted or _has_valley(first, cells[end - 1], sides, weights, ours, theirs), end
            continue
        if trials[first] >= 0:
            ours, theirs = max(sides[trials[first], 0], ours), max(sides[trials[first], 1], theirs)
        # Each outcome is set against those that are left, so the last one says nothing new.
        for cell in cells[start:end]:
            _add_outcome(sides[cell, 0], sides[cell, 1], ours, theirs, weights[first], factors, totals)
            ours, theirs = ours - sides[cell, 0], theirs - sides[cell, 1]
        start = end
    # A gap that shows only among these cases is a second thing that the split predicts.
    return _largest(totals) + cost * parted


@step
def _has_valley(first: int, last: int, sides: Any, weights: Any, ours: float, theirs: float) -> bool:
    """Whether the sides lie on the two sides of a range that other cases fill, and these nearly shun."""
    our_low = their_low = before = 0.0
    for cell in range(first, last):
        count, after = sides[cell, 0] + sides[cell, 1], 0.0
        for later in range(cell + 1, last + 1):
            after = max(after, (sides[later, 0] + sides[later, 1]) * weights[later])
        expected = min(before, after) / weights[cell]
        apart = abs(
            (our_low + sides[cell, 0] / 2) / max(ours, 1) - (their_low + sides[cell, 1] / 2) / max(theirs, 1)
        )
        # One is added, as an empty range among very few cases is no gap.
        if count + 1 < _VALLEY * expected and apart > 0.9:
            return True
        our_low, their_low = our_low + sides[cell, 0], their_low + sides[cell, 1]
        before = max(before, count * weights[cell])
    return False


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


def commonest(counts: csr_array, groups: int) -> Ints:
    """The statements by which cases are scored against so many groups: all, unless there are very many."""
    return np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[: MOST_ODDS // groups])


def log_odds(counts: Any, sizes: Any, columns: Columns) -> tuple[Floats, Floats]:
    """From the counts of some generalizations, what holding each statement adds to the log probability that
    a case belongs to each, and that log probability before any statement."""
    totals, is_flag = counts.sum(axis=0), columns.kinds <= Kind.PATH
    weights = columns.weights(totals, sizes.sum())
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
