"""The commands that take data into a knowledge base, and out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sortal.api.cases import CaseRow
from sortal.api.check import REASONER_SECONDS, Check
from sortal.api.knowledge_base import KnowledgeBase
from sortal.api.serve import DEFAULT_PORT, QUERY_SECONDS
from sortal.cli.common import (
    DEFAULT_KB,
    CollectionOption,
    EncodingOption,
    ExcludeOption,
    FormatOption,
    HierarchyOption,
    IdOption,
    KbOption,
    killable,
)
from sortal.cli.output import Format, print_json, print_rows

commands = typer.Typer()


@commands.command()
def ingest(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="Tables, JSON, RDF, facts, text, a .nq export to restore, or - for standard input."
        ),
    ],
    id: IdOption = None,
    cases_of: Annotated[
        list[str] | None,
        typer.Option(
            metavar="IRI",
            help="An RDF class whose instances are cases, or owl:Thing for all; may be repeated.",
        ),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many steps from an instance its facts reach.", show_default="2"),
    ] = None,
    exclude: ExcludeOption = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="End an earlier --exclude; may be repeated.")
    ] = None,
    type: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=TYPE",
            help="Read a column or property as number, category, date, list, text or id; may be repeated.",
        ),
    ] = None,
    encoding: EncodingOption = None,
    context: Annotated[
        list[str] | None,
        typer.Option(metavar="URL=FILE", help="A local copy of a remote JSON-LD context; may be repeated."),
    ] = None,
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
            include=include or (),
            types=dict(map(_typed, type or ())),
            encoding=encoding,
            contexts=dict(map(_local_copy, context or ())),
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
    """Remove cases or a collection, and update the hierarchies that held them."""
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
    individuals: Annotated[
        Literal["all", "typical", "none"], typer.Option(help="Which cases the file names.")
    ] = "all",
    definitions: Annotated[
        bool, typer.Option("--definitions", help="State the definitions that fit well as equivalent classes.")
    ] = False,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Write the ontology (.owl, .ttl), .skos.ttl, .shacl.ttl, everything (.nq, .trig), .html or .svg.

    A .csv or .xlsx file gets the ingested rows, each with its category.
    """
    with KnowledgeBase(kb) as knowledge:
        knowledge.export(file, hierarchy=hierarchy, individuals=individuals, definitions=definitions)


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
    """Verify the file, the arities and, with HermiT, OWL consistency. Exits with 1 if in doubt."""
    with KnowledgeBase(kb) as knowledge:
        checks = knowledge.check(*ontologies or (), timeout=timeout)
    print_rows(Check._fields, checks, format)
    if any(found.is_doubtful() for found in checks):
        raise typer.Exit(1)


@commands.command()
def serve(
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = DEFAULT_PORT,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Stop a query after this long.")
    ] = QUERY_SECONDS,
    browse: Annotated[bool, typer.Option("--open", help="Open the explorer in a browser.")] = False,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Serve the explorer and a read-only SPARQL endpoint on 127.0.0.1."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.serve(port, timeout=timeout, browse=browse)


def _typed(option: str) -> tuple[str, str]:
    name, _, datatype = option.rpartition("=")
    if not name:
        raise typer.BadParameter(f"write NAME=TYPE, as in zip=category, not {option!r}", param_hint="--type")
    return name.strip(), datatype.strip().lower()


def _local_copy(text: str) -> tuple[str, str]:
    address, _, path = text.rpartition("=")
    if not address:
        raise typer.BadParameter(f"write it as URL=FILE, not {text!r}", param_hint="--context")
    return address, path
