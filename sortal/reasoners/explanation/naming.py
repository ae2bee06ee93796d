"""A short, unique noun phrase for each concept: a head noun, and what tells it from others of that kind.

A label says what nearly all members have, and never what they lack.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, combinations, count
from typing import NamedTuple

import numpy as np

from sortal import grammar
from sortal.hierarchy import Concept, Evidence
from sortal.reasoners.explanation.census import Census, Floats, Mask, best
from sortal.reasoners.explanation.heads import NEARLY_ALL, Head, Heads
from sortal.reasoners.explanation.qualifiers import BEFORE, Qualifier, either, hedged, noun_phrase, qualifier
from sortal.statements import Phrase, Statement
from sortal.wording import INDEFINITE

TOP = "all cases"
LONGEST_LABEL = 60
# A noun stands alone for a concept that has at least this share of the cases that it is true of.
FIT = 0.7
# A qualifier is at least this much more probable in the concept than among its siblings.
_CONTRAST = 0.2
# The share of F1 that a second qualifier must add, to be worth its length.
_GAIN = 0.08
# What every member has, and no other case, says what they are. It is worth so much more.
_EXACT_BONUS = 0.05
# Each side of "A or B" must bring at least this share of the members.
_LEAST_SHARE = 0.1
# A member is sparsely described if less than this share of what is known of its siblings' is known of it.
_SPARSE = 0.25
_MOST_WEIGHED = 24
_MOST_KINDS = 3
_IDENTIFIER = re.compile(r"[^\W\d]\d{2,}|\d{2,}[^\W\d]")
_UNSAID = re.compile(r"\b(value|value for \w\w?)$")
_ASIDE = re.compile(r"(?<=\w) \(.*\)$")


class _Label(NamedTuple):
    words: str
    # The statements that it asserts of the members.
    columns: Sequence[int] = ()
    # The members that it names.
    examples: Sequence[str] = ()


def name(census: Census) -> None:
    """Label the census's concepts."""
    given = census.hierarchy.example_labels()
    namer, taken = _Namer(census, given), {TOP, *map(str.casefold, given.values())}
    top, *others = census.hierarchy.concepts.values()
    top.label = given.get(top.id, TOP)
    for concept in (top, *others):
        concept.grounds = ()
    # Larger concepts come first, which puts each after those above it, and gives them the plainer names.
    for concept in sorted(others, key=lambda c: (c.id not in namer.bare, -census.sizes[c.id], c.id)):
        if concept.id in given:
            concept.label = given[concept.id]
            continue
        label = next(
            label
            for label in namer.labels(concept)
            if len(label.words) <= LONGEST_LABEL and label.words.casefold() not in taken
        )
        taken.add(label.words.casefold())
        concept.label, concept.grounds = label.words, census.evidence(concept.id, label.columns)
        for member in label.examples:
            phrase = Phrase.of(Statement((), "resource", member), census.wording.member(member))
            concept.grounds += (Evidence(phrase, round(1 / census.sizes[concept.id], 4), 0.0),)


class _Namer:
    def __init__(self, census: Census, given: dict[str, str]):
        self._census, concepts = census, census.hierarchy.concepts
        self._qualifier = cache(lambda column: qualifier(census.wording, census.statements[column]))
        self._cost = cache(self._reading_cost)
        # "With eggs" would be false of a case whose `eggs` is only known to be "no".
        flags = {
            s.path[-1] for s, truth in zip(census.statements, census.truths, strict=True) if truth is not None
        }
        self._ease = (1 - census.costs) * [
            s.form not in ("known", "some") or s.path[-1] not in flags for s in census.statements
        ]
        self._own = census.is_property & np.array(
            [bool(s.path) and s.path[0].forward for s in census.statements], bool
        )
        self._columns: dict[Statement | None, int] = {
            statement: column for column, statement in enumerate(census.statements)
        }
        paths: dict[object, int] = {}
        self._paths = np.array([paths.setdefault(s.path, len(paths)) for s in census.statements], int)
        self._firsts = np.array([paths.setdefault(s.path[:1], len(paths)) for s in census.statements], int)
        # These only go on from a link to say that there is a further one: "a country with a border".
        self._onward = np.array([len(s.path) > 1 and s.form == "some" for s in census.statements], bool)
        self._is_tally = np.array([s.least > 1 for s in census.statements], bool)
        self._facts = np.diff(census.matrix.indptr)
        heads = Heads(census)
        own = {id: Head(given[id]) if id in given else heads.head(id) for id in concepts}
        kind = census.vocabulary.subject
        self._plain = Head(census.wording.words(kind) if kind else "thing" if census.is_anchored else "case")
        self._heads: dict[str, Head] = {}
        self._nouns: dict[str, str] = {}
        for id, concept in concepts.items():
            head = heads.improved(id, own[id] or self._inherited(concept))
            # An aside, as in "Gentoo (Pygoscelis papua)", would leave no room for a qualifier.
            self._nouns[id], self._heads[id] = head.noun, head._replace(noun=_ASIDE.sub("", head.noun))
        # Each noun goes, unqualified, to the concept that it fits best, or else to the only one that has it.
        highest = defaultdict(list)
        for id, concept in list(concepts.items())[1:]:
            if self._heads[id].noun != self._heads[concept.parent or id].noun:
                highest[self._heads[id].noun].append(id)
        self.bare: dict[str, str] = {}
        for noun, ids in highest.items():
            id = max(ids, key=lambda id: (self._heads[id].fit, census.sizes[id], id))
            if self._heads[id].fit >= FIT:
                self.bare[id] = noun
        self._scope = cache(
            lambda noun: census.mask(*(id for id in concepts if self._heads[id].noun == noun))
        )

    def labels(self, concept: Concept) -> Iterator[_Label]:
        """The best first. The last never run out."""
        head = self._heads[concept.id]
        if concept.id in self.bare:
            is_users = any(self._census.statements[column].form == "class" for column in head.columns)
            noun = self._nouns[concept.id]
            yield _Label(noun if is_users else noun_phrase(noun, ()), head.columns[:1])
        yield from self._kinds(concept)
        here, elsewhere = self._census.probabilities(concept.id), self._census.elsewhere(concept.id)
        contrast = (here - elsewhere) * ~self._contradicting(concept)
        contrast[list(head.columns)] = 0
        # Being near some case says little to a reader, however well it fits.
        plain = contrast * ~self._census.is_near * ~self._repeating(concept)
        telling = plain * (plain >= _CONTRAST)
        yield from self._qualified(concept, telling * (here >= NEARLY_ALL))
        yield from self._alternatives(concept, plain * (here > 2 * elsewhere))
        yield from self._remainder(concept, here)
        if not telling[here > 0.5].any():
            yield from self._sparse(concept)
        yield from self._hedged(concept, telling)
        yield from self._qualified(concept, plain * (here >= NEARLY_ALL))
        yield from self._hedged(concept, contrast * (here >= _LEAST_SHARE))
        if any(_IDENTIFIER.search(self._census.wording.member(name)) for name in concept.typical):
            # Members with such names make no examples, so anything true is better.
            yield from self._hedged(concept, contrast)
            yield from self._qualified(concept, here * (here >= NEARLY_ALL))
        yield from self._examples(concept)

    def _above(self, concept: Concept) -> Iterator[int]:
        """The statements that the labels above assert of nearly all their members."""
        for above in self._census.hierarchy.lineage(concept.parent):
            for item in above.grounds:
                if item.probability >= NEARLY_ALL and item.statement in self._columns:
                    yield self._columns[item.statement]

    def _contradicting(self, concept: Concept) -> Mask:
        """Where these members are the exceptions to a label above them, their own keeps off that subject."""
        census, here = self._census, self._census.probabilities(concept.id)
        denied = [c for c in self._above(concept) if census.statements[c].path and here[c] < 0.5]
        return np.isin(self._paths, self._paths[denied])

    def _repeating(self, concept: Concept) -> Mask:
        """What would only draw out a label above."""
        return self._onward & np.isin(self._firsts, self._firsts[list(self._above(concept))])

    def _sparse(self, concept: Concept) -> Iterator[_Label]:
        """For members that are together only because little is known of them."""
        census, noun = self._census, self._heads[concept.id].noun
        members = census.mask(concept.id)
        others = self._facts[census.mask(concept.parent or concept.id) & ~members]
        if len(others) and members.any() and np.median(self._facts[members]) < _SPARSE * np.median(others):
            for words in ("sparsely described", "barely described"):
                yield _Label(noun_phrase(noun, [Qualifier(BEFORE, words)]))

    def _hedged(self, concept: Concept, contrast: Floats) -> Iterator[_Label]:
        """What only some of the members have, with a word for how many. Two words of a text go together."""
        census, noun = self._census, self._heads[concept.id].noun
        # A count that only some reach says less than anything else.
        ranked, rows = self._ranked(concept, contrast / (1 + self._is_tally)), census.rows[concept.id]
        for first in ranked:
            path, form, *_ = census.statements[first]
            others = [
                c
                for c in ranked
                if form == "word" and c != first and census.statements[c][:2] == (path, form)
            ]
            for columns in [*([first, other] for other in others[:1]), [first]]:
                share = np.logical_or.reduce([census.holders(column)[rows] for column in columns]).mean()
                adverb = "usually" if share > 0.5 else "often" if share >= _LEAST_SHARE else "sometimes"
                parts = [self._qualifier(column) for column in columns]
                if joint := either(*parts) if len(parts) > 1 else parts[0]:
                    yield _Label(hedged(noun, joint, adverb), columns)

    def _inherited(self, concept: Concept) -> Head:
        """The nearest noun above, unless these members are the exceptions to it."""
        for above in self._census.hierarchy.lineage(concept.parent):
            head = self._heads[above.id]
            columns = list(head.columns)
            here, there = (self._census.probabilities(id)[columns].sum() for id in (concept.id, above.id))
            if there < NEARLY_ALL or here >= 0.5:
                return head._replace(fit=0.0)
        return self._plain

    def _kinds(self, concept: Concept) -> Iterator[_Label]:
        """ "City or airport", for a concept that is made of a few kinds."""
        census, noun = self._census, self._heads[concept.id].noun
        sizes, pending = Counter[str](), list(census.children[concept.id])
        while pending:
            id = pending.pop()
            if self._heads[id].noun in (noun, self._plain.noun):
                pending += census.children[id]
            else:
                sizes[self._heads[id].noun] += census.sizes[id]
        kinds = sorted(sizes, key=lambda kind: (-sizes[kind], kind))[:_MOST_KINDS]
        count = sum(sizes[kind] for kind in kinds)
        # "Female or male" tells nothing if most females and males are elsewhere.
        is_telling = 2 * count > sum(self._scope(kind).sum() for kind in kinds)
        if len(kinds) > 1 and count >= NEARLY_ALL * census.sizes[concept.id] and is_telling:
            *first, last = map(grammar.lower, kinds)
            yield _Label(grammar.capitalized(f"{', '.join(first)} or {last}"))

    def _qualified(self, concept: Concept, contrast: Floats) -> Iterator[_Label]:
        """One qualifier that tells it from its siblings, and a second if others have the first."""
        census, noun = self._census, self._heads[concept.id].noun
        members, scope = census.mask(concept.id), self._scope(noun)
        fits = 2 * census.counts(concept.id) / (members.sum() + census.count(scope))
        for first in self._ranked(concept, (contrast + fits) * (contrast > 0)):
            seconds = self._seconds(concept, members, scope & census.holders(first), first)
            options: list[tuple[int, ...]] = [(first, second) for second, gain in seconds if gain >= _GAIN]
            options += [(first,), *((first, second) for second, gain in seconds if gain < _GAIN)]
            for columns in options:
                yield _Label(noun_phrase(noun, self._qualifiers(columns)), columns)

    def _seconds(self, concept: Concept, members: Mask, cover: Mask, first: int) -> list[tuple[int, float]]:
        """The statements that narrow a cover down towards the members, each with the share of F1 it adds."""
        census, size = self._census, members.sum()
        hits = census.counts(concept.id) - census.count(members & ~cover)
        fits = 2 * hits / (size + hits + census.count(cover & ~members))
        gains = (1 - 2 * (cover & members).sum() / (size + cover.sum()) / np.maximum(fits, 1e-9)) * (
            hits >= NEARLY_ALL * size
        )
        return [
            (column, gains[column] * (1 - self._cost(column)) ** 2)
            for column in self._ranked(concept, gains * ~census.is_near)
            if self._go_together(first, column)
        ]

    def _go_together(self, first: int, second: int) -> bool:
        """Whether each adds to the other, and a reader can tell where one ends."""
        one, other = self._census.statements[first], self._census.statements[second]
        shorter, longer = sorted((self._qualifier(first).words, self._qualifier(second).words), key=len)
        is_flat = len(one.path) < 2 and len(other.path) < 2
        is_repeat = longer.startswith(shorter) or longer.endswith(
            f"+ {grammar.plural(shorter.partition(' ')[2])}"
        )
        return is_flat and not (one.implies(other) or other.implies(one) or is_repeat)

    def _qualifiers(self, columns: Sequence[int]) -> list[Qualifier]:
        statements = [self._census.statements[column] for column in columns]
        if len(statements) == 2 and statements[0][:2] == statements[1][:2] and statements[0].form == "range":
            high, low = sorted(statement.end for statement in statements)
            between = statements[0]._replace(end=f"{low[2:]} to {high[2:]}")
            return [qualifier(self._census.wording, between)]
        return [self._qualifier(column) for column in columns]

    def _alternatives(self, concept: Concept, contrast: Floats) -> Iterator[_Label]:
        """Two statements that between them are true of the members, as "hooves or flippers" may be."""
        census, rows = self._census, self._census.rows[concept.id]
        here, elsewhere = census.probabilities(concept.id), census.elsewhere(concept.id)
        telling = contrast * (here >= _LEAST_SHARE) * (census.forms != "range")
        holders = {column: census.holders(column)[rows] for column in self._ranked(concept, telling)}
        found = []
        for pair in combinations(holders, 2):
            joint = (
                either(*map(self._qualifier, pair))
                if here[list(pair)].sum() >= NEARLY_ALL and self._go_together(*pair)
                else None
            )
            covered = (holders[pair[0]] | holders[pair[1]]).mean() if joint else 0
            if joint and covered >= max(NEARLY_ALL, here[list(pair)].max() + _LEAST_SHARE):
                worth = covered - elsewhere[list(pair)].sum() - sum(map(self._cost, pair))
                found.append((-round(worth, 9), pair, joint))
        for _, pair, joint in sorted(found):
            yield _Label(noun_phrase(self._heads[concept.id].noun, [joint]), pair)

    def _remainder(self, concept: Concept, here: Floats) -> Iterator[_Label]:
        """ "Part with only a colour", where the siblings have more."""
        census = self._census
        own = self._own.copy()
        usual = np.flatnonzero(own & (here >= NEARLY_ALL)).tolist()
        own[usual] = False
        parts = [self._qualifier(column) for column in usual]
        others = census.elsewhere(concept.id)[own].sum()
        if (
            parts
            and self._ease[usual].all()
            and here[own].sum() <= 1 - NEARLY_ALL
            and others >= 0.5
            and all(part.lead == "with" for part in parts)
        ):
            only = Qualifier("with", "only " + " and ".join(part.words for part in parts))
            yield _Label(noun_phrase(self._heads[concept.id].noun, [only]), usual)

    def _examples(self, concept: Concept) -> Iterator[_Label]:
        """The last resort is to show members. Two concepts can have the same ones, and then an id serves."""
        census, noun = self._census, _cut(noun_phrase(self._heads[concept.id].noun, ()), LONGEST_LABEL // 2)
        members = chain(concept.typical, (census.names[row] for row in census.rows[concept.id]))
        shown = [census.wording.member(name) for name in concept.typical]
        if len(shown) > 1:
            yield _Label(f"{noun} such as {shown[0]} or {shown[1]}", examples=concept.typical[:2])
        for name in members:
            yield _Label(
                _cut(f"{noun} such as {census.wording.member(name)}", LONGEST_LABEL), examples=[name]
            )
        yield from (_Label(f"{noun} {concept.id[:20]}{n or ''}") for n in count())

    def _ranked(self, concept: Concept, scores: Floats) -> list[int]:
        """The best few, once it is counted how they read and whether they are true of each subordinate."""
        census = self._census
        columns = best(scores * self._ease, _MOST_WEIGHED)
        itself = f"is {grammar.with_article(grammar.lower(self._heads[concept.id].noun))}"
        columns = [column for column in columns if self._qualifier(column).words != itself]
        worth = scores[columns] * [1 - self._cost(column) for column in columns]
        said = {name for column in self._above(concept) for name in census.statements[column].names()}
        for place, statement in enumerate(census.statements[column] for column in columns):
            # Of the conjuncts of a cause, the one that tells is the one that no label above has.
            if statement.form == "pattern":
                worth[place] *= 0.95 ** len(said.intersection(statement.names()))
        counts = census.counts(concept.id)[columns]
        worth *= 1 + _EXACT_BONUS * (
            (counts == census.sizes[concept.id]) & (counts == census.totals[columns])
        )
        if census.children[concept.id]:
            least = np.min([census.probabilities(id)[columns] for id in census.children[concept.id]], axis=0)
            worth *= np.where(least < 0.5, 0.5, 1)
        return [columns[place] for place in best(worth, _MOST_WEIGHED)]

    def _reading_cost(self, column: int) -> float:
        statement, words = self._census.statements[column], str(self._qualifier(column))
        unclear = 0.4 * bool(_IDENTIFIER.search(words) and statement.form != "range") + 0.15 * words.count(
            INDEFINITE
        )
        predicate = self._census.vocabulary.get(statement.path[-1].predicate) if statement.path else None
        # A link with a code for a name says nothing without its value, and anything may have a description.
        unclear += 0.2 * (statement.form in ("some", "known") and bool(_IDENTIFIER.search(words)))
        unclear += 0.3 * (
            statement.form == "known" and predicate is not None and predicate.datatype == "text"
        )
        # Nor does a link that is called "value" or "p", or one that is followed twice.
        unclear += 0.1 * (statement.form in ("some", "known") and bool(_UNSAID.search(words)))
        unclear += 0.3 * (len(set(statement.path)) < len(statement.path))
        # An event makes a plainer clause than a state does.
        unclear += 0.1 * (statement.form == "pattern" and " being " in words)
        return min(self._census.costs[column] + unclear + len(words) / 300, 0.95)


def _cut(words: str, longest: int) -> str:
    return words if len(words) <= longest else words[: longest - 1].rstrip() + "…"
