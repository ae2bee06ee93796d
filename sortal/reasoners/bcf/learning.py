"""From sentences and terms to a model."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

import numpy as np
from threadpoolctl import threadpool_limits

from sortal import progress
from sortal.errors import LimitError
from sortal.reasoners.bcf import methods, profiles
from sortal.reasoners.bcf.corpus import Corpus, read
from sortal.reasoners.bcf.evaluation import npmi
from sortal.reasoners.bcf.methods import PAPER_CATEGORIES, Fit
from sortal.reasoners.bcf.model import Model
from sortal.reasoners.bcf.settings import MAX_CATEGORIES, Settings
from sortal.reasoners.workers import Threads, Workers

# A term in fewer sentences than this is placed with a warning.
ENOUGH_SENTENCES = 5
# A text's own nouns fall most clearly into a few wide domains, so a category's mean size is bounded.
FOUND_IN_A_CATEGORY = 40
EXAMPLES, EXAMPLE_LENGTH = 3, 400


def learn(
    sentences: Iterable[str],
    terms: Sequence[str],
    settings: Settings,
    workers: Workers | None = None,
    previous: Model | None = None,
    found: bool = False,
) -> Model:
    """Learn categories of terms, and feature types. With `previous`, the sampler goes on from its state.

    `sentences` is the whole text, old and new. Terms that it never describes are reported and left out.
    `found` says that the terms were found in the text, rather than listed.
    """
    corpus = read(sentences, terms, settings.language)
    n_terms = len(corpus.terms)
    k = settings.k or (None if settings.method == "default" else PAPER_CATEGORIES)
    if settings.k and settings.k > n_terms:
        progress.log.warning("Only %d terms have evidence, so there cannot be %d categories.", n_terms, k)
    if k and (k := min(k, n_terms)) > MAX_CATEGORIES:
        raise LimitError(f"the number of categories can be at most {MAX_CATEGORIES:,}")
    fewest = n_terms // FOUND_IN_A_CATEGORY if found else 1
    # Sums then come out the same on any number of cores, and these matrices are too small to gain from more.
    with threadpool_limits(1):
        fit = methods.fit(corpus, replace(settings, k=k), workers or Threads(), previous, fewest)
    model = Model(
        parameters=asdict(settings),
        names=sorted(set(terms)),
        terms=corpus.terms,
        lemmas=corpus.lemmas,
        type_ids=[],
        examples=_examples(corpus, fit),
        npmi=0.0,
        grouped_at=fit.grouped_at or len(corpus.stimuli.terms),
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
    model.type_ids = _type_ids(model, tops, previous)
    _report(model)
    return model


def _type_ids(model: Model, tops: list[np.ndarray], previous: Model | None) -> list[str]:
    """An id from each feature type's words. A type that goes on from a stored one keeps that one's id."""
    before = [{previous.lemmas[row] for row in top} for top in previous.top_words(20)] if previous else []
    ids = []
    for number, top in enumerate(tops):
        words = [model.lemmas[row] for row in top]
        if previous and number < len(before) and 2 * len(before[number].intersection(words)) >= len(words):
            ids.append(previous.type_ids[number])
        else:
            ids.append(hashlib.sha256(f"{number} {words}".encode()).hexdigest()[:12])
    return ids


def _examples(corpus: Corpus, fit: Fit) -> list[list[str]]:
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
