"""The two steps of BCF's collapsed, blocked Gibbs sampler (Frermann & Lapata 2015).

The paper's printed updates start their rising products at +1. These start at +0, as the posterior requires.
Counts are floats, so that the loops over feature types vectorize. Chance comes in as uniform `draws`.
"""

import math

import numpy as np

from sortal.reasoners.jit import kernel

# Products over this many words stay far inside float64's range, whatever the counts.
RESCALE_EVERY = 16


@kernel
def _choose(weights: np.ndarray, draw: float) -> int:
    """An index in proportion to its weight. The weights are left as running sums."""
    total = 0.0
    for i in range(len(weights)):
        total += weights[i]
        weights[i] = total
    threshold = draw * total
    chosen = 0
    for i in range(len(weights) - 1):
        chosen += weights[i] <= threshold
    return chosen


@kernel
def resample_types(
    categories: np.ndarray,  # int32, of each stimulus's term
    starts: np.ndarray,
    words: np.ndarray,
    types: np.ndarray,  # int32 for each stimulus; -1 if it has none yet and is in no count
    ties: np.ndarray,  # float64, categories by types: stimuli
    emitted: np.ndarray,  # float64, words by types: tokens
    tokens: np.ndarray,  # float64 for each type
    used: np.ndarray,  # float64 for each type: stimuli
    beta: float,
    gamma: float,
    popularity: float,
    dilution: float,
    draws: np.ndarray,
) -> None:
    """Step 1: each stimulus draws its feature type.

    BayesCat has the further factor (used + popularity) / (used + dilution). In BCF the two are equal.
    """
    n_types = len(tokens)
    smoothing = len(emitted) * gamma
    weights, divisors = np.empty(n_types), np.empty(n_types)
    for d in range(len(types)):
        k, first, last, old = categories[d], starts[d], starts[d + 1], types[d]
        if old >= 0:
            ties[k, old] -= 1
            used[old] -= 1
            tokens[old] -= last - first
            for i in range(first, last):
                emitted[words[i], old] -= 1
        for g in range(n_types):
            weights[g] = (ties[k, g] + beta) * (used[g] + popularity)
            divisors[g] = used[g] + dilution
        prior = gamma
        for i in range(first, last):
            word, seen = words[i], i - first
            prior = prior + 1 if seen and word == words[i - 1] else gamma
            for g in range(n_types):
                weights[g] *= emitted[word, g] + prior
                divisors[g] *= tokens[g] + (smoothing + seen)
            if seen % RESCALE_EVERY == RESCALE_EVERY - 1:
                total = 0.0
                for g in range(n_types):
                    total += weights[g] / divisors[g]
                for g in range(n_types):
                    weights[g] /= divisors[g] * total
                    divisors[g] = 1.0
        for g in range(n_types):
            weights[g] /= divisors[g]
        new = types[d] = _choose(weights, draws[d])
        ties[k, new] += 1
        used[new] += 1
        tokens[new] += last - first
        for i in range(first, last):
            emitted[words[i], new] += 1


@kernel
def resample_categories(
    usage: np.ndarray,  # float64, terms by types: stimuli
    categories: np.ndarray,  # int32 for each term
    ties: np.ndarray,
    alpha: float,
    beta: float,
    log_gamma: np.ndarray,  # lgamma(n + beta) for n up to the number of stimuli
    draws: np.ndarray,
) -> None:
    """Step 2: each term draws its category, taking all its stimuli along."""
    n_categories, n_types = ties.shape
    sizes, totals, weights = np.zeros(n_categories), np.zeros(n_categories), np.empty(n_categories)
    for c in range(len(categories)):
        sizes[categories[c]] += 1
        for g in range(n_types):
            totals[categories[c]] += usage[c, g]
    for c in range(len(categories)):
        old, own = categories[c], 0.0
        for g in range(n_types):
            ties[old, g] -= usage[c, g]
            own += usage[c, g]
        sizes[old] -= 1
        totals[old] -= own
        for k in range(n_categories):
            total = totals[k] + n_types * beta
            weights[k] = math.log(sizes[k] + alpha) + math.lgamma(total) - math.lgamma(total + own)
        for g in range(n_types):
            if usage[c, g]:
                for k in range(n_categories):
                    weights[k] += log_gamma[int(ties[k, g] + usage[c, g])] - log_gamma[int(ties[k, g])]
        best = weights[0]
        for k in range(n_categories):
            best = max(best, weights[k])
        for k in range(n_categories):
            weights[k] = math.exp(weights[k] - best)
        new = categories[c] = _choose(weights, draws[c])
        for g in range(n_types):
            ties[new, g] += usage[c, g]
        sizes[new] += 1
        totals[new] += own
