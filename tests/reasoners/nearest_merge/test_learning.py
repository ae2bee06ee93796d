import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score as ari

import sortal
from sortal import Case, NearestMerge, Vocabulary
from sortal.errors import InputError
from sortal.reasoners.nearest_merge import learn, refresh, rounds, sketches
from tests.planted import planted
from tests.trees import assert_sound, partition

ENTITIES = st.sampled_from("abcd")
FLAT = st.tuples(st.sampled_from("pq"), ENTITIES) | st.tuples(st.sampled_from("rs"), ENTITIES, ENTITIES)
STORIES = st.lists(
    st.lists(FLAT | st.tuples(st.just("cause"), FLAT, FLAT), max_size=5), min_size=1, max_size=25
)
SETTINGS = st.fixed_dictionaries(
    {
        "n_clusters": st.none() | st.integers(1, 6),
        "full": st.booleans(),
        "max_depth": st.none() | st.integers(1, 3),
        "min_size": st.integers(1, 4),
    }
)


def cases_of(stories):
    vocabulary = Vocabulary(sortal.Predicate(name, "attribute", 1) for name in "pq")
    return [Case.of(f"c{n}", facts, vocabulary) for n, facts in enumerate(stories)]


@given(STORIES, SETTINGS)
def test_any_cases_give_a_sound_tree_within_the_limits(stories, settings):
    hierarchy = learn(cases_of(stories), **settings)
    assert_sound(hierarchy)
    assert len(hierarchy.members) == hierarchy.root.size == len(stories)
    for id, concept in hierarchy.concepts.items():
        assert concept.size >= min(settings["min_size"], len(stories))
        assert len(list(hierarchy.lineage(id))) - 1 <= (settings["max_depth"] or 99)
        assert concept.generalization.size == concept.size
        assert 0 <= concept.cohesiveness <= 1
    assert len(partition(hierarchy)) <= (settings["n_clusters"] or 99)


@given(STORIES, st.randoms(use_true_random=False))
def test_the_order_of_cases_and_facts_changes_nothing(stories, draw):
    cases = cases_of(stories)
    shuffled = [Case(c.name, tuple(draw.sample(c.facts, len(c.facts))), c.vocabulary) for c in cases]
    assert learn(draw.sample(shuffled, len(cases))) == learn(cases)


def test_structure_is_found_where_predicate_counts_are_blind(tools, tmp_path):
    cases, leaves = planted(tools, tmp_path, 400)
    assert ari(leaves, NearestMerge(12).fit(cases).labels_) > 0.9
    assert ari(leaves, NearestMerge().fit(cases).labels_) > 0.9
    assert ari([leaf.split("-")[0] for leaf in leaves], NearestMerge(4).fit(cases).labels_) > 0.8


@pytest.mark.parametrize("ward", [False, True])
def test_merges_of_sketches_are_those_of_scipy(ward):
    points = sketches.directions(make_blobs(80, 12, centers=4, random_state=1)[0])
    _, costs = rounds.agglomerate(points, np.ones(80, np.int64), ward)
    theirs = linkage(points, "ward")[:, 2] ** 2 / 2 if ward else linkage(points, "average", "cosine")[:, 2]
    assert np.sort(costs) == pytest.approx(theirs, abs=1e-4)


def test_threads_change_nothing():
    points, kinds = make_blobs(2000, 8, centers=6, random_state=0)
    one, two = (NearestMerge(n_jobs=jobs).fit(points) for jobs in (1, 2))
    assert ari(kinds, one.labels_) > 0.95
    assert one.hierarchy_ == two.hierarchy_


def test_rows_in_the_same_ranges_are_no_category_of_their_own():
    points, kinds = make_blobs(3000, 2, centers=[[0, 0], [7, 0], [3, 7]], random_state=0)
    assert ari(kinds, NearestMerge().fit_predict(points)) > 0.9


def test_in_a_large_table_repeated_patterns_are_no_categories():
    draw = np.random.default_rng(0)
    kinds = draw.integers(3, size=8000)
    model = NearestMerge().fit((np.arange(6) // 2 == kinds[:, None]) ^ (draw.random((8000, 6)) < 0.05))
    assert len(model.hierarchy_.concepts) == 4
    assert ari(kinds, model.labels_) > 0.85  # some patterns lie halfway between two kinds


@pytest.mark.parametrize("name", ["tables/segment", "clustering/soybean"])
def test_new_cases_are_placed_where_the_learned_ones_settled(data, name):
    cases = sortal.read_cases(data / name / "data.csv", id="id")
    model = NearestMerge().fit(cases)
    assert (model.predict(cases) == model.labels_).mean() > 0.95


@pytest.mark.parametrize(
    ("stories", "k", "expected"),
    [
        ([[["p", "a"]]], None, [["c0"]]),
        ([[["p", "a"]], [["p", "b"]], [["p", "c"]]], None, [["c0", "c1", "c2"]]),
        ([[["p", "a"]], [["p", "b"]], [["q", "c"]]], 9, [["c0", "c1"], ["c2"]]),
        ([[[name, "a"]] for name in "wxyz"], None, [["c0", "c1", "c2", "c3"]]),
        ([[], [["p", "a"]], [], [["p", "a"], ["q", "a"]]], 2, [["c0", "c2"], ["c1", "c3"]]),
    ],
    ids=["one case", "all alike", "k too large", "nothing in common", "empty cases"],
)
def test_degenerate_data(stories, k, expected):
    assert partition(learn(cases_of(stories), n_clusters=k)) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"n_clusters": 0}, "from 1 up"), ({"method": "papr"}, "'paper'"), ({"upper_bound": 0.6}, "bounds")],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        learn(cases_of([[["p", "a"]]]), **settings)


def test_generalizations_count_their_members_statements():
    draw = random.Random(0)
    rows = [
        {"colour": draw.choice("rgb"), "shape": draw.choice("ox"), "legs": draw.choice("lm")}
        for _ in range(90)
    ]
    cases = sortal.read_cases(rows)
    hierarchy = learn(cases, full=True)
    for id, concept in hierarchy.concepts.items():
        members = [cases[name] for name in hierarchy.extension(id)]
        for fact, count in concept.generalization.counted():
            assert count == sum(fact in case.facts for case in members)
        matched = np.mean(sortal.similarities([concept.generalization] * len(members), members))
        assert concept.cohesiveness == pytest.approx(matched, abs=0.03)


def test_refreshing_a_learned_tree_finds_the_same_figures():
    cases = sortal.read_cases(make_blobs(80, 4, centers=3, random_state=2)[0])
    learned, again = learn(cases), learn(cases)
    refresh(again, cases)
    for id, concept in learned.concepts.items():
        assert again.concepts[id].generalization == concept.generalization
        assert again.concepts[id].cohesiveness == pytest.approx(concept.cohesiveness, abs=1e-3)
