from itertools import combinations
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal.errors import InputError
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.reasoners.metrics import agreement, dendrogram_purity, score


def test_labels_of_any_type_are_told_apart():
    found = agreement([1, "1", None, (1,)] * 2, "abcdabcd")
    assert (found.ari, found.v_measure) == pytest.approx((1, 1))


def test_purity_counts_by_category_and_collocation_by_label():
    found = agreement("aaaabb", [0, 0, 1, 1, 2, 2])
    assert (found.purity, found.collocation, found.f1) == pytest.approx((1, 2 / 3, 0.8))


def test_nothing_to_compare_is_refused():
    with pytest.raises(InputError, match="0 labels"):
        agreement([], [])


@given(
    st.lists(st.integers(0, 99), max_size=8),
    st.lists(st.tuples(st.integers(0, 99), st.sampled_from("abc")), min_size=4, max_size=20),
)
def test_dendrogram_purity_is_the_mean_over_all_pairs(parents, places):
    concepts = [Concept("0", None, 0, 0.0)]
    concepts += [Concept(str(i + 1), str(parent % (i + 1)), 0, 0.0) for i, parent in enumerate(parents)]
    members = {f"m{i}": Member(str(place % len(concepts)), 1.0) for i, (place, _) in enumerate(places)}
    labels = {f"m{i}": label for i, (_, label) in enumerate(places)}
    tree = Hierarchy("nearest-merge", {concept.id: concept for concept in concepts}, members)
    shares = []
    for a, b in combinations(members, 2):
        if labels[a] == labels[b]:
            lowest = next(c.id for c in tree.lineage(members[a].concept) if b in tree.extension(c.id))
            shares.append(mean(labels[name] == labels[a] for name in tree.extension(lowest)))
    assert dendrogram_purity(tree, labels) == pytest.approx(mean(shares))


def test_a_hierarchy_is_scored_by_its_natural_categories_and_labelled_members():
    concepts = [
        Concept("top", None, 4, 0.0),
        Concept("a", "top", 2, 1.0, natural=True),
        Concept("a1", "a", 1, 1.0),
        Concept("b", "top", 2, 1.0, natural=True),
    ]
    places = {"w": "a", "x": "a1", "y": "b", "unlabelled": "b"}
    tree = Hierarchy("bcf", {c.id: c for c in concepts}, {n: Member(id, 1.0) for n, id in places.items()})
    assert set(score(tree, {"w": 1, "x": 1, "y": 2, "absent": 1}).values()) == {1.0}
