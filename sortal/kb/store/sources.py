"""The user's own RDF, spelled as it was written: a row for each of a collection's graphs."""

from __future__ import annotations

import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from hashlib import blake2b
from heapq import merge
from itertools import chain, filterfalse, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import DefaultGraph, NamedNode, Quad, RdfFormat, parse

from sortal.kb.ontology.data import INSTANCE_OF
from sortal.kb.store.database import Row, Shown
from sortal.kb.store.packing import encoded, lines_of
from sortal.kb.store.records import Records
from sortal.kb.terms import DEFAULT_COLLECTION, OWL, RDF, closure, line, nquads, resource

# How many triples are sorted at once.
_RUN = 100_000
# A class is no part of its instance, even of its only one.
_TYPING = RDF.type, INSTANCE_OF


class Edition(NamedTuple):
    """The scopes of a file's blank nodes and of its local IRIs. Format 1 gave the IRIs the empty one."""

    scope: str
    iri_scope: str


def editions(store: Records, collection: str) -> dict[str, Edition]:
    """Those of the ingested files that have local names, by each of their `places` and by their hash."""
    return {
        key: Edition(*found) for key, found in store.json(f"collection/{collection}/editions", {}).items()
    }


def put_editions(store: Records, collection: str, editions: dict[str, Edition]) -> None:
    store.put_record(f"collection/{collection}/editions", dict(sorted(editions.items())))


def places(store: Records, path: Path | None) -> list[str]:
    """Hashes of where a file is, and of the way to it from the knowledge base, as both may move together."""
    # Standard input and pipes are the same place every time, whatever comes through them.
    if path is None or not path.is_file():
        return []
    ways = [str(path := path.resolve())]
    with suppress(ValueError):  # There is no way from one drive to another.
        ways.append(os.path.relpath(path, store.path.resolve().parent))
    return [blake2b(os.fsencode(way), digest_size=10).hexdigest() for way in ways]


def source_quads(store: Records, collection: str) -> Iterator[Quad]:
    """The RDF that was ingested into a collection, read when the first quad is asked for."""
    for graph, text in source_blocks(store, collection):
        yield from parsed(text, graph)


def source_blocks(store: Records, collection: str) -> Iterator[tuple[str, str]]:
    """The same as stored lines, some at a time, each time with their graph."""
    for graph, body in store.bodies("source", collection):
        yield from ((graph, text) for text in store.blocks(body))


def parsed(text: str, graph: str) -> Iterator[Quad]:
    return parse(nquads(text, graph), RdfFormat.N_QUADS, lenient=True)


def revise_sources(
    store: Records,
    collection: str,
    cases: Collection[str],
    graphs: Collection[str],
    quads: Iterable[Quad] = (),
    dropped: Iterable[Quad] = (),
) -> None:
    """Drop some quads, and what was said of the named `cases` and in the named `graphs`. Then add `quads`."""
    cases, graphs = set(map(resource, cases)), set(map(resource, graphs))
    before, outdated = dict(store.bodies("source", collection)), _lines(dropped)
    added = _sorted_runs(quads)

    def unpacked(body: bytes) -> Iterator[str]:
        return lines_of(store.blocks(body))

    def kept(graph: str) -> Iterator[str]:
        lines = unpacked(before[graph]) if graph in before and graph not in graphs else iter(())
        return filterfalse(outdated[graph].__contains__, lines) if graph in outdated else lines

    gone: set[str] = set()
    if cases and before:
        described = {_subject(triple) for runs in added.values() for run in runs for triple in unpacked(run)}
        gone = _with_parts(cases, chain.from_iterable(map(kept, before)), described)
    for graph in before | added:
        is_changed = graph in added or graph in graphs or graph in outdated
        if is_changed or (gone and not gone.isdisjoint(map(_subject, kept(graph)))):
            old = (triple for triple in kept(graph) if _subject(triple) not in gone) if gone else kept(graph)
            lines = merge(old, *map(unpacked, added.get(graph, ())))
            _put(store, collection, graph, map(itemgetter(0), groupby(lines)))


def _sorted_runs(quads: Iterable[Quad]) -> dict[str, list[bytes]]:
    """Each graph's lines, sorted a part at a time and packed, for merging."""
    runs, quads = defaultdict(list), iter(quads)
    while part := _lines(islice(quads, _RUN)):
        for graph, lines in part.items():
            runs[graph].append(zlib.compress(b"".join(encoded(sorted(lines))), 1))
    return dict(runs)


def erase(
    store: Records, collection: str, cases: set[str], graphs: set[str], staying: set[str]
) -> tuple[set[str], set[str]]:
    """Drop some graphs, and every triple about some cases or their parts, or pointing to them.

    All are given as terms. `staying` are the other cases. Returns the lines and the resources that went.
    """
    before = {graph: text.split("\n")[:-1] for graph, text in store.texts("source", collection)}
    links, same = defaultdict(list), defaultdict(list)
    for subject, predicate, value in (triple.split("\t") for lines in before.values() for triple in lines):
        if predicate == OWL.sameAs:
            same[subject].append(value)
            same[value].append(subject)
        elif value[0] != '"' and predicate not in _TYPING:
            links[subject].append(value)
    cases = _reached(same, cases, staying)
    parts = _reached(links, cases, staying)
    # What others lead to is not theirs alone, and nor is anything with a name that links to another case.
    shared = {
        part for part in parts - cases if part[0] == "<" and not staying.isdisjoint(links.get(part, ()))
    }
    gone = parts - _reached(links, links.keys() - parts | shared, cases)
    erased: set[str] = set()
    for graph, lines in before.items():
        kept = [] if graph in graphs else [t for t in lines if not _mentions(t, gone, cases)]
        if len(kept) < len(lines):
            erased.update(set(lines).difference(kept))
            _put(store, collection, graph, kept)
    return erased, gone


def _mentions(triple: str, subjects: set[str], values: set[str]) -> bool:
    subject, _, value = triple.split("\t")
    # A triple term has others inside it.
    return subject in subjects or not values.isdisjoint(value.split(" ") if value[:2] == "<<" else [value])


def _put(store: Records, collection: str, graph: str, lines: Iterable[str]) -> None:
    scope = () if collection == DEFAULT_COLLECTION else ("collection", collection)
    row = Row("source", collection, graph, graph or store.iris.mint(*scope, "data"), Shown.BY_DEFAULT)
    store.put_lines(row, lines)


def _lines(quads: Iterable[Quad]) -> dict[str, set[str]]:
    lines = defaultdict(set)
    for quad in quads:
        lines["" if type(quad.graph_name) is DefaultGraph else str(quad.graph_name)].add(line(quad))
    return lines


def _subject(triple: str) -> str:
    return triple[: triple.index("\t")]


def _with_parts(cases: set[str], triples: Iterable[str], described_anew: set[str]) -> set[str]:
    """The cases, and what only they lead to, if it is a blank node or has a new description to replace it."""
    links: dict[str, list[str]] = defaultdict(list)
    for triple in triples:
        subject, _, value = triple.split("\t")
        if value.startswith("_:") or value in described_anew:
            links[subject].append(value)
    parts = _reached(links, cases, set())
    return parts - _reached(links, links.keys() - parts, cases)


def _reached(links: Mapping[str, list[str]], starts: set[str], avoiding: set[str]) -> set[str]:
    return set(closure(starts, lambda term: set(links.get(term, ())) - avoiding))


def bears_on(
    store: Records, collection: str, quads: Iterable[Quad], arriving: Set[str], staying: Set[str]
) -> bool:
    """Whether new RDF links to a case that stays, or says something new of a resource that is known."""
    news = set()
    for quad in quads:
        if any(type(end) is NamedNode and end.value in staying for end in (quad.subject, quad.object)):
            return True
        if type(quad.subject) is NamedNode and quad.subject.value not in arriving:
            news.add(line(quad))
    subjects, known = set(map(_subject, news)), set[str]()
    for _, text in source_blocks(store, collection) if news else ():
        news.difference_update(text.split("\n"))
        terms = text.replace("\n", "\t").split("\t")
        known.update(subjects.intersection(terms[::3]), subjects.intersection(terms[2::3]))
    return not known.isdisjoint(map(_subject, news))
