"""What each row is called: by a column, by its source's index, or by its number."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sortal.kb.readers.files import stem
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.tables.grid import SAMPLE
from sortal.kb.readers.tables.identifiers import IDENTIFIER
from sortal.kb.readers.tables.quantities import date, number
from sortal.kb.readers.tables.table import Table, text_of
from sortal.progress import log
from sortal.scheme import FEWEST_IDENTIFIERS

_LONGEST_KEY = 64
_UNNAMED = "column 1"


def own_names(table: Table, reading: Reading) -> tuple[list[str], str | None]:
    """The names that the rows come with, if any, and the column that gave them, which is taken out.

    The column is "" for an index without a name, and None where the rows have only numbers.
    """
    index = _as_names(table.index)
    if table.index_name and (table.index_name == reading.id or (index and reading.id is None)):
        table.columns = {table.index_name: table.index} | table.columns
        column: str | None = table.index_name
    elif reading.id is not None:
        column = table.column(str(reading.id))
    elif index and not all(map(str.isdigit, index)) and not table.is_typed:
        column = None
    else:
        column = _usual_id(table, reading) or _keys(table, reading)
    if column is None:
        return index, None if not index or (table.is_typed and all(map(str.isdigit, index))) else ""
    reading.offered.add(column)
    cells = table.columns.pop(column)
    for row, cell in enumerate(cells):
        if type(cell) in (list, dict):
            raise table.error(row, f"{column!r} holds several values, so it cannot name the case")
        if not text_of(cell).strip():
            raise table.error(row, f"the row has no {column!r}")
    names = [text_of(cell).strip() for cell in cells]
    # pandas and R write their rows' numbers in an unnamed column, and every file has the same ones.
    return names, None if column == _UNNAMED != reading.id and all(map(str.isdigit, names)) else column


def numbered(path: Path | None, own: Sequence[str], length: int, attempt: int) -> list[str]:
    """Names for rows that have only numbers. Later attempts are for when another source has taken them.

    >>> numbered(Path("sales.csv"), (), 1, 1), numbered(Path("sales.csv"), (), 1, 2), numbered(None, (), 1, 2)
    (['sales-1'], ['sales.2-1'], ['batch.2-0'])
    """
    numbers = own or (range(1, length + 1) if path else range(length))
    if attempt == 1 and (own or not path):
        return list(map(str, numbers))
    source = stem(path) if path else "batch"
    return [f"{source}{f'.{attempt}' * (attempt > 1)}-{number}" for number in numbers]


def _as_names(cells: Sequence[Any]) -> list[str]:
    """The cells as names, or nothing if they do not tell the rows apart."""
    names = ["" if type(cell) in (list, dict) else text_of(cell).strip() for cell in cells]
    return names if len(set(names) - {""}) == len(names) else []


def _is_data(column: str, reading: Reading) -> bool:
    return (
        column in reading.vocabulary
        or reading.excludes(column)
        or reading.type_of(column) not in (None, "id")
    )


def _keys(table: Table, reading: Reading) -> str | None:
    """A file's first column, if it has words that all differ. Nothing could be learned from them."""
    column, cells = next(iter(table.columns.items()), ("", ()))
    if table.path is None or len(cells) < FEWEST_IDENTIFIERS or _is_data(column, reading):
        return None
    names = _as_names(cells)[:SAMPLE]
    if not names or any(len(name) > _LONGEST_KEY or number(name)[0] or date(name) for name in names):
        return None
    log.info("%s: the column %r names the cases", table.place, column)
    # A later file may be too short to tell.
    reading.remembered = reading.remembered._replace(id=column)
    return column


def _usual_id(table: Table, reading: Reading) -> str | None:
    """The column that named the earlier rows, or one called id; or else a usual one that tells rows apart."""
    certain = [reading.remembered.id] if reading.remembered.id else []
    first = [column for column in list(table.columns)[:1] if IDENTIFIER.search(column)]
    for usual in (*certain, "id", *first, "name", _UNNAMED):
        column = table.find(usual)
        if not column or (usual not in certain and _is_data(column, reading)):
            continue
        if usual in (*certain, "id") or _as_names(table.columns[column]):
            log.info("%s: the column %r names the cases", table.place, column)
            return column
    return None
