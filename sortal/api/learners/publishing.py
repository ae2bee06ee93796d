"""The one way that a learner's result gets into the knowledge base."""

from __future__ import annotations

from functools import partial

from sortal.api.learners.learner import Learner
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision, Run, Store
from sortal.kb.store.decisions import put_decisions, read_decisions
from sortal.progress import log
from sortal.reasoners.revision import review
from sortal.wording import counted


def publish(
    store: Store, learner: Learner, run: Run, hierarchy: Hierarchy, updates: Revision | None = None
) -> Hierarchy:
    """Store a result as a new revision, with the last one's ids and a person's decisions.

    `updates` is the revision that the result was made from, if it was not learned afresh.
    """
    from sortal.reasoners.revision.reapplying import succeed

    with store.writing():
        last = store.latest(run.name)
        # A review has the input and settings of the revision that it corrects.
        if updates and last and (last.as_of, last.parameters) != (updates.as_of, updates.parameters):
            raise InputError(
                f"revision {last.number} of {run.name!r} was learned while revision {updates.number} was "
                "being updated, and is kept; run `sortal update` again"
            )
        previous = last and store.hierarchy(last)
        if previous and previous.concepts and hierarchy.concepts:
            decisions = read_decisions(store, run.name)
            restructured = any(decision.action != "rename" for decision in decisions)
            cases = learner.described(store, run, hierarchy) if restructured else None
            refresh = partial(learner.refresh, store, run, before=hierarchy)
            hierarchy = succeed(hierarchy, previous, decisions, cases, refresh)
            if decisions:
                put_decisions(store, run.name, decisions)
        else:
            review.apply_names(hierarchy, [])
        store.add_hierarchy(hierarchy, run)
    natural = sum(concept.natural for concept in hierarchy.concepts.values())
    log.info(
        "Stored %s%s over %s; `sortal tree` shows them.",
        counted(len(hierarchy.concepts), "concept"),
        f", {natural:,} of them natural," if natural else "",
        counted(len(hierarchy.members), learner.member),
    )
    return hierarchy
