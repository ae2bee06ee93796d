"""Graphs as they are published: several classes, Wikidata, owl:sameAs, strings, bad IRIs and contexts."""

import json
import shutil
from datetime import datetime

import pytest
import rdflib
from typer.testing import CliRunner

from sortal import KnowledgeBase, read_cases
from sortal.cli import app
from sortal.errors import InputError
from sortal.kb.encoded import Quads

EX = "http://example.org/"
FLEET = """:a a :Car ; :wheels 4 . :b a :Boat ; :sails [ :area 9 ] . :c :owns :a .
    :Car a owl:Class ; :since 1886 ."""
WIKIDATA = """@prefix wd: <http://www.wikidata.org/entity/> .
    @prefix wdt: <http://www.wikidata.org/prop/direct/> .
    wd:Q1 wdt:P31 wd:Q20 ; wdt:P106 wd:Q30 ; :P7 wd:Q30 . wd:Q20 wdt:P279 wd:Q5 ; wdt:P18 "a picture" .
    wd:Q5 rdfs:label "human"@en . wd:Q20 rdfs:label "twin"@en . wd:Q30 rdfs:label "painter"@en .
    wd:P106 rdfs:label "occupation"@en .
    :entity7 <http://wikiba.se/ontology#directClaim> :P7 ; rdfs:label "hobby"@en ."""


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "a.kb") as kb:
        yield kb


def names(kb):
    return [row[0].removeprefix(EX) for row in kb.cases()]


def count(kb, pattern):
    return kb.query(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")[0][0]


def test_cases_of_several_classes_keep_their_classes(write, said):
    assert said(write("a.ttl", FLEET), cases_of=["Car", "Boat"]) == {
        "a": ["Car a", "owns c a", "since a 1886.0", "wheels a 4.0"],
        "b": ["Boat b", "area _ 9.0", "sails b _"],
    }


def test_owl_thing_takes_every_subject_but_the_schema_and_blank_parts(write, said):
    assert list(said(write("a.ttl", FLEET), cases_of="owl:Thing")) == ["a", "b", "c"]
    assert list(said(write("b.ttl", FLEET + " :d a :Thing ."), cases_of="Thing")) == ["d"]


def test_several_classes_are_remembered_and_their_union_is_above_the_top(kb, write, tmp_path):
    options = ["--cases-of", "Car", "--cases-of", "Boat", "--kb", str(tmp_path / "a.kb")]
    assert CliRunner().invoke(app, ["ingest", str(write("a.ttl", FLEET)), *options]).exit_code == 0
    kb.ingest(write("b.ttl", ":d a :Boat ; :oars 2 . :e a :Car ; :wheels 3 ."))
    assert names(kb) == ["a", "b", "d", "e"]
    kb.cluster()
    kb.export(tmp_path / "a.owl")
    query = "SELECT ?kind { ?top rdfs:subClassOf/owl:unionOf/rdf:rest*/rdf:first ?kind }"
    for rows in (kb.query(query), rdflib.Graph().parse(tmp_path / "a.owl").query(query)):
        assert sorted(str(row[0]) for row in rows) == [EX + "Boat", EX + "Car"]


def test_a_later_triple_adds_to_a_subject_that_it_does_not_type(kb, write):
    kb.ingest(write("a.ttl", ":a a :Car ; :wheels 4 ."), cases_of="owl:Thing")
    kb.ingest(write("b.ttl", ":a :doors 2 ."))
    assert [tuple(row) for row in kb.cases()] == [(EX + "a", 3)]


def test_wikidata_has_its_own_types_and_labels(write, said):
    (facts,) = said(write("a.ttl", WIKIDATA), cases_of="human").values()
    assert facts == ["hobby Q1 painter", "occupation Q1 painter", "twin Q1"]


def test_same_as_joins_descriptions(write, said):
    turtle = """:b a :T ; :kg 1 ; owl:sameAs :a1 . :a1 :in :roma . :a2 owl:sameAs :a1 ; :colour :red .
        :c a :T ; :in :rome . :d a :T ; owl:sameAs :c ; :kg 2 . :roma owl:sameAs :rome ."""
    assert said(write("a.ttl", turtle), cases_of="T") == {
        "b": ["colour b red", "in b roma", "kg b 1.0"],
        "c": ["in c roma", "kg c 2.0"],
    }
    assert list(said(write("a.ttl", turtle), cases_of="T", exclude="owl:sameAs")) == ["b", "c", "d"]


@pytest.mark.parametrize("other", ["a", "z"])
def test_same_as_joins_a_stored_case_and_loses_nothing(kb, write, other):
    kb.ingest(write("a.ttl", ":m a :T ; :kg 1 ."), cases_of="T")
    kb.ingest(write("b.ttl", f":{other} a :T ; :cm 2 ; owl:sameAs :m ."))
    assert [tuple(row) for row in kb.cases()] == [(EX + min(other, "m"), 2)]
    assert count(kb, "?s :kg|:cm ?o") == 2


def test_numbers_and_dates_in_strings_are_read_as_in_a_table(write):
    turtle = """:a a :T ; :grams "1,200.5" ; :made "31/01/2024" ; :zip "02134" ; :code "A1" .
        :b a :T ; :grams "34" ; :made "01/02/2024" ; :zip "90210" ; :code "7" . :c a :T ; :grams "n/a" ."""
    cases = read_cases(write("a.ttl", turtle), cases_of="T")
    values = [[fact[2] for fact in case.facts] for case in cases.values()]
    assert values == [
        [1200.5, datetime(2024, 1, 31), "02134", "A1"],
        [34.0, datetime(2024, 2, 1), "90210", "7"],
        [],
    ]
    later = write("b.ttl", ':d a :T ; :grams "1" ; :zip "10001" .')
    (case,) = read_cases(later, cases_of="T", vocabulary=cases[EX + "a"].vocabulary).values()
    assert [fact[2] for fact in case.facts] == [1.0, "10001"]


def test_dates_with_two_readings_stay_text_with_a_warning(write, said, caplog):
    assert said(write("a.ttl", ':a a :T ; :made "01/02/2024" .'), cases_of="T") == {
        "a": ["made a 01/02/2024"]
    }
    assert "could be 2024-02-01 or 2024-01-02" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.nt", f"<{EX}a> <{rdflib.RDF.type}> <{EX}T> .\n\n\n<{EX}a> <{EX}p> <{EX}x y> ."),
        ("a.ttl", f":a a :T ;\n :p <{EX}x y>, <http://a:b/> ."),
        ("a.jsonld", json.dumps({"@id": EX + "a", "@type": EX + "T", EX + "p": {"@id": EX + "x y"}})),
    ],
)
def test_a_bad_iri_is_escaped_with_one_warning(write, caplog, name, text):
    (case,) = read_cases(write(name, text), cases_of="T").values()
    assert [fact[2] for fact in case.facts] == [EX + "x%20y"]
    (warning,) = caplog.messages
    assert "x y" in warning
    assert ("line 4" in warning) == (name != "a.jsonld")


def test_schema_org_is_known_and_a_file_stands_for_another_context(kb, write, said):
    kettle = {"type": "Product", "id": EX + "a", "color": "red", "offers": {"price": "19.99"}}
    expected = {"a": ["color a red", "offers a _", "price _ 19.99"]}
    known = write("a.jsonld", json.dumps({"@context": "https://schema.org/"} | kettle))
    assert said(known, cases_of="schema:Product") == expected

    other = write("b.jsonld", json.dumps({"@context": [EX + "context", {"x": EX}]} | kettle))
    contexts = {EX + "context": write("copy.json", '{"@context": {"@import": "http://schema.org"}}')}
    assert said(other, cases_of="Product", contexts=contexts) == expected
    with pytest.raises(InputError, match=f"--context {EX}context=FILE"):
        kb.ingest(other, cases_of="Product")
    kb.ingest(other, cases_of="Product", contexts=contexts)
    assert kb.ingest(other).cases == 1
    write("copy.json", f'{{"@context": "{EX}context"}}')
    with pytest.raises(InputError, match="includes itself"):
        read_cases(other, cases_of="Product", contexts=contexts)


def test_an_empty_namespace_breaks_nothing(kb, write):
    xml = f'<rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns:ex="{EX}" xmlns=""><ex:T rdf:about="{EX}a"/></rdf:RDF>'
    for source in (path := write("a.rdf", xml), rdflib.Graph().parse(path)):
        kb.ingest(source, cases_of="ex:T")
        assert count(kb, "?s a ex:T") == 1


def test_an_import_that_was_ingested_draws_no_warning(kb, write, caplog):
    importing = write("a.ttl", ":one a owl:Ontology ; owl:imports :two, :three . :a a :T .")
    kb.ingest(write("b.ttl", ":two a owl:Ontology ."))
    kb.ingest(importing, write("c.ttl", ":x a owl:Ontology ; owl:versionIRI :three ."), cases_of="T")
    assert "import" not in caplog.text.replace(str(importing.parent), "")


def test_me_in_two_files_is_two_resources_whatever_their_paths(kb, write):
    ann, bob = (write(f"{n}.ttl", f"<#me> a <#Person> ; <#age> {len(n)} .") for n in ("ann", "robert"))
    kb.ingest(ann, cases_of="Person")
    kb.ingest(bob)
    before = names(kb)
    assert len(before) == 2
    assert before[:1] == list(read_cases(write("copy.ttl", ann.read_bytes()), cases_of="Person"))
    kb.ingest(write("ann.ttl", "<#me> a <#Person> ; <#age> 40 ."))
    assert names(kb) == before
    assert sorted(row[0] for row in kb.query("SELECT ?n { ?s <urn:sortal:file/#age> ?n }")) == [6, 40]


def test_an_edited_file_replaces_its_blank_nodes_and_keeps_their_names(tmp_path, write):
    parts = [f"[] a :T ; :has [ :kg {kg} ] ; :steps (1 2) ." for kg in (1, 2, 2, 3)]
    (tmp_path / "old").mkdir()
    with KnowledgeBase(tmp_path / "old/a.kb") as kb:
        kb.ingest(write("old/a.ttl", " ".join(parts[1:])), write("old/b.ttl", parts[1]), cases_of="T")
        weights = dict(map(tuple, kb.query("SELECT ?s ?kg { ?s :has/:kg ?kg }")))
    shutil.move(tmp_path / "old", tmp_path / "new")
    with KnowledgeBase(tmp_path / "new/a.kb") as kb:
        assert kb.ingest(write("new/a.ttl", " ".join(parts)))[:2] == (4, 1)
        assert weights.items() < dict(map(tuple, kb.query("SELECT ?s ?kg { ?s :has/:kg ?kg }"))).items()
        assert len(names(kb)) == count(kb, "?s :kg ?kg") == 5
        kb.ingest(write("new/a.ttl", parts[0]))
        assert len(names(kb)) == count(kb, "?s :kg ?kg") == 2


def test_an_rdflib_graph_that_has_grown_replaces_its_blank_nodes(kb, write):
    graph = rdflib.Graph().parse(write("a.ttl", "[] a :T ; :kg 1 . [] a :T ; :kg 2 ."))
    kb.ingest(graph, cases_of="T")
    kb.ingest(graph.parse(write("b.ttl", "[] a :T ; :kg 3 .")))
    assert len(names(kb)) == 3
    graph.remove((None, None, None))
    kb.ingest(graph.parse(write("c.ttl", "[] a :T ; :kg 1 .")))
    assert len(names(kb)) == 4


def test_a_file_whose_iris_had_no_scope_keeps_them_and_another_file_does_not_take_them(
    kb, write, monkeypatch
):
    with monkeypatch.context() as released:
        released.setattr("sortal.kb.readers.rdf.documents.scoped", lambda quads, _: (Quads.of(quads), False))
        kb.ingest(write("a.ttl", "<#me> a :T ; :kg 1 ."), cases_of="T")
    kb.ingest(write("b.ttl", "<#me> a :T ."))
    kb.ingest(write("a.ttl", "<#me> a :T ; :kg 2 ."))
    assert len(names(kb)) == 2
    assert [tuple(row) for row in kb.query("SELECT ?s ?kg { ?s :kg ?kg }")] == [("urn:sortal:file/#me", 2)]
