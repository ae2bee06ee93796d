"""A hierarchy as a SKOS concept scheme, under the IRIs that its OWL classes have."""

from __future__ import annotations

from collections.abc import Iterator

from sortal.hierarchy import Hierarchy
from sortal.kb.ontology.hierarchies import Axioms
from sortal.kb.ontology.labels import writable
from sortal.kb.terms import DCTERMS, OWL, RDF, Namespace, Triple, literal
from sortal.wording import Wording, percent

SKOS = Namespace("skos")


def skos_triples(
    hierarchy: Hierarchy, name: str, axioms: Axioms, named: set[str], wording: Wording
) -> list[Triple]:
    """Of the cases, only those `named` are filed."""
    scheme = axioms.iris.entity("scheme", name)
    triples = [
        (scheme, RDF.type, SKOS.ConceptScheme),
        (scheme, SKOS.prefLabel, literal(name)),
        (scheme, DCTERMS.title, literal(name)),
        (scheme, SKOS.hasTopConcept, axioms.concepts[hierarchy.root.id]),
        (axioms.concepts[hierarchy.root.id], SKOS.topConceptOf, scheme),
        *_concepts(hierarchy, scheme, axioms, wording),
        *_members(hierarchy, scheme, axioms, named),
    ]
    return [(subject, predicate, writable(value)) for subject, predicate, value in triples]


def _concepts(hierarchy: Hierarchy, scheme: str, axioms: Axioms, wording: Wording) -> Iterator[Triple]:
    for id, concept in hierarchy.concepts.items():
        term = axioms.concepts[id]
        yield from _entry(term, concept.label, scheme)
        if concept.parent is not None:
            yield from _under(term, axioms.concepts[concept.parent])
        marks = [f"{item.text} ({percent(item.probability)})" for item in concept.defining]
        marks += [hierarchy.feature_types[kind].label for kind in concept.feature_types]
        if marks:
            yield term, SKOS.definition, literal("; ".join(marks))
        if concept.natural:
            yield term, SKOS.scopeNote, literal("A natural category.")
        yield from (
            (term, SKOS.example, literal(text))
            for text in (*map(wording.member, concept.typical), *concept.examples)
        )
    for id, (label, successor) in hierarchy.retired.items():
        term = axioms.concepts[id]
        yield from _entry(term, f"{label} (retired)", scheme)
        yield term, OWL.deprecated, literal(True)
        if successor is not None:
            yield term, DCTERMS.isReplacedBy, axioms.concepts[successor]


def _members(hierarchy: Hierarchy, scheme: str, axioms: Axioms, named: set[str]) -> Iterator[Triple]:
    """A term is a concept in its own right. A case is a thing that is filed under one."""
    for name in hierarchy.members if axioms.members_are_classes else named:
        term = axioms.member(name)
        for place in hierarchy.places(name):
            if axioms.members_are_classes:
                yield from (*_entry(term, name, scheme), *_under(term, axioms.concepts[place.concept]))
            else:
                yield term, DCTERMS.subject, axioms.concepts[place.concept]


def _entry(term: str, label: str, scheme: str) -> list[Triple]:
    return [
        (term, RDF.type, SKOS.Concept),
        (term, SKOS.prefLabel, literal(label)),
        (term, SKOS.inScheme, scheme),
    ]


def _under(term: str, parent: str) -> list[Triple]:
    return [(term, SKOS.broader, parent), (parent, SKOS.narrower, term)]
