"""Taking new, changed and removed cases into a hierarchy.

Cases are placed and assimilated, which leaves the tree as it is. Newcomers that the evidence sets apart
from their categories found a new one. A category with much turnover is opened and its cases are sorted
again: that is where concepts split and merge, and why the order of arrival matters little.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sortal.cases import Case
from sortal.hierarchy import Hierarchy, Member
from sortal.progress import log
from sortal.reasoners import parts
from sortal.reasoners.nearest_merge.dividing import Rule, divide
from sortal.reasoners.nearest_merge.growing import one_blas_thread
from sortal.reasoners.nearest_merge.guiding import by_label, classes_of
from sortal.reasoners.nearest_merge.learning import learn_hierarchy
from sortal.reasoners.nearest_merge.placing import placer
from sortal.reasoners.nearest_merge.refreshing import refresh
from sortal.reasoners.nearest_merge.selection import Whole
from sortal.reasoners.nearest_merge.settings import Settings
from sortal.reasoners.nearest_merge.sorting import sort
from sortal.reasoners.nearest_merge.state import Learning
from sortal.reasoners.nearest_merge.tree import grouped
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.nearest_merge.views import views_of
from sortal.reasoners.revision.editor import Editor
from sortal.reasoners.workers import Threads, Workers

# A category is opened when this share of it has come or gone since it was learned.
TURNOVER = 0.3
# All are when this share of the whole has, since by then the ranges, constants and cut are out of date.
# The cost of that, spread over the cases that led to it, is constant.
WHOLE_TURNOVER = 0.2
# To tell whether newcomers differ from a category, at least this many of its members stand for it.
FEWEST_WITNESSES = 12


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
    state = Learning.of(hierarchy)
    drift = state.drift + len(arrivals) + len(removed)
    examples = {name: label for label, some in state.examples.items() for name in some if name in cases}
    for name in arrivals if state.types else ():
        examples.pop(name, None)
        if kinds := state.types.keys() & classes_of(cases[name]):
            labels = sorted(map(state.types.__getitem__, kinds))
            examples[name] = min(labels, key=lambda label: len(state.examples.get(label, ())))

    def afresh() -> Hierarchy:
        log.info("Much has changed, so every category is sorted again.")
        return learn_hierarchy(cases, settings, None, workers, examples, bool(state.types and examples))

    # The paper's methods have no incremental form.
    if settings.method != "default" or drift > WHOLE_TURNOVER * state.learned or not parts.fit(arrivals):
        return afresh()

    editor, categories = Editor(hierarchy), hierarchy.categories()
    members, scheme = editor.tree.members, hierarchy.scheme()
    rule = Rule(state.view, state.price)

    def sorted_again(names: list[str], k: int | None) -> Hierarchy:
        again = replace(settings, n_clusters=k, max_depth=None)
        return sort(names, [cases[name] for name in names], again, scheme, workers, rule).hierarchy

    recounted = {members.pop(name).concept for name in departures}
    placements = placer(hierarchy, workers=workers).place([cases[name] for name in arrivals])
    members |= {name: Member(p.concept, p.similarity) for name, p in zip(arrivals, placements, strict=True)}
    # An example stays in the category of its label, however it has changed.
    named = {label: id for id, label in hierarchy.example_labels().items()}
    for name in examples.keys() & arrivals:
        if (home := named.get(examples[name])) and home != categories[members[name].concept]:
            members[name] = Member(home, 0.0)

    founded = _new_kinds(
        editor.tree, [name for name in arrivals if name not in examples], cases, rule, workers
    )
    founded = [
        some
        for some in founded
        if len(some) >= max(settings.min_size, 2) and examples.keys().isdisjoint(some)
    ]
    founders = {name for names in founded for name in names}
    recounted |= {members[name].concept for name in founders}

    turnover = Counter[str | None](state.turnover)
    turnover.update(categories[hierarchy.members[name].concept] for name in departures)
    turnover.update(categories[members[name].concept] for name in arrivals if name not in founders)
    natural = {id: concept for id, concept in hierarchy.concepts.items() if concept.natural}
    opened = {id for id, concept in natural.items() if turnover[id] > TURNOVER * concept.size}
    names = [n for n, member in members.items() if categories[member.concept] in opened and n not in founders]
    emptied = opened - {categories[members[name].concept] for name in names}
    # With a fixed number of categories, one can only appear or go if others merge or split.
    # Examples say what their categories are only when all cases are sorted.
    forced = (settings.n_clusters and (founders or emptied)) or (examples and names)
    is_most = 2 * len(names) > len(members) or not parts.fit(names)
    if is_most or forced or (hierarchy.root.natural and (founders or names)):
        return afresh()
    for some in founded:
        editor.tree.concepts[kind := editor.add(hierarchy.root.id, some)].natural = True
        members |= {name: Member(kind, 0.0) for name in some}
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
    result.state = replace(state, turnover=waiting, drift=drift, examples=by_label(examples)).to_json()
    before = hierarchy.children()
    recounted |= {id for id, children in result.children().items() if children != before.get(id)}
    refresh(result, cases, recounted, workers, set(arrivals))
    return result


def _new_kinds(
    placed: Hierarchy, arrivals: list[str], cases: Mapping[str, Case], rule: Rule, workers: Workers
) -> list[list[str]]:
    """Divide the newcomers together with some old members. A group that draws none of those is a new kind.

    The old members that fit worst count as newcomers, so that a kind can arrive one case at a time.
    """
    members, categories, new = placed.members, placed.categories(), set(arrivals)
    homes = Counter(categories[members[name].concept] for name in arrivals)
    old = defaultdict(list)
    for name, member in members.items():
        if categories[member.concept] in homes and name not in new:
            old[categories[member.concept]].append((member.similarity, name))
    witnesses: list[str] = []
    for home, count in homes.items():
        ranked, wanted = [name for _, name in sorted(old[home])], max(count, FEWEST_WITNESSES)
        misfits = min(FEWEST_WITNESSES, len(ranked) // 4)
        new.update(ranked[:misfits])
        witnesses += ranked[misfits :: max((len(ranked) - misfits) // wanted, 1)]
    if not witnesses:
        return []
    names = [*sorted(new), *witnesses]
    units = Units([cases[name] for name in names], placed.scheme(), workers)
    with one_blas_thread():
        groups = divide(views_of(Whole(units).select()), rule=rule).arranged.leaves[units.of_case]
    found = ([names[at] for at in group] for group in grouped(groups) if group.max() < len(new))
    return [some for some in found if not set(arrivals).isdisjoint(some)]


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
