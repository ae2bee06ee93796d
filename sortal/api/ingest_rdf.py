"""Besides adding cases, ingesting RDF keeps the triples, and replaces those that are outdated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cache, partial
from itertools import chain

from pyoxigraph import BlankNode, Quad

from sortal.cases import Case, Vocabulary
from sortal.kb.readers import Reading
from sortal.kb.readers.rdf import local_names, read_again
from sortal.kb.readers.rdf.documents import Document
from sortal.kb.readers.rdf.local_names import BASE, scope_of
from sortal.kb.readers.spool import in_parts
from sortal.kb.store import Store, inputs, sources, traces
from sortal.kb.store.contents import Contents, digest, is_next_delivery
from sortal.kb.store.sources import Edition, bears_on, revise_sources, source_quads
from sortal.kb.terms import resource
from sortal.progress import log
from sortal.wording import counted

# An rdflib Graph is known again by any of this many of its blank nodes. All of them would bloat the record.
_MARKS_KEPT = 20


class _Stored:
    """The stored quads that have local names. They are found in the text, and parsed only when needed."""

    def __init__(self, store: Store, collection: str):
        self._blocks = partial(sources.source_blocks, store, collection)
        self.scopes = {
            scope for graph, text in self._blocks() for scope in local_names.scopes_in(graph + text)
        }

    def quads(self, scope: str) -> list[Quad]:
        return list(self._of_scope(scope))

    def is_within(self, scope: str, quads: Iterable[Quad]) -> bool:
        if not (left := set(map(str, self._of_scope(scope)))):
            return True
        left.difference_update(map(str, quads))
        return not left

    def with_local_iris(self) -> set[Quad]:
        return set(self._holding(BASE))

    def _of_scope(self, scope: str) -> Iterator[Quad]:
        found = self._holding(scope) if scope in self.scopes else ()
        return (quad for quad in found if scope in map(scope_of, quad))

    def _holding(self, sign: str) -> Iterator[Quad]:
        for graph, text in self._blocks():
            if sign in graph:
                yield from sources.parsed(text, graph)
            elif sign in text:
                yield from sources.parsed(
                    "".join(f"{one}\n" for one in text.split("\n") if sign in one), graph
                )


def replace_editions(store: Store, collection: str, documents: list[Document]) -> None:
    """Let each file that comes again take over its blank nodes and local IRIs, before its cases are read."""
    local = [document for document in documents if document.has_local_names]
    if not local:
        return
    editions, stored = sources.editions(store, collection), _Stored(store, collection)
    # sortal 0.1 did not note which file a scope came from, and nor does a backup that it made.
    unclaimed = {scope: stored.quads(scope) for scope in stored.scopes - {e.scope for e in editions.values()}}
    replaced: dict[str, Sequence[Quad]] = {}
    edited: dict[str, list[Quad]] = {}
    for document in local:
        keys = [*sources.places(store, document.path), document.digest]
        edition = next((editions[key] for key in (*keys, *document.marks) if key in editions), None)
        edition = edition or _first_edition(store, document, unclaimed, stored.with_local_iris)
        if edition.scope in replaced and document.digest not in editions:
            # Copies of one file have since been edited apart.
            edition = Edition(document.scope, document.scope)
        if edition.iri_scope != document.scope:
            document.quads = local_names.with_scope(document.quads, document.scope, edition.iri_scope)
        edited.pop(edition.scope, None)
        # A file that is as it was has its names already.
        if edition.scope != document.scope or not stored.is_within(edition.scope, document.quads):
            edited[edition.scope] = stored.quads(edition.scope)
            document.quads = local_names.as_edition(document.quads, edited[edition.scope], edition.scope)
        replaced[edition.scope] = document.quads
        editions.update(dict.fromkeys([*keys, *document.marks[:_MARKS_KEPT]], edition))
    sources.put_editions(store, collection, editions)
    if outdated := [q for scope, old in edited.items() for q in set(old).difference(replaced[scope])]:
        revise_sources(store, collection, (), (), dropped=outdated)
        gone = _local_names(outdated) - _local_names(chain(*replaced.values()))
        if gone := {
            name for name in gone & store.case_sizes(collection).keys() if scope_of(name) in replaced
        }:
            store.remove_cases(collection, gone)
            log.info("Removed %s that the files no longer have in the same form.", counted(len(gone), "case"))


def withdraw(store: Store, collection: str, documents: list[Document]) -> set[str]:
    """Take out the triples that files no longer have. Returns the terms of their subjects and graphs."""
    contents = Contents(store, collection)
    stored = cache(lambda: {digest(quad): quad for quad in source_quads(store, collection)})

    def is_next(document: Document, old: Set[bytes], new: Set[bytes]) -> bool:
        # Deliveries can share most of their triples, as a schema, so only the cases tell.
        were, are = _topics(filter(None, map(stored().get, old))), _topics(document.quads)
        cases = {term for term, _ in store.case_subjects(collection).values()}
        return is_next_delivery(were & cases, are - (were - cases))

    for document in documents:
        digests = b"".join(map(b"".join, in_parts(map(digest, document.quads))))
        contents.put(document.path, digests, partial(is_next, document))
    if outdated := [stored()[one] for one in contents.withdrawn() if one in stored()]:
        revise_sources(store, collection, (), (), dropped=outdated)
    return _topics(outdated)


def _topics(quads: Iterable[Quad]) -> set[str]:
    return {str(term) for quad in quads for term in (quad.subject, quad.graph_name)}


def _local_names(quads: Iterable[Quad]) -> set[str]:
    return {str(term).strip("<>") for quad in quads for term in quad if scope_of(term)}


def _first_edition(
    store: Store,
    document: Document,
    unclaimed: dict[str, list[Quad]],
    with_local_iris: Callable[[], set[Quad]],
) -> Edition:
    """That of a file which is new, or else was last ingested by sortal 0.1."""
    scope = iri_scope = document.scope
    was_here = bool(document.path and inputs.was_ingested_from(store, document.path))
    if was_here and scope not in unclaimed:
        for other, quads in sorted(unclaimed.items()):
            blanks = {term for quad in quads for term in quad if type(term) is BlankNode}
            if 2 * len(local_names.recurring(document.quads, quads)) > len(blanks):
                scope = other
                break
    if unscoped := with_local_iris():
        own = [q for q in document.quads if type(q.subject) is not BlankNode and scope_of(q.subject)]
        bare = local_names.with_scope([q for q in own if "_:" not in str(q)], document.scope, "")
        subjects = {quad.subject for quad in bare}
        said = {quad for quad in unscoped if quad.subject in subjects and "_:" not in str(quad)}
        if said and (was_here or said == set(bare)):
            iri_scope = ""
    unclaimed.pop(scope, None)
    return Edition(scope, iri_scope)


def keep_rdf(
    store: Store, collection: str, reading: Reading, names: Set[str], before: Set[str], withdrawn: Set[str]
) -> None:
    """Store the triples behind the cases of these `names`, and bring the cases from `before` into line.

    `withdrawn` are the terms that have lost triples.
    """
    parts = [document.quads for document in reading.documents]
    again = bool(before and reading.remembered.cases_of) and (
        not names or withdrawn or bears_on(store, collection, chain(*parts), names, before - names)
    )
    if reading.cases_of:
        revise_sources(store, collection, reading.redescribed & (reading.aliases | before), (), chain(*parts))
    else:
        revise_sources(store, collection, names & before, names & before, chain(*parts))
    _note_instances(store, collection, reading, names)
    inputs.add_prefixes(store, {k: v for document in reading.documents for k, v in document.prefixes.items()})
    instances = _read_again(store, collection, reading) if again else None
    if withdrawn:
        _drop_undescribed(store, collection, withdrawn, reading.learned().classes, instances)


def _drop_undescribed(
    store: Store, collection: str, withdrawn: Set[str], classes: Iterable[str], instances: Set[str] | None
) -> None:
    """Drop the cases of which nothing is said any more, or that are no longer among the `instances`."""
    silent, kinds = withdrawn - _topics(source_quads(store, collection)), set(map(resource, classes))
    if gone := [
        name
        for name, (term, kind) in store.case_subjects(collection).items()
        if (name not in instances if instances is not None and kind in kinds else term in silent)
    ]:
        store.drop_cases(collection, gone)
        log.warning("Removed %s that the files no longer have.", counted(len(gone), "case"))


def exclude_rdf(store: Store, collection: str, reading: Reading) -> None:
    """Take what the reading excludes out of all the stored triples, and out of the cases made of them."""
    if quads := list(source_quads(store, collection)):
        again = read_again(quads, inputs.prefixes(store), reading.vocabulary, reading.learned())
        cases, stored = list(again.cases), store.case_subjects(collection)
        if excluded := set(quads).difference(again.documents[0].quads):
            revise_sources(store, collection, (), (), dropped=excluded)
            store.rewrite_cases(collection, (case for case in cases if case.name in stored))


def erase_rdf(store: Store, collection: str, names: Set[str]) -> tuple[set[str], set[str]]:
    """Take out the triples about some cases and to them, and read again the other cases that held any.

    Returns the terms of those triples, and the names of those other cases.
    """
    subjects = store.case_subjects(collection)
    going = [subjects.pop(name) for name in names if name in subjects]
    graphs = {term for term, kind in going if kind is None}
    staying = {term for term, _ in subjects.values()}
    lines, gone = sources.erase(store, collection, {term for term, _ in going}, graphs, staying)
    texts = zip(subjects, store.case_texts(collection, subjects), strict=True) if lines else ()
    if changed := {name for name, text in texts if not gone.isdisjoint(traces.terms(text))}:
        known = store.vocabulary()
        vocabulary = Vocabulary(known.values(), known.labels)
        remembered = inputs.read_options(store, collection)
        again = read_again(source_quads(store, collection), inputs.prefixes(store), vocabulary, remembered)
        list(
            store.put_cases((case for case in again.cases if case.name in changed), collection, from_rdf=True)
        )
        store.set_classes(collection, {name: again.classes.get(name) for name in changed})
        store.put_vocabulary(vocabulary)
    return traces.terms("\n".join(lines)), changed


def _read_again(store: Store, collection: str, reading: Reading) -> set[str]:
    """Returns the names of all the instances."""
    quads, classes = source_quads(store, collection), store.case_subjects(collection)
    again = read_again(quads, inputs.prefixes(store), reading.vocabulary, reading.learned())
    names = set()

    def noted(case: Case) -> Case:
        names.add(case.name)
        return case

    changed = store.put_changed(map(noted, again.cases), collection)
    moved = {name for name in names - changed if classes[name][1] != f"<{again.classes.get(name)}>"}
    _note_instances(store, collection, again, changed | moved)
    store.put_vocabulary(reading.vocabulary)
    log.info("The earlier instances were read again, which changed %s.", counted(len(changed), "case"))
    return names


def _note_instances(store: Store, collection: str, reading: Reading, names: Set[str]) -> None:
    store.set_classes(collection, {name: reading.classes.get(name) for name in names})
    if reading.aliases and (joined := store.case_sizes(collection).keys() & reading.aliases):
        store.drop_cases(collection, joined)
