import json
from collections import Counter

import pytest

from sortal import KnowledgeBase
from sortal.kb import index
from tests.stored import add, animals

NAMES = [f"c{n}" for n in range(40)]
OUTLINED = [
    "SELECT * { ?c sortal:natural true ; rdfs:label ?label ; sortal:size ?size }",
    "SELECT * { ?case a/rdfs:subClassOf* ?c . ?c a sortal:Concept }",
    "SELECT * { ?c a sortal:Concept ; rdfs:subClassOf* ?above }",
    "SELECT * { ?c sortal:defining [ sortal:text ?text ] OPTIONAL { ?c rdfs:subClassOf+ ?above } }",
    "SELECT * { ?x a ?type }",
    "SELECT * { GRAPH ?g { ?x rdfs:label ?label } }",
    "SELECT * { GRAPH ?g {} }",
    "CONSTRUCT WHERE { ?x rdfs:label ?label }",
]
WHOLE = [
    "SELECT * { ?s ?p ?o }",
    "SELECT * { ?s a predicate:red ; ?p ?o }",
    "SELECT * { ?s predicate:near ?o }",
    "PREFIX rdfs: <urn:sortal:kb#predicate/ne> SELECT * { ?s rdfs:ar ?o }",
    "BASE <http://example.org/> SELECT * { ?s <beside> ?o }",
    r"SELECT * { ?s <http://example.org/b\u0065side> ?o }",
    r"PREFIX : <http:> SELECT * { ?s :\/\/example.org\/beside ?o }",
    "SELECT * { ?s sortal:arg1 ?o }",
    "SELECT * { ?s rdfs:label|^sortal:fact ?o }",
    "SELECT * { ?s !a ?o }",
    "SELECT * { ?s rdfs:subClassOf* ?o }",
    "SELECT * { ?s (a|rdfs:label?)+ ?o }",
    "SELECT * { { ?s a sortal:Case } UNION { ?s rdfs:subClassOf? ?o } }",
    "SELECT * { <urn:sortal:kb#case/c1/y> rdfs:subClassOf* ?o }",
    "SELECT * { ?c a sortal:Case FILTER NOT EXISTS { ?c sortal:fact ?f } }",
    "SELECT ?c (EXISTS { ?c sortal:fact ?f } AS ?x) { ?c a sortal:Case }",
    "SELECT * { { SELECT (COUNT(*) AS ?n) { [] sortal:functor [] } } }",
    "SELECT * { ?c a sortal:Case LATERAL { ?c sortal:fact ?f } }",
    "CONSTRUCT WHERE { ?s predicate:near ?o }",
    "DESCRIBE <urn:sortal:kb#case/c1>",
]


@pytest.fixture
def filled(kb, write):
    facts = [["red", "x"], ["near", "x", "y"], ["http://example.org/beside", "y", "z"]]
    facts.append(["cause", *facts[:2]])
    kb.ingest(write("cases.jsonl", "\n".join(json.dumps({"name": name, "facts": facts}) for name in NAMES)))
    add(kb, animals(NAMES[:4]))
    return kb


@pytest.mark.parametrize("query", OUTLINED + WHOLE)
def test_the_outline_is_used_only_where_it_gives_the_whole_answer(filled, monkeypatch, query):
    expected = Counter(filled.query(query))
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 0)
    with KnowledgeBase(filled.store.path) as large:
        assert Counter(large.query(query)) == expected
        assert large.store.index.extent.facts == (query in WHOLE)


def test_an_outline_follows_writes_and_gives_way_to_the_whole(filled, monkeypatch):
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 0)
    red = "SELECT * { ?x a predicate:red }"
    assert len(filled.query(red)) == 40
    filled.remove("c9")
    assert len(filled.query(red)) == 39
    assert len(filled.query("SELECT * { ?x predicate:near ?y }")) == 39
    filled.remove("c8")
    assert len(filled.query(red)) == 38
    assert filled.store.index.extent.facts
