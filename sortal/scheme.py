"""From raw cases to the qualitative ones that are matched: constants, ordered ranges, ignored columns."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from typing import Any

from sortal.cases import Case, Cases, Constant, DescribedCase, Expression, LazyCases, Resource, case_list

# Every described case calls its anchor this, so that a million rows share a few hundred statements.
THIS = "this"
# Two books by different authors are alike in having one: each also has (author this something).
SOMETHING = Resource("urn:sortal:vocabulary#something")
# That tells cases apart only for a link that at most this share of them have.
OPTIONAL = 0.9

CUTS = 7
# A quantity of a part (an atom's charge) recurs within a case, and each range is a fact to align.
CUTS_FOR_PARTS = 2
# With fewer values than this, all being different is no sign of an identifier.
FEWEST_IDENTIFIERS = 20

_EPOCH = datetime(1970, 1, 1)
_SETS = "constants", "dates", "ignored", "optional"


class Range(Constant):
    """One side of a cut through a quantity, such as "≥ 20" or "< 2021-06-01".

    A value is described by its side of every cut, so that near values share most of their statements.
    """

    __slots__ = ()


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

    def __post_init__(self) -> None:
        self._statements: dict[tuple[Any, ...], tuple[Expression, ...]] = {}

    @classmethod
    def fit(cls, cases: Iterable[Case]) -> Scheme:
        """One pass over the cases, which need not be held in memory."""
        mentions: Counter[str] = Counter()
        quantities: dict[str, array[float]] = defaultdict(lambda: array("d"))
        values: dict[str, Counter[str]] = defaultdict(Counter)
        dates, of_parts, of_neighbours, to_resources = set(), set(), set(), set()
        linked: Counter[str] = Counter()
        total = 0
        for case in cases:
            total += 1
            if is_plain(case):
                continue
            anchor = case.anchor
            resources: set[Any] = {case.iri} if case.iri else set()
            for fact in case.facts:
                kind = type(value := fact[-1])
                if len(fact) != 3 or fact[1] != anchor or kind is Resource or kind is Expression:
                    resources.update([atom for atom in fact.atoms() if type(atom) is Resource])
                    if kind is Resource or kind is str:
                        to_resources.add(fact[0])
                    if kind in (Resource, str, Expression) or fact in of_neighbours:
                        continue
                    if type(fact[1]) is Resource:
                        # A neighbour's value counts once, however many cases reach it.
                        of_neighbours.add(fact)
                    of_parts.add(fact[0])
                if kind is Constant:
                    values[fact[0]][value] += 1
                elif isinstance(value, float):
                    quantities[fact[0]].append(value)
                elif isinstance(value, datetime):
                    quantities[fact[0]].append(_magnitude(value))
                    dates.add(fact[0])
            if resources:
                mentions.update(resources)
                linked.update({link[0] for link in _links(case)})

        ordered = {name: sorted(filter(math.isfinite, found)) for name, found in quantities.items()}
        serial = {name for name, found in ordered.items() if name not in dates and _is_serial(found)}
        unique = {name for name, found in values.items() if name not in ordered and _is_unique(found)}
        cuts = {
            name: _cuts(found, CUTS_FOR_PARTS if name in of_parts else CUTS, name in dates)
            for name, found in sorted(ordered.items())
            if name not in serial
        }
        return cls(
            frozenset(str(name) for name, count in mentions.items() if count > 1),
            cuts,
            frozenset(dates),
            frozenset(serial | unique),
            {name: len(values[name]) for name in sorted(values)},
            frozenset(name for name in to_resources if 0 < linked[name] <= OPTIONAL * total),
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
        known, cuts, ignored = self._statements, self.cuts, self.ignored
        for fact in case.facts:
            functor, value = fact[0], fact[-1]
            kind = type(value)
            if kind is datetime and functor in self.dates:
                kind, value = float, _magnitude(value)
            if functor in ignored and (kind is Constant or kind is float):
                continue
            if (kind is Constant or kind is float) and len(fact) == 3 and fact[1] == anchor:
                # The anchor's values recur, so their statements are made once.
                key = functor, bisect_right(cuts.get(functor, ()), value) if kind is float else value
                if (statements := known.get(key)) is None:
                    statements = known[key] = self._ranges(Expression((functor, THIS, value)))
                facts += statements
            else:
                facts += self._ranges(self._term(fact, anchor))
        if self.optional:
            facts += (Expression(link) for link in _links(case) if link[0] in self.optional)
        # Two values of one predicate can share ranges.
        repeats = len(set(map(itemgetter(0), case.facts))) < len(case.facts)
        distinct = tuple(dict.fromkeys(facts) if repeats else facts)
        return DescribedCase(case.name, distinct, case.vocabulary, anchor and THIS, case.iri)

    def describe_lazily(self, cases: Mapping[str, Case]) -> Mapping[str, Case]:
        """For work that reads only some of the cases."""
        return LazyCases(cases, lambda name: self.describe(cases[name]))

    def is_coarse(self) -> bool:
        """Whether some quantity has so many values that unequal ones share a range."""
        return any(len(cuts) >= CUTS - 1 for cuts in self.cuts.values())

    def summary(self) -> dict[str, str]:
        """What was made of each column or property that has values."""
        made = {name: "one value" if n == 1 else f"category, {n} values" for name, n in self.values.items()}
        for name, cuts in self.cuts.items():
            kind = "date" if name in self.dates else "number"
            made[name] = f"{kind}, {len(cuts) + 1} ordered ranges" if cuts else f"{kind}, one value"
        return made | dict.fromkeys(sorted(self.ignored), "identifier or free text, not learned from")

    def to_json(self) -> dict[str, Any]:
        sets = {name: sorted(getattr(self, name)) for name in _SETS}
        return sets | {"cuts": self.cuts, "values": self.values}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Scheme:
        sets = {name: frozenset(saved[name]) for name in _SETS}
        return cls(cuts=saved["cuts"], values=saved["values"], **sets)

    def _term(self, term: Any, anchor: str | None) -> Any:
        if type(term) is Expression:
            return Expression((term[0], *[self._term(argument, anchor) for argument in term[1:]]))
        if type(term) is Resource and term not in self.constants:
            return str(term)
        return THIS if type(term) is str and term == anchor else term

    def _ranges(self, fact: Expression) -> tuple[Expression, ...]:
        if not isinstance(fact[-1], float | datetime):
            return (fact,)
        magnitude, is_date = _magnitude(fact[-1]), fact[0] in self.dates
        return tuple(
            Expression((*fact[:-1], Range(f"{'≥' if magnitude >= cut else '<'} {_spell(cut, is_date)}")))
            for cut in self.cuts.get(fact[0], ())
        )


def described(cases: Cases) -> list[Case]:
    """Cases ready to match, by the scheme that they share."""
    found = case_list(cases)
    return list(map(Scheme.of(found).describe, found))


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


def _links(case: Case) -> Iterator[tuple[str, str, str]]:
    """The anchor's links, with SOMETHING at the other end. A value such as "Air or Land" counts as one."""
    for fact in case.facts:
        if len(fact) == 3:
            if isinstance(fact[2], Constant) and fact[1] == case.anchor:
                yield fact[0], THIS, SOMETHING
            elif type(fact[1]) is Resource and type(fact[2]) is str and fact[2] == case.anchor:
                yield fact[0], SOMETHING, THIS


def _magnitude(value: float | datetime) -> float:
    """A number as it is, and a date as days since 1970."""
    return (naive(value) - _EPOCH) / timedelta(days=1) if isinstance(value, datetime) else value


def _spell(cut: float, is_date: bool) -> str:
    if is_date:
        moment = _EPOCH + timedelta(seconds=round(cut * 86400))
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    return f"{cut:.15g}"


def _is_serial(ordered: list[float]) -> bool:
    """Whole numbers that count the cases off."""
    return (
        len(ordered) >= FEWEST_IDENTIFIERS
        and ordered[-1] - ordered[0] < 1.25 * len(ordered)
        and all(value.is_integer() for value in ordered)
        and len(set(ordered)) == len(ordered)
    )


def _is_unique(values: Counter[str]) -> bool:
    """Hardly any value is shared, so that none can group the cases."""
    total = values.total()
    return total >= FEWEST_IDENTIFIERS and len(values) > 0.9 * total


def _cuts(ordered: list[float], most: int, is_date: bool) -> list[float]:
    """Round numbers that part the sorted values."""
    distinct = list(dict.fromkeys(ordered))
    if len(distinct) <= most + 1:
        above: Iterable[int] = range(1, len(distinct))
    else:
        # Halfway between equal shares, which hide gaps, and equal widths, which a long tail would waste.
        n, shares = len(ordered), [step / (most + 1) for step in range(1, most + 1)]
        low, high = ordered[n // 50], ordered[-1 - n // 50]
        marks = (ordered[int(n * share)] / 2 + (low * (1 - share) + high * share) / 2 for share in shares)
        above = sorted({min(max(bisect_right(distinct, mark), 1), len(distinct) - 1) for mark in marks})
    return [_roundest(distinct[i - 1], distinct[i], is_date) for i in above]


def _roundest(low: float, high: float, is_date: bool) -> float:
    """The number with the fewest digits that is above `low` and at most `high`, near the middle."""
    middle = low / 2 + high / 2
    for digits in range(0 if is_date else -math.floor(math.log10(min(high - low, 1e307))) - 1, 330):
        for cut in (round(middle, digits), round(high, digits)):
            if low < cut <= high:
                return cut + 0.0
    return high
