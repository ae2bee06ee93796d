import json
import shutil

import pytest
from typer.testing import CliRunner

from sortal import KnowledgeBase
from sortal.cli import app
from sortal.datasets.findings import Finding
from sortal.datasets.loaders import KEMP_GROUPS
from sortal.datasets.nearest_merge_experiments import PAPER_GROUPS
from sortal.errors import SortalError
from sortal.reasoners.metrics import agreement


def test_the_two_columns_of_table_4_give_the_published_score():
    kemp, paper = (
        {n: group for group in groups for n in group.split()} for groups in (KEMP_GROUPS, PAPER_GROUPS)
    )
    assert agreement(list(kemp.values()), [paper[n] for n in kemp]).ari == pytest.approx(0.6286, abs=5e-5)


def test_verdicts():
    figures = [(0.63, 0.625), (11, 10), (0.4, None), (None, 0.9)]
    assert [Finding("", "", *pair).verdict for pair in figures] == [
        *("reproduces", "does not reproduce", "cannot be run", "no published figure to compare")
    ]
    assert Finding("", "", 0.48, 0.48, comparable=False).verdict == "not comparable"


def test_the_command_prints_measured_beside_published(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(
        app, ["reproduce", "animals", "nations", "--data", str(data), "--format", "json"]
    )
    rows = {row["measure"]: row for row in json.loads(result.stdout)}
    assert rows["ARI with Kemp's model, paper"]["published"] == 0.6286
    assert 0.3 < rows["ARI with Kemp's model, paper"]["measured"] <= 1
    assert rows["ARI with raters, paper"]["verdict"] == "cannot be run"
    assert not list(tmp_path.iterdir())


def test_missing_data_stops_only_its_own_experiment(data, tmp_path, caplog):
    with pytest.raises(SortalError, match=r"there is no classes\.txt"):
        KnowledgeBase.reproduce("animals", "sketches", data=tmp_path)
    shutil.copy(data / "clustering/raw/nations/dnations.mat", tmp_path)
    findings = KnowledgeBase.reproduce("animals", "nations", data=tmp_path)
    assert {finding.experiment for finding in findings if finding.measured is not None} == {"nations"}
    assert "there is no classes.txt" in caplog.text
