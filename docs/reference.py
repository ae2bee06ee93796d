"""Print docs/commands.md from the commands' own help. `make reference` runs this."""

import sys
import textwrap
from collections.abc import Iterator
from typing import Any

import typer

from sortal.cli import app

# So many commands take these that the page describes them.
SHARED = ("--kb", "--format", "--hierarchy", "--collection", "--jobs", "--scheduler")


def usage(parameter: Any, command: Any) -> str:
    """A parameter as it is typed, in brackets if it may be left out."""
    written, _ = parameter.get_help_record(typer.Context(command))
    if parameter.param_type_name == "argument":
        written = written.split()[0].strip("[].").upper()
    else:
        # An equals sign keeps an option on one line with its value.
        written = written.split(", ")[-1].replace(" ", "=").replace("<", "").replace(">", "")
    repeated = parameter.multiple or parameter.nargs == -1
    return (written if parameter.required else f"[{written}]") + ("..." if repeated else "")


def paragraphs() -> Iterator[str]:
    commands: dict[str, Any] = typer.main.get_command(app).commands
    meanings = {one.opts[0]: one.help for name in ("tree", "cluster") for one in commands[name].params}
    yield "# Commands"
    yield "`sortal COMMAND --help` explains each option. Many commands share these:"
    yield "\n".join(f"- `{option}`: {meanings[option]}" for option in SHARED)
    yield "Results go to stdout, as a `table`, `csv` or `json`. Progress and warnings go to stderr."
    for name, command in commands.items():
        line = " ".join(["sortal", name, *(usage(parameter, command) for parameter in command.params)])
        wrapped = textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False)
        yield f"## {name}"
        yield " ".join(command.help.split())
        yield f"```text\n{wrapped}\n```"


if __name__ == "__main__":
    sys.stdout.buffer.write(("\n\n".join(paragraphs()) + "\n").encode())
