"""Learning a hierarchy from cases, by the default method or the paper's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sortal.cases import Case, Cases, case_list, uncollected
from sortal.errors import InputError, unknown
from sortal.hierarchy import Hierarchy, Member
from sortal.progress import log
from sortal.reasoners.explanation.evidence import annotate
from sortal.reasoners.nearest_merge import paper
from sortal.reasoners.nearest_merge.concepts import concepts_of
from sortal.reasoners.nearest_merge.dividing import Rule
from sortal.reasoners.nearest_merge.growing import grow
from sortal.reasoners.nearest_merge.guiding import by_label, by_type, classes_of
from sortal.reasoners.nearest_merge.settings import Settings
from sortal.reasoners.nearest_merge.state import Learning
from sortal.reasoners.nearest_merge.surveying import fit_scheme
from sortal.reasoners.nearest_merge.tree import Ints, Tree
from sortal.reasoners.nearest_merge.units import Units
from sortal.reasoners.workers import Threads, Workers
from sortal.scheme import Scheme


class Learned(NamedTuple):
    hierarchy: Hierarchy
    tree: Tree  # over distinct cases; whole only if the `linkage` was asked for
    leaves: Ints  # each case's leaf


def learn(
    cases: Cases,
    *,
    scheme: Scheme | None = None,
    workers: Workers | None = None,
    examples: Mapping[str, str] | None = None,
    examples_from_types: bool = False,
    **settings: Any,
) -> Hierarchy:
    """A named and explained hierarchy of the cases. The settings are those of `Settings`.

    `examples` gives some cases, by name, the label of their natural category. With `examples_from_types`,
    so do the classes that some cases have.

    >>> chain, fork = [["on", "a", "b"], ["on", "b", "c"]], [["on", "a", "b"], ["on", "c", "b"]]
    >>> hierarchy = learn((Case.of(str(n), facts) for n, facts in enumerate([chain, fork] * 2)), n_clusters=2)
    >>> sorted(hierarchy.extension(id) for id, concept in hierarchy.concepts.items() if concept.natural)
    [['0', '2'], ['1', '3']]
    """
    named: dict[str, Case] = {}
    for case in case_list(cases):
        if named.setdefault(case.name, case) is not case:
            raise InputError(f"two cases have the name {case.name!r}")
    return learn_tree(named, Settings(**settings), scheme, workers, examples, examples_from_types).hierarchy


def learn_tree(
    cases: Mapping[str, Case],
    settings: Settings,
    scheme: Scheme | None,
    workers: Workers | None,
    examples: Mapping[str, str] | None = None,
    examples_from_types: bool = False,
    linkage: bool = False,
) -> Learned:
    found = list(cases.values())
    if scheme is None:
        scheme = fit_scheme(cases, list(cases), workers or Threads()) if settings.method == "default" else Scheme.fit(found)
    examples, types = dict(examples or {}), {}
    if examples_from_types:
        typed = by_type(cases)
        if not typed:
            raise InputError("no case has a class of its own, so there are no examples to take")
        types = {name: found[0].vocabulary.label(name) for name in sorted(set(typed.values()))}
        examples = {name: types[kind] for name, kind in typed.items()} | examples
        # Were classes compared, the cases without one would be like no example.
        scheme = replace(scheme, ignored=scheme.ignored.union(*map(classes_of, found)))
    if examples and (settings.n_clusters or settings.method != "default"):
        raise InputError("examples say what the categories are; give no number of them and no other method")
    for name in sorted(examples.keys() - cases.keys()):
        raise unknown("case", name, cases)
    with uncollected():
        found = list(map(scheme.describe, found))
    learned = sort(
        list(cases), found, settings, scheme, workers or Threads(), examples=examples, linkage=linkage
    )
    learned.hierarchy.state = replace(Learning.of(learned.hierarchy), types=types).to_json()
    annotate(learned.hierarchy, dict(zip(cases, found, strict=True)))
    count = sum(concept.natural for concept in learned.hierarchy.concepts.values())
    if count < (settings.n_clusters or 0):
        reason = "are large enough" if count < len(learned.tree.merges) + 1 else "can be told apart"
        log.warning("Asked for %d categories, but only %d %s.", settings.n_clusters, count, reason)
    return learned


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
    else:
        tree = _as_published(units, settings)
    concepts, homes, similarities = concepts_of(tree, units, settings.max_depth, settings.min_size)
    places = [Member(*place) for place in zip(homes, similarities.round(4).tolist(), strict=True)]
    members = {name: places[unit] for name, unit in zip(names, units.of_case.tolist(), strict=True)}
    return Learned(
        Hierarchy("nearest-merge", concepts, members, settings.to_json(), state=state.to_json()),
        tree,
        units.of_case,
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
