"""Sentences and terms as the arrays that the models read."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sortal import progress
from sortal.errors import InputError
from sortal.reasoners.bcf.words import Lexicon, is_content, key, spaced

# Text without full stops is read in pieces of this many words, or stimuli would grow with its square.
MAX_SENTENCE = 100
MIN_WORD_COUNT = 5
# A small text has no words to spare: the least count rises to MIN_WORD_COUNT by one for this many tokens.
TOKENS_PER_COUNT = 20_000
# A word says nothing if it is in more than this share of sentences, and found with this share of terms.
COMMON_IN_SENTENCES, COMMON_IN_TERMS = 1 / 20, 3 / 4


class Stimuli(NamedTuple):
    """Stimulus d is the term `terms[d]` with the context `words[starts[d]:starts[d + 1]]`, sorted."""

    terms: np.ndarray  # int32
    starts: np.ndarray  # int64
    words: np.ndarray  # int32
    n_terms: int
    n_words: int

    def bags(self) -> sparse.csr_array:
        """Stimuli by words."""
        shape = (len(self.terms), self.n_words)
        return sparse.csr_array((np.ones(len(self.words)), self.words, self.starts), shape, copy=True)

    def word_counts(self, groups: np.ndarray, n_groups: int) -> sparse.csr_array:
        """How often each word occurs in each group of stimuli."""
        return tally(np.repeat(groups, np.diff(self.starts)), self.words, (n_groups, self.n_words))


@dataclass
class Corpus:
    """The distinct sentences that mention a term, sorted, so that their order never matters.

    `tokens` index `lemmas`, whose first entries are the `terms` that were found. `words` are the lemmas
    that serve as context in `stimuli`, and `word_of` gives a lemma's index among them, or -1.
    """

    language: str
    sentences: list[str]
    terms: list[str]
    lemmas: list[str]
    tokens: np.ndarray
    sentence_of: np.ndarray
    words: list[str]
    word_of: np.ndarray
    stimuli: Stimuli
    stimulus_sentences: np.ndarray

    @property
    def evidence(self) -> np.ndarray:
        """The number of stimuli of each term."""
        return np.bincount(self.stimuli.terms)

    def occurrences(self) -> sparse.csr_array:
        """Sentences by words: 1 where the word occurs."""
        words = self.word_of[self.tokens]
        return tally(
            self.sentence_of[words >= 0], words[words >= 0], (len(self.sentences), len(self.words))
        ).sign()

    def by_lemma(self, by_word: np.ndarray | sparse.csr_array) -> sparse.csr_array:
        """A table with a row for each word, spread over a row for each lemma."""
        lemmas = np.flatnonzero(self.word_of >= 0)
        return tally(lemmas, self.word_of[lemmas], (len(self.lemmas), len(self.words))) @ sparse.csr_array(
            by_word
        )

    def company(self) -> sparse.csr_array:
        """Lemmas by terms: the sentences that hold both. A term is not its own company."""
        occurs = tally(self.sentence_of, self.tokens, (len(self.sentences), len(self.lemmas))).sign()
        both = (occurs.T @ occurs[:, : len(self.terms)]).tocsr()
        both.setdiag(0)
        both.eliminate_zeros()
        return both

    def stimulus_positions(self) -> np.ndarray:
        """How many tokens come before the term in each stimulus's sentence."""
        at = np.flatnonzero(self.tokens < len(self.terms))
        n_terms = np.int64(len(self.terms))
        pairs, first = np.unique(self.sentence_of[at] * n_terms + self.tokens[at], return_index=True)
        found = first[np.searchsorted(pairs, self.stimulus_sentences * n_terms + self.stimuli.terms)]
        return at[found] - np.searchsorted(self.sentence_of, self.stimulus_sentences)

    def neighbours(self, offset: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the mentions that have a token `offset` away in their sentence, and that token."""
        at = np.flatnonzero(self.tokens < len(self.terms))
        at = at[(at + offset >= 0) & (at + offset < len(self.tokens))]
        at = at[self.sentence_of[at] == self.sentence_of[at + offset]]
        return at, self.tokens[at + offset]


def tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each pair of a row and a column occurs."""
    return sparse.csr_array((np.ones(len(rows)), (rows.astype(np.int32), columns.astype(np.int32))), shape)


def read(sentences: Iterable[str], terms: Sequence[str], language: str = "en") -> Corpus:
    """One stimulus for each term in each sentence. Other terms in the sentence stay as context."""
    keys = set(map(key, terms)) - {""}
    kept, lemmas, tokens, sentence_of = _tokenize(spaced(sentences), keys, Lexicon(terms, language))
    if not kept:
        raise InputError("no sentence mentions any of the terms")
    counts = tally(sentence_of, tokens, (len(kept), len(lemmas)))
    is_term = np.array([lemma in keys for lemma in lemmas], bool)
    is_word = _informative(lemmas, counts, is_term, language)

    lengths = counts @ is_word
    mentions = counts.multiply(is_term).tocoo()
    described = (mentions.data > 0) & (lengths[mentions.row] > mentions.data * is_word[mentions.col])
    rows, subjects = mentions.row[described], mentions.col[described]
    if not len(rows):
        raise InputError("the sentences that mention the terms have no other words to learn from")

    order = np.argsort(~np.isin(np.arange(len(lemmas)), subjects), kind="stable")
    lemma_of = np.argsort(order).astype(np.int32)
    word_of = np.where(is_word, np.cumsum(is_word) - 1, -1).astype(np.int32)
    contexts = counts[:, np.flatnonzero(is_word)][rows]
    contexts.sort_indices()
    contexts.data[contexts.indices == np.repeat(word_of[subjects], np.diff(contexts.indptr))] = 0
    starts = np.concatenate([[0], np.cumsum(contexts.sum(axis=1))]).astype(np.int64)
    context_words = np.repeat(contexts.indices, contexts.data.astype(int)).astype(np.int32)
    n_terms = len(np.unique(subjects))
    ordered = [lemmas[i] for i in order]
    return Corpus(
        language,
        kept,
        ordered[:n_terms],
        ordered,
        lemma_of[tokens],
        sentence_of,
        [lemmas[i] for i in np.flatnonzero(is_word)],
        word_of[order],
        Stimuli(lemma_of[subjects], starts, context_words, n_terms, int(is_word.sum())),
        rows,
    )


def _tokenize(
    sentences: Iterable[str], keys: set[str], lexicon: Lexicon
) -> tuple[list[str], list[str], np.ndarray, np.ndarray]:
    """The sentences with a term and their lemmas, both sorted, and each token's lemma and sentence."""
    ids: dict[str, int] = defaultdict(count().__next__)
    found: dict[tuple[str, int], array[int]] = {}
    with progress.task("Reading sentences"):
        for sentence in sentences:
            whole = lexicon.tokens(sentence)
            for start in range(0, len(whole), MAX_SENTENCE):
                piece = whole[start : start + MAX_SENTENCE]
                if not keys.isdisjoint(piece):
                    found[sentence, start] = array("i", map(ids.__getitem__, piece))
    kept, lemmas = sorted(found), sorted(ids)
    pieces = [found[place] for place in kept]
    tokens = np.argsort([ids[lemma] for lemma in lemmas])[np.frombuffer(b"".join(pieces), np.intc)]
    sentence_of = np.repeat(np.arange(len(kept), dtype=np.int32), list(map(len, pieces)))
    return [sentence for sentence, _ in kept], lemmas, tokens, sentence_of


def _informative(
    lemmas: list[str], counts: sparse.csr_array, is_term: np.ndarray, language: str
) -> np.ndarray:
    """Which lemmas serve as context: not stop words, numbers, very rare words or ubiquitous ones."""
    content = is_term | np.array([is_content(word, language) for word in lemmas], bool)
    frequency = counts.sum(axis=0)
    wanted = content & (frequency >= min(MIN_WORD_COUNT, 1 + frequency.sum() // TOKENS_PER_COUNT))
    common = np.flatnonzero(wanted & (frequency > COMMON_IN_SENTENCES * counts.shape[0]))
    company = ((counts[:, np.flatnonzero(is_term)].T @ counts[:, common]) > 0).sum(axis=0)
    wanted[common[company > COMMON_IN_TERMS * is_term.sum()]] = False
    return wanted if (wanted & ~is_term).any() else content
