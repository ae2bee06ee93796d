"""Triples indexed by their terms' numbers, so that a question is put to a million nodes at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from sortal.kb.encoded import Quads
from sortal.kb.encoded.arrays import Array, bounds, distinct, firsts, mask, mixed, order_by, runs
from sortal.kb.terms import RDF

# The empty term is in no triple, so it stands for any that the graph lacks.
_ABSENT = 0


class Groups(NamedTuple):
    """`size` sets of nodes, as the sorted, different pairs of a set's number and a node."""

    size: int
    owners: Array
    nodes: Array

    def starts(self) -> Array:
        return np.flatnonzero(firsts(self.owners))

    def are_filled(self) -> bool:
        return len(self.starts()) == self.size

    def first(self) -> Array:
        return self.nodes[: self.owners.searchsorted(np.int32(1))]

    def union(self) -> Array:
        return distinct(self.nodes)

    def intersection(self) -> Array:
        nodes = np.sort(self.nodes)
        heads = nodes[: max(0, len(nodes) - self.size + 1)]
        return heads[heads == nodes[self.size - 1 :]]

    def where(self, pairs: Array) -> Groups:
        return Groups(self.size, self.owners[pairs], self.nodes[pairs])

    def without(self, nodes: list[int]) -> Groups:
        return self.where(~np.isin(self.nodes, nodes, kind="sort")) if nodes else self

    def any_within(self, terms: Array) -> bool:
        """Whether a mask has all of some set."""
        return bool(np.logical_and.reduceat(terms[self.nodes], self.starts()).any())

    def extremes(self, values: list[Any]) -> tuple[Any, Any]:
        """The least of the sets' maxima and the greatest of their minima, given the values of the `union`."""
        order = np.array(values).argsort()
        ranks, starts = order.argsort()[self.union().searchsorted(self.nodes)], self.starts()
        least, most = np.maximum.reduceat(ranks, starts).min(), np.minimum.reduceat(ranks, starts).max()
        return values[order[least]], values[order[most]]

    def followed(self, sources: Array, targets: Array) -> Groups:
        """Where some links, sorted by their sources, lead from each set."""
        starts = sources.searchsorted(self.nodes)
        counts = sources.searchsorted(self.nodes, "right") - starts
        pairs = distinct(self.owners.repeat(counts).astype(np.int64) << 32 | targets[_rows(starts, counts)])
        return Groups(self.size, (pairs >> 32).astype(np.int32), pairs.astype(np.int32))

    def different(self) -> tuple[Groups, Array]:
        """Each set that is not empty once, and how often it is there."""
        starts = self.starts()
        _, places, counts = np.unique(
            np.add.reduceat(mixed(self.nodes), starts), return_index=True, return_counts=True
        )
        kept = self.where(mask(self.size, self.owners[starts[places]])[self.owners])
        owners = firsts(kept.owners).cumsum(dtype=np.int32) - 1
        return Groups(len(places), owners, kept.nodes), counts[places.argsort()]

    def sets(self) -> Iterator[Array]:
        return (self.nodes[start:end] for start, end in runs(firsts(self.owners)))


class Edges:
    """Each node's links with the terms at their other ends, from rows that are sorted by node."""

    def __init__(self, nodes: Array, links: Array, ends: Array, size: int):
        self.nodes, self.links, self.ends, self._bounds = nodes, links, ends, bounds(nodes, size)

    def rows(self, nodes: Array) -> Array:
        starts = self._bounds[nodes]
        return _rows(starts, self._bounds[nodes + 1] - starts)

    def links_of(self, nodes: Array) -> Array:
        return distinct(self.links[self.rows(nodes)])

    def by_link(self, nodes: Array) -> dict[int, Array]:
        """The rows of each link that some of the nodes have."""
        rows = self.rows(nodes)
        rows = rows[order_by(self.links[rows])]
        links = self.links[rows]
        return {int(links[start]): rows[start:end] for start, end in runs(firsts(links))}

    def shared(self, groups: Groups, is_wanted: Callable[[int], bool]) -> Iterator[tuple[int, Groups]]:
        """Each link that some node in every group has, with where it leads from each."""
        links = list(filter(is_wanted, self.links_of(groups.first()).tolist()))
        rows = self.by_link(groups.union()) if links else {}
        for link in links:
            if (ends := groups.followed(self.nodes[rows[link]], self.ends[rows[link]])).are_filled():
                yield link, ends

    def tallies(self, nodes: Array) -> Iterator[tuple[int, int, int, Array]]:
        """Each link of any of the nodes, the fewest and the most values that one has, and all the values."""
        nodes = distinct(nodes)
        for link, rows in self.by_link(nodes).items():
            counts = np.diff(np.flatnonzero(firsts(self.nodes[rows])), append=len(rows))
            least = int(counts.min()) if len(counts) == len(nodes) else 0
            yield link, least, int(counts.max()), distinct(self.ends[rows])


class Graph:
    """The triples of some quads, each once. `out` leads from subjects, and `into` from objects."""

    def __init__(self, quads: Quads):
        self.terms, rows = quads.terms, quads.rows[:3]
        order = order_by(*rows)
        order = order[firsts(*(column[order] for column in rows))]
        subjects, predicates, objects = (column[order] for column in rows)
        self.out = Edges(subjects, predicates, objects, len(self.terms))
        self._numbers: dict[str, int] = {}

    @cached_property
    def into(self) -> Edges:
        out = self.out
        rows = np.flatnonzero(~self.terms.literals[out.ends])
        rows = rows[order_by(out.ends[rows])]
        return Edges(out.ends[rows], out.links[rows], out.nodes[rows], len(self.terms))

    def term(self, number: int) -> str:
        return self.terms[number].decode()

    def spelled(self, numbers: Array) -> Iterator[str]:
        return map(bytes.decode, self.terms.spelled(numbers))

    def numbers(self, terms: Collection[str]) -> Array:
        if new := sorted(filterfalse(self._numbers.__contains__, terms)):
            places, known = self.terms.places(map(str.encode, new))
            self._numbers.update(zip(new, np.where(known, places, _ABSENT).tolist(), strict=True))
        return np.fromiter(map(self._numbers.__getitem__, terms), np.int32, len(terms))

    def having(self, terms: Collection[str]) -> Array:
        return mask(len(self.terms), self.numbers(terms))

    def apart(self, nodes: Array) -> Groups:
        """A group for each node."""
        return Groups(len(nodes), np.arange(len(nodes), dtype=np.int32), np.sort(nodes))

    def types(self, groups: Groups) -> Groups:
        return groups.followed(*self._typing)

    def instances(self, kinds: Iterable[str]) -> Array:
        """The nodes that are said to have one of some types."""
        nodes, types = self._typing
        return distinct(nodes[np.isin(types, list(map(self._number, kinds)))])

    def said(self, node: str, predicate: str) -> list[str]:
        rows = self.out.rows(np.array([self._number(node)]))
        return list(self.spelled(self.out.ends[rows[self.out.links[rows] == self._number(predicate)]]))

    def pairs(self, predicate: str) -> Iterator[tuple[str, str]]:
        """A property's subjects and values, in order. They do not keep the rest of the graph in memory."""
        columns = self._column(predicate)
        used = mask(len(self.terms), *columns)
        terms = self.terms.only(used)
        numbers = used.cumsum(dtype=np.int32) - 1
        subjects, values = (map(bytes.decode, terms.spelled(numbers[column])) for column in columns)
        return zip(subjects, values, strict=True)

    def uses(self, kind_of: Callable[[str], str]) -> Iterator[tuple[str, str]]:
        """Each predicate, with each kind of value that it has."""
        values, kinds = np.flatnonzero(mask(len(self.terms), self.out.ends)), dict[str, int]()
        codes = np.zeros(len(self.terms), np.int32)
        codes[values] = [kinds.setdefault(kind, len(kinds)) for kind in map(kind_of, self.spelled(values))]
        codes = codes[self.out.ends]
        for kind, code in kinds.items():
            yield from ((link, kind) for link in self.spelled(distinct(self.out.links[codes == code])))

    @cached_property
    def _typing(self) -> tuple[Array, Array]:
        return self._column(RDF.type)

    def _column(self, predicate: str) -> tuple[Array, Array]:
        rows = np.flatnonzero(self.out.links == self._number(predicate))
        return self.out.nodes[rows], self.out.ends[rows]

    def _number(self, term: str) -> int:
        if term not in self._numbers:
            self._numbers[term] = max(_ABSENT, self.terms.find(term.encode()))
        return self._numbers[term]


def _rows(starts: Array, counts: Array) -> Array:
    """Some ranges, one after another."""
    rows = (starts + counts - counts.cumsum()).astype(np.int32).repeat(counts)
    rows += np.arange(len(rows), dtype=np.int32)
    return rows
