"""A pattern model after Strudel (Baroni et al. 2010), without its part-of-speech tags.

A word is a feature of a term if many different strings connect the two ("C is made of W", "W for the C").
One string that is often repeated is only a fixed phrase.
"""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from sortal.reasoners.bcf.corpus import Corpus, tally

# How many words away from a term its features may stand.
REACH = 6


def features(corpus: Corpus) -> sparse.csr_array:
    """Terms by words: the strength of each positive association, from its log-likelihood ratio."""
    cells = _connections(corpus).tocoo()
    total, of_term, of_word = cells.sum(), cells.sum(axis=1)[cells.row], cells.sum(axis=0)[cells.col]
    both = cells.data
    inner = both, of_term - both, of_word - both, total - of_term - of_word + both, total
    margins = of_term, total - of_term, of_word, total - of_word
    ratio = 2 * (sum(xlogy(n, n) for n in inner) - sum(xlogy(n, n) for n in margins))
    # The trace of every pair leaves something to a term that has no association above chance.
    weights = np.log1p(np.where(both * total > of_term * of_word, ratio, 0)) + 1e-6
    return sparse.csr_array((weights, (cells.row, cells.col)), cells.shape)


def _connections(corpus: Corpus) -> sparse.csr_array:
    """Terms by words: the number of distinct strings between them. A content word in a string is a blank."""
    shapes = np.where(corpus.word_of >= 0, -1, np.arange(len(corpus.lemmas)))[corpus.tokens]
    counts = sparse.csr_array((len(corpus.terms), len(corpus.words)))
    for offset in (*range(-REACH, 0), *range(1, REACH + 1)):
        at, others = corpus.neighbours(offset)
        between = [shapes[at + step] for step in range(min(offset, 0) + 1, max(offset, 0))]
        rows = np.column_stack([corpus.tokens[at], corpus.word_of[others], *between])
        rows = np.unique(rows[(rows[:, 1] >= 0) & (others != corpus.tokens[at])], axis=0)
        counts += tally(rows[:, 0], rows[:, 1], counts.shape)
    return counts
