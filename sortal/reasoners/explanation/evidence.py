"""Why each concept is what it is: its defining and distinguishing statements, typical members, exceptions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from sortal.cases import Case, uncollected
from sortal.hierarchy import Hierarchy, Outlier
from sortal.reasoners.explanation import naming
from sortal.reasoners.explanation.census import Census, Floats, best, lacking_most
from sortal.reasoners.explanation.definitions import Definer
from sortal.reasoners.explanation.tallying import tally
from sortal.reasoners.workers import Threads, Workers
from sortal.statements import Statement

MOST_STATEMENTS = 8
MOST_TYPICAL = 3
# A defining statement holds of at least this share of the members.
DEFINING = 0.75
# A distinguishing statement's probability differs by at least this from the siblings'.
CONTRAST = 0.25
# Two probabilities this close say the same to a reader.
SLACK = 0.1
# How many of the best statements are sifted for repeats. With too few, one column's ranges fill the list.
_MOST_WEIGHED = 60
# What members lack counts as so much harder to take in than what they have.
_ABSENCE_COST = 0.2


@uncollected(leaves_cycles=True)
def annotate(hierarchy: Hierarchy, cases: Mapping[str, Case], workers: Workers | None = None) -> None:
    """Give each concept its evidence, its definition and its label. `cases` are described.

    Among very many, the statements are chosen on a sample, and then counted in all.
    """
    if _choose(hierarchy, cases) < len(hierarchy.members):
        tally(hierarchy, cases, sorted(hierarchy.members), workers or Threads())


def _choose(hierarchy: Hierarchy, cases: Mapping[str, Case]) -> int:
    """Gives the number of members that were looked at."""
    census = Census(hierarchy, cases)
    definer = Definer(census)
    for id, concept in hierarchy.concepts.items():
        here, elsewhere = census.probabilities(id), census.elsewhere(id)
        defining = _defining(census, here, elsewhere)
        distinguishing = _distinguishing(census, here, elsewhere) if concept.parent else []
        concept.defining = census.evidence(id, defining)
        concept.distinguishing = census.evidence(id, distinguishing)
        concept.typical = _typical(census, id, here >= 0.5)
        concept.exceptions = _exceptions(census, id, [column for column in defining if here[column] < 1])
        concept.definitions = definer.definitions(id)
    naming.name(census)
    return len(census.names)


def repeats(first: Statement, second: Statement) -> bool:
    """Whether one would add little to the other. Graphs often link both ways, and so say one thing twice."""
    same_end = first.form == second.form == "resource" and first.end == second.end
    return same_end or first.implies(second) or second.implies(first)


def _distinguishing(census: Census, here: Floats, elsewhere: Floats) -> list[int]:
    """What most members hold and few of the siblings' do, and the other way round."""
    lacked = (here <= 0.25) & (census.forms != "range")
    contrast = np.where(here >= 0.5, here - elsewhere, (elsewhere - here) * lacked)
    scores = contrast * (contrast >= CONTRAST) * (1 - census.costs - _ABSENCE_COST * lacked)
    return _varied(census, best(scores, _MOST_WEIGHED), here)


def _defining(census: Census, here: Floats, elsewhere: Floats) -> list[int]:
    """The most probable statements, and among those the ones that say most: the rarest in all the cases."""
    overall = census.totals / (len(census.names) or 1)
    scores = here**2 * (1.25 - overall) * (1 - census.costs) * (here >= DEFINING)
    scores[(census.forms == "known") & (overall == 1)] = 0
    # What is as true of the siblings and of all the cases defines nothing, and makes no member an exception.
    usual = np.where(census.forms == "range", np.maximum(elsewhere, overall), np.minimum(elsewhere, overall))
    telling = scores * (here >= usual + SLACK)
    weighed = best(telling if telling.any() else scores, _MOST_WEIGHED)
    statements, alike = census.statements, defaultdict(list)
    for column in weighed:
        alike[statements[column].path[:1]].append(column)
    specific = (
        column
        for column in weighed
        if not any(
            other != column
            and here[other] >= here[column] - SLACK
            and statements[other].implies(statements[column])
            for other in alike[statements[column].path[:1]]
        )
    )
    return sorted(_varied(census, specific, here), key=lambda column: -here[column])


def _varied(census: Census, columns: Iterable[int], here: Floats) -> list[int]:
    """The first few that each say something new."""

    def says_the_same(column: int, earlier: int) -> bool:
        first, second = census.statements[column], census.statements[earlier]
        same_link = bool(first.path) and first.path[:1] == second.path[:1]
        if (here[column] >= 0.5) != (here[earlier] >= 0.5):
            # That members are red makes it no news that they are not blue.
            return same_link and first.form == second.form and first.least == second.least
        # As where one neighbour is described by each of its classes and values in turn.
        same_cases = here[column] == here[earlier] and census.totals[column] == census.totals[earlier]
        return (same_link and same_cases and first.form not in ("range", "word")) or repeats(first, second)

    kept: list[int] = []
    for column in columns:
        if not any(says_the_same(column, earlier) for earlier in kept):
            kept.append(column)
            if len(kept) == MOST_STATEMENTS:
                break
    return kept


def _typical(census: Census, id: str, usual: np.ndarray) -> tuple[str, ...]:
    """In a leaf, the members most similar to it. Above, those that hold what is usual and little else."""
    rows, members = census.rows[id], census.hierarchy.members
    if census.children[id]:
        held = census.matrix[rows]
        scores = held @ usual.astype(float) / np.maximum(np.diff(held.indptr) + usual.sum(), 1)
    else:
        scores = np.array([members[census.names[row]].similarity for row in rows], float)
    return tuple(census.names[rows[place]] for place in best(scores + 2, MOST_TYPICAL))


def _exceptions(census: Census, id: str, doubtful: list[int]) -> tuple[Outlier, ...]:
    """The members that lack most of the defining statements, each of which weighs by its probability."""
    weights = dict(zip(doubtful, census.probabilities(id)[doubtful].tolist(), strict=True))
    return tuple(
        Outlier(census.names[row], tuple(map(census.phrase, lacks)))
        for row, lacks in lacking_most(census.holders, census.rows[id], weights)
    )
