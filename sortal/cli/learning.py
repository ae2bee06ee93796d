"""The commands that learn a hierarchy."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import (
    DEFAULT_KB,
    CollectionOption,
    HierarchyOption,
    JobsOption,
    KbOption,
    NameOption,
    SchedulerOption,
)

commands = typer.Typer()


@commands.command()
def cluster(
    k: Annotated[
        int | None, typer.Option("--k", "-k", metavar="N", help="The number of natural categories.")
    ] = None,
    method: Annotated[
        Literal["default", "paper", "average-sme", "average-cv"],
        typer.Option(help="sortal's own, the paper's, or its baselines."),
    ] = "default",
    full: Annotated[bool, typer.Option("--full", help="Keep every merge as a concept.")] = False,
    max_depth: Annotated[int | None, typer.Option(metavar="N", help="The most levels below the top.")] = None,
    min_size: Annotated[int, typer.Option(metavar="N", help="The fewest members of a concept.")] = 1,
    lower_bound: Annotated[
        float | None, typer.Option(metavar="X", help="For --method paper: its lower bound on cohesiveness.")
    ] = None,
    upper_bound: Annotated[
        float | None, typer.Option(metavar="X", help="For --method paper: its upper bound on cohesiveness.")
    ] = None,
    examples: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A case,label table for a few cases. Each label becomes a category."
        ),
    ] = None,
    examples_from_types: Annotated[
        bool,
        typer.Option(
            "--examples-from-types", help="Take the examples from the classes that some cases have."
        ),
    ] = False,
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Also use the feature types that categorize found.")
    ] = False,
    name: NameOption = None,
    collection: CollectionOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Learn a hierarchy from the cases, with Nearest-Merge."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.cluster(
            k,
            method=method,
            full=full,
            max_depth=max_depth,
            min_size=min_size,
            lower_bound=lower_bound,
            upper_bound=upper_bound,
            examples=examples,
            examples_from_types=examples_from_types,
            with_text=with_text,
            name=name,
            collection=collection,
            n_jobs=jobs,
            scheduler=scheduler,
        )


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
def categorize(
    k: Annotated[int | None, typer.Option("--k", "-k", metavar="N", help="The number of categories.")] = None,
    feature_types: Annotated[int, typer.Option(metavar="N", help="The most feature types.")] = 50,
    method: Annotated[
        Literal["default", "paper", "bayescat", "strudel"],
        typer.Option(help="sortal's own, the paper's, or its baselines."),
    ] = "default",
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
            method=method,
            seed=seed,
            sweeps=sweeps,
            name=name,
            collection=collection,
            n_jobs=jobs,
            scheduler=scheduler,
        )


@commands.command()
def update(
    hierarchy: HierarchyOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    kb: KbOption = DEFAULT_KB,
) -> None:
    """Take new, changed and removed cases, or new text, into the hierarchy."""
    with KnowledgeBase(kb) as knowledge:
        knowledge.update(hierarchy, n_jobs=jobs, scheduler=scheduler)
