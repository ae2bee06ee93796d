"""A whole knowledge base as N-Quads or TriG, and back.

Each row's graph is written as it is stored. The graph `catalog` says which row it was, and holds the records.
It also holds the rows that share a graph's name, such as one graph of the user's in two collections.
"""

from __future__ import annotations

import base64
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain, groupby, islice, pairwise, starmap
from operator import lt
from pathlib import Path
from typing import Any

from pyoxigraph import RdfFormat, parse, serialize

from sortal.errors import InputError
from sortal.kb.readers.files import holds, placed, suffix, unpacked
from sortal.kb.sparql import prefixes
from sortal.kb.store import Store, traces
from sortal.kb.store.database import FORMAT, Row
from sortal.kb.store.packing import PackingError, lines_of, pack, unpack
from sortal.kb.store.revisions import REVISION_KINDS
from sortal.kb.terms import SORTAL, Iris, absolute, join, line, literal, nquads, relative, spelling, split
from sortal.progress import log, task

FORMATS = {".nq": RdfFormat.N_QUADS, ".trig": RdfFormat.TRIG}
_MARK = "the catalog of a sortal knowledge base"


def write_dump(store: Store, path: Path) -> None:
    with store.reading(), path.open("wb") as file:
        texts = _quads(store)
        if FORMATS[suffix(path)] == RdfFormat.N_QUADS:
            file.writelines(text.encode() for text in texts)
        else:
            quads = (quad for text in texts for quad in parse(text, RdfFormat.N_QUADS, lenient=True))
            serialize(quads, file, RdfFormat.TRIG, prefixes=prefixes(store))


def _quads(store: Store) -> Iterator[str]:
    catalog = store.iris.mint("catalog")
    head = {"is": _MARK, "format": FORMAT, "base": store.iris.base, "clock": store.meta("clock")}
    said = [json.dumps(head)]
    yield nquads(join([(catalog, SORTAL.catalog, literal(said[0]))]), catalog)
    is_left_out, fields = _left_out(store), ", ".join(Row._fields)
    heads = map(Row._make, store.execute(f"SELECT {fields} FROM rows"))
    uses = Counter(row.graph for row in heads if not is_left_out(row))
    with task("Exporting", uses.total()) as advance:
        for written, packed, *rest in store.execute(f"SELECT written, body, {fields} FROM rows ORDER BY id"):
            if is_left_out(row := Row(*rest)):
                continue
            if row.kind == "source":
                yield from (nquads(text, row.graph) for text in store.blocks(packed))
            else:
                body = store.unpack(packed)
                text = absolute(body.decode(), row.graph) if row.graph else ""
                yield nquads(text, row.graph)
            if not row.graph or uses[row.graph] > 1:
                content = base64.b64encode(packed).decode()
            else:
                content = _source_checksum(store, packed) if row.kind == "source" else _checksum(text)
            said.append(json.dumps([len(said) - 1, written, content, *row]))
            advance(1)
    for entry in islice(said, 1, None):
        yield f"{catalog} {SORTAL.entry} {literal(entry)} {catalog} .\n"
    checksum = _digest(sorted(said))
    ending = (catalog, SORTAL.total, literal(len(said) - 1)), (catalog, SORTAL.checksum, literal(checksum))
    yield nquads(join(ending), catalog)


def _left_out(store: Store) -> Callable[[Row], bool]:
    """Tells the rows that would show a removed case."""
    revisions = store.revisions()
    numbers = {str(revision.number) for revision in revisions if store.is_withheld(revision)}
    latest = {revision.name: str(revision.number) for revision in revisions}
    records = {f"decisions/{name}" for name, number in latest.items() if number in numbers}
    if numbers:
        log.info("Left out the revisions that hold removed cases: %s.", ", ".join(sorted(numbers, key=int)))

    def is_left_out(row: Row) -> bool:
        if row.kind == "record":
            return row.key in records or traces.is_trace(row.key)
        return (
            row.key in numbers if row.kind == "run" else row.kind in REVISION_KINDS and row.scope in numbers
        )

    return is_left_out


def _checksum(text: str) -> str:
    return _digest(["\n".join(sorted(set(text.split("\n"))))])


def _source_checksum(store: Store, packed: bytes) -> str:
    """The user's RDF may be larger than memory, but it is stored in order."""

    def lines() -> Iterator[str]:
        return chain([""], lines_of(store.blocks(packed)))

    if all(starmap(lt, pairwise(lines()))):
        return _digest(lines())
    return _checksum(store.unpack(packed).decode())


def _digest(lines: Iterable[str]) -> str:
    hashed = blake2b(digest_size=8)
    for number, text in enumerate(lines):
        hashed.update(f"\n{text}".encode() if number else text.encode())
    return hashed.hexdigest()


def is_dump(path: Path) -> bool:
    """The mark is on the first line, unless the quads were reordered. A damaged one may have only entries."""
    signs = _MARK, f" {SORTAL.entry} ", "sortal:entry "
    return path.is_file() and suffix(path) in FORMATS and any(holds(path, sign.encode()) for sign in signs)


def restore(store: Store, path: Path) -> None:
    """Fill an empty knowledge base from an export. The order of its quads does not matter."""
    with store.writing(), task("Restoring"):
        if store.select("SELECT 1 FROM rows LIMIT 1"):
            raise InputError(f"{path} is a whole knowledge base; restore it into a new one, with --kb")
        try:
            _restore(store, _graphs(path))
        except SyntaxError as error:
            raise placed(InputError(error.msg), path, error.lineno) from None
        except InputError as error:
            raise placed(error, path) from None
        except (ValueError, TypeError, LookupError, StopIteration, PackingError):
            raise InputError(f"{path}: the catalog is damaged or cut short") from None


def _graphs(path: Path) -> dict[str, list[bytes]]:
    """Each graph's lines, compressed, as an export is twenty times the size of its knowledge base."""
    graphs = defaultdict(list)
    with unpacked(path) as stream:
        # The checksums are the check: whatever could be stored has to come back.
        parsed = parse(stream, FORMATS[suffix(path)], lenient=True)
        for name, quads in groupby(parsed, lambda quad: quad.graph_name):
            graphs[str(name)].append(pack("\n".join([*map(line, quads), ""]).encode()))
    return graphs


def _restore(store: Store, graphs: dict[str, list[bytes]]) -> None:
    def text(graph: str) -> str:
        return b"".join(map(unpack, graphs.get(graph, ()))).decode()

    catalog = next(name for name in graphs if name.endswith("catalog>") and _MARK in text(name))
    head, entries = _read_catalog(text(catalog))
    store.set_base(Iris(head["base"]).base)
    store.set_meta("clock", int(head["clock"]))
    rows = [Row(*entry[3:]) for entry in entries]
    uses, shared = Counter(row.graph for row in rows), defaultdict(list)
    for row, (_, written, content, *_) in zip(rows, entries, strict=True):
        is_shared = uses[row.graph] > 1
        if not row.graph or (is_shared and head["format"] > 1):
            body = unpack(base64.b64decode(content))
            if row.graph:
                shared[row.graph].append(absolute(body.decode(), row.graph))
        else:
            lines = text(row.graph)
            # Format 1 did not record which collection had which triples of a graph, so each gets all.
            if not is_shared:
                _verify(row.graph, lines, content)
            body = (
                _in_order(lines.split("\n")) if row.kind == "source" else relative(lines, row.graph)
            ).encode()
        store.put(row, body, written)
    for graph, texts in shared.items():
        _verify(graph, text(graph), _checksum("".join(texts)))
    if strays := graphs.keys() - uses.keys() - {catalog}:
        raise InputError(f"the graph {min(strays)} was added after the export; ingest it on its own")
    for collection in store.collections():
        store.touch(collection)


def _read_catalog(text: str) -> tuple[dict[str, Any], list[Any]]:
    said: dict[str, list[str]] = defaultdict(list)
    for _, predicate, value in split(text):
        said[predicate].append(spelling(value))
    [head], entries = map(json.loads, said[SORTAL.catalog]), sorted(map(json.loads, said[SORTAL.entry]))
    if head["format"] > FORMAT:
        raise InputError(f"it has format {head['format']}, which needs a newer sortal than this one")
    checksum = _checksum("\n".join([*said[SORTAL.catalog], *said[SORTAL.entry]]))
    # Format 1 had no checksum of the catalog.
    expected = [checksum] if head["format"] > 1 else []
    if said[SORTAL.total] != [str(len(entries))] or said[SORTAL.checksum] != expected:
        raise InputError("the catalog is damaged or cut short")
    return head, entries


def _verify(graph: str, text: str, checksum: str) -> None:
    if _checksum(text) != checksum:
        raise InputError(f"the graph {graph} is not as it was exported")


def _in_order(lines: Iterable[str]) -> str:
    return "\n".join([*sorted(set(lines) - {""}), ""])
