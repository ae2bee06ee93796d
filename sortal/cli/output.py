"""Results on stdout: a table for people, CSV for spreadsheets, JSON for programs."""

import csv
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sortal.api.hierarchies import ConceptRow

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}
# One long cell should not push every other row's next column off the screen.
_WIDEST_PADDING = 80


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]], format: Format) -> None:
    """Print rows of text, numbers, booleans and None under their column names."""
    if format is Format.json:
        print_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif format is Format.csv:
        # The writer quotes a carriage return only if its own lines end in one.
        writer = csv.writer(SimpleNamespace(write=lambda line: sys.stdout.write(line[:-2] + "\n")))
        writer.writerow(map(_csv_cell, columns))
        writer.writerows(map(_csv_cell, row) for row in rows)
    else:
        _print_table(columns, list(rows))


def print_tree(concepts: Sequence["ConceptRow"]) -> None:
    """Draw concepts under their parents, with a mark on the natural categories."""
    children = defaultdict(list)
    for concept in concepts:
        children[concept.parent].append(concept)
    rows = []
    waiting = [(top, "", "") for top in reversed(children[None])]
    while waiting:
        concept, lead, indent = waiting.pop()
        mark = "● " if concept.natural else ""
        rows.append((lead + mark + concept.label, concept.size, f"{concept.cohesiveness:12.2f}"))
        for later, child in enumerate(reversed(children[concept.concept])):
            branch, below = ("├─ ", "│  ") if later else ("└─ ", "   ")
            waiting.append((child, indent + branch, indent + below))
    heading = "concept (● natural category)" if any(c.natural for c in concepts) else "concept"
    _print_table((heading, "size", "cohesiveness"), rows)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, default=str))


def printable(text: str, keep_lines: bool = False) -> str:
    r"""Text without the control characters that a terminal would obey.

    >>> print(printable("\x1b[31mred"))
    \x1b[31mred
    """
    if keep_lines:
        return "\n".join(map(printable, text.split("\n")))
    return text if text.isprintable() else text.translate(_CONTROLS)


def _csv_cell(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula.

    >>> [_csv_cell(cell) for cell in ("=1+1", "-2.5", -3, True)]
    ["'=1+1", '-2.5', -3, 'true']
    """
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def _table_cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else printable(str(value))


def _print_table(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    # rich's tables cut long IRIs short, and take a minute for 100,000 rows.
    from rich.cells import cell_len

    padded = []
    for name, *values in zip(columns, *rows, strict=True):
        cells = [printable(name), *map(_table_cell, values)]
        lengths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
        width = min(max(lengths), _WIDEST_PADDING)
        numeric = all(type(value) in (int, float) for value in values if value is not None)
        gaps = (" " * (width - length) for length in lengths)
        column = [gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
        padded.append([column[0], "─" * width, *column[1:]])
    sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*padded, strict=True))
