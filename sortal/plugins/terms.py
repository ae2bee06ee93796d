"""RDF terms between rdflib and pyoxigraph."""

from typing import Any

import pyoxigraph
import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

_STRING = pyoxigraph.Literal("").datatype


def to_rdflib(term: Any) -> Any:
    kind = type(term)
    if kind is pyoxigraph.NamedNode:
        return rdflib.URIRef(term.value)
    if kind is pyoxigraph.BlankNode:
        return rdflib.BNode(term.value)
    if kind is pyoxigraph.Literal:
        datatype = None if term.language or term.datatype == _STRING else term.datatype.value
        return rdflib.Literal(term.value, term.language, datatype, normalize=False)
    if kind is pyoxigraph.DefaultGraph:
        return DATASET_DEFAULT_GRAPH_ID
    # rdflib has no term for a triple that is spoken of.
    return None if term is None else rdflib.Literal(f"<<( {term} )>>")


def from_rdflib(term: Any) -> Any:
    """Raises ValueError for a term that RDF does not allow, and that so cannot be stored."""
    if isinstance(term, rdflib.Literal):
        datatype = pyoxigraph.NamedNode(term.datatype) if term.datatype else None
        return pyoxigraph.Literal(str(term), datatype=datatype, language=term.language)
    if isinstance(term, rdflib.BNode):
        return pyoxigraph.BlankNode(term)
    return None if term is None else pyoxigraph.NamedNode(term)
