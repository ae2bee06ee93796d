"""How kernels and their parts are compiled: cached on disk, free of the GIL, and announced."""

from collections.abc import Callable, Iterator
from hashlib import blake2b
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import is_jitted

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


def object_kernel(function: F) -> F:
    """A kernel that holds the GIL, because it reads or makes Python objects (see `objects`)."""
    return _compiled(function)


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
        compiled._cache = _Cache(compiled)
    except RuntimeError:
        _Announcer.note = "No folder can keep them for the next run: set NUMBA_CACHE_DIR to one."
    return compiled


class _Cache(FunctionCache):
    """numba looks only at a kernel's own file, though it builds in the kernels and constants of others."""

    def __init__(self, compiled: Any):
        super().__init__(compiled.py_func)
        self._compiled = compiled

    def load_overload(self, *arguments: Any) -> Any:
        # Not before the first call, since a kernel may use what is defined after it.
        source = "\n".join(_source(self._compiled, set()))
        self._cache_file._source_stamp = blake2b(source.encode()).digest()
        return super().load_overload(*arguments)


def _source(value: Any, seen: set[Any]) -> Iterator[str]:
    """All that goes into the machine code of a kernel or a constant, as text that is the same in each run."""
    if is_jitted(value):
        yield value.py_func.__name__
        if value not in seen:
            seen.add(value)
            function = value.py_func
            yield repr(sorted(value.targetoptions.items()))
            yield from _source((function.__code__, function.__defaults__), seen)
            names = sorted(_names(function.__code__))
            used = [function.__globals__[name] for name in names if name in function.__globals__]
            modules = [vars(module) for module in used if isinstance(module, ModuleType)]
            attributes = [module[name] for module in modules for name in names if name in module]
            yield from _source((*used, *attributes), seen)
    elif isinstance(value, CodeType):
        yield from _source((value.co_code, value.co_names, value.co_varnames, value.co_consts), seen)
    elif isinstance(value, tuple):
        yield f"{len(value)} {getattr(value, '_fields', '')}"
        for item in value:
            yield from _source(item, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.tobytes().hex()}"
    elif callable(value) or isinstance(value, ModuleType):
        yield f"{value.__name__} {getattr(value, '_fields', '')}"
    else:
        yield repr(value)


def _names(code: CodeType) -> set[str]:
    """The globals and attributes that some code names, in its inner functions too."""
    return set(code.co_names).union(
        *(_names(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    )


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
