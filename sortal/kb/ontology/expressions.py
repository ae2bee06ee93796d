"""OWL class expressions, as triples and in Manchester syntax."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple, TypeAlias

from sortal.kb.ontology.data import datatype_of
from sortal.kb.terms import OWL, PREFIXES, RDF, RDFS, XSD, Iris, Triple, spelling

_FACETS = {XSD.minInclusive: ">=", XSD.maxExclusive: "<", XSD.pattern: "pattern"}
_KEYWORDS = {"some", "only", "value", "min", "max", "exactly", "that", "not", "and", "or", "inverse", "self"}
_LOCAL_NAME = re.compile(r"[A-Za-z_0-9]([\w.-]*[\w-])?", re.ASCII)


class Restriction(NamedTuple):
    """`property some filler`, `property value filler`, or with a number, `property min least filler`."""

    property: str
    inverse: bool
    quantifier: Literal["some", "value"]
    filler: Class
    least: int = 1


class Facet(NamedTuple):
    """The values of a datatype that are within one bound."""

    datatype: str
    facet: str
    value: str


class Junction(NamedTuple):
    operator: Literal["and", "or"]
    operands: tuple[Class, ...]


# A plain string is the term of a named class or datatype or, after `value`, of an individual or a literal.
Class: TypeAlias = str | Restriction | Facet | Junction


def joined(operator: Literal["and", "or"], operands: Iterable[Class]) -> Class:
    nested = (
        one.operands if isinstance(one, Junction) and one.operator == operator else [one] for one in operands
    )
    found = tuple(dict.fromkeys(operand for some in nested for operand in some))
    return found[0] if len(found) == 1 else Junction(operator, found)


def write(expression: Class, owner: str, triples: list[Triple]) -> str:
    """Add an expression's triples and give its node. Each `owner` gets its own, as axioms may share none."""
    if isinstance(expression, str):
        return expression
    node = "_:c" + blake2b(f"{owner}{expression}".encode(errors="replace"), digest_size=10).hexdigest()
    if isinstance(expression, Restriction):
        link = f"{node}i" if expression.inverse else expression.property
        filler = write(expression.filler, node, triples)
        triples += [(node, RDF.type, OWL.Restriction), (node, OWL.onProperty, link)]
        triples += [(link, OWL.inverseOf, expression.property)] * expression.inverse
        triples.append(
            (node, OWL.hasValue if expression.quantifier == "value" else OWL.someValuesFrom, filler)
        )
    elif isinstance(expression, Facet):
        triples += [(node, RDF.type, RDFS.Datatype), (node, OWL.onDatatype, expression.datatype)]
        triples.append((f"{node}f", expression.facet, expression.value))
        triples.append((node, OWL.withRestrictions, write_list([f"{node}f"], node, triples)))
    else:
        operands = [write(operand, node, triples) for operand in expression.operands]
        operator = OWL.intersectionOf if expression.operator == "and" else OWL.unionOf
        triples += [(node, RDF.type, OWL.Class), (node, operator, write_list(operands, node, triples))]
    return node


def write_list(items: Sequence[str], owner: str, triples: list[Triple]) -> str:
    cells = [*(f"{owner}n{place}" for place in range(len(items))), RDF.nil]
    for cell, item, rest in zip(cells, items, cells[1:], strict=False):
        triples += [(cell, RDF.first, item), (cell, RDF.rest, rest)]
    return cells[0]


class Manchester:
    """Writes a user's term with its prefix, and a column by its name, as Protégé shows it."""

    def __init__(self, prefixes: Mapping[str, str], iris: Iris):
        self._iris = iris
        self._prefixes = sorted(
            {**prefixes, **PREFIXES}.items(), key=lambda item: (-len(item[1]), not item[0], item)
        )

    def prefixed(self, term: str) -> tuple[str, str, str] | None:
        """A term's prefix, what that stands for, and the rest."""
        for prefix, stem in self._prefixes:
            is_legal = re.fullmatch(r"([A-Za-z][\w-]*)?", prefix, re.ASCII) and ":" in stem
            if (
                is_legal
                and term.startswith(stem, 1)
                and _LOCAL_NAME.fullmatch(term, len(stem) + 1, len(term) - 1)
            ):
                return prefix, stem, term[len(stem) + 1 : -1]
        return None

    def term(self, term: str) -> str:
        if term[0] == '"':
            text, datatype = spelling(term), datatype_of(term)
            is_number = (datatype, "." in text) in ((XSD.integer, False), (XSD.decimal, True))
            if is_number or datatype == XSD.boolean:
                return text
            quoted = text.replace("\\", "\\\\").replace('"', '\\"')
            return f'"{quoted}"' + (
                f"^^{self.term(datatype)}" if term[-1] == ">" else term[term.rindex('"') + 1 :]
            )
        name = self._iris.predicate_name(term)
        if name != term[1:-1]:
            return self.name(name)
        found = self.prefixed(term)
        return f"{found[0]}:{found[2]}" if found else term

    def name(self, words: str) -> str:
        if re.fullmatch(r"[^\W\d][\w-]*", words) and words.lower() not in _KEYWORDS:
            return words
        return "'" + words.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def spell(self, expression: Class) -> str:
        if isinstance(expression, str):
            return self.term(expression)
        if isinstance(expression, Facet):
            return (
                f"{self.term(expression.datatype)}[{_FACETS[expression.facet]} {self.term(expression.value)}]"
            )
        if isinstance(expression, Junction):
            return f" {expression.operator} ".join(map(self._bracketed, expression.operands))
        link, filler = "inverse " * expression.inverse + self.term(expression.property), expression.filler
        if expression.least == 1:
            return f"{link} {expression.quantifier} {self._bracketed(filler)}"
        return f"{link} min {expression.least} {self._bracketed(filler)}"

    def _bracketed(self, expression: Class) -> str:
        return (
            f"({self.spell(expression)})"
            if isinstance(expression, Restriction | Junction)
            else self.spell(expression)
        )
