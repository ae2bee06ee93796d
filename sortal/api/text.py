"""Learning categories from text with BCF, and predicting from them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.api.publishing import Publishing
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision, Run
from sortal.progress import log

if TYPE_CHECKING:
    from sortal.reasoners.bcf.model import Model
    from sortal.reasoners.bcf.settings import Settings


class Prediction(NamedTuple):
    concept: str
    score: float


class Text(Publishing):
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
        run = self.store.begin("bcf", name, collection or self._only_text())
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

    def _update_bcf(self, revision: Revision, *, n_jobs: int | None, scheduler: Any) -> Hierarchy:
        run = self.store.begin("bcf", revision.name, revision.collection)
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
            # First, as reapplying a person's decisions reads it.
            self.store.put_record(f"bcf/{run.name}", model.to_bytes())
            return self._publish(hierarchy, run)
