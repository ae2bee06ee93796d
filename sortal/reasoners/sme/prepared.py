"""Raw cases made ready for the kernel. A case remembers its arrays, so that it is compiled once."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter, is_

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, case_list
from sortal.reasoners.compiled import CaseArrays, compile_cases, concatenate
from sortal.reasoners.sme.kernels import self_scores
from sortal.reasoners.sme.workspace import Room, Workspace
from sortal.scheme import described

# A thread keeps its workspace between matches, unless it has more hypotheses than this.
_LARGEST_KEPT = 4_000_000

_threads = threading.local()
_compiled = attrgetter("compiled")


class Batch:
    """Compiled cases with what every match of them needs. `case.compiled` is a batch and an index."""

    def __init__(self, arrays: CaseArrays, sample: Case):
        self.arrays = arrays
        self.self_scores = self_scores(arrays)
        self.room = Room.of(arrays)
        self.indices = np.arange(len(arrays.cases))
        self.node_counts: list[int] = arrays.cases["node_count"].tolist()
        self.vocabulary, self.version, self.scheme = (
            sample.vocabulary,
            sample.vocabulary.version,
            sample.scheme,
        )

    def is_current(self) -> bool:
        return self.version == self.vocabulary.version

    def agrees(self, other: Batch) -> bool:
        """Whether the two were compiled alike, and would be so again."""
        alike = self.vocabulary is other.vocabulary and self.scheme is other.scheme
        return alike and self.version == other.version == self.vocabulary.version


def prepare(cases: Sequence[Case]) -> tuple[Batch, NDArray[np.int64]]:
    """One batch that holds the cases, and each one's index in it."""
    try:
        batches, indices = zip(*map(_compiled, cases), strict=True)
        if batches.count(batches[0]) == len(cases) and batches[0].is_current():
            return batches[0], np.fromiter(indices, np.int64, len(cases))
    except (AttributeError, TypeError):
        pass  # some are not compiled yet, or are no cases

    distinct = case_list({id(case): case for case in cases}.values())
    sample = distinct[0]
    alike = all(case.vocabulary is sample.vocabulary and case.scheme is sample.scheme for case in distinct)
    homes: dict[Batch | None, list[Case]] = defaultdict(list)
    for case in distinct:
        homes[case.compiled[0] if alike and case.compiled and case.compiled[0].is_current() else None].append(
            case
        )
    new = homes.pop(None, [])
    ready = described(new)
    # Without a scheme, how a quantity or a resource is read depends on the other cases.
    lasting = alike and (sample.scheme is not None or all(map(is_, new, ready)))
    parts = [home.arrays.take([case.compiled[1] for case in held]) for home, held in homes.items()]
    if new:
        parts.append(compile_cases(ready))
    batch = Batch(concatenate(parts) if len(parts) > 1 else parts[0], sample)
    places = {}
    for index, case in enumerate(chain(*homes.values(), new)):
        places[id(case)] = index
        if lasting:
            case.compiled = batch, index
    return batch, np.fromiter(map(places.__getitem__, map(id, cases)), np.int64, len(cases))


def thread_workspace(room: Room) -> Workspace:
    kept = getattr(_threads, "kept", None)
    if kept is not None:
        have, work = kept
        if have is room or (
            have.nodes >= room.nodes and have.args >= room.args and have.hypotheses >= room.hypotheses
        ):
            return work
        room = Room(*map(max, have, room))
    work = room.allocate()
    if room.hypotheses <= _LARGEST_KEPT:
        _threads.kept = room, work
    return work
