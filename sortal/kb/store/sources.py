"""The user's own RDF, spelled as it was written: a row for each of a collection's graphs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import Quad, RdfFormat, parse

from sortal.kb.store.records import Records
from sortal.kb.terms import nquads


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
