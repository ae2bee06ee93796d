"""A file's rows of cells, from delimited text or a workbook."""

import csv
import io
import re
import unicodedata
import zipfile
from collections import Counter
from contextlib import suppress
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sortal.errors import InputError, LimitError
from sortal.kb.readers.files import check_size, placed, read_bytes, read_text, suffix
from sortal.progress import log

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_SHEET_CELLS = 50_000_000
# How many rows are looked at to find the separator and the header.
SAMPLE = 60


class Grid(NamedTuple):
    """Rows that are not empty, with their line numbers. `separator` is empty for a workbook."""

    rows: list[list[str]]
    lines: list[int]
    separator: str


def read_grid(path: Path) -> Grid:
    return _workbook(path) if suffix(path) in WORKBOOKS else _delimited(path)


def text_of(value: Any) -> str:
    """A workbook's or DataFrame's value, written so that it reads back as itself.

    >>> text_of(3.0), text_of(None), text_of(datetime(2020, 2, 29))
    ('3', '', '2020-02-29')
    """
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0" if abs(value) < 1e15 else "")
    if isinstance(value, date | datetime):
        return "" if value != value else str(value).removesuffix(" 00:00:00")
    return "" if value is None else unicodedata.normalize("NFC", str(value))


def _delimited(path: Path) -> Grid:
    text = read_text(path).replace("\0", "")
    if told := re.match(r'"?sep=(.)"?\n', text):
        separator, text = told[1], text[told.end() - 1 :]
    else:
        separator = max("\t;,|", key=lambda candidate: _regularity(text[: 2**20], candidate))
    grid, line = Grid([], [], separator), 1
    # Most cells recur, and one copy of each keeps a large table small and quick to go through.
    shared = dict[str, str]().setdefault
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                grid.rows.append(list(map(shared, row, row)))
                grid.lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quotation mark is out of place or never closed, or a cell is too long ({error})"
        raise placed(InputError(cause), path, line) from None
    return grid


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows this separator cuts into the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for row in islice(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), SAMPLE):
            widths[len(row)] += 1
    return max(((n, width) for width, n in widths.items() if width > 1), default=(0, separator == ","))


def _workbook(path: Path) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = io.BytesIO(read_bytes(path))
    try:
        _check_extent(content, path)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
        sheets = [sheet for sheet in loaded if sheet.height]
        if not sheets:
            return Grid([], [], "")
        # Notes and covers are smaller than the data that they come with.
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        rows = [list(map(text_of, row)) for row in sheet.to_python(skip_empty_area=False)]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from None
    if len(sheets) > 1:
        log.warning("%s: only the largest of %d sheets, %r, is read", path, len(sheets), sheet.name)
    lines = [line for line, row in enumerate(rows, 1) if any(map(str.strip, row))]
    return Grid([rows[line - 1] for line in lines], lines, "")


def _check_extent(content: io.BytesIO, path: Path) -> None:
    """A sheet is loaded as a full rectangle, which one stray cell in a far corner makes vast."""
    if not zipfile.is_zipfile(content):
        return
    with zipfile.ZipFile(content) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), path)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                xml = archive.read(name)
                letters = max(map(len, set(re.findall(rb' r="([A-Z]+)\d', xml))), default=0)
                height = max(map(int, set(re.findall(rb' r="[A-Z]+(\d{1,9})"', xml))), default=0)
                if height * 26 ** (letters - 1) > MAX_SHEET_CELLS:
                    raise LimitError(f"{path}: a sheet spans over {MAX_SHEET_CELLS:,} cells; save it as CSV")
