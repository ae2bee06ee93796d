"""evaluate."""

from pathlib import Path
from typing import Annotated

import typer

from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import DEFAULT_KB, FormatOption, HierarchyOption, KbOption
from sortal.cli.output import Format, print_json, print_rows

commands = typer.Typer()


@commands.command()
def evaluate(
    labels: Annotated[Path | None, typer.Argument(help="A table of each case or term and its label.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that holds the labels.")
    ] = None,
    id: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="The column that holds the names.")
    ] = None,
    held_out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For text: predict the terms of these unseen sentences."),
    ] = None,
    questionnaire: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For text: write the intrusion tasks to this CSV file."),
    ] = None,
    answers: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Score a filled-in questionnaire. Repeat for each judge."),
    ] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Score a hierarchy against labels: ARI, V-measure, purity, F1 and dendrogram purity."""
    with KnowledgeBase(kb) as knowledge:
        scores = knowledge.evaluate(
            labels,
            column=column,
            id=id,
            held_out=held_out,
            questionnaire=questionnaire,
            answers=answers or (),
            hierarchy=hierarchy,
        )
    if format is Format.json:
        print_json(scores)
    else:
        print_rows(("measure", "value"), scores.items(), format)
