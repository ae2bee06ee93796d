"""retrieve, generalize and classify."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from sortal.api.classify import Classification
from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import (
    DEFAULT_KB,
    CollectionOption,
    ExcludeOption,
    FormatOption,
    HierarchyOption,
    IdOption,
    JobsOption,
    KbOption,
    NameOption,
    SchedulerOption,
)
from sortal.cli.output import Format, print_json, print_rows

commands = typer.Typer()

_MOST_SHOWN = 5


class Content(StrEnum):
    structure = "structure"
    predicates = "predicates"


@commands.command()
def retrieve(
    case: Annotated[str, typer.Argument(help="The probe: a stored case.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many cases to list.")] = 3,
    content: Annotated[
        Content, typer.Option(help="What the first stage sees. The paper's counts predicates.")
    ] = Content.structure,
    collection: CollectionOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """List the other cases that are most like one (MAC/FAC)."""
    with KnowledgeBase(kb) as knowledge:
        found = knowledge.retrieve(case, top, content=content.value, collection=collection)
    print_rows(("case", "similarity"), found, format)


@commands.command()
def generalize(
    threshold: Annotated[
        float, typer.Option(metavar="X", help="The similarity at which a case is assimilated.")
    ] = 0.8,
    by: Annotated[
        str | None,
        typer.Option(metavar="PREDICATE", help="Keep a context for each value of this column or predicate."),
    ] = None,
    cutoff: Annotated[
        float, typer.Option(metavar="X", help="The probability below which a statement is pruned.")
    ] = 0.2,
    restart: Annotated[
        bool, typer.Option("--restart", help="Do not go on from stored contexts with these settings.")
    ] = False,
    name: NameOption = None,
    collection: CollectionOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Merge like cases into generalizations, or go on with new ones (SAGE)."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.generalize(
            threshold,
            by,
            cutoff=cutoff,
            restart=restart,
            name=name,
            collection=collection,
            n_jobs=jobs,
            scheduler=scheduler,
        )


@commands.command()
def classify(
    files: Annotated[list[Path], typer.Argument(help="New cases: tables, RDF or facts.")],
    id: IdOption = None,
    cases_of: Annotated[
        str | None,
        typer.Option(metavar="IRI", help="The RDF class of the cases.", show_default="as ingested"),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", help="How far an instance's facts reach.", show_default="as ingested"),
    ] = None,
    exclude: ExcludeOption = None,
    hierarchy: HierarchyOption = None,
    jobs: JobsOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Place new cases in the hierarchy or among SAGE's contexts, and say what follows. Stores nothing."""
    with KnowledgeBase(kb) as knowledge:
        found = knowledge.classify(
            *files,
            id=id,
            cases_of=cases_of,
            depth=depth,
            exclude=exclude or (),
            inferences=format is not Format.csv,
            hierarchy=hierarchy,
            n_jobs=jobs,
        )
        label = knowledge.store.vocabulary().label
    if format is Format.json:
        print_json(list(map(_as_json, found)))
    elif format is Format.csv:
        print_rows(Classification._fields[:3], (row[:3] for row in found), format)
    else:
        lines = (line for row in found for line in _lines(row, label))
        print_rows(("case", "category", "similarity", "inferences"), lines, format)


def _as_json(row: Classification) -> dict[str, Any]:
    inferences = [
        {"fact": fact, "probability": fact.probability, "support": fact.support} for fact in row.inferences
    ]
    return row._asdict() | {"inferences": inferences}


def _lines(row: Classification, label: Callable[[str], str]) -> Iterator[tuple[Any, ...]]:
    from sortal.reasoners.sme.terms import spelled

    said = [f"{fact.probability:4.0%} {spelled(fact, label)}" for fact in row.inferences[:_MOST_SHOWN]]
    if len(row.inferences) > _MOST_SHOWN:
        said.append(f"and {len(row.inferences) - _MOST_SHOWN:,} more, which --format json lists")
    yield row.case, row.label, row.similarity, said[0] if said else None
    yield from ((None, None, None, text) for text in said[1:])
