"""The disposable pyoxigraph index that answers queries.

A small knowledge base is loaded into memory. A large one gets a folder in the cache for each of its
states, made from the last by applying the difference, and never written once it has its name. Cases'
facts and the named graphs are most of its cost, so each is left out until a query needs it.
"""

from __future__ import annotations

import os
import shutil
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pyoxigraph
from pyoxigraph import RdfFormat

from sortal.errors import StoreError
from sortal.kb.outline import outline
from sortal.kb.store.connections import uri
from sortal.kb.store.database import Shown
from sortal.kb.store.records import Records
from sortal.kb.terms import absolute, nquads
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


class Extent(NamedTuple):
    """What an index holds besides the outline of the default graph."""

    facts: bool
    named: bool

    def covers(self, other: Extent) -> bool:
        return self.facts >= other.facts and self.named >= other.named

    def __str__(self) -> str:
        return f"{'whole' if self.facts else 'outline'}-{'named' if self.named else 'default'}"


_EXTENTS = [Extent(facts, named) for facts in (True, False) for named in (True, False)]


class Index:
    """One state of a knowledge base. Its folder is not cleared out while this object lives."""

    def __init__(self, quads: pyoxigraph.Store, stamp: str, extent: Extent, lease: sqlite3.Connection | None):
        self.quads, self.stamp, self.extent, self._lease = quads, stamp, extent, lease

    def __del__(self) -> None:
        if self._lease:
            self._lease.close()


def open_index(store: Records, named: bool = False, needs_facts: Callable[[], bool] = lambda: True) -> Index:
    """The index of the present state. `needs_facts` is asked only if none that has them is at hand."""
    with store.reading():
        stamp, index, whole = store.meta("stamp"), store.index, Extent(True, named)
        if index and index.stamp == stamp and index.extent.covers(whole):
            return index
        found = _in_memory(store, stamp) or _existing(store.cache(), stamp, whole)
        if not found:
            wanted = Extent(needs_facts(), named)
            if index and index.stamp == stamp and index.extent.covers(wanted):
                return index
            index = store.index = None
            found = _existing(store.cache(), stamp, wanted) or _new(store, stamp, wanted)
        store.index = found
        return found


def _in_memory(store: Records, stamp: str) -> Index | None:
    lines = 0
    for (more,) in store.execute("SELECT lines FROM rows WHERE shown"):
        if (lines := lines + more) > MOST_IN_MEMORY:
            return None
    quads = pyoxigraph.Store()
    graphs = _graphs(store)
    texts = (_quads(graph, store.unpack(_body(store, id)), _EXTENTS[0]) for graph, id in graphs.items())
    quads.bulk_extend(_parsed("".join(texts)))
    # Left from when it was larger.
    for folder in store.cache_path.glob("index-*"):
        _clear_if_unused(folder)
    return Index(quads, stamp, _EXTENTS[0], None)


def _existing(cache: Path, stamp: str, wanted: Extent) -> Index | None:
    for extent in _EXTENTS:
        if extent.covers(wanted):
            with suppress(OSError, RuntimeError, sqlite3.Error):
                return _open(cache, stamp, extent)
    return None


def _new(store: Records, stamp: str, wanted: Extent) -> Index:
    cache = store.cache()
    try:
        with task("Waiting for another query's index"):
            lock = _exclusive(cache / "index.lock")
        with closing(lock):
            if index := _existing(cache, stamp, wanted):
                return index
            index = _open(cache, stamp, _build(store, cache, stamp, wanted))
            useful = {
                cache / _name(stamp, e) for e in _EXTENTS if e == index.extent or not index.extent.covers(e)
            }
            for other in set(cache.glob("index-*")) - useful:
                _clear_if_unused(other)
            return index
    except (OSError, RuntimeError, sqlite3.Error) as error:
        raise StoreError(f"cannot build the index in {cache}, which is safe to delete: {error}") from None


def _name(stamp: str, extent: Extent) -> str:
    return f"index-{stamp}-{pyoxigraph.__version__}-{extent}"


def _open(cache: Path, stamp: str, extent: Extent) -> Index:
    folder = cache / _name(stamp, extent)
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


def _build(store: Records, cache: Path, stamp: str, wanted: Extent) -> Extent:
    """Revise the widest index that will do, or else make one. Returns what it holds."""
    building = cache / "building"
    earlier = [
        (extent, max(folders, key=lambda folder: folder.stat().st_mtime))
        for extent in _EXTENTS
        if extent.covers(wanted)
        and (folders := set(cache.glob(_name("*", extent))) - {cache / _name(stamp, extent)})
    ]
    # An outline that is most of the whole is not worth a second indexing later.
    [(cases, total)] = store.select(
        "SELECT total(lines * (kind = 'case')), total(lines) FROM rows WHERE shown >= ?", _least(wanted)
    )
    fresh = wanted._replace(facts=wanted.facts or 2 * cases < total)
    for extent, last in [*earlier[:1], (fresh, None)]:
        shutil.rmtree(building, ignore_errors=True)
        building.mkdir()
        try:
            if _Builder(store, building, extent).build(last):
                break
        except (OSError, RuntimeError, sqlite3.Error, StoreError):
            # The last index may be damaged, but a fresh one owes nothing to it.
            if last is None:
                shutil.rmtree(building, ignore_errors=True)
                raise
    shutil.rmtree(folder := cache / _name(stamp, extent), ignore_errors=True)
    building.rename(folder)
    return extent


class _Builder:
    """An index keeps a copy of each graph that it holds, to know later which quads to take out."""

    def __init__(self, store: Records, folder: Path, extent: Extent):
        self.store, self.folder, self.extent = store, folder, extent
        self.wanted = _graphs(store, _least(extent))

    def build(self, last: Path | None) -> bool:
        """Make the index from the `last` one or from nothing. False if nothing is the quicker start."""
        if last:
            shutil.copyfile(last / "graphs.db", self.folder / "graphs.db")
        with closing(sqlite3.connect(self.folder / "graphs.db")) as copies:
            copies.execute("CREATE TABLE IF NOT EXISTS graphs (term, digest, shown, kind, body)")
            heads = copies.execute("SELECT rowid, term, digest, shown, kind FROM graphs")
            held = {_Graph(*head): id for id, *head in heads}
            new = [graph for graph in self.wanted if graph not in held]
            gone = [graph for graph in held if graph not in self.wanted]
            if sum(graph.kind == "case" for graph in gone) * _REMOVAL_COST > len(self.wanted):
                return False
            old: set[str] = set()
            for graph in gone:
                [(body,)] = copies.execute("DELETE FROM graphs WHERE rowid = ? RETURNING body", [held[graph]])
                old.update(_lines(_quads(graph, self.store.unpack(body), self.extent)))
            rows = ((*graph, _body(self.store, self.wanted[graph])) for graph in new)
            copies.executemany("INSERT INTO graphs VALUES (?, ?, ?, ?, ?)", rows)
            copies.commit()

        stale = set(old)
        for graph in new if old else ():
            stale.difference_update(_lines(self._quads(graph)))
        [(total,)] = self.store.select("SELECT sum(lines) FROM rows WHERE shown = ?", Shown.BY_DEFAULT)
        if len(stale) * _REMOVAL_COST > (total or 0) * (1 + self.extent.named):
            return False
        if last:
            pyoxigraph.Store.read_only(str(last / "quads")).backup(self.folder / "quads")
        quads = pyoxigraph.Store(self.folder / "quads")
        with task("Indexing for queries", len(new)) as advance, _loading(quads) as load:
            for quad in _parsed("\n".join(stale)):
                quads.remove(quad)
            for term in {graph.term for graph in gone} - {graph.term for graph in self.wanted}:
                quads.remove_graph(next(_parsed(f"{term} <a:b> <a:c> .")).subject)  # type: ignore[arg-type]
            load("\n".join([*self._still_held(stale, gone), ""]))
            for graph in new:
                text = self._quads(graph)
                load("\n".join([*(line for line in _lines(text) if line not in old), ""]) if old else text)
                advance(1)
        quads.flush()
        return True

    def _still_held(self, removed: set[str], gone: Iterable[_Graph]) -> Iterator[str]:
        """Quads that went out with one graph although another has them, perhaps in another spelling."""
        topics = set(map(_topic, removed))
        # A case's triples are its own, unless the user ingested them again as RDF.
        cases_too = any(graph.kind == "source" for graph in gone)
        for graph in self.wanted if topics else ():
            if graph.kind != "case" or cases_too:
                yield from (line for line in _lines(self._quads(graph)) if _topic(line) in topics)

    def _quads(self, graph: _Graph) -> str:
        return _quads(graph, self.store.unpack(_body(self.store, self.wanted[graph])), self.extent)


@contextmanager
def _loading(quads: pyoxigraph.Store) -> Iterator[Callable[[str], None]]:
    """Gathers N-Quads into batches, which are loaded on other threads."""
    batch: list[str] = []
    size = 0
    running: deque[Future[None]] = deque()

    def load_batch(text: str) -> None:
        # The quicker way gives blank nodes new labels each time.
        if "_:" in text:
            quads.bulk_extend(_parsed(text))
        else:
            quads.bulk_load(text, RdfFormat.N_QUADS, lenient=True)

    def load(text: str) -> None:
        nonlocal size
        batch.append(text)
        if (size := size + len(text)) > _BATCH_CHARACTERS:
            running.append(pool.submit(load_batch, "".join(batch)))
            batch.clear()
            size = 0
            if len(running) >= _LOADERS:
                running.popleft().result()

    with ThreadPoolExecutor(_LOADERS) as pool:
        yield load
        if size:
            load_batch("".join(batch))
        for future in running:
            future.result()


def _least(extent: Extent) -> Shown:
    return Shown.BY_NAME if extent.named else Shown.BY_DEFAULT


def _graphs(store: Records, least: Shown = Shown.BY_NAME) -> dict[_Graph, int]:
    heads = store.execute("SELECT id, graph, digest, shown, kind FROM rows WHERE shown >= ?", least)
    return {_Graph(*head): id for id, *head in heads}


def _body(store: Records, id: int) -> bytes:
    return store.execute("SELECT body FROM rows WHERE id = ?", id).fetchone()[0]


def _quads(graph: _Graph, body: bytes, extent: Extent) -> str:
    """The default graph gets its own copy of a triple: a union of graphs would match it once in each."""
    text = body.decode()
    text = absolute(text if extent.facts or graph.kind != "case" else outline(text), graph.term)
    return (nquads(text) if graph.shown == Shown.BY_DEFAULT else "") + (
        nquads(text, graph.term) if extent.named else ""
    )


def _lines(text: str) -> list[str]:
    return text.split("\n")[:-1]


def _topic(line: str) -> str:
    """The subject and predicate."""
    return line[: line.index(" ", line.index(" ") + 1)]


def _parsed(text: str) -> Iterator[pyoxigraph.Quad]:
    return pyoxigraph.parse(text, RdfFormat.N_QUADS, lenient=True)
