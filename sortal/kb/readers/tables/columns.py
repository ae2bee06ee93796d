"""Choosing each column's type."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sortal.cases import Predicate
from sortal.kb.readers.reading import NO, YES, Reading, folded
from sortal.kb.readers.spool import Spool, in_parts
from sortal.kb.readers.tables import quantities
from sortal.kb.readers.tables.column import Column, present
from sortal.kb.readers.tables.identifiers import are_codes
from sortal.kb.readers.tables.quantity_columns import (
    are_counts,
    read_quantities,
    settle,
    warn_of_serial_dates,
)
from sortal.kb.readers.tables.table import Table, text_of
from sortal.kb.readers.tables.word_columns import read_words

_WORDS = ("category", "list", "text", "id")
# A float holds every whole number below this. Longer ones are codes.
_LARGEST_EXACT = 10**15
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?")


def read_values(name: str, cells: Sequence[Any], reading: Reading, place: str) -> Column:
    """The values of one predicate, typed as a table's column would be."""
    rows = range(len(cells))
    column = Column(name, cells, Table(place, {}, rows, counted_in=""), rows)
    return next(typed_columns([column], reading))


def typed_columns(columns: Iterable[Column], reading: Reading) -> Iterator[Column]:
    """The columns of one table with their types and values. Long ones are in memory one at a time.

    A column's type is the user's, or else that of its earlier files, its source's, or the one that fits.
    """
    tables, shown = [], set[quantities.Convention]()

    def each() -> Iterator[Column]:
        for column in columns:
            _type(column, reading)
            shown.update(column.conventions())
            tables.append(column.table)
            yield replace(column, table=Table("", {}, ()))

    # One column may show how all of them write dates and decimals, so none is settled before all are typed.
    waiting = Spool(in_parts(each(), lambda column: len(column.cells) if tables[-1].path else 0))
    for column, table in zip(waiting, tables, strict=True):
        column.table = table
        settle(column, shown, reading.conventions.get(folded(column.name)))
        if len(own := column.conventions()) == 1:
            reading.conventions[folded(column.name)] = own.pop()
        if column.name not in reading.vocabulary and not reading.type_of(column.name):
            warn_of_serial_dates(column)
        yield column


def _type(column: Column, reading: Reading) -> None:
    known = reading.vocabulary.get(column.name, Predicate(column.name))
    column.header = reading.vocabulary.label(column.name)
    wanted, is_exact = reading.type_of(column.name), column.datatype == "category"
    column.datatype = wanted or known.datatype or column.datatype
    # An earlier file may have been too short to show what the column is.
    may_widen = not wanted and not is_exact and reading.may_retype(column.name)
    kinds = set(map(type, column.cells)) - {type(None)}
    if kinds != {str} or None in column.cells:
        if kinds and _take_values(column, kinds):
            column.unit = known.unit
            return
        column.cells = list(map(text_of, column.cells))
    if not (texts := present(column)):
        return
    if column.datatype == "yes/no" and may_widen and are_counts(texts):
        column.datatype = "number"
    if column.datatype is None and column.table.is_typed and kinds == {str}:
        # DataFrames mostly keep dates as they were written.
        if all(_ISO_DATE.fullmatch(text) and quantities.date(text) for text in texts.values()):
            read_quantities(column, texts, known, reading)
        else:
            read_words(column, texts, reading, may_widen)
    elif column.datatype in _WORDS or not read_quantities(column, texts, known, reading):
        read_words(column, texts, reading, may_widen, is_exact)


def _take_values(column: Column, kinds: set[type]) -> bool:
    """Take truth values, dates or numbers as they are, unless the column is to be something else."""
    datatype = "yes/no" if kinds == {bool} else "date" if kinds == {datetime} else "number"
    if column.datatype not in (None, datatype) or (datatype == "number" and not kinds <= {int, float}):
        return False
    cells = dict.fromkeys(column.cells).keys() - {None}
    values: dict[Any, Any] = {cell: (YES if cell else NO) if kinds == {bool} else cell for cell in cells}
    if datatype == "number":
        if any(type(cell) is int and abs(cell) >= _LARGEST_EXACT for cell in cells):
            return False
        values = {cell: float(cell) + 0.0 for cell in cells if math.isfinite(cell)}
        is_typed = column.table.is_typed
        if column.datatype is None and are_codes(
            column.header, values.values(), column.count(values), is_typed
        ):
            return False
    column.datatype, column.values = datatype, values
    return True
