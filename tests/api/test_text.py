import csv
import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sortal import KnowledgeBase
from sortal.cli import app
from sortal.errors import InputError
from sortal.reasoners.metrics import agreement
from tests.texts import KINDS, planted

SENTENCES, LABELS = planted()
TIES = """SELECT ?word { ?term rdfs:label "owl" ; rdfs:subClassOf+ [ owl:onProperty sortal:hasFeatureType ;
    owl:someValuesFrom ?type ] .
    ?type rdfs:subClassOf sortal:FeatureType ; sortal:word [ sortal:text ?word ] }"""


def write(path, lines):
    path.write_text("\n".join(lines), "utf-8")
    return path


def categories(kb):
    return {row.case: row.category for row in kb.members()}


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "text.kb") as kb:
        kb.ingest(write(tmp_path / "a.txt", SENTENCES), concepts=write(tmp_path / "terms.txt", LABELS))
        kb.categorize()
        yield kb


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.txt", SENTENCES)
    write(
        tmp_path / "labels.csv",
        ["concept,label", *(f"{term.title()},{kind}" for term, kind in LABELS.items())],
    )

    def run(*arguments):
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0, result.output
        return result.stdout

    run("ingest", "a.txt", "--concepts", str(write(tmp_path / "terms.txt", LABELS)))
    run("categorize", "--k", "3", "--feature-types", "8", "--seed", "2", "--jobs", "1")
    header, first, *rest = csv.reader(run("predict", "a nest of feathers", "--format", "csv").splitlines())
    assert (header, LABELS[first[0]], len(rest)) == (["concept", "score"], "bird", len(LABELS) - 1)
    scores = json.loads(run("evaluate", "labels.csv", "--format", "json"))
    assert (scores["ari"], scores["f1"], scores["scored"]) == (1, 1, len(LABELS))
    assert "The owl has" in run("explain", "owl")


def test_terms_inherit_their_categorys_feature_types_and_the_export_is_clean(kb, tmp_path, owl_check):
    words = {row.word for row in kb.query(TIES)}
    assert words >= set(KINDS["bird"][1].split())
    assert words.isdisjoint(KINDS["tool"][1].split())
    kb.export(tmp_path / "terms.owl")
    assert owl_check(tmp_path / "terms.owl")["duplicate_labels"] == 0


def test_predicting_loads_no_compiler(kb):
    code = "import sys, sortal; sortal.KnowledgeBase(sys.argv[1]).predict('wing'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code, kb.store.path], capture_output=True, text=True, check=True
    )
    assert {"numba", "sklearn"}.isdisjoint(loaded.stdout.split())


@pytest.mark.parametrize("method", ["default", "paper", "bayescat", "strudel"])
def test_a_little_new_text_places_its_terms_and_keeps_the_rest(kb, tmp_path, method):
    before = kb.categorize(3, method=method, feature_types=6)
    places = categories(kb)
    more = [sentence.replace("owl", "wren") for sentence in planted(seed=1)[0] if "The owl" in sentence]
    kb.ingest(write(tmp_path / "a.txt", more), concepts=["wren"])
    after = kb.update()
    assert categories(kb) == places | {"wren": places["owl"]}
    if method in ("default", "paper"):
        assert (
            before.concepts[before.members["owl"].concept].feature_types.keys() <= after.feature_types.keys()
        )
    kb.update()
    assert len(kb.revisions()) == 3


def test_much_new_text_makes_a_new_category_and_decisions_last(kb, tmp_path):
    kb.move("mango", categories(kb)["owl"])
    kb.rename(categories(kb)["saw"], "Tools")
    before = categories(kb)
    sentences, vehicles = planted(["vehicle"])
    kb.ingest(write(tmp_path / "b.txt", sentences), concepts=list(vehicles))
    tree, after = kb.update(), categories(kb)
    assert {name: after[name] for name in before} == before
    assert len({after[name] for name in vehicles} - set(before.values())) == 1
    assert tree.concepts[tree.members["saw"].concept].label == "Tools"


def test_a_category_can_be_split_and_a_restored_copy_predicts_alike(kb, tmp_path):
    kb.categorize(1)
    kb.split(categories(kb)["owl"], k=3)
    assert agreement(list(LABELS.values()), [categories(kb)[term] for term in LABELS]).ari == 1
    kb.export(tmp_path / "all.nq")
    with KnowledgeBase(tmp_path / "copy.kb") as copy:
        copy.ingest(tmp_path / "all.nq")
        assert copy.predict("wing") == kb.predict("wing")


def test_a_term_can_be_removed(kb):
    kb.remove("owl")
    assert "owl" in dict(kb.predict("wing"))
    assert kb.update().members.keys() == dict(kb.predict("wing")).keys() == LABELS.keys() - {"owl"}


def test_cases_give_their_labels_as_terms_and_take_feature_types_as_facts(tmp_path):
    rows = [f"{term},{'yes' if number % 2 else 'no'}" for number, term in enumerate(LABELS)]
    with KnowledgeBase(tmp_path / "both.kb") as kb:
        kb.ingest(write(tmp_path / "things.csv", ["name,odd", *rows]), id="name")
        kb.ingest(write(tmp_path / "a.txt", SENTENCES))
        assert kb.categorize().members.keys() == LABELS.keys()
        kb.cluster(2)
        assert kb.evaluate(LABELS)["ari"] < 0.1
        kb.cluster(3, with_text=True)
        assert kb.evaluate(LABELS)["ari"] == 1


@pytest.fixture
def joined(tmp_path):
    """A hierarchy of cases that only the text tells apart, and a table of one more."""
    *rows, last = (f"{term},yes" for term in LABELS)
    with KnowledgeBase(tmp_path / "both.kb") as kb:
        kb.ingest(write(tmp_path / "things.csv", ["name,real", *rows]), id="name")
        kb.ingest(write(tmp_path / "a.txt", SENTENCES), concepts=list(LABELS))
        kb.categorize()
        kb.cluster(3, with_text=True)
        yield kb, write(tmp_path / "more.csv", ["name,real", last])


def test_a_hierarchy_with_text_places_and_takes_in_new_cases_by_their_text(joined):
    kb, more = joined
    categories = {row.case: row.category for row in kb.members()}
    [placed] = kb.classify(more, id="name")
    assert (placed.case, placed.category) == ("mango", categories["apple"])
    assert placed.similarity > 0.7
    kb.ingest(more, id="name")
    assert kb.update().parameters["with_text"]
    scores = kb.evaluate(LABELS)
    assert (scores["ari"], scores["scored"]) == (1, len(LABELS))


def test_a_hierarchy_with_text_is_explained_and_reviewed_with_it(joined):
    kb, _ = joined
    assert any("described by" in item.text for item in kb.explain("apple").because)
    kb.move("pear", kb.explain("owl").category)
    assert any("described by" in item.text for item in kb.explain(kb.explain("apple").category).defining)


def test_held_out_sentences_must_be_unseen(kb):
    assert kb.evaluate(held_out=planted(seed=5, each=2)[0])["mean_rank"] < 4
    with pytest.raises(InputError, match="were ingested"):
        kb.evaluate(held_out=SENTENCES[:5])


def test_a_questionnaire_is_scored_by_number_or_by_word(kb, tmp_path):
    kb.evaluate(questionnaire=tmp_path / "q.csv")
    rows = list(csv.reader((tmp_path / "q.csv").read_text("utf-8-sig").splitlines()))
    kind = {word: name for name, (_, words) in KINDS.items() for word in words.split()}
    rows[1:] = [row for row in rows[1:] if row[1].startswith("Which word")]

    def intruder(options):
        return min(options, key=lambda option: sum(kind.get(other) == kind.get(option) for other in options))

    right = [[*row[:-1], intruder(row[2:-1]).upper()] for row in rows[1:]]
    wrong = [[*row[:-1], str((row[2:-1].index(intruder(row[2:-1])) + 1) % 6 + 1)] for row in rows[1:]]
    sheets = [
        write(tmp_path / f"{n}.csv", map(";".join, [rows[0], *sheet]))
        for n, sheet in enumerate((right, wrong))
    ]
    assert [kb.evaluate(answers=some)["word_intrusion"] for some in (*sheets, sheets)] == [1, 0, 0.5]
    with pytest.raises(InputError, match="may hold answers"):
        kb.evaluate(questionnaire=sheets[0])
    with pytest.raises(InputError, match="line 2: '7' is neither"):
        kb.evaluate(answers=write(tmp_path / "bad.csv", ["id,answer", f"{rows[1][0]},7"]))


def test_what_is_missing_is_named(tmp_path):
    with KnowledgeBase(tmp_path / "empty.kb") as kb:
        kb.ingest(concepts=["owl"], collection="other")
        with pytest.raises(InputError, match="has no text"):
            kb.categorize()
        with pytest.raises(InputError, match="run `sortal categorize`"):
            kb.predict("wing")
        with pytest.raises(InputError, match="the file is empty"):
            kb.ingest(write(tmp_path / "a.txt", ["", " "]))
        kb.ingest(write(tmp_path / "a.txt", ["It rains."]))
        with pytest.raises(InputError, match="too little of any noun"):
            kb.categorize()


NOTES = [
    sentence.format(term)
    for terms, sentences in (
        (("owl", "wren", "robin"), ("The {} has a beak and can fly.", "We saw the {} in a nest, singing.")),
        (("saw", "axe", "chisel"), ("The {} is made of steel, to cut.", "He oiled the {} in a workshop.")),
    )
    for term in terms
    for sentence in sentences
]


def test_without_a_list_the_terms_are_found_and_can_be_removed(tmp_path):
    with KnowledgeBase(tmp_path / "a.kb") as kb:
        kb.ingest(write(tmp_path / "a.txt", NOTES))
        kb.categorize()
        found = categories(kb)
        assert found["owl"] == found["wren"] != found["axe"] == found["chisel"]
        kb.ingest(write(tmp_path / "b.txt", [line.replace("owl", "lark") for line in NOTES]))
        kb.update()
        assert categories(kb).keys() == {*found, "lark"}
        kb.remove("owl")
        labels = [concept.label for concept in kb.update().concepts.values()]
        assert "owl" not in categories(kb)
        assert not any("owl" in label for label in labels)


def test_the_text_may_be_a_column_and_goes_with_its_row(tmp_path):
    rows = ["id,note", *(f'r{number},"{note}"' for number, note in enumerate(NOTES))]
    with KnowledgeBase(tmp_path / "a.kb") as kb:
        kb.ingest(write(tmp_path / "a.csv", rows), types={"note": "text"}, concepts=["owl", "wren", "axe"])
        kb.categorize(2)
        found = categories(kb)
        assert found["owl"] == found["wren"] != found["axe"]
        quoted = f'SELECT * {{ GRAPH ?g {{ ?s ?p "{NOTES[0]}" }} }}'
        assert kb.query(quoted)
        kb.remove("r0")
        assert not kb.query(quoted)
        kb.categorize(2)
        assert not kb.query(quoted)


def test_labels_for_other_things_are_refused_and_more_categories_than_terms_are_capped(kb):
    with pytest.raises(InputError, match="no labelled name"):
        kb.evaluate({"mars": "planet"})
    kb.categorize(99)
    assert agreement(list(LABELS), list(categories(kb).values())).f1 == 1


def test_each_revision_keeps_the_model_that_it_was_learned_with(kb, tmp_path):
    owl, first = kb.explain("owl"), kb.revisions()[-1].revision
    kb.ingest(write(tmp_path / "t.csv", ["id,seen", *(f"{term},yes" for term in LABELS)]), id="id")
    kb.cluster(k=3, with_text=True)
    case = kb.explain("owl")
    more = [sentence.replace("hammer", "owl") for sentence in planted(each=80, seed=1)[0]]
    kb.ingest(write(tmp_path / "b.txt", more))
    kb.categorize(feature_types=7, seed=1)
    assert kb.explain("owl", hierarchy=first) == owl != kb.explain("owl", hierarchy="bcf")
    assert kb.explain("owl", hierarchy="nearest-merge") == case
