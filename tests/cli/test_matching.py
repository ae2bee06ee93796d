import csv
import json

import pytest
from typer.testing import CliRunner

from sortal import KnowledgeBase
from sortal.cli import app

CASES = {
    "water": [
        ["cause", ["greater", ["pressure", "tank"], ["pressure", "cup"]], ["flow", "tank", "cup"]],
        ["greater", ["width", "tank"], ["width", "cup"]],
        ["wet", "tank"],
    ],
    "heat": [["greater", ["warmth", "tea"], ["warmth", "ice"]], ["flow", "tea", "ice"], ["wet", "ice"]],
}

TURTLE = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:pushes rdfs:subPropertyOf :moves . :pulls rdfs:subPropertyOf :moves .
:Cart rdfs:subClassOf :Vehicle . :Sledge rdfs:subClassOf :Vehicle .
:ann a :Person ; :pushes :cart . :cart a :Cart .
:bob a :Person ; :pulls :sledge . :sledge a :Sledge .
"""


@pytest.fixture
def run(tmp_path):
    lines = (json.dumps({"name": name, "facts": facts}) for name, facts in CASES.items())
    (tmp_path / "cases.jsonl").write_text("\n".join(lines))
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest(tmp_path / "cases.jsonl")
    return lambda *words: CliRunner().invoke(app, ["match", *words, "--kb", str(tmp_path / "kb")])


def test_match_reads_as_a_report(run):
    shown = run("water", "heat", "--mappings", "3", "--reverse").stdout
    for line in (
        "water → heat: score 0.0846",
        "tank ↔ tea",
        "pressure ↔ warmth",
        "(cause (greater (warmth tea) (warmth ice)) (flow tea ice))",
        "Inferences about water",
        "Mapping 2",
        "width ↔ warmth",
    ):
        assert line in shown


def test_json_and_csv_agree(run):
    found = json.loads(run("water", "heat", "--format", "json").stdout)
    rows = list(csv.DictReader(run("water", "heat", "--format", "csv").stdout.splitlines()))
    assert {row["base"]: row["target"] for row in rows if row["kind"] == "entity"} == found["entities"]
    supports = [float(row["score"]) for row in rows if row["kind"] == "inference"]
    assert supports == [inference["support"] for inference in found["inferences"]]
    assert found["inferences"][0]["fact"][2] == ["flow", "tea", "ice"]


@pytest.mark.parametrize(
    "options",
    [
        ("--required", "tank=ice"),
        ("--required", "(wet tank) = (wet ice)"),
        ("--excluded", "cup=ice"),
        ("--within-partition", "wet"),
    ],
)
def test_filters(run, options):
    assert json.loads(run("water", "heat", "--format", "json", *options).stdout)["entities"] == {
        "tank": "ice"
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("watter", "heat"), "did you mean 'water'"),
        (("water", "heat", "--required", "tank"), "BASE=TARGET"),
        (("water", "heat", "--effort", "0"), "effort"),
    ],
)
def test_bad_input(run, words, message):
    result = run(*words)
    assert result.exit_code in (1, 2)
    assert message in result.stderr


def test_ascension_follows_an_ontology(tmp_path):
    (tmp_path / "data.ttl").write_text(TURTLE)
    ann, bob = "http://example.org/ann", "http://example.org/bob"
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest(tmp_path / "data.ttl", cases_of="http://example.org/Person")
        plain, ascended = kb.match(ann, bob), kb.match(ann, bob, minimal_ascension=True)
        assert kb.match(ann, bob, required={"cart": "sledge"}).entities == ascended.entities
    assert ascended.entities == {ann: bob, "http://example.org/cart": "http://example.org/sledge"}
    assert set(map(ascended.spell, ascended.predicates.items())) == {"(pushes pulls)", "(Cart Sledge)"}
    assert plain.nsim < ascended.nsim < 1


def test_a_report_gives_only_the_tightest_of_nested_ranges(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.ingest([{"id": f"r{kg}", "kg": kg} for kg in (1, 3, 5, 7)])
    shown = CliRunner().invoke(app, ["match", "r5", "r7", "--kb", str(tmp_path / "kb")]).stdout
    assert "(kg this ≥ 4)" in shown and "≥ 2" not in shown
