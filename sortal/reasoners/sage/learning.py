"""SAGE's contexts as a `Hierarchy`.

Each context is a concept, with its generalizations below it and its unassimilated examples as its own
members. Several contexts have a concept above them; the single one for all cases is itself the top.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sortal.cases import Case, uncollected
from sortal.errors import InputError
from sortal.hierarchy import Concept, Hierarchy, Member, State
from sortal.progress import log, task
from sortal.reasoners.compiled import CaseArrays, concatenate
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.explanation.evidence import annotate
from sortal.reasoners.generalization import CUTOFF, generalize, recount
from sortal.reasoners.revision.identity import fresh_id, make_unique
from sortal.reasoners.sage import triggers
from sortal.reasoners.sage.contexts import THRESHOLD, Context, Item
from sortal.reasoners.workers import Workers
from sortal.scheme import Scheme


@dataclass(frozen=True)
class SageState(State):
    scheme: dict[str, Any]
    # The value of the trigger that each context stands for.
    contexts: list[str]


@uncollected(leaves_cycles=True)
def learn(
    cases: Sequence[Case],
    by: str | None = None,
    threshold: float = THRESHOLD,
    cutoff: float = CUTOFF,
    previous: Hierarchy | None = None,
    changed: Collection[str] = (),
    workers: Workers | None = None,
) -> Hierarchy:
    """Put cases into contexts. Those that `previous` has, and that have not `changed`, stay as they are."""
    triggered = {case.name: found for case in cases if (found := triggers.values(case, by))}
    if not triggered:
        raise InputError(f"no case has a value for {by!r}" if by else "there are no cases to generalize")
    if len(triggered) < len(cases):
        log.warning(
            f"{len(cases) - len(triggered):,} of the cases have no value for {by!r}, and are in no context."
        )
    bare = [triggers.without(case, by) for case in cases if case.name in triggered]
    scheme = previous.scheme() if previous else Scheme.fit(bare)
    described = {case.name: scheme.describe(case) for case in bare}
    encoder = Encoder(scheme)
    arrays, rows = encoder.encode(described.values()), {name: row for row, name in enumerate(described)}

    contexts = {
        value: Context(threshold, cutoff) for value in sorted({v for vs in triggered.values() for v in vs})
    }
    settled = (previous.members.keys() & rows.keys()) - set(changed) if previous else set()
    if previous:
        _restore(contexts, previous, {name: rows[name] for name in settled}, arrays, encoder, workers)
    waiting = defaultdict(list)
    for name in rows.keys() - settled:
        for value in triggered[name]:
            waiting[value].append(rows[name])
    with task("Generalizing", sum(map(len, waiting.values()))) as advance:
        for value, examples in waiting.items():
            contexts[value].add_all(arrays, examples, range(len(rows)), advance)

    hierarchy = Hierarchy(
        "sage", {}, {}, {"threshold": threshold, "cutoff": cutoff} | ({"by": by} if by else {})
    )
    hierarchy.state = SageState(scheme.to_json(), list(contexts)).to_json()
    with task("Describing the contexts"):
        _fill(hierarchy, contexts, list(described.values()), arrays, encoder, workers)
        annotate(hierarchy, described)
    if by:
        _name_contexts(hierarchy, by, bare[0])
    return hierarchy


def context_ids(hierarchy: Hierarchy) -> list[str]:
    """The concepts that are contexts, in the order of `SageState.contexts`."""
    return hierarchy.children()[hierarchy.root.id] if "by" in hierarchy.parameters else [hierarchy.root.id]


def _restore(
    contexts: Mapping[str, Context],
    previous: Hierarchy,
    rows: Mapping[str, int],
    arrays: CaseArrays,
    encoder: Encoder,
    workers: Workers | None,
) -> None:
    """Counting the members again brings back what was pruned, and forgets the cases that have left."""
    values = dict(zip(context_ids(previous), SageState.of(previous).contexts, strict=True))
    kept, groups = [], defaultdict(list)
    for name, row in sorted(rows.items()):
        for id, _ in previous.places(name):
            if id in values:
                kept.append((values[id], Item(arrays.take([row]), [row])))
            else:
                groups[id].append(row)
    concepts = [previous.concepts[id] for id in groups]
    seeds = encoder.encode(concept.generalization for concept in concepts)  # type: ignore[misc]
    found = recount(arrays, list(groups.values()), seeds, previous.parameters["cutoff"], workers=workers)
    kept += [(values[str(c.parent)], Item(found.take([n]), groups[c.id])) for n, c in enumerate(concepts)]
    for value, item in sorted(kept, key=lambda pair: pair[1].rank(), reverse=True):
        contexts[value].keep(item)


def _fill(
    hierarchy: Hierarchy,
    contexts: Mapping[str, Context],
    cases: Sequence[Case],
    arrays: CaseArrays,
    encoder: Encoder,
    workers: Workers | None,
) -> None:
    """Give the hierarchy its concepts and members."""
    by, cutoff = hierarchy.parameters.get("by"), hierarchy.parameters["cutoff"]
    ids: set[str] = set()
    # A concept's id, its parent's, all its members, and those of them that are below no other concept.
    wholes: list[tuple[str, str | None, list[int], set[int]]] = []
    parts, seeds = [], []

    def mint(*content: object) -> str:
        ids.add(id := fresh_id(ascii((by, *content)), ids))
        return id

    top = mint() if by else None
    if top:
        wholes.append((top, None, list(range(len(cases))), set()))
    for value, context in contexts.items():
        id, items = mint(value), sorted(context.items.values(), key=Item.rank)
        alone = {item.members[0] for item in items if len(item.members) == 1}
        wholes.append((id, top, [row for item in items for row in item.members], alone))
        for item in items[: len(items) - len(alone)]:
            parts.append((mint(value, item.rank()), id, item.members, set(item.members)))
            seeds.append(item.arrays)

    found = defaultdict(list)
    for plans, seed in ((wholes, None), (parts, concatenate(seeds) if seeds else None)):
        counted, nsims = generalize(arrays, [rows for _, _, rows, _ in plans], seed, cutoff, workers=workers)
        for n, (id, parent, rows, own) in enumerate(plans):
            generalization = encoder.decode(counted, n, cases[0].vocabulary, cutoff)
            cohesiveness = round(float(nsims[n].mean()), 6)
            hierarchy.concepts[id] = Concept(
                id, parent, len(rows), cohesiveness, generalization=generalization
            )
            for row, nsim in zip(rows, nsims[n].round(6).tolist(), strict=True):
                if row in own:
                    found[cases[row].name].append(Member(id, nsim))
    for name in sorted(found):
        hierarchy.members[name], *others = sorted(found[name], key=lambda member: -member.similarity)
        if others:
            hierarchy.also_in[name] = tuple(others)


def _name_contexts(hierarchy: Hierarchy, by: str, case: Case) -> None:
    """A context is called by its value, and other concepts give way."""
    label = case.vocabulary.label
    names = dict(zip(context_ids(hierarchy), map(label, SageState.of(hierarchy).contexts), strict=True))
    names[hierarchy.root.id] = f"any {label(by)}"
    for id, concept in hierarchy.concepts.items():
        concept.label = names.get(id) or concept.label
    make_unique(hierarchy.concepts.values())
