import csv
import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from sortal import KnowledgeBase
from sortal.api.explain import Explainer
from sortal.errors import InputError
from tests.commands import run
from tests.trees import assert_sound, groups

HEADER = "id,fur,feathers,fins,milk,eggs,swims,flies,eats\n"
MAMMAL, BIRD, FISH = "yes,no,no,yes,no,no,no", "no,yes,no,no,yes,no,yes", "no,no,yes,no,yes,yes,no"
ANIMALS = {
    **dict.fromkeys(["cat", "dog", "fox"], f"{MAMMAL},meat"),
    **dict.fromkeys(["cow", "goat"], f"{MAMMAL},grass"),
    **dict.fromkeys(["hen", "lark", "dove"], f"{BIRD},seeds"),
    "duck": "no,yes,no,no,yes,yes,yes,seeds",
    "wren": f"{BIRD},",
    **dict.fromkeys(["cod", "eel", "pike"], f"{FISH},worms"),
}


def table(path, animals):
    path.write_text(HEADER + "".join(f"{name},{row}\n" for name, row in animals.items()))
    return path


@pytest.fixture(scope="module")
def clustered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    with KnowledgeBase(folder / "zoo.kb") as kb:
        kb.ingest(table(folder / "zoo.csv", ANIMALS), id="id")
        kb.cluster(k=3)
    return folder / "zoo.kb"


@pytest.fixture
def kb(clustered, tmp_path):
    with KnowledgeBase(shutil.copy(clustered, tmp_path)) as kb:
        yield kb


def category(kb, name):
    return next(row.category for row in kb.members() if row.case == name)


def label(kb, name):
    return kb.explain(category(kb, name)).label


def test_decisions_outlive_an_update_and_a_rebuild(kb, tmp_path):
    kb.rename(category(kb, "hen"), "Bird")
    kb.split(category(kb, "cat"))
    kb.move("duck", category(kb, "cod"))
    before = {name: category(kb, name) for name in ANIMALS}
    kb.ingest(table(tmp_path / "more.csv", {"deer": ANIMALS["cow"], "finch": ANIMALS["hen"]}), id="id")
    for learn in (kb.update, lambda: kb.cluster(k=3)):
        assert_sound(learn())
        assert {name: category(kb, name) for name in ANIMALS} == before
        assert category(kb, "deer") == before["cow"] != before["cat"]
        assert label(kb, "finch") == "Bird"
    assert [(row.action, row.active) for row in kb.decisions()] == [
        ("rename", True),
        ("split", True),
        ("move", True),
    ]


def test_a_merge_deprecates_a_class_until_it_is_undone(kb):
    before, birds, fish = groups(kb.hierarchy()), category(kb, "hen"), category(kb, "cod")
    kb.merge(birds, fish)
    kb.cluster(k=3)
    assert category(kb, "cod") == category(kb, "hen") == birds
    assert kb.hierarchy().concepts[birds.rsplit("-", 1)[1]].generalization.size == 8
    retired = f"ASK {{ <{fish}> owl:deprecated true ; <http://purl.org/dc/terms/isReplacedBy> <{birds}> }}"
    assert "true" in run(kb, "query", retired).stdout.lower()
    kb.undo(1)
    assert (category(kb, "hen"), category(kb, "cod")) == (birds, fish)
    assert groups(kb.hierarchy()).items() >= {id: g for id, g in before.items() if id in birds + fish}.items()
    assert kb.decisions() == []


def test_a_name_passes_to_a_merge_and_returns_when_that_is_undone(kb):
    kb.rename(category(kb, "hen"), "Bird")
    kb.split(category(kb, "cod"), cases=["eel"])
    kb.merge(category(kb, "eel"), "Bird")
    assert label(kb, "eel") == "Bird"
    kb.undo()
    kb.cluster(k=3)
    assert label(kb, "hen") == "Bird" != label(kb, "eel")


def test_undoing_the_last_decision_restores_the_ontology(kb, tmp_path):
    before = kb.export(tmp_path / "before.ttl").read_bytes()
    for decide in (
        lambda: kb.move("cow", category(kb, "hen")),
        lambda: kb.rename(category(kb, "hen"), "Bird"),
    ):
        decide()
        assert kb.export(tmp_path / "after.ttl").read_bytes() != before
        kb.undo()
        assert kb.export(tmp_path / "after.ttl").read_bytes() == before


@pytest.mark.parametrize("suffix", [".owl", ".ttl"])
def test_labels_come_back_from_an_edited_export(kb, tmp_path, suffix):
    path = kb.export(tmp_path / f"zoo{suffix}")
    edited = (
        path.read_text()
        .replace(f">{label(kb, 'hen')}<", ">Bird<")
        .replace(f'"{label(kb, "hen")}"', '"Bird"@en')
    )
    path.write_text(edited)
    kb.rename(category(kb, "cod"), "Fish")
    kb.ingest(path)
    assert (label(kb, "hen"), label(kb, "cod"), len(kb.decisions())) == ("Bird", "Fish", 2)
    assert kb.rename_from(path) == []


def test_a_refused_decision_changes_nothing(kb, tmp_path):
    refusals = {
        ("split", category(kb, "cod")): "all alike",
        ("split", "all cases"): "divided into natural categories already",
        ("move", "kat", category(kb, "cod")): "did you mean 'cat'",
        ("rename", category(kb, "cod"), label(kb, "hen")): "has to be unique",
        ("rename", "--from", str(table(tmp_path / "t.ttl", {}))): "t.ttl",
        ("undo",): "no decision to undo",
        ("diff",): "no earlier revision",
    }
    for arguments, message in refusals.items():
        result = run(kb, *arguments)
        assert result.exit_code == 1 and message in result.stderr, arguments
    assert len(kb.revisions()) == 1


def test_restructuring_waits_for_an_update(kb):
    kb.store.remove_cases("default", ["cat"])
    with pytest.raises(InputError, match="run `sortal update` first"):
        kb.move("dog", category(kb, "cod"))


def test_diff_of_revisions(kb):
    kb.move("duck", category(kb, "cod"))
    found = kb.diff()
    assert [change.subject for change in found.changes if change.change == "moved"] == ["duck"]
    assert 0.7 < found.similarity < 1
    assert kb.diff(1, 1) == (1.0, len(ANIMALS), [])
    assert "duck" in run(kb, "diff", "1", "2").stdout


def test_diff_against_an_ontology(kb, tmp_path):
    classes = {"Mammal": "cat dog fox cow goat", "Bird": "hen lark dove wren", "Swimmer": "cod eel pike duck"}
    lines = [f"<urn:x:{name}> a <urn:x:{c}> ." for c, names in classes.items() for name in names.split()]
    (tmp_path / "own.ttl").write_text("\n".join(lines))
    changes = kb.diff(tmp_path / "own.ttl").changes
    assert [change[:3] for change in changes if change.change == "moved"] == [("moved", "duck", "Swimmer")]
    assert ("renamed", label(kb, "cat"), "Mammal", label(kb, "cat")) in changes
    assert kb.diff(kb.export(tmp_path / "zoo.owl")) == (1.0, len(ANIMALS), [])


def test_explain_a_concept(kb):
    birds = json.loads(run(kb, "explain", label(kb, "hen"), "--format", "json").stdout)
    assert {"text": "feathers", "probability": 1.0, "elsewhere": 0.0} in birds["distinguishing"]
    assert {"case": "wren", "lacks": ["eats seeds"]} in birds["exceptions"]
    assert set(birds["typical"]) == {"hen", "lark", "dove"}
    rows = list(csv.reader(run(kb, "explain", birds["concept"], "--format", "csv").stdout.splitlines()))
    assert ["defining", "feathers", "1.0", "0.0"] in rows


def test_explain_a_case(kb):
    wren, duck = kb.explain("wren"), kb.explain("duck")
    assert "feathers" in [item.text for item in wren.because]
    assert [fact for fact, _ in wren.suggestions] == ["eats seeds"]
    assert (duck.runner_up.concept, duck.suggestions) == (category(kb, "cod"), [])
    assert "Runner-up" in run(kb, "explain", "duck").stdout


def test_reading_the_whole_hierarchy_gives_the_same_explanations(kb):
    with kb.store.reading():
        explainer = Explainer(kb.store, kb.store.revision(), whole=True)
        assert explainer.case("wren") == kb.explain("wren")
        assert explainer.concept(kb.hierarchy().root.id) == kb.explain("all cases")


def test_explaining_a_concept_needs_no_kernel(kb):
    code = f"import sortal, sys; sortal.KnowledgeBase({str(kb.store.path)!r}).explain('all cases')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'numba' not in sys.modules"], check=True)


def test_the_picture_has_every_label_as_text_and_is_repeatable(kb, tmp_path):
    kb.rename(category(kb, "hen"), "$5 <b>鳥</b> & $x^")
    first, second = (kb.export(tmp_path / name).read_bytes() for name in ("1.svg", "2.svg"))
    texts = {text.text for text in ElementTree.fromstring(first).iter("{http://www.w3.org/2000/svg}text")}
    assert texts >= {row.label for row in kb.tree()} and first == second
