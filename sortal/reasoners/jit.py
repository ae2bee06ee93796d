"""How kernels and their parts are compiled: cached on disk, free of the GIL, and announced."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

from sortal.progress import log

F = TypeVar("F", bound=Callable[..., Any])

# numba compiles a function again for each width of integer, and for each literal. This spares it.
wide: Any = np.int64

# Type checkers see a compiled function as the one that was written.
_njit: Any = numba.njit
_BARE: dict[str, Any] = {
    "cache": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile a function over flat arrays that Python has already checked."""
    return _njit(cache=True, nogil=True, error_model="numpy")(function)


def step(function: F) -> F:
    """Compile a part of a kernel, for kernels alone to call. It may not allocate, or give one an array.

    It counts no references, which would cost more than its work and make threads wait for each other.
    """
    return _njit(**_BARE)(function)


def inlined(function: F) -> F:
    """A `step` that is so short that a call would cost more than its work."""
    return _njit(**_BARE, forceinline=True)(function)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("sortal."):
            self.announced = True
            log.info("Compiling sortal's kernels. This happens once, and can take a minute.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
