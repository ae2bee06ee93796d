"""An instance as a case: the facts within some steps of it, with hubs bounded."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from heapq import nsmallest
from typing import Any, TypeAlias

from sortal.cases import Expression, Resource
from sortal.kb.readers.rdf.graph import Edges, Graph
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import TYPE
from sortal.wording import counted

# The most parts that a case keeps by one property, and the most members of a list. Parts have to be aligned,
# which takes quadratic time. Values that cases share match only themselves, so all of them are kept.
MAX_VALUES = 200
# A shared neighbour with more links than this by one property is a hub in it, and they are not followed.
HUB = 25
# A case takes in no more neighbours once they have given it this many facts.
MAX_FACTS = 1000

# A fact, and the term at its far end.
Link: TypeAlias = tuple[Expression, Any]


class Neighbourhoods:
    def __init__(self, graph: Graph, statements: Statements, cases: Iterable[Resource], kinds: Iterable[str]):
        self._statements, self._cases, self._common = statements, set(cases), frozenset(kinds)
        self._lists = graph.number_lists(MAX_VALUES)
        self._out, self._texts = graph.data, graph.texts
        # What the bounds left out, by property: how many links, and the nodes that have them.
        self._cut: dict[str, dict[tuple[Resource, bool], int]] = defaultdict(dict)
        self._crowded, self._long_lists = 0, graph.long_lists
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
        holders, neighbours = Counter[Resource](), Counter[Resource]()
        for case in self._cases:
            ends = {v for values in self._out[case].values() for v in values if type(v) is Resource}
            holders.update(ends)
            neighbours.update(ends.union(*self._in.get(case, {}).values()))
        self._claimed = self._cases | self._lists | {part for part, count in holders.items() if count == 1}
        self._parts = {node for node, count in neighbours.items() if count == 1} - self._cases
        self._shared = self._cases | (neighbours.keys() - self._parts)

    def facts(self, case: Resource, depth: int) -> tuple[Expression, ...]:
        anchor, seen = str(case), {case}
        facts: dict[Expression, None] = {}
        frontier: list[Resource] = []
        own = self._own(case, anchor)
        room, is_crowded = len(own) + MAX_FACTS, False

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
                            if end in self._lists and len(facts) < room:
                                pending.append(self._around(end))
                            else:
                                frontier.append(end)

        take(own)
        for _ in range(depth - 1):
            around = [(self._around(node), node) for node in frontier]
            frontier.clear()
            if len(facts) + sum(len(links) for links, _ in around) > room:
                around.sort(key=lambda pair: self._priority(pair[1]))
            for links, _ in around:
                taken = links[:MAX_FACTS] if len(facts) < room else []
                is_crowded = is_crowded or len(taken) < len(links)
                take(taken)
            if not frontier:
                break
        self._crowded += is_crowded
        return tuple(facts)

    def left_out(self, label: Callable[[str], str]) -> Iterator[str]:
        """What the bounds have cut from the cases so far, in words."""
        if self._cut:
            totals = Counter({predicate: sum(cut.values()) for predicate, cut in sorted(self._cut.items())})
            nodes = {node for cut in self._cut.values() for node, _ in cut}
            most = ", ".join(f"{label(predicate)} ({count:,})" for predicate, count in totals.most_common(3))
            yield f"{counted(totals.total(), 'link')} of {counted(len(nodes), 'hub')}, chiefly by {most}"
        if self._crowded:
            yield f"the neighbours' facts past {MAX_FACTS:,} in {counted(self._crowded, 'case')}"
        if self._long_lists:
            yield f"the members past {MAX_VALUES} of {counted(self._long_lists, 'list')}"

    def _own(self, case: Resource, anchor: str) -> list[Link]:
        relation, links = self._statements.relation, list[Link]()
        for predicate, values in self._out[case].items():
            if predicate == TYPE:
                for fact in self._statements.of_types(anchor, values, self._common):
                    links.append((Expression((*fact[:2], anchor)) if fact[2:] == (case,) else fact, None))
                continue
            name = relation(predicate)
            for value in self._bounded(case, predicate, values):
                if type(value) is Resource and value == case:
                    links.append((Expression((name, anchor, anchor)), None))
                else:
                    links.append((Expression((name, anchor, value)), value))
        for predicate, nodes in self._in.get(case, {}).items():
            name = relation(predicate)
            kept = self._bounded(case, predicate, nodes, incoming=True)
            links += [(Expression((name, node, anchor)), node) for node in kept]
        for predicate, text in self._texts(case):
            if self._statements.keeps(predicate):
                links.append((Expression((relation(predicate), anchor, text)), None))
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
            else:
                followed = self._followed(node, predicate, values)
                links += [(Expression((relation(predicate), node, value)), value) for value in followed]
        for predicate, nodes in self._in.get(node, {}).items():
            # Whatever else has a value that cases share, such as their colour, says nothing about them.
            if len(self._cases.intersection(nodes)) < 2:
                others = [other for other in nodes if other not in self._claimed]
                others = self._followed(node, predicate, others, incoming=True)
                links += [(Expression((relation(predicate), other, node)), other) for other in others]
        if len(links) > MAX_FACTS:
            links.sort(key=lambda link: str(link[0]))
        # A part that only its case leads to is not asked for again.
        if node not in self._claimed or sum(map(len, self._in.get(node, {}).values())) > 1:
            self._links[node] = links
        return links

    def _followed(self, node: Resource, predicate: str, ends: list[Any], incoming: bool = False) -> list[Any]:
        """A hub that cases share is known by its name. A part of one case is known only by its links."""
        if len(ends) <= HUB or node in self._parts:
            return self._bounded(node, predicate, ends, incoming)
        self._cut[predicate][node, incoming] = len(ends)
        return []

    def _bounded(self, node: Resource, predicate: str, ends: list[Any], incoming: bool = False) -> list[Any]:
        if len(ends) <= MAX_VALUES:
            return ends
        parts = [end for end in ends if type(end) is Resource and end not in self._shared]
        cut = set(parts).difference(nsmallest(MAX_VALUES, parts, key=self._priority))
        if cut:
            self._cut[predicate][node, incoming] = len(cut)
        return [end for end in ends if type(end) is not Resource or end not in cut]

    def _priority(self, node: Any) -> tuple[int, int, str]:
        """The best connected come first, as other cases are likeliest to share them."""
        incoming, outgoing = self._in.get(node, {}), self._out.get(node, {})
        return -sum(map(len, incoming.values())), -sum(map(len, outgoing.values())), str(node)
