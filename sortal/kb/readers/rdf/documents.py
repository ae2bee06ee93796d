"""RDF files as quads, spelled as they were written."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, DefaultGraph, Quad, RdfFormat, Triple, parse

from sortal.errors import InputError, LimitError
from sortal.kb.readers.files import placed, read_bytes, suffix
from sortal.kb.readers.rdf.guards import checked_json, checked_turtle, checked_xml

# Relative IRIs resolve against this, so that they do not depend on where the file lies.
BASE = "urn:sortal:file/"

_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w.-]+(:[\w.-]+)?\s)|(\xff\xfe|\xfe\xff\0)<\0\?")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_OTHER_OWL = re.compile(rb"^(Prefix ?\(|Ontology ?\(|Prefix: |Ontology: |format-version: )", re.MULTILINE)


@dataclass
class Document:
    """A file's quads. Its blank nodes are named after `digest`, the content's hash, so they are its own."""

    name: str
    digest: str
    quads: list[Quad]
    prefixes: dict[str, str]


def read_document(path: Path) -> Document:
    """The content decides the syntax, since `.owl` and `.rdf` are used for all of them."""
    name, content, ending = str(path), read_bytes(path), suffix(path)
    if _XML.match(content):
        return _parse(name, checked_xml(content, name), RdfFormat.RDF_XML)
    if _JSON.match(content) or ending in (".jsonld", ".json"):
        return _parse(name, checked_json(content, name), RdfFormat.JSON_LD)
    # TriG includes Turtle and N-Triples.
    syntaxes = [RdfFormat.TRIG, RdfFormat.N3 if ending == ".n3" else RdfFormat.N_QUADS]
    if ending in (".nq", ".nquads"):
        syntaxes.reverse()
    try:
        return _parse(name, checked_turtle(content, name), syntaxes[0])
    except LimitError:
        raise
    except InputError:
        with suppress(InputError):
            return _parse(name, content, syntaxes[1])
        if _OTHER_OWL.search(content[:2000]):
            raise InputError(f"{name}: this syntax of OWL is not RDF; save it as RDF/XML or Turtle") from None
        raise


def from_rdflib(graph: Any) -> Document:
    """The quads of an rdflib Graph or Dataset."""
    try:
        text = graph.serialize(format="nquads" if graph.context_aware else "nt")
    except Exception as error:  # rdflib raises a bare Exception for an IRI that it cannot write.
        raise InputError(f"the graph: {error}") from None
    # Sorted, as rdflib's order changes from run to run.
    lines = sorted(text.replace(" <urn:x-rdflib:default> .\n", " .\n").split("\n"))
    syntax = RdfFormat.N_QUADS if graph.context_aware else RdfFormat.TURTLE
    document = _parse("the graph", "\n".join(lines).encode(), syntax)
    document.prefixes = {prefix: str(iri) for prefix, iri in graph.namespaces()}
    return document


def _parse(name: str, content: bytes, syntax: RdfFormat) -> Document:
    digest = hashlib.sha256(content).hexdigest()
    parser = parse(content, syntax, base_iri=BASE)
    try:
        quads = _scoped(parser, f"b{digest[:12]}n")
    except SyntaxError as error:
        raise placed(InputError(_cause(error.msg)), name, error.lineno) from None
    if syntax == RdfFormat.N3:
        # The statements in a formula are quoted, not asserted.
        quads = [quad for quad in quads if type(quad.graph_name) is DefaultGraph]
    return Document(name, digest, quads, dict(parser.prefixes))


def _cause(message: str) -> str:
    if "LoadDocumentCallback" in message:
        return "the @context is remote, and sortal fetches nothing; paste the context into the file"
    if "Invalid UTF-8" in message:
        return "this is not UTF-8, as RDF has to be; save it as UTF-8"
    return re.sub(r"^Parser error (at|between) line.*?: ", "", message)


def _scoped(quads: Iterable[Quad], stem: str) -> list[Quad]:
    """Blank nodes numbered as they appear, since the parser names anonymous ones at random."""
    names: dict[BlankNode, BlankNode] = {}

    def scope(term: Any) -> Any:
        if type(term) is Triple:
            return Triple(scope(term.subject), term.predicate, scope(term.object))
        if type(term) is not BlankNode:
            return term
        if term not in names:
            names[term] = BlankNode(f"{stem}{len(names)}")
        return names[term]

    return [
        Quad(scope(quad.subject), quad.predicate, scope(quad.object), scope(quad.graph_name))
        if "_:" in str(quad)
        else quad
        for quad in quads
    ]
