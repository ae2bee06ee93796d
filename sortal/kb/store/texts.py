"""The sentences and terms of each collection, and the models that were learned from them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import islice

from sortal.kb.store.records import Records

SENTENCES_IN_A_RECORD = 20_000


def collections(store: Records) -> list[str]:
    """Those that have sentences."""
    parts = (name.removeprefix("collection/").rsplit("/", 2) for name in store.record_names("collection/"))
    return sorted({part[0] for part in parts if part[1:-1] == ["text"]})


def language(store: Records, collection: str) -> str:
    return store.json(f"collection/{collection}/language", "en")


def put_language(store: Records, collection: str, language: str) -> None:
    store.put_record(f"collection/{collection}/language", language)


def terms(store: Records, collection: str) -> list[str]:
    return store.json(f"collection/{collection}/terms", [])


def put_terms(store: Records, collection: str, terms: Iterable[str]) -> None:
    store.put_record(f"collection/{collection}/terms", sorted(terms))


def sentences(store: Records, collection: str) -> Iterator[str]:
    """Those that the collection has when this is called, read as they are asked for."""
    records = _records(store, collection)
    return (
        line for name in records for line in (store.record(name) or b"").decode(errors="replace").split("\n")
    )


def add_sentences(store: Records, collection: str, sentences: Iterator[str]) -> int:
    total = 0
    while batch := list(islice(sentences, SENTENCES_IN_A_RECORD)):
        content = "\n".join(batch).encode()
        store.put_record(f"collection/{collection}/text/{_digest(content)}", content)
        total += len(batch)
    return total


def drop_sentences(store: Records, collection: str, is_dropped: Callable[[str], bool]) -> None:
    for name in _records(store, collection):
        before = (store.record(name) or b"").decode(errors="replace").split("\n")
        if len(kept := [sentence for sentence in before if not is_dropped(sentence)]) < len(before):
            store.delete_record(name)
            add_sentences(store, collection, iter(kept))


def stamp(store: Records, collection: str, terms: list[str]) -> str:
    """Changes whenever the sentences, their language or the terms do."""
    content = repr((_records(store, collection), terms, language(store, collection)))
    return hashlib.sha256(content.encode()).hexdigest()


def model(store: Records, key: str) -> bytes:
    return store.record(f"bcf/{key}") or b""


def put_model(store: Records, name: str, model: bytes) -> str:
    """Gives the model's key. Each is kept apart, since earlier revisions go on using theirs."""
    key = f"{name}/{_digest(model)}"
    store.put_record(f"bcf/{key}", model)
    return key


def keep_models(store: Records, keys: Container[str]) -> None:
    """Delete all the others."""
    for record in store.record_names("bcf/"):
        if record.removeprefix("bcf/") not in keys:
            store.delete_record(record)


def _records(store: Records, collection: str) -> list[str]:
    return store.record_names(f"collection/{collection}/text/")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
