"""Sorting cases that are all in memory into concepts, by the default method or the paper's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.cases import Case
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy, Member
from sortal.reasoners.nearest_merge import paper
from sortal.reasoners.nearest_merge.concepts import concepts_of
from sortal.reasoners.nearest_merge.dividing import Rule
from sortal.reasoners.nearest_merge.growing import grow
from sortal.reasoners.nearest_merge.guiding import by_label
from sortal.reasoners.nearest_merge.settings import Settings
from sortal.reasoners.nearest_merge.state import Learning
from sortal.reasoners.nearest_merge.tree import Ints, Tree
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.workers import Workers
from sortal.scheme import Scheme


class Learned(NamedTuple):
    hierarchy: Hierarchy
    tree: Tree  # over distinct cases; whole only if the `linkage` was asked for
    leaves: Ints  # each case's leaf
    natural: int  # how many categories the evidence would choose


def sort(
    names: list[str],
    cases: list[Case],
    settings: Settings,
    scheme: Scheme,
    workers: Workers,
    rule: Rule | None = None,
    examples: Mapping[str, str] | None = None,
    linkage: bool = False,
) -> Learned:
    """The concepts and their members, still without labels or evidence."""
    if not cases:
        raise InputError("there are no cases to cluster")
    default = settings.method == "default"
    if not default:
        paper.check_size(len(cases))
    labelled = by_label(examples or {})
    numbers = {name: number for number, some in enumerate(labelled.values()) for name in some}
    labels = np.array([numbers.get(name, -1) for name in names]) if numbers else None
    units = Units(cases, scheme, workers, collapsed=default, weighted=default, labels=labels)
    if labels is not None:
        labels = labels[np.unique(units.of_case, return_index=True)[1]]
    state = Learning(scheme.to_json(), examples=labelled, learned=len(cases))
    if default:
        tree, found = grow(units, settings, rule, labels, linkage or settings.full)
        state = replace(
            state, **found.rule._asdict(), supported=found.supported, other_counts=found.other_counts
        )
        natural = found.natural
    else:
        tree = _as_published(units, settings)
        natural = int(tree.natural.sum())
    concepts, homes, similarities = concepts_of(tree, units, settings.max_depth, settings.min_size)
    places = [Member(*place) for place in zip(homes, similarities.round(4).tolist(), strict=True)]
    members = {name: places[unit] for name, unit in zip(names, units.of_case.tolist(), strict=True)}
    return Learned(
        Hierarchy("nearest-merge", concepts, members, settings.to_json(), state=state.to_json()),
        tree,
        units.of_case,
        natural,
    )


def _as_published(units: Units, settings: Settings) -> Tree:
    k = settings.n_clusters and min(settings.n_clusters, len(units))
    if settings.method == "paper":
        tree = paper.nearest_merge(units.arrays, k, settings.lower_bound, settings.upper_bound, units.workers)
    else:
        tree = paper.average_linkage(
            units.arrays, k, "cv" if settings.method == "average-cv" else "sme", units.workers
        )
    return tree if settings.full else tree._replace(dissolved=tree.dissolved | tree.deep(2))
