"""The noun that each concept's members can be called by.

It is an existing class, the domain or range of their properties, the role that they play for others (what
is someone's starship is a Starship), or a word that their own names share. Failing those, it is the parent's.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from sortal import grammar
from sortal.cases import local_name
from sortal.reasoners.explanation.census import Census, Mask, best, column_sums, incidence
from sortal.statements import Statement

Source: TypeAlias = Literal["class", "column", "declared", "name", "role"]

# A label is true of at least this share of the members.
NEARLY_ALL = 0.9
# Where two nouns fit alike, the user's own word for a kind beats one that is inferred.
_TRUST: dict[Source, float] = {"class": 1.0, "column": 0.95, "declared": 0.9, "name": 0.8, "role": 0.75}
# Fewer names or players of a role than this may agree by chance.
_FEWEST = 3
# Members of one kind differ too. It takes more than this share with other properties to show a second kind.
_ODD = 0.25
_LONGEST_NOUN = 32
_MOST_WEIGHED = 12

_LABEL_COLUMN = re.compile(r"(.*[ _-])?(class|type|label|category|kind|species|genus|family|group)", re.I)
# What is someone's starship is a starship in itself. A capital or an author is one only in that role.
_RELATIONAL = re.compile(
    r"(.* )?(\w{3,}(or|ist|ee|ant|ian|nym)|parent|child|spouse|sibling|father|mother|son|daughter"
    r"|wife|husband"
    r"|brother|sister|friend|partner|member|owner|writer|producer|publisher|employer|manager|player|leader|founder"
    r"|composer|speaker|customer|supplier|buyer|seller|winner|maker|designer|reviewer|teacher|driver|pilot|coach"
    r"|head|chair|president|capital|seat|headquarters|neighbou?r|border|part|source|target|origin|destination"
    r"|subject|object|input|output|location|place|residence|container|reference|relation|cause|effect|feature"
    r"|match|equivalent|opposite|inverse|variant|version|scaling|copy)"
    r"|(parent|child|sister|member|partner|source|target) .*"
)
# These say nothing of what a thing is.
_EMPTY = re.compile(
    r"the|and|per|left|right|next|previous|first|last|other|same|value|item|type|has|link|ref|name|instance"
    r"|(member|owner|relation)ship|(?!build|paint|draw|meet|record|bear|spr|str)\w{3,}ing"
)
# A name with one of these stands in for a missing one: "[title not known]".
_PLACEHOLDER = re.compile(r"\b(not|no|unknown|untitled|unnamed)\b", re.I)
# These nouns are true of anything.
_VACUOUS = re.compile(r"thing|case|entity|resource|item|object|individual|node|record", re.I)
# Only people have these.
_PERSONAL = re.compile(
    r"(.* )?(citizenship|occupation|profession|spouse|surname|(given|first|last) name"
    r"|marital status|job title)"
)


class Head(NamedTuple):
    noun: str
    # How well the noun picks out this concept and no more, from 0 to 1.
    fit: float = 0.0
    # The statements that the noun stands for.
    columns: tuple[int, ...] = ()


class _Noun(NamedTuple):
    words: str
    source: Source
    columns: tuple[int, ...] = ()


class Heads:
    def __init__(self, census: Census):
        self._census = census
        self._label_columns = _label_columns(census)
        self._properties = {
            census.statements[column].path[0]: column
            for column in np.flatnonzero(census.is_property).tolist()
        }
        personal = tuple(
            column
            for (predicate, forward), column in self._properties.items()
            if forward and _PERSONAL.fullmatch(grammar.lower(census.wording.words(predicate)))
        )
        self._person = _Noun("person", "declared", personal)
        columns: dict[tuple[str, Source], list[int]] = defaultdict(list)
        for column, statement in enumerate(census.statements):
            for key in self._nouns_of(statement):
                columns[key].append(column)
        nouns = [_Noun(*key, tuple(found)) for key, found in columns.items()]
        # What papers do to papers is no noun for them, if most of the cases do it or it goes both ways.
        overlaps = {noun: self._overlap(noun) for noun in nouns if noun.source == "role"}
        mutual = {noun for noun, overlap in overlaps.items() if overlap > 0.5}
        self._nouns = [
            noun
            for noun in nouns
            if noun not in mutual or (overlaps[noun] < NEARLY_ALL and self._holders(noun).mean() <= 0.5)
        ]
        rows: list[list[int]] = [[] for _ in census.names]
        for number, noun in enumerate(self._nouns):
            for row in np.flatnonzero(self._holders(noun)).tolist():
                rows[row].append(number)
        for words, named in self._shared_words():
            for row in named:
                rows[row].append(len(self._nouns))
            self._nouns.append(_Noun(words, "name"))
        self._matrix = incidence(rows)
        self._totals = column_sums(self._matrix)
        self._trust = np.array([_TRUST[noun.source] for noun in self._nouns])
        self._is_kind = np.array(
            [
                n.source == "role" and n not in mutual and not _RELATIONAL.fullmatch(n.words)
                for n in self._nouns
            ],
            bool,
        )
        self._is_class = np.array([noun.source in ("class", "declared") for noun in self._nouns], bool)
        self._profile = cache(self._profile_of_players)
        # The user's name for a class is borrowed only where every member is in that class.
        self._classes = {self._class_name(name).casefold() for name in self._class_names()}

    def head(self, id: str) -> Head | None:
        """The noun that is true of a concept's members and says most about them, if there is one."""
        census, size = self._census, self._census.sizes[id]
        counts = column_sums(self._matrix[census.rows[id]])
        precision, recall = counts / self._totals, counts / (size or 1)
        true = np.where(self._is_class, recall == 1, recall >= NEARLY_ALL)
        # Only some starships are anybody's, but the others are built like them.
        likely = self._is_kind & ~true & (counts >= _FEWEST)
        scores = self._trust * (0.5 + precision) * (true + likely * (0.7 + 0.3 * recall))
        for number in best(scores, _MOST_WEIGHED):
            noun = self._nouns[number]
            if not self._is_class[number] and noun.words.casefold() in self._classes:
                continue
            if true[number] or self._are_like_players(id, number):
                return Head(noun.words, float(precision[number]), noun.columns)
        return None

    def improved(self, id: str, head: Head) -> Head:
        """ "Person" in place of "Entity", if the members have what only people have."""
        if self._person.columns and _VACUOUS.fullmatch(head.noun) and "person" not in self._classes:
            people = self._holders(self._person)
            count = people[self._census.rows[id]].sum()
            if count >= NEARLY_ALL * self._census.sizes[id]:
                return Head("person", float(count / people.sum()), self._person.columns)
        return head

    def _overlap(self, role: _Noun) -> float:
        """The share of the cases at one end of a role's link that are also at its other end."""
        census = self._census
        steps = [census.statements[column].path[0] for column in role.columns]
        opposite = [self._properties.get(step._replace(forward=not step.forward)) for step in steps]
        ends = [census.holders(column) for column in opposite if column is not None]
        if not ends:
            return 0.0
        players, others = self._holders(role), np.logical_or.reduce(ends)
        return float((players & others).sum() / max(players.sum(), others.sum()))

    def _nouns_of(self, statement: Statement) -> Iterator[tuple[str, Source]]:
        path, form, end, least = statement
        wording = self._census.wording
        if not path and form == "class" and not grammar.is_predicate(grammar.lower(wording.words(end))):
            yield self._class_name(end), "class"
        if len(path) != 1 or least > 1:
            return
        [(predicate, forward)] = path
        link = grammar.lower(wording.words(predicate))
        if form == "value" and predicate in self._label_columns and wording.truth(predicate, end) is None:
            words = wording.value(end)
            if re.search(r"[^\W\d]{3}", words) and len(words) <= _LONGEST_NOUN:
                yield words, "column"
        if form in ("some", "known"):
            declared = self._census.vocabulary.get(predicate)
            for name in () if declared is None else declared.domain if forward else declared.range:
                yield self._class_name(name), "declared"
            role = _role(link, forward) if form == "some" and not re.search(r"\d", link) else None
            # What is a "scaling of" something is a scaling, but what something is "bordering" is no noun.
            if role and 2 < len(role) <= _LONGEST_NOUN and (forward or not _is_empty(role)):
                yield role, "role"

    def _class_name(self, name: str) -> str:
        return self._census.wording.words(name)

    def _class_names(self) -> Iterator[str]:
        for name, predicate in self._census.vocabulary.items():
            yield from [name] if predicate.kind == "attribute" else (*predicate.domain, *predicate.range)

    def _holders(self, noun: _Noun) -> Mask:
        return np.logical_or.reduce([self._census.holders(column) for column in noun.columns])

    def _shared_words(self) -> Iterator[tuple[str, list[int]]]:
        """The runs of words in the labels and IRIs of some of the cases, longest first, with their rows."""
        census = self._census
        found: dict[str, list[int]] = defaultdict(list)
        for row, name in enumerate(census.names):
            for phrase in {*_phrases(census.wording.member(name)), *_phrases(local_name(name))}:
                found[phrase].append(row)
        for phrase in sorted(found, key=lambda phrase: (-phrase.count(" "), phrase)):
            words = phrase.split()
            is_empty = any(_EMPTY.fullmatch(word) or grammar.PREPOSITION.match(word) for word in words)
            is_noun = not is_empty and not grammar.ADJECTIVE.fullmatch(words[-1])
            if (
                is_noun
                and _FEWEST <= len(found[phrase]) < NEARLY_ALL * len(census.names)
                and len(phrase) <= _LONGEST_NOUN
            ):
                yield phrase, found[phrase]

    def _profile_of_players(self, number: int) -> np.ndarray:
        players = self._holders(self._nouns[number])
        return self._census.count(players) / players.sum()

    def _are_like_players(self, id: str, number: int) -> bool:
        """Whether members have the properties of a role's players, and none that is foreign to those."""
        here, there = self._census.probabilities(id), self._profile(number)
        compared = self._census.is_property.copy()
        compared[list(self._nouns[number].columns)] = False
        lacking = (there >= NEARLY_ALL) & (here < 1 - _ODD)
        foreign = (here > _ODD) & (there < here * _ODD)
        # Players with nothing in common are of no one build, so being like them shows nothing.
        is_shown = (compared & (there > 1 - _ODD)).any() or here[
            list(self._nouns[number].columns)
        ].max() > 0.5
        return bool(is_shown) and not ((lacking | foreign) & compared).any()


def _label_columns(census: Census) -> set[str]:
    """Those that say what a row is. "Animal type" may, but not "engine type" beside "fuel type"."""
    columns = {s.path[0].predicate for s in census.statements if s.form == "value" and len(s.path) == 1}
    found = {
        c: match
        for c in columns
        if (match := _LABEL_COLUMN.fullmatch(grammar.lower(census.wording.words(c))))
    }
    return {column for column, match in found.items() if not match[1] or len(found) == 1}


def _phrases(name: str) -> Iterator[str]:
    """Each run of up to three words in a name."""
    if _PLACEHOLDER.search(name):
        return iter(())
    words = [w if w.isupper() and len(w) < 5 else w.lower() for w in grammar.split_words(name) if len(w) > 2]
    return (
        " ".join(words[start:end]) for end in range(len(words) + 1) for start in range(max(end - 3, 0), end)
    )


def _is_empty(role: str) -> bool:
    return bool(_EMPTY.fullmatch(role)) or role.endswith(" link")


def _role(link: str, forward: bool) -> str | None:
    """What a link calls the case: `owner` its object, and `capital of` its subject."""
    if not forward:
        noun = grammar.object_of(link)
        return noun and grammar.head_of(noun)
    found = re.fullmatch(r"is (?:an? )?(.+) of", grammar.verb_phrase(link) or "")
    return found[1] if found and not grammar.verb_phrase(found[1]) else None
