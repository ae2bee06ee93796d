"""From raw cases to the qualitative ones that are matched: constants, ordered ranges, ignored columns."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from operator import itemgetter
from typing import Any

from sortal.cases import (
    Case,
    Cases,
    Constant,
    DescribedCase,
    Expression,
    Generalization,
    LazyCases,
    Packing,
    Resource,
    case_list,
)
from sortal.context import Context, is_instance
from sortal.described import THIS, Range, Word
from sortal.survey import EPOCH, Survey, is_plain, magnitude_of, own_links
from sortal.words import words_of

# Having a link tells cases apart only if at most this share of them have it.
OPTIONAL = 0.9

# With fewer cuts, groups share a range. With more, each case has more statements and says no more.
CUTS = 7
# A quantity of a part (an atom's charge) recurs within a case, and each range is a fact to align.
CUTS_FOR_PARTS = 2
# With fewer values than this, all being different is no sign of an identifier.
FEWEST_IDENTIFIERS = 20

_SETS = "constants", "dates", "ignored", "optional", "texts", "words"


@dataclass
class Scheme:
    """How a collection of cases is read. It is kept with a hierarchy, so that later cases don't shift it.

    >>> from sortal.cases import Vocabulary
    >>> rows = [Case(n, (Expression(("kg", n, kg)),), Vocabulary(), n) for n, kg in (("a", 2.0), ("b", 45.0))]
    >>> print(*Scheme.fit(rows).describe(rows[1]).facts)
    (kg this ≥ 20)
    """

    constants: frozenset[str] = frozenset()
    cuts: dict[str, list[float]] = field(default_factory=dict)
    dates: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()
    values: dict[str, int] = field(default_factory=dict)
    optional: frozenset[str] = frozenset()
    # The properties that hold free text, and the words that more than one of those texts has.
    texts: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    # Each cut's share of its quantity's scale. A cut in a wide gap has a large one.
    steps: dict[str, list[float]] = field(default_factory=dict)
    # Cases that are sorted into concepts are also described by their surroundings.
    context: Context | None = None

    def __post_init__(self) -> None:
        self._statements: dict[tuple[Any, ...], tuple[Expression, ...]] = {}

    @classmethod
    def fit(cls, cases: Iterable[Case]) -> Scheme:
        return cls.surveyed(Survey(cases))

    @classmethod
    def surveyed(cls, survey: Survey) -> Scheme:
        """The survey is used up."""
        from sortal.cuts import cuts  # numpy would slow the commands that need no scheme

        survey.count_neighbours()
        quantities, values, dates, linked = survey.quantities, survey.values, survey.dates, survey.linked
        types = defaultdict(
            str, {name: predicate.datatype or "" for name, predicate in survey.declared.items()}
        )
        ordered = {name: array("d", filter(math.isfinite, quantities.pop(name))) for name in list(quantities)}
        untyped = {name: found for name, found in ordered.items() if not types[name] and name not in dates}
        serial = {name for name, found in untyped.items() if count_off(set(found), len(found))}
        unique = {name for name, n in values.items() if name not in ordered and are_unique(len(n), n.total())}
        unique -= {name for name, predicate in survey.declared.items() if predicate.is_typed}
        texts = {
            name for name in values if types[name] == "text" or (not types[name] and _is_text(values[name]))
        }
        ignored = (serial | unique | {name for name in (*values, *ordered) if types[name] == "id"}) - texts
        words: Counter[str] = Counter()
        for name in texts:
            for text, count in values[name].items():
                words.update(list(set(words_of(text))) * min(count, 2))
        quantified = {
            name: cuts(found, CUTS_FOR_PARTS if name in survey.of_parts else CUTS, name in dates)
            for name, found in sorted(ordered.items())
            if name not in ignored
        }
        return cls(
            frozenset(survey.shared),
            {name: list(found) for name, found in quantified.items()},
            frozenset(dates),
            frozenset(ignored),
            {name: len(values[name]) for name in sorted(values)},
            frozenset(name for name in survey.to_resources if 0 < linked[name] <= OPTIONAL * survey.total),
            frozenset(texts),
            frozenset(word for word, count in words.items() if count > 1),
            {name: list(found.values()) for name, found in quantified.items()},
        )

    @classmethod
    def of(cls, cases: Sequence[Case]) -> Scheme:
        """The scheme that the cases were all read with, or else one fitted to them."""
        schemes = {id(case.scheme): case.scheme for case in cases if not isinstance(case, DescribedCase)}
        return (len(schemes) == 1 and schemes.popitem()[1]) or cls.fit(cases)

    @classmethod
    def attached(cls, cases: Iterable[Case]) -> dict[str, Case]:
        """The cases by name, each knowing the scheme of all, for matches between two of them."""
        named = {case.name: case for case in cases}
        scheme = cls.fit(named.values())
        return {name: scheme.attach(case) for name, case in named.items()}

    def attach(self, case: Case) -> Case:
        """A raw case that is to be described by this scheme whenever it is matched."""
        return Case(case.name, case.facts, case.vocabulary, case.anchor, case.iri, scheme=self)

    def describe(self, case: Case) -> Case:
        """The case with ranges for its quantities, and entities for resources that it alone mentions."""
        anchor = case.anchor
        if isinstance(case, DescribedCase) or is_plain(case):
            return case
        facts: list[Expression] = []
        known, cuts, ignored, linked = self._statements, self.cuts, self.ignored, False
        for fact in case.facts:
            functor, value = fact[0], fact[-1]
            kind = type(value)
            if kind is datetime and functor in self.dates:
                kind, value = float, magnitude_of(value)
            if functor in ignored and (kind is Constant or kind is float or len(fact) == 2):
                continue
            if kind is Constant and functor in self.texts:
                facts += self._mentions(self._term(fact, anchor))
            elif (kind is Constant or kind is float) and len(fact) == 3 and fact[1] == anchor:
                # The anchor's values recur, so their statements are made once.
                key = functor, bisect_right(cuts.get(functor, ()), value) if kind is float else value
                if (statements := known.get(key)) is None:
                    statements = known[key] = self._ranges(Expression((functor, THIS, value)))
                facts += statements
            else:
                linked = True
                facts += self._ranges(self._term(fact, anchor))
        plain = len(facts)
        # A table's row has no surroundings.
        if self.context and (linked or is_instance(case)):
            facts += self.context.around(case)
        elif self.optional and not self.context:
            facts += (Expression(link) for link in own_links(case) if link[0] in self.optional)
        # Two values of one predicate can share ranges, words and paths.
        repeats = (
            len(facts) > plain or self.texts or len(set(map(itemgetter(0), case.facts))) < len(case.facts)
        )
        distinct = tuple(dict.fromkeys(facts) if repeats else facts)
        return DescribedCase(case.name, distinct, case.vocabulary, anchor and THIS, case.iri)

    def summarize(self, case: Case) -> Case:
        """A case as a hierarchy's generalizations have it: described, with its surroundings summed up."""
        case = self.describe(case)
        if not self.context or case.anchor is None or isinstance(case, Generalization):
            return case
        return replace(case, facts=self.context.summarized(case.facts))

    def describe_lazily(self, cases: Mapping[str, Case]) -> Mapping[str, Case]:
        """For work that reads only some of the cases."""
        packing = getattr(cases, "packing", None)
        packing = packing and Packing(packing.pack, partial(self._unpack, packing.unpack))
        return LazyCases(cases, lambda name: self.describe(cases[name]), packing=packing)

    def for_described(self) -> Scheme:
        """The same for cases that are described already. It leaves out what grows with their number."""
        return replace(self, constants=frozenset(), words=frozenset(), context=self.context and Context())

    def summary(self) -> dict[str, str]:
        """What was made of each column or property that has values."""
        made = {name: "one value" if n == 1 else f"category, {n} values" for name, n in self.values.items()}
        for name, cuts in self.cuts.items():
            kind = "date" if name in self.dates else "number"
            made[name] = f"{kind}, {len(cuts) + 1} ordered ranges" if cuts else f"{kind}, one value"
        made |= dict.fromkeys(sorted(self.texts), "free text, learned from by its words")
        return made | dict.fromkeys(sorted(self.ignored), "identifier, not learned from")

    def to_json(self) -> dict[str, Any]:
        sets = {name: sorted(getattr(self, name)) for name in _SETS}
        context = self.context and self.context.to_json()
        return sets | {"cuts": self.cuts, "steps": self.steps, "values": self.values, "context": context}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Scheme:
        sets = {name: frozenset(saved.get(name, ())) for name in _SETS}
        context = Context.from_json(saved["context"]) if saved.get("context") else None
        return cls(
            cuts=saved["cuts"], steps=saved.get("steps", {}), values=saved["values"], context=context, **sets
        )

    def bounds(self) -> dict[tuple[str, str], tuple[int, bool, float]]:
        """For each quantity and range: the cut's number, whether the range is above it, and its step."""
        found = {}
        for name, cuts in self.cuts.items():
            steps = self.steps.get(name) or [1 / len(cuts) for _ in cuts]
            for number, (cut, step) in enumerate(zip(cuts, steps, strict=True)):
                for side in "<≥":
                    found[name, f"{side} {_spell(cut, name in self.dates)}"] = number, side == "≥", step
        return found

    def _unpack(self, unpack: Callable[[Any], Iterable[Case]], packed: Any) -> Iterator[Case]:
        # A copy, or the statements that it remembers would pile up from part to part.
        return map(replace(self).describe, unpack(packed))

    def _term(self, term: Any, anchor: str | None) -> Any:
        if type(term) is Expression:
            return Expression((term[0], *[self._term(argument, anchor) for argument in term[1:]]))
        if type(term) is Resource and term not in self.constants:
            return str(term)
        return THIS if type(term) is str and term == anchor else term

    def _mentions(self, fact: Expression) -> list[Expression]:
        """A statement for each known word of a text. Those about the anchor recur, so they are made once."""
        head, known = fact[:-1], self._statements if fact[1] == THIS else {}
        found: list[Expression] = []
        for word in dict.fromkeys(filter(self.words.__contains__, words_of(fact[-1]))):
            if (statements := known.get(key := (head, word))) is None:
                statements = known[key] = (Expression((*head, Word(word))),)
            found += statements
        return found

    def _ranges(self, fact: Expression) -> tuple[Expression, ...]:
        if not isinstance(fact[-1], float | datetime):
            return (fact,)
        magnitude, is_date = magnitude_of(fact[-1]), fact[0] in self.dates
        return tuple(
            Expression((*fact[:-1], Range(f"{'≥' if magnitude >= cut else '<'} {_spell(cut, is_date)}")))
            for cut in self.cuts.get(fact[0], ())
        )


def described(cases: Cases) -> list[Case]:
    """Cases ready to match, by the scheme that they share."""
    found = case_list(cases)
    return found if all(map(is_plain, found)) else list(map(Scheme.of(found).describe, found))


def _spell(cut: float, is_date: bool) -> str:
    if is_date:
        moment = EPOCH + timedelta(seconds=round(cut * 86400))
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    # Seventeen digits are exact, and seldom needed.
    return f"{cut:.15g}" if float(f"{cut:.15g}") == cut else repr(cut)


def are_unique(distinct: int, total: int) -> bool:
    """Hardly any value is shared, so that none can group the cases."""
    return total >= FEWEST_IDENTIFIERS and distinct > 0.9 * total


def count_off(distinct: Collection[float], total: int) -> bool:
    """Whether these distinct numbers, from `total` cases, number them, with a few gaps at most."""
    is_dense = len(distinct) == total >= FEWEST_IDENTIFIERS and max(distinct) - min(distinct) < 1.25 * total
    return is_dense and all(number.is_integer() for number in distinct)


def _is_text(values: Counter[str]) -> bool:
    """Phrases of many kinds, which are alike by their words rather than as wholes."""
    spaces = sum(count * value.count(" ") for value, count in values.items())
    fewest_spaces = 0.5 if are_unique(len(values), values.total()) else 2
    return len(values) >= FEWEST_IDENTIFIERS and spaces >= fewest_spaces * values.total()
