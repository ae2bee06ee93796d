"""Triples as facts: a type is an attribute, and a property a relation."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from sortal.cases import Atom, Expression, Kind, Predicate, Resource, Vocabulary
from sortal.kb.encoded import Quads
from sortal.kb.encoded.arrays import Array
from sortal.kb.encoded.quads import term_of
from sortal.kb.readers.rdf.classes import Classes
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.labels import labels
from sortal.kb.readers.rdf.literals import read_strings
from sortal.kb.readers.rdf.terms import FREE_TEXT, INSTANCE_OF, RDFS, TYPE, is_builtin
from sortal.kb.readers.reading import Reading
from sortal.names import Names


class Statements:
    """Makes facts and declares their predicates, leaving out what `--exclude` names.

    The vocabulary gets the labels of the `labelled` terms.
    """

    def __init__(self, graph: Graph, reading: Reading, prefixes: dict[str, str], labelled: Array):
        self._reading, self._labelled = reading, labelled
        self.excluded = _excluded(graph, reading, prefixes) if reading.exclude else set()
        reading.vocabulary.labels.update(labels(graph, labelled, self.keeps))
        datatypes, self.values = read_strings(graph, reading, self.keeps)
        self._datatypes = dict.fromkeys(FREE_TEXT, "text") | datatypes
        self.turn_to(graph)

    def turn_to(self, graph: Graph) -> None:
        """Go on with another graph, which has no other properties or strings."""
        self.graph, self._declared = graph, set[str]()
        graph.values = self.values
        self.classes = Classes(graph, self._reading.vocabulary)
        self.relation = cache(self._relation)
        self.inherited = cache(self._inherited)

    def keeps(self, iri: str) -> bool:
        return iri not in self.excluded

    def kept(self, quads: Quads) -> Array:
        """The rows that are not excluded."""
        excluded = quads.terms.having(map(term_of, self.excluded))
        # Types stay unless named one by one, since they say what the cases are.
        return ~excluded[np.where(quads.using(TYPE, INSTANCE_OF), quads.objects, quads.predicates)]

    def share_labels(self, mains: Array) -> None:
        """A node without a label takes that of one that `owl:sameAs` joins to it."""
        known, names = self._reading.vocabulary.labels, self.graph.atoms_of
        aliases = np.flatnonzero((mains != np.arange(len(mains))) & (self._labelled | self._labelled[mains]))
        for alias, main in zip(names(aliases), names(mains[aliases]), strict=True):
            if alias in known:
                known.setdefault(str(main), known[alias])

    def redeclare(self) -> None:
        """Give the predicates that are in use what the schema now says of them."""
        classes = self.classes.known()
        for name, predicate in list(self._reading.vocabulary.items()):
            if predicate.arity == 2 and name in self.graph.properties and self.keeps(name):
                self._declare(name, 2)
            elif predicate.arity == 1 and name in classes and self.keeps(name):
                self._declare(name, 1)

    def of_types(
        self, node: str, kinds: Iterable[Any], common: frozenset[Any] = frozenset()
    ) -> list[Expression]:
        """What a node has by its types, beyond what each of the `common` classes gives."""
        return [Expression((head, node, *rest)) for head, *rest in self.inherited(frozenset(kinds), common)]

    def _inherited(self, kinds: frozenset[Any], common: frozenset[Any]) -> list[tuple[Any, ...]]:
        if not self.keeps(TYPE):
            return []
        given = [set(self.classes.inherited([kind])) for kind in common]
        shared = set.intersection(*given) if given else set()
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
                known = self._reading.vocabulary.get(name)
                datatype = self._datatypes.get(name) or (known.datatype if known else None)
                domain, range = (self._classes(current, RDFS + end) for end in ("domain", "range"))
                self._reading.declare(
                    Predicate(
                        name, kind, arity, parents=parents, datatype=datatype, domain=domain, range=range
                    )
                )
                pending += above
        return self._name(iri, arity)

    def _classes(self, iri: str, link: str) -> tuple[str, ...]:
        named = (c for c in self.graph.objects(iri, link) if type(c) is Resource and not c.startswith("_:"))
        return tuple(sorted({str(kind) for kind in named if not is_builtin(kind)}))

    def _superproperties(self, iri: str) -> list[str]:
        above = self.graph.objects(iri, RDFS + "subPropertyOf")
        return sorted({p for p in above if type(p) is Resource and not p.startswith("_:") and p != iri})

    def _name(self, iri: str, arity: int) -> str:
        """A predicate has one arity, so an IRI that is both class and property needs a second name."""
        vocabulary = self._reading.vocabulary
        usual = vocabulary[iri].arity if iri in vocabulary else 2 if iri in self.graph.properties else arity
        if usual == arity:
            return str(iri)
        name = f"{iri}_{'class' if arity == 1 else 'property'}"
        vocabulary.labels.setdefault(name, vocabulary.label(iri))
        return name


def _excluded(graph: Graph, reading: Reading, prefixes: dict[str, str]) -> set[str]:
    iris = graph.properties | Classes(graph, Vocabulary()).known()
    words = Vocabulary(labels=dict(labels(graph, graph.terms.having(map(term_of, iris)))))
    names = Names("class or property", iris, words.label, prefixes)
    reading.offered.update(map(words.label, iris))
    excluded: set[str] = set()
    for name in reading.exclude:
        if found := names.candidates(name):
            reading.offered.add(name)
        # "type" means the user's own property, where there is one.
        excluded.update([iri for iri in found if iri != TYPE] or found)
    return excluded | {TYPE} if INSTANCE_OF in excluded else excluded
