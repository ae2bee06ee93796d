"""Where new cases belong in a hierarchy or among SAGE's contexts, and what follows for them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Case
from sortal.described import NEAR, is_description
from sortal.hierarchy import Hierarchy, Member
from sortal.progress import task
from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.macfac import Index, nearest
from sortal.reasoners.sage import triggers
from sortal.reasoners.sage.learning import context_ids
from sortal.reasoners.sme import batches, match
from sortal.reasoners.sme.inferences import Inference
from sortal.reasoners.workers import Workers
from sortal.wording import tightest

# A concept suggests only what more than this share of its members hold.
LIKELY = 0.5


class Placement(NamedTuple):
    """A case's natural category or context, its NSIM there, its most specific concept, and the next best."""

    category: str
    similarity: float
    concept: str
    runner_up: Member | None


class Exemplars(NamedTuple):
    """What cases are compared with, and the concept that each stands for."""

    concepts: NDArray[np.str_]
    arrays: CaseArrays
    postings: Index


class Placer:
    """Places raw or described cases. `load` gives the generalizations of concepts that came without them.

    In a hierarchy, a case goes to the natural category that it is most like, and on down while a
    subordinate is nearer still. Among contexts, it goes to the one with the nearest generalization or
    unassimilated example; those examples are taken from `cases`.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        load: Callable[[list[str]], Mapping[str, Case]] | None = None,
        cases: Mapping[str, Case] | None = None,
        workers: Workers | None = None,
    ):
        self.hierarchy, self.workers = hierarchy, workers
        self._load, self._cases = load, cases or {}
        self._loaded = {id: c.generalization for id, c in hierarchy.concepts.items() if c.generalization}
        self.children = hierarchy.children()
        self._contexts = set(context_ids(hierarchy)) if hierarchy.learner == "sage" else set()
        # Only Nearest-Merge's own method weighs statements; the others leave them as SME does.
        weighted = not self._contexts and hierarchy.parameters.get("method", "default") == "default"
        self.encoder = Encoder(hierarchy.scheme(), weighted)

    @cached_property
    def exemplars(self) -> Exemplars:
        """Making these reads every unassimilated example. A caller who has kept them can set them."""
        concepts, contexts = self.hierarchy.concepts, self._contexts
        if not contexts:
            return self._exemplars([id for id, concept in concepts.items() if concept.natural])
        alone = [
            (place.concept, self._cases[name])
            for name in self.hierarchy.members
            for place in self.hierarchy.places(name)
            if place.concept in contexts and name in self._cases
        ]
        # What is in several contexts speaks for the narrowest, as ties go to the first.
        alone.sort(key=lambda example: concepts[example[0]].size)
        narrowest = sorted(contexts, key=lambda id: (concepts[id].size, id))
        ids = [id for context in narrowest for id in self.children[context]]
        # A context whose examples are gone is still known by what they had in common.
        ids += sorted(contexts - {concepts[id].parent for id in ids} - {id for id, _ in alone})
        return self._exemplars(ids, alone)

    def place(self, cases: Sequence[Case], descend: bool = True) -> list[Placement]:
        """Without `descend`, a case stays in its natural category, which saves reading the subordinates."""
        found = []
        with task("Placing cases", len(cases)) as advance:
            for probes in self.encoder.chunks(map(self._bare, cases)):
                found += self._place(probes, descend)
                advance(len(probes.cases))
        return found

    def similarities(self, cases: Sequence[Case]) -> NDArray[np.float64]:
        """A row for each case, with its NSIM to each of the exemplars."""
        arrays, count = self.exemplars.arrays, len(self.exemplars.concepts)
        found = [np.empty(0)]
        for probes in self.encoder.chunks(map(self._bare, cases)):
            rows, columns = np.divmod(np.arange(len(probes.cases) * count), count)
            found.append(batches.nsims(probes, rows, arrays, columns, workers=self.workers))
        return np.concatenate(found).reshape(-1, count)

    def inferences(self, concept: str, case: Case) -> list[Inference]:
        """What follows for a case from a concept, or from the nearest above it that has several members."""
        lineage = self.hierarchy.lineage(concept)
        (generalization,) = self._generalizations([next((c.id for c in lineage if c.size > 1), concept)])
        return likely_inferences(generalization, self.encoder.scheme.summarize(self._bare(case)))

    def rank(self, probes: CaseArrays, exemplars: Exemplars) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """For each probe, some of the exemplars, the best first, and its NSIM to each."""
        return nearest(probes, exemplars.arrays, exemplars.postings, self.workers)

    def categories(self, probes: CaseArrays) -> list[str]:
        """The concept of each probe's best exemplar."""
        return self.exemplars.concepts[self.rank(probes, self.exemplars)[0][:, 0]].tolist()

    def compiled(self, ids: list[str]) -> CaseArrays:
        """The generalizations of some concepts."""
        return self.encoder.encode(self._generalizations(ids))

    def descend(self, probes: CaseArrays, moving: Mapping[int, Member]) -> dict[int, Member]:
        """Where those of these probes end up that go on down."""
        found: dict[int, Member] = {}
        while moving:
            at, moved = defaultdict(list), {}
            for probe, (concept, _) in moving.items():
                if self.children[concept]:
                    at[concept].append(probe)
            for concept, here in at.items():
                below = self._exemplars(self.children[concept])
                ids, (rows, nsims) = below.concepts, self.rank(probes.take(here), below)
                for probe, id, nsim in zip(here, ids[rows[:, 0]].tolist(), nsims[:, 0].tolist(), strict=True):
                    if self.goes_down(concept, moving[probe].similarity, nsim):
                        moved[probe] = Member(id, nsim)
            found |= moved
            moving = moved
        return found

    def goes_down(self, concept: str, above: float, below: float) -> bool:
        """Whether a case goes on from a concept to its best subordinate, given its NSIM to the two."""
        return below > above

    def _place(self, probes: CaseArrays, descend: bool) -> list[Placement]:
        owners, (rows, nsims) = self.exemplars.concepts, self.rank(probes, self.exemplars)
        found = []
        for ids, similarities in zip(owners[rows].tolist(), nsims.tolist(), strict=True):
            rivals = map(Member, map(self._category, ids), similarities)
            category, similarity = next(rivals)
            runner_up = next((rival for rival in rivals if rival.concept != category), None)
            found.append(Placement(category, similarity, ids[0], runner_up))
        if descend and not self._contexts:
            starts = {probe: Member(one.concept, one.similarity) for probe, one in enumerate(found)}
            for probe, member in self.descend(probes, starts).items():
                found[probe] = found[probe]._replace(concept=member.concept)
        elif len(self._contexts) > 1:
            self._find_runners_up(probes, found)
        return found

    def _find_runners_up(self, probes: CaseArrays, found: list[Placement]) -> None:
        """Where all that MAC called is of one context, the others are compared as wholes."""
        if lacking := [probe for probe, placement in enumerate(found) if not placement.runner_up]:
            ids, arrays, index = self._exemplars(sorted(self._contexts))
            rows, nsims = nearest(probes.take(lacking), arrays, index, self.workers)
            for probe, best, similarities in zip(lacking, ids[rows].tolist(), nsims.tolist(), strict=True):
                rivals = (m for m in map(Member, best, similarities) if m.concept != found[probe].category)
                found[probe] = found[probe]._replace(runner_up=next(rivals))

    def _category(self, id: str) -> str:
        """With one context for all, it is the generalization that tells cases apart."""
        if "by" in self.hierarchy.parameters and id not in self._contexts:
            return str(self.hierarchy.concepts[id].parent)
        return id

    def _exemplars(self, ids: list[str], examples: Sequence[tuple[str, Case]] = ()) -> Exemplars:
        cases = chain(self._generalizations(ids), (self._bare(case) for _, case in examples))
        arrays = self.encoder.encode(cases)
        return Exemplars(np.array(ids + [id for id, _ in examples]), arrays, Index.of([arrays]))

    def _generalizations(self, ids: list[str]) -> Iterable[Case]:
        missing = [id for id in ids if id not in self._loaded]
        if missing and self._load:
            self._loaded |= self._load(missing)
        # A concept whose members have nothing in common has no statements to store.
        return (self._loaded.get(id) or Case.of(id, []) for id in ids)

    def _bare(self, case: Case) -> Case:
        return triggers.without(case, self.hierarchy.parameters.get("by"))


def likely_inferences(generalization: Case, case: Case) -> list[Inference]:
    """What most members hold, and a described case neither holds nor contradicts; the likeliest first."""
    found = match(generalization, case).inferences_above(LIKELY)
    # That the others are linked to this very case is no reason to link it to itself.
    likely = [fact for fact in found if not case.iri or case.iri not in fact.atoms()]
    # Paths and landmarks only sum up other facts.
    likely = [fact for fact in likely if fact[0] != NEAR and not any(map(is_description, fact))]
    kept = set(tightest(likely))
    return sorted((fact for fact in likely if fact in kept), key=lambda fact: -fact.probability)
