"""Which links a walk from an instance follows, with hubs bounded."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from heapq import nsmallest
from itertools import islice
from typing import Any, TypeAlias
from zlib import crc32

import numpy as np

from sortal.kb.encoded.arrays import Array, mask, plain
from sortal.kb.readers.rdf.classes import Classes
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.instances import instances
from sortal.kb.readers.rdf.terms import SAME_AS, TYPE

# The most parts that a case keeps by one property, and the most members of a list. Parts have to be aligned,
# which takes quadratic time.
MAX_VALUES = 200
# Values that cases share match only themselves, so a case keeps far more of them by one property.
MAX_LINKS = 10_000
# A shared neighbour with more links than this by one property is a hub in it, and they are not followed.
HUB = 25
# How many nodes' results are remembered. Those that many cases reach stay among them.
REMEMBERED = 2**14

# A property, whether its links lead to the node, and the nodes at their far ends, each with its atom.
Step: TypeAlias = tuple[str, bool, dict[int, Any]]


class Walk:
    """Makes a graph ready for walks from the instances of some classes, which are its `cases`.

    `kinds` has the place of each one's class. `mains` has the node that `owl:sameAs` has joined each node to.
    """

    def __init__(self, graph: Graph, classes: Classes, kinds: Sequence[str], keeps: Callable[[str], bool]):
        self.graph, self.classes = graph, classes
        places = instances(graph, classes, kinds)
        self.instances, nodes = places >= 0, graph.in_order(places >= 0)
        self.mains = graph.mains(self.instances) if keeps(SAME_AS) else np.arange(graph.size, dtype=np.int32)
        self.kinds = np.full(graph.size, -1, np.int32)
        self.kinds[self.mains[nodes]] = places[nodes]
        self.cases = self.kinds >= 0
        graph.join(self.mains)
        graph.number_lists(MAX_VALUES)
        graph.keep(keeps)

        held = graph.data[::2].compress(self.cases[graph.data[0]] & graph.resources[graph.data[2]], axis=1)
        links = graph.links()[::2]
        near = np.concatenate([held, links[::-1].compress(self.cases[links[1]], axis=1)], axis=1)
        # A case, a part of just one case, or a list: each is reached from its own side, never backwards.
        self.claimed = self.cases | graph.lists | _of_one(held, graph.size)
        self.parts = _of_one(near, graph.size) & ~self.cases
        self.shared = self.cases | (mask(graph.size, near[1]) & ~self.parts)
        self._cases, self._claimed, self._shared = map(plain, (self.cases, self.claimed, self.shared))
        # What the bounds left out, by property: how many links, and the nodes that have them.
        self.cut: dict[str, dict[tuple[int, bool], int]] = defaultdict(dict)
        self.priority = lru_cache(REMEMBERED)(self._priority)

    def own(self, case: int) -> Iterator[Step]:
        for predicate, values in self.graph.out(case).items():
            if len(values) > MAX_VALUES and predicate != TYPE:
                values = {end: values[end] for end in self._bounded(case, predicate, values)}
            yield predicate, False, values
        for predicate, nodes in self.graph.into(case).items():
            kept = self._bounded(case, predicate, nodes, incoming=True)
            yield predicate, True, {node: self.graph.atoms[node] for node in kept}

    def around(self, node: int) -> Iterator[Step]:
        """The steps on from a neighbour, which are the same for every case that reaches it."""
        for predicate, values in self.graph.out(node).items():
            if len(values) > HUB and predicate != TYPE:
                values = {end: values[end] for end in self._followed(node, predicate, values)}
            if values:
                yield predicate, False, values
        for predicate, nodes in self.graph.into(node).items():
            # Whatever else has a value that cases share, such as their colour, says nothing about them.
            if len(nodes) < 2 or len(list(islice(filter(self._cases.__getitem__, nodes), 2))) < 2:
                others = [other for other in nodes if not self._claimed[other]]
                if followed := others and self._followed(node, predicate, others, incoming=True):
                    yield predicate, True, {other: self.graph.atoms[other] for other in followed}

    def _followed(
        self, node: int, predicate: str, ends: Collection[int], incoming: bool = False
    ) -> Collection[int]:
        """A hub that cases share is known by its name. A part of one case is known only by its links."""
        if len(ends) <= HUB or self.parts[node]:
            return self._bounded(node, predicate, ends, incoming)
        self.cut[predicate][node, incoming] = len(ends)
        return []

    def _bounded(
        self, node: int, predicate: str, ends: Collection[int], incoming: bool = False
    ) -> Collection[int]:
        if len(ends) <= MAX_VALUES:
            return ends
        resources, terms = self.graph.resources, self.graph.terms
        parts = [end for end in ends if not self._shared[end] and resources[end]]
        cut = set(parts).difference(nsmallest(MAX_VALUES, parts, key=self.priority))
        kept = [end for end in ends if end not in cut]
        if len(kept) > MAX_LINKS:
            # A sample by hash is fair, and the same in whatever order the links came.
            sample = set(nsmallest(MAX_LINKS, kept, key=lambda end: (crc32(terms[end]), end)))
            kept = [end for end in kept if end in sample]
        if len(kept) < len(ends):
            self.cut[predicate][node, incoming] = len(ends) - len(kept)
        return kept

    def _priority(self, node: int) -> tuple[int, int, str]:
        """The best connected come first, as other cases are likeliest to share them."""
        incoming, outgoing = self.graph.into(node).values(), self.graph.out(node).values()
        return -sum(map(len, incoming)), -sum(map(len, outgoing)), str(self.graph.atoms[node])


def _of_one(pairs: Array, size: int) -> Array:
    """The nodes that are paired with exactly one case."""
    (cases, nodes), some = pairs, np.full(size, -1, np.int32)
    some[nodes] = cases
    return (some >= 0) & ~mask(size, nodes[some[nodes] != cases])
