"""From arrays back to cases."""

from collections.abc import Iterator
from typing import Any

from sortal.cases import LIKE, Expression, Generalization, Term, Vocabulary
from sortal.described import THIS
from sortal.reasoners.compiled.forms import Symbols
from sortal.reasoners.compiled.layout import ANALOGOUS, CaseArrays


def statements(arrays: CaseArrays, index: int, symbols: Symbols) -> tuple[list[Term], list[Expression]]:
    """A case's nodes as terms, and its ground statements, in the arrays' order.

    Entities are called e1, e2 and so on, and the anchor THIS.
    """
    args = arrays.args_of(index).tolist()
    terms: list[Term] = []
    for key, first, arity, flags in arrays.nodes_of(index)[["key", "first", "arity", "flags"]].tolist():
        parts = (terms[x] for x in args[first : first + arity])
        suffix = LIKE if flags & ANALOGOUS else ""
        terms.append(_expression(key, symbols, parts, suffix) if key else f"e{len(terms) + 1}")
    return terms, [_expression(key, symbols, iter(())) for key in arrays.ground_of(index)["key"].tolist()]


def to_case(
    arrays: CaseArrays, index: int, symbols: Symbols, vocabulary: Vocabulary, name: str = "", least: float = 0
) -> Generalization:
    """The case of the statements that a share `least` or more of the members assert, with those counts.

    >>> from sortal.cases import Case
    >>> from sortal.reasoners.compiled import compile_cases
    >>> pond, symbols = Case.of("pond", [["deep", "pond"]]), {}
    >>> print(*to_case(compile_cases([pond], symbols), 0, symbols, pond.vocabulary).facts)
    (deep e1)
    """
    members = int(arrays.cases[index]["members"])
    terms, ground = statements(arrays, index, symbols)
    counts = [*arrays.nodes_of(index)["asserted"].tolist(), *arrays.ground_of(index)["asserted"].tolist()]
    kept = {
        term: count
        for term, count in zip([*terms, *ground], counts, strict=True)
        if isinstance(term, Expression) and count and count / members >= least
    }
    anchored = any(type(atom) is str and atom == THIS for fact in kept for atom in fact.atoms())
    return Generalization(
        name, tuple(kept), vocabulary, THIS if anchored else None, counts=tuple(kept.values()), size=members
    )


def _expression(key: int, symbols: Symbols, parts: Iterator[Term], suffix: str = "") -> Expression:
    def filled(place: Any) -> Any:
        if place is None:
            return next(parts)
        if place is ...:
            return THIS
        return _expression(place, symbols, parts) if type(place) is int else place

    name, *places = symbols[key]
    return Expression((name + suffix, *map(filled, places)))
