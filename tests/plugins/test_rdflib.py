import socket
import subprocess
import sys

import pytest
import rdflib
from rdflib import RDF, RDFS, Dataset, Graph, Literal, Namespace, URIRef
from rdflib.compare import isomorphic
from rdflib.plugins.sparql import prepareQuery

from sortal import KnowledgeBase, SortalError
from sortal.datasets import DEMO_FILE

SORTAL, EX = Namespace("urn:sortal:vocabulary#"), Namespace("http://example.org/")
COFFEE = URIRef("urn:sortal:kb#case/coffee-cools")
DGR = "(defdescription pond entities (a b) expressions (((flow a b) :name f) (cause (greater a b) f)))"
TRIG = """@prefix ex: <http://example.org/> .
ex:one { ex:a ex:p "x"@en, 2, "plain", [ ex:q true ] }
ex:two { ex:a ex:p 2 }"""


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("kb") / "demo.kb") as kb:
        kb.ingest(DEMO_FILE)
        kb.cluster()
        yield kb


def opened(kind, kb, **options):
    graph = kind(store="Sortal", **options)
    graph.open(str(kb.store.path))
    return graph


def test_the_entry_point_needs_no_import(kb):
    script = "import rdflib, sys; g = rdflib.Graph(store='Sortal'); g.open(sys.argv[1]); print(len(g))"
    [(triples,)] = kb.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")
    assert int(subprocess.check_output([sys.executable, "-c", script, kb.store.path])) == triples


@pytest.mark.parametrize("kind", [Graph, Dataset])
def test_patterns_paths_and_queries(kb, kind):
    graph = opened(kind, kb)
    natural = {URIRef(row.concept) for row in kb.tree() if row.natural}
    assert set(graph.subjects(SORTAL.natural, Literal(True))) == natural
    assert {row.c for row in graph.query("SELECT ?c { ?c sortal:natural true }")} == natural
    assert URIRef(kb.tree()[0].concept) in graph.objects(COFFEE, RDF.type / (RDFS.subClassOf * "*"))
    assert list(graph.triples((Literal("x"), None, None))) == []
    assert graph.query("ASK { ?c a sortal:Case }").askAnswer
    assert len(graph.query("CONSTRUCT WHERE { ?c sortal:natural true }").graph) == 4


def test_named_graphs(kb):
    for graph in (opened(Dataset, kb).graph(COFFEE), opened(Graph, kb, identifier=COFFEE)):
        assert list(graph.subjects(RDF.type, SORTAL.Case)) == [COFFEE]
        assert [row.c for row in graph.query("SELECT ?c { ?c a sortal:Case }")] == [COFFEE]
    assert COFFEE in {graph.identifier for graph in opened(Dataset, kb).graphs()}


def test_terms_and_quads_come_back_as_they_went_in(tmp_path):
    (tmp_path / "d.trig").write_text(TRIG)
    with KnowledgeBase(tmp_path / "d.kb") as kb:
        kb.ingest(tmp_path / "d.trig")
    dataset, original = opened(Dataset, kb), Dataset().parse(data=TRIG, format="trig")
    assert set(dataset.graph(EX.one)) >= {
        t for t in original.graph(EX.one) if isinstance(t[2], Literal) and t[0] == EX.a
    }
    assert {EX.one, EX.two} <= {quad[3] for quad in dataset.quads((EX.a, EX.p, Literal(2), None))}
    assert len(list(opened(Dataset, kb, default_union=True).triples((EX.a, EX.p, Literal(2))))) == 1
    assert len(dataset.query("SELECT * { ex:a ex:p/ex:q true }")) == 1
    assert len(Dataset().parse(data=dataset.serialize(format="nquads"), format="nquads")) == len(dataset)


def test_bindings_and_prepared_queries(kb):
    graph, nsim = opened(Graph, kb), kb.match("coffee-cools", "pan-fire").nsim
    text = "SELECT ?n { ?b rdfs:label 'pan-fire' BIND (sortal:similarity(?a, ?b) AS ?n) }"
    for query in (text, prepareQuery(text, {"sortal": SORTAL, "rdfs": RDFS})):
        assert [row.n.value for row in graph.query(query, initBindings={"a": COFFEE})] == [nsim]


@pytest.mark.parametrize("bindings", [{}, {"x": COFFEE}])
@pytest.mark.parametrize(
    "query", ["ASK { SERVICE <URL> { ?s ?p ?o } }", "ASK { FILTER EXISTS { SERVICE <URL> { ?s ?p ?o } } }"]
)
def test_no_query_reaches_the_network(kb, query, bindings):
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.raises(SortalError, match="refused"):
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        opened(Dataset, kb).query(query.replace("URL", address), initBindings=bindings)


def test_no_query_reads_a_file(kb, tmp_path):
    (tmp_path / "other.ttl").write_text("<a:s> <a:p> <a:o> .")
    query = f"ASK FROM <{(tmp_path / 'other.ttl').as_uri()}> {{ ?s ?p ?o }}"
    assert not opened(Dataset, kb).query(query).askAnswer
    with pytest.raises(SortalError, match="refused"):
        opened(Dataset, kb).query(query, initBindings={"x": COFFEE})


def test_it_is_read_only(kb, tmp_path):
    graph, triple = opened(Graph, kb), (COFFEE, RDF.type, SORTAL.Case)
    for change in (graph.add, graph.remove, lambda _: graph.update("CLEAR ALL")):
        with pytest.raises(SortalError, match="read only"):
            change(triple)
    with pytest.raises(SortalError, match="no knowledge base"):
        Graph(store="Sortal").open(str(tmp_path / "none.kb"))


@pytest.mark.parametrize("format", ["dgr", "meld"])
def test_a_parser_gives_the_triples_of_ingest(tmp_path, format):
    path = tmp_path / f"pond.{format}"
    path.write_text(DGR if format == "dgr" else "(in-microtheory pond) (cause (greater a b) (flow a b))")
    with KnowledgeBase(tmp_path / "p.kb") as kb:
        kb.ingest(path)
    stored = opened(Graph, kb).query("CONSTRUCT WHERE { ?s ?p ?o }").graph
    assert (None, SORTAL.functor, URIRef("urn:sortal:kb#predicate/cause")) in stored
    assert isomorphic(Graph().parse(path, format=format), stored)
    assert isomorphic(Graph().parse(data=path.read_text(), format=format), stored)
    dataset = Dataset()
    dataset.parse(path, format=format)
    assert (None, RDF.type, SORTAL.Case) in dataset.graph(URIRef("urn:sortal:kb#case/pond"))


def test_a_parser_finds_the_vocabulary_beside_a_file(data):
    path = next((data / "sme" / "classic").rglob("*water*.dgr"))
    graph = rdflib.Graph().parse(path, format="dgr")
    assert graph.value(URIRef("urn:sortal:kb#predicate/pressure"), SORTAL.kind) == Literal("function")


@pytest.mark.parametrize("bindings", [None, {"kind": SORTAL.Case}])
def test_a_query_has_the_base_that_it_is_given(kb, bindings):
    graph, query = opened(Graph, kb), f"ASK {{ ?case a ?kind FILTER (<pond> = <{EX.pond}>) }}"
    assert graph.query(query, base=str(EX), initBindings=bindings).askAnswer
    assert not graph.query(query, base="http://example.com/", initBindings=bindings).askAnswer
