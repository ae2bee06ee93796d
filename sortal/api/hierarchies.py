"""Learning a hierarchy with Nearest-Merge, keeping any hierarchy up to date, and listing it."""

from __future__ import annotations

from datetime import datetime
from typing import Any, NamedTuple

from sortal.api.analogy import Analogy
from sortal.api.text import Text
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision
from sortal.progress import log


class ConceptRow(NamedTuple):
    concept: str
    parent: str | None
    label: str
    size: int
    cohesiveness: float
    natural: bool


class MemberRow(NamedTuple):
    case: str
    category: str | None
    concept: str


class RevisionRow(NamedTuple):
    revision: int
    name: str
    learner: str
    collection: str
    time: datetime


class Hierarchies(Analogy, Text):
    def cluster(
        self,
        k: int | None = None,
        *,
        method: str = "default",
        full: bool = False,
        max_depth: int | None = None,
        min_size: int = 1,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
        with_text: bool = False,
        name: str | None = None,
        collection: str | None = None,
        n_jobs: int | None = None,
        scheduler: Any = None,
    ) -> Hierarchy:
        """Learn a hierarchy with Nearest-Merge and store it. `k` fixes the number of natural categories.

        `with_text` adds to a case's facts the feature types that `categorize` found in the text about it.
        """
        run = self.store.begin("nearest-merge", name, collection)
        self.store.require_cases(run.collection)

        from sortal.reasoners.nearest_merge import learn
        from sortal.reasoners.workers import open_workers

        with open_workers(n_jobs, scheduler) as workers:
            cases = list(self.store.cases(run.collection))
            if with_text:
                cases = self._with_feature_types(cases)
            hierarchy = learn(
                cases,
                n_clusters=k,
                method=method,
                full=full,
                max_depth=max_depth,
                min_size=min_size,
                lower_bound=lower_bound,
                upper_bound=upper_bound,
                workers=workers,
            )
        if with_text:
            hierarchy.parameters["with_text"] = True
        return self._publish(hierarchy, run, cases)

    def update(
        self, hierarchy: str | int | None = None, *, n_jobs: int | None = None, scheduler: Any = None
    ) -> Hierarchy:
        """Take new, changed and removed cases, or new text, into a hierarchy without learning it anew."""
        revision = self.store.revision(hierarchy)
        updates = {
            "nearest-merge": self._update_nearest_merge,
            "sage": self._update_sage,
            "bcf": self._update_bcf,
        }
        return updates[revision.learner](revision, n_jobs=n_jobs, scheduler=scheduler)

    def tree(self, hierarchy: str | int | None = None) -> list[ConceptRow]:
        """The concepts as IRIs, each after its parent."""
        with self.store.reading():
            revision = self.store.revision(hierarchy)
            concepts, iris = self.store.tree(revision).concepts, self.store.concept_iris(revision)
        return [
            ConceptRow(iris[id], iris[c.parent], c.label, c.size, c.cohesiveness, c.natural)
            for id, c in concepts.items()
        ]

    def members(
        self, hierarchy: str | int | None = None, *, concept: str | None = None, labels: bool = False
    ) -> list[MemberRow]:
        """Each case's or term's natural category and most specific concept, or only those under `concept`.

        Concepts are IRIs, or their `labels`. A case in several of SAGE's contexts has a row for each.
        """
        with self.store.reading():
            revision = self.store.revision(hierarchy)
            top = None if concept is None else self._concept(revision, concept)
            found = self.store.tree(revision, members=True)
            iris, categories = self.store.concept_iris(revision), found.categories()
        if labels:
            iris.update({id: other.label for id, other in found.concepts.items()})
        wanted = found.concepts if top is None else found.subtree(top)
        return [
            MemberRow(name, iris[categories[place.concept]], iris[place.concept])
            for name in found.members
            for place in found.places(name)
            if place.concept in wanted
        ]

    def revisions(self) -> list[RevisionRow]:
        """Every stored hierarchy, oldest first."""
        return [
            RevisionRow(r.number, r.name, r.learner, r.collection, r.ended.replace(microsecond=0))
            for r in self.store.revisions()
        ]

    def _update_nearest_merge(self, revision: Revision, *, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        with self.store.reading():
            run = self.store.begin(revision.learner, revision.name, revision.collection)
            self.store.require_cases(run.collection)
            changes, hierarchy = self.store.changes(revision), self.store.hierarchy(revision)
            if not any(changes):
                log.info("The hierarchy is up to date.")
                return hierarchy
            cases = self._cases_as_learned(revision.parameters, run.collection)

        from sortal.reasoners.nearest_merge import update
        from sortal.reasoners.workers import open_workers

        log.info("Taking in {:,} new, {:,} changed and {:,} removed cases.".format(*map(len, changes)))
        with open_workers(n_jobs, scheduler) as workers:
            # The learner knows nothing of text.
            hierarchy.parameters.pop("with_text", None)
            hierarchy = update(hierarchy, cases, changes, workers=workers)
        hierarchy.parameters |= revision.parameters
        return self._publish(hierarchy, run)
