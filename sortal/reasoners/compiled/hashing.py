"""The hash that kernels share."""

from typing import Any

import numpy as np

from sortal.reasoners.jit import step

HASH_BITS = 56
HASH_MASK = (1 << HASH_BITS) - 1


@step
def mix(a: Any, b: Any) -> Any:
    """A hash of two integers, in order."""
    x = np.uint64(a) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b) + np.uint64(1)
    x = (x ^ (x >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(29))) * np.uint64(0x94D049BB133111EB)
    return np.int64(x >> np.uint64(64 - HASH_BITS))
