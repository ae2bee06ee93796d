"""A collection's triples, as a query sees them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from sortal.kb.ontology.data import Data
from sortal.kb.ontology.definitions import Expressions
from sortal.kb.ontology.expressions import Manchester
from sortal.kb.store import inputs
from sortal.kb.store.cases import Collections
from sortal.wording import Wording

if TYPE_CHECKING:
    from sortal.kb.encoded import Quads

# RDF of fewer packed bytes than this is unpacked once. Any more is unpacked whenever it is gone through.
_MOST_UNPACKED = 2**23


def collection_expressions(store: Collections, collection: str, above: Sequence[str]) -> Expressions:
    """What turns statements about a collection's cases into OWL."""
    manchester, wording = Manchester(inputs.prefixes(store), store.iris), Wording(store.vocabulary())
    return Expressions(collection_data(store, collection), store.iris, above, manchester, wording)


def collection_data(store: Collections, collection: str) -> Data:
    """The user's RDF, and the facts of the other cases. Use it inside `store.reading()`."""
    bodies = store.bodies("source", collection)
    of_collection = "FROM rows WHERE kind = 'case' AND scope = ?"

    def sources() -> Iterator[tuple[str, str]]:
        return ((graph, text) for graph, body in bodies for text in store.blocks(body))

    def cases() -> Iterator[tuple[str, str]]:
        found = store.execute(f"SELECT graph, body {of_collection} AND subject IS NULL", collection)
        return ((graph, store.unpack(body).decode()) for graph, body in found)

    def encoded() -> "Quads":
        from sortal.kb.store.drafts import stored_quads

        return stored_quads(store, collection)

    is_small = sum(len(body) for _, body in bodies) < _MOST_UNPACKED
    texts = cache(lambda: list(sources())) if is_small else sources
    [(from_rdf,)] = store.select(f"SELECT count(*) {of_collection} AND subject NOT NULL", collection)
    has_cases = store.collections().get(collection, 0) > from_rdf
    return Data(texts if bodies else None, cases if has_cases else None, encoded)
