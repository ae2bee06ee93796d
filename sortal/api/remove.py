"""Removing cases so that nothing new shows them, and pruning what is left of them."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from sortal.api import lookup
from sortal.api.learners import LEARNERS, bcf
from sortal.cases import Vocabulary
from sortal.errors import InputError
from sortal.hierarchy import Decision, Hierarchy, Standing
from sortal.kb.store import Revision, Store, texts, traces
from sortal.kb.store.decisions import drop_decisions, put_decisions, read_decisions
from sortal.kb.store.sources import source_blocks, source_quads
from sortal.kb.terms import DEFAULT_COLLECTION
from sortal.progress import log
from sortal.wording import counted

# Gives those of some texts, or of their words, that only removed cases had.
Finder = Callable[[Iterable[str]], set[str]]
_ERASED = "removed"


class Pruned(NamedTuple):
    """How many revisions went, and by how many bytes the file shrank."""

    revisions: int
    freed: int


class Removal:
    """The cases that files no longer have. They go as thoroughly as those that a person removes."""

    def __init__(self, store: Store, collection: str):
        self._store, self._collection = store, collection
        self._names, self._said = set[str](), set[str]()

    def take_out(self, names: Collection[str]) -> None:
        self._names.update(names)
        self._said |= _said(self._store, self._collection, names)
        self._store.remove_cases(self._collection, names)

    def finish(self, arrived: Set[str]) -> None:
        """Update the hierarchies, once all else is stored."""
        if names := self._names - arrived:
            _forget_everywhere(self._store, self._collection, names, self._said)


def remove(store: Store, *cases: str | Iterable[str], collection: str | None = None) -> int:
    """Remove the named cases or terms, or without names a whole `collection`. Returns how many went.

    The hierarchies that were learned from the cases are updated. Earlier revisions keep them until `prune`.
    """
    given = {name for one in cases for name in ([one] if isinstance(one, str) else one)}
    if not cases and collection is None:
        raise InputError("name the cases to remove, or a collection")
    with store.reading():
        scope = store.collection(collection)
    with store.writing():
        if cases:
            stored, text = store.case_sizes(scope), collection or DEFAULT_COLLECTION
            terms = set(texts.terms(store, text) or bcf.found_terms(store, text))
            known = lookup.names(store, "case", stored.keys() | terms)
            names = {known.find(name) or name for name in given}
            if gone := terms.intersection(names).difference(stored):
                texts.put_terms(store, text, terms - gone)
            if names - gone:
                _remove_cases(store, scope, names - gone)
            count = len(names)
        else:
            from sortal.kb.store.drafts import clear_cache

            count = store.remove_collection(scope)
            clear_cache(store, scope)
            _drop_labels(store, store.vocabulary().labels)
            for revision in _latest(store, scope):
                store.withhold(revision)
    log.info("Removed %s.", counted(count, "case") if count else f"the collection {scope!r}")
    return count


def prune(store: Store) -> Pruned:
    """Drop all but the latest revision of each hierarchy, and every trace of removed cases."""
    from sortal.kb.store import contents

    before = len(store.revisions()), store.path.stat().st_size
    with store.writing():
        unused = _unused_predicates(store, store.vocabulary())
        last = store.find_revision()
        for revision in _latest(store):
            if LEARNERS[revision.learner].member == "case" and not store.is_withheld(revision):
                _prune_hierarchy(store, revision, unused)
        known = store.vocabulary()
        store.put_vocabulary(Vocabulary((p for p in known.values() if p.name not in unused), known.labels))
        _drop_labels(store, known.labels)
        _keep_last(store, last)
        kept = [revision for revision in _latest(store) if not store.is_withheld(revision)]
        for hidden in filter(store.is_withheld, _latest(store)):
            if hidden.collection in store.collections() and read_decisions(store, hidden.name):
                raise InputError(f"learn {hidden.name!r} again first, or its decisions would be pruned too")
            drop_decisions(store, hidden.name)
        store.drop_revisions(dropped := [revision for revision in store.revisions() if revision not in kept])
        texts.keep_models(store, {key for revision in kept for key in _models(store, revision)})
        for record in filter(traces.is_trace, store.record_names()):
            store.delete_record(record)
        for name in contents.collections(store):
            kept_statements = chain(source_quads(store, name), texts.sentences(store, name))
            contents.Contents(store, name).keep_only(kept_statements)
    store.compact()
    store.index = None
    shutil.rmtree(store.cache_path, ignore_errors=True)
    pruned = Pruned(len(dropped), max(before[1] - store.path.stat().st_size, 0))
    log.info("Dropped %s, and freed %.1f MB.", counted(pruned.revisions, "revision"), pruned.freed / 1e6)
    return pruned


def _latest(store: Store, collection: str | None = None) -> list[Revision]:
    """The latest revision of each name, oldest first, so that updating them in turn keeps their order."""
    latest = store.latest_by_name().values()
    return sorted(revision for revision in latest if collection in (None, revision.collection))


def _unused_predicates(store: Store, among: Iterable[str]) -> set[str]:
    """The RDF classes and properties that nothing has any more. Even a class can tell of its one case."""
    known = store.vocabulary()
    named = {name for name in among if name in known and store.iris.predicate(name) == f"<{name}>"}
    unused = traces.unmentioned(store, named, declarations=False)
    used = (one for one in known.values() if one.name not in unused)
    return unused.difference(*((*one.parents, *one.domain, *one.range) for one in used))


def _models(store: Store, revision: Revision) -> list[Any]:
    """The keys of the text models that a revision may use. In format 1 the key was its name."""
    own = store.tree(revision, state=True).state.get("model") or revision.name
    with_text = revision.parameters.get("with_text")
    return [own, bcf.model_key(store, with_text) if with_text else None]


def _said(store: Store, collection: str, names: Iterable[str]) -> set[str]:
    return {term for text in store.case_texts(collection, names) for term in traces.terms(text)}


def _remove_cases(store: Store, collection: str, names: set[str]) -> None:
    said, changed = _said(store, collection, names), set[str]()
    if next(source_blocks(store, collection), None):
        from sortal.api.ingest_rdf import erase_rdf

        erased, changed = erase_rdf(store, collection, names)
        said |= erased
    store.remove_cases(collection, names)
    _forget_everywhere(store, collection, names, said, changed)


def _forget_everywhere(
    store: Store, collection: str, names: set[str], said: set[str], changed: Set[str] = frozenset()
) -> None:
    """Take removed cases, and the terms that only they had `said`, out of the labels and hierarchies."""
    had = names.union(*map(traces.values, said))
    _drop_labels(store, had)
    if not (revisions := _latest(store, collection)):
        return
    unused = _unused_predicates(store, had)

    def find(texts: Iterable[str]) -> set[str]:
        held = had & {part for text in texts for part in (text, *traces.words(text))}
        return traces.unmentioned(store, held) | (held & unused)

    last = store.find_revision()
    for revision in revisions:
        if not store.is_withheld(revision) and bcf.quotes_cases(store, revision):
            store.withhold(revision)
            log.warning(
                "The hierarchy %r quotes the cases, and is hidden until you `categorize` again.",
                revision.name,
            )
        if LEARNERS[revision.learner].member != "case" or store.is_withheld(revision):
            continue
        hierarchy = store.hierarchy(revision, evidence=False)
        if (names | changed) & hierarchy.members.keys() or find(_learned(hierarchy)):
            _forget(store, revision, names, find)
    _keep_last(store, last)


def _keep_last(store: Store, last: Revision | None) -> None:
    """Commands read the latest revision, which should stay that of the same hierarchy."""
    now = last and store.find_revision(last.name)
    if now and now != store.find_revision():
        store.add_hierarchy(store.hierarchy(now), now.run)


def _prune_hierarchy(store: Store, revision: Revision, unused: set[str]) -> None:
    """A hierarchy may hold cases that went without a `Removal`, whose values are not known."""
    cases, tree = store.case_sizes(revision.collection), store.tree(revision, members=True, state=True)
    decided = (names for d in read_decisions(store, revision.name) for names in _named(d))
    gone = set(tree.members).union(*decided) - cases.keys()
    scheme = tree.scheme()
    lost = traces.unmentioned(store, {*scheme.constants, *scheme.words, *gone})
    lost |= unused and unused.intersection(_learned(store.hierarchy(revision, evidence=False)))
    if lost - gone or not lost.isdisjoint(_learned(tree)) or not gone.isdisjoint(tree.members):
        _forget(store, revision, gone, lost.intersection)
    elif gone:
        _revise_decisions(store, revision.name, gone, lost.intersection)


def _forget(store: Store, revision: Revision, names: set[str], find: Finder) -> None:
    """Give a hierarchy a revision that holds nothing of some removed cases."""
    learner = LEARNERS[revision.learner]
    store.withhold(revision)
    if revision.collection not in store.collections():
        return
    _revise_decisions(store, revision.name, names, find)
    try:
        with store.attempt() as take_back:
            hierarchy = learner.update(store, revision, None, None)
            if find(_learned(cleaned := _cleaned(hierarchy, find))):
                take_back()
                log.info("Learning %r anew, since it was built on what was removed.", revision.name)
                cleaned = _cleaned(hierarchy := learner.relearn(store, revision), find)
            latest = store.latest(revision.name) or revision
            if cleaned != hierarchy or latest == revision:
                decisions = read_decisions(store, revision.name)
                take_back()
                store.add_hierarchy(cleaned, latest.run)
                if decisions:
                    put_decisions(store, revision.name, decisions)
    except InputError as error:
        log.warning("The hierarchy %r is hidden until you learn it again: %s.", revision.name, error)


def _cleaned(hierarchy: Hierarchy, find: Finder) -> Hierarchy:
    """Without the values that an update keeps although no case has them: in the scheme, and in old labels."""
    scheme = hierarchy.state.get("scheme", {})
    found = find([*_strings(scheme), *(label for label, _ in hierarchy.retired.values())])

    def cleaned(value: Any) -> Any:
        # The scheme's lists of texts are sets, and a key with a colon is an IRI rather than a field.
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items() if ":" not in key or key not in found}
        if isinstance(value, list):
            return [cleaned(item) for item in value if _subject(item) not in found]
        return value

    retired = {id: (_without(found, label), next_id) for id, (label, next_id) in hierarchy.retired.items()}
    return replace(hierarchy, retired=retired, state=hierarchy.state | {"scheme": cleaned(scheme)})


def _subject(item: Any) -> str | None:
    """What an item of a stored scheme is about: a text, or the predicate of a role or of a link."""
    match item:
        case str(text) | [str(text), int()] | [[str(text), int()], list()]:
            return text
    return None


def _learned(hierarchy: Hierarchy) -> Iterator[str]:
    """The texts in a hierarchy that came from its cases."""
    yield from _strings(hierarchy.state)
    for concept in hierarchy.concepts.values():
        if concept.generalization:
            yield from _strings(concept.generalization.facts)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield str(value)
    elif isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)


def _named(decision: Decision) -> list[Collection[str]]:
    return [decision.cases, decision.homes, *decision.members.values()]


def _revise_decisions(store: Store, name: str, gone: set[str], find: Finder) -> None:
    """Drop the moves of removed cases, and their names and values from the other decisions."""
    if not (before := read_decisions(store, name)):
        return
    decisions = [decision for decision in before if not decision.cases or not gone.issuperset(decision.cases)]
    found = find(
        text for d in decisions for text in (d.summary, *(label for *_, label in d.standings.values()))
    )
    for decision in decisions:
        decision.summary = _without(found, decision.summary)
        decision.cases = [case for case in decision.cases if case not in gone]
        decision.homes = {case: homes for case, homes in decision.homes.items() if case not in gone}
        decision.members = {id: [m for m in names if m not in gone] for id, names in decision.members.items()}
        decision.standings = {
            id: Standing(parent, natural, _without(found, label))
            for id, (parent, natural, label) in decision.standings.items()
        }
    put_decisions(store, name, decisions)


def _without(found: set[str], text: str) -> str:
    return " ".join(_ERASED if found & {part, *traces.words(part)} else part for part in text.split(" "))


def _drop_labels(store: Store, names: Iterable[str]) -> None:
    """Those of the resources that nothing mentions any more."""
    vocabulary = store.vocabulary()
    labelled = (name for name in names if name in vocabulary.labels and name not in vocabulary)
    if unused := traces.unmentioned(store, labelled):
        vocabulary = Vocabulary(vocabulary.values(), vocabulary.labels)
        for name in unused:
            del vocabulary.labels[name]
        store.put_vocabulary(vocabulary)
