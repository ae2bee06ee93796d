"""The answers to definitions' queries on a collection's data alone, as users would get them on their file."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice

import pyoxigraph

from sortal.kb.ontology.data import Data
from sortal.kb.ontology.definitions import ANY_GRAPH, ANYTHING, IRI
from sortal.kb.terms import PREFIXES, RDF, Memo, absolute, load_quads, nquads
from sortal.progress import Advance

CASES_IN_A_PART = 500
# The characters of N-Quads that are loaded at once. Data that fills more such batches is indexed on disk.
BATCH, MOST_IN_MEMORY = 2**25, 8


def answers(
    data: Data, queries: Sequence[str], are_linked: bool, advance: Advance
) -> Iterator[tuple[int, set[str]]]:
    """Each query's number with terms that it finds. It may come several times, but a term only once.

    Cases are asked some at a time, unless they `are_linked` by resources, so that one bears on another.
    """
    named = {iri for query in queries for iri in IRI.findall(query)} | {RDF.type}
    asks_all = any(ANYTHING in query or ANY_GRAPH in query for query in queries)
    is_asked = Memo(lambda predicate: predicate in named or PREFIXES["sortal"] in predicate)

    def asked(text: str) -> str:
        kept = compress(text.split("\n"), map(is_asked.__getitem__, text.split("\t")[1::2]))
        return text if asks_all else "\n".join([*kept, ""])

    def answered(texts: Iterable[str]) -> Iterator[tuple[int, set[str]]]:
        batches = _batches(texts)
        first = list(islice(batches, MOST_IN_MEMORY))
        with tempfile.TemporaryDirectory(prefix="sortal-") as folder:
            on_disk = len(first) == MOST_IN_MEMORY
            store = pyoxigraph.Store(folder if on_disk else None)
            try:
                for batch in chain((first.pop() for _ in range(len(first))), batches):
                    load_quads(store, batch)
                for number, query in enumerate(queries):
                    yield number, _answer(store, query)
            finally:
                del store  # It closes its files, which lets the folder go.

    cases = (nquads(absolute(asked(text), graph), graph) for graph, text in data.cases())
    if data.has_sources or are_linked:
        yield from answered(chain((nquads(asked(text), graph) for graph, text in data.sources()), cases))
    while some := list(islice(cases, CASES_IN_A_PART)):
        yield from answered(some)
        advance(len(some))


def _answer(store: pyoxigraph.Store, query: str) -> set[str]:
    return {str(row[0]) for row in store.query(query, use_default_graph_as_union=True)}  # type: ignore[union-attr]


def _batches(texts: Iterable[str]) -> Iterator[str]:
    batch, size = list[str](), 0
    for text in texts:
        batch.append(text)
        if (size := size + len(text)) > BATCH:
            yield "".join(batch)
            batch, size = [], 0
    yield "".join(batch)
