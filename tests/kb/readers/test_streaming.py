"""A long file is read a part at a time, and gives what it would give whole."""

import json
import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal import KnowledgeBase, read_cases
from sortal.errors import InputError, LimitError
from sortal.kb.encoded import dictionary, quads
from sortal.kb.readers import files, read, spool
from sortal.kb.readers.tables import parts
from sortal.kb.store import batches, packing


def in_small_parts(patch, cells=7, block=64):
    patch.setattr(spool, "PART", cells)
    patch.setattr(parts, "_MOST_SHARED", cells)
    patch.setattr(batches, "CELLS_IN_A_PART", cells)
    patch.setattr(files, "_BLOCK", block)
    patch.setattr(packing, "BLOCK", block)
    patch.setattr(quads, "PART", cells)
    patch.setattr(quads, "_SUBJECTS", cells)
    patch.setattr(dictionary, "_PART", cells)
    patch.setattr(dictionary, "_PAGE", 3)


def outcome(path):
    try:
        cases = read_cases(path)
    except InputError as error:
        return str(error)
    return [(name, case.facts, dict(case.vocabulary)) for name, case in cases.items()]


# What a column is, and how it writes dates and decimals, may show only in its last cell.
CELLS = {
    "day": st.sampled_from(["01/02/2024", "31/01/2024", ""]),
    "kg": st.sampled_from(["1,234", "2,5", "7", "3 g", "?"]),
    "colour": st.sampled_from(["red", "Red", "blue", "red, blue", "two\nlines", "12"]),
}
RECORDS = st.fixed_dictionaries(
    {"id": st.integers(0, 60)},
    optional=CELLS | {"has": st.lists(st.fixed_dictionaries({"of": CELLS["colour"]}), max_size=2)},
)


@settings(max_examples=60)
@given(
    st.lists(RECORDS, min_size=1, max_size=12), st.sampled_from(["csv", "lines", "indented"]), st.booleans()
)
def test_a_table_in_parts_is_the_whole_table(tmp_path_factory, records, form, is_cut):
    records = [*records, records[0]]
    path = tmp_path_factory.mktemp("parts") / ("a.csv" if form == "csv" else "a.jsonl")
    if form == "csv":
        rows = [["id", *CELLS], *([f'"{one.get(key, "")}"' for key in ["id", *CELLS]] for one in records)]
        text = "\n".join(map(",".join, rows))
    else:
        text = "\n".join(json.dumps(one, indent=1 if form == "indented" else None) for one in records)
    path.write_text(text[:-1] if is_cut else text)
    whole = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        in_small_parts(patch)
        assert outcome(path) == whole


def test_rows_are_kept_replaced_and_forgotten_across_parts(kb, write, monkeypatch):
    in_small_parts(monkeypatch)
    rows = [f"r{n},{n % 3},c{n % 2}" for n in range(20)]
    kb.ingest(write("a.csv", "\n".join(["id,kg,colour", *rows])))
    kb.ingest(write("a.csv", "\n".join(["id,kg,colour", *rows[5:], rows[6]])))
    kb.remove("r11")
    parts = list(batches.parts(kb.store, "default"))
    kept = [",".join(row) for part in parts for row in zip(*part.cells.values(), strict=True)]
    assert len(parts) > 5
    assert kept == [*rows[5:11], *rows[12:]]


def test_the_encoding_may_show_only_at_the_end(write, monkeypatch):
    in_small_parts(monkeypatch, block=400)
    text = "id,town\n" + "".join(f"r{n},Lyon\n" for n in range(200)) + "z,Besançon et Orléans à côté\n"
    assert read_cases(write("a.csv", text.encode("cp1252")))["z"].facts[0][2] == "Besançon et Orléans à côté"


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("a.csv", "id,colour\n", "r{},red\n"),
        ("a.jsonl", "", '{{"id": {}, "colour": "red"}}\n'),
        ("a.jsonl", "", '{{"name": {}, "facts": [["red", "it"]]}}\n'),
    ],
)
def test_a_file_of_lines_has_no_limit_but_each_line_has(write, monkeypatch, name, head, line):
    in_small_parts(monkeypatch)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    text = head + "".join(map(line.format, range(300)))
    assert len(read_cases(write(name, text))) == 300
    with pytest.raises(LimitError, match="a line may hold"):
        read_cases(write(name, text + line.format("1" * 2000)))


def test_a_long_table_is_never_held_whole(write, monkeypatch):
    draw, names = random.Random(0), [f"c{n}" for n in range(8)]
    rows = (",".join(f"{draw.random():.6f}" for _ in names) for _ in range(8000))
    path = write("a.csv", "\n".join([",".join(names), *rows]))

    def peak():
        tracemalloc.start()
        try:
            assert sum(len(case.facts) for case in read(path).cases) == 64_000
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    whole = peak()
    in_small_parts(monkeypatch, cells=1000, block=4000)
    assert peak() < whole / 2


@pytest.mark.parametrize("ending", ["nt", "nq", "ttl"])
def test_a_graph_in_parts_is_stored_as_the_whole_graph(tmp_path, write, monkeypatch, ending):
    def lines(numbers):
        for n in numbers:
            yield f"<a:t{n}> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <a:T>"
            yield from (f"<a:t{n}> <a:has> _:p{n}", f'_:p{n} <a:size> "0{n % 3}"^^<a:code>')
            yield from (f"<a:t{n}> <a:knows> <a:t{n // 2}>", f'<a:t{n}> <a:says> <<( <a:s> <a:p> "é\\n" )>>')

    def stored(name):
        kb, end = KnowledgeBase(tmp_path / name), " <a:g> .\n" if ending == "nq" else " .\n"
        for file, numbers in ("a", range(20)), ("b", range(18, 24)), ("a", range(3, 20)):
            kb.ingest(
                write(f"{file}.{ending}", "".join(line + end for line in lines(numbers))), cases_of="a:T"
            )
        return list(kb.store.texts("source", "default")), list(kb.store.texts("case", "default"))

    whole = stored("whole.kb")
    in_small_parts(monkeypatch)
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert stored("parts.kb") == whole
    assert len(whole[1]) == 21


def test_a_link_to_a_stored_instance_changes_only_that_one(kb, write):
    head = "@prefix : <http://example.org/> .\n"
    things = (f":t{n} a :T ; :size {n} ; :colour :c{n % 2} ; :fits :t{n // 2} ." for n in range(20))
    kb.ingest(write("a.ttl", head + "\n".join(things)), cases_of="T")
    before = kb.store.case_digests()
    kb.ingest(write("b.ttl", head + ":new a :T ; :fits :t15 ."))
    changed = {name for name, _ in kb.store.case_digests().items() - before.items()}
    assert changed == {"http://example.org/new", "http://example.org/t15"}


def test_a_full_temporary_folder_is_named_and_nothing_is_kept(tmp_path, write, monkeypatch):
    in_small_parts(monkeypatch)
    path, kb = write("a.csv", "id,kg\n" + "".join(f"r{n},{n}\n" for n in range(20))), tmp_path / "a.kb"
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    with pytest.raises(LimitError, match="set TMPDIR"):
        KnowledgeBase(kb).ingest(path)
    assert not kb.exists()
    assert len(read_cases([{"kg": n, "at": {"x": n}} for n in range(20)])) == 20


@pytest.mark.parametrize("quotes", ['"""', "'''"])
def test_nesting_is_told_from_a_long_string_across_blocks(write, monkeypatch, quotes):
    in_small_parts(monkeypatch)
    text = "<< \n" * 300
    case = f"<a:s> a <a:T> ; <a:says> {quotes}{text}{quotes} .\n"
    assert len(read_cases(write("a.ttl", case), cases_of="a:T")) == 1
    with pytest.raises(InputError, match="nested more than"):
        read_cases(write("b.ttl", case + text), cases_of="a:T")


def test_a_case_keeps_the_same_sample_of_too_many_links_in_any_order(write, monkeypatch, caplog):
    monkeypatch.setattr("sortal.kb.readers.rdf.walks.MAX_LINKS", 250)
    lines = [f"<a:t{n}> a <a:T> ; <a:knows> <a:t0> .\n" for n in range(400)]
    one, other = (
        read_cases(write("a.ttl", "".join(lines[::way])), cases_of="a:T")["a:t0"] for way in (1, -1)
    )
    assert one == other and 250 <= len(one.facts) <= 251
    assert "150 links of 1 hub" in caplog.text
