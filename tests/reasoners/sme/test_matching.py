import gc
import pickle
import weakref
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.sme import flat_pair
from sortal import Case, Predicate, Vocabulary, match, read_cases, similarities
from sortal.cases import Constant, Expression, Generalization
from sortal.errors import InputError, LimitError
from tests.exhaustive import cases


def spelled(inferences):
    return list(map(str, inferences))


def test_inferences_have_skolems_and_scores_that_see_depth():
    base = Case.of(
        "a", [["cause", ["not", ["eats", "cat", "fish"]], ["blames", "cat", "dog"]], ["hates", "p", "q"]]
    )
    target = Case.of("b", [["not", ["eats", "ann", "pie"]], ["likes", "pie", "ann"]])
    best = match(base, target)
    (inference,) = best.inferences
    assert str(inference) == "(cause (not (eats ann pie)) (blames ann (:skolem dog)))"
    assert (inference.source, inference.is_structural) == (base.facts[0], True)
    # Mapped: not (137), eats (17) and the cat. New: blames (17) and cause (1 + 8 * (1 + 17)).
    assert inference.support == pytest.approx(0.0005 * 155)
    assert inference.extrapolation == pytest.approx(162 / (162 + 155))
    assert spelled(best.reverse_inferences) == ["(likes fish cat)"]
    assert not best.reverse_inferences[0].is_structural


def test_a_row_is_told_only_what_it_lacks(tmp_path):
    (tmp_path / "pets.csv").write_text("id,colour,kg,coat\ncat,black,4,fur\nhen,brown,2,\ndog,black,30,fur\n")
    pets = read_cases(tmp_path / "pets.csv")
    assert spelled(match(pets["cat"], pets["hen"]).inferences) == ["(coat this fur)"]
    assert similarities(pets["cat"], pets).tolist() == [match(pets["cat"], pet).nsim for pet in pets.values()]


def test_the_anchor_keeps_its_name_and_goes_with_the_anchor():
    vocabulary = Vocabulary()
    base = Case(
        "a", Case.of("", [["owns", "ann", "cat"], ["old", "ann"]], vocabulary).facts, vocabulary, "ann"
    )
    target = Case(
        "b", Case.of("", [["owns", "bob", "dog"], ["owns", "x", "y"]], vocabulary).facts, vocabulary, "bob"
    )
    best = match(base, target)
    assert best.entities == {"ann": "bob", "cat": "dog"}
    assert spelled(best.inferences) == ["(old bob)"]


def test_a_generalization_weights_its_statements():
    case = Case.of("case", [["red", "a"], ["big", "a"]])
    general = Generalization(
        "general", Case.of("", [["red", "x"], ["hot", "x"]]).facts, case.vocabulary, counts=(2, 1), size=4
    )
    best = match(general, case)
    assert best.nsim == pytest.approx(2 * 0.5 / (0.25 + 0.0625 + 2))
    assert [(str(fact), fact.probability) for fact in best.inferences] == [("(hot a)", 0.25)]
    assert (best.inferences_above(0.2), best.inferences_above(0.25)) == (best.inferences, [])


def test_vocabularies_that_guessed_different_kinds_still_match():
    nested, plain = Case.of("nested", [["not", ["hot", "a"]]]), Case.of("plain", [["hot", "b"]])
    match(nested, nested)
    assert match(nested, plain).entities == {"a": "b"}


def test_a_new_declaration_is_noticed():
    vocabulary = Vocabulary()
    base = Case.of("a", [["near", "a", "b"], ["red", "a"]], vocabulary)
    target = Case.of("b", [["near", "x", "y"], ["red", "y"]], vocabulary)
    assert match(base, target).nsim < 1
    vocabulary.declare(Predicate("near", arity=2, commutative=True))
    assert match(base, target).nsim == similarities([base], [target])[0] == 1


def test_similarities_ignore_threads_and_how_cases_were_batched():
    vocabulary = Vocabulary()
    cases = [Case.of("", flat_pair(seed, 12, 20 + seed)[0].facts, vocabulary) for seed in range(12)]
    singly = [match(base, target).nsim for base, target in zip(cases[:5], cases[5:10], strict=True)]
    bases, targets = cases * 20, (cases[5:] + cases[:5]) * 20
    together = similarities(bases, targets)
    assert together[:5].tolist() == singly
    assert np.array_equal(similarities(bases, targets, n_jobs=2), together)
    assert len(similarities([], [])) == 0


def test_bad_arguments_are_refused():
    case = Case.of("a", [["red", "a"]])
    for call in (
        lambda: match(case, "b"),
        lambda: match(case, case, effort=0),
        lambda: similarities([case], [case, case]),
        lambda: similarities([case], [None]),
    ):
        with pytest.raises(InputError):
            call()


def test_the_deepest_statement_does_not_hide_a_light_one():
    deep = reduce(lambda inner, _: ["not", inner], range(98), ["red", "a"])
    base = Case.of("base", [deep, ["big", "b"]])
    assert len(match(base, Case.of("target", [*base.facts, ["hot", "c"]])).statements) == 100


def test_a_long_conjunction():
    vocabulary = Vocabulary([Predicate("and", "logical", commutative=True)])
    wide = ["and", *flat_pair(1, 60, 200)[0].facts]
    assert (
        len(
            match(
                Case.of("a", [wide], vocabulary), Case.of("b", [wide, ["hot", "b1"]], vocabulary)
            ).statements
        )
        == 201
    )


@pytest.mark.parametrize("facts", [9_000, 60_000])
def test_a_case_past_the_limit_is_refused_with_advice(facts):
    case = Case("huge", tuple(Expression(("on", f"a{n}", f"b{n}")) for n in range(facts)), Vocabulary())
    with pytest.raises(LimitError, match=r"'huge'.*split it"):
        match(case, case)


def test_html_shows_names_as_text():
    case = Case.of("<i>", [["is", "<script>", Constant("a&b")]])
    html = match(case, case)._repr_html_()
    assert "(is &lt;script&gt; a&amp;b)" in html
    assert "<script>" not in html
    assert "<i>" not in html


def test_cases_whose_vocabularies_disagree_match_alike_every_time():
    base = Case.of("base", [["greater", ["heat", "a"], ["heat", "b"]], ["near", "a", "b"]])
    target = Case.of("target", [["heat", "x"], ["greater", ["heat", "x"], ["heat", "y"]]])
    other = Case.of("other", [["greater", ["size", "p"], ["size", "q"]]])
    for _ in range(2):
        assert match(base, target).inferences == [("near", "x", "y")]
        assert match(base, other).inferences == [("near", "p", "q")]


def test_a_mapping_can_be_pickled_and_keeps_no_case_alive_once_it_is_gone():
    base = Case.of("base", [["on", "a", "b"], ["red", "a"]])
    mapping = match(base, Case.of("target", [["on", "x", "y"]]), required={"a": "x"})
    assert pickle.loads(pickle.dumps(mapping)).inferences == mapping.inferences == [("red", "x")]
    assert match(base, base).inferences == []
    alive = weakref.ref(base)
    del base, mapping
    gc.collect()
    assert alive() is None


def test_a_matched_case_is_pickled_without_its_arrays():
    base, target = flat_pair(0, 10, 20)[:2]
    size, score = len(pickle.dumps(base)), match(base, target).score
    assert len(pickle.dumps(base)) < size + 100
    assert match(pickle.loads(pickle.dumps(base)), target).score == score


@given(cases(fixed=True), cases(fixed=True), st.data())
def test_a_match_reconciles_vocabularies_as_a_batch_does(base, target, data):
    def redeclared(case):
        changed = data.draw(st.sets(st.sampled_from(sorted(case.vocabulary))))
        ordinary = [Predicate(name, arity=case.vocabulary[name].arity) for name in changed]
        return replace(case, vocabulary=Vocabulary([*case.vocabulary.values(), *ordinary]))

    base, target = redeclared(base), redeclared(target)
    assert match(base, target).nsim == pytest.approx(similarities([base], [target])[0])
