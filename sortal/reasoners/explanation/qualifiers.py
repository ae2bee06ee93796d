"""Statements as the parts of a noun phrase: "Aquatic thing with fins", "Part that is made of steel"."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby, takewhile
from typing import NamedTuple

from sortal import grammar
from sortal.grammar import ADJECTIVE, PREPOSITION, lower, plural, with_article
from sortal.statements import ANYTHING, Pattern, Statement, Step
from sortal.wording import INDEFINITE, Wording

BEFORE = "before"


class Qualifier(NamedTuple):
    """`words` follow the noun and a `lead` that two qualifiers may share, or else stand `BEFORE` the noun."""

    lead: str
    words: str

    def __str__(self) -> str:
        return f"that is {self.words}" if self.lead == BEFORE else f"{self.lead} {self.words}".strip()


def noun_phrase(noun: str, qualifiers: Iterable[Qualifier]) -> str:
    """
    >>> thread, head = Qualifier("with", "a thread"), Qualifier("with", "a head")
    >>> noun_phrase("Part", [thread, Qualifier(BEFORE, "red"), head])
    'Red part with a thread and a head'
    """
    order = BEFORE, "", "with", "without", "that", "where", "in which"
    shortened = (_shortened(noun, qualifier) for qualifier in qualifiers)
    ordered = sorted(shortened, key=lambda qualifier: order.index(qualifier.lead))
    phrase = noun
    for lead, group in groupby(ordered, lambda qualifier: qualifier.lead):
        words = [qualifier.words for qualifier in group]
        if lead == BEFORE:
            phrase = " ".join([*words, lower(noun)])
        else:
            listed = _listed(words, "or" if lead == "without" else "and")
            phrase += f" {Qualifier(_pronoun(noun) if lead == 'that' else lead, listed)}"
    return grammar.capitalized(phrase)


def hedged(noun: str, one: Qualifier, adverb: str) -> str:
    """
    >>> hedged("part", Qualifier("with", "a thread"), "usually")
    'Part, usually with a thread'
    """
    # "Place, usually of birth of something" would break a name in two.
    one = _shortened(noun, one) if one.words.count(" of ") == 1 else one
    noun, words = grammar.capitalized(noun), f"is {one.words}" if one.lead == BEFORE else one.words
    if one.lead not in (BEFORE, "that"):
        return f"{noun}, {adverb} {'one ' * (one.lead in ('where', 'in which'))}{one}"
    # The adverb follows "is", and comes before any other verb.
    found = re.match(rf"({INDEFINITE} |\d+\+ things )?(is |are )?", words)
    clause = f"{found[0]}{adverb} {words[found.end() :]}" if found else words
    return f"{noun} {_pronoun(noun)} {clause}"


def either(first: Qualifier, second: Qualifier) -> Qualifier | None:
    """
    >>> str(either(Qualifier("with", "colour red"), Qualifier("with", "colour blue")))
    'with colour red or blue'
    """
    if first.lead != second.lead or first.lead == "without":
        return None
    return Qualifier(first.lead, _listed([first.words, second.words], "or"))


def qualifier(wording: Wording, statement: Statement) -> Qualifier:
    path, form, end, least = statement
    if form == "pattern":
        return _of_pattern(wording, end, least)
    if not path:
        name = lower(wording.words(end))
        if grammar.is_predicate(name):
            return _flag(name, grammar.verb_phrase(name), grammar.noun_of(name), True)
        return (
            Qualifier(BEFORE, name)
            if ADJECTIVE.fullmatch(name)
            else Qualifier("that", f"is {with_article(name)}")
        )
    step, link = path[0], lower(wording.words(path[0].predicate))
    verb, noun = grammar.verb_phrase(link), grammar.object_of(link) or ""
    if len(path) > 1:
        beyond = qualifier(wording, Statement(path[1:], form, end))
        return _linked(step, verb, noun, least, "", f" {beyond}")
    if form in ("some", "class"):
        return _linked(step, verb, noun, least, lower(wording.words(end)) if end else "")
    if form == "known":
        return Qualifier("with", f"a value for {link}" if verb or len(link) < 3 else with_article(noun))
    if form == "word":
        return Qualifier("with", f"“{end}” in its {noun or link}")
    truth = wording.truth(step.predicate, end) if form == "value" else None
    if truth is not None:
        return _flag(link, verb and f"{verb} {noun}".strip(), noun, truth)
    value = wording.words(end) if form == "resource" else wording.value(end)
    value = wording.bound(step.predicate, end) if form == "range" else value
    if not step.forward:
        if verb and verb.startswith("is ") and verb.endswith(" by"):
            return Qualifier("that", f"has {verb[3:-3]} {value}")
        return _done_by(value, verb) if verb else Qualifier("that", f"is {with_article(noun)} of {value}")
    return (
        _does(f"{verb} {value}") if verb and form != "range" else Qualifier("with", f"{noun or link} {value}")
    )


def _shortened(noun: str, one: Qualifier) -> Qualifier:
    """ "Genre that is a genre of films" is shorter as "Genre of films"."""
    found = re.match(f"is (an? )?{re.escape(lower(noun))} (?=of )", one.words)
    return Qualifier("", one.words[found.end() :]) if found else one


def _linked(step: Step, verb: str | None, noun: str, least: int, kind: str, beyond: str = "") -> Qualifier:
    """A link to some things, which may be of a `kind`, and of which more may be said."""
    if step.forward and not verb and 0 < len(kind) <= 2:
        # A symbol is no noun: "5+ H atoms".
        kind = noun = f"{grammar.capitalized(kind)} {noun}"
    named = kind or (noun if step.forward else "")
    things = (
        f"{least}+ {plural(named or 'thing')}" if least > 1 else with_article(named) if named else INDEFINITE
    )
    bare = not (kind or beyond) and least == 1
    if step.forward and verb:
        if verb.startswith("is ") and not PREPOSITION.search(verb):
            return _does(verb if bare else f"{verb} to {things}{beyond}")
        return _does(f"{verb} {things}{beyond}")
    if step.forward:
        role = f" as {noun}" if kind and noun not in ("part", kind) else ""
        return Qualifier("with", f"{things}{role}{beyond}")
    if verb and verb.startswith("is ") and verb.endswith(" by"):
        return Qualifier("that", f"has {verb[3:-3]} {things}{beyond}")
    if verb:
        return _done_by(f"{things}{beyond}", verb if least == 1 else grammar.plural_verb(verb))
    return Qualifier("that", f"is {with_article(noun)}" + ("" if bare else f" of {things}{beyond}"))


def _does(verb: str) -> Qualifier:
    """ "Part that is made of steel" is shorter as "Part made of steel"."""
    if not verb.startswith("is "):
        return Qualifier("that", verb)
    rest = verb[3:]
    if ADJECTIVE.fullmatch(rest):
        return Qualifier(BEFORE, rest)
    return Qualifier("", rest) if " " in rest and grammar.verb_phrase(rest) else Qualifier("that", verb)


def _done_by(subject: str, verb: str) -> Qualifier:
    return Qualifier(
        "where" if re.search(r"\b(located|based|born|held|found)$", verb) else "that", f"{subject} {verb}"
    )


def _flag(link: str, verb: str | None, noun: str, truth: bool) -> Qualifier:
    if ADJECTIVE.fullmatch(adjective := link.removeprefix("is ")):
        return Qualifier(BEFORE, adjective if truth else f"non-{adjective}")
    if verb is None:
        return Qualifier("with" if truth else "without", noun)
    if truth:
        return _does(verb)
    return Qualifier(
        "that", f"is not {verb[3:]}" if verb.startswith("is ") else f"does not {grammar.plural_verb(verb)}"
    )


def _of_pattern(wording: Wording, pattern: Pattern, least: int) -> Qualifier:
    def described(term: Pattern, count: int = 1) -> str:
        words = wording.pattern(term) or INDEFINITE
        if term[0] != "thing":
            return words
        if term == ANYTHING or all(map(ADJECTIVE.fullmatch, words.split())):
            adjectives = "" if term == ANYTHING else words
            return (
                (f"{count}+ {adjectives} things" if count > 1 else f"{INDEFINITE} {adjectives}")
                .replace("  ", " ")
                .strip()
            )
        return f"{count}+ {plural(words)}" if count > 1 else with_article(words)

    if pattern[0] == "thing":
        return Qualifier("with", described(pattern, least))
    if pattern[0] == "join":
        return Qualifier("in which", wording.pattern(pattern))
    if len(pattern) != 4 or any(term[0] == "fact" for term in pattern[2:]):
        return Qualifier("in which", wording.sentence(pattern) + (f" {least}+ times" if least > 1 else ""))
    link = wording.words(pattern[1])
    verb, source, target = grammar.third_person(link), described(pattern[2], least), described(pattern[3])
    if verb.startswith("is "):
        return Qualifier("with", f"{source} {verb[3:]} {target}")
    return Qualifier("in which", f"{source} {verb if least == 1 else grammar.plural_verb(verb)} {target}")


def _pronoun(noun: str) -> str:
    return "who" if noun.lower().endswith(("person", "human", "woman")) else "that"


def _listed(phrases: list[str], conjunction: str) -> str:
    """What two have in common is said once: "colour red or blue", "“neural” and “net” in its title"."""
    ending = phrases[-1].partition("”")[2]
    if ending and all(phrase[0] == "“" and phrase.endswith(ending) for phrase in phrases):
        return f" {conjunction} ".join(phrase.removesuffix(ending) for phrase in phrases) + ending
    first, *others = [phrase.split(" ") for phrase in phrases]
    start = list(
        takewhile(lambda words: len(set(words)) == 1, zip(*(w[:-1] for w in (first, *others)), strict=False))
    )
    is_shared = bool(start) and start[-1][0] not in ("a", "an") and not start[-1][0].endswith("+")
    return f" {conjunction} ".join(
        [phrases[0], *(" ".join(words[len(start) * is_shared :]) for words in others)]
    )
