import csv
import io
import json
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from sortal import KnowledgeBase, progress
from sortal.cli import app, stderr
from tests.stored import ANIMALS, add, animals

SORTAL = [sys.executable, "-m", "sortal"]


@pytest.fixture
def sortal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SORTAL_KB", "zoo.kb")
    (tmp_path / "animals.csv").write_text(ANIMALS)

    def run(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    assert "Ingested 4 cases" in run("ingest", "animals.csv", "--id", "id").stderr
    add(KnowledgeBase("zoo.kb"), animals())
    return run


def rows(result):
    return list(csv.reader(io.StringIO(result.stdout)))


def test_csv_has_the_agreed_columns(sortal):
    top, beasts = "urn:sortal:kb#concept-top", "urn:sortal:kb#concept-b"
    assert rows(sortal("cases", "--format", "csv"))[:2] == [["case", "facts"], ["cat", "2"]]
    assert rows(sortal("tree", "--format", "csv"))[:2] == [
        ["concept", "parent", "label", "size", "cohesiveness", "natural"],
        [top, "", "animal", "4", "0.25", "false"],
    ]
    assert rows(sortal("members", "--format", "csv"))[:2] == [
        ["case", "category", "concept"],
        ["cat", beasts, beasts],
    ]
    assert rows(sortal("query", "SELECT ?b ?a { ?a ?b 99 }", "--format", "csv")) == [["b", "a"]]


def test_the_tree_is_drawn(sortal):
    assert [line.split() for line in sortal("tree").stdout.splitlines()[2:]] == [
        ["animal", "4", "0.25"],
        ["├─", "●", "four", '"legs"', "<&>", "3", "0.67"],
        ["└─", "●", "hen", "1", "1.00"],
    ]


def test_text_stays_text_in_spreadsheets_and_terminals(sortal):
    query = r'SELECT ?x { VALUES ?x { "=1+1" " @a" "-2.5" -3 "-2+3" "a\r=b" "[red]\u001B[0m" } }'
    cells = [cell for (cell,) in rows(sortal("query", query, "--format", "csv"))[1:]]
    assert cells[:6] == ["'=1+1", "' @a", "-2.5", "-3", "'-2+3", "a\r=b"]
    assert json.loads(sortal("query", query, "--format", "json").stdout)[0] == {"x": "=1+1"}
    assert r"[red]\x1b[0m" in sortal("query", query).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["ingest", "missing.csv"],
        ["ingest", "animals.csv", "--kb", "."],
        ["ingest", "animals.csv", "--kb", "no/such/folder.kb"],
        ["ingest", "animals.csv", "--collection", "\udcff"],
        ["ingest", "animals.csv", "--collection", "default/text"],
        ["tree", "--kb", "animals.csv"],
        ["tree", "--hierarchy", "9" * 30],
        ["members", "no such concept"],
        ["remove"],
        ["remove", "\udcff"],
        ["cases", "--collection", "nope"],
        ["cluster", "--collection", "nope"],
        ["query", "ASK { '\udcff' }"],
        ["query", "x" * 5000],
        ["export", "out.xyz"],
        ["export", "zoo.kb"],
    ],
)
def test_bad_input_gets_one_message(sortal, arguments):
    result = sortal(*arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("error: ")


@pytest.mark.parametrize(
    "arguments", [["--help"], ["tree"], ["query", "ASK {}"], ["export", "out.owl"], ["ingest", "animals.csv"]]
)
def test_commands_without_a_kernel_load_nothing_slow(sortal, arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *SORTAL[1:], *arguments], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"numba", "sklearn", "scipy", "rdflib"}


def test_a_closed_pipe_ends_quietly(sortal):
    query = "SELECT * { ?a ?b ?c . ?d ?e ?f }"
    with subprocess.Popen(
        [*SORTAL, "query", query], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_ctrl_c_stops_an_endless_query(sortal):
    query = "SELECT (COUNT(*) AS ?n) {" + "".join(f"?s{n} ?p{n} ?o{n} ." for n in range(8)) + "}"
    with subprocess.Popen([*SORTAL, "query", query], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Answering" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=20) in (130, -signal.SIGINT)
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()


@pytest.mark.parametrize("terminal", [False, True])
def test_only_work_that_lasts_is_announced(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(terminal)))
    monkeypatch.setenv("TERM", "xterm")
    with stderr.reporting():
        with progress.task("Quick"):
            pass
        monkeypatch.setattr(stderr, "QUIET_SECONDS", 0)
        with progress.task("[Slow]", 2) as advance:
            advance(1)
            time.sleep(0.3)
    shown = capsys.readouterr()
    assert (shown.out, "Quick" in shown.err, "[Slow]" in shown.err, "50%" in shown.err) == (
        "",
        False,
        True,
        terminal,
    )
