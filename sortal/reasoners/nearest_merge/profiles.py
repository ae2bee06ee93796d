"""Cases as rows of a matrix, with a column for each statement that needs no alignment.

Statements come in fields, such as the colours or the sides of a weight's cuts, and fields come in groups:
all that is said through one property.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sortal.cases import Expression
from sortal.described import NEAR, SOMETHING, THIS, Range, Word, followed
from sortal.reasoners.compiled import CaseArrays, Symbols
from sortal.reasoners.jit import kernel
from sortal.reasoners.nearest_merge.tree import Flags, Floats, Ints, numbered
from sortal.scheme import Scheme


class Kind(IntEnum):
    ROLE = 0  # a class or property that a case has or lacks
    PATH = 1  # a role of something that it links to
    VALUE = 2
    RANGE = 3
    WORD = 4
    PLACE = 5


class Columns(NamedTuple):
    keys: Ints  # ascending
    kinds: Ints
    fields: Ints
    groups: Ints
    bases: Ints  # the column that says that a case has the property at all; -1 if there is none
    cuts: Ints  # for a range, the number of its cut
    above: Flags  # whether a range lies above its cut
    steps: Floats  # a range's share of its quantity's scale

    @classmethod
    def of(cls, keys: Ints, symbols: Symbols, scheme: Scheme) -> Columns:
        fields: dict[Any, int] = {}
        groups: dict[Any, int] = {}
        rows, links, roles, bounds = [], [], {}, scheme.bounds()
        for column, key in enumerate(keys.tolist()):
            pattern = symbols[key]
            steps, end = [key], None
            if len(pattern) == 3 and ... in pattern:
                steps, end = followed(Expression(THIS if place is ... else place for place in pattern))
            direct, bound = len(steps) == 1, None
            if end is None or end == SOMETHING:
                kind, field = Kind.ROLE if direct else Kind.PATH, key
            else:
                bound = bounds.get((steps[-1][0], end)) if type(end) is Range else None
                kind = Kind.RANGE if bound else Kind.WORD if type(end) is Word else Kind.VALUE
                kind = Kind.PLACE if pattern[0] == NEAR else kind
                field = kind, *steps
            if kind == Kind.ROLE:
                roles[steps[0]] = column
            links.append(None if kind == Kind.ROLE else steps[0])
            group = groups.setdefault((steps[0], direct), len(groups))
            rows.append((kind, fields.setdefault(field, len(fields)), group, *(bound or (0, 0, 1))))
        table = np.array(rows, np.float64).reshape(-1, 6)
        kinds, field_numbers, group_numbers, cuts, above = table[:, :5].astype(np.int64).T
        bases = np.array([roles.get(link, -1) for link in links], np.int64)
        return cls(keys, kinds, field_numbers, group_numbers, bases, cuts, above > 0, table[:, 5])

    def weights(self, totals: Floats, members: float) -> Floats:
        """The m statements that a case has through one property are seldom independent, and count as √m.

        The words of a text repeat each other less, and each says less.
        """
        holders, is_role = np.append(totals, members)[self.bases], self.kinds == Kind.ROLE
        many = np.bincount(self.groups, totals * ~is_role)[self.groups] / np.maximum(holders, 1)
        return np.where(is_role, 1, np.maximum(many, 1)) ** np.where(self.kinds == Kind.WORD, -0.25, -0.5)

    def take(self, chosen: Ints) -> Columns:
        """Some columns, in their order. Fields and groups are numbered afresh."""
        some = Columns._make(values[chosen] for values in self)
        places = np.full(len(self.keys) + 1, -1)
        places[chosen] = np.arange(len(chosen))
        return some._replace(
            fields=numbered(some.fields), groups=numbered(some.groups), bases=places[some.bases]
        )


def counted(arrays: CaseArrays, keys: Ints) -> csr_array:
    """How many members of each case or generalization hold each of these statements."""
    ends, columns, counts = _counted(arrays.cases, arrays.ground, keys)
    return csr_array(
        (counts, columns, ends.astype(np.int32) if ends[-1] < 2**31 else ends), (len(ends) - 1, len(keys))
    )


@kernel
def _counted(cases: Any, ground: Any, keys: Ints) -> Any:
    room, ends = 0, np.zeros(len(cases) + 1, np.int64)
    for case in cases:
        room += case.ground_count
    columns, counts, found = np.empty(room, np.int32), np.empty(room, np.float32), 0
    for row, case in enumerate(cases):
        column = 0
        for fact in ground[case.ground_start : case.ground_start + case.ground_count]:
            # Both are in order, so a case that has many of the statements need not search for each.
            if len(keys) > 16 * case.ground_count:
                column = np.searchsorted(keys, fact.key)
            while column < len(keys) and keys[column] < fact.key:
                column += 1
            if fact.asserted and column < len(keys) and keys[column] == fact.key:
                columns[found], counts[found] = column, fact.asserted
                found += 1
        ends[row + 1] = found
    return ends, columns[:found], counts[:found]


def narrowed(matrix: csr_array, least: int = 1) -> tuple[csr_array, Ints]:
    """A matrix without the columns whose sum is under `least`, and the numbers of those that are left."""
    kept = np.bincount(matrix.indices, matrix.data, matrix.shape[1]) >= least
    return matrix[:, (columns := np.flatnonzero(kept))], columns


def shared_keys(arrays: CaseArrays) -> Ints:
    """The statements that more than one case holds. No other can make two cases alike."""
    keys, counts = np.unique(arrays.ground["key"], return_counts=True)
    return keys[counts > 1]


def indicator(labels: Ints, count: int | None = None) -> csr_array:
    """A row for each label, with a 1 in that column."""
    shape = len(labels), labels.max(initial=-1) + 1 if count is None else count
    return csr_array(
        (
            np.ones(len(labels), np.float32),
            labels.astype(np.int32),
            np.arange(len(labels) + 1, dtype=np.int32),
        ),
        shape,
    )
