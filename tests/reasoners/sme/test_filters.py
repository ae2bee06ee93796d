import pytest
from hypothesis import given

from sortal import Case, Predicate, Vocabulary, match
from sortal.cases import Constant
from sortal.errors import InputError
from tests.exhaustive import cases, is_one_to_one, pairs_of


@pytest.fixture
def pair():
    vocabulary = Vocabulary()
    sun = [["greater", ["mass", "sun"], ["mass", "earth"]], ["hot", "sun"], ["solid", "earth"]]
    atom = [["greater", ["charge", "core"], ["charge", "shell"]], ["hot", "shell"], ["gas", "shell"]]
    return Case.of("sun", sun, vocabulary), Case.of("atom", atom, vocabulary)


@pytest.mark.parametrize(
    "filters",
    [
        {"excluded": [("sun", "core")]},
        {"excluded": {"mass": "charge"}},
        {"excluded": [("greater", "greater")]},
        {"excluded": [(["mass", "sun"], "(charge  core)")]},
        {"required": {"sun": "shell"}},
        {"required": [(["hot", "sun"], ["hot", "shell"])]},
        {"identical_functions": True},
        {"within_partition": "hot"},
        {"no_cross_partition": ["solid", "gas"]},
    ],
)
def test_each_filter_bars_the_best_mapping_either_way_round(pair, filters):
    base, target = pair
    assert match(base, target).entities == {"earth": "shell", "sun": "core"}
    filtered = match(base, target, **filters)
    assert (filtered.entities, filtered.score) == ({"sun": "shell"}, pytest.approx(0.0045))
    for name in filters.keys() & {"required", "excluded"}:
        pairs = filters[name].items() if isinstance(filters[name], dict) else filters[name]
        filters = {name: [(t, b) for b, t in pairs]}
    assert match(target, base, **filters).entities == {"shell": "sun"}


def test_filters_that_the_best_mapping_obeys_change_nothing(pair):
    filtered = match(*pair, required={"mass": "charge", "sun": "core"}, no_cross_partition=["hot", "gas"])
    assert filtered.statements == match(*pair).statements
    assert filtered.score == pytest.approx(match(*pair).score)


def test_a_required_pair_joins_though_nothing_proposes_it(pair):
    assert match(*pair, required={"earth": "core"}).entities == {"earth": "core", "sun": "shell"}


@given(cases("abcd"), cases("wxyz"))
def test_filters_hold_in_every_mapping(base, target):
    for b, t in list(match(base, target).entities.items())[:1]:
        without, with_it = match(base, target, excluded={b: t}), match(base, target, required={b: t})
        assert all(mapping.entities.get(b) != t for mapping in (without, *without.alternatives))
        assert all(mapping.entities[b] == t for mapping in (with_it, *with_it.alternatives))
        assert is_one_to_one(pairs_of(with_it))


def test_a_ground_statement_can_be_excluded():
    row = Case.of("row", [["colour", Constant("red")], ["size", Constant("big")]])
    assert list(map(str, match(row, row, excluded={"size": "size"}).statements)) == ["(colour red)"]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"required": {"son": "core"}}, "did you mean 'sun'"),
        ({"required": {"sun": "charge"}}, "not both entities"),
        ({"required": [("sun", "core"), ("sun", "shell")]}, "cannot go with"),
        ({"required": {"sun": "core"}, "excluded": {"sun": "core"}}, "cannot go with"),
        ({"required": {"hot": "greater"}}, "cannot go with"),
        ({"required": [(["hot", "sun"], ["gas", "shell"])]}, "cannot go with"),
        ({"excluded": [(["hot", "earth"], ["hot", "shell"])]}, "no statement"),
        ({"required": ("sun", "core")}, "is a pair"),
        ({"within_partition": "hott"}, "did you mean 'hot'"),
    ],
)
def test_bad_filters_are_named(pair, filters, message):
    with pytest.raises(InputError, match=message):
        match(*pair, **filters)


def test_minimal_ascension_is_opt_in_and_fades_with_distance():
    parents = {"pushes": "moves", "pulls": "moves", "tows": "pulls", "moves": "moves", "likes": "feels"}
    vocabulary = Vocabulary(Predicate(name, arity=2, parents=(parent,)) for name, parent in parents.items())
    push, pull, tow, like = (
        Case.of(p, [[p, "a", "b"]], vocabulary) for p in ("pushes", "pulls", "tows", "likes")
    )
    assert match(push, pull).score == 0
    scores = [match(push, other, minimal_ascension=True).score / 0.0085 for other in (push, pull, tow, like)]
    assert scores == pytest.approx([1, 0.8, 0.64, 0])


def test_minimal_ascension_revives_the_statement_above():
    vocabulary = Vocabulary(Predicate(name, arity=2, parents=("moves",)) for name in ("pushes", "pulls"))
    base, target = (Case.of(p, [["not", [p, "a", "b"]]], vocabulary) for p in ("pushes", "pulls"))
    best = match(base, target, minimal_ascension=True)
    assert best.predicates == {"pushes": "pulls"}
    assert best.score == pytest.approx(0.0005 * (137 + 0.8 * 17))
