import json
import random
from datetime import datetime
from itertools import chain, pairwise

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import sortal
from sortal.cases import Case, Constant, Expression, Resource, Vocabulary
from sortal.context import Context
from sortal.described import Word
from sortal.errors import InputError
from sortal.scheme import Scheme


def column(values):
    return [Case(str(n), (Expression(("x", "row", v)),), Vocabulary(), "row") for n, v in enumerate(values)]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=19))
@example([2.0230686513768471e307, 1.7976931348623151e308])
@example([1.0, 1.0000000000000002])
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


@pytest.mark.parametrize("values", [[float(n) for n in range(30)], [Constant(f"A-{n}") for n in range(30)]])
def test_identifiers_are_not_learned_from(values):
    scheme = Scheme.fit(cases := column(values))
    assert scheme.describe(cases[0]).facts == ()
    assert "identifier" in scheme.summary()["x"]


def test_free_text_gives_the_words_that_other_texts_have_too():
    texts = [Constant(f"The {'Red' if n % 2 else 'blue'} gear {chr(97 + n) * 3}") for n in range(24)]
    scheme = Scheme.fit(cases := column(texts))
    assert [(type(word), word) for *_, word in scheme.describe(cases[1]).facts] == [
        (Word, "red"),
        (Word, "gear"),
    ]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("outliers", [[], [1e9], [1e-9]])
def test_numbers_are_cut_at_their_gaps_on_a_fitting_scale(seed, outliers):
    draw = random.Random(seed)
    tiers = [
        [10 ** (power + draw.gauss(0, 0.05)) for _ in range(size)] for power, size in enumerate((500, 40, 6))
    ]
    scheme = Scheme.fit(column([*chain(*tiers), *outliers]))
    steps = dict(zip(scheme.cuts["x"], scheme.steps["x"], strict=True))
    for low, high in pairwise(tiers):
        assert sum(step for cut, step in steps.items() if max(low) < cut <= min(high)) > 0.3


def test_more_gaps_than_the_usual_cuts_all_get_one():
    draw = random.Random(0)
    cuts = Scheme.fit(column([n % 15 * 100 - 700 + draw.gauss(0, 2) for n in range(600)])).cuts["x"]
    assert {(cut + 700) // 100 for cut in cuts if 10 < cut % 100 < 90} == set(range(14))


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


def test_a_context_is_read_from_either_of_its_stored_forms():
    knows = [["ex:knows", 1]]
    spelled = {
        "roles": [[knows, ["ex:a", "ex:b"]]],
        "telling": [],
        "landmarks": {"ex:a": ["ex:b"], "ex:b": []},
    }
    context = Context.from_json(spelled)
    assert context.roles["ex:b"] == {("ex:knows", 1)} and context.landmarks == spelled["landmarks"]
    assert Context.from_json(context.to_json()) == context
