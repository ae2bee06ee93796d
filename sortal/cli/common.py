"""The options that commands share."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from sortal.cli.output import Format

DEFAULT_KB = Path("sortal.kb")

KbOption = Annotated[
    Path, typer.Option("--kb", envvar="SORTAL_KB", metavar="FILE", help="The knowledge base.")
]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print results.")]
IdOption = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="The column that names the rows.")
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option("--exclude", metavar="NAME", help="A column or predicate to leave out; may be repeated."),
]
EncodingOption = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The files' text encoding.", show_default="detected"),
]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Cores to use.", show_default="every core")
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
CollectionOption = Annotated[
    str | None,
    typer.Option("--collection", metavar="NAME", help="A collection of cases other than the default one."),
]
HierarchyOption = Annotated[
    str | None,
    typer.Option(
        "--hierarchy",
        metavar="WHICH",
        help="A hierarchy's name, its learner (nearest-merge, sage, bcf) or a revision's number.",
        show_default="the latest",
    ),
]
NameOption = Annotated[
    str | None,
    typer.Option("--name", metavar="NAME", help="Keep the result apart from the learner's last hierarchy."),
]


@contextmanager
def killable() -> Iterator[None]:
    """Let Ctrl-C end the process at once, for reading that is spent in a library that would not notice."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
