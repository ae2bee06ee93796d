"""cluster, update, tree, members and revisions."""

from enum import StrEnum
from typing import Annotated

import typer

from sortal.api.hierarchies import ConceptRow, MemberRow, RevisionRow
from sortal.api.knowledge_base import KnowledgeBase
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
from sortal.cli.output import Format, print_rows, print_tree

commands = typer.Typer()


class Method(StrEnum):
    default = "default"
    paper = "paper"
    average_sme = "average-sme"
    average_cv = "average-cv"


@commands.command()
def cluster(
    k: Annotated[
        int | None, typer.Option("--k", "-k", metavar="N", help="The number of natural categories.")
    ] = None,
    method: Annotated[
        Method, typer.Option(help="sortal's own, the paper's, or its baselines.")
    ] = Method.default,
    full: Annotated[bool, typer.Option("--full", help="Keep every merge as a concept.")] = False,
    max_depth: Annotated[int | None, typer.Option(metavar="N", help="The most levels below the top.")] = None,
    min_size: Annotated[int, typer.Option(metavar="N", help="The fewest members of a concept.")] = 1,
    lower_bound: Annotated[
        float | None, typer.Option(metavar="X", help="For --method paper: its lower bound on cohesiveness.")
    ] = None,
    upper_bound: Annotated[
        float | None, typer.Option(metavar="X", help="For --method paper: its upper bound on cohesiveness.")
    ] = None,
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
            method=method.value,
            full=full,
            max_depth=max_depth,
            min_size=min_size,
            lower_bound=lower_bound,
            upper_bound=upper_bound,
            with_text=with_text,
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


@commands.command()
def tree(
    hierarchy: HierarchyOption = None, kb: KbOption = DEFAULT_KB, format: FormatOption = Format.table
) -> None:
    """Show the learned concepts."""
    with KnowledgeBase(kb) as knowledge:
        concepts = knowledge.tree(hierarchy)
    if format is Format.table:
        print_tree(concepts)
    else:
        print_rows(ConceptRow._fields, concepts, format)


@commands.command()
def members(
    concept: Annotated[str | None, typer.Argument(help="Only those under this concept.")] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """List each case's natural category and most specific concept: labels in a table, otherwise IRIs."""
    with KnowledgeBase(kb) as knowledge:
        rows = knowledge.members(hierarchy, concept=concept, labels=format is Format.table)
    print_rows(MemberRow._fields, rows, format)


@commands.command()
def revisions(kb: KbOption = DEFAULT_KB, format: FormatOption = Format.table) -> None:
    """List the stored hierarchies, oldest first."""
    with KnowledgeBase(kb) as knowledge:
        print_rows(RevisionRow._fields, knowledge.revisions(), format)
