"""What can be said of any case without naming its entities, so that two cases compare unaligned.

A statement is identified by its structure. Words are made for display only, by `Wording`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from sortal.cases import Constant, Expression, Resource
from sortal.described import SOMETHING, Range, Word, followed

Form: TypeAlias = Literal["some", "known", "value", "resource", "class", "range", "word", "pattern"]

# A fact that no path leads to, with a description in place of each entity. It is one of:
#   ("thing", *attributes)                 an entity that has these attributes
#   ("fact", functor, *patterns)           a fact, or one that is nested in another
#   ("value" | "resource" | "range", text) a constant
#   ("join", (functor, place), (functor, place))   two relations that meet in one entity
Pattern: TypeAlias = tuple[Any, ...]
ANYTHING: Pattern = ("thing",)
_FORMS: dict[type, Form] = {Resource: "resource", Range: "range", Word: "word"}


class Step(NamedTuple):
    """A link that is followed from its subject to its object or, if not `forward`, the other way."""

    predicate: str
    forward: bool = True


class Statement(NamedTuple):
    """A path from the case, to "some" thing, to any "known" literal, or to an `end` of another `form`.

    At `least` so many of the first step's neighbours lead there. A "class" without a path is the case's own.
    A "pattern" has no path, and is met at `least` so many times.

    >>> owned = Statement((Step("owner"),), "some")
    >>> Statement((Step("owner"),), "resource", "urn:acme").implies(owned)
    True
    """

    path: tuple[Step, ...]
    form: Form
    end: Any = ""
    least: int = 1

    @classmethod
    def said_by(cls, fact: Expression) -> Statement:
        """What a described fact says, if it leads from the anchor to a constant or through a description."""
        steps, end = followed(fact)
        path = tuple(Step(*step) for step in steps)
        if end is None:
            return cls(path[:-1], "class", path[-1].predicate)
        return cls(path, "some") if end == SOMETHING else cls(path, form_of(end), str(end))

    def implies(self, other: Statement) -> bool:
        if self.least < other.least or self.path[: len(other.path)] != other.path:
            return False
        if other.form in ("some", "known"):
            return True
        if (self.path, self.form) != (other.path, other.form):
            return False
        if self.form == "range":
            (side, bound), (other_side, other_bound) = tightness(self.end), tightness(other.end)
            return side == other_side and bound >= other_bound
        return _covers(other.end, self.end) if self.form == "pattern" else self.end == other.end

    def passes(self) -> Iterator[tuple[Step, ...]]:
        """The paths to the nodes that it says something of, other than the case."""
        return (self.path[:length] for length in range(1, len(self.path) + (self.form == "class")))

    def is_provable(self) -> bool:
        """Whether an OWL reasoner could find it true. It cannot count, as two names may be one thing."""
        return self.least == 1 and self.form not in ("pattern", "word")

    def names(self) -> Iterator[str]:
        """The predicates and resources that it speaks of."""
        yield from (step.predicate for step in self.path)
        if self.form == "pattern":
            yield from _names(self.end)
        elif self.form in ("resource", "class"):
            yield self.end

    def to_json(self) -> str:
        return json.dumps(self, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def of(cls, parts: list[Any]) -> Statement:
        """From the lists that its JSON is read as."""
        path, form, end, least = _tuples(parts)
        return cls(tuple(Step(*step) for step in path), form, end, least)


class Phrase(str):
    """A statement's words. Compare their `statement`s, since two can read alike and a label can change."""

    statement: Statement

    @classmethod
    def of(cls, statement: Statement, words: str) -> Phrase:
        phrase = cls(words)
        phrase.statement = statement
        return phrase


class Condition(NamedTuple):
    """One term of a definition, and the operator that joins it to all the terms before it."""

    operator: Literal["and", "and not", "or"]
    statement: Statement


class Definition(NamedTuple):
    """Conditions that pick out a concept's members from all the cases. Without any, it takes every case."""

    conditions: tuple[Condition, ...]
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)

    def spelled(self, spell: Callable[[Statement], str], cases: str, within: bool = False) -> str:
        """The conditions with their operators and brackets, on request `within` the class of the `cases`."""
        if len(self.conditions) == 1 and self.conditions[0].operator == "and" and not within:
            return spell(self.conditions[0].statement)
        text, last = "", ""
        for operator, statement in self.conditions:
            term, joint = "not " * (operator == "and not") + _bracketed(spell(statement)), operator.split()[0]
            text, last = (
                (f"{text if last in ('', joint) else f'({text})'} {joint} {term}", joint)
                if text
                else (term, "")
            )
        if text and within:
            return f"{_bracketed(cases)} and {f'({text})' if last == 'or' else text}"
        return text or cases


def form_of(constant: Constant) -> Form:
    return _FORMS.get(type(constant), "value")


def tightness(bound: str) -> tuple[str, float]:
    """A range's side, and a number that grows as the range narrows."""
    side, value = bound.split(" ", 1)
    try:
        magnitude = float(value)
    except ValueError:
        magnitude = float(re.sub(r"\D", "", value).ljust(14, "0"))
    return side, magnitude if side == "≥" else -magnitude


def _bracketed(text: str) -> str:
    return f"({text})" if " " in text else text


@lru_cache(4096)
def _covers(general: Pattern, specific: Pattern) -> bool:
    """Whether whatever fits the specific pattern has a part that fits the general one."""
    if specific[0] == "join" or general[0] == "join":
        return general == specific or (general[0] == "fact" and set(_names(general)) <= set(_names(specific)))
    parts = specific[2:] if specific[0] == "fact" else ()
    return _fits(general, specific) or any(_covers(general, part) for part in parts)


def _fits(general: Pattern, specific: Pattern) -> bool:
    if general == ANYTHING or general[0] == specific[0] == "thing":
        return general == ANYTHING or set(general) <= set(specific)
    if general[0] != "fact" or specific[0] != "fact":
        return general == specific
    if general[1] == specific[1] and len(general) == len(specific):
        return all(map(_fits, general[2:], specific[2:]))
    # It may stand for one conjunct.
    return any(part[:2] == general[:2] and _fits(general, part) for part in specific[2:])


def _names(pattern: Pattern) -> Iterator[str]:
    kind, *rest = pattern
    if kind == "fact":
        yield rest[0]
        for part in rest[1:]:
            yield from _names(part)
    elif kind == "join":
        yield from (functor for functor, _ in rest)
    elif kind in ("thing", "resource"):
        yield from rest


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
