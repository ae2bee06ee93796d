"""What a column holds: numbers, dates, yes or no, categories, lists or text, and which cells are missing."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

from sortal.cases import Atom, Constant, Predicate
from sortal.errors import InputError
from sortal.kb.readers.files import placed
from sortal.kb.readers.reading import NO, YES, Reading, folded, loosely
from sortal.kb.readers.tables import lists, quantities, units
from sortal.kb.readers.tables.identifiers import FEWEST_IDENTIFIERS, are_codes, are_unique, kind_of_words
from sortal.kb.readers.tables.quantities import Convention, Readings
from sortal.kb.readers.tables.table import Table, text_of
from sortal.progress import log

_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_MISSING = {"", "?", "n/a", "nan", "null", "<na>", "\\n", *_ERRORS}
# Among categories these can be values, as "none" is of a treatment.
_NO_QUANTITY = {
    *("none", "na", "n.a", "nat", "unknown", "missing", "tbd"),
    *("", "-", "--", "–", "—", "inf", "-inf", "infinity", "-infinity"),
}
_TRUTH = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), YES),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0"), NO),
}
_WORDS = ("category", "list", "text", "id")
_LONGEST_QUANTITY = 64
# A float holds every whole number below this. Longer ones are codes.
_LARGEST_EXACT = 10**15
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?")
# The numbers that spreadsheets have for the days of 1990 to 2039.
_SERIAL_DAYS = range(32_874, 51_136)
_SHORT_DATE = re.compile(r"(\d{4})(?:(\d\d)(\d\d))?")


@dataclass
class Column:
    """One predicate's cells, and once it is typed, the value of each distinct cell that is not missing."""

    name: str
    cells: Sequence[Any]
    table: Table
    # The row of each cell. A list or a nested object gives a row several.
    rows: Sequence[int]
    # What each cell is said of, where that is not the row itself.
    subjects: Sequence[tuple[str, ...]] | None = None
    datatype: str | None = None
    unit: str | None = None
    # Whether the cells come out of lists, and so are not to be split again.
    are_items: bool = False
    # The words that people call it by, which may tell a code from a quantity.
    header: str = ""
    values: dict[Any, Atom] = field(default_factory=dict)
    # Cells whose value waits on the table's convention.
    readings: dict[str, Readings] = field(default_factory=dict)

    def conventions(self) -> set[Convention]:
        """Those that some cell can only be read by."""
        return {next(iter(one)) for one in self.readings.values() if len(one) == 1}

    def count(self, cells: Collection[Any]) -> int:
        return sum(map(cells.__contains__, self.cells))

    def row_of(self, cell: Any) -> int:
        return self.rows[self.cells.index(cell)]

    def declare(self, reading: Reading) -> None:
        arity = len(self.subjects[0]) + 1 if self.subjects else 2
        try:
            reading.declare(Predicate(self.name, "relation", arity, datatype=self.datatype, unit=self.unit))
        except InputError as error:
            raise placed(error, self.table.place) from None


def read_values(name: str, cells: Sequence[Any], reading: Reading, place: str) -> Column:
    """The values of one predicate, typed as a table's column would be."""
    rows = range(len(cells))
    column = Column(name, cells, Table(place, {}, rows, counted_in=""), rows)
    type_columns([column], reading)
    return column


def type_columns(columns: list[Column], reading: Reading) -> None:
    """Give the columns of one table their types and values.

    A column's type is the user's, or else that of its earlier files, its source's, or the one that fits.
    """
    for column in columns:
        _type(column, reading)
    shown = set().union(*(column.conventions() for column in columns))
    for column in columns:
        _settle(column, shown, reading.conventions.get(folded(column.name)))
        if len(own := column.conventions()) == 1:
            reading.conventions[folded(column.name)] = own.pop()
        if column.name not in reading.vocabulary and not reading.type_of(column.name):
            _warn_of_serial_dates(column)


def categories(column: Column, texts: dict[str, str]) -> dict[str, Atom]:
    """Spellings that differ only in letter case, spacing or a full stop are the commonest of them."""
    # In short codes the case can matter: Aa and AA are different genotypes.
    keys = {text: loosely(text) if len(text) > 2 else text for text in texts.values()}
    usual = {key: text for text, key in keys.items()}
    if len(usual) < len(keys):
        counts = Counter(map(texts.get, column.cells))
        usual = {keys[text]: text for text in sorted(keys, key=lambda text: (counts[text], text))}
        other = min(text for text, key in keys.items() if usual[key] != text)
        place = column.table.place
        log.info("%s: in %r, %r is read as %r", place, column.name, other[:60], usual[keys[other]][:60])
    constants = {key: Constant(text) for key, text in usual.items()}
    return {cell: constants[keys[text]] for cell, text in texts.items()}


def present(column: Column) -> dict[str, str]:
    """Each distinct cell that is not missing, trimmed."""
    texts = {cell: text for cell in dict.fromkeys(column.cells) if (text := cell.strip())}
    if column.table.is_typed:
        return texts
    texts = {cell: text for cell, text in texts.items() if text.lower() not in _MISSING}
    others = set(texts.values()) - {"NA"}
    absent = set() if "+" in others else {"-"}
    # Among two-letter codes, NA is Namibia or North America.
    if not others or not all(len(text) == 2 and text.isalpha() and text.isupper() for text in others):
        absent.add("NA")
    return {cell: text for cell, text in texts.items() if text not in absent}


def _type(column: Column, reading: Reading) -> None:
    known = reading.vocabulary.get(column.name, Predicate(column.name))
    column.header = reading.vocabulary.label(column.name)
    wanted, is_exact = reading.type_of(column.name), column.datatype == "category"
    column.datatype = wanted or known.datatype or column.datatype
    # An earlier file may have been too short to show what the column is.
    may_widen = not wanted and not is_exact and reading.may_retype(column.name)
    kinds = set(map(type, column.cells)) - {type(None)}
    if kinds != {str} or None in column.cells:
        if kinds and _has_values(column, kinds):
            column.unit = known.unit
            return
        column.cells = list(map(text_of, column.cells))
    if not (texts := present(column)):
        return
    if column.datatype == "yes/no" and may_widen and _are_counts(texts):
        column.datatype = "number"
    if column.datatype is None and column.table.is_typed and kinds == {str}:
        # DataFrames mostly keep dates as they were written.
        if all(_ISO_DATE.fullmatch(text) and quantities.date(text) for text in texts.values()):
            _has_quantities(column, texts, known, reading)
        else:
            _words(column, texts, reading, may_widen)
    elif column.datatype in _WORDS or not _has_quantities(column, texts, known, reading):
        _words(column, texts, reading, may_widen, is_exact)


def _has_values(column: Column, kinds: set[type]) -> bool:
    """Take truth values, dates or numbers as they are, unless the column is to be something else."""
    datatype = "yes/no" if kinds == {bool} else "date" if kinds == {datetime} else "number"
    if column.datatype not in (None, datatype) or (datatype == "number" and not kinds <= {int, float}):
        return False
    cells = dict.fromkeys(column.cells).keys() - {None}
    values: dict[Any, Any] = {cell: (YES if cell else NO) if kinds == {bool} else cell for cell in cells}
    if datatype == "number":
        if any(type(cell) is int and abs(cell) >= _LARGEST_EXACT for cell in cells):
            return False
        values = {cell: float(cell) + 0.0 for cell in cells if math.isfinite(cell)}
        is_typed = column.table.is_typed
        if column.datatype is None and are_codes(
            column.header, values.values(), column.count(values), is_typed
        ):
            return False
    column.datatype, column.values = datatype, values
    return True


def _are_counts(texts: dict[str, str]) -> bool:
    numbers = {text for text in texts.values() if quantities.number(text)[0]}
    return bool(numbers - _TRUTH.keys()) and 2 * len(numbers) > len(texts)


def _has_quantities(column: Column, texts: dict[str, str], known: Predicate, reading: Reading) -> bool:
    """Read the cells as yes or no, dates or numbers, if that is the column's type or fits it."""
    datatype = column.datatype
    has_points = (
        column.table.separator != ";" and reading.conventions.get(folded(column.name)) != "decimal comma"
    )
    if (
        datatype in (None, "number")
        and has_points
        and not column.unit
        and all(map(quantities.is_plain_number, texts.values()))
        and set(texts.values()) - _TRUTH.keys()
    ):
        # The usual case, made quick. One cell that shows a decimal point speaks for the column.
        numbers = {cell: float(text) + 0.0 for cell, text in texts.items()}
        if datatype is None and are_codes(column.header, numbers.values(), column.count(numbers)):
            return False
        telling = islice((c for c, text in texts.items() if "." in text and text[-4:-3] != "."), 1)
        column.datatype, column.unit, column.values = "number", known.unit, dict(numbers)
        column.readings = {cell: {"decimal point": numbers[cell]} for cell in telling}
        return True
    plain = {cell: unicodedata.normalize("NFKC", text) for cell, text in texts.items()}
    plain = {c: text for c, text in plain.items() if text.lower().removesuffix(".") not in _NO_QUANTITY}
    short = {cell: text for cell, text in plain.items() if len(text) <= _LONGEST_QUANTITY}
    for kind, read in (("yes/no", _truths), ("date", _dates), ("number", _numbers)):
        if datatype in (None, kind):
            column.values, column.readings = {}, {}
            read(column, short, known)
            stray = [cell for cell in plain if cell not in column.values and cell not in column.readings]
            if datatype or _fits(column, kind, stray):
                column.datatype = kind
                _add_strays(column, stray)
                return True
    column.values, column.readings = {}, {}
    return False


def _fits(column: Column, kind: str, stray: list[str]) -> bool:
    if kind == "yes/no":
        # A lone "f" or "0" could be anything.
        is_clear = len(set(column.values.values())) == 2 or any(
            len(cell) > 1 and cell.isalpha() for cell in column.values
        )
        return is_clear and not stray and not are_codes(column.header, [0.0], 1)
    if len(column.readings) <= 2 * len(stray):
        return False
    if kind == "date" or column.unit:
        return True
    # Codes with leading zeros make the column's other numbers codes too.
    if any(cell.strip().isdigit() for cell in stray):
        return False
    numbers: list[Any] = [next(iter(readings.values())) for readings in column.readings.values()]
    return not are_codes(column.header, numbers, column.count(column.readings))


def _truths(column: Column, texts: dict[str, str], known: Predicate) -> None:
    words = {cell: text.lower().removesuffix(".") for cell, text in texts.items()}
    column.values = {cell: _TRUTH[word] for cell, word in words.items() if word in _TRUTH}


def _dates(column: Column, texts: dict[str, str], known: Predicate) -> None:
    for cell, text in texts.items():
        # Only in a column that is known to hold dates are 2024, 20240131 and 45322 no numbers.
        if column.datatype and (digits := _SHORT_DATE.fullmatch(text)):
            text = "-".join(digits.groups("01"))
        if found := quantities.date(text) or (column.datatype and quantities.serial_date(text)):
            column.readings[cell] = found


def _numbers(column: Column, texts: dict[str, str], known: Predicate) -> None:
    """Numbers, times of day and durations, all in the unit of the earlier files, or else the commonest."""
    if column.datatype:
        texts = {cell: re.sub(r"^0+(?=\d+$)", "", text) for cell, text in texts.items()}
    colons = {text.count(":") for text in texts.values()}
    # Beside "1:02:10", "59:30" is minutes and seconds, whereas "08:30" beside "09:15:30" is a time of day.
    from_minutes = {1, 2} <= colons and any(re.fullmatch(r"(2[4-9]|[3-5]\d):\d\d", t) for t in texts.values())
    measures: dict[str, tuple[Any, str]] = {}
    durations = {}
    for cell, text in texts.items():
        if (seconds := quantities.seconds(text, from_minutes)) is not None:
            durations[cell] = seconds
        elif (found := quantities.number(text))[0]:
            measures[cell] = found[0], units.standard(found[1] or column.unit or "")
    counts = Counter(unit for _, unit in measures.values() if unit)
    unit = known.unit or min(counts, key=lambda one: (not units.is_time(one), -counts[one], one), default="")
    if durations and not known.unit and not units.is_time(unit):
        unit = units.for_seconds(max(durations.values()))
    measures |= {cell: (dict.fromkeys(quantities.DECIMALS, value), "s") for cell, value in durations.items()}
    factors = {one: units.factor(one, unit) if one else 1.0 for one in {one for _, one in measures.values()}}
    if foreign := [cell for cell, (_, one) in measures.items() if factors[one] is None]:
        other, has_units = measures[foreign[0]][1], 2 * (counts.total() + len(durations)) >= len(measures)
        if known.unit and 2 * len(foreign) > len(measures):
            cause = f"{column.name!r} is in {other!r} here and in {unit!r} before; convert it, or rename it"
            raise column.table.error(column.row_of(foreign[0]), cause)
        if has_units and not column.datatype:
            if len(measures) == len(texts):
                message = "%s: %r mixes %r and %r, so it is not read as numbers"
                log.warning(message, column.table.place, column.name, *sorted((unit, other)))
            return
        if not has_units and not known.unit:
            unit, factors = "", {"": 1.0}
    column.unit = unit or None
    for cell, (readings, one) in measures.items():
        if size := factors.get(one):
            scaled: Any = {
                convention: float(f"{value * size:.15g}") for convention, value in readings.items()
            }
            if all(map(math.isfinite, scaled.values())):
                column.readings[cell] = readings if size == 1 else scaled


def _add_strays(column: Column, stray: list[str]) -> None:
    if stray:
        place = column.table.where(column.row_of(stray[0]))
        message = "%s: %r is no %s, so it is a category of its own in %r (%d such values)"
        log.warning(message, place, stray[0][:60], column.datatype, column.name, len(stray))
        column.values.update((cell, Constant(cell.strip())) for cell in stray)


def _words(
    column: Column, texts: dict[str, str], reading: Reading, may_widen: bool, is_exact: bool = False
) -> None:
    """Read the cells as categories, lists of them, identifiers or free text."""
    distinct, total, column.unit = set(texts.values()), column.count(texts), None
    if may_widen and column.datatype == "id" and total >= FEWEST_IDENTIFIERS:
        column.datatype = "id" if are_unique(len(distinct), total) else "category"
    may_be_list = column.datatype in (None, "list") or (may_widen and column.datatype == "category")
    if may_be_list and not column.are_items:
        key = f"{folded(column.name)} list"
        marks = "".join(sorted({*lists.marks_in(distinct), *reading.conventions.get(key, "")}))
        if marks or column.datatype == "list" or lists.are_bracketed(distinct):
            if marks:
                reading.conventions[key] = marks
            _split(column, texts, marks or lists.MARKS)
            column.datatype, texts = "list", present(column)
    column.datatype = column.datatype or kind_of_words(distinct, total)
    if is_exact or column.datatype in ("text", "id"):
        column.values = {cell: Constant(text) for cell, text in texts.items()}
    else:
        column.values = categories(column, texts)


def _split(column: Column, texts: dict[str, str], marks: str) -> None:
    items = {cell: lists.items(text, marks) for cell, text in texts.items()}
    places = [place for place, cell in enumerate(column.cells) for _ in items.get(cell, ())]
    column.cells = [item for cell in column.cells for item in items.get(cell, ())]
    column.rows = [column.rows[place] for place in places]
    column.subjects = column.subjects and [column.subjects[place] for place in places]


def _warn_of_serial_dates(column: Column) -> None:
    days: Any = column.values.values()
    is_bare = column.datatype == "number" and not column.unit and not column.table.is_typed
    if is_bare and len(days) > 2 and all(type(day) is float and int(day) in _SERIAL_DAYS for day in days):
        message = "%s: %r is read as numbers; if they are a spreadsheet's dates, give --type '%s=date'"
        log.warning(message, column.table.place, column.header, column.header)


def _settle(column: Column, shown: set[Convention], earlier: str | None) -> None:
    """Choose a reading by the column's other cells, other columns, earlier files or the separator."""
    usual: set[Convention] = set() if column.table.separator == ";" else {"decimal point"}
    own = column.conventions()
    for cell, readings in column.readings.items():
        if len(set(readings.values())) == 1:
            column.values[cell] = next(iter(readings.values()))
            continue
        habit = {convention for convention in readings if convention == earlier}
        clues = readings.keys() & own or readings.keys() & shown or habit or readings.keys() & usual
        if len(clues) != 1:
            either = " or ".join(map(text_of, readings.values()))
            fix = (
                "write dates as YYYY-MM-DD"
                if column.datatype == "date"
                else "drop any mark between thousands, or write four decimals"
            )
            cause = f"{cell!r} in {column.name!r} could be {either}; {fix}"
            raise column.table.error(column.row_of(cell), cause)
        column.values[cell] = readings[clues.pop()]
