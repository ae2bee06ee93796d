"""From cases to arrays."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, Constant, Expression, Generalization, Predicate, Term
from sortal.described import THAT, is_description
from sortal.errors import InputError, LimitError
from sortal.reasoners.compiled.canonical import canonicalize
from sortal.reasoners.compiled.layout import (
    ANALOGOUS,
    CASE,
    COMMUTATIVE,
    ENTITY,
    FLEXIBLE,
    FUNCTION,
    GROUND,
    LIKE,
    MAX_HYPOTHESES,
    MAX_NODES,
    NODE,
    TRICKLE,
    UBIQUITOUS,
    CaseArrays,
    starts,
)

# A key's pattern: the predicate, then for each argument a Constant, `...` for the anchor, a ground
# statement's key, or None for a node.
Symbols = dict[int, tuple[Any, ...]]

# Heavier statements are nodes, as a ground statement's mass has only 32 bits.
_HEAVIEST_GROUND = 2.0**24
_HOW_TO_SHRINK = "split it, leave out predicates with --exclude, or lower --depth"


def compile_cases(cases: Iterable[Case], symbols: Symbols | None = None) -> CaseArrays:
    """Described cases or generalizations as one batch. `symbols` gains what `to_case` needs to undo it.

    >>> pond, lake = (Case.of(name, [["contains", name, "water"]]) for name in ("pond", "lake"))
    >>> len(set(compile_cases([pond, lake]).cases["fingerprint"]))
    1
    """
    cases = list(cases)
    return Compiler(declarations(cases), symbols).compile(cases)[0]


def declarations(cases: Iterable[Case]) -> Mapping[str, Predicate]:
    """The predicates of all the cases. One that is a function in only some vocabularies is not one."""
    vocabularies = list({id(case.vocabulary): case.vocabulary for case in cases}.values())
    if len(vocabularies) == 1:
        return vocabularies[0]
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
def _hashes(
    name: str, places: tuple[Any, ...], flexible: tuple[str | None, bool] | None
) -> tuple[int, int, int]:
    """A form's key, functor and shape. Most recur from one compiler to the next."""
    key = digest((name, *places))
    return key, digest(name), digest((*flexible, list(places))) if flexible else key


class Compiler:
    """Walks cases once. Statements that differ only in their nodes share a *form*, which is hashed once.

    Predicates that `families` sends to one name become FLEXIBLE, and can pair with each other.
    """

    def __init__(
        self,
        predicates: Mapping[str, Predicate],
        symbols: Symbols | None = None,
        families: Mapping[str, str] | None = None,
    ):
        self.predicates = predicates
        self.symbols = {} if symbols is None else symbols
        self.families = families or {}
        # Form 0 is an entity's. A pattern gives its form (as ~form if ground) and whether it commutes.
        self._rows: list[tuple[Any, ...]] = [(0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, -1, ENTITY)]
        self._forms: dict[tuple[Any, ...], tuple[int, bool]] = {}
        # The form of each relation between two nodes that does not commute.
        self._ordered: dict[str, int] = {}
        self._numbers: dict[tuple[int, int], int] = {}
        self._masses: dict[int, float] = {}
        # Table rows share their facts as objects. Looked up by value, an entity would pass for a Constant.
        self._flat: dict[str | None, dict[int, int]] = {}
        self._args, self._names = array("i"), array("q")
        # Each is the forms, counts and asserted counts of a whole batch.
        self._nodes, self._ground = ([array("i") for _ in range(3)] for _ in range(2))

    def compile(
        self, cases: list[Case], met: dict[Term, int] | None = None
    ) -> tuple[CaseArrays, NDArray[np.int32]]:
        """The batch, and for each node its place among those that `walk` met. A compiler makes one batch."""
        ends = np.zeros((len(cases) + 1, 3), np.int64)
        for index, case in enumerate(cases, 1):
            self.walk(case, met)
            ends[index] = len(self._nodes[0]), len(self._args), len(self._ground[0])
        records = np.zeros(len(cases), CASE)
        records["members"] = [case.size for case in cases]
        for part, end in zip(("node", "arg", "ground"), ends.T, strict=True):
            records[f"{part}_start"], records[f"{part}_count"] = end[:-1], end[1:] - end[:-1]

        forms = np.array(self._rows, NODE)
        ground_forms = np.zeros(len(forms), GROUND)
        ground_forms["key"], ground_forms["mass"] = forms["key"], forms["mass"]
        nodes = _filled(forms, self._nodes, np.repeat(records["members"], records["node_count"]))
        ground = _filled(ground_forms, self._ground, np.repeat(records["members"], records["ground_count"]))
        nodes["first"] = starts(nodes["arity"]) - np.repeat(records["arg_start"], records["node_count"])
        nodes["functor"][nodes["key"] == 0] = self._names

        arrays = CaseArrays(records, nodes, np.array(self._args, np.int32), ground)
        before = canonicalize(arrays)
        for large in np.flatnonzero(records["hypotheses"] > MAX_HYPOTHESES):
            raise LimitError(
                f"case {cases[large].name!r} has too many like entities and statements to match "
                f"({records['hypotheses'][large]:,} pairs; the limit is {MAX_HYPOTHESES:,}): {_HOW_TO_SHRINK}"
            )
        return arrays, before

    def walk(self, case: Case, met: dict[Term, int] | None = None) -> None:
        """Add a case. `met` gains each of its terms with its node's number, or ~form if it is ground."""
        anchor = case.anchor
        flat = self._flat.setdefault(anchor, {})
        weighted = isinstance(case, Generalization)
        if flat and not weighted and met is None:
            known: dict[Any, None] = dict.fromkeys(map(flat.get, map(id, case.facts)))
            if None not in known:
                full = array("i", [case.size]) * len(known)
                _extend(self._ground, list(known), full, full)
                return

        patterns, ordered, args = self._forms, self._ordered, self._args
        numbers: dict[Any, int] = {}
        forms: list[int] = []
        counts: list[int] = []
        ground: dict[int, int] = {}

        # Nested statements recur within a case, mostly as one object.
        visited: dict[int, int] = {}

        def entity(name: str) -> int:
            number = numbers[name] = len(forms)
            forms.append(0)
            counts.append(count)
            self._names.append(crc32(name.encode(errors="replace")))
            return number

        def visit(expression: Expression) -> int:
            # A relation between two entities is the commonest statement, so it has a short way.
            if len(expression) == 3:
                name, a, b = expression
                if type(a) is str and type(b) is str and a != anchor != b and (form := ordered.get(name)):
                    first = numbers[a] if a in numbers else entity(a)
                    second = numbers[b] if b in numbers else entity(b)
                    if (number := numbers.setdefault((form, first, second), len(forms))) == len(forms):
                        forms.append(form)
                        counts.append(count)
                        args.append(first)
                        args.append(second)
                    if met is not None:
                        met[expression] = number
                    return number
            pattern, parts = list(expression), []
            for k in range(1, len(pattern)):
                term = pattern[k]
                if type(term) is str:
                    if term == anchor:
                        pattern[k] = ...
                        continue
                    part = numbers[term] if term in numbers else entity(term)
                elif type(term) is Expression and THAT not in term:
                    if id(term) not in visited:
                        visited[id(term)] = visit(term)
                    if (part := visited[id(term)]) < 0:
                        pattern[k] = self.key(~part)
                        continue
                elif isinstance(term, Constant) or is_description(term):
                    continue
                else:
                    raise InputError(f"case {case.name!r}: {expression} holds a {type(term).__name__}")
                pattern[k] = None
                parts.append(part)
            form, commutes = patterns.get(whole := tuple(pattern)) or self._form(whole)
            if form < 0:
                ground.setdefault(~form, count)
                if int not in map(type, whole):
                    flat[id(expression)] = ~form
                number = form
            else:
                if commutes:
                    parts.sort()
                number = numbers.setdefault((form, *parts), len(forms))
                if number == len(forms):
                    forms.append(form)
                    counts.append(count)
                    args.extend(parts)
            if met is not None:
                met[expression] = number
            return number

        # The commonest come first, so that a nested statement takes the largest count of what holds it.
        asserted: dict[int, int] = {}
        for fact, count in sorted(case.counted(), key=lambda f: -f[1]) if weighted else case.counted():
            if met is None and (form := flat.get(id(fact))):
                ground.setdefault(form, count)
                asserted.setdefault(~form, count)
            else:
                asserted.setdefault(visit(fact), count)
            if len(forms) > MAX_NODES:
                raise LimitError(
                    f"case {case.name!r} has more than {MAX_NODES:,} entities and statements "
                    f"to align: {_HOW_TO_SHRINK}"
                )
        _extend(self._nodes, forms, counts, [asserted.get(n, 0) for n in range(len(forms))])
        _extend(self._ground, list(ground), ground.values(), [asserted.get(~form, 0) for form in ground])
        if met is not None:
            met.update((name, n) for name, n in numbers.items() if type(name) is str)

    def key(self, form: int) -> int:
        return self._rows[form][0]

    def _form(self, pattern: tuple[Any, ...]) -> tuple[int, bool]:
        name, *places = pattern
        predicate, flags = self._predicate(name)
        if predicate.commutative:
            places.sort(key=lambda place: (place is None, ascii(place)))
        family = None if flags & FUNCTION else self.families.get(name)
        flexible = (family, predicate.commutative) if flags & FLEXIBLE else None
        key, functor, shape = _hashes(predicate.name, tuple(places), flexible)
        arity, fixed = places.count(None), 0.0
        if arity < len(places):
            fixed = sum(self._masses.get(place, 1.0) for place in dict.fromkeys(places) if place is not None)
        mass = self._masses[key] = 1 + TRICKLE * fixed
        form = self._numbers.setdefault((key, flags), len(self._rows))
        if form == len(self._rows):
            self.symbols[key] = (predicate.name, *places)
            self._rows.append((key, functor, shape, 0, mass, fixed, 0, 0, 0, 0, arity, -1, flags))
        is_ground = not arity and not flags & (UBIQUITOUS | FLEXIBLE) and mass < _HEAVIEST_GROUND
        self._forms[pattern] = ~form if is_ground else form, predicate.commutative
        if arity == len(places) == 2 and not predicate.commutative:
            self._ordered[name] = form
        return self._forms[pattern]

    def _predicate(self, name: str) -> tuple[Predicate, int]:
        predicate, flags = self.predicates.get(name), 0
        if predicate is None:
            stem = self.predicates.get(name.removesuffix(LIKE))
            predicate, flags = (stem, ANALOGOUS) if stem and stem.kind == "function" else (Predicate(name), 0)
        flags |= COMMUTATIVE * predicate.commutative | UBIQUITOUS * predicate.ubiquitous
        if predicate.kind == "function":
            return predicate, flags | FLEXIBLE | FUNCTION
        return predicate, flags | FLEXIBLE * (name in self.families)


def _extend(columns: list[Any], *values: Iterable[int]) -> None:
    for column, more in zip(columns, values, strict=True):
        column.extend(more)


def _filled(forms: NDArray[Any], columns: list[Any], members: NDArray[Any]) -> NDArray[Any]:
    chosen, counts, asserted = (np.frombuffer(column, np.int32) for column in columns)
    rows = forms.take(chosen)
    rows["count"], rows["asserted"], rows["weight"] = counts, asserted, counts / members
    return rows
