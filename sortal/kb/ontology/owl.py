"""A hierarchy as an OWL 2 DL ontology. The same hierarchy always gives the same bytes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Literal, TypeAlias

from pyoxigraph import RdfFormat, parse, serialize

from sortal import __version__
from sortal.hierarchy import Concept, Hierarchy
from sortal.kb.ontology.anonymity import FEW
from sortal.kb.ontology.data import is_users
from sortal.kb.ontology.declarations import Declarations
from sortal.kb.ontology.definitions import Expressions
from sortal.kb.ontology.expressions import Class, Junction, Restriction, write
from sortal.kb.ontology.hierarchies import Axioms
from sortal.kb.ontology.labels import label_triples, title, writable
from sortal.kb.ontology.restrictions import Ranges, Subsumer
from sortal.kb.terms import (
    OWL,
    PREFIXES,
    RDF,
    RDFS,
    SORTAL,
    XSD,
    Triple,
    join,
    line,
    literal,
    nquads,
    spelling,
    split,
)
from sortal.wording import percent

Individuals: TypeAlias = Literal["all", "typical", "none"]

FORMATS = {
    ".owl": RdfFormat.RDF_XML,
    ".rdf": RdfFormat.RDF_XML,
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
}
# A concept coincides with an existing class if their members have this F1, among the cases.
COINCIDING = 0.9


def vocabulary_triples() -> list[Triple]:
    """Those of sortal.ttl."""
    quads = parse((files("sortal.kb.ontology") / "sortal.ttl").read_bytes(), RdfFormat.TURTLE)
    return list(split("\n".join(map(line, quads))))


def write_triples(triples: Iterable[Triple], path: Path, prefixes: Mapping[str, str] | None = None) -> None:
    """In a fixed order, subject by subject, so that a small change is a small diff."""
    ordered = chain.from_iterable(
        sorted(set(said), key=lambda t: (t[1] != RDF.type, t[1] != RDFS.label, t))
        for _, said in groupby(sorted(triples, key=itemgetter(0)), itemgetter(0))
    )
    texts = iter(lambda: nquads(join(islice(ordered, 2000))), "")
    quads = (quad for text in texts for quad in parse(text, RdfFormat.N_TRIPLES, lenient=True))
    with path.open("wb") as file:
        serialize(quads, file, FORMATS[path.suffix.lower()], prefixes={**(prefixes or {}), **PREFIXES})


def named_members(hierarchy: Hierarchy, individuals: Individuals) -> set[str]:
    concepts = hierarchy.concepts.values() if individuals == "typical" else ()
    typical = {name for concept in concepts for name in concept.typical}
    return set(hierarchy.members) if individuals == "all" else typical & hierarchy.members.keys()


class Ontology:
    """Only what is true of every member is an axiom. The rest of the evidence is in annotations."""

    def __init__(self, hierarchy: Hierarchy, axioms: Axioms, expressions: Expressions):
        self.hierarchy, self.axioms, self.expressions = hierarchy, axioms, expressions
        self._data, self._declarations = expressions.data, Declarations(expressions.data)
        # Each concept's instances: its members, and whatever else a stated definition takes in.
        self._instances: dict[str, set[str]] = {id: set() for id in hierarchy.concepts}
        for name in () if axioms.members_are_classes else hierarchy.members:
            for place in hierarchy.places(name):
                self._instances[place.concept].add(axioms.member(name))
        for id, concept in reversed(hierarchy.concepts.items()):
            if concept.parent is not None:
                self._instances[concept.parent] |= self._instances[id]
        self._definitions: dict[str, tuple[Class, set[str]]] = {}

    def define(self, id: str, expression: Class, fitting: set[str]) -> bool:
        """Have a reasoner put whatever fits an expression into a concept, if it can. `fitting` do so now."""
        if is_logical := self._can_state(expression):
            self._definitions[id] = expression, fitting
            self._add_instances(id, fitting)
        return is_logical

    def triples(self, name: str, individuals: Individuals, ranges: Ranges, depth: int) -> list[Triple]:
        """It can be asked for only once."""
        hierarchy, axioms = self.hierarchy, self.axioms
        triples = [*self._head(name), *axioms.classes(hierarchy, self.expressions.above)]
        triples += [*self._restrictions(individuals, ranges, depth), *self._defined(), *self._coinciding()]
        for concept in hierarchy.concepts.values():
            triples += [*self._evidence(concept), *axioms.ties(concept)]
        for id, feature_type in hierarchy.feature_types.items():
            words = ", ".join(f"{word} ({weight:.3g})" for word, weight in feature_type.words)
            triples.append((axioms.feature_type(id), SORTAL.topWords, literal(words)))
        triples += [*self._declared(triples), *self._declarations.of_source()]
        labels = self._data.graph.pairs(RDFS.label)
        # A million individuals need the memory.
        self._data.drop_graph()
        self._instances.clear()
        triples += self._members(
            individuals,
            {subject for subject, _, kind in triples if kind == OWL.Class}
            | self._declarations.properties.keys(),
        )
        vocabulary = vocabulary_triples()
        used = {subject for subject, _, _ in vocabulary}.intersection(
            term for triple in triples for term in triple[1:]
        )
        triples += [triple for triple in vocabulary if triple[0] in used]
        return [t if (o := writable(t[2])) is t[2] else (*t[:2], o) for t in self._labelled(triples, labels)]

    def _head(self, name: str) -> Iterator[Triple]:
        term, parameters = f"<{self.axioms.iris.base.rstrip('#/:')}>", self.hierarchy.parameters
        yield term, RDF.type, OWL.Ontology
        yield term, RDFS.comment, literal(title(name))
        yield term, SORTAL.learner, literal(self.hierarchy.learner)
        yield term, SORTAL.method, literal(str(parameters.get("method", "default")))
        yield term, SORTAL.parameters, literal(json.dumps(parameters, sort_keys=True))
        yield term, SORTAL.version, literal(__version__)

    def _add_instances(self, id: str, terms: set[str]) -> None:
        for concept in self.hierarchy.lineage(id):
            self._instances[concept.id] |= terms

    def _restrictions(self, individuals: Individuals, ranges: Ranges, depth: int) -> list[Triple]:
        """Each on the highest concept that it is true of."""
        cases = self._instances[self.hierarchy.root.id]
        hidden = cases if individuals == "none" else set()
        # Wikidata says what something is with an ordinary property.
        subsumer = Subsumer(
            self._data, self._declarations, ranges, cases, hidden.union(self.expressions.above)
        )
        stated: dict[str | None, set[Class]] = {None: set(self.expressions.above)}
        triples: list[Triple] = []
        for id, concept in self.hierarchy.concepts.items():
            instances, term = self._instances[id], self.axioms.concepts[id]
            common = [] if hidden and len(instances) <= FEW else subsumer.common(instances, depth)
            stated[id] = stated[concept.parent].union(common)
            for expression in stated[id] - stated[concept.parent]:
                triples.append((term, RDFS.subClassOf, write(expression, term, triples)))
        return triples

    def _defined(self) -> list[Triple]:
        """A definition that some member does not fit is sufficient, but not necessary."""
        triples: list[Triple] = []
        for id, (expression, fitting) in self._definitions.items():
            term = self.axioms.concepts[id]
            node = write(expression, f"{term} definition", triples)
            triples.append(
                (term, OWL.equivalentClass, node)
                if self._instances[id] <= fitting
                else (node, RDFS.subClassOf, term)
            )
        return triples

    def _coinciding(self) -> Iterator[Triple]:
        totals = self._data.class_sizes(self._instances[self.hierarchy.root.id])
        fits = [
            (2 * count / (len(self._instances[id]) + totals[kind]), len(self._instances[id]), id, kind)
            for id in (self.hierarchy.concepts if totals.keys() - self.expressions.above else ())
            for kind, count in self._data.class_sizes(self._instances[id]).items()
        ]
        best = {
            kind: id
            for fit, _, id, kind in sorted(fits)
            if fit >= COINCIDING and kind not in self.expressions.above
        }
        return ((self.axioms.concepts[id], SORTAL.coincidesWith, kind) for kind, id in best.items())

    def _evidence(self, concept: Concept) -> Iterator[Triple]:
        term = self.axioms.concepts[concept.id]
        name = self.expressions.wording.member
        types = self.hierarchy.feature_types
        yield term, SORTAL.cohesiveness, f'"{concept.cohesiveness:.3f}"^^{XSD.decimal}'
        notes = {
            SORTAL.definedAs: [
                f"{self.expressions.spell(d)} (precision {percent(d.precision)}, recall {percent(d.recall)})"
                for d in concept.definitions[:1]
                if d.conditions
            ],
            SORTAL.definingStatement: [f"{e.text} ({percent(e.probability)})" for e in concept.defining],
            SORTAL.distinguishingStatement: [
                f"{e.text} ({percent(e.probability)} here, {percent(e.elsewhere)} elsewhere)"
                for e in concept.distinguishing
            ],
            SORTAL.typicalMembers: ["; ".join(map(name, concept.typical))] if concept.typical else [],
            SORTAL.exceptionalMember: [
                name(case) + (f" lacks: {'; '.join(lacks)}" if lacks else "")
                for case, lacks in concept.exceptions
            ],
            SORTAL.exampleSentence: list(concept.examples),
            SORTAL.tiedTo: [f"{types[id].label} ({x:.2f})" for id, x in concept.feature_types.items()],
        }
        yield from ((term, predicate, literal(text)) for predicate, texts in notes.items() for text in texts)

    def _declared(self, triples: list[Triple]) -> Iterator[Triple]:
        """The user's terms in the axioms."""
        for _, predicate, term in triples:
            if not is_users(term):
                continue
            if predicate in (OWL.onProperty, OWL.inverseOf):
                yield term, RDF.type, self._declarations.properties[term]
            elif predicate == OWL.hasValue:
                yield term, RDF.type, OWL.NamedIndividual
            elif predicate in (RDFS.subClassOf, OWL.someValuesFrom, OWL.equivalentClass, RDF.first):
                yield term, RDF.type, OWL.Class

    def _members(self, individuals: Individuals, taken: set[str]) -> Iterator[Triple]:
        hierarchy, axioms = self.hierarchy, self.axioms
        for name in named_members(hierarchy, "all" if axioms.members_are_classes else individuals):
            triples = list(axioms.places(name, hierarchy.places(name)))
            if not axioms.members_are_classes:
                term = axioms.member(name)
                # OWL has no use for a blank node's label, and one IRI must not be a class and an individual.
                if not is_users(term) or term in taken:
                    term = axioms.iris.mint("case", name)
                triples = [(term, predicate, value) for _, predicate, value in triples]
                triples += [
                    (term, RDF.type, OWL.NamedIndividual),
                    (term, RDFS.label, literal(self.expressions.wording.member(name))),
                ]
            yield from triples

    def _labelled(self, triples: list[Triple], labels: Iterable[tuple[str, str]]) -> list[Triple]:
        declared = (t for t in triples if t[1] == RDF.type and t[0][0] == "<" and not is_users(t[2]))
        kinds = {s: o for s, _, o in sorted(declared, reverse=True)}
        kinds = {term: kind for term, kind in kinds.items() if kind not in (OWL.Ontology, RDFS.Datatype)}
        label = self.expressions.wording.vocabulary.label
        names = {s: spelling(o) for s, p, o in triples if p == RDFS.label}
        names |= {term: label(self.axioms.iris.predicate_name(term)) for term in kinds if term not in names}
        names |= {
            self.axioms.concepts[id]: f"{words} (retired)"
            for id, (words, _) in self.hierarchy.retired.items()
        }
        concepts = {self.axioms.concepts[id] for id in self.hierarchy.concepts}
        triples[:] = [triple for triple in triples if triple[1] != RDFS.label or triple[0] not in kinds]
        triples += label_triples(kinds, names, concepts, labels, self._data.has_sources)
        return triples

    def _can_state(self, expression: Class) -> bool:
        """Whether it uses each of the user's terms as the kind of entity that the export makes it."""
        declarations = self._declarations
        if isinstance(expression, Restriction):
            link, _, quantifier, filler, _ = expression
            is_value = quantifier == "value" and isinstance(filler, str)
            fits = (
                filler[0] == '"' or declarations.is_individual(str(filler))
                if is_value
                else self._can_state(filler)
            )
            return declarations.is_logical(link) and fits
        if isinstance(expression, Junction):
            return all(map(self._can_state, expression.operands))
        return expression not in declarations.properties
