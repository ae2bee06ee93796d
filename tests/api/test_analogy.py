import csv
import io
import json
import shutil

import pytest

from sortal import SortalError
from sortal.api import library
from tests.commands import run
from tests.planted import planted

HEADER = "id,coat,legs,moves,eats,lives,kind\n"
ANIMALS = """cat,fur,4,walks,meat,land,mammal
dog,fur,4,walks,meat,land,mammal
cow,fur,4,walks,grass,land,mammal
whale,skin,0,swims,krill,sea,mammal
hen,feathers,2,walks,seed,land,bird
dove,feathers,2,flies,seed,land,bird
"""
PETS = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:cat a :Animal ; :role :pet, :hunter ; :coat :fur ; :says :miaow .
:pet rdfs:label "pet animal" ; :costs :much .
:tom a :Animal ; :role :pet, :hunter ; :coat :fur ; :says :miaow .
:fish a :Animal ; :role :pet ; :coat :scales ; :lives :water .
:pike a :Animal ; :role :hunter ; :coat :scales ; :lives :water ; :size :large .
:cow a :Animal ; :size :large .
"""


@pytest.fixture
def animals(kb, write):
    kb.ingest(write("cases.csv", HEADER + ANIMALS), id="id")
    return kb


def contexts(hierarchy):
    """Each context's label, with the members of its generalizations and then its unassimilated examples."""
    children, found = hierarchy.children(), {}
    for id in children[hierarchy.root.id]:
        groups = [hierarchy.extension(below) for below in children[id]]
        alone = set(hierarchy.extension(id)).difference(*groups)
        found[hierarchy.concepts[id].label] = groups, sorted(alone)
    return found


def test_retrieve_lists_the_other_cases_with_the_nsim_of_match(animals):
    rows = list(
        csv.reader(io.StringIO(run(animals, "retrieve", "cat", "--top", 2, "--format", "csv").stdout))
    )
    assert [row[0] for row in rows] == ["case", "dog", "cow"]
    assert float(rows[2][1]) == pytest.approx(animals.match("cat", "cow").nsim)


@pytest.mark.parametrize("least_kept", [1, 5000])
def test_retrieve_sees_every_write_whatever_becomes_of_its_index(animals, write, monkeypatch, least_kept):
    monkeypatch.setattr(library, "LEAST_KEPT", least_kept)
    monkeypatch.setattr(library, "MOST_STALE", 1)
    animals.retrieve("cat")
    animals.remove("dog")
    animals.ingest(
        write("more.csv", HEADER + "hen,fur,4,walks,meat,land,mammal\nlynx,fur,4,walks,meat,snow,mammal\n"),
        id="id",
    )
    found = animals.retrieve("cat", 10)
    assert found[0] == ("hen", 1)
    assert sorted(name for name, _ in found) == ["cow", "dove", "hen", "lynx", "whale"]
    for path in animals.store.cache().glob("mac-*"):
        path.write_bytes(path.read_bytes()[:-9])
    assert animals.retrieve("cat", 10) == found
    shutil.rmtree(animals.store.cache())
    assert animals.retrieve("cat", 10) == found


def test_a_context_for_each_value_never_sees_the_value(animals):
    animals.generalize(by="Kind")
    stored = animals.hierarchy()
    assert contexts(stored) == {
        "bird": ([["dove", "hen"]], []),
        "mammal": ([["cat", "cow", "dog"]], ["whale"]),
    }
    assert "kind" not in {fact.functor for c in stored.concepts.values() for fact in c.generalization.facts}
    assert not any(concept.natural for concept in stored.concepts.values())


def test_stored_contexts_go_on_with_new_changed_and_removed_cases(animals, write):
    animals.generalize(by="kind")
    animals.rename("bird", "zz fowl")
    before = animals.members()
    animals.remove("dog")
    more = "orca,skin,0,swims,meat,sea,mammal\ncow,feathers,2,walks,seed,land,bird\n"
    more += "cod,scales,0,swims,krill,sea,fish\n"
    animals.ingest(write("more.csv", HEADER + more), id="id")
    hierarchy = animals.update()
    assert contexts(hierarchy) == {
        "zz fowl": ([["cow", "dove", "hen"]], []),
        "fish": ([], ["cod"]),
        "mammal": ([["orca", "whale"]], ["cat"]),
    }
    birds = hierarchy.concepts[hierarchy.members["hen"].concept].generalization
    assert {fact[-1]: n for fact, n in birds.counted() if fact.functor == "moves"} == {"walks": 2, "flies": 1}
    assert next(row for row in before if row.case == "hen") in animals.members()


def test_only_other_settings_or_new_cases_make_a_revision(animals):
    animals.generalize(threshold=1)
    animals.generalize(threshold=1.0)
    assert len(animals.revisions()) == 1
    assert len(animals.generalize(threshold=0).concepts) == 2
    assert len(animals.revisions()) == 2


def test_a_case_can_trigger_several_contexts_or_none(kb, write, tmp_path, owl_check):
    kb.ingest(write("pets.ttl", PETS), cases_of="http://example.org/Animal")
    assert "1 of the cases" in run(kb, "generalize", "--by", "role").stderr
    cats, iri = [["http://example.org/cat", "http://example.org/tom"]], "http://example.org/{}".format
    assert contexts(kb.hierarchy()) == {"hunter": (cats, [iri("pike")]), "pet animal": (cats, [iri("fish")])}
    assert len(kb.members()) == 6
    new = write(
        "new.ttl", PETS.splitlines()[0] + ":eel a :Animal ; :coat :scales ; :lives :water ; :size :large ."
    )
    assert [(row.case, row.label) for row in kb.classify(new)] == [(iri("eel"), "hunter")]
    kb.export(tmp_path / "pets.owl")
    owl_check(tmp_path / "pets.owl")


def test_classify_uses_unassimilated_examples_infers_what_is_missing_and_stores_nothing(animals, write):
    animals.generalize(by="kind")
    new = write("new.csv", "id,coat,legs,moves,eats\nseal,skin,0,swims,\nfox,fur,4,runs,\nrock,moss,,,\n")
    seal, fox, rock = animals.classify(new)
    assert (seal.label, fox.label, rock.category) == ("mammal", "mammal", None)
    assert [(str(fact), fact.probability) for fact in fox.inferences] == [
        ("(lives this land)", 1),
        ("(eats this meat)", 2 / 3),
    ]
    assert (len(animals.cases()), len(animals.revisions())) == (6, 1)


def test_classify_prints_iris_as_csv_labels_in_a_table_and_inferences_as_json(animals, write):
    animals.cluster(3)
    new = write("new.csv", "id,coat,legs,moves,eats\nduck,feathers,2,flies,seed\n")
    category = next(row.category for row in animals.members() if row.case == "dove")
    assert run(animals, "classify", new, "--format", "csv").stdout.startswith(
        f"case,category,similarity\nduck,{category},0."
    )
    assert "100% (kind this bird)" in run(animals, "classify", new).stdout
    (duck,) = json.loads(run(animals, "classify", new, "--format", "json").stdout)
    assert ["lives", "this", "land"] in [inference["fact"] for inference in duck["inferences"]]


def test_a_column_that_was_left_out_at_ingest_changes_no_placement(kb, write):
    kb.ingest(path := write("cases.csv", HEADER + ANIMALS), exclude="kind")
    kb.generalize()
    assert kb.classify(path) == kb.classify(path, exclude="kind")


def test_the_narrowest_type_wins_and_no_case_is_linked_to_itself(kb, write):
    people = [
        f":{name} a :Adult, :Worker, :Welder ; :knows :ann ; :wears :mask ; :uses :torch ."
        for name in ("bo", "cy")
    ]
    people += [":ann a :Adult ; :wears :mask ; :uses :torch .", ":di a :Adult, :Worker ; :wears :hat ."]
    path = write("people.ttl", "@prefix : <http://example.org/> .\n" + "\n".join(people))
    kb.ingest(path, cases_of="http://example.org/Adult", depth=1)
    kb.generalize(1, "rdf:type")
    found = {row.case.rpartition("/")[2]: row for row in kb.classify(path)}
    assert (found["bo"].label, found["di"].label) == ("Welder", "Worker")
    assert found["bo"].similarity == pytest.approx(1)
    kb.generalize(0)
    assert [fact for row in kb.classify(path) for fact in row.inferences if row.case in fact] == []


def test_a_case_deep_inside_one_context_still_has_a_runner_up(animals, write):
    animals.ingest(
        write(
            "cases.csv",
            HEADER + "".join(f"bat{n},fur,2,flies,fruit{n // 2},cave{n % 2},mammal\n" for n in range(30)),
        )
    )
    animals.generalize(1, "kind")
    assert animals.explain("bat0").runner_up.label == "bird"


def test_members_of_a_hierarchy_are_classified_where_they_are(kb, tools, tmp_path):
    cases, _ = planted(tools, tmp_path, 150)
    kb.ingest(tmp_path / "cases.jsonl")
    kb.cluster(4)
    members = {row.case: row for row in kb.members()}
    found = kb.classify(cases, inferences=False)
    assert all(row.category == members[row.case].category for row in found)
    assert sum(row.concept == members[row.case].concept for row in found) >= 0.9 * len(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["retrieve", "kat"], "did you mean 'cat'"),
        (["generalize", "--by", "kinds"], "did you mean 'kind'"),
        (["generalize", "--threshold", "80"], "from 0 to 1"),
        (["generalize", "--threshold", "nan"], "from 0 to 1"),
        (["classify", "new.csv"], "no hierarchy yet"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(animals, arguments, message):
    result = run(animals, *arguments)
    assert (result.exit_code, animals.revisions()) == (1, [])
    assert message in result.stderr


def test_new_cases_are_checked_against_the_stored_arities(animals, write):
    animals.generalize()
    with pytest.raises(SortalError, match="arity"):
        animals.classify(write("new.jsonl", '{"name": "n", "facts": [["coat", "x"]]}\n'))
