"""What a case is by its surroundings: its roles, the paths that lead from it, and its place among others."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any, TypeAlias

from sortal.cases import Case, Constant, Expression, Resource
from sortal.described import NEAR, SOMETHING, THAT, THIS, Word, linked

# A predicate, and the place that a case has in it: 1 or 2 in a relation, and 0 for an attribute.
Role: TypeAlias = tuple[str, int]

# Every role of a linked case is a statement, so each link keeps only those that best tell its ends apart.
MOST_TELLING = 8
# How many landmarks a case is said to be near, and how many links away they can be.
NEAREST = 3
FARTHEST = 10
# A landmark that fewer cases are near, as in one small family, would be no more than their name.
FEWEST_NEAR = 10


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

    @classmethod
    def fit(cls, cases: Iterable[Case]) -> Context:
        graph = {case.name: case for case in cases if is_instance(case)}
        own: dict[str, frozenset[Role]] = {}
        distinct = cache(lambda roles: roles)
        ends: dict[Role, set[str]] = defaultdict(set)
        neighbours: dict[str, set[str]] = defaultdict(set)
        for name, case in graph.items():
            links = list(_links(case.facts, case.anchor))
            own[name] = distinct(frozenset(role for role, _ in links))
            for role, end in links:
                if type(end) is Resource and end in graph:
                    ends[role].add(str(end))
                    neighbours[name].add(str(end))
                    neighbours[str(end)].add(name)
        telling = {}
        for link, some in sorted(ends.items()):
            counts = Counter(chain.from_iterable(map(own.__getitem__, some)))
            ranked = sorted((abs(2 * n - len(some)), role) for role, n in counts.items() if n < len(some))
            telling[link] = [role for _, role in ranked[:MOST_TELLING]]
        return cls({name: own[name] for name in sorted(neighbours)}, telling, _landmarks(neighbours))

    def around(self, case: Case) -> Iterator[Expression]:
        """A raw case's roles, those of the cases that it links to, and the landmarks that it is near."""
        in_graph, links = is_instance(case), list(_links(case.facts, case.anchor))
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
        if all(THIS in fact for fact in facts):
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
        links = [(role, end) for role, end in _links(kept, THIS) if _is_node(end) and end in far]
        depths = {end: 1 for _, end in links}
        order = list(depths)
        for node in order:
            for _, end in _links(far[node], node):
                if _is_node(end) and end not in depths:
                    depths[end] = depths[node] + 1
                    order.append(end)
        said: dict[Any, set[Expression]] = {}
        for node in reversed(order):
            found = said[node] = set()
            for (functor, place), end in _links(far[node], node):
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
        holders = defaultdict(list)
        for name, roles in self.roles.items():
            holders[roles].append(name)
        return {
            "roles": [[sorted(map(list, roles)), names] for roles, names in holders.items()],
            "telling": [[list(link), list(map(list, roles))] for link, roles in self.telling.items()],
            "landmarks": self.landmarks,
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Context:
        roles: dict[str, frozenset[Role]] = {}
        for some, names in saved["roles"]:
            roles |= dict.fromkeys(names, frozenset(map(tuple, some)))
        telling = {tuple(link): list(map(tuple, some)) for link, some in saved["telling"]}
        return cls(dict(sorted(roles.items())), telling, saved["landmarks"])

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


def _links(facts: Iterable[Expression], node: str | None) -> Iterator[tuple[Role, Any]]:
    """The roles that a node has in some facts, each with what is at the other end."""
    for fact in facts:
        if len(fact) == 2 and fact[1] == node:
            yield (fact[0], 0), None
        elif len(fact) == 3 and fact[1] == node:
            yield (fact[0], 1), fact[2]
        elif len(fact) == 3 and fact[2] == node and type(fact[2]) is not Constant:
            yield (fact[0], 2), fact[1]


def _landmarks(neighbours: Mapping[str, set[str]]) -> dict[str, list[str]]:
    """For each linked case, the landmarks from which a short random walk most often reaches it.

    Landmarks are the best-linked cases that are not each other's neighbours: about 2√n of n.
    """
    names, chosen, covered = sorted(neighbours), list[int](), set[str]()
    for number in sorted(range(len(names)), key=lambda number: -len(neighbours[names[number]])):
        if len(chosen) < 2 * math.isqrt(len(names)) and names[number] not in covered:
            chosen.append(number)
            covered |= neighbours[names[number]]
    if len(chosen) <= NEAREST:
        return {}

    import numpy as np
    from scipy.sparse import csr_array

    def strongest(matrix: csr_array, count: int) -> csr_array:
        matrix.sort_indices()
        rows = np.repeat(np.arange(len(names)), np.diff(matrix.indptr))
        order = np.lexsort((-matrix.data.round(12), rows))
        kept = order[np.arange(len(rows)) - matrix.indptr[rows] < count]
        return csr_array((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)

    numbers = {name: number for number, name in enumerate(names)}
    ends = [sorted(numbers[other] for other in {name, *neighbours[name]}) for name in names]
    degrees = np.array(list(map(len, ends)))
    walk = csr_array((np.repeat(1 / degrees, degrees), list(chain(*ends)), np.append(0, degrees.cumsum())))
    reached = starts = csr_array(
        (np.ones(len(chosen)), (chosen, range(len(chosen)))), (len(names), len(chosen))
    )
    for _ in range(FARTHEST):
        reached = strongest(walk @ reached + starts / FARTHEST, 3 * NEAREST)
    near = strongest(reached, NEAREST)
    near.data *= np.bincount(near.indices)[near.indices] >= FEWEST_NEAR
    near.eliminate_zeros()
    marks = np.split(np.array(chosen)[near.indices], near.indptr[1:-1])
    return {name: [names[mark] for mark in some] for name, some in zip(names, marks, strict=True)}
