import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal import Case, match, similarities
from sortal.cases import Expression
from tests import exhaustive
from tests.exhaustive import VOCABULARY, cases, closures, is_one_to_one, pairs_of

# Of the optimum, on average over small pairs; and the share of them where it is reached.
MEAN_FLOOR = 0.998
EXACT_FLOOR = 0.98

pairs = st.booleans().flatmap(lambda fixed: st.tuples(cases("abcd", fixed), cases("wxyz", fixed)))


def disguised(case, seed):
    """The case with other names, and its facts and commutative arguments in another order."""
    rng = random.Random(seed)
    names = dict(zip("abcdwxyz", rng.sample("pqrstuvm", 8), strict=True))

    def copy(term):
        if not isinstance(term, tuple):
            return names.get(term, term)
        parts = list(map(copy, term[1:]))
        return Expression(
            (term[0], *(rng.sample(parts, len(parts)) if VOCABULARY[term[0]].commutative else parts))
        )

    facts = tuple(map(copy, rng.sample(case.facts, len(case.facts))))
    return Case("copy", facts, VOCABULARY, case.anchor)


@settings(max_examples=150)
@given(pairs)
def test_mappings_are_consistent_maximal_and_rightly_scored(pair):
    best = match(*pair)
    for mapping in (best, *best.alternatives):
        held = pairs_of(mapping)
        assert is_one_to_one(held)
        assert all(any(c <= held for c in closures(b, t)) for b, t in held if isinstance(b, tuple))
        assert mapping.score == pytest.approx(exhaustive.score(held))
        fitting = [closure for closure in exhaustive.seeds(*pair) if is_one_to_one(held | closure)]
        assert all(closure <= held for closure in fitting)
        # No orphans: every statement lies under a pair that stands by itself.
        assert {p for p in held if isinstance(p[0], tuple)} <= set().union(*fitting)


def test_search_is_close_to_exhaustive_search():
    """Half the pairs have constants, which holds the shortcut for ground statements to full matching."""
    ratios = []

    @settings(max_examples=250)
    @given(pairs)
    def collect(pair):
        best, found = exhaustive.optimum(*pair), match(*pair).score
        assert found <= best + 1e-9
        if best:
            ratios.append(found / best)

    collect()
    assert len(ratios) > 50
    assert sum(ratios) / len(ratios) >= MEAN_FLOOR
    assert sum(ratio > 1 - 1e-9 for ratio in ratios) / len(ratios) >= EXACT_FLOOR


@given(cases("", fixed=True), cases("", fixed=True))
def test_cases_without_entities_match_exactly_as_in_full(base, target):
    assert match(base, target).score == pytest.approx(exhaustive.optimum(base, target))


@given(cases("abcd", most=14), cases("wxyz", most=14), st.integers())
def test_score_ignores_sides_names_and_order(base, target, seed):
    score = match(base, target).score
    assert match(target, base).score == score
    assert match(disguised(base, seed), disguised(target, seed)).score == score


@given(pairs, st.integers())
def test_nsim_is_a_share_and_one_for_a_copy(pair, seed):
    base, target = pair
    nsim = match(base, target).nsim
    assert 0 <= nsim <= 1
    assert similarities([base, base, base], [target, base, disguised(base, seed)]).tolist() == [nsim, 1, 1]
    assert match(base, disguised(base, seed)).nsim == 1
