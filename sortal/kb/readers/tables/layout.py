"""Finding the table among a file's rows: its header, its body, and what is neither."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from pathlib import Path

from sortal.errors import InputError
from sortal.kb.readers.files import empty, placed
from sortal.kb.readers.reading import folded
from sortal.kb.readers.spool import by_column, in_parts
from sortal.kb.readers.tables.grid import SAMPLE, Grid, read_grid
from sortal.kb.readers.tables.table import Table, named_apart
from sortal.progress import log

_TOTAL = re.compile(
    r"(grand |sub)?(total[se]?|totaal|sum|summe|summa|suma|somme|gesamt|итого|合計|合计):?", re.IGNORECASE
)
_NOTE = re.compile(r"(source|note|quelle|fuente)s? ?: ", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+$€£]?[\d.,\s]*\d%?")
_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£°]|[kmcµ]?[gmsl]|°[CF]|years?|days?|USD|EUR|GBP")


def load_table(
    path: Path,
    keys: Iterable[str],
    headless: Sequence[str] = (),
    is_row: Callable[[str], object] = lambda name: False,
) -> Table:
    """A row that holds one of `keys` is the header. A file without one takes the names `headless`.

    `is_row` tells a first cell that is known to name a row.
    """
    grid = read_grid(path)
    if not grid.rows:
        raise empty(path)
    keyed = _keyed_row(grid, set(map(folded, keys)))
    start = top = _header_row(grid) if keyed is None else keyed
    header, is_joined = [" ".join(cell.split()) for cell in grid.rows[start]], False
    for upper in (start, start - 1):
        if 0 <= upper < len(grid.rows) - 2 and (joined := _joined(*grid.rows[upper : upper + SAMPLE])):
            header, top, start, is_joined = joined, upper, upper + 1, True
            break
    if top:
        log.info("%s: the header is on line %d, and what is above it is skipped", path, grid.lines[top])
    if (
        keyed is not None
        or is_joined
        or not (is_row(header[0]) or _is_data(header, grid.rows[start + 1 : start + 1001]))
    ):
        start += 1
    elif len(headless) == len(header):
        header = list(headless)
    else:
        raise placed(InputError("this looks like data; add a row of column names"), path, grid.lines[start])
    # R writes no name above the names of the rows.
    below = islice(grid.rows, start, None)
    if start < len(grid.rows) and all(len(row) == len(header) + 1 and row[-1] for row in below):
        header.insert(0, "")
    _fill_across(grid, start)
    units = {}
    if len(grid.rows) > start + 1 and _is_units(grid.rows[start]) and not _is_units(grid.rows[start + 1]):
        log.warning("%s, line %d: skipped as a row of units", path, grid.lines[start])
        units = {name: unit.strip("()[]- ") for name, unit in zip(header, grid.rows[start], strict=False)}
        start += 1
    lines = array("q")
    parts = in_parts(_body(grid, start, header, path, lines))
    columns = by_column((zip(*part, strict=False) for part in parts), len(header))
    named = named_apart(zip(header, columns, strict=False), str(path))
    return Table(str(path), named, lines, grid.separator, path=path, units=units)


def _joined(upper: list[str], lower: list[str], *body: list[str]) -> list[str] | None:
    """The names of a header in two rows, where the upper one names groups of columns; else None.

    >>> _joined(["Site", "Heat", "", "Rain", ""], ["id", "min", "max", "min", "max"])
    ['id', 'Heat min', 'Heat max', 'Rain min', 'Rain max']
    """
    groups: list[tuple[str, list[str]]] = []
    for above, below in zip_longest(upper, lower, fillvalue=""):
        above, below = " ".join(above.split()), " ".join(below.split())
        if groups and groups[-1][0] and above in ("", groups[-1][0]) and below and groups[-1][1][0]:
            groups[-1][1].append(below)
        else:
            groups.append((above, [below]))
    wide = [names for _, names in groups if len(names) > 1]
    single = [(group, names[0]) for group, names in groups if len(names) == 1 and group]
    inner = [name for names in wide for name in names]
    if not wide or any(len(set(names)) < len(names) for names in wide):
        return None
    # A row of data has values that recur below it.
    if any(row != lower and any(a == b != "" for a, b in zip(row, lower, strict=False)) for row in body):
        return None
    # Either the groups have the same columns, or the other names stand for both rows.
    repeats = len(set(inner)) < len(inner)
    if not repeats and not (single and all(name in ("", group) for group, name in single)):
        return None
    if any(_is_numeric(name) and not (repeats and name.isdigit()) for _, names in groups for name in names):
        return None
    return [
        f"{group} {name}" if len(names) > 1 else name or group for group, names in groups for name in names
    ]


def _fill_across(grid: Grid, start: int) -> None:
    """Give a merged cell's value to each of its columns, unless it is alone in its row, as a note is."""
    rows = dict(zip(grid.lines[start:], grid.rows[start:], strict=True)) if grid.spans else {}
    for line, first, last in grid.spans:
        if (row := rows.get(line)) and len(_filled(row)) > 1:
            row[first : last + 1] = [row[first]] * (last - first + 1)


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


def _is_data(header: list[str], rows: Sequence[list[str]]) -> bool:
    """Whether the first row is just one more row: its cells are fractions, or recur in their columns."""
    below = [row for row in rows if list(map(str.strip, row)) != header]
    alike = sum(
        (_is_numeric(name) and not name.isdigit())
        or (not name.isdigit() and any(row[place : place + 1] == [name] for row in below))
        for place, name in enumerate(header)
        if name
    )
    # Whole numbers are names if they count up, as years do.
    whole = [(len(name), name) for name in header if name.isdigit()]
    return 2 * (alike + (0 if whole == sorted(set(whole)) else len(whole))) >= len(header)


def _body(grid: Grid, start: int, header: list[str], path: Path, lines: "array[int]") -> Iterator[list[str]]:
    """The rows of data, without totals and notes below them, or the header once more. Fills in `lines`."""
    end, width = len(grid.rows), len(header)
    while end > start + 1 and _is_footer(grid, end - 1, width):
        end -= 1
        log.warning("%s, line %d: skipped as a total or a note below the table", path, grid.lines[end])
    short = array("q")
    for row, line in islice(zip(grid.rows, grid.lines, strict=True), start, end):
        if len(row) > width and _filled(row[width:]):
            cause = (
                f"{len(row)} cells under {width} column names; quote any cell that holds {grid.separator!r}"
            )
            raise placed(InputError(cause), path, line)
        if len(row) < width and any(header[len(row) :]):
            short.append(line)
        if row != header:
            lines.append(line)
            yield row if len(row) >= width else row + [""] * (width - len(row))
    if short:
        log.warning(
            "%s, line %d: too few cells (%d such rows); the last ones count as missing",
            path,
            short[0],
            len(short),
        )


def _is_units(row: list[str]) -> bool:
    return not row[0].strip() and all(map(_UNIT.fullmatch, _filled(row)))


def _is_footer(grid: Grid, index: int, width: int) -> bool:
    row = grid.rows[index]
    first, *rest = _filled(row)
    if _TOTAL.fullmatch(first):
        return _is_total(row)
    stands_apart = grid.lines[index] > grid.lines[index - 1] + 1
    is_note = first.startswith(("#", "```", "*")) or (" " in first and (stands_apart or len(row) == 1))
    if width < 2 or rest:
        return False
    # A spreadsheet pads a note to the table's width, so that it looks like a row with only its name.
    above = (grid.rows[at] for at in range(index - 1, max(index - SAMPLE, 0), -1))
    last_row = next((one for one in above if len(_filled(one)) > 1), row)
    return is_note or bool(_NOTE.match(first)) or _is_total(last_row)


def _is_total(row: list[str]) -> bool:
    first, *rest = _filled(row)
    return bool(_TOTAL.fullmatch(first) and rest) and all(map(_is_numeric, rest))
