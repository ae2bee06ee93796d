"""Files that give each case, or each term, its label."""

from collections.abc import Callable
from pathlib import Path

from sortal.errors import InputError
from sortal.kb.files import PathLike
from sortal.kb.readers.tables.column import Column, present
from sortal.kb.readers.tables.layout import load_table
from sortal.kb.readers.tables.table import Table
from sortal.kb.readers.tables.word_columns import categories

_NAMES = ("case", "id", "name", "concept", "term", "iri")
_LABELS = ("label", "class", "category", "group", "type")


def read_labels(
    path: PathLike,
    column: str | None = None,
    id: str | None = None,
    is_case: Callable[[str], object] = lambda name: False,
) -> dict[str, str]:
    """Each case's label, from a table or workbook. Cases without one are left out.

    `id` and `column` say which columns hold the names and the labels, where the header leaves that open.
    A first row that starts with a name that `is_case` is no header.
    """
    keys = filter(None, (id, column, *_NAMES, *_LABELS))
    table = load_table(Path(path), keys, ("case", "label"), is_case)
    if len(table.columns) < 2:
        raise InputError(f"{path}: a file of labels needs two columns, the case and its label")
    labels = table.column(column) if column else _first(table, _LABELS)
    names = table.column(id) if id else _first(table, _NAMES) or next(c for c in table.columns if c != labels)
    if labels is None:
        others = [name for name in table.columns if name != names]
        if len(others) > 1:
            raise InputError(
                f"{path}: which of {', '.join(others[:9])} holds the labels? Name it with --column"
            )
        labels = others[0]

    cells = Column(labels, table.columns[labels], table, range(len(table.lines)))
    values, found = categories(cells, present(cells)), dict[str, str]()
    for row, (name, cell) in enumerate(zip(table.columns[names], table.columns[labels], strict=True)):
        name = name.strip()
        if name.startswith("<") and name.endswith(">") and ":" in name:
            name = name[1:-1]
        if cell in values:
            if not name:
                raise table.error(row, f"the label {cell!r} has no case")
            if found.setdefault(name, str(values[cell])) != values[cell]:
                raise table.error(row, f"{name!r} is labelled both {found[name]!r} and {values[cell]!r}")
    return found


def _first(table: Table, names: tuple[str, ...]) -> str | None:
    return next(filter(None, map(table.find, names)), None)
