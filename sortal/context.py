"""What a case is by its surroundings: its roles, the paths that lead from it, and its place among others."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from operator import contains
from typing import Any, TypeAlias

from sortal.cases import Case, Constant, Expression, Resource
from sortal.described import NEAR, SOMETHING, THAT, THIS, Word, linked

# A predicate, and the place that a case has in it: 1 or 2 in a relation, and 0 for an attribute.
Role: TypeAlias = tuple[str, int]

# How many landmarks a case is said to be near.
NEAREST = 3


@dataclass
class Context:
    """What is known of the cases that other cases link to. It is kept with a hierarchy's scheme."""

    roles: dict[str, frozenset[Role]] = field(default_factory=dict)
    telling: dict[Role, list[Role]] = field(default_factory=dict)
    landmarks: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Cases share these facts as objects, which makes them quick to compile.
        self._facts: dict[tuple[Any, ...], Expression] = {}
        self._paths: dict[tuple[Role, frozenset[Role]], list[Expression]] = {}

    def around(self, case: Case) -> Iterator[Expression]:
        """A raw case's roles, those of the cases that it links to, and the landmarks that it is near."""
        in_graph, links = is_instance(case), list(links_of(case.facts, case.anchor))
        # An empty cell of a table says nothing of what a row is, but a property that an instance lacks does.
        for functor, place in {role for role, end in links if role[1] and (in_graph or _is_node(end))}:
            yield self._fact(functor, place == 1, THIS, SOMETHING)
        others = [(role, end) for role, end in links if type(end) is Resource and end in self.roles]
        for link, roles in {(role, self.roles[end]) for role, end in others}:
            yield from self._through(link, roles)
        near = self.landmarks.get(case.name)
        if near is None:
            votes = Counter(mark for _, end in others for mark in self.landmarks.get(end, ()))
            near = sorted(votes, key=lambda mark: (-votes[mark], mark))[:NEAREST]
        yield from (self._fact(NEAR, True, THIS, Resource(mark)) for mark in near)

    def summarized(self, facts: Sequence[Expression]) -> tuple[Expression, ...]:
        """A described case's facts, with what they say of its parts and neighbours said of the case itself.

        Two orders are then alike in having a line for one product, however many lines they have. What is
        said of a constant is the same in every case that mentions it, so only its summary is kept.
        """
        if all(map(contains, facts, repeat(THIS))):
            return tuple(facts)
        kept, far = [], defaultdict(list)
        for fact in facts:
            if THIS in fact or len(fact) > 3 or Expression in map(type, fact):
                kept.append(fact)
                continue
            for end in filter(_is_node, fact[1:]):
                far[end].append(fact)
            if str in map(type, fact[1:]) and type(fact[-1]) is not Word:
                kept.append(fact)
        if not far:
            return tuple(facts)
        links = [(role, end) for role, end in links_of(kept, THIS) if _is_node(end) and end in far]
        depths = {end: 1 for _, end in links}
        order = list(depths)
        for node in order:
            for _, end in links_of(far[node], node):
                if _is_node(end) and end not in depths:
                    depths[end] = depths[node] + 1
                    order.append(end)
        said: dict[Any, set[Expression]] = {}
        for node in reversed(order):
            found = said[node] = set()
            for (functor, place), end in links_of(far[node], node):
                if not place:
                    found.add(Expression((functor, THAT)))
                    continue
                ends = [end] if isinstance(end, Constant) else []
                if _is_node(end):
                    ends += [SOMETHING, *(said[end] if depths[end] > depths[node] else ())]
                    # Whatever else leads to the same thing tells of that thing, not of this case.
                    ends = ends if place == 1 or depths[node] == 1 else []
                found.update([self._fact(functor, place == 1, THAT, one) for one in ends])
        paths = {(role, description) for role, end in links for description in said[end]}
        return (*kept, *[self._fact(functor, place == 1, THIS, end) for (functor, place), end in paths])

    def to_json(self) -> dict[str, Any]:
        """Each case has the number of its set of roles and those of its landmarks, as cases may be many."""
        kinds = {roles: str(n) for n, roles in enumerate(sorted(set(self.roles.values()), key=sorted))}
        marks = {mark: str(n) for n, mark in enumerate(sorted(set().union(*self.landmarks.values())))}
        return {
            "kinds": {number: sorted(map(list, roles)) for roles, number in kinds.items()},
            "marks": marks,
            "cases": {
                name: " ".join([kinds[roles], *map(marks.__getitem__, self.landmarks.get(name, ()))])
                for name, roles in self.roles.items()
            },
            "telling": [[list(link), list(map(list, roles))] for link, roles in self.telling.items()],
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Context:
        found = cls(telling={tuple(link): list(map(tuple, some)) for link, some in saved["telling"]})
        if "landmarks" in saved:
            # Some files of format 2 have everything spelled out.
            for some, names in saved["roles"]:
                found.roles |= dict.fromkeys(names, frozenset(map(tuple, some)))
            return replace(found, landmarks=saved["landmarks"])
        kinds = {number: frozenset(map(tuple, some)) for number, some in saved["kinds"].items()}
        # A landmark that was removed from the knowledge base has no name any more.
        marks = {number: mark for mark, number in saved["marks"].items()}
        for name, numbers in saved["cases"].items():
            kind, *near = numbers.split()
            found.roles[name], found.landmarks[name] = kinds[kind], [marks[n] for n in near if n in marks]
        return found

    def _fact(self, functor: str, forward: bool, start: str, end: Any) -> Expression:
        key = functor, forward, start, end, type(end)
        return self._facts.get(key) or self._facts.setdefault(key, linked(functor, forward, start, end))

    def _through(self, link: Role, roles: frozenset[Role]) -> list[Expression]:
        if (link, roles) not in self._paths:
            descriptions = (
                linked(functor, place == 1, THAT, SOMETHING) if place else Expression((functor, THAT))
                for functor, place in filter(roles.__contains__, self.telling.get(link, ()))
            )
            self._paths[link, roles] = [self._fact(link[0], link[1] == 1, THIS, end) for end in descriptions]
        return self._paths[link, roles]


def is_instance(case: Case) -> bool:
    """Whether a case is a node of a graph, rather than a row or a story."""
    return case.anchor is not None and (case.iri is not None or case.name.startswith("_:"))


def _is_node(term: Any) -> bool:
    return type(term) is str or (type(term) is Resource and term != SOMETHING)


def links_of(facts: Iterable[Expression], node: str | None) -> Iterator[tuple[Role, Any]]:
    """The roles that a node has in some facts, each with what is at the other end."""
    for fact in facts:
        if len(fact) == 2 and fact[1] == node:
            yield (fact[0], 0), None
        elif len(fact) == 3 and fact[1] == node:
            yield (fact[0], 1), fact[2]
        elif len(fact) == 3 and fact[2] == node and type(fact[2]) is not Constant:
            yield (fact[0], 2), fact[1]
