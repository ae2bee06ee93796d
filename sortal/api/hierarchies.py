"""Listing, updating and comparing hierarchies, whichever learner made them."""

from __future__ import annotations

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from sortal.api import lookup, staleness
from sortal.api.learners import LEARNERS
from sortal.cases import uncollected
from sortal.errors import InputError
from sortal.hierarchy import Concept, Hierarchy, tree_html
from sortal.kb.store import Revision, Store
from sortal.kb.store.sources import source_quads
from sortal.reasoners.revision import diff as comparing
from sortal.wording import counted


class ConceptRow(NamedTuple):
    concept: str
    parent: str | None
    label: str
    size: int
    cohesiveness: float
    natural: bool


class Tree(list[ConceptRow]):
    """Concepts, each after its parent. A notebook draws them as a tree."""

    def _repr_html_(self) -> str:
        concepts = [Concept(c.concept, c.parent, c.size, c.cohesiveness, c.natural, c.label) for c in self]
        return tree_html(concepts, counted(len(self), "concept"))


class MemberRow(NamedTuple):
    """A member's natural category and most specific concept, as IRIs and then as labels."""

    case: str
    category: str | None
    concept: str
    label: str | None
    concept_label: str


class RevisionRow(NamedTuple):
    revision: int
    name: str
    learner: str
    collection: str
    time: datetime


def hierarchy(store: Store, hierarchy: str | int | None = None) -> Hierarchy:
    """The latest hierarchy, or the one of a name, a learner or a revision's number."""
    with store.reading():
        return store.hierarchy(staleness.shown(store, hierarchy))


def update(
    store: Store, hierarchy: str | int | None = None, *, n_jobs: int | None = None, scheduler: Any = None
) -> Hierarchy:
    """Take new, changed and removed cases, or new text, into a hierarchy without learning it anew."""
    revision = lookup.latest(store, hierarchy)
    return LEARNERS[revision.learner].update(store, revision, n_jobs, scheduler)


def tree(
    store: Store, hierarchy: str | int | None = None, *, concept: str | None = None, depth: int | None = None
) -> Tree:
    """The concepts as IRIs, each after its parent: all, or a `concept` and those below it, to a `depth`."""
    if depth is not None and depth < 0:
        raise InputError(f"a depth is a number of levels, not {depth}")
    with store.reading():
        revision = staleness.shown(store, hierarchy)
        concepts, iris = store.tree(revision).concepts, store.concept_iris(revision)
        top = None if concept is None else lookup.concept(store, revision, concept)
    depths: dict[str | None, int] = {} if top else {None: -1}
    for id, c in concepts.items():
        if id == top or c.parent in depths:
            depths[id] = depths.get(c.parent, -1) + 1
    return Tree(
        ConceptRow(iris[id], iris[c.parent], c.label, c.size, c.cohesiveness, c.natural)
        for id, c in concepts.items()
        if id in depths and (depth is None or depths[id] <= depth)
    )


def members(
    store: Store, hierarchy: str | int | None = None, *, concept: str | None = None, labels: bool = False
) -> list[MemberRow]:
    """Each case's or term's natural category and most specific concept, or only those under `concept`.

    With `labels`, those stand in for the IRIs too. A case in several of SAGE's contexts has a row for each.
    """
    with store.reading():
        revision = staleness.shown(store, hierarchy)
        top = None if concept is None else lookup.concept(store, revision, concept)
        found = store.tree(revision, members=True)
        iris, categories = store.concept_iris(revision), found.categories()
    words: dict[str | None, Any] = {None: None, **{id: other.label for id, other in found.concepts.items()}}
    names = words if labels else iris
    wanted = found.concepts if top is None else found.subtree(top)
    with uncollected():
        return [
            MemberRow(name, names[categories[id]], names[id], words[categories[id]], words[id])
            for name in sorted(found.members, key=_natural_order)
            for id, _ in found.places(name)
            if id in wanted
        ]


def _natural_order(name: str) -> str:
    """Row 2 comes before row 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def revisions(store: Store) -> list[RevisionRow]:
    """Every stored hierarchy, oldest first."""
    return [
        RevisionRow(r.number, r.name, r.learner, r.collection, r.ended.replace(microsecond=0))
        for r in store.revisions()
    ]


def diff(
    store: Store, old: str | int | os.PathLike[str] | None = None, new: str | int | None = None
) -> comparing.Diff:
    """What changed from `old` to `new`, each a hierarchy's name or a revision's number.

    By default `new` is the latest, and `old` is the revision before it. `old` may be an ontology's file.
    """
    with store.reading():
        revision = store.revision(new)
        tree = store.tree(revision, members=True)
        if old is None:
            earlier = [r for r in store.revisions(revision.name) if r.number < revision.number]
            if not earlier:
                raise InputError(
                    f"{revision.name!r} has no earlier revision; name a hierarchy or an ontology's file"
                )
            old = earlier[-1].number
        if isinstance(old, int) or (
            isinstance(old, str) and (store.find_revision(old) or not Path(old).suffix)
        ):
            return comparing.diff(store.tree(store.revision(old), members=True), tree)
        return comparing.diff(_ontology(store, Path(old), revision, tree), tree)


def _ontology(store: Store, path: Path, revision: Revision, tree: Hierarchy) -> Hierarchy:
    """A file's classes over a hierarchy's members, which their ingested types may place."""
    from sortal.kb.readers.rdf.documents import read_document
    from sortal.kb.readers.rdf.taxonomy import taxonomy

    quads, terms = read_document(path).quads, store.case_terms(revision.collection)
    iris = {name: terms(name).strip("<>") for name in tree.members}
    found = taxonomy(quads, source_quads(store, revision.collection), iris, tree.learner)
    if not found.members:
        raise InputError(f"{path} puts none of the hierarchy's members in a class")
    return found
