"""What is true of every one of some individuals, in the user's own vocabulary: their least common subsumer.

It is read off the triples themselves, and says only that something is there, so it is sound in an open world.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Set
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from sortal.kb.ontology.data import Data, datatype_of
from sortal.kb.ontology.declarations import DECIMALS, KNOWN_DATATYPES, Declarations
from sortal.kb.ontology.expressions import Class, Facet, Restriction
from sortal.kb.terms import OWL, RDFS, XSD, spelling

if TYPE_CHECKING:
    from sortal.kb.ontology.graph import Groups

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
        self._graph, self._cases, self._hidden = data.graph, data.graph.having(cases), hidden
        self._link = cache(self._graph.term)

    def common(self, nodes: Collection[str], depth: int) -> list[Class]:
        """The most specific classes and restrictions that hold of all the nodes, nested to a depth."""
        groups = self._graph.apart(self._graph.numbers(nodes))
        return [*self._described(groups, depth), *self._restrictions(groups, depth, True)] if nodes else []

    def _described(self, groups: Groups, depth: int, back: str = "") -> list[Class]:
        """What holds of at least one node in each group. The link `back` would only return to the members."""
        classes = self._data.lowest(self._data.shared_classes(groups) & self._declarations.classes)
        return [*classes, *(self._restrictions(groups, depth, False, back) if depth else ())]

    def _restrictions(
        self, groups: Groups, depth: int, inverse: bool, back: str = ""
    ) -> Iterator[Restriction]:
        def is_wanted(number: int) -> bool:
            return self._link(number) != back and self._declarations.is_logical(self._link(number))

        graph = self._graph
        for number, ends in (graph.into if inverse else graph.out).shared(groups, is_wanted):
            link = self._link(number)
            is_data = self._declarations.properties[link] == OWL.DatatypeProperty
            ends = ends.where(graph.terms.literals[ends.nodes] == is_data)
            if not ends.are_filled():
                continue
            named = (end for end in ends.intersection().tolist() if self._can_be_named(graph.term(end)))
            values = list(islice(named, MOST_VALUES))
            yield from (Restriction(link, inverse, "value", graph.term(value)) for value in values)
            # What is known of a value that they all have is no news about them.
            ends = ends.without(values)
            fillers: list[Class] = []
            if is_data and ends.are_filled():
                fillers = self._bounds(link, ends)
            elif ends.are_filled():
                further = 0 if ends.any_within(self._cases) else depth - 1
                fillers = self._described(ends.different()[0], further, link * inverse)
            for filler in fillers or ([] if values else [RDFS.Literal if is_data else OWL.Thing]):
                yield Restriction(link, inverse, "some", filler)

    def _bounds(self, link: str, ends: Groups) -> list[Class]:
        """The narrowest of the learner's ranges that each has a value in."""
        literals = list(self._graph.spelled(ends.union()))
        datatype, numbers = ordered_datatype(literals), []
        if datatype is None:
            return []
        with suppress(ValueError):
            read = datetime.fromisoformat if datatype == XSD.dateTime else float
            numbers = [read(spelling(value)) for value in literals]
        if not numbers or any(number != number for number in numbers):
            return []
        lowest, highest = ends.extremes(numbers)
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
