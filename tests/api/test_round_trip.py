import pytest
from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Graph, Literal, URIRef

from sortal.errors import InputError
from tests.api.test_review import ANIMALS, category, label, table


@pytest.fixture
def zoo(kb, tmp_path):
    kb.ingest(table(tmp_path / "zoo.csv", ANIMALS), id="id")
    kb.cluster(k=3)
    return kb


def edited(kb, path, *edits):
    """An export in which each subject has another class, superclass or label, saved by another program."""
    graph, concepts = Graph().parse(kb.export(path)), {URIRef(row.concept) for row in kb.tree()}
    for subject, predicate, value in edits:
        subject = URIRef(subject if ":" in subject else f"urn:sortal:kb#case/{subject}")
        for old in list(graph[subject:predicate]):
            if old in concepts or predicate in (RDFS.label, SKOS.prefLabel):
                graph.remove((subject, predicate, old))
        graph.add(
            (
                subject,
                predicate,
                Literal(value) if predicate in (RDFS.label, SKOS.prefLabel) else URIRef(value),
            )
        )
    graph.serialize(path, "xml")
    return path


def test_a_new_parent_and_a_new_class_come_back_as_moves(zoo, tmp_path):
    birds, fish, mammals = (category(zoo, name) for name in ("hen", "cod", "cat"))
    edits = (fish, RDFS.subClassOf, birds), ("duck", RDF.type, mammals), ("wren", RDF.type, mammals)
    path = edited(zoo, tmp_path / "zoo.owl", *edits, (mammals, RDFS.label, "Mammal"))
    zoo.move("goat", birds)
    zoo.ingest(path)
    assert zoo.tree(concept=fish)[0].parent == birds
    assert (label(zoo, "duck"), label(zoo, "wren"), category(zoo, "goat")) == ("Mammal", "Mammal", birds)
    assert [(row.action, row.active) for row in zoo.decisions()[1:]] == [
        ("rename", True),
        *[("move", True)] * 2,
    ]
    assert zoo.rename_from(path) == []
    zoo.undo()
    assert category(zoo, "duck") == birds == zoo.tree(concept=fish)[0].parent


def test_an_edit_back_to_an_earlier_label_is_an_edit(zoo, tmp_path):
    birds, learned = category(zoo, "hen"), label(zoo, "hen")
    old = zoo.export(tmp_path / "old.owl")
    zoo.rename(birds, "Bird")
    assert zoo.rename_from(old) == []
    zoo.rename_from(edited(zoo, tmp_path / "new.owl", (birds, RDFS.label, learned)))
    assert label(zoo, "hen") == learned


def test_what_cannot_be_taken_is_said(zoo, tmp_path, caplog):
    assert zoo.rename_from(edited(zoo, tmp_path / "a.owl", ("duck", RDF.type, "urn:x:Waterfowl"))) == []
    assert "1 edit is not taken" in caplog.text
    with pytest.raises(InputError, match=r"b\.owl: .* is above the natural categories"):
        zoo.rename_from(edited(zoo, tmp_path / "b.owl", ("duck", RDF.type, zoo.tree()[0].concept)))
    assert zoo.decisions() == []


@pytest.mark.parametrize("own", ["subclass", "superclass", "comment", "disjoint"])
def test_an_export_does_not_overwrite_work_that_was_not_taken(zoo, tmp_path, caplog, own):
    birds, fish, pets = URIRef(category(zoo, "hen")), URIRef(category(zoo, "cod")), URIRef("urn:x:Pet")
    zoo.ingest(path := zoo.export(tmp_path / "zoo.ttl"))
    assert "not taken" not in caplog.text
    triples = {
        "subclass": (pets, RDFS.subClassOf, birds),
        "superclass": (birds, RDFS.subClassOf, pets),
        "comment": (birds, RDFS.comment, Literal("Most of them fly.")),
        "disjoint": (birds, OWL.disjointWith, fish),
    }
    Graph().parse(zoo.export(path)).add(triples[own]).serialize(path)
    zoo.ingest(path)
    assert "1 edit is not taken" in caplog.text
    with pytest.raises(InputError, match="not overwritten"):
        zoo.export(path)


def test_an_export_that_was_saved_as_json_ld_is_read_back(zoo, tmp_path):
    path = edited(zoo, tmp_path / "zoo.owl", (category(zoo, "hen"), RDFS.label, "Bird"))
    Graph().parse(path).serialize(tmp_path / "zoo.jsonld", "json-ld")
    zoo.ingest(tmp_path / "zoo.jsonld")
    assert label(zoo, "hen") == "Bird"


def test_edits_go_to_the_exported_one_of_two_hierarchies_with_the_same_concepts(zoo, tmp_path):
    birds = category(zoo, "hen")
    path = edited(zoo, tmp_path / "zoo.owl", (birds, RDFS.label, "Bird"))
    zoo.cluster(k=3, name="copy")
    zoo.ingest(path)
    assert [len(zoo.decisions(name)) for name in ("nearest-merge", "copy")] == [1, 0]


@pytest.mark.parametrize("ending", ["skos.ttl", "skos.rdf"])
def test_an_edited_thesaurus_comes_back_as_an_ontology_does(zoo, tmp_path, ending, caplog):
    birds, fish, mammals = (category(zoo, name) for name in ("hen", "cod", "cat"))
    assert zoo.rename_from(zoo.export(tmp_path / f"same.{ending}")) == []
    edits = (
        (fish, SKOS.broader, birds),
        ("duck", DCTERMS.subject, mammals),
        (mammals, SKOS.prefLabel, "Mammal"),
    )
    zoo.ingest(path := edited(zoo, tmp_path / f"zoo.{ending}", *edits))
    assert (zoo.tree(concept=fish)[0].parent, label(zoo, "duck")) == (birds, "Mammal")
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == []
    with pytest.raises(InputError, match="not overwritten"):
        zoo.export(path)
