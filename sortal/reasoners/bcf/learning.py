"""The four methods of learning from text, and going on from a stored model."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from sortal import progress
from sortal.errors import InputError, LimitError, unknown
from sortal.reasoners.bcf import chains, grouping, profiles, strudel
from sortal.reasoners.bcf.chains import Chain
from sortal.reasoners.bcf.corpus import Corpus, Stimuli, read, tally
from sortal.reasoners.bcf.evaluation import npmi
from sortal.reasoners.bcf.model import BETA, GAMMA, Model
from sortal.reasoners.workers import Threads, Workers

SWEEPS = {"default": 30, "paper": 1000, "bayescat": 200, "strudel": 0}
CHAINS = 8
# The default's chains are run for their feature types, so they spend no time on more categories than this.
CHAIN_CATEGORIES = 100
PAPER_CATEGORIES = 40
MAX_CATEGORIES, MAX_TYPES = 1000, 500
# A term in fewer sentences than this is placed with a warning.
ENOUGH_SENTENCES = 5
# An update makes the categories anew once the text has grown or shrunk by this factor.
REGROUP_AT = 1.25
# Short of that, a term changes category only for one whose cosine is better by this much.
MOVE_MARGIN = 0.1
EXAMPLES, EXAMPLE_LENGTH = 3, 400


@dataclass(frozen=True)
class Settings:
    method: str = "default"
    k: int | None = None
    feature_types: int = 50
    sweeps: int | None = None
    seed: int = 0
    language: str = "en"

    def __post_init__(self) -> None:
        if self.method not in SWEEPS:
            raise unknown("method", str(self.method), SWEEPS)
        for name, what, least, most in (
            ("k", "the number of categories", 1, None),
            ("feature_types", "the number of feature types", 1, MAX_TYPES),
            ("sweeps", "the number of sweeps", 1, None),
            ("seed", "the seed", 0, 2**32 - 1),
        ):
            value = getattr(self, name)
            if value is None and most is None:
                continue
            if not isinstance(value, Integral) or int(value) < least:
                raise InputError(f"{what} must be a whole number from {least}, not {value!r}")
            if most and int(value) > most:
                raise LimitError(f"{what} can be at most {most:,}")
            object.__setattr__(self, name, int(value))

    @property
    def n_sweeps(self) -> int:
        return self.sweeps or SWEEPS[self.method]


class _Fit(NamedTuple):
    """What a method finds, over the corpus's terms and words. The fields are those of `Model`."""

    categories: np.ndarray
    vectors: np.ndarray
    usage: np.ndarray
    emitted: sparse.csr_array
    mixture: np.ndarray
    components: sparse.csr_array
    company: sparse.csr_array | None = None


def learn(
    sentences: Iterable[str],
    terms: Sequence[str],
    settings: Settings,
    workers: Workers | None = None,
    previous: Model | None = None,
) -> Model:
    """Learn categories of terms, and feature types. With `previous`, the sampler goes on from its state.

    `sentences` is the whole text, old and new. Terms that it never describes are reported and left out.
    """
    corpus = read(sentences, terms, settings.language)
    n_terms, size = len(corpus.terms), len(corpus.stimuli.terms)
    k = settings.k or (None if settings.method == "default" else PAPER_CATEGORIES)
    if settings.k and settings.k > n_terms:
        progress.log.warning("Only %d terms have evidence, so there cannot be %d categories.", n_terms, k)
    if k and (k := min(k, n_terms)) > MAX_CATEGORIES:
        raise LimitError(f"the number of categories can be at most {MAX_CATEGORIES:,}")
    fitting, workers = replace(settings, k=k), workers or Threads()
    grouped_at = size
    # Sums then come out the same on any number of cores, and these matrices are too small to gain from more.
    with threadpool_limits(1):
        if settings.method == "strudel":
            fit, previous = _strudel(corpus, fitting), None
        elif settings.method != "default":
            fit = _single_chain(corpus, fitting, workers, previous)
        elif (
            previous and 1 / REGROUP_AT < size / previous.grouped_at < REGROUP_AT and _kept(corpus, previous)
        ):
            fit, grouped_at = _extended(corpus, fitting, workers, previous), previous.grouped_at
        else:
            fit = _pooled(corpus, fitting, workers, previous)
    model = Model(
        parameters=asdict(settings),
        names=sorted(set(terms)),
        terms=corpus.terms,
        lemmas=corpus.lemmas,
        type_ids=[],
        examples=_examples(corpus, fit),
        npmi=0.0,
        grouped_at=grouped_at,
        evidence=corpus.evidence,
        categories=np.unique(fit.categories, return_inverse=True)[1],
        vectors=fit.vectors.astype(np.float32),
        usage=fit.usage,
        emitted=corpus.by_lemma(fit.emitted),
        company=(corpus.company() if fit.company is None else corpus.by_lemma(fit.company)).astype(
            np.float32
        ),
        mixture=fit.mixture,
        components=corpus.by_lemma(fit.components),
    )
    tops = model.top_words(10)
    model.npmi = npmi(corpus.occurrences(), [corpus.word_of[top] for top in tops])
    model.type_ids = _type_ids(model, tops, previous if settings.method != "bayescat" else None)
    _report(model)
    return model


def _pooled(corpus: Corpus, settings: Settings, workers: Workers, previous: Model | None) -> _Fit:
    """The default. Short chains disagree, and what they agree on is better than any one long chain."""
    stimuli, n_types = corpus.stimuli, settings.feature_types
    k = min(settings.k or PAPER_CATEGORIES, stimuli.n_terms, CHAIN_CATEGORIES)
    starts = [Chain.random(stimuli, k, n_types, settings.seed, number) for number in range(CHAINS)]
    ends = chains.run(stimuli, starts, settings.n_sweeps, workers)
    with progress.task("Pooling the chains"):
        vectors = profiles.pooled(corpus, [chain.mean_usage() for chain in ends])
        types = _resumed_types(corpus, previous) if previous else _agreed_types(stimuli, ends, settings.seed)
    categories = grouping.group(vectors, corpus.evidence, settings.k, settings.seed)
    return _settled(stimuli, categories, types, vectors, settings, workers)


def _extended(corpus: Corpus, settings: Settings, workers: Workers, previous: Model) -> _Fit:
    """The default, after a little more text: terms stay put unless they clearly belong elsewhere."""
    rows, before = _earlier_categories(corpus, previous)
    start = _resumed(corpus, settings, previous)
    (chain,) = chains.run(corpus.stimuli, [start], -(-settings.n_sweeps // 3), workers)
    vectors = profiles.pooled(corpus, [chain.mean_usage()])
    cosines = vectors @ grouping.centroids(vectors[rows], before).T
    cosines[rows, before] += MOVE_MARGIN
    return _settled(corpus.stimuli, cosines.argmax(axis=1), chain.types, vectors, settings, workers)


def _settled(
    stimuli: Stimuli,
    categories: np.ndarray,
    types: np.ndarray,
    vectors: np.ndarray,
    settings: Settings,
    workers: Workers,
) -> _Fit:
    """One set of feature types for given categories, from a last chain in which those stay fixed."""
    n_types = settings.feature_types
    start = Chain(
        (settings.seed, CHAINS), categories.max() + 1, n_types, categories.astype(np.int32), types, "fixed"
    )
    (chain,) = chains.run(stimuli, [start], -(-settings.n_sweeps // 2), workers)
    usage, emitted = chain.mean_usage(), stimuli.word_counts(chain.types, n_types).T.tocsr()
    mixture = normalize(usage + profiles.TYPE_PRIOR * _ties(usage, categories), "l1")
    return _Fit(categories, vectors, usage, emitted, mixture, emitted)


def _single_chain(corpus: Corpus, settings: Settings, workers: Workers, previous: Model | None) -> _Fit:
    """BCF as published, or BayesCat (Frermann & Lapata 2014), in which each stimulus draws a category."""
    stimuli, k, sweeps = corpus.stimuli, settings.k or 1, settings.n_sweeps
    is_bcf = settings.method == "paper"
    if previous and (is_bcf or previous.mixture.shape[1] == k):
        start, sweeps = _resumed(corpus, settings, previous), -(-sweeps // 5)
    else:
        start = Chain.random(stimuli, k, settings.feature_types if is_bcf else k, settings.seed)
    if not is_bcf:
        own = np.arange(stimuli.n_terms, dtype=np.int32)
        start = replace(start, n_categories=len(own), categories=own, moves="bayescat")
    (chain,) = chains.run(stimuli, [start], sweeps, workers)
    usage = chains.table(stimuli.terms, chain.types, stimuli.n_terms, chain.n_types)
    emitted = stimuli.word_counts(chain.types, chain.n_types).T.tocsr()
    vectors = normalize(np.sqrt(chain.mean_usage()))
    if is_bcf:
        return _Fit(chain.categories, vectors, usage, emitted, _ties(usage, chain.categories), emitted)
    categories, counts = usage.argmax(axis=1), stimuli.word_counts(stimuli.terms, stimuli.n_terms)
    joint = normalize(usage + GAMMA, "l1", axis=0) * (usage.sum(axis=0) + 1)
    return _Fit(categories, vectors, *_types_afterwards(counts, categories, settings), joint, emitted)


def _strudel(corpus: Corpus, settings: Settings) -> _Fit:
    features = strudel.features(corpus)
    vectors = profiles.embed(normalize(features), profiles.landmarks(corpus.evidence))
    categories = grouping.k_means(vectors, settings.k or 1, settings.seed, starts=10)
    usage, emitted = _types_afterwards(features, categories, settings)
    return _Fit(categories, vectors, usage, emitted, _ties(usage, categories), emitted, features.T.tocsr())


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


def _agreed_types(stimuli: Stimuli, ends: list[Chain], seed: int) -> np.ndarray:
    """Each stimulus's likeliest among the feature types that recur in the chains."""
    n_types = ends[0].n_types
    found = sparse.vstack([stimuli.word_counts(chain.types, n_types) for chain in ends], format="csr")
    found = found[np.flatnonzero(found.sum(axis=1))]
    shapes = profiles.embed(normalize(found.sqrt()), profiles.landmarks(found.sum(axis=1)))
    # Weights keep the small, chance types of single chains from taking up places.
    groups = grouping.k_means(shapes, n_types, seed, starts=3, weights=found.sum(axis=1))
    merged = tally(groups, np.arange(len(groups)), (n_types, len(groups))) @ found / len(ends)
    return _likeliest(
        stimuli, normalize(merged.toarray() + GAMMA, "l1").T, np.ones((stimuli.n_terms, n_types))
    )


def _resumed(corpus: Corpus, settings: Settings, previous: Model) -> Chain:
    """A chain over the whole text that starts where the stored one ended. New terms start anywhere."""
    rows, before = _earlier_categories(corpus, previous)
    k = max(before.max(initial=0) + 1, settings.k or 1)
    start = Chain.random(corpus.stimuli, k, previous.mixture.shape[1], settings.seed, len(corpus.sentences))
    start.categories[rows] = before
    return replace(start, types=_resumed_types(corpus, previous))


def _resumed_types(corpus: Corpus, previous: Model) -> np.ndarray:
    """Each stimulus's likeliest feature type under the stored model. New words and terms favour none."""
    n_types = previous.mixture.shape[1]
    emissions, mixture = np.ones((len(corpus.words), n_types)), np.ones((len(corpus.terms), n_types))
    words, lemmas = _shared(corpus.words, previous.lemmas)
    typed = np.diff(previous.components.indptr)[lemmas] > 0
    emissions[words[typed]] = previous.emissions(lemmas[typed])
    terms, rows = _shared(corpus.terms, previous.terms)
    mixture[terms] = previous.mixture[rows]
    return _likeliest(corpus.stimuli, emissions, mixture)


def _likeliest(stimuli: Stimuli, emissions: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    bags, logs, types = stimuli.bags(), np.log(emissions), np.empty(len(stimuli.terms), np.int32)
    for start in range(0, len(types), step := 50_000):
        part = slice(start, start + step)
        types[part] = (bags[part] @ logs + np.log(mixture[stimuli.terms[part]])).argmax(axis=1)
    return types


def _earlier_categories(corpus: Corpus, previous: Model) -> tuple[np.ndarray, np.ndarray]:
    """The terms that the stored model has too, and their categories in it."""
    terms, rows = _shared(corpus.terms, previous.terms)
    return terms, np.unique(previous.categories[rows], return_inverse=True)[1]


def _kept(corpus: Corpus, previous: Model) -> bool:
    """Whether few enough terms are new for the stored categories to serve."""
    return len(corpus.terms) < REGROUP_AT * len(_shared(corpus.terms, previous.terms)[0])


def _shared(new: list[str], old: list[str]) -> tuple[np.ndarray, np.ndarray]:
    places = {item: place for place, item in enumerate(old)}
    pairs = np.array([(place, places[item]) for place, item in enumerate(new) if item in places], int)
    return pairs.reshape(-1, 2)[:, 0], pairs.reshape(-1, 2)[:, 1]


def _type_ids(model: Model, tops: list[np.ndarray], previous: Model | None) -> list[str]:
    """An id from each feature type's words. A type that goes on from a stored one keeps that one's id."""
    before = [{previous.lemmas[row] for row in top} for top in previous.top_words(20)] if previous else []
    ids = []
    for number, top in enumerate(tops):
        words = [model.lemmas[row] for row in top]
        if previous and 2 * len(before[number].intersection(words)) >= len(words):
            ids.append(previous.type_ids[number])
        else:
            ids.append(hashlib.sha256(f"{number} {words}".encode()).hexdigest()[:12])
    return ids


def _examples(corpus: Corpus, fit: _Fit) -> list[list[str]]:
    """For each term, the sentences whose words are most particular to its category."""
    stimuli = corpus.stimuli
    categories = fit.categories[stimuli.terms]
    counts = stimuli.word_counts(categories, categories.max() + 1)
    lengths = np.diff(stimuli.starts)
    weights = (
        profiles.ppmi(counts).multiply(counts.log1p()).tocsr()[np.repeat(categories, lengths), stimuli.words]
    )
    scores = (
        np.add.reduceat(weights, stimuli.starts[:-1])
        / (lengths + 5)
        / np.log(corpus.stimulus_positions() + 8)
    )
    best = np.split(
        corpus.stimulus_sentences[np.lexsort((-scores, stimuli.terms))], np.cumsum(corpus.evidence)[:-1]
    )
    return [
        list(dict.fromkeys(_shortened(corpus.sentences[row]) for row in rows[:EXAMPLES])) for rows in best
    ]


def _shortened(sentence: str) -> str:
    return sentence if len(sentence) <= EXAMPLE_LENGTH else sentence[: EXAMPLE_LENGTH - 1] + "…"


def _report(model: Model) -> None:
    absent = [name for name in model.names if name not in model.rows]
    scarce = [name for name, row in model.rows.items() if model.evidence[row] < ENOUGH_SENTENCES]
    for names, what in (
        (absent, "Left out, as no sentence describes them"),
        (scarce, f"Placed on too little evidence, under {ENOUGH_SENTENCES} sentences each"),
    ):
        if names:
            more = f" and {len(names) - 50:,} more" if len(names) > 50 else ""
            progress.log.warning("%s: %s%s", what, ", ".join(names[:50]), more)
