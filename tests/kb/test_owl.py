from importlib.resources import files

import pytest
import rdflib
from rdflib import OWL, RDF, RDFS

from sortal import KnowledgeBase, SortalError
from sortal.errors import InputError
from tests.stored import ANIMALS, add, animals, categories

KB, SORTAL = rdflib.Namespace("urn:sortal:kb#"), rdflib.Namespace("urn:sortal:vocabulary#")


@pytest.fixture
def zoo(kb, write):
    kb.ingest(write("animals.csv", ANIMALS), id="id")
    add(kb, animals())
    return kb


def exported(kb, name="out.ttl", **options):
    path = kb.export(kb.store.path.with_name(name), **options)
    return rdflib.Graph().parse(path, format="xml" if name.endswith(".owl") else None)


def fillers(graph):
    return {str(graph.value(filler, RDFS.label)) for filler in graph.objects(None, OWL.someValuesFrom)}


def test_only_what_is_true_of_every_member_is_an_axiom(zoo):
    graph = exported(zoo, "out.owl")
    [restriction] = (
        node for node in graph.objects(KB["concept-b"], RDFS.subClassOf) if node != KB["concept-top"]
    )
    assert graph.value(restriction, OWL.onProperty) == KB["predicate/legs"]
    assert graph.value(restriction, OWL.hasValue).value == 4
    notes = set(map(str, graph.objects(KB["concept-b"])))
    assert {
        "coat fur (67%)",
        "coat feathers (0% here, 100% elsewhere)",
        "sphynx lacks: coat fur",
        "dog; cat",
    } < notes
    assert (None, RDF.type, SORTAL.Concept) not in graph


@pytest.mark.parametrize(("individuals", "count"), [("all", 4), ("typical", 2), ("none", 0)])
def test_individuals_are_optional(zoo, individuals, count):
    graph = exported(zoo, individuals=individuals)
    assert len(set(graph.subjects(RDF.type, OWL.NamedIndividual))) == count


def test_a_retired_concept_points_to_its_successor(zoo):
    graph = exported(zoo)
    assert graph.value(KB["concept-old"], OWL.deprecated).value is True
    assert graph.value(KB["concept-old"], rdflib.DCTERMS.isReplacedBy) == KB["concept-a"]
    assert (KB["concept-old"], RDFS.subClassOf, None) not in graph


def test_the_owl_api_finds_awkward_cases_and_labels_clean(kb, write, tmp_path, owl_check):
    text = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Thing a :Thing ; rdfs:label "hen" . [] a :Thing .
        <http://example.org/a.> a :Thing ; rdfs:label "x\\u0001" .
        <http://example.com/a.> a :Thing ; rdfs:label "x " ."""
    kb.ingest(write("t.ttl", text), cases_of="http://example.org/Thing")
    hierarchy = animals([row.case for row in kb.cases()])
    hierarchy.concepts["top"].label = "pattern"
    add(kb, hierarchy)
    for name in ("out.owl", "out.ttl"):
        counts = owl_check(kb.export(tmp_path / name))
        assert (counts["punned"], counts["individuals"]) == (0, 4)
    graph = exported(kb)
    assert graph.value(KB["concept-top"], RDFS.subClassOf) == rdflib.URIRef("http://example.org/Thing")
    assert {str(graph.value(KB[f"concept-{id}"], RDFS.label)) for id in ("top", "a")} == {
        "pattern",
        "hen (learned)",
    }


def test_terms_are_classes_with_feature_types(zoo, tmp_path, owl_check, monkeypatch):
    # These terms were put in without any text, so they would count as removed.
    monkeypatch.setattr("sortal.api.staleness.still_true", lambda store, revision, hierarchy: hierarchy)
    add(zoo, categories())
    counts = owl_check(zoo.export(tmp_path / "terms.owl"))
    assert (counts["individuals"], counts["punned"], counts["subclass_axioms"]) == (0, 0, 5)
    assert fillers(exported(zoo)) == {"river, swim"}


def test_the_vocabulary_is_clean(owl_check):
    assert owl_check(files("sortal.kb.ontology") / "sortal.ttl")["punned"] == 0


def test_the_top_is_under_a_class_only_if_every_case_is(kb, write):
    kb.ingest(write("t.ttl", "<urn:t> a <urn:Thing> ."), cases_of="urn:Thing")
    kb.ingest(write("animals.csv", ANIMALS), id="id")
    add(kb, animals())
    assert (KB["concept-top"], RDFS.subClassOf, rdflib.URIRef("urn:Thing")) not in exported(kb)


def test_the_bytes_do_not_depend_on_order_or_time(zoo, tmp_path, write):
    header, *lines = ANIMALS.splitlines()
    other = KnowledgeBase(tmp_path / "other.kb")
    other.ingest(write("reversed.csv", "\n".join([header, *lines[::-1]])), id="id")
    hierarchy = animals()
    hierarchy.members = dict(reversed(hierarchy.members.items()))
    add(other, hierarchy), add(other, hierarchy)
    assert other.export(tmp_path / "1.owl").read_bytes() == zoo.export(tmp_path / "2.owl").read_bytes()


def test_an_export_never_takes_an_inputs_place(tmp_path, write):
    kb, data = KnowledgeBase(tmp_path / "kb.nq"), write("t.ttl", "<urn:t> a <urn:Thing> .")
    kb.ingest(data, cases_of="urn:Thing")
    add(kb, animals())
    (tmp_path / "link.owl").symlink_to(data)
    for name in ("kb.nq", "t.ttl", "link.owl"):
        with pytest.raises(InputError, match="choose another name"):
            kb.export(tmp_path / name)
    with pytest.raises(InputError, match="was ingested"):
        kb.export(data.rename(tmp_path / "moved.ttl"))


def test_an_export_that_fails_leaves_the_old_file(zoo, tmp_path, write):
    old, before = write("out.owl", "old"), set(tmp_path.iterdir())
    with pytest.raises(InputError, match="no hierarchy"):
        zoo.export(old, hierarchy="nope")
    with pytest.raises(SortalError, match="cannot write"):
        zoo.export(tmp_path / "missing" / "out.owl")
    assert (old.read_text(), set(tmp_path.iterdir())) == ("old", before)
