"""`sortal:similarity(?a, ?b)`: the NSIM of two stored cases, as `match` gives it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from pyoxigraph import Literal

from sortal.api.base import Base
from sortal.cases import Case
from sortal.kb.terms import DEFAULT_COLLECTION, Memo

_MOST_KEPT = 10_000


class Similarity:
    """The function for one query. A case is given by its IRI, its graph's IRI, or its name as a string.

    Anything else makes the result unbound. Work that later queries profit from is done inside `preparing`.
    """

    def __init__(self, kb: Base, preparing: Callable[[], Any]):
        self._kb, self._preparing = kb, preparing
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
        rows = self._kb.store.select(
            "SELECT scope, key, graph, subject FROM rows WHERE kind = 'case' ORDER BY scope = ?, scope",
            DEFAULT_COLLECTION,
        )
        return {term: (scope, key) for scope, key, *terms in rows for term in (f'"{key}', *terms) if term}

    def _prepare(self, collection: str) -> Any:
        with self._preparing():
            return self._kb._scheme(collection)

    def _read(self, term: Any) -> Case | None:
        place = self._places.get(f'"{term.value}' if type(term) is Literal else str(term))
        if place is None:
            return None
        collection, name = place
        return self._schemes[collection].attach(self._kb.store.case(name, collection))
