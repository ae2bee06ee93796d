"""Cases whose entities have to be aligned: merges, evidence and moves through SME's generalizations."""

from __future__ import annotations

from typing import Any

import numpy as np

from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.compiled.layout import ENTITY, FUNCTION, starts
from sortal.reasoners.generalization import merge_pairs
from sortal.reasoners.jit import kernel
from sortal.reasoners.nearest_merge.evidence import weigh_flags
from sortal.reasoners.nearest_merge.rounds import pair_costs
from sortal.reasoners.nearest_merge.sketches import Sketches, means
from sortal.reasoners.nearest_merge.tree import Floats, Ints, numbered
from sortal.reasoners.nearest_merge.units import CUTOFF, EFFORT
from sortal.reasoners.sme import align_pairs
from sortal.reasoners.sme.batches import nsims, over_pairs
from sortal.reasoners.workers import Workers

# MAC passes at least this many of the nearest generalizations on to FAC.
CANDIDATES = 3
# The work that may be spent on being thorough, in match hypotheses: about a tenth of a second.
BUDGET = 1_000_000
# A rarer statement may be missing from a generalization only because it was pruned, so it is no evidence.
RAREST_COMPARED = 0.3
# The odds that are given to a statement which a generalization has no place for.
UNALIGNED = 0.02


def affordable(arrays: CaseArrays) -> int:
    """How many matches of such cases fit in the budget."""
    return int(BUDGET / (arrays.cases["hypotheses"].mean() + 20))


def candidates(arrays: CaseArrays) -> int:
    """How many generalizations each of these is matched with. Few or small cases can afford more."""
    return max(CANDIDATES, affordable(arrays) // (4 * len(arrays.cases)))


def without_ground(arrays: CaseArrays) -> CaseArrays:
    """The same cases, with only the statements that have entities in them."""
    cases = arrays.cases.copy()
    cases["ground_count"] = 0
    return arrays._replace(cases=cases)


def node_rows(arrays: CaseArrays, cases: Ints) -> tuple[Ints, Ints]:
    """The rows of these cases' nodes, laid end to end, and for each the place of its case among them."""
    counts = arrays.cases["node_count"][cases]
    owners = np.repeat(np.arange(len(cases)), counts)
    return (arrays.cases["node_start"][cases] - starts(counts))[owners] + np.arange(len(owners)), owners


def has_like_parts(arrays: CaseArrays) -> bool:
    """Whether cases have several described parts of one sort. Paths tell all about any other parts."""
    rows, owners = node_rows(arrays, np.arange(min(len(arrays.cases), 500)))
    stated = arrays.nodes["flags"][rows] & ENTITY == 0
    distinct = len(np.unique(arrays.nodes["key"][rows][stated] ^ owners[stated]))
    return bool(stated.sum() > max(1.05 * distinct, 1.5 * (~stated).sum()))


class Weights:
    """How much a fact of each predicate counts as evidence.

    The m facts of one predicate in a case can be aligned in many ways, some of which fit by chance, so
    they count as the fourth root of m. A value counts half at most, as having it also means lacking another.
    """

    def __init__(self, arrays: CaseArrays):
        rows, owners = node_rows(arrays, np.arange(min(len(arrays.cases), 2000)))
        stated = _stated(arrays.nodes[rows]) > 0
        nodes, owners = arrays.nodes[rows[stated]], owners[stated]
        functors, places, facts = np.unique(nodes["functor"], return_inverse=True, return_counts=True)
        holders, keys = (
            np.bincount(places[np.unique(codes, return_index=True)[1]], minlength=len(functors))
            for codes in (nodes["functor"] ^ owners, nodes["key"])
        )
        self.functors = np.append(functors, np.iinfo(np.int64).max)
        self.weights = np.append(np.minimum((facts / holders) ** -0.75, 1 / np.minimum(keys, 2)), 1)

    def of(self, functors: Ints) -> Floats:
        places = np.searchsorted(self.functors, functors)
        return np.where(self.functors[places] == functors, self.weights[places], 1)


def merge_generalizations(
    pool: CaseArrays, sketches: Sketches, weights: Weights | None, workers: Workers
) -> tuple[Ints, Floats, Floats, Floats]:
    """The merges, their costs, and the gain and cost of undoing each.

    In each round the generalizations that are each other's nearest merge. Nearest is the least
    (1 - NSIM) n₁n₂ / (n₁ + n₂): by NSIM alone, large ones are near everything and swallow the rest.
    """
    count, effort = len(pool.cases), EFFORT * (4 if affordable(pool) > 500 else 1)
    nodes, similar = np.arange(count), np.full((count, count), np.nan, np.float32)
    found: list[tuple[Any, ...]] = []
    while len(nodes) > 1:
        sizes = pool.cases["members"].astype(np.int64)
        guesses = pair_costs(sketches, sizes, ward=True)
        np.fill_diagonal(guesses, np.inf)
        wanted = np.zeros(similar.shape, np.bool_)
        np.put_along_axis(wanted, np.argsort(guesses, kind="stable")[:, : candidates(pool)], True, 1)
        i, j = np.nonzero(np.triu(wanted | wanted.T, 1) & np.isnan(similar))
        similar[i, j] = similar[j, i] = nsims(pool, i, pool, j, EFFORT, workers=workers)
        costs = np.where(np.isnan(similar), np.inf, (1 - similar) / (1 / sizes[:, None] + 1 / sizes))
        nearest = costs.argmin(axis=1)
        ones = np.flatnonzero((nearest[nearest] == np.arange(len(nodes))) & (np.arange(len(nodes)) < nearest))
        others = nearest[ones]
        evidence = _weigh(pool, ones, others, weights, effort) if weights else np.zeros((len(ones), 2))
        found += zip(nodes[ones], nodes[others], costs[ones, others], *evidence.T, strict=True)

        left = np.delete(np.arange(len(nodes)), np.append(ones, others))
        made = over_pairs(merge_pairs, pool, ones, pool, others, CUTOFF, effort, workers=workers)
        pool = concatenate([pool.take(left), *made])
        nodes[ones] = nodes[others] = count + len(found) - len(ones) + np.arange(len(ones))
        sketches, nodes = means(sketches, numbered(nodes), sizes), np.unique(nodes)
        known, similar = similar[left][:, left], np.full((len(nodes),) * 2, np.nan, np.float32)
        similar[: len(left), : len(left)] = known
    table = np.array(found).reshape(-1, 5)
    return table[:, :2].astype(np.int64), table[:, 2].copy(), table[:, 3].copy(), table[:, 4].copy()


def _stated(nodes: Any) -> Ints:
    """How many members hold each node that is a statement, be it a fact or only nested in one."""
    return nodes["count"] * (nodes["flags"] & (ENTITY | FUNCTION) == 0)


def _weigh(pool: CaseArrays, ones: Ints, others: Ints, weights: Weights, effort: int) -> Floats:
    """The gain and cost of keeping each pair of generalizations apart."""
    partners = align_pairs(pool, ones, pool, others, effort)[1]
    stated, weight = _stated(pool.nodes), weights.of(pool.nodes["functor"])
    return _weigh_aligned(pool.cases, ones, others, partners, stated, weight)


@kernel
def _weigh_aligned(cases: Any, ones: Any, others: Any, partners: Any, stated: Any, weights: Any) -> Floats:
    """Aligned facts are one statement."""
    evidence, read = np.empty((len(ones), 2)), 0
    for pair in range(len(ones)):
        one, other = cases[ones[pair]], cases[others[pair]]
        # For each node of the two: its count on each side, and its weight.
        rows = np.zeros((one.node_count + other.node_count, 3))
        for n in range(other.node_count):
            at = other.node_start + n
            rows[one.node_count + n, 1], rows[one.node_count + n, 2] = stated[at], weights[at]
        for n in range(one.node_count):
            rows[n, 0], rows[n, 2] = stated[one.node_start + n], weights[one.node_start + n]
            if partners[read + n] >= 0:
                at = one.node_count + partners[read + n]
                rows[n, 1], rows[at, 1] = rows[at, 1], 0
        read += one.node_count
        for n in range(len(rows)):
            if rows[n, 0] < RAREST_COMPARED * one.members and rows[n, 1] < RAREST_COMPARED * other.members:
                rows[n, 0] = rows[n, 1] = 0
        evidence[pair, 0], evidence[pair, 1] = weigh_flags(rows, float(one.members), float(other.members))
    return evidence


def log_probabilities(arrays: CaseArrays, cases: Ints, pool: CaseArrays, concepts: Ints) -> Floats:
    """How probable each case's facts are under a generalization, once the two are aligned."""
    _, partners, _ = align_pairs(arrays, cases, pool, concepts, EFFORT)
    rows, owners = node_rows(pool, np.arange(len(pool.cases)))
    shares = np.zeros(len(pool.nodes) + 1)
    shares[rows] = pool.nodes["asserted"][rows] / (pool.cases["members"][owners] + 1)
    shares[:-1] *= pool.nodes["weight"] > 0
    lacking: Any = np.bincount(owners, np.log1p(-shares[rows]), len(pool.cases))
    odds = np.log(np.maximum(shares / (1 - shares), UNALIGNED))
    rows, pairs = node_rows(arrays, cases)
    aligned = np.where(partners >= 0, pool.cases["node_start"][concepts][pairs] + partners, -1)
    return lacking[concepts] + np.bincount(
        pairs, odds[aligned] * (arrays.nodes["asserted"][rows] > 0), len(cases)
    )
