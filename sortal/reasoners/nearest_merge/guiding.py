"""Natural categories from a few examples of each.

Each sort of statement is weighed by how well it agrees with the examples (centred kernel alignment), and
kernel ridge regression labels the rest. The categories that the cases have without examples get a say.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from sortal.cases import Case
from sortal.reasoners.nearest_merge import sketches
from sortal.reasoners.nearest_merge.dividing import Division
from sortal.reasoners.nearest_merge.profiles import Kind
from sortal.reasoners.nearest_merge.sketches import Sketches
from sortal.reasoners.nearest_merge.tree import Flags, Floats, Ints, grouped, numbered
from sortal.reasoners.nearest_merge.views import Distances, View

# The regression is fitted to about this many examples at most. All of them keep their labels.
MOST_FITTED = 1000
RIDGE = 0.1
# What a case's unguided category counts for at least, beside the case's own likeness to the examples.
CATEGORY_WEIGHT = 0.4
# An unguided category with no example is new if it lies farther from all examples than all but this share
# of the cases in categories that have some.
FARTHEST = 0.02
_ROWS_AT_ONCE = 4000


def guided(views: list[View], unguided: Division, examples: Ints, min_size: int) -> Division:
    """`examples` has each unit's label, from 0 up, or -1."""
    sizes, categories, count = views[0].sizes, unguided.arranged.leaves, examples.max() + 1
    told = np.flatnonzero(examples >= 0)
    fitted = np.concatenate([told[some[: MOST_FITTED // count + 1]] for some in grouped(examples[told])])
    scores, nearness, hits = regressed(spaces(views), sizes, fitted, np.eye(count)[examples[fitted]])
    # Where examples fail to predict each other, as writers and politicians among people may, dividing the
    # category among their labels would be guesswork. So it keeps together the more.
    # A label's only example has no other to be predicted by.
    counts = np.bincount(examples[fitted])[examples[fitted]] > 1
    tried, right = (
        np.bincount(categories[fitted], each, categories.max() + 1) for each in (counts, counts & hits)
    )
    accuracy = (right + 2 * (right.sum() + 1) / (tried.sum() + 1)) / (tried + 2)
    weights = CATEGORY_WEIGHT + (2.5 * (1 - accuracy) / accuracy) ** 3
    labels = (scores + (weights[:, None] * sketches.means(scores, categories, sizes))[categories]).argmax(
        axis=1
    )

    has_examples = np.isin(categories, categories[told])
    usual = nearness[has_examples & (examples < 0)]
    least = np.quantile(usual, FARTHEST) if len(usual) else np.inf
    for number, rows in enumerate(grouped(categories), count):
        if not has_examples[rows[0]] and np.median(nearness[rows]) < least and sizes[rows].sum() >= min_size:
            labels[rows] = number
    labels[told] = examples[told]
    view = next(view for view in views if view.name == unguided.rule.view)
    return unguided._replace(arranged=view.arrange(numbered(labels)), other_counts=[])


def classes_of(case: Case) -> list[str]:
    return [fact[0] for fact in case.facts if len(fact) == 2 and fact[1] == case.anchor]


def by_type(types: Mapping[str, list[str]]) -> dict[str, str]:
    """The rarest class of each case that has one, leaving out those that all cases have."""
    sizes = Counter(name for names in types.values() for name in names)
    return {
        case: min(some, key=lambda name: (sizes[name], name))
        for case, names in types.items()
        if (some := [name for name in names if sizes[name] < len(types)])
    }


def by_label(examples: Mapping[str, str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, label in sorted(examples.items(), key=lambda example: example[::-1]):
        found.setdefault(label, []).append(name)
    return found


def spaces(views: list[View]) -> list[Sketches]:
    """The views' sketches, and one for each sort of statement alone."""
    some, found = views[0].some, [view.sketches for view in views if type(view) is not Distances]
    for kinds in ((Kind.ROLE, Kind.PATH), (Kind.VALUE,), (Kind.RANGE,), (Kind.WORD,)):
        chosen = np.flatnonzero(np.isin(some.columns.kinds, kinds))
        if 1 < len(chosen) < len(some.columns.kinds):
            own = sketches.of_values(some.counts[:, chosen], some.columns.take(chosen), some.sizes)
            found.append(sketches.directions(own))
    return found


def kernels(spaces: list[Sketches], sizes: Ints, rows: Ints, columns: Ints) -> Iterator[Floats]:
    """In each space, how alike some units are to some others: 1 if equal, and 0.14 at the mean distance."""
    for space in spaces:
        mean_distance = 1 - float(np.square(sizes @ space / sizes.sum()).sum()) + 1e-6
        yield np.exp(-2 * np.maximum(1 - space[rows] @ space[columns].T, 0) / mean_distance)


def regressed(
    spaces: list[Sketches], sizes: Ints, fitted: Ints, targets: Floats
) -> tuple[Sketches, Floats, Flags]:
    """Each unit's score for each label and its likeness to the nearest example; and for each example,
    whether the others predict its label."""
    agreements = [
        _alignment(kernel, targets @ targets.T) for kernel in kernels(spaces, sizes, fitted, fitted)
    ]

    def mixed(rows: Ints) -> Floats:
        return np.average([*kernels(spaces, sizes, rows, fitted)], 0, np.square(agreements) + 1e-9)

    inverse = np.linalg.inv(mixed(fitted) + RIDGE * np.eye(len(fitted)))
    coefficients = inverse @ targets
    hits = (targets - coefficients / np.diag(inverse)[:, None]).argmax(axis=1) == targets.argmax(axis=1)
    parts = map(mixed, np.array_split(np.arange(len(sizes)), len(sizes) // _ROWS_AT_ONCE + 1))
    scores, nearness = zip(*((part @ coefficients, part.max(axis=1)) for part in parts), strict=True)
    return np.vstack(scores).astype(np.float32), np.concatenate(nearness), hits


def _alignment(*both: Floats) -> float:
    """The cosine between two centred kernels. That an example is like itself says nothing."""
    one, other = (
        (kernel - kernel.mean(axis=0) - kernel.mean(axis=1)[:, None] + kernel.mean())
        * (1 - np.eye(len(kernel)))
        for kernel in both
    )
    return max(float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9)), 0.0)
