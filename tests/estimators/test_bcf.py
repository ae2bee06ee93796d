import gzip
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from sortal import BCF
from sortal.errors import InputError
from sortal.kb.readers import read_labels
from sortal.reasoners.bcf.corpus import tally
from sortal.reasoners.bcf.evaluation import npmi, prediction
from sortal.reasoners.metrics import agreement
from tests.texts import KINDS, planted

SENTENCES, LABELS = planted()
METHODS = ["default", "paper", "bayescat", "strudel"]


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_planted_categories_and_predicts_from_them(method):
    bcf = BCF(list(LABELS), n_clusters=3, n_feature_types=6, method=method).fit(SENTENCES)
    assert agreement(list(LABELS.values()), bcf.labels_.tolist()).ari == 1
    assert [LABELS[term] for term in bcf.predict(["its wings and feathers", "ripe and sweet"])] == [
        "bird",
        "fruit",
    ]
    assert prediction(bcf.model_, planted(seed=1, each=2)[0])["mean_rank"] < 4


@pytest.mark.parametrize("n", [2, 3, 4])
def test_the_default_chooses_the_number_of_categories(n):
    sentences, labels = planted(list(KINDS)[:n])
    assert agreement(list(labels.values()), BCF(list(labels)).fit_predict(sentences).tolist()).ari == 1


def test_order_repeats_and_jobs_change_nothing():
    one = BCF(list(LABELS), n_jobs=1).fit(SENTENCES)
    other = BCF(list(LABELS)[::-1], n_jobs=3).fit(iter(SENTENCES[::-1] * 2))
    assert one.model_.to_bytes() == other.model_.to_bytes()
    assert BCF(list(LABELS), random_state=1).fit(SENTENCES).model_.to_bytes() != one.model_.to_bytes()


def test_dask_gives_the_result_of_threads():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        remote = BCF(list(LABELS), scheduler=client).fit(SENTENCES)
    assert remote.model_.to_bytes() == BCF(list(LABELS)).fit(SENTENCES).model_.to_bytes()


def test_terms_with_little_evidence_are_reported(caplog):
    bcf = BCF([*LABELS, "unicorn", "wren", "Owl"]).fit(
        [*SENTENCES, "A wren has a beak, feathers and a nest."]
    )
    assert bcf.labels_[-3:].tolist() == [-1, bcf.labels_[0], bcf.labels_[0]]
    assert "no sentence describes them: unicorn" in caplog.text
    assert "under 5 sentences each: wren" in caplog.text
    assert bcf.predict_proba(["beak", "xyzzy"])[:, -3].tolist() == [0, 0]


def test_scikit_learns_conventions():
    bcf = BCF(list(LABELS)).set_params(n_clusters=2)
    with pytest.raises(NotFittedError):
        bcf.predict(["wing"])
    fitted = pickle.loads(pickle.dumps(clone(bcf).fit(np.array(SENTENCES))))
    assert fitted.n_clusters_ == 2
    assert fitted.predict_proba(["wing", "steel"]).sum(axis=1) == pytest.approx(1)
    assert fitted.hierarchy_.members.keys() == LABELS.keys()


@pytest.mark.parametrize(
    ("options", "sentences", "message"),
    [
        ({"concepts": "owl"}, SENTENCES, "concepts must be a list"),
        ({}, "one string", "sentences must be a list"),
        ({}, ["An owl.", None], "item 1 is None"),
        ({"method": "papper"}, SENTENCES, "did you mean 'paper'"),
        ({"n_clusters": 0}, SENTENCES, "number of categories"),
        ({"n_feature_types": 10**6}, SENTENCES, "at most 500"),
        ({"random_state": -1}, SENTENCES, "seed"),
    ],
)
def test_bad_arguments_are_named(options, sentences, message):
    with pytest.raises(InputError, match=message):
        BCF(**{"concepts": list(LABELS), **options}).fit(sentences)


@settings(max_examples=80)
@given(
    st.lists(
        st.lists(st.sampled_from(["cat", "dog", "owl", "fur", "wing", "the", "7"]), max_size=4), max_size=6
    ),
    st.sampled_from(METHODS),
    st.sampled_from([None, 1, 2, 9]),
    st.sampled_from([1, 50]),
)
def test_any_scrap_of_text_gives_a_hierarchy_or_a_reason(sentences, method, k, types):
    bcf = BCF(["cat", "dog", "owl"], n_clusters=k, n_feature_types=types, method=method, sweeps=2, n_jobs=1)
    try:
        tree = bcf.fit(map(" ".join, sentences)).hierarchy_
    except InputError as error:
        assert "no sentence mentions" in str(error) or "no other words" in str(error)
        return
    assert len(tree.members) == (bcf.labels_ >= 0).sum() == tree.root.size
    assert all(sum(c.natural for c in tree.lineage(m.concept)) == 1 for m in tree.members.values())
    assert len({concept.label for concept in tree.concepts.values()} - {""}) == len(tree.concepts)
    assert all(c.feature_types.keys() <= tree.feature_types.keys() for c in tree.concepts.values())
    assert bcf.predict_proba(["fur wing cat"]).sum() == pytest.approx(1)


def test_npmi_is_one_for_inseparable_words_and_minus_one_for_strangers():
    occurrences = tally(np.array([0, 0, 1, 1, 1, 2, 3]), np.array([0, 1, 0, 1, 3, 2, 3]), (4, 4))
    assert [npmi(occurrences, [np.array(pair)]) for pair in ([0, 1], [0, 2], [0, 3])] == pytest.approx(
        [1, -1, 0]
    )


def test_the_default_on_a_third_of_the_wikipedia_sentences(data):
    sentences = gzip.decompress((data / "text/sentences.txt.gz").read_bytes()).decode().splitlines()[::3]
    labels = read_labels(data / "text/labels.csv")
    bcf = BCF(list(labels), n_clusters=40).fit(sentences)
    found = agreement(list(labels.values()), bcf.labels_.tolist())
    assert found.f1 > 0.5
    assert found.v_measure > 0.6
