"""Second thoughts: align each case with the finished generalizations, and move it if it is misplaced.

A case's first merges rest on single, noisy cases. It goes to the category that it is most like, and its
nearest neighbours have a say, which keeps a category that is long or bent from being cut straight through.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from sortal.progress import task
from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.nearest_merge.rounds import Pairs
from sortal.reasoners.nearest_merge.sketches import Sketches
from sortal.reasoners.nearest_merge.tree import Flags, Floats, Ints
from sortal.reasoners.nearest_merge.units import Units, grouped, numbered

NEIGHBOURS = 10
# Copies are each other's neighbours as often as they would be in a sample of this many cases. Were all
# counted, in a large collection each common pattern would be a closed category.
SAMPLE = 250
# A category that holds all of a case's neighbours seems nearer by this share.
SAY = 0.5
MOST_PASSES = 6
# Passes end when no more than this share of the cases has moved.
SETTLED = 0.005
_CELLS = 4_000_000


def neighbourhoods(units: Units, pairs: Pairs) -> csr_array:
    """For each unit, the share of its say that each neighbour has: the nearer, the more."""
    n = len(units)
    copies = np.maximum(units.sizes * min(SAMPLE / units.sizes.sum(), 1), 1)
    if units.encoder.scheme.is_coarse():
        # Cases in the same ranges are no nearer than those just across a cut.
        copies = np.ones(n)
    reach = min(NEIGHBOURS, int(np.sqrt(copies.sum())))

    def up_to(rank: Floats) -> Floats:
        """The say of so many nearest cases, each having less than the one before."""
        rank = np.minimum(rank, reach)
        return rank - rank * (rank - 1) / (2 * reach)

    pairs = pairs.where(pairs.nsims != 0)
    ones, others = np.append(pairs.ones, pairs.others), np.append(pairs.others, pairs.ones)
    # A pair that FAC has not matched ranks below those that it has.
    order = np.lexsort((-np.tile(np.where(np.isnan(pairs.nsims), pairs.guesses - 2, pairs.nsims), 2), ones))
    ones, others = ones[order], others[order]
    before = np.cumsum(copies[others]) - copies[others]
    ranks = before - before[np.searchsorted(ones, ones)] + copies[ones] - 1
    says = csr_array((copies[ones] * (up_to(ranks + copies[others]) - up_to(ranks)), (ones, others)), (n, n))
    says = says + says.T + diags_array(2 * copies * up_to(copies - 1))
    return csr_array(diags_array(1 / np.maximum(says.sum(axis=1), 1e-9)) @ says)


def mean_sketches(units: Units, labels: Ints) -> Sketches:
    shares = units.sizes / np.bincount(labels, units.sizes)[labels]
    return csr_array((shares.astype(np.float32), (labels, np.arange(len(labels))))) @ units.sketches


def settle(
    units: Units, labels: Ints, says: csr_array, loners: Flags, min_size: int
) -> tuple[Ints, CaseArrays]:
    """The units' categories after the moves, and the categories' generalizations.

    Moves empty no category. Then each loner gets its own, and those under `min_size` are shared out.
    """
    generalizations = units.generalize(grouped(labels))
    with task("Moving misplaced cases", MOST_PASSES) as advance:
        for _ in range(MOST_PASSES if 0 < labels.max() < len(labels) - 1 else 0):
            moved = _move(units, labels, says, generalizations)
            count = (moved != labels).sum()
            if count:
                labels, generalizations = moved, units.generalize(grouped(moved), generalizations)
            advance(1)
            if count <= SETTLED * len(labels):
                break

    final = numbered(np.where(loners, len(labels) + np.arange(len(labels)), labels))
    sizes = np.bincount(final, units.sizes)
    if sizes.min() < min_size:
        small = sizes < min(min_size, sizes.max())
        best = _rivals(units, final, _nearer(says, final), 1, small)[:, 0]
        final = numbered(np.where(small[final], best, final) * (sizes.max() >= min_size))
    return final, generalizations if (final == labels).all() else units.generalize(grouped(final))


def _nearer(says: csr_array, labels: Ints) -> csr_array:
    """How much nearer each category seems to each unit, for holding its neighbours."""
    return SAY * says @ csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))


def _move(units: Units, labels: Ints, says: csr_array, generalizations: CaseArrays) -> Ints:
    n, k = len(labels), labels.max() + 1
    nearer = _nearer(says, labels)
    count = min(max(1, 4 * units.affordable // n), k - 1)
    options = np.column_stack([labels, _rivals(units, labels, nearer, count)])
    rows, columns = np.repeat(np.arange(n), count + 1), options.ravel()
    distances = (1 - units.nsims(rows, generalizations, columns)) * (1 - nearer[rows, columns])
    distances = distances.reshape(options.shape)
    moved = options[np.arange(n), distances.argmin(axis=1)]
    order = np.lexsort((distances[:, 0], labels))
    typical = order[np.searchsorted(labels[order], np.arange(k))]
    moved[typical] = labels[typical]
    return moved


def _rivals(units: Units, labels: Ints, nearer: csr_array, count: int, closed: Flags | None = None) -> Ints:
    """By MAC, the categories that each unit is most like, other than its own and the closed ones."""
    means = mean_sketches(units, labels)
    found = []
    for rows in np.array_split(np.arange(len(labels)), len(labels) * len(means) // _CELLS + 1):
        own = units.sketches[rows]
        both = np.square(own).sum(axis=1)[:, None] + np.square(means).sum(axis=1)
        distances = (1 - 2 * (own @ means.T) / np.maximum(both, 1e-20)) * (1 - nearer[rows].toarray())
        distances[np.arange(len(rows)), labels[rows]] = np.inf
        if closed is not None:
            distances[:, closed] = np.inf
        found.append(np.argpartition(distances, count - 1, axis=1)[:, :count])
    return np.vstack(found)
