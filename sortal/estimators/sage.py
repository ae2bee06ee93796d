"""SAGE as a scikit-learn classifier."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from sortal.cases import Case, Vocabulary
from sortal.errors import InputError
from sortal.estimators.inputs import CaseEstimator
from sortal.progress import task
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.generalization import CUTOFF
from sortal.reasoners.macfac import Index, nearest
from sortal.reasoners.sage.contexts import THRESHOLD, Context, Item, check_settings
from sortal.reasoners.workers import Threads
from sortal.scheme import Scheme


class Sage(ClassifierMixin, CaseEstimator):
    """A generalization context for each class. A case is of the class that has the item most like it.

    An example joins the most similar item of its context if their NSIM reaches `threshold`, and statements
    less probable than `cutoff` are pruned. The examples of one call are taken in the order of their
    content, unless `in_order` asks for the order given, on which SAGE's result depends.

    >>> def stack(name, *pairs):
    ...     return Case.of(name, [["on", *pair] for pair in pairs])
    >>> examples = [stack("1", "ab", "bc"), stack("2", "xy", "yz"), stack("3", "ab", "ac")]
    >>> sage = Sage().fit(examples, ["tower", "tower", "bridge"])
    >>> sage.predict([stack("new", "pq", "pr")]).tolist()
    ['bridge']
    >>> [general.size for general in sage.generalizations_["tower"]], sage.unassimilated_["bridge"]
    ([2], ['3'])
    """

    _vocabulary: Vocabulary
    # For `predict`: every item of every context, and the number of its class.
    _memory: tuple[NDArray[Any], CaseArrays, Index] | None

    def __init__(
        self,
        threshold: float = THRESHOLD,
        cutoff: float = CUTOFF,
        in_order: bool = False,
        n_jobs: int | None = None,
    ):
        self.threshold, self.cutoff, self.in_order, self.n_jobs = threshold, cutoff, in_order, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` is cases, a DataFrame or an array; `y` their labels, in order or by name.

        Without `y` there is one context, called "all".
        """
        self.__dict__.pop("classes_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None) -> Self:
        """Go on with more examples, of old classes or new. Numbers keep the first call's ranges."""
        check_settings(self.threshold, self.cutoff)
        is_first = not hasattr(self, "classes_")
        cases = self._cases(X, None if is_first else self._vocabulary)
        labels = _labels(cases, y)
        if is_first:
            if not cases:
                raise InputError("there are no cases to learn from")
            self._encoder, self._contexts = Encoder(Scheme.of(cases)), dict[Any, Context]()
        earlier = getattr(self, "classes_", np.empty(0)).tolist()
        try:
            known = np.array(sorted({*earlier, *labels, *(() if classes is None else classes)}))
        except TypeError:
            raise InputError("the labels must be all text or all numbers") from None
        arrays, names = self._encoder.encode(cases), [case.name for case in cases]
        rows = defaultdict(list)
        for row, label in enumerate(labels):
            rows[label].append(row)
        with task("Generalizing", len(cases)) as advance:
            for label, examples in rows.items():
                if label not in self._contexts:
                    self._contexts[label] = Context(self.threshold, self.cutoff)
                for some in ([row] for row in examples) if self.in_order else [examples]:
                    self._contexts[label].add_all(arrays, some, names, advance)
        self.classes_, self._memory = known, None
        self._vocabulary = Vocabulary(
            self._encoder.predicates.values(), cases[0].vocabulary.labels if cases else None
        )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "classes_")
        if self._memory is None:
            labelled = [(label, item) for label in sorted(self._contexts) for item in self._items(label)]
            arrays = concatenate(item.arrays for _, item in labelled)
            self._memory = (
                np.searchsorted(self.classes_, [label for label, _ in labelled]),
                arrays,
                Index.of([arrays]),
            )
        classes, arrays, index = self._memory
        best = [
            nearest(probes, arrays, index, workers=Threads(self.n_jobs))[0][:, 0]
            for probes in self._encoder.chunks(self._cases(X, self._vocabulary))
        ]
        return self.classes_[classes[np.concatenate([np.empty(0, np.int64), *best])]]

    @property
    def generalizations_(self) -> dict[Any, list[Case]]:
        """Each class's generalizations, the largest first, as cases whose facts carry counts."""
        check_is_fitted(self, "classes_")
        return {
            label: [
                self._encoder.decode(item.arrays, 0, self._vocabulary, self.cutoff)
                for item in self._items(label)
                if len(item.members) > 1
            ]
            for label in sorted(self._contexts)
        }

    @property
    def unassimilated_(self) -> dict[Any, list[str]]:
        """The names of each class's examples that are in no generalization."""
        check_is_fitted(self, "classes_")
        return {
            label: sorted(item.members[0] for item in self._items(label) if len(item.members) == 1)
            for label in sorted(self._contexts)
        }

    def _items(self, label: Any) -> list[Item]:
        return sorted(self._contexts[label].items.values(), key=Item.rank)


def _labels(cases: list[Case], y: Iterable[Any] | None) -> list[Any]:
    if y is None:
        return ["all"] * len(cases)
    labels = (
        [y.get(case.name) for case in cases]
        if isinstance(y, Mapping)
        else column_or_1d(np.asarray(y, object), warn=True).tolist()
    )
    if len(labels) != len(cases):
        raise InputError(f"there are {len(cases):,} cases but {len(labels):,} labels")
    for case, label in zip(cases, labels, strict=True):
        if label is None or (isinstance(label, float) and math.isnan(label)):
            raise InputError(f"case {case.name!r} has no label")
        if isinstance(label, float) and not label.is_integer():
            raise InputError(f"case {case.name!r} has the label {label}, a continuous value and no class")
    return labels
