"""What every learner returns, so that tree, explain, export, diff and the explorer are written once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from html import escape
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Self

from sortal.cases import Case
from sortal.scheme import Scheme
from sortal.statements import Definition, Phrase, Statement

_MOST_DISPLAYED = 150


class Evidence(NamedTuple):
    """A statement in words, with its probability among a concept's members and among its siblings'."""

    text: str
    probability: float
    elsewhere: float

    @property
    def statement(self) -> Statement | None:
        """What the words stand for; None for a word of a text."""
        return self.text.statement if isinstance(self.text, Phrase) else None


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
    # The best definition and then, if an OWL reasoner could not apply that, the best that it could.
    definitions: tuple[Definition, ...] = ()
    # What the learned label says of the members.
    grounds: tuple[Evidence, ...] = ()
    # The language model that gave it its label, if one did, and that model's definition in a sentence.
    named_by: str = ""
    comment: str = ""


class Standing(NamedTuple):
    """Where a concept stood before a decision."""

    parent: str | None
    natural: bool
    label: str


@dataclass
class Decision:
    """`concepts` has the ids of the one renamed or moved into, of a merge's result, or of a split's parts."""

    action: Literal["rename", "split", "merge", "move"]
    summary: str
    concepts: list[str]
    number: int = 0
    # The revision that it made.
    revision: int = 0
    label: str = ""
    # The cases moved.
    cases: list[str] = field(default_factory=list)
    # The members of each concept that was renamed, merged or lost, by which it is recognized again.
    members: dict[str, list[str]] = field(default_factory=dict)
    # What undoing it restores: concepts' standing, each case's concept before and after; and what it removes.
    standings: dict[str, Standing] = field(default_factory=dict)
    homes: dict[str, tuple[str, str]] = field(default_factory=dict)
    made: list[str] = field(default_factory=list)
    # For a name that is not a person's: the language model that gave it, and its definition in a sentence.
    model: str = ""
    comment: str = ""

    def __str__(self) -> str:
        return f"{self.number}. {self.action} {self.summary}"


@dataclass(frozen=True)
class State:
    """What a learner needs to go on later. Each learner has a subclass, whose fields are JSON values."""

    @classmethod
    def of(cls, hierarchy: Hierarchy) -> Self:
        """Keys that the class no longer has are dropped, and a field that is new needs a default."""
        return cls(**{f.name: hierarchy.state[f.name] for f in fields(cls) if f.name in hierarchy.state})

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(repr=False)
class Hierarchy:
    """A tree of concepts, parents first, and the place of each case in it.

    Exactly one concept on the path from a member to the top is a natural category. SAGE's contexts
    are the exception: they have no natural categories, and a case in several has `also_in` entries.
    """

    learner: str
    concepts: dict[str, Concept]
    members: dict[str, Member]
    parameters: dict[str, Any] = field(default_factory=dict)
    feature_types: dict[str, FeatureType] = field(default_factory=dict)
    also_in: dict[str, tuple[Member, ...]] = field(default_factory=dict)
    # Concepts of earlier revisions that are gone: id -> (last label, successor's id or None).
    retired: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    # The learner's `State`, as it is stored. That of a learner of cases has a `scheme`.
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

    def category_count(self) -> int:
        """The number of natural categories."""
        return sum(concept.natural for concept in self.concepts.values())

    def subtree(self, id: str) -> set[str]:
        """A concept and all below it."""
        below = {id}
        for concept in self.concepts.values():
            if concept.parent in below:
                below.add(concept.id)
        return below

    def successor(self, id: str | None) -> str | None:
        """A concept's own id while it is here, and else that of the one that took its place, if any did."""
        return id if id in self.concepts else self.retired.get(id or "", ("", None))[1]

    def places(self, name: str) -> tuple[Member, ...]:
        """A member's concepts, the main one first."""
        return self.members[name], *self.also_in.get(name, ())

    def extension(self, id: str) -> list[str]:
        """The members of a concept and of all below it."""
        below, also_in = self.subtree(id), self.also_in
        return [
            name
            for name, member in self.members.items()
            if member[0] in below or (name in also_in and any(m.concept in below for m in also_in[name]))
        ]

    def sizes(self, names: Iterable[str]) -> Counter[str]:
        """How many of these members each concept has at or below it."""
        if self.also_in:
            counts = Counter(place.concept for name in names for place in self.places(name))
        else:
            counts = Counter(map(itemgetter(0), map(self.members.__getitem__, names)))
        return self.totals(counts)

    def totals(self, own: Counter[str]) -> Counter[str]:
        """Each concept's count together with those of all below it."""
        counts = own.copy()
        for id, concept in reversed(self.concepts.items()):
            if concept.parent is not None:
                counts[concept.parent] += counts[id]
        return counts

    def example_labels(self) -> dict[str, str]:
        """The natural categories that were learned from examples, with their labels.

        A category keeps the label that it has, even if its examples were moved or removed. Any other label
        goes to the category that has most of its examples.
        """
        examples, categories = self.state.get("examples", {}), self.categories()
        found = {id: c.label for id, c in self.concepts.items() if c.natural and c.label in examples}
        for label, names in examples.items():
            if label in found.values():
                continue
            homes = Counter(categories[self.members[name].concept] for name in names if name in self.members)
            if home := max(homes, key=homes.__getitem__, default=None):
                found.setdefault(home, label)
        return found

    def scheme(self) -> Scheme:
        """How the cases were read when it was learned."""
        return Scheme.from_json(self.state["scheme"])

    def __repr__(self) -> str:
        return (
            f"<Hierarchy by {self.learner}: {len(self.concepts):,} concepts, {len(self.members):,} members>"
        )

    def _repr_html_(self) -> str:
        """For Jupyter."""
        return tree_html(list(self.concepts.values()), repr(self)[1:-1], _MOST_DISPLAYED)


def tree_html(concepts: Sequence[Concept], title: str, most: int | None = None) -> str:
    """The largest concepts under the first, open down to the natural categories, which are bold."""
    # The sort is stable and no concept is larger than its parent, so each one shown has its parent shown.
    shown = {c.id for c in sorted(concepts, key=lambda c: -c.size)[:most]}
    children, folded = defaultdict(list), set[str]()
    for concept in concepts:
        children[concept.parent].append(concept)
        if concept.natural or concept.parent in folded:
            folded.add(concept.id)
    # None ends a concept's subordinates. A tree may be too deep for recursion.
    html, waiting = [], list[Concept | None](concepts[:1])
    while waiting:
        if (one := waiting.pop()) is None:
            html.append("</div></details>")
            continue
        below = [child for child in children[one.id] if child.id in shown]
        hidden = len(children[one.id]) - len(below)
        tag, defining = "b" if one.natural else "span", "\n".join(item.text for item in one.defining)
        line = (
            f'<{tag} title="{escape(defining)}">{escape(one.label or one.id)}</{tag}> <small>size '
            f"{one.size:,}, cohesiveness {one.cohesiveness:.2f}"
            f"{f', {hidden:,} more below' if hidden else ''}</small>"
        )
        if below:
            state = "" if one.id in folded and html else " open"
            html.append(f'<details{state}><summary>{line}</summary><div style="margin-left:1.2em">')
            waiting += [None, *reversed(below)]
        else:
            html.append(f'<div style="margin-left:1em">{line}</div>')
    # The classes keep MathJax from taking a label's dollar signs for a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(title)}</p>{"".join(html)}</div>'
