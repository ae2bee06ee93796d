"""How many members of each concept hold each statement."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TypeVar

from sortal.cases import Case, Constant, Vocabulary
from sortal.hierarchy import Hierarchy
from sortal.reasoners.explanation.statements import Statements

T = TypeVar("T")

# Up to this many cases, all are read. Above it, each concept has a share, and never under `FEWEST_READ`.
MOST_READ = 2000
FEWEST_READ = 24


class Census:
    """Counts statements in the members themselves, as a generalization cannot say what holds unaligned."""

    def __init__(self, hierarchy: Hierarchy, cases: Mapping[str, Case]):
        self.hierarchy = hierarchy
        self.children = hierarchy.children()
        homes: dict[str, list[tuple[float, str]]] = defaultdict(list)
        for name in hierarchy.members:
            for place in hierarchy.places(name):
                homes[place.concept].append((-place.similarity, name))

        first = next(iter(hierarchy.members), None)
        self.statements = Statements(Vocabulary() if first is None else cases[first].vocabulary)
        self.said: dict[str, frozenset[str]] = {}
        self.counts: dict[str, dict[str, float]] = {}
        self.sizes: dict[str, int] = {}
        # The members that were read: each concept's own, the most similar first, then those below it.
        self.read: dict[str, list[str]] = {}
        for id in reversed(hierarchy.concepts):
            own = [name for _, name in sorted(homes[id])]
            read = spread(own, max(FEWEST_READ, MOST_READ * len(own) // max(len(hierarchy.members), 1)))
            self.said |= {name: self.statements.of(cases[name]) for name in read}
            found = Counter(chain.from_iterable(map(self.said.__getitem__, read)))
            counts: dict[str, float] = {text: n * len(own) / len(read) for text, n in found.items()}
            self.sizes[id] = len(own)
            for child in self.children[id]:
                self.sizes[id] += self.sizes[child]
                read += spread(self.read[child], MOST_READ // 4)
                for text, count in self.counts[child].items():
                    counts[text] = counts.get(text, 0) + count
            self.counts[id], self.read[id] = counts, read
            if len(read) < self.sizes[id]:
                self._make_exact(id)

    def probability(self, id: str, text: str) -> float:
        return min(self.counts[id].get(text, 0) / (self.sizes[id] or 1), 1.0)

    def elsewhere(self, id: str, text: str, within: str | None) -> float:
        """A statement's probability among the members of a superordinate that are not the concept's."""
        if within is None or self.sizes[within] == self.sizes[id]:
            return 0.0
        count = self.counts[within].get(text, 0) - self.counts[id].get(text, 0)
        return min(max(count / (self.sizes[within] - self.sizes[id]), 0.0), 1.0)

    def _make_exact(self, id: str) -> None:
        """What is said of the anchor and a constant needs no alignment, so its count is known."""
        generalization = self.hierarchy.concepts[id].generalization
        if generalization is None or generalization.anchor is None or generalization.size != self.sizes[id]:
            return
        for fact, count in generalization.counted():
            if fact[1:2] == (generalization.anchor,) and (len(fact) == 2 or _is_value(fact[2:])):
                text = self.statements.wording.phrase(fact, generalization.anchor)
                if text in self.statements.said_of("", generalization.anchor, fact):
                    self.counts[id][text] = count


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most so many items, evenly spaced from the first to the last.

    >>> spread(range(11), 3)
    [0, 5, 10]
    """
    if len(items) <= most:
        return list(items)
    return [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]


def _is_value(terms: tuple[object, ...]) -> bool:
    return len(terms) == 1 and isinstance(terms[0], Constant)
