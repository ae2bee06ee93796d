"""A case beside its concept's generalization, statement by statement, for a person to read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sortal.cases import Case, Expression
from sortal.reasoners.sme import match
from sortal.scheme import Scheme
from sortal.wording import Wording, tightest

MOST_ROWS = 100
# A case lacks only what more than this share of the members hold.
USUAL = 0.5


@dataclass
class Alignment:
    """Each statement of the concept comes with the share of the members that hold it."""

    shared: list[tuple[float, str, str]]
    lacking: list[tuple[float, str]]
    own: list[str]
    # How many of each there are; the lists stop at MOST_ROWS.
    totals: tuple[int, int, int]
    entities: list[tuple[str, str]]


def align(generalization: Case, raw: Case, scheme: Scheme) -> Alignment:
    case = scheme.describe(raw)
    mapping, wording = match(generalization, case), Wording(case.vocabulary)
    partners, shares = mapping.statements, generalization.probabilities()

    def words(fact: Expression, anchor: str | None) -> str:
        if anchor is None:
            return mapping.spell(fact)
        names: dict[Any, str] = {atom: wording.words(atom) for atom in fact.atoms() if type(atom) is str}
        return wording.phrase(fact, anchor, names)

    def ranked(facts: list[Expression]) -> list[Expression]:
        """The likeliest first; of those, what is said of the case itself, and then the deepest."""

        def rank(fact: Expression) -> tuple[float, bool, int, str]:
            text = str(fact)
            return -shares[fact], generalization.anchor not in fact[1:], -text.count("("), text

        return sorted(tightest(facts), key=rank)

    # A statement that the case only mentions inside another is not one that it holds.
    facts = set(case.facts)
    held = {fact for fact in shares if partners.get(fact) in facts}
    # What just one member holds came from this very case.
    alone = {fact for fact, count in generalization.counted() if count == 1 < generalization.size}
    shared = ranked([fact for fact in shares if fact in held and fact not in alone])
    lacking = ranked([fact for fact, share in shares.items() if share > USUAL and fact not in held])
    taken = {partners[fact] for fact in held - alone}
    own = sorted((fact for fact in tightest(case.facts) if fact not in taken), key=str)
    roles = [(role, entity) for role, entity in mapping.entities.items() if entity != case.anchor]
    return Alignment(
        [
            (shares[fact], words(fact, generalization.anchor), words(partners[fact], case.anchor))
            for fact in shared[:MOST_ROWS]
        ],
        [(shares[fact], words(fact, generalization.anchor)) for fact in lacking[:MOST_ROWS]],
        [words(fact, case.anchor) for fact in own[:MOST_ROWS]],
        (len(shared), len(lacking), len(own)),
        [(mapping.spell(role), mapping.spell(entity)) for role, entity in roles[:MOST_ROWS]],
    )
