"""A collection's own triples, which axioms, shapes and definitions have to be true of."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import chain
from typing import Any, TypeAlias

from sortal.cases import uncollected
from sortal.kb.terms import OWL, PREFIXES, RDF, RDFS, SORTAL, XSD, Memo, Triple, absolute, closure, split

INSTANCE_OF, SUBCLASS_OF = (f"<http://www.wikidata.org/prop/direct/{id}>" for id in ("P31", "P279"))
_BUILT_IN = tuple(f"<{PREFIXES[prefix]}" for prefix in ("rdf", "rdfs", "owl", "xsd", "sortal"))
_BLOCK = re.compile(r"(?:.+\n?){1,2000}+")

# For each node and property, the terms at the other end.
Edges: TypeAlias = dict[str, dict[str, tuple[str, ...]]]
Texts: TypeAlias = Callable[[], Iterable[tuple[str, str]]]


class Data:
    """`sources` gives the user's RDF and `cases` all other cases, if there are any: lines, with their graph.

    Nothing is held or indexed until it is needed, so that spelling one definition stays quick.
    """

    def __init__(self, sources: Texts | None, cases: Texts | None = None):
        self.has_sources, self.has_cases = sources is not None, cases is not None
        self.sources: Texts = sources or tuple
        self.cases: Texts = cases or tuple
        self.literals, self.mentions = cache(self._literals), cache(self._mentions)
        self.superclasses = cache(self._superclasses)

    @cached_property
    def out(self) -> Edges:
        # No triple leads from a case without an anchor to its entities, so no axiom can be about them.
        cases = (absolute(text, graph) for graph, text in self.cases() if SORTAL.anchor in text)
        return _indexed(chain(self.source_triples(), chain.from_iterable(map(split, cases))))

    @cached_property
    def into(self) -> Edges:
        return _indexed(
            (value, predicate, subject)
            for subject, said in self.out.items()
            for predicate, values in said.items()
            for value in values
            if value[0] != '"'
        )

    def drop_indexes(self) -> None:
        """Free their memory. They are made again if they are needed."""
        for name in "out", "into":
            vars(self).pop(name, None)

    def source_triples(self) -> Iterator[Triple]:
        blocks = (block[0] for _, text in self.sources() for block in _BLOCK.finditer(text))
        return chain.from_iterable(map(split, blocks))

    def said(self, node: str, predicate: str) -> tuple[str, ...]:
        return self.out.get(node, {}).get(predicate, ())

    def promised(self) -> set[str]:
        """The properties of the restrictions that say that there is a value."""
        about = defaultdict(list)
        marks = [f"\t{predicate}\t" for predicate in (OWL.onProperty, OWL.hasValue, OWL.someValuesFrom)]
        for _, text in self.sources():
            for node, predicate, value in split(text) if any(mark in text for mark in marks) else ():
                if predicate in (OWL.onProperty, OWL.hasValue, OWL.someValuesFrom):
                    about[node].append(value if predicate == OWL.onProperty else "")
        return {link for links in about.values() if "" in links for link in links if link}

    def classes(self, node: str) -> frozenset[str]:
        """The user's named classes that a node is in, by its types and their superclasses."""
        return frozenset().union(*map(self.superclasses, self.said(node, RDF.type)))

    def lowest(self, classes: frozenset[str]) -> list[str]:
        """Those of some classes that are above none of the others."""
        above = {c for kind in classes for c in self.superclasses(kind) if kind not in self.superclasses(c)}
        return sorted(classes - above)

    def _mentions(self, text: str) -> bool:
        """Whether the user's RDF has this anywhere in its lines."""
        return any(text in lines for _, lines in self.sources())

    def _literals(self, predicate: str) -> list[str]:
        """The different literals that a property has in the user's RDF."""
        ends = re.compile(f'\t{re.escape(predicate)}\t(".*)')
        return sorted({value for _, text in self.sources() for value in ends.findall(text)})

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
    """Most terms recur, and most properties have one value, so each term and lone value is one object."""
    edges: dict[str, dict[str, Any]] = {}
    alone, several = Memo(lambda term: (term,)), []
    with uncollected():
        for node, predicate, value in triples:
            if (said := edges.get(node)) is None:
                said = edges[alone[node][0]] = {}
            if (values := said.get(predicate)) is None:
                said[alone[predicate][0]] = alone[value]
            elif type(values) is list:
                values += alone[value]
            else:
                said[predicate] = [*values, *alone[value]]
                several.append((said, predicate))
        for said, predicate in several:
            said[predicate] = tuple(said[predicate])
    return edges
