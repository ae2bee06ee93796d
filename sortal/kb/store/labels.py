"""The words to show for names. A large graph has millions, of which most commands look at a few."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, MutableMapping
from itertools import chain
from typing import Any
from zlib import crc32

from sortal.errors import StoreError
from sortal.kb.store import packing
from sortal.kb.store.records import Records

# The labels are spread over records of about this many, by a hash of their names.
IN_A_RECORD = 4000
RECORDS = "FROM rows WHERE (kind, scope) = ('record', '') AND key BETWEEN 'labels' AND 'labels/:'"


class Labels(MutableMapping[str, str]):
    """Each part stays packed until one of its labels is asked for."""

    def __init__(self, packed: list[bytes]):
        # A part that was changed has no packed form.
        self._packed: list[bytes | None] = list(packed)
        self._open: dict[int, dict[str, str]] = {}

    def __getitem__(self, name: str) -> str:
        return self._part(self._place(name))[name]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._part(self._place(name))

    def __setitem__(self, name: str, label: str) -> None:
        if (part := self._part(place := self._place(name))).get(name) != label:
            part[name], self._packed[place] = label, None

    def __delitem__(self, name: str) -> None:
        del self._part(place := self._place(name))[name]
        self._packed[place] = None

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self._part, range(len(self._packed))))

    def __len__(self) -> int:
        return sum(len(self._part(place)) for place in range(len(self._packed)))

    def __bool__(self) -> bool:
        return any(map(self._part, range(len(self._packed))))

    def __copy__(self) -> Labels:
        return Labels(self.packed())

    def update(self, other: Any = (), /, **more: str) -> None:
        super().update(other, **more)
        if sum(map(len, self._open.values())) > 2 * IN_A_RECORD:
            self.packed()
            self._open.clear()

    def packed(self) -> list[bytes]:
        """The parts, made more if they have grown too large."""
        if any(len(part) > 2 * IN_A_RECORD for part in self._open.values()):
            parts = list(map(self._part, range(len(self._packed))))
            count = max(len(parts), 2 * sum(map(len, parts)) // IN_A_RECORD)
            self._packed, self._open = [None] * count, {place: {} for place in range(count)}
            while parts:
                for name, label in parts.pop().items():
                    self._open[self._place(name)][name] = label
        parts_packed = [body or _pack(self._open[place]) for place, body in enumerate(self._packed)]
        self._packed = list(parts_packed)
        return parts_packed

    def _place(self, name: str) -> int:
        return crc32(name.encode(errors="replace")) % len(self._packed)

    def _part(self, place: int) -> dict[str, str]:
        if place not in self._open:
            try:
                self._open[place] = json.loads(packing.unpack(self._packed[place] or b""))
            except (packing.PackingError, TypeError, ValueError) as error:
                raise StoreError(f"the labels in the knowledge base are damaged: {error}") from None
        return self._open[place]


def read_labels(store: Records) -> Labels:
    bodies = dict(store.select(f"SELECT key, body {RECORDS}"))
    return Labels([bodies.get(_record(place), b"") for place in range(len(bodies))] or [_pack({})])


def put_labels(store: Records, labels: Mapping[str, str]) -> None:
    if not isinstance(labels, Labels):
        given, labels = labels, Labels([_pack({})])
        labels.update(given)
    stored = dict(store.select(f"SELECT key, body {RECORDS}"))
    for place, body in enumerate(labels.packed()):
        if stored.pop(_record(place), None) != body:
            store.put_record(_record(place), store.unpack(body))
    for record in stored:
        store.delete_record(record)


def _record(place: int) -> str:
    return f"labels/{place}" if place else "labels"


def _pack(labels: dict[str, str]) -> bytes:
    return packing.pack(json.dumps(labels, sort_keys=True).encode())
