from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sortal.reasoners.explanation import absorbing, census
from sortal.reasoners.explanation.evidence import annotate
from sortal.reasoners.explanation.observing import Observer
from tests.reasoners.explanation.test_evidence import rows
from tests.trees import tree, trees

NAMES = "abcdefghijkl"
ROW = st.dictionaries(st.sampled_from("pqr"), st.sampled_from(["red", "green", "yes", 1, 5]))
TABLES = st.lists(ROW, min_size=len(NAMES), max_size=len(NAMES))


def absorbed(hierarchy, cases, added):
    members = hierarchy.members
    hierarchy.members = {name: member for name, member in members.items() if name not in added}
    annotate(hierarchy, cases)
    hierarchy.members = members
    return absorbing.absorb(hierarchy, cases, added)


@given(trees(NAMES), TABLES, st.sets(st.sampled_from(NAMES), min_size=1, max_size=3))
def test_the_figures_are_those_of_all_the_members(hierarchy, table, added):
    cases = rows(dict(zip(NAMES, table, strict=True)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(absorbing, "MOST_NEW", 1)
        if not absorbed(hierarchy, cases, added):
            return
    said = {name: Observer(case.vocabulary).statements_of(case) for name, case in cases.items()}
    for id, concept in hierarchy.concepts.items():
        inside = set(hierarchy.extension(id))
        beside = set(hierarchy.extension(concept.parent or id)) - inside
        for item in (*concept.defining, *concept.distinguishing):
            having = {name for name in NAMES if item.statement in said[name]}
            shares = len(having & inside) / len(inside), len(having & beside) / (len(beside) or 1)
            assert item[1:] == pytest.approx(shares, abs=1e-4)
        best, fitting = concept.definitions[0], set(NAMES)
        for operator, statement in best.conditions:
            having = {name for name in NAMES if statement in said[name]}
            fitting = {"and": fitting & having, "or": fitting | having, "and not": fitting - having}[operator]
        right = len(fitting & inside)
        assert best[1:] == pytest.approx((right / len(fitting), right / len(inside)))


@pytest.mark.parametrize(
    ("added", "colour", "done"), [(1, "red", True), (1, "blue", False), (3, "red", False)]
)
def test_many_new_members_or_one_that_makes_a_label_untrue_need_a_new_census(added, colour, done):
    few, many = [f"r{n}" for n in range(5)], [f"g{n}" for n in range(35)]
    table = {name: {"colour": "red"} for name in few} | {name: {"colour": "green"} for name in many}
    cases = rows(table | {"r0": {"colour": colour}})
    assert absorbed(tree({"*x": few, "*y": many}), cases, few[:added]) == done


@given(trees(NAMES), TABLES)
def test_few_rows_and_many_are_counted_alike(hierarchy, table):
    cases, other = rows(dict(zip(NAMES, table, strict=True))), deepcopy(hierarchy)
    annotate(hierarchy, cases)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(census, "_FEW_ROWS", 0)
        annotate(other, cases)
    assert other.concepts == hierarchy.concepts
