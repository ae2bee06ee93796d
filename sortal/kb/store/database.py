"""The SQLite file: one row for each named graph or record, and one transaction for each command."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from sortal.errors import InputError, StoreError
from sortal.progress import log

APPLICATION_ID = int.from_bytes(b"SRTL")
FORMAT = 1
WAIT_SECONDS = 600

_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL)",
    """CREATE TABLE rows (
        id INTEGER PRIMARY KEY, kind TEXT NOT NULL, scope TEXT NOT NULL, key TEXT NOT NULL,
        graph TEXT NOT NULL, shown INTEGER NOT NULL, size INTEGER NOT NULL, subject TEXT, instance_of TEXT,
        written INTEGER NOT NULL, lines INTEGER NOT NULL, digest BLOB NOT NULL, body BLOB NOT NULL,
        UNIQUE (kind, scope, key))""",
    "CREATE INDEX in_order ON rows (kind, scope)",
    "INSERT INTO meta VALUES ('clock', 0)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


class Shown(IntEnum):
    """Where queries see a graph."""

    NOWHERE = 0
    BY_NAME = 1
    BY_DEFAULT = 2


class Row(NamedTuple):
    """A row's head. `scope` is a collection or a revision, and `graph` is an N-Triples term.

    Only cases have the rest: their number of facts, and from RDF their own term and their class.
    """

    kind: str
    scope: str
    key: str
    graph: str = ""
    shown: int = Shown.NOWHERE
    size: int = 0
    subject: str | None = None
    instance_of: str | None = None


class _Session(threading.local):
    connection: sqlite3.Connection | None = None
    mode: str | None = None
    clock = 0
    sealed = False


class Database:
    """Each thread has its own connection. In WAL mode, readers and the writer never wait for each other."""

    def __init__(self, path: str | os.PathLike[str]):
        self.path = Path(path)
        self._location = self.path.resolve()
        self._session = _Session()

    def close(self) -> None:
        if self._session.connection is not None:
            self._session.connection.close()
            self._session.connection = None

    def exists(self) -> bool:
        if self._session.mode:
            return True
        with self._explained():
            return self._location.exists() and self._is_made(self._connect())

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read inside comes from one state of the file."""
        if self._session.mode:
            yield
            return
        if not self.exists():
            raise StoreError(f"there is no knowledge base at {self.path}; `sortal ingest FILE` makes one")
        with self._transaction("read") as connection:
            connection.execute("BEGIN")
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Everything written inside is kept, or none of it."""
        if self._session.mode == "write":
            yield
            return
        if self._session.mode:
            raise StoreError("a write cannot begin inside a read")
        is_new = not self._location.exists()
        try:
            with self._transaction("write") as connection:
                self._lock(connection)
                if not self._is_made(connection):
                    for statement in _SCHEMA:
                        connection.execute(statement)
                self._session.clock = self.meta("clock") + 1
                yield
                self.set_meta("clock", max(self._session.clock, self.meta("clock")))
                self.set_meta("stamp", os.urandom(12).hex())
                connection.execute("COMMIT")
        except BaseException:
            if is_new:
                self._remove_if_empty()
            raise

    def execute(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        assert self._session.connection and self._session.mode, "outside a transaction"
        return self._session.connection.execute(statement, parameters)

    def select(self, statement: str, *parameters: Any) -> list[Any]:
        with self.reading():
            return self.execute(statement, *parameters).fetchall()

    def meta(self, key: str) -> Any:
        found = self.select("SELECT value FROM meta WHERE key = ?", key)
        return found[0][0] if found else None

    def set_meta(self, key: str, value: str | int) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", key, value)

    def put(self, row: Row, body: bytes, written: int | None = None) -> None:
        """Add or replace a row. It keeps its place in the order, and its time if its content is the same."""
        self.execute(
            """INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (kind, scope, key) DO UPDATE SET
            (graph, shown, size, subject, instance_of, written, lines, digest, body) = (
                excluded.graph, excluded.shown, excluded.size, excluded.subject, excluded.instance_of,
                CASE WHEN digest = excluded.digest THEN written ELSE excluded.written END,
                excluded.lines, excluded.digest, excluded.body)""",
            *row,
            self._session.clock if written is None else written,
            body.count(b"\n"),
            blake2b(body, digest_size=12).digest(),
            zlib.compress(body, 1),
        )

    def get(self, kind: str, scope: str, key: str) -> bytes | None:
        found = self.select("SELECT body FROM rows WHERE (kind, scope, key) = (?, ?, ?)", kind, scope, key)
        return self.unpack(found[0][0]) if found else None

    def texts(self, kind: str, scope: str) -> Iterator[tuple[str, str]]:
        """The key and text of each graph of a kind, in the order of their first writing."""
        found = self.select(
            "SELECT key, body FROM rows WHERE (kind, scope) = (?, ?) ORDER BY id", kind, scope
        )
        return ((key, self.unpack(body).decode()) for key, body in found)

    def delete(self, kind: str, scope: str, key: str) -> None:
        self.execute("DELETE FROM rows WHERE (kind, scope, key) = (?, ?, ?)", kind, scope, key)

    def unpack(self, body: bytes) -> bytes:
        try:
            return zlib.decompress(body)
        except (zlib.error, TypeError) as error:
            raise StoreError(f"the knowledge base {self.path} is damaged: {error}") from None

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        with self._explained():
            connection = self._connect(create=mode == "write")
            self._session.mode = mode
            try:
                yield connection
            finally:
                self._session.mode = None
                connection.rollback()
                # Such a connection would never notice that the file's owner has written.
                if self._session.sealed:
                    self.close()

    def _connect(self, create: bool = False) -> sqlite3.Connection:
        if self._session.connection is None:
            # SQLite reads a WAL file only if it can make two files beside it, or is told that nobody writes.
            self._session.sealed = (
                self._location.is_file()
                and not all(os.access(path, os.W_OK) for path in (self._location, self._location.parent))
                and not Path(f"{self._location}-wal").exists()
            )
            options = "mode=ro&immutable=1" if self._session.sealed else "mode=rwc" if create else "mode=rw"
            self._session.connection = sqlite3.connect(
                f"{self._location.as_uri()}?{options}", uri=True, isolation_level=None, timeout=10
            )
        return self._session.connection

    def _is_made(self, connection: sqlite3.Connection) -> bool:
        """False for an empty file, as a first write leaves if it is killed."""
        application, format, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        # SQLite takes any file of one byte for an empty database.
        if not tables and self._location.stat().st_size == 1:
            raise StoreError(f"cannot use {self.path}: it is not a sortal knowledge base")
        if application != APPLICATION_ID and (application or tables):
            raise StoreError(f"{self.path} is another program's database, not a sortal knowledge base")
        if format > FORMAT:
            raise StoreError(f"{self.path} has format {format}, which needs a newer sortal than this one")
        return bool(tables)

    def _lock(self, connection: sqlite3.Connection) -> None:
        """Wait for any other writer, in steps short enough for Ctrl-C."""
        is_made, start, told = self._is_made(connection), time.monotonic(), False
        connection.execute("PRAGMA busy_timeout = 200")
        try:
            while True:
                try:
                    if not is_made:
                        connection.execute("PRAGMA journal_mode = WAL").fetchall()
                    connection.execute("BEGIN IMMEDIATE")
                    return
                except sqlite3.OperationalError as error:
                    waited = time.monotonic() - start
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > WAIT_SECONDS:
                        raise
                    if waited > 1 and not told:
                        told = True
                        log.info("Waiting for another process to finish writing to %s.", self.path)
                    time.sleep(0.01)
        finally:
            connection.execute("PRAGMA busy_timeout = 10000")

    def _remove_if_empty(self) -> None:
        """Leave no file after a first write that failed."""
        with suppress(sqlite3.Error, OSError, StoreError):
            connection = self._connect()
            connection.execute("PRAGMA busy_timeout = 0")
            if not self._is_made(connection):
                # This fails if another process has the file open.
                connection.execute("PRAGMA journal_mode = DELETE").fetchall()
                connection.execute("BEGIN EXCLUSIVE")
                if not self._is_made(connection):
                    self._location.unlink()
        self.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            around = error.object[max(0, error.start - 30) : error.end + 30]
            raise InputError(f"{around!a} is not valid Unicode text") from None
        except sqlite3.DatabaseError as error:
            cause = {
                sqlite3.SQLITE_NOTADB: "it is not a sortal knowledge base",
                sqlite3.SQLITE_CORRUPT: "it is damaged or cut short",
                sqlite3.SQLITE_READONLY: "it is read-only",
                sqlite3.SQLITE_FULL: "the disk is full, and nothing was changed",
                sqlite3.SQLITE_IOERR: "the disk failed or is full, and nothing was changed",
                sqlite3.SQLITE_BUSY: "another process is still writing to it",
                sqlite3.SQLITE_CANTOPEN: "it is a folder, or its folder is missing or not open to you",
            }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, str(error))
            raise StoreError(f"cannot use {self.path}: {cause}") from None
