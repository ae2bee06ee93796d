"""The sentences and terms of each collection, which are kept as records."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from sortal.api.base import Base
from sortal.errors import InputError
from sortal.kb.terms import DEFAULT_COLLECTION
from sortal.progress import log, task
from sortal.wording import counted

SENTENCES_IN_A_RECORD = 20_000


class Corpus(Base):
    def _ingest_text(
        self, paths: Sequence[Path], concepts: Any, collection: str, language: str | None = None
    ) -> list[Path]:
        """Add sentences and terms to a collection's. Returns the files that were read."""
        from sortal.kb.readers.text import read_sentences, read_terms, text_files
        from sortal.reasoners.bcf.words import check_language

        store, prefix = self.store, f"collection/{collection}"
        earlier = self._language(collection)
        check_language(language := (language or earlier).lower())
        if language != earlier and self._text_records(collection):
            log.warning(
                "All text of the collection is now read as %r, and no longer as %r.", language, earlier
            )
        store.put_record(f"{prefix}/language", language)
        files = text_files(paths)
        if concepts is not None:
            self._add_terms(read_terms(concepts), collection)
            if isinstance(concepts, str | os.PathLike):
                files = [file for file in files if not file.samefile(concepts)]
        sentences, total = (sentence for file in files for sentence in read_sentences(file, language)), 0
        with task("Ingesting text"):
            while batch := list(islice(sentences, SENTENCES_IN_A_RECORD)):
                content = "\n".join(batch).encode()
                store.put_record(f"{prefix}/text/{hashlib.sha256(content).hexdigest()[:24]}", content)
                total += len(batch)
        if paths:
            if not total:
                raise InputError(f"{', '.join(map(str, paths))}: there is no text")
            log.info("Ingested %s.", counted(total, "sentence"))
        return files

    def _add_terms(self, terms: list[str], collection: str) -> None:
        """A term that differs from an earlier one only in letter case takes its place."""
        record = f"collection/{collection}/terms"
        known = {term.casefold(): term for term in (*self.store.json(record, []), *terms)}
        self.store.put_record(record, sorted(known.values()))
        kept = len(known) - len(terms)
        log.info(
            "Ingested %s%s.", counted(len(terms), "term"), f", beside {kept:,} from before" if kept else ""
        )

    def _remove_terms(self, names: Iterable[str], collection: str) -> list[str]:
        """Take off the list those of the names that are terms, and return them."""
        record = f"collection/{collection}/terms"
        terms = set(self.store.json(record, []))
        if removed := sorted(terms.intersection(names)):
            self.store.put_record(record, sorted(terms.difference(removed)))
        return removed

    def _terms(self, collection: str) -> list[str]:
        """The listed terms, or else the labels of the cases."""
        if listed := self.store.json(f"collection/{collection}/terms"):
            return listed
        scope = collection if collection in self.store.collections() else None
        if labels := set(map(self.store.vocabulary().label, self.store.case_sizes(scope))):
            return sorted(labels)
        raise InputError(
            "there are no terms to categorize; run `sortal ingest --concepts FILE`, or ingest cases"
        )

    def _language(self, collection: str) -> str:
        return self.store.json(f"collection/{collection}/language", "en")

    def _text_records(self, collection: str) -> list[str]:
        return self.store.record_names(f"collection/{collection}/text/")

    def _sentences(self, records: list[str]) -> Iterator[str]:
        for record in records:
            yield from (self.store.record(record) or b"").decode(errors="replace").split("\n")

    def _stamp(self, collection: str, terms: list[str]) -> str:
        """Changes whenever what BCF would read does."""
        content = repr((self._text_records(collection), terms, self._language(collection)))
        return hashlib.sha256(content.encode()).hexdigest()

    def _text_collections(self) -> list[str]:
        parts = (
            name.removeprefix("collection/").rsplit("/", 2) for name in self.store.record_names("collection/")
        )
        return sorted({part[0] for part in parts if part[1:-1] == ["text"]})

    def _only_text(self) -> str:
        """The default collection, unless just one other has text."""
        known = self._text_collections()
        return known[0] if len(known) == 1 else DEFAULT_COLLECTION

    def _require_text(self, collection: str) -> None:
        if collection not in (known := self._text_collections()):
            hint = (
                f"choose --collection {' or '.join(known)}"
                if known
                else "run `sortal ingest TEXT --concepts FILE`"
            )
            raise InputError(f"the collection {collection!r} of {self.store.path} has no text; {hint}")
