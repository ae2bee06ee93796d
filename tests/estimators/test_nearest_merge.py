import gc
import pickle

import numpy as np
import pandas as pd
import pytest
import rdflib
from scipy.cluster.hierarchy import fcluster, is_monotonic, is_valid_linkage
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sortal import Case, NearestMerge
from sortal.datasets import Dataset, load_demo
from sortal.errors import InputError
from sortal.reasoners.explanation.census import Census


@pytest.fixture(scope="module")
def wine():
    return load_wine(as_frame=True)


def test_a_dataframe_with_no_options_gives_the_cultivars(wine):
    model = NearestMerge().fit(wine.data)
    assert ari(wine.target, model.labels_) > 0.8
    assert all(category.label for category in model.categories_)


def test_clone_pipeline_and_pickle(wine):
    pipeline = clone(make_pipeline(StandardScaler(), NearestMerge(3))).fit(wine.data[::2])
    predicted = pickle.loads(pickle.dumps(pipeline)).predict(wine.data[1::2])
    assert predicted.tolist() == pipeline.predict(wine.data[1::2]).tolist()
    assert ari(wine.target[1::2], predicted) > 0.7


def test_one_new_row_is_read_by_the_ranges_of_the_fit(wine):
    model = NearestMerge(3).fit(wine.data)
    assert [model.predict(wine.data[n : n + 1])[0] for n in (0, 100, 170)] == model.labels_[
        [0, 100, 170]
    ].tolist()


@pytest.mark.parametrize("method", ["default", "average-sme", "average-cv"])
def test_scipy_cuts_the_linkage_into_the_same_categories(wine, method):
    model = NearestMerge(3, method=method).fit(pd.concat([wine.data, wine.data[:20]]))
    assert is_valid_linkage(model.linkage_) and is_monotonic(model.linkage_)
    assert ari(fcluster(model.linkage_, 3, "maxclust"), model.labels_) == 1


def test_an_rdflib_graph():
    things = (f":t{n} a :Thing ; :colour :{c} ; :shape :{c}ish ." for n, c in enumerate(["red", "blue"] * 3))
    graph = rdflib.Graph().parse(data="@prefix : <http://example.org/> ." + " ".join(things))
    model = NearestMerge(cases_of="http://example.org/Thing").fit(graph)
    assert ari([int(name[-1]) % 2 for name in model.names_], model.labels_) == 1


def test_a_data_set_is_its_cases_without_their_labels():
    cases = load_demo()
    assert NearestMerge().fit(Dataset(cases, dict.fromkeys(cases, "any"))).names_ == list(cases)


def test_cases_may_share_a_name():
    cases = [Case.of("same", [[name, "x"]]) for name in "ppqq"]
    assert ari([0, 0, 1, 1], NearestMerge().fit_predict(cases)) == 1


def test_nothing_to_fit_and_not_fitted():
    with pytest.raises(InputError, match="no cases"):
        NearestMerge().fit([])
    with pytest.raises(NotFittedError):
        NearestMerge().predict([])


def test_transform_gives_each_cases_similarity_to_each_category():
    wines = load_wine(as_frame=True).data
    model = NearestMerge(3).set_output(transform="pandas")
    found = model.fit_transform(wines)
    assert list(found.columns) == ["nearestmerge0", "nearestmerge1", "nearestmerge2"]
    assert ((found > 0) & (found <= 1)).all(axis=None)
    assert (found.to_numpy().argmax(axis=1) == model.labels_).mean() > 0.9


def test_fitting_again_and_again_leaves_nothing_behind():
    rows = np.random.default_rng(0).normal(size=(40, 3))
    gc.collect()
    before = sum(type(thing) is Census for thing in gc.get_objects())
    for _ in range(6):
        NearestMerge().fit(rows)
    gc.collect(0)
    assert sum(type(thing) is Census for thing in gc.get_objects()) <= before
