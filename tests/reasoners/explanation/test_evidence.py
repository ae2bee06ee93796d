import csv
import random
from collections import Counter

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import sortal
from sortal.cases import Case, Constant, Expression, Vocabulary
from sortal.hierarchy import Concept, Evidence, Hierarchy, Member, Outlier
from sortal.reasoners.explanation import observing
from sortal.reasoners.explanation.evidence import annotate
from sortal.scheme import described
from tests.stored import add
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
    assert [named[id] for id in ("mammal", "bird")] == ["Thing with milk", "Thing with feathers"]
    mammal = hierarchy.concepts["mammal"]
    assert mammal.distinguishing[:2] == (Evidence("milk", 1.0, 0.0), Evidence("hair", 0.9512, 0.0667))
    assert mammal.exceptions[0] == Outlier("platypus", ("toothed", "no eggs"))


def test_structure_names_what_predicate_counts_cannot():
    def tower(name, top, bottom):
        return Case.of(name, [[top, name + "1"], [bottom, name + "2"], ["on", name + "1", name + "2"]])

    cases = {n: tower(n, "cube", "beam") for n in "ab"} | {n: tower(n, "beam", "cube") for n in "cd"}
    assert labels(tree({"*x": "ab", "*y": "cd"}), cases) == {
        "top": "all cases",
        "x": "Case with a cube on a beam",
        "y": "Case with a beam on a cube",
    }


def test_links_name_entities_that_have_no_attributes():
    chain, fork = [["feeds", "x", "y"], ["drains", "y", "z"]], [["feeds", "x", "y"], ["drains", "x", "z"]]
    named = labels(tree({"*x": "a", "*y": "b"}), {"a": Case.of("a", chain), "b": Case.of("b", fork)})
    assert named["x"] == "Case in which something feeds what drains"
    assert named["y"] == "Case in which one thing drains and feeds"


def test_existing_types_and_labels_name_concepts_at_their_own_level():
    dog, cat = {"Mammal": None, "type": "dog", "barks": "yes"}, {"Mammal": None, "type": "cat", "barks": "no"}
    cases = rows({"a": dog, "b": dog, "c": cat, "d": cat, "e": {"Bird": None}, "f": {"Fish": None}})
    hierarchy = tree({"m": {"*x": "ab", "*y": "cd"}, "o": {"*p": "e", "*q": "f"}})
    assert list(labels(hierarchy, cases).values())[1:] == [
        "Mammal",
        "Dog",
        "Cat",
        "Bird or fish",
        "Bird",
        "Fish",
    ]


def test_one_telling_range_stands_for_the_nested_ones():
    hierarchy = tree({"*light": "abc", "*heavy": "def"})
    named = labels(
        hierarchy, rows({n: {"kg": kg} for n, kg in zip("abcdef", (1, 2, 3, 30, 40, 50), strict=True)})
    )
    assert (named["light"], named["heavy"]) == ("Thing with kg < 20", "Thing with kg ≥ 20")
    assert hierarchy.concepts["heavy"].distinguishing == (Evidence("kg ≥ 20", 1.0, 0.0),)


def test_a_remainder_is_named_by_what_it_holds():
    plain, owned = {"colour": "red"}, {"colour": "red", "owner": "acme"}
    named = labels(tree({"*x": "ab", "*y": "cd"}), rows({"a": owned, "b": owned, "c": plain, "d": plain}))
    assert (named["x"], named["y"]) == ("Thing with owner acme", "Thing with only a colour")


def test_a_known_flag_is_not_said_to_be_true():
    table = {"a": {"hail": "yes"}, "b": {"hail": "no"}, "c": {}, "d": {}}
    assert labels(tree({"*x": "ab", "*y": "cd"}), rows(table))["x"] != "Thing with a hail"


def test_figures_are_exact_in_a_large_set_with_a_link_that_only_some_cases_have(kb, write):
    lines = [f"<urn:x:a{i}> a <urn:x:Part> ; <urn:x:owner> <urn:x:acme> ." for i in range(2001)]
    lines += [
        f'<urn:x:b{i}> a <urn:x:Part> ; <urn:x:colour> "{"red" if i else "blue"}" .' for i in range(500)
    ]
    kb.ingest(write("parts.ttl", "\n".join(lines)), cases_of="urn:x:Part")
    kb.cluster(k=2)
    assert kb.explain("urn:x:a0").path[1].startswith("Part with")
    assert ("colour red", 0.998, 0.0) in kb.explain(kb.explain("urn:x:b1").category).defining


def graph(text, kind="Entity"):
    """Described cases from Turtle, by their local names."""
    prefixes = f"@prefix : <http://e.org/> . @prefix rdfs: <{rdflib.RDFS}> . "
    cases = sortal.read_cases(rdflib.Graph().parse(data=prefixes + text), cases_of=f"http://e.org/{kind}")
    return {case.name.rpartition("/")[2]: case for case in described(cases)}


def test_what_is_someones_starship_is_a_starship_but_not_every_person_is_a_pilot():
    ships = "".join(f':{n} a :Entity ; :hull "steel" .' for n in "abcdefgh")
    people = "".join(f':{n} a :Entity ; :hair "dark" .' for n in "stuvwxyz")
    links = "".join(
        f":{p} :starship :{s} . :{t} :pilot :{p} ." for p, s, t in zip("stu", "abc", "cde", strict=True)
    )
    named = labels(tree({"*x": "abcdefgh", "*y": "stuvwxyz"}), graph(ships + people + links))
    assert (named["x"], named["y"]) == ("Starship", "Thing with hair dark")


def test_a_domain_or_a_word_in_the_members_names_is_a_noun():
    text = ":wheels rdfs:domain :Vehicle ." + "".join(f':{n} a :Entity ; :wheels "some" .' for n in "abc")
    text += "".join(f":redOak{n} a :Entity ." for n in range(3))
    cases = graph(text)
    named = labels(tree({"*x": "abc", "*y": [f"redOak{n}" for n in range(3)]}), cases)
    assert (named["x"], named["y"]) == ("Vehicle", "Red oak")


def test_a_classs_name_is_borrowed_only_if_every_member_is_in_it():
    text = "".join(f':{n} a :Entity, :Dog ; :sound "woof" .' for n in "abcdefghijklmnopqrs")
    cases = graph(text + ':t a :Entity, :Cat ; :sound "woof" . :y a :Entity, :Cat . :z a :Entity, :Cat .')
    named = labels(tree({"*x": "abcdefghijklmnopqrst", "*y": "yz"}), cases)
    assert (named["x"], named["y"]) == ("Thing with sound woof", "Cat such as y or z")


def test_namesakes_stay_two_statements():
    text = ':FR rdfs:label "Paris" . :TX rdfs:label "Paris" .'
    text += "".join(f":{n} a :Entity ; :city :{'FR' if n < 'c' else 'TX'} ." for n in "abcd")
    hierarchy = tree({"*x": "ab", "*y": "cd"})
    named = labels(hierarchy, graph(text))
    assert (named["x"], named["y"]) == ("Thing with city Paris (FR)", "Thing with city Paris (TX)")
    assert hierarchy.concepts["x"].distinguishing == (Evidence("city Paris (FR)", 1.0, 0.0),)


def test_a_case_still_has_what_was_given_another_label(kb, write):
    text = "".join(
        f"<urn:x:{n}> a <urn:x:P> ; <urn:x:city> <urn:x:{'FR' if n < 4 else 'TX'}> ." for n in range(8)
    )
    label = f'<urn:x:FR> <{rdflib.RDFS.label}> "%s" .'
    kb.ingest(write("p.ttl", text + label % "Paris"), cases_of="urn:x:P")
    kb.cluster(k=2)
    kb.ingest(write("p.ttl", text + label % "Lutetia"), cases_of="urn:x:P")
    found = kb.explain("urn:x:0")
    assert ([item.text for item in found.because], found.against) == (["city Lutetia"], [])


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


def test_a_subordinate_does_not_take_a_noun_that_it_is_the_exception_to():
    names = "abcdefghijklmnopqrst"
    table = {n: {"type": "dog"} for n in names[2:]} | {n: {"type": "7", "coat": "red"} for n in "ab"}
    cases = rows(table | {n: {"type": "cat"} for n in "yz"})
    named = labels(tree({"*x": {"odd": "ab", "most": names[2:]}, "*y": "yz"}), cases)
    assert named["x"] == "Dog" and named["odd"].startswith("Thing with")


def test_a_second_qualifier_is_added_only_where_others_have_the_first():
    cases = flags(a="milk fins", b="milk claws", c="eggs fins", d="eggs wings")
    named = labels(tree({"*x": {"p": "a", "q": "b"}, "*y": {"r": "c", "s": "d"}}), cases)
    expected = "fins and milk", "claws", "fins and eggs", "wings"
    assert [named[id] for id in "pqrs"] == [f"Thing with {words}" for words in expected]


def test_two_values_of_a_property_name_it_once():
    colours = ["red", "red", "dark blue", "dark blue", "green", "green", "grey", "grey", "pink", "pink"]
    cases = rows({name: {"colour": colour} for name, colour in zip("abcdefghij", colours, strict=True)})
    assert labels(tree({"*x": "abcd", "*y": "efghij"}), cases)["x"] == "Thing with colour red or dark blue"


def test_a_range_that_most_cases_are_in_defines_nothing_and_makes_no_exception():
    hierarchy = tree({"*x": "abcd", "*y": "efgh"})
    table = {n: {"colour": "red" if n < "e" else "blue", "kg": 9 if n in "ae" else 1} for n in "abcdefgh"}
    annotate(hierarchy, rows(table))
    assert hierarchy.concepts["x"].defining == (Evidence("colour red", 1.0, 0.0),)
    assert hierarchy.concepts["x"].exceptions == ()


@pytest.mark.parametrize("most", [1, 4, 256])
def test_a_thing_with_many_attributes_is_described_by_fewer_at_once(monkeypatch, most):
    monkeypatch.setattr(observing, "MOST_PATTERNS", most)

    def tower(name, top, bottom):
        shared = [[attribute, entity] for attribute in ("red", "heavy") for entity in "tb"]
        return Case.of(name, [[top, "t"], [bottom, "b"], ["on", "t", "b"], *shared])

    cases = {n: tower(n, "cube", "beam") for n in "ab"} | {n: tower(n, "cone", "beam") for n in "cd"}
    named = labels(tree({"*x": "ab", "*y": "cd"}), cases)
    assert (named["x"], named["y"]) == ("Case with a cube", "Case with a cone")


def test_words_and_paths_through_other_cases_are_named_and_defined(kb, write):
    topics = "neural networks learn", "genetic search evolves"
    lines = [f'<urn:x:p{n}> a <urn:x:T> ; <urn:x:title> "{topics[n % 2]} part {n}" .' for n in range(40)]
    lines += [
        f"<urn:x:{a}{n}> a <urn:x:T> ; <urn:x:child> <urn:x:{b}{n}> ."
        for a, b in ("ab", "bc")
        for n in range(9)
    ]
    lines += [f"<urn:x:c{n}> a <urn:x:T> ." for n in range(9)]
    kb.ingest(write("t.ttl", "\n".join(lines)), cases_of="urn:x:T")
    scheme = kb.cluster().scheme()
    groups = {f"*{kind}": [f"urn:x:{kind}{n}" for n in range(9)] for kind in "abc"}
    hierarchy = tree(
        groups | {f"*p{first}": [f"urn:x:p{n}" for n in range(first, 40, 2)] for first in (0, 1)}
    )
    hierarchy.state = {"scheme": scheme.to_json()}
    named = labels(hierarchy, scheme.describe_lazily(kb.store.lazy_cases()))
    assert named["p0"] == "T with “learn” in its title"
    assert "child with child" in [item.text for item in hierarchy.concepts["a"].defining]
    add(kb, hierarchy)
    assert {row[3:5] for row in kb.definitions()} == {(1, 1)}


def test_a_label_keeps_off_a_subject_on_which_it_is_the_exception():
    tame, wild = [f"t{n}" for n in range(20)], [f"w{n}" for n in range(20)]
    cases = flags(**dict.fromkeys(tame, "milk"), **dict.fromkeys(wild, ""), a="fins", b="fins")
    named = labels(tree({"*x": {"most": tame, "odd": "ab"}, "*y": wild}), cases)
    assert (named["x"], named["odd"]) == ("Thing with milk", "Thing with fins")


def test_the_type_of_a_part_is_not_what_the_whole_is():
    table = {n: {"engine type": "rotary" if n < "c" else "inline", "fuel type": "gas"} for n in "abcd"}
    assert labels(tree({"*x": "ab", "*y": "cd"}), rows(table))["x"] == "Thing with engine type rotary"


def test_what_has_an_occupation_is_a_person_unless_its_class_says_more():
    table = {n: {"occupation": n} for n in "abc"} | {n: {"colour": "red"} for n in "def"}
    assert labels(tree({"*x": "abc", "*y": "def"}), rows(table))["x"] == "Person"
    typed = rows({name: row | {"Asset": None} for name, row in table.items()})
    assert labels(tree({"*x": "abc", "*y": "def"}), typed)["x"] == "Asset with an occupation"


def test_members_of_which_little_is_known_are_called_so():
    table = {n: {"Part": None} | {f"size{c}": "big" for c in "uvwxyz"} for n in "abc"}
    table |= {n: {"Part": None} for n in "def"}
    assert labels(tree({"*x": "abc", "*y": "def"}), rows(table))["y"] == "Sparsely described part"


def test_an_aside_in_a_head_makes_room_for_a_qualifier():
    kind = "Chinstrap penguin (antarctica)"
    table = {n: {"species": kind, "island": "Dream" if n in "ab" else "Biscoe"} for n in "abcd"}
    table |= {n: {"species": "Gentoo"} for n in "ef"}
    named = labels(tree({"*m": {"x": "ab", "y": "cd"}, "*z": "ef"}), rows(table))
    assert (named["m"], named["x"]) == (kind, "Chinstrap penguin with island Dream")


def test_a_link_among_most_of_the_cases_is_no_noun_for_them(kb, write):
    lines = (
        f":p{n} a :Entity ; :citation :p{(n + 2) % 40} ; :topic :t{n % 2} ; :venue :v{n % 2} ."
        for n in range(40)
    )
    kb.ingest(
        write("papers.ttl", "@prefix : <http://example.org/> .\n" + "\n".join(lines)), cases_of="Entity"
    )
    found = [concept.label for concept in kb.cluster(2).concepts.values() if concept.natural]
    assert [label.split()[0] for label in found] == ["Entity", "Entity"]
