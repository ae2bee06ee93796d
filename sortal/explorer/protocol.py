"""The query operation of the SPARQL 1.1 Protocol: what a request asks, and its answer as bytes."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import parse_qs

from pyoxigraph import DefaultGraph, NamedNode, QueryResultsFormat, QueryTriples, RdfFormat

from sortal.errors import InputError, LimitError
from sortal.kb.files import is_well_formed
from sortal.kb.sparql import evaluate
from sortal.kb.store import Store
from sortal.kb.terms import resource

# Makes the extra functions for one query, by IRI. Work inside its second argument is not timed.
Functions: TypeAlias = Callable[[Store, Callable[[], Any]], dict[str, Callable[..., Any]]]

MAX_RESULT_BYTES = 100 * 2**20

# The first of each is for a client with no preference.
SOLUTIONS = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
}
GRAPHS = {
    "text/turtle": RdfFormat.TURTLE,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/ld+json": RdfFormat.JSON_LD,
    "application/json": RdfFormat.JSON_LD,
    "application/xml": RdfFormat.RDF_XML,
}
# An rdflib Dataset asks for the default graph by this name.
_RDFLIB_DEFAULT = "urn:x-rdflib:default"
_FORM, _QUERY, _UPDATE = (
    f"application/{kind}" for kind in ("x-www-form-urlencoded", "sparql-query", "sparql-update")
)


class ReadOnlyError(InputError):
    """The request is an update."""


class MediaTypeError(InputError):
    """The request's body is of a type that the protocol does not have."""


class NotAcceptableError(InputError):
    """The results cannot be had in any format that the client accepts."""


class Question(NamedTuple):
    query: str
    accept: str = ""
    default_graphs: Sequence[str] = ()
    named_graphs: Sequence[str] = ()


def question(parameters: bytes, content_type: str | None, body: bytes, accept: str) -> Question:
    """What a request asks. A GET has no `content_type`."""
    kind = content_type and content_type.partition(";")[0].strip().lower()
    if kind not in (None, _FORM, _QUERY, _UPDATE):
        raise MediaTypeError(f"post a query as {_QUERY} or {_FORM}")
    try:
        fields = parse_qs(
            (parameters + b"&" + body if kind == _FORM else parameters).decode(), errors="strict"
        )
        queries = fields.get("query", []) + ([body.decode("utf-8-sig")] if kind == _QUERY else [])
    except UnicodeDecodeError:
        raise InputError("a query must be in UTF-8") from None
    if kind == _UPDATE or "update" in fields:
        raise ReadOnlyError("this endpoint is read only")
    if len(queries) != 1:
        raise InputError(f"a request needs exactly one `query`, and this has {len(queries)}")
    return Question(
        queries[0], accept, fields.get("default-graph-uri", ()), fields.get("named-graph-uri", ())
    )


def answer(
    store: Store, untimed: Callable[[], Any], asked: Question, functions: Functions
) -> tuple[str, bytes]:
    """The media type and the body, all from one state of the knowledge base."""
    dataset: dict[str, Any] = {}
    if asked.named_graphs or set(asked.default_graphs) - {_RDFLIB_DEFAULT}:
        dataset = {
            "default_graph": _graphs(asked.default_graphs),
            "named_graphs": _graphs(asked.named_graphs),
        }
    body = _Bounded()
    with (
        store.reading(),
        evaluate(store, asked.query, functions(store, untimed), preparing=untimed, **dataset) as found,
    ):
        formats: dict[str, Any] = GRAPHS if isinstance(found, QueryTriples) else SOLUTIONS
        media_type = negotiate(asked.accept, list(formats))
        try:
            found.serialize(body, formats[media_type])
        except OSError as error:
            raise InputError(f"the results cannot be written as {media_type}: {error}") from None
    if media_type.endswith("xml") and not is_well_formed(body.getvalue()):
        raise NotAcceptableError(
            "XML cannot hold these results: a property ends in no XML name, or text has a control character; "
            "ask for Turtle or JSON"
        )
    return media_type, body.getvalue()


def negotiate(accept: str, offers: Sequence[str]) -> str:
    """The offer that an Accept header likes best. The most specific range decides each one's quality.

    >>> negotiate("text/*;q=0.5, text/csv;q=0.1, */*;q=0.2", ["application/json", "text/csv", "text/plain"])
    'text/plain'
    """
    qualities = {}
    for entry in (accept.strip() or "*/*").lower().replace(" ", "").split(","):
        media_range, *parameters = entry.split(";")
        try:
            qualities[media_range] = float(next((p[2:] for p in parameters if p.startswith("q=")), 1))
        except ValueError:
            raise InputError(f"the Accept header has a quality that is no number: {entry!r}") from None

    def liking(offer: str) -> tuple[float, bool]:
        ranges = offer, f"{offer.partition('/')[0]}/*", "*/*"
        return next((qualities[r] for r in ranges if r in qualities), 0), offer in qualities

    best = max(offers, key=liking)
    if not liking(best)[0] > 0:
        raise NotAcceptableError(f"these results come as {', '.join(offers)}")
    return best


def _graphs(iris: Sequence[str]) -> list[NamedNode | DefaultGraph]:
    if any(resource(iri)[0] != "<" for iri in iris):
        raise InputError("a graph is named by an IRI, not by a blank node")
    return [DefaultGraph() if iri == _RDFLIB_DEFAULT else NamedNode(iri) for iri in iris]


class _Bounded(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > MAX_RESULT_BYTES:
            raise LimitError(
                f"the results are over {MAX_RESULT_BYTES >> 20} MB; use LIMIT, or `sortal query`"
            )
        return super().write(data)
