"""`sortal reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import DEFAULT_KB, FormatOption, KbOption
from sortal.cli.output import Format, print_rows

commands = typer.Typer()

_COLUMNS = ("experiment", "measure", "published", "measured", "verdict", "note")


@commands.command()
def reproduce(
    experiments: Annotated[
        list[str] | None, typer.Argument(help="Experiments, such as animals or nations.", show_default="all")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", envvar="SORTAL_DATA", help="Take the data from here, and download nothing."
        ),
    ] = None,
    format: FormatOption = Format.table,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Run the papers' experiments, and print each beside its published figure. Nothing is stored."""
    findings = KnowledgeBase.reproduce(*experiments or (), data=data)
    print_rows(_COLUMNS, ([getattr(finding, column) for column in _COLUMNS] for finding in findings), format)
