"""Sources that come one after another, or again: no row is lost, doubled or read in two ways."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from sortal import KnowledgeBase
from sortal.errors import InputError
from sortal.kb.store import batches, texts


@pytest.fixture
def sales(tmp_path):
    def sales(name, numbers, header="item,kg"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(
            header + "\n" + "".join(f"p{n % 3 if 'item' in header else n},{n + 0.5}\n" for n in numbers)
        )
        return path

    return sales


def weights(kb):
    return sorted(int(fact[2]) for row in kb.cases() for fact in kb.case(row.case).facts if fact[0] == "kg")


@pytest.mark.parametrize("together", [True, False])
def test_files_of_one_name_keep_their_rows_and_their_names(kb, sales, together):
    files = [sales("jan/sales.csv", range(5)), sales("feb/sales.csv", range(3))]
    for order in (files, files[::-1]):
        for some in [order] if together else order:
            kb.ingest(some)
        assert weights(kb) == [0, 0, 1, 1, 2, 2, 3, 4]
        assert [row.case for row in kb.cases()][4:6] == ["sales-5", "sales.2-1"]


def test_files_that_pandas_numbered_keep_their_rows(kb, tmp_path):
    for name, kg in (("jan", 2.5), ("feb", 7.5)):
        pd.DataFrame({"kg": [kg, kg + 1]}).to_csv(tmp_path / f"{name}.csv")
        kb.ingest(tmp_path / f"{name}.csv")
    assert weights(kb) == [2, 3, 7, 8]


@pytest.mark.parametrize("make", [list, pd.DataFrame])
def test_python_batches_add_up_and_one_that_comes_again_does_not(kb, make):
    first, second = (make([{"kg": n + 0.5} for n in numbers]) for numbers in ([1, 2, 3], [1, 5]))
    for batch in (first, second, first, second):
        kb.ingest(batch)
    assert weights(kb) == [1, 1, 2, 3, 5]


@pytest.mark.parametrize("header", ["item,kg", "id,kg"])
def test_a_shortened_file_loses_its_deleted_rows_and_no_others(kb, sales, header):
    kb.ingest(sales("a.csv", range(5), header), sales("b.csv", [8], header))
    kb.ingest(sales("a.csv", [0, 3], header))
    assert weights(kb) == [0, 3, 8]


def test_a_shortened_file_of_facts_too(kb, write):
    for names in ("abc", "ac"):
        kb.ingest(write("a.jsonl", "".join(json.dumps({"name": n, "facts": [["p", "x"]]}) for n in names)))
    assert [row.case for row in kb.cases()] == ["a", "c"]


def test_a_row_that_another_file_has_taken_over_stays(kb, sales):
    kb.ingest(sales("a.csv", [1, 2], "id,kg"))
    kb.ingest(sales("b.csv", [2], "id,kg"))
    kb.ingest(sales("a.csv", [1], "id,kg"))
    assert weights(kb) == [1, 2]


def test_new_ids_under_an_old_file_name_are_added(kb, sales):
    for numbers in ([1, 2], [3, 4], [3]):
        kb.ingest(sales("today.csv", numbers, "id,kg"))
    assert weights(kb) == [1, 2, 3]


def test_a_file_is_known_again_after_a_restore(kb, sales, tmp_path):
    kb.ingest(sales("a/sales.csv", range(5)))
    kb.export(tmp_path / "all.nq")
    restored = KnowledgeBase(tmp_path / "restored.kb")
    restored.ingest(tmp_path / "all.nq")
    restored.ingest(sales("b/sales.csv", [0, 1, 2, 9]))
    assert weights(restored) == [0, 1, 2, 9]


@pytest.mark.parametrize("folder", ["a", "moved"])
def test_rows_from_before_batches_were_kept_are_not_doubled(kb, sales, folder):
    kb.ingest(sales("a/sales.csv", range(5)))
    kb.store.delete_record("collection/default/batch/1")
    kb.ingest(sales("feb/sales.csv", range(10, 12)))
    kb.ingest(sales(f"{folder}/sales.csv", range(4)))
    assert weights(kb) == [0, 1, 2, 3, 10, 11]


@pytest.mark.parametrize(
    ("ending", "text"), [("csv", "id,x\na,%s\n"), ("jsonl", '{"name": "a", "facts": [["p", "%s"]]}')]
)
def test_different_cases_under_one_name_are_refused_in_one_ingest(kb, write, ending, text):
    red, same, blue = (
        write(f"{n}.{ending}", text % colour) for n, colour in enumerate(["red", "red", "blue"])
    )
    with pytest.raises(InputError, match=rf"2\.{ending}.*'a'"):
        kb.ingest(red, blue)
    assert kb.ingest(red, same).cases == 1


def test_a_count_that_began_with_zeros_and_ones_becomes_one(kb, write):
    kb.ingest(write("a.csv", "id,kids\na,0\nb,1\n"))
    kb.ingest(write("b.csv", "id,kids\nc,3\n"))
    assert [kb.case(name).facts[0][2] for name in "abc"] == [0, 1, 3]


def test_a_unit_is_remembered(kb, write):
    kb.ingest(write("a.csv", "id,w\na,10 kg\n"))
    assert kb.ingest(write("b.csv", "id,w\nb,10 lb\n")).columns["w"].startswith("number in kg")
    assert kb.case("b").facts[0][2] == 4.5359237


@pytest.mark.parametrize(
    ("ending", "text", "options"),
    [
        ("csv", "id,room,ill\n%s,%d,flu\n", {}),
        ("ttl", '@prefix : <http://x/> . :%s a :T ; :room %d ; :ill "flu" .', {"cases_of": "T"}),
    ],
)
def test_types_and_exclusions_last_and_a_type_reaches_earlier_cases(kb, write, ending, text, options):
    def values():
        return [fact[2] for row in kb.cases() for fact in kb.case(row.case).facts]

    a, b, c = (write(f"{name}.{ending}", text % (name, room)) for room, name in enumerate("abc", 2))
    kb.ingest(a, exclude="ill", **options)
    kb.ingest(a)
    assert values() == [2.0]
    kb.ingest(b, types={"room": "category"})
    kb.ingest(c)
    assert values() == ["2", "3", "4"]
    assert not kb.query('ASK { { ?s ?p "flu" } UNION { GRAPH ?g { ?s ?p "flu" } } }')
    with pytest.raises(InputError, match="no excluded column or predicate named 'room'"):
        kb.ingest(a, include="room")
    kb.ingest(a, include="ILL")
    assert values().count("flu") == 1


def test_neither_removed_rows_nor_excluded_fields_are_kept(kb):
    kb.ingest([{"id": n, "tel": f"0{n}", "at": {"ill": "flu"}} for n in (1, 2)], exclude="ill")
    kb.remove("1")
    (batch,) = batches.parts(kb.store, "default")
    assert batch.cells == {"id": ["2"], "tel": ["02"], "at": [{}]}


def test_an_edited_dataframe_replaces_its_rows(kb):
    frame = pd.DataFrame({"kg": [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]})
    kb.ingest(frame)
    frame.loc[2, "kg"] = 9.5
    for edited in (frame, frame[frame.kg > 1], frame):
        kb.ingest(edited)
        assert weights(kb) == [0, 1, 3, 4, 5, 9]
    kb.ingest(pd.concat([frame, pd.DataFrame({"kg": [7.5]})], ignore_index=True))
    assert weights(kb) == [0, 1, 3, 4, 5, 7, 9]


def test_batches_that_agree_by_chance_add_up(kb):
    for numbers in ([1, 1, 2, 2, 1, 2], [1, 1, 2, 2, 1, 1]):
        kb.ingest(pd.DataFrame({"kg": [n + 0.5 for n in numbers]}))
    assert len(weights(kb)) == 12


def graph(text):
    return "@prefix : <urn:x:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . " + text


def names(kb):
    return sorted(row.case.removeprefix("urn:x:") for row in kb.cases())


@pytest.mark.parametrize(
    ("deleted", "left"),
    [(":b a :T ; :n 2 . :a :knows :b .", "acs"), (":b a :T .", "acs"), (":S rdfs:subClassOf :T .", "abc")],
)
def test_a_graph_that_comes_again_is_read_as_if_it_were_new(kb, write, tmp_path, deleted, left):
    rest = ":a a :T ; :in :town . :s a :S ; :n 1 ; :in :town . :town :size {} ."
    whole = [":b a :T .", ":b a :T ; :n 2 . :a :knows :b .", ":S rdfs:subClassOf :T ."]
    other = write("other.ttl", graph(":c a :T ; :in :town ."))
    kb.ingest(write("g.ttl", graph(rest.format(5) + " ".join(whole))), other, cases_of="T")
    kept = [":b :n 2 ." * (deleted == whole[0]), *(one for one in whole if one[:2] != deleted[:2])]
    kb.ingest(again := write("g.ttl", graph(rest.format(7) + " ".join(kept))))
    fresh = KnowledgeBase(tmp_path / "fresh.kb")
    fresh.ingest(again, other, cases_of="T")
    assert names(kb) == list(left)
    assert all(set(kb.case(name).facts) == set(fresh.case(name).facts) for name in left)
    assert [row.n for row in kb.query("SELECT ?n { ?town <urn:x:size> ?n }")] == [7]


def test_a_triple_that_another_file_has_too_stays(kb, write):
    kb.ingest(write("g.ttl", graph(":a a :T . :b a :T .")), write("h.ttl", graph(":b a :T .")), cases_of="T")
    kb.ingest(write("g.ttl", graph(":a a :T .")))
    assert names(kb) == ["a", "b"]


def test_other_instances_under_an_old_file_name_are_added(kb, write):
    schema = "".join(f":S{n} rdfs:subClassOf :T . " for n in range(20))
    for page in ("abcd", "defg", "def"):
        kb.ingest(write("page.ttl", graph(schema + "".join(f":{n} a :T . " for n in page))), cases_of="T")
    assert names(kb) == list("abcdef")


def test_a_named_graph_that_is_deleted_goes(kb, write):
    for some in ("abc", "ac"):
        kb.ingest(write("g.trig", graph("".join(f":{name} {{ :x :on :y }} " for name in some))))
    assert names(kb) == ["a", "c"]


def test_an_edited_text_loses_its_deleted_sentences(kb, write):
    lines = [f"The cat has {word} legs." for word in ("two", "four", "six", "long", "short")]
    for some in (lines[:3], lines[:2], lines[3:]):
        kb.ingest(write("notes.txt", "\n".join(some)))
    assert set(texts.sentences(kb.store, "default")) == set(lines) - {lines[2]}


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("csv", "id,dx,kg\n{0},measles,1.5\n"),
        ("json", '[{{"id": "{0}", "kg": 1.5, "visit": {{"day": 3, "dx": {{"name": "measles"}}}}}}]'),
        ("ttl", graph(':{0} a :T ; :kg 1.5 ; :dx "measles" . :ward{0} :dx "measles" .')),
    ],
)
def test_a_new_exclusion_holds_for_the_earlier_cases_too(kb, write, ending, text):
    kind = "T" if ending == "ttl" else None
    kb.ingest(write(f"a.{ending}", text.format("a")), cases_of=kind)
    kb.ingest(write(f"b.{ending}", text.format("b")), cases_of=kind, exclude="dx")
    assert all(1.5 in [fact[-1] for fact in kb.case(name).facts] for name in "ab")
    assert not [
        body for (body,) in kb.store.select("SELECT body FROM rows") if b"measles" in kb.store.unpack(body)
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [("colour,kg\nred,{}.5\n", []), ("@prefix : <urn:x:> . [] a :T ; :kg {} .", ["--cases-of", "T"])],
)
def test_what_comes_through_standard_input_adds_up(kb, text, options):
    for number in (1, 2, 2):
        command = [sys.executable, "-m", "sortal", "ingest", "-", "--kb", kb.store.path, *options]
        subprocess.run(command, input=text.format(number), text=True, check=True)
    assert len(kb.cases()) == 2
