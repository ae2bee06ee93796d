"""Going on from a stored model: its state, carried over to a text that has changed."""

from dataclasses import replace

import numpy as np

from sortal.reasoners.bcf.chains import Chain
from sortal.reasoners.bcf.corpus import Corpus, Stimuli
from sortal.reasoners.bcf.model import Model
from sortal.reasoners.bcf.settings import Settings


def resumed(corpus: Corpus, settings: Settings, previous: Model) -> Chain:
    """A chain over the whole text that starts where the stored one ended. New terms start anywhere."""
    rows, before = earlier_categories(corpus, previous)
    k = max(before.max(initial=0) + 1, settings.k or 1)
    start = Chain.random(corpus.stimuli, k, previous.mixture.shape[1], settings.seed, len(corpus.sentences))
    start.categories[rows] = before
    return replace(start, types=_resumed_types(corpus, previous))


def likeliest(stimuli: Stimuli, emissions: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    bags, logs, types = stimuli.bags(), np.log(emissions), np.empty(len(stimuli.terms), np.int32)
    for start in range(0, len(types), step := 50_000):
        part = slice(start, start + step)
        types[part] = (bags[part] @ logs + np.log(mixture[stimuli.terms[part]])).argmax(axis=1)
    return types


def earlier_categories(corpus: Corpus, previous: Model) -> tuple[np.ndarray, np.ndarray]:
    """The terms that the stored model has too, and their categories in it."""
    terms, rows = _shared(corpus.terms, previous.terms)
    return terms, np.unique(previous.categories[rows], return_inverse=True)[1]


def _shared(new: list[str], old: list[str]) -> tuple[np.ndarray, np.ndarray]:
    places = {item: place for place, item in enumerate(old)}
    pairs = np.array([(place, places[item]) for place, item in enumerate(new) if item in places], int)
    return pairs.reshape(-1, 2)[:, 0], pairs.reshape(-1, 2)[:, 1]


def _resumed_types(corpus: Corpus, previous: Model) -> np.ndarray:
    """Each stimulus's likeliest feature type under the stored model. New words and terms favour none."""
    n_types = previous.mixture.shape[1]
    emissions, mixture = np.ones((len(corpus.words), n_types)), np.ones((len(corpus.terms), n_types))
    words, lemmas = _shared(corpus.words, previous.lemmas)
    typed = np.diff(previous.components.indptr)[lemmas] > 0
    emissions[words[typed]] = previous.emissions(lemmas[typed])
    terms, rows = _shared(corpus.terms, previous.terms)
    mixture[terms] = previous.mixture[rows]
    return likeliest(corpus.stimuli, emissions, mixture)
