"""RDF files as quads, spelled as they were written."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from pyoxigraph import DefaultGraph, Quad, RdfFormat, parse

from sortal.errors import InputError, LimitError
from sortal.kb.readers.files import byte_blocks, is_too_large, placed, read_bytes, suffix
from sortal.kb.readers.rdf.contexts import with_contexts
from sortal.kb.readers.rdf.guards import checked_json, checked_turtle, checked_xml
from sortal.kb.readers.rdf.local_names import BASE, scoped
from sortal.kb.readers.rdf.mending import Mending, is_iri
from sortal.progress import log

_SCOPE = 12
_RANDOM_NAME = re.compile(r"_:\w{32,}")
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w.-]+(:[\w.-]+)?\s)|(\xff\xfe|\xfe\xff\0)<\0\?")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_OTHER_OWL = re.compile(rb"^(Prefix ?\(|Ontology ?\(|Prefix: |Ontology: |format-version: )", re.MULTILINE)


@dataclass
class Document:
    """A file's quads. Its blank nodes and local IRIs are named after `digest`, the content's hash."""

    name: str
    digest: str
    quads: Sequence[Quad]
    prefixes: dict[str, str]
    has_local_names: bool = False
    path: Path | None = None
    # An rdflib Graph has no path. It is known again by its own name together with that of a blank node.
    marks: Sequence[str] = ()

    @property
    def scope(self) -> str:
        return self.digest[:_SCOPE]


def read_document(path: Path, contexts: Mapping[str, Any] | None = None) -> Document:
    """`contexts` stand for JSON-LD's remote ones, by address."""
    return replace(_read(path, contexts or {}), path=path)


def _read(path: Path, contexts: Mapping[str, Any]) -> Document:
    """The content decides the syntax, since `.owl` and `.rdf` are used for all of them."""
    name, ending = str(path), suffix(path)
    if ending in (".nt", ".nq", ".nquads"):
        if is_too_large(path):
            return _read_lines(path, may_mend=True)
        # What looks like a bad IRI may be Turtle's relative one, which only the whole file can tell.
        with suppress(InputError):
            return _read_lines(path, may_mend=False)
    content = read_bytes(path)
    if _XML.match(content):
        return _parse(name, checked_xml(content, name), RdfFormat.RDF_XML)
    if _JSON.match(content) or ending in (".jsonld", ".json"):
        whole = with_contexts(checked_json(content, name), contexts, name)
        return _parse(name, whole, RdfFormat.JSON_LD, hashlib.sha256(content).hexdigest())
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


def _read_lines(path: Path, may_mend: bool) -> Document:
    """N-Triples or N-Quads, of any size."""
    hashed = hashlib.sha256()
    for block in byte_blocks(path):
        hashed.update(checked_turtle(block, str(path)))
    return _parse(str(path), lambda: byte_blocks(path), RdfFormat.N_QUADS, hashed.hexdigest(), may_mend)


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
    document.prefixes = _usable(graph.namespaces())
    document.marks = [f"{graph.identifier} {name}" for name in dict.fromkeys(_RANDOM_NAME.findall(text))]
    return document


def _parse(
    name: str,
    content: bytes | Callable[[], Iterable[bytes]],
    syntax: RdfFormat,
    digest: str = "",
    may_mend: bool = True,
) -> Document:
    """The content is whole, or else a function gives its blocks, each of which can be parsed alone."""
    if isinstance(content, bytes):
        digest = digest or hashlib.sha256(content).hexdigest()
    prefixes: dict[str, str] = {}

    def each(lenient: bool) -> Iterator[Quad]:
        lines = 0
        for block in [content] if isinstance(content, bytes) else content():
            parser = parse(block, syntax, base_iri=BASE, lenient=lenient)
            try:
                yield from islice(parser, 1)
                # XML's prefixes are gone once their element has ended.
                prefixes.update(parser.prefixes)
                yield from parser
            except SyntaxError as error:
                error.lineno = error.lineno and error.lineno + lines
                raise
            prefixes.update(parser.prefixes)
            lines += block.count(b"\n")

    def parsed(mending: Mending | None) -> tuple[Sequence[Quad], bool]:
        quads = mending.quads(each(True)) if mending else each(False)
        if syntax == RdfFormat.N3:
            # The statements in a formula are quoted, not asserted.
            quads = (quad for quad in quads if type(quad.graph_name) is DefaultGraph)
        return scoped(quads, digest[:_SCOPE])

    mending, line = Mending(), None
    try:
        # Unless it is lenient, the parser of JSON-LD drops a triple with a bad IRI and says nothing.
        quads, has_local_names = parsed(mending if syntax == RdfFormat.JSON_LD else None)
    except SyntaxError as error:
        line, quads = error.lineno, []
        with suppress(SyntaxError):
            quads, has_local_names = parsed(mending) if may_mend else ([], False)
        if not quads or not mending.first:
            raise placed(InputError(_cause(error.msg)), name, line) from None
    if mending.first:
        log.warning("%s", placed(InputError(mending.summary()), name, line))
    return Document(name, digest, quads, _usable(prefixes.items()), has_local_names)


def _usable(prefixes: Iterable[tuple[str, Any]]) -> dict[str, str]:
    """XML has empty namespaces, and rdflib keeps any."""
    return {prefix: str(iri) for prefix, iri in prefixes if is_iri(str(iri))}


def _cause(message: str) -> str:
    if "Invalid UTF-8" in message:
        return "this is not UTF-8, as RDF has to be; save it as UTF-8"
    return re.sub(r"^Parser error (at|between) line.*?: ", "", message)
