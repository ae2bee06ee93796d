"""Tables as cases: one for each row, with a fact for each cell that is not missing."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sortal.cases import Case, Expression, Predicate
from sortal.errors import InputError
from sortal.kb.readers.files import placed, stem
from sortal.kb.readers.reading import Reading, folded
from sortal.kb.readers.tables.columns import IDENTIFIER, typed_columns
from sortal.kb.readers.tables.grid import SAMPLE, text_of
from sortal.kb.readers.tables.layout import Table, frame_table, load_table
from sortal.kb.readers.tables.quantities import date, number
from sortal.progress import log, tracked
from sortal.scheme import FEWEST_IDENTIFIERS, THIS

_LONGEST_KEY = 64


def read_table(path: Path, reading: Reading) -> Iterator[Case]:
    table = load_table(path, [reading.id or reading.habits.id or "id"])
    if not table.lines:
        log.warning("%s: there are no rows below the header", path)
    # The file's name keeps one file's rows from replacing another's.
    name = stem(path)
    numbered = [f"{name}-{row}" for row in range(1, len(table.lines) + 1)]
    yield from _cases(table, _names(table, reading) or _keys(table, reading) or numbered, reading)


def read_frame(frame: Any, reading: Reading) -> Iterator[Case]:
    """Always one case for each row, in order, as scikit-learn expects."""
    table = frame_table(frame)
    index = list(map(text_of, frame.index)) if hasattr(frame, "iloc") else []
    if index and reading.id and reading.id == frame.index.name:
        table.columns.setdefault(reading.id, index)
    names = _names(table, reading)
    if index and frame.index.name and not reading.id and _are_names(index):
        names = index
    if not _are_names(names):
        raise InputError("the table: an id occurs twice, so that column cannot name the rows")
    numbered = index if index and _are_names(index) else list(map(str, range(len(table.lines))))
    yield from _cases(table, names or numbered, reading)


def _are_names(cells: Sequence[str]) -> bool:
    return len(set(map(str.strip, cells)) - {""}) == len(cells)


def _names(table: Table, reading: Reading) -> list[str]:
    """Take the column that names the rows out of the table."""
    column = _usual_id(table, reading) if reading.id is None else table.column(str(reading.id))
    if column is None:
        return []
    reading.offered.add(column)
    names = list(map(str.strip, table.columns.pop(column)))
    if "" in names:
        raise table.error(names.index(""), f"the row has no {column!r}")
    return names


def _keys(table: Table, reading: Reading) -> list[str]:
    """Take out a first column of words that all differ. Nothing could be learned from it."""
    column, cells = next(iter(table.columns.items()), ("", ()))
    if len(cells) < FEWEST_IDENTIFIERS or column in reading.vocabulary or not _are_names(cells):
        return []
    names = list(map(str.strip, cells))
    is_data = any(len(name) > _LONGEST_KEY or number(name)[0] or date(name) for name in names[:SAMPLE])
    if is_data or reading.excludes(column):
        return []
    log.info("%s: the column %r names the cases", table.place, column)
    # A later file may be too short to tell.
    reading.habits = reading.habits._replace(id=column)
    del table.columns[column]
    return names


def _usual_id(table: Table, reading: Reading) -> str | None:
    """The column that named the earlier rows, or one called id; or else a usual one that tells rows apart."""
    certain = [reading.habits.id] if reading.habits.id else []
    first = [column for column in list(table.columns)[:1] if IDENTIFIER.search(column)]
    for usual in (*certain, "id", *first, "name", "column 1"):
        column = table.find(usual)
        if not column or (
            usual not in certain and (column in reading.vocabulary or reading.excludes(column))
        ):
            continue
        if usual in (*certain, "id") or _are_names(table.columns[column]):
            log.info("%s: the column %r names the cases", table.place, column)
            return column
    return None


def _cases(table: Table, names: Sequence[str], reading: Reading) -> Iterator[Case]:
    vocabulary = reading.vocabulary
    earlier = {folded(name): name for name, predicate in vocabulary.items() if predicate.datatype}
    predicates = {}
    for column in table.columns:
        if not reading.excludes(column):
            twin = earlier.get(folded(column), column)
            predicates[column] = column if column in vocabulary or twin in table.columns else twin
    datatypes = {
        c: vocabulary[name].datatype if name in vocabulary else None for c, name in predicates.items()
    }

    facts = []
    for typed in typed_columns(table, datatypes, reading.conventions):
        if typed.datatype:
            name = predicates[typed.name]
            try:
                reading.declare(Predicate(name, "relation", 2, datatype=typed.datatype))
            except InputError as error:
                raise placed(error, table.place) from None
            # Rows share their facts, as they all call themselves the same.
            made = {cell: Expression((name, THIS, value)) for cell, value in typed.values.items()}
            facts.append(map(made.get, table.columns[typed.name]))
        elif names:
            log.info("%s: the column %r is empty", table.place, typed.name)

    first: dict[str, tuple[int, tuple[Expression, ...]]] = {}
    rows = tracked("Reading rows", zip(names, *facts, strict=True), len(names))
    for row, (name, *cells) in enumerate(rows):
        own = tuple(filter(None, cells))
        earlier_row, earlier_facts = first.setdefault(name, (row, own))
        if earlier_row == row:
            yield Case(name, own, vocabulary, THIS)
        elif earlier_facts != own:
            raise table.error(
                row, f"the id {name!r} is already taken by another row, on line {table.lines[earlier_row]}"
            )
