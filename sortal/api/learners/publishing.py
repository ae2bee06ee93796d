"""The one way that a learner's result gets into the knowledge base."""

from __future__ import annotations

from functools import partial

from sortal.api.learners.learner import Learner
from sortal.errors import InputError
from sortal.hierarchy import Decision, Hierarchy
from sortal.kb.store import Revision, Run, Store
from sortal.kb.store.decisions import put_decisions, read_decisions
from sortal.kb.terms import DEFAULT_COLLECTION
from sortal.progress import log
from sortal.reasoners.revision import review
from sortal.reasoners.revision.identity import scoped
from sortal.wording import counted


def publish(
    store: Store, learner: Learner, run: Run, hierarchy: Hierarchy, updates: Revision | None = None
) -> Hierarchy:
    """Store a result as a new revision, with the last one's ids and a person's decisions.

    `updates` is the revision that the result was made from, if it was not learned afresh.
    """
    from sortal.reasoners.revision.reapplying import reapply

    with store.writing():
        last = store.latest(run.name)
        # A review has the input and settings of the revision that it corrects.
        if updates and last and (last.as_of, last.parameters) != (updates.as_of, updates.parameters):
            raise InputError(
                f"revision {last.number} of {run.name!r} was learned while revision {updates.number} was "
                "being updated, and is kept; run `sortal update` again"
            )
        classes = store.classes(run.collection)
        previous = last and store.hierarchy(last)
        if last and previous and _is_about_others(store, last, previous, run, hierarchy):
            previous = None
        if scope := [*classes, *{run.collection} - {DEFAULT_COLLECTION}]:
            hierarchy = scoped(hierarchy, scope, previous.concepts if previous else ())
        if previous and previous.concepts and hierarchy.concepts:
            decisions = read_decisions(store, run.name)
            restructured = any(decision.action != "rename" for decision in decisions)
            cases = learner.described(store, run, hierarchy) if restructured else None
            refresh = partial(learner.refresh, store, run, before=hierarchy)
            hierarchy = reapply(hierarchy, previous, decisions, cases, refresh)
            _warn_of_conflicts(hierarchy, previous, decisions)
            if decisions:
                put_decisions(store, run.name, decisions)
        else:
            review.apply_names(hierarchy, [])
        store.add_hierarchy(hierarchy, run)
    natural = hierarchy.category_count()
    log.info(
        "Stored %s%s over %s; `sortal tree` shows them.",
        counted(len(hierarchy.concepts), "concept"),
        f", {natural:,} of them natural," if natural else "",
        counted(len(hierarchy.members), learner.member),
    )
    return hierarchy


def _is_about_others(store: Store, last: Revision, previous: Hierarchy, run: Run, new: Hierarchy) -> bool:
    """Whether a name is being used again for another collection, or for instances of another class."""
    if last.collection != run.collection:
        return True
    is_other_class = not set(store.above(last)) <= set(store.classes(run.collection))
    return is_other_class and previous.members.keys().isdisjoint(new.members)


def _warn_of_conflicts(hierarchy: Hierarchy, previous: Hierarchy, decisions: list[Decision]) -> None:
    for decision in decisions:
        if (reason := review.lapse(hierarchy, decision)) and not review.lapse(previous, decision):
            log.warning("Decision %s has lapsed: %s.", decision, reason)
    if decisions and (most := hierarchy.parameters.get("max_depth")):
        depth = max(len(list(hierarchy.lineage(id))) for id in hierarchy.concepts) - 1
        if depth > most:
            log.warning("Your decisions need %d levels, and outrank --max-depth %d.", depth, most)
