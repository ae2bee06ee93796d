"""How long work reports on itself without knowing of a terminal. Notes and warnings go to `log`."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Advance: TypeAlias = Callable[[float], None]
Reporter: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]

log = logging.getLogger("sortal")


@contextmanager
def _silent(description: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount: None


reporter: ContextVar[Reporter] = ContextVar("reporter", default=_silent)


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Announce a stage of `total` steps. Call what it yields with the steps just done."""
    return reporter.get()(description, total)


def tracked(description: str, items: Iterable[T], total: int) -> Iterator[T]:
    """The items, as a stage that includes whatever is done with each."""
    with task(description, total) as advance:
        for item in items:
            yield item
            advance(1)
