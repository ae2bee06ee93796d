"""Whatever a file holds, reading it gives sound cases or an InputError."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sortal import read_cases
from sortal.errors import InputError
from sortal.kb.readers import read_labels
from sortal.scheme import described

fuzz = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


def pick(words):
    return st.sampled_from(words.split())


def check(path, **options):
    with suppress(InputError):
        cases = read_cases(path, **options)
        for case in described(cases):
            assert len(set(case.facts)) == len(case.facts)
            for fact in case.facts:
                assert case.vocabulary[fact.functor].arity in (None, len(fact.args))


CELLS = st.one_of(
    pick('id label Total x yes NA (kg) " 1 0 1.5 1,234 1e308 -1e308 ² ٣'),
    pick("01/02/2024 31.12.99 0001-01-01T00:00+09:00"),
    st.text("0123456789.,-/: eTam$%", max_size=10),
    st.text(max_size=3),
)
LISP = st.recursive(
    pick('a b and isa nil t :name expressions :n-ary? :parents function in-microtheory "" |x| #| ;'),
    lambda inner: st.lists(inner, max_size=5).map(lambda parts: f"({' '.join(parts)})"),
)
JSON = st.recursive(
    pick("a b kind arity parents function") | st.none() | st.booleans() | st.floats() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(pick("a kind arity parents"), inner),
)
NODES = ":a :b :T :p _:x _:y () owl:Class"
TRIPLES = st.tuples(
    pick(NODES),
    pick(
        "a :p :T :name rdfs:subClassOf rdfs:subPropertyOf rdfs:label owl:equivalentClass owl:onProperty "
        "owl:hasValue owl:someValuesFrom owl:unionOf owl:minCardinality owl:imports rdf:first rdf:rest"
    ),
    pick(NODES + ' (:a(1)) 1 "x"@en "" "x"^^xsd:date "INF"^^xsd:double "2020-01-01"^^xsd:date true'),
)


@fuzz
@given(rows=st.lists(st.lists(CELLS, min_size=1, max_size=3), max_size=6), separator=st.sampled_from(",;\t"))
def test_tables(write, rows, separator):
    path = write("a.csv", "\n".join(map(separator.join, rows)))
    check(path)
    with suppress(InputError):
        assert all(read_labels(path).values())


@fuzz
@given(parts=st.lists(LISP, max_size=4).map(" ".join))
def test_lisp(write, parts):
    for vocabulary in (f"(defpredicate {parts})", ""):
        write("a.vcb", vocabulary)
        check(write("a.dgr", f"(defdescription d {parts})"))
        check(write("a.meld", parts))


@fuzz
@given(facts=JSON, vocabulary=st.just({}) | JSON)
def test_json_lines(write, facts, vocabulary):
    write("vocabulary.json", json.dumps(vocabulary))
    check(write("a.jsonl", json.dumps({"name": "a", "facts": [facts]})))


@fuzz
@given(triples=st.lists(TRIPLES, max_size=12), kind=st.sampled_from(["T", None]))
def test_rdf(write, triples, kind):
    head = "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . :g { :a a :T . "
    check(write("a.trig", head + " . ".join(map(" ".join, triples)) + " }"), cases_of=kind, depth=3)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "dgr", "owl", "csv.xz", "zip"])
@settings(fuzz, max_examples=20)
@given(content=st.binary(max_size=40))
def test_bytes(write, ending, content):
    check(write(f"a.{ending}", content))
