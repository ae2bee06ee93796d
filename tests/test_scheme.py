import json
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal.cases import Case, Constant, Expression, Resource, Vocabulary
from sortal.errors import InputError
from sortal.scheme import Scheme


def column(values):
    return [Case(str(n), (Expression(("x", "row", v)),), Vocabulary(), "row") for n, v in enumerate(values)]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=19))
def test_every_range_is_true_of_its_value_and_some_value_is_on_each_side(values):
    scheme = Scheme.from_json(json.loads(json.dumps(Scheme.fit(cases := column(values)).to_json())))
    assert all(min(values) < cut <= max(values) for cut in scheme.cuts["x"])
    for value, case in zip(values, cases, strict=True):
        for fact in scheme.describe(case).facts:
            side, cut = fact[-1].split()
            assert (value >= float(cut)) == (side == "≥")


@pytest.mark.parametrize(
    "values", [[n * 1.5 for n in range(40)], [datetime(1990 + n, 5, 1) for n in range(40)]]
)
def test_nearer_values_are_more_similar(values):
    cases = list(Scheme.attached(column(values)).values())
    near, middling, far = sortal.similarities([cases[0]] * 3, [cases[7], cases[20], cases[39]])
    assert near > middling > far


@pytest.mark.parametrize(
    "values", [[float(n) for n in range(30)], [Constant(f"note {n}") for n in range(30)]]
)
def test_identifiers_and_free_text_are_not_learned_from(values):
    scheme = Scheme.fit(cases := column(values))
    assert scheme.describe(cases[0]).facts == ()
    assert "identifier" in scheme.summary()["x"]


def test_only_what_several_cases_mention_is_a_constant():
    def thing(name, *others):
        return Case(
            name, tuple(Expression(("has", name, Resource(o))) for o in others), Vocabulary(), name, name
        )

    cases = [thing("a", "red", "wheel1", "b"), thing("b", "red", "wheel2")]
    kinds = {fact[2]: type(fact[2]) for fact in Scheme.fit(cases).describe(cases[0]).facts}
    assert kinds == {"red": Resource, "b": Resource, "wheel1": str}


def test_a_guessed_kind_does_not_depend_on_the_order_of_facts():
    facts = [["not", ["red", "a"]], ["red", "b"]]
    assert {Case.of("c", order).vocabulary["red"].kind for order in (facts, facts[::-1])} == {"attribute"}


def test_a_fact_that_breaks_an_arity_is_refused():
    with pytest.raises(InputError, match="'on' has arity 2, but is given 1 argument"):
        Case.of("c", [["on", "a", "b"], ["on", "a"]])


def test_cases_are_alike_in_having_a_link_that_others_lack(tmp_path):
    links = ["author", "director"] * 4
    things = (f":t{n} a :Thing ; :{link} :p{n % 4} ; :in :city{n // 4} ." for n, link in enumerate(links))
    (tmp_path / "things.ttl").write_text("@prefix : <http://example.org/> ." + "\n".join(things))
    cases = list(sortal.read_cases(tmp_path / "things.ttl", cases_of="Thing").values())
    other_author, a_director = sortal.similarities([cases[0]] * 2, [cases[6], cases[5]])
    assert other_author > a_director == 0


def test_a_link_to_a_value_is_still_that_link():
    homes = [Resource("land"), Resource("land"), Constant("air or land")]
    cases = [
        Case(str(n), (Expression(("habitat", "it", h)),), Vocabulary(), "it", str(n))
        for n, h in enumerate(homes)
    ]
    assert Scheme.fit(cases).optional == frozenset()
