"""Rows as CSV or a workbook, in which text stays text."""

import csv
import re
import tempfile
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import Any

from sortal.errors import LimitError

_NUMBER = re.compile(r"[+-]?[\d.,]*(\d[eE][+-]?\d+)?%?")
# Excel's own limits. Its calendar is wrong before March 1900.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_384, 32_767
_FIRST_DAY = datetime(1900, 3, 1)


def csv_cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula.

    >>> [csv_cell(cell) for cell in ("=1+1", "-2.5", -3, True)]
    ["'=1+1", '-2.5', -3, 'true']
    """
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(csv_cell, columns))
        writer.writerows(map(csv_cell, row) for row in rows)


def write_workbook(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from xlsxwriter import Workbook

    def check(line: int, row: Sequence[Any]) -> None:
        longest = max((len(cell) for cell in row if isinstance(cell, str)), default=0)
        if line >= _MOST_ROWS or len(row) > _MOST_COLUMNS or longest > _LONGEST_CELL:
            limits = (
                f"{_MOST_ROWS:,} rows, {_MOST_COLUMNS:,} columns and {_LONGEST_CELL:,} characters in a cell"
            )
            raise LimitError(f"a workbook holds at most {limits}; export to .csv")

    check(line := 0, columns)
    with (
        tempfile.TemporaryDirectory(prefix="sortal-") as folder,
        path.open("wb") as stream,
        Workbook(stream, {"constant_memory": True, "tmpdir": folder, "nan_inf_to_errors": True}) as book,
    ):
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{clock}"}) for clock in ("", " hh:mm:ss"))
        for place, name in enumerate(columns):
            sheet.write_string(0, place, name, bold)
            sheet.set_column(place, place, min(max(len(name) + 3, 12), 40))
        for line, row in enumerate(rows, 1):
            check(line, row)
            for place, cell in enumerate(row):
                if isinstance(cell, datetime) and cell >= _FIRST_DAY:
                    sheet.write_datetime(line, place, cell, day if cell.time() == time() else moment)
                elif isinstance(cell, bool | float) or (isinstance(cell, int) and abs(cell) < 10**15):
                    sheet.write(line, place, cell)
                elif cell not in (None, ""):
                    sheet.write_string(line, place, str(cell))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, line, len(columns) - 1)
