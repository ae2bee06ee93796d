"""Finding the stored case, concept, member or revision that a person names."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

from sortal.cases import Case
from sortal.errors import InputError, SupersededError, UnknownNameError, unknown
from sortal.kb.store import Revision, Store, inputs
from sortal.names import Names


def names(store: Store, what: str, known: Collection[str]) -> Names:
    """With the labels and prefixes of what was ingested."""
    return Names(what, known, store.vocabulary().label, inputs.prefixes(store))


def case(store: Store, name: str, collection: str | None) -> Case:
    try:
        return store.case(name, collection)
    except UnknownNameError:
        if (full := names(store, "case", store.case_sizes(collection)).find(name)) is None:
            raise
    return store.case(full, collection)


def concept(store: Store, revision: Revision, name: str) -> str:
    """The id of the concept with this IRI, label or id."""
    tree, iris = store.tree(revision), store.concept_iris(revision)
    ids = {iris[id]: id for id in (*tree.concepts, *tree.retired)}
    labels = {iris[id]: concept.label for id, concept in tree.concepts.items()}
    iri = Names("concept", ids, lambda iri: labels.get(iri, iri)).find(name)
    if iri is None and name.endswith("…"):
        # As `sortal tree` cuts a long label short.
        start = name[:-1]
        iri = Names("concept", labels, lambda iri: labels[iri][: len(start)] + "…").find(name)
    id = ids[iri] if iri else name
    if id in tree.concepts:
        return id
    if id in tree.retired:
        successor = tree.concepts.get(tree.successor(id) or "")
        raise InputError(
            f"the concept {name!r} is retired" + (f"; see {successor.label!r}" if successor else "")
        )
    raise unknown("concept", name, labels.values())


def member(store: Store, revision: Revision, name: str) -> str:
    """A member's full name."""
    if store.member(revision, name):
        return name
    tree = store.tree(revision, members=True, state=True)
    if (full := names(store, "member", tree.members).find(name)) is not None:
        return full
    if name in tree.state.get("unplaced", ()):
        raise InputError(f"{name!r} is in no category, as no sentence describes it")
    if names(store, "case", store.case_sizes(revision.collection)).candidates(name):
        raise InputError(f"{name!r} is not in the hierarchy yet; `sortal update` takes it in")
    raise unknown("concept or member", name, [*(c.label for c in tree.concepts.values()), *tree.members])


def concept_or_none(store: Store, revision: Revision, name: str) -> str | None:
    with suppress(UnknownNameError):
        return concept(store, revision, name)
    return None


def latest(store: Store, which: str | int | None) -> Revision:
    """The revision to build on. Building on an older one would drop what came after it."""
    revision = store.revision(which)
    if revision != store.latest(revision.name):
        raise SupersededError(f"revision {revision.number} is superseded; use {revision.name!r}, the latest")
    return revision
