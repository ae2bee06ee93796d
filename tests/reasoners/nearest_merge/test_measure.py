"""The measure of evidence, against SciPy's distributions and a search of every cut."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import comb
from scipy.stats import betabinom, hypergeom

from sortal.reasoners.nearest_merge import evidence
from sortal.reasoners.nearest_merge.cells import Fields
from sortal.reasoners.nearest_merge.evidence import LEAST_STRENGTH, strengths, weigh_flags, weigh_splits


def weighed(sizes, ours, theirs):
    cells = csr_array(np.array([[sizes[0], *ours], [sizes[1], *theirs]]))
    flags = Fields(np.arange(len(ours) + 1), np.zeros(len(ours) + 1, np.int64), np.ones(len(ours) + 1))
    [gain], [cost] = weigh_splits(np.array([[0, 1]]), cells, flags)
    rows = np.column_stack([ours, theirs, np.ones(len(ours))])
    assert weigh_flags(rows, *map(float, sizes)) == pytest.approx((gain, cost))
    return gain, cost


@given(st.data(), st.integers(2, 60), st.integers(2, 60))
def test_the_gain_is_a_bayes_factor_that_scipy_agrees_with(data, left, right):
    counts = data.draw(
        st.lists(st.tuples(st.integers(0, left), st.integers(0, right)), min_size=1, max_size=6)
    )
    factors, share = [], left / (left + right)
    for ours, theirs in counts:
        if 2 * (ours + theirs) > left + right:
            ours, theirs = left - ours, right - theirs
        uneven = betabinom.pmf(ours, ours + theirs, evidence._PRIORS * share, evidence._PRIORS * (1 - share))
        factors.append([1, *uneven / hypergeom.pmf(ours, left + right, left, ours + theirs)])
    expected = np.log(np.array(factors) @ evidence._MIXTURES.T).sum(axis=0).max()
    assert weighed((left, right), *zip(*counts, strict=True))[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("sizes", [(10, 20), (5000, 7000), (6, 100_000)])
def test_the_strength_of_a_split_is_the_number_of_columns_that_it_predicts(sizes):
    for columns in (1, 2, 5):
        gain, cost = weighed(sizes, [sizes[0]] * columns, [0] * columns)
        assert 0.75 * columns < gain / cost <= columns
        assert (gain / cost > LEAST_STRENGTH) == (columns > 1)


def test_the_example_in_the_manual():
    gain, cost = weighed((40, 60), [40, 36, 20], [0, 3, 30])
    assert cost == pytest.approx(np.log(comb(100, 40)))
    assert (round(gain), round(cost), round(gain / cost, 1)) == (98, 65, 1.5)


@given(st.lists(st.integers(-20, 60), min_size=4, max_size=4))
def test_strengths_give_the_best_cut_at_a_price(gains):
    merges, gains = np.array([[0, 1], [2, 3], [5, 6], [7, 4]]), np.array(gains) + 0.37
    cuts = [], [3], [3, 2], [3, 2, 0], [3, 2, 1], [3, 2, 1, 0]
    found = strengths(merges, gains, np.full(4, 10.0))
    best = max(cuts, key=lambda cut: (gains[cut] - 10 * LEAST_STRENGTH).sum())
    assert set(np.flatnonzero(found >= LEAST_STRENGTH)) == set(best)
