"""Nearest-Merge in rounds: concepts that are each other's nearest merge at the same time.

The nearest pair is the one with the least (1 - NSIM) n₁n₂ / (n₁ + n₂), as in Ward's method: by NSIM alone,
large generalizations are near everything and swallow cases one at a time. Candidates come from MAC/FAC,
and a new concept inherits those of its two parts.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sortal.progress import task
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.generalization import merge_pairs
from sortal.reasoners.jit import kernel
from sortal.reasoners.nearest_merge.sketches import estimates, nearest
from sortal.reasoners.nearest_merge.tree import Flags, Floats, Ints
from sortal.reasoners.nearest_merge.units import CUTOFF, EFFORT, Units
from sortal.reasoners.sme import nsim_pairs
from sortal.reasoners.sme.batches import over_pairs

# MAC keeps this many candidates for each concept, and FAC matches the best few, or more within the budget.
CANDIDATES = 12
FEWEST_MATCHED = 3
MOST_MATCHED = 64
# Among more concepts than this, a round merges a share of them even if few are each other's nearest.
MOST_PATIENT = 256
LEAST_SHARE = 1 / 8


class Pairs(NamedTuple):
    """Candidates for a merge, each once, `ones` below `others`. `nsims` is NaN until a pair is matched."""

    ones: Ints
    others: Ints
    guesses: Floats
    nsims: Floats

    def where(self, chosen: Any) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))


def agglomerate(
    units: Units, generalizations: CaseArrays | None = None, sketches: Any = None
) -> tuple[Ints, Floats, Pairs]:
    """The merges of the units (or of generalizations of them), their costs, and the first candidates."""
    pool = _Pool(units, generalizations, sketches)
    n = len(pool.sizes)
    merges, costs = [np.empty((0, 2), np.int64)], [np.empty(0)]
    first = pairs = pool.pairs(np.empty(0, np.int64), np.empty(0, np.int64))
    retrieved = 2 * n
    with task("Merging", n - 1) as advance:
        while (count := len(pool.sizes)) > 1:
            matched = min(max(FEWEST_MATCHED, 2 * units.affordable // count), MOST_MATCHED)
            kept = max(CANDIDATES, matched)
            if count <= kept + 1:
                pairs = pool.joined(pairs, *np.triu_indices(count, 1))
            elif 2 * count <= retrieved or len(pairs.ones) < count:
                pairs, retrieved = (
                    pool.joined(pairs, *nearest(pool.sketches, kept, units.workers.count)),
                    count,
                )

            order = np.argsort(pool.costs(pairs, pairs.guesses), kind="stable")
            ranks = _ranks(pairs.ones, pairs.others, order, count)
            pool.match(pairs, (ranks < matched) & np.isnan(pairs.nsims))
            pairs = pairs.where(ranks < kept)
            first = pairs if count == n else first

            known = pairs.where(~np.isnan(pairs.nsims))
            cost = pool.costs(known, known.nsims)
            # Were ties broken by position, everything would wait for the first pair.
            order = np.lexsort(((known.ones * 2654435761 ^ known.others * 2246822519) % 1000003, cost))
            least = int(LEAST_SHARE * (count - MOST_PATIENT))
            chosen = order[_disjoint(known.ones, known.others, order, count, least)]
            merged, renamed = pool.merge(known.ones[chosen], known.others[chosen])
            merges.append(merged)
            costs.append(cost[chosen])
            advance(len(chosen))

            ones, others = renamed[pairs.ones], renamed[pairs.others]
            stale = np.maximum(ones, others) >= len(pool.sizes) - len(chosen)
            fresh = Pairs(ones, others, pairs.guesses, pairs.nsims).where(~stale)
            pairs = pool.joined(fresh, ones[stale], others[stale])
    return np.concatenate(merges), np.concatenate(costs), first


class _Pool:
    """The concepts that are not merged yet: first the units, whose arrays stay put, then generalizations."""

    def __init__(self, units: Units, generalizations: CaseArrays | None, sketches: Any):
        self.units = units
        self.single = np.arange(len(units) if generalizations is None else 0)
        self.merged = units.arrays.take([]) if generalizations is None else generalizations
        self.sketches = units.sketches if generalizations is None else sketches
        self.sizes = np.append(units.sizes[self.single], self.merged.cases["members"])
        self.nodes = np.arange(len(self.sizes))
        self.shared = units.workers.share(self.merged)

    def costs(self, pairs: Pairs, nsims: Floats) -> Floats:
        ours, theirs = self.sizes[pairs.ones], self.sizes[pairs.others]
        return (1 - nsims) * (ours * theirs / (ours + theirs))

    def pairs(self, ones: Ints, others: Ints) -> Pairs:
        return Pairs(ones, others, estimates(self.sketches, ones, others), np.full(len(ones), np.nan))

    def joined(self, pairs: Pairs, ones: Ints, others: Ints) -> Pairs:
        """The pairs, and those of the new ones that are not among them."""
        count = len(self.sizes)
        codes = (np.minimum(ones, others) * count + np.maximum(ones, others))[ones != others]
        codes, at = np.unique(np.append(pairs.ones * count + pairs.others, codes), return_index=True)
        new = self.pairs(*np.divmod(codes[at >= len(pairs.ones)], count))
        return Pairs._make(map(np.concatenate, zip(pairs, new, strict=True)))

    def match(self, pairs: Pairs, wanted: Flags) -> None:
        at = np.flatnonzero(wanted)
        for part, batches in self._over(nsim_pairs, pairs.ones[at], pairs.others[at], EFFORT):
            pairs.nsims[at[part]] = np.concatenate(list(batches))

    def merge(self, ones: Ints, others: Ints) -> tuple[Ints, Ints]:
        """Merge disjoint pairs. Gives their nodes in the tree, and each concept's new place in the pool."""
        count, singles = len(self.sizes), len(self.single)
        parts = list(self._over(merge_pairs, ones, others, CUTOFF, EFFORT))
        order = np.concatenate([part for part, _ in parts])
        left = np.ones(count, np.bool_)
        left[ones] = left[others] = False
        made = concatenate(batch for _, batches in parts for batch in batches).take(np.argsort(order))
        self.merged = concatenate([self.merged.take(np.flatnonzero(left[singles:])), made])
        self.single = self.single[left[:singles]]
        self.shared = self.units.workers.share(self.merged)

        sizes = self.sizes[ones] + self.sizes[others]
        share = (self.sizes[ones] / sizes).astype(np.float32)[:, None]
        means = share * self.sketches[ones] + (1 - share) * self.sketches[others]
        merges = np.column_stack([self.nodes[ones], self.nodes[others]])
        self.sketches = np.vstack([self.sketches[left], means])
        self.sizes = np.append(self.sizes[left], sizes)
        self.nodes = np.append(self.nodes[left], self.nodes[-1] + 1 + np.arange(len(ones)))
        renamed = np.cumsum(left) - 1
        renamed[ones] = renamed[others] = count - 2 * len(ones) + np.arange(len(ones))
        return merges, renamed

    def _over(
        self, function: Callable[..., Any], ones: Ints, others: Ints, *options: Any
    ) -> Iterator[tuple[Ints, Iterator[Any]]]:
        """The places of the pairs of each kind (of two units, of one, of none) and the function's results."""
        units, singles = self.units, len(self.single)
        places = np.append(self.single, np.arange(len(self.merged.cases)))
        sides = (units.arrays, units.shared), (self.merged, self.shared)
        kinds = (ones >= singles).astype(np.int64) + (others >= singles)
        for kind in range(3):
            if len(part := np.flatnonzero(kinds == kind)):
                (a, ours), (b, theirs) = sides[kind > 1], sides[kind > 0]
                i, j = places[ones[part]], places[others[part]]
                where = {"workers": units.workers, "shared": ours, "shared_b": theirs}
                yield part, over_pairs(function, a, i, b, j, *options, **where)


@kernel
def _ranks(ones: Ints, others: Ints, order: Ints, count: int) -> Ints:
    """Each pair's place in the list of whichever of its two concepts ranks it higher."""
    listed, ranks = np.zeros(count, np.int64), np.zeros(len(order), np.int64)
    for pair in order:
        ranks[pair] = min(listed[ones[pair]], listed[others[pair]])
        listed[ones[pair]] += 1
        listed[others[pair]] += 1
    return ranks


@kernel
def _disjoint(ones: Ints, others: Ints, order: Ints, count: int, least: int) -> Ints:
    """Places in `order` of the mutually nearest pairs, and of the next best until there are `least`."""
    places, found = np.zeros(count, np.int64), 0
    # 1: has a nearer pair than the one at hand. 2: is to be merged.
    states = np.zeros(count, np.int64)
    for patience in range(2):
        for place in range(len(order)):
            one, other = ones[order[place]], others[order[place]]
            if max(states[one], states[other]) <= patience and (not patience or found < least):
                places[found] = place
                found += 1
                states[one] = states[other] = 2
            states[one], states[other] = max(states[one], 1), max(states[other], 1)
    return places[:found]
