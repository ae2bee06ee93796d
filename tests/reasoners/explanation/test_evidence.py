import csv
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal.cases import Case, Constant, Expression, Generalization, Vocabulary
from sortal.hierarchy import Concept, Evidence, Hierarchy, Member, Outlier
from sortal.reasoners.explanation import census
from sortal.reasoners.explanation.evidence import annotate
from sortal.scheme import described
from tests.trees import tree, trees


def rows(table):
    """Described cases from {name: {column: value}}; a value of None makes the column a type."""

    def fact(column, value):
        cell = () if value is None else (Constant(value) if isinstance(value, str) else float(value),)
        return Expression((column, "this", *cell))

    vocabulary = Vocabulary()
    cases = [
        Case(name, tuple(fact(*cell) for cell in row.items()), vocabulary, "this")
        for name, row in table.items()
    ]
    return {case.name: case for case in described(cases)}


def grouped(labels):
    sizes = Counter(labels.values())
    concepts = {id: Concept(id, "top", size, 0.5, True) for id, size in sorted(sizes.items())}
    members = {name: Member(id, 0.5) for name, id in labels.items()}
    return Hierarchy("nearest-merge", {"top": Concept("top", None, len(labels), 0.5), **concepts}, members)


def labels(hierarchy, cases):
    annotate(hierarchy, cases)
    return {id: concept.label for id, concept in hierarchy.concepts.items()}


def test_the_zoos_classes(data):
    with (data / "clustering/zoo/labels.csv").open() as file:
        hierarchy = grouped({row["case"]: row["label"] for row in csv.DictReader(file)})
    cases = {
        case.name: case for case in described(sortal.read_cases(data / "clustering/zoo/data.csv", id="id"))
    }
    named = labels(hierarchy, cases)
    assert [named[id].split(", ")[0] for id in ("mammal", "bird", "fish")] == ["milk", "feathers", "fins"]
    mammal = hierarchy.concepts["mammal"]
    assert mammal.distinguishing[:2] == (Evidence("milk", 1.0, 0.0), Evidence("hair", 0.9512, 0.0667))
    assert mammal.exceptions[0] == Outlier("platypus", ("no eggs", "toothed"))


def test_structure_names_what_predicate_counts_cannot():
    def tower(name, top, bottom):
        return Case.of(name, [[top, name + "1"], [bottom, name + "2"], ["on", name + "1", name + "2"]])

    cases = {n: tower(n, "cube", "beam") for n in "ab"} | {n: tower(n, "beam", "cube") for n in "cd"}
    assert labels(tree({"*x": "ab", "*y": "cd"}), cases) == {
        "top": "all cases",
        "x": "cube on beam",
        "y": "beam on cube",
    }


def test_links_name_entities_that_have_no_attributes():
    chain, fork = [["feeds", "x", "y"], ["drains", "y", "z"]], [["feeds", "x", "y"], ["drains", "x", "z"]]
    named = labels(tree({"*x": "a", "*y": "b"}), {"a": Case.of("a", chain), "b": Case.of("b", fork)})
    assert (named["x"], named["y"]) == ("feeds then drains", "one thing drains and feeds")


def test_existing_types_and_labels_name_concepts_at_their_own_level():
    dog, cat = {"Mammal": None, "type": "dog", "barks": "yes"}, {"Mammal": None, "type": "cat", "barks": "no"}
    cases = rows({"a": dog, "b": dog, "c": cat, "d": cat, "e": {"Bird": None}, "f": {"Fish": None}})
    hierarchy = tree({"m": {"*x": "ab", "*y": "cd"}, "o": {"*p": "e", "*q": "f"}})
    assert list(labels(hierarchy, cases).values())[1:] == [
        "Mammal",
        "dog",
        "cat",
        "Bird or Fish",
        "Bird",
        "Fish",
    ]


def test_one_telling_range_stands_for_the_nested_ones():
    hierarchy = tree({"*light": "abc", "*heavy": "def"})
    named = labels(
        hierarchy, rows({n: {"kg": kg} for n, kg in zip("abcdef", (1, 2, 3, 30, 40, 50), strict=True)})
    )
    assert (named["light"], named["heavy"]) == ("kg < 20", "kg ≥ 20")
    assert hierarchy.concepts["heavy"].distinguishing == (Evidence("kg ≥ 20", 1.0, 0.0),)


def test_a_missing_value_is_unknown_rather_than_false():
    named = labels(
        tree({"*x": "ab", "*y": "cd"}), rows({"a": {"hail": "yes"}, "b": {"hail": "no"}, "c": {}, "d": {}})
    )
    assert named["y"] == "hail unknown"


def test_a_large_set_is_sampled_and_its_generalizations_give_exact_figures(monkeypatch):
    monkeypatch.setattr(census, "MOST_READ", 50)
    cases = rows({f"r{i}": {"colour": "red" if i < 499 else "blue"} for i in range(1000)})
    hierarchy = grouped({f"r{i}": "x" if i < 500 else "y" for i in range(1000)})
    hierarchy.concepts["x"].generalization = Generalization(
        "x", cases["r0"].facts, Vocabulary(), "this", counts=(499,), size=500
    )
    read = set()

    class Watched(dict):
        def __getitem__(self, name):
            read.add(name)
            return super().__getitem__(name)

    annotate(hierarchy, Watched(cases))
    assert len(read) <= 51
    assert hierarchy.concepts["x"].defining[0][:2] == ("colour red", 0.998)


def test_a_large_set_may_have_a_link_that_only_some_cases_have(tmp_path, monkeypatch):
    monkeypatch.setattr(census, "MOST_READ", 20)
    lines = [f"<urn:x:a{i}> a <urn:x:Part> ; <urn:x:owner> <urn:x:acme> ." for i in range(60)]
    lines += [f'<urn:x:b{i}> a <urn:x:Part> ; <urn:x:colour> "red" .' for i in range(60)]
    (tmp_path / "parts.ttl").write_text("\n".join(lines))
    with sortal.KnowledgeBase(tmp_path / "parts.kb") as kb:
        kb.ingest(tmp_path / "parts.ttl", cases_of="urn:x:Part")
        kb.cluster(k=2)
        assert kb.explain("urn:x:a0").because[0].text.startswith("owner")


ROW = st.dictionaries(st.sampled_from("pqr"), st.sampled_from(["red", "green", "yes"]))


@given(trees("abcdefgh"), st.lists(ROW, min_size=8, max_size=8))
def test_labels_are_unique_and_figures_are_true_in_any_order(hierarchy, table):
    table = dict(zip("abcdefgh", table, strict=True))
    named = labels(hierarchy, rows(table))
    assert len({label.casefold() for label in named.values()} - {""}) == len(named)
    for id, concept in hierarchy.concepts.items():
        inside = set(hierarchy.extension(id))
        for text, probability, elsewhere in concept.distinguishing:
            column, _, value = text.partition(" ")
            having = {
                n
                for n, row in table.items()
                if column in row and value in ("known", row[column].replace("yes", ""))
            }
            siblings = set(hierarchy.extension(concept.parent)) - inside
            assert probability == pytest.approx(len(having & inside) / len(inside), abs=1e-4)
            assert elsewhere == pytest.approx(len(having & siblings) / len(siblings), abs=1e-4)

    def shuffled(mapping):
        return dict(random.Random(0).sample(list(mapping.items()), len(mapping)))

    hierarchy.members = shuffled(hierarchy.members)
    assert labels(hierarchy, rows({name: shuffled(row) for name, row in shuffled(table).items()})) == named


def flags(**table):
    """Rows of yes/no columns, from the columns that are yes in each."""
    columns = set(" ".join(table.values()).split())
    return rows({n: {c: "yes" if c in row.split() else "no" for c in columns} for n, row in table.items()})


def test_a_label_does_not_contradict_one_above_it():
    tame = dict.fromkeys("abcdefgh", "milk") | dict.fromkeys("ij", "milk predator")
    cases = flags(**tame, **dict.fromkeys("klmnopqrst", "milk predator"))
    named = labels(tree({"*x": {"most": "abcdefgh", "odd": "ij"}, "*y": "klmnopqrst"}), cases)
    assert (named["x"], named["odd"]) == ("no predator", "other, no predator")


def test_below_a_category_a_label_says_what_is_new_and_whose_part_it_is_only_if_it_must():
    cases = flags(a="milk swims", b="milk digs", c="eggs swims", d="eggs flies")
    named = labels(tree({"*x": {"p": "a", "q": "b"}, "*y": {"r": "c", "s": "d"}}), cases)
    assert [named[id] for id in "pqrs"] == ["milk, swims", "digs", "eggs, swims", "flies"]


def test_two_values_of_a_property_name_it_once():
    colours = ["red", "red", "dark blue", "dark blue", "green", "green", "grey", "grey", "pink", "pink"]
    cases = rows({name: {"colour": colour} for name, colour in zip("abcdefghij", colours, strict=True)})
    assert labels(tree({"*x": "abcd", "*y": "efghij"}), cases)["x"] == "colour red or dark blue"


def test_a_range_that_most_cases_are_in_defines_nothing_and_makes_no_exception():
    hierarchy = tree({"*x": "abcd", "*y": "efgh"})
    table = {n: {"colour": "red" if n < "e" else "blue", "kg": 9 if n in "ae" else 1} for n in "abcdefgh"}
    annotate(hierarchy, rows(table))
    assert hierarchy.concepts["x"].defining == (Evidence("colour red", 1.0, 0.0),)
    assert hierarchy.concepts["x"].exceptions == ()
