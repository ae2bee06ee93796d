"""A short, unique label for each concept, from what sets it apart.

A label is a conjunction of up to three terms, chosen greedily for how well it picks out the concept's
members (the F-measure, taking terms as independent within a concept). One term tells the concept
from its siblings, and the others from all the rest, so that a label is clear without the tree around it.
Below a natural category, a label only says what sets the concept apart within its parent.
"""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations, islice
from operator import mul
from typing import NamedTuple

from sortal.hierarchy import Concept, Evidence
from sortal.reasoners.explanation.census import Census, spread
from sortal.reasoners.explanation.statements import Statement
from sortal.reasoners.revision.identity import make_unique
from sortal.wording import PREPOSITION, SOMETHING

TOP = "all cases"
MOST_TERMS = 3
# A term is cut short at this many characters, and none is added to a label that would pass the second.
LONGEST_TERM = 90
LONGEST_LABEL = 64
# An existing class or label names a concept that it fits at least this well.
FIT = 0.8

_MOST_CANDIDATES = 16
_MOST_RIVALS = 40
# What a further term must add to the F-measure.
_GAIN = 0.04
# "A or B" must beat a conjunction by this much, or come this close to one that only says what is not there.
_MARGIN = 0.15
# Each of the two must bring at least this share of the members.
_LEAST_SHARE = 0.15
# People take in what is there more easily than what is not. A system of relations says the most.
_COSTS = {
    "system": -0.02,
    "type": 0.0,
    "value": 0.01,
    "flag": 0.02,
    "link": 0.03,
    "range": 0.15,
    "denial": 0.2,
    "vague": 0.3,
}
_ABSENCE = 0.2
# A term that holds for this share of a concept's siblings says nothing new about it.
_INHERITED = 0.9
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

    @property
    def is_negative(self) -> bool:
        return not self.present or self.statement.form == "denial"


class _Choice(NamedTuple):
    """A label's terms, others to add if it is taken, and what it asserts of the members."""

    terms: list[str]
    spare: list[str]
    claims: tuple[_Term, ...] = ()


def name(census: Census, contrasts: Mapping[str, list[Evidence]]) -> None:
    """Label the census's concepts. `contrasts` has each one's statements beside its siblings'."""
    hierarchy, children, sizes = census.hierarchy, census.children, census.sizes
    top = hierarchy.root.id
    largest = {id: heapq.nlargest(_MOST_RIVALS, children[id], key=sizes.__getitem__) for id in children}
    names = _existing_names(census, contrasts)
    choices, categories = {top: _Choice([TOP], [])}, hierarchy.categories()
    for id, concept in islice(hierarchy.concepts.items(), 1, None):
        lineage = list(islice(hierarchy.lineage(id), _MOST_RIVALS))
        claims = [claim for above in lineage[1:] for claim in choices[above.id].claims]
        usable = _consistent(census, id, contrasts[id], claims)
        if categories[id] in (None, id):
            others = (other for c in lineage for other in largest.get(c.parent or "", ()) if other != c.id)
            choice = _choose(census, concept, usable, list(islice(others, _MOST_RIVALS)))
        else:
            choice = _choose(census, concept, list(filter(_is_new, usable)), None)
        choices[id] = _Choice([names[id]], choice.terms + choice.spare) if id in names else choice

    def priority(concept: Concept) -> tuple[bool, bool]:
        return concept.id not in names, not concept.natural

    taken: set[frozenset[str]] = set()
    wanted = Counter(frozenset(choice.terms) for choice in choices.values())
    for concept in sorted(hierarchy.concepts.values(), key=priority):
        choice, category = choices[concept.id], categories[concept.id]
        above = [choices[id] for id in (category, concept.parent) if id and id not in (concept.id, top)]
        leads = [term for one in above for term in one.terms[:1]]
        is_below = category not in (None, concept.id) and concept.id not in names
        if is_below and choice.terms and wanted[frozenset(choice.terms)] > 1:
            # Several categories divide in the same way, so each part says whose it is.
            choice = choice._replace(terms=list(dict.fromkeys(leads[:1] + choice.terms)))
        wordings = list(_wordings(choice, leads[-1:]))
        terms = next((terms for terms in wordings if frozenset(terms) not in taken), wordings[0])
        taken.add(frozenset(terms))
        concept.label = ", ".join(terms)
    make_unique(hierarchy.concepts.values())


def cost(statement: Statement, absent: bool = False) -> float:
    """How much harder than a class's name a statement is to take in, up to 1."""
    form = _ABSENCE if absent else _COSTS[statement.form]
    return form + _reading_cost(statement.text) + 0.03 * (statement.tally > 1)


def overlap(first: Statement, first_present: bool, second: Statement, second_present: bool) -> bool:
    """Whether two terms are about one thing, so that the second would add little."""
    if first_present == second_present:
        return first.implies(second) or second.implies(first) or first.end.lower() == second.end.lower() != ""
    if first.form == second.form and first.form in ("value", "link") and first.tally == second.tally:
        # Two values of one property.
        return first.parts - {first.text} == second.parts - {second.text} != set()
    return first.parts == second.parts


@lru_cache(maxsize=1 << 14)
def _reading_cost(text: str) -> float:
    unclear = 0.15 * bool(_IDENTIFIER.search(text)) + 0.12 * bool(
        PREPOSITION.search(text) or text.endswith(" it")
    )
    return min(len(text), 150) / 500 + unclear + 0.06 * (SOMETHING in text)


def _f_measure(found: float, size: float, wrong: float) -> float:
    """Weighted to recall: a label that is false of a member misleads more than one true of an outsider."""
    return 3 * found / (2 * size + found + wrong or 1)


def _existing_names(census: Census, contrasts: Mapping[str, list[Evidence]]) -> dict[str, str]:
    """Each class or label that fits a concept goes to the one that it fits best, at whatever level."""
    root, sizes = census.hierarchy.root.id, census.sizes
    fits = []
    for id, items in contrasts.items():
        for text in (item.text for item in items if census.statements[item.text].name):
            found, total = census.counts[id].get(text, 0), census.counts[root].get(text, 0)
            fit = 2 * found / (sizes[id] + total or 1)
            if fit >= FIT and fit > 2 * total / (sizes[root] + total):
                fits.append((-round(fit, 6), -sizes[id], len(text), census.statements[text].name, id))
    names: dict[str, str] = {}
    used = set()
    for *_, words, id in sorted(fits):
        if id not in names and words not in used:
            names[id] = _shorten(words)
        used.add(words)
    for id, children in reversed(census.children.items()):
        named = [child for child in children if child in names]
        either = " or ".join(sorted(names[child] for child in named))
        is_union = len(named) > 1 and sum(sizes[child] for child in named) == sizes[id]
        if is_union and id != root and either.count(" or ") < MOST_TERMS and len(either) <= LONGEST_LABEL:
            names.setdefault(id, either)
    return names


def _consistent(census: Census, id: str, contrasts: list[Evidence], claims: list[_Term]) -> list[Evidence]:
    """Where a concept is an exception to a label above it, its own label keeps off that subject."""
    broken = [c.statement for c in claims if (census.probability(id, c.statement.text) >= 0.5) != c.present]
    subjects = frozenset().union(*(statement.parts for statement in broken))
    return [item for item in contrasts if subjects.isdisjoint(census.statements[item.text].parts)]


def _is_new(item: Evidence) -> bool:
    return (item.elsewhere if item.probability >= 0.5 else 1 - item.elsewhere) < _INHERITED


def _choose(census: Census, concept: Concept, contrasts: list[Evidence], rivals: list[str] | None) -> _Choice:
    """Without `rivals`, the concept is only told from the rest of its parent."""
    terms = _candidates(census, concept, contrasts, rivals)
    found = size = float(census.sizes[concept.id])
    if rivals is None:
        wrong = [census.sizes[concept.parent or ""] - size]
    else:
        wrong = [float(census.sizes[rival]) for rival in rivals]
    chosen: list[_Term] = []
    fit = 0.0
    while terms and len(chosen) < MOST_TERMS:
        fits = [_f_measure(found * t.inside, size, sum(map(mul, wrong, t.outside))) for t in terms]
        if not chosen:
            scores = [(f + t.contrast) * t.worth * t.inside**0.5 for f, t in zip(fits, terms, strict=True)]
        else:
            room = LONGEST_LABEL - sum(len(term.words) + 2 for term in chosen)
            gains = [(f - fit) * t.worth * (len(t.words) <= room) for f, t in zip(fits, terms, strict=True)]
            scores = [gain * t.worth**2 * (gain >= _GAIN) for gain, t in zip(gains, terms, strict=True)]
            if max(scores) <= 0:
                scores = [t.contrast * t.worth * _is_companion(t, chosen) for t in terms]
                if max(scores) <= 0:
                    break
        best = max(range(len(terms)), key=lambda i: round(scores[i], 6))
        term, fit = terms[best], fits[best]
        chosen.append(term)
        found, wrong = found * term.inside, list(map(mul, wrong, term.outside))
        terms = [t for t in terms if not overlap(t.statement, t.present, term.statement, term.present)]

    words = [term.words for term in sorted(chosen, key=lambda term: term.is_negative)]
    spare = [term.words for term in terms[:MOST_TERMS]]
    needed = max(fit + (-_MARGIN if all(term.is_negative for term in chosen) else _MARGIN), 0.6)
    within = concept.parent if rivals is None else None
    either = _either(census, concept.id, within or census.hierarchy.root.id, needed) if needed < 1 else None
    return _Choice([either], words + spare) if either else _Choice(words, spare, tuple(chosen))


def _is_companion(term: _Term, chosen: list[_Term]) -> bool:
    """One short word is easily misread; a second that marks the concept as well gives it a sense."""
    short = len(chosen) == 1 and len(chosen[0].words) + len(term.words) <= LONGEST_LABEL // 2
    marks = term.inside >= 0.85 and term.contrast >= 0.6 * chosen[0].contrast > 0
    return short and marks and term.worth > 0.9


def _candidates(
    census: Census, concept: Concept, contrasts: list[Evidence], rivals: list[str] | None
) -> list[_Term]:
    """The terms that best tell the concept from its siblings, and those that best tell it from all."""
    id, root = concept.id, census.hierarchy.root.id
    near, far = [], []
    for text, probability, elsewhere in contrasts:
        sign = 1 if probability >= 0.5 else -1
        worth = 1 - cost(census.statements[text], sign < 0)
        entry = text, probability, elsewhere, worth
        near.append((-round(sign * (probability - elsewhere) * worth, 6), entry))
        far.append((-round(sign * (probability - census.elsewhere(id, text, root)) * worth, 6), entry))
    best = heapq.nsmallest(_MOST_CANDIDATES, near) + heapq.nsmallest(_MOST_CANDIDATES, far if rivals else [])
    columns = [(census.counts[rival], census.sizes[rival] or 1) for rival in rivals or ()]
    terms = []
    for text, inside, elsewhere, worth in dict.fromkeys(entry for rank, entry in best if rank < 0):
        statement, present = census.statements[text], inside >= 0.5
        words = statement.name or text
        outside = [elsewhere] if rivals is None else [counts.get(text, 0) / size for counts, size in columns]
        if not present:
            words, outside = _absence(census, id, statement), [1 - p for p in outside]
            inside, elsewhere = 1 - inside, 1 - elsewhere
        terms.append(_Term(_shorten(words), statement, present, worth, inside, inside - elsewhere, outside))
    return terms


def _absence(census: Census, id: str, statement: Statement) -> str:
    """Members that have fewer than three, but do have two, have "just 2"."""
    if statement.tally > 1:
        single, fewer = statement.text.partition(" ")[2], statement.tally - 1
        if census.probability(id, single if fewer == 1 else f"{fewer}+ {single}") > 0.9:
            return f"just {fewer} {single}"
    return statement.absence


def _either(census: Census, id: str, within: str, needed: float) -> str | None:
    """Two statements that between them pick out a concept, as "hooves or flippers" may, if any do so well."""
    size, totals = census.sizes[id], census.counts[within]
    ranked = [
        (-round(count * (1 - cost(statement)), 6), text, max(totals.get(text, 0) - count, 0))
        for text, count in census.counts[id].items()
        if count >= max(size * _LEAST_SHARE, 2, 0.7 * totals.get(text, 0))
        and (statement := census.statements[text]).form not in ("denial", "known", "range", "vague")
        and len(text) <= LONGEST_LABEL // 2
    ]
    members = [census.said[name] for name in spread(census.read[id], 100)]
    options = [
        (text, wrong, {i for i, said in enumerate(members) if text in said})
        for _, text, wrong in heapq.nsmallest(_MOST_CANDIDATES, ranked)
    ]
    best = None
    for (first, wrong, having), (second, also_wrong, also_having) in combinations(options, 2):
        # Each has to bring members that the other does not.
        if min(len(having - also_having), len(also_having - having)) >= len(members) * _LEAST_SHARE:
            fit = _f_measure(size * len(having | also_having) / len(members), size, wrong + also_wrong)
            if fit > needed + 1e-9:
                needed, best = fit, (census.statements[first], census.statements[second])
    return best and _one_of(*best)


def _one_of(first: Statement, second: Statement) -> str:
    """Two values of one property name it once: "colour red or dark blue"."""
    words = [statement.name or statement.text for statement in (first, second)]
    links = [f"{part} " for part in first.parts & second.parts if isinstance(part, str)]
    shared = (link for link in links if all(one.startswith(link) for one in words))
    return f"{words[0]} or {words[1].removeprefix(max(shared, key=len, default=''))}"


def _wordings(choice: _Choice, inherited: list[str]) -> Iterator[list[str]]:
    """The label, then longer ones in case it is taken."""
    terms = choice.terms or ["other", *inherited]
    yield terms
    for term in (*choice.spare, *inherited):
        yield list(dict.fromkeys([*terms, term]))


def _shorten(words: str) -> str:
    if len(words) <= LONGEST_TERM:
        return words
    return words[:LONGEST_TERM].rsplit(" ", 1)[0].rstrip(" ,:;") + "…"
