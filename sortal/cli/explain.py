"""explain."""

from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from itertools import groupby
from typing import Annotated, Any, NamedTuple

import typer

from sortal.api.definitions import DefinitionRow
from sortal.api.explain import CaseExplanation, ConceptExplanation
from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import DEFAULT_KB, FormatOption, HierarchyOption, KbOption
from sortal.cli.output import Format, print_json, print_rows, printable
from sortal.wording import counted, percent

commands = typer.Typer()

_WORDS_SHOWN = 8
# For people, each section has a heading, and some have names for their two figures.
_HEADINGS = {
    "definition": ("Definition", "precision", "recall"),
    "defining": ("Defining", "here", "siblings"),
    "distinguishing": ("Distinguishing", "here", "siblings"),
    "because": ("It has these marks of its category", "there", "siblings"),
    "against": ("Unlike most of its category, it lacks", "there", "siblings"),
    "suggestion": ("Its concept suggests", "likely", ""),
    "feature type": ("Feature types", "strength", ""),
    "runner-up": ("Runner-up", "similarity", "own category"),
    "also in": ("Also in", "similarity", ""),
    "typical": ("Typical members", "", ""),
    "exception": ("Exceptions", "", ""),
    "subordinate": ("Subordinates", "", ""),
    "example": ("Examples", "", ""),
    "decision": ("Decided in review", "", ""),
}


class _Row(NamedTuple):
    section: str
    text: str
    value: float | None = None
    elsewhere: float | None = None


@commands.command()
def explain(
    name: Annotated[str, typer.Argument(help="A concept's label or IRI, a case or a term.")],
    case: Annotated[
        bool, typer.Option("--case", help="Mean the case, if a concept has the same name.")
    ] = False,
    hierarchy: HierarchyOption = None,
    kb: KbOption = DEFAULT_KB,
    format: FormatOption = Format.table,
) -> None:
    """Say why a concept is what it is, or why a case is where it is."""
    with KnowledgeBase(kb) as knowledge:
        found = knowledge.explain(name, case=case, hierarchy=hierarchy)
    if format is Format.json:
        print_json(_plain(found))
        return
    if isinstance(found, ConceptExplanation):
        head, rows = _Row("concept", found.label, found.cohesiveness), list(_of_concept(found))
        kind = "natural category" if found.natural else "concept"
        title = [
            " › ".join([*found.path, found.label]),
            f"A {kind} of {counted(found.size, 'member')}, with cohesiveness {found.cohesiveness:.2f}",
            found.concept,
        ]
    else:
        head, rows = _Row("concept", found.place.label, found.place.similarity), list(_of_case(found))
        title = [
            f"{found.label} is in {' › '.join(found.path)}",
            f"Its similarity to that is {head.value:.2f}",
        ]
    if format is Format.csv:
        print_rows(_Row._fields, [head, *rows], format)
    else:
        _print(title, rows)


@commands.command()
def definitions(
    hierarchy: HierarchyOption = None, kb: KbOption = DEFAULT_KB, format: FormatOption = Format.table
) -> None:
    """Define each concept in Manchester syntax. CSV and JSON also have a SPARQL query for it."""
    with KnowledgeBase(kb) as knowledge:
        rows = knowledge.definitions(hierarchy)
    if format is Format.table:
        shown = [(row.label, row.precision, row.recall, row.definition) for row in rows]
        print_rows(("label", "precision", "recall", "definition"), shown, format)
    else:
        print_rows(DefinitionRow._fields, rows, format)


def _of_concept(found: ConceptExplanation) -> Iterator[_Row]:
    if defined := found.definition:
        yield _Row("definition", defined.manchester, defined.precision, defined.recall)
    # The top concept has no siblings to be compared with.
    yield from (_Row("defining", text, p, q if found.path else None) for text, p, q in found.defining)
    yield from (_Row("distinguishing", *item) for item in found.distinguishing)
    yield from (_Row("typical", found.labels[name]) for name in found.typical)
    yield from (
        _Row("exception", f"{found.labels[name]} lacks: {'; '.join(lacks)}")
        for name, lacks in found.exceptions
    )
    yield from (_Row("subordinate", label) for label in found.subordinates)
    yield from _of_either(found)


def _of_case(found: CaseExplanation) -> Iterator[_Row]:
    yield from (_Row("because", *item) for item in found.because)
    yield from (_Row("against", *item) for item in found.against)
    yield from (_Row("also in", place.label, place.similarity) for place in found.also_in)
    if found.runner_up:
        yield _Row("runner-up", found.runner_up.label, found.runner_up.similarity, found.category_similarity)
    yield from (_Row("suggestion", *suggestion) for suggestion in found.suggestions)
    yield from _of_either(found)


def _of_either(found: ConceptExplanation | CaseExplanation) -> Iterator[_Row]:
    yield from (
        _Row("feature type", ", ".join(t.words[:_WORDS_SHOWN]), t.strength) for t in found.feature_types
    )
    yield from (_Row("example", text) for text in found.examples)
    yield from (_Row("decision", text) for text in found.decisions)


def _print(title: Sequence[str], rows: Sequence[_Row]) -> None:
    print(*map(printable, title), sep="\n")
    for section, group in groupby(rows, lambda row: row.section):
        (heading, *names), lines = _HEADINGS[section], list(group)
        names = [name for name, figure in zip(names, lines[0][2:], strict=True) if figure is not None]
        print(f"\n{heading}")
        if names:
            print("".join(f"  {name}" for name in names))
        for row in lines:
            figures = (
                _figure(name, figure).rjust(len(name)) for name, figure in zip(names, row[2:], strict=False)
            )
            print("", *figures, printable(row.text), sep="  ")


def _figure(name: str, value: Any) -> str:
    return f"{value:.2f}" if name in ("similarity", "own category", "strength") else percent(value)


def _plain(value: Any) -> Any:
    """Records as JSON objects."""
    fields = vars(value) if is_dataclass(value) else value._asdict() if hasattr(value, "_asdict") else None
    if fields is not None:
        return {name: _plain(item) for name, item in fields.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
