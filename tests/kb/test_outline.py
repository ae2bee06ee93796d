import json
import random
import shutil
from collections import Counter

import pytest

from sortal import KnowledgeBase
from sortal.kb import index
from sortal.kb.terms import PREFIXES
from tests.stored import add, animals

NAMES = [f"c{n}" for n in range(40)]
OF_CONCEPTS = [
    "SELECT * { ?c sortal:natural true ; rdfs:label ?label ; sortal:size ?size }",
    "SELECT * { ?c a sortal:Concept, ?type ; rdfs:subClassOf ?up . ?up sortal:size ?n }",
]
OUTLINED = [
    "SELECT * { ?c a sortal:Concept . ?case a ?c }",
    "SELECT * { ?c a sortal:Concept ; ^a ?case }",
    "SELECT * { ?c a sortal:Concept OPTIONAL { ?x rdfs:label ?label } }",
    "SELECT * { ?c a sortal:Concept ; rdfs:subClassOf/rdfs:label ?label }",
    "SELECT * { ?c sortal:size|rdfs:label ?x }",
    "PREFIX s: <urn:sortal:vocabulary#> SELECT * { ?c a s:Case ; rdfs:label ?label }",
    "SELECT * { ?case a/rdfs:subClassOf* ?c . ?c a sortal:Concept }",
    "SELECT * { ?c a sortal:Concept ; rdfs:subClassOf* ?above }",
    "SELECT * { ?c sortal:defining [ sortal:text ?text ] OPTIONAL { ?c rdfs:subClassOf+ ?above } }",
    "SELECT * { ?x a ?type }",
    "SELECT * { GRAPH ?g { ?x rdfs:label ?label } }",
    "SELECT * { GRAPH ?g {} }",
    "CONSTRUCT WHERE { ?x rdfs:label ?label }",
]
NAMING = [
    "SELECT * { ?s predicate:near ?o }",
    "PREFIX rdfs: <urn:sortal:kb#predicate/ne> SELECT * { ?s rdfs:ar ?o }",
    "SELECT * { ?s sortal:arg1 ?o }",
    "SELECT * { ?s rdfs:label|^sortal:fact ?o }",
    "SELECT * { ?c a sortal:Case FILTER NOT EXISTS { ?c sortal:fact ?f } }",
    "SELECT ?c (EXISTS { ?c sortal:fact ?f } AS ?x) { ?c a sortal:Case }",
    "SELECT * { { SELECT (COUNT(*) AS ?n) { [] sortal:functor [] } } }",
    "CONSTRUCT WHERE { ?s predicate:near ?o }",
    "SELECT * { GRAPH ?g { ?s predicate:near/<http://example.org/beside> ?o } }",
    "SELECT * { ?s <http://example.org/fits>+ ?o }",
]
WHOLE = [
    "SELECT * { ?s ?p ?o }",
    "SELECT * { ?s a predicate:red ; ?p ?o }",
    "BASE <http://example.org/> SELECT * { ?s <beside> ?o }",
    r"SELECT * { ?s <http://example.org/b\u0065side> ?o }",
    r"PREFIX : <http:> SELECT * { ?s :\/\/example.org\/beside ?o }",
    "SELECT * { ?s !a ?o }",
    "SELECT * { ?s rdfs:subClassOf* ?o }",
    "SELECT * { ?s (a|rdfs:label?)+ ?o }",
    "SELECT * { { ?s a sortal:Case } UNION { ?s rdfs:subClassOf? ?o } }",
    "SELECT * { <urn:sortal:kb#case/c1/y> rdfs:subClassOf* ?o }",
    "SELECT * { ?c a sortal:Case LATERAL { ?c sortal:fact ?f } }",
    "DESCRIBE <urn:sortal:kb#case/c1>",
]
PARTS = "@prefix : <http://example.org/> . :a a :Part ; :fits :b . :b :fits :c . :g { :a :kg 2 }"


@pytest.fixture
def filled(kb, write):
    facts = [["red", "x"], ["near", "x", "y"], ["http://example.org/beside", "y", "z"]]
    facts.append(["cause", *facts[:2]])
    kb.ingest(write("cases.jsonl", "\n".join(json.dumps({"name": name, "facts": facts}) for name in NAMES)))
    kb.ingest(write("parts.trig", PARTS), cases_of="Part", collection="parts")
    add(kb, animals(NAMES[:4]))
    return kb


@pytest.mark.parametrize("query", OUTLINED + NAMING + WHOLE)
def test_an_index_leaves_out_only_what_changes_no_answer(filled, monkeypatch, query):
    expected = Counter(filled.query(query))
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 0)
    with KnowledgeBase(filled.store.path) as large:
        assert Counter(large.query(query)) == expected
        assert (not large.store.index.extent.left_out) == (query in WHOLE)


@pytest.mark.parametrize("query", OF_CONCEPTS)
@pytest.mark.parametrize(
    "own", ["", ":mine <urn:sortal:vocabulary#size> 1 ; sortal:natural true ; rdfs:label 'x' ."]
)
def test_a_query_about_concepts_indexes_no_case_unless_the_data_has_some_too(
    filled, write, monkeypatch, query, own
):
    prefixes = "".join(f"@prefix {name}: <{iri}> ." for name, iri in PREFIXES.items() if own)
    filled.ingest(write("parts.trig", prefixes + PARTS + own), collection="parts")
    expected = Counter(filled.query(query))
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 0)
    with KnowledgeBase(filled.store.path) as large:
        assert Counter(large.query(query)) == expected != Counter()
        assert any(large.store.cache().glob("index-*")) == bool(own)


def test_an_outline_follows_writes_and_keeps_the_predicates_that_were_asked_for(filled, monkeypatch):
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 0)
    red = "SELECT * { ?x a predicate:red }"
    assert len(filled.query(red)) == 40
    filled.remove("c9")
    assert len(filled.query(red)) == 39
    assert len(filled.query("SELECT * { ?x predicate:near ?y }")) == 39
    filled.remove("c8")
    assert len(filled.query(red)) == 38
    left_out = filled.store.index.extent.left_out
    assert "<urn:sortal:kb#predicate/near>" not in left_out
    assert "<http://example.org/beside>" in left_out


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_queries_and_writes_gives_the_whole_answers(filled, write, monkeypatch, seed):
    draw = random.Random(seed)
    for step in range(8):
        if draw.random() < 0.5:
            facts = [[draw.choice(["near", "far"]), "x", "z"], ["cause", ["red", "x"], ["red", "z"]]]
            filled.ingest(write(f"{step}.jsonl", json.dumps({"name": f"c{step + 5}", "facts": facts})))
        elif draw.random() < 0.5:
            filled.ingest(write("parts.trig", PARTS.replace(":c", f":c{step}")), collection="parts")
        query = draw.choice([*NAMING, "SELECT * { ?s predicate:far ?o }", *OUTLINED[-3:], WHOLE[0]])
        # On a copy, since a small knowledge base clears its folders out.
        with KnowledgeBase(
            shutil.copy(filled.store.path, filled.store.path.with_name(f"{step}.kb"))
        ) as small:
            expected = Counter(small.query(query))
        with monkeypatch.context() as patch:
            patch.setattr(index, "MOST_IN_MEMORY", 0)
            assert Counter(filled.query(query)) == expected
