"""Faults in a knowledge base that no command of sortal's would make: damage, or edits from outside."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from hashlib import blake2b

from sortal.cases import Expression
from sortal.errors import StoreError
from sortal.kb.store import Store
from sortal.progress import task


def file_faults(store: Store) -> Iterator[str]:
    """SQLite's own check, then each row against the digest that it was written with."""
    try:
        yield from (fault for (fault,) in store.select("PRAGMA integrity_check") if fault != "ok")
        [(total,)] = store.select("SELECT count(*) FROM rows")
        with task("Checking the file", total) as advance:
            for kind, key, digest, body in store.execute("SELECT kind, key, digest, body FROM rows"):
                try:
                    if blake2b(store.unpack(body), digest_size=len(digest)).digest() != digest:
                        yield f"the {kind} {key!r} is not as it was written"
                except (StoreError, TypeError, ValueError):
                    yield f"the {kind} {key!r} is damaged"
                advance(1)
    except sqlite3.DatabaseError as error:
        yield f"it is damaged or cut short: {error}"


def arity_faults(store: Store) -> Iterator[str]:
    arities = {name: predicate.arity for name, predicate in store.vocabulary().items()}
    for collection in store.collections():
        for case in store.cases(collection):
            waiting = list(case.facts)
            for fact in waiting:
                name, given = fact[0], len(fact) - 1
                if name not in arities:
                    yield f"case {case.name!r} uses {name!r}, which is not declared"
                elif arities[name] not in (None, given):
                    yield f"in case {case.name!r}, {name!r} has arity {arities[name]} but is given {given}"
                if Expression in map(type, fact):
                    waiting += [term for term in fact if type(term) is Expression]
