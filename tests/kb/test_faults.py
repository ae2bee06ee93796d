import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from sortal import KnowledgeBase
from sortal.errors import StoreError
from sortal.kb import files
from tests.stored import ANIMALS, animals, categories, contexts

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


@pytest.fixture
def zoo(kb, write):
    kb.ingest(write("animals.csv", ANIMALS), id="id")
    kb.close()
    return kb.store.path


def table(path, prefix, rows):
    path.write_text("id,legs\n" + "".join(f"{prefix}{n},{n % 7}\n" for n in range(rows)))
    return path


# With little room for pages, SQLite writes some before the commit, as it does in a very large ingest.
CRAMPED = "import sortal.cli, sortal.kb.store.database as d; d._CACHE_KIB //= 64; sortal.cli.main()"


def ingest(file, path, **options):
    command = [sys.executable, "-c", CRAMPED, "ingest", file, "--id", "id", "--kb", path]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def alter(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


@posix
def test_a_kill_leaves_the_state_before_or_after():
    command = [sys.executable, "-m", "benchmarks.kills", "24"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    before, after = map(int, re.search(r"all \| (\d+) \| (\d+) \| 0", run.stdout).groups())
    assert before + after == 24
    assert before > 0


@posix
@pytest.mark.parametrize("rows", [600, 20_000], ids=["at the commit", "before it"])
def test_a_full_disk_changes_nothing(zoo, tmp_path, rows):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 1000,) * 2)

    before = zoo.read_bytes()
    _, error = ingest(table(tmp_path / "big.csv", "r", rows), zoo, preexec_fn=limit).communicate()
    assert "full, and nothing was changed" in error
    assert len(KnowledgeBase(zoo).cases()) == 4
    assert zoo.read_bytes() == before


def test_writers_at_once_all_get_their_turn(kb, tmp_path):
    writers = [ingest(table(tmp_path / f"{name}.csv", name, 1500), kb.store.path) for name in "abc"]
    errors = [writer.communicate()[1] for writer in writers]
    assert [writer.returncode for writer in writers] == [0, 0, 0], errors
    assert len(kb.cases()) == 4500


def test_a_read_only_knowledge_base_is_read_and_not_written(zoo, tmp_path, monkeypatch):
    # Permissions do not bind root, so the answer to the question is faked.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    before, kb = set(tmp_path.iterdir()), KnowledgeBase(zoo)
    assert kb.query("ASK { ?c a sortal:Case }")
    assert set(tmp_path.iterdir()) == before
    assert kb.case("hen").name == "hen"
    with pytest.raises(StoreError, match="read-only"):
        kb.remove("hen")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged or cut short"),
        (lambda path: path.write_text("id,legs\n" * 100), "not a sortal knowledge base"),
        (lambda path: path.write_text("x"), "not a sortal knowledge base"),
        (lambda path: alter(path, "PRAGMA application_id = 0"), "another program's"),
        (lambda path: alter(path, "PRAGMA user_version = 99"), "newer sortal"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone(zoo, tmp_path, spoil, message):
    spoil(zoo)
    before = zoo.read_bytes()
    for use in (KnowledgeBase.cases, lambda kb: kb.ingest(tmp_path / "animals.csv")):
        with pytest.raises(StoreError, match=message), KnowledgeBase(zoo) as kb:
            use(kb)
    assert zoo.read_bytes() == before


def test_a_damaged_graph_is_reported(zoo):
    alter(zoo, "UPDATE rows SET body = substr(body, 1, 20) WHERE key = 'hen'")
    for read in (lambda kb: kb.case("hen"), lambda kb: kb.query("ASK {}")):
        with pytest.raises(StoreError, match="damaged"):
            read(KnowledgeBase(zoo))


def test_the_first_format_still_opens(tmp_path):
    """format-1.kb is never made again: it stands for users' files."""
    kb = KnowledgeBase(shutil.copy(Path(__file__).with_name("format-1.kb"), tmp_path))
    expected = [animals(), contexts(), categories()]
    # It has no definitions, and less of the learners' state.
    expected[0].state, expected[2].state = {"anything": [1, {"at": "all"}]}, {}
    for concept in expected[0].concepts.values():
        concept.definitions = ()
    assert [kb.hierarchy(number) for number in (1, 2, 3)] == expected
    assert set(map(str, kb.case("hen").facts)) == {"(legs this 2.0)", "(coat this feathers)"}
    assert list(map(str, kb.case("c", "nested").facts)) == ["(not (eats a b))"]
    assert kb.query("SELECT ?size { ex:t ex:size ?size }") == [(1,)]


def names(path):
    return {row.case for row in KnowledgeBase(path).cases()}


def killed(script, *arguments):
    prelude = "import os, sys\nfrom sortal import KnowledgeBase\ndie = lambda *_: os.kill(os.getpid(), 9)\n"
    assert subprocess.run([sys.executable, "-c", prelude + script, *arguments]).returncode == -9


def test_a_copy_of_an_open_knowledge_base_has_every_finished_write(kb, zoo, tmp_path):
    with closing(sqlite3.connect(zoo)) as other:
        other.execute("SELECT * FROM meta").fetchall()
        kb.ingest(table(tmp_path / "more.csv", "r", 1), id="id")
        assert "r0" in names(shutil.copy(zoo, tmp_path / "copy.kb"))


def test_a_write_is_finished_once_earlier_readers_let_it_into_the_file(kb, zoo, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        with kb.store.reading():
            write = pool.submit(kb.store.put_record, "note", 1)
            while not KnowledgeBase(zoo).store.json("note"):
                threading.Event().wait(0.01)
            assert (write.done(), kb.store.json("note")) == (False, None)
        write.result(timeout=30)
    assert KnowledgeBase(shutil.copy(zoo, tmp_path / "copy.kb")).store.json("note") == 1
    assert [path.name for path in tmp_path.glob("test.kb-*")] == []


def test_a_thread_does_not_wait_for_its_own_read(kb, zoo, tmp_path):
    with kb.store.reading():
        KnowledgeBase(zoo).store.put_record("note", 1)
    assert KnowledgeBase(shutil.copy(zoo, tmp_path / "copy.kb")).store.json("note") == 1


@posix
@pytest.mark.parametrize(("backup", "cases"), [(None, 604), ("older.kb", 4), ("last.kb", 304)])
def test_the_log_of_a_killed_write_is_applied_to_its_own_file_alone(kb, zoo, tmp_path, backup, cases):
    shutil.copy(zoo, tmp_path / "older.kb")
    kb.ingest(table(tmp_path / "a.csv", "a", 300), id="id")
    shutil.copy(zoo, tmp_path / "last.kb")
    script = "kb = KnowledgeBase(sys.argv[1]); kb.store._finish = die; kb.ingest(sys.argv[2], id='id')"
    killed(script, zoo, table(tmp_path / "b.csv", "b", 300))
    assert Path(f"{zoo}-wal").stat().st_size
    if backup:
        shutil.copy(tmp_path / backup, zoo)
    assert len(names(zoo)) == cases
    assert kb.store.select("PRAGMA integrity_check") == [("ok",)]
    assert [path.name for path in tmp_path.glob("test.kb-*")] == []


def test_a_file_that_was_deleted_and_rebuilt_is_read_anew(kb, zoo, tmp_path):
    query = "SELECT (COUNT(*) AS ?n) { ?c a sortal:Case }"
    assert kb.query(query) == [(4,)]
    zoo.unlink()
    with pytest.raises(StoreError, match="no knowledge base"):
        kb.query(query)
    KnowledgeBase(zoo).ingest(table(tmp_path / "new.csv", "r", 2), id="id")
    assert kb.query(query) == [(2,)]


def test_a_reader_who_may_not_write_sees_one_state(zoo, tmp_path, monkeypatch):
    KnowledgeBase(zoo).ingest(table(tmp_path / "a.csv", "a", 300), id="id")
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    reader = KnowledgeBase(zoo)
    with reader.store.reading():
        ingest(table(tmp_path / "b.csv", "b", 300), zoo).communicate()
        assert len(reader.cases()) == 304
    assert len(reader.cases()) == 604


@posix
@pytest.mark.parametrize("has_unnamed_files", [True, False][sys.platform != "linux" :])
def test_a_killed_export_leaves_no_partial_file(tmp_path, has_unnamed_files):
    script = f"""from sortal.kb import files
if not {has_unnamed_files}: vars(os).pop("O_TMPFILE", None)
with files.replacing(files.Path(sys.argv[1])) as draft: draft.write_text("secret"); die()"""
    killed(script, tmp_path / "first.nq")
    assert len(list(tmp_path.iterdir())) == (not has_unnamed_files)
    with files.replacing(tmp_path / "second.nq") as draft:
        draft.write_text("whole")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"second.nq": "whole"}


@pytest.mark.parametrize("body", ["x'00'", "'text'", "7"])
def test_a_damaged_case_is_a_clear_error_when_all_are_read(zoo, body):
    alter(zoo, f"UPDATE rows SET body = {body} WHERE kind = 'case' AND key = 'hen'")
    with pytest.raises(StoreError, match="is damaged"):
        KnowledgeBase(zoo).cluster()
