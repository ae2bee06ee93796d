"""check."""

from pathlib import Path
from typing import Annotated

import typer

from sortal.api.check import REASONER_SECONDS, Check
from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import DEFAULT_KB, FormatOption, KbOption
from sortal.cli.output import Format, print_rows

commands = typer.Typer()


@commands.command()
def check(
    ontologies: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[ONTOLOGY]...", help="Files whose axioms the hierarchies must agree with."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give up a run of the reasoner after this long.")
    ] = REASONER_SECONDS,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Verify the file, the arities and, with HermiT, OWL consistency. Exits with 1 if any fails."""
    with KnowledgeBase(kb) as knowledge:
        checks = knowledge.check(*ontologies or (), timeout=timeout)
    print_rows(Check._fields, checks, format)
    if any(found.result == "failed" for found in checks):
        raise typer.Exit(1)
