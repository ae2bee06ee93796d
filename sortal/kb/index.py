"""The disposable pyoxigraph index that answers queries.

A small knowledge base is loaded into memory. A large one gets a folder in the cache for each of its
states, made from the last by applying the difference, and never written once it has its name. The data's
predicates and the named graphs are most of its cost, so each is left out until a query needs it.
"""

from __future__ import annotations

import json
import os
import shutil
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import chain, filterfalse, islice, repeat
from pathlib import Path
from typing import NamedTuple

import pyoxigraph
from pyoxigraph import RdfFormat

from sortal.errors import StoreError
from sortal.kb.outline import OF_CONCEPTS, OUTLINE, Extent, selected
from sortal.kb.store.connections import uri
from sortal.kb.store.database import Shown
from sortal.kb.store.packing import lines_of, without
from sortal.kb.store.records import Records
from sortal.kb.terms import PREFIXES, absolute, load_quads, nquads
from sortal.progress import task

MOST_IN_MEMORY = 50_000
_BATCH_CHARACTERS = 40_000_000
_LOADERS = min(4, os.cpu_count() or 1)
# Removing a quad costs about as much as loading this many.
_REMOVAL_COST = 10


class _Graph(NamedTuple):
    term: str
    digest: bytes
    shown: int
    kind: str


_WHOLE = Extent(None, True)


class Index:
    """One state of a knowledge base. Its folder is not cleared out while this object lives."""

    def __init__(self, quads: pyoxigraph.Store, stamp: str, extent: Extent, lease: sqlite3.Connection | None):
        self.quads, self.stamp, self.extent, self._lease = quads, stamp, extent, lease

    def __del__(self) -> None:
        if self._lease:
            self._lease.close()


def open_index(
    store: Records,
    named: bool = False,
    predicates: Callable[[], frozenset[str] | None] = lambda: None,
    only_concepts: Callable[[], bool] = lambda: False,
) -> Index:
    """The index of the present state. The functions say what a query needs, if no whole index is at hand."""
    with store.reading():
        stamp, index, whole = store.meta("stamp"), store.index, Extent(None, named)
        if index and index.stamp == stamp and index.extent.covers(whole):
            return index
        found = _in_memory(store, stamp) or _existing(store.cache(), stamp, whole)
        if not found:
            needed = predicates()
            wanted = whole if needed is None else Extent(OUTLINE | needed, named)
            if index and index.stamp == stamp and index.extent.covers(wanted):
                return index
            index = store.index = None
            found = _existing(store.cache(), stamp, wanted)
            if not found and not named and only_concepts() and (small := _of_concepts(store, stamp)):
                return small
            found = found or _new(store, stamp, wanted)
        store.index = found
        return found


def _in_memory(store: Records, stamp: str) -> Index | None:
    lines = 0
    for (more,) in store.execute("SELECT lines FROM rows WHERE shown"):
        if (lines := lines + more) > MOST_IN_MEMORY:
            return None
    quads = pyoxigraph.Store()
    graphs = _graphs(store)
    texts = (_quads(graph, store.unpack(_body(store, id)).decode(), True) for graph, id in graphs.items())
    quads.bulk_extend(_parsed("".join(texts)))
    # Left from when it was larger.
    for folder in store.cache_path.glob("index-*"):
        _clear_if_unused(folder)
    return Index(quads, stamp, _WHOLE, None)


def _of_concepts(store: Records, stamp: str) -> Index | None:
    """An index for one query, of the concepts alone. None if the user's RDF might speak of them too."""
    marks = f"<{store.iris.base}", f"<{PREFIXES['sortal']}"
    for (body,) in store.execute("SELECT body FROM rows WHERE kind = 'source'"):
        if any(mark in text for text in store.blocks(body) for mark in marks):
            return None
    quads = pyoxigraph.Store()
    rows = "SELECT graph, body FROM rows WHERE kind IN ('tree', 'evidence') AND shown = ?"
    for graph, body in store.execute(rows, Shown.BY_DEFAULT):
        text = selected(store.unpack(body).decode(), OF_CONCEPTS, set())
        quads.extend(_parsed(nquads(absolute(text, graph))))
    return Index(quads, stamp, Extent(OF_CONCEPTS, False), None)


def _existing(cache: Path, stamp: str, wanted: Extent) -> Index | None:
    for folder, extent in _folders(cache, stamp).items():
        if extent.covers(wanted):
            with suppress(OSError, RuntimeError, sqlite3.Error):
                return _open(folder, stamp, extent)
    return None


def _folders(cache: Path, stamp: str = "*") -> dict[Path, Extent]:
    """The finished indexes of one state or of all, with what they hold."""
    found = {}
    for folder in cache.glob(f"{_name(stamp)}-*"):
        with suppress(OSError, ValueError, TypeError):
            predicates, named, left_out = json.loads((folder / "extent.json").read_bytes())
            found[folder] = Extent(predicates and frozenset(predicates), named, frozenset(left_out))
    return found


def _new(store: Records, stamp: str, wanted: Extent) -> Index:
    cache = store.cache()
    try:
        with task("Waiting for another query's index"):
            lock = _exclusive(cache / "index.lock")
        with closing(lock):
            if index := _existing(cache, stamp, wanted):
                return index
            folder, extent = _build(store, cache, stamp, wanted)
            index = _open(folder, stamp, extent)
            others = _folders(cache, stamp).items()
            useful = {folder, *(other for other, held in others if not extent.covers(held))}
            for other in set(cache.glob("index-*")) - useful:
                _clear_if_unused(other)
            return index
    except (OSError, RuntimeError, sqlite3.Error) as error:
        raise StoreError(f"cannot build the index in {cache}, which is safe to delete: {error}") from None


def _name(stamp: str) -> str:
    return f"index-{stamp}-{pyoxigraph.__version__}"


def _open(folder: Path, stamp: str, extent: Extent) -> Index:
    # An open read of the list of graphs is a shared lock that works on every system.
    lease = sqlite3.connect(
        uri(folder / "graphs.db", "mode=ro"), uri=True, isolation_level=None, check_same_thread=False
    )
    lease.execute("BEGIN")
    lease.execute("SELECT 1 FROM graphs LIMIT 1").fetchall()
    return Index(pyoxigraph.Store.read_only(str(folder / "quads")), stamp, extent, lease)


def _exclusive(path: Path) -> sqlite3.Connection:
    lock = sqlite3.connect(path, isolation_level=None, timeout=0.2)
    while True:
        try:
            lock.execute("BEGIN EXCLUSIVE")
            return lock
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise


def _clear_if_unused(folder: Path) -> None:
    with suppress(OSError, sqlite3.Error), closing(sqlite3.connect(folder / "graphs.db", timeout=0)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                return
        # In one step, so that nobody opens half of it.
        (folder / "quads").rename(folder / "cleared")
    shutil.rmtree(folder, ignore_errors=True)


def _build(store: Records, cache: Path, stamp: str, wanted: Extent) -> tuple[Path, Extent]:
    """Revise or widen an index that is there, or else make one. Returns its folder and what it holds."""
    building, current = cache / "building", _folders(cache, stamp)
    # One that should have answered is damaged.
    damaged = [folder for folder, extent in current.items() if extent.covers(wanted)]
    earlier = {f: e for f, e in _folders(cache).items() if e.named >= wanted.named and f not in damaged}

    def merit(folder: Path) -> tuple[bool, bool, float]:
        """The named graphs are worth carrying over a write, and not worth widening unasked."""
        return folder in current, earlier[folder].named != (folder in current), folder.stat().st_mtime

    # An outline that is most of the whole is not worth a second indexing later.
    [(data, total)] = store.select(
        "SELECT total(lines * (kind IN ('case', 'source'))), total(lines) FROM rows WHERE shown >= ?",
        _least(wanted),
    )
    fresh = wanted._replace(predicates=None) if 2 * data < total else wanted
    for last in [*sorted(earlier, key=merit)[-1:], None]:
        shutil.rmtree(building, ignore_errors=True)
        building.mkdir()
        try:
            if extent := _Builder(store, building, earlier[last] if last else fresh, wanted).build(last):
                break
        except (OSError, RuntimeError, sqlite3.Error, StoreError):
            # The last index may be damaged, but a fresh one owes nothing to it.
            if last is None:
                shutil.rmtree(building, ignore_errors=True)
                raise
    assert extent
    (building / "extent.json").write_text(json.dumps(extent, default=sorted))
    for folder in damaged:
        shutil.rmtree(folder, ignore_errors=True)
    return building.rename(cache / f"{_name(stamp)}-{os.urandom(4).hex()}"), extent


class _Builder:
    """An index keeps a copy of each graph that it holds, to know later which quads to take out."""

    def __init__(self, store: Records, folder: Path, before: Extent, wanted: Extent):
        self.store, self.folder, self.before, self.extent = store, folder, before, before.widened(wanted)
        self.wanted = _graphs(store, _least(self.extent))
        self.seen: set[str] = set()

    def build(self, last: Path | None) -> Extent | None:
        """Make the index from the `last` one or from nothing. None if nothing is the quicker start."""
        if last:
            shutil.copyfile(last / "graphs.db", self.folder / "graphs.db")
        with closing(sqlite3.connect(self.folder / "graphs.db")) as copies:
            copies.execute("CREATE TABLE IF NOT EXISTS graphs (term, digest, shown, kind, body)")
            heads = copies.execute("SELECT rowid, term, digest, shown, kind FROM graphs")
            held = {_Graph(*head): id for id, *head in heads}
            new = [graph for graph in self.wanted if graph not in held]
            gone = [graph for graph in held if graph not in self.wanted]
            if sum(graph.kind == "case" for graph in gone) * _REMOVAL_COST > len(self.wanted):
                return None
            old: set[str] = set()
            # The user's graphs may be too large to hold, so each is compared with its next state in turn.
            successors, revised = {g._replace(digest=b""): g for g in new if g.kind == "source"}, {}
            for graph in gone:
                [(body,)] = copies.execute("DELETE FROM graphs WHERE rowid = ? RETURNING body", [held[graph]])
                if successor := successors.pop(graph._replace(digest=b""), None):
                    revised[successor] = body
                else:
                    old.update(lines_of(self._unpacked(graph, body, self.before.predicates)))
            rows = ((*graph, _body(self.store, self.wanted[graph])) for graph in new)
            copies.executemany("INSERT INTO graphs VALUES (?, ?, ?, ?, ?)", rows)
            copies.commit()

        stale = set(old)
        for graph in new if old else ():
            stale.difference_update(lines_of(self._quads(graph, self.before.predicates)))
        [(total,)] = self.store.select("SELECT sum(lines) FROM rows WHERE shown = ?", Shown.BY_DEFAULT)
        most = int((total or 0) * (1 + self.extent.named) / _REMOVAL_COST)
        for graph, body in revised.items():
            lost = without(self.store.blocks(body), self._blocks(graph))
            stale.update(islice(lines_of(self._selected(graph, lost, self.before.predicates)), most + 1))
        if len(stale) > most:
            return None
        if last:
            pyoxigraph.Store.read_only(str(last / "quads")).backup(self.folder / "quads")
        quads = pyoxigraph.Store(self.folder / "quads")
        predicates, added = self.extent.predicates, self.before.left_out - self.extent.left_out
        kept = (graph for graph in self.wanted if graph in held or graph in revised)
        widened = [graph for graph in kept if self.before.is_selective(graph.kind)] if added else []
        with task("Indexing for queries", len(new) + len(widened)) as advance, _loading(quads) as load:
            for quad in _parsed("\n".join(stale)):
                quads.remove(quad)
            for term in {graph.term for graph in gone} - {graph.term for graph in self.wanted}:
                quads.remove_graph(next(_parsed(f"{term} <a:b> <a:c> .")).subject)  # type: ignore[arg-type]
            load("\n".join([*self._still_held(stale, gone), ""]))
            for graph, body in revised.items():
                gained = without(self._blocks(graph), self.store.blocks(body))
                for text in self._selected(graph, gained, predicates):
                    load(text)
                advance(1)
            new = [graph for graph in new if graph not in revised]
            for graph, chosen in chain(zip(new, repeat(predicates)), zip(widened, repeat(added))):
                for text in self._quads(graph, chosen):
                    load("\n".join([*filterfalse(old.__contains__, lines_of([text])), ""]) if old else text)
                advance(1)
        quads.flush()
        left_out = frozenset() if predicates is None else self.extent.left_out | (self.seen - predicates)
        return self.extent._replace(left_out=left_out)

    def _still_held(self, removed: set[str], gone: Iterable[_Graph]) -> Iterator[str]:
        """Quads that went out with one graph although another has them, perhaps in another spelling."""
        topics = set(map(_topic, removed))
        # A case's triples are its own, unless the user ingested them again as RDF.
        cases_too = any(graph.kind == "source" for graph in gone)
        for graph in self.wanted if topics else ():
            if graph.kind != "case" or cases_too:
                lines = lines_of(self._quads(graph, self.extent.predicates))
                yield from (line for line in lines if _topic(line) in topics)

    def _quads(self, graph: _Graph, predicates: frozenset[str] | None) -> Iterator[str]:
        return self._unpacked(graph, _body(self.store, self.wanted[graph]), predicates)

    def _unpacked(self, graph: _Graph, body: bytes, predicates: frozenset[str] | None) -> Iterator[str]:
        return self._selected(graph, self.store.blocks(body), predicates)

    def _blocks(self, graph: _Graph) -> Iterator[str]:
        return self.store.blocks(_body(self.store, self.wanted[graph]))

    def _selected(
        self, graph: _Graph, texts: Iterable[str], predicates: frozenset[str] | None
    ) -> Iterator[str]:
        """A graph's quads in blocks of text. Of the data, only those with these predicates."""
        for text in texts:
            if predicates is not None and self.before.is_selective(graph.kind):
                text = selected(text, predicates, self.seen)
            if text:
                yield _quads(graph, text, self.extent.named)


@contextmanager
def _loading(quads: pyoxigraph.Store) -> Iterator[Callable[[str], None]]:
    """Gathers N-Quads into batches, which are loaded on other threads."""
    batch: list[str] = []
    size = 0
    running: deque[Future[None]] = deque()

    def load(text: str) -> None:
        nonlocal size
        batch.append(text)
        if (size := size + len(text)) > _BATCH_CHARACTERS:
            running.append(pool.submit(load_quads, quads, "".join(batch)))
            batch.clear()
            size = 0
            if len(running) >= _LOADERS:
                running.popleft().result()

    with ThreadPoolExecutor(_LOADERS) as pool:
        yield load
        if size:
            load_quads(quads, "".join(batch))
        for future in running:
            future.result()


def _least(extent: Extent) -> Shown:
    return Shown.BY_NAME if extent.named else Shown.BY_DEFAULT


def _graphs(store: Records, least: Shown = Shown.BY_NAME) -> dict[_Graph, int]:
    heads = store.execute("SELECT id, graph, digest, shown, kind FROM rows WHERE shown >= ?", least)
    return {_Graph(*head): id for id, *head in heads}


def _body(store: Records, id: int) -> bytes:
    return store.execute("SELECT body FROM rows WHERE id = ?", id).fetchone()[0]


def _quads(graph: _Graph, text: str, named: bool) -> str:
    """The default graph gets its own copy of a triple: a union of graphs would match it once in each."""
    text = absolute(text, graph.term)
    return (nquads(text) if graph.shown == Shown.BY_DEFAULT else "") + (
        nquads(text, graph.term) if named else ""
    )


def _topic(line: str) -> str:
    """The subject and predicate."""
    return line[: line.index(" ", line.index(" ") + 1)]


def _parsed(text: str) -> Iterator[pyoxigraph.Quad]:
    return pyoxigraph.parse(text, RdfFormat.N_QUADS, lenient=True)
