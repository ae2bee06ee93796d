"""Statements in the user's own words: "cube on upright platform", "hooves", "no eggs", "weight ≥ 20".

An entity's name means nothing outside its case, so it is worded by its attributes, or by the links that
lead to it from the case's anchor. Two statements with the same words are the same statement.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sortal.cases import Case, Constant, Expression, Resource, Vocabulary
from sortal.scheme import Range

TRUTH = dict.fromkeys(("true", "yes", "y", "t", "present"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "absent", "none"), False
)
SOMETHING = "something"
# In a dense graph a neighbour is reached by many links, and each would repeat all that is said of it.
MOST_PATHS = 3

_CAMEL_CASE = re.compile(r"[a-z]{2,}([A-Z][a-z]+)+")
# Guesses at English grammar. A wrong one makes a phrase clumsy, never false.
PREPOSITION = re.compile(r"\b(of|by|to|in|on|at|with|from|for|about)$")
ADJECTIVE = re.compile(
    r"\w{3,}(ed|ive|ous|ful|less|ic|al|ar|able|ible|borne|ary|[^aeiolrt]y|lly|rry)|big|small|large|tall|short"
    r"|long|wide|narrow|thin|thick|heavy|light|dark|hot|cold|warm|wet|dry|fast|slow|strong|weak|flat|round"
    r"|upright|open|old|new|young|wild|red|green|blue|yellow|orange|brown|black|white|gr[ae]y"
)
_VERB = re.compile(rf"^(is|isa|was|[a-z-]*[^su\W]s|\w+ed)( |$)|{PREPOSITION.pattern}")


class Wording:
    """Puts facts into the words of one vocabulary.

    >>> tower = Case.of("t", [["on", "a", "b"], ["cube", "a"], ["platform", "b"], ["upright", "b"]])
    >>> Wording(tower.vocabulary).certain(tower)
    ['cube on upright platform']
    """

    def __init__(self, vocabulary: Vocabulary):
        self.vocabulary = vocabulary
        self._words: dict[str, str] = {}
        self._things: dict[tuple[str, ...], str] = {}

    def words(self, name: str) -> str:
        """A predicate or a resource, as a person would write it."""
        if name not in self._words:
            words = self.vocabulary.label(name) or name
            if words != name and name not in self.vocabulary.labels:
                words = words.replace("_", " ")
            if _CAMEL_CASE.fullmatch(words):
                words = re.sub("(?=[A-Z])", " ", words).lower()
            self._words[name] = " ".join(words.split())
        return self._words[name]

    def truth(self, fact: Expression) -> bool | None:
        """What a yes/no value says; None for any other fact."""
        if len(fact) != 3 or type(fact[2]) is not Constant:
            return None
        predicate = self.vocabulary.get(fact[0])
        if predicate is not None and predicate.datatype == "yes/no":
            return TRUTH.get(fact[2].lower(), fact[2] != "0")
        # Among other categories, a single letter is a code.
        return TRUTH.get(fact[2].lower()) if len(fact[2]) > 1 else None

    def thing(self, attributes: tuple[str, ...]) -> str:
        """An entity by its attributes, adjectives first."""
        if attributes not in self._things:
            words = sorted(map(self.words, attributes), key=lambda w: (not ADJECTIVE.fullmatch(w), w))
            self._things[attributes] = " ".join(words)
        return self._things[attributes]

    def phrase(
        self, fact: Expression, subject: Any = None, things: Mapping[str, str] | None = None, lead: str = ""
    ) -> str:
        """A fact, as said of `subject`, to which `lead` leads. Entities that `things` lacks are left out."""
        functor = self.words(fact[0])
        terms = [self._term(term, subject, things or {}) for term in fact[1:]]
        if len(terms) == 2 and _same(fact[1], subject):
            truth = self.truth(fact)
            if truth is not None:
                return _onward(functor if truth else denial(functor), lead)
            return f"{_onward(functor, lead)} {'itself' if _same(fact[2], subject) else terms[1]}".strip()
        if len(terms) == 2 and _same(fact[2], subject):
            return _inverse(functor, terms[0], lead)
        if not any(terms):
            return lead.replace(SOMETHING, functor, 1).strip() if lead.endswith(" it ") else lead + functor
        if len(terms) == 1:
            return f"{functor} {terms[0]}"
        terms = [term or SOMETHING for term in terms]
        if self.is_commutative(fact):
            return f" {functor} ".join(sorted(terms))
        if len(terms) > 2:
            return f"{functor}({', '.join(terms)})"
        if terms[0] == terms[1] and self.is_dimension(fact[1]):
            return f"{functor} {terms[0]}"
        return f"{terms[0]} {functor} {terms[1]}"

    def paths(self, facts: Sequence[Expression], anchor: str | None) -> Iterator[tuple[str, Any, Expression]]:
        """Each fact with the node that it is said of, and the words that lead there from the anchor.

        The node is None for a fact that cannot be reached.
        """
        leads: dict[Any, list[str]] = {} if anchor is None else {anchor: [""]}
        while leads and facts:
            farther: list[Expression] = []
            reached: dict[Any, set[str]] = defaultdict(set)
            for fact in facts:
                ends = [term for term in fact[1:] if term in leads and _is_node(term)]
                if not ends or len(fact) > 3 or Expression in map(type, fact):
                    farther.append(fact)
                    continue
                node = ends[0]
                other = fact[-1] if fact[1] == node else fact[1]
                for lead in leads[node]:
                    yield lead, node, fact
                    if _is_node(other) and other not in leads:
                        reached[other].add(self.link(fact[0], fact[1] == node, lead) + " ")
            facts, leads = farther, {node: sorted(found)[:MOST_PATHS] for node, found in reached.items()}
        for fact in facts:
            yield "", None, fact

    def link(self, functor: str, forward: bool, lead: str = "") -> str:
        """A step from one node to the next, whichever that is."""
        return _onward(self.words(functor), lead) if forward else _inverse(self.words(functor), "", lead)

    def certain(self, generalization: Case) -> list[str]:
        """What is true of every member, each fact in its most specific words."""
        facts = tightest([fact for fact, count in generalization.counted() if count == generalization.size])
        paths = list(self.paths(facts, generalization.anchor))
        loose = [fact for _, node, fact in paths if node is None]
        things = {entity: self.thing(tuple(names)) for entity, names in attributes(loose).items()}
        related = {atom for fact in loose if not is_attribute(fact) for atom in fact.atoms()}
        texts = {self.phrase(fact, node, lead=lead) for lead, node, fact in paths if node is not None}
        texts |= {self.phrase(fact, None, things) for fact in loose if not is_attribute(fact)}
        return sorted(texts | {words for entity, words in things.items() if entity not in related})

    def is_dimension(self, term: Any) -> bool:
        """Whether a term is a function of something, as `(pressure beaker)` is."""
        predicate = self.vocabulary.get(term[0]) if isinstance(term, Expression) else None
        return predicate is not None and predicate.kind == "function"

    def is_commutative(self, fact: Expression) -> bool:
        return fact[0] in self.vocabulary and self.vocabulary[fact[0]].commutative

    def _term(self, term: Any, subject: Any, things: Mapping[str, str]) -> str:
        if isinstance(term, Expression):
            words = self.phrase(term, subject, things)
            has_terms = any(self._is_statement(part) or things.get(part) for part in term[1:])
            is_clause = has_terms and self._is_statement(term) and not self.is_commutative(term)
            return f"({words})" if is_clause else words
        if _same(term, subject):
            return ""
        if type(term) is str:
            return things.get(term, "")
        return self.words(term) if type(term) is Resource else " ".join(str(term).split())

    def _is_statement(self, term: Any) -> bool:
        return isinstance(term, Expression) and not self.is_dimension(term)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(probability: float) -> str:
    """Never rounded to all or none.

    >>> percent(0.999), percent(1.0)
    ('99%', '100%')
    """
    return f"{min(max(probability, 0.01), 0.99) if 0 < probability < 1 else probability:.0%}"


def denial(words: str) -> str:
    """The opposite of a property or a link.

    >>> denial("eggs"), denial("has tail"), denial("is active")
    ('no eggs', 'has no tail', 'is not active')
    """
    verb, _, rest = words.partition(" ")
    if rest and verb in ("has", "is"):
        return f"{verb} {'no' if verb == 'has' else 'not'} {rest}"
    if verb == SOMETHING:
        return f"nothing {rest}"
    return f"not {words}" if ADJECTIVE.fullmatch(words) or PREPOSITION.search(words) else f"no {words}"


def is_attribute(fact: Expression) -> bool:
    return len(fact) == 2 and type(fact[1]) is str


def attributes(facts: Iterable[Expression]) -> dict[str, list[str]]:
    """The attributes of each entity that has any."""
    found = defaultdict(list)
    for fact in filter(is_attribute, facts):
        found[fact[1]].append(fact[0])
    return found


def tightness(bound: Range) -> tuple[str, float]:
    """A range's side, and a number that grows as the range narrows."""
    side, value = bound.split(" ", 1)
    try:
        magnitude = float(value)
    except ValueError:
        magnitude = float(re.sub(r"\D", "", value).ljust(14, "0"))
    return side, magnitude if side == "≥" else -magnitude


def tightest(facts: Iterable[Expression]) -> list[Expression]:
    """Of the nested ranges that describe one value, only the innermost on each side."""
    kept: dict[Any, Expression] = {}
    for fact in sorted(facts, key=lambda fact: tightness(fact[-1])[1] if type(fact[-1]) is Range else 0):
        kept[(fact[:-1], fact[-1][0]) if type(fact[-1]) is Range else fact] = fact
    return list(kept.values())


def _onward(link: str, lead: str) -> str:
    """A further step: "publication is about", "publication with author"."""
    if not lead:
        return link
    is_noun, noun = _is_noun(link), link.removeprefix("has ")
    if lead.endswith(" it "):
        return f"{lead}and has {noun}" if is_noun else f"{lead}and {link}"
    if PREPOSITION.search(lead.rstrip()):
        return f"{lead}{SOMETHING} with {noun}" if is_noun else f"{lead}what {link}"
    return f"{lead}with {noun}" if is_noun else lead + link


def _inverse(link: str, source: str, lead: str) -> str:
    """A link seen from its far end: "part of car", "author of paper", "virus affects it"."""
    joint = (
        "and that " if lead.endswith(" it ") else "what " if PREPOSITION.search(lead.rstrip()) else "that "
    )
    clause = lead and lead + joint
    if _is_noun(link):
        return f"{clause and clause + 'is '}{link.removeprefix('has ')} of {source}".strip()
    return f"{clause}{source or SOMETHING} {link}{'' if lead else ' it'}"


def _is_noun(link: str) -> bool:
    return link.startswith("has ") or not _VERB.search(link)


def _is_node(term: Any) -> bool:
    return type(term) is str or type(term) is Resource


def _same(term: Any, node: Any) -> bool:
    return type(term) is type(node) and term == node
