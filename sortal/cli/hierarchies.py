"""The commands that show a hierarchy, and put it to use."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from sortal.api.classify import Classification
from sortal.api.hierarchies import ConceptRow, MemberRow, RevisionRow
from sortal.api.knowledge_base import KnowledgeBase
from sortal.api.learners.bcf import Prediction
from sortal.cli.common import (
    DEFAULT_KB,
    EncodingOption,
    ExcludeOption,
    FormatOption,
    HierarchyOption,
    IdOption,
    JobsOption,
    KbOption,
)
from sortal.cli.output import Format, print_json, print_rows
from sortal.cli.trees import MOST_ROWS, print_tree
from sortal.wording import percent

commands = typer.Typer()

_MOST_SHOWN = 5
_MOST_COLUMNS = 12
TABLE_ROWS = 20


def _top(things: str) -> Any:
    default = f"{TABLE_ROWS} in a table, otherwise all"
    return typer.Option(metavar="N", help=f"How many {things} to show.", show_default=default)


@commands.command()
def tree(
    concept: Annotated[str | None, typer.Argument(help="Only this concept and those below it.")] = None,
    depth: Annotated[int | None, typer.Option(metavar="N", help="Every concept down to this level.")] = None,
    whole: Annotated[bool, typer.Option("--all", help="Every concept, with its whole label.")] = False,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Show the learned concepts: those that fit in 80 lines or, as CSV or JSON, all."""
    with KnowledgeBase(kb) as knowledge:
        concepts = knowledge.tree(hierarchy, concept=concept, depth=depth)
    if format is Format.table:
        print_tree(concepts, None if whole or depth is not None else MOST_ROWS, cut_labels=not whole)
    else:
        print_rows(ConceptRow._fields, concepts, format)


@commands.command()
def members(
    concept: Annotated[str | None, typer.Argument(help="Only those under this concept.")] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """List each case's natural category and most specific concept. CSV and JSON have IRIs and labels."""
    with KnowledgeBase(kb) as knowledge:
        rows = knowledge.members(hierarchy, concept=concept, labels=format is Format.table)
    width = 3 if format is Format.table else None
    print_rows(MemberRow._fields[:width], (row[:width] for row in rows), format)


@commands.command()
def profile(
    top: Annotated[int | None, _top("features")] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Show the categories side by side, on the features that tell them apart best."""
    if top is None and format is Format.table:
        top = TABLE_ROWS
    with KnowledgeBase(kb) as knowledge:
        found = knowledge.profile(hierarchy, top=top)
    columns, rows = list(found[0]), [list(row.values()) for row in found]
    if format is not Format.table:
        print_rows(columns, rows, format)
        return
    # Labels are too long to head columns, and more than a few columns too wide for a screen.
    labels = columns[3:][:_MOST_COLUMNS]
    print_rows(("", "category"), ((f"#{n}", label) for n, label in enumerate(labels, 1)), format)
    print()
    figures = [
        [_figure(value, measure) for value in values[: len(labels) + 1]] for _, measure, *values in rows
    ]
    header = ["all", *(f"#{n}" for n in range(1, len(labels) + 1))]
    widths = [max(map(len, column)) for column in zip(header, *figures, strict=True)]
    header, *figures = (list(map(str.rjust, row, widths)) for row in (header, *figures))
    features = (f"{feature} (median)" if measure == "median" else feature for feature, measure, *_ in rows)
    print_rows(
        ["feature", *header], ([one, *row] for one, row in zip(features, figures, strict=True)), format
    )
    if smaller := len(columns) - 3 - len(labels):
        print(f"\nNot shown: the {smaller:,} smallest categories, which --format csv has.")


def _figure(value: Any, measure: str) -> str:
    if measure == "share":
        return percent(value) if value else "·"
    if isinstance(value, int | float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return "" if value is None else str(value).removesuffix(" 00:00:00")


@commands.command()
def revisions(kb: KbOption = DEFAULT_KB, format: FormatOption = Format.table) -> None:
    """List the stored hierarchies, oldest first."""
    with KnowledgeBase(kb) as knowledge:
        print_rows(RevisionRow._fields, knowledge.revisions(), format)


@commands.command()
def prune(kb: KbOption = DEFAULT_KB) -> None:
    """Drop all but each hierarchy's latest revision, and every trace of removed cases."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.prune()


@commands.command()
def classify(
    files: Annotated[list[Path], typer.Argument(help="New cases: tables, RDF or facts.")],
    id: IdOption = None,
    cases_of: Annotated[
        list[str] | None,
        typer.Option(
            metavar="IRI", help="An RDF class of the cases; may be repeated.", show_default="as ingested"
        ),
    ] = None,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", help="How far an instance's facts reach.", show_default="as ingested"),
    ] = None,
    exclude: ExcludeOption = None,
    encoding: EncodingOption = None,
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
            encoding=encoding,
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


@commands.command()
def predict(
    sentence: Annotated[str, typer.Argument(help="A context, without the term that it is about.")],
    top: Annotated[int | None, _top("terms")] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Rank the terms that a context may be about."""
    if top is None and format is Format.table:
        top = TABLE_ROWS
    with KnowledgeBase(kb) as knowledge:
        print_rows(Prediction._fields, knowledge.predict(sentence, top, hierarchy=hierarchy), format)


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
