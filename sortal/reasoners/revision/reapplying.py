"""Carrying a person's decisions into a hierarchy that was learned without them.

The previous revision shows each decision in force. A concept that was merged, split off or moved keeps the
members that it had there, and gains new cases as any concept does. A moved case stays with its concept.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence, Set
from functools import cache

from sortal.cases import Case
from sortal.hierarchy import Decision, Hierarchy
from sortal.reasoners.explanation.observing import Observer
from sortal.reasoners.revision.editor import Editor
from sortal.reasoners.revision.identity import Overlap, carry_over
from sortal.reasoners.revision.review import apply_names, lapse

# A subordinate with this Jaccard index to a concept that was merged away is that concept, come back.
SAME_CONCEPT_JACCARD = 0.9
# A new case is compared with this many members on each side of a border, or the time would be quadratic.
_MOST_COMPARED = 20


def reapply(
    hierarchy: Hierarchy,
    previous: Hierarchy,
    decisions: Sequence[Decision],
    cases: Mapping[str, Case] | None,
    refresh: Callable[[Hierarchy], object],
) -> Hierarchy:
    """A new result as the previous revision's successor: with the decisions in force, and the same ids.

    `cases` are described, or None for text. `refresh` is called only if the structure had to change.
    """
    fixed: dict[str, str] = {}
    if any(decision.action != "rename" for decision in decisions):
        editor = _Reapplier(hierarchy, previous, cases)
        moves = {
            name: _target(previous, name, d) for d in decisions for name in d.cases if name in editor.known
        }
        reviewed = {id: d for d in decisions if d.action != "rename" and not d.cases for id in d.concepts}
        # Where a case was moved to just above reviewed concepts, there may be no companion for it to follow.
        above = {c.id for id in reviewed if id in previous.concepts for c in previous.lineage(id)}
        kept = reviewed.keys() | above.intersection(moves.values())
        editor.move(moves, kept)
        now = {id: editor.keep(id, reviewed.get(id)) for id in previous.concepts if id in kept}
        for decision in decisions:
            if decision.action == "move" and not decision.cases and not lapse(previous, decision):
                parent, id = map(now.__getitem__, decision.concepts)
                if not editor.is_under(parent, id):
                    editor.attach([id], parent)
        editor.settle(moves, kept)
        if depth := hierarchy.parameters.get("max_depth"):
            editor.flatten(depth)
        edited, fixed = editor.result(), editor.fixed
        if _structure(edited) != _structure(hierarchy):
            refresh(hierarchy := edited)
    hierarchy = carry_over(hierarchy, previous, fixed)
    apply_names(hierarchy, decisions, learned=True)
    return hierarchy


class _Reapplier(Editor):
    def __init__(self, hierarchy: Hierarchy, previous: Hierarchy, cases: Mapping[str, Case] | None):
        super().__init__(hierarchy)
        self.previous, self.cases = previous, cases
        self.known = previous.members.keys() & hierarchy.members.keys()
        # The reviewed concepts: each one's id here -> its id in the previous revision.
        self.fixed: dict[str, str] = {}

    def keep(self, old: str, decision: Decision | None = None) -> str:
        """Make sure that a concept of the previous revision is here."""
        names = self.known.intersection(self.previous.extension(old))
        if not names or names == self.known:
            self.tree.root.natural |= bool(names) and self.previous.concepts[old].natural
            return self.tree.root.id
        following, staying = self._newcomers(names)
        id = self.gather(names | following, self.known | following | staying)
        self.fixed[id] = old
        self.wanted.add(id)
        lookalikes = [names, *(decision.members.values() if decision and decision.action == "merge" else ())]
        former = [self.known.intersection(self.previous.extension(c)) for c in self.previous.children()[old]]
        for child in self.tree.children()[id]:
            members = self.known.intersection(self.tree.extension(child))
            if any(_jaccard(members, other) >= SAME_CONCEPT_JACCARD for other in former):
                continue
            judged = members.intersection(set().union(*lookalikes[1:]) or members)
            if any(
                _jaccard(judged, self.known.intersection(other)) >= SAME_CONCEPT_JACCARD
                for other in lookalikes
            ):
                self.tree.concepts[id].natural |= self.tree.concepts[child].natural
                self.dissolve(child)
        parent = self.tree.concepts[id].parent
        if parent is not None and parent not in self.wanted:
            self._send_back(self.known.intersection(self.tree.extension(parent)) - names, len(names))
        category = self.tree.categories()[id]
        if category is None:
            is_natural = self.previous.categories()[old] is not None
        else:
            # A merge only asks that its members stay together, which they also do in a far wider category.
            is_merge = decision is not None and decision.action == "merge"
            is_wider = self.tree.sizes(self.known)[category] > 2 * len(names)
            is_natural = self.previous.concepts[old].natural and not (is_merge and is_wider)
        if is_natural:
            self.make_natural(id)
        return id

    def move(self, moves: Mapping[str, str], reviewed: Container[str]) -> None:
        """Put cases where their previous concepts are now, unless a `reviewed` concept will bring them."""
        if not moves:
            return
        counterparts = Overlap(self.tree, self.previous, moves).counterparts()
        successors = {old: new for new, old in counterparts.items()}
        for name, old in moves.items():
            lineage = [concept.id for concept in self.previous.lineage(self.previous.members[name].concept)]
            if any(id in reviewed for id in lineage[: lineage.index(old) + 1]):
                continue
            id = successors.get(old)
            if id is None or self.tree.categories()[id] is None:
                id = self._commonest_home(self._companions(old, moves)) or self.keep(old)
            if not self.is_under(self.tree.members[name].concept, id):
                self.place([name], id)

    def settle(self, moves: Mapping[str, str], reviewed: Container[str]) -> None:
        """A moved case that other decisions have left in a category without its companions rejoins them."""
        categories, members = self.tree.categories(), self.tree.members
        for name, old in moves.items():
            companions = set() if old in reviewed else self._companions(old, moves)
            category = categories[members[name].concept]
            is_alone = not category or all(
                categories[members[other].concept] != category for other in companions
            )
            if is_alone and (home := self._commonest_home(companions)):
                self.place([name], home)

    def _companions(self, old: str, moved: Iterable[str]) -> set[str]:
        return self.known.intersection(self.previous.extension(old)).difference(moved)

    def _send_back(self, strays: set[str], size: int) -> None:
        """A few cases that came along with a reviewed concept rejoin their former companions."""
        if 5 * len(strays) > size:
            return
        for old in sorted({self.previous.members[name].concept for name in strays}):
            companions = {name for name in self.known if self.previous.members[name].concept == old}
            if home := self._commonest_home(companions - strays):
                self.place(companions & strays, home)

    def _commonest_home(self, names: set[str]) -> str | None:
        homes = Counter(self.tree.members[name].concept for name in names)
        return max(sorted(homes), key=homes.__getitem__, default=None)

    def _newcomers(self, names: set[str]) -> tuple[set[str], set[str]]:
        """The new cases that go with `names`, and those that stay, of the concepts that must be divided."""
        homes: dict[str, tuple[list[str], list[str], list[str]]] = defaultdict(lambda: ([], [], []))
        for name, member in sorted(self.tree.members.items()):
            homes[member.concept][0 if name in names else 1 if name in self.known else 2].append(name)
        following, staying = set[str](), set[str]()
        likeness = self._likeness()
        for inside, outside, new in homes.values():
            for name in new if inside and outside else ():
                near, far = (
                    (
                        max(likeness(name, other) for other in side[:: 1 + len(side) // _MOST_COMPARED]),
                        len(side),
                    )
                    for side in (inside, outside)
                )
                (following if near > far else staying).add(name)
        return following, staying

    def _likeness(self) -> Callable[[str, str], float]:
        cases = self.cases
        if cases is None:
            return lambda first, second: 0.0
        observer = Observer(cases[next(iter(self.known))].vocabulary)
        said = cache(lambda name: observer.numbers_of(cases[name]))
        return lambda first, second: _jaccard(said(first), said(second))


def _target(previous: Hierarchy, name: str, move: Decision) -> str:
    """The concept that a case was moved into or, if that has gone or lost it since, the one that it is in."""
    home = previous.members[name].concept
    return next((c.id for c in previous.lineage(home) if c.id == move.concepts[0]), home)


def _jaccard(first: Set[object], second: Set[object]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


def _structure(hierarchy: Hierarchy) -> object:
    return {id: (c.parent, c.natural) for id, c in hierarchy.concepts.items()}, hierarchy.members
