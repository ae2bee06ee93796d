"""A person's review of a hierarchy, which outlives updates and rebuilds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sortal.api.text_models import TextModels
from sortal.cases import Case
from sortal.errors import InputError, UnknownNameError
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision, Run
from sortal.progress import log
from sortal.reasoners.revision import review
from sortal.reasoners.revision.identity import keep_labels, retire
from sortal.reasoners.revision.review import Decision
from sortal.wording import counted


class DecisionRow(NamedTuple):
    """A decision is not `active` while its concept or its case is out of the hierarchy."""

    decision: int
    action: str
    summary: str
    active: bool


@dataclass
class _Draft:
    """A hierarchy under review, and the decisions that go with it."""

    revision: Revision
    hierarchy: Hierarchy
    decisions: list[Decision]


class Review(TextModels):
    def rename(self, concept: str, label: str, *, hierarchy: str | int | None = None) -> DecisionRow:
        """Give a concept a label of your own."""
        with self._drafting(hierarchy) as draft:
            self._rename(draft, {self._concept(draft.revision, concept): label})
        return _row(draft.decisions[-1], draft.hierarchy)

    def rename_from(
        self, path: str | os.PathLike[str], *, hierarchy: str | int | None = None
    ) -> list[DecisionRow]:
        """Take the labels that were edited in an exported ontology, in Protégé for instance."""
        from sortal.kb.readers.rdf.documents import read_document
        from sortal.kb.readers.rdf.taxonomy import labels_of

        saved = labels_of(read_document(Path(path)).quads)
        with self._drafting(hierarchy or self._exported(saved, path)) as draft:
            # A label that a concept has ever had is no edit: the file may be older than the hierarchy.
            trees = [self.store.tree(r).concepts for r in self.store.revisions(draft.revision.name)]
            edits = {}
            for id in draft.hierarchy.concepts:
                had = {_as_exported(tree[id].label) for tree in trees if id in tree}
                labels = saved.get(self.store.concept_iri(draft.revision, id), ())
                if new := [label for label in labels if _as_exported(label) not in had]:
                    edits[id] = min(new)
            earlier = len(draft.decisions)
            self._rename(draft, edits)
        log.info(f"Took {counted(len(edits), 'edited label')} from {path}.")
        return [_row(decision, draft.hierarchy) for decision in draft.decisions[earlier:]]

    def split(
        self, concept: str, k: int = 2, *, cases: Iterable[str] = (), hierarchy: str | int | None = None
    ) -> DecisionRow:
        """Divide a concept into `k` learned parts, or into the given `cases` and the rest."""
        with self._drafting(hierarchy, "split") as draft:
            id, part = (
                self._concept(draft.revision, concept),
                {cases} if isinstance(cases, str) else set(cases),
            )
            parts = review.parts(draft.hierarchy, id, part) if part else self._learn_parts(draft, id, k)
            self._decide(draft, *review.split(draft.hierarchy, id, parts))
        return _row(draft.decisions[-1], draft.hierarchy)

    def merge(self, concept: str, *others: str, hierarchy: str | int | None = None) -> DecisionRow:
        """Make concepts one. The first keeps its IRI and its place, and the others are retired."""
        with self._drafting(hierarchy, "merge") as draft:
            ids = [self._concept(draft.revision, name) for name in (concept, *others)]
            self._decide(draft, *review.merge(draft.hierarchy, ids))
        return _row(draft.decisions[-1], draft.hierarchy)

    def move(self, name: str, concept: str, *, hierarchy: str | int | None = None) -> DecisionRow:
        """Put a case or a term into a concept, or one concept under another."""
        with self._drafting(hierarchy, "move") as draft:
            tree, target = draft.hierarchy, self._concept(draft.revision, concept)
            id = None
            if name not in tree.members:
                with suppress(UnknownNameError):
                    id = self._concept(draft.revision, name)
            if id is None:
                self._decide(draft, *review.move_case(tree, self._member(draft.revision, name), target))
            else:
                self._decide(draft, *review.move_concept(tree, id, target))
        return _row(draft.decisions[-1], draft.hierarchy)

    def decisions(self, hierarchy: str | int | None = None) -> list[DecisionRow]:
        """The decisions made about a hierarchy, oldest first."""
        with self.store.reading():
            revision = self.store.revision(self.store.revision(hierarchy).name)
            tree = self.store.tree(revision, members=True)
            return [_row(decision, tree) for decision in self._decisions(revision.name)]

    def undo(self, decision: int | None = None, *, hierarchy: str | int | None = None) -> DecisionRow:
        """Take back the decision with this number, or the last one."""
        with self._drafting(hierarchy) as draft:
            found = [d for d in draft.decisions if decision in (None, d.number)]
            if not found:
                which = "to undo" if decision is None else f"{decision}; `sortal decisions` lists them"
                raise UnknownNameError(f"there is no decision {which}")
            draft.decisions.remove(undone := found[-1])
            if undone.action == "rename":
                review.unname(draft.hierarchy, undone, draft.decisions)
            elif undone.revision == draft.revision.number:
                earlier = self.store.revisions(draft.revision.name)[-2]
                retire(restored := self.store.hierarchy(earlier), draft.hierarchy)
                draft.hierarchy = restored
            else:
                self._require_current(draft.revision, "undo")
                self._restructure(draft, review.undo(draft.hierarchy, undone))
        return DecisionRow(undone.number, undone.action, undone.summary, False)

    @contextmanager
    def _drafting(self, hierarchy: str | int | None, restructuring: str = "") -> Iterator[_Draft]:
        """Whatever is decided inside becomes one new revision."""
        self.store.revision(hierarchy)  # A write would make the file if it were missing.
        with self.store.writing():
            revision = self.store.revision(hierarchy)
            if revision != self.store.latest(revision.name):
                raise InputError(
                    f"revision {revision.number} is superseded; review {revision.name!r}, the latest"
                )
            if restructuring:
                self._require_current(revision, restructuring)
            before = self._decisions(revision.name)
            draft = _Draft(revision, self.store.hierarchy(revision), list(before))
            yield draft
            if draft.decisions != before:
                stored = self.store.add_hierarchy(draft.hierarchy, revision.run)
                for decision in draft.decisions:
                    decision.revision = decision.revision or stored.number
                self._keep(revision.name, draft.decisions)

    def _require_current(self, revision: Revision, action: str) -> None:
        if revision.learner == "sage":
            raise InputError(
                f"cannot {action}: SAGE's contexts follow their triggers, and can only be renamed"
            )
        if revision.learner == "nearest-merge" and any(self.store.changes(revision)[1:]):
            raise InputError(
                f"cannot {action}: cases were changed or removed since; run `sortal update` first"
            )

    def _rename(self, draft: _Draft, labels: Mapping[str, str]) -> None:
        draft.decisions += review.rename(draft.hierarchy, labels, draft.decisions)
        review.apply_names(draft.hierarchy, draft.decisions)

    def _decide(self, draft: _Draft, edited: Hierarchy, decision: Decision) -> None:
        draft.decisions.append(decision)
        self._restructure(draft, edited)

    def _restructure(self, draft: _Draft, edited: Hierarchy) -> None:
        before, run = draft.hierarchy, draft.revision.run
        cases = self._cases_as_learned(before.parameters, run.collection)
        draft.hierarchy = self._refresh(before, run, cases, edited)
        keep_labels(draft.hierarchy, before, before.concepts)
        review.apply_names(draft.hierarchy, draft.decisions, learned=True)

    def _refresh(
        self, before: Hierarchy, run: Run, cases: Mapping[str, Case], edited: Hierarchy
    ) -> Hierarchy:
        if run.learner == "bcf":
            self._refresh_bcf(edited, run)
        else:
            from sortal.reasoners.nearest_merge import refresh

            refresh(edited, cases, only=review.disturbed(edited, before))
        return edited

    def _learn_parts(self, draft: _Draft, id: str, k: int) -> list[set[str]]:
        tree, run = draft.hierarchy, draft.revision.run
        names, label = tree.extension(id), tree.concepts[id].label
        if tree.categories()[id] is None:
            raise InputError(f"{label!r} is divided into natural categories already; split one of those")
        if not 2 <= k <= len(names):
            raise InputError(f"cannot split {label!r}, of size {len(names):,}, into {k} parts")
        if run.learner == "bcf":
            return self._split_terms(run, names, k)
        from sortal.reasoners.nearest_merge import learn

        cases = map(self._reading_as_learned(tree.parameters), self.store.cases(run.collection, names))
        learned = learn(cases, n_clusters=k, scheme=tree.scheme())
        parts = [set(learned.extension(id)) for id, concept in learned.concepts.items() if concept.natural]
        if len(parts) < 2:
            raise InputError(f"the members of {label!r} are all alike; name those to split off with --case")
        return parts

    def _decisions(self, name: str) -> list[Decision]:
        return [Decision(**saved) for saved in self.store.json(f"decisions/{name}", {}).get("decisions", ())]

    def _keep(self, name: str, decisions: list[Decision]) -> None:
        """The number of a decision that was undone is not given out again."""
        count = self.store.json(f"decisions/{name}", {}).get("count", 0)
        for decision in decisions:
            if not decision.number:
                decision.number = count = count + 1
        self.store.put_record(f"decisions/{name}", {"count": count, "decisions": list(map(vars, decisions))})

    def _exported(self, iris: Iterable[str], path: object) -> str:
        """The name of the hierarchy that a file is an export of."""
        latest, present = {revision.name: revision for revision in self.store.revisions()}, set(iris)
        shared = [
            (
                sum(self.store.concept_iri(r, id) in present for id in self.store.tree(r).concepts),
                r.number,
                name,
            )
            for name, r in latest.items()
        ]
        if not shared or not max(shared)[0]:
            raise InputError(f"{path} has none of the concepts of {self.store.path}")
        return max(shared)[2]


def _as_exported(label: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in label).split())


def _row(decision: Decision, hierarchy: Hierarchy) -> DecisionRow:
    present = [name in hierarchy.members for name in decision.cases] or [
        id in hierarchy.concepts for id in decision.concepts
    ]
    return DecisionRow(decision.number, decision.action, decision.summary, any(present))
