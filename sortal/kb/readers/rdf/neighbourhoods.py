"""An instance as a case: the facts within some steps of it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

from sortal.cases import Case, Expression, Resource
from sortal.kb.encoded.arrays import plain
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import TYPE
from sortal.kb.readers.rdf.walks import MAX_VALUES, REMEMBERED, Walk
from sortal.kb.readers.reading import Reading
from sortal.wording import counted

# A case takes in no more neighbours once they have given it this many facts.
MAX_FACTS = 1000

# A fact, and the node at its far end if that is a resource.
Link: TypeAlias = tuple[Expression, int | None]


class Neighbourhoods:
    """Those of the instances of some classes, in the graph of some statements."""

    def __init__(self, statements: Statements, kinds: Sequence[str], reading: Reading):
        self.statements, self.kinds, self._reading = statements, kinds, reading
        self._graph, self._common = statements.graph, frozenset(kinds)
        self.walk = Walk(self._graph, statements.classes, kinds, statements.keeps)
        statements.share_labels(self.walk.mains)
        self._cases = plain(self.walk.cases)
        self._lists, self._crowded = plain(self._graph.lists), 0
        self._around = lru_cache(REMEMBERED)(self._links)
        self._node = lru_cache(REMEMBERED)(self._graph.node)

    def cases(self, nodes: Iterable[int], depth: int) -> Iterator[Case]:
        """The reading notes the class of each."""
        reading, places = self._reading, plain(self.walk.kinds)
        for node in nodes:
            name = str(self._graph.atoms[node])
            reading.classes[name] = self.kinds[places[node]]
            yield Case(name, self._facts(node, name, depth), reading.vocabulary, name, iri_of(name))

    def left_out(self) -> Iterator[str]:
        """What the bounds have cut from the cases so far, in words."""
        if cuts := self.walk.cut:
            totals = Counter({predicate: sum(cut.values()) for predicate, cut in sorted(cuts.items())})
            nodes, label = {node for cut in cuts.values() for node, _ in cut}, self._reading.vocabulary.label
            most = ", ".join(f"{label(predicate)} ({count:,})" for predicate, count in totals.most_common(3))
            yield f"{counted(totals.total(), 'link')} of {counted(len(nodes), 'hub')}, chiefly by {most}"
        if self._crowded:
            yield f"the neighbours' facts past {MAX_FACTS:,} in {counted(self._crowded, 'case')}"
        if self._graph.long_lists:
            yield f"the members past {MAX_VALUES} of {counted(self._graph.long_lists, 'list')}"

    def _facts(self, case: int, anchor: str, depth: int) -> tuple[Expression, ...]:
        seen, cases, lists = {case}, self._cases, self._lists
        facts: dict[Expression, None] = {}
        frontier: list[int] = []
        own = self._own(case, anchor)
        room, is_crowded = len(own) + MAX_FACTS, False

        def take(links: list[Link]) -> None:
            while links:
                heads: list[int] = []
                for fact, end in links:
                    if end != case:
                        facts[fact] = None
                        if end is not None and end not in seen and not cases[end]:
                            seen.add(end)
                            (heads if lists[end] else frontier).append(end)
                if not heads or len(facts) >= room:
                    frontier.extend(heads)
                    break
                # A list is one value, so its members are no further away than it is.
                links = [link for head in reversed(heads) for link in self._around(head)]

        take(own)
        for _ in range(depth - 1):
            around = [(self._around(node), node) for node in frontier]
            frontier.clear()
            if len(facts) + sum(len(links) for links, _ in around) <= room:
                take([link for links, _ in around for link in links])
            else:
                for links, _ in sorted(around, key=lambda pair: self.walk.priority(pair[1])):
                    taken = links[:MAX_FACTS] if len(facts) < room else []
                    is_crowded = is_crowded or len(taken) < len(links)
                    take(taken)
            if not frontier:
                break
        self._crowded += is_crowded
        return tuple(facts)

    def _own(self, case: int, anchor: str) -> list[Link]:
        relation, links = self.statements.relation, list[Link]()
        for predicate, incoming, ends in self.walk.own(case):
            if predicate == TYPE:
                for fact in self.statements.of_types(anchor, ends.values(), self._common):
                    links.append((Expression((*fact[:2], anchor)) if fact[2:] == (anchor,) else fact, None))
                continue
            name = relation(predicate)
            for end, value in ends.items():
                if end == case:
                    links.append((Expression((name, anchor, anchor)), case if incoming else None))
                elif incoming:
                    links.append((Expression((name, value, anchor)), end))
                else:
                    links.append(
                        (Expression((name, anchor, value)), end if type(value) is Resource else None)
                    )
        links += [(Expression((relation(p), anchor, text)), None) for p, text in self._graph.texts_of(case)]
        return links

    def _links(self, node: int) -> list[Link]:
        """What a neighbour adds."""
        relation, atom, links = self.statements.relation, self._graph.atoms[node], list[Link]()
        for predicate, incoming, ends in self.walk.around(node):
            if predicate == TYPE:
                links += [(fact, self._case(fact)) for fact in self.statements.of_types(atom, ends.values())]
                continue
            name = relation(predicate)
            for end, value in ends.items():
                fact = Expression((name, value, atom) if incoming else (name, atom, value))
                links.append((fact, end if type(value) is Resource else None))
        if len(links) > MAX_FACTS:
            links.sort(key=lambda link: str(link[0]))
        return links

    def _case(self, inherited: Expression) -> int | None:
        """The case that is an inherited value, if it is one."""
        is_resource = len(inherited) == 3 and type(inherited[2]) is Resource
        return node if is_resource and self._cases[node := self._node(inherited[2])] else None


def iri_of(name: str) -> str | None:
    return None if name.startswith("_:") else name
