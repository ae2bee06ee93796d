"""Where a person's attention is best spent: cases in doubt, and those that should follow a moved one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from sortal.cases import Case
from sortal.hierarchy import Hierarchy
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.placement import Placer
from sortal.reasoners.sme.batches import nsims


def doubts(placer: Placer, cases: Sequence[Case], homes: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each case with the nearest category that is not its home, the most doubtful first.

    That is margin sampling. The pairs of categories take turns, as answers about one border teach alike.
    """
    found = []
    for case, best in zip(cases, placer.place(cases, descend=False), strict=True):
        if best.runner_up:
            near, home = dict([(best.category, best.similarity), best.runner_up]), homes[case.name]
            rival = next(id for id in near if id != home)
            found.append((near.get(home, best.runner_up.similarity) - near[rival], case.name, rival))
    turns, ranked = Counter[frozenset[str]](), []
    for margin, name, rival in sorted(found):
        border = frozenset((homes[name], rival))
        # The nth case of a border counts as n times as sure. One that is on the wrong side comes first.
        turns[border] += 1
        ranked.append((margin * turns[border] if margin > 0 else margin, name, rival))
    return [(name, rival) for _, name, rival in sorted(ranked)]


def followers(
    hierarchy: Hierarchy, moved: Sequence[Case], staying: Sequence[Case], candidates: Sequence[Case]
) -> list[str]:
    """The candidates that are more like a moved case than like any that stays, the surest first."""
    encoder, known = Encoder(hierarchy.scheme(), weighted=True), len(moved) + len(staying)
    anchors, others = encoder.encode([*moved, *staying]), encoder.encode(candidates)
    rows, columns = np.divmod(np.arange(len(candidates) * known), known)
    found = nsims(others, rows, anchors, columns).reshape(-1, known)
    margins = found[:, : len(moved)].max(axis=1) - found[:, len(moved) :].max(axis=1, initial=0)
    return [candidates[row].name for row in np.argsort(-margins, kind="stable") if margins[row] > 0]
