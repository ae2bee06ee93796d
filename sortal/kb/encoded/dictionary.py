"""The terms of a graph, numbered in sorted order."""

from __future__ import annotations

import io
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np

from sortal.kb.encoded.arrays import Array, firsts, mask, runs

# How many terms are objects at once, and how many lie between two that a search starts from.
_PART = 2**16
_PAGE = 64


class Dictionary:
    """Different N-Triples terms in UTF-8, as the sorted lines of one text.

    Sorting makes the order of quads that of their lines, and the terms that start alike one range.

    >>> terms = Dictionary.of([b'"x"', b"<a:b>", b"<a:c>"])
    >>> terms[1], terms.find(b"<a:c>"), terms.find(b"<a:d>"), terms.starting(b"<a:")
    (b'<a:b>', 2, -1, slice(1, 3, None))
    """

    def __init__(self, text: bytes, starts: Array):
        self.text, self.starts = text, starts
        self._starts = memoryview(starts)

    @classmethod
    def of(cls, ordered: Iterable[bytes]) -> Dictionary:
        text, sizes, ordered = io.BytesIO(), [np.zeros(1, np.int64)], iter(ordered)
        while part := list(islice(ordered, _PART)):
            text.write(b"\n".join([*part, b""]))
            sizes.append(np.fromiter(map(len, part), np.int64) + 1)
        return cls(text.getvalue(), np.concatenate(sizes).cumsum())

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, id: int) -> bytes:
        return self.text[self._starts[id] : self._starts[id + 1] - 1]

    def __iter__(self) -> Iterator[bytes]:
        return chain.from_iterable(self._from(start, _PART) for start in range(0, len(self), _PART))

    def spelled(self, ids: Array) -> Iterator[bytes]:
        for start in range(0, len(ids), _PART):
            part, text = ids[start : start + _PART], self.text
            spans = zip(self.starts[part].tolist(), (self.starts[part + 1] - 1).tolist(), strict=True)
            yield from [text[first:last] for first, last in spans]

    def find(self, term: bytes) -> int:
        """A term's number, or -1."""
        place = bisect_left(self, term)
        return place if place < len(self) and self[place] == term else -1

    def starting(self, prefix: bytes) -> slice:
        return slice(bisect_left(self, prefix), bisect_left(self, prefix + b"\xff"))

    def having(self, terms: Iterable[str]) -> Array:
        """The mask of these terms."""
        places, known = self.places(sorted(term.encode() for term in terms))
        return mask(len(self), places[known])

    @cached_property
    def literals(self) -> Array:
        return mask(len(self), self.starting(b'"'))

    @cached_property
    def blanks(self) -> Array:
        return mask(len(self), self.starting(b"_:"))

    @cached_property
    def resources(self) -> Array:
        """The IRIs and blank nodes."""
        return mask(len(self), self.starting(b"<")) & ~mask(len(self), self.starting(b"<<")) | self.blanks

    def last_bytes(self, ids: Array) -> Array:
        return np.frombuffer(self.text, np.uint8)[self.starts[ids + 1] - 2]

    def merged(self, other: Dictionary) -> tuple[Dictionary, Array, Array]:
        """The terms of both, and the numbers that this one's and the other's have there."""
        if len(other) > len(self):
            both, theirs, own = other.merged(self)
            return both, own, theirs
        places, known = self.places(other)
        new = np.flatnonzero(~known)
        own = np.arange(len(self), dtype=np.int32)
        if not len(new):
            return self, own, places
        own += np.bincount(places[new], minlength=len(self) + 1).cumsum()[:-1]
        theirs = np.empty(len(other), np.int32)
        theirs[known], theirs[new] = own[places[known]], places[new] + np.arange(len(new))
        whose, ids = mask(len(self) + len(new), theirs[new]), np.empty(len(self) + len(new), np.int32)
        ids[own], ids[theirs[new]] = np.arange(len(self)), new
        sizes = np.zeros(len(ids) + 1, np.int64)
        sizes[own + 1], sizes[theirs + 1] = np.diff(self.starts), np.diff(other.starts)
        return Dictionary(_copied((self, other), whose, ids), sizes.cumsum()), own, theirs

    def only(self, kept: Array) -> Dictionary:
        ids = np.flatnonzero(kept)
        starts = np.concatenate([[0], np.diff(self.starts)[ids].cumsum()])
        return Dictionary(_copied([self], np.zeros(len(ids), bool), ids), starts)

    def _from(self, start: int, count: int) -> list[bytes]:
        return self.text[self._starts[start] : self._starts[min(start + count, len(self))]].split(b"\n")[:-1]

    def places(self, ordered: Iterable[bytes]) -> tuple[Array, Array]:
        """Where each of some sorted terms is or would be, and whether it is there."""
        heads = list(self.spelled(np.arange(_PAGE, len(self), _PAGE)))

        def each() -> Iterator[int]:
            start, page = 0, list[bytes]()
            for term in ordered:
                if not page or term > page[-1]:
                    start = bisect_left(heads, term) * _PAGE
                    page = self._from(start, _PAGE + 1)
                at = bisect_left(page, term)
                yield 2 * (start + at) + (at < len(page) and page[at] == term)

        found = np.fromiter(each(), np.int64)
        return (found // 2).astype(np.int32), found % 2 == 1


def _copied(sources: Sequence[Dictionary], whose: Array, ids: Array) -> bytes:
    """The text of some terms, each from the first or second source. Neighbours are copied together."""
    text, views = io.BytesIO(), [memoryview(source.text) for source in sources]
    which, numbers = memoryview(whose), memoryview(ids)
    for first, last in runs(firsts(whose, ids - np.arange(len(ids)))):
        starts = sources[which[first]]._starts
        text.write(views[which[first]][starts[numbers[first]] : starts[numbers[last - 1] + 1]])
    return text.getvalue()
