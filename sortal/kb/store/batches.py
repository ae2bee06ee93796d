"""Which source each case came from, and its row as it was written: a record for each file or batch."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sortal.kb.store.records import Records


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


def batches(store: Records, collection: str) -> Iterator[tuple[int, Batch]]:
    return ((key, batch(store, collection, key)) for key in keys(store, collection))


def batch(store: Records, collection: str, key: int) -> Batch:
    return Batch(**store.json(_record(collection, key)))


def put_batch(store: Records, collection: str, key: int, batch: Batch) -> None:
    if batch.names:
        store.put_record(_record(collection, key), json.dumps(batch._asdict(), default=str).encode())
    else:
        store.delete_record(_record(collection, key))


def forget(store: Records, collection: str, names: Collection[str]) -> None:
    """Drop these cases' rows."""
    gone = set(names)
    for key, old in batches(store, collection) if gone else ():
        if not gone.isdisjoint(old.names):
            kept = [row for row, name in enumerate(old.names) if name not in gone]
            cells = {column: [one[row] for row in kept] for column, one in old.cells.items()}
            put_batch(store, collection, key, Batch([old.names[row] for row in kept], cells, old.named_by))


def marks(store: Records, collection: str, key: int) -> list[str] | None:
    """What a batch's file is known by. None after a restore, since a backup has no paths."""
    found = store.meta(_record(collection, key))
    return None if found is None else found.split()


def put_marks(store: Records, collection: str, key: int, marks: Sequence[str]) -> None:
    store.set_meta(_record(collection, key), " ".join(marks))


def _record(collection: str, key: int | str) -> str:
    return f"collection/{collection}/batch/{key}"
