from collections import Counter

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction import DictVectorizer

import sortal
from sortal.cases import Expression
from sortal.datasets import demo_key, load_demo
from sortal.reasoners.metrics import agreement


def predicates(facts):
    for fact in facts:
        if isinstance(fact, Expression):
            yield fact.functor
            yield from predicates(fact.args)


def test_counting_predicates_finds_the_settings_and_structure_finds_the_mechanisms():
    cases = list(load_demo().values())
    mechanisms, settings = zip(*demo_key().values(), strict=True)
    counts = DictVectorizer(sparse=False).fit_transform(Counter(predicates(case.facts)) for case in cases)
    assert agreement(settings, KMeans(6, n_init=20, random_state=0).fit_predict(counts)).ari > 0.9

    nsim = np.array([[sortal.match(a, b).nsim if a is not b else 0 for b in cases] for a in cases])
    assert tuple(mechanisms[nearest] for nearest in nsim.argmax(axis=1)) == mechanisms
    assert agreement(mechanisms, sortal.NearestMerge().fit(cases).labels_).ari == 1
