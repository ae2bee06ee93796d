"""Listing and removing cases."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sortal.api import lookup
from sortal.cases import Case
from sortal.errors import InputError, unknown
from sortal.kb.store import Store, texts
from sortal.kb.terms import DEFAULT_COLLECTION
from sortal.progress import log
from sortal.wording import counted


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


def remove(store: Store, *cases: str | Iterable[str], collection: str | None = None) -> int:
    """Remove the named cases or terms, or without names a whole `collection`. Returns how many went.

    Hierarchies keep them as members until `update`.
    """
    given = {name for one in cases for name in ([one] if isinstance(one, str) else one)}
    if not cases and collection is None:
        raise InputError("name the cases to remove, or a collection")
    with store.reading():
        scope = store.collection(collection)
    with store.writing():
        if cases:
            stored, terms = store.case_sizes(scope), set(texts.terms(store, collection or DEFAULT_COLLECTION))
            known = lookup.names(store, "case", stored.keys() | terms)
            names = {known.find(name) or name for name in given}
            if gone := terms.intersection(names).difference(stored):
                texts.put_terms(store, collection or DEFAULT_COLLECTION, terms - gone)
            store.remove_cases(scope, sorted(names - gone))
        count = len(names) if cases else store.remove_collection(scope)
    log.info("Removed %s.", counted(count, "case") if count else f"the collection {scope!r}")
    return count
