"""Records as cases. Every source of them becomes a `Table`, and every table takes one path:

    a delimited file or a workbook   grid, layout    ─┐
    JSON, DataFrames, Parquet        objects         ─┼─► Table ─► names ─► parts ─► columns ─► cases
    networkx graphs                  networks        ─┘

`names` takes out the column that names the rows, `parts` unfolds lists and nested objects into columns of
single values, and `columns` types those. A long table waits in spools, and is typed one column at a time.
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, repeat
from pathlib import Path
from typing import Any

from sortal.cases import Case, Expression, Vocabulary
from sortal.described import THIS
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.spool import Spool, by_column, in_parts
from sortal.kb.readers.tables.layout import load_table
from sortal.kb.readers.tables.names import numbered, own_names
from sortal.kb.readers.tables.networks import Networks, are_networks
from sortal.kb.readers.tables.objects import object_table, parquet_table, records_table
from sortal.kb.readers.tables.parts import leave_out, row_facts
from sortal.kb.readers.tables.retyping import retyping
from sortal.kb.readers.tables.table import Table
from sortal.kb.store.batches import Batch
from sortal.progress import log, tracked


@dataclass
class _Rows:
    """A table's cases, which are made whenever they are gone through. `batch` has their names."""

    table: Table
    batch: Batch
    facts: Iterable[tuple[Expression, ...]]
    vocabulary: Vocabulary
    anchor: str | None

    def named(self, names: Iterable[str]) -> Iterator[Case]:
        return map(Case, names, self.facts, repeat(self.vocabulary), repeat(self.anchor))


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
            typed.append((_rows(table, reading), dict(reading.vocabulary)))
        elif table.path:
            log.warning("%s: there are no rows", table.place)
    # A case is held only while its name is still to come again, to be compared then.
    to_come = Counter(name for one, _ in typed if one.batch.named_by is not None for name in one.batch.names)
    taken: dict[str, tuple[Case, int, Table] | None] = {}
    for whole, vocabulary in typed:
        if changed := reading.retyped_since(vocabulary):
            retyped = retyping(whole.named(repeat("")), changed, reading, whole.table.place)
            whole.facts = Spool(in_parts(retyped(case).facts for case in whole.named(repeat(""))))
        for rows in _by_source(whole):
            table, batch, repeats = rows.table, rows.batch, set[int]()
            if batch.named_by is None:
                batch = batch._replace(names=_numbered(rows, taken, reading))
            for row, case in enumerate(tracked("Reading rows", rows.named(batch.names), len(batch.names))):
                if batch.named_by is not None:
                    to_come[case.name] -= 1
                if earlier := taken.get(case.name):
                    _check_repeat(table, row, case, *earlier)
                    repeats.update([row] if earlier[2] is table else ())
                else:
                    yield case
                if row not in repeats:
                    taken[case.name] = (case, row, table) if to_come[case.name] else None
            reading.batches.append((table.path, _without(batch, repeats)))


def _rows(table: Table, reading: Reading) -> _Rows:
    """The rows have no names yet if they have none of their own."""
    order = [table.index_name, *table.columns]
    names, named_by = own_names(table, reading)
    leave_out(table, reading)
    kept = table.columns | ({named_by: names} if named_by else {})
    cells = {column: kept[column] for column in order if column in kept}
    facts: Iterable[tuple[Expression, ...]] = row_facts(table, reading)
    anchor: str | None = THIS
    if isinstance(table, Networks):
        anchor = THIS if table.columns else None
        facts = [(*own, *more) for own, more in zip(facts, table.facts(reading), strict=True)]
    return _Rows(table, Batch(names, cells, named_by), facts, reading.vocabulary, anchor)


def _by_source(whole: _Rows) -> Iterator[_Rows]:
    """The rows of each file that a table was made of."""
    table, batch = whole.table, whole.batch
    if not isinstance(table.lines[0], Path):
        yield whole
        return
    for row, (path, facts) in enumerate(zip(table.lines, whole.facts, strict=True)):
        cells = {column: [one[row]] for column, one in batch.cells.items()}
        own = Batch(batch.names[row : row + 1], cells, batch.named_by)
        yield replace(
            whole, table=replace(table, lines=[path], path=Path(str(path))), batch=own, facts=[facts]
        )


def _check_repeat(table: Table, row: int, case: Case, earlier: Case, its_row: int, its_table: Table) -> None:
    """Different rows under one id are refused."""
    # scikit-learn expects a case for every row of a table in memory.
    if its_table is table and (table.path is None or earlier != case):
        other = f"on {table.counted_in} {table.lines[its_row]}"
        raise table.error(row, f"the id {case.name!r} is already taken by another row, {other}")
    if earlier != case:
        cause = f"the id {case.name!r} is already taken by a different row of another source"
        raise table.error(row, f"{cause}; to let this one replace it, ingest them one after the other")


def _without(batch: Batch, rows: set[int]) -> Batch:
    if not rows:
        return batch

    def kept(cells: Iterable[Any]) -> Iterator[Any]:
        return (cell for row, cell in enumerate(cells) if row not in rows)

    parts = in_parts(kept(zip(*batch.cells.values(), strict=True)))
    columns = by_column((zip(*part, strict=True) for part in parts), len(batch.cells))
    return Batch(list(kept(batch.names)), dict(zip(batch.cells, columns, strict=True)), batch.named_by)


def _numbered(rows: _Rows, taken: Container[str], reading: Reading) -> Sequence[str]:
    """For rows that have only numbers, the first names that belong to no other source."""
    path = rows.table.path
    for attempt in count(1):
        names = numbered(path, rows.batch.names, len(rows.table.lines), attempt)
        if not any(map(taken.__contains__, names)) and reading.may_take(path, names, rows.named(names)):
            break
    if attempt > 1:
        message = "%s: other rows have these rows' numbers, so they are named %s and so on"
        log.info(message, path or "the table", names[0])
    return names
