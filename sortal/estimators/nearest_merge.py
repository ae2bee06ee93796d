"""Nearest-Merge as a scikit-learn clusterer."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sortal.errors import InputError
from sortal.estimators.inputs import CaseEstimator
from sortal.reasoners.nearest_merge.learning import learn_tree
from sortal.reasoners.nearest_merge.placing import placer
from sortal.reasoners.nearest_merge.settings import Settings
from sortal.reasoners.workers import open_workers


class NearestMerge(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, CaseEstimator):
    """Learns a hierarchy of concepts from cases, a DataFrame, an array or an rdflib Graph.

    The parameters are those of `sortal cluster`; `cases_of` is the class of a Graph's cases, and
    `scheduler` a Dask address or `Client`. After `fit`:

    - `labels_` has each case's natural category, as an index into `categories_`;
    - `hierarchy_` has all the concepts, with labels, generalizations and evidence;
    - `linkage_` is the whole tree of merges as a SciPy linkage matrix;
    - `names_` are the cases' names, in the order of `labels_`.

    >>> model = NearestMerge().fit([[1.0, 5.5], [1.5, 5.0], [9.0, 0.5], [9.5, 0.0]])
    >>> len(model.categories_), bool(model.predict([[9.2, 0.2]])[0] == model.labels_[3])
    (2, True)
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "default",
        full: bool = False,
        max_depth: int | None = None,
        min_size: int = 1,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
        cases_of: str | None = None,
        n_jobs: int | None = None,
        scheduler: Any = None,
    ):
        self.n_clusters, self.method, self.full = n_clusters, method, full
        self.max_depth, self.min_size = max_depth, min_size
        self.lower_bound, self.upper_bound = lower_bound, upper_bound
        self.cases_of, self.n_jobs, self.scheduler = cases_of, n_jobs, scheduler

    def fit(self, X: Any, y: Any = None, *, examples: Any = None) -> Self:
        """`y` is ignored. Each label in `examples` becomes a natural category of that name.

        They map some cases' names or positions to labels, or else give a label or None for each case.
        """
        settings = Settings(**{name: getattr(self, name) for name in Settings.__dataclass_fields__})
        cases = self._cases(X, None, self.cases_of)
        self.names_ = [case.name for case in cases]
        if len(set(self.names_)) < len(cases):
            self.names_ = [f"{name} ({position})" for position, name in enumerate(self.names_)]
        with open_workers(self.n_jobs, self.scheduler) as workers:
            named = dict(zip(self.names_, cases, strict=True))
            self.hierarchy_, tree, leaves, _ = learn_tree(
                named, settings, None, workers, self._examples(examples), linkage=True
            )
        self.categories_ = [concept for concept in self.hierarchy_.concepts.values() if concept.natural]
        self.n_clusters_ = self._n_features_out = len(self.categories_)
        self.labels_ = self._labels([self.hierarchy_.members[name].concept for name in self.names_])
        self.linkage_ = tree.linkage(leaves)
        self._vocabulary = cases[0].vocabulary
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        """The natural category under whose generalization each case is most probable."""
        check_is_fitted(self, "labels_")
        cases = self._cases(X, self._vocabulary, self.cases_of)
        with open_workers(self.n_jobs, self.scheduler) as workers:
            return self._labels([p.category for p in placer(self.hierarchy_, workers=workers).place(cases)])

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Each case's similarity (NSIM) to each of `categories_`, from 0 to 1."""
        check_is_fitted(self, "labels_")
        cases = self._cases(X, self._vocabulary, self.cases_of)
        with open_workers(self.n_jobs, self.scheduler) as workers:
            return placer(self.hierarchy_, workers=workers).similarities(cases)

    def _examples(self, examples: Any) -> dict[str, str]:
        if examples is None:
            return {}
        if not hasattr(examples, "items"):
            if len(examples := list(examples)) != len(self.names_):
                raise InputError(f"there are {len(self.names_):,} cases, but {len(examples):,} labels")
            examples = dict(enumerate(examples))
        names: dict[Any, str] = dict(enumerate(self.names_))
        # A NaN, which is how pandas says that there is no label, differs from itself.
        return {
            names.get(key, str(key)): str(label)
            for key, label in examples.items()
            if label is not None and label == label
        }

    def _labels(self, concepts: list[str]) -> NDArray[np.int64]:
        numbers = {category.id: number for number, category in enumerate(self.categories_)}
        categories = self.hierarchy_.categories()
        return np.array([numbers[str(categories[id])] for id in concepts], np.int64)
