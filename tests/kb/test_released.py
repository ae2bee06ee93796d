"""What users stored with 0.1.0 opens whole, and every command goes on from it."""

import gzip
import json
from pathlib import Path

import pytest

from sortal import KnowledgeBase
from tests.kb.released import make

HERE = Path(make.__file__).parent
# Each hierarchy's collection, and new cases for it.
NEWS = {
    "nearest-merge": ("default", "new.csv", make.table(range(40, 43))),
    "sage": ("default", "new.csv", make.table(range(40, 43))),
    "parts": ("parts", "new.ttl", make.graph(range(24, 27))),
    "stories": ("stories", "new.jsonl", make.facts(range(12, 14))),
    "paper": ("stories", "new.jsonl", make.facts(range(12, 14))),
    "words": ("words", "new.txt", make.text(1)),
}


def unpacked(name):
    return gzip.decompress((HERE / f"{name}.gz").read_bytes())


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.kb").write_bytes(unpacked("0.1.0.kb"))
    return KnowledgeBase(tmp_path / "old.kb")


def test_a_knowledge_base_opens_whole_and_reading_leaves_it_as_it_is(old):
    assert make.held(old) == json.loads(unpacked("0.1.0.json"))
    assert old.query('ASK { ?c rdfs:label "My animals" . ?case a/rdfs:subClassOf* ?c }')
    assert old.store.path.read_bytes() == unpacked("0.1.0.kb")


def test_a_backup_restores_whole_and_so_does_its_backup(kb, tmp_path):
    kb.ingest(HERE / "0.1.0.nq.gz")
    again = KnowledgeBase(tmp_path / "again.kb")
    again.ingest(kb.export(tmp_path / "again.trig"))
    assert make.held(kb) == make.held(again) == json.loads(unpacked("0.1.0.json"))


@pytest.mark.parametrize("name", NEWS)
def test_every_reading_command_works(old, tmp_path, write, caplog, name):
    tree, members = old.tree(name), old.members(name)
    # Only SAGE had not seen the last cases.
    assert ("is behind" in caplog.text) == (name == "sage")
    assert all(row.label in str(old.explain(row.concept, hierarchy=name)) for row in tree)
    assert str(old.explain(members[0].case, hierarchy=name))
    for ending in ".owl", ".ttl", ".skos.ttl", ".html":
        exported = old.export(tmp_path / f"out{ending}", hierarchy=name).read_text("utf-8")
        assert all(row.concept.rpartition("-")[2] in exported for row in tree)
    if name in ("nearest-merge", "parts", "stories"):
        defined = {row.concept for row in old.definitions(hierarchy=name) if row.recall > 0}
        assert defined >= {row.concept for row in tree if row.natural}
        assert "NodeShape" in old.export(tmp_path / "out.shacl.ttl", hierarchy=name).read_text("utf-8")
        # A new case is like the old ones whose numbers leave the same remainder.
        category, period = {m.case: m.category for m in members}, 2 if name == "stories" else 3
        for row in old.classify(write(*NEWS[name][1:]), hierarchy=name):
            stem = row.case.rstrip("0123456789")
            number = int(row.case.removeprefix(stem))
            assert row.category in {category[f"{stem}{n}"] for n in range(number % period + 6, 12, period)}


@pytest.mark.parametrize("name", NEWS)
def test_an_update_keeps_iris_labels_and_decisions(old, write, name):
    def categories():
        return {row.concept for row in old.tree(name) if row.natural or row.label.startswith("My ")}

    def own_labels():
        return {row.concept: row.label for row in old.tree(name) if row.label.startswith("My ")}

    collection, *new = NEWS[name]
    before, last = (categories(), own_labels(), old.decisions(name)), old.store.latest(name)
    old.ingest(write(*new), collection=collection)
    old.update(name)
    assert (categories(), own_labels(), old.decisions(name)) == before
    assert old.store.latest(name) != last
    if name != "words":
        assert {row.case for row in old.members(name)} == {row.case for row in old.cases(collection)}
    assert make.held(old)["revisions"].items() > json.loads(unpacked("0.1.0.json"))["revisions"].items()


def test_learning_anew_and_undoing_go_on_from_the_old_review(old):
    before = {row.label: row.concept for row in old.tree("parts")}
    old.cluster(3, name="parts", collection="parts")
    assert {row.label: row.concept for row in old.tree("parts")}["My parts"] == before["My parts"]
    assert [old.undo(hierarchy="nearest-merge").action for _ in range(3)] == ["rename", "move", "split"]
    assert "My animals" not in {row.label for row in old.tree("nearest-merge")}


def test_a_hierarchy_with_text_keeps_its_model_through_categorize_and_prune(old):
    revision = old.store.latest("nearest-merge")
    hierarchy = old.store.hierarchy(revision)
    hierarchy.parameters["with_text"] = True  # As 0.1.0 noted it, without the model's name.
    with old.store.writing():
        old.store.add_hierarchy(hierarchy, revision.run)
    before = str(old.explain("r1", hierarchy="nearest-merge"))
    old.categorize(2, name="words", collection="words")
    old.prune()
    assert str(old.explain("r1", hierarchy="nearest-merge")) == before
