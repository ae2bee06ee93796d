"""A superseded revision, kept as its differences from the next, so that it costs what changed.

It has one row for each kind of part. That names the next revision, and has an edit for each part that
differs there: null if this revision has no such part, its whole text, or the lines to take out and to add.
The row is JSON. It is written with a line for each edit, and may also be read from a single unended line.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import TypeAlias

from sortal.kb.store.database import Database, Row, digest
from sortal.kb.store.packing import lines_of, pack, unpack

KIND = "delta"
_BODY = "SELECT body FROM rows WHERE (kind, scope, key) = (?, ?, ?)"
# These are large, and the order of their lines means nothing.
_EDITED_BY_LINE = "tree", "members"

Edit: TypeAlias = str | list[list[str]] | None


def parts(
    store: Database, kind: str, scope: str, keys: Collection[str] | None = None
) -> Iterator[tuple[str, str]]:
    """The key and text of a revision's parts of one kind: all, or those with these keys."""
    if keys is not None and not keys:
        return
    # Everything stays packed until its turn comes, since a million members are much text.
    edits: dict[str, list[bytes]] = defaultdict(list)
    with store.reading():
        while found := store.select(_BODY, KIND, scope, kind):
            scope, later = _read_delta(store, found[0][0])
            for key, edit in later:
                if keys is None or key in keys:
                    edits[key].append(pack(edit.encode()))
        if keys is None:
            bodies = dict(store.bodies(kind, scope))
        else:
            bodies = {key: body for key in keys for (body,) in store.select(_BODY, kind, scope, key)}
    for key in bodies | edits:
        text = store.unpack(bodies[key]).decode() if key in bodies else None
        # A part stays a set of lines along the chain, so that a step costs no more than its edits.
        lines = None
        for packed in reversed(edits.get(key, ())):
            if isinstance(edit := json.loads(unpack(packed)), list):
                lines = _lines(text or "") if lines is None else lines
                for line in edit[0]:
                    del lines[line]
                lines.update(dict.fromkeys(edit[1]))
            else:
                text, lines = edit, None
        if text is not None:
            yield key, text if lines is None else "\n".join([*lines, ""])


def _read_delta(store: Database, body: bytes) -> tuple[str, Iterator[tuple[str, str]]]:
    """The next revision, and each key with its edit as JSON."""
    lines = lines_of(store.blocks(body))
    if (head := next(lines, None)) is None:
        whole = json.loads(store.unpack(body))
        return whole["next"], ((key, json.dumps(edit)) for key, edit in whole["edits"].items())
    entries = (line.removeprefix(",") for line in lines if line != "}}")
    keyed = ((*json.JSONDecoder().raw_decode(entry), entry) for entry in entries)
    return json.loads(head + "}}")["next"], ((key, entry[end + 1 :]) for key, end, entry in keyed)


class Succession:
    """Writes the parts of a new revision, and leaves the last one only what differs."""

    def __init__(self, store: Database, last: str | None, scope: str, kinds: Iterable[str]):
        self._store, self._last, self._scope = store, last, scope
        self._edits: dict[str, list[bytes]] = {kind: [] for kind in kinds}
        heads = f"SELECT kind, key, digest FROM rows WHERE kind IN {tuple(self._edits)} AND scope = ?"
        self._before = {(kind, key): found for kind, key, found in store.select(heads, last)}

    def put(self, row: Row, text: str) -> None:
        body, before = text.encode(), self._before.pop((row.kind, row.key), None)
        if before == digest(body):
            statement = "UPDATE rows SET scope = ?, shown = ? WHERE (kind, scope, key) = (?, ?, ?)"
            self._store.execute(statement, row.scope, row.shown, row.kind, self._last, row.key)
            return
        edit: Edit = None if before is None else self._take(row.kind, row.key)
        if isinstance(edit, str) and row.kind in _EDITED_BY_LINE:
            old, new = _lines(edit), _lines(text)
            changes = [[line for line in new if line not in old], [line for line in old if line not in new]]
            edit = changes if sum(map(len, changes)) < len(old) else edit
        self._note(row.kind, row.key, edit)
        self._store.put(row, body)

    def finish(self) -> None:
        for kind, key in self._before:
            self._note(kind, key, self._take(kind, key))
        for kind, edits in self._edits.items() if self._last else ():
            lines = (b"," * bool(number) + unpack(edit) + b"\n" for number, edit in enumerate(edits))
            head = f'{{"next": {json.dumps(self._scope)}, "edits": {{\n'.encode()
            self._store.put_blocks(Row(KIND, str(self._last), kind), chain([head], lines, [b"}}\n"]))

    def _note(self, kind: str, key: str, edit: Edit) -> None:
        if self._last:
            self._edits[kind].append(pack(f"{json.dumps(key)}:{json.dumps(edit)}".encode()))

    def _take(self, kind: str, key: str) -> str:
        body = self._store.get(kind, str(self._last), key) or b""
        self._store.delete(kind, str(self._last), key)
        return body.decode()


def _lines(text: str) -> dict[str, None]:
    return dict.fromkeys(text.split("\n")[:-1])
