"""Which triples or sentences each file gave, as hashes, so that a new version of it can take some back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from hashlib import blake2b
from pathlib import Path

from sortal.kb.store.records import Records
from sortal.kb.store.sources import places

_SIZE = 8


def digest(statement: object) -> bytes:
    return blake2b(str(statement).encode(errors="replace"), digest_size=_SIZE).digest()


def is_next_delivery(old: Set[object], new: Set[object]) -> bool:
    """Whether a file's contents are mostly other ones, so that it is a new file under an old name."""
    return 2 * len(old & new) < min(len(old), len(new))


class Contents:
    """Those of a collection's files. They are tied to paths, so a backup does not have them."""

    def __init__(self, store: Records, collection: str):
        self._store, self._prefix = store, f"contents/{collection}/"
        self._keys = {
            place: key for key in self._stored() for place in key.removeprefix(self._prefix).split()
        }
        self._dropped: set[bytes] = set()

    def put(
        self,
        path: Path | None,
        digests: bytes,
        is_next: Callable[[Set[bytes], Set[bytes]], bool] = is_next_delivery,
    ) -> None:
        """Note what a source gives now. Without a file it can only add."""
        own = places(self._store, path)
        if key := next(filter(None, map(self._keys.get, own)), None):
            old, new = self._read(key), _split(digests)
            self._write(key, b"")
            if old - new and is_next(old, new):
                self.put(None, b"".join(old))
            else:
                self._dropped |= old - new
        elif not own:
            digests = b"".join(self._read(self._prefix) | _split(digests))
        self._write(self._prefix + " ".join(own), digests)

    def withdrawn(self) -> set[bytes]:
        """What the files that were put no longer have, and nor has any other."""
        for key in self._stored() if self._dropped else ():
            self._dropped -= self._read(key)
        return self._dropped

    def keep_only(self, statements: Iterable[object]) -> None:
        keys = self._stored()
        kept = set(map(digest, statements)) if keys else set()
        for key in keys:
            self._write(key, b"".join(self._read(key) & kept))

    def _stored(self) -> list[str]:
        query = "SELECT key FROM meta WHERE key BETWEEN ?1 AND ?1 || 'g'"  # Places are hexadecimal.
        return [key for (key,) in self._store.select(query, self._prefix)]

    def _read(self, key: str) -> set[bytes]:
        return _split(self._store.meta(key) or b"")

    def _write(self, key: str, digests: bytes) -> None:
        if digests:
            self._store.set_meta(key, digests)
        else:
            self._store.execute("DELETE FROM meta WHERE key = ?", key)


def collections(store: Records) -> set[str]:
    return {key.split("/")[1] for (key,) in store.select("SELECT key FROM meta WHERE key GLOB 'contents/*'")}


def _split(digests: bytes) -> set[bytes]:
    return {digests[at : at + _SIZE] for at in range(0, len(digests), _SIZE)}
