import pytest
import rdflib
from rdflib import DCTERMS, RDF, SKOS, URIRef

from sortal import KnowledgeBase
from sortal.datasets import DEMO_FILE
from tests.trees import tree

PARTS = """@prefix ex: <http://example.org/> .
ex:a a ex:Part ; ex:mass 1 ; ex:colour ex:red .
ex:b a ex:Part ; ex:mass 2 ; ex:colour ex:red .
ex:c a ex:Part ; ex:mass 90 ; ex:colour ex:blue ."""


@pytest.fixture(scope="module", params=[None, "http://example.org/stories/"])
def kb(request, tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("kb") / "demo.kb", base=request.param) as kb:
        kb.ingest(DEMO_FILE)
        kb.cluster()
        yield kb


def test_similarity_is_that_of_match(kb):
    rows = kb.query("""SELECT ?name (sortal:similarity(?a, ?b) AS ?x)
        (sortal:similarity("pan-fire", ?name) AS ?y) {
        ?a rdfs:label "pan-fire" . ?b a sortal:Case ; rdfs:label ?name }""")
    assert len(rows) == 24
    assert all(row.x == row.y == kb.match("pan-fire", row.name).nsim for row in rows)


@pytest.mark.parametrize("arguments", ['"pan-fire", "nobody"', '"pan-fire", owl:Thing', '"pan-fire"'])
def test_similarity_of_what_is_no_case_is_unbound(kb, arguments, capfd):
    assert kb.query(f"SELECT (sortal:similarity({arguments}) AS ?x) {{}}") == [(None,)]
    assert not capfd.readouterr().err


def test_similarity_of_rdf_instances(tmp_path):
    (tmp_path / "parts.ttl").write_text(PARTS)
    with KnowledgeBase(tmp_path / "parts.kb") as kb:
        kb.ingest(tmp_path / "parts.ttl", cases_of="ex:Part")
        rows = kb.query("SELECT ?b (sortal:similarity(ex:a, ?b) AS ?x) { ?b a ex:Part } ORDER BY DESC(?x)")
        assert [row.b[-1] for row in rows] == ["a", "b", "c"]
        assert all(row.x == kb.match("http://example.org/a", row.b).nsim for row in rows)


def test_owlready_classes(kb):
    ontology = kb.to_owlready()
    classes = {found.iri: found for found in ontology.classes()}
    for row in kb.tree():
        assert classes[row.concept].label == [row.label]
        assert len(classes[row.concept].instances()) == row.size
        assert row.parent is None or issubclass(classes[row.concept], classes[row.parent])
    assert kb.to_owlready().world is not ontology.world
    assert len(list(kb.to_owlready(world=ontology.world).classes())) == len(classes)


def test_a_copy_leaves_the_worlds_own_ontology_alone(kb):
    import owlready2

    own = owlready2.World().get_ontology("urn:sortal:kb#")
    with own:
        type("Mine", (owlready2.Thing,), {})
    copy = kb.to_owlready(world=own.world)
    assert [found.name for found in own.classes()] == ["Mine"]
    assert {found.iri for found in copy.classes()} >= {row.concept for row in kb.tree()}


@pytest.mark.parametrize("name", ["tree.skos.ttl", "tree.skos.rdf"])
def test_skos(kb, tmp_path, name):
    graph = rdflib.Graph().parse(kb.export(tmp_path / name))
    [scheme], rows = graph.subjects(RDF.type, SKOS.ConceptScheme), kb.tree()
    links = {(URIRef(row.concept), URIRef(row.parent)) for row in rows[1:]}
    assert set(graph[: SKOS.broader]) == links == {(b, a) for a, b in graph[: SKOS.narrower]}
    assert list(graph[scheme : SKOS.hasTopConcept]) == [URIRef(rows[0].concept)]
    for row in rows:
        assert [str(label) for label in graph[URIRef(row.concept) : SKOS.prefLabel]] == [row.label]
        assert (URIRef(row.concept), SKOS.inScheme, scheme) in graph
    assert len(set(graph.subjects(DCTERMS.subject))) == 24


def test_a_hierarchy_displays_itself():
    small = tree({"*<b>&": "ab", "*other": "c"})
    assert repr(small) == "<Hierarchy by nearest-merge: 3 concepts, 3 members>"
    assert ">&lt;b&gt;&amp;</b> <small>size 2," in small._repr_html_()
    wide = tree({f"*c{n}": "a" for n in range(1000)})._repr_html_()
    assert wide.count("</b>") == 149 and "851 more below" in wide
