"""Compressed lines, which are unpacked a block at a time, since one graph may be larger than memory."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

# It reads and writes zlib's format, twice as fast as zlib.
from isal import isal_zlib

# The bytes that are unpacked at once.
BLOCK = 2**18

PackingError: type[Exception] = isal_zlib.error  # type: ignore[assignment]
unpack = isal_zlib.decompress
pack = partial(isal_zlib.compress, level=1)
packer = partial(isal_zlib.compressobj, level=1)


def blocks(body: bytes) -> Iterator[str]:
    """The text of a packed body, in whole lines."""
    unpacker, rest = isal_zlib.decompressobj(), list[bytes]()
    step = BLOCK // 16 + 1
    for start in range(0, len(body), step):
        whole, end, more = unpacker.decompress(body[start : start + step]).rpartition(b"\n")
        if end:
            yield b"".join([*rest, whole, end]).decode()
            rest.clear()
        rest.append(more)
    if not unpacker.eof:
        raise PackingError("a row is cut short")


def lines_of(texts: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(text.split("\n")[:-1] for text in texts)


def without(texts: Iterable[str], others: Iterable[str]) -> Iterator[str]:
    """Blocks of sorted lines, less those of other such blocks.

    >>> list(without(["a\\nb\\n", "d\\n"], ["b\\nc\\nd\\n"]))
    ['a\\n']
    """
    others, ahead = iter(others), list[str]()
    for text in texts:
        lines = text.split("\n")[:-1]
        while lines:
            if not ahead and not (ahead := next(others, "").split("\n")[:-1]):
                yield "\n".join([*lines, ""])
                break
            last = min(lines[-1], ahead[-1])
            own, theirs = bisect_right(lines, last), bisect_right(ahead, last)
            if lines[:own] != ahead[:theirs] and (kept := sorted(set(lines[:own]) - set(ahead[:theirs]))):
                yield "\n".join([*kept, ""])
            del lines[:own], ahead[:theirs]
