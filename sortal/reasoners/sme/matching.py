"""Matching cases from Python: one pair in full, or the similarities of many."""

from collections import abc
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, Cases
from sortal.errors import InputError
from sortal.reasoners.sme.blocks import align
from sortal.reasoners.sme.filters import Filters
from sortal.reasoners.sme.kernels import EFFORT, align_batch, normalized
from sortal.reasoners.sme.mapping import Mapping, explored, under_rules
from sortal.reasoners.sme.prepared import prepare
from sortal.reasoners.sme.sides import sides_of
from sortal.reasoners.workers import Threads

MAX_EFFORT = 1_000

# In hypotheses: the work that is worth starting threads for, and the most that one call of the kernel does.
_LEAST_SHARED = 30_000
_MOST_AT_ONCE = 2_000_000


def match(base: Case, target: Case, *, effort: int = EFFORT, **filters: Any) -> Mapping:
    """The best mapping of the base onto the target. `effort` is the most mappings to try.

    Filters name entities, predicates, or statements written as lists:

    - `required`, `excluded`: pairs of a base item and a target item that must, or must not, go together.
    - `identical_functions=True`: no function goes with another.
    - `within_partition`: attributes that paired entities both have or both lack.
    - `no_cross_partition`: attributes; if two paired entities each have some, they have the same ones.
    - `minimal_ascension=True`: predicates with a shared ancestor can pair, with less evidence.

    >>> base = Case.of("sun", [["cause", ["attracts", "sun", "planet"], ["orbits", "planet", "sun"]]])
    >>> target = Case.of("atom", [["attracts", "nucleus", "electron"]])
    >>> best = match(base, target)
    >>> best.entities
    {'planet': 'electron', 'sun': 'nucleus'}
    >>> print(*best.inferences)
    (cause (attracts nucleus electron) (orbits electron nucleus))
    """
    if effort is not EFFORT:
        effort = _checked(effort)
    if filters and (chosen := Filters(**filters)) != Filters():
        sides, rules = under_rules(base, target, chosen)
        return next(explored(base, target, sides, effort, rules))
    a, b = sides = sides_of(base, target)
    score, partners = align(a.block, b.block, effort)
    return Mapping(base, target, sides, score, partners, effort)


def similarities(
    bases: Cases | Case, targets: Cases | Case, n_jobs: int | None = 1, *, effort: int = EFFORT
) -> NDArray[np.float64]:
    """The NSIM of each base with the target in the same place. A lone case goes with each of the others.

    `n_jobs` is the number of threads; None or -1 uses every core.

    >>> one, two = Case.of("one", [["on", "a", "b"]]), Case.of("two", [["on", "x", "y"], ["on", "y", "z"]])
    >>> similarities([one, one], [one, two]).round(2).tolist()
    [1.0, 0.67]
    """
    effort, threads = _checked(effort), Threads(n_jobs)
    left, right = _listed(bases), _listed(targets)
    if isinstance(bases, Case):
        left = left * len(right)
    elif isinstance(targets, Case):
        right = right * len(left)
    if len(left) != len(right):
        raise InputError(
            f"each base needs one target, but there are {len(left)} bases and {len(right)} targets"
        )
    if not left:
        return np.empty(0)
    batch, indices = prepare(left + right)
    i, j = indices[: len(left)], indices[len(left) :]
    most = len(i) * batch.most_hypotheses
    parts = max(
        -(-most // _MOST_AT_ONCE), 2 * threads.count if threads.count > 1 and most > _LEAST_SHARED else 1
    )
    size = -(-len(i) // parts)
    runs = (slice(start, start + size) for start in range(0, len(i), size))
    found = threads.map(
        align_batch, [(batch.arrays, i[run], batch.arrays, j[run], effort, False) for run in runs]
    )
    scores = np.concatenate([some for some, _ in found])
    return normalized(scores, batch.self_scores.take(i), batch.self_scores.take(j))


def _listed(cases: Cases | Case) -> list[Case]:
    """As `case_list`, but `prepare` checks the types, and only of cases that it has not seen."""
    if isinstance(cases, Case):
        return [cases]
    return list(cases.values() if isinstance(cases, abc.Mapping) else cases)


def _checked(effort: int) -> int:
    if not isinstance(effort, int | np.integer) or not 1 <= effort <= MAX_EFFORT:
        raise InputError(f"the effort is a whole number from 1 to {MAX_EFFORT:,}, not {effort!r}")
    return int(effort)
