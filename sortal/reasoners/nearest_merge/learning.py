"""Learning a hierarchy from cases, by the default method or the paper's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sortal.cases import Case, Cases, LazyCases, case_list, uncollected
from sortal.context import Context
from sortal.errors import InputError, unknown
from sortal.hierarchy import Hierarchy
from sortal.progress import log, tracked
from sortal.reasoners import parts
from sortal.reasoners.explanation.evidence import annotate
from sortal.reasoners.nearest_merge import paper
from sortal.reasoners.nearest_merge.guiding import by_type, classes_of
from sortal.reasoners.nearest_merge.sampling import Sampler
from sortal.reasoners.nearest_merge.settings import Settings
from sortal.reasoners.nearest_merge.sorting import Learned, sort
from sortal.reasoners.nearest_merge.state import Learning
from sortal.reasoners.nearest_merge.surveying import fit_scheme
from sortal.reasoners.workers import Threads, Workers
from sortal.scheme import Scheme
from sortal.survey import is_plain

MOST_SAMPLED_CATEGORIES = 500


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
    named: Any = cases if isinstance(cases, LazyCases) else {}
    for case in () if named is cases else case_list(cases):
        if named.setdefault(case.name, case) is not case:
            raise InputError(f"two cases have the name {case.name!r}")
    return learn_hierarchy(
        named, Settings(**settings), scheme, workers or Threads(), examples, examples_from_types
    )


def learn_hierarchy(
    cases: Mapping[str, Case],
    settings: Settings,
    scheme: Scheme | None,
    workers: Workers,
    examples: Mapping[str, str] | None = None,
    examples_from_types: bool = False,
) -> Hierarchy:
    """From all the cases at once if they fit in memory or have to be compared, and otherwise in parts."""
    if settings.method != "default":
        paper.check_size(len(cases))
    # A sample cannot show every merge, or very many categories.
    is_fine = settings.full or (settings.n_clusters or 0) > MOST_SAMPLED_CATEGORIES
    if parts.fit(cases) or is_fine or settings.method != "default":
        with uncollected():
            held = dict(tracked("Reading cases", cases.items(), len(cases)))
        return learn_tree(held, settings, scheme, workers, examples, examples_from_types).hierarchy

    if getattr(cases, "packing", None):
        workers.wake(__name__)
    names = parts.sample(cases, len(cases))
    # Plain cases need no survey. Should one that is not turn up after all, the work is done again.
    is_trusted = scheme is None and all(is_plain(cases[name]) for name in names[: parts.MOST_HELD // 4])
    scheme = Scheme(context=Context()) if is_trusted else scheme or fit_scheme(cases, names, workers)
    guided, told, types = _guidance(cases, settings, scheme, workers, examples, examples_from_types)
    described = guided.describe_lazily(cases)
    sampler = Sampler(described, names, settings, guided, workers, told)
    hierarchy = sampler.learn()
    if is_trusted and not sampler.stream.is_plain:
        scheme = fit_scheme(cases, names, workers)
        return learn_hierarchy(cases, settings, scheme, workers, examples, examples_from_types)
    del sampler
    hierarchy.state = replace(Learning.of(hierarchy), scheme=guided.to_json(), types=types).to_json()
    annotate(hierarchy, described, workers)
    _warn_of_too_few(hierarchy, settings)
    return hierarchy


@uncollected(leaves_cycles=True)
def learn_tree(
    cases: Mapping[str, Case],
    settings: Settings,
    scheme: Scheme | None,
    workers: Workers,
    examples: Mapping[str, str] | None = None,
    examples_from_types: bool = False,
    linkage: bool = False,
) -> Learned:
    """From all the cases at once, which also gives the tree of their merges."""
    if scheme is None:
        is_default = settings.method == "default"
        scheme = fit_scheme(cases, list(cases), workers) if is_default else Scheme.fit(cases.values())
    scheme, examples, types = _guidance(cases, settings, scheme, workers, examples, examples_from_types)
    found = list(map(scheme.describe, cases.values()))
    learned = sort(list(cases), found, settings, scheme, workers, examples=examples, linkage=linkage)
    learned.hierarchy.state = replace(Learning.of(learned.hierarchy), types=types).to_json()
    annotate(learned.hierarchy, dict(zip(cases, found, strict=True)), workers)
    _warn_of_too_few(learned.hierarchy, settings)
    return learned


def _guidance(
    cases: Mapping[str, Case],
    settings: Settings,
    scheme: Scheme,
    workers: Workers,
    given: Mapping[str, str] | None,
    from_types: bool,
) -> tuple[Scheme, dict[str, str], dict[str, str]]:
    """The scheme to learn by, each example's label, and the label of each class that gave examples."""
    examples, types = dict(given or {}), {}
    if from_types:
        classes: dict[str, list[str]] = {}
        for names, found in parts.over_parts("Reading classes", _classes, cases, list(cases), workers):
            classes.update(zip(names, found, strict=True))
        if not (typed := by_type(classes)):
            raise InputError("no case has a class of its own, so there are no examples to take")
        vocabulary = cases[next(iter(cases))].vocabulary
        types = {name: vocabulary.label(name) for name in sorted(set(typed.values()))}
        examples = {name: types[kind] for name, kind in typed.items()} | examples
        # Were classes compared, the cases without one would be like no example.
        scheme = replace(scheme, ignored=scheme.ignored.union(*classes.values()))
    if examples and (settings.n_clusters or settings.method != "default"):
        raise InputError("examples say what the categories are; give no number of them and no other method")
    for name in sorted(name for name in examples if name not in cases):
        raise unknown("case", name, cases)
    return scheme, examples, types


def _classes(cases: list[Case], *_: Any) -> list[list[str]]:
    return list(map(classes_of, cases))


def _warn_of_too_few(hierarchy: Hierarchy, settings: Settings) -> None:
    count = hierarchy.category_count()
    if count < (settings.n_clusters or 0):
        reason = "are large enough" if settings.min_size > 1 else "can be told apart"
        log.warning("Asked for %d categories, but only %d %s.", settings.n_clusters, count, reason)
