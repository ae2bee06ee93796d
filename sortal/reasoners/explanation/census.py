"""Which cases hold which statements, and how many of each concept's members do."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, lru_cache
from itertools import compress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array, csr_array

from sortal.cases import Case, Vocabulary
from sortal.described import NEAR
from sortal.hierarchy import Evidence, Hierarchy
from sortal.reasoners import parts
from sortal.reasoners.explanation.observing import Observer
from sortal.statements import Phrase
from sortal.wording import Wording

Mask: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]

MOST_EXCEPTIONS = 5
# How much harder than a class's name each form is to take in, on a scale of 0 to 1.
_FORM_COSTS = {
    "class": 0,
    "value": 0.01,
    "resource": 0.02,
    "some": 0.03,
    "known": 0.05,
    "pattern": 0.03,
    "word": 0.08,
    "range": 0.15,
}
# What a further step, a step backwards, a count, a "no" and mere nearness add to that. Without these, a
# roundabout statement would win over a plain one that fits as well.
_STEP_COST, _INVERSE_COST, _TALLY_COST, _DENIAL_COST, _NEAR_COST = 0.15, 0.03, 0.08, 0.25, 0.4
# Up to this many rows are gathered one by one, which is quicker than slicing the matrix.
_FEW_ROWS = 100


class Census:
    """One sparse matrix of cases by statements. A statement is a column's number, and a case a row's.

    Both are in an order that depends on content only, so that ties fall alike in every run. Of more
    members than fit in memory, it has a sample.
    """

    def __init__(self, hierarchy: Hierarchy, cases: Mapping[str, Case]):
        self.hierarchy, self.children = hierarchy, hierarchy.children()
        homes = defaultdict(list)
        for name, member in hierarchy.members.items():
            homes[member.concept].append(name)
        self.names = sorted(parts.held(homes.values(), cases))
        self.vocabulary = cases[self.names[0]].vocabulary if self.names else Vocabulary()
        self.is_anchored = bool(self.names) and cases[self.names[0]].anchor is not None
        self.rows = _rows(hierarchy, self.names)
        self.sizes = {id: len(rows) for id, rows in self.rows.items()}

        # Reading the cases is most of a correction's time, and one correction follows another.
        memo = getattr(cases, "memo", {})
        key = (self.names, hierarchy.state.get("scheme"), hierarchy.parameters)
        if memo.get("census", [None])[0] != key:
            observer = Observer(self.vocabulary)
            memo["census"] = key, observer, incidence(observer.numbers_of(cases[name]) for name in self.names)
        _, observer, matrix = memo["census"]
        # What one case alone holds can describe only a concept of one or two.
        few = self.mask(*(id for id, size in self.sizes.items() if size <= 2))
        kept = np.flatnonzero(column_sums(matrix) + column_sums(matrix[few]) > 1).tolist()
        # A case holds no facts of other cases, so paths through those would be miscounted.
        members = hierarchy.members
        to_cases = {s.path for s in observer.statements if s.form == "resource" and s.end in members}
        kept = [
            c for c in kept if c in observer.summaries or to_cases.isdisjoint(observer.statements[c].passes())
        ]
        kept.sort(key=lambda column: repr(tuple(observer.statements[column])))
        self.statements = [observer.statements[column] for column in kept]
        self.matrix = matrix[:, kept]
        self._columns = self.matrix.tocsc()
        self.totals = column_sums(self.matrix)
        self.forms = np.array([statement.form for statement in self.statements], str)
        # The statements that only say that a case has some property, or is the object of one.
        self.is_property = np.array(
            [s.form in ("some", "known") and len(s.path) == s.least == 1 for s in self.statements], bool
        )
        self.costs = np.array(
            [
                _FORM_COSTS[form]
                + _STEP_COST * len(path[1:])
                + _INVERSE_COST * (bool(path) and not path[0].forward)
                + _TALLY_COST * (least > 1)
                for path, form, _, least in self.statements
            ]
        )
        self.wording = Wording(self.vocabulary, self.statements)
        # What each statement of a yes/no value says; None for the others.
        self.truths = [
            self.wording.truth(s.path[-1].predicate, s.end) if s.form == "value" else None
            for s in self.statements
        ]
        # No triple of the user's says that a case is near another, so no definition may.
        self.is_near = np.array([bool(s.path) and s.path[0].predicate == NEAR for s in self.statements], bool)
        self.costs += _NEAR_COST * self.is_near
        self.costs += [_DENIAL_COST * (truth is False) for truth in self.truths]
        self.phrase = cache(self._phrase)
        self.counts = lru_cache(maxsize=64)(self._counts)

    def mask(self, *ids: str) -> Mask:
        """The members of some concepts."""
        found = np.zeros(len(self.names), bool)
        for id in ids:
            found[self.rows[id]] = True
        return found

    def holders(self, column: int) -> Mask:
        return holders_in(self._columns, column)

    def count(self, cases: Mask) -> Floats:
        """How many of these cases hold each statement."""
        if 2 * cases.sum() > len(cases):
            return self.totals - self.count(~cases)
        rows, bounds, columns = np.flatnonzero(cases), self.matrix.indptr, self.matrix.indices
        if len(rows) > _FEW_ROWS:
            return column_sums(self.matrix[rows])
        held = np.concatenate(
            [columns[:0], *(columns[bounds[row] : bounds[row + 1]] for row in rows.tolist())]
        )
        return np.bincount(held, minlength=len(self.totals)).astype(float)

    def probabilities(self, id: str) -> Floats:
        return self.counts(id) / (self.sizes[id] or 1)

    def elsewhere(self, id: str) -> Floats:
        """Each statement's probability among the rest of the parent's members."""
        parent = self.hierarchy.concepts[id].parent or id
        return (self.counts(parent) - self.counts(id)) / (self.sizes[parent] - self.sizes[id] or 1)

    def evidence(self, id: str, columns: Iterable[int]) -> tuple[Evidence, ...]:
        here, elsewhere = self.probabilities(id), self.elsewhere(id)
        return tuple(Evidence(self.phrase(c), rounded(here[c]), rounded(elsewhere[c])) for c in columns)

    def _counts(self, id: str) -> Floats:
        return self.count(self.mask(id))

    def _phrase(self, column: int) -> Phrase:
        return self.wording.statement(self.statements[column])


def incidence(rows: Iterable[Collection[int]]) -> csr_array:
    """A matrix with a 1 in the given columns of each row."""
    columns, starts = array("i"), array("q", [0])
    for row in rows:
        columns.extend(row)
        starts.append(len(columns))
    indices = np.asarray(columns, np.int32)
    shape = len(starts) - 1, int(indices.max(initial=-1)) + 1
    return csr_array((np.ones(len(indices), np.int8), indices, np.asarray(starts)), shape)


def holders_in(matrix: csc_array, column: int) -> Mask:
    found = np.zeros(matrix.shape[0], bool)
    found[matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]] = True
    return found


def joined(cover: Mask, operator: str, holders: Mask) -> Mask:
    """The cases that fit a definition, once it has one more condition."""
    return cover | holders if operator == "or" else cover & (holders == (operator == "and"))


def lacking_most(
    holders: Callable[[int], Mask], rows: NDArray[np.int64], weights: Mapping[int, float]
) -> list[tuple[int, list[int]]]:
    """The few of these rows that lack most of some statements by weight, each with those that it lacks."""
    lacks = np.array([~holders(column)[rows] for column in weights]).reshape(len(weights), len(rows))
    worst = best(np.array([*weights.values()]) @ lacks, MOST_EXCEPTIONS)
    return [(rows[place], list(compress(weights, lacks[:, place]))) for place in worst]


def column_sums(matrix: csr_array) -> Floats:
    return np.bincount(matrix.indices, minlength=matrix.shape[1]).astype(float)


def best(scores: Floats, most: int) -> list[int]:
    """The columns with the highest scores above zero, best first."""
    found = np.flatnonzero(scores > 0)
    rounded = scores[found].round(9)
    if len(found) > most:
        high = rounded >= np.partition(rounded, -most)[-most]
        found, rounded = found[high], rounded[high]
    return found[np.argsort(-rounded, kind="stable")[:most]].tolist()


def rounded(probability: float) -> float:
    """Four places, but nothing short of certain is rounded up to it."""
    return 1.0 if probability >= 1 else min(round(float(probability), 4), 0.9999)


def _rows(hierarchy: Hierarchy, names: list[str]) -> dict[str, NDArray[np.int64]]:
    """Each concept's members, its subordinates' included."""
    found: dict[str, set[int]] = {id: set() for id in hierarchy.concepts}
    for row, name in enumerate(names):
        for place in hierarchy.places(name):
            found[place.concept].add(row)
    rows = {}
    for id, concept in reversed(hierarchy.concepts.items()):
        if concept.parent is not None:
            found[concept.parent] |= found[id]
        rows[id] = np.array(sorted(found.pop(id)), np.int64)
    return rows
