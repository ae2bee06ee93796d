import pytest
from hypothesis import given

from sortal.errors import InputError
from sortal.reasoners.revision.diff import diff
from tests.trees import groups, tree, trees


def test_each_kind_of_change():
    old = tree({"*a": "abcdef", "*b": "ghi", "*c": "jk", "*d": "lmnop", "*e": "qrstu"})
    new = tree({"a": {"*a1": "abcd", "*a2": "ef"}, "*b": "ghijk", "*d": "mnopZ", "*e": "lqrst"})
    new.concepts["d"].label = "Dee"
    new.retired = {"c": ("c", "b")}
    assert [tuple(change) for change in diff(old, new).changes] == [
        ("added", "a1", "", "a"),
        ("added", "a2", "", "a"),
        ("renamed", "Dee", "d", "Dee"),
        ("gone", "c", "", "b"),
        ("split", "a", "", "a1; a2"),
        ("merged", "b", "b; c", ""),
        ("moved", "l", "d", "e"),
        ("case added", "Z", "", "Dee"),
        ("case removed", "u", "e", ""),
    ]


def test_a_concept_under_another_parent():
    old = tree({"p": {"*a": "ab", "*b": "cd", "*c": "e"}, "q": {"*d": "fg", "*e": "hi"}})
    new = tree({"p": {"*a": "ab", "*b": "cd"}, "q": {"*d": "fg", "*e": "hi", "*c": "e"}})
    assert diff(old, new).changes == [("reparented", "c", "p", "q")]


def test_trees_without_a_common_case_are_refused():
    with pytest.raises(InputError, match="no case in common"):
        diff(tree({"*a": "a"}), tree({"*a": "b"}))


@given(trees(), trees(prefix="other-"))
def test_similarity_equals_its_definition(first, second):
    def one_way(these, those):
        sets = [set(names) for id, names in groups(these).items() if id != these.root.id]
        best = [max(len(s & set(t)) / len(s | set(t)) for t in groups(those).values()) for s in sets]
        return sum(b * len(s) for b, s in zip(best, sets, strict=True)) / sum(map(len, sets))

    expected = (one_way(first, second) + one_way(second, first)) / 2
    assert diff(first, second).similarity == pytest.approx(expected)
    assert diff(first, first) == (1.0, 12, [])
