"""Labels for an export's entities. Protégé shows them in place of IRIs, so those of a kind must differ."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from sortal.cases import local_name
from sortal.kb.terms import OWL, RDFS, Triple, bare, literal, spelling

# What follows the label of a concept whose name one of the user's classes has already.
LEARNED = " (learned)"
# XML has no way to write these.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def label_triples(
    kinds: Mapping[str, str],
    names: Mapping[str, str],
    concepts: Collection[str],
    labels: Iterable[tuple[str, str]],
    are_in_rdf: bool,
) -> Iterator[Triple]:
    """Each entity of `kinds` keeps the `labels` that the user's data gives it, or else gets its name.

    `labels` has terms with their labels, sorted.
    """
    given: dict[str, tuple[tuple[str, str], ...]] = {}
    taken: set[tuple[str, tuple[str, str]]] = set()
    for term, pairs in groupby(labels, itemgetter(0)):
        own = tuple(_own_labels(label for _, label in pairs))
        if term not in kinds and are_in_rdf:
            # An individual that the export leaves out has its labels too, once both files are opened.
            taken.update((OWL.NamedIndividual, label) for label in own)
        elif own and term in kinds and term not in concepts:
            given[term] = own
    made = {
        term: (kind, (_cleaned(names.get(term, "")) or _tail(term), ""))
        for term, kind in kinds.items()
        if term not in given
    }
    theirs = Counter((kinds[term], label) for term, own in given.items() for label in own)
    shared = {label for label, count in Counter(made.values()).items() if count > 1}
    taken.update(theirs)

    def distinct(term: str, text: str, language: str, is_shared: bool) -> Triple:
        options = [text] * (not is_shared) + [text + LEARNED] * (term in concepts)
        options += [f"{text} ({_tail(term)})"] * (_tail(term) != text) + [f"{text} <{bare(term)}>"]
        text = next((one for one in options if (kinds[term], (one, language)) not in taken), options[-1])
        taken.add((kinds[term], (text, language)))
        return term, RDFS.label, literal(text) + language

    for term in sorted(sorted(made), key=lambda term: 2 * (term not in concepts) + (made[term] in shared)):
        label = made.pop(term)
        yield distinct(term, *label[1], term not in concepts and label in shared)
    for term, own in given.items():
        for text, language in own:
            is_shared = theirs[kinds[term], (text, language)] > 1
            yield (
                distinct(term, text, language, True)
                if is_shared
                else (term, RDFS.label, literal(text) + language)
            )


def writable(term: str) -> str:
    if term[-1] == '"' and ("\\" in term or not term.isprintable()):
        return literal(_UNWRITABLE.sub(" ", spelling(term)))
    return term


def _own_labels(terms: Iterable[str]) -> list[tuple[str, str]]:
    """Each with its language tag, if it has one."""
    labels = (label for label in terms if label[0] == '"')
    found = {
        (_cleaned(spelling(label)), re.sub(r"--.*|\^\^.*", "", label[label.rindex('"') + 1 :]))
        for label in labels
    }
    return sorted(label for label in found if label[0])


def _cleaned(text: str) -> str:
    return _UNWRITABLE.sub(" ", text).strip()


def _tail(term: str) -> str:
    return _cleaned(local_name(bare(term))) or bare(term)


def title(hierarchy: str) -> str:
    """An exported ontology's comment, which also tells which hierarchy an edited one goes back to."""
    return f"The hierarchy {hierarchy!r}, as learned by sortal."
