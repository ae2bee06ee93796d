"""What `categorize` reads: text files or the cases' free text, and listed terms or those that it finds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sortal.cases import Constant
from sortal.errors import InputError
from sortal.kb.store import Store, texts
from sortal.progress import log
from sortal.wording import counted


class Text(NamedTuple):
    sentences: Iterable[str]
    # Those that the user gave, as a list or as the labels of cases. There may be none.
    terms: list[str]
    are_labels: bool
    stamp: str


def read(store: Store, collection: str) -> Text:
    """A collection's text files, or failing those its columns and properties of free text."""
    with store.reading():
        terms = given_terms(store, collection)
        are_labels, now = not texts.terms(store, collection), stamp(store, collection)
        if has_files(store, collection):
            return Text(texts.sentences(store, collection), terms, are_labels, now)
        if sentences := list(_of_cases(store, collection)):
            return Text(sentences, terms, are_labels, now)
        known = texts.collections(store)
    hint = "run `sortal ingest FILE`, with `--type COLUMN=text` for a table"
    hint = f"choose --collection {' or '.join(known)}" if known else hint
    raise InputError(f"the collection {collection!r} of {store.path} has no text; {hint}")


def has_files(store: Store, collection: str) -> bool:
    return collection in texts.collections(store)


def stamp(store: Store, collection: str) -> str:
    """Changes whenever the corpus does."""
    cases = {} if has_files(store, collection) else store.case_digests(collection)
    return texts.stamp(
        store, collection, [*given_terms(store, collection), *sorted(map(bytes.hex, cases.values()))]
    )


def given_terms(store: Store, collection: str) -> list[str]:
    """The listed terms, or else the labels of the cases that text files may speak of."""
    if (listed := texts.terms(store, collection)) or not has_files(store, collection):
        return listed
    scope = collection if collection in store.collections() else None
    return sorted(set(map(store.vocabulary().label, store.case_sizes(scope))))


def with_terms(corpus: Text, language: str) -> tuple[Text, bool]:
    """The corpus with terms to categorize, and whether they had to be found in it."""
    if not corpus.are_labels:
        return corpus, False

    from sortal.reasoners.bcf.nouns import find_terms
    from sortal.reasoners.bcf.words import Lexicon, key

    corpus = corpus._replace(sentences=list(corpus.sentences))
    # Rows that are only numbered have no labels that a text could mean.
    if keys := {key(label) for label in corpus.terms if any(map(str.isalpha, label))}:
        mentions = map(Lexicon(corpus.terms, language).tokens, corpus.sentences)
        if not all(map(keys.isdisjoint, mentions)):
            return corpus, False
    terms = find_terms(corpus.sentences, language)
    log.info("Found %s in the text; `ingest --concepts FILE` would list others.", counted(len(terms), "term"))
    return corpus._replace(terms=terms), True


def _of_cases(store: Store, collection: str) -> Iterator[str]:
    from sortal.kb.readers.text import sentences_of

    vocabulary, language = store.vocabulary(), texts.language(store, collection)
    columns = {name for name, predicate in vocabulary.items() if predicate.datatype == "text"}
    facts = (fact for case in store.cases(collection) for fact in case.facts) if columns else ()
    cells = {(fact[0], fact[-1]) for fact in facts if fact[0] in columns and type(fact[-1]) is Constant}
    if used := sorted({vocabulary.label(column) for column, _ in cells}):
        log.info("The text is that of %s.", ", ".join(map(repr, used)))
    for _, cell in cells:
        # A literal with a language tag has its bare text for a label.
        yield from sentences_of(vocabulary.labels.get(cell, cell), language)
