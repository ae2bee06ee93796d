"""The terms that only described cases and generalizations have."""

from typing import Any

from sortal.cases import Constant, Expression, Resource

_OWN = "urn:sortal:vocabulary#"

# Every described case calls its anchor this, so that a million rows share a few hundred statements.
THIS = "this"
# Two books by different authors are alike in having one: each also has (author this something).
SOMETHING = Resource(_OWN + "something")
# The thing that a description is of. A grandparent has (child this (child that something)).
THAT = Resource(_OWN + "that")
# (near this X) says that a few links lead from a case to the well-linked case X.
NEAR = _OWN + "near"


class Range(Constant):
    """One side of a cut through a quantity, such as "≥ 20" or "< 2021-06-01".

    A value is described by its side of every cut, so that near values share most of their statements.
    """

    __slots__ = ()


class Word(Constant):
    """A word that a free text mentions."""

    __slots__ = ()


def is_description(term: Any) -> bool:
    """Whether a term stands for a thing by what is said of it. Like a constant, it matches only itself."""
    return type(term) is Expression and THAT in term


def linked(functor: str, forward: bool, start: Any, end: Any) -> Expression:
    """A link from `start` to `end` or, if not `forward`, the other way."""
    return Expression((functor, start, end) if forward else (functor, end, start))


def followed(fact: Expression) -> tuple[list[tuple[str, bool]], Any]:
    """The links that a fact about the anchor follows, and their end. An attribute is a link to None.

    >>> followed(Expression(("child", THIS, Expression(("owns", SOMETHING, THAT)))))
    ([('child', True), ('owns', False)], 'urn:sortal:vocabulary#something')
    """
    steps, start = [], THIS
    while True:
        forward = fact[1] == start
        steps.append((fact[0], forward))
        end = fact[2 if forward else 1] if len(fact) == 3 else None
        if not is_description(end):
            return steps, end
        fact, start = end, THAT  # type: ignore[assignment]
