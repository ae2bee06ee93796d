"""What the explorer shows of a hierarchy, as values for JSON. A named tuple becomes an array."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from sortal.cases import Case
from sortal.errors import UnknownNameError, unknown
from sortal.kb.sparql import prefixes
from sortal.kb.store import Revision
from sortal.progress import task

if TYPE_CHECKING:
    from sortal.api.explain import Explaining

# A page that stands alone names every member, and explains this many.
MOST_EXPLAINED = 1000


def front(kb: Explaining, which: str | None) -> dict[str, Any]:
    """What a served page starts with. A knowledge base without a hierarchy still answers queries."""
    store = kb.store
    with store.reading():
        names = sorted({revision.name for revision in store.revisions()})
        tree = overview(kb, store.revision(which)) if names or which else {"concepts": [], "featureTypes": []}
        return tree | {"title": store.path.name, "hierarchies": names, "prefixes": prefixes(store)}


def overview(kb: Explaining, revision: Revision) -> dict[str, Any]:
    """Concepts come after their parents, and go by their place in that list."""
    # Only concepts from text have ties, and they are few.
    tree = kb.store.hierarchy(
        revision, members=False, evidence=revision.learner == "bcf", generalizations=False, state=False
    )
    numbers: dict[str | None, int] = {id: number for number, id in enumerate(tree.concepts)}
    iris, minted = kb.store.concept_iris(revision), kb.store.iris
    member_base = (
        minted.entity("term", "") if revision.learner == "bcf" else minted.case(revision.collection, "")
    )
    return {
        "name": revision.name,
        "learner": revision.learner,
        "revision": revision.number,
        "memberBase": member_base[1:-1],
        "concepts": [
            (id, numbers.get(c.parent), iris[id], c.label, c.size, c.cohesiveness, c.natural)
            for id, c in tree.concepts.items()
        ],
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


class Views:
    """One revision in one state of the knowledge base. Use it inside `store.reading()`."""

    def __init__(self, kb: Explaining, revision: Revision, whole: bool = False):
        self.kb, self.store, self.revision = kb, kb.store, revision
        self._explainer = kb._explainer(revision, whole)
        self._tree = self.store.tree(revision)
        self._generalization = lru_cache(64)(lambda id: self.store.generalizations(revision, [id]).get(id))

    def members(self) -> list[tuple[Any, ...]]:
        """Each place of each member, the most typical first: name, concept, similarity and any label."""
        return self._members

    def concept(self, id: str) -> Any:
        if id not in self._tree.concepts:
            raise unknown("concept", id, ())
        return self._explainer.concept(id)

    def case(self, name: str) -> dict[str, Any]:
        if not self.store.member(self.revision, name):
            raise unknown("member", name, ())
        return self._case(name)

    def _case(self, name: str) -> dict[str, Any]:
        found = vars(self._explainer.case(name))
        if self.revision.learner == "bcf":
            return found

        from sortal.reasoners.explanation.side_by_side import align

        # A case alone in its concept would only be compared with itself.
        home = self.store.iris.concept_id(self.revision.learner, f"<{found['place'].concept}>")
        id = next((concept.id for concept in self._tree.lineage(home) if concept.size > 1), home)
        case = self._explainer.stored(name)
        general = self._generalization(id) or Case.of(id, [])
        return found | {"alignedWith": id, "alignment": align(general, case, self._explainer.scheme)}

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
        cases = []
        with task("Explaining members", len(names)) as advance:
            for name in names:
                try:
                    cases.append((name, self._case(name)))
                except UnknownNameError as error:
                    cases.append((name, {"error": str(error)}))
                advance(1)
        tree = overview(self.kb, self.revision)
        return {"overview": tree, "members": self._members, "concept": concepts, "case": cases}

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
