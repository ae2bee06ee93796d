"""BCF with scikit-learn's conventions."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from sortal.errors import InputError
from sortal.hierarchy import FeatureType, Hierarchy
from sortal.reasoners.bcf.description import feature_types
from sortal.reasoners.bcf.learning import learn
from sortal.reasoners.bcf.nouns import find_terms
from sortal.reasoners.bcf.settings import Settings
from sortal.reasoners.workers import open_workers


class BCF(ClusterMixin, BaseEstimator):
    """Categories of `concepts`, and feature types, learned from sentences (Frermann & Lapata 2015).

    `method` is "default", "paper", "bayescat" or "strudel". Without `n_clusters`, the default chooses the
    number of categories and the others make 40. `scheduler` is a Dask scheduler's address or a `Client`.

    Without `concepts`, they are the text's commonest nouns. After `fit`, `concepts_` lists them,
    and `labels_` has a category for each, or -1 where no sentence describes it.
    `feature_types_` has the words of each feature type, and `hierarchy_` the named tree.

    >>> sentences = ["Cats have soft fur.", "A dog has fur.", "The bus has wheels.", "Cars run on wheels."]
    >>> bcf = BCF(concepts=["cat", "dog", "bus", "car"]).fit(sentences)
    >>> bcf.labels_.tolist(), bcf.predict(["its fur is soft"]).tolist()
    ([0, 0, 1, 1], ['cat'])
    """

    def __init__(
        self,
        concepts: Iterable[str] | None = None,
        *,
        n_clusters: int | None = None,
        n_feature_types: int = 50,
        method: str = "default",
        sweeps: int | None = None,
        language: str = "en",
        random_state: Any = 0,
        n_jobs: int | None = None,
        scheduler: Any = None,
    ):
        self.concepts = concepts
        self.n_clusters = n_clusters
        self.n_feature_types = n_feature_types
        self.method = method
        self.sweeps = sweeps
        self.language = language
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.scheduler = scheduler

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Learn from the sentences `X`. `y` is ignored."""
        sentences: Iterable[str] = _strings(X, "sentences")
        if self.concepts is None:
            terms = find_terms(sentences := list(sentences), self.language)
        else:
            terms = list(_strings(self.concepts, "concepts"))
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            seed = check_random_state(seed).randint(2**31)
        settings = Settings(
            self.method, self.n_clusters, self.n_feature_types, self.sweeps, seed, self.language
        )
        with open_workers(self.n_jobs, self.scheduler) as workers:
            self.model_ = learn(sentences, terms, settings, workers, found=self.concepts is None)
        rows, numbers = self.model_.rows, dict[int, int]()
        self.concepts_ = np.array(terms, object)
        self.labels_ = np.array(
            [
                numbers.setdefault(self.model_.categories[rows[t]], len(numbers)) if t in rows else -1
                for t in terms
            ]
        )
        self.n_clusters_ = len(numbers)
        self.feature_types_: dict[str, FeatureType] = feature_types(self.model_)
        self.__dict__.pop("hierarchy_", None)
        return self

    @cached_property
    def hierarchy_(self) -> Hierarchy:
        check_is_fitted(self)
        from sortal.reasoners.bcf.taxonomy import hierarchy

        return hierarchy(self.model_)

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Sentences by concepts: the probability that each sentence is about each concept."""
        check_is_fitted(self)
        model = self.model_
        rows = np.array([model.rows.get(term, -1) for term in self.concepts_])
        scores = [
            model.scores(model.context(model.lexicon.tokens(s)))[rows] for s in _strings(X, "sentences")
        ]
        return softmax(np.where(rows >= 0, np.reshape(scores, (-1, len(rows))), -np.inf), axis=1)

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """The concept that each sentence is most likely about."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.concepts_[likeliest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _strings(items: Any, what: str) -> Iterator[str]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable) or getattr(items, "ndim", 1) != 1:
        raise InputError(f"the {what} must be a list of strings, not {type(items).__name__}")
    for number, item in enumerate(items):
        if not isinstance(item, str):
            raise InputError(f"the {what} must be strings, but item {number} is {str(item)[:60]}")
        yield str(item)
