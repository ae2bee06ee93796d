"""Telling a source that comes again from a new one, so that rows are neither lost nor doubled."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from sortal.cases import Case
from sortal.kb.store import Store, batches, inputs, sources
from sortal.kb.store.batches import Batch
from sortal.progress import log
from sortal.wording import counted

if TYPE_CHECKING:
    from sortal.api.remove import Removal
    from sortal.kb.readers import Reading

# Fewer equal rows than this, in the same places, can be chance.
_FEWEST_SAME = 3


class Origins:
    """The sources of a collection's cases, as they were before one ingest."""

    def __init__(self, store: Store, collection: str, stored: Collection[str], reading: Reading):
        self._store, self._collection, self._stored, self._reading = store, collection, stored, reading
        self._vocabulary = store.vocabulary()
        self._places = {
            key: batches.places(store, collection, key) for key in batches.keys(store, collection)
        }
        self._keys = {place: key for key, places in self._places.items() for place in places or ()}

    def may_take(self, path: Path | None, names: Sequence[str], cases: Iterable[Case]) -> bool:
        """Whether numbered rows may have these names: they are free, or were this source's before."""
        held = [name for name in names if name in self._stored]
        if not held:
            return True
        cases = cases if path else list(cases)
        owner, *others = set(map(self._owners.get, held))
        own = self._key(path)
        from_memory = not path and not any(self._places[key] for key in (owner, *others) if key)
        if from_memory and self._is_edited(cases, len(held)):
            return True
        if others or own is not None:
            return not others and own == owner
        if owner is None and path and inputs.was_ingested_from(self._store, path):
            return True
        retyped = self._reading.retyped_since(self._vocabulary)
        again = (case for case in cases if case.name in self._stored)
        agree = (_agree(case, self._store.case(case.name, self._collection), retyped) for case in again)
        if path and (owner is None or self._places[owner] is None):
            # Where the stored rows came from is not known, so an edited file must be told by its rows.
            return 2 * sum(agree) > len(held)
        is_as_long = len(held) == len(names) and (owner is None or len(names) == len(self._names[owner]))
        return is_as_long and all(agree)

    def record(self, arrived: Collection[str], removal: Removal) -> None:
        """Keep the reading's batches, and remove the cases that their files no longer have."""
        store, collection = self._store, self._collection
        free, placed, gone = count(max(self._places, default=0) + 1), [], set[str]()
        for path, batch in self._reading.batches:
            key, before = self._earlier(path, batch)
            if dropped := [name for name in before if name not in arrived]:
                log.warning("%s: removed %s that it no longer has", path, counted(len(dropped), "case"))
                gone.update(dropped)
            placed.append((next(free) if key is None else key, path, batch))
        if gone:
            removal.take_out(sorted(gone))
        batches.forget(store, collection, [name for name in arrived if name in self._stored])
        for key, path, batch in placed:
            if (former := self._key(path)) not in (None, key):
                batches.put_places(store, collection, former, ())
            batches.put_batch(store, collection, key, batch)
            batches.put_places(store, collection, key, sources.places(store, path))

    def _is_edited(self, cases: Iterable[Case], held: int) -> bool:
        """Whether most rows of a table in memory are stored under their numbers already."""
        retyped, same = self._reading.retyped_since(self._vocabulary), set()
        for case in cases:
            if case.name in self._stored and _agree(
                case, self._store.case(case.name, self._collection), retyped
            ):
                # Where a table has few different rows, any two batches agree in many places.
                same.add(case.facts)
        return len(same) >= max(held // 2 + 1, _FEWEST_SAME)

    def _earlier(self, path: Path | None, batch: Batch) -> tuple[int | None, Sequence[str]]:
        """The stored batch that this one is a new version of, if any, and the names of its cases."""
        held = [name for name in batch.names if name in self._stored]
        if (key := self._key(path)) is not None:
            old = batches.head(self._store, self._collection, key)
            # A file whose ids are all new is the next delivery under an old name.
            is_next = old.named_by == batch.named_by is not None and set(old.names).isdisjoint(held)
            return (None, ()) if is_next else (key, old.names)
        if not held:
            return None, ()
        key = self._owners.get(held[0])
        if key is not None:
            is_same = (path and batch.named_by is None) or self._names[key] == list(batch.names)
            return (key, self._names[key]) if is_same else (None, ())
        # Version 0.1 kept no batches. It named a file's rows stem-1, stem-2 and so on.
        stem, dash, _ = held[0].rpartition("-")
        names = (f"{stem}-{number}" for number in count(len(batch.names) + 1))
        is_numbered = path and dash and batch.named_by is None
        return None, list(takewhile(self._is_unowned, names)) if is_numbered else ()

    def _is_unowned(self, name: str) -> bool:
        return name in self._stored and name not in self._owners

    def _key(self, path: Path | None) -> int | None:
        return next((self._keys[m] for m in sources.places(self._store, path) if m in self._keys), None)

    @cached_property
    def _names(self) -> Mapping[int, Sequence[str]]:
        return {key: batches.head(self._store, self._collection, key).names for key in self._places}

    @cached_property
    def _owners(self) -> Mapping[str, int]:
        return {name: key for key, names in self._names.items() for name in names}


def _agree(one: Case, other: Case, retyped: Collection[str]) -> bool:
    """Whether two cases can be one row, read with other columns left out or other types."""
    few, many = sorted(({f for f in case.facts if f[0] not in retyped} for case in (one, other)), key=len)
    return few <= many and bool(few or not many)
