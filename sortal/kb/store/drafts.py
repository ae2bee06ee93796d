"""A collection's RDF while a command changes it.

Encoding a large graph takes long, so the cache keeps it encoded.
"""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any

import numpy as np

from sortal.errors import SortalError
from sortal.kb.encoded import Dictionary, Encoder, Quads
from sortal.kb.encoded.arrays import Array, mask, reached
from sortal.kb.encoded.quads import PART, term_of, terms_within
from sortal.kb.files import replacing
from sortal.kb.ontology.data import INSTANCE_OF
from sortal.kb.store.database import Row, Shown
from sortal.kb.store.records import Records
from sortal.kb.store.sources import source_blocks
from sortal.kb.terms import DEFAULT_COLLECTION, OWL, RDF, bare

# Fewer quads than this are encoded in a moment.
_FEWEST_CACHED = 50_000
# This sorts after every line.
_END = b"\xff"
_SIDES: Any = "left", "right"


class Draft:
    """The `stored` quads, those of them that are `kept`, and the `added` ones, all with the same terms.

    `is_case` tells the names of the stored cases.
    """

    def __init__(self, stored: Quads | None = None, is_case: Callable[[str], object] = bool):
        self.stored = Quads.of(()) if stored is None else stored
        self.kept = np.ones(len(self.stored), bool)
        self.added = self.stored.where(slice(0)).digested()
        self.is_case = is_case
        self._overlap: tuple[Array, Array] | None = None

    @property
    def terms(self) -> Dictionary:
        return self.stored.terms

    def having(self, names: Iterable[str]) -> Array:
        """The mask of some IRIs and blank nodes."""
        return self.terms.having(map(term_of, names))

    def names(self, terms: Array) -> Iterator[str]:
        """The reverse. The default graph's name is empty."""
        return (term and bare(term) for term in map(bytes.decode, self.terms.spelled(np.flatnonzero(terms))))

    def adopt(self, quads: Quads) -> Quads:
        """Some quads with the draft's terms. That may give the terms other numbers."""
        if quads.terms is not self.terms:
            terms, own, theirs = self.terms.merged(quads.terms)
            self.stored, self.added = self.stored.over(terms, own), self.added.over(terms, own)
            quads = quads.over(terms, theirs)
        return quads

    def add(self, quads: Quads) -> None:
        quads = self.adopt(quads)
        self.added += quads
        self._overlap = None

    def only(self, is_wanted: Callable[[Quads], Array]) -> None:
        """Leave out all other quads, stored or added."""
        self.added, self._overlap = self.added.where(is_wanted(self.added)), None
        self.kept &= is_wanted(self.stored)

    def earlier(self) -> Quads:
        return self.stored.where(self.kept)

    def quads(self) -> Quads:
        """All that there are now, the added ones first."""
        return self.added + self.stored.where(self.kept & ~self._shared()[0])

    def dropped(self) -> Quads:
        return self.stored.where(~self.kept & ~self._shared()[0])

    def new(self) -> Quads:
        return self.added.where(~self._shared()[1])

    def _shared(self) -> tuple[Array, Array]:
        """The stored rows that were added again, and those added rows."""
        self._overlap = self._overlap or self.stored.overlap(self.added)
        return self._overlap

    def forget(self, cases: Array) -> None:
        """Drop what was said of some terms, and of what only they lead to if that is blank or comes anew."""
        if not (self.kept & cases[self.stored.subjects]).any():
            return
        links = self.stored.where(self.kept & (self.terms.blanks | self.added.used(0))[self.stored.objects])
        parts = reached(cases, links.subjects, links.objects)
        links = links.where(~cases[links.objects])
        parts &= ~reached(links.used(0) & ~parts, links.subjects, links.objects)
        self.kept &= ~parts[self.stored.subjects]

    def erase(self, cases: Array, staying: Array) -> None:
        """Drop every triple about some cases or their parts, or to them. `staying` are the other cases."""
        quads = self.earlier()
        is_same = quads.using(bare(OWL.sameAs))
        same = quads.rows[::2, is_same]
        same = np.concatenate([same, same[::-1]], axis=1)
        cases = reached(cases, *same[:, ~staying[same[1]]])
        # A class is no part of its instance, even of its only one.
        is_typing = quads.using(bare(RDF.type), bare(INSTANCE_OF))
        sources, targets = quads.rows[::2, ~(is_same | is_typing | self.terms.literals[quads.objects])]
        parts = reached(cases, sources[~staying[targets]], targets[~staying[targets]])
        # What others lead to is not theirs alone, and nor is anything with a name that links to another case.
        shared = mask(len(parts), sources[staying[targets]]) & ~cases & ~self.terms.blanks
        others = mask(len(parts), sources) & ~parts | shared
        gone = parts & ~reached(others, sources[~cases[targets]], targets[~cases[targets]])
        nested, names = self.terms.starting(b"<<"), set(self.terms.spelled(np.flatnonzero(cases)))
        for id in range(nested.start, nested.stop):
            cases[id] = not names.isdisjoint(terms_within(self.terms[id]))
        self.kept &= ~(gone[self.stored.subjects] | cases[self.stored.objects])


def open_draft(store: Records, collection: str) -> Draft:
    statement = "SELECT 1 FROM rows WHERE (kind, scope, key) = ('case', ?, ?)"
    return Draft(stored_quads(store, collection), lambda name: store.select(statement, collection, name))


def stored_quads(store: Records, collection: str) -> Quads:
    """A collection's RDF, `ordered`."""
    with store.reading():
        with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return _read(store.cache_path / _cache_name(store, collection))
        encoder = Encoder()
        for graph, text in source_blocks(store, collection):
            encoder.add_lines(text, graph)
    return encoder.finish().ordered()


def save(store: Records, collection: str, draft: Draft) -> None:
    """Store the graphs that a draft has changed."""
    new, lost = draft.new().ordered(), draft.dropped()
    scope = () if collection == DEFAULT_COLLECTION else ("collection", collection)
    ids = np.flatnonzero(new.used(3) | lost.used(3))
    spans = [
        map(slice, *(np.searchsorted(some.graphs, ids, side) for side in _SIDES)) for some in (new, lost)
    ]
    for graph, added, dropped in zip(map(bytes.decode, draft.terms.spelled(ids)), *spans, strict=True):
        found = store.select(
            "SELECT body FROM rows WHERE (kind, scope, key) = ('source', ?, ?)", collection, graph
        )
        blocks = (text.encode() for (body,) in found for text in store.blocks(body))
        row = Row("source", collection, graph, graph or store.iris.mint(*scope, "data"), Shown.BY_DEFAULT)
        store.put_blocks(row, _patched(blocks, new.where(added).lines(), lost.where(dropped).lines()))
    _cache(store, collection, draft)


def _patched(blocks: Iterable[bytes], added: Iterator[bytes], dropped: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks of sorted lines, with some more and some fewer. Those are sorted too."""
    next_added, next_dropped = next(added, _END), next(dropped, _END)
    for block in blocks:
        last = block[block.rfind(b"\n", 0, -1) + 1 : -1]
        if min(next_added, next_dropped) <= last:
            lines, gone = block.split(b"\n")[:-1], set()
            while next_dropped <= last:
                gone.add(next_dropped)
                next_dropped = next(dropped, _END)
            while next_added <= last:
                lines.append(next_added)
                next_added = next(added, _END)
            block = b"\n".join([*sorted(filterfalse(gone.__contains__, lines)), b""])
        yield block
    rest = chain([next_added], added) if next_added != _END else added
    while lines := list(islice(rest, PART)):
        yield b"\n".join([*lines, b""])


def _cache_name(store: Records, collection: str) -> str:
    """Named after the content, so that no other state of the file can take it for its own."""
    content = blake2b(digest_size=12)
    statement = "SELECT key, digest FROM rows WHERE (kind, scope) = ('source', ?) ORDER BY key"
    for graph, digest in store.execute(statement, collection):
        content.update(graph.encode() + digest)
    return f"quads-{blake2b(collection.encode(), digest_size=6).hexdigest()}-{content.hexdigest()}.zip"


def clear_cache(store: Records, collection: str) -> str:
    """Delete the copies of a collection's earlier states. Returns the name for the present one."""
    name = _cache_name(store, collection)
    for other in store.cache_path.glob(f"{name.rpartition('-')[0]}-*"):
        if other.name != name:
            with suppress(OSError):
                other.unlink()
    return name


def _cache(store: Records, collection: str, draft: Draft) -> None:
    name = clear_cache(store, collection)
    if len(draft.added) + draft.kept.sum() < _FEWEST_CACHED or (store.cache_path / name).exists():
        return
    quads = draft.quads().ordered().trimmed().digested()
    parts = {
        "text": quads.terms.text,
        "starts": quads.terms.starts,
        "rows": quads.rows,
        "hashes": quads.hashes,
    }
    # A full disk should not undo the command for the sake of a cache.
    with (
        suppress(SortalError),
        replacing(store.cache() / name) as path,
        zipfile.ZipFile(path, "w") as archive,
    ):
        for key, part in parts.items():
            archive.writestr(key, part if isinstance(part, bytes) else np.ravel(part).view(np.uint8).data)


def _read(path: Path) -> Quads:
    with zipfile.ZipFile(path) as archive:
        terms = Dictionary(archive.read("text"), np.frombuffer(archive.read("starts"), np.int64))
        rows = np.frombuffer(archive.read("rows"), np.int32).reshape(4, -1)
        return Quads(terms, rows, np.frombuffer(archive.read("hashes"), "<u8"))
