"""Which source each case came from, and its row as it was written.

Each file or table in memory is a batch, with one record of its names and others for its cells, in parts.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sortal.kb.store.records import Records

CELLS_IN_A_PART = 100_000


class Batch(NamedTuple):
    """The cases of one file or one table in memory, and the cells that they were made from, by column."""

    names: Sequence[str]
    cells: Mapping[str, Sequence[Any]]
    # The column or key that the names come from. None if the rows are merely numbered.
    named_by: str | None


def keys(store: Records, collection: str) -> list[int]:
    """Of a collection's batches, in the order of their first ingesting."""
    prefix = _record(collection, "")
    return sorted(int(name.removeprefix(prefix)) for name in store.record_names(prefix))


def head(store: Records, collection: str, key: int) -> Batch:
    """A batch without its cells."""
    return Batch(**store.json(_record(collection, key)))


def parts(store: Records, collection: str) -> Iterator[Batch]:
    """The rows of all the batches that have cells, in order."""
    for key in keys(store, collection):
        yield from (Batch(**store.json(name)) for name in _parts(store, collection, key))


def put_batch(store: Records, collection: str, key: int, batch: Batch) -> None:
    for name in _parts(store, collection, key):
        store.delete_record(name)
    _put(store, _record(collection, key), batch._replace(cells={}))
    if batch.cells:
        size = max(CELLS_IN_A_PART // len(batch.cells), 1)
        columns = {column: iter(cells) for column, cells in batch.cells.items()}
        for start in range(0, len(batch.names), size):
            cells = {column: list(islice(rest, size)) for column, rest in columns.items()}
            part = Batch(batch.names[start : start + size], cells, batch.named_by)
            _put(store, f"{_cells(collection, key)}{start:012}", part)


def forget(store: Records, collection: str, names: Collection[str]) -> None:
    """Drop these cases' rows."""
    gone = set(names)

    def scrub(record: str) -> bool:
        old = Batch(**store.json(record))
        kept = [row for row, name in enumerate(old.names) if name not in gone]
        if is_changed := len(kept) < len(old.names):
            cells = {column: [one[row] for row in kept] for column, one in old.cells.items()}
            _put(store, record, Batch([old.names[row] for row in kept], cells, old.named_by))
        return is_changed

    for key in keys(store, collection) if gone else ():
        for record in _parts(store, collection, key) if scrub(_record(collection, key)) else ():
            scrub(record)


def revise_cells(
    store: Records, collection: str, revised: Callable[[str, Sequence[Any]], Sequence[Any] | None]
) -> None:
    """Give each column other cells, or drop it where there are none. The one with the names stays."""
    for record in (name for key in keys(store, collection) for name in _parts(store, collection, key)):
        old = Batch(**store.json(record))
        cells = {name: one if name == old.named_by else revised(name, one) for name, one in old.cells.items()}
        _put(store, record, old._replace(cells={name: one for name, one in cells.items() if one is not None}))


def places(store: Records, collection: str, key: int) -> list[str] | None:
    """What a batch's file is known by. None after a restore, since a backup has no paths."""
    found = store.meta(_record(collection, key))
    return None if found is None else found.split()


def put_places(store: Records, collection: str, key: int, places: Sequence[str]) -> None:
    store.set_meta(_record(collection, key), " ".join(places))


def _put(store: Records, record: str, batch: Batch) -> None:
    if batch.names:
        store.put_record(record, json.dumps(batch._asdict(), default=str).encode())
    else:
        store.delete_record(record)


def _parts(store: Records, collection: str, key: int) -> list[str]:
    return store.record_names(_cells(collection, key))


def _cells(collection: str, key: int) -> str:
    return f"collection/{collection}/cells/{key}/"


def _record(collection: str, key: int | str) -> str:
    return f"collection/{collection}/batch/{key}"
