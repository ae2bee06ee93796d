"""Sequences too long to hold, which wait in a temporary file and come back a part at a time."""

from __future__ import annotations

import operator
import pickle
import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import IO, Any, TypeVar

from sortal.errors import LimitError

T = TypeVar("T")

# How many cells of a table are in memory at once. A smaller table never touches the disk.
PART = 100_000


class SpoolFile:
    """A temporary file for any number of spools. It has no name, so nothing is left if the process dies."""

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, value: Any) -> Any:
        try:
            start = self._file.seek(0, 2)
            rest = memoryview(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
            size = len(rest)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            cause = f"a large file is read by way of a temporary one ({error.strerror})"
            raise LimitError(f"{cause}; set TMPDIR to a folder with more room") from None
        return start, size

    def get(self, place: Any) -> Any:
        self._file.seek(place[0])
        return pickle.loads(self._file.read(place[1]))


class Spool(Sequence[T]):
    """A list that grows by parts, of which only the last is held. Those before it can no longer be changed.

    >>> spool = Spool([["a", "b"], ["c"]])
    >>> len(spool), spool[0], list(spool)
    (3, 'a', ['a', 'b', 'c'])
    """

    def __init__(self, parts: Iterable[Sequence[T]] = (), file: SpoolFile | None = None):
        self._file = file or SpoolFile()
        self._places: list[Any] = []
        self._starts = [0]
        self._last: Sequence[T] = ()
        self._open: tuple[int, Sequence[T]] = -1, ()
        for part in parts:
            self.add(part)

    def add(self, part: Sequence[T]) -> None:
        if self._last:
            self._places.append(self._file.put(self._last))
            self._starts.append(len(self))
        self._last = part

    def parts(self) -> Iterator[Sequence[T]]:
        return chain(map(self._file.get, self._places), [self._last])

    def __len__(self) -> int:
        return self._starts[-1] + len(self._last)

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self.parts())

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return [self[one] for one in range(len(self))[at]]
        at = range(len(self))[at]
        number = bisect_right(self._starts, at) - 1
        if number == len(self._places):
            return self._last[at - self._starts[number]]
        if self._open[0] != number:
            self._open = number, self._file.get(self._places[number])
        return self._open[1][at - self._starts[number]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spool) and len(self) == len(other) and all(map(operator.eq, self, other))


def in_parts(items: Iterable[T], cells: Callable[[Any], int] = len) -> Iterator[list[T]]:
    """Rows, or other things with a number of cells, in lists of about `PART` cells."""
    part, size = list[T](), 0
    for item in items:
        part.append(item)
        if (size := size + cells(item)) >= PART:
            yield part
            part, size = [], 0
    if part:
        yield part


def by_column(parts: Iterable[Iterable[Sequence[Any]]], width: int) -> list[Spool[Any]]:
    """Whole columns, from each part's columns."""
    file = SpoolFile()
    columns = [Spool[Any](file=file) for _ in range(width)]
    for part in parts:
        for column, cells in zip(columns, part, strict=False):
            column.add(cells)
    return columns
