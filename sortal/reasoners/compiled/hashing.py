"""The hash that kernels share, and a table that numbers things by it."""

from typing import Any

import numpy as np

from sortal.reasoners.jit import inlined, kernel, step

HASH_BITS = 56
HASH_MASK = (1 << HASH_BITS) - 1

_ENTRY = np.dtype([("code", "i8"), ("number", "i8")])


@step
def mix(a: Any, b: Any) -> Any:
    """A hash of two integers, in order."""
    x = np.uint64(a) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b) + np.uint64(1)
    x = (x ^ (x >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return np.int64(x >> np.uint64(64 - HASH_BITS))


@kernel
def hash_table(room: int) -> Any:
    """An empty table for so many hashes."""
    size = 2
    while size <= room + room // 4:
        size *= 2
    table = np.empty(size, _ENTRY)
    for at in range(size):
        table[at].code = -1
    return table


@inlined
def enter(table: Any, code: int, new: int) -> int:
    """The number of the thing with this hash. One that is not in the table yet gets the number `new`."""
    at = code & (len(table) - 1)
    while table[at].code != code:
        if table[at].code < 0:
            table[at].code, table[at].number = code, new
            break
        at = (at + 1) & (len(table) - 1)
    return table[at].number
