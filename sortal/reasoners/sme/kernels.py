"""Matching compiled cases, many pairs in one call."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sortal.reasoners.compiled.layout import ENTITY, IDLE, LOCAL, CaseArrays, starts
from sortal.reasoners.jit import inlined, kernel, step, wide
from sortal.reasoners.sme.hypotheses import hypothesize, vote, worth
from sortal.reasoners.sme.search import place, search
from sortal.reasoners.sme.workspace import Workspace, allocate, room_for

EFFORT = 40  # The most mappings that are tried for a pair.


@inlined
def _parts(arrays: CaseArrays, index: int) -> tuple[Any, Any, Any]:
    """For steps only: a kernel would release these views, which hold no reference."""
    case = arrays.cases[index]
    return (
        arrays.nodes[case.node_start : case.node_start + case.node_count],
        arrays.args[case.arg_start : case.arg_start + case.arg_count],
        arrays.ground[case.ground_start : case.ground_start + case.ground_count],
    )


@step
def _join(base: Any, target: Any) -> float:
    """The worth of the ground statements that both have."""
    total, b, t = 0.0, 0, 0
    while b < len(base) and t < len(target):
        ours, theirs = base[b], target[t]
        total += np.float64(ours.weight) * theirs.weight * ours.mass * (ours.key == theirs.key)
        b, t = b + (ours.key <= theirs.key), t + (ours.key >= theirs.key)
    return total


@step
def _identity(base: Any, target: Any) -> float:
    """The worth of mapping each node to the one with its number."""
    total = 0.0
    for n in range(len(base)):
        if not base[n].flags & (ENTITY | IDLE):
            total += np.float64(base[n].weight) * target[n].weight * base[n].mass
    return total


@kernel
def align_batch(
    a: CaseArrays, ii: Any, b: CaseArrays, jj: Any, effort: int, aligned: bool
) -> tuple[Any, Any]:
    """The score of case ii[k] of `a` against case jj[k] of `b`, trying at most `effort` mappings.

    If `aligned`, it also gives for each node of each base its partner in the target, or -1.
    """
    if len(ii) != len(jj):
        raise IndexError("expected as many targets as bases")
    work, nodes = allocate(room_for(a.cases, ii, b.cases, jj), wide(0)), 0
    for i in ii:
        nodes += a.cases[i].node_count if aligned else 0
    scores, partners = np.empty(len(ii)), np.empty(nodes, np.int32)
    _align(a, ii, b, jj, work, max(1, effort), scores, partners)
    return scores, partners


@step
def _align(
    a: CaseArrays, ii: Any, b: CaseArrays, jj: Any, work: Workspace, effort: int, scores: Any, aligned: Any
) -> None:
    start = 0
    for pair in range(len(ii)):
        i, j, partners = ii[pair], jj[pair], aligned[start:]
        base, _, base_ground = _parts(a, i)
        target, _, target_ground = _parts(b, j)
        start += len(base)
        total = _join(base_ground, target_ground)
        same = a.cases[i].fingerprint == b.cases[j].fingerprint and len(base) == len(target)
        for n in range(len(base) if len(partners) else 0):
            partners[n] = n if same else -1
        if same:
            total += _identity(base, target)
        elif len(base) and len(target):
            count, swapped = _lay_out(a, i, b, j, work)
            items = work.items[:count]
            scale = vote(items, work.links, work.table)
            total += scale * search(effort, items, work, work.trail[:0])[0]
            for n in range(count if len(partners) else 0):
                if items[n].node >= 0 and items[n].best >= 0 and (n < items[n].best) != swapped:
                    partners[items[n].node] = items[items[n].best].node
        scores[pair] = LOCAL * total


@step
def _lay_out(a: CaseArrays, i: int, b: CaseArrays, j: int, work: Workspace) -> tuple[int, bool]:
    """Fill the workspace with a pair's items. Gives their count, and whether the cases changed sides."""
    # The search always sees a pair the same way round, so the score is symmetric.
    swapped = a.cases[i].fingerprint > b.cases[j].fingerprint
    if swapped:
        a, i, b, j = b, j, a, i
    base, base_args, _ = _parts(a, i)
    target, target_args, _ = _parts(b, j)
    functors = wide(a.cases[i].functors), wide(b.cases[j].functors)
    items, links, table, trail = work[:4]
    count = hypothesize(
        base, base_args, functors[0], target, target_args, functors[1], items, links, table, trail
    )
    trail[0] = 0
    return count, swapped


@step
def _shared_ground(a: CaseArrays, i: int, b: CaseArrays, j: int) -> float:
    return _join(_parts(a, i)[2], _parts(b, j)[2])


@step
def explore(
    a: CaseArrays,
    i: int,
    c: CaseArrays,
    j: int,
    work: Workspace,
    effort: int,
    rules: Any,
    found: Any,
    scores: Any,
    partners: Any,
) -> int:
    """Every mapping that the search tries between case i of `a` and case j of `c`, under some rules.

    `rules` has an item's rule and its required partner for each node of the two, or is empty.
    Mapping k gets scores[k] and the row partners[k]. `found` is scratch. Gives how many there are.
    """
    count, swapped = _lay_out(a, i, c, j, work)
    items, nodes = work.items[:count], a.cases[i].node_count
    for n in range(count if len(rules) else 0):
        if items[n].node >= 0:
            items[n].rule = rules[items[n].node + (nodes if (n < items[n].low) == swapped else 0), 0]
    scale = vote(items, work.links, work.table)
    for b in range(count if len(rules) else 0):
        base = items[b]
        for t in range(base.low, base.high if b < base.low and base.node >= 0 else 0):
            if rules[base.node + (nodes if swapped else 0), 1] == items[t].node:
                place(b, t, items, work.links, work.table, work.trail, work.goals)
    tried = search(effort, items, work, found)[1]
    ground = _shared_ground(a, i, c, j)
    for k in range(tried):
        total = 0.0
        for n in range(nodes):
            partners[k, n] = -1
        for n in range(count):
            partner = found[k * count + n]
            if items[n].node >= 0 and partner >= 0 and (n < partner) != swapped:
                partners[k, items[n].node] = items[partner].node
                total += (
                    worth(items[min(n, partner)], items[max(n, partner)], work.table)
                    if items[n].functor
                    else 0.0
                )
        scores[k] = LOCAL * (ground + scale * total)
    return tried


@step
def self_score(arrays: CaseArrays, index: int) -> float:
    nodes, _, ground = _parts(arrays, index)
    total = 0.0
    for own in ground:
        total += np.float64(own.weight) * own.weight * own.mass
    return LOCAL * (total + _identity(nodes, nodes))


@kernel
def self_scores(arrays: CaseArrays) -> NDArray[np.float64]:
    """The score of each case against itself."""
    scores = np.empty(len(arrays.cases))
    for index in range(len(scores)):
        scores[index] = self_score(arrays, index)
    return scores


def _indices(indices: ArrayLike) -> NDArray[np.int64]:
    """Always of one type, so that a kernel is compiled once."""
    return np.array(indices, np.int64)


def score_pairs(
    a: CaseArrays, i: ArrayLike, b: CaseArrays, j: ArrayLike, effort: int = EFFORT
) -> NDArray[np.float64]:
    """The score of case i[k] of `a` against case j[k] of `b`, for each k."""
    return align_batch(a, _indices(i), b, _indices(j), effort, False)[0]


def align_pairs(
    a: CaseArrays, i: ArrayLike, b: CaseArrays, j: ArrayLike, effort: int = EFFORT
) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]:
    """Scores, partners and starts: in pair k, node n goes with node partners[starts[k] + n], or -1."""
    i = _indices(i)
    return *align_batch(a, i, b, _indices(j), effort, True), starts(a.cases["node_count"][i])


def nsim_pairs(
    a: CaseArrays, i: ArrayLike, b: CaseArrays, j: ArrayLike, effort: int = EFFORT
) -> NDArray[np.float64]:
    """As `score_pairs`, but normalized."""
    return normalized(score_pairs(a, i, b, j, effort), _own_scores(a, i), _own_scores(b, j))


def _own_scores(arrays: CaseArrays, indices: Any) -> NDArray[np.float64]:
    if len(indices) > len(arrays.cases):
        return self_scores(arrays).take(indices)
    return self_scores(arrays.view(indices))


@kernel
def normalized(scores: Any, self_bases: Any, self_targets: Any) -> NDArray[np.float64]:
    """NSIM, in place. Two cases with nothing to match are alike, so that every case has 1 with itself."""
    for k in range(len(scores)):
        both = self_bases[k] + self_targets[k]
        scores[k] = min(2 * scores[k] / both, 1.0) if both > 0 else 1.0
    return scores
