import gc
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from sortal import Case, KnowledgeBase
from sortal.kb import index
from tests.stored import add, animals, put

EX = "@prefix : <http://example.org/> .\n"


@pytest.fixture(autouse=True)
def on_disk(monkeypatch):
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 0)


@pytest.fixture
def filled(kb):
    put(kb.store, [Case.of(f"c{n}", [["not", ["red", "x"]], ["near", "x", f"y{n}"]]) for n in range(100)])
    return kb


def folders(kb):
    return sorted(kb.store.cache().glob("index-*"))


def contents(quads):
    return set(map(str, quads)), set(map(str, quads.named_graphs()))


def test_a_revised_index_equals_a_fresh_one(filled, write, monkeypatch):
    kb, rng, starts = filled, random.Random(1), []
    build = index._Builder.build
    monkeypatch.setattr(index._Builder, "build", lambda self, last: starts.append(last) or build(self, last))

    def rdf():
        # Graphs share triples and blank nodes, and one number has two spellings.
        size = rng.choice(["1", "01", "2"])
        text = (
            f"{EX}:g{rng.randrange(2)} {{ :t :size {size} ; :part _:p }} :g2 {{ :t :size 1 . _:p a :Part }}"
        )
        kb.ingest(write("g.trig", text), collection=rng.choice(["default", "other"]))

    def relabel():
        hierarchy = animals(rng.sample(sorted(kb.store.case_sizes()), 4))
        hierarchy.concepts["b"].label = f"label {rng.random()}"
        add(kb, hierarchy, rng.choice([None, "trial"]))

    def replace():
        put(kb.store, [Case.of(f"c{rng.randrange(110)}", [["blue", f"x{rng.random()}"]])])

    index.open_index(kb.store, named=True)
    for change in [rdf, relabel, replace, rdf, lambda: kb.remove(kb.cases()[-1].case)] * 3:
        change()
        revised = index.open_index(kb.store, named=True)
        with monkeypatch.context() as patch:
            patch.setattr(index, "MOST_IN_MEMORY", 10**6)
            assert contents(revised.quads) == contents(
                index.open_index(KnowledgeBase(kb.store.path).store).quads
            )
    assert starts.count(None) == 1


def test_named_graphs_are_indexed_only_when_a_query_asks(filled):
    assert filled.query("SELECT ?graph { ?graph a sortal:Case } # from") != []
    assert not filled.store.index.extent.named
    assert len(filled.query("SELECT ?g { GRAPH ?g { ?s sortal:fact ?f } }")) == 100
    assert len(filled.query("SELECT * FROM <urn:sortal:kb#case/c1> { ?s sortal:fact ?f }")) == 1


def test_a_stale_index_goes_once_nobody_reads_it(filled):
    held = index.open_index(KnowledgeBase(filled.store.path).store)
    filled.remove("c1")
    assert filled.query("SELECT (COUNT(*) AS ?n) { ?c a sortal:Case }") == [(99,)]
    assert len(folders(filled)) == 2
    assert held.quads.query("ASK { <urn:sortal:kb#case/c1> ?p ?o }")
    del held
    gc.collect()
    filled.remove("c2")
    filled.query("ASK {}")
    assert len(folders(filled)) == 1


def test_a_damaged_or_deleted_index_is_made_again(filled):
    def count():
        return len(KnowledgeBase(filled.store.path).query("SELECT ?c { ?c a sortal:Case }"))

    count()
    (folders(filled)[0] / "quads" / "CURRENT").write_text("nonsense")
    assert count() == 100
    (folders(filled)[0] / "graphs.db").write_text("nonsense")
    filled.remove("c1")
    assert count() == 99
    shutil.rmtree(filled.store.cache())
    assert count() == 99


def test_many_first_queries_at_once(filled):
    def count(_):
        return len(KnowledgeBase(filled.store.path).query("SELECT ?c { ?c a sortal:Case }"))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(count, range(6))) == [100] * 6


@pytest.mark.parametrize("first", ["ASK { ?s <a:size> ?o }", "ASK { ?s ?p ?o }"])
def test_an_index_follows_a_change_to_a_large_graph_without_loading_it_again(kb, write, monkeypatch, first):
    monkeypatch.setattr("sortal.kb.store.packing.BLOCK", 64)
    lines = [f"<a:t{n}> a <a:T> ; <a:size> {n} ; <a:fits> <a:t{n // 2}> .\n" for n in range(200)]
    kb.ingest(write("a.ttl", "".join(lines)), cases_of="a:T")
    assert kb.query(first)
    lines[7] = "<a:t7> a <a:T> ; <a:size> 1000 ; <a:colour> <a:red> .\n"
    kb.ingest(write("a.ttl", "".join(lines)))
    loaded, load = [], index.load_quads
    monkeypatch.setattr(index, "load_quads", lambda quads, text: loaded.append(text) or load(quads, text))
    assert [tuple(row) for row in kb.query("SELECT ?o { <a:t7> <a:size> ?o }")] == [(1000,)]
    assert "<a:t8>" not in "".join(loaded)
    said = {row[0] for row in kb.query("SELECT ?o { <a:t7> ?p ?o }")}
    assert said == {"a:T", 1000, "a:red"}
    assert len(kb.query("SELECT * { ?s <a:fits> ?o }")) == 199
