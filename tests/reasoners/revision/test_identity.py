from hypothesis import given

from sortal.hierarchy import Evidence
from sortal.reasoners.revision.identity import carry_over
from tests.trees import assert_sound, groups, tree, trees


def test_a_concept_keeps_its_id_as_cases_come_and_go():
    old = tree({"*birds": "abcd", "*fish": "efgh"})
    new = carry_over(tree({"*x": "efghdVWXYZ", "*y": "ab", "*z": "RS"}, "new-"), old)
    assert groups(new, natural=True) == {"fish": "VWXYZdefgh", "birds": "ab", "new-z": "RS"}
    assert new.root.id == "top" and not new.retired


def test_a_concept_that_goes_has_a_successor_which_is_kept_current():
    first = tree({"*a": "abcd", "*b": "ef", "*c": "ghijklmnopqrs", "*d": "tuvw"})
    second = carry_over(tree({"*x": "abcdef", "*y": "ghijklmnopqrs", "*z": "tuvw"}), first)
    assert second.retired == {"b": ("b", "a")}
    third = carry_over(tree({"*x": "abcdefghijklmnopqrs", "*z": "tuvw"}), second)
    assert third.retired == {"a": ("x", "c"), "b": ("b", "c")}


def test_a_retired_id_is_not_used_again():
    second = carry_over(tree({"*a": "abcdef", "*c": "ghij"}), tree({"*a": "abcd", "*b": "ef", "*c": "ghij"}))
    third = carry_over(tree({"*a": "abcdef", "*c": "ghi", "*b": "j"}), second)
    assert "b" in third.retired and "b" not in third.concepts and len(third.concepts) == 4


def test_a_category_follows_on_from_a_category_rather_than_from_a_close_neighbour():
    old = tree({"*big": "abcdefghij", "*other": "xyz"})
    new = carry_over(tree({"above": {"*most": "abcdefghi", "*rest": "j"}, "*other": "xyz"}), old)
    assert groups(new, natural=True)["big"] == "abcdefghi"


def test_a_label_stays_only_while_it_fits():
    def labelled(label, hair):
        hierarchy = tree({"*a": "abc", "*b": "def"})
        hierarchy.concepts["a"].label = label
        hierarchy.concepts["a"].distinguishing = (Evidence("hair", hair, 0.0), Evidence("milk", 0.96, 0.0))
        hierarchy.concepts["a"].grounds = tuple(
            e for e in hierarchy.concepts["a"].distinguishing if e.text == label
        )
        return hierarchy

    assert carry_over(labelled("milk", 0.95), labelled("hair", 0.97)).concepts["a"].label == "hair"
    assert carry_over(labelled("milk", 0.6), labelled("hair", 0.97)).concepts["a"].label == "milk"


@given(trees(), trees("cdefghijklmn"))
def test_every_old_concept_lives_on_with_most_of_its_members_or_is_retired(old, learned):
    new = carry_over(learned, old)
    assert_sound(new)
    assert sorted(groups(new).values()) == sorted(groups(learned).values())
    shared = old.members.keys() & new.members.keys()
    for id in old.concepts.keys() - new.retired.keys():
        before, after = (shared & set(h.extension(id)) for h in (old, new))
        assert 2 * len(before & after) > len(before | after) or not before | after
