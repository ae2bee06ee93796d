"""A library of cases that grows and shrinks, and what one probe is reminded of."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, Cases, case_list
from sortal.errors import InputError, unknown
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.macfac.content import content_vectors
from sortal.reasoners.macfac.index import Index
from sortal.reasoners.sme.batches import nsims
from sortal.scheme import Scheme

Content: TypeAlias = Literal["structure", "predicates"]

# How many cases MAC passes on to FAC, beyond twice those that are asked for.
CANDIDATES = 50


class _Scored(NamedTuple):
    name: str
    nsim: float


class Reminding(_Scored):
    """A retrieved case and its similarity to the probe, as a pair. `mac` is the first stage's score."""

    mac: float

    def __new__(cls, name: str, nsim: float, mac: float = 0.0) -> Self:
        found = super().__new__(cls, name, nsim)
        found.mac = mac
        return found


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
    """The best cases that share anything with a probe. MAC sees it as `cue`, compiled like the indexes."""
    if not isinstance(top, int | np.integer) or top < 1:
        raise InputError(f"the number of cases to retrieve must be at least 1, not {top!r}")
    wanted = candidates + 2 * top
    ranked: list[tuple[float, int, str, float]] = []
    vector = content_vectors(cue, structure := sees_structure(content))
    for names, index, void, fetch in shelves:
        estimates = index.estimates(vector, structure)[0]
        called = index.best(estimates, wanted + len(void)).tolist()
        rows = np.array(
            [row for row in called if row not in void and names[row] not in exclude][:wanted], np.int64
        )
        arrays = fetch(rows)
        found = nsims(probe, np.zeros_like(rows), arrays, np.arange(len(rows)))
        ranked += zip(
            (-found).tolist(),
            arrays.cases["fingerprint"].tolist(),
            (str(names[row]) for row in rows),
            estimates[rows].tolist(),
            strict=True,
        )
    return [Reminding(name, -negated, mac) for negated, _, name, mac in sorted(ranked)[:top] if negated < 0]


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
            scheme, self._fitted = Scheme.of(list(self._cases.values())), len(self._cases)
            if scheme != self._encoder.scheme:
                self._encoder, self._shelves, self._waiting = Encoder(scheme), [], dict(self._cases)
        names, arrays = np.array(list(self._waiting), object), self._encoder.encode(self._waiting.values())
        self._waiting = {}
        while self._shelves and len(self._shelves[-1][0].names) <= 2 * len(names):
            shelf, older = self._shelves.pop()
            kept = np.delete(np.arange(len(shelf.names)), list(shelf.void))
            names = np.append(np.take(shelf.names, kept), names)
            arrays = concatenate([older.take(kept), arrays])
        # By name, so that it does not matter in which order copies of one case came.
        order = np.argsort(names)
        arrays = arrays.view(order)
        index = Index.of([arrays], sees_structure(self.content))
        self._shelves.append((Shelf(names[order], index, set(), arrays.take), arrays))
