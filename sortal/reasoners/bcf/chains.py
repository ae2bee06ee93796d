"""Markov chains of the sampler, advanced side by side in short batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from sortal import progress
from sortal.reasoners.bcf.corpus import Stimuli
from sortal.reasoners.bcf.kernels import resample_categories, resample_types
from sortal.reasoners.bcf.model import ALPHA, BETA, GAMMA
from sortal.reasoners.workers import Workers

# Tokens times feature types in one batch: about half a second, which is how long Ctrl-C waits.
BATCH_WORK = 800_000_000
# Weighing one category for one term costs as much as this many of those.
CHOICE_WORK = 100


@dataclass(frozen=True)
class Chain:
    """A state of the sampler. `usage` sums each term's stimuli of each type over the `recorded` sweeps.

    `moves` says what becomes of the categories: BCF resamples them; they may stay "fixed"; and in
    BayesCat each term is its own, while the types play the part of categories.
    """

    seed: tuple[int, ...]
    n_categories: int
    n_types: int
    categories: np.ndarray
    types: np.ndarray
    moves: Literal["bcf", "fixed", "bayescat"] = "bcf"
    sweeps: int = 0
    usage: np.ndarray | float = 0.0
    recorded: int = 0

    @classmethod
    def random(cls, stimuli: Stimuli, n_categories: int, n_types: int, *seed: int) -> "Chain":
        rng = np.random.default_rng(seed)
        categories = rng.integers(n_categories, size=stimuli.n_terms, dtype=np.int32)
        return cls(
            seed,
            n_categories,
            n_types,
            categories,
            rng.integers(n_types, size=len(stimuli.terms), dtype=np.int32),
        )

    def counts(self, stimuli: Stimuli) -> tuple[np.ndarray, sparse.csr_array]:
        """The present state's stimuli of each term and type, and tokens of each word and type."""
        usage = table(stimuli.terms, self.types, stimuli.n_terms, self.n_types)
        return usage, stimuli.word_counts(self.types, self.n_types).T.tocsr()

    def mean_usage(self) -> np.ndarray:
        return np.asarray(self.usage) / self.recorded


def table(rows: np.ndarray, columns: np.ndarray, n_rows: int, n_columns: int) -> np.ndarray:
    """How often each pair of a row and a column occurs, as a dense table."""
    cells = np.bincount(rows.astype(np.int64) * n_columns + columns, minlength=n_rows * n_columns)
    return cells.reshape(n_rows, n_columns).astype(float)


def advance(stimuli: Stimuli, chain: Chain, sweeps: int, burn_in: int = 0) -> Chain:
    """The chain some sweeps later. Each sweep has its own random stream, so batches can be cut anywhere."""
    terms, starts, words, n_terms, n_words = stimuli
    categories, types, n_types = chain.categories.copy(), chain.types.copy(), chain.n_types
    ties = table(categories[terms], types, chain.n_categories, n_types)
    emitted = table(words, np.repeat(types, np.diff(starts)), n_words, n_types)
    counts = ties, emitted, emitted.sum(axis=0), ties.sum(axis=0)
    extra = (ALPHA, n_terms * GAMMA) if chain.moves == "bayescat" else (1.0, 1.0)
    beta = GAMMA if chain.moves == "bayescat" else BETA
    log_gamma = gammaln(np.arange(len(terms) + 1) + BETA)
    total, recorded = chain.usage, chain.recorded
    for sweep in range(chain.sweeps + 1, chain.sweeps + sweeps + 1):
        draw = np.random.default_rng((*chain.seed, sweep)).random
        resample_types(
            categories[terms], starts, words, types, *counts, beta, GAMMA, *extra, draw(len(terms))
        )
        usage = table(terms, types, n_terms, n_types)
        if chain.moves == "bcf":
            resample_categories(usage, categories, ties, ALPHA, BETA, log_gamma, draw(n_terms))
        if sweep > burn_in:
            total, recorded = total + usage, recorded + 1
    done = chain.sweeps + sweeps
    return replace(chain, categories=categories, types=types, sweeps=done, usage=total, recorded=recorded)


def run(stimuli: Stimuli, chains: Sequence[Chain], sweeps: int, workers: Workers) -> list[Chain]:
    """Advance fresh chains, recording the second half of their sweeps."""
    shared = workers.share(stimuli)
    choices = stimuli.n_terms * chains[0].n_categories if chains[0].moves == "bcf" else 0
    step = max(1, BATCH_WORK // (len(stimuli.words) * max(chains[0].n_types, 32) + CHOICE_WORK * choices))
    with progress.task("Sampling", sweeps * len(chains)) as advanced:
        for done in range(0, sweeps, step):
            n = min(step, sweeps - done)
            batches, chains = [(shared, chain, n, sweeps // 2) for chain in chains], []
            for chain in workers.map(advance, batches):
                chains.append(chain)
                advanced(n)
    return list(chains)
