"""Processes that answer queries. The engine cannot be interrupted, so a runaway query's process is killed."""

from __future__ import annotations

import asyncio
import faulthandler
import os
import pickle
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import psutil

from sortal.errors import SortalError

PROCESSES = 4
MAX_MEMORY = 2 * 2**30

_WATCH_SECONDS = 0.05
_HEADER_BYTES = 8
# A worker ends itself this long after its time is up, in case the server is no longer there to do it.
_GRACE_SECONDS = 5


class StoppedError(SortalError):
    """A query was ended before it had an answer."""


class QueryProcesses:
    """Runs `job(subject, untimed, *arguments)` within limits. Each process makes its `subject` once.

    The clock stands still inside `with untimed():`, which is for work that later queries profit from.
    """

    def __init__(self, subject: Callable[[], Any], seconds: float, memory: int = MAX_MEMORY):
        self._subject, self._seconds, self._memory = subject, seconds, memory
        self._turns = asyncio.Semaphore(PROCESSES)
        self._idle: list[asyncio.subprocess.Process] = []

    async def run(
        self, job: Callable[..., Any], *arguments: Any, abandoned: Callable[[], Awaitable[bool]]
    ) -> Any:
        async with self._turns:
            self._idle = [process for process in self._idle if process.returncode is None]
            process = self._idle.pop() if self._idle else await self._start()
            try:
                _send(process.stdin, (job, arguments))
                kind, value = await self._outcome(process, abandoned)
            except BaseException:
                await _kill(process)
                raise
            self._idle.append(process)
        if kind == "error":
            raise value
        return value

    async def close(self) -> None:
        while self._idle:
            await _kill(self._idle.pop())

    async def _start(self) -> asyncio.subprocess.Process:
        # Not multiprocessing, which would run the user's script again. Ctrl-C is left to the server.
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", f"from {__name__} import work; work()"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            start_new_session=True,
        )
        _send(process.stdin, (self._subject, self._seconds))
        return process

    async def _outcome(
        self, process: asyncio.subprocess.Process, abandoned: Callable[[], Awaitable[bool]]
    ) -> tuple[str, Any]:
        deadline = ceiling = float("inf")
        while True:
            message = asyncio.ensure_future(_receive(process.stdout))
            try:
                while not (await asyncio.wait([message], timeout=_WATCH_SECONDS))[0]:
                    if time.monotonic() > deadline:
                        raise StoppedError(f"the query was stopped after {self._seconds:g} seconds")
                    if _resident(process) > ceiling:
                        raise StoppedError(f"the query was stopped at {self._memory >> 20:,} MB of memory")
                    # An index that is half built is worth finishing.
                    if deadline < float("inf") and await abandoned():
                        raise StoppedError("the query was stopped, as its client has left")
                kind, value = message.result()
            except asyncio.IncompleteReadError:
                raise StoppedError("the query's process ended without an answer") from None
            finally:
                message.cancel()
            if kind == "timed":
                deadline, ceiling = time.monotonic() + value, _resident(process) + self._memory
            elif kind == "untimed":
                deadline = ceiling = float("inf")
            else:
                return kind, value


def _resident(process: asyncio.subprocess.Process) -> int:
    try:
        return psutil.Process(process.pid).memory_info().rss
    except psutil.Error:
        return 0


async def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.communicate()


def _send(stream: Any, message: Any) -> None:
    body = pickle.dumps(message)
    stream.write(len(body).to_bytes(_HEADER_BYTES))
    stream.write(body)


async def _receive(stream: Any) -> Any:
    return pickle.loads(await stream.readexactly(int.from_bytes(await stream.readexactly(_HEADER_BYTES))))


def work() -> None:
    """A worker's life, which ends when the server closes its input."""
    with os.fdopen(os.dup(1), "wb") as replies, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        # Nothing that a library prints may get among the replies.
        os.dup2(2, 1)
        requests = _requests(sys.stdin.buffer)
        make, seconds = next(requests)
        subject, deadline = make(), 0.0

        def reply(kind: str, value: Any = None) -> None:
            nonlocal deadline
            faulthandler.cancel_dump_traceback_later()
            if kind == "timed":
                deadline = time.monotonic() + value
                faulthandler.dump_traceback_later(value + _GRACE_SECONDS, exit=True, file=nowhere)
            try:
                _send(replies, (kind, value))
                replies.flush()
            except BrokenPipeError:
                os._exit(0)

        @contextmanager
        def untimed() -> Iterator[None]:
            left = max(0, deadline - time.monotonic())
            reply("untimed")
            try:
                yield
            finally:
                reply("timed", left)

        for job, arguments in requests:
            reply("timed", seconds)
            try:
                reply("answer", job(subject, untimed, *arguments))
            except SortalError as error:
                reply("error", error)


def _requests(stream: IO[bytes]) -> Iterator[Any]:
    while header := stream.read(_HEADER_BYTES):
        yield pickle.loads(stream.read(int.from_bytes(header)))
