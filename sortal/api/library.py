"""A stored collection as a case library: MAC reads an index on disk, and FAC only the cases that it calls."""

import json
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case, in_batches
from sortal.kb.store import Store
from sortal.kb.store.arrays import Arrays, cached, discard
from sortal.progress import tracked
from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.macfac import Index
from sortal.reasoners.macfac.library import Content, Reminding, Shelf, remindings, sees_structure
from sortal.scheme import Scheme

# A large collection's index stays, with a second one for what was written since, until that is this share.
MOST_STALE = 0.1
LEAST_KEPT = 5000


class StoredLibrary:
    """Use it inside `store.reading()`. `scheme` is the collection's as it is now."""

    def __init__(self, store: Store, collection: str, scheme: Scheme, content: Content):
        self.store, self.collection, self.content = store, collection, content
        self._structure, self._encoder = sees_structure(content), Encoder(scheme)
        self._topic, self._stamp = ("mac", collection, content), store.cases_stamp(collection)

    def retrieve(self, name: str, top: int) -> list[Reminding]:
        probe, folder = self.store.case(name, self.collection), self.store.cache()
        head, digests, *whole = cached(folder, self._topic, None, self._whole)
        stamp, saved = json.loads(head.tobytes())
        scheme, shelves = Scheme.from_json(saved), [self._shelf(whole)]
        if stamp != self._stamp:
            since = partial(self._since, shelves[0].names, digests, scheme)
            found = cached(folder, (*self._topic, "since"), (stamp, self._stamp), since)
            if not found:
                discard(folder, self._topic)
                return self.retrieve(name, top)
            shelves[0].void.update(found[0].tolist())
            shelves.append(self._shelf(found[1:]))
        cue, probes = Encoder(scheme).encode([probe]), self._encoder.encode([probe])
        return remindings(shelves, cue, probes, top, self.content, exclude=[name])

    def _whole(self) -> Arrays:
        digests, scheme = dict(sorted(self._digests().items())), self._encoder.scheme
        head = np.frombuffer(json.dumps([self._stamp, scheme.to_json()]).encode(), np.uint8)
        stored = self.store.lazy_cases(self.collection)
        cases = tracked("Indexing cases", in_batches(map(stored.__getitem__, digests)), len(digests))
        return [
            head,
            np.array(list(digests.values()), np.uint64),
            *self._indexed(list(digests), cases, scheme),
        ]

    def _since(self, names: Iterable[str], digests: NDArray[Any], scheme: Scheme) -> Arrays:
        """The rows that are void, and an index of what is new; nothing, if it is time to index all anew."""
        now, then = self._digests(), dict(zip(names, digests.tolist(), strict=True))
        void = [row for row, (name, digest) in enumerate(then.items()) if now.get(name) != digest]
        fresh = sorted(name for name, digest in now.items() if then.get(name) != digest)
        if len(then) < LEAST_KEPT or len(fresh) + len(void) > MOST_STALE * len(then):
            return []
        return [
            np.array(void, np.int64),
            *self._indexed(fresh, self.store.cases(self.collection, fresh), scheme),
        ]

    def _digests(self) -> dict[str, int]:
        return {name: int.from_bytes(d[:8]) for name, d in self.store.case_digests(self.collection).items()}

    def _indexed(self, names: list[str], cases: Iterable[Case], scheme: Scheme) -> Arrays:
        encoder = Encoder(scheme)
        chunks = encoder.chunks(cases) if names else [encoder.encode([])]
        return [np.frombuffer(json.dumps(names).encode(), np.uint8), *Index.of(chunks, self._structure)]

    def _shelf(self, arrays: Arrays) -> Shelf:
        names = json.loads(arrays[0].tobytes())

        def fetch(rows: NDArray[np.int64]) -> CaseArrays:
            return self._encoder.encode(self.store.cases(self.collection, [names[row] for row in rows]))

        return Shelf(names, Index(*arrays[1:]), set(), fetch)
