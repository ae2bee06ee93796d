"""One predicate's cells, and which of them are missing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from sortal.cases import Atom, Predicate
from sortal.errors import InputError
from sortal.kb.readers.files import placed
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.tables.quantities import Convention, Readings
from sortal.kb.readers.tables.table import Table

_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_MISSING = {"", "?", "n/a", "nan", "null", "<na>", "\\n", *_ERRORS}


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
