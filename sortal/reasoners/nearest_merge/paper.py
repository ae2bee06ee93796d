"""Nearest-Merge as Tables 1 and 2 of Liang and Forbus (2014) give it, and the paper's two baselines.

All three compare every pair of cases. Table 1 finds each example's best match with MAC/FAC; here SME sees
all the others, which is what MAC/FAC approximates.
"""

from typing import Any, Literal

import numpy as np

from sortal.errors import LimitError
from sortal.progress import task
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.generalization import merge_pairs
from sortal.reasoners.macfac.content import content_vectors
from sortal.reasoners.nearest_merge.tree import Flags, Floats, Ints, Tree, cut, parents
from sortal.reasoners.sme.batches import nsims
from sortal.reasoners.workers import Workers

MOST_CASES = 5000
# A baseline that is not told the number of categories tries each up to this.
MOST_CATEGORIES = 20
# Weights have 32 bits, so equal similarities can differ by this.
_ROUNDING = 1e-6
_PAIRS_AT_ONCE = 200_000


def check_size(count: int) -> None:
    if count > MOST_CASES:
        raise LimitError(
            f"this method compares every pair of cases, and takes {MOST_CASES:,} at most, not {count:,}; "
            "the default method has no such limit"
        )


def nearest_merge(
    arrays: CaseArrays,
    k: int | None = None,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    workers: Workers | None = None,
) -> Tree:
    """Table 1, flattened by Table 2 or else into `k` categories."""
    n = len(arrays.cases)
    check_size(n)
    shared = workers and workers.share(arrays)
    similar = _all_nsims(arrays, workers, shared)
    np.fill_diagonal(similar, -1)
    # A new concept takes the slot of the first of its two.
    nodes, members = np.arange(n), {slot: [slot] for slot in range(n)}
    concepts, rows, nearest = arrays, np.arange(n), similar.argmax(axis=1)
    merges, costs = np.empty((n - 1, 2), np.int64), np.empty(n - 1)
    cohesiveness, dissolved = np.ones(2 * n - 1), np.zeros(2 * n - 1, np.bool_)
    with task("Merging", n - 1) as advance:
        for step in range(n - 1):
            one = int(similar[np.arange(n), nearest].argmax())
            other = int(nearest[one])
            pair, score = nodes[[one, other]], similar[one, other]
            merges[step], costs[step] = pair, 1 - score
            dissolved[pair] = breaks_up(score, cohesiveness[pair]) & (pair >= n)

            merged = merge_pairs(concepts, [rows[one]], concepts, [rows[other]])
            inside = members.pop(one) + members.pop(other)
            rest = np.array(sorted(members), np.int64)
            members[one], nodes[one] = inside, n + step
            own = nsims(arrays, inside, merged, [0] * len(inside), workers=workers, shared=shared)
            cohesiveness[n + step] = own.mean()

            concepts = concatenate([concepts.take(rows[rest]), merged])
            rows[rest], rows[one] = np.arange(len(rest)), len(rest)
            similar[[one, other]] = similar[:, [one, other]] = -1
            fresh = nsims(concepts, rows[rest], merged, np.zeros_like(rest), workers=workers)
            similar[one, rest] = similar[rest, one] = fresh
            stale = np.append(rest[np.isin(nearest[rest], (one, other))], one)
            nearest[rest[similar[rest, one] > similar[rest, nearest[rest]]]] = one
            nearest[stale] = similar[stale].argmax(axis=1)
            advance(1)
    if k is None:
        return Tree(
            merges, costs, flatten(merges, dissolved, cohesiveness, lower_bound, upper_bound), dissolved
        )
    natural = cut(merges, costs, k)
    return Tree(merges, costs, natural, dissolved & ~natural)


def breaks_up(score: float, cohesiveness: Floats) -> Flags:
    """Table 1's four branches: a concept no more cohesive than the pair is similar hands on its subordinates.

    >>> [breaks_up(score, np.array([0.9, 0.7])).tolist() for score in (0.6, 0.8, 0.9)]
    [[False, False], [False, True], [True, True]]
    """
    return score >= cohesiveness - _ROUNDING


def flatten(
    merges: Ints,
    dissolved: Flags,
    cohesiveness: Floats,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
) -> Flags:
    """Table 2: on each branch, the first concept at which the gain in cohesiveness slows down.

    The top has no superordinate, so only the upper bound can make it a category.
    """
    parent = parents(merges)
    top = len(parent) - 1
    subordinates: dict[int, list[int]] = {}
    for node in range(top - 1, -1, -1):
        if dissolved[parent[node]]:
            parent[node] = parent[parent[node]]
        if not dissolved[node]:
            subordinates.setdefault(int(parent[node]), []).append(node)
    natural, waiting = np.zeros(top + 1, np.bool_), [top]
    while waiting:
        node = waiting.pop()
        own, below = cohesiveness[node], subordinates.get(node, [])
        natural[node] = (
            not below
            or (upper_bound is not None and own >= upper_bound - _ROUNDING)
            or (
                node != top
                and cohesiveness[below].mean() - own < own - cohesiveness[parent[node]]
                and (lower_bound is None or own >= lower_bound - _ROUNDING)
            )
        )
        if not natural[node]:
            waiting += below
    return natural


def average_linkage(
    arrays: CaseArrays,
    k: int | None = None,
    similarity: Literal["sme", "cv"] = "sme",
    workers: Workers | None = None,
) -> Tree:
    """Average linkage on NSIM, or on the cosine of content vectors.

    The paper tells it `k`. Without that, it takes the cut with the best silhouette.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform
    from sklearn.metrics import silhouette_score
    from sklearn.metrics.pairwise import cosine_similarity

    n = len(arrays.cases)
    check_size(n)
    if similarity == "sme":
        similar = _all_nsims(arrays, workers, workers and workers.share(arrays))
    else:
        similar = cosine_similarity(content_vectors(arrays, structure=False).astype(np.float64))
    distances = np.maximum(1 - similar, 0).round(9)
    np.fill_diagonal(distances, 0)
    joined = linkage(squareform(distances, checks=False), "average") if n > 1 else np.empty((0, 4))
    merges, costs = np.ascontiguousarray(joined[:, :2], np.int64), joined[:, 2].copy()
    if k is None:
        cuts = (fcluster(joined, most, "maxclust") for most in range(2, min(MOST_CATEGORIES, n - 1) + 1))
        scores = {
            int(c.max()): silhouette_score(distances, c, metric="precomputed") for c in cuts if c.max() > 1
        }
        k = max(scores, key=scores.__getitem__, default=1)
    return Tree(merges, costs, cut(merges, costs, k), np.zeros(2 * n - 1, np.bool_))


def _all_nsims(arrays: CaseArrays, workers: Workers | None, shared: Any) -> Floats:
    n = len(arrays.cases)
    similar, step = np.ones((n, n)), _PAIRS_AT_ONCE // n + 1
    with task("Matching every pair", n * (n - 1) // 2) as advance:
        for start in range(0, n, step):
            i, j = np.nonzero(np.arange(n) < np.arange(start, min(start + step, n))[:, None])
            i += start
            similar[i, j] = similar[j, i] = nsims(arrays, i, arrays, j, workers=workers, shared=shared)
            advance(len(i))
    return similar
