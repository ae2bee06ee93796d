"""The ingested rows with their categories, to take back to where they came from."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sortal.api import staleness
from sortal.cases import Case, Constant, Resource, Vocabulary
from sortal.errors import InputError
from sortal.kb import sheets
from sortal.kb.store import Revision, Store, batches
from sortal.kb.terms import Memo

if TYPE_CHECKING:
    import pandas


def rows(store: Store, hierarchy: str | int | None = None) -> list[dict[str, Any]]:
    """The ingested rows in their order, each with the name of its `category`. Excluded columns stay out.

    Numbers and dates are values, and all else is as it was written. A case that came from no table has
    its name and what is said of it directly. The category is None for a case that is not learned yet.
    """
    with store.reading():
        columns, found = _table(store, staleness.shown(store, hierarchy), as_values=True)
    return [dict(zip(columns, row, strict=True)) for row in found]


def to_pandas(store: Store, hierarchy: str | int | None = None) -> pandas.DataFrame:
    """The same as `rows`, in a DataFrame."""
    try:
        import pandas
    except ImportError:
        raise InputError("this needs pandas: pip install pandas") from None
    return pandas.DataFrame(rows(store, hierarchy))


def export_rows(store: Store, path: Path, revision: Revision, individuals: str = "all") -> None:
    """Write a workbook or, with the cells as they were written, a CSV file."""
    is_workbook = path.suffix.lower() == ".xlsx"
    columns, found = _table(store, revision, as_values=is_workbook)
    write = sheets.write_workbook if is_workbook else sheets.write_csv
    write(path, columns, (list(map(_flat, row)) for row in found))


def categories(store: Store, revision: Revision) -> dict[str, list[str]]:
    """The label of each member's natural category. SAGE has none, so there it is those of its contexts."""
    tree = staleness.still_true(store, revision, store.tree(revision, members=True))
    natural = tree.categories()
    labels = Memo(
        lambda ids: [tree.concepts[id].label for id in dict.fromkeys(natural[id] or id for id in ids)]
    )
    return {name: labels[tuple(place.concept for place in tree.places(name))] for name in tree.members}


def _table(store: Store, revision: Revision, as_values: bool) -> tuple[list[str], Iterator[list[Any]]]:
    from sortal.kb.readers.spool import Spool, in_parts

    labels = categories(store, revision)
    # The last row may bring a new column, so the rows wait.
    found: Sequence[tuple[str, dict[str, Any]]]
    found = Spool(in_parts(_records(store, revision.collection, as_values), lambda one: len(one[1]) + 1))
    if not any(name in labels for name, _ in found):
        found = [(name, {"term": name}) for name in labels] or found
    columns = list(dict.fromkeys(chain.from_iterable(record for _, record in found)))
    added = "category"
    while added in columns:
        added = f"learned {added}"
    table = ([*map(one.get, columns), "; ".join(labels.get(name, ())) or None] for name, one in found)
    return [*columns, added], table


def _records(store: Store, collection: str, as_values: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    cases, vocabulary = store.lazy_cases(collection), store.vocabulary()
    written = set()
    for batch in batches.parts(store, collection):
        # Without its unit a number would say less than its cell does.
        predicates = {column: vocabulary[column] for column in batch.cells if column in vocabulary}
        typed = {
            column
            for column, one in predicates.items()
            if one.datatype in ("number", "date") and not one.unit
        }
        for name, *cells in zip(batch.names, *batch.cells.values(), strict=True):
            if name in written:
                continue
            record = {"case": name} if batch.named_by == "" else {}
            record.update(zip(batch.cells, cells, strict=True))
            if as_values:
                values = (
                    {fact[0]: fact[-1] for fact in cases[name].facts if fact[0] in typed} if typed else {}
                )
                for column, cell in record.items():
                    if type(cell) is str and (column in typed or not cell):
                        record[column] = _value(values.get(column), vocabulary)
            written.add(name)
            yield name, record
    yield from ((name, _from_facts(cases[name])) for name in cases if name not in written)


def _from_facts(case: Case) -> dict[str, Any]:
    vocabulary, found = case.vocabulary, defaultdict(list)
    for fact in case.facts:
        if len(fact) == 2 and fact[1] == case.anchor:
            found["type"].append(vocabulary.label(fact[0]))
        elif len(fact) == 3 and fact[1] == case.anchor and _is_value(fact[2]):
            found[vocabulary.label(fact[0])].append(_value(fact[2], vocabulary))
    cells = {column: values if values[1:] else values[0] for column, values in found.items()}
    return {"case": case.name} | {
        f"its {name}" if name == "case" else name: one for name, one in cells.items()
    }


def _is_value(term: Any) -> bool:
    return (
        not term.startswith("_:") if type(term) is Resource else isinstance(term, Constant | float | datetime)
    )


def _value(atom: Any, vocabulary: Vocabulary) -> Any:
    if isinstance(atom, float):
        return int(atom) if atom.is_integer() and abs(atom) < 1e15 else atom
    return vocabulary.label(atom) if type(atom) is Resource else str(atom) if type(atom) is Constant else atom


def _flat(cell: Any) -> Any:
    """A list as its items, and anything more nested as JSON."""
    if type(cell) is list and not {list, dict} & set(map(type, cell)):
        return "; ".join(str(item) for item in cell if item is not None)
    return json.dumps(cell, ensure_ascii=False) if type(cell) in (list, dict) else cell
