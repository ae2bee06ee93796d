"""Raw cases in one batch, for `similarities`. A case's arrays are kept while it lives."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from operator import is_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, case_list
from sortal.reasoners.compiled import CaseArrays, compile_cases, concatenate
from sortal.reasoners.sme.kernels import self_scores
from sortal.scheme import described


class Batch:
    """Compiled cases with what every match of them needs.

    They are `plain` if they have no quantities, resources or anchors, so that no scheme changes them.
    """

    def __init__(self, arrays: CaseArrays, sample: Case, plain: bool):
        self.arrays, self.plain = arrays, plain
        self.self_scores, self.most_hypotheses = self_scores(arrays), int(arrays.cases["hypotheses"].max())
        self.vocabulary, self.version = sample.vocabulary, sample.vocabulary.version

    def is_current(self) -> bool:
        return self.version == self.vocabulary.version


class _Compiled(weakref.ref):
    """Where a case's arrays are. It is filed under the case's id, as equal cases may differ in scheme."""

    __slots__ = ("key", "place")
    key: int
    place: tuple[Batch, int]


_compiled: dict[int, _Compiled] = {}


def _remember(case: Case, batch: Batch, index: int) -> None:
    entry = _compiled[id(case)] = _Compiled(case, _forget)
    entry.key, entry.place = id(case), (batch, index)


def _forget(entry: Any, compiled: dict[int, _Compiled] = _compiled) -> None:
    # The table is an argument because a case may outlive the module's globals.
    compiled.pop(entry.key, None)


def prepare(cases: Sequence[Case]) -> tuple[Batch, NDArray[np.int64]]:
    """One batch that holds the cases, and each one's index in it."""
    with suppress(KeyError):  # Some are not compiled yet.
        known = [_compiled[id(case)].place for case in cases]
        batches = [place[0] for place in known]
        if batches.count(batches[0]) == len(cases) and batches[0].is_current():
            return batches[0], np.fromiter([place[1] for place in known], np.int64, len(cases))

    distinct = case_list({id(case): case for case in cases}.values())
    sample = distinct[0]
    alike = all(case.vocabulary is sample.vocabulary and case.scheme is sample.scheme for case in distinct)
    homes: dict[Any, list[Case]] = defaultdict(list)
    for case in distinct:
        entry = _compiled.get(id(case)) if alike else None
        homes[entry.place[0] if entry and entry.place[0].is_current() else None].append(case)
    new = homes.pop(None, [])
    ready = described(new)
    plain = all(map(is_, new, ready)) and all(home.plain for home in homes)
    # Without a scheme, how a quantity or a resource is read depends on the other cases.
    lasting = alike and (sample.scheme is not None or plain)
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
