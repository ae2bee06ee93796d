"""A person's review of a hierarchy, which outlives updates and rebuilds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from sortal.api import lookup
from sortal.api.learners import LEARNERS
from sortal.api.round_trip import Edited
from sortal.errors import InputError, UnknownNameError
from sortal.hierarchy import Decision, Hierarchy
from sortal.kb.store import Revision, Store, inputs
from sortal.kb.store.decisions import put_decisions, read_decisions
from sortal.progress import log
from sortal.reasoners.revision import review
from sortal.reasoners.revision.identity import keep_labels, retire
from sortal.wording import counted


class DecisionRow(NamedTuple):
    """A decision that is not `active` has lapsed, for this `reason`."""

    decision: int
    action: str
    summary: str
    active: bool
    reason: str = ""


@dataclass
class _Draft:
    """A hierarchy under review, and the decisions that go with it."""

    revision: Revision
    hierarchy: Hierarchy
    decisions: list[Decision]


def rename(store: Store, concept: str, label: str, *, hierarchy: str | int | None = None) -> DecisionRow:
    """Give a concept a label of your own."""
    with _drafting(store, hierarchy) as draft:
        _rename(draft, {lookup.concept(store, draft.revision, concept): label})
    return _row(draft.decisions[-1], draft.hierarchy)


def rename_from(
    store: Store, path: str | os.PathLike[str], *, hierarchy: str | int | None = None
) -> list[DecisionRow]:
    """Take the labels that were edited in an exported ontology or thesaurus, and what was moved in it."""
    file = Edited(store, Path(path))
    with _drafting(store, hierarchy or file.hierarchy()) as draft:
        edits, earlier = file.edits(draft.revision, draft.hierarchy), len(draft.decisions)
        if file.is_thesaurus:
            log.info(
                "%s: a thesaurus's definitions and notes are not taken, so no export will overwrite it.", path
            )
        if edits.untaken or file.is_thesaurus:
            inputs.protect(store, [Path(path)])
        _rename(draft, edits.labels)
        if edits.parents or edits.homes:
            LEARNERS[draft.revision.learner].check_editable(store, draft.revision, "move")
            tree = draft.hierarchy
            moves: list[tuple[Any, Any, str]] = [
                (review.move_concept, *move) for move in edits.parents.items()
            ]
            moves += [(review.move_cases, names, id) for id, names in edits.homes.items()]
            for apply, what, target in moves:
                # A move can leave a concept with nothing of its own, and then it is gone.
                if target not in tree.concepts or (isinstance(what, str) and what not in tree.concepts):
                    raise InputError(
                        f"{path}: some of its moves leave others without a class; make fewer at once"
                    )
                try:
                    tree, decision = apply(tree, what, target)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from None
                draft.decisions.append(decision)
            _restructure(store, draft, tree)
    moved = len(edits.parents) + sum(map(len, edits.homes.values()))
    log.info(
        "Took %s and %s from %s.", counted(len(edits.labels), "edited label"), counted(moved, "move"), path
    )
    return [_row(decision, draft.hierarchy) for decision in draft.decisions[earlier:]]


def take_names(store: Store, hierarchy: str, answers: Mapping[str, tuple[str, str]], model: str) -> set[str]:
    """Give concepts (by id) a language model's names and definitions. Returns those that took them."""
    with _drafting(store, hierarchy) as draft:
        tree, taken = draft.hierarchy, set()
        personal = {d.label for d in draft.decisions if d.action == "rename" and not d.model}
        for id, (label, comment) in answers.items():
            others = {concept.label.casefold() for concept in tree.concepts.values() if concept.id != id}
            if (
                id in tree.concepts
                and tree.concepts[id].label not in personal
                and label.casefold() not in others
            ):
                [decision] = review.rename(tree, {id: label}, draft.decisions)
                decision.summary += f", by the model {model}"
                decision.model, decision.comment = model, comment
                draft.decisions = [d for d in draft.decisions if not (d.model and id in d.concepts)] + [
                    decision
                ]
                tree.concepts[id].label = label
                taken.add(id)
        review.apply_names(tree, draft.decisions)
    return taken


def split(
    store: Store, concept: str, k: int = 2, *, cases: Iterable[str] = (), hierarchy: str | int | None = None
) -> DecisionRow:
    """Divide a concept into `k` learned parts, or into the given `cases` and the rest."""
    with _drafting(store, hierarchy, "split") as draft:
        id = lookup.concept(store, draft.revision, concept)
        members = lookup.names(store, "member", draft.hierarchy.members)
        part = {members.find(name) or name for name in ([cases] if isinstance(cases, str) else cases)}
        parts = review.parts(draft.hierarchy, id, part) if part else _learn_parts(store, draft, id, k)
        _decide(store, draft, *review.split(draft.hierarchy, id, parts))
    return _row(draft.decisions[-1], draft.hierarchy)


def merge(store: Store, concept: str, *others: str, hierarchy: str | int | None = None) -> DecisionRow:
    """Make concepts one. The first keeps its IRI and its place, and the others are retired."""
    with _drafting(store, hierarchy, "merge") as draft:
        ids = [lookup.concept(store, draft.revision, name) for name in (concept, *others)]
        _decide(store, draft, *review.merge(draft.hierarchy, ids))
    return _row(draft.decisions[-1], draft.hierarchy)


def move(
    store: Store, name: str | Iterable[str], concept: str, *, hierarchy: str | int | None = None
) -> DecisionRow:
    """Put one or more cases or terms into a concept, or one concept under another."""
    names = [name] if isinstance(name, str) else list(name)
    if not names:
        raise InputError("name a case or a concept to move")
    with _drafting(store, hierarchy, "move") as draft:
        tree, target = draft.hierarchy, lookup.concept(store, draft.revision, concept)
        is_one = len(names) == 1 and names[0] not in tree.members
        if is_one and (id := lookup.concept_or_none(store, draft.revision, names[0])):
            _decide(store, draft, *review.move_concept(tree, id, target))
        else:
            full = (
                one if one in tree.members else lookup.member(store, draft.revision, one) for one in names
            )
            _decide(store, draft, *review.move_cases(tree, list(dict.fromkeys(full)), target))
    return _row(draft.decisions[-1], draft.hierarchy)


def decisions(store: Store, hierarchy: str | int | None = None) -> list[DecisionRow]:
    """The decisions made about a hierarchy, oldest first."""
    with store.reading():
        revision = store.revision(store.revision(hierarchy).name)
        tree = store.tree(revision, members=True)
        made = read_decisions(store, revision.name)
        return [_row(decision, tree, made[n + 1 :]) for n, decision in enumerate(made)]


def undo(store: Store, decision: int | None = None, *, hierarchy: str | int | None = None) -> DecisionRow:
    """Take back the decision with this number, or the last one."""
    with _drafting(store, hierarchy) as draft:
        found = [d for d in draft.decisions if decision in (None, d.number)]
        if not found:
            which = "to undo" if decision is None else f"{decision}; `sortal decisions` lists them"
            raise UnknownNameError(f"there is no decision {which}")
        latest = [d for d in draft.decisions if d.revision == draft.revision.number]
        earlier = store.revisions(draft.revision.name)[:-1]
        draft.decisions.remove(undone := found[-1])
        if undone.action == "rename":
            review.unname(draft.hierarchy, undone, draft.decisions)
        elif earlier and latest == [undone]:
            # Nothing else has happened since, so the revision before is exactly what is wanted.
            retire(restored := store.hierarchy(earlier[-1]), draft.hierarchy)
            draft.hierarchy = restored
        else:
            LEARNERS[draft.revision.learner].check_editable(store, draft.revision, "undo")
            _restructure(store, draft, review.undo(draft.hierarchy, undone))
    return DecisionRow(undone.number, undone.action, undone.summary, False, "undone")


@contextmanager
def _drafting(store: Store, hierarchy: str | int | None, restructuring: str = "") -> Iterator[_Draft]:
    """Whatever is decided inside becomes one new revision."""
    store.revision(hierarchy)  # A write would make the file if it were missing.
    with store.writing():
        revision = lookup.latest(store, hierarchy)
        if restructuring:
            LEARNERS[revision.learner].check_editable(store, revision, restructuring)
        before = read_decisions(store, revision.name)
        draft = _Draft(revision, store.hierarchy(revision), list(before))
        yield draft
        if draft.decisions != before:
            stored = store.add_hierarchy(draft.hierarchy, revision.run)
            for decision in draft.decisions:
                decision.revision = decision.revision or stored.number
            put_decisions(store, revision.name, draft.decisions)


def _rename(draft: _Draft, labels: Mapping[str, str]) -> None:
    draft.decisions += review.rename(draft.hierarchy, labels, draft.decisions)
    review.apply_names(draft.hierarchy, draft.decisions)


def _decide(store: Store, draft: _Draft, edited: Hierarchy, decision: Decision) -> None:
    draft.decisions.append(decision)
    _restructure(store, draft, edited)


def _restructure(store: Store, draft: _Draft, edited: Hierarchy) -> None:
    before, run = draft.hierarchy, draft.revision.run
    LEARNERS[run.learner].refresh(store, run, edited, before)
    draft.hierarchy = edited
    keep_labels(draft.hierarchy, before, before.concepts)
    review.apply_names(draft.hierarchy, draft.decisions, learned=True)


def _learn_parts(store: Store, draft: _Draft, id: str, k: int) -> list[set[str]]:
    tree, run = draft.hierarchy, draft.revision.run
    names, label = tree.extension(id), tree.concepts[id].label
    if tree.categories()[id] is None:
        raise InputError(f"{label!r} is divided into natural categories already; split one of those")
    if not 2 <= k <= len(names):
        raise InputError(f"cannot split {label!r}, of size {len(names):,}, into {k} parts")
    parts = LEARNERS[run.learner].split(store, run, tree, names, k)
    if len(parts) < 2:
        raise InputError(f"the members of {label!r} are all alike; name those to split off with --case")
    return parts


def _row(decision: Decision, hierarchy: Hierarchy, later: Sequence[Decision] = ()) -> DecisionRow:
    reason = review.lapse(hierarchy, decision, later)
    return DecisionRow(decision.number, decision.action, decision.summary, not reason, reason)
