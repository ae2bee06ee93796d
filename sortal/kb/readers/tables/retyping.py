"""Giving another type to values that are in cases already."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from sortal.cases import Case, Constant, Expression
from sortal.kb.readers.reading import NO, YES, Reading
from sortal.kb.readers.spool import Spool, in_parts
from sortal.kb.readers.tables.columns import read_values
from sortal.kb.readers.tables.table import text_of

_VALUES = (Constant, float, datetime)


def as_user_typed(cases: Iterable[Case], reading: Reading, place: str) -> Iterator[Case]:
    """Cases that came with values of their own, with the user's types for those that have one."""
    if not (reading.types or reading.typed):
        yield from cases
        return
    # A type is settled by all its values, so the cases wait.
    fields = ((case.name, case.facts, case.anchor, case.iri) for case in cases)
    waiting = Spool(in_parts(fields, lambda one: len(one[1]) + 1))

    def again() -> Iterator[Case]:
        return (Case(name, facts, reading.vocabulary, anchor, iri) for name, facts, anchor, iri in waiting)

    predicates = set(filter(reading.type_of, reading.vocabulary))
    yield from map(retyping(again(), predicates, reading, place), again())


def retyping(
    cases: Iterable[Case], predicates: Collection[str], reading: Reading, place: str
) -> Callable[[Case], Case]:
    """Gives any of the cases with these predicates' values read again, as the types that they now have."""
    found = defaultdict(list)
    for case in cases:
        for fact in case.facts:
            if fact[0] in predicates and type(fact[-1]) in _VALUES:
                found[fact[0]].append(fact[-1])
    new: dict[tuple[str, Any], dict[Any, None]] = {}
    for name, values in found.items():
        is_number = (reading.type_of(name) or reading.vocabulary[name].datatype) == "number"
        digits = {YES: "1", NO: "0"} if is_number else {}
        column = read_values(name, [digits.get(value) or text_of(value) for value in values], reading, place)
        declared = reading.vocabulary[name]
        reading.declare(replace(declared, datatype=column.datatype, unit=column.unit))
        new.update(((name, value), {}) for value in values)
        for row, cell in zip(column.rows, column.cells, strict=True):
            if cell in column.values:
                new[name, values[row]][column.values[cell]] = None

    def again(fact: Expression) -> Iterable[Expression]:
        if fact[0] not in found or type(fact[-1]) not in _VALUES:
            return (fact,)
        return (Expression((*fact[:-1], value)) for value in new[fact[0], fact[-1]])

    def retyped(case: Case) -> Case:
        if not any(fact[0] in found for fact in case.facts):
            return case
        return replace(case, facts=tuple(dict.fromkeys(one for fact in case.facts for one in again(fact))))

    return retyped
