from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal.cases import Case, Expression, Predicate, Vocabulary
from sortal.reasoners.compiled import compile_cases, to_case
from sortal.reasoners.generalization import counting, generalize, merge_pairs, recount
from sortal.reasoners.sme import nsim_pairs
from sortal.reasoners.workers import Threads

VOCABULARY = Vocabulary(
    [Predicate("near", arity=2, commutative=True), Predicate("isa", arity=1, ubiquitous=True)]
)
entities = st.sampled_from("abc")
flat = st.tuples(st.sampled_from(["red", "big", "isa"]), entities) | st.tuples(
    st.sampled_from(["on", "near"]), entities, entities
)
VOCABULARY.declare(Predicate("red", "attribute", 1))
VOCABULARY.declare(Predicate("big", "attribute", 1))
facts = st.lists(flat | st.tuples(st.just("cause"), flat, flat), min_size=1, max_size=6)


def compiled(*descriptions, vocabulary=None):
    vocabulary = Vocabulary() if vocabulary is None else vocabulary
    cases = [Case.of(str(n), facts, vocabulary) for n, facts in enumerate(descriptions)]
    symbols = {}
    return cases, compile_cases(cases, symbols), lambda arrays, n=0: to_case(arrays, n, symbols, vocabulary)


def counts(case):
    return sorted((fact.functor, count) for fact, count in case.counted())


def one_by_one(arrays, **options):
    total = arrays.take([0])
    for n in range(1, len(arrays.cases)):
        total = merge_pairs(total, [0], arrays, [n], **options)
    return total


def renamed(term, names):
    if not isinstance(term, Expression):
        return names[term]
    arguments = [renamed(argument, names) for argument in term.args]
    return (term.functor, *(sorted(arguments) if term.functor == "near" else arguments))


def test_the_papers_cats():
    _, cats, back = compiled(
        *(
            [["cat", name], [colour, name]]
            for name, colour in zip("xyz", ["black", "grey", "grey"], strict=True)
        )
    )
    for found in (one_by_one(cats), recount(cats, [[0, 1, 2]])):
        assert {str(fact): p for fact, p in back(found).probabilities().items()} == {
            "(cat e1)": 1,
            "(black e1)": 1 / 3,
            "(grey e1)": 2 / 3,
        }


def test_with_plain_features_nsim_is_the_dice_coefficient_of_the_probabilities():
    _, arrays, _ = compiled([["a"], ["b"]], [["a"], ["c"]], [["a"], ["b"], ["d"]])
    merged = merge_pairs(arrays, [0], arrays, [1])
    assert nsim_pairs(merged, [0], arrays, [2]) == pytest.approx([2 * 1.5 / (1.5 + 3)])


@given(facts, facts)
def test_a_merge_is_the_same_either_way_round_and_loses_no_count(one, other):
    _, arrays, back = compiled(one, other, vocabulary=VOCABULARY)
    merged = merge_pairs(arrays, [0, 1], arrays, [1, 0])
    assert merged.cases["fingerprint"][0] == merged.cases["fingerprint"][1]
    assert sum(back(merged).counts) == len(back(arrays, 0).facts) + len(back(arrays, 1).facts)
    assert max(back(merged).counts) <= 2


@given(st.lists(facts, min_size=2, max_size=4))
def test_every_member_holds_together_all_that_is_certain(descriptions):
    cases, arrays, back = compiled(*descriptions, vocabulary=VOCABULARY)
    for found in (one_by_one(arrays), recount(arrays, [range(len(cases))])):
        certain = [fact for fact, p in back(found).probabilities().items() if p == 1]
        roles = sorted({atom for fact in certain for atom in fact.atoms()})
        for case in cases:
            held = {renamed(fact, {name: name for name in "abc"}) for fact in case.facts}
            fillings = (dict(zip(roles, names, strict=True)) for names in permutations("abc", len(roles)))
            assert any(all(renamed(fact, names) in held for fact in certain) for names in fillings)


def test_statements_that_the_mapping_leaves_out_are_one_once_their_entities_are():
    _, arrays, back = compiled(
        [["red", "a"], ["isa", "a"]], [["red", "b"], ["isa", "b"]], vocabulary=VOCABULARY
    )
    assert counts(back(merge_pairs(arrays, [0], arrays, [1]))) == [("isa", 2), ("red", 2)]


@pytest.mark.parametrize("rare", [["sunny"], ["black", "cat"], ["mouse", "visitor"]])
def test_a_pruned_statement_keeps_its_count_and_returns(rare):
    plain = [["cat", "cat"]]
    _, arrays, back = compiled([*plain, rare], *[plain] * 9, *[[*plain, rare]] * 5)
    early, late = one_by_one(arrays.take(range(10))), one_by_one(arrays)
    assert nsim_pairs(early, [0], arrays, [1]) == pytest.approx([1])
    assert counts(back(late)) == sorted([("cat", 15), (rare[0], 6)])
    weights = [*late.nodes["weight"], *late.ground["weight"]]
    assert min(weights) == pytest.approx(6 / 15)


def test_the_tail_is_bounded_and_a_newcomer_still_gets_in():
    noise = [[["cat", "x"], [f"odd{n}", "x"]] for n in range(100)]
    _, arrays, back = compiled(*noise, *[[["cat", "x"], ["grey", "x"]]] * 30)
    total = one_by_one(arrays)
    assert len(total.nodes) <= 2 * 3 + counting.TAIL_NODES
    assert ("grey", 30) in counts(back(total))


def test_a_callers_scale_of_weights_survives():
    _, arrays, _ = compiled([["a"]], *[[["b"]]] * 7, [["a"]], [["a"]])
    arrays.ground["weight"] *= 3
    assert sorted(one_by_one(arrays).ground["weight"]) == pytest.approx([3 * 0.3, 3 * 0.7])


def test_two_aligned_functions_are_one_statement_that_claims_neither():
    _, arrays, back = compiled(*([["greater", [f, "a"], [f, "b"]]] for f in ("pressure", "heat")))
    ((fact, count),) = back(merge_pairs(arrays, [0], arrays, [1])).counted()
    assert count == 2
    assert fact.args[0].functor in ("pressure-like", "heat-like")


@given(st.lists(facts, min_size=1, max_size=20), st.randoms(use_true_random=False))
def test_generalizing_depends_on_no_order(descriptions, random):
    _, arrays, _ = compiled(*descriptions, vocabulary=VOCABULARY)
    order = random.sample(range(len(descriptions)), len(descriptions))
    found, (plain, shuffled) = generalize(arrays, [sorted(order), order], workers=Threads(2))
    assert found.cases["fingerprint"][0] == found.cases["fingerprint"][1]
    assert shuffled.tolist() == plain[order].tolist()


def test_a_seed_lends_no_counts_and_misses_no_statement():
    _, arrays, back = compiled(
        [["on", "a", "b"], ["red", "a"]], *[[["on", "x", "y"], ["on", "y", "z"], ["big", "w"]]] * 3
    )
    found, (similarities,) = generalize(arrays, [[1, 2, 3]], seeds=arrays.take([0]))
    assert counts(back(found)) == [("big", 3), ("on", 3), ("on", 3)]
    assert np.allclose(similarities, 1)
