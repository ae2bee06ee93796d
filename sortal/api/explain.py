"""Why a concept is what it is, and why a case is where it is."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sortal.api.analogy import Analogy
from sortal.cases import Case
from sortal.errors import UnknownNameError
from sortal.hierarchy import Concept, Evidence, Hierarchy, Member, Outlier
from sortal.kb.store import Revision
from sortal.scheme import Scheme

if TYPE_CHECKING:
    from sortal.reasoners.placement import Placer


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


@dataclass
class ConceptExplanation:
    """`path` has the labels from the top down to the concept's parent."""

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
    because: list[Evidence] = field(default_factory=list)
    against: list[Evidence] = field(default_factory=list)
    runner_up: Place | None = None
    # To its own natural category, for comparison with the runner-up.
    category_similarity: float | None = None
    suggestions: list[Suggestion] = field(default_factory=list)
    feature_types: list[Tie] = field(default_factory=list)
    examples: tuple[str, ...] = ()


class Explaining(Analogy):
    def explain(
        self, name: str, *, case: bool = False, hierarchy: str | int | None = None
    ) -> ConceptExplanation | CaseExplanation:
        """The evidence for a concept, or for a case's or term's place. `case` rules out concepts."""
        with self.store.reading():
            revision = self.store.revision(hierarchy)
            explainer = Explainer(self, revision)
            if not case:
                with suppress(UnknownNameError):
                    return explainer.concept(self._concept(revision, name))
            return explainer.case(self._member(revision, name))

    def _explainer(self, revision: Revision, whole: bool) -> Explainer:
        return Explainer(self, revision, whole)


class Explainer:
    """Use it inside `store.reading()`. It reads what each answer needs or, for many answers, the `whole`."""

    def __init__(self, kb: Explaining, revision: Revision, whole: bool = False):
        self._kb, self._revision, self._whole = kb, revision, whole
        self._store = kb.store
        self._decisions = kb._decisions(revision.name)
        self._tree = self._read(members=whole, evidence=whole)
        self._children, self._categories = self._tree.children(), self._tree.categories()

    def concept(self, id: str) -> ConceptExplanation:
        tree, concept = self._tree, self._with_evidence(id)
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
        )

    def case(self, name: str) -> CaseExplanation:
        homes = self._tree.places(name) if self._whole else self._store.member(self._revision, name)
        category = self._categories[homes[0].concept]
        found = CaseExplanation(
            name,
            category and self._iri(category),
            self._place(homes[0]),
            _path(self._tree, homes[0].concept),
            list(map(self._place, homes[1:])),
            [str(decision) for decision in self._decisions if name in decision.cases],
        )
        if self._revision.learner == "bcf":
            runner_up, shares, examples = self._kb._explain_term(self._revision, name)
            found.feature_types, found.examples = _ties(self._tree, shares), tuple(examples)
        else:
            runner_up = self._compare(found, category or homes[0].concept, homes)
        found.runner_up = runner_up and self._place(runner_up)
        return found

    def stored(self, name: str) -> Case:
        """A member's raw case, as the learner was given it."""
        return self._as_learned(self._store.case(name, self._revision.collection))

    def _compare(self, found: CaseExplanation, category: str, homes: tuple[Member, ...]) -> Member | None:
        """Fill in how a case agrees with its category. Gives the nearest category that it is not in."""
        from sortal.reasoners.explanation import membership

        try:
            case = self.scheme.describe(self.stored(found.case))
        except UnknownNameError:
            raise UnknownNameError(f"{found.case!r} was removed; `sortal update` takes it out") from None
        found.because, found.against = membership.agreement(self._with_evidence(category), case)
        inferences = self._placer.inferences(homes[0].concept, case)
        found.suggestions = [Suggestion(*item) for item in membership.suggestions(inferences, case)]
        own = {concept.id for home in homes for concept in self._tree.lineage(home.concept)}
        [best] = self._placer.place([case], descend=False)
        rivals = list(filter(None, (Member(best.category, best.similarity), best.runner_up)))
        found.category_similarity = dict(rivals).get(category)
        return next((rival for rival in rivals if rival.concept not in own), None)

    @cached_property
    def _as_learned(self) -> Callable[[Case], Case]:
        return self._kb._reading_as_learned(self._revision.parameters)

    @cached_property
    def _placer(self) -> Placer:
        return self._kb._placer(self._revision)

    @cached_property
    def scheme(self) -> Scheme:
        return self._placer.hierarchy.scheme()

    def _with_evidence(self, id: str) -> Concept:
        return (self._tree if self._whole else self._read(members=False, evidence=[id])).concepts[id]

    def _read(self, members: bool, evidence: bool | list[str]) -> Hierarchy:
        return self._store.hierarchy(
            self._revision, members=members, evidence=evidence, generalizations=False, state=False
        )

    def _place(self, member: Member) -> Place:
        return Place(self._iri(member.concept), self._tree.concepts[member.concept].label, member.similarity)

    def _iri(self, id: str) -> str:
        return self._store.concept_iri(self._revision, id)


def _path(tree: Hierarchy, id: str | None) -> list[str]:
    return [concept.label for concept in tree.lineage(id)][::-1]


def _ties(tree: Hierarchy, strengths: Mapping[str, float]) -> list[Tie]:
    types = ((tree.feature_types[id], strength) for id, strength in strengths.items())
    return [Tie(kind.label, strength, tuple(word for word, _ in kind.words)) for kind, strength in types]
