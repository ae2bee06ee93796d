"""Generalizing cases with SAGE."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from sortal.api import lookup
from sortal.api.learners.learner import Learner
from sortal.api.learners.publishing import publish
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision, Store
from sortal.progress import log
from sortal.reasoners.workers import open_workers

if TYPE_CHECKING:
    from sortal.reasoners.placement import Placer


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

    check_settings(threshold, cutoff)
    with open_workers(n_jobs, scheduler) as workers:
        hierarchy = learn(list(cases), by, float(threshold), float(cutoff), previous, changed, workers)
    return publish(store, LEARNER, run, hierarchy, updates=last if previous else None)


class SageLearner(Learner):
    name = "sage"

    def update(self, store: Store, revision: Revision, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        where: dict[str, Any] = {"name": revision.name, "collection": revision.collection}
        return generalize(store, **revision.parameters, **where, n_jobs=n_jobs, scheduler=scheduler)

    def relearn(self, store: Store, revision: Revision) -> Hierarchy:
        where: dict[str, Any] = {"name": revision.name, "collection": revision.collection}
        return generalize(store, **revision.parameters, **where, restart=True)

    def placer(self, store: Store, revision: Revision, n_jobs: int | None = None) -> Placer:
        """Its exemplars include every unassimilated case, so they are kept in the cache."""
        from sortal.kb.store.arrays import Arrays, cached
        from sortal.reasoners.compiled import CaseArrays
        from sortal.reasoners.macfac import Index
        from sortal.reasoners.placement import Exemplars, Placer

        def exemplars() -> Arrays:
            tree = store.tree(revision, members=True, state=True)
            cases = store.lazy_cases(revision.collection)
            ids, arrays, index = Placer(tree, partial(store.generalizations, revision), cases).exemplars
            return [ids, *arrays, *index]

        key = revision.number, revision.ended, store.cases_stamp(revision.collection)
        ids, *parts = cached(store.cache(), ("exemplars", revision.name), key, exemplars)
        placer = super().placer(store, revision, n_jobs)
        placer.exemplars = Exemplars(ids, CaseArrays(*parts[:4]), Index(*parts[4:]))
        return placer


LEARNER = SageLearner()
