"""How well learned categories and trees agree with given labels."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from math import comb, fsum
from typing import NamedTuple

from sortal.errors import InputError
from sortal.hierarchy import Hierarchy


class Agreement(NamedTuple):
    """The agreement of two partitions. `f1` is the harmonic mean of purity and collocation."""

    ari: float
    v_measure: float
    purity: float
    collocation: float
    f1: float


def agreement(labels: Collection[Hashable], categories: Collection[Hashable]) -> Agreement:
    """Compare the learned category of each item with its label.

    >>> agreement("aabb", [0, 0, 0, 0])
    Agreement(ari=0.0, v_measure=0.0, purity=0.5, collocation=1.0, f1=0.6666666666666666)
    """
    from sklearn.metrics import adjusted_rand_score, v_measure_score

    total = len(labels)
    if not total or total != len(categories):
        raise InputError(f"cannot compare {total} labels with {len(categories)} categories")
    cells = Counter(zip(labels, categories, strict=True))
    # As numbers, since scikit-learn would take labels of mixed types for text.
    numbered = [_numbered(labels), _numbered(categories)]
    ari, v_measure = float(adjusted_rand_score(*numbered)), float(v_measure_score(*numbered))
    purity, collocation = _largest(cells, 1) / total, _largest(cells, 0) / total
    return Agreement(ari, v_measure, purity, collocation, 2 * purity * collocation / (purity + collocation))


def dendrogram_purity(hierarchy: Hierarchy, labels: Mapping[str, Hashable]) -> float:
    """Over the pairs of members with one label, that label's mean share of their lowest common concept.

    Members without a label are left out. Where no two members share a label, the purity is 1.
    """
    own: dict[str, Counter[Hashable]] = {id: Counter() for id in hierarchy.concepts}
    for name, member in hierarchy.members.items():
        if name in labels:
            own[member.concept][labels[name]] += 1
    totals = Counter(labels[name] for name in hierarchy.members if name in labels)
    pairs = sum(comb(n, 2) for n in totals.values())
    sizes = {id: counts.total() for id, counts in own.items()}
    children = hierarchy.children()
    shares = []
    for id in reversed(hierarchy.concepts):
        meeting = Counter({label: comb(n, 2) for label, n in own[id].items()})
        # Adding the smaller tables to the largest keeps a deep tree with many labels near linear.
        below, *others = sorted([own[id], *(own.pop(child) for child in children[id])], key=len, reverse=True)
        for counts in others:
            for label, n in counts.items():
                meeting[label] += n * below[label]
                below[label] += n
        own[id] = below
        sizes[id] += sum(sizes[child] for child in children[id])
        shares += [n * below[label] / sizes[id] for label, n in meeting.items()]
    return fsum(shares) / pairs if pairs else 1.0


def score(hierarchy: Hierarchy, labels: Mapping[str, Hashable]) -> dict[str, float]:
    """Every measure, over the members that have a label.

    A member with no natural category, as in SAGE, counts under its most specific concept.
    """
    natural = hierarchy.categories()
    placed = {name: member.concept for name, member in hierarchy.members.items() if name in labels}
    found = agreement([labels[name] for name in placed], [natural[id] or id for id in placed.values()])
    return found._asdict() | {"dendrogram_purity": dendrogram_purity(hierarchy, labels)}


def _numbered(items: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(item, len(numbers)) for item in items]


def _largest(cells: Mapping[tuple[Hashable, Hashable], int], side: int) -> int:
    """The sum of the largest cell of each label (side 0) or of each category (side 1)."""
    largest: Counter[Hashable] = Counter()
    for key, count in cells.items():
        largest[key[side]] = max(largest[key[side]], count)
    return largest.total()
