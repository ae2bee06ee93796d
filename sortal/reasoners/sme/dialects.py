"""The declarations under which the two cases of a match are compiled."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sortal.cases import Predicate, Traits, Vocabulary, traits_of
from sortal.reasoners.compiled.forms import MOST_KEPT, Forms, reconciled

# A dialect outlives its vocabularies, so only the latest are kept.
_MOST_DIALECTS = 32


class Unsaved:
    def __reduce__(self) -> tuple[Any, ...]:
        """In a pickle or a deep copy of what keeps it, it is None."""
        return type(None), ()


class Dialect(Unsaved):
    """Declarations with their forms. Vocabularies with the same traits share one."""

    def __init__(self, predicates: Mapping[str, Predicate], families: Mapping[str, str] | None = None):
        self.predicates, self.forms = predicates, Forms(predicates, None, families)


def dialects(base: Vocabulary, target: Vocabulary) -> tuple[Dialect, Dialect]:
    """The own dialect of each or, if they disagree about a predicate, one that serves both."""
    ours, theirs = base.compiled or _own(base), target.compiled or _own(target)
    if ours is not theirs and (disputed := target.keys() & (base.keys() & _differences(ours, theirs))):
        ours = theirs = _joint(ours, theirs, frozenset(disputed))
    return ours, theirs


def _own(vocabulary: Vocabulary) -> Dialect:
    dialect = vocabulary.compiled = _with(frozenset(vocabulary.traits))
    if len(dialect.forms) > MOST_KEPT:
        dialect.forms = Forms(dialect.predicates)
    return dialect


@lru_cache(_MOST_DIALECTS)
def _with(traits: frozenset[Traits]) -> Dialect:
    return Dialect(
        {
            name: Predicate(name, "function" if is_function else "relation", None, commutative, ubiquitous)
            for name, is_function, commutative, ubiquitous in traits
        }
    )


@lru_cache(_MOST_DIALECTS)
def _differences(ours: Dialect, theirs: Dialect) -> set[str]:
    return {name for name, *_ in traits_of(ours.predicates.values()) ^ traits_of(theirs.predicates.values())}


@lru_cache(_MOST_DIALECTS)
def _joint(ours: Dialect, theirs: Dialect, disputed: frozenset[str]) -> Dialect:
    ordinary = {name: Predicate(name) for name in disputed}
    agreed = reconciled({**ordinary, **dialect.predicates} for dialect in (ours, theirs))
    return _with(frozenset(traits_of(agreed.values())))
