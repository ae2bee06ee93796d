"""Triggers: with a predicate to go by, a case belongs in the context of each value that it has for it."""

from dataclasses import replace
from typing import Any

from sortal.cases import Case, Expression, Resource

# In a case, a resource's types are its attributes.
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def values(case: Case, by: str | None) -> list[str]:
    """The contexts that a case triggers. Without a predicate there is one, for every case.

    >>> values(Case.of("rex", [["isa", "rex", "pet"], ["isa", "rex", "dog"], ["barks", "rex"]]), "isa")
    ['dog', 'pet']
    """
    return (
        [""]
        if by is None
        else sorted({_spelled(_value(fact, case)) for fact in case.facts if _is_trigger(fact, by, case)})
    )


def without(case: Case, by: str | None) -> Case:
    """A case as its contexts see it: without what triggered them, which a case to classify would lack."""
    triggers = {fact for fact in case.facts if _is_trigger(fact, by, case)} if by is not None else set()
    if not triggers:
        return case
    told = {fact[-1] for fact in triggers if type(fact[-1]) is Resource}
    facts = (
        fact
        for fact in case.facts
        if fact not in triggers and (case.anchor in fact or told.isdisjoint(fact[1:]))
    )
    return replace(case, facts=tuple(facts))


def _is_trigger(fact: Expression, by: str, case: Case) -> bool:
    if by == TYPE:
        return len(fact) == 2 and fact[1] == case.anchor
    return fact[0] == by and (case.anchor is None or fact[1:2] == (case.anchor,))


def _value(fact: Expression, case: Case) -> Any:
    """A fact's last argument, unless that is the case itself: then the predicate says it all."""
    return fact[0] if fact[1:] == (case.anchor,) else fact[-1]


def _spelled(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
