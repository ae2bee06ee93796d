import gc
import os
import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal import Case, match
from sortal.cases import Constant, Expression, Generalization, Vocabulary
from sortal.errors import InputError
from sortal.reasoners.compiled import compile_cases, concatenate, to_case
from sortal.reasoners.sme import align_pairs, nsim_pairs, score_pairs
from tests.exhaustive import VOCABULARY, cases


def same(a, b):
    return all(map(np.array_equal, a, b))


def fingerprints(*found):
    return compile_cases(found).cases["fingerprint"].tolist()


@given(cases(fixed=True))
def test_a_case_comes_back_from_its_arrays(case):
    symbols = {}
    arrays = compile_cases([case], symbols)
    back = to_case(arrays, 0, symbols, VOCABULARY)
    assert same(compile_cases([back]), arrays)
    assert match(back, case).nsim == 1


@given(st.lists(cases(fixed=True), min_size=3, max_size=3))
def test_batches_can_be_cut_and_joined(found):
    whole = compile_cases(found)
    joined = concatenate([whole.take([2]), whole.take([]), compile_cases(found[:2])])
    assert same(joined, compile_cases([found[2], *found[:2]]))


def test_counts_and_analogous_functions_survive():
    facts = Case.of("", [["red", "e1"], ["cause", ["red", "e1"], ["big", ["mass-like", "e1"]]]]).facts
    symbols = {}
    arrays = compile_cases([Generalization("", facts, VOCABULARY, counts=(1, 3), size=4)], symbols)
    assert dict(to_case(arrays, 0, symbols, VOCABULARY).counted()) == {facts[0]: 1, facts[1]: 3}
    assert to_case(arrays, 0, symbols, VOCABULARY, least=0.5).facts == facts[1:]
    assert set(arrays.nodes["weight"]) == {0.75}


def test_numbering_tells_apart_what_colour_refinement_cannot():
    def rings(sizes, seed):
        rng = random.Random(seed)
        names = iter(rng.sample(range(100), sum(sizes)))
        cycles = [[f"e{next(names)}" for _ in range(size)] for size in sizes]
        facts = [["near", cycle[n - 1], cycle[n]] for cycle in cycles for n in range(len(cycle))]
        return Case.of("", rng.sample(facts, len(facts)), VOCABULARY)

    assert len(set(fingerprints(*(rings([3, 3, 6], seed) for seed in range(20))))) == 1
    assert len(set(fingerprints(rings([3, 3, 6], 0), rings([6, 6], 0), rings([12], 0)))) == 3


def test_a_constant_is_not_the_entity_of_the_same_name():
    constant, entity = (Case.of("", [["red", atom]], VOCABULARY) for atom in (Constant("a"), "a"))
    assert compile_cases([constant, entity]).cases["ground_count"].tolist() == [1, 0]


def test_keys_are_the_same_in_another_process():
    code = "Case.of('', [['on', 'a', ['mass', 'b']], ['red', Constant('K')]])"
    script = f"""
from sortal.cases import *; from sortal.reasoners.compiled import compile_cases
print(compile_cases([{code}]).cases["fingerprint"][0])"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "7"}
    )
    assert [int(printed)] == fingerprints(eval(code))


def test_keys_and_fingerprints_are_those_that_knowledge_bases_hold():
    facts = [["cause", ["on", "a", ["mass", "b"]], ["red", Constant("K")]], ["near", "b", "a"], ["big", "me"]]
    arrays = compile_cases([replace(Case.of("", facts, VOCABULARY), anchor="me")])
    assert arrays.cases["fingerprint"].tolist() == [33223673755845506]
    assert arrays.ground["key"].tolist() == [3812629556018460973, 8417634101028804901]


@pytest.mark.parametrize(
    ("fact", "error"),
    [("red", SystemError), (Expression(()), IndexError), (Expression((["red"], "a")), TypeError)],
)
def test_a_malformed_fact_raises_and_does_not_crash(fact, error):
    with pytest.raises(error):
        compile_cases([Case("odd", (fact,), Vocabulary())])


def test_kernels_leave_as_many_references_as_they_found():
    name, value = "".join(["lone", "ly"]), Constant("K")
    facts = [["cause", ["on", name, "b"], ["not", ["red", value]]], ["on", name, "b"], ["hot", name, "c"]]

    def work():
        base, target = Case.of("", facts), Case.of("", [["on", "x", "y"]])
        compile_cases([base])
        assert len(match(base, target).inferences) == 2

    def counts():
        gc.collect()
        return sys.getrefcount(name), sys.getrefcount(value), sys.getrefcount(Expression)

    work()
    before, blocks = counts(), sys.getallocatedblocks()
    for _ in range(1000):
        work()
    assert counts() == before
    assert sys.getallocatedblocks() - blocks < 500


def test_weights_scale_scores_and_zero_prunes():
    arrays = compile_cases([Case.of("", [["red", "a"], *more], VOCABULARY) for more in ([], [["big", "b"]])])
    assert nsim_pairs(arrays, [0], arrays, [1]) == pytest.approx([2 / 3])
    _, partners, _ = align_pairs(arrays, [1], arrays, [0])
    arrays.nodes_of(1)["weight"] = np.where(partners < 0, 0, 0.5)
    assert score_pairs(arrays, [0, 1], arrays, [1, 1]) == pytest.approx([0.0045 / 2, 0.0045 / 4])


def test_unchecked_input_does_not_reach_a_kernel():
    with pytest.raises(InputError, match="holds a float"):
        compile_cases([Case("raw", (Expression(("kg", "a", 2.0)),), Vocabulary())])
    arrays = compile_cases([Case.of("", [["red", "a"]])])
    with pytest.raises(IndexError):
        score_pairs(arrays, [0], arrays, [1])
