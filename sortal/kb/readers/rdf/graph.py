"""Triples indexed for walking, with the schema and the free text set apart from the data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from sortal.cases import Atom, Constant, Resource
from sortal.kb.encoded import Quads
from sortal.kb.encoded.arrays import Array, bounds, distinct, firsts, mask, order_by, plain, runs
from sortal.kb.encoded.quads import term_of
from sortal.kb.readers.rdf.terms import (
    FIRST,
    FREE_TEXT,
    INSTANCE_OF,
    NIL,
    RDF,
    REST,
    SAME_AS,
    TYPE,
    atom_of,
    is_axiom,
    is_bookkeeping,
    parts_of,
)
from sortal.kb.terms import Memo

# Most terms are met once or twice, so their atoms are forgotten before they grow with the graph.
_MOST_REMEMBERED = 100_000
_LAST = np.iinfo(np.int32).max


class _Index:
    """For each node, the predicates and far ends of its links."""

    def __init__(self, links: Array, size: int, *order: Array):
        near, predicates, far = links
        rows = order_by(near, *order)
        self._bounds = plain(bounds(near, size))
        self._predicates, self._ends = plain(predicates[rows]), plain(far[rows])

    def of(self, node: int) -> Iterable[tuple[int, int]]:
        start, end = self._bounds[node], self._bounds[node + 1]
        return zip(self._predicates[start:end], self._ends[start:end], strict=False)


class Graph:
    """`data` has what is said of things, types included, and `schema` the RDFS and OWL around it.

    A node is a term's number. If the named graphs are kept `apart`, each has its own nodes for its terms.
    `data` and `texts` are three rows: subjects, places in `predicates`, and objects.
    """

    def __init__(self, quads: Quads, apart: bool = False):
        self.quads, self.terms = quads, quads.terms
        iris = quads.properties()
        names = [TYPE if iri == INSTANCE_OF else iri for iri in iris]
        self.properties = {*iris, *names}
        self.predicates = list(dict.fromkeys([TYPE, *names]))
        self._places = {name: place for place, name in enumerate(self.predicates)}
        places = np.zeros(len(self.terms), np.int32)
        places[quads.used(1)] = [self._places[name] for name in names]
        links = np.stack([quads.subjects, places[quads.predicates], quads.objects])

        self._nil = self.terms.find(term_of(NIL).encode())
        self.term_of_node = np.arange(len(self.terms), dtype=np.int32)
        if apart:
            keys = np.append(quads.graphs.astype(np.int64) << 32 | links[::2], self._nil)
            nodes, numbers = np.unique(keys, return_inverse=True)
            links[::2], self._nil = numbers[:-1].reshape(2, -1), int(numbers[-1])
            self.term_of_node, self.graph_of_node = nodes.astype(np.int32), nodes >> 32
        self.size, self._terms = len(self.term_of_node), plain(self.term_of_node)
        self.resources = self.terms.resources[self.term_of_node]
        self.atoms = Memo(self._atom)
        # For some properties, the value to put in place of each string, or None to leave it out.
        self.values: dict[str, dict[Constant, Atom | None]] = {}

        is_said = ~mask(len(self.terms), self.terms.starting(b'""'))[quads.objects]
        is_schema, is_text = self.rows(is_bookkeeping, links), self.rows(FREE_TEXT.__contains__, links)
        self.data = links.compress(is_said & ~is_schema, axis=1)
        self.texts = links.compress(is_said & is_text & self.terms.literals[quads.objects], axis=1)
        self.bookkeeping = links.compress(is_said & is_schema & ~is_text, axis=1)
        # The order of the subjects is that of their first triples.
        self.ranks = np.full(self.size, _LAST, np.int32)
        np.minimum.at(self.ranks, self.data[0], np.arange(self.data.shape[1], dtype=np.int32))
        self.described = self.ranks < _LAST
        self.types = self.data[::2].compress(self.data[1] == 0, axis=1)
        self.lists = np.zeros(self.size, bool)
        self.long_lists = 0

    @cached_property
    def schema(self) -> dict[Resource, dict[str, list[Any]]]:
        found: dict[Any, dict[str, list[Any]]] = defaultdict(dict)
        for node, place, end in self.bookkeeping[:, self.rows(is_axiom, self.bookkeeping)].T.tolist():
            if (value := self.atoms[end]) is not None:
                found[self.atoms[node]].setdefault(self.predicates[place], []).append(value)
        return dict(found)

    @cached_property
    def kinds(self) -> dict[Any, int]:
        """Whatever is a type, with its node."""
        return {self.atoms[node]: node for node in distinct(self.types[1]).tolist()}

    def rows(self, is_wanted: Callable[[str], bool], links: Array) -> Array:
        """The mask of the links with some predicates."""
        return np.array(list(map(is_wanted, self.predicates)))[links[1]]

    def node(self, atom: Any) -> int:
        """That of a resource. Anything else is as good as the empty list."""
        found = self.terms.find(term_of(atom).encode()) if type(atom) is Resource else -1
        return self._nil if found < 0 else found

    def atoms_of(self, nodes: Array) -> Iterator[Any]:
        """Those of a mask or a list of nodes, leaving out the literals that say nothing."""
        atoms = map(atom_of, map(bytes.decode, self.terms.spelled(self.term_of_node[nodes])))
        return (atom for atom in atoms if atom is not None)

    def in_order(self, nodes: Array) -> Array:
        found = np.flatnonzero(nodes)
        return found[order_by(self.ranks[found])]

    def typed(self, kinds: Iterable[Any]) -> Array:
        """The nodes that have one of these types."""
        wanted = mask(self.size, [self.kinds[kind] for kind in kinds if kind in self.kinds])
        return mask(self.size, self.types[0, wanted[self.types[1]]])

    def out(self, node: int) -> dict[str, dict[int, Any]]:
        """A node's different values by each property, as nodes with their atoms."""
        groups: dict[str, dict[int, Any]] = {}
        atoms, names = self.atoms, self.predicates
        for place, end in self._outgoing.of(node):
            if (value := atoms[end]) is None:
                continue
            if (name := names[place]) in groups:
                groups[name][end] = value
            else:
                groups[name] = {end: value}
        for name, group in groups.items():
            if len(group) > 1 or name in self.values:
                known, ends = self.values.get(name, {}), dict[Any, int]()
                for end, value in group.items():
                    ends.setdefault(known.get(value, value) if type(value) is Constant else value, end)
                groups[name] = {end: value for value, end in ends.items() if value is not None}
        return groups

    def into(self, node: int) -> dict[str, dict[int, None]]:
        """The nodes that link to one by each property, other than as their type."""
        groups: dict[str, dict[int, None]] = {}
        for place, end in self._incoming.of(node):
            if (name := self.predicates[place]) in groups:
                groups[name][end] = None
            else:
                groups[name] = {end: None}
        return groups

    def links(self) -> Array:
        """The data that lead from one resource to another, other than its type."""
        return self.data.compress(self.resources[self.data[2]] & (self.data[1] != 0), axis=1)

    def texts_of(self, node: int) -> Iterator[tuple[str, Constant]]:
        """A node's labels, comments and notes, without their translations."""
        groups: dict[int, list[tuple[tuple[int, str], str]]] = {}
        for place, end in self._texts.of(node):
            text, language = parts_of(self.terms[self._terms[end]].decode())
            if text:
                groups.setdefault(place, []).append((by_language(language), text))
        for place, texts in groups.items():
            best = min(texts)[0]
            for rank, text in dict.fromkeys(texts):
                if rank == best:
                    yield self.predicates[place], Constant(" ".join(text.split()))

    def objects(self, node: Any, predicate: str) -> list[Any]:
        """By a property of the schema."""
        return self.schema.get(node, {}).get(predicate, [])

    def subjects(self, predicates: Iterable[str]) -> Array:
        return mask(self.size, self.data[0, self.rows(set(predicates).__contains__, self.data)])

    def pairs(self, predicate: str) -> Iterator[tuple[Any, Any]]:
        ends = self.data[::2, self.rows(predicate.__eq__, self.data)]
        return ((self.atoms[node], self.atoms[end]) for node, end in zip(*ends.tolist(), strict=True))

    def strings(self) -> Iterator[tuple[str, Array]]:
        """Each property that has plain strings, with their nodes."""
        return self._literals_ending(b'"')

    def has_quantities(self, predicate: str) -> bool:
        return any(type(atom) is not Constant for atom in self.atoms_of(self._typed.get(predicate, [])))

    def items(self, head: int, most: int) -> list[tuple[int, Any]]:
        """The first members of an RDF list, which may be malformed or a ring, each with its atom."""
        items, seen, nil = [], set[int](), {self._nil: Resource(NIL)}
        while self.atoms[head] != NIL and head not in seen and len(seen) < most:
            seen.add(head)
            cell = self.out(head)
            item, (head, _) = (min((cell.get(p) or nil).items(), key=_spelled) for p in (FIRST, REST))
            items.append(item)
        return items

    def mains(self, preferred: Array) -> Array:
        """For each node, the one that stands for all that `owl:sameAs` links it to."""
        mains = np.arange(self.size, dtype=np.int32)
        same = self.bookkeeping[::2, self.rows(SAME_AS.__eq__, self.bookkeeping)]
        if not (same := same[:, self.resources[same[1]]]).size:
            return mains
        from scipy.sparse import coo_array, csgraph

        nodes = distinct(same.ravel())
        links = coo_array((np.ones(same.shape[1], bool), np.searchsorted(nodes, same)), (len(nodes),) * 2)
        count, groups = csgraph.connected_components(links, directed=False)
        flaws = (
            4 * self.terms.blanks[self.term_of_node[nodes]] + 2 * ~preferred[nodes] + ~self.described[nodes]
        )
        least, best = np.full(count, flaws.max()), np.empty(count, np.int32)
        np.minimum.at(least, groups, flaws)
        tied = np.flatnonzero(flaws == least[groups])
        # A name comes before those that it begins, which is not so of terms.
        tied = tied[np.argsort(np.array(list(self.atoms_of(nodes[tied])), object), kind="stable")]
        found, first = np.unique(groups[tied], return_index=True)
        best[found] = nodes[tied[first]]
        mains[nodes] = best[groups]
        return mains

    def join(self, mains: Array) -> None:
        """Put its main node in the place of each other one."""
        is_alias = mains != np.arange(self.size)
        if not is_alias.any():
            return

        def joined(links: Array) -> Array:
            links = links.take(order_by(np.where(is_alias[links[0]], links[0], 0)), axis=1)
            links[0], links[2] = mains[links[0]], np.where(links[1] == 0, links[2], mains[links[2]])
            return links

        late = mains[self.described & is_alias]
        late = late[~self.described[late]]
        self.ranks[late] = self.data.shape[1] + np.arange(len(late))
        self._change(joined(self.data), joined(self.texts))

    def number_lists(self, most: int) -> None:
        """Turn each list into `rdf:_1`, `rdf:_2`, ... of its head, so that lists match place by place."""
        is_cell = self.rows((FIRST, REST).__contains__, self.data)
        if not is_cell.any():
            return
        self.lists = mask(self.size, self.data[0, is_cell])
        self.lists[self.data[2, self.rows(REST.__eq__, self.data)]] = False
        names, values = [f"{RDF}_{place}" for place in range(1, most + 1)], self.values
        self.predicates += [name for name in names if name not in self._places]
        self._places = {name: place for place, name in enumerate(self.predicates)}

        def numbered(head: int) -> Iterator[int]:
            items = self.items(head, most + 1)
            self.long_lists += len(items) > most
            for name, (item, _) in zip(names, items, strict=False):
                yield from (head, self._places[name], item)

        new = np.fromiter(chain.from_iterable(map(numbered, np.flatnonzero(self.lists).tolist())), np.int32)
        if FIRST in values:
            self.values = values | {
                n: values[FIRST] | values[n] if n in values else values[FIRST] for n in names
            }
        self._change(np.concatenate([self.data[:, ~is_cell], new.reshape(-1, 3).T], axis=1), self.texts)

    def keep(self, is_kept: Callable[[str], bool]) -> None:
        if not all(map(is_kept, self.predicates)):
            self._change(*(one.compress(self.rows(is_kept, one), axis=1) for one in (self.data, self.texts)))

    def release(self) -> None:
        """Give up the links and their indexes now. Memos refer to the graph, so it is not freed at once."""
        self._change(self.data[:, :0].copy(), self.texts[:, :0].copy())

    def _change(self, data: Array, texts: Array) -> None:
        self.data, self.texts = data, texts
        for index in "_outgoing", "_incoming", "_texts":
            self.__dict__.pop(index, None)

    @cached_property
    def _outgoing(self) -> _Index:
        return _Index(self.data, self.size)

    @cached_property
    def _incoming(self) -> _Index:
        links = self.links()
        return _Index(links[::-1], self.size, self.ranks[links[0]])

    @cached_property
    def _texts(self) -> _Index:
        return _Index(self.texts, self.size)

    @cached_property
    def _typed(self) -> dict[str, Array]:
        return dict(self._literals_ending(b">"))

    def _literals_ending(self, end: bytes) -> Iterator[tuple[str, Array]]:
        places, nodes = self.data[1:].compress(self.terms.literals[self.data[2]], axis=1)
        rows = np.flatnonzero(self.terms.last_bytes(nodes) == ord(end))
        rows = rows[order_by(places[rows])]
        for start, stop in sorted(runs(firsts(places[rows])), key=lambda run: rows[run[0]]):
            yield self.predicates[places[rows[start]]], distinct(nodes[rows[start:stop]])

    def _atom(self, node: int) -> Atom | None:
        if len(self.atoms) > _MOST_REMEMBERED:
            self.atoms.clear()
        return atom_of(self.terms[self._terms[node]].decode())


def by_language(language: str) -> tuple[int, str]:
    """Sorts English first, then no language, then the others."""
    return 0 if language.split("-")[0] == "en" else 2 if language else 1, language


def _spelled(item: tuple[int, Any]) -> str:
    return str(item[1])
