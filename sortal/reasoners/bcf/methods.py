"""The four ways from a corpus to categories and feature types."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from sortal import progress
from sortal.reasoners.bcf import chains, grouping, profiles, strudel
from sortal.reasoners.bcf.chains import Chain
from sortal.reasoners.bcf.corpus import Corpus, Stimuli, tally
from sortal.reasoners.bcf.model import BETA, GAMMA, Model
from sortal.reasoners.bcf.resuming import earlier_categories, likeliest, resumed
from sortal.reasoners.bcf.settings import Settings
from sortal.reasoners.workers import Workers

CHAINS = 8
# The default's chains are run for their feature types, so they spend no time on more categories than this.
CHAIN_CATEGORIES = 100
PAPER_CATEGORIES = 40
# An update makes the categories anew once the text has grown or shrunk by this factor.
REGROUP_AT = 1.25
# Short of that, a term changes category only for one whose cosine is better by this much.
MOVE_MARGIN = 0.1


class Fit(NamedTuple):
    """What a method finds, over the corpus's terms and words. The fields are those of `Model`."""

    categories: np.ndarray
    vectors: np.ndarray
    usage: np.ndarray
    emitted: sparse.csr_array
    mixture: np.ndarray
    components: sparse.csr_array
    company: sparse.csr_array | None = None
    grouped_at: int | None = None


def fit(corpus: Corpus, settings: Settings, workers: Workers, previous: Model | None, fewest: int = 1) -> Fit:
    """Run the settings' method. `k` is at most the number of terms, and is chosen from `fewest` up."""
    if settings.method == "strudel":
        return _strudel(corpus, settings)
    if settings.method != "default":
        return _single_chain(corpus, settings, workers, previous)
    if previous and _is_near(corpus, previous):
        return _extended(corpus, settings, workers, previous)._replace(grouped_at=previous.grouped_at)
    return _pooled(corpus, settings, workers, previous, fewest)


def _is_near(corpus: Corpus, previous: Model) -> bool:
    """Whether the text and its terms have changed so little that the stored categories still serve."""
    growth = len(corpus.stimuli.terms) / previous.grouped_at
    known = len(set(corpus.terms).intersection(previous.terms))
    return 1 / REGROUP_AT < growth < REGROUP_AT and len(corpus.terms) < REGROUP_AT * known


def _pooled(corpus: Corpus, settings: Settings, workers: Workers, previous: Model | None, fewest: int) -> Fit:
    """The default. Short chains disagree, and what they agree on is better than any one long chain."""
    stimuli, seed = corpus.stimuli, settings.seed
    k = min(settings.k or PAPER_CATEGORIES, stimuli.n_terms, CHAIN_CATEGORIES)
    starts = [Chain.random(stimuli, k, settings.feature_types, seed, number) for number in range(CHAINS)]
    ends = chains.run(stimuli, starts, settings.n_sweeps, workers)
    # With more, a small text would get a feature type for each sentence.
    n_types = min(settings.feature_types, math.ceil(math.sqrt(len(stimuli.terms))))
    with progress.task("Pooling the chains"):
        vectors = profiles.pooled(corpus, [chain.mean_usage() for chain in ends])
        if previous and n_types < REGROUP_AT * previous.mixture.shape[1]:
            start = resumed(corpus, settings, previous)
        else:
            start = replace(ends[0], n_types=n_types, types=_agreed_types(stimuli, ends, n_types, seed))
    categories = grouping.group(vectors, corpus.evidence, settings.k, seed, fewest)
    return _settled(stimuli, start, categories, vectors, settings, workers)


def _extended(corpus: Corpus, settings: Settings, workers: Workers, previous: Model) -> Fit:
    """The default, after a little more text: terms stay put unless they clearly belong elsewhere."""
    rows, before = earlier_categories(corpus, previous)
    start = resumed(corpus, settings, previous)
    (chain,) = chains.run(corpus.stimuli, [start], math.ceil(settings.n_sweeps / 3), workers)
    vectors = profiles.pooled(corpus, [chain.mean_usage()])
    cosines = vectors @ grouping.centroids(vectors[rows], before).T
    cosines[rows, before] += MOVE_MARGIN
    return _settled(corpus.stimuli, chain, cosines.argmax(axis=1), vectors, settings, workers)


def _settled(
    stimuli: Stimuli,
    start: Chain,
    categories: np.ndarray,
    vectors: np.ndarray,
    settings: Settings,
    workers: Workers,
) -> Fit:
    """One set of feature types, from a last chain that goes on from `start` with the categories fixed."""
    seed, k = (settings.seed, CHAINS), categories.max() + 1
    fixed = Chain(seed, k, start.n_types, categories.astype(np.int32), start.types, "fixed")
    (chain,) = chains.run(stimuli, [fixed], math.ceil(settings.n_sweeps / 2), workers)
    usage, emitted = chain.counts(stimuli)
    mixture = normalize(usage + profiles.TYPE_PRIOR * _ties(usage, categories), "l1")
    return Fit(categories, vectors, usage, emitted, mixture, emitted)


def _agreed_types(stimuli: Stimuli, ends: list[Chain], n_types: int, seed: int) -> np.ndarray:
    """Each stimulus's likeliest among the feature types that recur in the chains."""
    found = sparse.vstack([stimuli.word_counts(chain.types, chain.n_types) for chain in ends], format="csr")
    found = found[np.flatnonzero(found.sum(axis=1))]
    shapes = profiles.embed(normalize(found.sqrt()), profiles.landmarks(found.sum(axis=1)))
    # Weights keep the small, chance types of single chains from taking up places.
    groups = grouping.k_means(shapes, n_types, seed, starts=3, weights=found.sum(axis=1))
    merged = tally(groups, np.arange(len(groups)), (n_types, len(groups))) @ found / len(ends)
    return likeliest(
        stimuli, normalize(merged.toarray() + GAMMA, "l1").T, np.ones((stimuli.n_terms, n_types))
    )


def _single_chain(corpus: Corpus, settings: Settings, workers: Workers, previous: Model | None) -> Fit:
    """BCF as published, or BayesCat (Frermann & Lapata 2014), in which each stimulus draws a category."""
    stimuli, k, sweeps = corpus.stimuli, settings.k or 1, settings.n_sweeps
    is_bcf = settings.method == "paper"
    if previous and (is_bcf or previous.mixture.shape[1] == k):
        start, sweeps = resumed(corpus, settings, previous), math.ceil(sweeps / 5)
    else:
        start = Chain.random(stimuli, k, settings.feature_types if is_bcf else k, settings.seed)
    if not is_bcf:
        own = np.arange(stimuli.n_terms, dtype=np.int32)
        start = replace(start, n_categories=len(own), categories=own, moves="bayescat")
    (chain,) = chains.run(stimuli, [start], sweeps, workers)
    usage, emitted = chain.counts(stimuli)
    vectors = normalize(np.sqrt(chain.mean_usage()))
    if is_bcf:
        return Fit(chain.categories, vectors, usage, emitted, _ties(usage, chain.categories), emitted)
    categories, counts = usage.argmax(axis=1), stimuli.word_counts(stimuli.terms, stimuli.n_terms)
    joint = normalize(usage + GAMMA, "l1", axis=0) * (usage.sum(axis=0) + 1)
    return Fit(categories, vectors, *_types_afterwards(counts, categories, settings), joint, emitted)


def _strudel(corpus: Corpus, settings: Settings) -> Fit:
    features = strudel.features(corpus)
    vectors = profiles.embed(normalize(features), profiles.landmarks(corpus.evidence))
    categories = grouping.k_means(vectors, settings.k or 1, settings.seed, starts=10)
    usage, emitted = _types_afterwards(features, categories, settings)
    return Fit(categories, vectors, usage, emitted, _ties(usage, categories), emitted, features.T.tocsr())


def _types_afterwards(
    weights: sparse.csr_array, categories: np.ndarray, settings: Settings
) -> tuple[np.ndarray, sparse.csr_array]:
    """For the baselines, which learn no feature types: groups of words that go with the same categories."""
    totals = weights.sum(axis=0)
    words = np.flatnonzero(totals)
    by_category = weights.T @ tally(
        np.arange(len(categories)), categories, (len(categories), categories.max() + 1)
    )
    types = grouping.k_means(normalize(by_category[words].toarray()), settings.feature_types, settings.seed)
    belongs = tally(words, types, (len(totals), settings.feature_types))
    return (weights @ belongs).toarray(), sparse.csr_array(belongs.multiply(totals[:, None]))


def _ties(usage: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """For each term, its category's distribution μ over feature types."""
    return normalize(grouping.sums(usage, categories) + BETA, "l1")[categories]
