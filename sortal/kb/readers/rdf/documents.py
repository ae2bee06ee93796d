"""RDF files as quads, spelled as they were written."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, Quad, RdfFormat, Triple, parse

from sortal.errors import InputError
from sortal.kb.readers.files import placed, read_bytes, suffix

# Relative IRIs resolve against this, so that they do not depend on where the file lies.
BASE = "urn:sortal:file/"

_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w.-]+(:[\w.-]+)?\s)")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')


@dataclass
class Document:
    """A file's quads. Blank nodes are renamed after `digest`, its content's hash, so no two files share one."""

    name: str
    digest: str
    quads: list[Quad]
    prefixes: dict[str, str]


def read_document(path: Path) -> Document:
    content = read_bytes(path)
    return _parse(str(path), content, _syntax(content, suffix(path)))


def from_rdflib(graph: Any) -> Document:
    """The quads of an rdflib Graph or Dataset."""
    try:
        text = graph.serialize(format="nquads" if graph.context_aware else "nt")
    except Exception as error:  # rdflib raises a bare Exception for an IRI that it cannot write.
        raise InputError(f"the graph: {error}") from None
    # Sorted, as rdflib's order changes from run to run.
    lines = sorted(text.replace(" <urn:x-rdflib:default> .\n", " .\n").split("\n"))
    document = _parse(
        "the graph",
        "\n".join(lines).encode(),
        RdfFormat.TRIG if not graph.context_aware else RdfFormat.N_QUADS,
    )
    document.prefixes = {prefix: str(iri) for prefix, iri in graph.namespaces()}
    return document


def _syntax(content: bytes, ending: str) -> RdfFormat:
    """The content decides, since `.owl` and `.rdf` are used for every syntax."""
    if _XML.match(content):
        return RdfFormat.RDF_XML
    if _JSON.match(content) or ending in (".jsonld", ".json"):
        return RdfFormat.JSON_LD
    # TriG includes Turtle and N-Triples.
    return {".nq": RdfFormat.N_QUADS, ".nquads": RdfFormat.N_QUADS}.get(ending, RdfFormat.TRIG)


def _parse(name: str, content: bytes, syntax: RdfFormat) -> Document:
    digest = hashlib.sha256(content).hexdigest()
    parser = parse(content, syntax, base_iri=BASE)
    try:
        quads = _scoped(parser, f"b{digest[:12]}n")
    except SyntaxError as error:
        raise placed(InputError(error.msg), name, error.lineno) from None
    return Document(name, digest, quads, dict(parser.prefixes))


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
