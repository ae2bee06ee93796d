"""A vector for each term, pooled from several views of its contexts.

No one view suits all text: word order tells much in prose and little in one-line definitions. So each view
is weighted by how far the others agree with it, as in STATIS.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from sortal.reasoners.bcf.corpus import Corpus, tally

# The lengths of a term's vector and of a word's. Shorter ones blur categories, and longer ones keep noise.
DIMENSIONS = 70
WORD_DIMENSIONS = 200
WINDOW = 5  # In words, on each side of a term.
# Steps that compare all pairs see only this many terms or words, those with the most evidence.
LANDMARKS = 2000
CONTEXT_WORDS = 5000
# A term's use of feature types is shrunk to the corpus's by this many imagined stimuli.
TYPE_PRIOR = 5


def pooled(corpus: Corpus, usages: Sequence[np.ndarray]) -> np.ndarray:
    """Unit vectors for the terms, given their use of the feature types of several chains."""
    chosen = landmarks(corpus.evidence)
    views = [embed(view, chosen) for view in _views(corpus, usages)]
    views = [normalize(view - view.mean(axis=0)) for view in views]
    # The inner products of the views' similarity matrices, without the diagonals.
    shared = np.array(
        [[np.square(a.T @ b).sum() - (a * a).sum(1) @ (b * b).sum(1) for a in views] for b in views]
    )
    scale = np.sqrt(np.maximum(shared.diagonal(), 1e-9))
    support = np.maximum((shared / np.outer(scale, scale)).sum(axis=1) - 1, 1e-3)
    return embed(np.hstack([weight * view for weight, view in zip(support, views, strict=True)]), chosen)


def landmarks(evidence: np.ndarray, most: int = LANDMARKS) -> np.ndarray:
    # The seeded shuffle keeps ties from favouring the start of the alphabet.
    shuffled = np.random.default_rng(0).permutation(len(evidence))
    return np.sort(shuffled[np.argsort(-evidence[shuffled], kind="stable")[:most]])


def ppmi(counts: Any) -> sparse.csr_array:
    """Unit rows of positive pointwise mutual information, with the columns' frequencies flattened."""
    cells = sparse.coo_array(counts)
    background = cells.sum(axis=0) ** 0.75
    expected = cells.sum(axis=1)[cells.row] * background[cells.col] / (background.sum() or 1)
    weights = np.log(np.maximum(cells.data / expected, 1))
    return normalize(sparse.csr_array((weights, (cells.row, cells.col)), cells.shape))


def embed(rows: Any, chosen: np.ndarray) -> np.ndarray:
    """The rows at unit length, in the leading singular directions of the chosen ones."""
    basis = rows[chosen]
    products = basis @ basis.T
    values, vectors = linalg.eigh(products.toarray() if sparse.issparse(products) else products, driver="evd")
    values, vectors = values[-DIMENSIONS:], vectors[:, -DIMENSIONS:]
    return normalize(rows @ (basis.T @ (vectors * (values > 1e-9) / np.sqrt(np.maximum(values, 1e-9)))))


def _views(corpus: Corpus, usages: Sequence[np.ndarray]) -> Iterator[Any]:
    yield normalize(np.hstack([_preferences(usage) for usage in usages]))
    yield ppmi(_topics(corpus))
    window = _nearby(corpus)
    yield (nearby := ppmi(window))
    yield _companions(corpus, window)
    yield ppmi(_slots(corpus))
    # Through the words' own vectors, terms can be alike with no context word in common.
    latent = normalize(nearby @ _word_vectors(corpus))
    yield normalize(latent - latent.mean(axis=0))


def _preferences(usage: np.ndarray) -> np.ndarray:
    """How much more than the corpus each term uses each feature type."""
    share = usage.sum(axis=0) / usage.sum() + 1e-12
    own = (usage + TYPE_PRIOR * share) / (usage.sum(axis=1, keepdims=True) + TYPE_PRIOR)
    return np.log(np.maximum(own / share, 1))


def _topics(corpus: Corpus) -> sparse.csr_array:
    """The words of a term's sentences. A short sentence that opens with the term is most likely about it."""
    stimuli = corpus.stimuli
    weights = 1 / (np.diff(stimuli.starts) * (corpus.stimulus_positions() + 2))
    return sparse.csr_array((weights, (stimuli.terms, np.arange(len(weights))))) @ stimuli.bags()


def _nearby(corpus: Corpus) -> sparse.csr_array:
    """The words around a term, weighted by closeness."""
    counts = sparse.csr_array((len(corpus.terms), len(corpus.words)))
    for offset in (*range(-WINDOW, 0), *range(1, WINDOW + 1)):
        at, others = corpus.neighbours(offset)
        words = corpus.word_of[others]
        counts += tally(corpus.tokens[at[words >= 0]], words[words >= 0], counts.shape) / abs(offset)
    return counts


def _companions(corpus: Corpus, window: sparse.csr_array) -> sparse.csr_array:
    """The terms around a term, and itself: terms that are listed together tend to be of a kind."""
    words = corpus.word_of[: len(corpus.terms)]
    others = sparse.csr_array(window[:, words].multiply(words >= 0))
    others.eliminate_zeros()
    return normalize(ppmi(others) + sparse.eye_array(len(words)) / 2)


def _slots(corpus: Corpus) -> sparse.csr_array:
    """What stands in the two places on each side of a term, stop words included."""
    shape = len(corpus.terms), len(corpus.lemmas)
    sides = map(corpus.neighbours, (-2, -1, 1, 2))
    return sparse.hstack([tally(corpus.tokens[at], others, shape) for at, others in sides])


def _word_vectors(corpus: Corpus) -> np.ndarray:
    occurs = corpus.occurrences()
    company = ppmi(occurs.T @ occurs[:, landmarks(occurs.sum(axis=0), CONTEXT_WORDS)]).astype(np.float32)
    vectors, values, _ = randomized_svd(company, WORD_DIMENSIONS, n_iter=2, random_state=0)
    return normalize(vectors * np.sqrt(values))
