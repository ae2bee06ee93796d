"""What a `Scheme` has to know of all the cases. The surveys of their parts add up to that of the whole."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from sortal.cases import Case, Constant, Expression, Resource, Vocabulary
from sortal.described import SOMETHING, THIS

# Once the parts have shown this many different values of a property, it is judged by those.
MOST_VALUES = 50_000

EPOCH = datetime(1970, 1, 1)


class Survey:
    def __init__(self, cases: Iterable[Case] = ()):
        """One pass over the cases, which need not be held in memory."""
        self.total, self.declared = 0, Vocabulary()
        self.quantities: dict[str, Any] = defaultdict(partial(array, "d"))
        self.values: dict[str, Counter[str]] = defaultdict(Counter)
        # A neighbour's value counts once, however many cases reach it.
        self.of_neighbours: dict[str, set[Expression]] = defaultdict(set)
        # The properties that hold dates, that describe parts, and that lead to other things.
        self.dates, self.of_parts, self.to_resources = set[str](), set[str](), set[str]()
        # How many cases have each link.
        self.linked: Counter[str] = Counter()
        mentions: Counter[str] = Counter()
        for case in cases:
            self.total += 1
            if not is_plain(case):
                self.declared = case.vocabulary
                if resources := self._note(case):
                    mentions.update(resources)
                    self.linked.update({link[0] for link in own_links(case)})
        # The resources that any case mentions, and that several do.
        self.mentioned = set(map(str, mentions))
        self.shared = {str(name) for name, count in mentions.items() if count > 1}

    def add(self, other: Survey) -> None:
        self.total += other.total
        self.declared = other.declared or self.declared
        for name, quantities in other.quantities.items():
            self.quantities[name] += quantities
        for name, values in other.values.items():
            if len(self.values[name]) < MOST_VALUES:
                self.values[name].update(values)
        for name, facts in other.of_neighbours.items():
            if len(self.of_neighbours[name]) < MOST_VALUES:
                self.of_neighbours[name] |= facts
        self.dates |= other.dates
        self.of_parts |= other.of_parts
        self.to_resources |= other.to_resources
        self.linked += other.linked
        self.shared |= other.shared | (other.mentioned & self.mentioned)
        self.mentioned |= other.mentioned

    def count_neighbours(self) -> None:
        """Put the neighbours' values with the others, once all parts are in."""
        while self.of_neighbours:
            for fact in self.of_neighbours.popitem()[1]:
                self._count(fact[0], fact[-1])

    def _note(self, case: Case) -> set[Any]:
        """Count a case's values, and give the resources that it mentions."""
        anchor, seen = case.anchor, set()
        resources: set[Any] = {case.iri} if case.iri else set()
        for fact in case.facts:
            kind = type(value := fact[-1])
            if len(fact) != 3 or fact[1] != anchor or kind is Resource or kind is Expression:
                resources.update([atom for atom in fact.atoms() if type(atom) is Resource])
                if kind is Resource or kind is str:
                    self.to_resources.add(fact[0])
                if kind in (Resource, str, Expression):
                    continue
                if type(fact[1]) is Resource or fact[0] in seen:
                    self.of_parts.add(fact[0])
                seen.add(fact[0])
                if type(fact[1]) is Resource:
                    self.of_neighbours[fact[0]].add(fact)
                    continue
            self._count(fact[0], value)
        return resources

    def _count(self, functor: str, value: Any) -> None:
        if type(value) is Constant:
            self.values[functor][value] += 1
        elif isinstance(value, float):
            self.quantities[functor].append(value)
        elif isinstance(value, datetime):
            self.quantities[functor].append(magnitude_of(value))
            self.dates.add(functor)


def is_plain(case: Case) -> bool:
    """Whether it has only entities inside, as in predicate calculus, so that no scheme bears on it."""
    if case.anchor is not None:
        return False
    facts: Sequence[Expression] = case.facts
    while facts:
        terms = [term for fact in facts for term in fact if type(term) is not str]
        if not {Expression}.issuperset(map(type, terms)):
            return False
        facts = terms
    return True


def naive(moment: datetime) -> datetime:
    """A moment in UTC, without its time zone, so that any two can be compared."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def own_links(case: Case) -> Iterator[tuple[str, str, str]]:
    """The anchor's links, with SOMETHING at the other end. A value such as "Air or Land" counts as one."""
    for fact in case.facts:
        if len(fact) == 3:
            if isinstance(fact[2], Constant) and fact[1] == case.anchor:
                yield fact[0], THIS, SOMETHING
            elif type(fact[1]) is Resource and type(fact[2]) is str and fact[2] == case.anchor:
                yield fact[0], SOMETHING, THIS


def magnitude_of(value: float | datetime) -> float:
    """A number as it is, and a date as days since 1970."""
    return (naive(value) - EPOCH) / timedelta(days=1) if isinstance(value, datetime) else value
