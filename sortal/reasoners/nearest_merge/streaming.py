"""Placing and counting cases that are not held in memory.

Counts add up. So each part is aligned with the generalizations where it is read, and only its placements
and its sums come back.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sortal.cases import Case, DescribedCase, Generalization, Vocabulary
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.reasoners.compiled import CaseArrays, Symbols, concatenate, to_case
from sortal.reasoners.generalization import recount
from sortal.reasoners.nearest_merge.placing import placer
from sortal.reasoners.nearest_merge.tree import Floats, Ints, grouped
from sortal.reasoners.nearest_merge.units import CUTOFF, EFFORT
from sortal.reasoners.parts import over_parts
from sortal.reasoners.sme.batches import nsims
from sortal.reasoners.workers import Workers
from sortal.scheme import Scheme

# What a statement says is sent back only if this share of a concept's members in a part hold it.
RAREST_SENT = 0.01


class Start(NamedTuple):
    """Where a case is known to belong, and whether it may go on down from there."""

    concept: str
    descends: bool = False


class _Job(NamedTuple):
    tree: Hierarchy
    floors: Mapping[str, float]


class _Counted(NamedTuple):
    """Concepts go by their places in the tree."""

    homes: Ints
    similarities: Floats
    fits: Any
    sums: CaseArrays
    summed: list[int]
    symbols: Symbols
    is_plain: bool


class Stream:
    """The members that have been counted so far, and each concept's sum of them. `cases` are described."""

    def __init__(self, cases: Mapping[str, Case], scheme: Scheme, workers: Workers):
        self._cases, self._scheme, self._workers = cases, scheme.for_described().to_json(), workers
        self.members: dict[str, Member] = {}
        # Whether no scheme bore on any of the cases.
        self.is_plain = True
        self._member = cache(Member)
        self._sums: list[CaseArrays] = []
        self._homes: list[str] = []
        self._symbols: Symbols = {}

    def count(
        self,
        tree: Hierarchy,
        names: Sequence[str],
        start: Callable[[str], Start | None] | None = None,
        floors: Mapping[str, float] | None = None,
    ) -> dict[str, Member]:
        """Place and count some cases. Those less like their concept than its floor are given back instead."""
        ids, misfits = list(tree.concepts), dict[str, Member]()
        job = _Job(self._portable(tree), floors or {})
        for part, found in over_parts("Placing cases", _count, self._cases, names, self._workers, job, start):
            places = map(
                self._member, map(ids.__getitem__, found.homes.tolist()), found.similarities.tolist()
            )
            self.members.update(zip(part, places, strict=True))
            misfits |= {
                part[row]: self.members.pop(part[row]) for row in np.flatnonzero(~found.fits).tolist()
            }
            self._symbols |= found.symbols
            self.is_plain &= found.is_plain
            self._add([*self._sums, found.sums], [*self._homes, *map(ids.__getitem__, found.summed)])
        return misfits

    def carry(self, successors: Mapping[str, str]) -> list[str]:
        """Hand each concept's members on to its successor. Gives those of the concepts that have none."""
        loose = []
        for name, (home, similarity) in self.members.items():
            if home in successors:
                self.members[name] = self._member(successors[home], similarity)
            else:
                loose.append(name)
        for name in loose:
            del self.members[name]
        kept = [at for at, home in enumerate(self._homes) if home in successors]
        self._add([sums.take(kept) for sums in self._sums], [successors[self._homes[at]] for at in kept])
        return loose

    def sums(self, vocabulary: Vocabulary) -> Iterator[tuple[str, Generalization, float]]:
        """Each concept that has members, with their generalization and their mean similarity."""
        similarities: dict[str, float] = defaultdict(float)
        for home, similarity in self.members.values():
            similarities[home] += similarity
        known = np.array([*self._symbols], np.int64)
        for at, home in enumerate(self._homes):
            own = self._sums[0].take([at])
            # A statement that no part sent is too rare to keep.
            own = own._replace(ground=own.ground[np.isin(own.ground["key"], known)])
            own.cases["ground_count"] = len(own.ground)
            general = to_case(own, 0, self._symbols, vocabulary, home, RAREST_SENT)
            yield home, general, similarities[home] / general.size

    def _add(self, sums: list[CaseArrays], homes: list[str]) -> None:
        self._sums, self._homes = [], sorted(set(homes))
        if homes:
            groups = grouped(np.unique(homes, return_inverse=True)[1])
            self._sums = [recount(concatenate(sums), groups, None, CUTOFF, 4 * EFFORT)]

    def _portable(self, tree: Hierarchy) -> Hierarchy:
        """What placing needs of a hierarchy."""
        concepts, vocabulary = {}, None
        for id, c in tree.concepts.items():
            if general := c.generalization:
                vocabulary = vocabulary or Vocabulary(general.vocabulary.values())
                general = replace(general, vocabulary=vocabulary)
            concepts[id] = Concept(id, c.parent, c.size, c.cohesiveness, c.natural, generalization=general)
        state = {"view": tree.state.get("view", ""), "scheme": self._scheme}
        return Hierarchy(tree.learner, concepts, {}, tree.parameters, state=state)


def _count(cases: list[Case], job: _Job, starts: list[Start | None] | None) -> _Counted:
    placing, starts = placer(job.tree), starts or [None] * len(cases)
    probes = placing.encoder.encode(cases)
    ids = [start and start.concept for start in starts]
    if free := [row for row, id in enumerate(ids) if id is None]:
        for row, id in zip(free, placing.categories(probes.view(free)), strict=True):
            ids[row] = id

    def framed(homes: Sequence[Any]) -> tuple[list[str], Ints, CaseArrays]:
        used, places = np.unique(homes, return_inverse=True)
        return used.tolist(), places, placing.compiled(used.tolist())

    used, places, frames = framed(ids)
    similarities = nsims(probes, np.arange(len(cases)), frames, places, EFFORT).tolist()
    if any(map(placing.children.__getitem__, used)):
        moving = {
            row: Member(used[places[row]], similarities[row])
            for row, start in enumerate(starts)
            if not start or start.descends
        }
        for row, member in placing.descend(probes, moving).items():
            ids[row], similarities[row] = member
        used, places, frames = framed(ids)

    found = np.round(similarities, 4)
    fits = found >= np.array([job.floors.get(id, 0.0) for id in used])[places]
    summed, groups = np.unique(places[fits], return_inverse=True)
    members = [np.flatnonzero(fits)[group] for group in grouped(groups)] if fits.any() else []
    sums = recount(probes, members, frames.take(summed), CUTOFF, EFFORT)
    numbers = {id: number for number, id in enumerate(job.tree.concepts)}
    homes = np.array([numbers[id] for id in used])
    is_plain = not any(isinstance(case, DescribedCase) for case in cases)
    symbols = _symbols(sums, placing.encoder.symbols)
    return _Counted(homes[places], found, fits, sums, homes[summed].tolist(), symbols, is_plain)


def _symbols(sums: CaseArrays, known: Symbols) -> Symbols:
    members = np.repeat(sums.cases["members"], sums.cases["ground_count"])
    common = sums.ground["key"][sums.ground["count"] >= RAREST_SENT * members]
    found, keys = {}, np.union1d(sums.nodes["key"], common).tolist()
    for key in keys:
        if key and key not in found:
            found[key] = known[key]
            keys += [place for place in known[key] if type(place) is int]
    return found
