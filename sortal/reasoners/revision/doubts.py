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
