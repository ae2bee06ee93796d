"""Generalizing cases with SAGE."""

from __future__ import annotations

from typing import Any

from sortal.api import lookup
from sortal.api.learners.learner import Learner
from sortal.api.learners.publishing import publish
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision, Store
from sortal.progress import log


def generalize(
    store: Store,
    threshold: float = 0.8,
    by: str | None = None,
    *,
    cutoff: float = 0.2,
    restart: bool = False,
    name: str | None = None,
    collection: str | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
) -> Hierarchy:
    """Run SAGE in one context, or in one for each value of the predicate `by`, and store the contexts.

    With the same settings as last time it goes on from the stored contexts, unless told to `restart`.
    """
    from sortal.reasoners.sage import triggers

    with store.reading():
        run = store.begin(LEARNER.name, name, collection)
        store.require_cases(run.collection)
        if by is not None:
            predicates = lookup.names(store, "column or predicate", store.vocabulary())
            by = triggers.TYPE if by.strip("<>") in (triggers.TYPE, "rdf:type") else predicates[by]
        settings = {"threshold": threshold, "cutoff": cutoff} | ({"by": by} if by else {})
        last, previous, changed = store.latest(run.name), None, []
        if last and not restart and (last.collection, last.parameters) == (run.collection, settings):
            previous, changes = store.hierarchy(last), store.changes(last)
            if not any(changes):
                log.info("The contexts are up to date.")
                return previous
            changed = changes.changed
            log.info(
                "Going on with {:,} new, {:,} changed and {:,} removed cases.".format(*map(len, changes))
            )
        cases = store.cases(run.collection)

    from sortal.reasoners.sage.contexts import check_settings
    from sortal.reasoners.sage.learning import learn
    from sortal.reasoners.workers import open_workers

    check_settings(threshold, cutoff)
    with open_workers(n_jobs, scheduler) as workers:
        hierarchy = learn(list(cases), by, float(threshold), float(cutoff), previous, changed, workers)
    return publish(store, LEARNER, run, hierarchy, updates=last if previous else None)


class Sage(Learner):
    name = "sage"

    def update(self, store: Store, revision: Revision, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        where: dict[str, Any] = {"name": revision.name, "collection": revision.collection}
        return generalize(store, **revision.parameters, **where, n_jobs=n_jobs, scheduler=scheduler)

    def relearn(self, store: Store, revision: Revision) -> Hierarchy:
        where: dict[str, Any] = {"name": revision.name, "collection": revision.collection}
        return generalize(store, **revision.parameters, **where, restart=True)


LEARNER = Sage()
