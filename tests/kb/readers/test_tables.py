import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from sortal import read_cases
from sortal.cases import Constant
from sortal.errors import InputError, LimitError
from sortal.kb.readers import read_labels

HEADER = "id,colour,kg,sold\n"
BODY = "a,red,1.5,yes\nb,red,1200,no\nc,blue,,no\n"
CLEAN = HEADER + BODY
FACTS = {
    "a": ["colour this red", "kg this 1.5", "sold this yes"],
    "b": ["colour this red", "kg this 1200.0", "sold this no"],
    "c": ["colour this blue", "sold this no"],
}
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal comma": CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1200", "1.200"),
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "told separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n \n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "title": "Stock, by item\n\n" + CLEAN,
    "padded title": "Stock,,,\nExported,2024-01-31,,\n,,,\n" + CLEAN,
    "group names": ",Looks,Trade,\n" + CLEAN,
    "units row": HEADER + ",,(kg),\n" + BODY,
    "units in cells": CLEAN.replace("1.5", "1.5 kg").replace("1200", "1200kg"),
    "padded note": CLEAN + "Source: our books,,,\n",
    "padded note right below a total": CLEAN + "Total,,1201.5,\nPrinted on Monday,,,\nPage 1,,,\n",
    "total and note": CLEAN + "Total,,1201.5,\n\nSource: our books\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "two files joined": CLEAN + CLEAN,
    "letter case": CLEAN.replace("id", "ID").replace("b,red", "b,Red").replace("yes", "TRUE"),
    "words for missing": CLEAN.replace(",,", ",N/A,"),
    "spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "row names as pandas writes them": CLEAN.removeprefix("id"),
    "row names as R writes them": CLEAN.removeprefix("id,"),
}


@pytest.fixture
def column(write):
    """The values made of one column's cells."""

    def column(*cells, separator=",", **options):
        rows = "".join(f'r{n}{separator}"{cell}"\n' for n, cell in enumerate(cells))
        cases = read_cases(write("a.csv", f"id{separator}x\n{rows}"), **options)
        return [case.facts[0][2] if case.facts else None for case in cases.values()]

    return column


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(write, said, how):
    assert said(write("a.csv", SAVED[how])) == FACTS


@pytest.mark.parametrize("how", ["title", "padded title", "group names", "code fence"])
def test_the_header_is_found_without_a_known_name(write, said, how):
    assert said(write("a.csv", SAVED[how].replace("id,", "name,"))) == FACTS


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01T00:00:00Z"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/24", "2/1/24 12:00 AM"),
        ("31.01.2024", "01.02.2024"),
        ("2024/01/31", "2024/2/1"),
        ("31 Jan 2024", "February 1st, 2024"),
        ("31-Jan-24", "2024-02"),
    ],
)
def test_dates(column, cells):
    assert column(*cells) == [datetime(2024, 1, 31), datetime(2024, 2, 1)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("1", "0", ""), ["yes", "no", None]),
        (("Y", "n", "?"), ["yes", "no", None]),
        (("0", "1", "2"), [0.0, 1.0, 2.0]),
        (("f", "f"), ["f", "f"]),
        (("$1,200.50", "-$3", "none"), [1200.5, -3.0, None]),
        (("5%", "1e1%", "１２%"), [5.0, 10.0, 12.0]),
        (("02134", "90210", "10001", "10002"), ["02134", "90210", "10001", "10002"]),
        (("1st", "2nd", "3rd"), ["1st", "2nd", "3rd"]),
        (("1.2.3", "1.10.12"), ["1.2.3", "1.10.12"]),
        (("1", "2", "3", "about 4"), [1.0, 2.0, 3.0, "about 4"]),
        (("none", "some", "NA", "-"), ["none", "some", None, None]),
        (("EU", "NA"), ["EU", "NA"]),
        (("+", "-"), ["+", "-"]),
        (("AA", "Aa", "aa"), ["AA", "Aa", "aa"]),
    ],
)
def test_columns_are_typed_by_all_of_their_cells(column, cells, values):
    made = column(*cells)
    assert made == values
    assert all(type(value) in (Constant, float, type(None)) for value in made)


def test_two_readings_are_refused_unless_the_table_settles_them(column, write, said):
    with pytest.raises(InputError, match="line 2: '01/02/2024' in 'x' could be 2024-02-01 or 2024-01-02"):
        column("01/02/2024", "03/04/2024")
    with pytest.raises(InputError, match=r"line 2: '1.234' in 'x' could be 1.234 or 1234;"):
        column("1.234", "5.678", separator=";")
    assert said(write("a.csv", "id;x;y;from;to\na;1.234;0,5;01/02/2024;13/02/2024"))["a"][::2] == [
        "from this 2024-02-01 00:00:00",
        "x this 1234.0",
    ]


def test_later_rows_are_typed_as_the_first_were(write, said):
    known = read_cases(write("a.csv", "id,legs,code,wet\na,4,x,y\nb,0,7,n\n"))["a"].vocabulary
    later = said(write("b.csv", "id,Legs,code,wet\nc,1,7,n\nd,0,8,n\n"), vocabulary=known)
    assert later["c"] == ["code this 7", "legs this 1.0", "wet this no"]


def test_rows_without_names_do_not_replace_another_files(write):
    assert list(read_cases([write("a.csv", "x,y\nu,v\n"), write("b.csv", "x,y\nu,v\n")])) == ["a-1", "b-1"]


def test_unnamed_and_repeated_columns_are_kept_apart(write, said):
    assert said(write("a.csv", "id,x,,x,x\na,p,q,r,p\n")) == {
        "a": ["column 3 this q", "x (4) this r", "x this p"]
    }


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (
            CLEAN + "a,green,2,no\n",
            {"id": "id"},
            "line 5: the id 'a' is already taken by another row, on line 2",
        ),
        (CLEAN + "a,green,2,no\n", {}, "line 5: the id 'a' is already taken"),
        (CLEAN + ",green,2,no\n", {"id": "id"}, "line 5: the row has no 'id'"),
        (CLEAN + "d,dark, red,2,no\n", {}, "line 5: 5 cells under 4 column names"),
        (CLEAN + 'd,"red,2,no\ne,red,2,no\n', {}, "line 5: a quotation mark"),
        ("id,note\na,dark,red,round\n", {}, "line 2: 4 cells under 2 column names"),
        ("7,3,5\n2,9,4\n", {}, "line 1: this looks like data"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", {}, "line 1: this looks like data"),
        (CLEAN, {"id": "color"}, "no column 'color'; did you mean 'colour'"),
        (CLEAN, {"exclude": ["sald"]}, "did you mean 'sold'"),
        ("\n", {}, "the file is empty"),
    ],
)
def test_what_cannot_be_read_is_named(write, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_cases(write("a.csv", text), **options)


def workbook(path, cells):
    """The least that makes an .xlsx file."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    xml = "".join(
        f'<c r="{at}" t="inlineStr"><is><t>{value}</t></is></c>'
        if isinstance(value, str)
        else f'<c r="{at}" t="{"b" if isinstance(value, bool) else "n"}"><v>{value * 1}</v></c>'
        for at, value in cells.items()
    )
    link = f'<Relationships><Relationship Id="s" Type="{office}/%s" Target="%s"/></Relationships>'
    sheets = '<sheets><sheet name="Stock" r:id="s"/></sheets>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", link % ("officeDocument", "xl/workbook.xml"))
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}">{sheets}</workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", link % ("worksheet", "worksheets/a.xml"))
        archive.writestr(
            "xl/worksheets/a.xml", f"<worksheet><sheetData><row>{xml}</row></sheetData></worksheet>"
        )
    return path


def test_workbooks(tmp_path, said, write):
    cells = {"A1": "Stock", "B3": "id", "C3": "kg", "D3": "sold", "B4": 7, "C4": 1.234, "D4": True}
    assert said(workbook(tmp_path / "a.xlsx", cells)) == {"7": ["kg this 1.234", "sold this yes"]}
    with pytest.raises(LimitError, match="a sheet spans"):
        read_cases(workbook(tmp_path / "b.xlsx", cells | {"XFD1048576": 1}))
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_cases(write("c.xlsx", CLEAN))


def test_a_data_frame_reads_as_its_file_does(write, said):
    frame = pd.read_csv(write("a.csv", CLEAN))
    assert said(frame) == said(frame.set_index("id")) == said(frame.convert_dtypes(), id="id") == FACTS
    assert said(frame.to_dict("records")) == FACTS
    dates = pd.DataFrame({"made": pd.to_datetime(["2024-01-31", None])})
    assert [case.facts for case in read_cases(dates).values()] == [
        (("made", "this", datetime(2024, 1, 31)),),
        (),
    ]


def test_an_array_gives_a_case_for_every_row(said):
    rows = np.array([[np.nan, np.nan], [2.5, 1e-120], [2.5, 1e17], [2.5, 1234567890123456.0]])
    assert list(said(rows).values()) == [
        [],
        *(["x0 this 2.5", f"x1 this {value}"] for value in (1e-120, 1e17, 1234567890123456.0)),
    ]
    with pytest.raises(InputError, match="two dimensions"):
        read_cases(np.zeros(3))


@pytest.mark.parametrize(
    "text",
    [
        "case,label\na,bird\nb,bird\nc,fish\n",
        "Our sorting\n\nLabel;Notes;Case\nbird;;a\nBird;sure;b\n\nfish;;c\n;unsure;d\nbird;;a\n",
        "animal\tfamily\na\tbird\nb\tbird\nc\tfish\n",
        "a,bird\nb,bird\nc,fish\n",
    ],
)
def test_labels(write, text):
    assert read_labels(write("labels.csv", text)) == {"a": "bird", "b": "bird", "c": "fish"}


def test_labels_that_leave_a_question_are_refused(write):
    path = write("a.csv", "case,top,leaf\na,x,y\n")
    assert read_labels(path, column="leaf") == {"a": "y"}
    with pytest.raises(InputError, match="which of top, leaf"):
        read_labels(path)
    with pytest.raises(InputError, match="line 3: 'a' is labelled both 'bird' and 'fish'"):
        read_labels(write("b.csv", "case,label\na,bird\na,fish\n"))


def test_ids_and_codes_are_no_quantities(tmp_path):
    (tmp_path / "t.csv").write_text("Order ID,storeId,Zip,paid\n7,1,90210,3\n9,2,10001,4\n")
    cases = read_cases(tmp_path / "t.csv")
    assert list(map(str, cases["7"].facts)) == ["(storeId this 1)", "(Zip this 90210)", "(paid this 3.0)"]


def test_a_named_index_names_the_rows_before_a_guess_does():
    frame = pd.DataFrame({"Order ID": [7, 9], "part": ["bolt", "nut"], "kg": [2, 3]})
    assert list(read_cases(frame.set_index("part"))) == ["bolt", "nut"]


def test_an_accountants_negatives_and_a_total_in_german(tmp_path):
    (tmp_path / "t.csv").write_text("id;Umsatz\na;1.200,50 €\nb;(30,00 €)\nSumme;1.170,50\n", "utf-8")
    assert [case.facts[0][2] for case in read_cases(tmp_path / "t.csv").values()] == [1200.5, -30]
