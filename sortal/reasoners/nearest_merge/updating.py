"""Taking new, changed and removed cases into a hierarchy.

Cases are placed and assimilated, which leaves the tree as it is. Each natural category keeps an account
of what it has taken in, and once that is much, or fits badly, it is opened and its cases are sorted again.
That is where concepts split, merge and appear, and why the order of arrival matters little.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sortal.cases import Case
from sortal.hierarchy import Hierarchy, Member
from sortal.progress import log
from sortal.reasoners.editing import Editor
from sortal.reasoners.nearest_merge.learning import Settings, learn_tree, sort
from sortal.reasoners.nearest_merge.refreshing import refresh
from sortal.reasoners.placement import Placer
from sortal.reasoners.workers import Threads, Workers
from sortal.scheme import Scheme

# A category is opened when this share of it has come or gone since it was learned.
TURNOVER = 0.25


def update(
    hierarchy: Hierarchy,
    cases: Mapping[str, Case],
    changes: tuple[Sequence[str], Sequence[str], Sequence[str]],
    *,
    workers: Workers | None = None,
) -> Hierarchy:
    """The hierarchy after the changes: the names added, changed and removed. Few other cases are read."""
    added, changed, removed = changes
    workers, settings = workers or Threads(), Settings(**hierarchy.parameters)
    arrivals = sorted({*added, *changed})
    departures = [name for name in {*arrivals, *removed} if name in hierarchy.members]
    # The paper's methods have no incremental form.
    if settings.method != "default" or 2 * (len(arrivals) + len(removed)) > len(cases):
        return learn_tree(cases, settings, None, workers).hierarchy

    editor, categories = Editor(hierarchy), hierarchy.categories()
    members = editor.tree.members
    turnover, misfit = (Counter(hierarchy.state.get(account, {})) for account in ("turnover", "misfit"))
    recounted = {members.pop(name).concept for name in departures}
    turnover.update(categories[hierarchy.members[name].concept] for name in departures)
    placements = Placer(hierarchy, workers=workers).place([cases[name] for name in arrivals])
    for name, (category, similarity, concept, _) in zip(arrivals, placements, strict=True):
        members[name] = Member(concept, similarity)
        turnover[category] += 1
        misfit[category] += hierarchy.concepts[category].cohesiveness - similarity if similarity else math.inf

    # What the newcomers fall short by is about what a category of their own would gain.
    threshold = hierarchy.state["threshold"] * len(cases)
    natural = {id: concept for id, concept in hierarchy.concepts.items() if concept.natural}
    strained = {id for id in natural if misfit[id] > threshold}
    opened = strained | {id for id, concept in natural.items() if turnover[id] > TURNOVER * concept.size}
    names = [name for name, member in members.items() if categories[member.concept] in opened]
    emptied = opened - {categories[members[name].concept] for name in names}
    # With a fixed number of categories, one can only appear or go if others merge or split.
    if 2 * len(names) > len(members) or (settings.n_clusters and (strained or emptied)):
        log.info("So much has changed that every category is sorted again.")
        return learn_tree(cases, settings, None, workers).hierarchy
    if names:
        log.info("Sorting again the %d cases of the categories that changed most.", len(names))
        again = replace(settings, n_clusters=settings.n_clusters and len(opened), max_depth=None)
        scheme = Scheme.from_json(hierarchy.state["scheme"])
        local = sort(names, [cases[name] for name in names], again, scheme, workers, threshold)
        _graft(editor, local.hierarchy, categories, settings.max_depth)

    result = editor.result()
    settled = [id for id in natural if id not in opened and turnover[id]]
    result.state = hierarchy.state | {
        "turnover": {id: turnover[id] for id in settled},
        "misfit": {id: round(misfit[id], 4) for id in settled},
    }
    before = hierarchy.children()
    recounted |= {id for id, children in result.children().items() if children != before.get(id)}
    refresh(result, cases, recounted, workers, set(arrivals))
    return result


def _graft(
    editor: Editor, local: Hierarchy, categories: Mapping[str, str | None], max_depth: int | None
) -> None:
    """Put new categories, with all below them, where most of their members' old ones stood."""
    tree, ids = editor.tree, dict[str | None, str]()
    for id, category in local.categories().items():
        if category is None:
            continue
        names: Collection[str] = local.extension(id)
        if id == category:
            homes = Counter(tree.concepts[str(categories[tree.members[n].concept])].parent for n in names)
            parent = str(min(homes, key=lambda home: (-homes[home], home)))
        else:
            parent = ids[local.concepts[id].parent]
        too_deep = id != category and sum(1 for _ in tree.lineage(parent)) > (max_depth or math.inf)
        ids[id] = parent if too_deep else editor.add(parent, names)
        tree.concepts[ids[id]].natural |= id == category
    for name, member in local.members.items():
        tree.members[name] = Member(ids[member.concept], member.similarity)
