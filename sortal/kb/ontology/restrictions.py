"""What is true of every one of some individuals, in the user's own vocabulary: their least common subsumer.

It is read off the triples themselves, and says only that something is there, so it is sound in an open world.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from operator import itemgetter
from typing import Any

from sortal.kb.ontology.data import Data, Edges, datatype_of
from sortal.kb.ontology.declarations import DECIMALS, KNOWN_DATATYPES, Declarations
from sortal.kb.ontology.expressions import Class, Facet, Restriction
from sortal.kb.terms import OWL, RDFS, XSD, spelling

# A longer literal is a description, which would make no readable axiom.
LONGEST_VALUE = 120
# More values of one property than this, shared by all members, would bury a class's other axioms.
MOST_VALUES = 20

# Gives the sides of the learner's cuts, such as "≥ 20", that a property's value is on.
Ranges = Callable[[str, Any], Collection[str]]


class Subsumer:
    """No restriction has one of the `hidden` terms as its value.

    As in a case, a path ends at another of the `cases`. Going on would repeat its axioms for each link.
    """

    def __init__(
        self, data: Data, declarations: Declarations, ranges: Ranges, cases: Set[str], hidden: Set[str]
    ):
        self._data, self._declarations, self._ranges = data, declarations, ranges
        self._cases, self._hidden = cases, hidden

    def common(self, nodes: Sequence[str], depth: int) -> list[Class]:
        """The most specific classes and restrictions that hold of all the nodes, nested to a depth."""
        groups = [(node,) for node in nodes]
        inverse = self._restrictions(groups, self._data.into, depth, True)
        return [*self._described(groups, depth), *inverse] if nodes else []

    def _described(self, groups: Sequence[Collection[str]], depth: int, back: str = "") -> list[Class]:
        """What holds of at least one node in each group. The link `back` would only return to the members."""
        data = self._data
        classes = _shared(groups, lambda group: frozenset().union(*map(data.classes, group)))
        restrictions = self._restrictions(groups, data.out, depth, False) if depth else ()
        return [
            *data.lowest(classes & self._declarations.classes),
            *(found for found in restrictions if found.property != back),
        ]

    def _restrictions(
        self, groups: Sequence[Collection[str]], edges: Edges, depth: int, inverse: bool
    ) -> Iterator[Restriction]:
        said = [_said(group, edges) for group in groups]
        links = set(said[0]).intersection(*said) if said else ()
        for link in sorted(filter(self._declarations.is_logical, links)):
            is_data = self._declarations.properties[link] == OWL.DatatypeProperty
            distinct = set(map(itemgetter(link), said))
            ends = [frozenset(v for v in values if (v[0] == '"') == is_data) for values in distinct]
            if not all(ends):
                continue
            values = sorted(filter(self._can_be_named, frozenset.intersection(*ends)))[:MOST_VALUES]
            yield from (Restriction(link, inverse, "value", value) for value in values)
            # What is known of a value that they all have is no news about them.
            ends = list({found.difference(values) for found in ends})
            fillers: list[Class] = []
            if all(ends) and is_data:
                fillers = self._bounds(link, ends)
            elif all(ends):
                are_cases = any(found <= self._cases for found in ends)
                fillers = self._described(ends, 0 if are_cases else depth - 1, link * inverse)
            for filler in fillers or ([] if values else [RDFS.Literal if is_data else OWL.Thing]):
                yield Restriction(link, inverse, "some", filler)

    def _bounds(self, link: str, ends: list[frozenset[str]]) -> list[Class]:
        """The narrowest of the learner's ranges that each has a value in."""
        literals = frozenset().union(*ends)
        datatype, numbers = ordered_datatype(literals), {}
        if datatype is None:
            return []
        with suppress(ValueError):
            numbers = {
                v: (datetime.fromisoformat if datatype == XSD.dateTime else float)(spelling(v))
                for v in literals
            }
        if not numbers or any(number != number for number in numbers.values()):
            return []
        lowest = min(max(numbers[value] for value in found) for found in ends)
        highest = max(min(numbers[value] for value in found) for found in ends)
        bounds = [b for b in self._ranges(link, lowest) if b[0] == "≥"] + [
            b for b in self._ranges(link, highest) if b[0] == "<"
        ]
        return [facet(datatype, bound) for bound in bounds]

    def _can_be_named(self, term: str) -> bool:
        if term[0] == '"':
            return (
                len(term) <= LONGEST_VALUE + 50 * (term[-1] == ">")
                and datatype_of(term) in KNOWN_DATATYPES
                and _is_plain(term)
            )
        return self._declarations.is_individual(term) and term not in self._hidden


def ordered_datatype(literals: Collection[str]) -> str | None:
    """The one datatype in which OWL can compare all these. It keeps decimals, doubles and floats apart."""
    kinds = {XSD.decimal if (kind := datatype_of(literal)) in DECIMALS else kind for literal in literals}
    if kinds == {XSD.dateTime}:
        # A time with a zone cannot always be compared with a bound that has none.
        return (
            None if any(re.search(r'(Z|[+-]\d\d:\d\d)"', literal) for literal in literals) else XSD.dateTime
        )
    return kinds.pop() if kinds in ({XSD.decimal}, {XSD.double}, {XSD.float}) else None


def facet(datatype: str, bound: str) -> Facet:
    """A `Range`, such as "≥ 20", in a datatype."""
    side, text = bound.split(" ", 1)
    if datatype == XSD.dateTime:
        value = f'"{datetime.fromisoformat(text).isoformat()}"^^{datatype}'
    elif datatype == XSD.decimal:
        value = f'"{(digits := format(Decimal(text), "f"))}"^^{datatype if "." in digits else XSD.integer}'
    else:
        value = f'"{text}"^^{datatype}'
    return Facet(datatype, XSD.minInclusive if side == "≥" else XSD.maxExclusive, value)


def _is_plain(literal: str) -> bool:
    """Whether it has no character that a file could spell otherwise, or XML not at all."""
    return spelling(literal).isprintable()


def _said(group: Collection[str], edges: Edges) -> dict[str, tuple[str, ...]]:
    """The links of any of some nodes, with their ends."""
    if len(group) == 1:
        return edges.get(next(iter(group)), {})
    ends: dict[str, set[str]] = defaultdict(set)
    for node in group:
        for link, values in edges.get(node, {}).items():
            ends[link].update(values)
    return {link: tuple(values) for link, values in ends.items()}


def _shared(groups: Sequence[Collection[str]], of: Callable[[Collection[str]], Any]) -> frozenset[str]:
    found = frozenset(of(groups[0])) if groups else frozenset()
    for group in groups:
        if not found:
            break
        found &= of(group)
    return found
