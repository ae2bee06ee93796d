"""Predicates, with their arities, kinds and commutativity, to triples and back."""

from collections.abc import Iterator
from typing import Any

from sortal.cases import Predicate, Vocabulary
from sortal.kb.terms import RDF, RDFS, SORTAL, Iris, Triple, descriptions, literal, spelling

# So that a query for every predicate's arity finds those that take any number of arguments too.
ANY_ARITY = -1


def predicate_triples(vocabulary: Vocabulary, iris: Iris) -> Iterator[Triple]:
    for name, predicate in sorted(vocabulary.items()):
        term = iris.predicate(name)
        yield term, RDF.type, SORTAL.Predicate
        if term[1:-1] != name:
            yield term, RDFS.label, literal(vocabulary.labels.get(name, name))
        yield term, SORTAL.arity, literal(ANY_ARITY if predicate.arity is None else predicate.arity)
        yield term, SORTAL.kind, literal(predicate.kind)
        yield term, SORTAL.commutative, literal(bool(predicate.commutative))
        yield term, SORTAL.ubiquitous, literal(bool(predicate.ubiquitous))
        if predicate.datatype:
            yield term, SORTAL.datatype, literal(predicate.datatype)
        if predicate.is_typed:
            yield term, SORTAL.typedByUser, literal(True)
        if predicate.unit:
            yield term, SORTAL.unit, literal(predicate.unit)
        for parent in dict.fromkeys(predicate.parents):
            yield term, SORTAL.specializes, iris.predicate(parent)
        yield from ((term, SORTAL.domain, iris.predicate(kind)) for kind in predicate.domain)
        yield from ((term, SORTAL.range, iris.predicate(kind)) for kind in predicate.range)


def read_predicates(text: str, iris: Iris) -> Iterator[Predicate]:
    true = [literal(True)]
    for term, about in descriptions(text).items():
        kind: Any = spelling(about[SORTAL.kind][0])
        arity = int(spelling(about[SORTAL.arity][0]))
        yield Predicate(
            iris.predicate_name(term),
            kind,
            None if arity == ANY_ARITY else arity,
            about[SORTAL.commutative] == true,
            about[SORTAL.ubiquitous] == true,
            tuple(map(iris.predicate_name, about[SORTAL.specializes])),
            next(map(spelling, about[SORTAL.datatype]), None),
            tuple(map(iris.predicate_name, about[SORTAL.domain])),
            tuple(map(iris.predicate_name, about[SORTAL.range])),
            unit=next(map(spelling, about[SORTAL.unit]), None),
            is_typed=about[SORTAL.typedByUser] == true,
        )
