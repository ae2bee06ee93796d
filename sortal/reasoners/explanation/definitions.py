"""For each concept, the short class expression that best picks out its members from all the cases.

It grows one condition at a time, by whichever raises F1 most. Every statement is weighed at each step.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from sortal.reasoners.explanation.census import Census, Floats, best, joined
from sortal.statements import Condition, Definition

MOST_CONDITIONS = 5
# What a condition must add to F1. Without it, a definition would list its exceptions one by one.
LEAST_GAIN = 0.01
# The F1 that is given up to avoid a statement of cost 1, so that of two that fit alike the plainer is taken.
_PLAINNESS = 0.03
# What a case lacks counts as so much harder to take in than what it has.
_NEGATION_COST = 0.3


class Definer:
    def __init__(self, census: Census):
        self._census = census
        provable = np.array([statement.is_provable() for statement in census.statements], bool)
        # Those of an open world and of a closed one. A cost above any gain rules a statement out.
        self._costs = [
            _PLAINNESS * census.costs + 2 * (census.is_near | ~usable) for usable in (provable, np.True_)
        ]

    def definitions(self, id: str) -> tuple[Definition, ...]:
        """The best definition and then, if an OWL reasoner could not apply that, the best that it could."""
        provable = self._search(id, closed_world=False)
        if provable.f1 > 1 - LEAST_GAIN:
            return (provable,)
        closed = self._search(id, closed_world=True)
        return (closed, provable) if closed.f1 > provable.f1 + LEAST_GAIN else (provable,)

    def _search(self, id: str, closed_world: bool) -> Definition:
        """The first condition is the best alone, or one that misses few and leaves the rest to narrow it."""
        census, size = self._census, self._census.sizes[id]
        whole = Definition((), size / (len(census.names) or 1), 1.0)
        if whole.precision == 1:
            return whole
        costs = self._costs[closed_world]
        inside = census.counts(id)
        starts: dict[int | None, None] = {}
        for weight in (1, 9):
            fits = (1 + weight) * inside / (weight * size + census.totals)
            starts |= dict.fromkeys(best(fits - costs, 1))
        if closed_world:
            starts[None] = None
        found = [whole]
        for start in starts:
            if found[-1].f1 < 1:
                found.append(self._grow(id, start, costs, closed_world))
        return max(found, key=lambda one: round(one.f1 - LEAST_GAIN * len(one.conditions), 9))

    def _grow(self, id: str, start: int | None, costs: Floats, closed_world: bool) -> Definition:
        census, size = self._census, self._census.sizes[id]
        members, inside = census.mask(id), census.counts(id)
        cover = np.ones_like(members) if start is None else census.holders(start)
        conditions = [] if start is None else [Condition("and", census.statements[start])]
        while True:
            right, taken = int((cover & members).sum()), int(cover.sum())
            fit = 2 * right / (size + taken)
            if len(conditions) == MOST_CONDITIONS or fit > 1 - LEAST_GAIN:
                break
            hits = inside - census.count(members & ~cover)
            held = hits + census.count(cover & ~members)
            # For each operator and statement: how many members the result would take, and how many cases.
            outcomes: dict[Any, tuple[Floats, Floats]] = {"and": (hits, held)}
            if conditions:
                outcomes["or"] = right + inside - hits, taken + census.totals - held
            if closed_world:
                outcomes["and not"] = right - hits, taken - held
            options = []
            for operator, (found, total) in outcomes.items():
                gains = 2 * found / (size + total) - fit
                worth = gains - costs - _PLAINNESS * _NEGATION_COST * (operator == "and not")
                options += [(round(worth[c], 9), operator, c) for c in best(worth * (gains >= LEAST_GAIN), 1)]
            if not options:
                break
            _, operator, column = max(options, key=lambda option: option[0])
            cover = joined(cover, operator, census.holders(column))
            conditions.append(Condition(operator, census.statements[column]))
        return Definition(tuple(conditions), right / (taken or 1), right / (size or 1))
