"""Retrieval with MAC/FAC, generalization with SAGE, and placing new cases."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.api.publishing import Publishing
from sortal.cases import Case, Vocabulary
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision
from sortal.kb.store.sources import source_quads
from sortal.progress import log

if TYPE_CHECKING:
    from sortal.reasoners.macfac.library import Content, Reminding
    from sortal.reasoners.placement import Placer
    from sortal.reasoners.sme import Inference


class Classification(NamedTuple):
    """A case's natural category or context, and its most specific concept, as IRIs and labels.

    A case that shares nothing with any of them has None for each.
    """

    case: str
    category: str | None
    similarity: float
    label: str | None = None
    concept: str | None = None
    concept_label: str | None = None
    inferences: tuple[Inference, ...] = ()


class Analogy(Publishing):
    def retrieve(
        self, case: str, top: int = 3, *, content: Content = "structure", collection: str | None = None
    ) -> list[Reminding]:
        """The other stored cases that are most like this one, best first."""
        with self.store.reading():
            scope = self.store.collection(collection)
            case = self._case(case, scope).name  # A slip is told before anything slow is loaded.

            from sortal.api.library import StoredLibrary

            return StoredLibrary(self.store, scope, self._scheme(scope), content).retrieve(case, top)

    def generalize(
        self,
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

        with self.store.reading():
            run = self.store.begin("sage", name, collection)
            self.store.require_cases(run.collection)
            by = by if by is None else triggers.resolve(by, self.store.vocabulary())
            settings = {"threshold": threshold, "cutoff": cutoff} | ({"by": by} if by else {})
            last, previous, changed = self.store.latest(run.name), None, []
            if last and not restart and (last.collection, last.parameters) == (run.collection, settings):
                previous, changes = self.store.hierarchy(last), self.store.changes(last)
                if not any(changes):
                    log.info("The contexts are up to date.")
                    return previous
                changed = changes.changed
                log.info(
                    "Going on with {:,} new, {:,} changed and {:,} removed cases.".format(*map(len, changes))
                )
            cases = self.store.cases(run.collection)

        from sortal.reasoners.sage.contexts import check_settings
        from sortal.reasoners.sage.learning import learn
        from sortal.reasoners.workers import open_workers

        check_settings(threshold, cutoff)
        with open_workers(n_jobs, scheduler) as workers:
            hierarchy = learn(list(cases), by, float(threshold), float(cutoff), previous, changed, workers)
        return self._publish(hierarchy, run)

    def classify(
        self,
        *sources: Any,
        id: str | None = None,
        cases_of: str | None = None,
        depth: int | None = None,
        exclude: str | Iterable[str] = (),
        inferences: bool = True,
        hierarchy: str | int | None = None,
        n_jobs: int | None = None,
    ) -> list[Classification]:
        """Place new cases in a hierarchy or among SAGE's contexts, and store nothing.

        `sources` are cases, or whatever `ingest` takes. Files are by default read as they were there.
        """
        with self.store.reading():
            revision = self.store.revision(hierarchy)
            if revision.learner == "bcf":
                raise InputError(
                    f"{revision.name!r} was learned from text: use `predict`, or choose another --hierarchy"
                )
            cases = self._new_cases(revision, sources, id=id, cases_of=cases_of, depth=depth, exclude=exclude)
            placer, iris = self._placer(revision, n_jobs), self.store.concept_iris(revision)
            concepts, found = placer.hierarchy.concepts, []
            for case, (category, similarity, concept, _) in zip(cases, placer.place(cases), strict=True):
                if not similarity:
                    found.append(Classification(case.name, None, 0.0))
                    continue
                follows = tuple(placer.inferences(concept, case)) if inferences else ()
                place = concepts[category].label, iris[concept], concepts[concept].label
                found.append(Classification(case.name, iris[category], similarity, *place, follows))
        if strangers := sum(row.category is None for row in found):
            log.warning(
                f"{strangers:,} of the cases share nothing with what was learned, and have no category."
            )
        return found

    def _update_sage(self, revision: Revision, *, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        where: dict[str, Any] = {"name": revision.name, "collection": revision.collection}
        return self.generalize(**revision.parameters, **where, n_jobs=n_jobs, scheduler=scheduler)

    def _new_cases(self, revision: Revision, sources: tuple[Any, ...], **options: Any) -> list[Case]:
        from sortal.kb.readers import read

        listed = [one for source in sources for one in _unpacked(source)]
        cases = [one for one in listed if isinstance(one, Case)]
        rest = [one for one in listed if not isinstance(one, Case)]
        if rest:
            habits, earlier = self._habits(revision.collection), source_quads(self.store, revision.collection)
            known = self.store.vocabulary()
            cases += read(*rest, vocabulary=known, earlier=earlier, habits=habits, **options).cases
        if not cases:
            raise InputError("there are no cases to classify")
        as_learned = self._reading_as_learned(revision.parameters)
        return list(map(as_learned, _without_unknown(cases, self.store.vocabulary())))

    def _placer(self, revision: Revision, n_jobs: int | None = None) -> Placer:
        """Use it inside `store.reading()`: it reads generalizations as it comes to need them."""
        from sortal.api.caches import Arrays, cached
        from sortal.reasoners.compiled import CaseArrays
        from sortal.reasoners.macfac import Index
        from sortal.reasoners.placement import Exemplars, Placer
        from sortal.reasoners.workers import Threads

        store = self.store

        def load(ids: list[str]) -> Mapping[str, Case]:
            return store.generalizations(revision, ids)

        def exemplars() -> Arrays:
            if revision.learner == "sage":
                whole = store.tree(revision, members=True, state=True)
                ids, arrays, index = Placer(whole, load, store.lazy_cases(revision.collection)).exemplars
            else:
                ids, arrays, index = placer.exemplars
            return [ids, *arrays, *index]

        tree = store.tree(revision, state=True)
        placer = Placer(tree, load, workers=Threads(n_jobs))
        key = revision.number, revision.ended, store.cases_stamp(revision.collection)
        ids, *parts = cached(store.cache(), ("exemplars", revision.name), key, exemplars)
        placer.exemplars = Exemplars(ids, CaseArrays(*parts[:4]), Index(*parts[4:]))
        return placer


def _without_unknown(cases: list[Case], known: Vocabulary) -> list[Case]:
    """A column or property that no stored case has, as after `--exclude`, makes every case seem unlike."""
    new = {fact.functor for case in cases if case.anchor for fact in case.facts} - set(known)
    if not new:
        return cases
    log.warning(f"No stored case has these, so they are left out: {', '.join(sorted(map(known.label, new)))}")
    return [
        replace(case, facts=tuple(fact for fact in case.facts if fact.functor not in new)) for case in cases
    ]


def _unpacked(source: Any) -> Iterable[Any]:
    """The cases or paths in a mapping or a list. Anything else, such as a list of rows, is one source."""
    items = list(source.values()) if type(source) is dict else source
    is_many = isinstance(items, list | tuple) and all(
        isinstance(one, Case | str | os.PathLike) for one in items
    )
    return items if is_many else [source]
