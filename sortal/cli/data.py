"""ingest, cases, remove, query and export."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sortal.api.data import CaseRow
from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import (
    DEFAULT_KB,
    CollectionOption,
    ExcludeOption,
    FormatOption,
    HierarchyOption,
    IdOption,
    KbOption,
    killable,
)
from sortal.cli.output import Format, print_json, print_rows

commands = typer.Typer()


class Individuals(StrEnum):
    all = "all"
    typical = "typical"
    none = "none"


@commands.command()
def ingest(
    files: Annotated[
        list[Path], typer.Argument(help="Tables, RDF, facts, text, or a .nq export to restore.")
    ],
    id: IdOption = None,
    cases_of: Annotated[
        str | None, typer.Option(metavar="IRI", help="The RDF class whose instances are the cases.")
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many steps from an instance its facts reach.", show_default="2"),
    ] = None,
    exclude: ExcludeOption = None,
    concepts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For text: the terms to categorize, one on a line.")
    ] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="For text: its language.")] = None,
    collection: CollectionOption = None,
    base: Annotated[
        str | None, typer.Option(metavar="IRI", help="For a new knowledge base: where its own IRIs go.")
    ] = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Add cases or text. A case of the same name is replaced."""
    with KnowledgeBase(kb, base=base) as knowledge:
        knowledge.ingest(
            *files,
            id=id,
            cases_of=cases_of,
            depth=depth,
            exclude=exclude or (),
            concepts=concepts,
            language=language,
            collection=collection,
        )


@commands.command()
def cases(
    collection: CollectionOption = None, kb: KbOption = DEFAULT_KB, format: FormatOption = Format.table
) -> None:
    """List the cases, with their numbers of facts."""
    with KnowledgeBase(kb) as knowledge:
        print_rows(CaseRow._fields, knowledge.cases(collection), format)


@commands.command()
def remove(
    names: Annotated[list[str] | None, typer.Argument(metavar="[CASE]...", help="The cases' names.")] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="The cases' collection. Without cases, all of it goes.")
    ] = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Remove cases or a collection. Hierarchies follow at the next update."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.remove(*names or (), collection=collection)


@commands.command()
def query(
    sparql: Annotated[str, typer.Argument(help="A query, or a file that holds one.")],
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Answer a SPARQL 1.1 query. It cannot write, or reach the network."""
    with KnowledgeBase(kb) as knowledge, killable():
        answer = knowledge.query(sparql)
    if isinstance(answer, bool):
        print_json(answer)
    else:
        print_rows(answer.columns, answer, format)


@commands.command()
def export(
    file: Annotated[Path, typer.Argument(help="The ending says what to write.")],
    individuals: Annotated[Individuals, typer.Option(help="Which cases an ontology has.")] = Individuals.all,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Write the ontology (.owl, .ttl), SKOS (.skos.ttl), everything (.nq, .trig), a page (.html) or .svg."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.export(file, hierarchy=hierarchy, individuals=individuals.value)
