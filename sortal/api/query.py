"""SPARQL, and its function `sortal:similarity(?a, ?b)`: the NSIM of two cases, as `match` gives it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from pyoxigraph import Literal

from sortal.api import staleness
from sortal.cases import Case
from sortal.kb.store import Store
from sortal.kb.terms import SORTAL, Memo, bare
from sortal.progress import log

if TYPE_CHECKING:
    from sortal.kb.sparql import Rows

_MOST_KEPT = 10_000


def query(store: Store, sparql: str | os.PathLike[str]) -> Rows | bool:
    """Answer a SPARQL 1.1 query, given as text or as a file: named tuples, or a boolean for ASK."""
    from sortal.kb.readers.files import read_text
    from sortal.kb.sparql import as_rows, evaluate

    text = os.fspath(sparql)
    if os.path.exists(text) or not re.search(r"[{<]|(?i:describe)\s", text):  # noqa: PTH110
        text = read_text(text, normalize=False)  # RDF keeps each accent as it was spelled.
    for notice in staleness.notices(store):
        log.warning("%s", notice)
    with evaluate(store, text, sparql_functions(store)) as results:
        return as_rows(results)


def sparql_functions(
    store: Store, preparing: Callable[[], Any] = nullcontext
) -> dict[str, Callable[..., Any]]:
    """Extra functions for queries, by IRI. They take and return pyoxigraph's terms."""
    return {bare(SORTAL.similarity): Similarity(store, preparing)}


class Similarity:
    """The function for one query. A case is given by its IRI, its graph's IRI, or its name as a string.

    Anything else makes the result unbound. Work that later queries profit from is done inside `preparing`.
    """

    def __init__(self, store: Store, preparing: Callable[[], Any]):
        self._store, self._preparing = store, preparing
        self._case = lru_cache(_MOST_KEPT)(self._read)
        self._schemes = Memo(self._prepare)

    def __call__(self, a: Any, b: Any) -> Literal | None:
        first, second = self._case(a), self._case(b)
        return None if first is None or second is None else Literal(self._match(first, second).nsim)

    @cached_property
    def _match(self) -> Callable[..., Any]:
        with self._preparing():
            from sortal.reasoners.sme import match

            # The first match compiles the kernels, or loads them.
            match(sample := Case.of("", [["p", "x"]]), sample)
        return match

    @cached_property
    def _places(self) -> dict[str, tuple[str, str]]:
        """Each way to write a case. Where collections share one, the default collection has it."""
        rows = self._store.case_places()
        return {term: (scope, key) for scope, key, *terms in rows for term in (f'"{key}', *terms) if term}

    def _prepare(self, collection: str) -> Any:
        with self._preparing():
            return self._store.scheme(collection)

    def _read(self, term: Any) -> Case | None:
        place = self._places.get(f'"{term.value}' if type(term) is Literal else str(term))
        if place is None:
            return None
        collection, name = place
        return self._schemes[collection].attach(self._store.case(name, collection))
