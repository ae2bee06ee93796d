"""Placing new cases as the default method moves its own: where they are most probable."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from sortal.cases import Case
from sortal.hierarchy import Hierarchy
from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.macfac.content import content_vectors
from sortal.reasoners.nearest_merge import structures
from sortal.reasoners.nearest_merge.concepts import RAREST_KEPT
from sortal.reasoners.nearest_merge.evidence import commonest, log_odds
from sortal.reasoners.nearest_merge.profiles import Columns, counted
from sortal.reasoners.nearest_merge.state import Learning
from sortal.reasoners.nearest_merge.tree import Floats, Ints
from sortal.reasoners.placement import Exemplars, Placer
from sortal.reasoners.sme.batches import nsims, over_pairs
from sortal.reasoners.workers import Workers

# Where no runner-up is wanted, a concept is aligned only if MAC's estimate has this share of the best one.
CONTENDING = 0.85


def placer(
    hierarchy: Hierarchy,
    load: Callable[[list[str]], Mapping[str, Case]] | None = None,
    workers: Workers | None = None,
) -> Placer:
    """A hierarchy that was learned by similarity alone, as the paper's are, places by similarity."""
    return (ByProbability if Learning.of(hierarchy).view else Placer)(hierarchy, load, workers=workers)


class ByProbability(Placer):
    def rank(self, probes: CaseArrays, exemplars: Exemplars) -> tuple[Ints, Floats]:
        rows, scores = self._scores(probes, exemplars)
        rows = np.take_along_axis(rows, np.argsort(-scores, kind="stable")[:, :2], 1)
        each = np.repeat(np.arange(len(rows)), rows.shape[1])
        found = nsims(probes, each, exemplars.arrays, rows.ravel(), workers=self.workers)
        return rows, found.reshape(rows.shape)

    def categories(self, probes: CaseArrays) -> list[str]:
        rows, scores = self._scores(probes, self.exemplars, CONTENDING)
        return self.exemplars.concepts[rows[np.arange(len(rows)), scores.argmax(axis=1)]].tolist()

    def goes_down(self, concept: str, above: float, below: float) -> bool:
        """Subordinates that share out all of a concept's members take its new ones too."""
        concepts = self.hierarchy.concepts
        return (
            below > above or sum(concepts[id].size for id in self.children[concept]) == concepts[concept].size
        )

    def _scores(self, probes: CaseArrays, exemplars: Exemplars, contending: float = 0) -> tuple[Ints, Floats]:
        """Some exemplars for each probe, and its log probability under each."""
        if Learning.of(self.hierarchy).view == "structure":
            return self._aligned(probes, exemplars, contending)
        return self._unaligned(probes, exemplars)

    def _unaligned(self, probes: CaseArrays, exemplars: Exemplars) -> tuple[Ints, Floats]:
        keys, odds, base = self._category_odds if exemplars is self.exemplars else self._odds(exemplars)
        scores = counted(probes, keys) @ odds.T + base
        return np.broadcast_to(np.arange(len(base)), scores.shape), scores

    @cached_property
    def _category_odds(self) -> tuple[Ints, Floats, Floats]:
        return self._odds(self.exemplars)

    def _odds(self, exemplars: Exemplars) -> tuple[Ints, Floats, Floats]:
        """The statements that cases are scored by, and `log_odds` for them."""
        keys = np.unique(exemplars.arrays.ground["key"])
        keys = keys[commonest(counted(exemplars.arrays, keys), len(exemplars.concepts))]
        columns = Columns.of(keys, self.encoder.symbols, self.encoder.scheme)
        counts, sizes = counted(exemplars.arrays, columns.keys).toarray(), exemplars.arrays.cases["members"]
        # A statement that a generalization lacks may only have been too rare to store.
        rare = np.minimum(counts.sum(axis=0) / sizes.sum(), RAREST_KEPT / 4)
        odds, base = log_odds(
            np.maximum(counts, rare * (sizes * (sizes * RAREST_KEPT > 1))[:, None]), sizes, columns
        )
        return keys, odds, base

    def _aligned(self, probes: CaseArrays, exemplars: Exemplars, contending: float) -> tuple[Ints, Floats]:
        estimates = exemplars.postings.estimates(content_vectors(probes))
        rows = np.argsort(-estimates, kind="stable")[:, : 3 * structures.CANDIDATES]
        estimates = np.take_along_axis(estimates, rows, 1)
        contends = estimates >= contending * estimates[:, :1]
        scores = np.where(contends, 0, -np.inf)
        each, ranks = np.nonzero(contends & contends[:, 1:].any(axis=1, keepdims=True))
        pairs = probes, each, exemplars.arrays, rows[each, ranks]
        found = over_pairs(structures.log_probabilities, *pairs, workers=self.workers)
        scores[each, ranks] = np.concatenate([np.empty(0), *found])
        return rows, scores
