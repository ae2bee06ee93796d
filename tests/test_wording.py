import pytest

from sortal.cases import Case, Constant, Expression, Generalization, Predicate, Resource, Vocabulary
from sortal.scheme import Range
from sortal.wording import Wording

EX = "http://example.org/"


def certain(*facts, counts=None, anchor="this", labels=None):
    case = Generalization(
        "g",
        tuple(map(Expression, facts)),
        Vocabulary(labels=labels),
        anchor,
        counts=counts or (2,) * len(facts),
        size=2,
    )
    return Wording(case.vocabulary).certain(case)


@pytest.mark.parametrize(
    ("fact", "text"),
    [
        (("hooves", "this", Constant("yes")), "hooves"),
        (("eggs", "this", Constant("no")), "no eggs"),
        (("toothed", "this", Constant("false")), "not toothed"),
        (("odor", "this", Constant("n")), "odor n"),
        (("colour", "this", Constant("red")), "colour red"),
        (("weight", "this", Range("≥ 20")), "weight ≥ 20"),
        ((EX + "Gear", "this"), "Gear"),
        ((EX + "madeOf", "this", Resource(EX + "Cast_Iron")), "made of Cast Iron"),
        ((EX + "hasPart", Resource(EX + "Car"), "this"), "part of Car"),
        ((EX + "affects", Resource(EX + "Virus"), "this"), "Virus affects it"),
    ],
)
def test_a_fact_about_the_case(fact, text):
    assert certain(fact) == [text]


def test_a_neighbour_is_worded_by_the_way_there():
    facts = (
        ("publication", "this", "p"),
        ("isAbout", "p", Resource(EX + "t1")),
        ("year", "p", Range("< 2005")),
    )
    assert certain(*facts, labels={EX + "t1": "Logic"}) == [
        "publication",
        "publication is about Logic",
        "publication with year < 2005",
    ]


def test_only_the_tightest_ranges_are_kept():
    bounds = "≥ -5", "≥ 9", "≥ 10", "< 100", "< 20"
    assert certain(*[("kg", "this", Range(bound)) for bound in bounds]) == ["kg < 20", "kg ≥ 10"]
    dates = "≥ 2020-12-31", "≥ 2021-01-01 06:00:00", "≥ 2021-01-01"
    assert certain(*[("made", "this", Range(bound)) for bound in dates]) == ["made ≥ 2021-01-01 06:00:00"]


def test_what_some_member_lacks_is_not_certain():
    facts = ("on", "a", "b"), ("cube", "a"), ("platform", "b"), ("upright", "b"), ("ufo", "c")
    assert certain(*facts, counts=(2, 2, 2, 1, 1), anchor=None) == ["cube on platform"]


def test_nested_facts():
    vocabulary = Vocabulary([Predicate("pressure", "function", 1), Predicate("flow", "relation", 2)])
    case = Case.of(
        "w", [["cause", ["greater", ["pressure", "a"], ["pressure", "b"]], ["flow", "a", "b"]]], vocabulary
    )
    assert Wording(vocabulary).certain(case) == ["greater pressure cause flow"]
