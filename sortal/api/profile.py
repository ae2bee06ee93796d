"""The categories side by side, on the features that tell them apart best."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import median_low
from typing import Any

from sortal.api import staleness
from sortal.api.rows import categories
from sortal.cases import Case, Constant, Resource
from sortal.errors import InputError
from sortal.kb.store import Store

# A value is listed only if some category has it in at least this share of its members.
_NOTABLE = 0.2


def profile(
    store: Store, hierarchy: str | int | None = None, *, top: int | None = None
) -> list[dict[str, Any]]:
    """A row for each feature, with a column for all cases and for each category, the largest first.

    The first row has the sizes. Then come the `top` features that differ most between the categories:
    a quantity's median, or the share of the members that have a value or a link.
    """
    if top is not None and top < 0:
        raise InputError(f"top cannot be negative, as {top} is")
    # For each feature, the categories of the cases that have it, or the values in each category.
    shares: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
    amounts: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    sizes: Counter[str] = Counter()
    with store.reading():
        revision = staleness.shown(store, hierarchy)
        labels, vocabulary = categories(store, revision), store.vocabulary()
        for case in store.cases(revision.collection):
            features = set(_features(case)) if case.name in labels else set()
            for label in labels.get(case.name, ()):
                sizes[label] += 1
                for feature in features:
                    if isinstance(feature[-1], float | datetime):
                        amounts[feature[0]][label].append(feature[-1])
                    else:
                        shares[feature][label] += 1
    if not sizes:
        raise InputError("a profile needs cases; `sortal explain` describes a category of terms")
    order, total = sorted(sizes, key=lambda label: (-sizes[label], label)), sizes.total()

    def words(name: str) -> str:
        return vocabulary.label(name) if "://" in name or name.startswith("urn:") else name

    found: list[tuple[float, str, str, list[Any]]] = []
    for (name, backward, value), counts in shares.items():
        if any(counts[label] >= max(_NOTABLE * sizes[label], min(2, sizes[label])) for label in counts):
            text = f"is {words(name)} of" if backward else words(name)
            text += (
                "" if value is None else f": {vocabulary.label(value) if type(value) is Resource else value}"
            )
            overall, each = counts.total() / total, [counts[label] / sizes[label] for label in order]
            explained = _explained(each, [sizes[label] for label in order], overall * (1 - overall))
            found.append((explained, text, "share", [round(share, 4) for share in (overall, *each)]))
    for name, groups in amounts.items():
        kind = Counter(type(value) for group in groups.values() for value in group).most_common(1)[0][0]
        each_values = [[value for value in groups[label] if type(value) is kind] for label in order]
        every = sorted(value for group in each_values for value in group)
        unit = vocabulary[name].unit if name in vocabulary else None
        medians = [median_low(group) if group else None for group in (every, *each_values)]
        explained = _explained_by_ranks(each_values, every) * min(len(every) / total, 1)
        found.append((explained, f"{words(name)} ({unit})" if unit else words(name), "median", medians))
    found = [row for row in found if row[0] > 1e-9 or len(order) == 1]
    found.sort(key=lambda row: (-round(row[0], 9), row[1]))
    fixed = ("feature", "measure", "all")
    columns = (*fixed, *(f"{label} (category)" if label in fixed else label for label in order))
    listed = [("cases", "count", [total, *map(sizes.get, order)]), *(row[1:] for row in found[:top])]
    return [dict(zip(columns, (text, measure, *values), strict=True)) for text, measure, values in listed]


def _features(case: Case) -> Iterator[tuple[Any, ...]]:
    """A predicate with a quantity, or with whether it leads to the case and the value, if any, at its end."""
    for fact in case.facts:
        predicate, value = case.vocabulary.get(fact[0]), fact[-1]
        datatype = predicate and predicate.datatype
        if datatype in ("id", "text") or (datatype == "yes/no" and value == "no"):
            continue
        if len(fact) == 3 and type(value) is str and value == case.anchor:
            yield fact[0], True, None
        elif len(fact) == 1 or type(fact[1]) is Resource:
            # What is said of a neighbour is not said of the case.
            continue
        elif isinstance(value, float | datetime):
            yield fact[0], value
        else:
            if isinstance(value, Constant) and len(fact) > 2 and datatype != "yes/no":
                yield fact[0], False, value
            if type(value) is not Constant or datatype == "yes/no":
                yield fact[0], False, None


def _explained(means: Sequence[float], sizes: Sequence[int], variance: float) -> float:
    """The share of a feature's variance that lies between the categories (eta squared)."""
    overall = sum(mean * size for mean, size in zip(means, sizes, strict=True)) / sum(sizes)
    between = sum(size * (mean - overall) ** 2 for mean, size in zip(means, sizes, strict=True)) / sum(sizes)
    return between / variance if variance else 0.0


def _explained_by_ranks(groups: Sequence[Sequence[Any]], every: Sequence[Any]) -> float:
    first, last = {v: n for n, v in reversed(list(enumerate(every)))}, {v: n for n, v in enumerate(every)}
    ranks = [[(first[value] + last[value]) / 2 for value in group] for group in groups if group]
    variance = sum((rank - (len(every) - 1) / 2) ** 2 for group in ranks for rank in group) / len(every)
    return _explained([sum(group) / len(group) for group in ranks], list(map(len, ranks)), variance)
