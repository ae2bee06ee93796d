import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from sortal import Case, Sage, SortalError
from tests.planted import planted

LEAST_RIGHT = 0.95


def having(name, features):
    return Case.of(name, [[feature, "x"] for feature in features])


def sizes(sage, label="all"):
    return [general.size for general in sage.generalizations_[label]], sage.unassimilated_[label]


def test_trained_on_400_planted_cases_it_knows_new_ones(tools, tmp_path):
    cases, labels = planted(tools, tmp_path, 600)
    sage = Sage().fit(cases[:400], labels[:400])
    assert sage.score(cases[400:], labels[400:]) >= LEAST_RIGHT
    backwards = Sage().fit(cases[399::-1], labels[399::-1])
    assert backwards.generalizations_ == sage.generalizations_


@pytest.mark.parametrize(
    ("threshold", "expected"), [(0.8, ([2], ["far"])), (0.81, ([], ["far", "one", "two"]))]
)
def test_an_example_is_assimilated_from_the_threshold_up(threshold, expected):
    cases = [having("one", "abcde"), having("two", "abcdf"), having("far", "axyz")]
    assert sizes(Sage(threshold).fit(cases)) == expected


def test_what_retrieves_nothing_is_stored_as_it_is():
    assert sizes(Sage(0).fit([having("one", "a"), having("two", "b")])) == ([], ["one", "two"])


def test_probabilities_are_counts_over_members_and_rare_statements_are_pruned():
    cases = [having(str(n), "abcdefgh" + extra) for n, extra in enumerate(["x", "y", "y", "", "", ""])]
    (general,) = Sage().fit(cases).generalizations_["all"]
    found = {fact.functor: p for fact, p in general.probabilities().items()}
    assert found == dict.fromkeys("abcdefgh", 1) | {"y": 1 / 3}


def test_the_order_given_matters_only_when_asked_to():
    cases = [having("left", "abcde"), having("middle", "bcdef"), having("right", "cdefg")]
    assert sizes(Sage(in_order=True).fit(cases)) == ([2], ["right"])
    assert sizes(Sage(in_order=True).fit(cases[::-1])) == ([2], ["left"])
    assert sizes(Sage().fit(cases)) == sizes(Sage().fit(cases[::-1]))


def test_partial_fit_goes_on_after_pickling_and_fit_starts_again():
    sage = Sage().partial_fit([having("1", "abcde")], [7], classes=[3, 7])
    assert sage.predict([having("new", "xyz")]).tolist() == [7]
    sage = pickle.loads(pickle.dumps(sage))
    sage.partial_fit({"2": having("2", "abcdf"), "3": having("3", "xyz")}, {"3": 5, "2": 7})
    assert sage.classes_.tolist() == [3, 5, 7]
    assert sizes(sage, 7) == ([2], [])
    assert sage.predict([having("new", "xy"), having("other", "ab")]).tolist() == [5, 7]
    assert sage.fit([having("4", "q")], ["only"]).classes_.tolist() == ["only"]


def test_it_classifies_arrays_and_frames_under_cross_validation():
    X, y = load_iris(return_X_y=True)
    assert cross_val_score(clone(Sage(0.9)), X, y, cv=3).mean() > 0.85
    frame = pd.DataFrame({"kg": [2.5, 3.5, 400.5, 500.5], "coat": ["fur", "fur", "hide", "fur"]})
    sage = Sage().fit(frame, pd.Series(["cat", "cat", "cow", "cow"]))
    assert sage.predict(pd.DataFrame({"kg": [1000], "coat": [None]})).tolist() == ["cow"]


@pytest.mark.parametrize(
    ("sage", "labels", "message"),
    [
        (Sage(), ["a"], "2 cases but 1 label"),
        (Sage(), ["a", np.nan], "'2' has no label"),
        (Sage(), ["a", 1], "all text or all numbers"),
        (Sage(80), ["a", "b"], "from 0 to 1"),
    ],
)
def test_bad_input_is_named_and_leaves_it_unfitted(sage, labels, message):
    cases = [having("1", "a"), having("2", "b")]
    with pytest.raises(SortalError, match=message):
        sage.fit(cases, labels)
    with pytest.raises(NotFittedError):
        sage.predict(cases)
