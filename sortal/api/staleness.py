"""Between a change to the data and the next `update`, a hierarchy is behind."""

from __future__ import annotations

from dataclasses import replace

from sortal.api.learners import LEARNERS
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision, Store
from sortal.progress import log


def notice(store: Store, revision: Revision) -> str:
    """What a reader should be told of a revision that is behind the data; nothing if it is not."""
    if not (missed := LEARNERS[revision.learner].missed(store, revision)):
        return ""
    if revision != store.latest(revision.name):
        return f"Revision {revision.number} is behind the data: {missed} since."
    which = "" if revision == store.find_revision() else f" --hierarchy {revision.name}"
    return (
        f"The hierarchy {revision.name!r} is behind the data: {missed}. `sortal update{which}` takes that in."
    )


def notices(store: Store) -> list[str]:
    """Those of the hierarchies in the default graph, which are each learner's latest."""
    with store.reading():
        latest = {revision.learner: revision for revision in store.revisions()}
        return [text for revision in latest.values() if (text := notice(store, revision))]


def shown(store: Store, which: str | int | None) -> Revision:
    """The revision for a command that reads one, with a warning if it is behind."""
    revision = store.revision(which)
    if text := notice(store, revision):
        log.warning("%s", text)
    return revision


def still_true(store: Store, revision: Revision, hierarchy: Hierarchy) -> Hierarchy:
    """For an export: without the members that were changed or removed, of which its axioms may be false."""
    stale = LEARNERS[revision.learner].outdated(store, revision)
    if not stale:
        return hierarchy
    concepts = {
        id: replace(
            concept,
            typical=tuple(name for name in concept.typical if name not in stale),
            exceptions=tuple(outlier for outlier in concept.exceptions if outlier.case not in stale),
        )
        for id, concept in hierarchy.concepts.items()
    }
    members = {name: member for name, member in hierarchy.members.items() if name not in stale}
    also_in = {name: others for name, others in hierarchy.also_in.items() if name not in stale}
    return replace(hierarchy, concepts=concepts, members=members, also_in=also_in)
