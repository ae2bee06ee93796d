"""Why a concept is what it is, and why a case is where it is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from sortal.api import lookup, staleness
from sortal.api.definitions import UserTerms, explained
from sortal.api.learners import LEARNERS
from sortal.api.learners.learner import Reasons
from sortal.cases import Case
from sortal.hierarchy import Concept, Evidence, Hierarchy, Member, Outlier
from sortal.kb.store import Revision, Store
from sortal.kb.store.decisions import read_decisions
from sortal.scheme import Scheme
from sortal.statements import Phrase
from sortal.wording import Wording

if TYPE_CHECKING:
    from sortal.reasoners.explanation.membership import Holdings

# A profile has this many subordinates, statements of each, and numbers, and reads this many members of each.
# Statements, which cost more than numbers, are counted in half as many.
_MOST_COMPARED, _MARKS_EACH, _MOST_NUMBERS, _MOST_SAMPLED = 8, 3, 20, 200
# How many cases and concepts an `Explainer` keeps at hand.
_MOST_KEPT = 2000


class Tie(NamedTuple):
    """One of BCF's feature types, with its strength for a concept or a term."""

    label: str
    strength: float
    words: tuple[str, ...]


class Place(NamedTuple):
    """A concept, as an IRI and in words, and how similar a case is to it."""

    concept: str
    label: str
    similarity: float


class Suggestion(NamedTuple):
    """A fact that a case lacks, and its probability among the members of its concept."""

    fact: str
    probability: float


class Defined(NamedTuple):
    """A definition in Manchester syntax and in words, and how well it fitted when it was learned."""

    manchester: str
    words: str
    precision: float
    recall: float


def _as_html(explanation: ConceptExplanation | CaseExplanation) -> str:
    """What a notebook shows."""
    from sortal.api.display import explanation_html

    return explanation_html(explanation)


@dataclass
class ConceptExplanation:
    """`path` has the labels from the top down to the concept's parent. `labels` are the members' own."""

    concept: str
    label: str
    path: list[str]
    size: int
    cohesiveness: float
    natural: bool
    defining: tuple[Evidence, ...]
    distinguishing: tuple[Evidence, ...]
    typical: tuple[str, ...]
    exceptions: tuple[Outlier, ...]
    subordinates: list[str]
    feature_types: list[Tie]
    examples: tuple[str, ...]
    decisions: list[str]
    definition: Defined | None
    labels: dict[str, str]

    _repr_html_ = _as_html


@dataclass
class CaseExplanation:
    """`place` is the most specific concept, and `path` has the labels from the top down to it.

    `because` and `against` are the statements of its category that the case holds, and that it lacks.
    """

    case: str
    category: str | None
    place: Place
    path: list[str]
    also_in: list[Place]
    decisions: list[str]
    because: list[Evidence]
    against: list[Evidence]
    runner_up: Place | None
    # To its own natural category, for comparison with the runner-up.
    category_similarity: float | None
    suggestions: list[Suggestion]
    feature_types: list[Tie]
    examples: tuple[str, ...]
    label: str

    _repr_html_ = _as_html


def explain(
    store: Store, name: str, *, case: bool = False, hierarchy: str | int | None = None
) -> ConceptExplanation | CaseExplanation:
    """The evidence for a concept, or for a case's or term's place. `case` rules out concepts."""
    with store.reading():
        revision = staleness.shown(store, hierarchy)
        explainer = Explainer(store, revision)
        id = None if case else lookup.concept_or_none(store, revision, name)
        return explainer.concept(id) if id else explainer.case(lookup.member(store, revision, name))


class Explainer:
    """Use it inside `store.reading()`. It reads what each answer needs or, for many answers, the `whole`."""

    def __init__(self, store: Store, revision: Revision, whole: bool = False):
        self._store, self._revision, self._whole = store, revision, whole
        self._learner, self._decisions = LEARNERS[revision.learner], read_decisions(store, revision.name)
        self._tree = self._read(members=whole, evidence=whole)
        self._children, self._categories = self._tree.children(), self._tree.categories()
        self._generalization = lru_cache(64)(lambda id: store.generalizations(revision, [id]).get(id))
        keep = lru_cache(_MOST_KEPT)
        self._raw = keep(lambda name: self._as_learned(store.case(name, revision.collection)))
        self._described = keep(lambda name: self._scheme.describe(self._raw(name)))
        self._quantities, self._with_evidence = keep(self._spreads), keep(self._worded)

    def concept(self, id: str) -> ConceptExplanation:
        tree, concept = self._tree, self._with_evidence(id)
        wording, defined = _wording(self._store, concept), None
        for best in concept.definitions[:1]:
            defined = Defined(
                self._terms.expressions.spell(best), wording.definition(best), best.precision, best.recall
            )
        return ConceptExplanation(
            self._iri(id),
            concept.label,
            _path(tree, concept.parent),
            concept.size,
            concept.cohesiveness,
            concept.natural,
            concept.defining,
            concept.distinguishing,
            concept.typical,
            concept.exceptions,
            [tree.concepts[child].label for child in self._children[id]],
            _ties(tree, concept.feature_types),
            concept.examples,
            [str(decision) for decision in self._decisions if id in decision.concepts],
            defined,
            {
                name: wording.member(name)
                for name in (*concept.typical, *(case for case, _ in concept.exceptions))
            },
        )

    def case(self, name: str) -> CaseExplanation:
        homes = self._homes(name)
        category = self._categories[homes[0].concept]
        reasons = self._reasons(name, homes, self._with_evidence(category or homes[0].concept))
        return CaseExplanation(
            name,
            category and self._iri(category),
            self._place(homes[0]),
            _path(self._tree, homes[0].concept),
            list(map(self._place, homes[1:])),
            [str(decision) for decision in self._decisions if name in decision.cases],
            list(reasons.because),
            list(reasons.against),
            reasons.runner_up and self._place(reasons.runner_up),
            reasons.category_similarity,
            list(map(Suggestion._make, reasons.suggestions)),
            _ties(self._tree, reasons.feature_types),
            reasons.examples,
            self._terms.wording.member(name),
        )

    def about(self) -> dict[str, Any]:
        """What a page needs to know of the learner, and whether the revision is behind."""
        notice = staleness.notice(self._store, self._revision)
        return {"noun": self._learner.member, "restructurable": self._learner.editable, "notice": notice}

    def prepare(self) -> None:
        """Read the cases as a correction will, so that the first one is as quick as the rest."""
        from sortal.reasoners.explanation.census import Census

        tree = self._store.tree(self._revision, members=True, state=True)
        if not self._outdated and (cases := self._learner.described(self._store, self._revision.run, tree)):
            Census(tree, cases)

    def exceptions(self, id: str) -> list[Outlier]:
        """Every member that lacks a defining statement, the worst first. A concept stores only a few."""
        from sortal.reasoners.explanation.membership import exceptions

        return exceptions(self._with_evidence(id), self._members(id), self._holdings)

    def profile(self, id: str) -> dict[str, Any]:
        """A concept's numbers beside those of all the cases, and its largest subordinates side by side."""
        concepts, vocabulary = self._tree.concepts, self._store.vocabulary()
        below = sorted(self._children[id], key=lambda child: -concepts[child].size)[:_MOST_COMPARED]
        marks = [item for child in below for item in self._with_evidence(child).distinguishing[:_MARKS_EACH]]
        texts = {
            item.statement: item.text for item in marks if item.statement and item.statement.form != "range"
        }
        shares = []
        for child in below if texts else ():
            names = self._sample(child)[: _MOST_SAMPLED // 2]
            held = Counter(s for name in names for s in self._holdings.held(name, texts))
            shares.append([held[statement] / (len(names) or 1) for statement in texts])
        everywhere, spreads = self._quantities(self._tree.root.id), list(map(self._quantities, (id, *below)))

        def sameness(name: str) -> tuple[float, str]:
            low, _, middle, _, high = everywhere[name]
            return -max(abs(one[name][2] - middle) for one in spreads if name in one) / (
                high - low or 1
            ), name

        measured = (spreads[0].keys() & everywhere.keys()) - self._scheme.ignored
        numbers = [
            {
                "name": name,
                "label": self._terms.wording.words(name),
                "unit": vocabulary[name].unit if name in vocabulary else None,
                "isDate": name in self._scheme.dates,
                "everywhere": everywhere[name],
                "spreads": [one.get(name) for one in spreads],
            }
            for name in sorted(measured, key=sameness)[:_MOST_NUMBERS]
        ]
        return {
            "below": below,
            "statements": list(zip(texts.values(), *shares, strict=True)),
            "numbers": numbers,
        }

    def alignment(self, name: str) -> dict[str, Any]:
        """A case side by side with a concept's generalization; nothing for a member that is no case."""
        if self._learner.member != "case":
            return {}

        from sortal.reasoners.explanation.side_by_side import align, quantities

        # A case alone in its concept would only be compared with itself.
        home = self._homes(name)[0].concept
        id = next((concept.id for concept in self._tree.lineage(home) if concept.size > 1), home)
        case, general = self._raw(name), self._generalization(id) or Case.of(id, [])
        numbers = [(predicate, *spread[::4]) for predicate, spread in quantities([case]).items()]
        found = align(general, described := self._scheme.summarize(self._described(name)))
        return {"alignedWith": id, "alignment": found, "numbers": numbers, "facts": len(described.facts)}

    @cached_property
    def _holdings(self) -> Holdings:
        from sortal.reasoners.explanation.membership import Holdings

        return Holdings(self._store.vocabulary(), self._described, _MOST_KEPT)

    def _members(self, id: str) -> list[str]:
        return [name for name in self._with_members.extension(id) if name not in self._outdated]

    def _sample(self, id: str) -> list[str]:
        return sorted(self._members(id), key=lambda name: crc32(name.encode()))[:_MOST_SAMPLED]

    def _spreads(self, id: str) -> dict[str, list[float]]:
        from sortal.reasoners.explanation.side_by_side import quantities

        return quantities(list(map(self._raw, self._sample(id)))) if self._scheme.cuts else {}

    @cached_property
    def _with_members(self) -> Hierarchy:
        return self._tree if self._whole else self._store.tree(self._revision, members=True)

    @cached_property
    def _reasons(self) -> Callable[[str, tuple[Member, ...], Concept], Reasons]:
        return self._learner.reasons(self._store, self._revision)

    @cached_property
    def _as_learned(self) -> Callable[[Case], Case]:
        return self._learner.as_learned(self._store, self._revision.parameters)

    @cached_property
    def _outdated(self) -> set[str]:
        return self._learner.outdated(self._store, self._revision)

    @cached_property
    def _scheme(self) -> Scheme:
        return self._store.tree(self._revision, state=True).scheme()

    def _homes(self, name: str) -> tuple[Member, ...]:
        return self._tree.places(name) if self._whole else self._store.member(self._revision, name)

    @cached_property
    def _terms(self) -> UserTerms:
        return UserTerms(self._store, self._revision)

    @cached_property
    def _explained(self) -> Hierarchy:
        return explained(self._store, self._revision)

    def _worded(self, id: str) -> Concept:
        """A concept with its evidence, in today's words, as a resource may have another label now."""
        concept = (self._tree if self._whole else self._read(members=False, evidence=[id])).concepts[id]
        if not concept.definitions and self._learner.member == "case":
            concept = self._explained.concepts[id]
        wording = _wording(self._store, concept)

        def worded(text: str) -> str:
            return wording.statement(text.statement) if isinstance(text, Phrase) else text

        return replace(
            concept,
            defining=tuple(item._replace(text=worded(item.text)) for item in concept.defining),
            distinguishing=tuple(item._replace(text=worded(item.text)) for item in concept.distinguishing),
            exceptions=tuple(Outlier(case, tuple(map(worded, lacks))) for case, lacks in concept.exceptions),
        )

    def _read(self, members: bool, evidence: bool | list[str]) -> Hierarchy:
        return self._store.hierarchy(
            self._revision, members=members, evidence=evidence, generalizations=False, state=False
        )

    def _place(self, member: Member) -> Place:
        return Place(self._iri(member.concept), self._tree.concepts[member.concept].label, member.similarity)

    def _iri(self, id: str) -> str:
        return self._store.concept_iri(self._revision, id)


def _wording(store: Store, concept: Concept) -> Wording:
    said = [item.statement for item in (*concept.defining, *concept.distinguishing) if item.statement]
    return Wording(
        store.vocabulary(), said + [s for found in concept.definitions for _, s in found.conditions]
    )


def _path(tree: Hierarchy, id: str | None) -> list[str]:
    return [concept.label for concept in tree.lineage(id)][::-1]


def _ties(tree: Hierarchy, strengths: Mapping[str, float]) -> list[Tie]:
    types = ((tree.feature_types[id], strength) for id, strength in strengths.items())
    return [Tie(kind.label, strength, tuple(word for word, _ in kind.words)) for kind, strength in types]
