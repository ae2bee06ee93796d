"""Finding the table among a file's rows: its header, its columns and the one that names the rows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from sortal.errors import InputError, unknown
from sortal.kb.readers.files import placed
from sortal.kb.readers.reading import folded
from sortal.kb.readers.tables.grid import SAMPLE, Grid, read_grid, text_of
from sortal.progress import log

_TOTAL = re.compile(
    r"(grand |sub)?(total[se]?|totaal|sum|summe|summa|suma|somme|gesamt|итого|合計|合计):?", re.IGNORECASE
)
_NUMERIC = re.compile(r"[-+$€£]?[\d.,\s]*\d%?")
_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£°]|[kmcµ]?[gmsl]|°[CF]|years?|days?|USD|EUR|GBP")


@dataclass
class Table:
    """Columns of text by name. `lines` gives each row's line in the file, for messages."""

    place: str
    columns: dict[str, Sequence[str]]
    lines: Sequence[int]
    separator: str = ""

    def find(self, name: str) -> str | None:
        """The column of this name, in whatever letter case."""
        if name in self.columns:
            return name
        return next((column for column in self.columns if folded(column) == folded(name)), None)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise placed(unknown("column", name, self.columns), self.place)
        return found

    def error(self, row: int, cause: str) -> InputError:
        return placed(InputError(cause), self.place, self.lines[row])


def load_table(path: Path, keys: Iterable[str], headless: Sequence[str] = ()) -> Table:
    """A row that holds one of `keys` is the header. A file without one takes the names `headless`."""
    grid = read_grid(path)
    if not grid.rows:
        raise InputError(f"{path}: the file is empty")
    keyed = _keyed_row(grid, set(map(folded, keys)))
    start = _header_row(grid) if keyed is None else keyed
    if start:
        log.info("%s: the header is on line %d, and what is above it is skipped", path, grid.lines[start])
    header = [" ".join(cell.split()) for cell in grid.rows[start]]
    if keyed is not None or not _is_data(header, grid.rows[start + 1 :]):
        start += 1
    elif len(headless) == len(header):
        header = list(headless)
    else:
        raise placed(InputError("this looks like data; add a row of column names"), path, grid.lines[start])
    # R writes no name above the names of the rows.
    if grid.rows[start:] and all(len(row) == len(header) + 1 and row[-1] for row in grid.rows[start:]):
        header.insert(0, "")
    rows, lines = _body(grid, start, header, path)
    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (len(header) - len(columns))
    return Table(str(path), _named(zip(header, columns, strict=False), str(path)), lines, grid.separator)


def frame_table(frame: Any) -> Table:
    """A pandas or Polars DataFrame, an array, or a list of rows or of records."""
    named: list[tuple[Any, list[Any]]]
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        named = [
            (name, cells.astype(object).where(cells.notna(), None).tolist()) for name, cells in frame.items()
        ]
    elif hasattr(frame, "get_columns"):
        named = [(cells.name, cells.to_list()) for cells in frame.get_columns()]
    else:
        frame = frame.toarray() if hasattr(frame, "toarray") else frame
        rows = frame.tolist() if hasattr(frame, "tolist") else frame
        if not isinstance(rows, list | tuple):
            raise InputError(
                f"cannot read cases from {type(frame).__name__}; give a file, a table or a graph"
            )
        if all(isinstance(row, dict) for row in rows):
            named = [(key, [row.get(key) for row in rows]) for key in {key: 0 for row in rows for key in row}]
        elif all(isinstance(row, list | tuple) and len(row) == len(rows[0]) for row in rows):
            named = [(f"x{place}", list(cells)) for place, cells in enumerate(zip(*rows, strict=True))]
        else:
            raise InputError("an array needs two dimensions, with a row for each case")
    columns = ((text_of(name).strip(), list(map(text_of, cells))) for name, cells in named)
    return Table("the table", _named(columns, "the table"), range(1, len(frame) + 1))


def _filled(row: list[str]) -> list[str]:
    return list(filter(None, map(str.strip, row)))


def _keyed_row(grid: Grid, keys: set[str]) -> int | None:
    """The row that holds a column's name and is wider than all above it; elsewhere the word is a value."""
    found, widest = None, 0
    for index, row in enumerate(grid.rows[:SAMPLE]):
        width = len(set(_filled(row)))
        if width > max(widest, 1) and not keys.isdisjoint(map(folded, row)):
            found = index
        widest = max(widest, width)
    return found


def _header_row(grid: Grid) -> int:
    """The first row that is no title, note or row of group names."""
    rows = grid.rows[:SAMPLE]
    width = max(len(_filled(row)) for row in rows)
    for index, row in enumerate(rows[:-1]):
        filled = len(_filled(row))
        is_full = filled >= width - (not row[0].strip())
        stands_apart = grid.lines[index + 1] > grid.lines[index] + 1 + "".join(row).count("\n")
        is_above = any(
            _is_names(below) and len(_filled(below)) > filled for below in rows[index + 1 : index + 12]
        )
        if is_full or not (is_above and (stands_apart or 2 * filled <= width or len(row) < width - 1)):
            return index
    return len(rows) - 1 if len(rows) == len(grid.rows) else 0


def _is_names(row: list[str]) -> bool:
    names = _filled(row)
    return len(set(names)) == len(names) and 2 * sum(map(_is_numeric, names)) <= len(names)


def _is_numeric(cell: str) -> bool:
    return len(cell) < 40 and bool(_NUMERIC.fullmatch(cell))


def _is_data(header: list[str], rows: list[list[str]]) -> bool:
    """Whether the first row is just one more row: its cells are fractions, or recur in their columns."""
    below = [row for row in rows[:1000] if list(map(str.strip, row)) != header]
    alike = sum(
        (_is_numeric(name) and not name.isdigit())
        or (not name.isdigit() and any(row[place : place + 1] == [name] for row in below))
        for place, name in enumerate(header)
        if name
    )
    # Whole numbers are names if they count up, as years do.
    whole = [(len(name), name) for name in header if name.isdigit()]
    return 2 * (alike + (0 if whole == sorted(set(whole)) else len(whole))) >= len(header)


def _body(grid: Grid, start: int, header: list[str], path: Path) -> tuple[list[list[str]], list[int]]:
    """The rows of data, without units above them, totals and notes below, or the header once more."""
    end, width = len(grid.rows), len(header)
    if end > start + 1 and _is_units(grid.rows[start]) and not _is_units(grid.rows[start + 1]):
        log.warning("%s, line %d: skipped as a row of units", path, grid.lines[start])
        start += 1
    while end > start + 1 and _is_footer(grid, end - 1, width):
        end -= 1
        log.warning("%s, line %d: skipped as a total or a note below the table", path, grid.lines[end])
    rows, lines, short = [], [], []
    for row, line in zip(grid.rows[start:end], grid.lines[start:end], strict=True):
        if len(row) > width and _filled(row[width:]):
            cause = (
                f"{len(row)} cells under {width} column names; quote any cell that holds {grid.separator!r}"
            )
            raise placed(InputError(cause), path, line)
        if len(row) < width and any(header[len(row) :]):
            short.append(line)
        if row != header:
            rows.append(row)
            lines.append(line)
    if short:
        log.warning(
            "%s, line %d: too few cells (%d such rows); the last ones count as missing",
            path,
            short[0],
            len(short),
        )
    return rows, lines


def _is_units(row: list[str]) -> bool:
    return not row[0].strip() and all(map(_UNIT.fullmatch, _filled(row)))


def _is_footer(grid: Grid, index: int, width: int) -> bool:
    row = grid.rows[index]
    first, *rest = _filled(row)
    if _TOTAL.fullmatch(first):
        return bool(rest) and all(map(_is_numeric, rest))
    stands_apart = grid.lines[index] > grid.lines[index - 1] + 1
    is_note = first.startswith(("#", "```", "*")) or (" " in first and (stands_apart or len(row) == 1))
    return width > 1 and not rest and is_note


def _named(columns: Iterable[tuple[str, Sequence[str]]], place: str) -> dict[str, Sequence[str]]:
    """Every column under a name of its own."""
    named: dict[str, Sequence[str]] = {}
    for number, (name, cells) in enumerate(columns, 1):
        if (not name and not any(map(str.strip, cells))) or named.get(name) == cells:
            continue
        unique = name or f"column {number}"
        while unique in named:
            unique += f" ({number})"
        if name and unique != name:
            log.warning("%s: two columns are named %r; the later one becomes %r", place, name, unique)
        named[unique] = cells
    return named
