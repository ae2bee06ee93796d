"""A collection's own triples, which axioms, shapes and definitions have to be true of."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

from sortal.kb.terms import OWL, PREFIXES, RDF, RDFS, SORTAL, XSD, Triple, absolute, closure, split

if TYPE_CHECKING:
    from sortal.kb.encoded import Quads
    from sortal.kb.ontology.graph import Graph, Groups

INSTANCE_OF, SUBCLASS_OF = (f"<http://www.wikidata.org/prop/direct/{id}>" for id in ("P31", "P279"))
_BUILT_IN = tuple(f"<{PREFIXES[prefix]}" for prefix in ("rdf", "rdfs", "owl", "xsd", "sortal"))
_BLOCK = re.compile(r"(?:.+\n?){1,2000}+")

Texts: TypeAlias = Callable[[], Iterable[tuple[str, str]]]


class Data:
    """`sources` gives the user's RDF and `cases` all other cases, if there are any: lines, with their graph.

    `encoded` gives the sources too, where there is a quicker way than to encode their lines.
    Nothing is held or indexed until it is needed, so that spelling one definition stays quick.
    """

    def __init__(
        self, sources: Texts | None, cases: Texts | None = None, encoded: Callable[[], Quads] | None = None
    ):
        self.has_sources, self.has_cases = sources is not None, cases is not None
        self.sources: Texts = sources or tuple
        self.cases: Texts = cases or tuple
        self._encoded = encoded
        self.literals, self.mentions = cache(self._literals), cache(self._mentions)
        self.said, self.superclasses = cache(self._said), cache(self._superclasses)

    @cached_property
    def graph(self) -> Graph:
        # Most commands need no graph, and start sooner without numpy.
        from sortal.kb.encoded import Encoder
        from sortal.kb.ontology.graph import Graph

        encoder = Encoder()
        for _, text in () if self._encoded else self.sources():
            encoder.add_lines(text, "")
        for graph, text in self.cases():
            # No triple leads from a case without an anchor to its entities, so no axiom can be about them.
            if SORTAL.anchor in text:
                encoder.add_lines(absolute(text, graph), "")
        return Graph(self._encoded() + encoder.finish() if self._encoded else encoder.finish())

    def drop_graph(self) -> None:
        """Free its memory. It is made again if it is needed."""
        vars(self).pop("graph", None)

    def source_triples(self) -> Iterator[Triple]:
        blocks = (block[0] for _, text in self.sources() for block in _BLOCK.finditer(text))
        return chain.from_iterable(map(split, blocks))

    def promised(self) -> set[str]:
        """The properties of the restrictions that say that there is a value."""
        about = defaultdict(list)
        marks = [f"\t{predicate}\t" for predicate in (OWL.onProperty, OWL.hasValue, OWL.someValuesFrom)]
        for _, text in self.sources():
            for node, predicate, value in split(text) if any(mark in text for mark in marks) else ():
                if predicate in (OWL.onProperty, OWL.hasValue, OWL.someValuesFrom):
                    about[node].append(value if predicate == OWL.onProperty else "")
        return {link for links in about.values() if "" in links for link in links if link}

    def shared_classes(self, groups: Groups) -> frozenset[str]:
        """The user's named classes that some node of every group is in, by its types or those above."""
        types = self.graph.types(groups)
        if not groups.size or not types.are_filled():
            return frozenset()
        each = (classes for classes, _ in self._classes(types))
        shared = next(each)
        while shared and (classes := next(each, None)) is not None:
            shared &= classes
        return shared

    def class_sizes(self, nodes: Collection[str]) -> Counter[str]:
        """How many of some nodes are in each of the user's named classes."""
        graph, sizes = self.graph, Counter[str]()
        for classes, count in self._classes(graph.types(graph.apart(graph.numbers(nodes)))):
            sizes.update(dict.fromkeys(classes, count))
        return sizes

    def lowest(self, classes: frozenset[str]) -> list[str]:
        """Those of some classes that are above none of the others."""
        above = {c for kind in classes for c in self.superclasses(kind) if kind not in self.superclasses(c)}
        return sorted(classes - above)

    def _classes(self, types: Groups) -> Iterator[tuple[frozenset[str], int]]:
        """The classes that each different set of types implies, and how often that set is there."""
        different, counts = types.different()
        for kinds, count in zip(different.sets(), counts.tolist(), strict=True):
            yield frozenset().union(*map(self.superclasses, map(self.graph.term, kinds.tolist()))), count

    def _said(self, node: str, predicate: str) -> list[str]:
        return self.graph.said(node, predicate)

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
