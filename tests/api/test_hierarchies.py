import json
import re
from collections import Counter
from pathlib import Path

import pytest
import rdflib

from sortal import KnowledgeBase
from sortal.datasets import demo_key
from sortal.errors import InputError
from tests.stored import add, categories

CATEGORIES = """SELECT ?c (COUNT(DISTINCT ?case) AS ?n) {
    ?c sortal:natural true . ?case a/rdfs:subClassOf* ?c } GROUP BY ?c"""


def table(path, numbers):
    path.write_text("id,a,b,c\n" + "".join(f"r{n},x{n % 3},y{n % 3},z{n % 2}\n" for n in numbers))
    return path


@pytest.mark.parametrize("name", ["zoo", "nations", "towers-03"])
def test_from_a_file_to_protege(name, data, tmp_path, owl_check):
    entry = next(e for e in json.loads((data / "clustering" / "suite.json").read_text()) if e["name"] == name)
    options = dict(zip(entry["ingest"][::2], entry["ingest"][1::2], strict=True))
    kb = KnowledgeBase(tmp_path / "test.kb")
    kb.ingest(data / "clustering" / entry["file"], id=options.get("--id"), cases_of=options.get("--cases-of"))
    learned = kb.cluster()
    assert kb.hierarchy() == learned
    assert dict(kb.query(CATEGORIES)) == Counter(member.category for member in kb.members())
    assert kb.query(
        "ASK { ?c sortal:generalization ?g . GRAPH ?g { ?s sortal:functor ?p } ?p sortal:arity ?n }"
    )
    counts = owl_check(kb.export(tmp_path / "out.owl"))
    assert (counts["punned"], counts["individuals"]) == (0, entry["cases"])
    links = {
        (str(s), str(o)) for s, o in rdflib.Graph().parse(tmp_path / "out.owl")[: rdflib.RDFS.subClassOf]
    }
    assert {(row.concept, row.parent) for row in kb.tree()[1:]} <= links


def test_the_export_is_the_same_whatever_the_order(tmp_path):
    exports = set()
    for name, numbers in ("up", range(40)), ("down", range(39, -1, -1)):
        kb = KnowledgeBase(tmp_path / f"{name}.kb")
        kb.ingest(table(tmp_path / f"{name}.csv", numbers), id="id")
        kb.cluster()
        exports.add(kb.export(tmp_path / f"{name}.owl").read_bytes())
    assert len(exports) == 1


def test_update_takes_in_what_was_ingested_and_removed(tmp_path):
    kb = KnowledgeBase(tmp_path / "test.kb")
    kb.ingest(table(tmp_path / "old.csv", range(30)), id="id")
    kb.cluster(3)
    kb.ingest(table(tmp_path / "new.csv", range(30, 36)), id="id")
    kb.remove("r0")
    kb.update()
    assert {member.case for member in kb.members()} == {f"r{n}" for n in range(1, 36)}
    kb.update()
    assert len(kb.revisions()) == 2
    category = next(row for row in kb.tree() if row.natural)
    assert len(kb.members(concept=category.label)) == category.size


def test_the_demo_groups_by_structure_where_counting_would_not(tmp_path):
    shown, key = KnowledgeBase(tmp_path / "demo.kb").demo(), demo_key()
    mechanism, setting = key[shown.story]
    assert [key[other][0] for other in shown.analogues] == [mechanism] * 5
    assert key[shown.lookalike][0] != mechanism
    assert key[shown.lookalike][1] == setting
    assert len(shown.answer) == 4
    assert shown.ontology.is_file()
    assert KnowledgeBase(tmp_path / "demo.kb").demo().tree == shown.tree


def test_the_demo_keeps_out_of_a_users_data(tmp_path):
    kb = KnowledgeBase(tmp_path / "mine.kb")
    kb.ingest(table(tmp_path / "mine.csv", range(3)), id="id")
    with pytest.raises(InputError, match="your own data"):
        kb.demo()


def test_the_recipes_in_the_manual_find_something(tmp_path):
    kb = KnowledgeBase(tmp_path / "demo.kb")
    kb.demo()
    add(kb, categories())
    manual = (Path(__file__).parents[2] / "docs" / "vocabulary.md").read_text("utf-8")
    recipes = re.findall(r"```sparql\n(.*?)```", manual, re.DOTALL)
    assert recipes
    assert [recipe for recipe in recipes if not kb.query(recipe)] == []


def test_concepts_of_different_classes_or_collections_never_share_an_iri(tmp_path, write):
    def learn(kb, kind, collection=None):
        text = "".join(f'<urn:{kind}{n}> a <urn:{kind}> ; <urn:colour> "c{n % 2}" .' for n in range(8))
        kb.ingest(write(f"{kind}.ttl", text), cases_of=f"urn:{kind}", collection=collection)
        kb.cluster(2, collection=collection, name="pets")
        return {row.concept for row in kb.tree()}

    first, second = KnowledgeBase(tmp_path / "1.kb"), KnowledgeBase(tmp_path / "2.kb")
    cats, dogs = learn(first, "Cat"), learn(second, "Dog")
    assert learn(first, "Cat") == cats == learn(KnowledgeBase(tmp_path / "3.kb"), "Cat")
    strays = learn(first, "Cat", "strays")
    second.remove(collection="default")
    assert len(cats | dogs | strays | learn(second, "Rat")) == 4 * len(cats)


@pytest.mark.parametrize("name", ["pets.owl", "pets.nq"])
def test_a_file_that_was_exported_and_ingested_can_be_exported_again(kb, tmp_path, name):
    kb.ingest(table(tmp_path / "t.csv", range(12)), id="id")
    kb.cluster(3)
    path, reader = kb.export(tmp_path / name), kb if name == "pets.owl" else KnowledgeBase(tmp_path / "2.kb")
    reader.ingest(path)
    reader.rename(reader.tree()[1].concept, "Second round")
    assert "Second round" in reader.export(path).read_text()
