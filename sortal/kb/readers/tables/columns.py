"""What a column holds: numbers, dates, yes or no, or categories, and which of its cells are missing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from sortal.cases import Atom, Constant
from sortal.kb.readers.reading import NO, YES, folded, loosely
from sortal.kb.readers.tables import quantities
from sortal.kb.readers.tables.layout import Table
from sortal.kb.readers.tables.quantities import Convention, Readings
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
_LONGEST_QUANTITY = 64
# Headers such as "Order ID", "customer_id" and "storeId".
IDENTIFIER = re.compile(r"(?i:(^|[\W_])id)$|[a-z]I[dD]$")
_CODE = re.compile(r"(^|[\W_])(zip|(zip|post)?code)$", re.IGNORECASE)


@dataclass
class Column:
    """A column's type, and the value of each distinct cell that is not missing."""

    name: str
    datatype: str | None = None
    values: dict[str, Atom] = field(default_factory=dict)
    # Cells whose value waits on the table's convention.
    readings: dict[str, Readings] = field(default_factory=dict)

    def conventions(self) -> set[Convention]:
        """Those that some cell can only be read by."""
        return {next(iter(one)) for one in self.readings.values() if len(one) == 1}


def typed_columns(table: Table, datatypes: dict[str, str | None], earlier: dict[str, str]) -> list[Column]:
    """The named columns. Each keeps the datatype that it is given, or else takes the one that fits.

    `earlier` has the conventions that columns showed in other files, and gains those shown here.
    """
    columns = [
        _typed(table, name, datatype, earlier.get(folded(name))) for name, datatype in datatypes.items()
    ]
    shown = set().union(*(column.conventions() for column in columns))
    for column in columns:
        _settle(column, shown, earlier.get(folded(column.name)), table)
        if len(own := column.conventions()) == 1:
            earlier[folded(column.name)] = own.pop()
    return columns


def categories(table: Table, name: str) -> dict[str, Atom]:
    """Spellings that differ only in letter case, spacing or a full stop are the commonest of them."""
    texts = _present(table.columns[name])
    keys = {text: _key(text) for text in texts.values()}
    usual = {key: text for text, key in keys.items()}
    if len(usual) < len(keys):
        counts = Counter(map(texts.get, table.columns[name]))
        usual = {keys[text]: text for text in sorted(keys, key=lambda text: (counts[text], text))}
        other = min(text for text, key in keys.items() if usual[key] != text)
        log.info("%s: in %r, %r is read as %r", table.place, name, other[:60], usual[keys[other]][:60])
    constants = {key: Constant(text) for key, text in usual.items()}
    return {cell: constants[keys[text]] for cell, text in texts.items()}


def _key(text: str) -> str:
    # In short codes the case can matter: Aa and AA are different genotypes.
    return loosely(text) if len(text) > 2 else text


def _present(cells: Iterable[str]) -> dict[str, str]:
    """Each distinct cell that is not missing, trimmed."""
    texts = {cell: text for cell in dict.fromkeys(cells) if (text := cell.strip()).lower() not in _MISSING}
    others = set(texts.values()) - {"NA"}
    absent = set() if "+" in others else {"-"}
    # Among two-letter codes, NA is Namibia or North America.
    if not others or not all(len(text) == 2 and text.isalpha() and text.isupper() for text in others):
        absent.add("NA")
    return {cell: text for cell, text in texts.items() if text not in absent}


def _typed(table: Table, name: str, datatype: str | None, earlier: str | None) -> Column:
    texts = _present(table.columns[name])
    if not texts:
        return Column(name, datatype)
    is_coded = IDENTIFIER.search(name) or _CODE.search(name)
    if datatype is None and is_coded and all(map(str.isdigit, texts.values())):
        # Customer 17 is no more like customer 18 than like any other.
        datatype = "category"
    is_open = datatype in (None, "number") and table.separator != ";" and earlier != "decimal comma"
    if (
        is_open
        and all(map(quantities.is_plain_number, texts.values()))
        and set(texts.values()) - _TRUTH.keys()
    ):
        # The usual case, made quick. One cell that shows a decimal point speaks for the column.
        telling = islice((c for c, text in texts.items() if "." in text and text[-4:-3] != "."), 1)
        column = Column(name, "number", {cell: float(text) + 0.0 for cell, text in texts.items()})
        column.readings = {cell: {"decimal point": float(texts[cell])} for cell in telling}
        return column
    if datatype != "category":
        plain = {cell: unicodedata.normalize("NFKC", text) for cell, text in texts.items()}
        plain = {c: text for c, text in plain.items() if text.lower().removesuffix(".") not in _NO_QUANTITY}
        short = {cell: text for cell, text in plain.items() if len(text) <= _LONGEST_QUANTITY}
        for kind, read in (("yes/no", _truths), ("date", _dates), ("number", _numbers)):
            if datatype in (None, kind):
                column = read(Column(name, kind), short, table)
                stray = [cell for cell in plain if cell not in column.values and cell not in column.readings]
                if datatype or _fits(column, stray, table):
                    return _with_strays(column, stray, table)
    return Column(name, "category", categories(table, name))


def _fits(column: Column, stray: list[str], table: Table) -> bool:
    if column.datatype == "yes/no":
        # A lone "f" or "0" could be anything.
        is_clear = len(set(column.values.values())) == 2 or any(
            len(cell) > 1 and cell.isalpha() for cell in column.values
        )
        return is_clear and not stray
    # Codes with leading zeros make the column's other numbers codes too.
    has_codes = any(cell.strip().isdigit() for cell in stray) and column.datatype == "number"
    return len(column.readings) > 2 * len(stray) and not has_codes


def _truths(column: Column, texts: dict[str, str], table: Table) -> Column:
    column.values = {
        cell: _TRUTH[word]
        for cell, text in texts.items()
        if (word := text.lower().removesuffix(".")) in _TRUTH
    }
    return column


def _dates(column: Column, texts: dict[str, str], table: Table) -> Column:
    column.readings = {cell: found for cell, text in texts.items() if (found := quantities.date(text))}
    return column


def _numbers(column: Column, texts: dict[str, str], table: Table) -> Column:
    measures = {cell: found for cell, text in texts.items() if (found := quantities.number(text))[0]}
    units = Counter(unit.lower() for _, unit in measures.values())
    if len(named := sorted(filter(None, units))) > 1 and 2 * units[""] <= len(measures):
        if len(measures) == len(texts):
            log.warning(
                "%s: %r mixes %r and %r, so it is not read as numbers", table.place, column.name, *named[:2]
            )
        return column
    column.readings = {cell: found for cell, (found, unit) in measures.items() if not unit or len(named) == 1}
    return column


def _with_strays(column: Column, stray: list[str], table: Table) -> Column:
    if stray:
        line = table.lines[table.columns[column.name].index(stray[0])]
        message = "%s, line %d: %r is no %s, so it is a category of its own in %r (%d such values)"
        log.warning(message, table.place, line, stray[0][:60], column.datatype, column.name, len(stray))
        column.values.update((cell, Constant(cell.strip())) for cell in stray)
    return column


def _settle(column: Column, shown: set[Convention], earlier: str | None, table: Table) -> None:
    """Choose a reading by the column's other cells, other columns, earlier files or the separator."""
    usual: set[Convention] = set() if table.separator == ";" else {"decimal point"}
    own = column.conventions()
    for cell, readings in column.readings.items():
        if len(set(readings.values())) == 1:
            column.values[cell] = next(iter(readings.values()))
            continue
        habit = {convention for convention in readings if convention == earlier}
        clues = readings.keys() & own or readings.keys() & shown or habit or readings.keys() & usual
        if len(clues) != 1:
            either = " or ".join(
                str(value).removesuffix(" 00:00:00").removesuffix(".0") for value in readings.values()
            )
            fix = (
                "write dates as YYYY-MM-DD"
                if column.datatype == "date"
                else "drop any mark between thousands, or write four decimals"
            )
            cause = f"{cell!r} in {column.name!r} could be {either}; {fix}"
            raise table.error(table.columns[column.name].index(cell), cause)
        column.values[cell] = readings[clues.pop()]
