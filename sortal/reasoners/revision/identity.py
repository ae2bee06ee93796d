"""Which concept of a new revision is which of the last, so that IRIs stay put.

Two concepts are the same if, among the cases that both revisions have, they share more members than not.
"""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, product

from sortal.cases import uncollected
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.names import first_free

# Where a natural category and a concept just above or below it are both close, the category follows on.
_SAME_STANDING = 0.2


class Overlap:
    """The members that the concepts of one tree share with those of another."""

    def __init__(self, new: Hierarchy, old: Hierarchy, ignored: Container[str] = ()):
        self.new, self.old, self._ignored = new, old, ignored
        # How many members each pair of a new and an old concept have as their own.
        self._homes = Counter[tuple[str, str]]()
        if new.also_in or old.also_in:
            places = chain.from_iterable(product(new.places(name), old.places(name)) for name in self.shared)
            self._homes.update((here.concept, there.concept) for here, there in places)
            self.new_sizes, self.old_sizes = new.sizes(self.shared), old.sizes(self.shared)
            return
        # One look-up for each member, since there may be millions.
        both = zip(new.members.items(), map(old.members.get, new.members), strict=True)
        self._homes.update(
            (here[0], there[0]) for (name, here), there in both if there and name not in ignored
        )
        in_new, in_old = Counter[str](), Counter[str]()
        for (new_id, old_id), count in self._homes.items():
            in_new[new_id] += count
            in_old[old_id] += count
        self.new_sizes, self.old_sizes = new.totals(in_new), old.totals(in_old)

    @cached_property
    def shared(self) -> list[str]:
        return [name for name in self.new.members if name in self.old.members and name not in self._ignored]

    def __iter__(self) -> Iterator[tuple[str, str, float]]:
        """Each new and old concept that share a member, and the Jaccard index of their shared cases."""
        counts: dict[str | None, Counter[str]] = defaultdict(Counter)
        for (new, old), count in self._homes.items():
            counts[new].update({concept.id: count for concept in self.old.lineage(old)})
        for new, concept in reversed(self.new.concepts.items()):
            shared = counts.pop(new, Counter())
            counts[concept.parent].update(shared)
            for old, count in shared.items():
                larger = max(self.new_sizes[new], self.old_sizes[old])
                yield (
                    new,
                    old,
                    min(count / max(self.new_sizes[new] + self.old_sizes[old] - count, larger), 1.0),
                )

    def counterparts(self, fixed: Mapping[str, str] | None = None) -> dict[str, str]:
        """The old concept that each new one is, where there is one. `fixed` has pairs known beforehand."""
        ranked = []
        for new, old, jaccard in self:
            if jaccard > 0.5:
                same_standing = self.new.concepts[new].natural == self.old.concepts[old].natural
                ranked.append((-jaccard - _SAME_STANDING * same_standing, new != old, new, old))
        # An id is minted from content, so it still tells a concept whose cases have all been replaced.
        unchanged = [
            (id, id)
            for id in self.new.concepts
            if id in self.old.concepts and not self.new_sizes[id] + self.old_sizes[id]
        ]
        found: dict[str, str] = {}
        taken = set()
        roots = self.new.root.id, self.old.root.id
        for new, old in (roots, *(fixed or {}).items(), *(pair[2:] for pair in sorted(ranked)), *unchanged):
            if new in self.new.concepts and new not in found and old not in taken:
                found[new] = old
                taken.add(old)
        return found


def carry_over(
    hierarchy: Hierarchy, previous: Hierarchy, fixed: Mapping[str, str] | None = None
) -> Hierarchy:
    """The hierarchy under the previous revision's ids. No id that was ever used goes to another concept."""
    ids = Overlap(hierarchy, previous).counterparts(fixed)
    kept = set(ids.values())
    used = {*previous.concepts, *previous.retired}
    for id in hierarchy.concepts:
        if id not in ids:
            ids[id] = fresh_id(id, used) if id in used else id
            used.add(ids[id])
    result = _renamed(hierarchy, ids)
    _keep_bereft_labels(result, previous)
    keep_labels(result, previous, kept)
    retire(result, previous)
    return result


def scoped(hierarchy: Hierarchy, scope: Sequence[str], kept: Container[str]) -> Hierarchy:
    """The hierarchy under ids that depend on what its cases are of: red cats and red dogs look alike."""
    return _renamed(
        hierarchy, {id: id if id in kept else fresh_id(repr([id, *scope]), ()) for id in hierarchy.concepts}
    )


def _renamed(hierarchy: Hierarchy, ids: Mapping[str, str]) -> Hierarchy:
    def renamed(member: Member) -> Member:
        id = ids[member.concept]
        return member if id == member.concept else Member(id, member.similarity)

    with uncollected():
        members = {name: renamed(member) for name, member in hierarchy.members.items()}
    return replace(
        hierarchy,
        concepts={
            ids[id]: replace(c, id=ids[id], parent=c.parent and ids[c.parent])
            for id, c in hierarchy.concepts.items()
        },
        members=members,
        also_in={name: tuple(map(renamed, others)) for name, others in hierarchy.also_in.items()},
    )


def retire(hierarchy: Hierarchy, previous: Hierarchy) -> None:
    """Record the concepts that are gone, each with the living one that is most like it."""
    gone = previous.concepts.keys() - hierarchy.concepts.keys()
    nearest: dict[str, tuple[float, str]] = {}
    for new, old, jaccard in Overlap(hierarchy, previous) if gone else ():
        if old in gone:
            nearest[old] = max(nearest.get(old, (0.0, "")), (jaccard, new))
    successors = {id: id for id in hierarchy.concepts} | {old: new for old, (_, new) in nearest.items()}
    retired = previous.retired | {id: (previous.concepts[id].label, id) for id in gone}
    hierarchy.retired = {
        id: (label, successors.get(successor or ""))
        for id, (label, successor) in sorted(retired.items())
        if id not in hierarchy.concepts
    }


def keep_labels(hierarchy: Hierarchy, previous: Hierarchy, ids: Container[str]) -> None:
    """Let a concept keep a label that still fits, so that a near tie between terms changes no ontology."""
    taken = {concept.label.casefold() for concept in hierarchy.concepts.values()}
    fits = partial(_names_members, hierarchy) if hierarchy.learner == "bcf" else _still_fits
    given = hierarchy.example_labels()
    # The labels below one that came from examples have it for their noun.
    outdated = {id for id, label in previous.example_labels().items() ^ given.items()}
    for id, concept in hierarchy.concepts.items():
        if (
            id in ids
            and id not in given
            and outdated.isdisjoint(above.id for above in hierarchy.lineage(id))
            and fits(concept, before := previous.concepts[id])
            and before.label.casefold() not in taken
        ):
            taken.discard(concept.label.casefold())
            taken.add(before.label.casefold())
            concept.label, concept.grounds = before.label, before.grounds


def _keep_bereft_labels(hierarchy: Hierarchy, previous: Hierarchy) -> None:
    """A category keeps its label when its last example is removed, unless the examples were changed."""
    now, before = (tree.state.get("examples", {}) for tree in (hierarchy, previous))
    left = {label: hierarchy.members.keys() & names for label, names in before.items()}
    if not before or any(not names.issubset(now.get(label, ())) for label, names in left.items()):
        return
    given = hierarchy.example_labels()
    for id, label in previous.example_labels().items():
        concept = hierarchy.concepts.get(id)
        if concept and concept.natural and id not in given and label not in now:
            concept.label, concept.grounds, now = label, (), now | {label: []}
            hierarchy.state = hierarchy.state | {"examples": now}


def _names_members(hierarchy: Hierarchy, concept: Concept, before: Concept) -> bool:
    """A category of terms is named by some of them, which it must still have."""
    places = map(hierarchy.members.get, before.label.split(", "))
    return all(place and concept.id in (c.id for c in hierarchy.lineage(place.concept)) for place in places)


def _still_fits(concept: Concept, before: Concept) -> bool:
    """All that the old label says is still true, in the same words, and about as rare elsewhere."""
    now = {(e.statement, e.text): e for e in (*concept.grounds, *concept.defining, *concept.distinguishing)}
    pairs = [(then, now.get((then.statement, then.text))) for then in before.grounds]
    return (
        concept.parent == before.parent
        and bool(pairs)
        and all(
            e and e.probability >= min(then.probability, 0.9) and e.elsewhere < then.elsewhere + 0.1
            for then, e in pairs
        )
    )


def make_unique(concepts: Iterable[Concept]) -> None:
    """Number the labels that an earlier concept has already."""
    taken: dict[str, int] = {}
    for concept in concepts:
        concept.label = first_free([concept.label], taken)


def fresh_id(content: str, used: Container[str]) -> str:
    while (content := hashlib.sha256(content.encode(errors="replace")).hexdigest()[:12]) in used:
        pass
    return content
