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
_BARE = {"_nrt": False, "no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function over flat arrays that Python has already checked."""
    return _compiled(function, nogil=True)


def bare_kernel(function: F) -> F:
    """A kernel that allocates nothing and counts no references, so that it can do a step's work itself."""
    return _compiled(function, nogil=True, _nrt=False)


def step(function: F) -> F:
    """Compile a part of a kernel, for kernels alone to call. It may not allocate, or give one an array.

    It counts no references, which would cost more than its work and make threads wait for each other.
    """
    return _compiled(function, **_BARE)


def inlined(function: F) -> F:
    """A `step` that is so short that a call would cost more than its work."""
    return _compiled(function, **_BARE, forceinline=True)


def _compiled(function: F, **options: bool) -> F:
    """numba caches beside the code or, if that is read-only, in the user's cache folder."""
    compiled = _njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _Announcer.note = "No folder can keep them for the next run: set NUMBA_CACHE_DIR to one."
    return compiled


class _Announcer(event.Listener):
    announced = False
    note = "This happens once, and can take a minute."

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("sortal."):
            self.announced = True
            log.info("Compiling sortal's kernels. %s", self.note)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
