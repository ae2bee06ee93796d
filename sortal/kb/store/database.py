"""The SQLite file: one row for each named graph or record, and one transaction for each command."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import IntEnum
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from sortal.errors import InputError, StoreError
from sortal.kb.store import packing
from sortal.kb.store.connections import NO_STAMP, Snapshot, WriteAheadLog, connect, is_busy
from sortal.progress import log

APPLICATION_ID = int.from_bytes(b"SRTL")
# Format 1 is read as it is: it differs only in keeping every revision whole.
FORMAT = 2
WAIT_SECONDS = 600
_DIGEST_SIZE = 12
# Enough for the index of a million names, which a large write changes in no order.
_CACHE_KIB = 64_000
_UNCHANGED = ", and nothing was changed"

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
)
# It only saves time, so a file without it is read as well, and gains it when it is written to.
_FROM_RDF = "CREATE INDEX IF NOT EXISTS from_rdf ON rows (kind, scope, instance_of) WHERE subject NOT NULL"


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


def digest(body: bytes) -> bytes:
    return blake2b(body, digest_size=_DIGEST_SIZE).digest()


class _Session(threading.local):
    connection: sqlite3.Connection | None = None
    mode: str | None = None
    clock = 0
    snapshot: Snapshot | None = None


class _Reads(threading.local):
    """The files that this thread is reading, through any `Database`. It must not wait for itself."""

    def __init__(self) -> None:
        self.files: list[Path] = []


_reads = _Reads()


class Database:
    """Each transaction has its own connection, so nothing is held open between two commands."""

    def __init__(self, path: str | os.PathLike[str]):
        self.path = Path(path)
        self._location = self.path.resolve()
        self._wal = WriteAheadLog(self._location)
        self._session = _Session()

    def close(self) -> None:
        self._session.snapshot = None

    def exists(self) -> bool:
        if self._session.mode:
            return True
        if not self._location.exists():
            return False
        with self._transaction("read") as connection:
            return self._is_made(connection)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read inside comes from one state of the file."""
        if self._session.mode:
            yield
            return
        if self._location.exists():
            with self._transaction("read") as connection:
                if self._is_made(connection):
                    yield
                    return
        raise StoreError(f"there is no knowledge base at {self.path}; `sortal ingest FILE` makes one")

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
                is_made, is_settled = self._is_made(connection), self._wal.is_empty()
                before, stamp = self.meta("stamp") if is_made else NO_STAMP, os.urandom(12).hex()
                with self._explained(OSError):
                    self._wal.note(before, stamp)
                for statement in () if is_made else _SCHEMA:
                    connection.execute(statement)
                connection.execute(_FROM_RDF)
                self._session.clock = self.meta("clock") + 1
                yield
                self.set_meta("clock", max(self._session.clock, self.meta("clock")))
                self.set_meta("stamp", stamp)
                connection.execute(f"PRAGMA user_version = {FORMAT}")
                with self._explained(OSError):
                    self._wal.commit(connection, before) if is_settled else connection.execute("COMMIT")
                self._finish(connection)
        except BaseException:
            if is_new:
                self._remove_if_empty()
            raise

    @contextmanager
    def attempt(self) -> Iterator[Callable[[], object]]:
        """A part of a write that an error takes back alone. So does the function that this gives."""
        self.execute("SAVEPOINT attempt")
        try:
            yield lambda: self.execute("ROLLBACK TO attempt")
        except InputError:
            self.execute("ROLLBACK TO attempt")
            raise

    def compact(self) -> None:
        """Write the file anew without its free pages, which still hold what was deleted."""
        with self._transaction("write") as connection:
            self._lock(connection)
            with self._explained(OSError):
                self._wal.note(self.meta("stamp"))
            connection.rollback()
            self._wait_for_writer(connection, "VACUUM")
            self._finish(connection)

    def execute(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        assert self._session.connection and self._session.mode, "outside a transaction"
        return self._session.connection.execute(statement, parameters)

    def select(self, statement: str, *parameters: Any) -> list[Any]:
        with self.reading():
            return self.execute(statement, *parameters).fetchall()

    def clock(self) -> int:
        """The number of the last write, or of this one."""
        return self._session.clock if self._session.mode == "write" else self.meta("clock")

    def meta(self, key: str) -> Any:
        found = self.select("SELECT value FROM meta WHERE key = ?", key)
        return found[0][0] if found else None

    def set_meta(self, key: str, value: str | int | bytes) -> None:
        self.execute(
            "INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
            key,
            value,
        )

    def put(self, row: Row, body: bytes, written: int | None = None) -> None:
        """Add or replace a row. It keeps its place in the order, and its time if its content is the same."""
        self._put(row, written, body.count(b"\n"), digest(body), packing.pack(body))

    def put_blocks(self, row: Row, blocks: Iterable[bytes]) -> None:
        """The same for a graph that may be too large to hold. A row without lines is deleted."""
        count, hashed, packer, packed = 0, blake2b(digest_size=_DIGEST_SIZE), packing.packer(), bytearray()
        for block in blocks:
            count += block.count(b"\n")
            hashed.update(block)
            packed += packer.compress(block)
        packed += packer.flush()
        if count:
            self._put(row, None, count, hashed.digest(), packed)
        else:
            self.delete(row.kind, row.scope, row.key)

    def _put(self, row: Row, written: int | None, lines: int, hashed: bytes, packed: Any) -> None:
        self.execute(
            """INSERT INTO rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (kind, scope, key) DO UPDATE SET
            (graph, shown, size, subject, instance_of, written, lines, digest, body) = (
                excluded.graph, excluded.shown, excluded.size, excluded.subject, excluded.instance_of,
                CASE WHEN digest = excluded.digest THEN written ELSE excluded.written END,
                excluded.lines, excluded.digest, excluded.body)""",
            *row,
            self._session.clock if written is None else written,
            lines,
            hashed,
            packed,
        )

    def get(self, kind: str, scope: str, key: str) -> bytes | None:
        found = self.select("SELECT body FROM rows WHERE (kind, scope, key) = (?, ?, ?)", kind, scope, key)
        return self.unpack(found[0][0]) if found else None

    def texts(self, kind: str, scope: str) -> Iterator[tuple[str, str]]:
        """The key and text of each graph of a kind, in the order of their first writing."""
        return ((key, self.unpack(body).decode()) for key, body in self.bodies(kind, scope))

    def bodies(self, kind: str, scope: str) -> list[tuple[str, bytes]]:
        """The same, still packed."""
        return self.select("SELECT key, body FROM rows WHERE (kind, scope) = (?, ?) ORDER BY id", kind, scope)

    def delete(self, kind: str, scope: str, key: str) -> None:
        self.execute("DELETE FROM rows WHERE (kind, scope, key) = (?, ?, ?)", kind, scope, key)

    def unpack(self, body: bytes) -> bytes:
        try:
            return packing.unpack(body)
        except (packing.PackingError, TypeError) as error:
            raise self._damaged(error) from None

    def blocks(self, body: bytes) -> Iterator[str]:
        """A graph's text, some whole lines at a time."""
        try:
            yield from packing.blocks(body)
        except (packing.PackingError, TypeError, UnicodeError) as error:
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> StoreError:
        return StoreError(f"the knowledge base {self.path} is damaged: {error}")

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._connection(mode) as connection:
            self._session.connection, self._session.mode = connection, mode
            files = _reads.files if mode == "read" else []
            files.append(self._location)
            try:
                if mode == "read":
                    connection.execute("BEGIN")
                yield connection
            finally:
                self._session.connection = self._session.mode = None
                files.remove(self._location)
                connection.rollback()

    @contextmanager
    def _connection(self, mode: str) -> Iterator[sqlite3.Connection]:
        file = self._location
        with self._explained(OSError):
            self._wal.drop_if_foreign()
        if not file.is_file() or all(os.access(path, os.W_OK) for path in (file, file.parent)):
            with closing(connect(file, "mode=rwc" if mode == "write" else "mode=rw")) as connection:
                try:
                    yield connection
                finally:
                    # A write may have been killed, or have been kept from the file by this very read.
                    with suppress(sqlite3.Error, OSError):
                        self._wal.settle(connection)
            return
        if mode == "write":
            raise StoreError(f"cannot use {self.path}: it is read-only")
        snapshot = self._session.snapshot = self._session.snapshot or Snapshot()
        while not (copy := snapshot.of(self._wal)):
            # While a writer's log is there, SQLite can share its locks.
            with closing(connect(file, "mode=ro")) as connection:
                try:
                    self._is_made(connection)
                except sqlite3.OperationalError:
                    if self._wal.path.exists():
                        raise
                    continue
                yield connection
                return
        yield copy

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
        if not self._is_made(connection):
            # A case is about a fifth of the usual page, so larger ones waste less and are quicker to write.
            connection.execute("PRAGMA page_size = 16384")
            self._wait_for_writer(connection, "PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self._wait_for_writer(connection, "BEGIN IMMEDIATE")

    def _wait_for_writer(self, connection: sqlite3.Connection, statement: str) -> None:
        def attempt() -> bool:
            try:
                connection.execute(statement).fetchall()
            except sqlite3.OperationalError as error:
                if is_busy(error):
                    return False
                raise
            return True

        connection.execute("PRAGMA busy_timeout = 200")
        if not self._wait(attempt, "writing to"):
            raise StoreError(f"cannot use {self.path}: another process is still writing to it")
        connection.execute("PRAGMA busy_timeout = 10000")

    def _finish(self, connection: sqlite3.Connection) -> None:
        """Move a committed write into the file, once those who read the state before it are done."""
        try:
            if self._location in _reads.files or self._wait(lambda: self._wal.settle(connection), "reading"):
                return
            cause = "another process is still reading"
        except (sqlite3.Error, OSError) as error:
            cause = _cause(error).removesuffix(_UNCHANGED)
        log.warning("The change is kept in %s, as %s. The next command moves it in.", self._wal.path, cause)

    def _wait(self, attempt: Callable[[], bool], doing: str) -> bool:
        """In steps short enough for Ctrl-C."""
        start, told = time.monotonic(), False
        while not attempt():
            waited = time.monotonic() - start
            if waited > WAIT_SECONDS:
                return False
            if waited > 1 and not told:
                told = True
                log.info("Waiting for another process to finish %s %s.", doing, self.path)
            time.sleep(0.01)
        return True

    def _remove_if_empty(self) -> None:
        """Leave no file after a first write that failed."""
        with (
            suppress(sqlite3.Error, OSError, StoreError),
            closing(connect(self._location, "mode=rw")) as last,
        ):
            last.execute("PRAGMA busy_timeout = 0")
            if not self._is_made(last):
                # This fails if another process has the file open.
                last.execute("PRAGMA journal_mode = DELETE").fetchall()
                last.execute("BEGIN EXCLUSIVE")
                if not self._is_made(last):
                    self._wal.forget()
                    self._location.unlink()

    @contextmanager
    def _explained(self, errors: type[Exception] = sqlite3.DatabaseError) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            around = error.object[max(0, error.start - 30) : error.end + 30]
            raise InputError(f"{around!a} is not valid Unicode text") from None
        except errors as error:
            raise StoreError(f"cannot use {self.path}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror}{_UNCHANGED}"
    return {
        sqlite3.SQLITE_NOTADB: "it is not a sortal knowledge base",
        sqlite3.SQLITE_CORRUPT: "it is damaged or cut short",
        sqlite3.SQLITE_READONLY: "it is read-only",
        sqlite3.SQLITE_FULL: f"the disk is full{_UNCHANGED}",
        sqlite3.SQLITE_IOERR: f"the disk failed or is full{_UNCHANGED}",
        sqlite3.SQLITE_BUSY: "another process is still writing to it",
        sqlite3.SQLITE_CANTOPEN: "it is a folder, or its folder is missing or not open to you",
    }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, str(error))
