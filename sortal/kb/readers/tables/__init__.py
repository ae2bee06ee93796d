"""Records as cases. Every source of them becomes a `Table`, and every table takes one path:

    a delimited file or a workbook   grid, layout    ─┐
    JSON, DataFrames, Parquet        objects         ─┼─► Table ─► names ─► parts ─► columns ─► cases
    networkx graphs                  networks        ─┘

`names` takes out the column that names the rows, `parts` unfolds lists and nested objects into columns of
single values, and `columns` types those.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from sortal.cases import Case
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.tables.layout import load_table
from sortal.kb.readers.tables.names import numbered, own_names
from sortal.kb.readers.tables.networks import Networks, are_networks
from sortal.kb.readers.tables.objects import object_table, parquet_table, records_table
from sortal.kb.readers.tables.parts import leave_out, row_facts
from sortal.kb.readers.tables.retyping import retyped
from sortal.kb.readers.tables.table import Table
from sortal.kb.store.batches import Batch
from sortal.progress import log, tracked
from sortal.scheme import THIS


def read_table(path: Path, reading: Reading) -> Iterator[Case]:
    """Add a file to the reading's tables, whose cases come from `read_tables`."""
    reading.tables.append(load_table(path, [reading.id or reading.remembered.id or "id"]))
    yield from ()


def read_parquet(path: Path, reading: Reading) -> Iterator[Case]:
    reading.tables.append(parquet_table(path))
    yield from ()


def read_object(source: Any, reading: Reading) -> Iterator[Case]:
    reading.tables.append(Networks(source) if are_networks(source) else object_table(source))
    yield from ()


def read_tables(reading: Reading) -> Iterator[Case]:
    """The cases of all the reading's tables, with one type for each column throughout."""
    if lone := reading.lone_records:
        # One record says too little about its fields' types.
        reading.tables.append(records_table(list(lone.values()), f"{next(iter(lone))} and the other records"))
        reading.tables[-1].lines = list(lone)
    typed = []
    for table in reading.tables:
        if table.lines:
            typed.append((table, *_cases(table, reading), dict(reading.vocabulary)))
        elif table.path:
            log.warning("%s: there are no rows", table.place)
    taken: dict[str, Case] = {}
    for table, cases, whole, vocabulary in typed:
        if changed := reading.retyped_since(vocabulary):
            cases = retyped(cases, changed, reading, table.place)
        for path, rows in _sources(table):
            if whole.named_by is None:
                named = _numbered([cases[row] for row in rows], path, taken, reading)
            else:
                rows = _without_repeats(table, cases, rows, taken)
                named = [cases[row] for row in rows]
            cells = whole.cells
            if len(rows) < len(cases):
                cells = {column: [one[row] for row in rows] for column, one in cells.items()}
            reading.batches.append((path, Batch([case.name for case in named], cells, whole.named_by)))
            taken.update((case.name, case) for case in named)
    yield from tracked("Reading rows", taken.values(), len(taken)) if taken else ()


def _sources(table: Table) -> Sequence[tuple[Path | None, Sequence[int]]]:
    """Each file that a table was made of, with its rows."""
    files = [(line, [row]) for row, line in enumerate(table.lines) if isinstance(line, Path)]
    return files or [(table.path, range(len(table.lines)))]


def _cases(table: Table, reading: Reading) -> tuple[list[Case], Batch]:
    """A case for each row, unnamed if the row has no name of its own, and the cells that they come from."""
    order = [table.index_name, *table.columns]
    names, named_by = own_names(table, reading)
    leave_out(table, reading)
    kept = table.columns | ({named_by: names} if named_by else {})
    cells = {column: kept[column] for column in order if column in kept}
    facts = row_facts(table, reading)
    anchor: str | None = THIS
    if isinstance(table, Networks):
        anchor = THIS if table.columns else None
        facts = [(*own, *more) for own, more in zip(facts, table.facts(reading), strict=True)]
    named = zip(names or [""] * len(facts), facts, strict=True)
    return [Case(name, own, reading.vocabulary, anchor) for name, own in named], Batch(names, cells, named_by)


def _without_repeats(
    table: Table, cases: list[Case], rows: Sequence[int], taken: dict[str, Case]
) -> list[int]:
    """The rows, each once. Different rows under one id are refused."""
    first: dict[str, int] = {}
    for row in rows:
        case = cases[row]
        earlier = first.setdefault(case.name, row)
        # scikit-learn expects a case for every row of a table in memory.
        if earlier != row and (table.path is None or cases[earlier] != case):
            other = f"on {table.counted_in} {table.lines[earlier]}"
            raise table.error(row, f"the id {case.name!r} is already taken by another row, {other}")
        if case.name in taken and taken[case.name] != case:
            cause = f"the id {case.name!r} is already taken by a different row of another source"
            raise table.error(row, f"{cause}; to let this one replace it, ingest them one after the other")
    return list(first.values())


def _numbered(cases: list[Case], path: Path | None, taken: dict[str, Case], reading: Reading) -> list[Case]:
    """Rows that have only numbers, under the first names that belong to no other source."""
    own = [case.name for case in cases if case.name]
    for attempt in count(1):
        names = numbered(path, own, len(cases), attempt)
        if taken.keys().isdisjoint(names):
            named = [
                Case(name, c.facts, c.vocabulary, c.anchor) for name, c in zip(names, cases, strict=True)
            ]
            if reading.may_take(path, named):
                break
    if attempt > 1:
        message = "%s: other rows have these rows' numbers, so they are named %s and so on"
        log.info(message, path or "the table", names[0])
    return named
