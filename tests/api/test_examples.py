import csv
import random
from collections import Counter

import pytest
from sklearn.metrics import adjusted_rand_score as ari

import sortal
from sortal.errors import InputError
from tests.commands import run


def rows(count, start=0):
    """Two true groupings: the diet, which more columns tell, and the habitat."""
    draw = random.Random(start)
    return [
        {"id": f"r{n}"}
        | {f"diet{c}": f"d{n % 2 if draw.random() < 0.95 else 2}" for c in range(9)}
        | {f"home{c}": f"h{n // 2 % 3 if draw.random() < 0.95 else 3}" for c in range(4)}
        for n in range(start, start + count)
    ]


HOMES = ["Land", "Sea", "Air"]
EXAMPLES = {f"r{n}": HOMES[n // 2 % 3] for n in range(12)}


def categories(hierarchy):
    above = hierarchy.categories()
    return {name: hierarchy.concepts[above[m.concept]].label for name, m in hierarchy.members.items()}


def share_right(hierarchy):
    found = categories(hierarchy)
    return sum(label == HOMES[int(name[1:]) // 2 % 3] for name, label in found.items()) / len(found)


def test_examples_choose_among_true_groupings_and_subkinds_are_still_found(kb):
    kb.ingest(rows(300), id="id")
    assert ari([HOMES[n // 2 % 3] for n in range(300)], list(categories(kb.cluster()).values())) < 0.7
    hierarchy = kb.cluster(examples=EXAMPLES)
    assert share_right(hierarchy) > 0.97
    assert all(len(hierarchy.children()[id]) == 2 for id, c in hierarchy.concepts.items() if c.natural)
    assert EXAMPLES.keys().isdisjoint(doubt.case for doubt in kb.doubts(300))


@pytest.mark.parametrize("more", [6, 200])
def test_examples_are_remembered_through_update(kb, more):
    kb.ingest(rows(300), id="id")
    before = kb.cluster(examples=EXAMPLES)
    kb.ingest(rows(more, 300), id="id")
    after = kb.update()
    assert share_right(after) > 0.97
    assert after.example_labels() == before.example_labels()


def test_a_persons_name_outranks_a_label_and_a_removed_example_is_forgotten(kb, tmp_path):
    kb.ingest(rows(300), id="id")
    kb.cluster(examples=EXAMPLES | {"r288": "Land"})
    kb.rename("Sea", "Water")
    kb.remove("r288")
    assert set(categories(kb.update()).values()) == {"Land", "Water", "Air"}
    kb.prune()
    assert b"r288" not in (tmp_path / "test.kb").read_bytes()


@pytest.mark.parametrize("change", ["move", "remove"])
def test_a_category_keeps_its_label_without_its_only_example(kb, change):
    kb.ingest([{"id": f"r{n}"} | dict.fromkeys(("coat", "home", "diet"), "xyz"[n % 3]) for n in range(60)])
    before = kb.cluster(examples={"r0": "Ex", "r1": "Why", "r2": "Zed"}).example_labels()
    kb.move("r0", "Why") if change == "move" else kb.remove("r0")
    for n in (60, 63):
        kb.ingest([{"id": f"r{n}", "coat": "x", "home": "x", "diet": "x"}])
        after = kb.update()
        assert after.example_labels() == before
        assert [categories(after)[name] for name in ("r3", "r1", "r2")] == ["Ex", "Why", "Zed"]
    assert "Ex" not in categories(kb.cluster()).values()


def test_cases_that_fit_no_example_get_a_category_of_their_own():
    table = [{f"c{c}": "wxyz"[n % 4] if (n + c) % 11 else "?!"[c % 2] for c in range(8)} for n in range(200)]
    model = sortal.NearestMerge().fit(table, examples={0: "W", 4: "W", 1: "X", 5: "X"})
    assert ari([n % 4 for n in range(200)], model.labels_) == 1
    assert [model.categories_[label].label for label in model.labels_[8:10]] == ["W", "X"]


def test_equal_cases_may_have_different_labels():
    model = sortal.NearestMerge().fit([{"a": "x"}] * 4, examples=["one", None, "two", None])
    assert [model.categories_[label].label for label in model.labels_[::2]] == ["one", "two"]


def test_types_complete_a_partly_typed_graph(kb, write):
    def things(numbers, typed):
        lines = (
            f":t{n} a :Thing{f', :{HOMES[n % 3]}' * typed(n)} ; :p{n % 3} :v{n % 7} ; :q{n % 3} {n % 5} ."
            for n in numbers
        )
        return "@prefix : <http://example.org/> .\n" + "\n".join(lines)

    kb.ingest(write("some.ttl", things(range(90), lambda n: n < 30)), cases_of="Thing")
    assert Counter(categories(kb.cluster(examples_from_types=True)).values()) == dict.fromkeys(HOMES, 30)
    kb.ingest(write("more.ttl", things(range(90, 96), lambda n: n % 2)))
    assert Counter(categories(kb.update()).values()) == dict.fromkeys(HOMES, 32)


def test_the_command_reads_a_file_and_names_what_is_wrong(kb, tmp_path, write):
    kb.ingest(rows(60), id="id")
    with (tmp_path / "examples.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("case", "label"), *EXAMPLES.items()])
    assert run(kb, "cluster", "--examples", tmp_path / "examples.csv").exit_code == 0
    assert set(categories(kb.update()).values()) == set(HOMES)
    with pytest.raises(InputError, match=r"bad\.csv.*r600"):
        kb.cluster(examples=write("bad.csv", "case,label\nr600,Land\n"))
    with pytest.raises(InputError, match="no number"):
        kb.cluster(2, examples=EXAMPLES)
    with pytest.raises(InputError, match="no case has a class"):
        kb.cluster(examples_from_types=True)


def test_examples_name_categories_that_were_found_without_them(kb):
    kb.ingest([{"id": f"r{n}"} | dict.fromkeys(("coat", "home", "diet"), "xy"[n % 2]) for n in range(40)])
    before = kb.cluster()
    after = kb.cluster(examples={"r0": "Even", "r1": "Odd"})
    assert after.concepts.keys() == before.concepts.keys()
    assert set(categories(after).values()) == {"Even", "Odd"}


def test_a_file_without_a_header_keeps_its_first_example(kb, write):
    kb.ingest(rows(60), id="id")
    hierarchy = kb.cluster(examples=(path := write("examples.csv", "r0,Land\nr2,Sea\nr4,Air\n")))
    assert set(hierarchy.example_labels().values()) == set(HOMES)
    assert kb.evaluate(path)["scored"] == 3


def test_doubts_reach_every_kind_and_then_the_one_that_no_answer_covers(kb):
    kinds = [kind for kind, count in enumerate((150, 60, 20, 10)) for _ in range(count)]
    draw = random.Random(0)
    cells = [
        {f"c{c}": "wxyz"[k] if draw.random() < 0.9 else draw.choice("wxyz") for c in range(8)} for k in kinds
    ]
    kb.ingest([row | {"id": f"r{n}"} for n, row in enumerate(cells)], id="id")
    kb.cluster()
    assert {kinds[int(doubt.case[1:])] for doubt in kb.doubts(10)} == {0, 1, 2, 3}
    kb.cluster(examples={f"r{n}": "wxyz"[kinds[n]] for n in (0, 1, 2, 150, 151, 230, 231)})
    first = kb.doubts(1)[0]
    assert kinds[int(first.case[1:])] == 2 and first.alternative != first.category


def test_one_example_for_each_label_can_divide_an_unguided_category():
    table = [
        {f"diet{c}": f"d{n % 2}" for c in range(9)} | {f"home{c}": f"h{n // 2 % 2}" for c in range(2)}
        for n in range(400)
    ]
    model = sortal.NearestMerge().fit(table, examples=dict(enumerate("abcd")))
    assert ari([n % 4 for n in range(400)], model.labels_) == 1


def test_no_label_keeps_the_noun_of_forgotten_examples(kb):
    kb.ingest(
        [
            {"id": f"r{n}"}
            | {f"a{c}": f"x{n % 3}" for c in range(30)}
            | {f"b{c}": f"y{n % 6}" for c in range(3)}
            for n in range(120)
        ],
        id="id",
    )
    guided = kb.cluster(examples=dict(zip(("r0", "r1", "r2"), HOMES, strict=True)))
    assert sum("Sea" in concept.label for concept in guided.concepts.values()) == 3
    unguided = kb.cluster(3)
    assert unguided.concepts.keys() == guided.concepts.keys()
    assert not any("Sea" in concept.label for concept in unguided.concepts.values())
