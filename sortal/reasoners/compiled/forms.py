"""Statements that differ only in their nodes share a *form*, which is worked out once."""

import struct
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np

from sortal.cases import LIKE, Case, Predicate
from sortal.reasoners.compiled.layout import (
    ANALOGOUS,
    COMMUTATIVE,
    FLEXIBLE,
    FUNCTION,
    TRICKLE,
    UBIQUITOUS,
)

# A key's pattern: the predicate, then for each argument a Constant, `...` for the anchor, a ground
# statement's key, or None for a node.
Symbols = dict[int, tuple[Any, ...]]

# The fields are those of a node.
FORM = np.dtype(
    [
        *((name, "i8") for name in ("key", "functor", "shape", "flags", "is_ground")),
        *((name, "f8") for name in ("mass", "fixed")),
    ]
)
_packed = struct.Struct("5q2d").pack

# Heavier statements are nodes, as a ground statement's mass has only 32 bits.
_HEAVIEST_GROUND = 2.0**24
# Whoever keeps forms from one job to the next starts afresh past this many.
MOST_KEPT = 20_000


class Forms(dict[tuple[Any, ...], bytes]):
    """The FORM of each pattern under some declarations, as bytes for a kernel. `symbols` gains the patterns.

    Predicates that `families` sends to one name become FLEXIBLE, and can pair with each other.
    """

    def __init__(
        self,
        predicates: Mapping[str, Predicate],
        symbols: Symbols | None = None,
        families: Mapping[str, str] | None = None,
    ):
        self._predicates, self._families = predicates, families or {}
        self._symbols = {} if symbols is None else symbols
        self._masses: dict[int, float] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """It travels empty, as a form is quicker to work out again than to send."""
        return Forms, (self._predicates, self._symbols, self._families)

    def __missing__(self, pattern: tuple[Any, ...]) -> bytes:
        name, places = pattern[0], pattern[1:]
        predicate, flags = self._predicate(name)
        fixed, family = 0.0, None if flags & FUNCTION else self._families.get(name)
        if (arity := places.count(None)) < len(places):
            if predicate.commutative:
                places = tuple(sorted(places, key=lambda place: (place is None, ascii(place))))
            fixed = sum(self._masses.get(place, 1.0) for place in dict.fromkeys(places) if place is not None)
        key, functor, shape = _hashes(predicate.name, places, flags, family)
        mass = self._masses[key] = 1 + TRICKLE * fixed
        self._symbols[key] = (predicate.name, *places)
        is_ground = not arity and not flags & (UBIQUITOUS | FLEXIBLE) and mass < _HEAVIEST_GROUND
        form = self[pattern] = _packed(key, functor, shape, flags, is_ground, mass, fixed)
        return form

    def _predicate(self, name: str) -> tuple[Predicate, int]:
        predicate, flags = self._predicates.get(name), 0
        if predicate is None:
            stem = self._predicates.get(name.removesuffix(LIKE))
            predicate, flags = (stem, ANALOGOUS) if stem and stem.kind == "function" else (Predicate(name), 0)
        flags |= COMMUTATIVE * predicate.commutative | UBIQUITOUS * predicate.ubiquitous
        if predicate.kind == "function":
            return predicate, flags | FLEXIBLE | FUNCTION
        return predicate, flags | FLEXIBLE * (name in self._families)


def declarations(cases: Iterable[Case]) -> Mapping[str, Predicate]:
    """The predicates of all the cases."""
    vocabularies = list({id(case.vocabulary): case.vocabulary for case in cases}.values())
    return vocabularies[0] if len(vocabularies) == 1 else reconciled(vocabularies)


def reconciled(vocabularies: Iterable[Mapping[str, Predicate]]) -> dict[str, Predicate]:
    """One declaration of each predicate. One that is a function in only some vocabularies is not one."""
    agreed: dict[str, Predicate] = {}
    for vocabulary in vocabularies:
        for name, new in vocabulary.items():
            old = agreed.setdefault(name, new)
            if old is not new and old != new:
                agreed[name] = replace(
                    new if old.kind == "function" else old,
                    commutative=old.commutative or new.commutative,
                    ubiquitous=old.ubiquitous or new.ubiquitous,
                    parents=tuple(sorted({*old.parents, *new.parents})),
                )
    return agreed


def digest(value: Any) -> int:
    """A positive 63-bit hash that is the same in every process."""
    return int.from_bytes(blake2b(ascii(value).encode(), digest_size=8).digest()) >> 1 | 1


@lru_cache(4096)
def _hashes(name: str, places: tuple[Any, ...], flags: int, family: str | None) -> tuple[int, int, int]:
    """A form's key, functor and shape. Most recur from one batch to the next."""
    key = digest((name, *places))
    shape = digest((family, bool(flags & COMMUTATIVE), list(places))) if flags & FLEXIBLE else key
    return key, digest(name), shape
