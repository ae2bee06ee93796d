"""Taking new, changed and removed cases into a hierarchy.

Cases are placed and assimilated, which leaves the tree as it is. Strays that fit each other better than
their places found a new category. A category with much turnover is opened and its cases are sorted again:
that is where concepts split and merge, and why the order of arrival matters little.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sortal.cases import Case
from sortal.hierarchy import Hierarchy, Member
from sortal.progress import log
from sortal.reasoners.nearest_merge.learning import Settings, learn_tree, sort
from sortal.reasoners.nearest_merge.refreshing import refresh
from sortal.reasoners.nearest_merge.units import EFFORT
from sortal.reasoners.placement import Placer
from sortal.reasoners.revision.editor import Editor
from sortal.reasoners.workers import Threads, Workers

# A category is opened when this share of it has come or gone since it was learned.
TURNOVER = 0.3
# All are when this share of the whole has, since by then the ranges, constants and cut are out of date.
# The cost of that, spread over the cases that led to it, is constant.
WHOLE_TURNOVER = 0.2
# A stray's similarity to its concept is below this share of the concept's cohesiveness.
STRAY = 0.5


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
    drift = hierarchy.state.get("drift", 0) + len(arrivals) + len(removed)

    def afresh() -> Hierarchy:
        log.info("Much has changed, so every category is sorted again.")
        return learn_tree(cases, settings, None, workers).hierarchy

    # The paper's methods have no incremental form.
    if settings.method != "default" or drift > WHOLE_TURNOVER * hierarchy.state["learned"]:
        return afresh()

    editor, categories = Editor(hierarchy), hierarchy.categories()
    members, scheme = editor.tree.members, hierarchy.scheme()
    threshold = hierarchy.state["threshold"] * len(cases)

    def sorted_again(names: list[str], k: int | None) -> Hierarchy:
        again = replace(settings, n_clusters=k, max_depth=None)
        return sort(names, [cases[name] for name in names], again, scheme, workers, threshold).hierarchy

    recounted = {members.pop(name).concept for name in departures}
    placements = Placer(hierarchy, workers=workers, effort=2 * EFFORT).place(
        [cases[name] for name in arrivals]
    )
    members |= {name: Member(p.concept, p.similarity) for name, p in zip(arrivals, placements, strict=True)}

    strays = [
        name
        for name, m in members.items()
        if m.similarity < STRAY * hierarchy.concepts[m.concept].cohesiveness
    ]
    founders: set[str] = set()
    if not set(strays).isdisjoint(arrivals):
        local = sorted_again(strays, None)
        founded = {id: local.extension(id) for id in _worth_founding(local, members, threshold, settings)}
        founders = {name for names in founded.values() for name in names}
        recounted |= {members[name].concept for name in founders}

    turnover = Counter(hierarchy.state.get("turnover", {}))
    turnover.update(categories[hierarchy.members[name].concept] for name in departures)
    turnover.update(categories[members[name].concept] for name in arrivals if name not in founders)
    natural = {id: concept for id, concept in hierarchy.concepts.items() if concept.natural}
    opened = {id for id, concept in natural.items() if turnover[id] > TURNOVER * concept.size}
    names = [n for n, member in members.items() if categories[member.concept] in opened and n not in founders]
    emptied = opened - {categories[members[name].concept] for name in names}
    # With a fixed number of categories, one can only appear or go if others merge or split.
    forced = settings.n_clusters and (founders or emptied)
    if 2 * len(names) > len(members) or forced or (hierarchy.root.natural and (founders or names)):
        return afresh()
    if founders:
        _graft(editor, local, dict.fromkeys(founded, hierarchy.root.id), settings.max_depth)
    if names:
        log.info("Sorting again the %d cases of the categories that changed most.", len(names))
        local = sorted_again(names, settings.n_clusters and len(opened))
        homes = {}
        for id in (id for id, concept in local.concepts.items() if concept.natural):
            # It goes where most of its members' old categories stood.
            stood = Counter(natural[str(categories[members[n].concept])].parent for n in local.extension(id))
            homes[id] = min((-count, str(home)) for home, count in stood.items())[1]
        _graft(editor, local, homes, settings.max_depth)

    result = editor.result()
    waiting = {id: turnover[id] for id in natural if turnover[id] and id not in opened}
    result.state = hierarchy.state | {"turnover": waiting, "drift": drift}
    before = hierarchy.children()
    recounted |= {id for id, children in result.children().items() if children != before.get(id)}
    refresh(result, cases, recounted, workers, set(arrivals))
    return result


def _worth_founding(
    local: Hierarchy, members: Mapping[str, Member], threshold: float, settings: Settings
) -> list[str]:
    """The strays' categories that gain as much as the cheapest split did, or are like nothing known."""
    categories, gains, alike = local.categories(), defaultdict[str, float](float), set()
    for name, member in local.members.items():
        category = str(categories[member.concept])
        gains[category] += local.concepts[category].cohesiveness - members[name].similarity
        if members[name].similarity:
            alike.add(category)
    return [
        id
        for id, gain in gains.items()
        if (gain > threshold or (id not in alike and not settings.n_clusters))
        and local.concepts[id].size >= settings.min_size
    ]


def _graft(editor: Editor, local: Hierarchy, homes: Mapping[str, str], max_depth: int | None) -> None:
    """Put some natural categories of another hierarchy, with all below them, under these parents."""
    tree, ids = editor.tree, dict[str | None, str]()
    for id, concept in local.concepts.items():
        if parent := homes.get(id) or ids.get(concept.parent):
            too_deep = id not in homes and len(list(tree.lineage(parent))) > (max_depth or math.inf)
            ids[id] = parent if too_deep else editor.add(parent, local.extension(id))
            tree.concepts[ids[id]].natural |= id in homes
    for name, member in local.members.items():
        if member.concept in ids:
            tree.members[name] = Member(ids[member.concept], member.similarity)
