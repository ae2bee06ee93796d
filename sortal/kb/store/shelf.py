"""A collection's cases as they were at one moment, still packed.

They are a copy, so that long work neither holds up a writer nor sees what it writes.
"""

from __future__ import annotations

import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from tempfile import SpooledTemporaryFile

from sortal.cases import Case, Vocabulary
from sortal.errors import LimitError, StoreError
from sortal.kb.graphs import GraphReader
from sortal.kb.store import packing
from sortal.kb.terms import Iris

# Past this many bytes, the copy is in a temporary file. It has no name, so a killed process leaves nothing.
MOST_IN_MEMORY = 2**24


class Shelf:
    def __init__(self, bodies: Iterable[tuple[str, bytes]]):
        self._file, self._lock = SpooledTemporaryFile(MOST_IN_MEMORY), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.numbers: dict[str, int] = {}
        self._ends = array("q", [0])
        try:
            for name, body in bodies:
                self.numbers[name] = len(self.numbers)
                self._ends.append(self._ends[-1] + self._file.write(body))
            self._file.flush()
        except OSError as error:
            cause = f"many cases are read by way of a temporary file ({error.strerror})"
            raise LimitError(f"{cause}; set TMPDIR to a folder with more room") from None

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        names = iter(self.numbers)
        while some := list(islice(names, 1000)):
            yield from self.take(some)

    def take(self, names: Sequence[str]) -> list[tuple[str, bytes]]:
        found = []
        with self._lock:
            for name in names:
                number = self.numbers[name]
                start = self._file.seek(self._ends[number])
                found.append((name, self._file.read(self._ends[number + 1] - start)))
        return found


@dataclass(frozen=True)
class Unpacker:
    """Makes cases of what was taken from a shelf, in any process."""

    source: str
    iris: Iris
    vocabulary: Vocabulary

    def __call__(
        self, bodies: Iterable[tuple[str, bytes]], reader: GraphReader | None = None
    ) -> Iterator[Case]:
        reader = reader or GraphReader(self.iris, self.vocabulary)
        try:
            for name, body in bodies:
                yield reader.read(packing.unpack(body).decode(), name)
        except packing.PackingError as error:
            raise StoreError(f"the knowledge base {self.source} is damaged: {error}") from None
