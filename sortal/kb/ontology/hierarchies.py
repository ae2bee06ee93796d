"""Any learner's hierarchy to triples and back, in parts that can be read alone."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import blake2b
from urllib.parse import unquote

from sortal.hierarchy import Concept, Evidence, FeatureType, Hierarchy, Member, Outlier
from sortal.kb.ontology.expressions import write_list
from sortal.kb.terms import (
    DCTERMS,
    OWL,
    RDF,
    RDFS,
    SORTAL,
    Iris,
    Memo,
    Triple,
    descriptions,
    double,
    join,
    literal,
    segment,
    spelling,
)
from sortal.statements import Condition, Definition, Phrase, Statement

_TRUE = literal(True)
# A member's name, which of its places this is, the concept, and the similarity.
_PLACE = re.compile(rf'\n</([^/]*)/(\d+)>\t{SORTAL.concept}\t(.*)\n</\1/\2>\t{SORTAL.typicality}\t"([^"]*)"')


def restriction(subject: str, predicate: str, filler: str) -> Iterator[Triple]:
    """`subject` is a subclass of `predicate some filler`."""
    node = "_:some" + blake2b(f"{subject}{predicate}{filler}".encode(), digest_size=10).hexdigest()
    yield subject, RDFS.subClassOf, node
    yield node, RDF.type, OWL.Restriction
    yield node, OWL.onProperty, predicate
    yield node, OWL.someValuesFrom, filler


class Axioms:
    """What the knowledge base and the exported ontology both say. `case` gives a case's term."""

    def __init__(self, learner: str, iris: Iris, case: Callable[[str], str]):
        self.learner, self.iris, self._case = learner, iris, case
        self.concepts = Memo(lambda id: iris.concept(learner, id))
        # What is categorized from text is a kind of thing, not a thing.
        self.members_are_classes = learner == "bcf"

    def member(self, name: str) -> str:
        return self.iris.entity("term", name) if self.members_are_classes else self._case(name)

    def feature_type(self, id: str) -> str:
        return self.iris.entity("feature-type", id)

    def classes(self, hierarchy: Hierarchy, above: Iterable[str]) -> Iterator[Triple]:
        """The concepts, retired ones too, and the feature types. The top goes under the union of `above`."""
        above = sorted(above)
        if len(above) > 1:
            union = "_:union" + blake2b("".join(above).encode(), digest_size=10).hexdigest()
            listed: list[Triple] = []
            yield from ((union, RDF.type, OWL.Class), (union, OWL.unionOf, write_list(above, union, listed)))
            yield from listed
            above = [union]
        for id, concept in hierarchy.concepts.items():
            term = self.concepts[id]
            yield term, RDF.type, OWL.Class
            yield term, RDFS.label, literal(concept.label)
            for parent in above if concept.parent is None else [self.concepts[concept.parent]]:
                yield term, RDFS.subClassOf, parent
            yield term, SORTAL.size, literal(int(concept.size))
            if concept.named_by:
                yield term, SORTAL.namedBy, literal(concept.named_by)
                yield term, RDFS.comment, literal(concept.comment)
            yield term, SORTAL.natural, literal(bool(concept.natural))
        for id, (label, successor) in hierarchy.retired.items():
            term = self.concepts[id]
            yield term, RDF.type, OWL.Class
            yield term, RDFS.label, literal(label)
            yield term, OWL.deprecated, _TRUE
            if successor is not None:
                yield term, DCTERMS.isReplacedBy, self.concepts[successor]
        for id, feature_type in hierarchy.feature_types.items():
            term = self.feature_type(id)
            yield term, RDF.type, OWL.Class
            yield term, RDFS.label, literal(feature_type.label)
            yield term, RDFS.subClassOf, SORTAL.FeatureType

    def ties(self, concept: Concept) -> Iterator[Triple]:
        for id in concept.feature_types:
            yield from restriction(self.concepts[concept.id], SORTAL.hasFeatureType, self.feature_type(id))

    def places(self, name: str, places: Iterable[Member]) -> Iterator[Triple]:
        term = self.member(name)
        if self.members_are_classes:
            yield term, RDF.type, OWL.Class
            yield term, RDFS.label, literal(name)
        for place in places:
            yield (
                term,
                RDFS.subClassOf if self.members_are_classes else RDF.type,
                self.concepts[place.concept],
            )


class HierarchyWriter(Axioms):
    """The graphs of a stored hierarchy: its tree, each concept's evidence, and batches of members."""

    def tree(self, hierarchy: Hierarchy, above: Iterable[str]) -> Iterator[Triple]:
        yield "<>", RDF.type, SORTAL.Hierarchy
        yield "<>", SORTAL.learner, literal(self.learner)
        yield from self.classes(hierarchy, above)
        for position, (id, concept) in enumerate(hierarchy.concepts.items(), 1):
            term = self.concepts[id]
            yield term, RDF.type, SORTAL.Concept
            yield term, SORTAL.hierarchy, "<>"
            yield term, SORTAL.position, literal(position)
            yield term, SORTAL.cohesiveness, double(concept.cohesiveness)
            if concept.generalization is not None:
                yield term, SORTAL.generalization, f"</generalization/{segment(id)}>"
        for id, feature_type in hierarchy.feature_types.items():
            words = ([(SORTAL.text, literal(w)), (SORTAL.weight, double(x))] for w, x in feature_type.words)
            yield from _listed(self.feature_type(id), SORTAL.word, f"word/{segment(id)}", words)

    def evidence(self, concept: Concept) -> Iterator[Triple]:
        def statement(evidence: Evidence) -> list[tuple[str, str]]:
            return [
                (SORTAL.text, literal(str(evidence.text))),
                *[(SORTAL.statement, literal(s.to_json())) for s in [evidence.statement] if s],
                (SORTAL.probability, double(evidence.probability)),
                (SORTAL.elsewhere, double(evidence.elsewhere)),
            ]

        def definition(found: Definition) -> list[tuple[str, str]]:
            return [
                (SORTAL.conditions, literal(json.dumps(found.conditions, ensure_ascii=False))),
                (SORTAL.precision, double(found.precision)),
                (SORTAL.recall, double(found.recall)),
            ]

        def member(name: str, lacks: Iterable[str] = ()) -> list[tuple[str, str]]:
            missing = [(SORTAL.lacks, literal(str(text))) for text in lacks]
            return [(SORTAL.member, self.member(name)), (SORTAL.name, literal(name)), *missing]

        lists: dict[str, Iterable[list[tuple[str, str]]]] = {
            "defining": map(statement, concept.defining),
            "distinguishing": map(statement, concept.distinguishing),
            "ground": map(statement, concept.grounds),
            "definition": map(definition, concept.definitions),
            "typical": map(member, concept.typical),
            "exception": (member(*outlier) for outlier in concept.exceptions),
            "example": ([(SORTAL.text, literal(text))] for text in concept.examples),
            "tie": (
                [(SORTAL.featureType, self.feature_type(id)), (SORTAL.strength, double(strength))]
                for id, strength in concept.feature_types.items()
            ),
        }
        for name, items in lists.items():
            yield from _listed(self.concepts[concept.id], getattr(SORTAL, name), name, items)
        yield from self.ties(concept)

    def members(self, hierarchy: Hierarchy, names: Iterable[str]) -> str:
        """As text, since there may be millions."""
        lines, concepts = [], self.concepts
        is_a, member, concept, typicality = RDF.type, SORTAL.member, SORTAL.concept, SORTAL.typicality
        for name in names:
            term, places = self.member(name), hierarchy.places(name)
            if self.members_are_classes or places[1:]:
                lines.append(join(self.places(name, places)))
            else:
                lines.append(f"{term}\t{is_a}\t{concepts[places[0].concept]}\n")
            for position, (id, similarity) in enumerate(places, 1):
                node = f"</{segment(name)}/{position}>"
                lines.append(
                    f"{node}\t{member}\t{term}\n{node}\t{concept}\t{concepts[id]}\n"
                    f"{node}\t{typicality}\t{double(similarity)}\n"
                )
        return "".join(lines)


def _listed(
    subject: str, predicate: str, path: str, items: Iterable[list[tuple[str, str]]]
) -> Iterator[Triple]:
    for position, item in enumerate(items, 1):
        node = f"</{path}/{position}>"
        yield subject, predicate, node
        yield node, SORTAL.position, literal(position)
        for property, value in item:
            yield node, property, value


class HierarchyReader:
    def __init__(self, learner: str, iris: Iris):
        self.learner, self.iris = learner, iris
        self._ids = Memo(lambda term: iris.concept_id(learner, term))

    def tree(self, text: str) -> Hierarchy:
        """The concepts, without evidence, generalizations or members."""
        about = descriptions(text)
        hierarchy = Hierarchy(self.learner, {}, {})
        terms = {term for term, said in about.items() if SORTAL.Concept in said[RDF.type]}
        for term in sorted(terms, key=lambda term: _number(about[term], SORTAL.position)):
            said, id = about[term], self._ids[term]
            hierarchy.concepts[id] = Concept(
                id,
                next((self._ids[parent] for parent in said[RDFS.subClassOf] if parent in terms), None),
                int(_number(said, SORTAL.size)),
                _number(said, SORTAL.cohesiveness),
                said[SORTAL.natural] == [_TRUE],
                _text(said, RDFS.label),
                named_by="".join(map(spelling, said[SORTAL.namedBy])),
                comment="".join(map(spelling, said[RDFS.comment])),
            )
        for term, said in about.items():
            if said[OWL.deprecated]:
                successor = next((self._ids[other] for other in said[DCTERMS.isReplacedBy]), None)
                hierarchy.retired[self._ids[term]] = _text(said, RDFS.label), successor
            elif SORTAL.FeatureType in said[RDFS.subClassOf]:
                words = _items(about, term, SORTAL.word)
                hierarchy.feature_types[self.iris.entity_id("feature-type", term)] = FeatureType(
                    _text(said, RDFS.label),
                    tuple((_text(word, SORTAL.text), _number(word, SORTAL.weight)) for word in words),
                )
        return hierarchy

    def add_evidence(self, concept: Concept, text: str) -> None:
        about, term = descriptions(text), self.iris.concept(self.learner, concept.id)
        concept.defining, concept.distinguishing, concept.grounds = (
            tuple(
                Evidence(_phrase(i), _number(i, SORTAL.probability), _number(i, SORTAL.elsewhere))
                for i in _items(about, term, predicate)
            )
            for predicate in (SORTAL.defining, SORTAL.distinguishing, SORTAL.ground)
        )
        concept.definitions = tuple(
            Definition(
                tuple(
                    Condition(operator, Statement.of(parts))
                    for operator, parts in json.loads(_text(i, SORTAL.conditions))
                ),
                _number(i, SORTAL.precision),
                _number(i, SORTAL.recall),
            )
            for i in _items(about, term, SORTAL.definition)
        )
        # What an exception lacks is among the defining statements, no two of which read alike.
        phrases = {item.text: item.text for item in concept.defining}
        concept.typical = tuple(_text(item, SORTAL.name) for item in _items(about, term, SORTAL.typical))
        concept.exceptions = tuple(
            Outlier(
                _text(item, SORTAL.name), tuple(phrases.get(t, t) for t in map(spelling, item[SORTAL.lacks]))
            )
            for item in _items(about, term, SORTAL.exception)
        )
        concept.examples = tuple(_text(item, SORTAL.text) for item in _items(about, term, SORTAL.example))
        concept.feature_types = {
            self.iris.entity_id("feature-type", item[SORTAL.featureType][0]): _number(item, SORTAL.strength)
            for item in _items(about, term, SORTAL.tie)
        }

    def members(self, text: str) -> tuple[dict[str, Member], dict[str, tuple[Member, ...]]]:
        """Each member's main place, and any others."""
        found = _PLACE.findall(text)
        if len(found) != text.count(f"\t{SORTAL.typicality}\t"):
            # The lines have been reordered, by another tool or by an older revision's edits.
            lines = (line for line in text.split("\n") if f"\t{SORTAL.member}\t" not in line)
            found = _PLACE.findall("\n".join(["", *sorted(lines)]))
        main, others, ids = {}, dict[str, dict[int, Member]](), self._ids
        for name, position, term, similarity in found:
            name = unquote(name) if "%" in name else name
            if position == "1":
                main[name] = Member(ids[term], float(similarity))
            else:
                others.setdefault(name, {})[int(position)] = Member(ids[term], float(similarity))
        return main, {name: tuple(more[i] for i in sorted(more)) for name, more in others.items()}


def _text(said: Mapping[str, list[str]], predicate: str) -> str:
    return spelling(said[predicate][0])


def _phrase(said: Mapping[str, list[str]]) -> str:
    """Evidence from text has no statement, and nor has what format 1 stored."""
    text = _text(said, SORTAL.text)
    return (
        Phrase.of(Statement.of(json.loads(_text(said, SORTAL.statement))), text)
        if said[SORTAL.statement]
        else text
    )


def _number(said: Mapping[str, list[str]], predicate: str) -> float:
    return float(_text(said, predicate))


def _items(
    about: dict[str, dict[str, list[str]]], subject: str, predicate: str
) -> list[dict[str, list[str]]]:
    items = [about[node] for node in about[subject][predicate]]
    return sorted(items, key=lambda item: _number(item, SORTAL.position))
