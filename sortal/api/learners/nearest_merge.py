"""Learning a hierarchy of cases with Nearest-Merge."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from sortal.api import lookup
from sortal.api.learners import bcf
from sortal.api.learners.learner import Learner, unchanged
from sortal.api.learners.publishing import publish
from sortal.cases import Case
from sortal.errors import InputError, unknown
from sortal.hierarchy import Hierarchy
from sortal.kb.files import PathLike
from sortal.kb.store import Revision, Run, Store
from sortal.progress import log
from sortal.reasoners.revision import review
from sortal.reasoners.workers import Threads, open_workers

if TYPE_CHECKING:
    from sortal.reasoners.placement import Placer


def cluster(
    store: Store,
    k: int | None = None,
    *,
    method: str = "default",
    full: bool = False,
    max_depth: int | None = None,
    min_size: int = 1,
    lower_bound: float | None = None,
    upper_bound: float | None = None,
    examples: PathLike | Mapping[str, str] | None = None,
    examples_from_types: bool = False,
    with_text: bool = False,
    name: str | None = None,
    collection: str | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
) -> Hierarchy:
    """Learn a hierarchy with Nearest-Merge and store it. `k` fixes the number of natural categories.

    `examples` is a `case,label` table, or a mapping, for a few cases. Each label becomes a natural category.
    `examples_from_types` takes them from the classes that some cases already have.
    `with_text` adds to a case's facts the feature types that `categorize` found in the text about it.
    """
    run = store.begin(LEARNER.name, name, collection)
    store.require_cases(run.collection)
    given = None if examples is None else _examples(store, run.collection, examples)
    text_model = bcf.latest_model(store) if with_text else None

    from sortal.reasoners.nearest_merge import learn

    with open_workers(n_jobs, scheduler) as workers:
        cases = LEARNER.cases(store, run.collection, {"with_text": text_model})
        if text_model:
            bcf.check_feature_types(store, text_model, cases)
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
            examples=given,
            examples_from_types=examples_from_types,
        )
    if text_model:
        hierarchy.parameters["with_text"] = text_model
    if method == "default" and not (given or examples_from_types):
        _tell_support(hierarchy, k)
    return publish(store, LEARNER, run, hierarchy)


def _examples(store: Store, collection: str, source: PathLike | Mapping[str, str]) -> dict[str, str]:
    """Each example's label, by its case's full name."""
    from sortal.kb.readers import read_labels

    place = "the examples" if isinstance(source, Mapping) else str(source)
    known, found = store.case_sizes(collection), dict[str, str]()
    names = lookup.names(store, "case", known)
    given = source if isinstance(source, Mapping) else read_labels(source, is_case=names.candidates)
    for name, label in given.items():
        if (full := names.find(name)) is None:
            raise InputError(f"{place}: {unknown('case', name, known)}")
        if found.setdefault(full, str(label)) != str(label):
            raise InputError(f"{place}: {full!r} is labelled both {found[full]!r} and {label!r}")
    if not found:
        raise InputError(f"{place}: no case has a label")
    return found


def _tell_support(hierarchy: Hierarchy, k: int | None) -> None:
    """Say which numbers of categories the evidence speaks for."""
    from sortal.reasoners.nearest_merge.state import Learning

    state, count = Learning.of(hierarchy), hierarchy.category_count()
    if k and count > state.supported:
        support = f"at most {state.supported:,}" if state.supported > 1 else "no groups at all"
        log.warning("The data does not support %s categories: it shows %s.", f"{count:,}", support)
    elif state.supported == 1 and not k:
        log.warning("The data shows no groups, so the top concept is the only category. --k forces some.")
    if state.other_counts:
        log.info("The data also supports --k %s.", " or ".join(map(str, state.other_counts)))


class NearestMergeLearner(Learner):
    name, editable = "nearest-merge", True

    def update(self, store: Store, revision: Revision, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        with store.reading():
            run = store.begin(self.name, revision.name, revision.collection)
            store.require_cases(run.collection)
            changes, hierarchy = store.changes(revision), store.hierarchy(revision)
            if not any(changes):
                log.info("The hierarchy is up to date.")
                return hierarchy
            cases = self.cases(store, run.collection, revision.parameters)

        from sortal.reasoners.nearest_merge import update

        log.info("Taking in {:,} new, {:,} changed and {:,} removed cases.".format(*map(len, changes)))
        with open_workers(n_jobs, scheduler) as workers:
            # The reasoner knows nothing of text.
            hierarchy.parameters.pop("with_text", None)
            hierarchy = update(hierarchy, cases, changes, workers=workers)
        hierarchy.parameters |= revision.parameters
        return publish(store, self, run, hierarchy, updates=revision)

    def relearn(self, store: Store, revision: Revision) -> Hierarchy:
        from sortal.reasoners.nearest_merge.state import Learning

        state, known = Learning.of(store.tree(revision, state=True)), store.case_sizes(revision.collection)
        given = {name: label for label, names in state.examples.items() for name in names if name in known}
        settings: dict[str, Any] = revision.parameters | {
            "examples": given or None,
            "examples_from_types": bool(state.types and given),
        }
        k = settings.pop("n_clusters")
        return cluster(store, k, **settings, name=revision.name, collection=revision.collection)

    def refresh(self, store: Store, run: Run, edited: Hierarchy, before: Hierarchy) -> None:
        from sortal.reasoners.nearest_merge import refresh

        cases = self.cases(store, run.collection, edited.parameters)
        refresh(edited, cases, only=review.disturbed(edited, before))

    def placer(self, store: Store, revision: Revision, n_jobs: int | None = None) -> Placer:
        from sortal.reasoners.nearest_merge.placing import placer

        return placer(
            store.tree(revision, state=True), partial(store.generalizations, revision), Threads(n_jobs)
        )

    def split(self, store: Store, run: Run, tree: Hierarchy, names: list[str], k: int) -> list[set[str]]:
        from sortal.reasoners.nearest_merge import learn

        cases = self.cases(store, run.collection, tree.parameters)
        learned = learn(cases.among(names), n_clusters=k, scheme=tree.scheme())
        return [set(learned.extension(id)) for id, concept in learned.concepts.items() if concept.natural]

    def as_learned(self, store: Store, parameters: Mapping[str, Any]) -> Callable[[Case], Case]:
        model = parameters.get("with_text")
        return bcf.adding_feature_types(store, model) if model else unchanged


LEARNER = NearestMergeLearner()
