import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal import Case, KnowledgeBase, read_cases
from sortal.errors import InputError, StoreError, UnknownNameError
from sortal.hierarchy import Member
from sortal.kb.store.database import Row
from tests.stored import ANIMALS, add, animals, categories, contexts, put


@pytest.fixture
def zoo(kb, write):
    kb.ingest(write("animals.csv", ANIMALS), id="id")
    return kb


def test_cases_and_their_vocabulary_come_back(kb, write):
    write(
        "vocabulary.json",
        '{"and": {"kind": "logical", "arity": null, "commutative": true, "parents": ["op"]}}',
    )
    path = write(
        "c.jsonl",
        '{"name": "b", "facts": [["and", ["p", "x"], ["q", "x", "y", "z"]]]}\n{"name": "a", "facts": []}',
    )
    kb.ingest(path)
    read = read_cases(path)
    assert list(kb.store.cases()) == list(read.values())
    assert dict(kb.store.vocabulary()) == dict(read["a"].vocabulary)
    assert pickle.loads(pickle.dumps(kb.store.case("b"))) == read["b"]
    assert dict(kb.store.lazy_cases()) == read


@pytest.mark.parametrize("make", [animals, contexts, categories])
def test_a_hierarchy_read_back_equals_the_one_put_in(zoo, make):
    back = zoo.store.hierarchy(add(zoo, make()))
    assert back == make()
    assert list(back.concepts) == list(make().concepts)


def test_a_hierarchy_is_read_in_parts(zoo):
    revision = add(zoo, animals())
    bare = zoo.store.tree(revision)
    assert (bare.members, bare.concepts["b"].generalization, bare.concepts["b"].defining) == ({}, None, ())
    some = zoo.store.hierarchy(revision, members=False, evidence=["top", "b"], generalizations=["a", "b"])
    assert some.concepts == animals().concepts
    assert zoo.store.member(add(zoo, contexts()), "cat") == (Member("x", 0.5), Member("y", 1.0))


def test_one_member_is_found_among_many_graphs(zoo):
    hierarchy = animals()
    hierarchy.members = {f"case {n}": Member("ab"[n % 2], n / 2000) for n in range(2000)}
    revision = add(zoo, hierarchy)
    assert zoo.store.member(revision, "case 1001") == (Member("b", 1001 / 2000),)
    assert zoo.store.member(revision, "cat") == ()
    assert zoo.hierarchy() == hierarchy


def test_revisions_are_found_by_number_name_and_learner(zoo):
    add(zoo, animals()), add(zoo, contexts()), add(zoo, animals(), "trial"), add(zoo, categories(), "words")
    wanted = {None: 4, 1: 1, "2": 2, "trial": 3, "nearest-merge": 1, "bcf": 4}
    assert {which: zoo.store.revision(which).number for which in wanted} == wanted
    with pytest.raises(UnknownNameError, match="did you mean 'trial'"):
        zoo.store.revision("trail")
    for name in ("7", "sage", "words"):
        with pytest.raises(InputError, match="name"):
            zoo.store.begin("nearest-merge", name)


def test_changes_are_those_since_the_learner_read_the_cases(zoo, write):
    run = zoo.store.begin("nearest-merge")
    zoo.ingest(write("more.csv", "id,legs,coat\ncat,4,fur\ndog,3,fur\nemu,2,feathers\n"), id="id")
    revision = zoo.store.add_hierarchy(animals(), run)
    zoo.store.remove_cases("default", ["hen"])
    assert zoo.store.changes(revision) == (["emu"], ["dog"], ["hen"])


def test_collections_keep_cases_of_one_name_apart(kb):
    put(kb.store, [Case.of("1", [["red", "x"]])], "left")
    assert kb.store.case("1").facts == (("red", "x"),)
    put(kb.store, [Case.of("1", [["blue", "x"]])], "right")
    assert kb.store.case_terms("left")("1") != kb.store.case_terms("right")("1")
    with pytest.raises(InputError, match="left, right"):
        kb.cases()
    kb.store.put_record("collection/left/text", b"words")
    assert kb.remove(collection="left") == 1
    assert (kb.store.collections(), kb.store.record_names("collection/")) == ({"right": 1}, [])


def test_a_removal_with_a_slip_removes_nothing(zoo):
    with pytest.raises(UnknownNameError, match="did you mean 'sphynx'"):
        zoo.remove("cat", "sphinx")
    assert len(zoo.cases()) == 4


def test_records_share_the_transaction(zoo):
    zoo.store.put_record("kept", {"a": [1]})
    with pytest.raises(KeyboardInterrupt), zoo.store.writing():
        zoo.store.put_record("kept", b"lost")
        add(zoo, animals())
        raise KeyboardInterrupt
    assert (zoo.store.json("kept"), zoo.revisions()) == ({"a": [1]}, [])


def test_readers_see_the_last_state_while_a_write_goes_on(zoo):
    with zoo.store.writing(), ThreadPoolExecutor(1) as pool:
        zoo.store.remove_cases("default", ["cat"])
        assert len(pool.submit(zoo.cases).result(timeout=5)) == 4
    assert len(zoo.cases()) == 3


def test_reading_makes_no_file(kb, tmp_path):
    for read in (
        kb.cases,
        kb.tree,
        kb.cluster,
        lambda: kb.query("ASK {}"),
        lambda: kb.remove("x", collection="c"),
    ):
        with pytest.raises(StoreError, match="no knowledge base"):
            read()
    assert list(tmp_path.iterdir()) == []


def test_the_base_is_set_once(tmp_path, write):
    path = write("animals.csv", ANIMALS)
    KnowledgeBase(tmp_path / "a.kb", base="https://example.org/zoo/").ingest(path, id="id")
    assert (
        KnowledgeBase(tmp_path / "a.kb").store.case_terms("default")("cat")
        == "<https://example.org/zoo/case/cat>"
    )
    with pytest.raises(InputError, match="only a new one"):
        KnowledgeBase(tmp_path / "a.kb", base="urn:other:").ingest(path)
    for base in ("not an IRI#", "https://example.org/zoo"):
        with pytest.raises(InputError, match="IRI"):
            KnowledgeBase(tmp_path / "b.kb", base=base)


def crowd(concepts=300, **labels):
    hierarchy = animals()
    leaf = hierarchy.concepts["b"]
    hierarchy.concepts |= {f"c{n}": replace(leaf, id=f"c{n}", label=f"kind {n}") for n in range(concepts)}
    hierarchy.members = {f"case {n}": Member(f"c{n % concepts}", n / 2000) for n in range(4 * concepts)}
    for id, label in labels.items():
        hierarchy.concepts[id].label = label
    return hierarchy


def test_a_revision_costs_what_it_changed(zoo):
    def stored():
        return zoo.store.select("SELECT count(*), sum(length(body)) FROM rows")[0]

    add(zoo, crowd())
    rows, size = stored()
    add(zoo, crowd(c7="renamed"))
    assert stored()[0] - rows < 10
    assert stored()[1] - size < 2000 < size / 50


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.sampled_from([1, 2, 140, 141]), st.sampled_from("ab"), st.booleans()), max_size=6)
)
def test_every_revision_reads_back_whatever_followed_it(tmp_path_factory, steps):
    kb, made = KnowledgeBase(tmp_path_factory.mktemp("revisions") / "a.kb"), []
    put(kb.store, [Case.of("1", [["red", "x"]])], "default")
    for number, (concepts, name, is_edited) in enumerate(steps):
        made.append(crowd(concepts, c0=f"label {number}"))
        if is_edited:
            made[-1].concepts["c0"].defining, made[-1].state = (), {"step": number}
            made[-1].members["case 0"] = Member("a", 0.5)
        add(kb, made[-1], name)
    for revision, hierarchy in zip(kb.store.revisions(), made, strict=True):
        assert kb.store.hierarchy(revision) == hierarchy
        assert kb.store.member(revision, "case 0") == (hierarchy.members["case 0"],)


def test_an_earlier_revision_is_read_alike_from_edits_on_one_line(zoo):
    store, moved = zoo.store, animals()
    moved.members["cat"] = Member("a", 0.5)
    first = add(zoo, animals())
    add(zoo, moved)
    with store.writing():
        for kind, text in list(store.texts("delta", "1")):
            store.put(Row("delta", "1", kind), json.dumps(json.loads(text)).encode())
    assert KnowledgeBase(store.path).store.hierarchy(first) == animals() != moved


def test_a_removed_instance_keeps_its_term_until_a_row_takes_its_name(kb, write):
    kb.ingest(write("a.ttl", "<urn:x:a> a <urn:x:T> . <urn:x:b> a <urn:x:T> ."), cases_of="urn:x:T")
    kb.store.remove_cases("default", ["urn:x:a"])
    assert kb.store.case_terms("default")("urn:x:a") == "<urn:x:a>"
    assert kb.store.covering_classes("default") == ["<urn:x:T>"]
    put(kb.store, [Case.of("urn:x:a", [["red", "x"]])])
    assert kb.store.case_terms("default")("urn:x:a") == kb.store.iris.case("default", "urn:x:a")
    assert kb.store.covering_classes("default") == []
