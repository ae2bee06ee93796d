"""From nested lists to a case, for the formats that hold predicate calculus."""

from collections.abc import Iterable
from typing import Any

from sortal.cases import Case, Expression
from sortal.kb.readers.reading import Reading


def case_of(name: str, facts: Iterable[Any], reading: Reading) -> Case:
    """A checked case, without the facts that use an excluded predicate at any depth."""
    checked: Iterable[Expression] = map(reading.vocabulary.expression, facts)
    if reading.exclude:
        checked = [fact for fact in checked if not _is_excluded(fact, reading)]
    return Case(name, tuple(dict.fromkeys(checked)), reading.vocabulary)


def _is_excluded(fact: Expression, reading: Reading) -> bool:
    nested = [_is_excluded(term, reading) for term in fact.args if isinstance(term, Expression)]
    return reading.excludes(fact.functor) or any(nested)
