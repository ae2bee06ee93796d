"""Listing cases."""

from __future__ import annotations

from typing import NamedTuple

from sortal.api import lookup
from sortal.cases import Case
from sortal.errors import unknown
from sortal.kb.store import Store


class CaseRow(NamedTuple):
    case: str
    facts: int


def cases(store: Store, collection: str | None = None) -> list[CaseRow]:
    """Each case's name and number of facts, in the order of ingesting."""
    with store.reading():
        if collection is not None and collection not in store.collections():
            raise unknown("collection of cases", collection, store.collections())
        return list(map(CaseRow._make, store.case_sizes(collection).items()))


def case(store: Store, name: str, collection: str | None = None) -> Case:
    """A stored case, equal to the one that was ingested."""
    with store.reading():
        found = lookup.case(store, name, collection)
        return store.scheme(collection).attach(found)
