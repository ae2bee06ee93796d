import csv
import io

import pyoxigraph
import pytest
import rdflib
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sortal import KnowledgeBase
from sortal.errors import InputError
from sortal.reasoners.explanation import definitions, observing
from sortal.reasoners.explanation.evidence import annotate
from tests import parts
from tests.stored import add, categories
from tests.trees import trees


def assert_exact(kb, answer):
    """Each row's figures are those of its query, by an engine that knows nothing of sortal."""
    for row in kb.definitions():
        found, members = answer(row.sparql), {member.case for member in kb.members(concept=row.concept)}
        right = len(found & members)
        assert (row.precision, row.recall) == pytest.approx((right / len(found), right / len(members))), row


def test_the_queries_run_on_the_users_file_in_other_engines(kb, write):
    path = parts.ingested(kb, write)
    graph, store = rdflib.Graph().parse(path), pyoxigraph.Store()
    store.load(path=path)
    assert_exact(kb, lambda query: {str(row.case) for row in graph.query(query)})
    assert_exact(kb, lambda query: {row["case"].value for row in store.query(query)})
    rows = {row.concept: row for row in kb.definitions()}
    motors = rows[str(parts.category(kb, "m0"))]
    assert motors[1:5] == ("Motor", "ex:Part and ex:Motor", 1.0, 1.0)
    assert kb.explain("Motor").definition.manchester == motors.definition


def test_a_table_is_defined_over_its_columns(kb, write):
    lines = [f"r{n},{'red' if n % 2 else 'blue'},{1 + n % 3 + 50 * (n < 10)}" for n in range(20)]
    kb.ingest(write("t.csv", "\n".join(["id,coat colour,kg", *lines])), id="id")
    kb.cluster(k=4)
    assert_exact(kb, lambda query: {str(row.case).rpartition("/")[2] for row in kb.query(query)})
    spelled = kb.explain(kb.explain("r1").category).definition.manchester
    assert "('coat colour' value \"red\")" in spelled and "(kg some xsd:decimal[>= " in spelled


def test_causes_are_named_and_found_by_the_conjunct_that_they_share(kb, write):
    causes = [f"(and (restrains a b) ({other} a b))" for other in ("sees", "meets", "knows")] + [
        "(restrains a b)"
    ]
    facts = [f"(cause {cause} (falls (size b))) (cause (restrains b a) (near a b))" for cause in causes]
    facts += ["(cause (not (restrains a b)) (falls (size b))) (cause (restrains b a) (near a b))"] * 4
    kb.ingest(write("stories.meld", "\n".join(f"(in-microtheory s{n}) {f}" for n, f in enumerate(facts))))
    kb.cluster(examples={f"s{n}": "AB"[n // 4] for n in range(8)})
    found = {(row.definition, row.precision, row.recall) for row in kb.definitions()}
    assert ("'restraint causes a fall'", 1, 1) in found


def test_the_demos_kinds_are_named_by_what_tells_them_apart(kb):
    kb.demo()
    assert {
        c.label.removeprefix("Case in which ") for c in kb.hierarchy().concepts.values() if c.natural
    } == {
        "restraint causes a fall",
        "feeding causes a rise",
        "attraction causes circling",
        "a flow causes a rise",
    }


def test_nested_facts_are_defined_in_words_and_found_by_a_query(tmp_path):
    kb = KnowledgeBase(tmp_path / "demo.kb")
    kb.demo()
    assert_exact(kb, lambda query: {str(row.case).rpartition("/")[2] for row in kb.query(query)})
    assert all(
        row.precision == row.recall == 1
        for row, c in zip(kb.definitions(), kb.tree(), strict=True)
        if c.natural
    )


def test_the_command_prints_the_columns_of_the_contract(kb, write):
    from typer.testing import CliRunner

    from sortal.cli import app

    parts.ingested(kb, write)
    printed = CliRunner().invoke(app, ["definitions", "--format", "csv", "--kb", str(kb.store.path)]).stdout
    header, *rows = csv.reader(io.StringIO(printed))
    assert header == ["concept", "label", "definition", "precision", "recall", "sparql"]
    assert [row[5] for row in rows] == [row.sparql for row in kb.definitions()]


def test_terms_have_no_definitions(kb, write):
    parts.ingested(kb, write)
    add(kb, categories())
    with pytest.raises(InputError, match="no definitions"):
        kb.definitions()


NAMES = [f"urn:x:{name}" for name in "abcdefgh"]
SAID = st.sampled_from(
    [
        *(f"<urn:x:knows> <{name}>" for name in (*NAMES[:3], "urn:x:acme")),
        *(f"<urn:x:kg> {value}" for value in (1, 2.5, "3e1", -400)),
        *(f"<urn:x:note> {value}" for value in ('"red"', '"say \\"hi\\""', '"rouge"@fr', "true", "false")),
        *(f"<urn:x:part> [ a <urn:x:{kind}> ; <urn:x:size> {size} ]" for kind in "AB" for size in (1, 2)),
        '<urn:x:made> "2020-01-02"^^<http://www.w3.org/2001/XMLSchema#date>',
        '<urn:x:made> "2024-01-02"^^<http://www.w3.org/2001/XMLSchema#date>',
        "a <urn:x:A>",
    ]
)


@settings(max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(trees(NAMES), st.lists(st.lists(SAID, max_size=5), min_size=8, max_size=8), st.sampled_from([1, 5]))
def test_the_counts_agree_with_sparql_whatever_the_limits(tmp_path_factory, hierarchy, said, most):
    folder = tmp_path_factory.mktemp("graph")
    lines = (
        f"<{name}> {' ; '.join(['a <urn:x:T>', *facts])} ." for name, facts in zip(NAMES, said, strict=True)
    )
    (folder / "g.ttl").write_text("\n".join(lines))
    with KnowledgeBase(folder / "g.kb") as kb, pytest.MonkeyPatch.context() as patch:
        patch.setattr(definitions, "MOST_CONDITIONS", most)
        patch.setattr(observing, "TALLIES", observing.TALLIES[:most])
        kb.ingest(folder / "g.ttl", cases_of="urn:x:T")
        scheme = kb.store.scheme()
        hierarchy.state = {"scheme": scheme.to_json()}
        annotate(hierarchy, scheme.describe_lazily(kb.store.lazy_cases()))
        add(kb, hierarchy)
        for row, concept in zip(kb.definitions(), hierarchy.concepts.values(), strict=True):
            best = concept.definitions[0]
            assert (row.precision, row.recall) == pytest.approx((best.precision, best.recall)), row.sparql
            assert len(best.conditions) <= most and len(concept.label) <= 60
