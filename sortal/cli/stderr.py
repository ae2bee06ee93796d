"""Notes, warnings and progress, on stderr."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sortal.cli.output import printable
from sortal.progress import Advance, log, reporter

# Work that ends sooner is not announced.
QUIET_SECONDS = 0.7


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        # sys.stderr is looked up each time: while a bar shows, rich puts itself there.
        print(prefix + printable(record.getMessage(), keep_lines=True), file=sys.stderr)


class _Bars:
    """A bar for each stage that lasts. Where stderr is no terminal, one line instead."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._display: Any = None

    @contextmanager
    def __call__(self, description: str, total: float | None) -> Iterator[Advance]:
        done, bar = 0.0, None

        def show() -> None:
            nonlocal bar
            with self._lock:
                if sys.stderr.isatty():
                    self._display = self._display or _start_display()
                    bar = self._display.add_task(printable(description), total=total, completed=done)
                    # Steps that were reported while the bar was being drawn.
                    self._display.update(bar, completed=done)
                else:
                    print(f"{printable(description)}...", file=sys.stderr)

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            if bar is not None:
                self._display.update(bar, completed=done)

        timer = threading.Timer(QUIET_SECONDS, show)
        timer.start()
        try:
            yield advance
        finally:
            timer.cancel()
            timer.join()
            with self._lock:
                if bar is not None:
                    self._display.remove_task(bar)
                    bar = None
                    if not self._display.tasks:
                        self._display.stop()
                        self._display = None


def _start_display() -> Any:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    # Or a killed command would leave the terminal without one.
    display.console.show_cursor()
    return display


@contextmanager
def reporting() -> Iterator[None]:
    """Show what the library logs, and how its long work goes."""
    handler, level, token = _Notes(), log.level, reporter.set(_Bars())
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.setLevel(level)
        log.removeHandler(handler)
        reporter.reset(token)
