"""Storing a change to a collection's RDF, and bringing the cases that it reaches into line."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Set
from dataclasses import replace

from sortal.cases import Case, Resource, Vocabulary, in_batches
from sortal.kb.encoded.arrays import Array
from sortal.kb.encoded.quads import DEFAULT_GRAPH
from sortal.kb.readers import Reading
from sortal.kb.readers.rdf import by_graph, exclude, statements_of
from sortal.kb.readers.rdf.changes import changed_cases
from sortal.kb.readers.rdf.classes import Classes
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.labels import lost_labels
from sortal.kb.readers.rdf.neighbourhoods import MAX_FACTS, Neighbourhoods
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import PREFIXES
from sortal.kb.readers.rdf.walks import Walk
from sortal.kb.readers.tables.retyping import as_user_typed
from sortal.kb.store import Store, drafts, inputs, traces
from sortal.kb.store.drafts import Draft
from sortal.progress import log, tracked
from sortal.wording import counted

_PLACE = "the knowledge base"


def keep_rdf(
    store: Store,
    collection: str,
    reading: Reading,
    draft: Draft,
    earlier: Vocabulary,
    names: Set[str],
    before: Set[str],
    withdrawn: Iterable[str],
) -> list[str]:
    """Store the triples behind the cases of these `names`, and bring the other cases into line.

    `earlier` is the vocabulary and `before` are the cases from before the reading. `withdrawn` are the names
    that have lost triples. Returns the cases that are now to be removed.
    """
    inputs.add_prefixes(store, {k: v for document in reading.documents for k, v in document.prefixes.items()})
    gone = []
    if draft.stored:
        fresh = draft.having(names)
        if not reading.cases_of:
            again = draft.having(names & before)
            draft.kept &= ~again[draft.stored.graphs]
            draft.forget(again)
        change = _Change(store, collection, reading, draft, earlier)
        silent = draft.having(withdrawn) & ~change.statements.graph.quads.used(0, 3)
        lost, joined = change.read_instances(fresh)
        if aliases := change.cases_among(joined):
            store.remove_cases(collection, aliases)
        if gone := change.cases_among((lost | silent) & ~fresh & ~joined):
            log.warning("Removed %s that the files no longer have.", counted(len(gone), "case"))
        if changed := change.finish(fresh | draft.having(gone)):
            log.info("That changed %s from before.", counted(len(changed), "case"))
    if reading.neighbourhoods:
        reading.neighbourhoods.walk.graph.release()
    drafts.save(store, collection, draft)
    return gone


def exclude_rdf(store: Store, collection: str, reading: Reading) -> None:
    """Take what the reading excludes out of all the stored triples, and out of the cases made of them."""
    draft = drafts.open_draft(store, collection)
    again = Reading(reading.vocabulary, exclude=reading.exclude, remembered=reading.remembered)
    _apply(store, collection, again, draft)


def erase_rdf(store: Store, collection: str, names: Set[str]) -> tuple[set[str], set[str]]:
    """Take out the triples about some cases and to them, and read again the other cases that held any.

    Returns the terms of those triples, and the names of those other cases.
    """
    draft, subjects = drafts.open_draft(store, collection), store.case_subjects(collection)
    going = {name: subjects.pop(name) for name in names if name in subjects}
    graphs = draft.terms.having(term for term, kind in going.values() if kind is None)
    cases, staying = (draft.terms.having(term for term, _ in some.values()) for some in (going, subjects))
    del subjects
    draft.erase(cases, staying)
    draft.kept &= ~graphs[draft.stored.graphs]
    known, remembered = store.vocabulary(), inputs.read_options(store, collection)
    vocabulary = Vocabulary(known.values(), known.labels)
    reading = Reading(vocabulary, exclude=tuple(remembered.exclude), remembered=remembered)
    erased = set(map(bytes.decode, draft.terms.spelled(draft.dropped().used(0, 1, 2).nonzero()[0])))
    return erased, _apply(store, collection, reading, draft, names) if erased else set()


def _apply(
    store: Store, collection: str, reading: Reading, draft: Draft, going: Set[str] = set()
) -> set[str]:
    """Store a draft to which nothing was added. Returns the cases that changed, other than those `going`."""
    change, skipped = _Change(store, collection, reading, draft, store.vocabulary()), draft.having(going)
    lost, _ = change.read_instances(skipped)
    changed = change.finish(skipped, change.cases_among(lost & ~skipped))
    drafts.save(store, collection, draft)
    return changed


class _Change:
    """What a draft means for the cases that were stored before it."""

    def __init__(self, store: Store, collection: str, reading: Reading, draft: Draft, earlier: Vocabulary):
        self._store, self._collection, self._reading, self._draft = store, collection, reading, draft
        self._earlier, self._options, self._changed = earlier, reading.learned(), set[str]()
        self.statements: Statements
        if reading.neighbourhoods:
            self.statements = reading.neighbourhoods.statements
        else:
            self.statements = statements_of(draft, reading, PREFIXES | inputs.prefixes(store))
            exclude(draft, self.statements)

    def cases_among(self, terms: Array) -> list[str]:
        return [name for name in self._draft.names(terms) if self._draft.is_case(name)]

    def read_instances(self, skipped: Array) -> tuple[Array, Array]:
        """Read those whose facts may differ. Returns the former instances, and the aliases."""
        store, reading, draft, kinds = self._store, self._reading, self._draft, self._options.classes
        if not kinds:
            return draft.having(()), draft.having(())
        around = reading.neighbourhoods or Neighbourhoods(self.statements, kinds, reading)
        graph, new, before = Graph(draft.stored), around.walk, reading.remembered
        graph.values = self.statements.values
        old = Walk(graph, Classes(graph, self._earlier), kinds, self.statements.keeps)
        if (before.classes, before.depth, {*before.exclude}) == (
            kinds,
            self._options.depth,
            {*reading.exclude},
        ):
            known = self._earlier.items()
            retyped = [name for name, then in known if then.datatype != reading.vocabulary[name].datatype]
            large = draft.having(store.large_cases(self._collection, MAX_FACTS))
            stale = changed_cases(old, new, kinds, before.depth, retyped, large)
        else:
            stale = new.cases
        graph.release()
        nodes = new.graph.in_order(stale & ~skipped)
        reading.classes = {}
        self._put(tracked("Reading again", around.cases(memoryview(nodes), self._options.depth), len(nodes)))
        store.set_classes(self._collection, reading.classes)
        joined = new.instances & ~new.cases
        return old.cases & ~new.cases & ~joined, joined & (old.cases | ~old.instances | (stale is new.cases))

    def finish(self, skipped: Array, unread: Collection[str] = ()) -> set[str]:
        """Bring all else into line, but for the `skipped` terms. Returns the cases that changed."""
        store, collection, draft, reading = self._store, self._collection, self._draft, self._reading
        self.statements.redeclare()
        if dropped := draft.dropped():
            quads, others = draft.quads(), store.cases_of_other_classes(collection, self._options.classes)
            graphs = dropped.used(3) & ~skipped
            graphs[DEFAULT_GRAPH] = False
            if names := {name for name in draft.names(graphs) if others.get(name, name) is None}:
                self._put(by_graph(reading, quads.where(draft.having(names)[quads.graphs]), self.statements))
            gone = set(draft.names(dropped.used() & ~quads.used() & draft.terms.resources))
            others = {name: kind for name, kind in others.items() if kind or name in names}
            self._scrub([*unread, *others.keys() - draft.names(skipped)], gone)
            self._drop_labels(lost_labels(dropped, quads))
        store.put_vocabulary(reading.vocabulary)
        return self._changed

    def _put(self, cases: Iterable[Case]) -> None:
        typed = as_user_typed(cases, self._reading, _PLACE)
        self._changed |= self._store.put_changed(in_batches(typed), self._collection)

    def _scrub(self, names: list[str], gone: Set[str]) -> None:
        """Cases that cannot be read again lose the facts about what is gone or excluded."""
        for case in self._store.cases(self._collection, names) if gone or self.statements.excluded else ():
            facts = tuple(
                fact
                for fact in case.facts
                if self.statements.keeps(fact.functor)
                and not any(type(atom) is Resource and atom in gone for atom in fact.args)
            )
            if facts != case.facts:
                self._store.rewrite_cases(self._collection, [replace(case, facts=facts)])
                self._changed.add(case.name)

    def _drop_labels(self, names: Iterable[str]) -> None:
        """All collections share the labels, so those that another one may use stay."""
        vocabulary = self._reading.vocabulary
        lost = {name for name in names if name in vocabulary.labels and name not in vocabulary}
        for name in traces.unmentioned(self._store, lost, outside=self._collection):
            del vocabulary.labels[name]
