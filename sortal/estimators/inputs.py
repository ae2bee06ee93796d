"""What an estimator takes as `X`."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array

from sortal.cases import Case, Vocabulary, case_list
from sortal.datasets import Dataset
from sortal.errors import InputError
from sortal.kb.readers import read
from sortal.kb.readers.tables.networks import are_networks


class CaseEstimator(BaseEstimator):
    """Takes cases, a Graph, a file or a table. After a fit to a table, later ones need the same columns."""

    n_features_in_: int
    feature_names_in_: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.string = True
        return tags

    def _cases(self, X: Any, vocabulary: Vocabulary | None, cases_of: str | None = None) -> list[Case]:
        """The cases in `X`, read like the vocabulary's earlier ones. Without one, a new fit begins."""
        if vocabulary is None:
            for name in "n_features_in_", "feature_names_in_":
                self.__dict__.pop(name, None)
        if isinstance(X, Dataset):
            X = X.cases
        if hasattr(X, "__array__") and not hasattr(X, "ndim") and not hasattr(X, "columns"):
            X = np.asarray(X)
        if hasattr(X, "columns") or getattr(X, "ndim", 1) > 1:
            X = self._table(X, is_first=vocabulary is None)
        elif not (hasattr(X, "namespace_manager") or isinstance(X, str | os.PathLike) or are_networks(X)):
            items = [X] if isinstance(X, Case) else list(X.values() if isinstance(X, Mapping) else X)
            if not items or isinstance(items[0], Case):
                return case_list(items)
            X = items
            if not isinstance(X[0], dict | str | os.PathLike) and not are_networks(X):
                X = self._table(np.array(X, object), is_first=vocabulary is None)
        return case_list(
            {case.name: case for case in read(X, cases_of=cases_of, vocabulary=vocabulary).cases}
        )

    def _table(self, X: Any, is_first: bool) -> Any:
        """A table whose columns are known to be those of the fit: by name, or else by position."""
        names = list(map(str, X.columns)) if hasattr(X, "columns") else None
        if names is None:
            try:
                X = check_array(X, dtype=None, accept_sparse="csr", ensure_all_finite=False, estimator=self)
            except ValueError as error:
                raise InputError(str(error)) from None
        if is_first:
            self.n_features_in_ = X.shape[1]
            if names is not None:
                self.feature_names_in_ = np.array(names, object)
        if not hasattr(self, "n_features_in_"):
            return X
        fitted = list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None
        if names and fitted and (differing := sorted(set(names) ^ set(fitted))):
            which = "lacks the" if differing[0] in fitted else "has the unknown"
            raise InputError(f"X must have the columns of the fit, but {which} column {differing[0]!r}")
        if X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if fitted and not names:
            rows = (X.toarray() if hasattr(X, "toarray") else X).tolist()
            return [dict(zip(fitted, row, strict=True)) for row in rows]
        return X.to_numpy() if names and not fitted else X
