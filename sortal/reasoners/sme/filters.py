"""Filters and minimal ascension, turned into a table of evidence for the kernel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, Constant, Expression, Predicate
from sortal.errors import InputError, unknown
from sortal.reasoners.compiled.layout import LOCAL, LOCAL_FUNCTIONS
from sortal.reasoners.sme.sides import Side
from sortal.reasoners.sme.terms import Name, resolve

# What is left of a pair's evidence after each level up to the ancestor that its predicates share.
ASCENSION = 0.8

Pairs = Mapping[Any, Any] | Iterable[tuple[Any, Any]]


@dataclass(frozen=True)
class Filters:
    """What a match must obey. `sortal.match` explains each."""

    required: Pairs = ()
    excluded: Pairs = ()
    identical_functions: bool = False
    within_partition: str | Iterable[str] = ()
    no_cross_partition: str | Iterable[str] = ()
    minimal_ascension: bool = False


class Rules:
    """Filters as they apply to two described cases."""

    def __init__(self, filters: Filters, base: Case, target: Case, predicates: Mapping[str, Predicate]):
        self.filters, self.predicates = filters, predicates
        self.required = _pairs(filters.required, base, target)
        self.excluded = _pairs(filters.excluded, base, target)
        self.within, self.no_cross = (
            _attributes(names, base, target)
            for names in (filters.within_partition, filters.no_cross_partition)
        )
        used = sorted({statement.functor for statement in (*base.statements(), *target.statements())})
        self.ancestors = {name: _ancestors(name, predicates) for name in used if filters.minimal_ascension}
        self.families = _families(self.ancestors)
        # The kernel never sees a ground statement, so one that a filter names must not be ground.
        for item in (item for pair in self.required + self.excluded for item in pair):
            if type(item) is not str:
                name = item.functor if isinstance(item, Expression) else str(item)
                self.families.setdefault(name, name)

    def table(self, base: Side, target: Side) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """Each node's rule and required partner, and the evidence of each sum of a base and a target rule."""
        base_classes, base_traits = self._classes(base, 0)
        target_classes, target_traits = self._classes(target, 1)
        evidence = np.array(
            [self._evidence(b, t) for b, t in product(base_traits, target_traits)], np.float32
        )
        evidence = evidence.reshape(len(base_traits), len(target_traits))
        rules = np.full((len(base_classes) + len(target_classes), 2), -1, np.int32)
        rules[:, 0] = np.concatenate([base_classes * len(target_traits), target_classes])

        def classes(side: Side, item: Any, of_node: NDArray[np.int64], traits: list[Any]) -> list[int]:
            if isinstance(item, Name):
                return [k for k, (functor, _, _) in enumerate(traits) if functor == item]
            return [of_node[side.numbers[item]]]

        for pairs in (self.excluded, self.required):
            for b, t in pairs:
                rows = classes(base, b, base_classes, base_traits)
                columns = classes(target, t, target_classes, target_traits)
                both = np.ix_(rows, columns)
                kept = evidence[both] * (pairs is self.required)
                if pairs is self.required:
                    if not kept.any():
                        raise _forbidden(b, t)
                    evidence[rows] = evidence[:, columns] = 0
                    if not isinstance(b, Name):
                        rules[base.numbers[b], 1] = target.numbers[t]
                        rules[len(base_classes) + target.numbers[t], 1] = base.numbers[b]
                evidence[both] = kept
        return rules, evidence.ravel()

    def check(self, base: Side, target: Side, partners: NDArray[np.int32]) -> None:
        for b, t in self.required:
            if not isinstance(b, Name) and partners[base.numbers[b]] != target.numbers[t]:
                raise _forbidden(b, t)

    def _classes(self, side: Side, which: int) -> tuple[NDArray[np.int64], list[Any]]:
        """Each node's class of those that the filters treat alike, and each class's traits."""
        named = {
            side.numbers[pair[which]]
            for pair in self.required + self.excluded
            if not isinstance(pair[which], Name)
        }
        attributes: dict[Any, set[str]] = {}
        for statement in side.statements:
            if (held := _attribute(statement)) in self.within or held in self.no_cross:
                attributes.setdefault(statement[1], set()).add(held)
        traits: dict[Any, int] = {}
        classes = [
            traits.setdefault(
                (
                    term.functor if isinstance(term, Expression) else None,
                    frozenset(attributes.get(term, ())),
                    number if number in named else None,
                ),
                len(traits),
            )
            for number, term in enumerate(side.node_terms)
        ]
        return np.array(classes, np.int64), list(traits)

    def _evidence(self, base: Any, target: Any) -> float:
        (ours, our_attributes, _), (theirs, their_attributes, _) = base, target
        if ours is None or theirs is None:
            b, t = our_attributes & self.no_cross, their_attributes & self.no_cross
            return float(
                our_attributes & self.within == their_attributes & self.within and (not b or not t or b == t)
            )
        if ours == theirs:
            return 1.0
        up, other = self.ancestors.get(ours, {}), self.ancestors.get(theirs, {})
        ascended = max((ASCENSION ** max(up[name], other[name]) for name in up.keys() & other), default=0.0)
        if all(
            name not in self.predicates or self.predicates[name].kind == "function" for name in (ours, theirs)
        ):
            return 0.0 if self.filters.identical_functions else max(ascended, LOCAL_FUNCTIONS / LOCAL)
        return ascended


def _forbidden(base: Any, target: Any) -> InputError:
    return InputError(f"{base} cannot go with {target}: their structure or another filter forbids it")


def _pairs(pairs: Pairs, base: Case, target: Case) -> list[tuple[Any, Any]]:
    resolved = []
    for pair in pairs.items() if isinstance(pairs, Mapping) else pairs:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"a correspondence is a pair of a base item and a target item, not {pair!r}")
        b, t = resolve(base, pair[0]), resolve(target, pair[1])
        if type(b) is not type(t):
            raise InputError(f"{b} and {t} are not both entities, both predicates or both statements")
        resolved.append((b, t))
    return resolved


def _attribute(statement: Expression) -> Any:
    """What a statement says of its first argument alone: a one-place predicate, or a constant value."""
    if len(statement) == 2:
        return statement.functor
    return statement[2] if len(statement) == 3 and isinstance(statement[2], Constant) else None


def _attributes(names: str | Iterable[str], base: Case, target: Case) -> frozenset[str]:
    known = {name for name in map(_attribute, (*base.statements(), *target.statements())) if name}
    known |= {name for case in (base, target) for name, p in case.vocabulary.items() if p.arity == 1}
    label, found = base.vocabulary.label, set()
    for name in [names] if isinstance(names, str) else names:
        meant = {name} & known or {other for other in known if label(other) == name}
        if not meant:
            raise unknown("attribute", name, map(label, known))
        found |= meant
    return frozenset(found)


def _ancestors(name: str, predicates: Mapping[str, Predicate]) -> dict[str, int]:
    """The fewest levels up to each ancestor, the predicate itself included."""
    levels, queue = {name: 0}, [name]
    for child in queue:
        for parent in predicates[child].parents if child in predicates else ():
            if parent not in levels:
                levels[parent] = levels[child] + 1
                queue.append(parent)
    return levels


def _families(ancestors: Mapping[str, Mapping[str, int]]) -> dict[str, str]:
    """One name for each group of predicates that shared ancestors link."""
    groups: list[tuple[set[str], set[str]]] = []
    for name, above in ancestors.items():
        members, reached = {name}, set(above)
        for group in [group for group in groups if not reached.isdisjoint(group[1])]:
            groups.remove(group)
            members, reached = members | group[0], reached | group[1]
        groups.append((members, reached))
    return {name: min(members) for members, _ in groups if len(members) > 1 for name in members}
