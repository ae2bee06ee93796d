"""RDF terms and graphs as text, since an object for each term would cost more than clustering does.

A graph is stored as lines of three N-Triples terms with tabs between them. `<>` stands for the graph's
own IRI and `</x>` for one below it, so that cases share most of their terms.
"""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

import pyoxigraph

from sortal.errors import InputError

Triple: TypeAlias = tuple[str, str, str]

DEFAULT_BASE = "urn:sortal:kb#"
DEFAULT_COLLECTION = "default"
PREFIXES = {
    "sortal": "urn:sortal:vocabulary#",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "prov": "http://www.w3.org/ns/prov#",
    "dcterms": "http://purl.org/dc/terms/",
}


class Namespace:
    """
    >>> SORTAL.size
    '<urn:sortal:vocabulary#size>'
    """

    def __init__(self, prefix: str):
        self._iri = PREFIXES[prefix]

    def __getattr__(self, name: str) -> str:
        if name.startswith("_"):
            raise AttributeError(name)
        term = self.__dict__[name] = f"<{self._iri}{name}>"
        return term


SORTAL, RDF, RDFS, OWL, XSD, _, PROV, DCTERMS = map(Namespace, PREFIXES)


class Memo(dict):
    """Remembers a function's results, at the speed of a dict."""

    def __init__(self, function: Callable[[Any], Any]):
        self.function = function

    def __missing__(self, key: Any) -> Any:
        result = self[key] = self.function(key)
        return result


def literal(value: str | bool | int | float | datetime) -> str:
    """A value as a term. Numbers get the types that they have when typed into a query.

    >>> literal(1.5)
    '"1.5"^^<http://www.w3.org/2001/XMLSchema#decimal>'
    """
    if isinstance(value, str):
        return str(pyoxigraph.Literal(value))
    if isinstance(value, datetime):
        return f'"{value.isoformat()}"^^{XSD.dateTime}'
    if isinstance(value, bool):
        return f'"{str(value).lower()}"^^{XSD.boolean}'
    if isinstance(value, int) or (value.is_integer() and abs(value) < 1e15):
        return f'"{int(value)}"^^{XSD.integer}'
    digits = repr(float(value))
    # The query engine keeps 18 digits after the point.
    if math.isfinite(value) and "e" not in digits and len(digits.partition(".")[2]) <= 18:
        return f'"{digits}"^^{XSD.decimal}'
    return double(value)


def double(value: float) -> str:
    return f'"{repr(float(value)).replace("inf", "INF").replace("nan", "NaN")}"^^{XSD.double}'


def spelling(term: str) -> str:
    """A literal's text. N-Triples escapes it as JSON does."""
    quoted = term[: term.rindex('"') + 1]
    return json.loads(quoted) if "\\" in quoted else quoted[1:-1]


def resource(name: str) -> str:
    """The term for an IRI or a blank node's `_:label`."""
    try:
        return str(pyoxigraph.BlankNode(name[2:]) if name[:2] == "_:" else pyoxigraph.NamedNode(name))
    except ValueError as error:
        raise InputError(f"{name[:200]!r} is not an IRI: {error}") from None


def bare(term: str) -> str:
    """The IRI or `_:label` of a term."""
    return term[1:-1] if term[0] == "<" else term


def segment(name: str) -> str:
    """Any text as one part of an IRI's path.

    >>> segment("mass (kg/m)"), segment("..")
    ('mass%20%28kg%2Fm%29', '%2E%2E')
    """
    if name.isalnum() and name.isascii():
        return name
    return name.replace(".", "%2E") if name in (".", "..") else quote(name, safe="")


class Iris:
    """The terms that a knowledge base mints under its base."""

    _IRI = re.compile(r"[a-z][a-z0-9+.-]*://|(urn|tag|mailto|did|doi|info):", re.IGNORECASE)
    # How the IRIs of each built-in learner's concepts start. Another learner's start with its name.
    CONCEPTS = {"nearest-merge": "concept", "sage": "context", "bcf": "category"}  # noqa: RUF012

    def __init__(self, base: str):
        resource(base)
        if not base.endswith(("#", "/", ":")) or base.startswith(("_:", PREFIXES["sortal"])):
            raise InputError(f"a base is an IRI of your own that ends in # or /, unlike {base!r}")
        self.base = base

    def mint(self, *path: str) -> str:
        return f"<{self.base}{'/'.join(map(segment, path))}>"

    def case(self, collection: str, name: str) -> str:
        scope = () if collection == DEFAULT_COLLECTION else ("collection", collection)
        return self.mint(*scope, "case", name) if scope else f"<{self.base}case/{segment(name)}>"

    def entity(self, kind: str, id: str) -> str:
        """One without a slash, since ontology tools show only what follows the last."""
        return self.mint(f"{kind}-{id}")

    def entity_id(self, kind: str, term: str) -> str:
        return unquote(term[len(self.base) + len(kind) + 2 : -1])

    def concept(self, learner: str, id: str) -> str:
        return self.entity(self.CONCEPTS.get(learner, learner), id)

    def concept_id(self, learner: str, term: str) -> str:
        return self.entity_id(self.CONCEPTS.get(learner, learner), term)

    def predicate(self, name: str) -> str:
        if self._IRI.match(name) and not name.startswith(f"{self.base}predicate/"):
            try:
                return resource(name)
            except InputError:
                pass
        return self.mint("predicate", name)

    def predicate_name(self, term: str) -> str:
        minted = f"<{self.base}predicate/"
        return unquote(term[len(minted) : -1]) if term.startswith(minted) else term[1:-1]


def join(triples: Iterable[Triple]) -> str:
    return "".join([f"{s}\t{p}\t{o}\n" for s, p, o in triples])


def line(quad: pyoxigraph.Quad) -> str:
    """A parsed quad's triple as a stored line, without the line break."""
    return str(quad.triple).replace(" ", "\t", 2)


def split(text: str) -> Iterator[Triple]:
    terms = iter(text.replace("\n", "\t").split("\t"))
    return zip(terms, terms, terms, strict=False)


def descriptions(text: str) -> dict[str, dict[str, list[str]]]:
    """Subject -> predicate -> objects, empty where there are none."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for subject, predicate, value in split(text):
        found[subject][predicate].append(value)
    return found


def closure(start: Iterable[Any], step: Callable[[Any], Iterable[Any]]) -> list[Any]:
    """The start, and all that steps lead to from there."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for node in found:
        for other in step(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def absolute(text: str, graph: str) -> str:
    """A stored graph with its own IRI written out. No term holds a tab or a line break."""
    text = "\n" + text
    for gap in "\n\t":
        text = text.replace(f"{gap}</", f"{gap}{graph[:-1]}/").replace(f"{gap}<>", gap + graph)
    return text[1:]


def relative(text: str, graph: str) -> str:
    text = "\n" + text
    for gap in "\n\t":
        text = text.replace(f"{gap}{graph[:-1]}/", f"{gap}</").replace(gap + graph, f"{gap}<>")
    return text[1:]


def nquads(text: str, graph: str = "") -> str:
    """Absolute lines as N-Quads, in a named graph or the default one."""
    return text.replace("\t", " ").replace("\n", f" {graph} .\n" if graph else " .\n")


def load_quads(store: pyoxigraph.Store, text: str) -> None:
    # The quicker way gives blank nodes new labels each time.
    if "_:" in text:
        store.bulk_extend(pyoxigraph.parse(text, pyoxigraph.RdfFormat.N_QUADS, lenient=True))
    else:
        store.bulk_load(text, pyoxigraph.RdfFormat.N_QUADS, lenient=True)
