"""Bringing generalizations and evidence in line with who is in which concept."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sortal.cases import Case
from sortal.hierarchy import Hierarchy, Member
from sortal.reasoners import parts
from sortal.reasoners.explanation.absorbing import absorb
from sortal.reasoners.explanation.evidence import annotate
from sortal.reasoners.nearest_merge.concepts import regeneralize
from sortal.reasoners.nearest_merge.streaming import Start, Stream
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
    scheme, workers, members = hierarchy.scheme(), workers or Threads(), hierarchy.members
    concepts, children, described = hierarchy.concepts, hierarchy.children(), scheme.describe_lazily(cases)
    recounted = {id for id, c in concepts.items() if only is None or id in only or c.generalization is None}
    grown = {members[name].concept for name in added}
    stale = {above.id for id in recounted | grown | {hierarchy.root.id} for above in hierarchy.lineage(id)}
    assimilating = {id for id in grown - recounted if not children[id]}

    read = defaultdict(list)
    for name, member in members.items():
        if name in added or (member.concept in stale and member.concept not in assimilating):
            read[member.concept].append(name)
    names = [name for some in read.values() for name in some]
    # A concept that is not read again is counted by its generalization.
    unread = [(id, concepts[id]) for id in concepts if id in assimilating]
    unread += [(c.parent, c) for id, c in concepts.items() if c.parent in stale and id not in stale]
    whole = [(id, c.generalization, c.cohesiveness) for id, c in unread if c.generalization]

    held = {name: described[name] for name in parts.held(read.values(), cases)}
    for name, similarity in regeneralize(hierarchy, stale, held, whole, scheme, workers).items():
        members[name] = Member(members[name].concept, similarity)
    if len(held) < len(names):
        stream = Stream(described, scheme, workers)
        stream.count(hierarchy, sorted(names), lambda name: Start(members[name].concept))
        members |= stream.members
        whole += stream.sums(cases[names[0]].vocabulary)
        regeneralize(hierarchy, stale, {}, whole, scheme, workers)
    if recounted or not absorb(hierarchy, described, added):
        annotate(hierarchy, described, workers)
