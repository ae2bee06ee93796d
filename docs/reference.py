"""Print docs/commands.md from the commands' own help. `make reference` runs this."""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import typer

from sortal.cli import app

# So many commands take these that they are described once.
SHARED = ("--kb", "--format", "--hierarchy", "--collection", "--jobs", "--scheduler")


def described(command: Any) -> Iterator[tuple[str, str, str]]:
    """Each parameter's name, how it is written, and its help."""
    for parameter in command.params:
        written, meaning = parameter.get_help_record(typer.Context(command))
        if parameter.param_type_name == "argument":
            written = written.split()[0].strip("[].").upper()
        meaning, _, notes = meaning.removesuffix("]").partition("  [")
        if default := re.search(r"default: (?:\((.*)\)|([^;]*))", notes):
            meaning += f" Default: {default[1] or f'`{default[2]}`'}."
        if parameter.envvar:
            meaning += f" `{parameter.envvar}` sets it too."
        yield parameter.opts[0], written, meaning


def table(rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"| `{written}` | {meaning} |" for written, meaning in rows]
    # A bar between choices would end the cell.
    return "\n".join(["| give | meaning |", "|---|---|", *(re.sub(r"\b\|\b", r"\\|", x) for x in lines)])


def paragraphs() -> Iterator[str]:
    commands: dict[str, Any] = typer.main.get_command(app).commands
    # Where a command gives one of these another meaning, its own table has it.
    usual = [row for name in ("tree", "cluster") for row in described(commands[name]) if row[0] in SHARED]
    shared = {row[0]: row for row in usual}
    yield "# Commands"
    yield "`sortal COMMAND --help` prints the same as this page, and `sortal --version` prints the version."
    yield ", ".join(f"[{name}](#sortal-{name})" for name in commands)
    yield "## Shared options"
    yield table(row[1:] for row in shared.values())
    for name, command in commands.items():
        rows = list(described(command))
        usage = [
            (written if parameter.required else f"[{written}]") + ("..." if parameter.nargs == -1 else "")
            for parameter, (_, written, _) in zip(command.params, rows, strict=True)
            if parameter.param_type_name == "argument"
        ]
        yield f"## `sortal {name}`"
        if usage:
            yield f"`sortal {name} {' '.join(usage)}`"
        yield " ".join(command.help.split())
        if own := [row[1:] for row in rows if row not in usual]:
            yield table(own)
        if also := [f"`{row[0]}`" for row in rows if row in usual]:
            yield f"Shared options: {', '.join(also)}."


if __name__ == "__main__":
    sys.stdout.buffer.write(("\n\n".join(paragraphs()) + "\n").encode())
