import socket
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace

import pytest

from sortal import KnowledgeBase, Vocabulary
from sortal.datasets import DEMO_FILE
from tests.commands import run

HEAD = """@prefix ex: <http://example.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
PARTS = """ex:Part a owl:Class ; owl:disjointWith ex:Person . ex:Person a owl:Class .
ex:a a ex:Part ; ex:made "2020-01-01"^^xsd:date ; rdfs:label "two\\nlines, \\"é\\"" . ex:b a ex:Part .
"""


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "demo.kb") as kb:
        kb.ingest(DEMO_FILE)
        yield kb


def failures(checks):
    return {check.check: check.detail for check in checks if check.result != "passed"}


def parts(tmp_path, more):
    (tmp_path / "parts.ttl").write_text(HEAD + PARTS + more)
    kb = KnowledgeBase(tmp_path / "parts.kb")
    kb.ingest(tmp_path / "parts.ttl", cases_of="ex:Part")
    return kb


def test_the_demo_passes_until_an_axiom_empties_a_class(kb, java, tmp_path):
    kb.cluster()
    assert [check.result for check in kb.check()] == ["passed"] * 3
    a, b = [row.concept for row in kb.tree() if row.natural][:2]
    axioms = f'<{a}> owl:disjointWith <{b}> . ex:c rdfs:label "both" ; rdfs:subClassOf <{a}>, <{b}> .'
    (tmp_path / "mine.ttl").write_text(HEAD + axioms + " ex:c a owl:Class .")
    result = run(kb, "check", tmp_path / "mine.ttl")
    assert result.exit_code == 1 and "the class 'both' is unsatisfiable" in result.stdout


def test_ingested_axioms_can_be_inconsistent(java, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    with parts(tmp_path, "ex:b a ex:Person .") as kb:
        kb.cluster()
        assert failures(kb.check()) == {"nearest-merge with your axioms": "HermiT finds it inconsistent"}
    assert not list(scratch.iterdir())


def test_imports_and_python_modules_are_not_followed(java, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        module = "<http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module>"
        imported = f"<http://127.0.0.1:{listener.getsockname()[1]}/other>"
        head = f'<urn:sortal:check> a owl:Ontology ; owl:imports {imported} ; {module} "no_such_module" .'
        with parts(tmp_path, head) as kb:
            checks = kb.check(timeout=60)
        assert len(checks) == 3 and not failures(checks)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_what_was_not_checked_is_said(kb, java, monkeypatch):
    assert failures(kb.check()) == {"ontology": "there is no hierarchy yet"}
    kb.cluster()
    assert kb.check(timeout=0.01)[-1][1:] == ("skipped", "HermiT had no answer after 0.01 seconds")
    monkeypatch.setenv("PATH", "")
    result = run(kb, "check")
    assert result.exit_code == 0 and "skipped  Java is not installed" in result.stdout


@pytest.mark.parametrize(
    ("body", "fault"),
    [("x'00'", "is damaged"), ("(SELECT body FROM rows WHERE key = 'sweating')", "is not as it was written")],
)
def test_a_changed_row_fails(kb, body, fault):
    with closing(sqlite3.connect(kb.store.path)) as connection, connection:
        connection.execute(f"UPDATE rows SET body = {body} WHERE key = 'pan-fire'")
    assert failures(kb.check()) == {"file": f"the case 'pan-fire' {fault}"}


def test_a_damaged_page_fails(kb):
    kb.close()
    content = kb.store.path.read_bytes()
    page = int.from_bytes(content[16:18])
    kb.store.path.write_bytes(content[:-page] + b"\xff" * page)
    result = run(kb, "check")
    assert result.exit_code == 1 and "failed" in result.stdout


def test_a_wrong_arity_fails(kb):
    known = kb.store.vocabulary()
    kb.store.put_vocabulary(Vocabulary({**known, "flows": replace(known["flows"], arity=1)}.values()))
    assert "'flows' has arity 1 but is given 3" in failures(kb.check())["arities"]
