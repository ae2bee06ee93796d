"""Correcting a hierarchy, and seeing what changed."""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from sortal.api.doubts import Doubt
from sortal.api.knowledge_base import KnowledgeBase
from sortal.api.naming import ANSWER_SECONDS, NameRow
from sortal.api.review import DecisionRow
from sortal.cli.common import DEFAULT_KB, FormatOption, HierarchyOption, KbOption
from sortal.cli.output import Format, print_json, print_rows, printable
from sortal.progress import log
from sortal.reasoners.revision.diff import Change
from sortal.wording import counted

commands = typer.Typer()

ConceptArgument = Annotated[str, typer.Argument(help="A concept's label or IRI.")]

# Of the changes of one kind, a table for people lists this many.
_MOST_LISTED = 25


@commands.command()
def rename(
    concept: Annotated[str | None, typer.Argument(help="A concept's label or IRI.")] = None,
    label: Annotated[str | None, typer.Argument(help="Its new label.")] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE", help="Take the labels and moves from this edited export instead."
        ),
    ] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Give a concept a label of your own."""
    with KnowledgeBase(kb) as knowledge:
        if source is not None and concept is None:
            _print(knowledge.rename_from(source, hierarchy=hierarchy), format)
        elif source is None and concept is not None and label is not None:
            _print([knowledge.rename(concept, label, hierarchy=hierarchy)], format)
        else:
            raise typer.BadParameter("give a concept and its new label, or else --from FILE")


@commands.command()
def name(
    url: Annotated[
        str | None,
        typer.Option(
            "--url",
            metavar="ADDRESS",
            help="An OpenAI-compatible server, such as http://localhost:11434/v1. "
            "Put its key, if it needs one, in SORTAL_API_KEY.",
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The server's model.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Name the concepts below the categories too.")] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Replace the names that a model gave before.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be sent, and send nothing.")
    ] = False,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long to wait for each answer.")
    ] = ANSWER_SECONDS,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Ask a language model for better labels. Those that a person gave stay."""
    with KnowledgeBase(kb) as knowledge:
        rows = knowledge.name(
            url, model=model, all=every, again=again, dry_run=dry_run, timeout=timeout, hierarchy=hierarchy
        )
    if format is not Format.table:
        print_rows(NameRow._fields, rows, format)
    elif dry_run:
        print(*(printable(row.prompt, keep_lines=True) for row in rows), sep="\n\n---\n\n")
    else:
        print_rows(NameRow._fields[1:4], [row[1:4] for row in rows], format)


@commands.command()
def split(
    concept: ConceptArgument,
    k: Annotated[int, typer.Option("--k", metavar="N", help="The number of parts to learn.")] = 2,
    cases: Annotated[
        list[str] | None,
        typer.Option("--case", metavar="NAME", help="Split these members off instead. Repeat it for each."),
    ] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Divide a concept."""
    with KnowledgeBase(kb) as knowledge:
        _print([knowledge.split(concept, k, cases=cases or (), hierarchy=hierarchy)], format)


@commands.command()
def merge(
    concept: Annotated[str, typer.Argument(help="The concept that keeps its IRI and its place.")],
    others: Annotated[list[str], typer.Argument(help="The concepts that join it.")],
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Make concepts one."""
    with KnowledgeBase(kb) as knowledge:
        _print([knowledge.merge(concept, *others, hierarchy=hierarchy)], format)


@commands.command()
def move(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Cases, terms, or one concept.")],
    concept: Annotated[str, typer.Argument(help="The concept that it belongs in.")],
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Put cases into a concept, or one concept under another."""
    with KnowledgeBase(kb) as knowledge:
        _print([done := knowledge.move(names, concept, hierarchy=hierarchy)], format)
        if offered := knowledge.offers(done.decision, hierarchy=hierarchy):
            options = ["--kb", str(kb)] * (kb != DEFAULT_KB) + (
                ["--hierarchy", hierarchy] if hierarchy else []
            )
            command = shlex.join(
                ["sortal", "move", *options, *["--"] * any(n[:1] == "-" for n in offered), *offered, concept]
            )
            log.info(
                "%s may belong there too. To accept:\n  %s", counted(len(offered), "other case"), command
            )


@commands.command()
def doubts(
    top: Annotated[int, typer.Option(metavar="N", help="How many cases to list.")] = 20,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """List the cases whose right place it would help most to know. Answer with `sortal move`."""
    with KnowledgeBase(kb) as knowledge:
        print_rows(
            Doubt._fields, knowledge.doubts(top, hierarchy=hierarchy, labels=format is Format.table), format
        )


@commands.command()
def decisions(
    hierarchy: HierarchyOption = None, kb: KbOption = DEFAULT_KB, format: FormatOption = Format.table
) -> None:
    """List the renamings, splits, merges and moves that are remembered."""
    with KnowledgeBase(kb) as knowledge:
        _print(knowledge.decisions(hierarchy), format)


@commands.command()
def undo(
    decision: Annotated[
        int | None, typer.Argument(help="A decision's number.", show_default="the last")
    ] = None,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Take a decision back."""
    with KnowledgeBase(kb) as knowledge:
        _print([knowledge.undo(decision, hierarchy=hierarchy)], format)


@commands.command()
def diff(
    old: Annotated[
        str | None,
        typer.Argument(
            help="A hierarchy, a revision's number or an ontology's file.", show_default="the revision before"
        ),
    ] = None,
    new: Annotated[
        str | None, typer.Argument(help="A hierarchy or a revision's number.", show_default="the latest")
    ] = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Show what changed between two hierarchies, and how alike they are."""
    with KnowledgeBase(kb) as knowledge:
        similarity, shared, changes = knowledge.diff(old, new)
    if format is Format.json:
        print_json({"similarity": similarity, "shared": shared, "changes": [c._asdict() for c in changes]})
    elif format is Format.csv:
        print_rows(Change._fields, [("similarity", f"{similarity:.4f}", "", ""), *changes], format)
    else:
        counts: Counter[str] = Counter()
        listed = []
        for change in changes:
            counts[change.change] += 1
            if counts[change.change] <= _MOST_LISTED:
                listed.append(change)
        summary = ", ".join(f"{kind}: {count:,}" for kind, count in counts.items()) or "no changes"
        print(f"Similarity {similarity:.3f} over {shared:,} shared cases; {summary}")
        if listed:
            print()
            print_rows(Change._fields, listed, format)
        if len(listed) < len(changes):
            print(f"and {len(changes) - len(listed):,} more, which --format csv lists")


def _print(rows: list[DecisionRow], format: Format) -> None:
    print_rows(DecisionRow._fields, rows, format)
