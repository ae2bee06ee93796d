from itertools import combinations

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from sortal.cases import Case
from sortal.errors import LimitError
from sortal.reasoners.compiled import compile_cases
from sortal.reasoners.nearest_merge import paper
from sortal.reasoners.nearest_merge.tree import lowest_marked, parents


def having(*descriptions):
    return compile_cases(Case.of(str(n), [[f] for f in features]) for n, features in enumerate(descriptions))


def labels(tree):
    return lowest_marked(parents(tree.merges), tree.natural)[: len(tree.merges) + 1]


def table_1(rows):
    """The paper's procedure on plain features: each concept as its members, its cohesiveness and its fate."""

    def general(members):
        mean = rows[sorted(members)].mean(axis=0)
        return mean * (mean >= 0.2)

    def nsim(p, q):
        return 2 * p @ q / (p @ p + q @ q)

    examples, dissolved = {frozenset([n]): 1.0 for n in range(len(rows))}, {}
    while len(examples) > 1:
        score, *pair = max((nsim(general(a), general(b)), a, b) for a, b in combinations(examples, 2))
        for concept in pair:
            dissolved[concept] = score >= examples.pop(concept) - 1e-6 and len(concept) > 1
        new = pair[0] | pair[1]
        examples[new] = np.mean([nsim(rows[n], general(new)) for n in new])
    return dissolved


@pytest.mark.parametrize("seed", range(3))
def test_table_1_agrees_with_a_plain_reading(seed):
    rows = 1.0 * (np.random.default_rng(seed).random((14, 300)) < 0.5)
    rows = np.vstack([rows, rows[:1], rows[:1]])
    tree = paper.nearest_merge(having(*([f"f{n}" for n in np.flatnonzero(row)] for row in rows)))
    members = [frozenset([n]) for n in range(len(rows))]
    for one, other in tree.merges:
        members.append(members[one] | members[other])
    found = sorted(
        (len(m), min(m), flag)
        for m, flag in zip(members[:-1], tree.dissolved.tolist(), strict=False)
        if len(m) > 2
    )
    assert found == sorted((len(m), min(m), flag) for m, flag in table_1(rows).items() if len(m) > 2)


def test_identical_examples_make_one_concept_and_no_layers():
    tree = paper.nearest_merge(having("ab", "ab", "ab", "ab", "xy"))
    assert tree.dissolved[5:].tolist() == [True, True, False, False]


# Concepts 8 to 11 are pairs of cases, 12 and 13 pairs of those, and 14 the top.
MERGES = np.arange(14).reshape(7, 2)
COHESIVENESS = np.array([1] * 8 + [0.9, 0.9, 0.95, 0.7, 0.8, 0.55, 0.5])


@pytest.mark.parametrize(
    ("dissolved", "bounds", "expected"),
    [
        ([], {}, [6, 7, 10, 12]),
        ([], {"lower_bound": 0.85}, [0, 1, 2, 3, 6, 7, 10]),
        ([], {"upper_bound": 0.55}, [12, 13]),
        ([], {"upper_bound": 0.5}, [14]),
        ([12], {}, [6, 7, 8, 9, 10]),
    ],
)
def test_table_2_cuts_where_the_gain_slows_down_within_the_bounds(dissolved, bounds, expected):
    cohesiveness = COHESIVENESS - 0.01 * np.isin(np.arange(15), [8, 9])
    natural = paper.flatten(MERGES, np.isin(np.arange(15), dissolved), cohesiveness, **bounds)
    assert np.flatnonzero(natural).tolist() == expected


@pytest.mark.parametrize("learn", [paper.nearest_merge, paper.average_linkage])
@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_k_gives_that_many_categories_even_of_copies(learn, k):
    tree = learn(having("ab", "ab", "ab", "xy"), k)
    assert len(set(labels(tree))) == k
    assert not (tree.natural & tree.dissolved).any()


@pytest.mark.parametrize("learn", [paper.nearest_merge, paper.average_linkage])
def test_one_case_is_one_category(learn):
    assert learn(having("a")).natural.tolist() == [True]


def test_the_baseline_on_content_vectors_is_average_linkage_by_cosine():
    rows = np.random.default_rng(0).random((30, 200)) < 0.4
    tree = paper.average_linkage(having(*([f"f{n}" for n in np.flatnonzero(row)] for row in rows)), 4, "cv")
    expected = AgglomerativeClustering(4, metric="cosine", linkage="average").fit_predict(rows)
    assert adjusted_rand_score(expected, labels(tree)) == 1


def test_only_the_baseline_on_sme_sees_structure():
    shapes = [["ab", "bc", "cd"]] * 3 + [["ab", "ac", "ad"]] * 3
    arrays = compile_cases(Case.of("", [["on", *pair] for pair in shape]) for shape in shapes)
    assert adjusted_rand_score([0, 0, 0, 1, 1, 1], labels(paper.average_linkage(arrays))) == 1
    assert len(set(labels(paper.average_linkage(arrays, similarity="cv")))) == 1


@pytest.mark.parametrize("learn", [paper.nearest_merge, paper.average_linkage])
def test_too_many_cases_are_refused(learn):
    with pytest.raises(LimitError, match="default method"):
        learn(having("a").take([0] * (paper.MOST_CASES + 1)))
