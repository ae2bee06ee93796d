"""Results on stdout: a table for people, CSV for spreadsheets, JSON for programs."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import islice
from types import SimpleNamespace
from typing import Any

from sortal.kb.sheets import csv_cell

_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}
# One long cell should not push every other row's next column off the screen.
_WIDEST_PADDING = 80


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def print_rows(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], format: Format, widest: int = _WIDEST_PADDING
) -> None:
    """Print rows of text, numbers, booleans and None under their column names."""
    if format is Format.json:
        _print_list(dict(zip(columns, row, strict=True)) for row in rows)
    elif format is Format.csv:
        # The writer quotes a carriage return only if its own lines end in one.
        writer = csv.writer(SimpleNamespace(write=lambda line: sys.stdout.write(line[:-2] + "\n")))
        writer.writerow(map(csv_cell, columns))
        writer.writerows(map(csv_cell, row) for row in rows)
    else:
        _print_table(columns, list(rows), widest)


def print_json(value: Any) -> None:
    print(_json(value))


def _print_list(items: Iterator[Any]) -> None:
    """As `print_json` would, without holding all the text."""
    opening = "["
    while some := list(islice(items, 1000)):
        sys.stdout.write(opening + _json(some)[1:-2])
        opening = ","
    print("[]" if opening == "[" else "\n]")


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


def printable(text: str, keep_lines: bool = False) -> str:
    r"""Text without the control characters that a terminal would obey.

    >>> print(printable("\x1b[31mred"))
    \x1b[31mred
    """
    if keep_lines:
        return "\n".join(map(printable, text.split("\n")))
    return text if text.isprintable() else text.translate(_CONTROLS)


def _table_cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else printable(str(value))


def _print_table(columns: Sequence[str], rows: Sequence[Sequence[Any]], widest: int) -> None:
    # rich's tables cut long IRIs short, and take a minute for 100,000 rows.
    from rich.cells import cell_len

    padded = []
    for name, *values in zip(columns, *rows, strict=True):
        cells = [printable(name), *map(_table_cell, values)]
        lengths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
        width = min(max(lengths), widest)
        numeric = all(type(value) in (int, float) for value in values if value is not None)
        gaps = (" " * (width - length) for length in lengths)
        column = [gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
        padded.append([column[0], "─" * width, *column[1:]])
    sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*padded, strict=True))
