"""BCF's stored model, and what explaining, reviewing and clustering ask of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from sortal.api.corpus import Corpus
from sortal.cases import Case, Constant, Expression, LazyCases, Predicate, Vocabulary
from sortal.errors import InputError, StoreError
from sortal.hierarchy import Hierarchy, Member
from sortal.kb.store import Revision, Run
from sortal.progress import log
from sortal.wording import counted

if TYPE_CHECKING:
    from sortal.reasoners.bcf.model import Model

T = TypeVar("T")

# A tie becomes one fact for each strength that it reaches, so that a strong one counts for more.
TIES = {"described by": 0.0, "often described by": 0.2, "mostly described by": 0.5}


class TextModels(Corpus):
    def _text_revision(self, hierarchy: str | int | None) -> Revision:
        """A hierarchy of BCF's that has its model: of each name, only the latest keeps one."""
        if hierarchy is None and self.store.find_revision("bcf") is None:
            raise InputError(
                f"nothing has been learned from text in {self.store.path}; run `sortal categorize`"
            )
        revision = self.store.revision("bcf" if hierarchy is None else hierarchy)
        if revision.learner != "bcf":
            raise InputError(f"the hierarchy {revision.name!r} was not learned from text")
        if revision != self.store.latest(revision.name):
            raise InputError(f"revision {revision.number} is superseded; use {revision.name!r}, the latest")
        return revision

    def _model(self, name: str) -> Model:
        from sortal.reasoners.bcf.model import Model

        try:
            return Model.from_bytes(self.store.record(f"bcf/{name}") or b"")
        except ValueError as error:
            raise StoreError(f"{self.store.path}: {error}; run `sortal categorize` again") from None

    def _loaded_model(self, revision: Revision) -> Model:
        return self._kept("model", revision, lambda: self._model(revision.name))

    def _kept(self, what: str, revision: Revision, make: Callable[[], T]) -> T:
        """What was made for the last revision asked about, since terms and sentences come one at a time."""
        kept = self.__dict__.setdefault("_kept_for_text", {})
        found = kept.get(what)
        if found is None or found[0] != revision:
            found = kept[what] = revision, make()
        return found[1]

    def _explain_term(
        self, revision: Revision, name: str
    ) -> tuple[Member | None, dict[str, float], list[str]]:
        """The runner-up among the categories, the term's own ties, and sentences about it."""
        from sortal.reasoners.bcf.description import runners_up, ties

        model = self._loaded_model(revision)
        if name not in model.rows:
            return None, {}, []
        tree = self._kept("tree", revision, lambda: self.store.tree(revision, members=True, state=True))
        row, others = model.rows[name], self._kept("runners-up", revision, lambda: runners_up(tree, model))
        shares = {type: share for type, share in ties(model, [row]).items() if type in tree.feature_types}
        return others.get(name), shares, model.examples[row]

    def _refresh_bcf(self, hierarchy: Hierarchy, run: Run) -> None:
        from sortal.reasoners.bcf.description import describe

        describe(hierarchy, self._model(run.name))

    def _split_terms(self, run: Run, names: Sequence[str], k: int) -> list[set[str]]:
        from sortal.reasoners.bcf.grouping import group

        model = self._model(run.name)
        rows = [model.rows[name] for name in names]
        parts: dict[int, set[str]] = {}
        for name, part in zip(
            names, group(model.vectors[rows], model.evidence[rows], k, seed=0), strict=True
        ):
            parts.setdefault(part, set()).add(name)
        return list(parts.values())

    def _reading_as_learned(self, parameters: Mapping[str, Any]) -> Callable[[Case], Case]:
        """Gives a case as a hierarchy saw it: `with_text`, with a fact for each feature type of its label."""
        if not parameters.get("with_text"):
            return lambda case: case
        from sortal.reasoners.bcf.description import feature_types, ties
        from sortal.reasoners.bcf.words import key

        model = self._loaded_model(self._text_revision(None))
        types, rows = feature_types(model), {term: row for row, term in enumerate(model.terms)}
        known = self.store.vocabulary()
        vocabulary = Vocabulary([*known.values(), *(Predicate(name, arity=2) for name in TIES)], known.labels)

        def joined(case: Case) -> Case:
            row = rows.get(key(case.vocabulary.label(case.name)))
            facts = [
                Expression((relation, case.anchor or "text", Constant(types[type].label)))
                for type, strength in ({} if row is None else ties(model, [row])).items()
                for relation, least in TIES.items()
                if strength >= least
            ]
            return replace(case, facts=(*case.facts, *facts), vocabulary=vocabulary)

        return joined

    def _cases_as_learned(self, parameters: Mapping[str, Any], collection: str) -> Mapping[str, Case]:
        cases, as_learned = self.store.lazy_cases(collection), self._reading_as_learned(parameters)
        return LazyCases(cases, lambda name: as_learned(cases[name]))

    def _with_feature_types(self, cases: Sequence[Case]) -> list[Case]:
        joined = list(map(self._reading_as_learned({"with_text": True}), cases))
        described = sum(len(new.facts) > len(old.facts) for new, old in zip(joined, cases, strict=True))
        if not described:
            raise InputError("no case has a label that is one of the terms of `sortal categorize`")
        log.info("Feature types join the facts of %s.", counted(described, "case"))
        return joined
