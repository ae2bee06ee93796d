"""Cases as short vectors, in which statements that go together stand for each other.

A generalization's sketch is the mean of its members', so sketches can be merged without aligning anything.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, eye_array

from sortal.reasoners.jit import kernel
from sortal.reasoners.nearest_merge.profiles import Columns, Kind, indicator, narrowed
from sortal.reasoners.nearest_merge.tree import Ints, numbered

Sketches: TypeAlias = NDArray[np.float32]

WIDTH = 64
# A matrix with a side up to this long is factored exactly, and a larger one from random directions.
MOST_EXACT = 200
# How often a case's sketch is averaged with those of the cases that it links to.
HOPS = 20


def of_roles(counts: csr_array, columns: Columns) -> Sketches:
    """Real instances have a random few of their class's properties, so each is replaced by its cosines
    with all the others. Two albums that share no property are then still alike."""
    counts, _ = narrowed(counts[:, np.flatnonzero(columns.kinds == Kind.ROLE)], 2)
    held, scales = _held(counts), diags_array(counts.sum(axis=0) ** -0.5)
    cosines = scales @ (held.T @ counts) @ scales
    return directions(held @ (cosines @ _axes(cosines, np.ones(cosines.shape[0]))))


def of_values(counts: csr_array, columns: Columns, sizes: Ints) -> Sketches:
    """Each property has its own share, however many statements it makes. A missing value is the mean one."""
    if not counts.nnz:
        return np.zeros((len(sizes), 1), np.float32)
    held, totals, kinds = _held(counts), counts.sum(axis=0), columns.kinds
    is_role, is_path = kinds == Kind.ROLE, kinds == Kind.PATH
    blocks = indicator(
        numbered(np.select([is_path, kinds == Kind.WORD], [-1, -2], columns.groups * 2 + is_role))
    )
    holders = (sizes @ _held(held @ blocks))[blocks.indices]
    many = (totals @ blocks)[blocks.indices] / holders
    # Among the many values of one property, the rare ones say the most.
    is_set = (many > 1.05) & (kinds != Kind.RANGE)
    rarity = np.where(is_set, np.log1p(holders / totals), np.sqrt(columns.steps)) * (totals < sizes.sum())
    held.data *= rarity.astype(np.float32)[held.indices]
    lengths = _block_lengths(held.indptr, blocks.indices[held.indices], held.data, blocks.shape[1])
    shares = np.where(is_set, many**0.25, 1) * np.where(is_path, 0.5, 1)
    held.data *= shares.astype(np.float32)[held.indices] / np.maximum(lengths, 1e-9)

    fields = indicator(numbered(np.select([is_role, is_path], [-2, -1], columns.fields)))
    known = _held(counts @ fields)
    if is_role.any():
        known = known.maximum(indicator(np.zeros(len(sizes), np.int64), fields.shape[1]))
    means = fields.T @ diags_array(sizes @ held / (sizes @ known)[fields.indices])
    return _projected(held, sizes, known, means)


def of_vectors(vectors: csr_array, sizes: Ints) -> Sketches:
    """For MAC's content vectors."""
    features, columns = np.unique(vectors.indices, return_inverse=True)
    shared = np.flatnonzero(np.bincount(columns, np.repeat(sizes, np.diff(vectors.indptr))) > 1)
    vectors = csr_array((vectors.data, columns, vectors.indptr), (len(sizes), len(features)))[:, shared]
    means = csr_array((sizes @ vectors / sizes.sum())[None])
    return directions(_projected(vectors, sizes, indicator(np.zeros(len(sizes), np.int64)), means))


def spread(sketches: Sketches, links: csr_array, sizes: Ints) -> Sketches:
    """Cases that are linked come to look alike, as do the papers of one field."""
    around = _held(links + links.T + eye_array(len(sizes)))
    walk, sketches = diags_array(1 / around.sum(axis=1)) @ around, directions(sketches)
    for _ in range(HOPS):
        sketches = walk @ sketches
    return directions(sketches - sizes @ sketches / sizes.sum())


def directions(sketches: Any) -> Sketches:
    lengths = np.linalg.norm(sketches, axis=1, keepdims=True)
    return (sketches / np.maximum(lengths, 1e-6)).astype(np.float32)


def means(sketches: Sketches, labels: Ints, sizes: Ints) -> Sketches:
    shares = (sizes / np.bincount(labels, sizes)[labels]).astype(np.float32)
    return _sums(sketches * shares[:, None], labels.astype(np.int64), int(labels.max()) + 1)


@kernel
def _sums(rows: Any, labels: Any, count: int) -> Any:
    sums = np.zeros((count, rows.shape[1]), rows.dtype)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            sums[labels[row], column] += rows[row, column]
    return sums


@kernel
def _block_lengths(ends: Any, blocks: Any, values: Any, count: int) -> Any:
    """For each entry of a sparse matrix, the length of its row within its block of columns."""
    squares, lengths = np.zeros(count, np.float32), np.empty(len(values), np.float32)
    for row in range(len(ends) - 1):
        for at in range(ends[row], ends[row + 1]):
            squares[blocks[at]] += values[at] ** 2
        for at in range(ends[row], ends[row + 1]):
            lengths[at] = np.sqrt(squares[blocks[at]])
        for at in range(ends[row], ends[row + 1]):
            squares[blocks[at]] = 0
    return lengths


def _held(counts: Any) -> csr_array:
    return csr_array(counts > 0, dtype=np.float32)


def _projected(matrix: csr_array, sizes: Ints, known: csr_array, means: Any) -> Sketches:
    """The rows of `matrix - known @ means`, on their principal axes."""
    from scipy.sparse.linalg import aslinearoperator

    if min(matrix.shape) <= MOST_EXACT:
        centred = (matrix - known @ means).toarray().astype(np.float32)
    else:
        whole, some, each = (aslinearoperator(part.astype(np.float32)) for part in (matrix, known, means))
        centred = whole - some @ each
    return (centred @ _axes(centred, sizes)).astype(np.float32)


def _axes(matrix: Any, sizes: Any) -> Sketches:
    """The directions in which the rows vary most, by Halko, Martinsson and Tropp's randomized method."""
    (rows, width), weights = matrix.shape, sizes[:, None].astype(np.float32)
    if width <= WIDTH:
        return np.eye(width, dtype=np.float32)
    if width <= MOST_EXACT:
        basis = np.eye(width, dtype=np.float32)
    elif rows <= MOST_EXACT:
        basis = _orthonormal(matrix.T @ np.eye(rows, dtype=np.float32))
    else:
        basis = np.random.default_rng(0).standard_normal((width, WIDTH + 10), np.float32)
        for _ in range(3):
            basis = _orthonormal(matrix.T @ (weights * (matrix @ basis)))
    projected = matrix @ basis
    return basis @ np.linalg.eigh(projected.T @ (weights * projected))[1][:, ::-1][:, :WIDTH]


def _orthonormal(vectors: Any) -> Sketches:
    """A basis of their span. For few long vectors this is several times as fast as a QR factorization."""
    vectors = vectors.astype(np.float64)
    values, axes = np.linalg.eigh(vectors.T @ vectors)
    kept = values > 1e-10 * values[-1]
    return (vectors @ (axes[:, kept] / np.sqrt(values[kept]))).astype(np.float32)
