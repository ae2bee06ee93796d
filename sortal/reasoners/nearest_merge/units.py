"""What is clustered: compiled cases, each of which stands for all its copies."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sortal.cases import Case
from sortal.progress import task
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.compiled.forms import declarations
from sortal.reasoners.generalization import recount
from sortal.reasoners.nearest_merge.tree import Floats, Ints, numbered
from sortal.reasoners.sme.batches import nsims
from sortal.reasoners.workers import Workers
from sortal.scheme import Scheme

# Statements below this probability take no part in matching.
CUTOFF = 0.1
# Mappings tried for each pair. Near cases, which are the ones that matter, align at the first try.
EFFORT = 1


class Units:
    """Units in the order of their content, so that neither names nor the order of input can break a tie."""

    def __init__(
        self,
        cases: Sequence[Case],
        scheme: Scheme,
        workers: Workers,
        *,
        collapsed: bool = True,
        weighted: bool = True,
        labels: Ints | None = None,
    ):
        """Copies with different `labels` stay apart."""
        self.encoder, self.vocabulary, self.workers = Encoder(scheme, weighted), cases[0].vocabulary, workers
        self.encoder.predicates |= declarations(cases)
        parts = []
        with task("Compiling cases", len(cases)) as advance:
            for part in self.encoder.chunks(cases):
                parts.append(part)
                advance(len(part.cases))
        arrays = concatenate(parts) if len(parts) > 1 else parts[0]
        del parts

        fingerprints = arrays.cases["fingerprint"]
        if labels is not None:
            fingerprints = numbered(fingerprints) * (labels.max() + 2) + labels
        self.of_case: Ints
        if collapsed:
            _, first, self.of_case, copies = np.unique(fingerprints, True, True, True)
            arrays.multiply(copies[self.of_case])
        else:
            first = np.argsort(fingerprints, kind="stable")
            self.of_case = np.argsort(first)
        self.arrays = arrays.view(first)
        self.sizes: Ints = self.arrays.cases["members"].astype(np.int64)
        self.anchored = any(case.anchor is not None for case in cases)
        self.of_name = dict(zip((case.name for case in cases), self.of_case.tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def shared(self) -> Any:
        """The arrays at the workers, where they go once."""
        return self.workers.share(self.arrays)

    def generalize(self, groups: Sequence[Ints]) -> CaseArrays:
        return recount(self.arrays, groups, None, CUTOFF, EFFORT, self.workers, self.shared)

    def nsims(self, units: Ints, others: CaseArrays, indices: Ints) -> Floats:
        return nsims(self.arrays, units, others, indices, EFFORT, workers=self.workers, shared=self.shared)
