"""What is remembered of the files that were ingested: which they were, and how they were read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from sortal.cases import Resource
from sortal.errors import InputError
from sortal.kb.store.records import Records


class ReadOptions(NamedTuple):
    """How a collection's earlier files were read. Later ones are read alike, wherever that applies."""

    id: str | None = None
    cases_of: Sequence[str] | None = None
    depth: int = 2
    exclude: Sequence[str] = ()
    conventions: Mapping[str, str] = {}
    contexts: Mapping[str, Any] = {}
    types: Mapping[str, str] = {}

    @property
    def classes(self) -> tuple[Resource, ...]:
        """Those of `cases_of`, where format 1 has a single one."""
        kinds = [self.cases_of] if isinstance(self.cases_of, str) else self.cases_of or ()
        return tuple(map(Resource, kinds))


def read_options(store: Records, collection: str) -> ReadOptions:
    return ReadOptions(**store.json(f"collection/{collection}/reading", {}))


def put_read_options(store: Records, collection: str, remembered: ReadOptions) -> None:
    store.put_record(f"collection/{collection}/reading", remembered._asdict())


def prefixes(store: Records) -> dict[str, str]:
    return store.json("prefixes", {})


def add_prefixes(store: Records, new: Mapping[str, str]) -> None:
    store.put_record("prefixes", dict(sorted({**prefixes(store), **new}.items())))


def protect(store: Records, paths: Iterable[Path]) -> None:
    """Note files that were ingested, so that no export takes their place."""
    for path in filter(Path.is_file, paths):
        for fingerprint in _fingerprints(path):
            store.set_meta(fingerprint, 1)


def was_ingested_from(store: Records, path: Path) -> bool:
    """Whether a file was ever ingested from this place."""
    return path.is_file() and bool(store.meta(_fingerprints(path)[0]))


def check_target(store: Records, path: Path) -> None:
    """Refuse to write over the knowledge base or a file that it was made from."""
    if path.exists() and path.samefile(store.path):
        raise InputError(f"{path} is the knowledge base itself; choose another name")
    if path.exists() and any(map(store.meta, _fingerprints(path))):
        raise InputError(f"{path} was ingested, and is not overwritten; choose another name")


def _fingerprints(path: Path) -> list[str]:
    """What a file is known by, where it is and if it moves. A shared knowledge base gives no paths away."""
    status = path.stat()
    signs = os.fsencode(path.resolve()), f"{status.st_ino} {status.st_size} {status.st_mtime_ns}".encode()
    return [f"input/{blake2b(sign, digest_size=10).hexdigest()}" for sign in signs]
