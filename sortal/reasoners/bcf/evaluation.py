"""The automatic evaluations: coherence of feature types, and prediction of terms from unseen sentences."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from sortal.errors import InputError
from sortal.reasoners.bcf.model import Model


def npmi(occurrences: sparse.csr_array, word_lists: Sequence[np.ndarray]) -> float:
    """Mean normalized pointwise mutual information of the pairs in each list, over sentences by words."""
    columns, means = occurrences.tocsc(), []
    for words in word_lists:
        if len(words) > 1:
            shares = (columns[:, words].T @ columns[:, words]).toarray() / columns.shape[0]
            first, second = np.triu_indices(len(words), 1)
            both, apart = shares[first, second], shares[first, first] * shares[second, second]
            with np.errstate(divide="ignore", invalid="ignore"):
                pairs = np.select([both == 0, both == 1], [-1, 1], np.log(both / apart) / -np.log(both))
            means.append(pairs.mean())
    return float(np.mean(means)) if means else 0.0


def prediction(model: Model, sentences: Iterable[str]) -> dict[str, float]:
    """Take each term out of each sentence and rank all terms by the rest. Ties count as broken at random."""
    rows, found = {term: row for row, term in enumerate(model.terms)}, []
    for tokens in map(model.lexicon.tokens, sentences):
        for term in sorted(rows.keys() & tokens):
            if context := model.context([token for token in tokens if token != term]):
                scores = model.scores(context)
                gaps = scores - scores[rows[term]]
                found.append(((gaps > 1e-9).sum(), (abs(gaps) <= 1e-9).sum()))
    if not found:
        raise InputError("no held-out sentence has both a term and a known word")
    ahead, tied = np.array(found).T
    precision = {f"precision_at_{n}": float(np.clip((n - ahead) / tied, 0, 1).mean()) for n in (1, 10, 20)}
    return precision | {"mean_rank": float((ahead + (tied + 1) / 2).mean())}
