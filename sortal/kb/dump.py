"""A whole knowledge base as N-Quads or TriG, and back.

Each row's graph is written as it is stored. The graph `catalog` says which row it was, and holds the records.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import groupby
from pathlib import Path
from typing import Any

from pyoxigraph import RdfFormat, parse, serialize

from sortal.errors import InputError
from sortal.kb.readers.files import placed, suffix
from sortal.kb.sparql import prefixes
from sortal.kb.store import Store
from sortal.kb.store.database import FORMAT, Row
from sortal.kb.terms import SORTAL, Iris, absolute, join, line, literal, nquads, relative, spelling, split
from sortal.progress import task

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
    yield nquads(join([(catalog, SORTAL.catalog, literal(json.dumps(head)))]), catalog)
    entries = []
    rows = store.execute(f"SELECT written, body, {', '.join(Row._fields)} FROM rows ORDER BY id")
    with task("Exporting", store.select("SELECT count(*) FROM rows")[0][0]) as advance:
        for position, (written, packed, *fields) in enumerate(rows):
            row, body = Row(*fields), store.unpack(packed)
            if row.graph:
                text = absolute(body.decode(), row.graph)
                yield nquads(text, row.graph)
            content = _checksum(text) if row.graph else base64.b64encode(packed).decode()
            entry = literal(json.dumps([position, written, content, *row]))
            entries.append((catalog, SORTAL.entry, entry))
            advance(1)
    count = (catalog, SORTAL.total, literal(len(entries)))
    yield nquads(join([*entries, count]), catalog)


def _checksum(text: str) -> str:
    return blake2b("\n".join(sorted(set(text.split("\n")))).encode(), digest_size=8).hexdigest()


def is_dump(path: Path) -> bool:
    if path.suffix.lower() not in FORMATS or not path.is_file():
        return False
    with path.open("rb") as file:
        return any(_MARK.encode() in text for text in file)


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
        except (ValueError, TypeError, LookupError, StopIteration, zlib.error):
            raise InputError(f"{path}: the catalog is damaged or cut short") from None


def _graphs(path: Path) -> dict[str, list[bytes]]:
    """Each graph's lines, compressed, as an export is twenty times the size of its knowledge base."""
    graphs = defaultdict(list)
    for name, quads in groupby(parse(path=path, format=FORMATS[path.suffix.lower()]), lambda q: q.graph_name):
        graphs[str(name)].append(zlib.compress("\n".join([*map(line, quads), ""]).encode(), 1))
    return graphs


def _restore(store: Store, graphs: dict[str, list[bytes]]) -> None:
    def text(graph: str) -> str:
        return b"".join(map(zlib.decompress, graphs.get(graph, ()))).decode()

    catalog = next(name for name in graphs if name.endswith("catalog>") and _MARK in text(name))
    said: dict[str, list[Any]] = defaultdict(list)
    for _, predicate, value in split(text(catalog)):
        said[predicate].append(json.loads(spelling(value)))
    [head], [total], entries = said[SORTAL.catalog], said[SORTAL.total], sorted(said[SORTAL.entry])
    if head["format"] > FORMAT:
        raise InputError(f"it has format {head['format']}, which needs a newer sortal than this one")
    if total != len(entries):
        raise InputError("the catalog is damaged or cut short")
    store.set_base(Iris(head["base"]).base)
    store.set_meta("clock", int(head["clock"]))
    rows = [Row(*entry[3:]) for entry in entries]
    for row, (_, written, content, *_) in zip(rows, entries, strict=True):
        if not row.graph:
            body = zlib.decompress(base64.b64decode(content))
        elif row.kind == "source":
            # Two collections may have a graph of one name, which is one graph in the export.
            body = "\n".join([*sorted(set(text(row.graph).split("\n")) - {""}), ""]).encode()
        elif _checksum(lines := text(row.graph)) == content:
            body = relative(lines, row.graph).encode()
        else:
            raise InputError(f"the graph {row.graph} is not as it was exported")
        store.put(row, body, written)
    if strays := graphs.keys() - {row.graph for row in rows} - {catalog}:
        raise InputError(f"the graph {min(strays)} was added after the export; ingest it on its own")
    for collection in store.collections():
        store.touch(collection)
