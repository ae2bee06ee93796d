"""Which triples or sentences each file gave, as hashes, so that a new version of it can take some back."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from sortal.kb.encoded.arrays import Array, among, distinct
from sortal.kb.encoded.quads import short_hash
from sortal.kb.store.records import Records
from sortal.kb.store.sources import places


def digest(statement: object) -> bytes:
    return short_hash(str(statement).encode(errors="replace"))


def is_next_delivery(old: Array, new: Array) -> bool:
    """Whether a file's contents are mostly other ones, so that it is a new file under an old name.

    Both are sorted, and without repeats.
    """
    return 2 * among(old, new).sum() < min(len(old), len(new))


class Contents:
    """Those of a collection's files. They are tied to paths, so a backup does not have them."""

    def __init__(self, store: Records, collection: str):
        self._store, self._prefix = store, f"contents/{collection}/"
        self._keys = {
            place: key for key in self._stored() for place in key.removeprefix(self._prefix).split()
        }
        self._dropped = _numbers(b"")

    def put(
        self,
        path: Path | None,
        digests: bytes | Array,
        is_next: Callable[[Array, Array], bool] = is_next_delivery,
    ) -> None:
        """Note what a source gives now, as its digests end to end. Without a file it can only add."""
        own, new = places(self._store, path), _numbers(digests)
        if key := next(filter(None, map(self._keys.get, own)), None):
            old = self._read(key)
            self._write(key, old[:0])
            if len(lost := old[~among(old, new)]) and is_next(old, new):
                self.put(None, old)
            else:
                self._dropped = np.union1d(self._dropped, lost)
        elif not own:
            new = distinct(np.concatenate([self._read(self._prefix), new]))
        self._write(self._prefix + " ".join(own), new)

    def withdrawn(self) -> Array:
        """What the files that were put no longer have, and nor has any other. It is sorted."""
        for key in self._stored() if len(self._dropped) else ():
            self._dropped = self._dropped[~among(self._dropped, self._read(key))]
        return self._dropped

    def keep_only(self, statements: Iterable[object]) -> None:
        keys, digests = self._stored(), bytearray()
        for statement in statements if keys else ():
            digests += digest(statement)
        kept = _numbers(digests)
        for key in keys:
            old = self._read(key)
            self._write(key, old[among(old, kept)])

    def _stored(self) -> list[str]:
        query = "SELECT key FROM meta WHERE key BETWEEN ?1 AND ?1 || 'g'"  # Places are hexadecimal.
        return [key for (key,) in self._store.select(query, self._prefix)]

    def _read(self, key: str) -> Array:
        return _numbers(self._store.meta(key) or b"")

    def _write(self, key: str, digests: Array) -> None:
        if len(digests):
            self._store.set_meta(key, digests.tobytes())
        else:
            self._store.execute("DELETE FROM meta WHERE key = ?", key)


def collections(store: Records) -> set[str]:
    return {key.split("/")[1] for (key,) in store.select("SELECT key FROM meta WHERE key GLOB 'contents/*'")}


def _numbers(digests: bytes | bytearray | Array) -> Array:
    return distinct(np.frombuffer(digests, "<u8"))
