"""A person's corrections to a hierarchy, each with what it takes to keep it and to undo it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from sortal.errors import InputError, unknown
from sortal.hierarchy import Concept, Decision, Hierarchy, Standing
from sortal.reasoners.revision.editor import Editor
from sortal.reasoners.revision.identity import make_unique, retire

LONGEST_NAME = 200
# A name whose concept is gone passes to one that has at least this Jaccard index with its members. Any
# lower, and a person's name would land on a concept that it is not true of.
SUCCESSOR_JACCARD = 0.7

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def rename(
    hierarchy: Hierarchy, labels: Mapping[str, str], earlier: Sequence[Decision] = ()
) -> list[Decision]:
    """The decisions to give concepts (by id) these labels. `apply_names` carries them out."""
    labels = {id: " ".join(label.split()) for id, label in labels.items()}
    uses = Counter(labels.get(id, concept.label).casefold() for id, concept in hierarchy.concepts.items())
    learned = {id: standing for d in earlier if d.action == "rename" for id, standing in d.standings.items()}
    decisions = []
    for id, label in labels.items():
        if not 0 < len(label) <= LONGEST_NAME or _UNPRINTABLE.search(label):
            raise InputError(f"a label is 1 to {LONGEST_NAME} printable characters, unlike {label[:60]!r}")
        if uses[label.casefold()] > 1:
            raise InputError(f"another concept is called {label!r}; each label has to be unique")
        concept = hierarchy.concepts[id]
        decision = Decision("rename", f"{concept.label!r} to {label!r}", [id], label=label)
        decision.members[id] = sorted(hierarchy.extension(id))
        decision.standings[id] = learned.get(id, _standing(concept))
        decisions.append(decision)
    return decisions


def unname(hierarchy: Hierarchy, decision: Decision, others: Iterable[Decision]) -> None:
    """Undo a renaming."""
    if id := _renamed_concept(hierarchy, decision):
        hierarchy.concepts[id].label = Standing(*decision.standings[id]).label
    apply_names(hierarchy, others)


def apply_names(hierarchy: Hierarchy, decisions: Iterable[Decision], learned: bool = False) -> None:
    """Put a person's names on their concepts. If labels are newly `learned`, undoing will restore those."""
    # A language model's come first, so that a person's take their place.
    renames = sorted((d for d in decisions if d.action == "rename"), key=lambda decision: not decision.model)
    for concept in hierarchy.concepts.values():
        concept.named_by = concept.comment = ""
    renamed = {_renamed_concept(hierarchy, d) for d in renames}
    names = {decision.label for decision in renames}
    standings = {id: _standing(concept) for id, concept in hierarchy.concepts.items()}
    named = set()
    for decision in renames:
        id = _renamed_concept(hierarchy, decision)
        if id is None:
            id = _most_alike(hierarchy, decision.members[decision.concepts[0]])
            if id is None or id in renamed:
                continue
            decision.concepts.append(id)
            decision.standings[id] = standings[id]
        elif learned and standings[id].label not in names:
            decision.standings[id] = standings[id]
        concept = hierarchy.concepts[id]
        concept.label, concept.named_by, concept.comment = decision.label, decision.model, decision.comment
        named.add(id)
    make_unique(sorted(hierarchy.concepts.values(), key=lambda concept: concept.id not in named))


def merge(hierarchy: Hierarchy, ids: Sequence[str]) -> tuple[Hierarchy, Decision]:
    """The others join the first concept, which keeps its id and its place."""
    editor, (first, *others) = Editor(hierarchy), dict.fromkeys(ids)
    if not others:
        raise InputError("merging takes two different concepts")
    for id in ids:
        for above in ids:
            if id != above and editor.is_under(id, above):
                raise InputError(
                    f"{_labels(hierarchy, [id])} is already part of {_labels(hierarchy, [above])}"
                )
    categories = hierarchy.categories()
    if categories[first] is None and any(categories[id] for id in others):
        editor.make_natural(first)
    editor.attach(others, first)
    for id in others:
        editor.dissolve(id)
    editor.wanted.add(first)
    decision = Decision("merge", f"{_labels(hierarchy, others)} into {_labels(hierarchy, [first])}", [first])
    decision.members[first] = sorted(hierarchy.extension(first))
    return _decided(hierarchy, editor, decision)


def parts(hierarchy: Hierarchy, id: str, names: set[str]) -> list[set[str]]:
    """Some of a concept's members, and the rest."""
    members = set(hierarchy.extension(id))
    if names - members:
        raise unknown(f"member of {_labels(hierarchy, [id])} called", min(names - members), members)
    if names == members:
        raise InputError(
            f"these are all the members of {_labels(hierarchy, [id])}; a split leaves some behind"
        )
    return [names, members - names]


def split(hierarchy: Hierarchy, id: str, parts: Sequence[set[str]]) -> tuple[Hierarchy, Decision]:
    """The concept stays, above its parts. If it was a natural category, now they are."""
    editor, made = Editor(hierarchy), []
    for part in parts:
        made.append(editor.gather(part))
        if hierarchy.concepts[id].natural or hierarchy.categories()[id] is None:
            editor.make_natural(made[-1])
    editor.attach(made, id)
    editor.wanted.update((id, *made))
    counts = " + ".join(str(len(part)) for part in parts)
    return _decided(
        hierarchy, editor, Decision("split", f"{_labels(hierarchy, [id])} into {counts} members", made)
    )


def move_cases(hierarchy: Hierarchy, names: Sequence[str], id: str) -> tuple[Hierarchy, Decision]:
    """Moving a case to where it is already pins it there."""
    if hierarchy.categories()[id] is None:
        inside = hierarchy.subtree(id)
        below = [c.id for c in hierarchy.concepts.values() if c.natural and c.id in inside]
        raise InputError(
            f"{_labels(hierarchy, [id])} is above the natural categories; "
            f"move the case into one of them, such as {_labels(hierarchy, below[:3], ' or ')}"
        )
    editor = Editor(hierarchy)
    editor.place(names, id)
    editor.wanted.add(id)
    origins = sorted({hierarchy.members[name].concept for name in names})
    what = repr(names[0]) + (f" and {len(names) - 1:,} more" if names[1:] else "")
    way = "to" if origins[1:] else "stays in" if origins == [id] else f"from {_labels(hierarchy, origins)} to"
    decision = Decision("move", f"{what} {way} {_labels(hierarchy, [id])}", [id], cases=list(names))
    return _decided(hierarchy, editor, decision)


def move_concept(hierarchy: Hierarchy, id: str, parent: str) -> tuple[Hierarchy, Decision]:
    editor = Editor(hierarchy)
    if editor.is_under(parent, id):
        raise InputError(f"{_labels(hierarchy, [id])} cannot go under itself or one of its own subordinates")
    editor.attach([id], parent)
    editor.wanted.update((id, parent))
    summary = f"{_labels(hierarchy, [id])} under {_labels(hierarchy, [parent])}"
    return _decided(hierarchy, editor, Decision("move", summary, [parent, id]))


def undo(hierarchy: Hierarchy, decision: Decision) -> Hierarchy:
    """Put back what a split, merge or move changed, as far as it is still there."""
    editor = Editor(hierarchy)
    tree, standings = editor.tree, {id: Standing(*standing) for id, standing in decision.standings.items()}
    lost = [
        id
        for id in standings
        if id in decision.members and id not in tree.concepts and id not in decision.concepts
    ]
    for id in lost:
        tree.concepts[id] = Concept(id, hierarchy.root.id, 0, 1.0, label=standings[id].label)
    for id, (parent, natural, _) in standings.items():
        if id in tree.concepts:
            parent = tree.successor(parent)
            if parent is not None and not editor.is_under(parent, id):
                editor.attach([id], parent)
            tree.concepts[id].natural = natural
    for name, (before, after) in decision.homes.items():
        home = tree.successor(before)
        if (
            home
            and name in tree.members
            and (after not in hierarchy.concepts or after in _lineage(hierarchy, name))
        ):
            editor.place([name], home)
    # If a rebuild has replaced the subordinates of a concept that was merged away, its members return alone.
    if decision.action == "merge":
        for id in reversed(lost):
            names = (name for name in decision.members[id] if name in tree.members)
            astray = [name for name in names if id not in _lineage(tree, name)]
            editor.place([name for name in astray if decision.concepts[0] in _lineage(hierarchy, name)], id)
    for id in decision.made:
        if id in tree.concepts:
            editor.dissolve(id)
    editor.wanted.update(standings)
    retire(result := editor.result(), hierarchy)
    return result


def lapse(hierarchy: Hierarchy, decision: Decision, later: Sequence[Decision] = ()) -> str:
    """Why a decision is not in force in a hierarchy; nothing if it is. `later` are those made after it."""
    concepts, first = hierarchy.concepts, decision.concepts[0]
    subjects = set(decision.cases) or set(decision.concepts[decision.action == "move" :])
    if decision.action == "rename":
        id = _renamed_concept(hierarchy, decision)
        fault = "its concept is gone" if id is None else ""
        if id and concepts[id].label != decision.label:
            fault = f"its concept is now called {concepts[id].label!r}"
    elif decision.cases:
        home = hierarchy.successor(first)
        present = [name for name in decision.cases if name in hierarchy.members]
        if not present:
            return "its case is no longer in the hierarchy"
        astray = [name for name in present if home not in _lineage(hierarchy, name)]
        fault = f"it is now in {_labels(hierarchy, _lineage(hierarchy, astray[0])[:1])}" if astray else ""
    elif gone := [id for id in decision.concepts if id not in concepts]:
        fault = f"the concept {hierarchy.retired.get(gone[0], gone)[0]!r} is gone"
    elif decision.action == "move" and (parent := concepts[decision.concepts[1]].parent) != first:
        fault = f"it is now under {_labels(hierarchy, [parent or first])}"
    else:
        fault = ""
    for other in later if fault else ():
        if subjects.intersection((*other.standings, *other.homes)) and (
            (other.action == "rename") == (decision.action == "rename")
        ):
            return f"{fault}, after decision {other.number}"
    return fault


def disturbed(edited: Hierarchy, before: Hierarchy) -> set[str]:
    """The concepts that gained or lost a member or a subordinate of their own."""
    homes = [(member.concept, before.members[name].concept) for name, member in edited.members.items()]
    parents = [
        (c.parent, getattr(edited.concepts.get(id), "parent", None)) for id, c in before.concepts.items()
    ]
    touched = {id for pair in (*homes, *parents) if pair[0] != pair[1] for id in pair}
    return {id for id in edited.concepts if id in touched or id not in before.concepts}


def _decided(before: Hierarchy, editor: Editor, decision: Decision) -> tuple[Hierarchy, Decision]:
    after = editor.result()
    retire(after, before)
    for id, concept in before.concepts.items():
        if id not in after.concepts:
            decision.members[id] = sorted(before.extension(id))
        if id not in after.concepts or _standing(after.concepts[id]) != _standing(concept):
            decision.standings[id] = _standing(concept)
    homes = ((name, member.concept, after.members[name].concept) for name, member in before.members.items())
    decision.homes = {name: (old, new) for name, old, new in homes if old != new}
    decision.made = [id for id in after.concepts if id not in before.concepts]
    return after, decision


def _renamed_concept(hierarchy: Hierarchy, decision: Decision) -> str | None:
    """The concept that was renamed or, while that is gone, the first of its successors that is there."""
    return next((id for id in decision.concepts if id in hierarchy.concepts), None)


def _most_alike(hierarchy: Hierarchy, names: Iterable[str]) -> str | None:
    present = [name for name in names if name in hierarchy.members]
    shared = hierarchy.sizes(present).items()
    fits = (
        (n / (len(present) + hierarchy.concepts[id].size - n), id)
        for id, n in shared
        if n and id != hierarchy.root.id
    )
    fit, id = max(fits, default=(0.0, None))
    return id if fit >= SUCCESSOR_JACCARD else None


def _lineage(hierarchy: Hierarchy, name: str) -> list[str]:
    return [concept.id for concept in hierarchy.lineage(hierarchy.members[name].concept)]


def _standing(concept: Concept) -> Standing:
    return Standing(concept.parent, concept.natural, concept.label)


def _labels(hierarchy: Hierarchy, ids: Iterable[str], between: str = " and ") -> str:
    return between.join(repr(hierarchy.concepts[id].label) for id in ids)
