"""MAC for clustering: content vectors folded into short dense sketches, and the nearest of each."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.jit import kernel
from sortal.reasoners.macfac.content import COLUMNS, content_vectors
from sortal.reasoners.nearest_merge.tree import Flags, Floats, Ints
from sortal.reasoners.workers import Threads

Sketches: TypeAlias = NDArray[np.float32]

WIDTH = 256
SEED = 0
# Up to this many sketches, the index is one list and the search exact.
MOST_EXACT = 2500
PROBED_LISTS = 6
_CHUNK = 10_000
_QUERIES = 1000


def sketch(arrays: CaseArrays) -> tuple[Sketches, Flags]:
    """A count sketch of each content vector, and whether it has no feature that another has."""
    chunks = np.array_split(np.arange(len(arrays.cases)), len(arrays.cases) // _CHUNK + 1)
    vectors = [content_vectors(arrays._replace(cases=arrays.cases[chunk])) for chunk in chunks]
    holders = np.zeros(COLUMNS, np.int32)
    for part in vectors:
        np.add.at(holders, part.indices, np.int32(1))
    used = np.flatnonzero(holders > 0)
    places = np.zeros(COLUMNS, np.int32)
    places[used] = np.arange(len(used))
    vectors = [csr_array((v.data, places[v.indices], v.indptr), (v.shape[0], len(used))) for v in vectors]
    energy = sum(np.bincount(part.indices, part.data**2, len(used)) for part in vectors)
    # Dealing features out by weight keeps the heavy ones apart, and loses nothing where there are few.
    ranked = np.argsort(-np.asarray(energy), kind="stable")
    width = min(WIDTH, max(len(used), 1))
    signs = np.random.default_rng(SEED).choice(np.array([-1, 1], np.float32), len(used))
    fold = csr_array((signs, (ranked, np.arange(len(used)) % width)), (len(used), width))
    loners = np.concatenate([part @ (holders[used] > 1) == 0 for part in vectors])
    return np.vstack([(part @ fold).toarray() for part in vectors]), loners


def nearest(sketches: Sketches, count: int, threads: int) -> tuple[Ints, Ints]:
    """Pairs that join each sketch to about `count` near ones."""
    import faiss

    n, width = sketches.shape
    units = sketches / np.maximum(np.linalg.norm(sketches, axis=1, keepdims=True), 1e-20)
    index: faiss.Index = faiss.IndexFlatL2(width)
    if n > MOST_EXACT:
        index = faiss.IndexIVFFlat(index, width, 2 * math.isqrt(n))
        index.cp.seed, index.cp.niter, index.nprobe = SEED, 4, PROBED_LISTS
        index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 32

    def alone(method: Callable[..., Any], *arguments: Any) -> Any:
        # faiss's own threads change its rounding, and so the neighbours.
        usual = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            return method(*arguments)
        finally:
            faiss.omp_set_num_threads(usual)

    alone(index.train, units)
    alone(index.add, units)
    batches = [(index.search, units[at : at + _QUERIES], min(count + 1, n)) for at in range(0, n, _QUERIES)]
    others = np.concatenate([found.ravel() for _, found in Threads(threads).map(alone, batches)])
    own = np.arange(len(others)) // min(count + 1, n)
    found = (others >= 0) & (others != own)
    return own[found], others[found]


@kernel
def estimates(sketches: Sketches, ones: Ints, others: Ints) -> Floats:
    """MAC's guess at the NSIM of each pair."""
    guesses = np.ones(len(ones))
    for pair in range(len(ones)):
        a, b = sketches[ones[pair]], sketches[others[pair]]
        shared = total = np.float32(0)
        for column in range(len(a)):
            shared += a[column] * b[column]
            total += a[column] * a[column] + b[column] * b[column]
        if total > 0:
            guesses[pair] = 2 * shared / total
    return guesses
