"""Text and its terms in the knowledge base, and what BCF learns from them."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from sortal.api.base import Base, counted
from sortal.cases import Case, Constant, Expression, Predicate, Vocabulary
from sortal.errors import InputError, StoreError
from sortal.hierarchy import Hierarchy, Member
from sortal.kb.store import Revision, Run
from sortal.kb.terms import DEFAULT_COLLECTION
from sortal.progress import log, task

if TYPE_CHECKING:
    from sortal.reasoners.bcf.model import Model
    from sortal.reasoners.bcf.settings import Settings

T = TypeVar("T")

SENTENCES_IN_A_RECORD = 20_000
# A tie becomes one fact for each strength that it reaches, so that a strong one counts for more.
TIES = {"described by": 0.0, "often described by": 0.2, "mostly described by": 0.5}


class Prediction(NamedTuple):
    concept: str
    score: float


class Text(Base):
    def categorize(
        self,
        k: int | None = None,
        *,
        feature_types: int = 50,
        method: str = "default",
        seed: int = 0,
        sweeps: int | None = None,
        name: str | None = None,
        collection: str | None = None,
        n_jobs: int | None = None,
        scheduler: Any = None,
    ) -> Hierarchy:
        """Learn categories of the terms and their feature types from the text, with BCF, and store them."""
        run = self._begin("bcf", name, collection or self._only_text())
        self._require_text(run.collection)

        from sortal.reasoners.bcf.settings import Settings

        settings = Settings(method, k, feature_types, sweeps, seed, self._language(run.collection))
        return self._learn_from_text(run, settings, None, n_jobs, scheduler)

    def predict(
        self, sentence: str, top: int | None = None, *, hierarchy: str | int | None = None
    ) -> list[Prediction]:
        """The terms that a context may be about, likeliest first, each with its probability."""
        if top is not None and top < 1:
            raise InputError(f"the number of terms to show must be at least 1, not {top}")
        model = self._loaded_model(self._text_revision(hierarchy))
        return list(map(Prediction._make, model.predict(sentence, top)))

    def _ingest_text(
        self, paths: Sequence[Path], concepts: Any, collection: str, language: str | None = None
    ) -> list[Path]:
        """Add sentences and terms to a collection's. Returns the files that were read."""
        from sortal.kb.readers.text import read_sentences, read_terms, text_files
        from sortal.reasoners.bcf.words import check_language

        store, prefix = self.store, f"collection/{collection}"
        earlier = self._language(collection)
        check_language(language := (language or earlier).lower())
        if language != earlier and self._text_records(collection):
            log.warning(
                "All text of the collection is now read as %r, and no longer as %r.", language, earlier
            )
        store.put_record(f"{prefix}/language", language)
        files = text_files(paths)
        if concepts is not None:
            self._add_terms(read_terms(concepts), collection)
            if isinstance(concepts, str | os.PathLike):
                files = [file for file in files if not file.samefile(concepts)]
        sentences, total = (sentence for file in files for sentence in read_sentences(file, language)), 0
        with task("Ingesting text"):
            while batch := list(islice(sentences, SENTENCES_IN_A_RECORD)):
                content = "\n".join(batch).encode()
                store.put_record(f"{prefix}/text/{hashlib.sha256(content).hexdigest()[:24]}", content)
                total += len(batch)
        if paths:
            if not total:
                raise InputError(f"{', '.join(map(str, paths))}: there is no text")
            log.info("Ingested %s.", counted(total, "sentence"))
        return files

    def _add_terms(self, terms: list[str], collection: str) -> None:
        """A term that differs from an earlier one only in letter case takes its place."""
        record = f"collection/{collection}/terms"
        known = {term.casefold(): term for term in (*self.store.json(record, []), *terms)}
        self.store.put_record(record, sorted(known.values()))
        kept = len(known) - len(terms)
        log.info(
            "Ingested %s%s.", counted(len(terms), "term"), f", beside {kept:,} from before" if kept else ""
        )

    def _remove_terms(self, names: Iterable[str], collection: str) -> list[str]:
        """Take off the list those of the names that are terms, and return them."""
        record = f"collection/{collection}/terms"
        terms = set(self.store.json(record, []))
        if removed := sorted(terms.intersection(names)):
            self.store.put_record(record, sorted(terms.difference(removed)))
        return removed

    def _update_bcf(self, revision: Revision, *, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        run = self._begin("bcf", revision.name, revision.collection)
        self._require_text(run.collection)
        current = self.hierarchy(revision.name)
        if current.state["input"] == self._stamp(run.collection, self._terms(run.collection)):
            log.info("The hierarchy is up to date.")
            return current

        from sortal.reasoners.bcf.settings import Settings

        previous = self._model(run.name)
        settings = replace(Settings(**previous.parameters), language=self._language(run.collection))
        same_words = settings.language == previous.parameters["language"]
        return self._learn_from_text(run, settings, previous if same_words else None, n_jobs, scheduler)

    def _learn_from_text(
        self, run: Run, settings: Settings, previous: Model | None, n_jobs: int | None, scheduler: Any
    ) -> Hierarchy:
        from sortal.reasoners.bcf import learning, taxonomy
        from sortal.reasoners.workers import open_workers

        with self.store.reading():
            terms, records = self._terms(run.collection), self._text_records(run.collection)
            stamp = self._stamp(run.collection, terms)
        with open_workers(n_jobs, scheduler) as workers:
            model = learning.learn(self._sentences(records), terms, settings, workers, previous)
            hierarchy = taxonomy.hierarchy(model, workers)
        hierarchy.state["input"] = stamp
        with self.store.writing():
            # First, as upholding a person's decisions reads it.
            self.store.put_record(f"bcf/{run.name}", model.to_bytes())
            return self._publish(hierarchy, run)

    def _refresh_bcf(self, hierarchy: Hierarchy, run: Run) -> None:
        from sortal.reasoners.bcf.description import describe

        describe(hierarchy, self._model(run.name))

    def _split_terms(self, hierarchy: Hierarchy, run: Run, names: Sequence[str], k: int) -> list[set[str]]:
        from sortal.reasoners.bcf.grouping import group

        model = self._model(run.name)
        rows = [model.rows[name] for name in names]
        parts: dict[int, set[str]] = {}
        for name, part in zip(
            names, group(model.vectors[rows], model.evidence[rows], k, seed=0), strict=True
        ):
            parts.setdefault(part, set()).add(name)
        return list(parts.values())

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

    def _with_feature_types(self, cases: Sequence[Case]) -> list[Case]:
        """The cases, with a fact for each feature type of those whose labels BCF has categorized."""
        from sortal.reasoners.bcf.description import feature_types, ties
        from sortal.reasoners.bcf.words import key

        model = self._model(self._text_revision(None).name)
        types, rows = feature_types(model), {term: row for row, term in enumerate(model.terms)}
        known = self.store.vocabulary()
        vocabulary = Vocabulary([*known.values(), *(Predicate(name, arity=2) for name in TIES)], known.labels)
        joined, described = [], 0
        for case in cases:
            row = rows.get(key(known.label(case.name)))
            facts = [
                Expression((relation, case.anchor or "text", Constant(types[type].label)))
                for type, strength in ({} if row is None else ties(model, [row])).items()
                for relation, least in TIES.items()
                if strength >= least
            ]
            joined.append(replace(case, facts=(*case.facts, *facts), vocabulary=vocabulary))
            described += bool(facts)
        if not described:
            raise InputError("no case has a label that is one of the terms of `sortal categorize`")
        log.info("Feature types join the facts of %s.", counted(described, "case"))
        return joined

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

    def _loaded_model(self, revision: Revision) -> Model:
        return self._kept("model", revision, lambda: self._model(revision.name))

    def _kept(self, what: str, revision: Revision, make: Callable[[], T]) -> T:
        """What was made for the last revision asked about, since terms and sentences come one at a time."""
        kept = self.__dict__.setdefault("_kept_for_text", {})
        found = kept.get(what)
        if found is None or found[0] != revision:
            found = kept[what] = revision, make()
        return found[1]

    def _model(self, name: str) -> Model:
        from sortal.reasoners.bcf.model import Model

        try:
            return Model.from_bytes(self.store.record(f"bcf/{name}") or b"")
        except ValueError as error:
            raise StoreError(f"{self.store.path}: {error}; run `sortal categorize` again") from None

    def _terms(self, collection: str) -> list[str]:
        """The listed terms, or else the labels of the cases."""
        if listed := self.store.json(f"collection/{collection}/terms"):
            return listed
        scope = collection if collection in self.store.collections() else None
        if labels := set(map(self.store.vocabulary().label, self.store.case_sizes(scope))):
            return sorted(labels)
        raise InputError(
            "there are no terms to categorize; run `sortal ingest --concepts FILE`, or ingest cases"
        )

    def _language(self, collection: str) -> str:
        return self.store.json(f"collection/{collection}/language", "en")

    def _text_records(self, collection: str) -> list[str]:
        return self.store.record_names(f"collection/{collection}/text/")

    def _sentences(self, records: list[str]) -> Iterator[str]:
        for record in records:
            yield from (self.store.record(record) or b"").decode(errors="replace").split("\n")

    def _stamp(self, collection: str, terms: list[str]) -> str:
        """Changes whenever what BCF would read does."""
        content = repr((self._text_records(collection), terms, self._language(collection)))
        return hashlib.sha256(content.encode()).hexdigest()

    def _text_collections(self) -> list[str]:
        parts = (
            name.removeprefix("collection/").rsplit("/", 2) for name in self.store.record_names("collection/")
        )
        return sorted({part[0] for part in parts if part[1:-1] == ["text"]})

    def _only_text(self) -> str:
        """The default collection, unless just one other has text."""
        known = self._text_collections()
        return known[0] if len(known) == 1 else DEFAULT_COLLECTION

    def _require_text(self, collection: str) -> None:
        if collection not in (known := self._text_collections()):
            hint = (
                f"choose --collection {' or '.join(known)}"
                if known
                else "run `sortal ingest TEXT --concepts FILE`"
            )
            raise InputError(f"the collection {collection!r} of {self.store.path} has no text; {hint}")
