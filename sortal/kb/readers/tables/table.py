"""The one shape that every source of records takes: columns of cells."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from sortal.errors import InputError, unknown
from sortal.kb.readers.files import placed
from sortal.kb.readers.reading import folded
from sortal.progress import log


@dataclass
class Table:
    """Cells by column. A delimited file or a workbook has only text; other sources have values too."""

    place: str
    columns: dict[str, Sequence[Any]]
    # Each row's place in its source, for messages: a line, a record's number, or a file of its own.
    lines: Sequence[int | Path]
    separator: str = ""
    counted_in: str = "line"
    path: Path | None = None
    # Whether the source has types, so that its text is known to be no number and not missing.
    is_typed: bool = False
    # What the source itself says of some columns.
    datatypes: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    # A DataFrame's index, or the keys that records are listed under, and the name that it goes by.
    index: Sequence[str] = ()
    index_name: str | None = None

    def find(self, name: str) -> str | None:
        """The column of this name, in whatever letter case."""
        if name in self.columns:
            return name
        return next((column for column in self.columns if folded(column) == folded(name)), None)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise placed(unknown("column", name, self.columns), self.place)
        return found

    def where(self, row: int) -> str:
        if not self.counted_in:
            return self.place
        line = self.lines[row]
        return str(line) if isinstance(line, Path) else f"{self.place}, {self.counted_in} {line}"

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.where(row)}: {cause}")


def text_of(value: Any) -> str:
    """A value, written so that it reads back as itself.

    >>> text_of(3.0), text_of(None), text_of(date(2020, 2, 29)), text_of(timedelta(hours=26))
    ('3', '', '2020-02-29', '26:00:00')
    """
    if type(value) is str and value.isascii():
        return value
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0" if abs(value) < 1e15 else "")
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value).total_seconds(), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
        return f"-{clock}" if value.days < 0 else clock
    return "" if value is None else unicodedata.normalize("NFC", str(value))


def named_apart(columns: Iterable[tuple[str, Sequence[Any]]], place: str) -> dict[str, Sequence[Any]]:
    """Every column under a name of its own."""
    named: dict[str, Sequence[Any]] = {}
    for number, (name, cells) in enumerate(columns, 1):
        if (not name and not any(text_of(cell).strip() for cell in cells)) or named.get(name) == cells:
            continue
        unique = name or f"column {number}"
        while unique in named:
            unique += f" ({number})"
        if name and unique != name:
            log.warning("%s: two columns are named %r; the later one becomes %r", place, name, unique)
        named[unique] = cells
    return named
