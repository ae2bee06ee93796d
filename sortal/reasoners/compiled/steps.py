"""How the inner parts of kernels are compiled, and the hash that they share."""

from typing import Any

import numba
import numpy as np

from sortal.reasoners.jit import F

HASH_BITS = 56
HASH_MASK = (1 << HASH_BITS) - 1

# numba compiles a function again for each width of integer, and for each literal. This spares it.
wide: Any = np.int64

_BARE: dict[str, Any] = {
    "cache": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def step(function: F) -> F:
    """Compile a part of a kernel, for kernels alone to call. It may not allocate, or give one an array.

    It counts no references, which would cost more than its work and make threads wait for each other.
    """
    return numba.njit(**_BARE)(function)


def inlined(function: F) -> F:
    """A `step` that is so short that a call would cost more than its work."""
    return numba.njit(**_BARE, forceinline=True)(function)


@step
def mix(a: Any, b: Any) -> Any:
    """A hash of two integers, in order."""
    x = np.uint64(a) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b) + np.uint64(1)
    x = (x ^ (x >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return np.int64(x >> np.uint64(64 - HASH_BITS))
