from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax

from sortal.reasoners.bcf import chains
from sortal.reasoners.bcf.chains import Chain, advance, table
from sortal.reasoners.bcf.corpus import Stimuli
from sortal.reasoners.bcf.model import ALPHA, BETA, GAMMA
from sortal.reasoners.workers import Threads


def stimuli_of(terms, contexts):
    words = np.concatenate(contexts).astype(np.int32)
    starts = np.cumsum([0, *map(len, contexts)])
    return Stimuli(np.array(terms, np.int32), starts, words, max(terms) + 1, int(words.max()) + 1)


TINY = stimuli_of([0, 0, 1, 2], [[0, 0, 1], [1], [1, 2], [0, 2, 2]])


def polya(counts, prior):
    """The log-probability of a sequence with each row's counts, with its Dirichlet integrated out."""
    total = prior * counts.shape[1]
    return (gammaln(counts + prior) - gammaln(prior)).sum() - (
        gammaln(counts.sum(1) + total) - gammaln(total)
    ).sum()


def of_words(stimuli, types):
    return polya(stimuli.word_counts(np.array(types), 2).toarray(), GAMMA)


def distance(stimuli, chain, log_posterior, state, sweeps=12_000):
    """Total variation between the enumerated posterior and the sampled states, both up to renaming."""
    exact, seen = Counter(), Counter()
    for (categories, types), share in zip(log_posterior, softmax(list(log_posterior.values())), strict=True):
        exact[state(np.array(categories), np.array(types))] += share
    for _ in range(sweeps):
        chain = advance(stimuli, chain, 1)
        seen[state(chain.categories, chain.types)] += 1 / sweeps
    return sum(abs(exact[s] - seen[s]) for s in exact) / 2


def partitions(categories, types):
    return (*(categories == categories[0]), *(types == types[0]))


def test_bcf_samples_the_exact_posterior():
    log_posterior = {
        (k, g): polya(np.bincount(k, minlength=2)[None], ALPHA)
        + polya(table(np.array(k)[TINY.terms], np.array(g), 2, 2), BETA)
        + of_words(TINY, g)
        for k in product(range(2), repeat=3)
        for g in product(range(2), repeat=4)
    }
    assert distance(TINY, Chain.random(TINY, 2, 2, 1), log_posterior, partitions) < 0.025


def test_bayescat_samples_the_exact_posterior():
    log_posterior = {
        ((0, 1, 2), z): polya(np.bincount(z, minlength=2)[None], ALPHA)
        + polya(table(np.array(z), TINY.terms, 2, 3), GAMMA)
        + of_words(TINY, z)
        for z in product(range(2), repeat=4)
    }
    chain = replace(Chain.random(TINY, 3, 2, 1), categories=np.arange(3, dtype=np.int32), moves="bayescat")
    assert distance(TINY, chain, log_posterior, partitions, 6000) < 0.025


def test_long_stimuli_neither_overflow_nor_underflow():
    rng = np.random.default_rng(0)
    contexts = [np.sort(rng.integers(50, size=400)) + 50 * (d % 2) for d in range(20)]
    stimuli = stimuli_of([d % 2 for d in range(20)], contexts)
    types = advance(stimuli, Chain.random(stimuli, 2, 2, 0), 10).types
    assert types.tolist() == [types[0], 1 - types[0]] * 10


@pytest.mark.parametrize(("batch_work", "threads"), [(1, 1), (1000, 3)])
def test_batches_and_threads_change_nothing(monkeypatch, batch_work, threads):
    starts = [Chain.random(TINY, 2, 3, 0, number) for number in range(3)]
    monkeypatch.setattr(chains, "BATCH_WORK", batch_work)
    for start, end in zip(starts, chains.run(TINY, starts, 20, Threads(threads)), strict=True):
        whole = advance(TINY, start, 20, burn_in=10)
        assert (end.types == whole.types).all()
        assert (end.mean_usage() == whole.mean_usage()).all()
