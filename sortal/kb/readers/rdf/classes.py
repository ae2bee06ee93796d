"""What the class axioms say of an instance: its superclasses, and the values that they give it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from sortal.cases import Atom, Constant, Resource, Vocabulary
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.terms import (
    OWL,
    RDF,
    RDFS,
    SCHEMA,
    SKOS,
    SUBCLASS_OF,
    TYPE,
    WIKIDATA_PROPERTIES,
    is_builtin,
)
from sortal.kb.terms import closure

_LONGEST_UNION = 10_000
# Said of a class, these describe the class and not its instances.
_ABOUT_THE_CLASS = (
    RDF,
    SKOS,
    WIKIDATA_PROPERTIES,
    "http://wikiba.se/",
    SCHEMA + "name",
    "http://purl.org/dc/",
    "http://www.w3.org/ns/prov#",
    "http://www.w3.org/ns/shacl#",
)
_BOUNDS = {"cardinality": "exactly", "minCardinality": "at least", "maxCardinality": "at most"}


class Classes:
    def __init__(self, graph: Graph, vocabulary: Vocabulary):
        self._graph, self._vocabulary = graph, vocabulary
        self._node = cache(graph.node)
        self._above: dict[Any, list[Any]] = defaultdict(list)
        self._below: dict[Any, list[Any]] = defaultdict(list)
        for child, parent in self._inclusions():
            self._above[child].append(parent)
            self._below[parent].append(child)
        self._annotations = set(graph.atoms_of(graph.typed([OWL + "AnnotationProperty"])))
        self._values = {node: list(self._restricted(node)) for node in graph.schema}

    def known(self) -> set[str]:
        """Every named class that is declared, used or placed in the hierarchy."""
        declared = self._graph.atoms_of(self._graph.typed([OWL + "Class", RDFS + "Class"]))
        return set(filter(_has_iri, {*self._above, *self._below, *self._graph.kinds, *declared}))

    def changed_since(self, old: Classes) -> set[Any]:
        """The classes whose instances may inherit something else than they did."""
        every = {*self._above, *self._below, *self._graph.kinds, *old._above}
        changed = (kind for kind in every if self._own(kind) != old._own(kind))
        return set(closure(changed, lambda node: self._below.get(node, ())))

    def descendants(self, kind: str) -> set[Any]:
        return set(closure([kind], lambda node: self._below.get(node, ())))

    def parents(self, kind: str) -> list[str]:
        """The nearest named classes above."""
        through = closure(self._above.get(kind, ()), lambda c: () if _has_iri(c) else self._above.get(c, ()))
        return sorted(parent for parent in through if _is_feature(parent) and parent != kind)

    def inherited(self, kinds: Iterable[Any]) -> list[tuple[str, Atom]]:
        """The properties and values that an instance of these classes has, its types included."""
        above = closure(kinds, lambda node: self._above.get(node, ()))
        return [pair for kind in above for pair in self._given(kind)]

    def _given(self, kind: Any) -> list[tuple[str, Atom]]:
        """What a class gives by itself."""
        found = list(self._values.get(kind, ()))
        if _is_feature(kind):
            found.append((TYPE, kind))
            for predicate, values in self._graph.out(self._node(kind)).items():
                if not predicate.startswith(_ABOUT_THE_CLASS) and predicate not in self._annotations:
                    found += [(predicate, value) for value in values.values()]
        return found

    def _own(self, kind: Any) -> tuple[set[Any], set[Any]]:
        return set(self._above.get(kind, ())), set(self._given(kind))

    def _inclusions(self) -> Iterator[tuple[Any, Any]]:
        yield from self._graph.pairs(SUBCLASS_OF)
        for node, groups in self._graph.schema.items():
            for parent in groups.get(RDFS + "subClassOf", ()):
                yield node, parent
            for same in groups.get(OWL + "equivalentClass", ()):
                yield from ((node, same), (same, node))
            yield from ((node, part) for part in self._operands(node, "intersectionOf"))
            yield from ((part, node) for part in self._operands(node, "unionOf", "disjointUnionOf"))

    def _operands(self, node: Any, *operators: str) -> list[Any]:
        heads = [head for operator in operators for head in self._graph.objects(node, OWL + operator)]
        lists = (self._graph.items(self._node(head), _LONGEST_UNION) for head in heads)
        return [item for items in lists for _, item in items]

    def _restricted(self, node: Resource) -> Iterator[tuple[str, Atom]]:
        """The values that a restriction promises. `allValuesFrom` promises none."""
        said = self._graph.schema[node]
        for predicate in filter(_has_iri, said.get(OWL + "onProperty", ())):
            values = list(said.get(OWL + "hasValue", ()))
            values += map(self._filler, said.get(OWL + "someValuesFrom", ()))
            for key, words in _BOUNDS.items():
                qualified = key.replace("Card", "QualifiedCard").replace("card", "qualifiedCard")
                for count in said.get(OWL + key, []) + said.get(OWL + qualified, []):
                    if isinstance(count, float):
                        of = [self._vocabulary.label(c) for c in said.get(OWL + "onClass", ()) if _has_iri(c)]
                        values.append(Constant(" ".join([f"{words} {count:g}", *of])))
            yield from ((str(predicate), value) for value in values)

    def _filler(self, kind: Any) -> Atom:
        """A class stands for its unnamed instance: "lives in some Water" becomes "lives in Water"."""
        if _is_feature(kind):
            return kind
        for operator, word in (("unionOf", " or "), ("oneOf", " or "), ("intersectionOf", " and ")):
            if (parts := self._operands(kind, operator)) and all(map(_has_iri, parts)):
                return Constant(word.join(sorted(map(self._vocabulary.label, parts))))
        return Constant("some")


def _has_iri(node: Any) -> bool:
    return type(node) is Resource and not node.startswith("_:")


def _is_feature(kind: Any) -> bool:
    return _has_iri(kind) and not is_builtin(kind)
