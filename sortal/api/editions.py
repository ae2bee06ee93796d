"""An RDF file that comes again takes over the names of its earlier edition, and takes back what it lost."""

from __future__ import annotations

from functools import partial

import numpy as np

from sortal.api.remove import Removal
from sortal.kb.encoded import Quads
from sortal.kb.encoded.arrays import Array, among
from sortal.kb.readers.rdf import local_names
from sortal.kb.readers.rdf.documents import Document
from sortal.kb.readers.rdf.local_names import local_iris, of_scope
from sortal.kb.store import Store, inputs, sources
from sortal.kb.store.contents import Contents, is_next_delivery
from sortal.kb.store.drafts import Draft
from sortal.kb.store.sources import Edition
from sortal.progress import log
from sortal.wording import counted

# An rdflib Graph is known again by any of this many of its blank nodes. All of them would bloat the record.
_MARKS_KEPT = 20


def replace_editions(
    store: Store, collection: str, documents: list[Document], draft: Draft, removal: Removal
) -> None:
    """Let each file that comes again take over its blank nodes and local IRIs, before its cases are read."""
    local = [document for document in documents if document.has_local_names]
    if not local:
        return
    editions, stored = sources.editions(store, collection), draft.stored
    # sortal 0.1 did not note which file a scope came from, and nor does a backup that it made.
    unclaimed = local_names.scopes_in(stored.terms) - {edition.scope for edition in editions.values()}
    replaced: dict[str, Quads] = {}
    edited: set[str] = set()
    for document in local:
        keys = [*sources.places(store, document.path), document.digest]
        edition = next((editions[key] for key in (*keys, *document.marks) if key in editions), None)
        edition = edition or _first_edition(store, document, unclaimed, stored)
        if edition.scope in replaced and document.digest not in editions:
            # Copies of one file have since been edited apart.
            edition = Edition(document.scope, document.scope)
        if edition.iri_scope != document.scope:
            document.quads = local_names.with_scope(document.quads, document.scope, edition.iri_scope)
        edited.discard(edition.scope)
        earlier = _with_names(stored, edition.scope)
        # A file that is as it was has its names already.
        if edition.scope != document.scope or (earlier and not earlier.among(document.quads).all()):
            edited.add(edition.scope)
            document.quads = local_names.as_edition(document.quads, earlier, edition.scope)
        replaced[edition.scope] = document.quads
        editions.update(dict.fromkeys([*keys, *document.marks[:_MARKS_KEPT]], edition))
    sources.put_editions(store, collection, editions)
    gone = []
    for scope in sorted(edited):
        quads = draft.adopt(replaced[scope])
        own = of_scope(draft.terms, scope)
        draft.kept &= ~draft.stored.holding(own) | draft.stored.among(quads)
        names = [
            name for name in draft.names(own & draft.stored.used() & ~quads.used()) if draft.is_case(name)
        ]
        if names:
            draft.forget(lost := draft.having(names))
            draft.kept &= ~lost[draft.stored.graphs]
        gone += names
    if gone:
        removal.take_out(gone)
        log.info("Removed %s that the files no longer have in the same form.", counted(len(gone), "case"))


def withdraw(store: Store, collection: str, documents: list[Document], draft: Draft) -> list[str]:
    """Drop the triples that files no longer have. Returns the names of their subjects and graphs."""
    contents = Contents(store, collection)

    def having(hashes: Array) -> Array:
        draft.stored = draft.stored.digested()
        return draft.kept & among(draft.stored.hashes, hashes)

    def is_next(document: Document, old: Array, new: Array) -> bool:
        # Deliveries can share most of their triples, as a schema, so only the cases tell.
        are = draft.adopt(document.quads).used(0, 3)
        were, cases = draft.stored.where(having(old)).used(0, 3), np.zeros_like(are)
        cases[were] = [bool(draft.is_case(name)) for name in draft.names(were)]
        return is_next_delivery(np.flatnonzero(cases), np.flatnonzero(are & (cases | ~were)))

    for document in documents:
        document.quads = document.quads.digested()
        contents.put(document.path, document.quads.hashes, partial(is_next, document))
    if not len(hashes := contents.withdrawn()):
        return []
    outdated = having(hashes)
    draft.kept &= ~outdated
    return list(draft.names(draft.stored.where(outdated).used(0, 3)))


def _with_names(stored: Quads, scope: str) -> Quads:
    return stored.where(stored.holding(of_scope(stored.terms, scope)))


def _first_edition(store: Store, document: Document, unclaimed: set[str], stored: Quads) -> Edition:
    """That of a file which is new, or else was last ingested by sortal 0.1."""
    scope = iri_scope = document.scope
    was_here = bool(document.path and inputs.was_ingested_from(store, document.path))
    if was_here and scope not in unclaimed:
        for other in sorted(unclaimed):
            quads = _with_names(stored, other)
            if (
                2 * len(local_names.recurring(document.quads, quads))
                > (quads.used() & quads.terms.blanks).sum()
            ):
                scope = other
                break
    if local_iris(stored.terms, "").any():
        own = document.quads.where(local_iris(document.quads.terms, document.scope)[document.quads.subjects])
        bare, stored = local_names.with_scope(_without_blanks(own), document.scope, "").aligned(stored)
        said = _without_blanks(stored.where(bare.used(0)[stored.subjects]))
        if said and (was_here or (said.among(bare).all() and bare.among(said).all())):
            iri_scope = ""
    unclaimed.discard(scope)
    return Edition(scope, iri_scope)


def _without_blanks(quads: Quads) -> Quads:
    return quads.where(~quads.holding(quads.terms.blanks))
