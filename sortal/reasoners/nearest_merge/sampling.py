"""Learning from more cases than fit in memory: sort a sample, and stream the rest through its concepts.

Cases that fit nowhere are gathered. If some of those fit each other, they join the sample and it is sorted
again. So the one method decides what is a concept, however rare the kind.
"""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sortal.cases import Case, uncollected
from sortal.hierarchy import Hierarchy, Member
from sortal.reasoners import parts
from sortal.reasoners.nearest_merge.concepts import regeneralize
from sortal.reasoners.nearest_merge.dividing import divide
from sortal.reasoners.nearest_merge.growing import one_blas_thread
from sortal.reasoners.nearest_merge.guiding import MOST_FITTED, by_label
from sortal.reasoners.nearest_merge.selection import Whole
from sortal.reasoners.nearest_merge.settings import Settings
from sortal.reasoners.nearest_merge.sorting import sort
from sortal.reasoners.nearest_merge.state import Learning
from sortal.reasoners.nearest_merge.streaming import Start, Stream
from sortal.reasoners.nearest_merge.tree import grouped
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.nearest_merge.views import views_of
from sortal.reasoners.workers import Threads, Workers
from sortal.scheme import Scheme

# A case fits nowhere if it is this many standard deviations less like its concept than the members are.
MISFIT = 2.5
# Members that are all alike would make a misfit of every other case, so no deviation counts as less.
LEAST_DEVIATION = 0.02
# How many of the worst misfits are searched for kinds at once, and how often at most.
MOST_GATHERED = 1500
MOST_ROUNDS = 3
# Fewer cases fit their own generalization whatever they are like. More would outweigh the sample.
FEWEST_FOUNDERS, MOST_FOUNDERS = 5, 60
# A concept lives on if this share of its members in the sample stay together.
TOGETHER = 0.97


class Sampler:
    """`cases` are described, and `names` has them in the order of their drawing."""

    def __init__(
        self,
        cases: Mapping[str, Case],
        names: Sequence[str],
        settings: Settings,
        scheme: Scheme,
        workers: Workers,
        examples: Mapping[str, str],
    ):
        self._cases, self._names, self._settings, self._examples = cases, names, settings, examples
        # Sorting a sample takes many short steps, which would spend their time on the way to a cluster.
        self._scheme, self._workers = scheme.for_described(), Threads(workers.count)
        self.stream = Stream(cases, scheme, workers)

    def learn(self) -> Hierarchy:
        """The concepts and all their members, still without labels or evidence."""
        labelled, stream = by_label(self._examples), self.stream
        size = parts.sample_size(self._cases[self._names[0]])
        told = (parts.sample(some, MOST_FITTED // len(labelled) + 1) for some in labelled.values())
        held = dict.fromkeys([*self._names[:size], *(name for some in told for name in some)])
        smallest = math.ceil(self._settings.min_size * size / len(self._names))
        tree, natural = self._sorted(list(held), smallest)
        waiting = [name for name in self._names if name not in held]
        # With a fixed number of categories, a rare kind could only have one at the cost of a common kind.
        rounds = MOST_ROUNDS if (self._settings.n_clusters or math.inf) > natural else 0
        while True:
            fits = _Fits(tree)
            misfits = stream.count(tree, waiting, self._starts(tree), fits.floors)
            if small := self._too_small(tree):
                smallest = max(smallest, *small) + 1
                kinds, again = [], self._sorted(list(held), smallest)[0]
            elif rounds and (kinds := self._kinds(misfits, fits)):
                again = self._sorted([*held, *(name for kind in kinds for name in kind)], smallest)[0]
                is_coarser = again.category_count() < tree.category_count()
                if is_coarser or not any(_has(again, kind) for kind in kinds):
                    break
                rounds -= 1
            else:
                break
            held = dict.fromkeys(again.members)
            waiting = [name for name in misfits if name not in held] + stream.carry(_successors(tree, again))
            tree = again

        stream.count(tree, [*held, *misfits], self._starts(tree))
        vocabulary = self._cases[self._names[0]].vocabulary
        regeneralize(tree, set(tree.concepts), {}, list(stream.sums(vocabulary)), self._scheme, self._workers)
        tree.members = {name: stream.members[name] for name in self._cases}
        tree.parameters = self._settings.to_json()
        tree.state = replace(Learning.of(tree), examples=labelled, learned=len(self._names)).to_json()
        return _larger_first(tree)

    def _sorted(self, names: list[str], min_size: int) -> tuple[Hierarchy, int]:
        with uncollected():
            cases = [self._cases[name] for name in names]
        examples = {name: self._examples[name] for name in names if name in self._examples}
        settings = replace(self._settings, min_size=min_size)
        learned = sort(names, cases, settings, self._scheme, self._workers, examples=examples)
        return learned.hierarchy, learned.natural

    def _starts(self, tree: Hierarchy) -> Callable[[str], Start | None]:
        """The sample stays where it was sorted to, and an example in the category of its label."""
        named = {label: Start(id, descends=True) for id, label in tree.example_labels().items()}
        members, examples = tree.members, self._examples
        return lambda name: (
            Start(members[name].concept) if name in members else named.get(examples.get(name, ""))
        )

    def _too_small(self, tree: Hierarchy) -> list[int]:
        """The sizes in the sample of the concepts that turn out to have too few members in all."""
        if self._settings.min_size == 1:
            return []
        sizes = replace(tree, members=self.stream.members).sizes(self.stream.members)
        # A label's category stays, however small it is.
        spared = {tree.root.id, *tree.example_labels()}
        others = (c for id, c in tree.concepts.items() if id not in spared and c.size < tree.root.size)
        return [c.size for c in others if c.size + sizes[c.id] < self._settings.min_size]

    def _kinds(self, misfits: Mapping[str, Member], fits: _Fits) -> list[list[str]]:
        """Groups of misfits that fit each other at least halfway as well as members fit their concepts."""
        names = heapq.nsmallest(MOST_GATHERED, misfits, key=lambda name: (fits.score(misfits[name]), name))
        fewest = max(FEWEST_FOUNDERS, self._settings.min_size)
        if len(names) < fewest:
            return []
        with uncollected():
            units = Units([self._cases[name] for name in names], self._scheme, self._workers)
        with one_blas_thread():
            views = views_of(Whole(units).select())
            labels = divide(views).arranged.leaves if views else np.zeros(len(units), np.int64)
        together = units.nsims(np.arange(len(units)), units.generalize(grouped(labels)), labels)[
            units.of_case
        ]
        halfway = np.array([(misfits[n].similarity + fits.means[misfits[n].concept]) / 2 for n in names])
        return [
            [names[row] for row in sorted(group, key=lambda row: -together[row])[:MOST_FOUNDERS]]
            for group in grouped(labels[units.of_case])
            if len(group) >= fewest and together[group].mean() >= halfway[group].mean()
        ]


class _Fits:
    """How well each concept's own members fit it."""

    def __init__(self, tree: Hierarchy):
        found = defaultdict(list)
        for home, similarity in tree.members.values():
            found[home].append(similarity)
        self.means = {id: float(np.mean(some)) for id, some in found.items()}
        self._deviations = {id: max(float(np.std(some)), LEAST_DEVIATION) for id, some in found.items()}
        self.floors = {id: mean - MISFIT * self._deviations[id] for id, mean in self.means.items()}

    def score(self, member: Member) -> float:
        return (member.similarity - self.means[member.concept]) / self._deviations[member.concept]


def _has(tree: Hierarchy, kind: list[str]) -> bool:
    """Whether some concept is mostly these cases, and has most of them."""
    sizes = tree.sizes(kind)
    return any(2 * count > max(len(kind), tree.concepts[id].size) for id, count in sizes.items())


def _successors(old: Hierarchy, new: Hierarchy) -> dict[str, str]:
    went: dict[str, Counter[str]] = defaultdict(Counter)
    for name, member in old.members.items():
        went[member.concept][new.members[name].concept] += 1
    return {
        id: home
        for id, homes in went.items()
        for home, count in homes.most_common(1)
        if count >= TOGETHER * homes.total()
    }


def _larger_first(tree: Hierarchy) -> Hierarchy:
    children, concepts, waiting = tree.children(), {}, [tree.root.id]
    while waiting:
        id = waiting.pop()
        concepts[id] = tree.concepts[id]
        waiting += sorted(children[id], key=lambda child: tree.concepts[child].size)
    return replace(tree, concepts=concepts)
