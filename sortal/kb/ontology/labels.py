"""Labels for an export's entities. Protégé shows them in place of IRIs, so those of a kind must differ."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from sortal.cases import local_name
from sortal.kb.terms import OWL, RDFS, Triple, bare, literal, spelling

# What follows the label of a concept whose name one of the user's classes has already.
LEARNED = " (learned)"
# XML has no way to write these.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
# A label is its text, this and its language, as one string takes half the memory of a pair. No label has it.
_GAP = "\x00"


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
    given: list[tuple[str, str]] = []
    # For each kind of entity, its labels with how many exported entities the user gave them to.
    taken: dict[str, dict[str, int]] = defaultdict(dict)
    unlabelled = dict(kinds)
    for term, pairs in groupby(labels, itemgetter(0)):
        for label in _own_labels(label for _, label in pairs):
            if term not in kinds and are_in_rdf:
                # An individual that the export leaves out has its labels too, once both files are opened.
                taken[OWL.NamedIndividual].setdefault(label, 0)
            elif term in kinds and term not in concepts:
                given.append((term, label))
                taken[kinds[term]][label] = taken[kinds[term]].get(label, 0) + 1
                unlabelled.pop(term, None)
    made = {term: (kind, _cleaned(names.get(term, "")) or _tail(term)) for term, kind in unlabelled.items()}
    del unlabelled
    shared = {name for name, count in Counter(made.values()).items() if count > 1}

    def distinct(term: str, text: str, language: str, is_shared: bool) -> Triple:
        options = [text] * (not is_shared) + [text + LEARNED] * (term in concepts)
        options += [f"{text} ({_tail(term)})"] * (_tail(term) != text) + [f"{text} <{bare(term)}>"]
        used = taken[kinds[term]]
        text = next((one for one in options if one + _GAP + language not in used), options[-1])
        used.setdefault(text + _GAP + language, 0)
        return term, RDFS.label, literal(text) + language

    for term in sorted(sorted(made), key=lambda term: 2 * (term not in concepts) + (made[term] in shared)):
        name = made.pop(term)
        yield distinct(term, name[1], "", term not in concepts and name in shared)
    given.reverse()
    while given:
        term, label = given.pop()
        text, language = label.split(_GAP)
        is_shared = taken[kinds[term]][label] > 1
        yield (
            distinct(term, text, language, True)
            if is_shared
            else (term, RDFS.label, literal(text) + language)
        )


def writable(term: str) -> str:
    if term[-1] == '"' and ("\\" in term or not term.isprintable()):
        return literal(_UNWRITABLE.sub(" ", spelling(term)))
    return term


def _own_labels(terms: Iterable[str]) -> list[str]:
    """Each with `_GAP` and its language tag, if it has one."""
    labels = (label for label in terms if label[0] == '"')
    found = {
        (_cleaned(spelling(label)), re.sub(r"--.*|\^\^.*", "", label[label.rindex('"') + 1 :]))
        for label in labels
    }
    return sorted(text + _GAP + language for text, language in found if text)


def _cleaned(text: str) -> str:
    return _UNWRITABLE.sub(" ", text).strip()


def _tail(term: str) -> str:
    return _cleaned(local_name(bare(term))) or bare(term)


def title(hierarchy: str) -> str:
    """An exported ontology's comment, which also tells which hierarchy an edited one goes back to."""
    return f"The hierarchy {hierarchy!r}, as learned by sortal."
