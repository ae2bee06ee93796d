"""Results go back to where the data came from."""

import csv
import re
from datetime import datetime

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from sortal.errors import InputError

HEADER = ["part", "coat", "kg", "zip", "made", "sold", "note"]
ROWS = [
    [f"p{n}", *(("Fur", "0,5") if n % 2 else ("scales", "1.200")), f"0213{n % 2}", "31/01/2024", "Y", note]
    for n, note in zip(range(20, 0, -1), ["=1+1", "<b>é</b>", *[""] * 18], strict=True)
]


@pytest.fixture
def parts(kb, write):
    lines = [[*HEADER, "secret"], *([*row, "hush"] for row in ROWS)]
    kb.ingest(
        write("parts.csv", "".join(";".join(line) + "\n" for line in lines)), id="part", exclude="secret"
    )
    kb.cluster(k=2)
    kb.rename(kb.explain("p1").category, "<Furry>")
    kb.rename(kb.explain("p2").category, "Scaly")
    return kb


def test_a_csv_has_the_rows_as_written_with_their_categories(parts, tmp_path):
    with parts.export(tmp_path / "groups.csv").open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    assert header == [*HEADER, "category"]
    assert [row[-1] for row in rows] == ["Scaly", "<Furry>"] * 10
    assert [row[:-1] for row in rows] == [[*ROWS[0][:-1], "'=1+1"], *ROWS[1:]]


def test_a_workbook_has_numbers_and_dates_and_its_text_stays_text(parts, tmp_path):
    rows = (
        CalamineWorkbook.from_path(parts.export(tmp_path / "groups.xlsx"))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert rows[1] == ["p20", "scales", 1200, "02130", datetime(2024, 1, 31).date(), "Y", "=1+1", "Scaly"]
    assert len(rows) == 21


def test_a_frame_in_one_call_has_no_category_for_what_is_not_learned(parts):
    parts.ingest([{"part": "new", "kg": 3, "category": "mine"}])
    frame = parts.to_pandas().set_index("part")
    assert (frame.loc["p19", "kg"], frame.loc["p19", "learned category"]) == (0.5, "<Furry>")
    assert frame.loc["new", "category"] == "mine"
    assert pd.isna(frame.loc["new", "learned category"])


def test_cases_from_no_table_have_what_is_said_of_them(kb, write):
    text = "@prefix : <http://x/> . :a a :T, :Nut ; :kg 2 ; :of :tin, :zinc ; :has [] . :b a :T ; :kg 9 ."
    kb.ingest(write("a.ttl", text), cases_of="T")
    kb.cluster()
    row = kb.rows()[0]
    assert row.pop("category")
    assert row == {"case": "http://x/a", "type": "Nut", "kg": 2, "of": ["tin", "zinc"]}


def test_members_have_labels_and_come_in_natural_order(parts):
    frame = pd.DataFrame(parts.members())
    assert list(frame["case"]) == [f"p{n}" for n in range(1, 21)]
    assert list(frame["label"]) == ["<Furry>", "Scaly"] * 10


def test_a_profile_puts_the_categories_side_by_side(parts):
    rows = {row["feature"]: (row["measure"], row["<Furry>"], row["Scaly"]) for row in parts.profile()}
    assert rows["cases"] == ("count", 10, 10)
    assert rows["coat: Fur"] == ("share", 1, 0)
    assert rows["kg"] == ("median", 0.5, 1200)
    assert "sold" not in rows
    assert [row["feature"] for row in parts.profile(top=1)] == ["cases", "coat: Fur"]


def test_a_notebook_shows_trees_and_explanations_with_the_users_text_as_text(parts):
    for shown in (parts.tree(), parts.explain("p1"), parts.explain("<Furry>")):
        html = shown._repr_html_()
        assert "&lt;Furry&gt;" in html
        for tag in set(re.findall(r"<(\w+)", html)):
            assert len(re.findall(rf"<{tag}\b", html)) == html.count(f"</{tag}>")


def test_classify_refuses_a_misspelt_header(parts):
    with pytest.raises(InputError, match="did you mean 'coat'"):
        parts.classify([{"coats": "Fur", "kg": 0.5}])
