"""Changes to a tree that leave it a hierarchy: nothing empty, each case in one natural category."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.reasoners.revision.identity import fresh_id


class Editor:
    """Works on a copy. Generalizations, cohesiveness and evidence are left for the learner to refresh."""

    def __init__(self, hierarchy: Hierarchy):
        concepts = {id: replace(concept) for id, concept in hierarchy.concepts.items()}
        self.tree = replace(hierarchy, concepts=concepts, members=dict(hierarchy.members))
        # Of a concept and its only subordinate, which are one and the same, these are the ones to keep.
        self.wanted = {hierarchy.root.id}
        self._top = hierarchy.root.id
        self._used = {*hierarchy.concepts, *hierarchy.retired}

    def is_under(self, id: str, superordinate: str) -> bool:
        return any(concept.id == superordinate for concept in self.tree.lineage(id))

    def place(self, names: Iterable[str], id: str) -> None:
        for name in names:
            self.tree.members[name] = Member(id, self.tree.members[name].similarity)

    def add(self, parent: str, names: Collection[str]) -> str:
        """A new, empty concept that is to hold these cases."""
        id = fresh_id("\n".join(sorted(names)), self._used)
        self._used.add(id)
        self.tree.concepts[id] = Concept(id, parent, len(names), self.tree.concepts[parent].cohesiveness)
        return id

    def attach(self, ids: Iterable[str], parent: str) -> None:
        for id in ids:
            self.tree.concepts[id].parent = parent
        self._order()

    def dissolve(self, id: str) -> None:
        """Hand a concept's members and subordinates to its parent."""
        concept = self.tree.concepts.pop(id)
        assert concept.parent is not None
        self.place(
            [name for name, member in self.tree.members.items() if member.concept == id], concept.parent
        )
        for other in self.tree.concepts.values():
            if other.parent == id:
                other.parent = concept.parent

    def make_natural(self, id: str) -> None:
        for concept in self.tree.lineage(id):
            concept.natural = concept.id == id

    def gather(self, names: set[str], known: Collection[str] | None = None) -> str:
        """The concept of just these among the `known` cases, made if need be. Others keep their concepts."""
        tree = self.tree
        inside, total = tree.sizes(names), tree.sizes(tree.members if known is None else known)
        pure = {id for id, count in inside.items() if count and count == total[id]}
        exact = [id for id in tree.concepts if id in pure and inside[id] == len(names)]
        if exact:
            return next((id for id in exact if tree.concepts[id].natural), exact[-1])
        host = [id for id in tree.concepts if id not in pure and 2 * inside[id] > len(names)][-1]
        pieces = [id for id, concept in tree.concepts.items() if id in pure and concept.parent not in pure]
        id = self.add(host, names)
        self.place([name for name in names if tree.members[name].concept not in pure], id)
        self.attach(pieces, id)
        return id

    def flatten(self, depth: int) -> None:
        """Dissolve concepts until none is more than `depth` below the top, as far as those wanted allow."""
        for id in reversed(list(self.result().concepts)):
            while id in self.tree.concepts and len(path := list(self.tree.lineage(id))[:-1]) > depth:
                spare = [concept for concept in path if concept.id not in self.wanted]
                if not spare:
                    break
                # A natural category goes last, and of the others the lowest first.
                self.dissolve(min(spare, key=lambda concept: concept.natural).id)

    def result(self) -> Hierarchy:
        tree = self.tree
        self._order()
        counts = tree.sizes(tree.members)
        tree.concepts = {id: c for id, c in tree.concepts.items() if counts[id] or id == self._top}
        chains: dict[str, list[Concept]] = {}
        for id, concept in tree.concepts.items():
            same = concept.parent is not None and counts[concept.parent] == counts[id]
            chains[id] = chains.pop(concept.parent or "") if same else []
            chains[id].append(concept)
        for chain in chains.values():
            kept = [concept for concept in chain if concept.id in self.wanted] or chain[-1:]
            natural = any(concept.natural for concept in chain)
            for concept in chain:
                if all(concept is not other for other in kept):
                    self.dissolve(concept.id)
            kept[-1].natural = natural
        self._cover()
        for id, count in tree.sizes(tree.members).items():
            tree.concepts[id].size = count
        return tree

    def _cover(self) -> None:
        """Leave exactly one natural category on the path from each member to the top."""
        tree = self.tree
        above: set[str | None] = set()
        for concept in reversed(tree.concepts.values()):
            if concept.natural or concept.id in above:
                above.add(concept.parent)
        covered: set[str | None] = set()
        for id, concept in tree.concepts.items():
            concept.natural = concept.parent not in covered and (concept.natural or id not in above)
            if concept.natural or concept.parent in covered:
                covered.add(id)
        for id in sorted({member.concept for member in tree.members.values()}.difference(covered)):
            names = [name for name, member in tree.members.items() if member.concept == id]
            self.place(names, category := self.add(id, names))
            tree.concepts[category].natural = True
        self._order()

    def _order(self) -> None:
        """Parents first, and each concept's subordinates straight after it."""
        children, ordered, stack = self.tree.children(), {}, [self._top]
        while stack:
            id = stack.pop()
            ordered[id] = self.tree.concepts[id]
            stack += reversed(children[id])
        self.tree.concepts = ordered
