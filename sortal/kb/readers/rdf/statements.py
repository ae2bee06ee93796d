"""Triples as facts: a type is an attribute, and a property a relation."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from sortal.cases import Atom, Expression, Kind, Predicate, Resource
from sortal.kb.readers.rdf.classes import Classes
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.terms import RDFS, TYPE
from sortal.kb.readers.reading import Reading, spellings


class Statements:
    """Makes facts and declares their predicates, leaving out what `--exclude` names."""

    def __init__(self, graph: Graph, reading: Reading, prefixes: dict[str, str]):
        self._graph, self._reading, self._prefixes = graph, reading, prefixes
        self.classes = Classes(graph, reading.vocabulary)
        self.relation = cache(self._relation)
        self.inherited = cache(self._inherited)
        self._excluded = cache(self._is_excluded)
        self._declared: set[str] = set()
        if reading.exclude:
            for name in (*graph.properties, *self.classes.known()):
                self._excluded(name)

    def keeps(self, iri: str) -> bool:
        return not self._reading.exclude or not self._excluded(iri)

    def of_types(
        self, node: str, kinds: Iterable[Any], common: frozenset[Any] = frozenset()
    ) -> list[Expression]:
        """What a node has by its types, beyond what the `common` classes give."""
        return [Expression((head, node, *rest)) for head, *rest in self.inherited(frozenset(kinds), common)]

    def _is_excluded(self, iri: str) -> bool:
        return self._reading.excludes(*spellings(iri, self._prefixes, self._reading.vocabulary))

    def _inherited(self, kinds: frozenset[Any], common: frozenset[Any]) -> list[tuple[Any, ...]]:
        if not self.keeps(TYPE):
            return []
        shared = set(self.classes.inherited(common))
        kept = [kind for kind in kinds if type(kind) is Resource and self.keeps(kind)]
        found: list[tuple[Atom, ...]] = [
            (self._declare(str(value), 1),) if predicate == TYPE else (self.relation(predicate), value)
            for predicate, value in self.classes.inherited(sorted(kept))
            if (predicate, value) not in shared and self.keeps(str(value) if predicate == TYPE else predicate)
        ]
        return list(dict.fromkeys(found))

    def _relation(self, iri: str) -> str:
        return self._declare(iri, 2)

    def _declare(self, iri: str, arity: int) -> str:
        """Declare a class or property and all that are above it."""
        kind: Kind = "attribute" if arity == 1 else "relation"
        pending = [iri]
        while pending:
            name = self._name(current := pending.pop(), arity)
            if name not in self._declared:
                self._declared.add(name)
                above = self.classes.parents(current) if arity == 1 else self._superproperties(current)
                parents = tuple(self._name(parent, arity) for parent in above)
                self._reading.declare(Predicate(name, kind, arity, parents=parents))
                pending += above
        return self._name(iri, arity)

    def _superproperties(self, iri: str) -> list[str]:
        above = self._graph.objects(iri, RDFS + "subPropertyOf")
        return sorted({p for p in above if type(p) is Resource and not p.startswith("_:") and p != iri})

    def _name(self, iri: str, arity: int) -> str:
        """A predicate has one arity, so an IRI that is both class and property needs a second name."""
        vocabulary = self._reading.vocabulary
        usual = vocabulary[iri].arity if iri in vocabulary else 2 if iri in self._graph.properties else arity
        if usual == arity:
            return str(iri)
        name = f"{iri}_{'class' if arity == 1 else 'property'}"
        vocabulary.labels.setdefault(name, vocabulary.label(iri))
        return name
