import contextlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyoxigraph
import pytest

from sortal.errors import InputError, LimitError
from sortal.kb.ontology.owl import vocabulary_triples
from sortal.kb.terms import PREFIXES
from tests.stored import ANIMALS, add, animals, categories, contexts


@pytest.fixture
def zoo(kb, write):
    kb.ingest(write("animals.csv", ANIMALS), id="id")
    return kb


@pytest.fixture(scope="module")
def listener():
    """A server of our own, and the requests that reach it."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.path)
            self.send_error(404)

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", requests
        server.shutdown()


def test_flat_facts_are_plain_triples(zoo):
    rows = zoo.query(
        'SELECT ?name ?legs { ?c predicate:coat "fur"; predicate:legs 4, ?legs; rdfs:label ?name }'
    )
    assert (rows.columns, sorted(rows)) == (("name", "legs"), [("cat", 4), ("dog", 4)])
    assert zoo.query("ASK { predicate:legs sortal:arity 2 ; sortal:commutative false }") is True


def test_an_argument_is_not_asserted(kb, write):
    kb.ingest(write("c.jsonl", '{"name": "c", "facts": [["not", ["eats", "a", "b"]]]}'))
    assert kb.query("ASK { ?a predicate:eats ?b }") is False
    assert kb.query("ASK { ?case sortal:fact [ sortal:functor predicate:not ; sortal:arg1/sortal:arg2 ?b ] }")


def test_only_each_learners_latest_result_is_seen(zoo):
    first = animals()
    first.concepts["b"].label = "superseded"
    add(zoo, first), add(zoo, animals()), add(zoo, categories())
    counts = zoo.query("""SELECT ?label (COUNT(DISTINCT ?case) AS ?n) {
        ?c a sortal:Concept ; sortal:natural true ; rdfs:label ?label ;
           sortal:size ?size ; sortal:cohesiveness ?cohesiveness .
        ?case a/rdfs:subClassOf* ?c } GROUP BY ?label""")
    assert dict(counts) == {'four "legs" <&>': 3, "hen": 1}
    statements = zoo.query("""SELECT ?n ?p { ?c sortal:generalization ?g .
        GRAPH ?g { ?s sortal:functor ?predicate ; sortal:count ?n ; sortal:probability ?p } }""")
    assert sorted(statements) == [(2, 2 / 3), (3, 1.0)]
    assert zoo.query('ASK { GRAPH ?g { ?c rdfs:label "superseded" } }') is False


def test_terms_inherit_their_categorys_feature_types(zoo):
    add(zoo, categories())
    words = zoo.query("""SELECT ?word ?weight { ?term rdfs:label "sea bass" ; rdfs:subClassOf+
        [ owl:onProperty sortal:hasFeatureType ; owl:someValuesFrom ?type ] .
        ?type rdfs:subClassOf sortal:FeatureType ;
              sortal:word [ sortal:text ?word ; sortal:weight ?weight ] }""")
    assert dict(words) == {"river": 0.25, "swim": 0.125}


def test_runs_and_retired_concepts_are_recorded(zoo):
    add(zoo, animals()), add(zoo, animals())
    assert zoo.query("""ASK { ?new prov:wasRevisionOf/sortal:revision 1 ;
        prov:wasGeneratedBy [ a prov:Activity ; sortal:method "default" ;
        sortal:version ?v ; prov:used ?cases ; prov:endedAtTime ?t ] }""")
    retired = "SELECT ?next { kb:concept-old owl:deprecated true ; dcterms:isReplacedBy ?next }"
    assert zoo.query(retired) == [("urn:sortal:kb#concept-a",)]


def test_every_term_in_use_is_defined(zoo, write):
    zoo.ingest(write("c.jsonl", '{"name": "c", "facts": [["not", ["red", "a"]]]}'))
    add(zoo, animals()), add(zoo, contexts()), add(zoo, categories())
    used = {term for triple in zoo.query("SELECT * { ?s ?p ?o }") for term in triple}
    own = {term for term in used if str(term).startswith(PREFIXES["sortal"])}
    defined = {subject[1:-1] for subject, _, _ in vocabulary_triples()}
    assert len(own) > 40
    assert own - defined == {PREFIXES["sortal"] + "arg2"}


@pytest.mark.parametrize(
    "pattern",
    [
        "SERVICE <URL> { ?s ?p ?o }",
        "sErViCe SILENT <URL> { ?s ?p ?o }",
        "SERVICESILENT<URL>{ ?s ?p ?o }",
        "SERVICE:x { ?s ?p ?o }",
        "SERVICE # why\n <URL> { ?s ?p ?o }",
        "FILTER(1<2)SERVICE:x#>\n{ ?s ?p ?o }",
        "{ SELECT * { FILTER EXISTS { SERVICE <URL> { ?s ?p ?o } } } }",
    ],
)
def test_service_is_refused(zoo, listener, pattern):
    url, requests = listener
    query = f"PREFIX : <{url}> SELECT * {{ {pattern.replace('URL', url)} }}"
    with pytest.raises(InputError, match="SERVICE is refused"):
        zoo.query(query)
    assert requests == []
    # Unguarded, the engine does send it.
    with contextlib.suppress(OSError, RuntimeError):
        list(pyoxigraph.Store().query(query))
    assert requests
    requests.clear()


def test_nothing_else_is_fetched(zoo, listener):
    url, requests = listener
    assert zoo.query(f"SELECT * FROM <{url}> {{ ?s ?p ?o }}") == []
    for update in (f"LOAD <{url}>", "DELETE WHERE { ?s ?p ?o }"):
        with pytest.raises(InputError, match="cannot change"):
            zoo.query(update)
    assert requests == []


def test_the_word_service_is_free_to_use(kb, write):
    text = "@prefix service: <http://example.org/service#> . service:a a service:Service ."
    text += "service:a service:is 'SERVICE' ."
    kb.ingest(write("s.ttl", text), cases_of="http://example.org/service#Service")
    query = (
        "SELECT ?service { ?service <http://example.org/service#is> 'SERVICE'; a service:Service } #service"
    )
    assert kb.query(query) == [("http://example.org/service#a",)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n ?s nope:x ?o }", "line 2.*Prefix not found"),
        ("SELECT ?service { ?service ?p }", "not valid SPARQL"),
        ("SELECT (<urn:f>(1) AS ?x) {}", "urn:f"),
        ("missing.rq", "missing.rq"),
    ],
)
def test_a_faulty_query_is_explained(zoo, query, message):
    with pytest.raises(InputError, match=message):
        zoo.query(query)


@pytest.mark.parametrize(
    "middle", ["(" * 10_000 + "1" + ")" * 10_000, "1+" * 10_000 + "1", " " * 1_000_000], ids=len
)
def test_a_query_that_would_overflow_the_engine_is_refused(zoo, middle):
    with pytest.raises(LimitError):
        zoo.query(f"ASK {{ FILTER({middle}) }}")


def test_a_query_may_be_a_file(zoo, write):
    rows = zoo.query(write("q.rq", "\ufeffCONSTRUCT WHERE { ?s predicate:legs 2 }"))
    assert rows == [("urn:sortal:kb#case/hen", "urn:sortal:kb#predicate/legs", 2)]


def test_a_query_file_finds_an_accent_as_the_graph_spells_it(kb, write):
    kb.ingest(write("g.ttl", '<urn:x:a> a <urn:x:T> ; <urn:x:p> "cafe\u0301" .'), cases_of="T")
    assert kb.query(write("q.rq", 'ASK { ?s <urn:x:p> "cafe\u0301" }')) is True
