"""Cutting many matches into batches for the workers."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.sme.kernels import EFFORT, nsim_pairs
from sortal.reasoners.workers import Threads, Workers

T = TypeVar("T")

# In match hypotheses, of which about this many take a tenth of a second.
BATCH = 1_000_000
# Less work than that is still shared out, down to where starting a thread costs more.
SMALLEST_BATCH = 20_000


def runs(costs: NDArray[Any], most: float) -> list[slice]:
    """Consecutive runs that cost about `most` each.

    >>> [(run.start, run.stop) for run in runs(np.array([1, 1, 9, 1]), 2)]
    [(0, 2), (2, 3), (3, 4)]
    """
    if len(costs) and costs[:-1].sum() < most:
        return [slice(0, len(costs))]
    batch = (np.cumsum(costs) - costs) // most
    edges = [*np.flatnonzero(np.diff(batch, prepend=-1)).tolist(), len(costs)]
    return [slice(*run) for run in pairwise(edges)]


def over_pairs(
    function: Callable[..., T],
    a: CaseArrays,
    i: ArrayLike,
    b: CaseArrays,
    j: ArrayLike,
    *options: Any,
    workers: Workers | None = None,
    shared: Any = None,
) -> Iterator[T]:
    """`function(a, i, b, j, *options)` for runs of the pairs. `shared` is `workers.share(a)`, if at hand."""
    workers = workers or Threads(1)
    i, j = np.asarray(i, np.int64), np.asarray(j, np.int64)
    costs: Any = sum(
        c["hypotheses"][k] + c["ground_count"][k] / 20 + 1 for c, k in ((a.cases, i), (b.cases, j))
    )
    ours = workers.share(a) if shared is None else shared
    theirs = ours if b is a else workers.share(b)
    total = costs.sum() + 1
    # The same number of batches for each thread, so that none waits for another's last.
    count = workers.count * math.ceil(total / workers.count / BATCH)
    parts = runs(costs, max(total / count, SMALLEST_BATCH))
    return workers.map(function, [(ours, i[run], theirs, j[run], *options) for run in parts])


def nsims(
    a: CaseArrays, i: ArrayLike, b: CaseArrays, j: ArrayLike, effort: int = EFFORT, **where: Any
) -> NDArray[np.float64]:
    """`nsim_pairs`, in batches."""
    return np.concatenate([np.empty(0), *over_pairs(nsim_pairs, a, i, b, j, effort, **where)])
