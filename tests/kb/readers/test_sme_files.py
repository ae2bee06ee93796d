import json

import pytest

import sortal
from sortal import Predicate, read_cases
from sortal.errors import InputError, LimitError

VOCABULARY = """(in-package :sme)
#| (sme:defPredicate gone (a) attribute) #| nested |# |#
(sme:defPredicate MASS (thing) function)
(sme:defPredicate greater (a b) relation :documentation "a ; is (no comment")
(sme::defpredicate and (a b) logical :n-ary? t :commutative? t)
(sme::defubiquitous-predicate and)
"""


def test_a_description_takes_its_labels_and_the_vocabulary_beside_it(write):
    write("sky.vcb", VOCABULARY)
    write("other.vcb", "(defpredicate mass (a) attribute)")
    text = """(sme:defDescription Sky entities (sun moon)
        expressions (((greater m (mass Moon)) :name heavier) ((mass sun) :name m)))"""
    case = read_cases(write("a.dgr", text))["sky"]
    assert case.facts == (("greater", ("mass", "sun"), ("mass", "moon")), ("mass", "sun"))
    assert case.vocabulary["mass"].kind == "function"


def test_a_named_vocabulary_is_read_first_and_whole(write):
    paths = [write("a.dgr", "(defdescription a (mass sun))"), write("sky.vcb", VOCABULARY)]
    vocabulary = read_cases(paths)["a"].vocabulary
    assert list(vocabulary) == ["mass", "greater", "and"]
    assert vocabulary["and"] == Predicate("and", "logical", None, commutative=True, ubiquitous=True)


def test_two_vocabularies_that_fit_equally_are_a_question(write):
    write("a.vcb", "(defpredicate mass (a) attribute)")
    write("b.vcb", "(defpredicate mass (a) function)")
    with pytest.raises(InputError, match=r"a\.vcb and b\.vcb fit equally"):
        read_cases(write("a.dgr", "(defdescription a (mass sun))"))


def test_a_meld_has_a_case_for_each_microtheory(write):
    text = """(wet rain)
        (in-microtheory #$FarmMt :exclude-globals t) (isa Rex #$Dog) (and (leftOf Rex "the barn") (old Rex))
        (in-microtheory (MtFn 2)) (in-microtheory FarmMt) ((VeryFn old) Rex)"""
    cases = read_cases(write("notes.meld", text))
    assert {name: list(map(str, case.facts)) for name, case in cases.items()} == {
        "notes": ["(wet rain)"],
        "FarmMt": ["(Dog Rex)", "(and (leftOf Rex the barn) (old Rex))", "((VeryFn old) Rex)"],
        "(MtFn 2)": [],
    }
    assert cases["FarmMt"].vocabulary["and"].commutative


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.meld", "(wet a)\n(greater a)", "predicate 'greater' has arity 2"),
        ("a.dgr", "(defdescription a\n(mass a b))", "predicate 'mass' has arity 1"),
        ("a.meld", "(wet a)\n(wet b\n(wet c)", r"a \( is never closed"),
        ("a.meld", "(wet a)\n)", r"a \) closes nothing"),
        ("a.meld", '\n(wet "a)', 'a " is never closed'),
        ("a.dgr", "\n(defdescription a #.(delete-file x))", "'#.' needs a Lisp"),
        ("b.vcb", "\n(defpredicate wet)", "write .defpredicate"),
    ],
)
def test_a_fault_is_named_with_its_line(write, name, text, cause):
    write("sky.vcb", VOCABULARY)
    with pytest.raises(InputError, match=f"{name}, line 2: {cause}"):
        read_cases(write(name, text))


@pytest.mark.parametrize(
    "body",
    [
        "((not a) :name a)",
        "(not " * 50_000,
        " ".join(f"((two n{n} n{n}) :name n{n + 1})" for n in reversed(range(60))),
    ],
    ids=["ring", "deep", "doubling"],
)
def test_runaway_facts_are_refused(write, body):
    with pytest.raises(LimitError):
        read_cases(write("a.dgr", f"(defdescription a expressions ({body}))"))


def test_native_files_match_as_their_published_conversions_do(data):
    classic = data / "sme" / "classic"
    converted = read_cases(classic / "stories/cases.jsonl") | read_cases(classic / "thermo/cases.jsonl")
    native = {path.stem: next(iter(read_cases(path).values())) for path in classic.glob("native/*.dgr")}
    pairs = map(json.loads, (classic / "expected.jsonl").read_text().splitlines())
    pairs = [
        (pair["base"], pair["target"]) for pair in pairs if {pair["base"], pair["target"]} <= set(native)
    ]
    assert {name for pair in pairs for name in pair} == set(native)
    for base, target in pairs:
        expected = sortal.match(converted[base], converted[target]).score
        assert sortal.match(native[base], native[target]).score == pytest.approx(expected)
