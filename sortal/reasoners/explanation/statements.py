"""All that can be said of a case without naming its entities, so that any two can be compared unaligned."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, combinations, product
from typing import Any, Literal, NamedTuple, TypeAlias

from sortal.cases import Case, Constant, Expression, Resource, Vocabulary
from sortal.scheme import SOMETHING, Range
from sortal.wording import ADJECTIVE, PREPOSITION, Wording, attributes, denial, is_attribute, tightness

Form: TypeAlias = Literal["type", "value", "flag", "denial", "range", "link", "system", "vague", "known"]

# "3+ cube" says that a case has at least three.
TALLIES = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
# The ways to word one fact multiply with its entities' attributes; past this, fewer are combined.
MOST_WORDINGS = 256

_LABEL_COLUMN = re.compile(r"(.*[ _-])?(class|type|label|category|kind|species|genus|family|group)", re.I)


class Statement(NamedTuple):
    """`parts`, `tally` and `bound` tell which statements imply which. `absence` words its opposite."""

    text: str
    form: Form
    parts: frozenset[Any]
    absence: str = ""
    tally: int = 1
    bound: float = -math.inf
    # What the user calls the things of which this is true, if it is a class or a label column's value.
    name: str = ""
    # What a path from the anchor ends in. Graphs often link both ways, and so say one thing twice.
    end: str = ""

    def implies(self, other: Statement) -> bool:
        return self.parts >= other.parts and self.tally >= other.tally and self.bound >= other.bound


class Statements(dict[str, Statement]):
    """The statements met so far, by their text.

    >>> tower = Case.of("t", [["on", "a", "b"], ["cube", "a"], ["cube", "b"]])
    >>> sorted(Statements(tower.vocabulary).of(tower))
    ['2+ cube', 'cube', 'cube on cube', 'cube on something', 'on', 'something on cube']
    """

    def __init__(self, vocabulary: Vocabulary):
        self.wording = Wording(vocabulary)
        self._cells: dict[Expression, tuple[str, ...]] = {}
        self._texts: dict[tuple[Any, ...], tuple[str, ...]] = {}

    def of(self, case: Case) -> frozenset[str]:
        """The texts of all that is true of a described case."""
        try:
            return frozenset(chain.from_iterable(map(self._cells.__getitem__, case.facts)))
        except KeyError:
            pass
        found: list[str] = []
        loose = []
        facts = [fact for fact in case.facts if SOMETHING not in fact]  # their links say as much
        for lead, node, fact in self.wording.paths(facts, case.anchor):
            if node is None:
                loose.append(fact)
            else:
                found += self.said_of(lead, node, fact)
        found += chain.from_iterable(self._structure(loose))
        counts = Counter(found)
        tallies = [self._cached(self._tallied, text, count) for text, count in counts.items() if count > 1]
        return frozenset(chain(counts, *tallies))

    def said_of(self, lead: str, node: Any, fact: Expression) -> tuple[str, ...]:
        """The statements for a fact about the anchor, or about a node that `lead` reaches from it."""
        forward = fact[1] == node
        other = fact[-1] if forward else fact[1]
        if other == node:
            key: tuple[Any, ...] = lead, fact[0], len(fact)
        else:
            key = lead, fact[0], forward, type(other), other if type(other) is not str else None
        texts = self._texts.get(key)
        if texts is None:
            texts = self._texts[key] = self._add(self._about(lead, node, fact, forward))
        if not lead and (len(fact) == 2 or type(other) in (Constant, Range)):
            self._cells[fact] = texts
        return texts

    def _cached(self, make: Any, *key: Any) -> tuple[str, ...]:
        texts = self._texts.get(key)
        if texts is None:
            texts = self._texts[key] = self._add(make(*key))
        return texts

    def _add(self, statements: Iterator[Statement]) -> tuple[str, ...]:
        return tuple({self.setdefault(statement.text, statement).text for statement in statements})

    def _about(self, lead: str, node: Any, fact: Expression, forward: bool) -> Iterator[Statement]:
        wording, value = self.wording, fact[-1] if forward else fact[1]
        text, link = wording.phrase(fact, node, lead=lead), wording.link(fact[0], forward, lead)
        parts = frozenset((link, lead.strip() or link))
        if len(fact) < 3:
            name = text if not lead and text[:1].isupper() else ""
            end = wording.words(fact[0])
            yield Statement(text, "link" if lead else "type", parts, _without(text, lead), name=name, end=end)
        elif type(value) is str or type(value) is Resource:
            yield Statement(
                link, "vague" if lead else "link", parts, denial(link), end=wording.words(fact[0])
            )
            if value != SOMETHING:
                yield Statement(text, "link", parts | {text}, _without(text, lead), end=value)
        else:
            if not lead:
                yield Statement(f"{link} known", "known", parts, f"{link} unknown")
            truth = wording.truth(fact)
            if type(value) is Range:
                side, bound = tightness(value)
                yield Statement(text, "range", parts | {(link, side)}, bound=bound)
            elif truth is not None:
                yield Statement(text, "flag" if truth else "denial", parts | {text})
            else:
                words = text.removeprefix(link).strip()
                is_label = not lead and _LABEL_COLUMN.fullmatch(link) and re.search(r"[^\W\d]{3}", words)
                absence = _without(text, lead) if lead else f"{link} not {words}"
                name, end = words if is_label else "", lead and words
                yield Statement(text, "value", parts | {text}, absence, name=name, end=end)

    def _structure(self, facts: list[Expression]) -> Iterator[Iterable[str]]:
        """The statements of facts that no anchor leads to."""
        things = {entity: tuple(sorted(names)) for entity, names in attributes(facts).items()}
        roles: dict[str, set[tuple[str, int]]] = defaultdict(set)
        for names in things.values():
            yield self._cached(self._thing, names)
        for fact in facts:
            if is_attribute(fact):
                continue
            if Expression in map(type, fact):
                yield self._cached(self._nested, _skeleton(fact))
                continue
            slots = (things.get(term, ()) if type(term) is str else term for term in fact[1:])
            yield self._relations(fact[0], tuple(slots))
            if len(fact) == 3:
                for position in (1, 2):
                    if type(fact[position]) is str and fact[position] not in things:
                        roles[fact[position]].add((fact[0], position))
        for filled in roles.values():
            if len(filled) ** 2 <= MOST_WORDINGS:
                for pair in combinations(sorted(filled), 2):
                    yield self._cached(self._join, *pair)

    def _thing(self, names: tuple[str, ...]) -> Iterator[Statement]:
        for some in _subsets(names, 2)[1:]:
            text = self.wording.thing(some)
            if _is_vague(some):
                yield Statement(text, "vague", frozenset(some), f"nothing {text}")
            else:
                yield Statement(text, "link", frozenset(some), f"no {text}")

    def _nested(self, skeleton: Expression) -> Iterator[Statement]:
        """With its dimensions and without, since analogous cases differ in those."""
        bare = _skeleton(skeleton, self.wording.is_dimension)
        for fact in dict.fromkeys((bare, skeleton)):
            text = self.wording.phrase(fact)
            form: Form = "system" if len(_functors(bare)) > 3 else "link"
            yield Statement(text, form, frozenset((bare, fact, *_functors(fact))), f"not ({text})")
        # What relatives share may be one conjunct of a cause.
        for place, term in enumerate(bare[1:]):
            conjuncts = term[1:] if type(term) is Expression and self.wording.is_commutative(term) else ()
            for conjunct in (conjunct for conjunct in conjuncts if type(conjunct) is Expression):
                part = Expression((bare[0], *[conjunct if i == place else "" for i in range(len(bare) - 1)]))
                text = self.wording.phrase(part)
                yield Statement(text, "link", frozenset(_functors(part)), f"not ({text})")

    def _relations(self, functor: str, slots: tuple[Any, ...]) -> Iterable[str]:
        """Each way to word a relation. A slot is a constant, or an entity's attributes."""
        for most in (2, 1, 0):
            ways = [_subsets(slot, most) if type(slot) is tuple else (slot,) for slot in slots]
            if math.prod(map(len, ways)) <= MOST_WORDINGS:
                break
        return {self._cached(self._relation, functor, way)[0] for way in product(*ways)}

    def _relation(self, functor: str, slots: tuple[Any, ...]) -> Iterator[Statement]:
        entities = {str(i): slot for i, slot in enumerate(slots) if type(slot) is tuple}
        fact = Expression(
            (functor, *[str(i) if type(slot) is tuple else slot for i, slot in enumerate(slots)])
        )
        text = self.wording.phrase(
            fact, None, {i: self.wording.thing(names) for i, names in entities.items()}
        )
        placed = [
            (i, name) for i, slot in enumerate(slots) for name in (slot if type(slot) is tuple else [slot])
        ]
        parts = frozenset((functor, *placed, *chain(*entities.values())))
        if PREPOSITION.search(text):
            yield Statement(text, "vague", parts, f"nothing {text} anything")
        else:
            yield Statement(
                text, "vague" if any(map(_is_vague, entities.values())) else "link", parts, denial(text)
            )

    def _join(self, first: tuple[str, int], second: tuple[str, int]) -> Iterator[Statement]:
        """Two relations that meet in an entity which has no attributes to word it by."""
        if first[1] < second[1]:
            first, second = second, first
        a, b = self.wording.words(first[0]), self.wording.words(second[0])
        if first[1] != second[1]:
            text = f"{a} then {b}"
        else:
            text = f"one thing {a} and {b}" if first[1] == 1 else f"{a} and {b} one thing"
        yield Statement(text, "vague", frozenset((first[0], second[0], text)))

    def _tallied(self, text: str, count: int) -> Iterator[Statement]:
        single = self[text]
        if single.form in ("link", "value"):
            for tally in (tally for tally in TALLIES if tally <= count):
                yield single._replace(
                    text=f"{tally}+ {text}", absence=f"under {tally} {text}", tally=tally, name=""
                )


@lru_cache(maxsize=1 << 12)
def _is_vague(names: tuple[str, ...]) -> bool:
    """A thing that is worded by adjectives alone is hard to picture."""
    return bool(names) and all(map(ADJECTIVE.fullmatch, names))


def _without(text: str, lead: str = "") -> str:
    is_thing = not PREPOSITION.search(lead.rstrip()) if lead else text.islower()
    return denial(text) if is_thing else f"not {text}"


@lru_cache(maxsize=1 << 12)
def _subsets(names: tuple[str, ...], most: int) -> tuple[tuple[str, ...], ...]:
    """Of at most so many attributes; a thing with very many is worded by one at a time."""
    sizes = range((most if len(names) ** 2 <= MOST_WORDINGS else min(most, 1)) + 1)
    return tuple(some for size in sizes for some in combinations(names, size))


def _skeleton(term: Any, is_blank: Callable[[Any], bool] | None = None) -> Any:
    """A fact with a blank for each entity."""
    if type(term) is not Expression:
        return "" if type(term) is str else term
    return Expression(
        (term[0], *["" if is_blank and is_blank(t) else _skeleton(t, is_blank) for t in term[1:]])
    )


def _functors(fact: Expression) -> list[str]:
    return [statement[0] for statement in fact.statements()]
