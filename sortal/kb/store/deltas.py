"""A superseded revision, kept as its differences from the next, so that it costs what changed.

It has one row for each kind of part. That names the next revision, and has an edit for each part that
differs there: null if this revision has no such part, its whole text, or the lines to take out and to add.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from typing import TypeAlias

from sortal.kb.store.database import Database, Row, digest

KIND = "delta"
# These are large, and the order of their lines means nothing.
_EDITED_BY_LINE = "tree", "members"

Edit: TypeAlias = str | list[list[str]] | None


def parts(store: Database, kind: str, scope: str, keys: Collection[str] | None = None) -> dict[str, str]:
    """The text of a revision's parts of one kind, by key: all, or those with these keys."""
    if keys is not None and not keys:
        return {}
    with store.reading():
        chain: list[dict[str, Edit]] = []
        while found := store.get(KIND, scope, kind):
            delta = json.loads(found)
            scope, edits = delta["next"], delta["edits"]
            chain.append(edits if keys is None else {key: edits[key] for key in keys if key in edits})
        if keys is None:
            texts = dict(store.texts(kind, scope))
        else:
            texts = {key: body.decode() for key in keys if (body := store.get(kind, scope, key)) is not None}
    # Parts stay as sets of lines along the chain, so that a step costs no more than its edits.
    edited: dict[str, dict[str, None]] = {}
    for edits in reversed(chain):
        for key, edit in edits.items():
            if isinstance(edit, list):
                lines = edited[key] = edited[key] if key in edited else _lines(texts[key])
                for line in edit[0]:
                    del lines[line]
                lines.update(dict.fromkeys(edit[1]))
                continue
            edited.pop(key, None)
            if edit is None:
                del texts[key]
            else:
                texts[key] = edit
    return texts | {key: "\n".join([*lines, ""]) for key, lines in edited.items()}


class Succession:
    """Writes the parts of a new revision, and leaves the last one only what differs."""

    def __init__(self, store: Database, last: str | None, scope: str, kinds: Iterable[str]):
        self._store, self._last, self._scope = store, last, scope
        self._edits: dict[str, dict[str, Edit]] = {kind: {} for kind in kinds}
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
        self._edits[row.kind][row.key] = edit
        self._store.put(row, body)

    def finish(self) -> None:
        for kind, key in self._before:
            self._edits[kind][key] = self._take(kind, key)
        for kind, edits in self._edits.items() if self._last else ():
            delta = {"next": self._scope, "edits": edits}
            self._store.put(Row(KIND, str(self._last), kind), json.dumps(delta).encode())

    def _take(self, kind: str, key: str) -> str:
        body = self._store.get(kind, str(self._last), key) or b""
        self._store.delete(kind, str(self._last), key)
        return body.decode()


def _lines(text: str) -> dict[str, None]:
    return dict.fromkeys(text.split("\n")[:-1])
