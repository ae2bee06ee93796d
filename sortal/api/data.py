"""Listing, removing and querying what a knowledge base holds."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.api.corpus import Corpus
from sortal.cases import Case
from sortal.errors import InputError, unknown
from sortal.kb.terms import DEFAULT_COLLECTION, SORTAL, bare
from sortal.progress import log
from sortal.wording import counted

if TYPE_CHECKING:
    from sortal.kb.sparql import Rows


class CaseRow(NamedTuple):
    case: str
    facts: int


class Data(Corpus):
    def cases(self, collection: str | None = None) -> list[CaseRow]:
        """Each case's name and number of facts, in the order of ingesting."""
        with self.store.reading():
            if collection is not None and collection not in self.store.collections():
                raise unknown("collection of cases", collection, self.store.collections())
            return list(map(CaseRow._make, self.store.case_sizes(collection).items()))

    def case(self, name: str, collection: str | None = None) -> Case:
        """A stored case, equal to the one that was ingested."""
        with self.store.reading():
            return self._scheme(collection).attach(self.store.case(name, collection))

    def remove(self, *cases: str | Iterable[str], collection: str | None = None) -> int:
        """Remove the named cases or terms, or without names a whole `collection`. Returns how many went.

        Hierarchies keep them as members until `update`.
        """
        names = {name for given in cases for name in ([given] if isinstance(given, str) else given)}
        if not cases and collection is None:
            raise InputError("name the cases to remove, or a collection")
        with self.store.reading():
            scope = self.store.collection(collection)
        with self.store.writing():
            if cases:
                others = sorted(names - self.store.case_sizes(scope).keys())
                terms = self._remove_terms(others, collection or DEFAULT_COLLECTION) if others else []
                self.store.remove_cases(scope, sorted(names.difference(terms)))
            count = len(names) if cases else self.store.remove_collection(scope)
        log.info("Removed %s.", counted(count, "case") if count else f"the collection {scope!r}")
        return count

    def query(self, sparql: str | os.PathLike[str]) -> Rows | bool:
        """Answer a SPARQL 1.1 query, given as text or as a file: named tuples, or a boolean for ASK."""
        from sortal.kb.readers.files import read_text
        from sortal.kb.sparql import as_rows, evaluate

        text = os.fspath(sparql)
        if os.path.exists(text) or not re.search(r"[{<]|(?i:describe)\s", text):  # noqa: PTH110
            text = read_text(text)
        with evaluate(self.store, text, self._sparql_functions()) as results:
            return as_rows(results)

    def _sparql_functions(self, preparing: Callable[[], Any] = nullcontext) -> dict[str, Callable[..., Any]]:
        """Extra functions for queries, by IRI. They take and return pyoxigraph's terms."""
        from sortal.api.similarity import Similarity

        return {bare(SORTAL.similarity): Similarity(self, preparing)}
