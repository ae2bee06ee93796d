"""What any of the methods learns from text: enough to predict, to explain, and to go on with more text."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from sortal.errors import InputError
from sortal.reasoners.bcf.words import Lexicon, key

# The Dirichlet priors of the categories, of their feature types and of the types' words.
ALPHA, BETA, GAMMA = 0.5, 0.5, 0.1

# In the default's prediction, a term's own counts are each discounted and then give at most OWN of a word's
# probability. The rest comes from similar categories, from the term's feature types and from the corpus.
DISCOUNT, OWN = 0.6, 0.3
FROM_CATEGORIES, FROM_TYPES, FROM_CORPUS = 0.2, 0.1, 0.7
# The temperature of the softmax over cosines that says which categories are similar. Higher, all would be.
SIMILARITY_SCALE = 0.2


@dataclass
class Model:
    """Rows and columns of terms follow `terms`, which are the keys of the `names` that had evidence."""

    parameters: dict[str, Any]
    names: list[str]
    terms: list[str]
    lemmas: list[str]
    type_ids: list[str]
    examples: list[list[str]]
    npmi: float
    # The number of stimuli when the categories were last made from scratch.
    grouped_at: int
    evidence: np.ndarray  # stimuli of each term
    categories: np.ndarray
    vectors: np.ndarray  # a unit row for each term
    usage: np.ndarray  # terms by feature types
    emitted: sparse.csr_array  # lemmas by feature types
    company: sparse.csr_array  # lemmas by terms: sentences, or Strudel's weights
    # The sampler's own tables, which in BayesCat are not those of the feature types.
    mixture: np.ndarray  # terms by components
    components: sparse.csr_array  # lemmas by components

    @cached_property
    def rows(self) -> dict[str, int]:
        """The row of each name that had evidence, in the order of the names."""
        rows = {term: row for row, term in enumerate(self.terms)}
        return {name: rows[key(name)] for name in self.names if key(name) in rows}

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.names, self.parameters["language"])

    @cached_property
    def type_shares(self) -> np.ndarray:
        """Terms by feature types, each row summing to 1."""
        return self.usage / self.usage.sum(axis=1, keepdims=True)

    @cached_property
    def mean_type_shares(self) -> np.ndarray:
        return self.type_shares.mean(axis=0)

    @cached_property
    def word_rates(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Terms by lemmas: the square root of each context word's share of a term's. Then their means."""
        counts = sparse.csr_array(self.company.T.multiply(np.diff(self.emitted.indptr) > 0))
        counts.eliminate_zeros()
        rates = sparse.csr_array(counts.multiply(1 / np.maximum(counts.sum(axis=1), 1e-9)[:, None])).sqrt()
        return rates, rates.mean(axis=0)

    def top_words(self, n: int) -> list[np.ndarray]:
        """The likeliest lemmas of each feature type; none for an empty one."""
        columns = self.emitted.tocsc()
        columns.sort_indices()
        spans = map(slice, columns.indptr[:-1], columns.indptr[1:])
        return [columns.indices[span][np.argsort(-columns.data[span], kind="stable")[:n]] for span in spans]

    def predict(self, sentence: str, top: int | None = None) -> list[tuple[str, float]]:
        """The terms that a context may be about, likeliest first, each with its probability."""
        context = self.context(self.lexicon.tokens(sentence))
        if not context:
            raise InputError("none of the words of the sentence occurs with any term in the text")
        scores = self.scores(context)[list(self.rows.values())]
        shares = np.exp(scores - scores.max())
        ranked = sorted(
            zip(self.rows, scores, shares / shares.sum(), strict=True), key=lambda r: (-r[1], r[0])
        )
        return [(name, float(share)) for name, _, share in ranked[:top]]

    def context(self, tokens: Sequence[str]) -> list[int]:
        """The known lemmas among some tokens."""
        return [self._known[token] for token in tokens if token in self._known]

    def scores(self, context: list[int]) -> np.ndarray:
        """Each term's score on a log scale, up to a constant."""
        method = self.parameters["method"]
        if method == "strudel":
            return np.log1p(self.company[context].sum(axis=0))
        if method == "default":
            return np.log(self.evidence + 1) + np.log(self._word_probabilities(sorted(set(context)))).sum(
                axis=0
            )
        fits = np.log(self.emissions(context)).sum(axis=0)
        return np.log(self.mixture @ np.exp(fits - fits.max()))

    def emissions(self, lemmas: Sequence[int] | np.ndarray) -> np.ndarray:
        """Lemmas by components: the probability φ."""
        return (self.components[lemmas].toarray() + GAMMA) / self._component_totals

    def _word_probabilities(self, context: list[int]) -> np.ndarray:
        totals, rest, members, resemblance = self._backoff
        counts = self.company[context].toarray()
        is_word = np.diff(self.components.indptr)[context, None] > 0
        corpus = counts.sum(axis=1, keepdims=True) / totals.sum()
        # Feature types leave out stop words and rare words, whose share of the tokens is the corpus's.
        types = np.where(is_word, self.emissions(context) @ self.mixture.T * self._typed_share, corpus)
        shared = (
            FROM_CATEGORIES * (counts / totals) @ members @ resemblance
            + FROM_TYPES * types
            + FROM_CORPUS * corpus
        )
        return OWN * np.maximum(counts - DISCOUNT, 0) / totals + rest * shared

    @cached_property
    def _backoff(self) -> tuple[np.ndarray, np.ndarray, sparse.csr_array, np.ndarray]:
        """Each term's words and the probability that they leave; categories' members, and likeness to it."""
        totals = self.company.sum(axis=0, dtype=float)
        rest = 1 - OWN * (1 - DISCOUNT * self.company.sign().sum(axis=0) / totals)
        sizes = np.bincount(self.categories)
        members = sparse.csr_array((1 / sizes[self.categories], (np.arange(len(totals)), self.categories)))
        resemblance = sizes[:, None] * np.exp(members.T @ self.vectors @ self.vectors.T / SIMILARITY_SCALE)
        return totals, rest, members, resemblance / resemblance.sum(axis=0)

    @cached_property
    def _typed_share(self) -> float:
        return self.company[np.diff(self.components.indptr) > 0].sum() / self.company.sum()

    @cached_property
    def _component_totals(self) -> np.ndarray:
        return self.components.sum(axis=0, dtype=float) + GAMMA * np.count_nonzero(
            np.diff(self.components.indptr)
        )

    @cached_property
    def _known(self) -> dict[str, int]:
        table = self.components if self.parameters["method"] in ("paper", "bayescat") else self.company
        return {self.lemmas[row]: row for row in np.flatnonzero(np.diff(table.indptr)).tolist()}

    def to_bytes(self) -> bytes:
        """A NumPy archive with no pickles in it."""
        plain, arrays, archive = {}, dict[str, Any](), io.BytesIO()
        for name, value in ((field.name, getattr(self, field.name)) for field in fields(self)):
            if sparse.issparse(value):
                arrays |= {
                    f"{name}.{part}": getattr(value, part) for part in ("data", "indices", "indptr", "shape")
                }
            elif isinstance(value, np.ndarray):
                arrays[name] = value
            else:
                plain[name] = value
        np.savez(archive, plain=np.frombuffer(json.dumps(plain).encode(), np.uint8), **arrays)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        try:
            return cls._unpacked(np.load(io.BytesIO(content), allow_pickle=False))
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            raise InputError("BCF's stored model is missing or damaged") from None

    @classmethod
    def _unpacked(cls, archive: Any) -> "Model":
        found = json.loads(archive["plain"].tobytes())
        for name in {field.name for field in fields(cls)} - found.keys():
            if name in archive:
                found[name] = archive[name]
            else:
                *parts, shape = (archive[f"{name}.{part}"] for part in ("data", "indices", "indptr", "shape"))
                found[name] = sparse.csr_array(tuple(parts), tuple(shape))
                found[name].check_format(full_check=True)
        return cls(**found)
