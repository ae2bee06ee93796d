"""Bringing generalizations and evidence in line with who is in which concept."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from sortal.cases import Case
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.reasoners.explanation.absorbing import absorb
from sortal.reasoners.explanation.evidence import annotate
from sortal.reasoners.nearest_merge.concepts import generalize
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.workers import Threads, Workers


def refresh(
    hierarchy: Hierarchy,
    cases: Mapping[str, Case],
    only: Collection[str] | None = None,
    workers: Workers | None = None,
    added: Collection[str] = (),
) -> None:
    """Recompute, in place, all that follows from the members. Ids and natural categories stay.

    `only` has the concepts whose own members or subordinates changed. `added` are members that their
    concepts do not count yet: they are assimilated, and the older members need not be read.
    """
    scheme = hierarchy.scheme()
    concepts, children = hierarchy.concepts, hierarchy.children()
    recounted = {id for id, c in concepts.items() if only is None or id in only or c.generalization is None}
    grown = {hierarchy.members[name].concept for name in added}
    stale = {above.id for id in recounted | grown | {hierarchy.root.id} for above in hierarchy.lineage(id)}
    assimilating = {id for id in grown - recounted if not children[id]}

    read = defaultdict(list)
    for name, member in hierarchy.members.items():
        if name in added or (member.concept in stale and member.concept not in assimilating):
            read[member.concept].append(name)
    names = [name for some in read.values() for name in some]
    # A concept that is not read again is counted by its generalization.
    whole: list[tuple[str, Concept]] = [(id, concepts[id]) for id in concepts if id in assimilating]
    whole += [(c.parent, c) for id, c in concepts.items() if c.parent in stale and id not in stale]

    sources = [*(cases[name] for name in names), *(c.generalization for _, c in whole if c.generalization)]
    weighted = hierarchy.parameters.get("method", "default") == "default"
    units = Units(sources, scheme, workers or Threads(), collapsed=False, weighted=weighted)
    places = {id: place for place, id in enumerate(id for id in concepts if id in stale)}
    homes = np.zeros(len(units), np.int64)
    homes[units.of_case] = [
        places[id] for id in (*(hierarchy.members[n].concept for n in names), *(id for id, _ in whole))
    ]
    known = dict(zip(units.of_case[len(names) :].tolist(), (c.cohesiveness for _, c in whole), strict=True))
    above = [places.get(concepts[id].parent or "", -1) for id in places]
    similarities = generalize([concepts[id] for id in places], above, units, homes, known).similarities

    for name, similarity in zip(names, similarities[units.of_case].round(4).tolist(), strict=False):
        hierarchy.members[name] = Member(hierarchy.members[name].concept, similarity)
    described = scheme.describe_lazily(cases)
    if recounted or not absorb(hierarchy, described, added):
        annotate(hierarchy, described)
