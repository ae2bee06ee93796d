"""For a person to read: a case beside its concept's generalization, and concepts beside each other."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sortal.cases import Case, Expression, is_flat
from sortal.described import Range, is_description
from sortal.reasoners.sme import match
from sortal.survey import naive
from sortal.wording import INDEFINITE, Wording, tightest

MOST_ROWS = 100
# A drawing with more statements and entities than this cannot be read.
MOST_DRAWN = 36
# A case lacks only what more than this share of the members hold.
USUAL = 0.5


@dataclass
class Alignment:
    """Each statement of the concept comes with the share of the members that hold it, in the case's names."""

    shared: list[tuple[float, str]]
    lacking: list[tuple[float, str]]
    own: list[str]
    # How many of each there are; the lists stop at MOST_ROWS.
    totals: tuple[int, int, int]
    # The relations as a graph. A node has its words, whether the case has it, and its arguments' places.
    drawing: list[tuple[str, bool, list[int]]]


def align(generalization: Case, case: Case) -> Alignment:
    """A described case's own numbers are left out, as `quantities` gives them better than ranges do."""
    wording, shares = Wording(case.vocabulary), generalization.probabilities()
    # A wide row has thousands of statements, which match only themselves.
    mapping = None if case.anchor and is_flat(case) else match(generalization, case)
    partners = mapping.statements if mapping else {fact: fact for fact in case.facts}
    entities = mapping.entities if mapping else {}
    kinds = {fact[1]: fact[0] for fact in sorted(case.facts, key=str) if len(fact) == 2}

    def name(entity: str) -> str:
        # A blank node's label means nothing to a reader.
        return wording.words(kinds.get(entity, INDEFINITE) if entity.startswith("_:") else entity)

    def renamed(term: Any) -> Any:
        if isinstance(term, Expression):
            return Expression((term[0], *map(renamed, term[1:])))
        is_role = type(term) is str and term != generalization.anchor
        return entities.get(term, INDEFINITE) if is_role else term

    def words(fact: Expression) -> str:
        if mapping and case.anchor is None:
            return mapping.spell(fact)
        return wording.phrase(fact, case.anchor, {a: name(a) for a in fact.atoms() if type(a) is str})

    def listed(facts: Iterable[Expression]) -> list[Expression]:
        """The likeliest first; of those, what is said of the case itself, and then the deepest."""

        def rank(fact: Expression) -> tuple[Any, ...]:
            is_indirect = case.anchor not in fact[1:] or any(map(is_description, fact))
            return -shares.get(fact, 0), is_indirect, -str(fact).count("(") * (not case.anchor), str(fact)

        return sorted(tightest(f for f in facts if type(f[-1]) is not Range or f[1] != case.anchor), key=rank)

    # A statement that the case only mentions inside another is not one that it holds.
    facts = set(case.facts)
    held = {fact for fact in shares if partners.get(fact) in facts}
    # What just one member holds came from this very case.
    alone = {fact for fact, count in generalization.counted() if count == 1 < generalization.size}
    shared = listed(held - alone)
    lacking = listed(fact for fact, share in shares.items() if share > USUAL and fact not in held)
    taken = {partners[fact] for fact in held - alone}
    own = listed(fact for fact in case.facts if fact not in taken)

    places: dict[Any, int] = {}
    drawing: list[tuple[str, bool, list[int]]] = []

    def draw(term: Any) -> int:
        if (key := (type(term), term)) not in places:
            if isinstance(term, Expression):
                node = wording.words(partners.get(term, term)[0]), term in partners, list(map(draw, term[1:]))
            elif type(term) is not str:
                node = wording.words(str(term)), True, []
            elif term == generalization.anchor:
                node = wording.member(case.name), True, []
            else:
                node = name(renamed(term)), term in entities, []
            places[key] = len(drawing)
            drawing.append(node)
        return places[key]

    for fact in listed(fact for fact, share in shares.items() if share > USUAL):
        roles = {atom for atom in fact.atoms() if type(atom) is str}
        terms = {(type(term), term) for term in (*fact.statements(), *fact.atoms())}
        is_nested = any(type(term) is Expression and not is_description(term) for term in fact)
        if (len(roles) > 1 or is_nested) and len(terms | places.keys()) <= MOST_DRAWN:
            draw(fact)
    return Alignment(
        [(shares[fact], words(partners[fact])) for fact in shared[:MOST_ROWS]],
        [(shares[fact], words(renamed(fact))) for fact in lacking[:MOST_ROWS]],
        list(map(words, own[:MOST_ROWS])),
        (len(shared), len(lacking), len(own)),
        drawing,
    )


def quantities(cases: Sequence[Case]) -> dict[str, list[float]]:
    """The five-number summary of each of the raw cases' own quantities. A date is in seconds since 1970."""
    values = defaultdict(list)
    for case in cases:
        for fact in case.facts:
            if isinstance(value := fact[-1], float | datetime) and fact[1] == case.anchor:
                values[fact[0]].append(_seconds(value) if isinstance(value, datetime) else value)
    finite = {name: sorted(filter(math.isfinite, found)) for name, found in values.items()}
    return {name: [v[round((len(v) - 1) * q / 4)] for q in range(5)] for name, v in finite.items() if v}


def _seconds(moment: datetime) -> float:
    return (naive(moment) - datetime(1970, 1, 1)).total_seconds()
