"""From a described case's facts to all the statements that are true of it."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, combinations, product, starmap
from typing import Any

from sortal.cases import Case, Expression, Resource, Vocabulary
from sortal.described import NEAR, SOMETHING, THIS, is_description
from sortal.statements import ANYTHING, Pattern, Statement, Step, form_of

# The counts that a statement may give: "3+ cubes" says that a case has at least three.
TALLIES = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
# The patterns of one fact multiply with its entities' attributes. Past this many, fewer are combined.
MOST_PATTERNS = 256


class Observer:
    """Numbers the statements that it meets, so that a case is a set of numbers.

    >>> tower = Case.of("t", [["on", "a", "b"], ["cube", "a"]])
    >>> for statement in sorted(Observer(tower.vocabulary).statements_of(tower)):
    ...     print(statement.end)
    ('fact', 'on', ('thing',), ('thing',))
    ('fact', 'on', ('thing', 'cube'), ('thing',))
    ('thing', 'cube')
    """

    def __init__(self, vocabulary: Vocabulary, asked: Sequence[Statement] | None = None):
        """If only some statements are `asked` about, they are numbered first and others may be passed by."""
        self.vocabulary = vocabulary
        self.statements: list[Statement] = []
        # The statements that cases make of the other cases that they link to, by their numbers.
        self.summaries: set[int] = set()
        self._numbers: dict[Statement, int] = {}
        # The statements of each fact about the anchor and a value, as such facts recur in many cases.
        self._values: dict[Expression, tuple[int, ...]] = {}
        # Likewise each link between the anchor and a shared resource.
        self._links: dict[Expression, tuple[Step, Resource]] = {}
        self._ends = lru_cache(maxsize=None, typed=True)(self._end)
        self._through = cache(self._prefixed)
        self._known = cache(lambda step: self.number(Statement((step,), "known")))
        self._tallies = cache(self._tallied)
        self._relations = cache(self._relation)
        self._joins = cache(lambda *roles: self._numbered([("join", *roles)]))
        self._asked = None if asked is None else {one.end for one in asked if one.form == "pattern"}
        self._named = None if asked is None else {name for one in asked for name in one.names()}
        for statement in asked or ():
            self.number(statement)

    def statements_of(self, case: Case) -> set[Statement]:
        return {self.statements[number] for number in self.numbers_of(case)}

    def numbers_of(self, case: Case) -> set[int]:
        if case.anchor is None:
            return self._counted(self._patterns(case.facts))
        known = list(map(self._values.get, case.facts))
        found = set(chain.from_iterable(filter(None, known)))
        if None not in known:
            return found
        anchor, loose = case.anchor, []
        links: list[tuple[Step, Any]] = []
        around: dict[Any, list[Expression]] = defaultdict(list)
        for fact in [fact for fact, numbers in zip(case.facts, known, strict=True) if numbers is None]:
            if link := self._links.get(fact):
                links.append(link)
            elif any(map(is_description, fact)):
                self._values[fact] = self._summary(fact)
                found.update(self._values[fact])
            elif not 1 < len(fact) < 4 or Expression in map(type, fact):
                loose.append(fact)
            elif fact[1] == anchor and (len(fact) == 2 or not _is_node(fact[2])):
                self._values[fact] = self._ends(fact[0], True, *fact[2:])
                found.update(self._values[fact])
            elif fact[1] == fact[-1] == anchor and case.iri:
                links += [(Step(fact[0], forward), Resource(case.iri)) for forward in (True, False)]
            elif (forward := fact[1] == anchor) or (fact[-1] == anchor and type(fact[-1]) is str):
                links.append((Step(fact[0], forward), fact[2 if forward else 1]))
                if type(links[-1][1]) is Resource:
                    self._links[fact] = links[-1]
            else:
                around[fact[1]].append(fact)
        # A link to SOMETHING with no other end is to a literal, though its value may not be learned from.
        ended = {step for step, node in links if node != SOMETHING}
        found.update(self._known(step) for step, _ in links if step.forward and step not in ended)
        links = [(step, node) for step, node in links if node != SOMETHING]
        return found | self._counted(
            chain(self._linked(links, around), self._patterns(loose) if loose else ())
        )

    def number(self, statement: Statement) -> int:
        number = self._numbers.setdefault(statement, len(self.statements))
        if number == len(self.statements):
            self.statements.append(statement)
        return number

    def _counted(self, numbers: Iterable[int]) -> set[int]:
        """These statements, and those that say how often the repeated ones hold."""
        counts = Counter(numbers)
        return set(counts).union(*[self._tallies(number, n) for number, n in counts.items() if n > 1])

    def _end(self, functor: str, forward: bool, end: Any = None) -> tuple[int, ...]:
        """The statements of an attribute, or of a link to an `end`."""
        if end is None:
            return (self.number(Statement((), "class", str(functor))),)
        path = (Step(str(functor), forward),)
        said = [] if functor == NEAR else [Statement(path, "some" if _is_node(end) else "known")]
        if type(end) is not str and end != SOMETHING:
            said.append(Statement(path, form_of(end), str(end)))
        return tuple(map(self.number, said))

    def _summary(self, fact: Expression) -> tuple[int, ...]:
        """The statement of a fact that describes another case: (child this (child that something))."""
        number = self.number(Statement.said_by(fact))
        self.summaries.add(number)
        return (number,)

    def _linked(self, links: list[tuple[Step, Any]], around: dict[Any, list[Expression]]) -> Iterator[int]:
        """The statements that begin with a link, once for each neighbour that they are true of.

        After the first step only forward links count, since a case holds few of its neighbours' others.
        """
        levels = {node: 1 for _, node in links}
        order = [node for node in levels if node in around]
        for node in order:
            for end in (fact[-1] for fact in around[node]):
                if end in around and end not in levels and _is_node(end):
                    levels[end] = levels[node] + 1
                    order.append(end)
        beyond: dict[Any, set[int]] = {}
        for node in reversed(order):
            said = beyond[node] = set()
            for fact in around[node]:
                end = fact[-1]
                said.update(self._ends(fact[0], True, *map(_unnamed, fact[2:])))
                if end in beyond and levels[end] > levels[node] and _is_node(end):
                    said.update([self._through(Step(fact[0]), number) for number in beyond[end]])
        for step, node in links:
            yield from self._ends(*step, _unnamed(node))
            if node in beyond:
                yield from [self._through(step, number) for number in beyond[node]]

    def _prefixed(self, step: Step, number: int) -> int:
        path, form, end, _ = self.statements[number]
        # The description of another case does not tell a literal from a thing.
        return self.number(Statement((step, *path), "some" if form == "known" else form, end))

    def _tallied(self, number: int, count: int) -> tuple[int, ...]:
        statement = self.statements[number]
        tallies = (
            () if statement.form in ("range", "known") else (tally for tally in TALLIES if tally <= count)
        )
        return tuple(self.number(statement._replace(least=tally)) for tally in tallies)

    def _patterns(self, facts: Sequence[Expression]) -> list[int]:
        """The statements of facts that no path leads to, once for each fact or entity that fits."""
        attributes: dict[str, list[str]] = defaultdict(list)
        others, relations, found = [], self._relations, list[int]()
        for fact in facts:
            if len(fact) == 2 and type(fact[1]) is str:
                attributes[fact[1]].append(fact[0])
            else:
                others.append(fact)
        things = {entity: ("thing", *sorted(names)) for entity, names in attributes.items()}
        for thing in things.values():
            found += relations(None, (thing,))
        roles: dict[str, set[tuple[str, int]]] = defaultdict(set)
        for fact in others:
            # A relation between two entities is the commonest fact, so it has a short way.
            if len(fact) == 3 and type(fact[1]) is type(fact[2]) is str:
                terms: Any = things.get(fact[1], ANYTHING), things.get(fact[2], ANYTHING)
            elif Expression in map(type, fact):
                found += relations(None, (self._skeleton(fact),))
                continue
            else:
                terms = tuple(
                    things.get(t, ANYTHING) if type(t) is str else (form_of(t), str(t)) for t in fact[1:]
                )
            found += relations(fact[0], terms)
            if len(fact) == 3:
                if terms[0] is ANYTHING:
                    roles[fact[1]].add((fact[0], 1))
                if terms[1] is ANYTHING:
                    roles[fact[2]].add((fact[0], 2))
        joins: set[int] = set()
        for filled in roles.values():
            if len(filled) ** 2 <= MOST_PATTERNS:
                joins.update(*starmap(self._joins, combinations(sorted(filled), 2)))
        return [*found, *joins]

    def _relation(self, functor: str | None, terms: tuple[Pattern, ...]) -> tuple[int, ...]:
        """Every pattern that a relation fits. Without a functor, those of one thing or nested fact."""
        if functor is not None:
            if self._named is not None and functor not in self._named:
                return ()
            for most in (2, 1, 0):
                ways = [_descriptions(term, most) if term[0] == "thing" else [term] for term in terms]
                if math.prod(map(len, ways)) <= MOST_PATTERNS:
                    break
            patterns = [self._fact(functor, way) for way in product(*ways)]
        elif terms[0][0] == "thing":
            patterns = _descriptions(terms[0], 2)[1:]
        else:
            patterns = list(self._generalized(terms[0]))
        return self._numbered(patterns)

    def _numbered(self, patterns: Iterable[Pattern]) -> tuple[int, ...]:
        kept = patterns if self._asked is None else filter(self._asked.__contains__, patterns)
        return tuple({self.number(Statement((), "pattern", pattern)) for pattern in kept})

    def _generalized(self, nested: Pattern) -> Iterator[Pattern]:
        """A nested fact with its dimensions and without, since analogous cases differ in those."""
        bare = self._without_functions(nested)
        yield from (nested, bare)
        # What relatives share may be one conjunct of a cause, with its effect or without.
        ways = [[term, *self._conjuncts(term)] for term in bare[2:]]
        for place, (_, *conjuncts) in enumerate(ways):
            for conjunct in conjuncts:
                yield (*bare[:2], *[conjunct if i == place else ANYTHING for i in range(len(ways))])
        if (
            ways
            and not self.vocabulary.is_commutative(bare[1])
            and math.prod(map(len, ways)) <= MOST_PATTERNS
        ):
            yield from ((*bare[:2], *way) for way in product(*ways))

    def _conjuncts(self, term: Pattern) -> list[Pattern]:
        is_joint = term[0] == "fact" and self.vocabulary.is_commutative(term[1])
        return [part for part in term[2:] if part[0] == "fact"] if is_joint else []

    def _skeleton(self, term: Any) -> Pattern:
        if type(term) is not Expression:
            return ANYTHING if type(term) is str else (form_of(term), str(term))
        if len(term) == 3 and type(term[1]) is type(term[2]) is str:
            return "fact", term[0], ANYTHING, ANYTHING
        return self._fact(term[0], [ANYTHING if type(t) is str else self._skeleton(t) for t in term[1:]])

    def _without_functions(self, pattern: Pattern) -> Pattern:
        if pattern[0] != "fact":
            return pattern
        if self.vocabulary.is_function(pattern[1]):
            return ANYTHING
        return self._fact(pattern[1], [self._without_functions(part) for part in pattern[2:]])

    def _fact(self, functor: str, terms: Sequence[Pattern]) -> Pattern:
        return ("fact", functor, *(sorted(terms) if self.vocabulary.is_commutative(functor) else terms))


def _descriptions(thing: Pattern, most: int) -> list[Pattern]:
    """A thing by at most so many of its attributes. One with very many is described by one at a time."""
    names = thing[1:]
    sizes = range((most if len(names) ** 2 <= MOST_PATTERNS else min(most, 1)) + 1)
    return [("thing", *some) for size in sizes for some in combinations(names, size)]


def _is_node(term: Any) -> bool:
    return type(term) is str or type(term) is Resource


def _unnamed(term: Any) -> Any:
    """An entity's name means nothing outside its case."""
    return THIS if type(term) is str else term
