"""Connections that keep the one file the whole truth whenever no write is under way.

SQLite writes to a log, `FILE-wal`, so that readers need not wait. A connection lasts for one transaction, and
a write ends by moving the log into the file. Until then `FILE-stamps` lists the states of the file that the
log continues, since SQLite would apply a log that a kill left behind to any file put in that place.
"""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from sortal.progress import log

NO_STAMP = "none"
_STAMP = "SELECT value FROM meta NOT INDEXED WHERE key = 'stamp'"


def uri(path: PurePath, options: str) -> str:
    r"""SQLite takes no host in a URI, so a network path goes after an empty one.

    >>> from pathlib import PureWindowsPath
    >>> uri(PureWindowsPath(r"\\server\share\a#1.kb"), "mode=ro"), uri(PureWindowsPath(r"C:\a.kb"), "mode=rw")
    ('file:////server/share/a%231.kb?mode=ro', 'file:///C:/a.kb?mode=rw')
    """
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{'' if text.startswith('/') else '/'}{text}?{options}"


def connect(path: Path, options: str) -> sqlite3.Connection:
    return sqlite3.connect(uri(path, options), uri=True, isolation_level=None, timeout=10)


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


class WriteAheadLog:
    def __init__(self, file: Path):
        self.file = file
        self.path, self._index, self._stamps = (Path(f"{file}-{end}") for end in ("wal", "shm", "stamps"))

    def note(self, *states: str) -> None:
        """Add to the list of states. A writer notes those before and after, once it has the lock."""
        with self._stamps.open("a") as listed:
            listed.write(" ".join([*states, ""]))
            listed.flush()
            os.fsync(listed.fileno())

    def is_empty(self) -> bool:
        return not self._size()

    def commit(self, connection: sqlite3.Connection, stamp: str) -> None:
        """Commit the first write in the log, to a file that has this stamp.

        A backup of the present state has it too, so the file gets a byte at its end to tell the two apart.
        SQLite ignores the byte, and cuts it off once the log is in.
        """
        size, listed = self.file.stat().st_size, self._stamps.read_text()
        try:
            # By name, since closing a file of our own would release SQLite's locks.
            os.truncate(self.file, size + 1)
            self.note(f"{stamp}/{size}")
            connection.execute("COMMIT")
        except (sqlite3.Error, OSError):
            with suppress(sqlite3.Error, OSError):
                # The failure may have released the lock.
                connection.rollback()
                connection.execute("BEGIN IMMEDIATE")
                if connection.execute(_STAMP).fetchall() == [(stamp,)]:
                    self._stamps.write_text(listed)
                    os.truncate(self.file, size)
            raise

    def drop_if_foreign(self) -> None:
        """Remove a log whose file has been replaced, by a backup for instance."""
        with suppress(FileNotFoundError):
            listed = self._stamps.read_text()
            # The second reading shows whether another write came in between.
            if listed and self._is_foreign(listed.split()) and listed == self._stamps.read_text():
                if self._size():
                    log.warning("%s was replaced after an interrupted write, which is dropped.", self.file)
                for path in self.path, self._index, self._stamps:
                    path.unlink(missing_ok=True)

    def _is_foreign(self, listed: list[str]) -> bool:
        size = self.file.stat().st_size if self.file.exists() else 0
        if (stamp := own_stamp(self.file)) is None:
            return False
        is_other = stamp not in listed or f"{stamp}/{size}" in listed
        # A file that the log is partly in may mislead, above all after a power cut.
        return is_other and (stamp == NO_STAMP or _is_whole(self.file))

    def settle(self, connection: sqlite3.Connection) -> bool:
        """Move the log into the file, without waiting. False if another connection is in the way."""
        if not self._size() and not self._stamps.exists():
            return True
        connection.execute("PRAGMA busy_timeout = 0")
        # The first way takes no write lock, so it gets on while the next writer works.
        [(is_blocked, frames, moved)] = connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        if is_blocked or moved < frames:
            return False
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        with suppress(sqlite3.OperationalError):
            connection.execute("BEGIN IMMEDIATE")
            if not self._size():
                self._stamps.unlink(missing_ok=True)
            connection.rollback()
        return True

    def forget(self) -> None:
        self._stamps.unlink(missing_ok=True)

    def _size(self) -> int:
        try:
            return self.path.stat().st_size
        except FileNotFoundError:
            return 0


def own_stamp(file: Path) -> str | None:
    """The stamp in the file itself, whatever its log holds. None if the log is halfway into it."""
    try:
        with closing(connect(file, "mode=ro&immutable=1")) as connection:
            if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'meta'").fetchall():
                return NO_STAMP
            found = connection.execute(_STAMP).fetchall()
            return found[0][0] if found else None
    except sqlite3.DatabaseError as error:
        return NO_STAMP if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB or not file.exists() else None


def _is_whole(file: Path) -> bool:
    with suppress(sqlite3.DatabaseError), closing(connect(file, "mode=ro&immutable=1")) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return False


class Snapshot:
    """A private copy for a reader who may not write, and so cannot make the files that lock out a writer."""

    def __init__(self) -> None:
        self._of: object = None
        self._copy: sqlite3.Connection | None = None

    def __del__(self) -> None:
        if self._copy:
            self._copy.close()

    def of(self, wal: WriteAheadLog) -> sqlite3.Connection | None:
        """The copy of the file as it is now, or None if a writer was at work."""

        def version() -> object:
            status = wal.file.stat()
            found = status.st_ino, status.st_size, status.st_mtime_ns, own_stamp(wal.file)
            return None if wal.path.exists() else found

        if (before := version()) is None:
            return None
        if before != self._of:
            # A database without a name is a temporary file that not even a kill leaves behind.
            self._copy = self._copy or sqlite3.connect("", isolation_level=None, check_same_thread=False)
            self._of = None
            try:
                with closing(connect(wal.file, "mode=ro&immutable=1")) as original:
                    original.backup(self._copy)
            except sqlite3.DatabaseError:
                if version() == before:
                    raise
            if version() != before:
                return None
            self._of = before
        return self._copy
