"""A file's rows of cells, from delimited text or a workbook."""

import csv
import io
import re
import zipfile
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from sortal.errors import InputError, LimitError
from sortal.kb.readers.files import check_size, placed, read_bytes, stream_text, suffix
from sortal.kb.readers.spool import Spool, in_parts
from sortal.kb.readers.tables.table import text_of
from sortal.progress import log

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_SHEET_CELLS = 50_000_000
# How many rows are looked at to find the separator and the header.
SAMPLE = 60
# A cell with content. An empty one is written too if it is formatted, but is never loaded.
_FILLED = re.compile(rb' r="([A-Z]+)(\d{1,9})"[^<>]*(?<!/)>(?!\s*</(?:\w+:)?c>)')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Grid(NamedTuple):
    """Rows that are not empty, with their line numbers. `separator` is empty for a workbook."""

    rows: Sequence[list[str]]
    lines: Sequence[int]
    separator: str
    # Cells that are merged across columns: the line, and the first and last of the columns.
    spans: Sequence[tuple[int, int, int]] = ()


def read_grid(path: Path) -> Grid:
    return _workbook(path) if suffix(path) in WORKBOOKS else _delimited(path)


def _delimited(path: Path) -> Grid:
    blocks = (block.replace("\0", "") for block in stream_text(path))
    text = next(blocks, "")
    if told := re.match(r'"?sep=(.)"?\n', text):
        separator, text = told[1], text[told.end() - 1 :]
    else:
        separator = max("\t;,|", key=lambda candidate: _regularity(text[: 2**20], candidate))
    source = chain.from_iterable(map(io.StringIO, chain([text], blocks)))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    lines = array("q")

    def rows() -> Iterator[list[str]]:
        line = 1
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    lines.append(line)
                    yield row
                line = reader.line_num + 1
        except csv.Error as error:
            cause = f"a quotation mark is out of place or never closed, or a cell is too long ({error})"
            raise placed(InputError(cause), path, line) from None

    return Grid(Spool(map(_shared, in_parts(rows()))), lines, separator)


def _shared(rows: list[list[str]]) -> list[list[str]]:
    """Most cells recur, and one copy of each keeps a large table small and quick to go through."""
    shared = dict[str, str]().setdefault
    return [list(map(shared, row, row)) for row in rows]


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows this separator cuts into the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for row in islice(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), SAMPLE):
            widths[len(row)] += 1
    return max(((n, width) for width, n in widths.items() if width > 1), default=(0, separator == ","))


def _workbook(path: Path) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content, is_ods = io.BytesIO(read_bytes(path)), suffix(path) == ".ods"
    try:
        _check_extent(content, path)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in shown)
        sheets = [sheet for sheet in loaded if sheet.height]
        if not sheets:
            return Grid([], [], "")
        # Notes and covers are smaller than the data that they come with.
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        rows = [list(map(text_of, row)) for row in sheet.to_python(skip_empty_area=False)]
        # The library does not report those of an .ods file.
        merged = _ods_merges(content, sheet.name) if is_ods else sheet.merged_cell_ranges
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from None
    if len(sheets) > 1:
        others = ", ".join(repr(other.name) for other in sheets if other is not sheet)
        message = "%s: only the largest sheet, %r, is read; to read %s too, save each as a file"
        log.warning(message, path, sheet.name, others)
    lines = [line for line, row in enumerate(rows, 1) if any(map(str.strip, row))]
    spans = _fill_down(rows, merged, path)
    return Grid([rows[line - 1] for line in lines], lines, "", spans)


def _ods_merges(content: io.BytesIO, sheet: str) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and the last cell of each merged range."""
    with zipfile.ZipFile(content) as archive:
        text = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"-spanned" not in text:
        return []

    def count(element: ElementTree.Element, what: str) -> int:
        digits = element.get(f"{_ODS}number-{what}", "")
        return max(int(digits), 1) if digits.isdecimal() and len(digits) < 10 else 1

    merged, top = list[tuple[tuple[int, int], tuple[int, int]]](), 0
    for _, element in ElementTree.iterparse(io.BytesIO(text)):
        if element.tag == f"{_ODS}table":
            if element.get(f"{_ODS}name") == sheet:
                break
            merged, top = [], 0
        elif element.tag == f"{_ODS}table-row":
            left = 0
            for cell in element:
                height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
                if height * width > 1:
                    merged.append(((top, left), (top + height - 1, left + width - 1)))
                left += count(cell, "columns-repeated")
            top += count(element, "rows-repeated")
            element.clear()
    return merged


def _fill_down(rows: list[list[str]], merged: Any, path: Path) -> list[tuple[int, int, int]]:
    """Give a merged cell's value to each of its rows. Across columns it may be a title, so that waits."""
    spans, area = [], 0
    for (top, left), (bottom, right) in merged:
        bottom, right = min(bottom, len(rows) - 1), min(right, len(rows[0]) - 1)
        if (area := area + max(bottom - top + 1, 0) * max(right - left + 1, 0)) > len(rows) * len(rows[0]):
            raise InputError(f"{path}: cannot be read as a workbook: its merged cells overlap")
        for row in range(top, bottom + 1) if left <= right else ():
            rows[row][left] = rows[top][left]
            if left < right:
                spans.append((row + 1, left, right))
    return spans


def _check_extent(content: io.BytesIO, path: Path) -> None:
    """A sheet is loaded as a full rectangle, which one stray cell in a far corner makes vast."""
    if not zipfile.is_zipfile(content):
        return
    with zipfile.ZipFile(content) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), path)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                letters = height = 0
                for cell in _FILLED.finditer(archive.read(name)):
                    letters, height = max(letters, len(cell[1])), max(height, int(cell[2]))
                if height * 26 ** (letters - 1) > MAX_SHEET_CELLS:
                    raise LimitError(f"{path}: a sheet spans over {MAX_SHEET_CELLS:,} cells; save it as CSV")
