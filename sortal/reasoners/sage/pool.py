"""MAC for a context, whose items change with every example."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.reasoners.jit import kernel

# A feature calls only the items that were last given it, so many at most, and so an example costs the
# same however many came before. An item that has long been idle is still found by its rarer features.
DEPTH = 512
_BUCKETS = 1 << 15

# A bucket's postings lie side by side, oldest first, and move to twice the room when they fill theirs.
_BUCKET = np.dtype([("start", "i4"), ("length", "i2"), ("room", "i2")])
_POSTING = np.dtype([("feature", "i4"), ("item", "i4"), ("value", "f4")])
# `square` is that of its vector, or -1 once it has left.
_ITEM = np.dtype([("square", "f4"), ("dot", "f4")])

Vector = tuple[NDArray[np.int32], NDArray[np.float32]]


class Pool:
    """Content vectors, each given as its features and their values."""

    def __init__(self) -> None:
        self._buckets = np.zeros(_BUCKETS, _BUCKET)
        self._postings, self._items = np.zeros(0, _POSTING), np.zeros(0, _ITEM)
        self._used = self._count = 0

    def add(self, vector: Vector) -> int:
        """Gives the new item's number."""
        (features, values), item = vector, self._count
        self._items = _grown(self._items, item + 1)
        self._items["square"][item] = values @ values
        while len(features):
            self._postings = _grown(self._postings, self._used + DEPTH)
            done, self._used = _post(features, values, self._buckets, self._postings, item, self._used)
            features, values = features[done:], values[done:]
        self._count += 1
        return item

    def remove(self, item: int) -> None:
        self._items["square"][item] = -1

    def call(self, vector: Vector, count: int) -> list[int]:
        """Up to `count` items that share something with the vector, the most promising first."""
        best, called = np.full(count, -1), np.empty(self._count + 1, np.int32)
        _call(*vector, self._buckets, self._postings, self._items, called, best)
        return [item for item in best.tolist() if item >= 0]


def _grown(rows: NDArray[Any], least: int) -> NDArray[Any]:
    return rows if len(rows) >= least else np.append(rows, np.zeros(least, rows.dtype))


@kernel
def _post(features: Any, values: Any, buckets: Any, postings: Any, item: int, used: int) -> tuple[int, int]:
    """Gives how many features were posted before the room ran out, and how much of it is used."""
    for k in range(len(features)):
        bucket = buckets[features[k] % _BUCKETS]
        if bucket.length == bucket.room:
            source = bucket.start
            if bucket.room == DEPTH:
                source += DEPTH // 8
                bucket.length -= DEPTH // 8
            elif used + DEPTH > len(postings):
                return k, used
            else:
                bucket.start, bucket.room = used, max(2 * bucket.room, 4)
                used += bucket.room
            for at in range(bucket.length):
                postings[bucket.start + at] = postings[source + at]
        posting = postings[bucket.start + bucket.length]
        posting.feature, posting.item, posting.value = features[k], item, values[k]
        bucket.length += 1
    return len(features), used


@kernel
def _call(
    features: Any, values: Any, buckets: Any, postings: Any, items: Any, called: Any, best: Any
) -> None:
    square, count = 0.0, 0
    for k in range(len(features)):
        square += values[k] ** 2
        bucket = buckets[features[k] % _BUCKETS]
        kept = bucket.start
        for at in range(bucket.start, bucket.start + bucket.length):
            posting = postings[at]
            item = items[posting.item]
            if item.square < 0:
                continue
            if posting.feature == features[k]:
                called[count], is_new = posting.item, item.dot == 0
                item.dot += posting.value * values[k]
                count += is_new and item.dot > 0
            postings[kept] = posting
            kept += 1
        bucket.length = kept - bucket.start
    for rank in range(len(best)):
        highest = 0.0
        for k in range(count):
            item = items[called[k]]
            if item.dot > highest * (square + item.square):
                best[rank], highest = called[k], item.dot / (square + item.square)
        if best[rank] >= 0:
            items[best[rank]].dot = 0
    for k in range(count):
        items[called[k]].dot = 0
