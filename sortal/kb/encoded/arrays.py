"""Sets and graphs of numbers below 2**31. A set is a mask, and a graph is its links' two ends."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any


def mask(size: int, *members: Any) -> Array:
    found = np.zeros(size, bool)
    for some in members:
        found[some] = True
    return found


def plain(values: Array) -> Any:
    """A view that gives Python's own numbers, which is far quicker when they are taken one at a time."""
    return memoryview(values)


def order_by(*keys: Array) -> Array:
    """The stable order by the first key, then the second, and so on.

    >>> order_by(np.array([1, 0, 1, 0]), np.array([5, 7, 3, 7])).tolist()
    [1, 3, 2, 0]
    """
    order = np.arange(len(keys[0]), dtype=np.int32)
    for key in reversed(keys):
        if len(key) and key.min() < key.max():
            # Sorting values is ten times as fast as `argsort`, so each key carries its place.
            packed = key[order].astype(np.int64)
            packed <<= 32
            packed |= np.arange(len(key), dtype=np.int32)
            packed.sort()
            order = order[packed.astype(np.int32)]
    return order


def firsts(*columns: Array) -> Array:
    """The rows that differ from the one before."""
    found = np.zeros(len(columns[0]), bool)
    found[:1] = True
    for column in columns:
        found[1:] |= column[1:] != column[:-1]
    return found


def runs(starts: Array) -> Iterator[tuple[int, int]]:
    """The start and end of each run, given the mask of their first rows."""
    return pairwise([*np.flatnonzero(starts).tolist(), len(starts)])


def distinct(values: Array) -> Array:
    """In sorted order."""
    values = np.sort(values)
    return values[firsts(values)]


def among(values: Array, ordered: Array) -> Array:
    """Which values a sorted array has."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered[np.searchsorted(ordered[:-1], values)] == values


def mixed(*columns: Array) -> Array:
    """A hash of each row, by the finalizer of SplitMix64."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes += column.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
            hashes ^= hashes >> np.uint64(shift)
            hashes *= np.uint64(factor)
    return hashes


def bounds(keys: Array, size: int) -> Array:
    """Once the keys are sorted, `key` fills the rows from `bounds[key]` to `bounds[key + 1]`."""
    found = np.zeros(size + 1, np.int32)
    np.cumsum(np.bincount(keys, minlength=size), out=found[1:])
    return found


def reached(starts: Array, sources: Array, targets: Array) -> Array:
    """The starts, and all that links lead to from there.

    >>> reached(mask(5, 1), np.array([1, 2, 4]), np.array([2, 3, 0])).tolist()
    [False, True, True, True, False]
    """
    found, frontier = starts.copy(), distinct(sources[starts[sources]])
    if len(frontier):
        edges, targets = bounds(sources, len(starts)), targets[order_by(sources)]
    while len(frontier):
        counts = edges[frontier + 1] - edges[frontier]
        ends = targets[np.repeat(edges[frontier + 1] - counts.cumsum(), counts) + np.arange(counts.sum())]
        frontier = distinct(ends[~found[ends]])
        found[frontier] = True
    return found
