from datetime import datetime

import pandas as pd
import pytest

from sortal import Case, KnowledgeBase, read_cases
from sortal.errors import InputError

THING = "http://example.org/Thing"


@pytest.fixture
def rdf(kb, tmp_path):
    def ingest(text, cases_of=THING):
        path = tmp_path / f"data{abs(hash(text))}.trig"
        path.write_text(f"@prefix : <http://example.org/> .\n{text}")
        kb.ingest(path, cases_of=cases_of)

    return ingest


def values(kb, predicate):
    return sorted(value for (value,) in kb.query(f"SELECT ?o {{ ?s :{predicate} ?o }}"))


def test_a_fact_that_breaks_a_stored_arity_undoes_the_whole_ingest(kb, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"name": "a", "facts": [["on", "x", "y"]]}')
    (tmp_path / "b.jsonl").write_text(
        '{"name": "b", "facts": [["new", "x"]]}\n{"name": "c", "facts": [["on", "x"]]}'
    )
    kb.ingest(tmp_path / "a.jsonl")
    with pytest.raises(InputError, match=r"b\.jsonl.*2.*'on'"):
        kb.ingest(tmp_path / "b.jsonl")
    assert (kb.cases(), list(kb.store.vocabulary())) == ([("a", 1)], ["on"])


def test_a_first_ingest_that_fails_leaves_no_file(kb, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        kb.ingest(tmp_path / "missing.csv")
    assert list(tmp_path.iterdir()) == []


def test_it_says_what_it_made_of_each_column(kb):
    frame = pd.DataFrame({"id": ["a", "b"], "kg": [1.5, 30], "coat": ["fur", "scales"]})
    assert kb.ingest(frame, id="id") == (
        2,
        2,
        {"kg": "number, 2 ordered ranges", "coat": "category, 2 values"},
    )
    assert kb.ingest(frame[:1], id="id")[:2] == (1, 0)


def test_the_default_graph_has_the_users_triples_and_not_what_cases_inherit(kb, rdf):
    rdf(":Gear <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Thing, :Round . :t a :Gear .")
    assert kb.query("SELECT ?class { :t a ?class }") == [("http://example.org/Gear",)]
    assert kb.query("ASK { GRAPH ?g { ?g sortal:describes :t . :t a :Round } }")


def test_a_replaced_case_takes_its_old_triples_and_parts_along(kb, rdf):
    rdf(""":a a :Thing ; :size 1 ; :part [ :size 2 ], :wheel ; :from :france . :wheel :size 3 .
           :b a :Thing ; :size 4 ; :from :france . :france :size 5 .""")
    rdf(
        """:a a :Thing ; :size 10 ; :part [ :size 20 ], :wheel ; :from :france .
           :wheel :size 30 . :france a :Land ."""
    )
    assert values(kb, "size") == [4, 5, 10, 20, 30]
    kb.remove("http://example.org/a")
    assert values(kb, "size") == [4, 5]


def test_a_case_that_is_a_graph_is_replaced_and_removed_whole(kb, rdf):
    rdf(":g { :table :size 1 } :h { :table :size 2 }", cases_of=None)
    rdf(":g { :chair :size 3 }", cases_of=None)
    assert values(kb, "size") == [2, 3]
    kb.remove("http://example.org/h")
    assert values(kb, "size") == [3]
    kb.remove(collection="default")
    assert values(kb, "size") == []


def test_the_same_file_again_changes_nothing(kb, rdf):
    def rows():
        return kb.store.select("SELECT * FROM rows")

    rdf(":a a :Thing ; :part [ :size 2 ] . [] a :Thing .")
    before = rows()
    rdf(":a a :Thing ; :part [ :size 2 ] . [] a :Thing .")
    assert rows() == before


def test_later_tables_are_read_as_the_first_was(kb, tmp_path):
    for name, row in (("may", "red,a,good"), ("june", "blue,b,bad")):
        (tmp_path / f"{name}.csv").write_text(f"colour,part,verdict\n{row}\n")
    kb.ingest(tmp_path / "may.csv", id="part", exclude="verdict")
    kb.ingest(tmp_path / "june.csv")
    kb.ingest([{"size": 3}])
    assert kb.cases() == [("a", 1), ("b", 1), ("0", 1)]
    kb.cluster()
    assert [row.case for row in kb.classify(tmp_path / "june.csv")] == ["b"]
    kb.ingest(tmp_path / "may.csv", tmp_path / "june.csv")
    assert kb.cases()[:2] == [("a", 1), ("b", 1)]
    kb.ingest(tmp_path / "may.csv", tmp_path / "june.csv", include="verdict")
    assert kb.cases()[:2] == [("a", 2), ("b", 2)]


def test_later_rdf_is_read_as_the_first_was(kb, tmp_path):
    for name in "ab":
        text = f"@prefix : <http://example.org/> . :{name} a :Thing ; :part [ :size 1 ] ."
        (tmp_path / f"{name}.ttl").write_text(text)
    kb.ingest(tmp_path / "a.ttl", cases_of=THING, depth=1)
    kb.ingest(tmp_path / "b.ttl")
    assert kb.cases() == [("http://example.org/a", 1), ("http://example.org/b", 1)]


def test_cases_made_in_python_are_stored_as_they_are(kb, tmp_path):
    (tmp_path / "c.ttl").write_text("@prefix : <http://example.org/> . :c a :Thing ; :part [ :size 1 ] .")
    made = [Case.of("a", [["red", "x"]]), Case.of("b", [["on", "x", "y"]])]
    read = read_cases(tmp_path / "c.ttl", cases_of=THING) | read_cases([{"id": "d", "kg": 2}])
    kb.ingest(made, read)
    assert [kb.case(row.case) for row in kb.cases()] == [*made, *read.values()]
    with pytest.raises(InputError, match="arity 2"):
        kb.ingest(Case.of("e", [["on", "x"]]))


def test_a_later_row_takes_the_columns_way_to_write_dates_and_decimals(kb, tmp_path):
    (tmp_path / "a.csv").write_text('id,sold,kg\na,31/1/2024,"0,5"\n')
    (tmp_path / "b.csv").write_text("id,sold,kg\nb,3/4/2024,1.200\n")
    kb.ingest(tmp_path / "a.csv")
    kb.ingest(tmp_path / "b.csv")
    assert {fact[0]: fact[2] for fact in kb.case("b").facts} == {"sold": datetime(2024, 4, 3), "kg": 1200}


def test_a_case_from_rdf_goes_by_its_short_names(kb, rdf):
    rdf(':a a :Thing ; :size 1 ; :name "Bolt" ; :is :red . :b a :Thing ; :is :red .')
    kb.cluster()
    full = "http://example.org/a"
    for name in ("a", ":a", "bolt", f"<{full}>"):
        assert kb.match(name, "b").base.name == kb.explain(name).case == full
        assert [found.name for found in kb.retrieve(name)] == ["http://example.org/b"]
    kb.store.remove_cases("default", [full])
    with pytest.raises(InputError, match="was removed"):
        kb.explain(full)


def test_rdf_that_comes_after_its_instances_is_learned_from(kb, tmp_path):
    texts = [
        ":a a :Thing ; :maker :acme ; :part [ :size 1 ] . :b a :Thing . :gone a :Thing . :c a :Bolt .",
        ":acme a :Firm ; :in :rome .",
        ":Bolt <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Thing .",
        ":b :colour :red . :d a :Thing .",
    ]
    paths = [tmp_path / f"{number}.ttl" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(f"@prefix : <http://example.org/> . {text}")
    kb.ingest(paths[0], cases_of=THING)
    kb.remove("http://example.org/gone")
    for path in paths[1:]:
        kb.ingest(path)
    together = read_cases(paths, cases_of=THING)
    del together["http://example.org/gone"]
    assert {row.case: kb.case(row.case) for row in kb.cases()} == together


def test_a_first_column_of_keys_names_the_rows_of_later_files_too(kb, tmp_path):
    (tmp_path / "a.csv").write_text("order,kg\n" + "".join(f"B-{n},{n % 2 + 2}\n" for n in range(20)))
    (tmp_path / "b.csv").write_text("order,kg\nB-7,5\n")
    kb.ingest(tmp_path / "a.csv")
    assert kb.ingest(tmp_path / "b.csv").new == 0
    assert kb.cases() == [(f"B-{n}", 1) for n in range(20)]


def test_with_an_id_a_txt_file_is_a_table(kb, tmp_path):
    (tmp_path / "a.txt").write_text("part\tkg\nbolt\t2\n")
    kb.ingest(tmp_path / "a.txt", id="part", collection="stock")
    assert kb.cases() == [("bolt", 1)]
    with pytest.raises(InputError, match="--collection stock"):
        kb.case("bolt", "other")


@pytest.mark.parametrize("more", [":acme :in :spain .", ":b :copies :a ."], ids=["a neighbour", "a link"])
def test_what_comes_with_new_cases_reaches_the_earlier_ones(tmp_path, write, more):
    prefix = "@prefix : <http://example.org/> .\n"
    files = [
        write("first.ttl", prefix + ":a a :Thing ; :maker :acme ."),
        write("second.ttl", prefix + ":b a :Thing ; :maker :acme . " + more),
    ]
    at_once, in_turn = KnowledgeBase(tmp_path / "once.kb"), KnowledgeBase(tmp_path / "turn.kb")
    at_once.ingest(*files, cases_of="Thing")
    for file in files:
        in_turn.ingest(file, cases_of="Thing")
    assert len(in_turn.case("http://example.org/a").facts) == 2
    assert in_turn.case("http://example.org/a") == at_once.case("http://example.org/a")


def test_a_column_typed_as_a_category_is_one_even_if_its_values_differ(kb):
    rows = [{"id": f"r{n}", "code": f"c{n}", "kg": n % 3 + 0.5} for n in range(60)]
    assert "identifier" in kb.ingest(rows[:30]).columns["code"]
    assert kb.ingest(rows[:30], types={"code": "category"}).columns["code"] == "category, 30 values"
    assert KnowledgeBase(kb.store.path).ingest(rows[30:]).columns["code"] == "category, 30 values"
    assert "code" not in kb.cluster().scheme().ignored
    assert "identifier" in kb.ingest(rows, types={"code": "id"}).columns["code"]
