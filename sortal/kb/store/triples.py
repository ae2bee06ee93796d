"""A collection's triples, as a query sees them."""

from collections.abc import Iterator, Sequence

from sortal.kb.ontology.data import Data
from sortal.kb.ontology.definitions import Expressions
from sortal.kb.ontology.expressions import Manchester
from sortal.kb.store import inputs
from sortal.kb.store.cases import Collections
from sortal.kb.store.records import Records
from sortal.wording import Wording


def collection_expressions(store: Collections, collection: str, above: Sequence[str]) -> Expressions:
    """What turns statements about a collection's cases into OWL."""
    manchester, wording = Manchester(inputs.prefixes(store), store.iris), Wording(store.vocabulary())
    return Expressions(collection_data(store, collection), store.iris, above, manchester, wording)


def collection_data(store: Records, collection: str) -> Data:
    """The user's RDF, and the facts of the other cases. Use it inside `store.reading()`."""

    def cases() -> Iterator[tuple[str, str]]:
        statement = "SELECT graph, body FROM rows WHERE kind = 'case' AND scope = ? AND subject IS NULL"
        return ((graph, store.unpack(body).decode()) for graph, body in store.select(statement, collection))

    return Data(dict(store.texts("source", collection)), cases)
