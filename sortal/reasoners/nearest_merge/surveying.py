"""Fitting the default method's scheme, which also knows how the cases link to each other."""

from __future__ import annotations

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from sortal.cases import Case, Resource
from sortal.context import NEAREST, Context, Role, is_instance, links_of
from sortal.reasoners import parts
from sortal.reasoners.jit import kernel
from sortal.reasoners.workers import Workers
from sortal.scheme import Scheme
from sortal.survey import Survey

# Every role of a linked case is a statement, so each link keeps only those that best tell its ends apart.
MOST_TELLING = 8
# How many links away a landmark can be.
FARTHEST = 10
# A landmark that fewer cases are near, as in one small family, would be no more than their name.
FEWEST_NEAR = 10


class Links(NamedTuple):
    """The instances among some cases, with their roles. For each role, who has it and towards what."""

    roles: dict[str, frozenset[Role]]
    pairs: dict[Role, tuple[list[str], list[str]]]


def fit_scheme(cases: Mapping[str, Case], names: Sequence[str], workers: Workers) -> Scheme:
    """The scheme of all the cases. Many are read in parts, in the order of `names`."""
    found: Iterable[tuple[Survey, Links]]
    if parts.fit(names):
        found = [_survey(list(cases.values()))]
    else:
        found = (one for _, one in parts.over_parts("Surveying cases", _survey, cases, names, workers))
    whole = Survey()

    def links() -> Iterator[Links]:
        for survey, some in found:
            whole.add(survey)
            yield some

    context = _context(links(), sorted({case.name for case in cases.values()} if parts.fit(names) else names))
    # A name that is one object in both places takes half the memory, here and at every worker.
    whole.shared, whole.mentioned = (
        {name for name in context.roles if name in whole.shared} | whole.shared,
        set(),
    )
    return replace(Scheme.surveyed(whole), context=context)


def _survey(cases: list[Case], *_: Any) -> tuple[Survey, Links]:
    found, distinct = Links({}, {}), dict[frozenset[Role], frozenset[Role]]()
    for case in filter(is_instance, cases):
        links = list(links_of(case.facts, case.anchor))
        roles = frozenset(role for role, _ in links)
        found.roles[case.name] = distinct.setdefault(roles, roles)
        for role, end in links:
            if type(end) is Resource:
                starts, ends = found.pairs.get(role) or found.pairs.setdefault(role, ([], []))
                starts.append(case.name)
                ends.append(str(end))
    return Survey(cases), found


def _context(found: Iterable[Links], names: list[str]) -> Context:
    numbers: dict[str, int] = {}
    kinds: dict[frozenset[Role], int] = {}
    # Each case's roles, by their number among the kinds. The last stands for whatever is no case.
    kind_of = np.full(len(names) + 1, -1)
    pairs: dict[Role, tuple[array[int], array[int]]] = {}
    for some in found:
        if some.roles:
            numbers = numbers or {name: number for number, name in enumerate(names)}
            own = [kinds.setdefault(roles, len(kinds)) for roles in some.roles.values()]
            kind_of[list(map(numbers.get, some.roles, repeat(-1)))], kind_of[-1] = own, -1
        for role, both in some.pairs.items():
            for column, more in zip(pairs.setdefault(role, (array("i"), array("i"))), both, strict=True):
                column.extend(map(numbers.get, more, repeat(-1)))

    roles, telling, edges = list(kinds), {}, [np.empty((2, 0), np.int32)]
    for link in sorted(pairs):
        edge = np.array(pairs.pop(link), np.int32)
        edge = edge[:, (kind_of[edge] >= 0).all(axis=0)]
        if len(ends := np.unique(edge[1])):
            counts: Counter[Role] = Counter()
            for kind, count in Counter(kind_of[ends].tolist()).items():
                counts.update(dict.fromkeys(roles[kind], count))
            ranked = sorted((abs(2 * n - len(ends)), role) for role, n in counts.items() if n < len(ends))
            telling[link] = [role for _, role in ranked[:MOST_TELLING]]
            edges += [edge, edge[::-1]]
    if not telling:
        return Context()
    edge = np.hstack(edges)
    linked = np.flatnonzero(np.bincount(edge[0]))
    neighbours = csr_array((np.ones(edge.shape[1], bool), tuple(edge)))[linked][:, linked]
    names = [names[number] for number in linked.tolist()]
    own_roles = dict(zip(names, map(roles.__getitem__, kind_of[linked].tolist()), strict=True))
    return Context(own_roles, telling, _landmarks(neighbours, names))


def _landmarks(neighbours: csr_array, names: list[str]) -> dict[str, list[str]]:
    """For each linked case, the landmarks from which a short random walk most often reaches it.

    Landmarks are the best-linked cases that are not each other's neighbours: about 2√n of n.
    """
    chosen, covered = list[int](), np.zeros(len(names), bool)
    for number in np.argsort(-np.diff(neighbours.indptr), kind="stable").tolist():
        if len(chosen) == 2 * math.isqrt(len(names)):
            break
        if not covered[number]:
            chosen.append(number)
            covered[neighbours.indices[neighbours.indptr[number] : neighbours.indptr[number + 1]]] = True
    if len(chosen) <= NEAREST:
        return {name: [] for name in names}

    steps = neighbours + eye_array(len(names), dtype=bool, format="csr")
    steps.sort_indices()
    bounds, ends = steps.indptr.astype(np.int64), steps.indices.astype(np.int32)
    own = np.full(len(names), -1, np.int32)
    own[chosen] = np.arange(len(chosen))
    # The few landmarks that reach each case most often, the strongest first, and how often.
    marks, shares = np.full((len(names), 3 * NEAREST), -1, np.int32), np.zeros((len(names), 3 * NEAREST))
    marks[:, 0], shares[:, 0] = own, 1
    for _ in range(FARTHEST):
        after = np.full_like(marks, -1), np.zeros_like(shares)
        _walk(
            bounds, ends, own, marks, shares, *after, np.zeros(len(chosen)), np.zeros(len(chosen), np.int32)
        )
        marks, shares = after
    near = np.sort(marks[:, :NEAREST])
    is_kept = np.append(np.bincount(near[near >= 0], minlength=len(chosen)) >= FEWEST_NEAR, False)
    landmarks = [names[number] if kept else None for number, kept in zip([*chosen, 0], is_kept, strict=True)]
    columns = (map(landmarks.__getitem__, column.tolist()) for column in near.T)
    return {name: list(filter(None, some)) for name, *some in zip(names, *columns, strict=True)}


@kernel
def _walk(
    bounds: Any,
    ends: Any,
    own: Any,
    marks: Any,
    shares: Any,
    next_marks: Any,
    next_shares: Any,
    sums: Any,
    met: Any,
) -> None:
    """One step, in which each landmark also starts anew."""
    most = marks.shape[1]
    for case in range(len(own)):
        count, share = 0, 1 / (bounds[case + 1] - bounds[case])
        if own[case] >= 0:
            met[0], sums[own[case]], count = own[case], 1 / FARTHEST, 1
        for at in range(bounds[case], bounds[case + 1]):
            for rank in range(most):
                mark = marks[ends[at], rank]
                if mark < 0:
                    break
                if sums[mark] == 0:
                    met[count], count = mark, count + 1
                sums[mark] += share * shares[ends[at], rank]
        for rank in range(min(most, count)):
            best, highest = rank, -1.0
            for at in range(rank, count):
                # Rounded, so that the order of adding breaks no tie.
                strength = np.rint(sums[met[at]] * 1e12)
                if strength > highest or (strength == highest and met[at] < met[best]):
                    best, highest = at, strength
            met[rank], met[best] = met[best], met[rank]
            next_marks[case, rank], next_shares[case, rank] = met[rank], sums[met[rank]]
        for at in range(count):
            sums[met[at]] = 0
