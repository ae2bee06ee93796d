import csv
import io
import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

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
        ["case", "category", "concept", "label", "concept_label"],
        ["cat", beasts, beasts, *['four "legs" <&>'] * 2],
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


WITHOUT_A_KERNEL = """
import shlex, sys
from sortal.cli import app

for line in sys.stdin:
    assert not app(shlex.split(line), standalone_mode=False), line
    assert not sys.modules.keys() & {"numba", "sklearn", "scipy", "rdflib"}, line
"""


def test_commands_without_a_kernel_load_nothing_slow(sortal, tmp_path):
    (tmp_path / "terms.txt").write_text("cat\nhen\n")
    (tmp_path / "text.txt").write_text("The cat has fur. The hen has feathers.\n")
    (tmp_path / "zoo.ttl").write_text("<urn:x:owl> a <urn:x:Bird> ; <urn:x:legs> 2 .")
    lines = [
        *("--help", "tree", "members", "revisions", "cases", "query 'ASK {}'", "explain animal"),
        *("export out.owl", "export out.nq", "ingest out.nq --kb restored.kb"),
        *("rename animal beast", "decisions", "diff 1 2", "undo"),
        *("ingest animals.csv", "ingest zoo.ttl --cases-of Bird", "ingest text.txt --concepts terms.txt"),
        # No hierarchy holds it, so none is updated.
        "remove urn:x:owl",
    ]
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_KERNEL], input="\n".join(lines), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.csv", "id,legs\ncat,4\nhen,2\n", {}),
        ("a.jsonl", '{"name": "a", "facts": [["wet", "x"]]}\n{"name": "b", "facts": [["dry", "x"]]}', {}),
        ("a.ttl", "<urn:x:owl> a <urn:x:Bird> . <urn:x:hen> a <urn:x:Bird> .", {"cases_of": "urn:x:Bird"}),
    ],
)
def test_ingest_knows_how_much_is_left(kb, write, name, text, options):
    shares = []

    @contextmanager
    def report(description, total):
        yield lambda amount: total and shares.append(amount / total)

    token = progress.reporter.set(report)
    kb.ingest(write(name, text), **options)
    progress.reporter.reset(token)
    assert shares == pytest.approx([0.5, 0.5], abs=0.02)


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
            out, err, deadline = "", "", time.monotonic() + 20
            while ("50%" if terminal else "[Slow]") not in err and time.monotonic() < deadline:
                time.sleep(0.02)
                more = capsys.readouterr()
                out, err = out + more.out, err + more.err
    more = capsys.readouterr()
    shown = more._replace(out=out + more.out, err=err + more.err)
    assert (shown.out, "Quick" in shown.err, "[Slow]" in shown.err, "50%" in shown.err) == (
        "",
        False,
        True,
        terminal,
    )
