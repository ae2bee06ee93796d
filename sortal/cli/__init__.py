"""The `sortal` command. Each topic's module has a `commands` group; a command parses, calls and prints."""

import atexit
import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sortal import __version__
from sortal.cli import data, demo, explain, hierarchies, learning, matching, review
from sortal.cli.output import printable
from sortal.cli.stderr import reporting
from sortal.errors import SortalError


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            with reporting():
                super().invoke(ctx)
                sys.stdout.flush()
        except BrokenPipeError:
            raise  # Typer ends quietly, as it does on Ctrl-C.
        except (SortalError, OSError, MemoryError) as error:
            print(f"error: {printable(str(error) or 'out of memory', keep_lines=True)}", file=sys.stderr)
            raise typer.Exit(1) from None


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sortal {__version__}")
        raise typer.Exit


@app.callback()
def _sortal(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Learn concept hierarchies from examples and keep them in an RDF knowledge base."""


# In the order of `sortal --help`.
for _topic in (demo, data, learning, hierarchies, explain, review, matching):
    app.add_typer(_topic.commands)


def main() -> None:
    # Looking for cycles among numba's objects, as they load and at exit, is a quarter of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    app(prog_name="sortal")
