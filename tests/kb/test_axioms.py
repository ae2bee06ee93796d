"""The export's restrictions, definitions and shapes, held to the OWL API, HermiT and pySHACL."""

import pyshacl
import pytest
import rdflib
from rdflib import OWL, RDF, RDFS, SH, XSD, Literal
from typer.testing import CliRunner

from sortal.cli import app
from sortal.errors import InputError
from tests.parts import EX, PREFIXES, bolt, category, ingested, motor, seal

SORTAL = rdflib.Namespace("urn:sortal:vocabulary#")
AXIOMS = """
    ex:material a owl:ObjectProperty, owl:FunctionalProperty . ex:steel owl:differentFrom ex:rubber .
    ex:grams a owl:DatatypeProperty, owl:FunctionalProperty . ex:volts rdfs:range <%s> .
    ex:colour a owl:AnnotationProperty . ex:Motor rdfs:label "Motor" ; owl:disjointWith ex:Thread .
    ex:b0 rdfs:label "Bolzen"@de, "bolt"@en . ex:b1 ex:made "2020-01-02"^^<%s> .
""" % (XSD.string, XSD.date)  # noqa: UP031


def exported(kb, name="out.ttl", **options):
    return rdflib.Graph().parse(kb.export(kb.store.path.with_name(name), **options), format="turtle")


def merged(kb, source, more="", **options):
    graph = exported(kb, **options).parse(source).parse(data=PREFIXES + more)
    graph.serialize(path := source.with_name("merged.nt"), "nt", encoding="utf-8")
    return path


def holders(graph, restriction):
    query = f"SELECT ?c {{ ?c rdfs:subClassOf [ {restriction} ] }}"
    return {row.c for row in graph.query(query, initNs={"ex": EX, "owl": OWL, "rdfs": RDFS, "xsd": XSD})}


def test_what_every_member_has_is_a_restriction_on_the_highest_class(kb, write):
    ingested(kb, write, AXIOMS)
    graph, (bolts, seals, motors) = exported(kb), (category(kb, name) for name in ("b0", "s0", "m0"))
    assert holders(graph, "owl:onProperty ex:material ; owl:hasValue ex:steel") == {bolts}
    assert holders(graph, "owl:onProperty ex:has ; owl:someValuesFrom ex:Thread") == {bolts}
    assert holders(graph, "owl:onProperty ex:has ; owl:someValuesFrom/owl:hasValue 2") == {bolts}
    assert holders(graph, "owl:onProperty ex:soft ; owl:hasValue true") == {seals}
    assert holders(graph, "owl:onProperty/owl:inverseOf ex:engine ; owl:someValuesFrom owl:Thing") == {motors}
    assert bolts in holders(graph, "owl:onProperty ex:grams ; owl:someValuesFrom/owl:onDatatype xsd:decimal")
    # Numbers in strings have no order in OWL, and an annotation can have no restriction.
    assert holders(graph, "owl:onProperty ex:volts ; owl:someValuesFrom ?any") == {motors}
    assert holders(graph, "owl:onProperty ex:volts ; owl:someValuesFrom rdfs:Literal") == {motors}
    assert not holders(graph, "owl:onProperty ex:colour")


def test_the_users_classes_and_labels_are_respected(kb, write):
    ingested(kb, write, AXIOMS)
    graph, motors = exported(kb), category(kb, "m0")
    assert {(motors, RDFS.subClassOf, EX.Motor), (motors, SORTAL.coincidesWith, EX.Motor)} <= set(graph)
    assert [str(graph.value(term, RDFS.label)) for term in (EX.Motor, motors)] == ["Motor", "Motor (learned)"]
    assert set(graph.objects(EX.b0, RDFS.label)) == {Literal("Bolzen", "de"), Literal("bolt", "en")}
    assert kb.rename_from(kb.store.path.with_name("out.ttl")) == []


def test_an_export_with_its_source_is_owl_2_dl_and_consistent(kb, write, owl_check):
    source = ingested(kb, write, AXIOMS)
    assert owl_check(merged(kb, source, definitions=True))["punned"] == 0
    assert {check.result for check in kb.check()} == {"passed"}


def test_hermit_alone_classifies_new_individuals(kb, write, java):
    import owlready2

    source, world = ingested(kb, write), owlready2.World()
    with merged(kb, source, bolt(20) + seal(20) + motor(20), definitions=True).open("rb") as file:
        world.get_ontology("urn:test#").load(fileobj=file, format="ntriples")
    owlready2.sync_reasoner_hermit(world, debug=0)
    categories = {str(category(kb, f"{kind}0")): kind for kind in "bsm"}
    for kind in "bsm":
        found = {getattr(c, "iri", "") for c in world[str(EX[f"{kind}20"])].INDIRECT_is_a}
        assert [categories[iri] for iri in found & categories.keys()] == [kind]
    assert (None, OWL.equivalentClass, None) not in exported(kb)


def test_a_definition_that_a_member_does_not_fit_is_only_sufficient(kb, write):
    ingested(kb, write, "ex:odd a ex:Part .")
    kb.move(str(EX.odd), str(motors := category(kb, "m0")))
    graph = exported(kb, definitions=True)
    assert (motors, OWL.equivalentClass, None) not in graph
    assert any(isinstance(node, rdflib.BNode) for node in graph.subjects(RDFS.subClassOf, motors))
    assert (motors, RDFS.subClassOf, EX.Motor) not in graph


def test_members_conform_to_their_shapes_and_others_do_not(kb, write):
    data = rdflib.Graph().parse(ingested(kb, write, AXIOMS + f'ex:b2 ex:made "soon"^^<{XSD.date}> .'))
    shapes = exported(kb, "out.shacl.ttl")
    assert len(set(shapes.subjects(RDF.type, SH.NodeShape))) == 3
    assert pyshacl.validate(data, shacl_graph=shapes)[0]
    for wrong in (
        (EX.b0, EX.material, EX.rubber),
        (EX.s0, EX.has, EX.s1),
        (EX.s1, RDF.type, category(kb, "b0")),
    ):
        conforms = pyshacl.validate(rdflib.Graph().add(wrong) + data, shacl_graph=shapes)[0]
        # A shape is open: it allows a property that no member had.
        assert conforms == (wrong[1] == EX.has)


@pytest.mark.parametrize("name", ["out.owl", "out.skos.ttl", "out.shacl.ttl", "out.svg"])
def test_an_export_without_individuals_names_none(kb, write, name):
    lines = [
        f'ex:secret{n} a ex:P ; rdfs:label "Secret {n}" ; ex:boss ex:secret{n // 6} .' for n in range(12)
    ]
    kb.ingest(write("p.ttl", PREFIXES + "\n".join(lines)), cases_of=str(EX.P))
    kb.cluster(k=2)
    assert any("Secret" in row.label for row in kb.tree())
    text = kb.export(kb.store.path.with_name(name), individuals="none").read_text("utf-8")
    assert "secret" not in text.lower()


@pytest.mark.parametrize("name", ["out.html", "out.nq"])
def test_a_file_of_every_case_cannot_be_without_individuals(kb, write, tmp_path, name):
    ingested(kb, write)
    with pytest.raises(InputError, match="has every case"):
        kb.export(tmp_path / name, individuals="none")


@pytest.mark.parametrize("also", ["", 'ex:b1 ex:barksAt "the moon" .'])
@pytest.mark.parametrize("learned", [True, False])
def test_check_reasons_with_properties_that_owl_was_not_told_of(kb, write, java, learned, also):
    text = f"""ex:Part owl:disjointWith ex:Dog . ex:barksAt a <{RDF.Property}> ; rdfs:domain ex:Dog .
        ex:b0 a ex:Part ; ex:barksAt ex:b1 . ex:b1 a ex:Part . {also}"""
    kb.ingest(write("p.ttl", PREFIXES + text), cases_of=str(EX.Part))
    if learned:
        kb.cluster()
    assert kb.check()[-1].result == "failed"


def test_the_knowledge_base_has_the_restrictions_among_the_defining_statements(kb, write):
    ingested(kb, write)
    rows = kb.query("SELECT ?c { ?c rdfs:subClassOf [ owl:onProperty ex:material ; owl:hasValue ex:steel ] }")
    assert [str(row.c) for row in rows] == [str(category(kb, "b0"))]


def test_check_exits_with_1_if_hermit_gives_no_verdict(kb, write, java):
    ingested(kb, write)
    run = CliRunner().invoke(app, ["check", "--timeout", "0.01", "--kb", str(kb.store.path)])
    assert run.exit_code == 1 and "no answer" in run.stdout
