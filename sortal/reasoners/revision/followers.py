"""The cases that should probably follow those that a person has moved."""

from __future__ import annotations

import numpy as np

from sortal.cases import Case
from sortal.hierarchy import Hierarchy
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.sme.batches import nsims


def followers(
    hierarchy: Hierarchy, moved: list[Case], pinned: list[Case], typical: list[Case], others: list[Case]
) -> list[str]:
    """The cases that are more like a moved one than like any that stays, the surest first.

    The `pinned` stay. So do the `typical`, unless they are more like a moved case than like each other.
    """
    encoder, candidates = Encoder(hierarchy.scheme(), weighted=True), [*typical, *others]
    known, unknown = encoder.encode([*moved, *pinned, *typical]), encoder.encode(candidates)
    rows, columns = np.divmod(np.arange(len(candidates) * len(known.cases)), len(known.cases))
    found = nsims(unknown, rows, known, columns).reshape(len(candidates), -1)
    to_moved, to_pinned, to_typical = np.split(found, [len(moved), len(moved) + len(pinned)], axis=1)
    pull = to_moved.max(axis=1)
    stays = pull[: len(typical)] <= to_typical[: len(typical)].mean(axis=1)
    margins = pull - np.hstack([to_pinned, to_typical[:, stays]]).max(axis=1, initial=0)
    return [candidates[row].name for row in np.argsort(-margins, kind="stable") if margins[row] > 0]
