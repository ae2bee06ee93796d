import random
from collections import UserDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sortal
from sortal.reasoners.nearest_merge import learn, update
from tests.trees import assert_sound, partition


class Watched(UserDict):
    def __init__(self, cases):
        super().__init__(cases)
        self.read = set()

    def __getitem__(self, name):
        self.read.add(name)
        return self.data[name]


def rows(counts, seed=0):
    """Rows named after their kind, which decides seven in eight of their cells."""
    draw = random.Random(seed)
    cells = [
        {"id": f"{kind}{n}"}
        | {f"c{c}": kind if draw.random() < 7 / 8 else draw.choice("xyz") for c in range(10)}
        for kind, count in counts.items()
        for n in range(count)
    ]
    return sortal.read_cases(cells, id="id")


def kinds(hierarchy):
    return sorted("".join(sorted({name[0] for name in names})) for names in partition(hierarchy))


def after(hierarchy, cases, changed=()):
    old, new = hierarchy.members.keys(), cases.keys()
    result = update(hierarchy, cases, (sorted(new - old), changed, sorted(old - new)))
    assert_sound(result)
    assert result.members.keys() == new
    return result


def test_a_few_new_cases_leave_the_tree_as_it_is_and_few_old_ones_are_read():
    cases = rows(dict.fromkeys("abc", 2000))
    before = learn({name: case for name, case in cases.items() if name not in ("a0", "b0")}, n_clusters=3)
    result = after(before, watched := Watched(cases))
    assert result.concepts.keys() == before.concepts.keys()
    assert kinds(result) == ["a", "b", "c"]
    assert result.root.generalization.size == len(cases)
    assert len(watched.read) < len(cases) / 2


def test_a_new_kind_gets_a_category_and_the_others_stay():
    cases = rows(dict.fromkeys("abcdef", 60) | {"g": 30})
    before = learn({name: case for name, case in cases.items() if name[0] != "g"})
    result = after(before, cases)
    assert kinds(result) == list("abcdefg")
    assert sum(c.natural and id in before.concepts for id, c in result.concepts.items()) >= 3


def test_a_kind_that_is_removed_takes_its_category_with_it():
    cases = rows(dict.fromkeys("abcd", 40))
    result = after(learn(cases), {name: case for name, case in cases.items() if name[0] != "d"})
    assert kinds(result) == ["a", "b", "c"]
    assert not any("d" in fact for fact in result.root.generalization.facts)


def test_a_changed_case_moves():
    cases = rows(dict.fromkeys("abc", 40))
    before = learn(cases)
    result = after(before, cases | {"a0": cases["b0"]}, ["a0"])
    categories = result.categories()
    assert categories[result.members["a0"].concept] == categories[result.members["b0"].concept]


@pytest.mark.parametrize("k", [None, 4])
@settings(max_examples=15)
@given(st.lists(st.sets(st.integers(0, 79), max_size=12), max_size=4))
def test_counts_stay_true_as_cases_come_and_go(k, toggles):
    cases = rows(dict.fromkeys("abcd", 20))
    names, present = list(cases), set(range(70))
    hierarchy = learn([cases[names[n]] for n in present], n_clusters=k)
    for toggled in toggles:
        present ^= toggled
        hierarchy = after(hierarchy, {names[n]: cases[names[n]] for n in sorted(present)})
    assert len(partition(hierarchy)) == (k or len(partition(hierarchy)))
    for id, concept in hierarchy.concepts.items():
        members = [cases[name] for name in hierarchy.extension(id)]
        assert concept.generalization.size == len(members)
        for fact, count in concept.generalization.counted():
            held = sum(fact in case.facts for case in members)
            # What was too rare to store in a subordinate is all that can be missed.
            assert held - 0.04 * len(members) <= count <= held
