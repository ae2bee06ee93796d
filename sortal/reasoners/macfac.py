"""MAC/FAC (Forbus, Gentner and Law, 1995): content vectors call many cases, and SME chooses a few.

The paper's first stage passes on what is within a tenth of the best dot product of predicate counts.
Here it passes on a fixed number, and by default its vectors also see structure (see `content`).
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from sortal.cases import Case, Cases, case_list
from sortal.errors import InputError, unknown
from sortal.reasoners.batches import nsims
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.content import content_vectors
from sortal.reasoners.encoding import Encoder
from sortal.reasoners.workers import Workers
from sortal.scheme import Scheme

Content: TypeAlias = Literal["structure", "predicates"]

# How many cases MAC passes on to FAC, beyond twice those that are asked for.
CANDIDATES = 50
# And when only the best one's class is wanted, which a near miss mostly shares.
CANDIDATES_TO_CLASSIFY = 20
# Probes times cases that are estimated at once.
_CELLS = 4_000_000


class Reminding(NamedTuple):
    """A retrieved case, and its similarity to the probe."""

    name: str
    nsim: float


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
        parts = [(content_vectors(chunk, structure), chunk.cases["fingerprint"]) for chunk in chunks]
        vectors = csr_array(vstack([vectors for vectors, _ in parts]))
        features = np.unique(vectors.indices).astype(np.int32)
        postings = _narrowed(vectors, features).tocsc()
        fingerprints = np.concatenate([fingerprints for _, fingerprints in parts])
        return cls(
            features, postings.indptr, postings.indices, postings.data, _squares(vectors), fingerprints
        )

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
        vectors, found, step = (
            content_vectors(probes, structure),
            np.empty((n, count), np.int64),
            _CELLS // total + 1,
        )
        for start in range(0, n, step):
            for probe, row in enumerate(self.estimates(vectors[start : start + step], structure), start):
                best = np.flatnonzero(row >= np.partition(row, -count)[-count])
                found[probe] = best[np.lexsort((self.fingerprints[best], -row[best]))[:count]]
        return found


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
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """MAC/FAC for many probes: a row of candidates for each, best first, and their NSIMs."""
    rows = index.call(probes, CANDIDATES_TO_CLASSIFY)
    each = np.repeat(np.arange(len(rows)), rows.shape[1])
    found = nsims(probes, each, cases, rows.ravel(), workers=workers).reshape(rows.shape)
    order = np.lexsort((index.fingerprints[rows], -found))
    return np.take_along_axis(rows, order, 1), np.take_along_axis(found, order, 1)


class Shelf(NamedTuple):
    """Some of a library's cases. `fetch` compiles rows, and `void` ones are replaced or gone."""

    names: Sequence[str] | NDArray[Any]
    postings: Index
    void: set[int]
    fetch: Callable[[NDArray[np.int64]], CaseArrays]


def remindings(
    shelves: Iterable[Shelf],
    cue: CaseArrays,
    probe: CaseArrays,
    top: int,
    content: Content,
    candidates: int = CANDIDATES,
    exclude: Container[str] = (),
) -> list[Reminding]:
    """The best cases for one probe. MAC sees it as `cue`, compiled as the indexes were."""
    if not isinstance(top, int | np.integer) or top < 1:
        raise InputError(f"the number of cases to retrieve must be at least 1, not {top!r}")
    wanted = candidates + 2 * top
    ranked: list[tuple[float, int, str]] = []
    for names, index, void, fetch in shelves:
        called = index.call(cue, wanted + len(void), sees_structure(content))[0].tolist()
        rows = np.array(
            [row for row in called if row not in void and names[row] not in exclude][:wanted], np.int64
        )
        arrays = fetch(rows)
        found = nsims(probe, np.zeros_like(rows), arrays, np.arange(len(rows)))
        ranked += zip(
            (-found).tolist(),
            arrays.cases["fingerprint"].tolist(),
            (str(names[row]) for row in rows),
            strict=True,
        )
    return [Reminding(name, -negated) for negated, _, name in sorted(ranked)[:top]]


def sees_structure(content: Content) -> bool:
    if content not in get_args(Content):
        raise unknown("kind of content vector called", str(content), get_args(Content))
    return content == "structure"


class CaseLibrary:
    """Cases to be reminded of. `content="predicates"` gives the paper's content vectors.

    >>> library = CaseLibrary([Case.of("tower", [["on", "a", "b"], ["on", "b", "c"]])])
    >>> library.add(Case.of("bridge", [["on", "a", "b"], ["on", "a", "c"]]))
    >>> library.retrieve(Case.of("stack", [["on", "x", "y"], ["on", "y", "z"]]), top=2)
    [Reminding(name='tower', nsim=1.0), Reminding(name='bridge', nsim=0.5)]
    """

    def __init__(self, cases: Cases = (), *, content: Content = "structure", candidates: int = CANDIDATES):
        sees_structure(content)
        if not isinstance(candidates, int | np.integer) or candidates < 0:
            raise InputError(f"candidates is a whole number that is not negative, not {candidates!r}")
        self.content, self.candidates = content, candidates
        self._cases: dict[str, Case] = {}
        self._waiting: dict[str, Case] = {}
        self._shelves: list[tuple[Shelf, CaseArrays]] = []
        self._encoder, self._fitted = Encoder(Scheme()), 0
        self.add(cases)
        self._shelve()

    def __len__(self) -> int:
        return len(self._cases)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cases)

    def __contains__(self, name: object) -> bool:
        return name in self._cases

    def __getitem__(self, name: str) -> Case:
        if name not in self._cases:
            raise unknown("case", name, self._cases)
        return self._cases[name]

    def __repr__(self) -> str:
        return f"<CaseLibrary of {len(self):,} cases>"

    def add(self, cases: Cases | Case) -> None:
        """Add one case or many. A case of the same name is replaced."""
        for case in [cases] if isinstance(cases, Case) else case_list(cases):
            if case.name in self._cases:
                self.remove(case.name)
            self._cases[case.name] = self._waiting[case.name] = case

    def remove(self, name: str) -> None:
        del self._cases[self[name].name]
        if self._waiting.pop(name, None) is None:
            for shelf, _ in self._shelves:
                shelf.void.update(np.flatnonzero(shelf.names == np.array(name, object)).tolist())

    def retrieve(self, probe: Case | str, top: int = 3) -> list[Reminding]:
        """The cases most like the probe, best first. Given the name of one of its own, the others."""
        case = self[probe] if isinstance(probe, str) else case_list([probe])[0]
        self._shelve()
        cue, exclude = self._encoder.encode([case]), [probe] if isinstance(probe, str) else []
        shelves = (shelf for shelf, _ in self._shelves)
        return remindings(shelves, cue, cue, top, self.content, self.candidates, exclude)

    def _shelve(self) -> None:
        """Compile what is new. Shelves are joined as they come to be of a size, so that there are few."""
        if not self._waiting:
            return
        if len(self._cases) >= 2 * self._fitted:
            # Ranges that were cut for a few cases would not do for many.
            scheme, self._fitted = shared_scheme(list(self._cases.values())), len(self._cases)
            if scheme != self._encoder.scheme:
                self._encoder, self._shelves, self._waiting = Encoder(scheme), [], dict(self._cases)
        names, arrays = np.array(list(self._waiting), object), self._encoder.encode(self._waiting.values())
        self._waiting = {}
        while self._shelves and len(self._shelves[-1][0].names) <= 2 * len(names):
            shelf, older = self._shelves.pop()
            kept = np.delete(np.arange(len(shelf.names)), list(shelf.void))
            names, arrays = (
                np.append(np.take(shelf.names, kept), names),
                concatenate([older.take(kept), arrays]),
            )
        # By name, so that it does not matter in which order copies of one case came.
        order = np.argsort(names)
        arrays = arrays._replace(cases=arrays.cases.take(order))
        index = Index.of([arrays], sees_structure(self.content))
        self._shelves.append((Shelf(names[order], index, set(), arrays.take), arrays))


def shared_scheme(cases: Sequence[Case]) -> Scheme:
    """The scheme that the cases were all read with, or else one fitted to them."""
    schemes = {id(case.scheme): case.scheme for case in cases}
    return (len(schemes) == 1 and cases[0].scheme) or Scheme.fit(cases)
