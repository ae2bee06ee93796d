"""What differs between two hierarchies, and how alike they are."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeAlias

from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.reasoners.revision.identity import Overlap

Kind: TypeAlias = Literal[
    "added", "gone", "split", "merged", "renamed", "reparented", "moved", "case added", "case removed"
]


class Change(NamedTuple):
    """`subject` is a concept's label or a case's name. `before` and `after` hold concepts' labels."""

    change: Kind
    subject: str
    before: str = ""
    after: str = ""


class Diff(NamedTuple):
    """`similarity` runs from 0 to 1, which two trees have if they group their `shared` cases alike."""

    similarity: float
    shared: int
    changes: list[Change]


def diff(old: Hierarchy, new: Hierarchy) -> Diff:
    overlap = Overlap(new, old)
    if not overlap.shared:
        raise InputError("the two hierarchies have no case in common, so they cannot be compared")
    was = overlap.counterparts({id: id for id in new.concepts if id in old.concepts})
    before, after = _categories(old), _categories(new)
    flows = Counter((before[name], after[name]) for name in overlap.shared)
    splits = _divisions(flows)
    merges = _divisions(Counter({(to, source): count for (source, to), count in flows.items()}))

    changes = list(_concept_changes(old, new, was))
    for id, parts in splits.items():
        changes.append(Change("split", old.concepts[id].label, after=_labels(new, parts)))
    for id, parts in merges.items():
        changes.append(Change("merged", new.concepts[id].label, before=_labels(old, parts)))
    kept = set(was.values())
    for name in sorted(overlap.shared):
        source, to = before[name], after[name]
        home, new_home = old.members[name].concept, new.members[name].concept
        if was.get(to) == source:
            moved = home in kept and was.get(new_home, home) != home
        else:
            moved = to not in splits.get(source, ()) and source not in merges.get(to, ())
        if moved:
            changes.append(Change("moved", name, old.concepts[home].label, new.concepts[new_home].label))
    for name in sorted(new.members.keys() - old.members.keys()):
        changes.append(Change("case added", name, after=new.concepts[after[name]].label))
    for name in sorted(old.members.keys() - new.members.keys()):
        changes.append(Change("case removed", name, before=old.concepts[before[name]].label))
    return Diff(_similarity(overlap), len(overlap.shared), changes)


def _concept_changes(old: Hierarchy, new: Hierarchy, was: Mapping[str, str]) -> Iterator[Change]:
    became = {before: id for id, before in was.items()}
    for id, concept in new.concepts.items():
        parent = new.concepts[concept.parent].label if concept.parent else ""
        if id not in was:
            yield Change("added", concept.label, after=parent)
            continue
        earlier = old.concepts[was[id]]
        if earlier.label != concept.label:
            yield Change("renamed", concept.label, earlier.label, concept.label)
        # A concept that was added or lost in between does not move those below it.
        above = next((was[c.id] for c in new.lineage(concept.parent) if c.id in was), None)
        if above != next((c.id for c in old.lineage(earlier.parent) if c.id in became), None):
            yield Change("reparented", concept.label, old.concepts[earlier.parent or ""].label, parent)
    for id, concept in old.concepts.items():
        if id not in became:
            successor = new.concepts.get(new.retired.get(id, ("", None))[1] or "")
            yield Change("gone", concept.label, after=successor.label if successor else "")


def _categories(hierarchy: Hierarchy) -> dict[str, str]:
    """Each member's natural category or, in a tree that has none, its own concept."""
    categories = hierarchy.categories()
    return {name: categories[member.concept] or member.concept for name, member in hierarchy.members.items()}


def _divisions(flows: Counter[tuple[str, str]]) -> dict[str, list[str]]:
    """Each category that supplies most of the members of several others, with those, the largest first."""
    totals: Counter[str] = Counter()
    for (_, to), count in flows.items():
        totals[to] += count
    parts = defaultdict(list)
    for (source, to), count in sorted(flows.items(), key=lambda flow: (-flow[1], flow[0])):
        if 2 * count > totals[to]:
            parts[source].append(to)
    return {source: found for source, found in parts.items() if len(found) > 1}


def _similarity(overlap: Overlap) -> float:
    """Each concept's Jaccard index with its best match, averaged by size in each tree, then over both."""
    of_new: dict[str, float] = defaultdict(float)
    of_old: dict[str, float] = defaultdict(float)
    for new, old, jaccard in overlap:
        of_new[new], of_old[old] = max(of_new[new], jaccard), max(of_old[old], jaccard)
    means = []
    for best, sizes in ((of_new, overlap.new_sizes), (of_old, overlap.old_sizes)):
        # A concept of all the cases is in every tree, and would flatter the score.
        ids = [id for id in best if sizes[id] < len(overlap.shared)] or list(best)
        means.append(sum(best[id] * sizes[id] for id in ids) / sum(sizes[id] for id in ids))
    return sum(means) / 2


def _labels(hierarchy: Hierarchy, ids: list[str]) -> str:
    return "; ".join(hierarchy.concepts[id].label for id in ids)
