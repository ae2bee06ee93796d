"""An inverted index of content vectors, and the nearest of its cases to many probes at once."""

from __future__ import annotations

import pickle
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.macfac.content import content_vectors
from sortal.reasoners.sme import EFFORT
from sortal.reasoners.sme.batches import nsims
from sortal.reasoners.workers import Workers

# How many cases MAC passes on to FAC. Only the best one's class is wanted, which a near miss mostly shares.
CANDIDATES_TO_CLASSIFY = 20
# Probes times cases that are estimated at once.
_CELLS = 4_000_000
# The bytes of postings that wait in memory while an index is built.
_MOST_WAITING = 2**26


class Index(NamedTuple):
    """Content vectors by feature, so that a probe reads only the features that it has."""

    features: NDArray[np.int32]  # ascending; feature f has the postings bounds[f] to bounds[f + 1]
    bounds: NDArray[Any]
    rows: NDArray[Any]
    values: NDArray[np.float32]
    squares: NDArray[np.float32]  # of each case's vector
    fingerprints: NDArray[np.int64]

    @classmethod
    def of(cls, chunks: Iterable[CaseArrays], structure: bool = True) -> Index:
        """The index of one or more batches, which need not be held at once."""
        own, lengths, squares, fingerprints = [], [], [], []
        # Each batch's postings wait in a file until it is known where they go, or all would be held twice.
        with SpooledTemporaryFile(_MOST_WAITING) as waiting:
            for chunk in chunks:
                vectors = content_vectors(chunk, structure)
                own.append(np.unique(vectors.indices).astype(np.int32))
                postings = _narrowed(vectors, own[-1]).tocsc()
                pickle.dump((postings.indices, postings.data), waiting)
                lengths.append(np.diff(postings.indptr))
                squares.append(_squares(vectors))
                fingerprints.append(chunk.cases["fingerprint"].copy())
            features, columns = np.unique(np.concatenate(own), return_inverse=True)
            totals = np.bincount(columns, np.concatenate(lengths), len(features)).astype(np.int64)
            bounds = np.append(0, totals.cumsum()).astype(np.int32 if totals.sum() < 2**31 else np.int64)
            rows, values = np.empty(bounds[-1], bounds.dtype), np.empty(bounds[-1], np.float32)
            free, first_row = bounds[:-1].copy(), 0
            waiting.seek(0)
            for some, counts, cases in zip(own, lengths, squares, strict=True):
                at = np.searchsorted(features, some)
                places = np.repeat(free[at] - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
                found, values[places] = pickle.load(waiting)
                rows[places] = found + first_row
                free[at] = free[at] + counts
                first_row += len(cases)
        return cls(features, bounds, rows, values, np.concatenate(squares), np.concatenate(fingerprints))

    def estimates(self, probes: csr_array, structure: bool = True) -> NDArray[np.float32]:
        """For each probe and case, the guess at NSIM; or as in the paper, the dot product of unit vectors."""
        postings = csr_array((self.values, self.rows, self.bounds), (len(self.features), len(self.squares)))
        dots, own = (_narrowed(probes, self.features) @ postings).toarray(), _squares(probes)[:, None]
        scale = (own + self.squares) / 2 if structure else np.sqrt(own * self.squares)
        return np.divide(dots, scale, out=(own + self.squares == 0).astype(np.float32), where=scale > 0)

    def call(self, probes: CaseArrays, count: int, structure: bool = True) -> NDArray[np.int64]:
        """MAC: for each probe, the rows of the `count` best estimates, or of all if there are fewer."""
        n, total = len(probes.cases), len(self.squares)
        if count >= total:
            return np.tile(np.arange(total), (n, 1))
        vectors = content_vectors(probes, structure)
        found = np.empty((n, count), np.int64)
        step = _CELLS // total + 1
        for start in range(0, n, step):
            for probe, row in enumerate(self.estimates(vectors[start : start + step], structure), start):
                found[probe] = self.best(row, count)
        return found

    def best(self, estimates: NDArray[np.float32], count: int) -> NDArray[np.int64]:
        """The rows of one probe's `count` best estimates."""
        if count >= len(estimates):
            return np.arange(len(estimates))
        best = np.flatnonzero(estimates >= np.partition(estimates, -count)[-count])
        return best[np.lexsort((self.fingerprints[best], -estimates[best]))[:count]]


def _narrowed(vectors: csr_array, features: NDArray[np.int32]) -> csr_array:
    """Vectors with a column for each of these features alone."""
    if not len(features):
        return csr_array((vectors.shape[0], 0), dtype=np.float32)
    columns = np.minimum(np.searchsorted(features, vectors.indices), len(features) - 1)
    values = vectors.data * (features[columns] == vectors.indices)
    narrowed = csr_array(
        (values, columns.astype(np.int32), vectors.indptr.copy()), (vectors.shape[0], len(features))
    )
    narrowed.eliminate_zeros()
    return narrowed


def _squares(vectors: csr_array) -> NDArray[np.float32]:
    return csr_array((vectors.data**2, vectors.indices, vectors.indptr), vectors.shape).sum(axis=1)


def nearest(
    probes: CaseArrays,
    cases: CaseArrays,
    index: Index,
    workers: Workers | None = None,
    effort: int = EFFORT,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """MAC/FAC for many probes: a row of candidates for each, best first, and their NSIMs."""
    rows = index.call(probes, CANDIDATES_TO_CLASSIFY)
    each = np.repeat(np.arange(len(rows)), rows.shape[1])
    found = nsims(probes, each, cases, rows.ravel(), effort, workers=workers).reshape(rows.shape)
    order = np.lexsort((index.fingerprints[rows], -found))
    return np.take_along_axis(rows, order, 1), np.take_along_axis(found, order, 1)
