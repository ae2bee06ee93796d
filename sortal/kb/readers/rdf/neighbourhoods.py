"""An instance as a case: the facts within some steps of it, with hubs bounded."""

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest
from typing import Any, TypeAlias

from sortal.cases import Expression, Resource
from sortal.kb.readers.rdf.graph import Edges, Graph
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import TYPE

# The most values of one property that a case keeps, and the most members of a list.
MAX_VALUES = 200
# A neighbour with more links than this by one property is a hub in it, and those links are not followed.
HUB = 25
# A case takes in no more neighbours once it has this many facts.
MAX_FACTS = 1000

# A fact, and the term at its far end.
Link: TypeAlias = tuple[Expression, Any]


class Neighbourhoods:
    def __init__(self, graph: Graph, statements: Statements, cases: Iterable[Resource], kind: str):
        self._statements, self._cases, self._common = statements, set(cases), frozenset([kind])
        self._lists = graph.number_lists(MAX_VALUES)
        self._out = graph.data
        self._in: Edges = {}
        self._links: dict[Resource, list[Link]] = {}
        for node, groups in self._out.items():
            for predicate in list(groups):
                if not statements.keeps(predicate):
                    del groups[predicate]
                    continue
                if len(groups[predicate]) > 1:
                    groups[predicate] = list(dict.fromkeys(groups[predicate]))
                if predicate != TYPE:
                    for value in groups[predicate]:
                        if type(value) is Resource:
                            self._in.setdefault(value, {}).setdefault(predicate, []).append(node)
        # A case, a part of just one case, or a list: each is reached from its own side, never backwards.
        holders = Counter(
            part
            for case in self._cases
            for part in {v for values in self._out[case].values() for v in values if type(v) is Resource}
        )
        self._claimed = self._cases | self._lists | {part for part, count in holders.items() if count == 1}

    def facts(self, case: Resource, depth: int) -> tuple[Expression, ...]:
        anchor, seen = str(case), {case}
        facts: dict[Expression, None] = {}
        frontier: list[Resource] = []

        def take(links: list[Link]) -> None:
            pending = [links]
            while pending:
                for fact, end in pending.pop():
                    if type(end) is not Resource:
                        facts[fact] = None
                    elif end != case:
                        facts[fact] = None
                        if end not in seen and end not in self._cases:
                            seen.add(end)
                            # A list is one value, so its members are no further away than it is.
                            if end in self._lists and len(facts) < MAX_FACTS:
                                pending.append(self._around(end))
                            else:
                                frontier.append(end)

        take(self._own(case, anchor))
        for _ in range(depth - 1):
            around = [(self._around(node), node) for node in frontier]
            frontier.clear()
            if len(facts) + sum(len(links) for links, _ in around) > MAX_FACTS:
                around.sort(key=lambda pair: self._priority(pair[1]))
            for links, _ in around:
                if len(facts) < MAX_FACTS:
                    take(links[:MAX_FACTS])
            if not frontier:
                break
        return tuple(facts)

    def _own(self, case: Resource, anchor: str) -> list[Link]:
        relation, links = self._statements.relation, list[Link]()
        for predicate, values in self._out[case].items():
            if predicate == TYPE:
                for fact in self._statements.of_types(anchor, values, self._common):
                    links.append((Expression((*fact[:2], anchor)) if fact[2:] == (case,) else fact, None))
                continue
            name = relation(predicate)
            for value in self._bounded(values):
                if type(value) is Resource and value == case:
                    links.append((Expression((name, anchor, anchor)), None))
                else:
                    links.append((Expression((name, anchor, value)), value))
        for predicate, nodes in self._in.get(case, {}).items():
            name = relation(predicate)
            links += [(Expression((name, node, anchor)), node) for node in self._bounded(nodes)]
        return links

    def _around(self, node: Resource) -> list[Link]:
        """What a neighbour adds, which is the same for every case that reaches it."""
        if node in self._links:
            return self._links[node]
        relation, links = self._statements.relation, list[Link]()
        for predicate, values in self._out.get(node, {}).items():
            if predicate == TYPE:
                links += [
                    (fact, fact[-1] if fact[-1] in self._cases else None)
                    for fact in self._statements.of_types(node, values)
                ]
            elif len(values) <= HUB:
                links += [(Expression((relation(predicate), node, value)), value) for value in values]
        for predicate, nodes in self._in.get(node, {}).items():
            # Whatever else has a value that cases share, such as their colour, says nothing about them.
            if len(nodes) <= HUB and len(self._cases.intersection(nodes)) < 2:
                others = (other for other in nodes if other not in self._claimed)
                links += [(Expression((relation(predicate), other, node)), other) for other in others]
        if len(links) > MAX_FACTS:
            links.sort(key=lambda link: str(link[0]))
        self._links[node] = links
        return links

    def _bounded(self, values: list[Any]) -> list[Any]:
        return values if len(values) <= MAX_VALUES else nsmallest(MAX_VALUES, values, key=self._priority)

    def _priority(self, node: Any) -> tuple[int, int, str]:
        """The best connected come first, as other cases are likeliest to share them."""
        incoming, outgoing = self._in.get(node, {}), self._out.get(node, {})
        return -sum(map(len, incoming.values())), -sum(map(len, outgoing.values())), str(node)
