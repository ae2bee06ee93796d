"""A collection's own triples, which axioms, shapes and definitions have to be true of."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import TypeAlias

from sortal.kb.terms import PREFIXES, RDF, RDFS, XSD, Triple, closure, split

INSTANCE_OF, SUBCLASS_OF = (f"<http://www.wikidata.org/prop/direct/{id}>" for id in ("P31", "P279"))
_BUILT_IN = tuple(f"<{PREFIXES[prefix]}" for prefix in ("rdf", "rdfs", "owl", "xsd", "sortal"))

# For each node and property, the terms at the other end.
Edges: TypeAlias = dict[str, dict[str, list[str]]]


class Data:
    """`sources` has the lines of each graph of the user's RDF, and `cases` gives those of all other cases.

    Nothing is indexed until it is needed, so that spelling one definition stays quick.
    """

    def __init__(self, sources: Mapping[str, str], cases: Callable[[], Mapping[str, str]] = dict):
        self.sources, self._cases = sources, cases
        self.literals, self.mentions = cache(self._literals), cache(self._mentions)
        self.superclasses = cache(self._superclasses)

    @cached_property
    def graphs(self) -> dict[str, str]:
        return {**self.sources, **self._cases()}

    @cached_property
    def out(self) -> Edges:
        return _indexed(triple for text in self.graphs.values() for triple in split(text))

    @cached_property
    def into(self) -> Edges:
        return _indexed(
            (value, predicate, subject)
            for subject, said in self.out.items()
            for predicate, values in said.items()
            for value in values
            if value[0] != '"'
        )

    def source_triples(self) -> Iterator[Triple]:
        return (triple for text in self.sources.values() for triple in split(text))

    def said(self, node: str, predicate: str) -> list[str]:
        return self.out.get(node, {}).get(predicate, [])

    def classes(self, node: str) -> frozenset[str]:
        """The user's named classes that a node is in, by its types and their superclasses."""
        return frozenset().union(*map(self.superclasses, self.said(node, RDF.type)))

    def lowest(self, classes: frozenset[str]) -> list[str]:
        """Those of some classes that are above none of the others."""
        above = {c for kind in classes for c in self.superclasses(kind) if kind not in self.superclasses(c)}
        return sorted(classes - above)

    def _mentions(self, text: str) -> bool:
        """Whether the user's RDF has this anywhere in its lines."""
        return any(text in lines for lines in self.sources.values())

    def _literals(self, predicate: str) -> list[str]:
        """The different literals that a property has in the user's RDF."""
        ends = re.compile(f'\t{re.escape(predicate)}\t(".*)')
        return sorted({value for text in self.sources.values() for value in ends.findall(text)})

    def _superclasses(self, kind: str) -> frozenset[str]:
        return frozenset(filter(is_users, closure([kind], lambda below: self.said(below, RDFS.subClassOf))))


def is_users(term: str) -> bool:
    """Whether a term is an IRI outside the vocabularies that OWL and sortal reserve."""
    return term[0] == "<" and not term.startswith(_BUILT_IN) and not term.startswith("<<")


def datatype_of(literal: str) -> str:
    if literal[-1] == ">":
        return literal[literal.rindex("^^") + 2 :]
    return XSD.string if literal[-1] == '"' else RDF.langString


def _indexed(triples: Iterable[Triple]) -> Edges:
    edges: Edges = defaultdict(dict)
    for node, predicate, value in triples:
        edges[node].setdefault(predicate, []).append(value)
    return dict(edges)
