"""Going through more cases than fit in memory, a part at a time."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from hashlib import blake2b
from typing import Any, TypeVar

from sortal.cases import Case, uncollected
from sortal.progress import task
from sortal.reasoners.workers import Workers

T = TypeVar("T")

# Up to this many cases are held in memory together.
MOST_HELD = 20_000
# A part has about this many facts.
FACTS_IN_A_PART = 100_000
_CASES_MEASURED = 100


def fit(names: Collection[str]) -> bool:
    """Whether these cases can be held together."""
    return len(names) <= MOST_HELD


def sample_size(case: Case) -> int:
    """How many such cases stand for more than fit. Those without an anchor are dear, as all is aligned."""
    return MOST_HELD if case.anchor is not None else MOST_HELD // 4


def sample(names: Iterable[str], size: int) -> list[str]:
    """Some of the names, as if by lot. The same ones are drawn in whatever order they come."""

    def lot(name: str) -> bytes:
        return blake2b(name.encode(errors="replace"), digest_size=8).digest()

    return heapq.nsmallest(size, names, key=lot)


def held(groups: Collection[Sequence[str]], cases: Mapping[str, Case]) -> list[str]:
    """All the names if they fit. Otherwise a sample, in which even the smallest group has its say."""
    total = sum(map(len, groups))
    if total <= MOST_HELD:
        return [name for group in groups for name in group]
    size = sample_size(cases[min(map(min, groups))])
    fewest = size // (2 * len(groups)) + 1
    return [name for group in groups for name in sample(group, max(size * len(group) // total, fewest))]


def over_parts(
    description: str,
    function: Callable[..., T],
    cases: Mapping[str, Case],
    names: Sequence[str],
    workers: Workers,
    common: Any = None,
    each: Callable[[str], Any] | None = None,
) -> Iterator[tuple[Sequence[str], T]]:
    """For each part of the names, in order, the result of `function(its cases, common, [each(name)...])`.

    Stored cases go to the workers packed. The parts are the same however many workers there are.
    """
    measured = [len(cases[name].facts) for name in names[:: len(names) // _CASES_MEASURED + 1]]
    size = min(max(FACTS_IN_A_PART * len(measured) // (sum(measured) + 1), 1), MOST_HELD)
    parts = [names[start : start + size] for start in range(0, len(names), size)]
    extras = (each and list(map(each, part)) for part in parts)
    if len(parts) > 1 and (packing := getattr(cases, "packing", None)):
        batches = zip(map(packing.pack, parts), extras, strict=True)
        results = workers.spread(_unpacked, (function, packing.unpack, common), batches)
    else:
        results = (
            _unpacked(function, partial(map, cases.__getitem__), common, *batch)
            for batch in zip(parts, extras, strict=True)
        )
    with task(description, len(names)) as advance:
        for part, result in zip(parts, results, strict=True):
            yield part, result
            advance(len(part))


def _unpacked(
    function: Callable[..., T], unpack: Callable[[Any], Iterable[Case]], common: Any, packed: Any, extra: Any
) -> T:
    with uncollected(leaves_cycles=True):
        return function(list(unpack(packed)), common, extra)
