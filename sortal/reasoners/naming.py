"""A short, unique label for each concept, from what sets it apart.

A label is a conjunction of up to three terms, chosen greedily for how well it picks out the concept's
members (the F-measure, taking terms as independent within a concept). The first term tells the concept
from its siblings, and the others from all the rest, so that a label is clear without the tree around it.
"""

from __future__ import annotations

import heapq
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from operator import mul
from typing import NamedTuple

from sortal.hierarchy import Concept, Evidence
from sortal.reasoners.census import Census
from sortal.reasoners.identity import make_unique
from sortal.reasoners.statements import Statement
from sortal.wording import PREPOSITION, SOMETHING

TOP = "all cases"
MOST_TERMS = 3
# A term is cut short at this many characters, and none is added to a label that would pass the second.
LONGEST_TERM = 48
LONGEST_LABEL = 64
# An existing class or label names a concept that it fits at least this well.
FIT = 0.8

_MOST_CANDIDATES = 16
_MOST_RIVALS = 40
# What a further term must add to the F-measure.
_GAIN = 0.04
# People take in what is there more easily than what is not. A system of relations says the most.
_COSTS = {
    "system": -0.02,
    "type": 0.0,
    "value": 0.01,
    "flag": 0.02,
    "link": 0.03,
    "range": 0.05,
    "denial": 0.12,
    "vague": 0.2,
}
_ABSENCE = 0.15
_IDENTIFIER = re.compile(r"[^\W\d]\d{2,}|\d{2,}[^\W\d]")


class _Term(NamedTuple):
    words: str
    statement: Statement
    present: bool
    worth: float
    inside: float
    contrast: float
    # Its probability in each rival concept.
    outside: list[float]


class _Choice(NamedTuple):
    terms: list[str]
    fit: float
    spare: list[str]


def name(census: Census, contrasts: Mapping[str, list[Evidence]]) -> None:
    """Label the census's concepts. `contrasts` has each one's statements beside its siblings'."""
    hierarchy = census.hierarchy
    largest = {
        id: heapq.nlargest(_MOST_RIVALS, below, key=census.sizes.__getitem__)
        for id, below in census.children.items()
    }
    names = _existing_names(census, contrasts)
    choices: dict[str, _Choice] = {}
    for id, concept in reversed(hierarchy.concepts.items()):
        lineage = islice(hierarchy.lineage(id), _MOST_RIVALS)
        others = (other for c in lineage for other in largest.get(c.parent or "", ()) if other != c.id)
        choice = _choose(census, concept, contrasts[id], list(islice(others, _MOST_RIVALS)))
        if id in names:
            choice = _Choice([names[id]], 1.0, choice.terms + choice.spare)
        elif concept.parent is None:
            choice = _Choice([TOP], 1.0, [])
        else:
            choice = _either(census, id, choices, names, choice)
        choices[id] = choice

    taken: set[frozenset[str]] = set()
    for concept in sorted(
        hierarchy.concepts.values(), key=lambda c: (c.id not in names, c.parent is not None, not c.natural)
    ):
        wordings = list(_wordings(choices[concept.id], choices.get(concept.parent or "")))
        terms = next((terms for terms in wordings if frozenset(terms) not in taken), wordings[0])
        taken.add(frozenset(terms))
        concept.label = ", ".join(terms)
    make_unique(hierarchy.concepts.values())


def cost(statement: Statement, absent: bool = False) -> float:
    """How much harder than a class's name a statement is to take in, from 0 to 1."""
    form = _ABSENCE if absent else _COSTS[statement.form]
    return form + _reading_cost(statement.text) + 0.03 * (statement.tally > 1)


def overlap(first: Statement, first_present: bool, second: Statement, second_present: bool) -> bool:
    """Whether one of two terms says all that the other does, or names a value that the other rules out."""
    if first_present == second_present:
        return first.implies(second) or second.implies(first) or first.end == second.end != ""
    present, absent = (first, second) if first_present else (second, first)
    return present.form == absent.form == "value" and present.parts - {present.text} == absent.parts - {
        absent.text
    }


@lru_cache(maxsize=1 << 14)
def _reading_cost(text: str) -> float:
    unclear = 0.15 * bool(_IDENTIFIER.search(text)) + 0.12 * bool(PREPOSITION.search(text))
    return min(len(text), 100) / 500 + unclear + 0.06 * (SOMETHING in text)


def _f_measure(found: float, size: float, wrong: float) -> float:
    """Weighted to recall: a label that is false of a member misleads more than one true of an outsider."""
    return 3 * found / (2 * size + found + wrong or 1)


def _existing_names(census: Census, contrasts: Mapping[str, list[Evidence]]) -> dict[str, str]:
    """Each class or label that fits a concept goes to the one that it fits best, at whatever level."""
    root = census.hierarchy.root.id
    fits = []
    for id, items in contrasts.items():
        for text in (item.text for item in items if census.statements[item.text].name):
            found, total = census.counts[id].get(text, 0), census.counts[root][text]
            fit = 2 * found / (census.sizes[id] + total)
            if fit >= FIT and fit > 2 * total / (census.sizes[root] + total):
                fits.append((-round(fit, 6), -census.sizes[id], len(text), census.statements[text].name, id))
    names: dict[str, str] = {}
    used = set()
    for *_, words, id in sorted(fits):
        if id not in names and words not in used:
            names[id] = _shorten(words)
        used.add(words)
    return names


def _choose(census: Census, concept: Concept, contrasts: list[Evidence], rivals: list[str]) -> _Choice:
    terms = _candidates(census, concept, contrasts, rivals)
    size = census.sizes[concept.id]
    found, wrong = float(size), [float(census.sizes[rival]) for rival in rivals]
    chosen: list[_Term] = []
    fit = 0.0
    while terms and len(chosen) < MOST_TERMS:
        room = LONGEST_LABEL - sum(len(term.words) + 2 for term in chosen)
        fits = [_f_measure(found * t.inside, size, sum(map(mul, wrong, t.outside))) for t in terms]
        if not chosen:
            scores = [(f + t.contrast) * t.worth for f, t in zip(fits, terms, strict=True)]
        else:
            scores = [
                (f - fit) * t.worth**3 * (len(t.words) <= room) for f, t in zip(fits, terms, strict=True)
            ]
            if max(scores) < _GAIN:
                # One short word is easily misread; a second that marks the concept as well gives it a sense.
                scores = [t.contrast * t.worth * _is_companion(t, chosen) for t in terms]
                if max(scores) <= 0:
                    break
        best = max(range(len(terms)), key=lambda i: round(scores[i], 6))
        term, fit = terms[best], fits[best]
        chosen.append(term)
        found, wrong = found * term.inside, list(map(mul, wrong, term.outside))
        terms = [t for t in terms if not overlap(t.statement, t.present, term.statement, term.present)]
    return _Choice([term.words for term in chosen], fit, [term.words for term in terms[:MOST_TERMS]])


def _is_companion(term: _Term, chosen: list[_Term]) -> bool:
    short = len(chosen) == 1 and len(chosen[0].words) + len(term.words) <= LONGEST_LABEL // 2
    return short and term.present and term.inside >= 0.85 and term.contrast >= 0.5 * chosen[0].contrast > 0


def _candidates(
    census: Census, concept: Concept, contrasts: list[Evidence], rivals: list[str]
) -> list[_Term]:
    """The terms that best tell the concept from its siblings, and those that best tell it from all."""
    root = census.hierarchy.root.id
    near, far = [], []
    for text, probability, elsewhere in contrasts:
        sign = 1 if probability >= 0.5 else -1
        worth = 1 - cost(census.statements[text], sign < 0)
        entry = text, probability, elsewhere, worth
        near.append((-round(sign * (probability - elsewhere) * worth, 6), entry))
        far.append(
            (-round(sign * (probability - census.elsewhere(concept.id, text, root)) * worth, 6), entry)
        )
    best = heapq.nsmallest(_MOST_CANDIDATES, near) + heapq.nsmallest(_MOST_CANDIDATES, far)
    columns = [(census.counts[rival], census.sizes[rival] or 1) for rival in rivals]
    terms = []
    for text, probability, elsewhere, worth in dict.fromkeys(entry for rank, entry in best if rank < 0):
        statement = census.statements[text]
        outside = [counts.get(text, 0) / size for counts, size in columns]
        if probability >= 0.5:
            words = _shorten(statement.name or text)
            terms.append(_Term(words, statement, True, worth, probability, probability - elsewhere, outside))
        else:
            words, outside = _shorten(statement.absence), [1 - p for p in outside]
            terms.append(
                _Term(words, statement, False, worth, 1 - probability, elsewhere - probability, outside)
            )
    return terms


def _either(
    census: Census, id: str, choices: Mapping[str, _Choice], names: Mapping[str, str], own: _Choice
) -> _Choice:
    """A concept that is little more than its two or three subordinates is named after them."""
    children = census.children[id]
    if (
        not 2 <= len(children) <= MOST_TERMS
        or sum(census.sizes[child] for child in children) < census.sizes[id]
    ):
        return own
    parts = [choices[child] for child in sorted(children, key=lambda child: -census.sizes[child])]
    words = " or ".join(dict.fromkeys(part.terms[0] for part in parts if part.terms))
    if words.count(" or ") != len(parts) - 1 or len(words) > LONGEST_LABEL:
        return own
    if all(child in names for child in children) or (
        own.fit < 0.6 and min(part.fit for part in parts) > own.fit
    ):
        return _Choice([words], min(part.fit for part in parts), own.terms + own.spare)
    return own


def _wordings(choice: _Choice, parent: _Choice | None) -> Iterator[list[str]]:
    """The label, then longer ones in case it is taken."""
    inherited = parent.terms[:1] if parent and parent.terms != [TOP] else []
    terms = choice.terms or ["other", *inherited]
    yield terms
    for term in chain(choice.spare, inherited):
        yield list(dict.fromkeys([*terms, term]))


def _shorten(words: str) -> str:
    if len(words) <= LONGEST_TERM:
        return words
    return words[:LONGEST_TERM].rsplit(" ", 1)[0].rstrip(" ,:;") + "…"
