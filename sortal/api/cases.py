"""Stored cases: listing them, matching two, and retrieving those most like one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.api import lookup
from sortal.cases import Case
from sortal.errors import unknown
from sortal.kb.store import Store
from sortal.survey import is_plain

if TYPE_CHECKING:
    from sortal.reasoners.macfac.library import Content, Reminding
    from sortal.reasoners.sme import Mapping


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


def match(store: Store, base: str, target: str, *, collection: str | None = None, **options: Any) -> Mapping:
    """The best mapping of one stored case onto another. The options are those of `sortal.match`."""
    with store.reading():
        cases = [lookup.case(store, name, collection) for name in (base, target)]
        if not all(map(is_plain, cases)):
            cases = list(map(store.scheme(collection).attach, cases))

    from sortal.reasoners import sme

    return sme.match(*cases, **options)


def retrieve(
    store: Store, case: str, top: int = 3, *, content: Content = "structure", collection: str | None = None
) -> list[Reminding]:
    """The other stored cases that are most like this one, best first."""
    with store.reading():
        scope = store.collection(collection)
        case = lookup.case(store, case, scope).name  # A slip is told before anything slow is loaded.

        from sortal.api.library import StoredLibrary

        return StoredLibrary(store, scope, store.scheme(scope), content).retrieve(case, top)
