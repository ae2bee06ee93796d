"""What cells are read as: lists, times, units, identifiers and text, by guess or by the user's word."""

import zipfile
from datetime import datetime, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from sortal import read_cases
from sortal.errors import InputError
from sortal.kb.readers.tables import quantities
from sortal.kb.readers.tables.table import text_of


@pytest.fixture
def column(write):
    """A column's type, and the values of each row."""

    def column(cells, header="x", **options):
        rows = "".join(f'r{n},"{cell}"\n' for n, cell in enumerate(cells))
        cases = list(read_cases(write("a.csv", f"id,{header}\n{rows}"), **options).values())
        return cases[0].vocabulary[header].datatype, [[fact[2] for fact in case.facts] for case in cases]

    return column


@pytest.mark.parametrize(
    ("cells", "items"),
    [
        (["kids", "kids, comedy", "Drama, Kids"], [["kids"], ["kids", "comedy"], ["Drama", "kids"]]),
        (["a|b", "a|c", ""], [["a", "b"], ["a", "c"], []]),
        (["a, b; c", "b; c, a", "b"], [["a", "b", "c"], ["b", "c", "a"], ["b"]]),
        (["Li, J.; Roe, A.", "Li, J.; Poe, E."], [["Li, J.", "Roe, A."], ["Li, J.", "Poe, E."]]),
        (["['a, b', 'c']", "[]"], [["a, b", "c"], []]),
    ],
)
def test_a_list_is_a_fact_for_each_item(column, cells, items):
    assert column(cells) == ("list", items)


@pytest.mark.parametrize(
    "cells",
    [
        ["Lyon, France", "Paris, France", "Paris, Texas"],
        ["large; heavy", "small, light"],
        ["Congo", "Congo, Republic of", "Korea, South", "Korea, North"],
    ],
)
def test_a_comma_alone_makes_no_list(column, cells):
    assert column(cells) == ("category", [[cell] for cell in cells])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["08:30", "9:15:00", "1 PM", "12:30 am"], [8.5, 9.25, 13, 0.5]),
        (["59:30", "1:02:15"], [59.5, 62.25]),
        (["1h 30m", "45m", "2 hours", "PT15M", "1 day, 2:00:00"], [1.5, 0.75, 2, 0.25, 26]),
        (["90 minutes", "30 min", "2 h"], [90, 30, 120]),
        (["5 mW", "5 MW", "7 MW"], [5e-9, 5, 7]),
        (["2 KG", "3 kg", "10 lb", "500 g"], [2, 3, 4.5359237, 0.5]),
    ],
)
def test_times_and_measures_are_numbers_in_one_unit(column, cells, values):
    assert column(cells) == ("number", [[pytest.approx(value)] for value in values])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.timedeltas(timedelta(days=-999), timedelta(days=999)))
def test_a_duration_reads_back_as_itself(duration):
    assert quantities.seconds(text_of(duration)) == pytest.approx(duration.total_seconds())


def test_a_later_file_is_put_in_the_earlier_unit_or_refused(write, said):
    first = write("a.csv", "id,w,price\na,10 kg,$5\n")
    assert said([first, write("b.csv", "id,w\nb,10 lb\n")])["b"] == ["w this 4.5359237"]
    assert said([first, write("c.csv", "id,w\n,(g)\nc,250\n")])["c"] == ["w this 0.25"]
    with pytest.raises(InputError, match=r"d\.csv, line 2: 'price' is in '€' here and in '\$' before"):
        read_cases([first, write("d.csv", "id,price\nd,5 €\n")])


def test_zeros_and_ones_become_a_count_when_a_later_file_shows_it(write, said):
    found = said([write("a.csv", "id,kids\na,0\nb,1\n"), write("b.csv", "id,kids\nc,3\nd,1\n")])
    assert list(found.values()) == [[f"kids this {n}.0"] for n in (0, 1, 3, 1)]


@pytest.mark.parametrize(
    ("header", "cells", "datatype"),
    [
        ("lines of code", [5 + 37 * n * n for n in range(24)], "number"),
        ("year", range(2000, 2024), "number"),
        ("built", range(1950, 1974), "number"),
        ("age", range(20, 44), "number"),
        ("floor number", [n % 6 for n in range(24)], "number"),
        ("x", range(101, 125), "id"),
        ("ticket number", [40_000 + 971 * n for n in range(24)], "id"),
        ("Ticket", [*[113_803, 373_450, 330_877] * 7, "PC 17599"], "category"),
        ("zip code", [10_001, 90_210] * 12, "category"),
        ("x", [f"k{n}x" for n in range(24)], "id"),
        ("x", [f"the pump leaks at valve {n}" for n in range(6)], "text"),
    ],
)
def test_identifiers_are_told_from_quantities(column, header, cells, datatype):
    assert column(cells, header)[0] == datatype


@pytest.mark.parametrize(
    ("cells", "datatype", "values"),
    [
        (["1", "2", "3"], "category", [["1"], ["2"], ["3"]]),
        (["007", "0", "1"], "number", [[7.0], [0.0], [1.0]]),
        (["2020", "20240131", "45322"], "date", [[datetime(2020, 1, 1)], *[[datetime(2024, 1, 31)]] * 2]),
        (["a, b", "c; d"], "list", [["a", "b"], ["c", "d"]]),
        (["a, b", "b"], "text", [["a, b"], ["b"]]),
        (["1.5", "2"], "id", [["1.5"], ["2"]]),
    ],
)
def test_the_users_type_overrides_the_guess(column, cells, datatype, values):
    assert column(cells, types={"X": datatype}) == (datatype, values)


def test_a_slip_in_a_type_is_named(column):
    with pytest.raises(InputError, match="did you mean 'number'"):
        column("ab", types={"x": "numbr"})
    with pytest.raises(InputError, match="did you mean 'colour'"):
        column("ab", "colour", types={"color": "text"})


def test_a_property_takes_the_users_type_too(write, said):
    path = write("a.ttl", ':a a :T ; :zip 10001 ; :tags "x, y" ; :kg "007" .')
    types = {":zip": "category", "tags": "list", "http://example.org/kg": "number"}
    assert said(path, cases_of="T", types=types)["a"] == ["kg a 7.0", "tags a x", "tags a y", "zip a 10001"]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Site,Heat,,Rain,\nid,min,max,min,max", ["Heat min", "Heat max", "Rain min", "Rain max"]),
        ("name,Heat,,Rain,\n,min,max,min,max", ["Heat min", "Heat max", "Rain min", "Rain max"]),
        (
            ",Heat,Heat,Rain,Rain\nname,2023,2024,2023,2024",
            ["Heat 2023", "Heat 2024", "Rain 2023", "Rain 2024"],
        ),
        ("Stations\n\nid,Heat,,wind,sun\n,min,max,,", ["Heat min", "Heat max", "wind", "sun"]),
    ],
)
def test_a_header_in_two_rows(write, header, names):
    cases = read_cases(write("a.csv", f"{header}\na,1,9,40,90\nb,2,8,45,95\n"))
    assert [fact[0] for fact in cases["a"].facts] == names


def test_a_row_of_data_under_repeated_names_is_no_header(write):
    assert (
        len(read_cases(write("a.csv", "q,q,r,r\nup,down,up,down\nup,up,down,up\nup,down,down,down\n"))) == 3
    )


def test_merged_cells_times_and_formatted_empty_cells(tmp_path, said):
    with Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        clock, span = book.add_format({"num_format": "hh:mm"}), book.add_format({"num_format": "[h]:mm:ss"})
        sheet.merge_range("A1:F1", "Shifts")
        sheet.write_row("A2", ["id", "team", "start", "length", "from", "to"])
        sheet.merge_range("B3:B4", "red")
        sheet.merge_range("E3:F3", "yard")
        for row, name in enumerate("ab", 2):
            sheet.write(row, 0, name)
            sheet.write_datetime(row, 2, time(6 + row, 30), clock)
            sheet.write_datetime(row, 3, timedelta(hours=10 * row), span)
        sheet.write_blank("XFD900000", None, clock)
    assert said(tmp_path / "a.xlsx") == {
        "a": ["from this yard", "length this 20.0", "start this 8.5", "team this red", "to this yard"],
        "b": ["length this 30.0", "start this 9.5", "team this red"],
    }


def test_merged_cells_of_an_ods_file_go_to_every_row(tmp_path):
    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'
        )

    def sheet(name, *rows):
        rows = "".join(
            row if row.startswith("<table:table-row") else f"<table:table-row>{row}</table:table-row>"
            for row in rows
        )
        return f'<table:table table:name="{name}">{rows}</table:table>'

    margin, covered = '<table:table-cell table:number-columns-repeated="2"/>', "<table:covered-table-cell/>"
    cover = sheet("Cover", cell("Notes", 'table:number-rows-spanned="9"'))
    data = sheet(
        "Data",
        f'<table:table-row table:number-rows-repeated="2">{margin}</table:table-row>',
        margin + cell("id") + cell("shelf"),
        margin + cell("a") + cell("top", 'table:number-rows-spanned="2"'),
        margin + cell("b") + covered,
        margin + cell("c"),
    )
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        body = f"<office:body><office:spreadsheet>{cover}{data}</office:spreadsheet></office:body>"
        book.writestr(
            "content.xml", f"<office:document-content {' '.join(spaces)}>{body}</office:document-content>"
        )
    shelves = {
        name: [fact[2] for fact in case.facts] for name, case in read_cases(tmp_path / "a.ods").items()
    }
    assert shelves == {"a": ["top"], "b": ["top"], "c": []}
