"""Generalizations of pairs and of whole groups: align the members, then count."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.compiled.layout import starts
from sortal.reasoners.generalization.counting import count_aligned
from sortal.reasoners.jit import kernel
from sortal.reasoners.sme import EFFORT, align_pairs
from sortal.reasoners.sme.batches import nsims, over_pairs, runs
from sortal.reasoners.workers import Workers

CUTOFF = 0.2  # The probability below which a statement is pruned.
# Where a group has no seed, this many of its members are merged into one.
SEED_MEMBERS = 16
# Statements counted in one call of the kernel, unless one group has more.
_MOST_COUNTED = 2_000_000


def merge_pairs(
    a: CaseArrays, i: ArrayLike, b: CaseArrays, j: ArrayLike, cutoff: float = CUTOFF, effort: int = EFFORT
) -> CaseArrays:
    """The generalization of case i[k] of `a` and case j[k] of `b`, for each k; the same either way round.

    A statement's weight is the mean of its two weights by size, so a caller's scale survives.

    >>> from sortal.cases import Case
    >>> from sortal.reasoners.compiled import compile_cases, to_case
    >>> tom = Case.of("tom", [["cat", "tom"], ["grey", "tom"]])
    >>> symbols = {}
    >>> cats = compile_cases([tom, Case.of("kit", [["cat", "kit"]])], symbols)
    >>> cat = to_case(merge_pairs(cats, [0], cats, [1]), 0, symbols, tom.vocabulary)
    >>> sorted((str(fact), p) for fact, p in cat.probabilities().items())
    [('(cat e1)', 1.0), ('(grey e1)', 0.5)]
    """
    both = concatenate([a.take(i), b.take(j)])
    n = len(both.cases) // 2
    if not n:
        return both
    members = _led(both.cases)
    leaders = members[::2]
    partners = _in_frames(both.cases, members, align_pairs(both, members[1::2], both, leaders, effort)[1])
    return count_aligned(both.view(leaders), both, members, 2 * np.arange(n + 1), partners, float(cutoff))


@kernel
def _led(cases: Any) -> NDArray[np.int64]:
    """Each case of the first half beside that of the second.

    The larger leads: where two functions are aligned, its name stays.
    """
    members, n = np.empty(len(cases), np.int64), len(cases) // 2
    for k in range(n):
        one, other = cases[k], cases[n + k]
        swap = (
            one.fingerprint > other.fingerprint
            if one.members == other.members
            else one.members < other.members
        )
        members[2 * k + swap], members[2 * k + 1 - swap] = k, n + k
    return members


@kernel
def _in_frames(cases: Any, members: Any, found: Any) -> NDArray[np.int32]:
    """The partners of both cases of each pair, from those that were found for the second.

    The leading case is the frame, and its nodes that found a partner are aligned with themselves.
    """
    total = 0
    for case in cases:
        total += case.node_count
    partners, start, read = np.full(total, -1, np.int32), 0, 0
    for k in range(0, len(members), 2):
        ours, theirs = cases[members[k]].node_count, cases[members[k + 1]].node_count
        for n in range(theirs):
            if found[read + n] >= 0:
                partners[start + found[read + n]] = partners[start + ours + n] = found[read + n]
        start, read = start + ours + theirs, read + theirs
    return partners


def generalize(
    cases: CaseArrays,
    groups: Sequence[ArrayLike],
    seeds: CaseArrays | None = None,
    cutoff: float = CUTOFF,
    effort: int = EFFORT,
    workers: Workers | None = None,
) -> tuple[CaseArrays, list[NDArray[np.float64]]]:
    """`recount`, and for each group its members' NSIM to the result, whose mean is the cohesiveness."""
    found = recount(cases, groups, seeds, cutoff, effort, workers)
    members, group, bounds = _flattened(groups)
    similarities = nsims(cases, members, found, group, effort, workers=workers)
    return found, np.split(similarities, bounds[1:])[:-1]


def recount(
    cases: CaseArrays,
    groups: Sequence[ArrayLike],
    seeds: CaseArrays | None = None,
    cutoff: float = CUTOFF,
    effort: int = EFFORT,
    workers: Workers | None = None,
    shared: Any = None,
) -> CaseArrays:
    """A generalization for each group of indices, at the price of one match a member.

    Members are aligned with their group's seed, which lends its structure but no counts. Groups may
    overlap, and none may be empty. `shared` is `workers.share(cases)`, if at hand.
    """
    if not len(groups):
        return cases.take([])
    members, group, bounds = _flattened(groups)
    if not np.diff(bounds).all():
        raise ValueError("a group without members has no generalization")
    members = members[np.lexsort((cases.cases["fingerprint"][members], group))]
    nodes = cases.cases["node_count"][members]
    partners = np.empty(0, np.int32)
    if not nodes.any():
        seeds = cases.view(members[bounds[:-1]])
    else:
        seeds = _seeds(cases, members, group, bounds, cutoff, effort, workers) if seeds is None else seeds
        batches = over_pairs(
            align_pairs, cases, members, seeds, group, effort, workers=workers, shared=shared
        )
        partners = np.concatenate([found for _, found, _ in batches])

    first = starts(nodes)
    statements = np.add.reduceat(nodes + cases.cases["ground_count"][members], bounds[:-1], dtype=np.int64)
    return concatenate(
        count_aligned(
            seeds._replace(cases=seeds.cases[run]),
            cases,
            members[bounds[run.start] : bounds[run.stop]],
            bounds[run.start : run.stop + 1] - bounds[run.start],
            partners[first[bounds[run.start]] :],
            float(cutoff),
        )
        for run in runs(statements, _MOST_COUNTED)
    )


def _flattened(groups: Sequence[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """All the members, the group of each, and where each group begins and the last one ends."""
    sizes = np.array([len(group) for group in groups], np.int64)
    members = np.concatenate([np.empty(0, np.int64), *(np.asarray(group, np.int64) for group in groups)])
    return members, np.repeat(np.arange(len(groups)), sizes), np.append(0, np.cumsum(sizes))


def _seeds(
    cases: CaseArrays,
    members: NDArray[np.int64],
    group: NDArray[np.int64],
    bounds: NDArray[np.int64],
    cutoff: float,
    effort: int,
    workers: Workers | None,
) -> CaseArrays:
    """Merge a sample of each group two by two, until one is left of each."""
    steps = -(-np.diff(bounds) // SEED_MEMBERS)
    sampled = (np.arange(len(members)) - bounds[group]) % steps[group] == 0
    left, group = cases.take(members[sampled]), group[sampled]
    while len(group) > len(steps):
        leads = (np.arange(len(group)) - np.searchsorted(group, group)) % 2 == 0
        followed = np.append(group[1:] == group[:-1], False)
        paired, odd = np.flatnonzero(leads & followed), np.flatnonzero(leads & ~followed)
        merged = over_pairs(merge_pairs, left, paired, left, paired + 1, cutoff, effort, workers=workers)
        left = concatenate([*merged, left.take(odd)]).take(np.argsort(np.append(paired, odd)))
        group = group[leads]
    return left
