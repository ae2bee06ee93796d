"""Candidate inferences: what one case says beyond the mapping, in the other case's terms.

Hashing nested terms would cost more than the match, so each case numbers its terms once, in an `Outline`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias

from sortal.cases import Constant, Expression
from sortal.reasoners.compiled.layout import LOCAL, LOCAL_FUNCTIONS, TRICKLE

if TYPE_CHECKING:
    from sortal.reasoners.sme.terms import Side

SKOLEM = ":skolem"
# Scores are summed in units of LOCAL, in which most are whole numbers, so that ties are exact.
_OTHER_FUNCTION = LOCAL_FUNCTIONS / LOCAL
_RANK, _FACT = itemgetter(0), itemgetter(1)


class Inference(Expression):
    """A conjectured fact. An entity with no partner appears in it as (:skolem entity).

    `support` is the score of the mapped structure that it rests on, and `extrapolation` the share of it
    that is new. `source` is the fact that it was carried over from, which has the `probability`.
    `is_structural` says that it holds a mapped statement, and not just mapped entities.
    """

    source: Expression
    support: float
    extrapolation: float
    probability: float
    is_structural: bool


# A statement by slots: its own; what picks its predicate and arguments from a list by slot; its predicate;
# its entities; the statements in it; and its number of distinct arguments.
Statement: TypeAlias = tuple[int, Callable[[list[Any]], Sequence[Any]], int, set[int], set[int], int]


class Outline:
    """A case's terms in slots: the nodes by their numbers, then ground statements, names and constants."""

    def __init__(self, side: Side):
        terms, slots = side.terms.copy(), dict(side.numbers)
        self.ground: dict[int, int] = {}
        for term, key in side.keys.items():
            slots[term] = self.ground.setdefault(key, len(terms))
            terms += [term] * (slots[term] == len(terms))
        self.anchor, self.idle = None if side.anchor is None else len(terms), side.idle
        if side.anchor is not None:
            slots[side.anchor] = len(terms)
            terms.append(side.anchor)
        # What each slot becomes in the other case if it has no partner there. A statement is built.
        self.unmapped: list[Any] = [Expression((SKOLEM, t)) if type(t) is str else None for t in terms]

        # A predicate and a constant may be spelled alike.
        fixed: dict[tuple[type | None, Any], int] = defaultdict(count(len(terms)).__next__)
        self.statements: dict[int, Statement] = {}
        self.masses: dict[int, float] = {}
        below: dict[int, list[Statement]] = {}
        for term in side.statements:
            if (slot := slots[term]) in below:
                continue
            places, entities, nested = [fixed[None, term[0]]], set(), set()
            for part in term[1:]:
                if type(part) is str:
                    entities.add(place := slots[part])
                elif type(part) is Expression and (place := slots.get(part, -1)) >= 0:
                    nested.add(place)
                else:
                    place = fixed[type(part), part]
                places.append(place)
            pick = itemgetter(*places) if term[1:] else itemgetter(slice(places[0], places[0] + 1))
            arity = len(set(places)) - 1
            self.statements[slot] = slot, pick, places[0], entities, nested, arity
            self.masses[slot], below[slot] = 1 + TRICKLE * arity, []
            if nested:
                self.masses[slot] += TRICKLE * sum([self.masses[part] - 1 for part in nested])
                held = {one[0]: one for part in nested for one in (*below[part], self.statements[part])}
                below[slot] = list(held.values())
        self.unmapped += [term for _, term in fixed]
        self.shown = side.shown([*terms, *self.unmapped[len(terms) :]])

        facts = {slots[fact]: probability for fact, probability in reversed(side.probabilities)}
        self.valued = {self.shown[s][:-1] for s in facts if isinstance(self.shown[s][-1], Constant)}
        outermost = set(facts).difference(*(statement[4] for statement in self.statements.values()))
        # The facts that are arguments of nothing, each with all that it holds, innermost first.
        self.roots = [
            (self.statements[slot], below[slot], self.shown[slot], facts[slot])
            for slot in sorted(outermost, key=lambda slot: (terms[slot][0], slot))
            if not side.is_ubiquitous(terms[slot])
        ]

    def pairs(self, other: Outline, partners: list[int]) -> dict[int, int]:
        """The slots that have a partner in the other case, given those of the nodes."""
        pairs = {slot: partner for slot, partner in enumerate(partners) if partner >= 0}
        for slot in self.idle:
            pairs.pop(slot, None)
        if self.ground and other.ground:
            pairs.update((self.ground[key], other.ground[key]) for key in self.ground.keys() & other.ground)
        if self.anchor is not None and other.anchor is not None:
            pairs[self.anchor] = other.anchor
        return pairs


def infer(side: Outline, other: Outline, pairs: dict[int, int]) -> list[Inference]:
    """The inferences from one side, best supported first. `pairs` has its mapped slots."""
    roots = [root for root in side.roots if root[0][0] not in pairs]
    if not roots:
        return []
    image, ours, theirs = side.unmapped.copy(), side.shown, other.shown
    statements, masses = side.statements, side.masses
    entities, predicates, scores = set(), set(), {}
    for slot, partner in pairs.items():
        term = image[slot] = theirs[partner]
        if slot in statements:
            predicates.add(functor := statements[slot][2])
            image[functor] = term[0]
            scores[slot] = masses[slot] if term[0] == ours[functor] else masses[slot] * _OTHER_FUNCTION
        else:
            entities.add(slot)

    found, valued = [], other.valued
    for root, inner, source, probability in roots:
        # What is new in a fact rests on mapped statements, and on the mapped entities and predicates.
        _, pick, functor, loose, nested, arity = root
        if not inner:
            structure, new, names = 0.0, 1 + TRICKLE * arity, 1 if functor in predicates else 0
        else:
            structure, new, functors, excess = 0.0, 0.0, set(), {}
            for slot, pick, functor, own, nested, arity in (*inner, root):
                if slot in scores:
                    structure += scores[slot]
                    excess[slot] = 0.0
                else:
                    image[slot] = Expression(pick(image))
                    loose = loose | own
                    functors.add(functor)
                    excess[slot] = TRICKLE * (arity + sum(map(excess.__getitem__, nested)))
                    new += 1 + excess[slot]
            names = len(functors & predicates)
        attached = len(loose & entities)
        if not (attached or structure):
            continue
        fact = Inference(pick(image))
        # Where the other case has its own value for a property, there is nothing to guess.
        if valued and isinstance(fact[-1], Constant) and fact[:-1] in valued:
            continue
        support = structure + attached + names
        fact.source, fact.probability, fact.support = source, probability, LOCAL * support
        fact.extrapolation = new / (new + support)
        fact.is_structural = structure > 0
        found.append((-support * probability, fact))
    found.sort(key=_RANK)
    return list(map(_FACT, found))
