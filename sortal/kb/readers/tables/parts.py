"""From cells to facts. A list gives a fact for each item, and a nested object is a part of its record."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat
from typing import Any

from sortal.cases import Atom, Expression
from sortal.described import THIS
from sortal.kb.readers import spool
from sortal.kb.readers.reading import Reading, folded
from sortal.kb.readers.spool import Spool, SpoolFile
from sortal.kb.readers.tables.column import Column
from sortal.kb.readers.tables.columns import typed_columns
from sortal.kb.readers.tables.table import Table
from sortal.progress import log

# Fewer lists than this may all have one length by chance.
_FEWEST_VECTORS = 5
# An object with more keys than this, few of them in any one record, is no fixed set of fields.
_MOST_FIELDS = 20
# How many different facts of a table are held while its rows are gone through.
_MOST_SHARED = 150_000


def leave_out(table: Table, reading: Reading) -> None:
    """Drop what is excluded. A nested field goes by its path, such as address.city, or by its key alone."""
    verdicts, file = dict[str, bool](), SpoolFile()

    def kept(value: Any, path: str) -> Any:
        if type(value) is list:
            return [kept(item, path) for item in value]
        if type(value) is not dict:
            return value
        for key in value:
            if f"{path}.{key}" not in verdicts:
                verdicts[f"{path}.{key}"] = reading.excludes(f"{path}.{key}", key)
        return {
            key: kept(inner, f"{path}.{key}") for key, inner in value.items() if not verdicts[f"{path}.{key}"]
        }

    for name, cells in list(table.columns.items()):
        if reading.excludes(name):
            del table.columns[name]
        elif reading.exclude and _is_nested(cells):
            table.columns[name] = Spool(_cut([kept(cell, name) for cell in cells], table), file)


class RowFacts:
    """The facts of each row, kept by column and put together whenever they are gone through."""

    def __init__(self, length: int):
        self._length, self._file = length, SpoolFile()
        # For each column, what makes each row's one fact of what waits for it; or else its facts.
        self._single: list[tuple[Callable[[Any], Iterable[Expression | None]], Spool[Any]]] = []
        self._several: list[Spool[Sequence[Expression]]] = []
        self._room = _MOST_SHARED

    def add_values(self, column: Column) -> None:
        name, values = column.name, column.values
        if len(values) > self._room:
            make, waiting = partial(_stated, name), list[Any](map(values.get, column.cells))
        else:
            # Each value's fact is made once for the whole table, and the rows wait as numbers.
            self._room -= len(values)
            facts = [None, *_stated(name, list(values.values()))]
            numbers = {cell: number for number, cell in enumerate(values, 1)}
            make, waiting = partial(map, facts.__getitem__), list(map(numbers.get, column.cells, repeat(0)))
        self._single.append((make, Spool(_cut(waiting, column.table), self._file)))

    def add_facts(self, facts: Mapping[int, Sequence[Expression]], table: Table) -> None:
        if facts:
            self._several.append(Spool(_cut(list(map(facts.get, range(self._length))), table), self._file))

    def __iter__(self) -> Iterator[tuple[Expression, ...]]:
        single = (chain.from_iterable(map(make, one.parts())) for make, one in self._single)
        rows = (tuple(filter(None, row)) for row in zip(repeat(None, self._length), *single, strict=True))
        if not self._several:
            return rows
        return (
            tuple(dict.fromkeys(chain.from_iterable(filter(None, groups))))
            for groups in zip(rows, *self._several, strict=True)
        )


def _stated(name: str, values: Sequence[Atom | None]) -> Iterator[Expression | None]:
    """Rows share their facts, as they all call themselves the same."""
    made = {value: Expression((name, THIS, value)) for value in set(values) if value is not None}
    return map(made.get, values)  # type: ignore[arg-type]


def _cut(cells: list[Any], table: Table) -> Iterator[list[Any]]:
    """A column in parts, such that one part of each of the table's columns can be held together.

    A table without a file is in memory already, and stays there.
    """
    size = max(spool.PART // (len(table.columns) or 1) if table.path else len(cells), 1)
    return (cells[start : start + size] for start in range(0, len(cells), size))


def row_facts(table: Table, reading: Reading) -> RowFacts:
    vocabulary, rows = reading.vocabulary, range(len(table.lines))
    earlier = {folded(name): name for name, predicate in vocabulary.items() if predicate.datatype}
    known = set(vocabulary)

    def columns() -> Iterator[Column]:
        for header, cells in table.columns.items():
            twin = earlier.get(folded(header), header)
            name = header if header in known or twin in table.columns else twin
            datatype, unit = table.datatypes.get(header), table.units.get(header)
            yield Column(name, list(cells), table, rows, datatype=datatype, unit=unit or None)

    return facts_of(columns(), len(rows), reading)


def facts_of(columns: Iterable[Column], length: int, reading: Reading) -> RowFacts:
    """The facts that the columns, and all that is nested in them, give each of `length` rows."""
    facts = RowFacts(length)

    def leaves() -> Iterator[Column]:
        for column in columns:
            links: dict[int, list[Expression]] = defaultdict(list)
            yield from _leaves(column, links, reading)
            facts.add_facts(links, column.table)

    for column in typed_columns(leaves(), reading):
        name, values = column.name, column.values
        if column.datatype:
            column.declare(reading)
        if not values and length and not column.subjects:
            log.info("%s: the column %r is empty", column.table.place, name)
        elif not column.subjects and column.rows == range(length):
            facts.add_values(column)
        else:
            by_row, made = defaultdict(list), dict[tuple[Any, ...], Expression]()
            subjects = column.subjects or repeat((THIS,))
            for row, subject, cell in zip(column.rows, subjects, column.cells, strict=False):
                if cell in values:
                    fact = Expression((name, *subject, values[cell]))
                    by_row[row].append(made.setdefault(fact, fact))
            facts.add_facts(by_row, column.table)
    return facts


def _is_nested(cells: Sequence[Any]) -> bool:
    return not {list, dict}.isdisjoint(map(type, cells))


def _taken(column: Column, found: list[tuple[int, Any]], **changes: Any) -> Column:
    """A column of new cells, each of which takes the row and the subject of the old cell at its place."""
    subjects = column.subjects and [column.subjects[place] for place, _ in found]
    rows, cells = [column.rows[place] for place, _ in found], [cell for _, cell in found]
    return replace(column, cells=cells, rows=rows, subjects=subjects, values={}, readings={}, **changes)


def _items(cell: Any) -> Iterator[Any]:
    if type(cell) is list:
        for item in cell:
            yield from _items(item)
    elif cell is not None:
        yield cell


def _leaves(column: Column, links: dict[int, list[Expression]], reading: Reading) -> Iterator[Column]:
    """The columns of single values in a column. The facts that lead to its parts are added to `links`."""
    if not _is_nested(column.cells):
        yield column
        return
    if vectors := _vectors(column, reading):
        for at in range(max(len(vector) for _, vector in vectors)):
            found = [(place, vector[at]) for place, vector in vectors if at < len(vector)]
            yield _taken(column, found, name=f"{column.name}[{at + 1}]")
        return
    items = [(place, item) for place, cell in enumerate(column.cells) for item in _items(cell)]
    values = [one for one in items if type(one[1]) is not dict]
    objects = [one for one in items if type(one[1]) is dict and one[1]]
    name, datatype, are_items = column.name, column.datatype, list in map(type, column.cells)
    if objects and _are_keyed([one for _, one in objects], name, reading):
        entries = [(place, k, v) for place, one in objects for k, v in one.items() if v is not None]
        values += [(place, key) for place, key, value in entries if value is not False]
        name, datatype, are_items, objects = f"{name}.*", "list", True, []
        if name in reading.vocabulary or not _follow_from_keys([(key, value) for _, key, value in entries]):
            reading.vocabulary.labels.setdefault(name, f"{reading.vocabulary.label(column.name)} entry")
            objects = [
                (place, {"key": key} | (value if type(value) is dict else {"value": value}))
                for place, key, value in entries
            ]
    if values:
        yield _taken(column, values, datatype=datatype, are_items=are_items)
    if objects:
        for field in _fields(_taken(column, objects, name=name), links, reading):
            yield from _leaves(field, links, reading)


def _fields(column: Column, links: dict[int, list[Expression]], reading: Reading) -> list[Column]:
    """Make each of a column's objects an entity, and give a column for each of their keys."""
    replace(column, datatype=None).declare(reading)
    found: dict[str, list[tuple[Any, int, tuple[str]]]] = defaultdict(list)
    counts: dict[int, int] = defaultdict(int)
    for row, subject, cell in zip(
        column.rows, column.subjects or repeat((THIS,)), column.cells, strict=False
    ):
        counts[row] += 1
        part = f"{column.name}#{counts[row]}"
        links[row].append(Expression((column.name, *subject, part)))
        for key, value in cell.items():
            if value is not None:
                found[key].append((value, row, (part,)))
    fields = []
    for key, entries in found.items():
        cells, rows, subjects = zip(*entries, strict=True)
        fields.append(Column(f"{column.name}.{key}", cells, column.table, rows, subjects))
        # Labels and definitions reach the field through its part, so the key says enough.
        reading.vocabulary.labels.setdefault(fields[-1].name, key or fields[-1].name)
    return fields


def _innermost(cell: Any) -> Iterator[Any]:
    if type(cell) is list and cell and type(cell[0]) is list:
        for inner in cell:
            yield from _innermost(inner)
    elif cell not in (None, "", []):
        yield cell


def _vectors(column: Column, reading: Reading) -> list[tuple[int, list[Any]]]:
    """A column's lists and their places, if the order of their numbers matters, as in coordinates."""
    if column.name in reading.vocabulary or reading.type_of(column.name):
        return []
    found = [(place, one) for place, cell in enumerate(column.cells) for one in _innermost(cell)]
    if not all(type(one) is list and {int, float, type(None)}.issuperset(map(type, one)) for _, one in found):
        return []
    lengths = {len(one) for _, one in found}
    are_new = len(lengths) == 1 and max(lengths) > 1 and len(found) >= _FEWEST_VECTORS
    return found if are_new or f"{column.name}[1]" in reading.vocabulary else []


def _are_keyed(objects: list[dict[str, Any]], name: str, reading: Reading) -> bool:
    """Whether the keys are data, as the codes in {"EUR": ..., "CHF": ...} are, rather than fields."""
    known = reading.vocabulary.get(name)
    if (wanted := reading.type_of(name)) or known:
        return (wanted or (known and known.datatype)) == "list"
    entries = [(key, value) for one in objects for key, value in one.items() if value is not None]
    keys = len({key for key, _ in entries})
    kinds = {float if type(value) is int else type(value) for _, value in entries}
    is_sparse = keys * len(objects) > 2 * len(entries)
    return is_sparse and len(kinds) == 1 and (keys > _MOST_FIELDS or _follow_from_keys(entries))


def _follow_from_keys(entries: list[tuple[str, Any]]) -> bool:
    """Whether keys recur, each always with one value, which then adds nothing to the key."""
    values = dict(entries)
    is_flag = all(value is True or value is False for _, value in entries)
    return is_flag or (len(entries) >= 1.5 * len(values) and all(values[key] == v for key, v in entries))
