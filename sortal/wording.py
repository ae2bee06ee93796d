"""Statements and facts in the user's own words: "cube on upright platform", "no eggs", "weight ≥ 20"."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from sortal import grammar
from sortal.cases import Constant, Expression, Resource, Vocabulary, local_name
from sortal.described import NEAR, THIS, Range, Word, is_description
from sortal.grammar import ADJECTIVE, PREPOSITION
from sortal.statements import ANYTHING, Definition, Pattern, Phrase, Statement, tightness
from sortal.words import YES_OR_NO

# The last three do not make a column one of yes and no, but read as such among categories.
TRUTH = YES_OR_NO | {"present": True, "absent": False, "none": False}
INDEFINITE = "something"

_CAMEL_CASE = re.compile(r"[a-z]{2,}([A-Z][a-z]+)+")
_DECIMAL = re.compile(r"\d[\d.]*(?:e[-+]\d+)?")


class Wording:
    """Puts statements and facts into the words of one vocabulary.

    Where two statements `among` those given would read alike, their namesakes are told apart by their IRIs.

    >>> from sortal.statements import Step
    >>> towns = [Statement((Step("town"),), "resource", f"urn:town:{code}") for code in ("FR", "TX")]
    >>> wording = Wording(Vocabulary(labels={"urn:town:FR": "Paris", "urn:town:TX": "Paris"}), towns)
    >>> [wording.statement(town) for town in towns]
    ['town Paris (FR)', 'town Paris (TX)']
    """

    def __init__(self, vocabulary: Vocabulary, among: Iterable[Statement] = ()):
        self.vocabulary = vocabulary
        self._words: dict[str, str] = {NEAR: "is linked closely to"}
        # Two names can be mistaken only in the same place: as the next step or the end of one path.
        places: dict[object, set[str]] = defaultdict(set)
        for path, form, end, _ in among:
            for at, step in enumerate(path):
                places["after", path[:at]].add(step.predicate)
            if form in ("resource", "class"):
                places[path].add(end)
        alike: dict[object, list[str]] = defaultdict(list)
        for place, names in places.items():
            for name in names:
                alike[place, self.words(name)].append(name)
        for namesakes in (found for found in alike.values() if len(found) > 1):
            ends = [local_name(name) for name in namesakes]
            for name, end in zip(namesakes, ends if len(set(ends)) == len(ends) else namesakes, strict=True):
                self._words[name] = f"{self._plain_words(name)} ({end})"

    def words(self, name: str) -> str:
        """A predicate or a resource, as a person would write it."""
        if name not in self._words:
            self._words[name] = self._plain_words(name)
        return self._words[name]

    def member(self, name: str) -> str:
        """A case by its label. A table's id stays as it is, even if a column has the same name."""
        return " ".join((self.vocabulary.label(name) if ":" in name else name).split()) or name

    def value(self, text: str) -> str:
        """A literal, without its language tag."""
        return " ".join((self.vocabulary.labels.get(text, text) if text[:1] == '"' else text).split())

    def bound(self, predicate: str, text: str) -> str:
        """A range in its quantity's unit, with a fraction of an hour as a clock shows it."""
        unit = self.vocabulary[predicate].unit if predicate in self.vocabulary else None
        if not unit:
            return text
        if unit == "h" and "." in text:
            text = _DECIMAL.sub(lambda number: _clock(float(number[0])), text)
        return text if f"({unit})" in self.words(predicate) else f"{text} {unit}"

    def truth(self, predicate: str, value: str) -> bool | None:
        """What a yes/no value says; None for any other."""
        declared = self.vocabulary.get(predicate)
        if declared is not None and declared.datatype == "yes/no":
            return TRUTH.get(value.lower(), value != "0")
        # Among other categories, a single letter is a code.
        return TRUTH.get(value.lower()) if len(value) > 1 else None

    def statement(self, statement: Statement) -> Phrase:
        path, form, end, least = statement
        lead = ""
        for predicate, forward in path if form == "class" else path[:-1]:
            link = self.words(predicate)
            lead = (_onward(link, lead) if forward else _inverse(link, "", lead)) + " "
        if form == "pattern":
            words = self.pattern(end)
        elif form == "resource" and not path:
            words = self.member(end)
        elif form == "class":
            words = (
                lead.replace(INDEFINITE, self.words(end), 1)
                if lead.endswith(" it ")
                else lead + self.words(end)
            )
        else:
            (predicate, forward), link = path[-1], self.words(path[-1].predicate)
            is_whole = forward and (_is_noun(link) or not PREPOSITION.search(link))
            if form == "some" and forward and _is_noun(link) and not lead and least == 1:
                link = f"has {link.removeprefix('has ')}"
            ends = {"some": "" if is_whole else INDEFINITE, "known": "known", "word": f"has “{end}”"}
            value = ends[form] if form in ends else self.words(end) if form == "resource" else self.value(end)
            value = self.bound(predicate, end) if form == "range" else value
            truth = self.truth(predicate, end) if form == "value" else None
            if truth is not None:
                link, value = link if truth else denial(link), ""
            words = f"{_onward(link, lead)} {value}" if forward else _inverse(link, value, lead)
        return Phrase.of(statement, f"{least}+ {words.strip()}" if least > 1 else words.strip())

    def definition(self, definition: Definition) -> str:
        return definition.spelled(self.statement, "anything")

    def pattern(self, pattern: Pattern) -> str:
        """Nothing for an entity that has no attributes."""
        kind, *rest = pattern
        if kind == "thing":
            return " ".join(
                sorted(map(self.words, rest), key=lambda word: (not ADJECTIVE.fullmatch(word), word))
            )
        if kind == "join":
            (first, place), (second, other_place) = sorted(rest, key=lambda role: -role[1])
            a, b = self.words(first), self.words(second)
            if place != other_place:
                return f"{INDEFINITE} {grammar.third_person(a)} what {grammar.third_person(b)}"
            return f"one thing {a} and {b}" if place == 1 else f"{a} and {b} one thing"
        if kind != "fact":
            return self.words(rest[0]) if kind == "resource" else self.value(rest[0])
        if any(term[0] == "fact" for term in rest[1:]):
            return self.sentence(pattern)
        return self._related(rest[0], [self.pattern(term) for term in rest[1:]])

    def sentence(self, fact: Pattern) -> str:
        """A fact's pattern as a clause: "greater pressure causes a flow", "temperature rises"."""
        link, terms = self.words(fact[1]), [self._nominal(term) for term in fact[2:]]
        if self._is_conjunction(fact[1]):
            return f" {link} ".join(terms)
        verb = grammar.third_person(link)
        if terms and fact[2][0] == "fact" and self.words(fact[2][1]) == "and":
            verb = grammar.plural_verb(verb)
        if len(terms) == 2 and terms[0] == terms[1] and self._is_statement(fact[2]):
            article, _, noun = terms[0].partition(" ")
            if article in ("a", "an"):
                return f"one {noun} {verb} another"
        if len(set(fact[2:])) < 2 and (len(terms) != 2 or not self._is_statement(fact[2])):
            return f"{terms[0] if terms else INDEFINITE} {verb}"
        return f"{terms[0]} {verb} {' and '.join(terms[1:])}"

    def phrase(self, fact: Expression, subject: Any = None, things: Mapping[str, str] | None = None) -> str:
        """A fact, as said of `subject`. Entities that `things` has no words for are left out."""
        if subject == THIS and THIS in fact and (type(fact[-1]) is Word or any(map(is_description, fact))):
            return self.statement(Statement.said_by(fact))
        link = self.words(fact[0])
        terms = [self._term(term, subject, things or {}) for term in fact[1:]]
        if type(fact[-1]) is Range:
            terms[-1] = self.bound(fact[0], fact[-1])
        if len(terms) == 2 and _same(fact[1], subject):
            truth = self.truth(fact[0], fact[2]) if type(fact[2]) is Constant else None
            if truth is not None:
                return link if truth else denial(link)
            return f"{link} {'itself' if _same(fact[2], subject) else terms[1]}".strip()
        if len(terms) == 2 and _same(fact[2], subject):
            return _inverse(link, terms[0], "")
        return self._related(fact[0], terms)

    def _plain_words(self, name: str) -> str:
        words = self.vocabulary.label(name) or name
        if words != name and name not in self.vocabulary.labels:
            words = words.replace("_", " ")
        if _CAMEL_CASE.fullmatch(words):
            words = re.sub("(?=[A-Z])", " ", words).lower()
        return " ".join(words.split()) or name

    def _related(self, functor: str, terms: list[str]) -> str:
        link = self.words(functor)
        if len(terms) < 2 or not any(terms):
            return " ".join([link, *filter(None, terms)])
        terms = [term or INDEFINITE for term in terms]
        if self.vocabulary.is_commutative(functor):
            return f" {link} ".join(sorted(terms))
        return f"{link}({', '.join(terms)})" if len(terms) > 2 else f"{terms[0]} {link} {terms[1]}"

    def _nominal(self, term: Pattern) -> str:
        """A term as a noun: "rising temperature", "being near"."""
        if term[0] != "fact":
            return self.pattern(term) or INDEFINITE
        link, parts = self.words(term[1]), [part for part in dict.fromkeys(term[2:]) if part != ANYTHING]
        if self._is_conjunction(term[1]):
            return f" {link} ".join(map(self._nominal, term[2:]))
        if any(map(self._is_statement, parts)):
            return f"not {self._nominal(parts[0])}" if link == "not" else f"({self.sentence(term)})"
        named = " and ".join(map(self._nominal, parts))
        if not self._is_statement(term):
            return f"{link} of {named}" if named else link
        return f"{grammar.gerund(link).removeprefix('being ')} {named}" if named else grammar.action(link)

    def _term(self, term: Any, subject: Any, things: Mapping[str, str]) -> str:
        if isinstance(term, Expression):
            words = self.phrase(term, subject, things)
            is_clause = (
                " " in words
                and not self.vocabulary.is_function(term[0])
                and not self._is_conjunction(term[0])
            )
            return f"({words})" if is_clause else words
        if _same(term, subject):
            return ""
        if type(term) is str:
            return things.get(term, "")
        return self.words(term) if type(term) is Resource else self.value(str(term))

    def _is_statement(self, term: Pattern) -> bool:
        return term[0] == "fact" and not self.vocabulary.is_function(term[1])

    def _is_conjunction(self, functor: str) -> bool:
        return self.words(functor) in ("and", "or")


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
    if verb == INDEFINITE:
        return f"nothing {rest}"
    return f"not {words}" if ADJECTIVE.fullmatch(words) or PREPOSITION.search(words) else f"no {words}"


def tightest(facts: Iterable[Expression]) -> list[Expression]:
    """Of the nested ranges that describe one value, only the innermost on each side."""
    kept: dict[Any, Expression] = {}
    for fact in sorted(facts, key=lambda fact: tightness(fact[-1])[1] if type(fact[-1]) is Range else 0):
        kept[(fact[:-1], fact[-1][0]) if type(fact[-1]) is Range else fact] = fact
    return list(kept.values())


def _clock(amount: float) -> str:
    """Hours with their minutes, and seconds if there are any.

    >>> _clock(8.5), _clock(8.01)
    ('8:30', '8:00:36')
    """
    whole, rest = divmod(round(amount * 3600), 3600)
    return f"{whole}:{rest // 60:02}" + (f":{rest % 60:02}" if rest % 60 else "")


def _onward(link: str, lead: str) -> str:
    """A further step: "publication is about", "publication with author"."""
    if not lead:
        return link
    is_noun, noun = _is_noun(link), link.removeprefix("has ")
    if lead.endswith(" it "):
        return f"{lead}and has {noun}" if is_noun else f"{lead}and {link}"
    if PREPOSITION.search(lead.rstrip()):
        return f"{lead}{INDEFINITE} with {noun}" if is_noun else f"{lead}what {link}"
    return f"{lead}with {noun}" if is_noun else lead + link


def _inverse(link: str, source: str, lead: str) -> str:
    """A link seen from its far end: "part of car", "author of paper", "virus affects it"."""
    joint = (
        "and that " if lead.endswith(" it ") else "what " if PREPOSITION.search(lead.rstrip()) else "that "
    )
    clause = lead and lead + joint
    if _is_noun(link):
        return f"{clause and clause + 'is '}{link.removeprefix('has ')} of {source}".strip()
    return f"{clause}{source or INDEFINITE} {link}{'' if lead else ' it'}"


def _is_noun(link: str) -> bool:
    return grammar.verb_phrase(link) is None


def _same(term: Any, node: Any) -> bool:
    return type(term) is type(node) and term == node
