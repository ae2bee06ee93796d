"""Where batches run: on this machine's cores, or on a Dask cluster. Both give the same results."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cached_property
from importlib import import_module
from typing import Any, Protocol, TypeVar

from sortal.errors import InputError, SortalError

T = TypeVar("T")

CONNECT_SECONDS = 5
# Each process holds a part and the scheme, so unless more are asked for, memory does not grow with the cores.
MOST_PROCESSES = 4


class Workers(Protocol):
    count: int  # the threads that this machine may use

    def share(self, value: Any) -> Any:
        """Send a large value to the workers once. The result stands for it among a batch's arguments."""

    def map(self, function: Callable[..., T], batches: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """`function(*batch)` for each batch, in order. Keep batches short: Ctrl-C waits for running ones."""

    def spread(
        self, function: Callable[..., T], common: Sequence[Any], batches: Iterable[tuple[Any, ...]]
    ) -> Iterator[T]:
        """`function(*common, *batch)` in other processes, in order. Few batches are made ahead of time."""

    def wake(self, module: str) -> None:
        """Let those processes start and import a module, while the caller has other things to do."""


class Threads:
    """Kernels release the GIL, so threads use every core without copying the cases."""

    def __init__(self, n_jobs: int | None = None):
        if n_jobs == 0:
            raise InputError("the number of jobs cannot be 0")
        self.count = n_jobs if n_jobs is not None and n_jobs > 0 else _cores()
        self._most_processes = self.count if self.count == n_jobs else min(self.count, MOST_PROCESSES)
        self._sent = _Sent()

    def share(self, value: Any) -> Any:
        return value

    def map(self, function: Callable[..., T], batches: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        batches = list(batches)
        if self.count == 1 or len(batches) < 2:
            yield from (function(*batch) for batch in batches)
            return
        pool = ThreadPoolExecutor(self.count)
        try:
            yield from pool.map(lambda batch: function(*batch), batches)
        finally:
            pool.shutdown(cancel_futures=True)

    def spread(
        self, function: Callable[..., T], common: Sequence[Any], batches: Iterable[tuple[Any, ...]]
    ) -> Iterator[T]:
        if not (processes := self._processes):
            yield from (function(*common, *batch) for batch in batches)
            return
        shared = self._sent.once(common, processes.share)
        futures = (processes.submit(function, shared, batch) for batch in batches)
        try:
            yield from _in_order(futures, self._most_processes)
        except BrokenExecutor:
            raise SortalError(
                "a worker process was killed, perhaps for lack of memory; try --jobs 1"
            ) from None

    def wake(self, module: str) -> None:
        for _ in range(self._most_processes) if self._processes else ():
            self._processes.submit(_import, [], (module,))

    def close(self) -> None:
        if started := vars(self).get("_processes"):
            started.close()

    @cached_property
    def _processes(self) -> Any:
        from multiprocessing import current_process

        # A daemon, such as a worker of the user's own pool, may have no children.
        if self.count == 1 or current_process().daemon:
            return None

        from sortal.reasoners.processes import Processes

        return Processes(self._most_processes)


class Cluster:
    """The workers of a dask.distributed client."""

    def __init__(self, client: Any):
        self.client, self.count = client, _cores()
        self._sent = _Sent()

    def share(self, value: Any) -> Any:
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(_Parcel(value).open, pure=False)

    def map(self, function: Callable[..., T], batches: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        futures = [self.client.submit(function, *batch, pure=False) for batch in batches]
        try:
            for future in futures:
                yield future.result()
        finally:
            self.client.cancel(futures)

    def spread(
        self, function: Callable[..., T], common: Sequence[Any], batches: Iterable[tuple[Any, ...]]
    ) -> Iterator[T]:
        shared = self._sent.once(common, self.share)
        futures = (
            self.client.submit(_opened, function, _Parcel(batch), *shared, pure=False) for batch in batches
        )
        return _in_order(futures, sum(self.client.nthreads().values()))

    def wake(self, module: str) -> None:
        """They are running already."""


class _Sent:
    """The values that the workers have already."""

    def __init__(self) -> None:
        # A value is kept with its stand-in, so that no other can come to have its id.
        self._known: dict[int, tuple[Any, Any]] = {}

    def once(self, values: Sequence[Any], send: Callable[[Any], Any]) -> list[Any]:
        for value in values:
            if id(value) not in self._known:
                self._known[id(value)] = value, send(value)
        return [self._known[id(value)][1] for value in values]


def _in_order(futures: Iterable[Any], workers: int) -> Iterator[Any]:
    """The results, with enough futures under way that no worker waits."""
    waiting: deque[Any] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > 2 * workers:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


class _Parcel:
    """Hides a value from Dask, which would otherwise walk through its tuples looking for tasks."""

    def __init__(self, value: Any):
        self.value = value

    def open(self) -> Any:
        return self.value


def _opened(function: Callable[..., T], batch: _Parcel, *common: Any) -> T:
    return function(*common, *batch.open())


def _import(module: str) -> None:
    import_module(module)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_workers(n_jobs: int | None = None, scheduler: Any = None) -> Iterator[Workers]:
    """Threads (every core by default), or the cluster of a scheduler's address or a Dask `Client`."""
    if scheduler is None:
        with closing(Threads(n_jobs)) as threads:
            yield threads
    elif isinstance(scheduler, str):
        with _connect(scheduler) as client:
            yield Cluster(client)
    else:
        yield Cluster(scheduler)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SortalError("a scheduler needs Dask: install sortal with its `distributed` extra") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SortalError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        raise SortalError(f"the Dask scheduler at {address} has no workers") from None
    return client
