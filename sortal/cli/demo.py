"""The commands that bring their own data."""

from pathlib import Path
from typing import Annotated

import typer

from sortal.api.hierarchies import ConceptRow
from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import DEFAULT_KB, FormatOption, KbOption
from sortal.cli.output import Format, print_rows
from sortal.cli.trees import print_tree

commands = typer.Typer()

_COLUMNS = ("experiment", "measure", "published", "measured", "verdict", "note")


@commands.command()
def demo(kb: KbOption = Path("demo.kb"), format: FormatOption = Format.table) -> None:
    """Learn a hierarchy from built-in stories, query it, and write it as OWL."""
    with KnowledgeBase(kb) as knowledge:
        shown = knowledge.demo()
    if format is not Format.table:
        print_rows(ConceptRow._fields, shown.tree, format)
        return
    print(f"\nsortal grouped {shown.tree[0].size} small stories by how their parts are related:\n")
    print_tree(shown.tree)
    print(f"\nBy counting predicates, as k-means would, {shown.story} is nearest to {shown.lookalike}.")
    print(f"By structure, it goes with {', '.join(shown.analogues)}.")
    print(f"\nThe concepts are OWL classes in {kb}, which answers SPARQL:\n\n{shown.query}\n")
    print_rows(shown.answer.columns, shown.answer, format)
    print(f"\nOpen {shown.ontology} in Protégé, or try:\n")
    print(f"  sortal serve --open --kb {kb}")
    print(f"  sortal explain {shown.story} --kb {kb}")
    print(f"  sortal match {shown.story} {(shown.analogues or [shown.lookalike])[0]} --kb {kb}")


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
