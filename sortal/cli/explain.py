"""explain."""

from dataclasses import is_dataclass
from typing import Annotated, Any

import typer

from sortal.api import display
from sortal.api.definitions import DefinitionRow
from sortal.api.knowledge_base import KnowledgeBase
from sortal.cli.common import DEFAULT_KB, FormatOption, HierarchyOption, KbOption
from sortal.cli.output import Format, print_json, print_rows, printable

commands = typer.Typer()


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
    elif format is Format.csv:
        print_rows(display.Line._fields, display.lines(found), format)
    else:
        print(*map(printable, display.title(found)), sep="\n")
        for heading, columns, rows in display.sections(found):
            print(f"\n{heading}")
            if columns:
                print("", *columns, sep="  ")
            for figures, text in rows:
                print("", *map(str.rjust, figures, map(len, columns)), printable(text), sep="  ")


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


def _plain(value: Any) -> Any:
    """Records as JSON objects."""
    fields = vars(value) if is_dataclass(value) else value._asdict() if hasattr(value, "_asdict") else None
    if fields is not None:
        return {name: _plain(item) for name, item in fields.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
