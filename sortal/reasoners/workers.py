"""Where batches run: on this machine's threads, or on a Dask cluster. Both give the same results."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from sortal.errors import InputError, SortalError

T = TypeVar("T")

CONNECT_SECONDS = 5


class Workers(Protocol):
    count: int  # the threads that this machine may use

    def share(self, value: Any) -> Any:
        """Send a large value to the workers once. The result stands for it among a batch's arguments."""

    def map(self, function: Callable[..., T], batches: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """`function(*batch)` for each batch, in order. Keep batches short: Ctrl-C waits for running ones."""


class Threads:
    """Kernels release the GIL, so threads use every core without copying the cases."""

    def __init__(self, n_jobs: int | None = None):
        if n_jobs == 0:
            raise InputError("the number of jobs cannot be 0")
        self.count = n_jobs if n_jobs is not None and n_jobs > 0 else _cores()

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


class Cluster:
    """The workers of a dask.distributed client."""

    def __init__(self, client: Any):
        self.client, self.count = client, _cores()

    def share(self, value: Any) -> Any:
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        return self.client.submit(_Parcel(value).open, pure=False)

    def map(self, function: Callable[..., T], batches: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        futures = [self.client.submit(function, *batch, pure=False) for batch in batches]
        try:
            for future in futures:
                yield future.result()
        finally:
            self.client.cancel(futures)


class _Parcel:
    """Hides a value from Dask, which would otherwise walk through its tuples looking for tasks."""

    def __init__(self, value: Any):
        self.value = value

    def open(self) -> Any:
        return self.value


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_workers(n_jobs: int | None = None, scheduler: Any = None) -> Iterator[Workers]:
    """Threads (every core by default), or the cluster of a scheduler's address or a Dask `Client`."""
    if scheduler is None:
        yield Threads(n_jobs)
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
