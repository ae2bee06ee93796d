"""Reading a column as yes or no, dates or numbers."""

import math
import re
import unicodedata
from collections import Counter
from itertools import islice
from typing import Any

from sortal.cases import Constant, Predicate
from sortal.kb.readers.reading import NO, YES, Reading, folded
from sortal.kb.readers.tables import quantities, units
from sortal.kb.readers.tables.column import Column
from sortal.kb.readers.tables.identifiers import are_codes
from sortal.kb.readers.tables.quantities import Convention
from sortal.kb.readers.tables.table import text_of
from sortal.progress import log
from sortal.words import YES_OR_NO

# Among categories these can be values, as "none" is of a treatment.
_NO_QUANTITY = {
    *("none", "na", "n.a", "nat", "unknown", "missing", "tbd"),
    *("", "-", "--", "–", "—", "inf", "-inf", "infinity", "-infinity"),
}
_TRUTH = {"1": YES, "1.0": YES, "0": NO, "0.0": NO} | {w: YES if yes else NO for w, yes in YES_OR_NO.items()}
_LONGEST_QUANTITY = 64
# The numbers that spreadsheets have for the days of 1990 to 2039.
_SERIAL_DAYS = range(32_874, 51_136)
_SHORT_DATE = re.compile(r"(\d{4})(?:(\d\d)(\d\d))?")


def read_quantities(column: Column, texts: dict[str, str], known: Predicate, reading: Reading) -> bool:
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


def are_counts(texts: dict[str, str]) -> bool:
    numbers = {text for text in texts.values() if quantities.number(text)[0]}
    return bool(numbers - _TRUTH.keys()) and 2 * len(numbers) > len(texts)


def settle(column: Column, shown: set[Convention], earlier: str | None) -> None:
    """Choose a reading by the column's other cells, other columns, earlier files or the separator."""
    usual: set[Convention] = set() if column.table.separator == ";" else {"decimal point"}
    own = column.conventions()
    for cell, readings in column.readings.items():
        if len(set(readings.values())) == 1:
            column.values[cell] = next(iter(readings.values()))
            continue
        as_before = {convention for convention in readings if convention == earlier}
        clues = readings.keys() & own or readings.keys() & shown or as_before or readings.keys() & usual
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


def warn_of_serial_dates(column: Column) -> None:
    days: Any = column.values.values()
    is_bare = column.datatype == "number" and not column.unit and not column.table.is_typed
    if is_bare and len(days) > 2 and all(type(day) is float and int(day) in _SERIAL_DAYS for day in days):
        message = "%s: %r is read as numbers; if they are a spreadsheet's dates, give --type '%s=date'"
        log.warning(message, column.table.place, column.header, column.header)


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
