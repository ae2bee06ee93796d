"""This machine's other cores, for work that is mostly Python and so would keep threads waiting."""

from __future__ import annotations

import os
import pickle
import shutil
import signal
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any

from loky import ProcessPoolExecutor

from sortal.cases import uncollected

# loky would take a large scheme for a leak, and restart the process that has just loaded it.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}


class Processes:
    """loky's, which unlike those of multiprocessing do not run the user's script again."""

    def __init__(self, count: int):
        folder = tempfile.mkdtemp(prefix="sortal-")
        self._pool = ProcessPoolExecutor(
            count, initializer=_begin, initargs=(os.getpid(), folder), env=_ENVIRONMENT
        )
        self._folder, self.close = folder, weakref.finalize(self, _end, self._pool, folder)

    def share(self, value: Any) -> str:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        return file.name

    def submit(self, function: Callable[..., Any], shared: list[str], own: tuple[Any, ...]) -> Future[Any]:
        return self._pool.submit(_run, function, shared, own)


def _begin(caller: int, folder: str) -> None:
    """Ctrl-C is the caller's to handle. If the caller is killed, its processes clear up and follow it."""

    def watch() -> None:
        import psutil

        while psutil.Process().ppid() == caller and psutil.pid_exists(caller):
            time.sleep(0.5)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _end(pool: ProcessPoolExecutor, folder: str) -> None:
    pool.shutdown(kill_workers=True)
    shutil.rmtree(folder, ignore_errors=True)


@cache
def _opened(path: str) -> Any:
    with uncollected(), Path(path).open("rb") as file:
        return pickle.load(file)


def _run(function: Callable[..., Any], shared: list[str], own: tuple[Any, ...]) -> Any:
    return function(*map(_opened, shared), *own)
