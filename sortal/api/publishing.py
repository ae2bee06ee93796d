"""The one way that a learner's result gets into the knowledge base."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from sortal.api.review import Review
from sortal.cases import Case
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Run
from sortal.progress import log
from sortal.reasoners.revision import review
from sortal.wording import counted


class Publishing(Review):
    def _publish(self, hierarchy: Hierarchy, run: Run, cases: Sequence[Case] = ()) -> Hierarchy:
        """Store a learner's result as a new revision. `cases` are those that it read, if they are at hand."""
        with self.store.writing():
            last = self.store.latest(run.name)
            hierarchy = self._succeed(hierarchy, last and self.store.hierarchy(last), cases, run)
            self.store.add_hierarchy(hierarchy, run)
        natural = sum(concept.natural for concept in hierarchy.concepts.values())
        log.info(
            "Stored %s%s over %s; `sortal tree` shows them.",
            counted(len(hierarchy.concepts), "concept"),
            f", {natural:,} of them natural," if natural else "",
            counted(len(hierarchy.members), "term" if run.learner == "bcf" else "case"),
        )
        return hierarchy

    def _succeed(
        self, hierarchy: Hierarchy, previous: Hierarchy | None, cases: Sequence[Case], run: Run
    ) -> Hierarchy:
        """Carry the previous revision's ids and a person's decisions over to a learner's result."""
        from sortal.reasoners.revision.reapplying import succeed

        if previous is None or not previous.concepts or not hierarchy.concepts:
            review.apply_names(hierarchy, [])
            return hierarchy
        decisions = self._decisions(run.name)
        raw: Mapping[str, Case] = {}
        described = None
        if run.learner == "nearest-merge" and decisions:
            at_hand = {case.name: case for case in cases}
            raw = at_hand or self._cases_as_learned(hierarchy.parameters, run.collection)
            described = hierarchy.scheme().describe_lazily(raw)
        result = succeed(
            hierarchy, previous, decisions, described, partial(self._refresh, hierarchy, run, raw)
        )
        if decisions:
            self._keep(run.name, decisions)
        return result
