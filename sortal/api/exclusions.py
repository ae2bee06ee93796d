"""A new exclusion holds for the cases that are stored already, too."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from sortal.kb.store import Store, batches

if TYPE_CHECKING:
    from sortal.kb.readers import Reading


def exclude_stored(store: Store, collection: str, reading: Reading, earlier: Set[str]) -> None:
    """Take what a reading excludes out of the `earlier` cases, their rows and the stored RDF."""
    if from_rdf := store.case_subjects(collection):
        from sortal.api.ingest_rdf import exclude_rdf

        exclude_rdf(store, collection, reading)

    @cache
    def is_excluded(name: str) -> bool:
        # A nested field, such as address.city, has its key for a label, and goes with the part that holds it.
        key = reading.vocabulary.labels.get(name, name)
        part = name.removesuffix(f".{key}")
        return reading.excludes(name, key) or (part != name and is_excluded(part))

    def kept(value: Any, path: str) -> Any:
        if type(value) is dict:
            fields = (key for key in value if not reading.excludes(f"{path}.{key}", key))
            return {key: kept(value[key], f"{path}.{key}") for key in fields}
        return [kept(item, path) for item in value] if type(value) is list else value

    stored = store.lazy_cases(collection)
    for case in (stored[name] for name in stored if name in earlier and name not in from_rdf):
        facts = tuple(f for f in case.facts if not any(is_excluded(one.functor) for one in f.statements()))
        if facts != case.facts:
            store.rewrite_cases(collection, [replace(case, facts=facts)])
    batches.revise_cells(
        store, collection, lambda column, cells: None if is_excluded(column) else kept(cells, column)
    )
