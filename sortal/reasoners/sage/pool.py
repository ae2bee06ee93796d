"""MAC for a context, whose items change with every example."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.reasoners.jit import kernel

# A feature calls only the items that were last given it, so many at most, and so an example costs the
# same however many came before. An item that has long been idle is still found by its rarer features.
DEPTH = 500
_BUCKETS = 1 << 15

# Each bucket's postings form a list, newest first. Number 0 ends a list, and heads that of the free ones.
_POSTING = np.dtype([("feature", "i4"), ("item", "i4"), ("value", "f4"), ("next", "i4")])
# `square` is that of its vector, or -1 once it has left.
_ITEM = np.dtype([("square", "f8"), ("dot", "f8"), ("called", "i8")])

Vector = tuple[NDArray[np.int32], NDArray[np.float32]]


class Pool:
    """Content vectors, each given as its features and their values."""

    def __init__(self) -> None:
        self._heads = np.zeros(_BUCKETS, np.int32)
        self._postings, self._items = np.zeros(1, _POSTING), np.zeros(1, _ITEM)
        self._posted, self._count = 1, 0

    def add(self, vector: Vector) -> int:
        """Gives the new item's number."""
        self._postings = _grown(self._postings, self._posted + len(vector[0]))
        self._items = _grown(self._items, self._count + 1)
        self._posted = _post(*vector, self._heads, self._postings, self._items, self._count, self._posted)
        self._count += 1
        return self._count - 1

    def remove(self, item: int) -> None:
        self._items["square"][item] = -1

    def call(self, vector: Vector, count: int) -> list[int]:
        """Up to `count` items that share something with the vector, the most promising first."""
        best = np.full(count, -1)
        _call(*vector, self._heads, self._postings, self._items, best)
        return [item for item in best.tolist() if item >= 0]


def _grown(rows: NDArray[Any], least: int) -> NDArray[Any]:
    return rows if len(rows) >= least else np.append(rows, np.zeros(least, rows.dtype))


@kernel
def _post(features: Any, values: Any, heads: Any, postings: Any, items: Any, item: int, posted: int) -> int:
    for k in range(len(features)):
        at, bucket = postings[0].next, features[k] % _BUCKETS
        if at:
            postings[0].next = postings[at].next
        else:
            at, posted = posted, posted + 1
        posting = postings[at]
        posting.feature, posting.item, posting.value, posting.next = (
            features[k],
            item,
            values[k],
            heads[bucket],
        )
        heads[bucket] = at
        items[item].square += values[k] ** 2
    return posted


@kernel
def _call(features: Any, values: Any, heads: Any, postings: Any, items: Any, best: Any) -> None:
    square, called = 0.0, 0
    for k in range(len(features)):
        square += values[k] ** 2
        bucket = features[k] % _BUCKETS
        before, at, depth = 0, heads[bucket], 0
        while at and depth < DEPTH:
            posting = postings[at]
            item, after = items[posting.item], posting.next
            if item.square < 0:
                if before:
                    postings[before].next = after
                else:
                    heads[bucket] = after
                posting.next, postings[0].next = postings[0].next, at
            else:
                before, depth = at, depth + 1
                if posting.feature == features[k]:
                    if item.dot == 0:
                        items[called].called = posting.item
                        called += 1
                    item.dot += np.float64(posting.value) * values[k]
            at = after
    for rank in range(len(best)):
        highest = 0.0
        for k in range(called):
            item = items[items[k].called]
            if item.dot > highest * (square + item.square):
                best[rank], highest = items[k].called, item.dot / (square + item.square)
        if best[rank] >= 0:
            items[best[rank]].dot = 0
    for k in range(called):
        items[items[k].called].dot = 0
