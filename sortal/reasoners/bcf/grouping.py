"""From the terms' vectors to categories."""

import warnings

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from sortal import progress
from sortal.reasoners.bcf.profiles import LANDMARKS, landmarks

# How many runs of k-means vote on which terms go together. One alone depends on its random start.
RUNS = 30
# The weight of two terms' cosine beside the share of k-means runs that put them together.
COSINE_WEIGHT = 3
# The runs make a few more groups than are wanted, which leaves the last merges to the linkage.
SURPLUS = 1.25
MAX_CHOSEN = 200


def group(vectors: np.ndarray, evidence: np.ndarray, k: int | None, seed: int, fewest: int = 1) -> np.ndarray:
    """Each term's category, by average linkage over cosines and a consensus of k-means runs.

    K-means alone makes categories of one size, and linkage alone lets a few of them swallow the rest.
    """
    chosen = landmarks(evidence, max(LANDMARKS, 2 * (k or 0)))
    if len(chosen) < 2:
        return np.zeros(len(vectors), np.int32)
    cosines = vectors[chosen] @ vectors[chosen].T
    smooth = _with_neighbours(vectors[chosen], cosines)
    k = k or max(fewest, _best_count(_tree(smooth @ smooth.T), cosines))
    found = _cut(_tree(consensus(smooth, int(SURPLUS * k), seed) + COSINE_WEIGHT * cosines), k)
    categories = (vectors @ centroids(vectors[chosen], found).T).argmax(axis=1)
    categories[chosen] = found
    return categories


def k_means(
    vectors: np.ndarray, k: int, seed: int, starts: int = 1, weights: np.ndarray | None = None
) -> np.ndarray:
    with warnings.catch_warnings():
        # Identical rows leave fewer than k groups, which is the right answer.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return KMeans(min(k, len(vectors)), n_init=starts, random_state=seed).fit_predict(
            vectors, sample_weight=weights
        )


def consensus(vectors: np.ndarray, k: int, seed: int) -> np.ndarray:
    """For each pair of rows, the share of k-means runs that put them together."""
    together = np.zeros((len(vectors), len(vectors)), np.uint8)
    with progress.task("Grouping the terms", RUNS) as advance:
        for run in np.random.default_rng(seed).integers(2**31, size=RUNS):
            found = k_means(vectors, k, run)
            together += found[:, None] == found
            advance(1)
    return together / RUNS


def sums(rows: np.ndarray, categories: np.ndarray) -> np.ndarray:
    totals = np.zeros((categories.max() + 1, rows.shape[1]))
    np.add.at(totals, categories, rows)
    return totals


def centroids(vectors: np.ndarray, categories: np.ndarray) -> np.ndarray:
    return normalize(sums(vectors, categories))


def _with_neighbours(vectors: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """Each vector averaged with its nearest ones, which evens out the chance in a term's few sentences."""
    ranks = np.argsort(np.argsort(-cosines, axis=1, kind="stable"), axis=1)
    weights = np.exp(-ranks / (np.sqrt(len(vectors)) / 3)) * np.maximum(cosines, 0)
    return normalize((weights + weights.T) @ vectors)


def _tree(similarities: np.ndarray) -> np.ndarray:
    return linkage(squareform(similarities.max() - similarities, checks=False), "average")


def _cut(tree: np.ndarray, k: int) -> np.ndarray:
    """Exactly k groups, or one for each leaf, even where merges tie."""
    n = len(tree) + 1
    top = np.arange(2 * n - 1)
    for merge in reversed(range(n - k)):
        top[tree[merge, :2].astype(int)] = top[n + merge]
    return np.unique(top[:n], return_inverse=True)[1]


def _best_count(tree: np.ndarray, cosines: np.ndarray) -> int:
    """The cut at which sharing a category correlates best with similarity (Hubert's Γ)."""
    pairs = squareform(cosines, checks=False)
    excess = cosines - pairs.mean()
    members = {leaf: [leaf] for leaf in range(len(cosines))}
    total, together, best = 0.0, 0, (1e-9, -1)
    for merge, (a, b) in enumerate(tree[:-1, :2].astype(int)):
        left, right = members.pop(a), members.pop(b)
        members[len(cosines) + merge] = left + right
        total += excess[np.ix_(left, right)].sum()
        together += len(left) * len(right)
        if len(members) <= MAX_CHOSEN:
            best = max(best, (total / np.sqrt(together * (len(pairs) - together)), -len(members)))
    return -best[1]
