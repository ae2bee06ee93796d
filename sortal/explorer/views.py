"""What the explorer shows of a hierarchy, as values for JSON. A named tuple becomes an array."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Protocol

from sortal.cases import uncollected
from sortal.errors import UnknownNameError, unknown
from sortal.kb.store import Revision, Store
from sortal.progress import task

# A page that stands alone names every member, and explains this many.
MOST_EXPLAINED = 1000
# It stops sooner at this many described facts, or a wide table would take minutes.
MOST_FACTS_EXPLAINED = 120_000
# It has the numbers and the subordinates' profile of this many concepts, the largest.
MOST_PROFILED = 20


class Explainer(Protocol):
    """Explains one revision's concepts and members, as dataclasses."""

    def about(self) -> dict[str, Any]: ...
    def concept(self, id: str) -> Any: ...
    def exceptions(self, id: str) -> list[Any]: ...
    def case(self, name: str) -> Any: ...
    def profile(self, id: str) -> dict[str, Any]: ...
    def prepare(self) -> None: ...
    def alignment(self, name: str) -> dict[str, Any]: ...


class Views:
    """One revision in one state of the knowledge base. Use it inside `store.reading()`."""

    def __init__(self, store: Store, revision: Revision, explainer: Explainer):
        self.store, self.revision, self._explainer = store, revision, explainer
        self._tree = store.tree(revision)

    def overview(self) -> dict[str, Any]:
        """Concepts come after their parents, and go by their place in that list."""
        store, revision, tree = self.store, self.revision, self._tree
        if tree.feature_types:
            tree = store.hierarchy(revision, members=False, generalizations=False, state=False)
        numbers: dict[str | None, int] = {id: number for number, id in enumerate(tree.concepts)}
        iris, about = store.concept_iris(revision), self._explainer.about()
        base = (
            store.iris.entity("term", "")
            if about["noun"] == "term"
            else store.iris.case(revision.collection, "")
        )
        return about | {
            "name": revision.name,
            "learner": revision.learner,
            "revision": revision.number,
            "memberBase": base[1:-1],
            "concepts": [
                (id, numbers.get(c.parent), iris[id], c.label, c.size, c.cohesiveness, c.natural)
                for id, c in tree.concepts.items()
            ],
            "retired": [(id, *fate) for id, fate in tree.retired.items()],
            "featureTypes": [
                {
                    "id": id,
                    "label": kind.label,
                    "words": kind.words,
                    "ties": [
                        (numbers[c.id], c.feature_types[id])
                        for c in tree.concepts.values()
                        if id in c.feature_types
                    ],
                }
                for id, kind in tree.feature_types.items()
            ],
        }

    def prepare(self, _: str) -> None:
        self._explainer.prepare()

    def members(self) -> list[tuple[Any, ...]]:
        """Each place of each member, the most typical first: name, concept, similarity and any label."""
        return self._members

    def concept(self, id: str) -> Any:
        if id not in self._tree.concepts:
            raise unknown("concept", id, ())
        return self._explainer.concept(id)

    def exceptions(self, id: str) -> list[Any]:
        return self._explainer.exceptions(id) if self.concept(id).exceptions else []

    def profile(self, id: str) -> dict[str, Any]:
        self.concept(id)
        return self._explainer.profile(id)

    def case(self, name: str) -> dict[str, Any]:
        if not self.store.member(self.revision, name):
            raise unknown("member", name, ())
        return self._case(name)

    def _case(self, name: str) -> dict[str, Any]:
        return vars(self._explainer.case(name)) | self._explainer.alignment(name)

    @uncollected(leaves_cycles=True)
    def whole(self) -> dict[str, Any]:
        """Everything for a page with no server behind it."""
        with task("Explaining concepts", len(self._tree.concepts)) as advance:
            concepts = []
            for id in self._tree.concepts:
                concepts.append((id, self.concept(id)))
                advance(1)
        # Those that a reader is likeliest to open come first.
        largest = sorted((found for _, found in concepts), key=lambda found: (not found.natural, -found.size))
        named = [name for c in largest for name in (*c.typical, *(case for case, _ in c.exceptions))]
        names = list(dict.fromkeys([*named, *(row[0] for row in self._members)]))[:MOST_EXPLAINED]
        cases: list[tuple[str, dict[str, Any]]] = []
        facts = 0
        with task("Explaining members", len(names)) as advance:
            for name in names:
                try:
                    cases.append((name, self._case(name)))
                except UnknownNameError as error:
                    cases.append((name, {"error": str(error)}))
                advance(1)
                if (facts := facts + cases[-1][1].get("facts", 0)) > MOST_FACTS_EXPLAINED:
                    break
        exceptions = [(id, self.exceptions(id)) for id, _ in concepts if len(self._members) <= MOST_EXPLAINED]
        ids = sorted(self._tree.concepts, key=lambda id: -self._tree.concepts[id].size)[:MOST_PROFILED]
        of_cases = self._explainer.about()["noun"] == "case"
        profiles = [(id, self._explainer.profile(id)) for id in ids if of_cases]
        found = {"concept": concepts, "exceptions": exceptions, "profile": profiles, "case": cases}
        return found | {"overview": self.overview(), "members": self._members}

    @cached_property
    def _members(self) -> list[tuple[Any, ...]]:
        found = self.store.tree(self.revision, members=True)
        numbers, vocabulary = {id: n for n, id in enumerate(found.concepts)}, self.store.vocabulary()
        rows = [
            (name, numbers[id], round(similarity, 3), *([vocabulary.label(name)] if ":" in name else ()))
            for name in found.members
            for id, similarity in found.places(name)
        ]
        return sorted(rows, key=lambda row: -row[2])
