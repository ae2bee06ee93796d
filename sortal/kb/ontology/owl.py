"""A hierarchy as an OWL 2 DL ontology. The same hierarchy always gives the same bytes."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from importlib.resources import files
from pathlib import Path
from typing import Literal, TypeAlias

from pyoxigraph import RdfFormat, parse, serialize

from sortal import __version__
from sortal.cases import Vocabulary, local_name
from sortal.hierarchy import Concept, Hierarchy
from sortal.kb.ontology.hierarchies import Axioms, restriction
from sortal.kb.terms import (
    OWL,
    PREFIXES,
    RDF,
    RDFS,
    SORTAL,
    XSD,
    Triple,
    bare,
    join,
    line,
    literal,
    nquads,
    spelling,
    split,
)
from sortal.wording import Wording, percent

Individuals: TypeAlias = Literal["all", "typical", "none"]

FORMATS = {
    ".owl": RdfFormat.RDF_XML,
    ".rdf": RdfFormat.RDF_XML,
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
}
_RESERVED = tuple(f"<{PREFIXES[prefix]}" for prefix in ("rdf", "rdfs", "owl", "xsd", "sortal"))
# XML has no way to write these.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def vocabulary_triples() -> list[Triple]:
    """Those of sortal.ttl."""
    quads = parse((files("sortal.kb.ontology") / "sortal.ttl").read_bytes(), RdfFormat.TURTLE)
    return list(split("\n".join(map(line, quads))))


def write_triples(triples: Iterable[Triple], path: Path) -> None:
    """In a fixed order, subject by subject, so that a small change is a small diff."""
    ordered = sorted(set(triples), key=lambda t: (t[0], t[1] != RDF.type, t[1] != RDFS.label, t))
    quads = parse(nquads(join(ordered)), RdfFormat.N_TRIPLES, lenient=True)
    with path.open("wb") as file:
        serialize(quads, file, FORMATS[path.suffix.lower()], prefixes=PREFIXES)


class Ontology:
    """Only what is true of every member is an axiom. The rest of the evidence is in annotations."""

    def __init__(self, hierarchy: Hierarchy, axioms: Axioms, vocabulary: Vocabulary):
        self.hierarchy, self.axioms, self.vocabulary = hierarchy, axioms, vocabulary

    def triples(self, name: str, above: Sequence[str], individuals: Individuals) -> list[Triple]:
        above = above if all(term[0] == "<" and not term.startswith(_RESERVED) for term in above) else []
        triples = [*self._head(name), *self.axioms.classes(self.hierarchy, above), *self._patterns()]
        for term in above:
            triples += [(term, RDF.type, OWL.Class), (term, RDFS.label, self._label(bare(term)))]
        for concept in self.hierarchy.concepts.values():
            triples += [*self._evidence(concept), *self.axioms.ties(concept)]
        for id, feature_type in self.hierarchy.feature_types.items():
            words = ", ".join(f"{word} ({weight:.3g})" for word, weight in feature_type.words)
            triples.append((self.axioms.feature_type(id), SORTAL.topWords, literal(words)))
        triples += self._members(individuals, taken={subject for subject, _, _ in triples})
        used = {term for triple in triples for term in triple[1:]}
        triples += [triple for triple in vocabulary_triples() if triple[0] in used]
        return self._with_unique_labels([(s, p, writable(o)) for s, p, o in triples])

    def _head(self, name: str) -> Iterator[Triple]:
        term, parameters = f"<{self.axioms.iris.base.rstrip('#/:')}>", self.hierarchy.parameters
        yield term, RDF.type, OWL.Ontology
        yield term, RDFS.comment, literal(f"The hierarchy {name!r}, as learned by sortal.")
        yield term, SORTAL.learner, literal(self.hierarchy.learner)
        yield term, SORTAL.method, literal(str(parameters.get("method", "default")))
        yield term, SORTAL.parameters, literal(json.dumps(parameters, sort_keys=True))
        yield term, SORTAL.version, literal(__version__)

    def _patterns(self) -> Iterator[Triple]:
        wording = Wording(self.vocabulary)
        stated: dict[str | None, frozenset[str]] = {None: frozenset()}
        for id, concept in self.hierarchy.concepts.items():
            general, inherited = concept.generalization, stated[concept.parent]
            # A generalization of only some members cannot vouch for the others.
            certain = wording.certain(general) if general and general.size == concept.size else []
            stated[id] = inherited.union(certain)
            for text in stated[id] - inherited:
                term = self.axioms.iris.entity("pattern", blake2b(text.encode(), digest_size=6).hexdigest())
                yield term, RDF.type, OWL.Class
                yield term, RDFS.label, literal(f"pattern: {text}")
                yield term, RDFS.subClassOf, SORTAL.Pattern
                yield from restriction(self.axioms.concepts[id], SORTAL.exhibits, term)

    def _evidence(self, concept: Concept) -> Iterator[Triple]:
        term, name, types = self.axioms.concepts[concept.id], self._name, self.hierarchy.feature_types
        yield term, SORTAL.cohesiveness, f'"{concept.cohesiveness:.3f}"^^{XSD.decimal}'
        notes = {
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

    def _members(self, individuals: Individuals, taken: set[str]) -> Iterator[Triple]:
        hierarchy, axioms = self.hierarchy, self.axioms
        names: Iterable[str] = hierarchy.members
        if individuals != "all" and not axioms.members_are_classes:
            concepts = hierarchy.concepts.values() if individuals == "typical" else ()
            names = {name for concept in concepts for name in concept.typical} & hierarchy.members.keys()
        for name in names:
            triples = list(axioms.places(name, hierarchy.places(name)))
            if not axioms.members_are_classes:
                term = axioms.member(name)
                # OWL has no use for a blank node's label, and one IRI must not be a class and an individual.
                if term[0] != "<" or term in taken or term.startswith(_RESERVED):
                    term = axioms.iris.mint("case", name)
                triples = [(term, predicate, value) for _, predicate, value in triples]
                triples += [(term, RDF.type, OWL.NamedIndividual), (term, RDFS.label, self._label(name))]
            yield from triples

    def _name(self, member: str) -> str:
        """A table's id stays as it is, even if a column has the same name."""
        return self.vocabulary.label(member) if ":" in member else member

    def _label(self, name: str) -> str:
        return literal(self._name(name))

    def _with_unique_labels(self, triples: list[Triple]) -> list[Triple]:
        """Protégé shows labels in place of IRIs. A concept keeps its label; the others say what they are."""
        kinds = {s: o for s, p, o in triples if p == RDF.type and o.startswith(_RESERVED)}
        concepts = {self.axioms.concepts[id] for id in self.hierarchy.concepts}
        retired = {self.axioms.concepts[id] for id in self.hierarchy.retired}
        labels = {}
        for term, predicate, value in triples:
            if predicate == RDFS.label:
                text = spelling(value).strip() or _tail(term)
                labels[term] = f"{text} (retired)" if term in retired else text
        counts = Counter((kinds[term], text) for term, text in labels.items())
        taken: set[tuple[str, str]] = set()
        for term in sorted(labels, key=lambda t: (t not in concepts, counts[kinds[t], labels[t]] > 1, t)):
            kind, text = kinds[term], labels[term]
            if counts[kind, text] > 1 and (term not in concepts or (kind, text) in taken):
                text = f"{text} ({_tail(term)})"
            while (kind, text) in taken:
                text = f"{text} <{bare(term)}>"
            taken.add((kind, text))
            labels[term] = text
        return [(s, p, literal(labels[s]) if p == RDFS.label else o) for s, p, o in triples]


def _tail(term: str) -> str:
    return _UNWRITABLE.sub(" ", local_name(bare(term))).strip() or bare(term)


def writable(term: str) -> str:
    if term[-1] == '"' and "\\" in term:
        return literal(_UNWRITABLE.sub(" ", spelling(term)))
    return term
