"""Raw cases made ready for the kernel. A case's arrays are kept while it lives, so it is compiled once."""

from __future__ import annotations

import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from operator import is_
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, Vocabulary, case_list
from sortal.reasoners.compiled import CaseArrays, compile_cases, concatenate
from sortal.reasoners.sme.kernels import self_scores
from sortal.reasoners.sme.terms import Side, compile_sides
from sortal.reasoners.sme.workspace import Room, Workspace
from sortal.scheme import described

# A thread keeps its workspace between matches, unless it has more hypotheses than this.
_LARGEST_KEPT = 4_000_000

_threads = threading.local()
_NOTHING_KEPT: Any = (-1, -1, -1), None


class Batch:
    """Compiled cases with what every match of them needs.

    They are `plain` if they have no quantities, resources or anchors, so that no scheme changes them.
    """

    def __init__(self, arrays: CaseArrays, sample: Case, plain: bool, sides: Iterable[Side] = ()):
        self.arrays, self.plain = arrays, plain
        self.self_scores = self_scores(arrays)
        self.room = Room.of(arrays)
        self.indices = np.arange(len(arrays.cases))
        self.node_counts: list[int] = arrays.cases["node_count"].tolist()
        self.vocabulary, self.scheme = sample.vocabulary, sample.scheme
        self.version = sample.vocabulary.version
        self._sides = dict(enumerate(sides))

    def side(self, index: int, case: Case) -> Side:
        """The terms of one of its cases. Only a match that is looked into needs them."""
        if (side := self._sides.get(index)) is None:
            side = self._sides[index] = compile_sides([case], described([case]))[1][0]
        return side

    def is_current(self) -> bool:
        return self.version == self.vocabulary.version

    def agrees(self, other: Batch) -> bool:
        """Whether their cases would come out the same if they were compiled together now."""
        if not (self.is_current() and other.is_current()):
            return False
        if self.scheme is not other.scheme and not (self.plain and other.plain):
            return False
        return self.vocabulary is other.vocabulary or self.declared.agrees(other.declared)

    @cached_property
    def declared(self) -> _Declared:
        return _Declared.of(self.vocabulary)


class _Declared:
    """What a vocabulary says of its predicates that bears on compiling, as of one time."""

    _latest: ClassVar[dict[int, _Declared]] = {}

    def __init__(self, vocabulary: Vocabulary):
        self._stamp = vocabulary.version, len(vocabulary)
        self._claims = {
            p.name: (p.kind == "function", p.commutative, p.ubiquitous) for p in vocabulary.values()
        }
        self._agreed: weakref.WeakKeyDictionary[_Declared, bool] = weakref.WeakKeyDictionary()

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> _Declared:
        known = cls._latest.get(key := id(vocabulary))
        if known is None:
            weakref.finalize(vocabulary, cls._latest.pop, key, None)
        if known is None or known._stamp != (vocabulary.version, len(vocabulary)):
            known = cls._latest[key] = cls(vocabulary)
        return known

    def agrees(self, other: _Declared) -> bool:
        if (agreed := self._agreed.get(other)) is None:
            shared = self._claims.keys() & other._claims
            agreed = self._agreed[other] = all(self._claims[name] == other._claims[name] for name in shared)
        return agreed


Place: TypeAlias = tuple[Batch, int]


class _Compiled(weakref.ref):
    """Where a case's arrays are. It is filed under the case's id, as equal cases may differ in scheme."""

    __slots__ = ("abroad", "key", "place")
    key: int
    place: Place
    # Where they are as compiled with the last vocabulary that disagreed with the case's own.
    abroad: tuple[_Declared, Place] | None


_compiled: dict[int, _Compiled] = {}


def _remember(case: Case, batch: Batch, index: int) -> None:
    entry = _compiled[id(case)] = _Compiled(case, _forget)
    entry.key, entry.place, entry.abroad = id(case), (batch, index), None


def _forget(entry: Any, compiled: dict[int, _Compiled] = _compiled) -> None:
    # The table is an argument because a case may outlive the module's globals.
    compiled.pop(entry.key, None)


def prepare_pair(base: Case, target: Case) -> tuple[Place, Place]:
    """The batch and index of each of two cases."""
    if ready := _ready(base, target):
        return ready
    pair = case_list([base, target])
    new = [case for case in ([base] if base is target else pair) if not _is_compiled(case)]
    # Cases from different sources can often be compiled apart, and then they keep their arrays.
    for cases in filter(None, [new] if _are_alike(pair) else [[case] for case in new]):
        batch, places = _compile(cases)
        if not _is_compiled(cases[0]) and len(cases) == len({id(base), id(target)}):
            return places[0], places[-1]
    if ready := _ready(base, target):
        return ready
    batch, places = _compile(pair)
    if batch.plain and (a := _compiled.get(id(base))) and (b := _compiled.get(id(target))):
        a.abroad, b.abroad = (b.place[0].declared, places[0]), (a.place[0].declared, places[1])
    return places[0], places[1]


def _is_compiled(case: Case) -> bool:
    return bool((entry := _compiled.get(id(case))) and entry.place[0].is_current())


def _compile(cases: list[Case]) -> tuple[Batch, list[Place]]:
    """A batch of one or two cases with their terms, which would take as long again to work out later."""
    ready = described(cases)
    arrays, sides = compile_sides(cases, ready)
    batch = Batch(arrays, cases[0], all(map(is_, cases, ready)), sides)
    if _lasts(cases, batch.plain):
        for index, case in enumerate(cases):
            _remember(case, batch, index)
    return batch, [(batch, index) for index in range(len(cases))]


def _are_alike(cases: Sequence[Case]) -> bool:
    return all(case.vocabulary is cases[0].vocabulary and case.scheme is cases[0].scheme for case in cases)


def _lasts(cases: Sequence[Case], plain: bool) -> bool:
    """Without a scheme, how a quantity or a resource is read depends on the other cases."""
    return _are_alike(cases) and (cases[0].scheme is not None or plain)


def _ready(base: Case, target: Case) -> tuple[Place, Place] | None:
    a, b = _compiled.get(id(base)), _compiled.get(id(target))
    if not (a and b):
        return None
    ours, theirs = a.place[0], b.place[0]
    if ours.agrees(theirs):
        return a.place, b.place
    if a.abroad and b.abroad and a.abroad[0] is theirs.declared and b.abroad[0] is ours.declared:
        return (a.abroad[1], b.abroad[1]) if ours.is_current() and theirs.is_current() else None
    return None


def prepare(cases: Sequence[Case]) -> tuple[Batch, NDArray[np.int64]]:
    """One batch that holds the cases, and each one's index in it."""
    with suppress(KeyError):  # Some are not compiled yet.
        known = [_compiled[id(case)].place for case in cases]
        batches = [place[0] for place in known]
        if batches.count(batches[0]) == len(cases) and batches[0].is_current():
            return batches[0], np.fromiter([place[1] for place in known], np.int64, len(cases))

    distinct = case_list({id(case): case for case in cases}.values())
    sample, alike = distinct[0], _are_alike(distinct)
    homes: dict[Any, list[Case]] = defaultdict(list)
    for case in distinct:
        entry = _compiled.get(id(case)) if alike else None
        homes[entry.place[0] if entry and entry.place[0].is_current() else None].append(case)
    new = homes.pop(None, [])
    ready = described(new)
    plain = all(map(is_, new, ready)) and all(home.plain for home in homes)
    lasting = _lasts(distinct, plain)
    parts = [home.arrays.take([_compiled[id(c)].place[1] for c in held]) for home, held in homes.items()]
    if new:
        parts.append(compile_cases(ready))
    batch = Batch(concatenate(parts) if len(parts) > 1 else parts[0], sample, plain)
    places = {}
    for index, case in enumerate(chain(*homes.values(), new)):
        places[id(case)] = index
        if lasting:
            _remember(case, batch, index)
    return batch, np.fromiter(map(places.__getitem__, map(id, cases)), np.int64, len(cases))


def thread_workspace(*rooms: Room) -> Workspace:
    """This thread's, with room for the cases of any of some batches."""
    (nodes, args, hypotheses), work = getattr(_threads, "kept", _NOTHING_KEPT)
    for room in rooms:
        if room[0] > nodes or room[1] > args or room[2] > hypotheses:
            room = Room(*map(max, (nodes, args, hypotheses), *rooms))
            work = room.allocate()
            if room.hypotheses <= _LARGEST_KEPT:
                _threads.kept = tuple(room), work
            break
    return work
