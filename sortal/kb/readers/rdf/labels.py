"""The words to show for resources and for tagged literals."""

from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from sortal.kb.encoded import Dictionary, Quads
from sortal.kb.encoded.arrays import Array, mask, order_by
from sortal.kb.encoded.quads import term_of
from sortal.kb.readers.rdf.graph import Graph, by_language
from sortal.kb.readers.rdf.terms import CLAIMS, LABELS, WD, WIKIDATA_PROPERTIES, gives_names, parts_of
from sortal.kb.terms import bare


def labels(graph: Graph, terms: Array, is_wanted: Callable[[str], bool] = bool) -> Iterator[tuple[str, str]]:
    """Those of a mask's terms, and of Wikidata's properties, by the properties that are wanted.

    Of two for one name, the later is meant.
    """
    entities = {p: WD + p.rpartition("/")[2] for p in graph.properties if p.startswith(WIKIDATA_PROPERTIES)}
    for node, groups in graph.schema.items():
        entities.update((str(iri), node) for claim in CLAIMS for iri in groups.get(claim, ()))
    named = _naming(graph.quads, is_wanted)
    if entities:
        words = dict(_names(named, graph.terms.having(map(term_of, entities.values()))))
        yield from ((iri, words[entity]) for iri, entity in entities.items() if entity in words)
        terms = terms | graph.terms.having(map(term_of, entities))
    values = (links[2, graph.rows(is_wanted, links)] for links in (graph.data, graph.bookkeeping))
    yield from _tagged(graph.terms, mask(graph.size, *values) & terms)
    yield from _names(named, terms)


def lost_labels(dropped: Quads, left: Quads) -> Iterator[str]:
    """The names whose labels went with some quads."""
    terms, gone = left.terms, dropped.used(0, 2) & ~left.used(0, 2)
    yield from (name for name, _ in _tagged(terms, gone))
    nameless = gone & terms.resources | _naming(dropped).used(0) & ~_naming(left).used(0)
    yield from (bare(term.decode()) for term in terms.spelled(np.flatnonzero(nameless)))


def _tagged(terms: Dictionary, some: Array) -> Iterator[tuple[str, str]]:
    literals = np.flatnonzero(some & terms.literals)
    for term in terms.spelled(literals[~np.isin(terms.last_bytes(literals), list(b'">'))]):
        text, language = parts_of(term.decode())
        if text:
            yield f'"{text}"@{language}', text


def _naming(quads: Quads, is_wanted: Callable[[str], bool] = bool) -> Quads:
    """The quads that give their subject a name."""
    is_name = quads.using(*filter(is_wanted, filter(gives_names, quads.properties())))
    return quads.where(is_name & quads.terms.literals[quads.objects])


def _names(named: Quads, subjects: Array) -> Iterator[tuple[str, str]]:
    named = named.where(subjects[named.subjects])
    rows = named.where(order_by(named.subjects)).rows[:3]
    for subject, said in groupby(zip(*map(named.terms.spelled, rows), strict=True), itemgetter(0)):
        if names := [name for _, predicate, value in said if (name := _preference(predicate, value))[-1]]:
            yield bare(subject.decode()), min(names)[-1]


def _preference(predicate: bytes, literal: bytes) -> tuple[bool, tuple[int, str], str, str]:
    """Labels before names, and then by language. So every run shows the same."""
    iri, (text, language) = predicate[1:-1].decode(), parts_of(literal.decode())
    return iri not in LABELS, by_language(language), iri, " ".join(text.split())
