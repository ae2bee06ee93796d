import pytest

from sortal.cases import Case, Constant, Expression, Predicate, Resource, Vocabulary
from sortal.described import Range
from sortal.reasoners.explanation.observing import Observer
from sortal.reasoners.explanation.qualifiers import noun_phrase, qualifier
from sortal.statements import Statement, Step
from sortal.wording import Wording, tightest

EX = "http://example.org/"


def said(*facts, labels=None):
    case = Case("c", tuple(map(Expression, facts)), Vocabulary(labels=labels), "this")
    return set(map(Wording(case.vocabulary).statement, Observer(case.vocabulary).statements_of(case)))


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
    assert text in said(fact)


def test_a_neighbour_is_worded_by_the_way_there():
    facts = (
        ("publication", "this", "p"),
        ("isAbout", "p", Resource(EX + "t1")),
        ("year", "p", Range("< 2005")),
    )
    assert said(*facts, labels={EX + "t1": "Logic"}) > {
        "has publication",
        "publication is about Logic",
        "publication with year < 2005",
    }


def test_only_the_tightest_ranges_are_kept():
    def kept(*bounds):
        return {fact[-1] for fact in tightest(Expression(("x", "this", Range(bound))) for bound in bounds)}

    assert kept("≥ -5", "≥ 9", "≥ 10", "< 100", "< 20") == {"< 20", "≥ 10"}
    assert kept("≥ 2020-12-31", "≥ 2021-01-01 06:00:00", "≥ 2021-01-01") == {"≥ 2021-01-01 06:00:00"}


def test_nested_facts_read_as_sentences():
    vocabulary = Vocabulary([Predicate("pressure", "function", 1), Predicate("flow", "relation", 2)])
    fact = ["cause", ["greater", ["pressure", "a"], ["pressure", "b"]], ["flow", "a", "b"]]
    statements = Observer(vocabulary).statements_of(Case.of("w", [fact], vocabulary))
    assert set(map(Wording(vocabulary).statement, statements)) == {
        "greater pressure causes a flow",
        "being greater causes a flow",
    }


@pytest.mark.parametrize(
    ("path", "form", "end", "least", "label"),
    [
        (["hasThread"], "some", "", 1, "Part with a thread"),
        (["hasChild"], "some", "", 3, "Part with 3+ children"),
        (["has"], "class", "Thread", 1, "Part with a thread"),
        (["madeOf"], "resource", EX + "Steel", 1, "Part made of Steel"),
        (["wroteAbout"], "resource", EX + "Logic", 1, "Part that wrote about Logic"),
        (["owner", "livesIn"], "resource", EX + "Rome", 1, "Part with an owner that lives in Rome"),
        (["^engine"], "class", "Car", 1, "Part that is an engine of a car"),
        ([], "class", "HasThread", 1, "Part with thread"),
        (["hasAtom"], "class", "H", 5, "Part with 5+ H atoms"),
        (["^located"], "resource", EX + "Rome", 1, "Part where Rome is located"),
        (["toothed"], "value", "yes", 1, "Toothed part"),
        (["fins"], "value", "no", 1, "Part without fins"),
        (["grams"], "range", "≥ 100", 1, "Part with grams ≥ 100"),
    ],
)
def test_a_statement_qualifies_a_noun(path, form, end, least, label):
    steps = tuple(Step(name.lstrip("^"), name[0] != "^") for name in path)
    assert (
        noun_phrase("part", [qualifier(Wording(Vocabulary()), Statement(steps, form, end, least))]) == label
    )
