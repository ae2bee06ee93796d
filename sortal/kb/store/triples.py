"""A collection's triples, as a query sees them."""

from sortal.kb.ontology.data import Data
from sortal.kb.store.records import Records
from sortal.kb.terms import absolute


def collection_data(store: Records, collection: str) -> Data:
    """The user's RDF, and the facts of the other cases. Use it inside `store.reading()`."""

    def cases() -> dict[str, str]:
        statement = "SELECT graph, body FROM rows WHERE kind = 'case' AND scope = ? AND subject IS NULL"
        return {
            graph: absolute(store.unpack(body).decode(), graph)
            for graph, body in store.select(statement, collection)
        }

    return Data(dict(store.texts("source", collection)), cases)
