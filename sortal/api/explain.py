"""Why a concept is what it is, why a case is where it is, and the tree as a picture."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sortal.api.review import Review
from sortal.errors import UnknownNameError
from sortal.hierarchy import Evidence, Hierarchy, Member, Outlier
from sortal.kb.store import Revision
from sortal.scheme import Scheme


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


class Explaining(Review):
    def explain(
        self, name: str, *, case: bool = False, hierarchy: str | int | None = None
    ) -> ConceptExplanation | CaseExplanation:
        """The evidence for a concept, or for a case's or term's place. `case` rules out concepts."""
        with self.store.reading():
            revision = self.store.revision(hierarchy)
            if not case:
                with suppress(UnknownNameError):
                    return self._explain_concept(revision, self._concept(revision, name))
            name = self._member(revision, name)
            return self._explain_case(revision, name, self.store.member(revision, name))

    def _explain_concept(self, revision: Revision, id: str) -> ConceptExplanation:
        tree = self.store.hierarchy(
            revision, members=False, evidence=[id], generalizations=False, state=False
        )
        concept = tree.concepts[id]
        return ConceptExplanation(
            self.store.concept_iri(revision, id),
            concept.label,
            _path(tree, concept.parent),
            concept.size,
            concept.cohesiveness,
            concept.natural,
            concept.defining,
            concept.distinguishing,
            concept.typical,
            concept.exceptions,
            [other.label for other in tree.concepts.values() if other.parent == id],
            _ties(tree, concept.feature_types),
            concept.examples,
            [str(decision) for decision in self._decisions(revision.name) if id in decision.concepts],
        )

    def _explain_case(self, revision: Revision, name: str, places: tuple[Member, ...]) -> CaseExplanation:
        tree, home = self.store.tree(revision), places[0].concept
        category = tree.categories()[home]

        def place(member: Member) -> Place:
            iri = self.store.concept_iri(revision, member.concept)
            return Place(iri, tree.concepts[member.concept].label, member.similarity)

        found = CaseExplanation(
            name,
            category and self.store.concept_iri(revision, category),
            place(places[0]),
            _path(tree, home),
            list(map(place, places[1:])),
            [str(decision) for decision in self._decisions(revision.name) if name in decision.cases],
        )
        if revision.learner == "bcf":
            runner_up, shares, examples = self._explain_term(revision, name)  # type: ignore[attr-defined]
            found.feature_types, found.examples = _ties(tree, shares), tuple(examples)
        else:
            runner_up = self._compare(found, revision, category or home, places)
        found.runner_up = runner_up and place(runner_up)
        return found

    def _compare(
        self, found: CaseExplanation, revision: Revision, category: str, places: tuple[Member, ...]
    ) -> Member | None:
        """Fill in how a case agrees with its category. Gives the nearest category that it is not in."""
        from sortal.reasoners import belonging

        placer = self._placer(revision)  # type: ignore[attr-defined]
        tree = self.store.hierarchy(
            revision, members=False, evidence=[category], generalizations=False, state=False
        )
        scheme = Scheme.from_json(placer.hierarchy.state["scheme"])
        case = scheme.describe(self.store.case(found.case, revision.collection))
        found.because, found.against = belonging.agreement(tree.concepts[category], case)
        inferences = placer.inferences(places[0].concept, case)
        found.suggestions = [Suggestion(*item) for item in belonging.suggestions(inferences, case)]
        own = {concept.id for place in places for concept in tree.lineage(place.concept)}
        [best] = placer.place([case])
        rivals = list(filter(None, (Member(best.category, best.similarity), best.runner_up)))
        found.category_similarity = dict(rivals).get(category)
        return next((rival for rival in rivals if rival.concept not in own), None)

    def _export_svg(self, path: Path, revision: Revision) -> None:
        from sortal.kb.picture import draw

        draw(self.store.tree(revision), path)


def _path(tree: Hierarchy, id: str | None) -> list[str]:
    return [concept.label for concept in tree.lineage(id)][::-1]


def _ties(tree: Hierarchy, strengths: Mapping[str, float]) -> list[Tie]:
    types = ((tree.feature_types[id], strength) for id, strength in strengths.items())
    return [Tie(kind.label, strength, tuple(word for word, _ in kind.words)) for kind, strength in types]
