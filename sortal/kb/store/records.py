"""What a knowledge base keeps besides graphs: its base IRI, named records, and a disposable cache."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sortal.errors import InputError
from sortal.kb.store.database import Database, Row
from sortal.kb.terms import DEFAULT_BASE, Iris


class Records(Database):
    def __init__(self, path: str | os.PathLike[str], base: str | None = None):
        super().__init__(path)
        self._wanted_base = None if base is None else Iris(base).base
        self._spare_cache: tempfile.TemporaryDirectory[str] | None = None
        self.cache_path = Path(f"{self._location}.cache")
        # The one that answered the last query.
        self.index: Any = None

    def close(self) -> None:
        self.index = None
        super().close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with super().writing():
            self.set_base(self.meta("base") or self._wanted_base or DEFAULT_BASE)
            yield

    def set_base(self, base: str) -> None:
        if self._wanted_base not in (None, base):
            raise InputError(f"the knowledge base has the base {base}; only a new one can take another")
        self.set_meta("base", base)

    @property
    def iris(self) -> Iris:
        return Iris(self.meta("base"))

    def record(self, name: str) -> bytes | None:
        return self.get("record", "", name) if self.exists() else None

    def json(self, name: str, default: Any = None) -> Any:
        found = self.record(name)
        return default if found is None else json.loads(found)

    def put_record(self, name: str, value: Any) -> None:
        """Keep bytes as they are, and anything else as JSON."""
        with self.writing():
            self.put(
                Row("record", "", name), value if isinstance(value, bytes) else json.dumps(value).encode()
            )

    def record_names(self, prefix: str = "") -> list[str]:
        """In sorted order."""
        if not self.exists():
            return []
        statement = "SELECT key FROM rows WHERE (kind, scope) = ('record', '') AND key BETWEEN ? AND ?"
        return [name for (name,) in self.select(f"{statement} ORDER BY key", prefix, f"{prefix}\U0010ffff")]

    def delete_record(self, name: str) -> None:
        with self.writing():
            self.delete("record", "", name)

    def cache(self) -> Path:
        """A folder for whatever can be made again: `FILE.cache`, or a temporary one if that is read-only."""
        with self.reading(), suppress(OSError):
            folder = self.cache_path
            # It holds copies of the data, and the file's own permissions may be stricter than its folder's.
            folder.mkdir(mode=0o700, exist_ok=True)
            if not (folder / ".gitignore").exists():
                (folder / ".gitignore").write_text("*\n")
            if os.access(folder, os.W_OK):
                return folder
        self._spare_cache = self._spare_cache or tempfile.TemporaryDirectory(prefix="sortal-")
        return Path(self._spare_cache.name)
