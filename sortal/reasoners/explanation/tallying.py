"""Counting members into evidence that has been chosen already: a few new ones, or all of very many."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sortal.cases import Case
from sortal.hierarchy import Concept, Evidence, Hierarchy, Outlier
from sortal.reasoners.explanation.census import (
    MOST_EXCEPTIONS,
    holders_in,
    incidence,
    joined,
    lacking_most,
    rounded,
)
from sortal.reasoners.explanation.observing import Observer
from sortal.reasoners.parts import over_parts
from sortal.reasoners.workers import Workers
from sortal.statements import Definition, Statement


class _Questions(NamedTuple):
    """Statements and concepts go by their numbers."""

    statements: list[Statement]
    lineages: csr_array  # each concept with those above it
    # For each concept: its defining statements with their probabilities, and its definitions' conditions.
    defining: list[dict[int, float]]
    definitions: list[list[list[tuple[str, int]]]]


class _Answers(NamedTuple):
    holders: csr_array  # of each statement in each concept
    sizes: Any
    fits: Any  # for each concept and definition, how many of the members fit, and how many of all
    exceptions: list[list[tuple[str, list[int]]]]


def tally(hierarchy: Hierarchy, cases: Mapping[str, Case], names: Sequence[str], workers: Workers) -> None:
    """Bring the figures up to date with these members, which the concepts' sizes count already.

    If they are all the members, nothing is left of the earlier figures.
    """
    concepts, numbers = hierarchy.concepts, {id: number for number, id in enumerate(hierarchy.concepts)}
    columns: dict[Any, int] = {}
    for concept in concepts.values():
        said = [item.statement for item in (*concept.grounds, *concept.defining, *concept.distinguishing)]
        said += [one.statement for definition in concept.definitions for one in definition.conditions]
        for statement in said:
            columns.setdefault(statement, len(columns))
    questions = _Questions(
        list(columns),
        incidence([numbers[above.id] for above in hierarchy.lineage(id)] for id in concepts),
        [{columns[item.statement]: item.probability for item in c.defining} for c in concepts.values()],
        [
            [[(operator, columns[statement]) for operator, statement in d.conditions] for d in c.definitions]
            for c in concepts.values()
        ],
    )
    numbered = cache(lambda places: tuple(numbers[place.concept] for place in places))
    holders, sizes, fits = csr_array((len(concepts), len(columns))), 0, 0
    lacking: list[list[Outlier]] = [[] for _ in concepts]
    for _, found in over_parts(
        "Counting the evidence",
        _answer,
        cases,
        names,
        workers,
        questions,
        lambda name: numbered(hierarchy.places(name)),
    ):
        holders, sizes, fits = holders + found.holders, sizes + found.sizes, fits + found.fits
        for concept, known, more in zip(concepts.values(), lacking, found.exceptions, strict=True):
            texts = {columns[item.statement]: item.text for item in concept.defining}
            known += [Outlier(name, tuple(map(texts.__getitem__, lacks))) for name, lacks in more]
    _put(hierarchy, columns, _Answers(holders, sizes, fits, []), lacking, len(names) < len(hierarchy.members))


def _put(
    hierarchy: Hierarchy, columns: dict[Any, int], new: _Answers, lacking: list[list[Outlier]], adds: bool
) -> None:
    concepts, numbers = hierarchy.concepts, {id: number for number, id in enumerate(hierarchy.concepts)}
    holders = new.holders.todok()
    # In SAGE's contexts a case may be counted by two concepts, but only once by the one above them.
    sizes = {id: c.size if adds else int(new.sizes[numbers[id]]) for id, c in concepts.items()}

    def share(old: float, size: int, joined: int, having: float) -> float:
        return rounded((round(old * (size - joined)) + having) / (size or 1))

    def counted(concept: Concept, item: Evidence) -> Evidence:
        size, parent = sizes[concept.id], concept.parent or concept.id
        if item.statement and not item.statement.path and item.statement.form == "resource":
            # A label that names a member.
            return item._replace(probability=round(1 / size, 4))
        own, above, column = numbers[concept.id], numbers[parent], columns[item.statement]
        others = new.sizes[above] - new.sizes[own], holders[above, column] - holders[own, column]
        return item._replace(
            probability=share(item.probability, size, new.sizes[own], holders[own, column]),
            elsewhere=share(item.elsewhere, sizes[parent] - size, *others),
        )

    def measured(concept: Concept, definition: Definition, right: int, taken: int) -> Definition:
        earlier = round(definition.recall * (sizes[concept.id] - new.sizes[numbers[concept.id]]))
        right, taken = right + earlier, taken + (earlier and round(earlier / definition.precision))
        return Definition(definition.conditions, right / (taken or 1), right / (sizes[concept.id] or 1))

    for concept, fits, exceptions in zip(concepts.values(), new.fits.tolist(), lacking, strict=True):
        weights = {item.text: item.probability for item in concept.defining}
        concept.exceptions = tuple(
            heapq.nsmallest(
                MOST_EXCEPTIONS,
                [*exceptions, *concept.exceptions * adds],
                key=lambda one: (-round(sum(weights.get(text, 0) for text in one.lacks), 9), one.case),
            )
        )
        concept.grounds, concept.defining, concept.distinguishing = (
            tuple(counted(concept, item) for item in items)
            for items in (concept.grounds, concept.defining, concept.distinguishing)
        )
        concept.definitions = tuple(
            measured(concept, one, *fit) for one, fit in zip(concept.definitions, fits, strict=False)
        )


def _answer(cases: list[Case], questions: _Questions, homes: list[tuple[int, ...]]) -> _Answers:
    observer, count = Observer(cases[0].vocabulary, questions.statements), len(questions.defining)
    held = incidence(map(observer.numbers_of, cases))
    held.resize(len(cases), len(questions.statements))
    own = incidence(homes)
    own.resize(len(cases), count)
    members, by_column = csr_array((own @ questions.lineages).T > 0, dtype=float), held.tocsc()

    holders = partial(holders_in, by_column)
    fits, exceptions = np.zeros((count, max(map(len, questions.definitions)), 2), np.int64), []
    for concept, defining in enumerate(questions.defining):
        rows = members.indices[members.indptr[concept] : members.indptr[concept + 1]]
        for number, conditions in enumerate(questions.definitions[concept]):
            cover = np.ones(len(cases), bool)
            for operator, column in conditions:
                cover = joined(cover, operator, holders(column))
            fits[concept, number] = cover[rows].sum(), cover.sum()
        exceptions.append([(cases[row].name, lacks) for row, lacks in lacking_most(holders, rows, defining)])
    return _Answers(members @ held, np.diff(members.indptr), fits, exceptions)
