"""Placing new cases in a hierarchy."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.api import staleness
from sortal.api.learners import LEARNERS
from sortal.cases import Case, Vocabulary, case_list, local_name
from sortal.errors import InputError
from sortal.kb.store import Store, inputs
from sortal.progress import log

if TYPE_CHECKING:
    from sortal.reasoners.sme import Inference

# An unknown column whose name is this like that of a missing one (difflib's ratio) is taken for a slip.
_MISSPELT = 0.8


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


def classify(
    store: Store,
    *sources: Any,
    id: str | None = None,
    cases_of: str | Iterable[str] | None = None,
    depth: int | None = None,
    exclude: str | Iterable[str] = (),
    encoding: str | None = None,
    inferences: bool = True,
    hierarchy: str | int | None = None,
    n_jobs: int | None = None,
) -> list[Classification]:
    """Place new cases in a hierarchy or among SAGE's contexts, and store nothing.

    `sources` are cases, or whatever `ingest` takes. Files are by default read as they were there.
    """
    with store.reading():
        revision = staleness.shown(store, hierarchy)
        learner = LEARNERS[revision.learner]
        placer, iris = learner.placer(store, revision, n_jobs), store.concept_iris(revision)
        cases = _new_cases(
            store,
            revision.collection,
            sources,
            id=id,
            cases_of=cases_of,
            depth=depth,
            exclude=exclude,
            encoding=encoding,
        )
        cases = list(map(learner.as_learned(store, revision.parameters), cases))
        concepts, found = placer.hierarchy.concepts, []
        for case, (category, similarity, concept, _) in zip(cases, placer.place(cases), strict=True):
            if not similarity:
                found.append(Classification(case.name, None, 0.0))
                continue
            follows = tuple(placer.inferences(concept, case)) if inferences else ()
            place = concepts[category].label, iris[concept], concepts[concept].label
            found.append(Classification(case.name, iris[category], similarity, *place, follows))
    if strangers := sum(row.category is None for row in found):
        log.warning(f"{strangers:,} of the cases share nothing with what was learned, and have no category.")
    return found


def _new_cases(store: Store, collection: str, sources: Iterable[Any], **options: Any) -> list[Case]:
    from sortal.kb.readers import listed, read
    from sortal.kb.readers.facts import are_cases
    from sortal.kb.store.drafts import open_draft

    cases, rest, known = [], [], store.vocabulary()
    for one in listed(sources):
        if are_cases(one):
            cases += [one] if isinstance(one, Case) else case_list(one)
        else:
            rest.append(one)
    if rest:
        remembered, earlier = inputs.read_options(store, collection), partial(open_draft, store, collection)
        cases += read(*rest, vocabulary=known, earlier=earlier, remembered=remembered, **options).cases
    if not cases:
        raise InputError("there are no cases to classify")
    return _without_unknown(cases, known)


def _without_unknown(cases: list[Case], known: Vocabulary) -> list[Case]:
    """A column or property that no stored case has, as after `--exclude`, makes every case seem unlike."""
    new = {fact.functor for case in cases if case.anchor for fact in case.facts} - set(known)
    if not new:
        return cases
    used = {fact.functor for case in cases for fact in case.facts}
    lacking = [name for name, predicate in known.items() if predicate.datatype and name not in used]
    for name in sorted(new):
        # Left out, a misspelt header would misplace every row.
        if name == local_name(name) and (meant := get_close_matches(name, lacking, 1, _MISSPELT)):
            advice = "Correct it, or leave it out with --exclude"
            raise InputError(f"no stored case has {name!r}; did you mean {meant[0]!r}? {advice}")
    log.warning(f"No stored case has these, so they are left out: {', '.join(sorted(map(known.label, new)))}")
    return [
        replace(case, facts=tuple(fact for fact in case.facts if fact.functor not in new)) for case in cases
    ]
