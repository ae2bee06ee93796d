"""RDF files as quads, spelled as they were written."""

import hashlib
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pyoxigraph import DefaultGraph, Quad, RdfFormat, parse

from sortal.cases import MAX_NESTING
from sortal.errors import InputError, LimitError
from sortal.kb.encoded import Quads
from sortal.kb.readers.files import byte_blocks, placed, read_bytes, suffix, unpacked
from sortal.kb.readers.rdf.contexts import with_contexts
from sortal.kb.readers.rdf.guards import check_turtle, checked_json, checked_xml
from sortal.kb.readers.rdf.local_names import BASE, scoped
from sortal.kb.readers.rdf.mending import Mending, is_iri
from sortal.progress import log

_SCOPE = 12
# The bytes that tell a syntax.
_START = 2**16
_RANDOM_NAME = re.compile(r"_:\w{32,}")
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w.-]+(:[\w.-]+)?\s)|(\xff\xfe|\xfe\xff\0)<\0\?")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_OTHER_OWL = re.compile(rb"^(Prefix ?\(|Ontology ?\(|Prefix: |Ontology: |format-version: )", re.MULTILINE)


@dataclass
class Document:
    """A file's quads. Its blank nodes and local IRIs are named after `digest`, the content's hash."""

    name: str
    digest: str
    quads: Quads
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
    with _opened(path) as stream:
        start = stream.read(_START)
    if _XML.match(start):
        return _parse(name, checked_xml(read_bytes(path), name), RdfFormat.RDF_XML)
    if _JSON.match(start) or ending in (".jsonld", ".json"):
        whole = with_contexts(checked_json(content := read_bytes(path), name), contexts, name)
        return _parse(name, whole, RdfFormat.JSON_LD, hashlib.sha256(content).hexdigest())
    hashed, nested = hashlib.sha256(), 0
    for block in byte_blocks(path):
        hashed.update(block)
        nested += block.count(b"<<")
    if nested > MAX_NESTING:
        check_turtle(byte_blocks(path), name)
    if ending == ".nt":
        # The quickest parser comes first. What is a bad IRI to it may be a relative one of Turtle.
        with suppress(InputError):
            return _parse(name, path, RdfFormat.N_QUADS, hashed.hexdigest(), may_mend=False)
    # TriG includes Turtle and N-Triples.
    syntaxes = [RdfFormat.TRIG, RdfFormat.N3 if ending == ".n3" else RdfFormat.N_QUADS]
    if ending in (".nq", ".nquads"):
        syntaxes.reverse()
    try:
        return _parse(name, path, syntaxes[0], hashed.hexdigest())
    except LimitError:
        raise
    except InputError:
        with suppress(InputError):
            return _parse(name, path, syntaxes[1], hashed.hexdigest())
        if _OTHER_OWL.search(start[:2000]):
            raise InputError(f"{name}: this syntax of OWL is not RDF; save it as RDF/XML or Turtle") from None
        raise


@contextmanager
def _opened(content: bytes | Path) -> Iterator[Any]:
    if isinstance(content, bytes):
        yield content
        return
    with unpacked(content) as stream:
        if stream.read(len(BOM_UTF8)) != BOM_UTF8:
            stream.seek(0)
        yield stream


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
    name: str, content: bytes | Path, syntax: RdfFormat, digest: str = "", may_mend: bool = True
) -> Document:
    if isinstance(content, bytes):
        digest = digest or hashlib.sha256(content).hexdigest()
    prefixes: dict[str, str] = {}

    def parsed(mending: Mending | None) -> tuple[Quads, bool]:
        with _opened(content) as source:
            parser = parse(source, syntax, base_iri=BASE, lenient=bool(mending))
            quads: Iterable[Quad] = chain(list(islice(parser, 1)), parser)
            # XML's prefixes are gone once their element has ended.
            prefixes.update(parser.prefixes)
            if mending:
                quads = mending.quads(quads)
            if syntax == RdfFormat.N3:
                # The statements in a formula are quoted, not asserted.
                quads = (quad for quad in quads if type(quad.graph_name) is DefaultGraph)
            found = scoped(quads, digest[:_SCOPE])
            prefixes.update(parser.prefixes)
        return found

    mending, line, cause = Mending(), None, ""
    try:
        # Unless it is lenient, the parser of JSON-LD drops a triple with a bad IRI and says nothing.
        quads, has_local_names = parsed(mending if syntax == RdfFormat.JSON_LD else None)
    except SyntaxError as error:
        line, cause, quads = error.lineno, _cause(error.msg), Quads.of(())
    except MemoryError as error:
        if "buffer" not in str(error):
            raise
        raise LimitError(f"{name}: a single literal or IRI may hold 16 MiB") from None
    if cause:
        with suppress(SyntaxError):
            quads, has_local_names = parsed(mending) if may_mend else (quads, False)
        if not quads or not mending.first:
            raise placed(InputError(cause), name, line)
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
