"""The one way that kernels are compiled: cached on disk, free of the GIL, and announced."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

from sortal.progress import log

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a function over flat arrays that Python has already checked."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("sortal."):
            self.announced = True
            log.info("Compiling sortal's kernels. This happens once, and can take a minute.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
