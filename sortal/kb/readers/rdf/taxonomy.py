"""An existing ontology's classes, to compare with learned ones or to take labels from."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from pyoxigraph import NamedNode, Quad

from sortal.cases import Vocabulary, local_name
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.kb.encoded import Quads
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.labels import labels
from sortal.kb.readers.rdf.terms import INSTANCE_OF, OWL, RDFS, SKOS, SUBCLASS_OF, THING, TYPE
from sortal.kb.terms import closure

_UPWARD = (TYPE, RDFS + "subClassOf", SKOS + "broader", INSTANCE_OF, SUBCLASS_OF)
_BUILT_IN = (OWL, RDFS, SKOS, "urn:sortal:vocabulary#")


def taxonomy(quads: Quads, data: Iterable[Quad], members: Mapping[str, str], learner: str) -> Hierarchy:
    """An ontology's classes above some members (name -> IRI), as a tree in which a concept's id is its IRI.

    A member is found by its IRI, by its types in `data`, or by its name as a label or the end of an IRI.
    Where there are several ways up, the one through the class with the fewest members is taken.
    """
    vocabulary, above = Vocabulary(labels=dict(labels(Graph(quads), quads.used(0)))), _upward(quads)
    known = {quad.subject.value for quad in quads if type(quad.subject) is NamedNode}.union(*above.values())
    typed = {} if above.keys() >= set(members.values()) else _upward(data)
    spelled = {_folded(words(iri)): iri for words in (local_name, vocabulary.label) for iri in sorted(above)}
    classes = {}
    for name, iri in members.items():
        direct = above.get(iri) or known & typed.get(iri, set()) or above.get(spelled.get(_folded(name), ""))
        if direct:
            classes[name] = frozenset(direct)

    @cache
    def ancestors(start: frozenset[str]) -> list[str]:
        return closure(start, lambda iri: above.get(iri, ()))

    sizes = Counter(iri for direct in classes.values() for iri in ancestors(direct))
    # A parent comes before its child in this order, which also breaks cycles.
    order = sorted(sizes, key=lambda iri: (-sizes[iri], len(ancestors(frozenset([iri]))), iri))
    ranks = {iri: rank for rank, iri in enumerate(order)}
    tree = Hierarchy(learner, {THING: Concept(THING, None, len(classes), 0.0, label="Thing")}, {})
    for iri in order:
        parents = (other for other in ancestors(frozenset([iri])) if ranks[other] < ranks[iri])
        parent = max(parents, key=ranks.__getitem__, default=THING)
        tree.concepts[iri] = Concept(iri, parent, sizes[iri], 0.0, label=vocabulary.label(iri))
    tree.members = {name: Member(max(direct, key=ranks.__getitem__), 1.0) for name, direct in classes.items()}
    _trim(tree)
    return tree


def _upward(quads: Iterable[Quad]) -> dict[str, set[str]]:
    above = defaultdict(set)
    for subject, predicate, other, _ in quads:
        named = type(subject) is NamedNode and type(other) is NamedNode
        if named and predicate.value in _UPWARD and not other.value.startswith(_BUILT_IN):
            above[subject.value].add(other.value)
    return dict(above)


def _trim(tree: Hierarchy) -> None:
    """Drop the classes that no member's path goes through, and those above the lowest that they all do."""
    held = tree.sizes(tree.members)
    top = [id for id in tree.concepts if held[id] == len(tree.members)][-1]
    tree.concepts = {
        id: c for id, c in tree.concepts.items() if id == top or 0 < held[id] < len(tree.members)
    }
    tree.root.parent = None


def _folded(name: str) -> str:
    return name.replace("_", " ").casefold()
