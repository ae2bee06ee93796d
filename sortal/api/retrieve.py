"""Structure mapping between stored cases, and retrieval among them with MAC/FAC."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sortal.api import lookup
from sortal.kb.store import Store
from sortal.scheme import is_plain

if TYPE_CHECKING:
    from sortal.reasoners.macfac.library import Content, Reminding
    from sortal.reasoners.sme import Mapping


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
