import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sortal.errors import InputError
from sortal.hierarchy import Decision
from sortal.reasoners.revision import review
from sortal.reasoners.revision.reapplying import reapply
from tests.trees import assert_sound, groups, tree, trees


@pytest.fixture
def animals():
    return tree(
        {"warm": {"*mammals": {"cats": "abc", "dogs": "de"}, "*birds": "fgh"}, "*fish": "ijk", "*eels": "l"}
    )


def rebuilt(learned, previous, *decisions):
    return reapply(learned, previous, decisions, None, lambda edited: edited)


def test_merge_retires_the_others(animals):
    merged, _ = review.merge(animals, ["fish", "eels"])
    assert groups(merged, natural=True) == {"mammals": "abcde", "birds": "fgh", "fish": "ijkl"}
    assert merged.retired == {"eels": ("eels", "fish")}


def test_a_parent_with_one_subordinate_left_goes_too(animals):
    merged, _ = review.merge(animals, ["fish", "birds"])
    assert merged.concepts["mammals"].parent == "top"
    assert merged.retired == {"birds": ("birds", "fish"), "warm": ("warm", "top")}


def test_split_makes_the_parts_natural(animals):
    divided, decision = review.split(animals, "mammals", [set("abc"), set("de")])
    assert decision.concepts == ["cats", "dogs"]
    assert set(groups(divided, natural=True)) == {"cats", "dogs", "birds", "fish", "eels"}


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda h: review.merge(h, ["fish", "fish"]), "two different concepts"),
        (lambda h: review.merge(h, ["warm", "cats"]), "'cats' is already part of 'warm'"),
        (lambda h: review.move_cases(h, ["l"], "warm"), "such as 'mammals' or 'birds'"),
        (lambda h: review.move_concept(h, "warm", "cats"), "cannot go under itself"),
        (lambda h: review.parts(h, "fish", {"a"}), "no member of 'fish' called 'a'"),
        (lambda h: review.parts(h, "eels", {"l"}), "all the members"),
        (lambda h: review.rename(h, {"fish": "Birds"}), "has to be unique"),
        (lambda h: review.rename(h, {"fish": " "}), "printable characters"),
        (lambda h: review.rename(h, {"fish": "a\x00b"}), "printable characters"),
    ],
)
def test_refusals(animals, act, message):
    with pytest.raises(InputError, match=message):
        act(animals)


def test_a_merge_takes_in_the_new_cases_of_both_concepts(animals):
    merged, decision = review.merge(animals, ["birds", "fish"])
    learned = tree({"*m": "abcde", "*b": "fghX", "*f": "ijkY", "*e": "lZ"})
    result = rebuilt(learned, merged, decision)
    assert groups(result) == {"top": "XYZabcdefghijkl", "mammals": "abcde", "birds": "XYfghijk", "eels": "Zl"}


def test_a_name_waits_for_its_concept_to_come_back(animals):
    decisions = review.rename(animals, {"birds": "Aves"})
    review.apply_names(animals, decisions)
    coarse = rebuilt(tree({"*x": "abcdefgh", "*y": "ijkl"}), animals, *decisions)
    assert "Aves" not in [concept.label for concept in coarse.concepts.values()]
    fine = rebuilt(tree({"*p": "abcde", "*q": "fgh", "*r": "ijkl"}), coarse, *decisions)
    assert fine.concepts[fine.members["f"].concept].label == "Aves"


def test_a_learned_label_gives_way_to_a_persons(animals):
    decisions = review.rename(animals, {"birds": "x"})
    review.apply_names(animals, decisions)
    result = rebuilt(tree({"*x": "abcde", "*y": "fgh", "*z": "ijkl"}), animals, *decisions)
    assert (result.concepts["birds"].label, result.concepts["mammals"].label) == ("x", "x (2)")


def decide(data, hierarchy):
    """Any decision, with the concepts that it is about."""
    ids, names = st.sampled_from(list(hierarchy.concepts)), st.sampled_from(sorted(hierarchy.members))
    action, id = data.draw(st.sampled_from(["merge", "split", "case", "concept"])), data.draw(ids)
    try:
        if action == "merge":
            after, decision = review.merge(hierarchy, [id, data.draw(ids)])
        elif action == "split":
            part = data.draw(st.sets(st.sampled_from(hierarchy.extension(id)), min_size=1, max_size=3))
            after, decision = review.split(hierarchy, id, review.parts(hierarchy, id, part))
        elif action == "case":
            after, decision = review.move_cases(hierarchy, [data.draw(names)], id)
        else:
            after, decision = review.move_concept(hierarchy, id, data.draw(ids))
    except InputError:
        assume(False)
    return after, Decision(**json.loads(json.dumps(vars(decision))))


@given(trees(), st.data())
def test_undo_restores_the_tree(before, data):
    after, decision = decide(data, before)
    assert_sound(after)
    restored = review.undo(after, decision)
    assert_sound(restored)
    assert (groups(restored), groups(restored, natural=True)) == (
        groups(before),
        groups(before, natural=True),
    )


@given(trees(), trees("bcdefghijklXYZ", "new-"), st.data())
def test_decisions_outlive_any_rebuild_and_can_then_be_undone(hierarchy, learned, data):
    decisions = []
    for _ in range(data.draw(st.integers(1, 2))):
        hierarchy, decision = decide(data, hierarchy)
        decisions.append(decision)
    result = rebuilt(learned, hierarchy, *decisions)
    assert_sound(result)
    shared = hierarchy.members.keys() & learned.members.keys()
    for id in (id for d in decisions if not d.cases for id in d.concepts if id in hierarchy.concepts):
        members = shared & set(hierarchy.extension(id))
        if members and members != shared:
            assert members in [shared & set(result.extension(other)) for other in result.concepts]
    moved = {name for decision in decisions for name in decision.cases}
    for name in shared & set(decisions[-1].cases):
        companions = shared & set(hierarchy.extension(decisions[-1].concepts[0])) - moved
        category = result.categories()[result.members[name].concept]
        assert not companions or companions & set(result.extension(category))
    for decision in data.draw(st.permutations(decisions)):
        assert_sound(result := review.undo(result, decision))


@given(trees(), st.data())
def test_a_tree_that_has_the_decisions_in_force_is_left_alone(hierarchy, data):
    decisions = []
    for _ in range(2):
        hierarchy, decision = decide(data, hierarchy)
        decisions.append(decision)
    # Merging everything leaves a second concept of all the cases, which the top then stands for.
    assume(len(set(groups(hierarchy).values())) == len(hierarchy.concepts))
    result = rebuilt(hierarchy, hierarchy, *decisions)
    assert (groups(result), groups(result, natural=True)) == (
        groups(hierarchy),
        groups(hierarchy, natural=True),
    )
