"""What every learner returns, so that tree, explain, export, diff and the explorer are written once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from sortal.cases import Case

Learner: TypeAlias = Literal["nearest-merge", "sage", "bcf"]


class Evidence(NamedTuple):
    """A statement in words, with its probability among a concept's members and among its siblings'."""

    text: str
    probability: float
    elsewhere: float


class Outlier(NamedTuple):
    """A member that is an exception, with the concept's defining statements that it lacks."""

    case: str
    lacks: tuple[str, ...]


class Member(NamedTuple):
    """A case's or term's most specific concept, and how similar the two are."""

    concept: str
    similarity: float


class FeatureType(NamedTuple):
    """One of BCF's kinds of feature: its likeliest words with their weights."""

    label: str
    words: tuple[tuple[str, float], ...]


@dataclass
class Concept:
    """A learned class. Its `id` depends on content only and ends its IRI."""

    id: str
    parent: str | None
    size: int
    cohesiveness: float
    natural: bool = False
    label: str = ""
    generalization: Case | None = None
    defining: tuple[Evidence, ...] = ()
    distinguishing: tuple[Evidence, ...] = ()
    typical: tuple[str, ...] = ()
    exceptions: tuple[Outlier, ...] = ()
    # For concepts learned from text: feature type id -> strength of the tie, and sentences that show them.
    feature_types: dict[str, float] = field(default_factory=dict)
    examples: tuple[str, ...] = ()


@dataclass
class Hierarchy:
    """A tree of concepts, parents first, and the place of each case in it.

    Exactly one concept on the path from a member to the top is a natural category. SAGE's contexts
    are the exception: they have no natural categories, and a case in several has `also_in` entries.
    """

    learner: Learner
    concepts: dict[str, Concept]
    members: dict[str, Member]
    parameters: dict[str, Any] = field(default_factory=dict)
    feature_types: dict[str, FeatureType] = field(default_factory=dict)
    also_in: dict[str, tuple[Member, ...]] = field(default_factory=dict)
    # Concepts of earlier revisions that are gone: id -> (last label, successor's id or None).
    retired: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    # What the learner needs to go on later, as JSON values; "scheme" holds `Scheme.to_json()`.
    state: dict[str, Any] = field(default_factory=dict)

    @property
    def root(self) -> Concept:
        return next(iter(self.concepts.values()))

    def children(self) -> dict[str, list[str]]:
        """Each concept's subordinates."""
        children: dict[str, list[str]] = {id: [] for id in self.concepts}
        for concept in self.concepts.values():
            if concept.parent is not None:
                children[concept.parent].append(concept.id)
        return children

    def lineage(self, id: str | None) -> Iterator[Concept]:
        """A concept, then its superordinates up to the top."""
        while id is not None:
            yield self.concepts[id]
            id = self.concepts[id].parent

    def categories(self) -> dict[str, str | None]:
        """The natural category at or above each concept; None above the natural categories."""
        found: dict[str, str | None] = {}
        for id, concept in self.concepts.items():
            found[id] = id if concept.natural else found.get(concept.parent or "")
        return found

    def extension(self, id: str) -> list[str]:
        """The members of a concept and of all below it."""
        below = {id}
        for concept in self.concepts.values():
            if concept.parent in below:
                below.add(concept.id)
        return [
            name
            for name, member in self.members.items()
            if member.concept in below or any(m.concept in below for m in self.also_in.get(name, ()))
        ]
