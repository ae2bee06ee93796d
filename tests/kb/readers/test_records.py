"""JSON, dicts, DataFrames, Parquet, networkx graphs and standard input."""

import csv
import io
import json
from datetime import datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal import NearestMerge, match, read_cases
from sortal.cases import Constant
from sortal.errors import InputError, LimitError

RECORDS = [{"name": "a", "colour": "red", "kg": 1.5}, {"name": "b", "colour": "blue", "kg": None}]
FACTS = {"a": ["colour this red", "kg this 1.5"], "b": ["colour this blue"]}
BY_NAME = {"a": {"colour": "red", "kg": 1.5}, "b": {"colour": "blue"}}
SHAPES = {
    "array": RECORDS,
    "wrapped": {"count": 2, "response": {"docs": RECORDS}},
    "by name": BY_NAME,
    "wrapped by name": {"version": 1, "parts": BY_NAME},
    "by column": {"name": ["a", "b"], "colour": ["red", "blue"], "kg": [1.5, None]},
}


def datatypes(cases):
    return {name: predicate.datatype for name, predicate in next(iter(cases.values())).vocabulary.items()}


@pytest.mark.parametrize("shape", SHAPES)
def test_records_read_the_same_in_every_usual_shape(write, said, shape):
    assert said(write("a.json", json.dumps(SHAPES[shape], indent=1))) == said(SHAPES[shape]) == FACTS


def test_a_record_on_each_line_or_in_each_file(write, said):
    assert said(write("a.jsonl", "\n".join(map(json.dumps, RECORDS)))) == FACTS
    assert said([write(f"{n}.json", json.dumps(record)) for n, record in enumerate(RECORDS)]) == FACTS


@pytest.mark.parametrize(
    "text", [json.dumps(RECORDS), "name;colour;kg\na;red;1,5\nb;blue;\n"], ids=["JSON", "a table"]
)
def test_a_dash_is_standard_input(monkeypatch, said, text):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert said("-") == FACTS


def test_records_may_come_from_an_iterator(said):
    assert said(csv.DictReader(["name,colour,kg", "a,red,1.5", "b,blue,"])) == FACTS


@pytest.mark.parametrize("text", ["[]", "{}", '{"results": []}'])
def test_no_records_are_no_cases(write, caplog, text):
    assert read_cases(write("a.json", text)) == {}
    assert "there are no rows" in caplog.text


def test_json_ld_is_never_taken_for_records(write):
    with pytest.raises(InputError, match="--cases-of"):
        read_cases(write("a.json", '{"@context": {"@vocab": "http://x/"}, "@type": "T", "kg": 2}'))


def test_objects_are_parts_and_lists_are_facts():
    order = {"id": 7, "tags": ["gift", "rush"], "to": {"city": "Oslo"}, "lines": [{"n": 2}, {"n": 5}]}
    assert set(map(str, read_cases([order])["7"].facts)) == {
        *("(tags this gift)", "(tags this rush)", "(to this to#1)", "(to.city to#1 Oslo)"),
        *("(lines this lines#1)", "(lines.n lines#1 2.0)", "(lines this lines#2)", "(lines.n lines#2 5.0)"),
    }


def test_parts_align_by_structure_and_not_by_place():
    lines = [{"item": "nut", "of": "steel"}, {"item": "peg", "of": "wood"}]
    cases = read_cases([{"lines": lines}, {"lines": lines[::-1]}])
    best = match(cases["0"], cases["1"])
    assert (best.nsim, best.entities["lines#1"]) == (pytest.approx(1), "lines#2")


def test_an_object_keyed_by_codes_is_a_set_of_them(said):
    codes = ["EUR", "CHF", "USD", "GBP", "NOK", "SEK"] * 2
    cases = read_cases([{"pays": {code: {"symbol": code[0]}}} for code in codes])
    assert [case.facts for case in cases.values()] == [(("pays", "this", code),) for code in codes]
    later = said([{"pays": {"JPY": {"symbol": "J"}}}], vocabulary=cases["0"].vocabulary)
    assert "pays this JPY" in later["0"]
    baskets = said([{"buys": {f"item{n % 30}": 2 + n % 7}} for n in range(60)])
    assert {"buys this item1", "key buys.*#1 item1", "value buys.*#1 3.0"} < set(baskets["1"])


def test_numbers_in_lists_of_one_length_keep_their_places(said):
    assert said([{"at": [n, 50.5]} for n in range(5)])["2"] == ["at[1] this 2.0", "at[2] this 50.5"]
    assert said([{"at": [[n, 50.5], [9, 7]]} for n in range(3)])["2"][:2] == [
        "at[1] this 2.0",
        "at[1] this 9.0",
    ]


@pytest.mark.parametrize("name", ["ill", "visits.ill"])
def test_a_nested_field_can_be_excluded(said, name):
    assert said([{"visits": [{"ill": "flu", "days": 3}]}], exclude=name)["0"] == [
        "days visits#1 3.0",
        "visits this visits#1",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1, 2]", "line 1: a record is an object"),
        ('[{"id": 1, "x": "p"}, {"id": 1, "x": "q"}]', "record 2: the id '1' is already taken"),
        ('{"id": 1}\n\n{"x": 2}', "line 3: the row has no 'id'"),
        ('[{"id": [1, 2]}]', "'id' holds several values"),
        ('{"a": ' * 101 + "1" + "}" * 101, "nested more than 100"),
    ],
)
def test_a_bad_record_is_named(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_cases(write("a.json", text))


def test_a_record_that_holds_itself_is_refused():
    record = {}
    record["self"] = record
    with pytest.raises(LimitError):
        read_cases([record])


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(2, 99) | st.sampled_from(["red", "blue"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("pqr"), inner),
    max_leaves=8,
)


def leaves(value):
    inner = value.values() if isinstance(value, dict) else value
    return {leaf for one in inner for leaf in leaves(one)} if isinstance(value, dict | list) else {value}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.dictionaries(st.sampled_from("pqr"), VALUES), min_size=1, max_size=6))
def test_every_record_is_a_case_that_has_its_values(records):
    for record, case in zip(records, read_cases(records).values(), strict=True):
        held = {str(atom).removesuffix(".0") for fact in case.facts for atom in fact.atoms()}
        assert {str(leaf) for leaf in leaves(record) if type(leaf) in (int, str)} <= held


FRAME = pd.DataFrame(
    {
        "part": ["bolt", "nut"],
        "size": ["10", "12"],
        "land": ["NA", "n/a"],
        "grade": pd.Categorical(["1", "2"]),
        "kids": [0, 1],
        "sold": [True, False],
        "made": pd.to_datetime(["2024-01-31", None]),
        "took": pd.to_timedelta(["90min", "6h"]),
        "tags": [["x", "y"], []],
    }
).set_index("part")


@pytest.mark.parametrize("via", ["pandas", "Parquet"])
def test_a_frames_types_are_trusted(tmp_path, via):
    FRAME.to_parquet(tmp_path / "a.parquet")
    cases = read_cases(FRAME if via == "pandas" else tmp_path / "a.parquet")
    assert [(fact[0], fact[2]) for fact in cases["bolt"].facts] == [
        *(("size", "10"), ("land", "NA"), ("grade", "1"), ("kids", 0.0), ("sold", "yes")),
        *(("made", datetime(2024, 1, 31)), ("took", 1.5), ("tags", "x"), ("tags", "y")),
    ]
    assert datatypes(cases)["kids"] == "number"
    assert ("land", "this", "n/a") in cases["nut"].facts


def test_a_frames_types_yield_to_the_users():
    cases = read_cases(FRAME, types={"size": "number", "kids": "category"})
    assert {("size", "this", 10.0), ("kids", "this", Constant("0"))} < set(cases["bolt"].facts)


def test_numpy_values_in_records_are_values(said):
    record = {
        "n": np.int64(3),
        "at": np.datetime64("2024-01-31", "ns"),
        "tags": np.array(["x"]),
        "no": np.nan,
    }
    assert said([record])["0"] == ["at this 2024-01-31 00:00:00", "n this 3.0", "tags this x"]


def test_a_damaged_parquet_file_is_named(write):
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read_cases(write("a.parquet", "id,x\n"))


def test_a_networkx_graph_is_a_case(said):
    water = nx.Graph(name="water")
    water.add_nodes_from([("o", {"element": "O"}), ("h", {"element": "H"}), "far"])
    water.add_edge("o", "h", order=1.5)
    assert said(water) == {
        "water": [
            *("edge order h o 1.5", "edge order o h 1.5", "element h H", "element o O"),
            *("linked with o h", "lone node far"),
        ]
    }
    assert said({"g": nx.DiGraph([(1, 2, {"label": "eats"})])}) == {"g": ["eats 1 2"]}


def test_graphs_match_by_their_shape():
    star, path, turned = read_cases([nx.star_graph(4), nx.path_graph(5), nx.star_graph("abcde")]).values()
    assert match(star, turned).nsim == pytest.approx(1)
    assert match(star, path).nsim < 0.9


def test_an_estimator_takes_graphs():
    graphs = {f"{make.__name__} {n}": make(n) for make in (nx.cycle_graph, nx.star_graph) for n in (6, 7, 8)}
    model = NearestMerge(2).fit(graphs)
    assert model.names_ == list(graphs)
    assert len(model.labels_) == len(model.predict(list(graphs.values())))
