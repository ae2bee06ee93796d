"""Candidate inferences: what one case says beyond the mapping, in the other case's terms."""

from __future__ import annotations

from typing import Any

from sortal.cases import Constant, Expression, Term
from sortal.reasoners.compiled.layout import LOCAL, LOCAL_FUNCTIONS, TRICKLE
from sortal.reasoners.sme.terms import Side

SKOLEM = ":skolem"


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


def infer(side: Side, other: Side, partners: dict[Term, Term]) -> list[Inference]:
    """The inferences from one side, best supported first. `partners` has its mapped terms."""
    predicates = {
        b.functor: t[0]
        for b, t in partners.items()
        if isinstance(b, Expression) and isinstance(t, Expression)
    }
    probabilities = side.case.probabilities()
    valued = {fact[:-1] for fact in other.case.facts if isinstance(fact[-1], Constant)}
    found = []
    for root in side.roots():
        if root in partners or (root.functor in side.predicates and side.predicates[root.functor].ubiquitous):
            continue
        projection = _Projection(partners, predicates)
        fact = projection.carry(root)
        # Where the other case has its own value for a property, there is nothing to guess.
        if not projection.is_attached or (isinstance(fact[-1], Constant) and fact[:-1] in valued):
            continue
        inference = Inference(other.shown(fact))
        inference.source, inference.probability = side.shown(root), probabilities[root]
        inference.support = sum(projection.supports.values())
        new = LOCAL * sum(projection.new.values())
        inference.extrapolation = new / (new + inference.support)
        inference.is_structural = any(isinstance(term, Expression) for term in projection.supports)
        found.append(inference)
    return sorted(found, key=lambda inference: (-inference.support * inference.probability, str(inference)))


class _Projection:
    """Carries one fact across, and keeps account of what in it was mapped and what is new."""

    def __init__(self, partners: dict[Term, Term], predicates: dict[str, str]):
        self.partners, self.predicates = partners, predicates
        self.supports: dict[Any, float] = {}
        self.new: dict[Term, float] = {}
        self.is_attached = False

    def carry(self, term: Term) -> Any:
        if isinstance(term, Constant):
            return term
        if term in self.partners:
            self.is_attached = True
            if isinstance(term, Expression):
                self._score(term, self.partners[term])
            else:
                self.supports[term] = LOCAL
            return self.partners[term]
        if not isinstance(term, Expression):
            return Expression((SKOLEM, term))
        if term.functor in self.predicates:
            self.supports[None, term.functor] = LOCAL
        carried = Expression((self.predicates.get(term.functor, term.functor), *map(self.carry, term.args)))
        self.new[term] = 1 + TRICKLE * sum(self.new.get(part, 1.0) for part in dict.fromkeys(term.args))
        return carried

    def _score(self, term: Term, partner: Any) -> float:
        """Count a mapped statement and all below it as support. Gives its mass."""
        if not isinstance(term, Expression):
            return 1.0
        mass = 1 + TRICKLE * sum(
            self._score(part, self.partners.get(part)) for part in dict.fromkeys(term.args)
        )
        self.supports[term] = mass * (LOCAL if term.functor == partner[0] else LOCAL_FUNCTIONS)
        return mass
