"""The rows of the reference data's list of awkward files, from the file to the export."""

import csv
import io

import pyoxigraph
import pytest
import rdflib
from typer.testing import CliRunner

import sortal
from sortal.cli import app

EX = "http://example.org/"
SIZES = {
    **dict.fromkeys(("spaces-in-headers.csv", "semicolon-decimal-comma.csv", "formula-and-markup.csv"), 4),
    **dict.fromkeys(("bom.ttl", "literal-forms.ttl", "same-triple-two-graphs.trig", "turtle-inside.owl"), 4),
    **dict.fromkeys(("unreachable-import.owl", "punning.ttl", "incomplete-restriction.ttl"), 4),
    **dict.fromkeys(("duplicate-labels.ttl", "xsd-date.ttl", "trailing-dot.nt", "cycles.ttl"), 4),
    **dict.fromkeys(("language-tags.ttl", "case-per-graph.trig", "case-per-graph.nq"), 4),
    "blank-nodes-a.ttl blank-nodes-b.ttl": 8,
    "rdf-list.ttl": 5,
}


@pytest.fixture
def ingest(data, tmp_path):
    opened = []

    def ingest(names):
        opened.append(kb := sortal.KnowledgeBase(tmp_path / f"{len(opened)}.kb"))
        options = (
            {"id": "id"} if ".csv" in names else {} if "per-graph" in names else {"cases_of": EX + "Thing"}
        )
        kb.ingest(*(data / "awkward" / name for name in names.split()), **options)
        return kb

    yield ingest
    for kb in opened:
        kb.close()


@pytest.fixture
def exported(tmp_path):
    def exported(kb, ending):
        kb.export(tmp_path / f"out{ending}")
        return list(pyoxigraph.parse(path=tmp_path / f"out{ending}"))

    return exported


def values(kb, predicate):
    return [fact[-1] for row in kb.cases() for fact in kb.case(row.case).facts if fact[0] == predicate]


def nsim(kb, base, target):
    return sortal.match(kb.case(EX + base), kb.case(EX + target)).nsim


def test_the_list_is_complete(data):
    assert {path.name for path in (data / "awkward").iterdir()} == {"README.md", *" ".join(SIZES).split()}


@pytest.mark.parametrize("names", SIZES)
def test_each_file_clusters_into_a_clean_ontology(ingest, names, tmp_path, owl_check, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # Starts sooner.
    kb = ingest(names)
    kb.cluster()
    assert len(kb.cases()) == len(kb.members()) == SIZES[names]
    kb.export(tmp_path / "out.owl")
    counts = owl_check(tmp_path / "out.owl")
    assert counts["punned"] == counts["error_entities"] == counts["duplicate_labels"] == 0
    graph = rdflib.Graph().parse(tmp_path / "out.owl")
    assert not graph.query("ASK { ?c rdfs:subClassOf+ ?c }").askAnswer
    assert not {rdflib.OWL.imports, rdflib.XSD.date} & {
        getattr(t, "datatype", t) for row in graph for t in row
    }


def test_spaces_in_headers(ingest, exported):
    kb = ingest("spaces-in-headers.csv")
    labels = {
        q.object.value: q.subject for q in exported(kb, ".trig") if q.predicate.value.endswith("#label")
    }
    assert {"Weight (kg)", "% water", "legs/arms", "item 1"} <= labels.keys()
    assert labels["body colour"] != labels["body_colour"]


def test_semicolons_and_decimal_commas(ingest):
    kb = ingest("semicolon-decimal-comma.csv")
    assert values(kb, "weight") == [1.5, 1.75, 20.25, 21.5]
    assert values(kb, "note") == ["small, light"] * 2 + ["large; heavy"] * 2


def test_formulas_and_markup_stay_text(ingest):
    kb = ingest("formula-and-markup.csv")
    assert values(kb, "remark") == ['says "hello" and it\'s fine', "a & b < c", "back\\slash", "@SUM(A1:A2)"]
    query = "SELECT DISTINCT ?o { ?s ?p ?o FILTER isLiteral(?o) }"
    assert {"=1+2", '<script>document.title="changed"</script>'} <= {row.o for row in kb.query(query)}
    printed = CliRunner().invoke(app, ["query", query, "--format", "csv", "--kb", str(kb.store.path)]).stdout
    assert {"'=1+2", "'@SUM(A1:A2)"} <= {row[0] for row in csv.reader(io.StringIO(printed))}


@pytest.mark.parametrize("name", ["bom.ttl", "same-triple-two-graphs.trig", "turtle-inside.owl"])
def test_twelve_triples_each_once(ingest, name):
    assert len(ingest(name).query(f'SELECT * {{ ?s ?p ?o FILTER regex(str(?s), "^{EX}t[1-4]$") }}')) == 12


def test_blank_nodes_belong_to_their_file(ingest):
    rows = ingest("blank-nodes-a.ttl blank-nodes-b.ttl").query("SELECT ?part ?m { ?part ex:material ?m }")
    assert len(rows) == len({row.part for row in rows}) == 8


def test_literals_keep_their_spelling_and_match_by_value(ingest, exported, data):
    kb = ingest("literal-forms.ttl")
    source = {quad.triple for quad in pyoxigraph.parse(path=data / "awkward/literal-forms.ttl")}
    assert source <= {quad.triple for quad in exported(kb, ".nq")}
    assert nsim(kb, "t1", "t2") == nsim(kb, "t3", "t4") == 1 > nsim(kb, "t1", "t3")


def test_an_import_is_reported_and_not_followed(ingest, caplog):
    ingest("unreachable-import.owl")
    assert "missing.owl is not followed" in caplog.text


def test_punned_facts_are_all_kept(ingest):
    case = ingest("punning.ttl").case(EX + "t1")
    assert sorted(case.vocabulary.label(fact[0]) for fact in case.facts) == [
        "colour",
        "colour",
        "red",
        "size",
    ]


def test_an_incomplete_restriction_is_no_feature(ingest):
    assert [row.facts for row in ingest("incomplete-restriction.ttl").cases()] == [2] * 4


def test_classes_with_one_label_stay_distinct(ingest):
    kb = ingest("duplicate-labels.ttl")
    assert nsim(kb, "t1", "t3") < nsim(kb, "t1", "t2") == 1


@pytest.mark.parametrize("name", ["xsd-date.ttl", "trailing-dot.nt", "language-tags.ttl"])
def test_the_data_comes_back_as_it_went_in(ingest, exported, data, name):
    source = {quad.triple for quad in pyoxigraph.parse(path=data / "awkward" / name)}
    assert source <= {quad.triple for quad in exported(ingest(name), ".trig")}


def test_names_that_end_in_a_dot_survive_turtle(ingest, exported):
    kb = ingest("trailing-dot.nt")
    kb.cluster()
    assert {EX + "t1", EX + "t1."} <= {quad.subject.value for quad in exported(kb, ".ttl")}


def test_cycles_give_each_fact_once(ingest):
    assert [row.facts for row in ingest("cycles.ttl").cases()] == [3, 3, 2, 4]


def test_lists_keep_order_and_repeats(ingest):
    kb = ingest("rdf-list.ttl")
    assert nsim(kb, "t1", "t2") == 1 > nsim(kb, "t1", "t3")
    assert [fact[-1] for fact in kb.case(EX + "t4").facts].count(EX + "cut") == 2


def test_language_tags(ingest):
    kb = ingest("language-tags.ttl")
    assert len(set(values(kb, EX + "word"))) == 3
    label = kb.case(EX + "t1").vocabulary.label
    assert [label(EX + name) for name in ("t1", "red", "blue")] == ["apple", "red", "أزرق"]


def test_a_case_for_each_graph(ingest):
    trig, quads = ingest("case-per-graph.trig"), ingest("case-per-graph.nq")
    assert [row.facts for row in trig.cases()] == [4] * 4
    assert values(trig, EX + "material") == [EX + "wood"] * 2 + [EX + "steel"] * 2
    assert [trig.case(row.case) for row in trig.cases()] == [quads.case(row.case) for row in quads.cases()]
