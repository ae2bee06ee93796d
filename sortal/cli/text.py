"""categorize and predict."""

from enum import StrEnum
from typing import Annotated

import typer

from sortal.api.knowledge_base import KnowledgeBase
from sortal.api.learners.bcf import Prediction
from sortal.cli.common import (
    DEFAULT_KB,
    CollectionOption,
    FormatOption,
    HierarchyOption,
    JobsOption,
    KbOption,
    NameOption,
    SchedulerOption,
)
from sortal.cli.output import Format, print_rows

commands = typer.Typer()

TABLE_ROWS = 20


class Method(StrEnum):
    default = "default"
    paper = "paper"
    bayescat = "bayescat"
    strudel = "strudel"


@commands.command()
def categorize(
    k: Annotated[int | None, typer.Option("--k", "-k", metavar="N", help="The number of categories.")] = None,
    feature_types: Annotated[int, typer.Option(metavar="N", help="The most feature types.")] = 50,
    method: Annotated[
        Method, typer.Option(help="sortal's own, the paper's, or its baselines.")
    ] = Method.default,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")] = 0,
    sweeps: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The length of a chain.", show_default="30; 1,000 for paper, 200 for bayescat"
        ),
    ] = None,
    name: NameOption = None,
    collection: CollectionOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Learn categories of terms, and their feature types, from text, with BCF."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.categorize(
            k,
            feature_types=feature_types,
            method=method.value,
            seed=seed,
            sweeps=sweeps,
            name=name,
            collection=collection,
            n_jobs=jobs,
            scheduler=scheduler,
        )


@commands.command()
def predict(
    sentence: Annotated[str, typer.Argument(help="A context, without the term that it is about.")],
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="How many terms to show.",
            show_default=f"{TABLE_ROWS} in a table, otherwise all",
        ),
    ] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Rank the terms that a context may be about."""
    if top is None and format is Format.table:
        top = TABLE_ROWS
    with KnowledgeBase(kb) as knowledge:
        print_rows(Prediction._fields, knowledge.predict(sentence, top, hierarchy=hierarchy), format)
