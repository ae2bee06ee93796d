"""What a person changed in an exported ontology or thesaurus, in Protégé for instance."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Set
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.ontology.anonymity import nameless
from sortal.kb.ontology.hierarchies import Axioms
from sortal.kb.ontology.labels import LEARNED, title
from sortal.kb.ontology.skos import SKOS
from sortal.kb.store import Revision, Store
from sortal.kb.terms import DCTERMS, OWL, PREFIXES, RDF, RDFS, bare
from sortal.progress import log
from sortal.wording import counted

VERSION = "sortal tree "
# What an export says of a concept, besides its label, its classes, its comment and sortal's own annotations.
_EXPORTED = OWL.equivalentClass, OWL.deprecated, DCTERMS.isReplacedBy
_UPWARD = RDF.type, RDFS.subClassOf, SKOS.broader, DCTERMS.subject
# A thesaurus has these notes from the export, and any edit to them is not noticed.
_OF_THESAURUS = SKOS.inScheme, SKOS.topConceptOf, SKOS.definition, SKOS.scopeNote, SKOS.example


class Edits(NamedTuple):
    """By concept's id: new labels, new parents from the top down, and the members that were put in each.

    `untaken` counts the other edits, which only the file has.
    """

    labels: dict[str, str]
    parents: dict[str, str]
    homes: dict[str, list[str]]
    untaken: int = 0


def version(tree: Hierarchy) -> str:
    """An export's `owl:versionInfo`, by which its revision is found again. It depends on content alone."""
    content = [
        (c.id, c.parent, c.label, int(c.size), f"{c.cohesiveness:.3f}") for c in tree.concepts.values()
    ]
    return VERSION + blake2b(ascii(content).encode(), digest_size=8).hexdigest()


class Edited:
    """A file is compared with the revision that it was exported from, so an old one undoes no later work."""

    def __init__(self, store: Store, path: Path):
        from sortal.kb.readers.rdf.documents import read_document

        self._store, self._path = store, path
        self._labels: dict[str, list[str]] = defaultdict(list)
        self._classes: dict[str, set[str]] = defaultdict(set)
        self._versions = set()
        self._notes: dict[str, list[str]] = defaultdict(list)
        self.is_thesaurus, self._of_thesaurus = False, Counter[str]()
        for subject, predicate, value, _ in read_document(path).quads:
            about, text = getattr(subject, "value", ""), getattr(value, "value", "")
            if str(predicate) in (RDFS.label, SKOS.prefLabel):
                self._labels[about].append(text)
            elif str(value) in (SKOS.Concept, SKOS.ConceptScheme):
                self.is_thesaurus |= str(value) == SKOS.ConceptScheme
            elif str(predicate) == SKOS.narrower:
                self._classes[text].add(about)
            elif str(predicate) in _UPWARD and str(value).startswith("<"):
                self._classes[about].add(text)
            elif str(predicate) == OWL.versionInfo and text.startswith(VERSION):
                self._versions.add(text)
            elif str(predicate) not in (RDFS.subClassOf, *_EXPORTED) and not predicate.value.startswith(
                PREFIXES["sortal"]
            ):
                self._notes[about].append(text)
                self._of_thesaurus[about] += str(predicate) in _OF_THESAURUS

    def hierarchy(self) -> str:
        """The name of the hierarchy that the file says it is, or else that it has most concepts of."""
        store = self._store
        with store.reading():
            shared = []
            for name, revision in store.latest_by_name().items():
                iris = (store.concept_iri(revision, id) for id in store.tree(revision).concepts)
                shared.append((sum(iri in self._labels for iri in iris), revision.number, name))
        if not shared or not max(shared)[0]:
            raise InputError(f"{self._path} has none of the concepts of {store.path}")
        notes = {note for some in self._notes.values() for note in some}
        return max([one for one in shared if one[0] and {title(one[2]), one[2]} & notes] or shared)[2]

    def edits(self, revision: Revision, now: Hierarchy) -> Edits:
        """Those that `now`, which is the latest `revision`, does not have yet."""
        store, sources = self._store, self._sources(revision)
        axioms = Axioms(revision.learner, store.iris, store.case_terms(revision.collection))
        ids = {bare(axioms.concepts[id]): id for tree in (now, *sources) for id in tree.concepts}
        edits, unread = Edits({}, {}, defaultdict(list)), 0

        def moved(iri: str, before: set[str | None], current: str | None) -> str | None:
            nonlocal unread
            given = self._classes.get(iri, set())
            found = {ids[other] for other in given if other in ids}
            # A reasoner may have added the classes above those that were exported.
            above = {
                c.id
                for tree in sources
                for id in found & before & tree.concepts.keys()
                for c in tree.lineage(id)
            }
            new = found - before - above
            unread += len(new - now.concepts.keys()) + (bool(given) and not found and None not in before)
            new &= now.concepts.keys()
            new -= {c.id for id in new for c in now.lineage(now.concepts[id].parent)}
            if len(new) > 1:
                names = " and ".join(sorted(repr(now.concepts[id].label) for id in new))
                raise InputError(f"{self._path}: {iri} was put under both {names}; choose one")
            return next(iter(new - {current}), None)

        for iri, id in ids.items():
            had = [tree.concepts[id] for tree in sources if id in tree.concepts]
            known = {_as_exported(concept.label) for concept in had} | {nameless(id)}
            labels = [
                label for label in self._labels.get(iri, ()) if had and _as_exported(label) not in known
            ]
            if id not in now.concepts:
                unread += bool(labels)
                continue
            if labels and now.concepts[id].label not in map(_as_exported, labels):
                edits.labels[id] = min(labels)
            if had and (parent := moved(iri, {concept.parent for concept in had}, now.concepts[id].parent)):
                edits.parents[id] = parent

        def iri_of(name: str) -> str:
            term = axioms.member(name)
            return bare(term if term.startswith("<") else store.iris.mint("case", name))

        for name, member in now.members.items():
            homes: set[str | None] = {p.concept for t in sources if name in t.members for p in t.places(name)}
            if homes and (home := moved(iri_of(name), homes, member.concept)):
                edits.homes[home].append(name)
        names = {name for tree in (now, *sources) for name in tree.members}
        comments = {concept.comment for tree in sources for concept in tree.concepts.values()}
        unread += self._own_work(revision, ids.keys(), set(map(iri_of, names)), comments)
        if unread:
            log.warning(
                "%s: %s not taken, as only labels and moves among the hierarchy's present concepts can be. "
                "No export will overwrite the file.",
                self._path,
                counted(unread, "edit") + (" is" if unread == 1 else " are"),
            )
        return edits._replace(
            parents=dict(sorted(edits.parents.items(), key=lambda m: _depth(m[0], edits, now))),
            untaken=unread,
        )

    def _own_work(self, revision: Revision, concepts: Set[str], members: Set[str], comments: Set[str]) -> int:
        """How many classes and individuals were added, and how many axioms and notes to the concepts."""
        store = self._store
        known = {*concepts, *store.above(revision), *map(bare, map(store.iris.predicate, store.vocabulary()))}
        builtin = PREFIXES["owl"], PREFIXES["sortal"], store.iris.base
        count = 0
        for iri, classes in self._classes.items():
            if iri in concepts:
                own = [one for one in classes - known if not one.startswith(builtin)]
                # One that took the parent's place has been counted as a move.
                count += len(own) * (not classes.isdisjoint(concepts))
                count += sum(note not in comments for note in self._notes[iri])
                count -= self.is_thesaurus * self._of_thesaurus[iri]
            elif ":" in iri and iri not in members and iri not in known:
                count += not classes.isdisjoint(concepts)
        return count

    def _sources(self, revision: Revision) -> list[Hierarchy]:
        """The revision that was exported or, if the file does not say, all that it might have been."""
        store, revisions = self._store, self._store.revisions(revision.name)[::-1]
        if not self._versions:
            return [store.tree(one, members=True) for one in revisions]
        for one in revisions:
            if version(store.tree(one)) in self._versions:
                return [store.tree(one, members=True)]
        raise InputError(
            f"{self._path} is from a revision that {store.path} does not have, so its edits cannot be told "
            "from later changes; export again, and edit that file"
        )


def _depth(id: str | None, edits: Edits, now: Hierarchy) -> int:
    """In the edited tree. Made from the top down, no move goes under a concept that is still below it."""
    seen = set()
    while id is not None and id not in seen:
        seen.add(id)
        id = edits.parents.get(id, now.concepts[id].parent)
    return len(seen)


def _as_exported(label: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in label).split()).removesuffix(LEARNED)
