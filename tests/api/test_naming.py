import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import rdflib
from typer.testing import CliRunner

from sortal import SortalError
from sortal.cli import app
from tests import parts


def completion(content):
    return 200, json.dumps({"model": "tiny", "choices": [{"message": {"content": content}}]})


def named(name):
    return completion(json.dumps({"name": name, "definition": f"A {name.lower()}."}))


@pytest.fixture
def server():
    """Answers each request with the next of its `replies`, and keeps the `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.requests.append((self.path, self.headers["Authorization"], body))
            status, text = self.server.replies.pop(0)
            self.send_response(status)
            self.send_header("Location", f"{self.server.url}/elsewhere")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.url, mock.requests, mock.replies = f"http://127.0.0.1:{mock.server_port}/v1", [], []
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def three(kb, write):
    """Three categories, with nothing between them and the top."""
    parts.ingested(kb, write)
    kb.cluster(k=3, max_depth=1)
    return kb


def labels(kb):
    return [row.label for row in kb.tree() if row.natural]


def test_it_sends_what_the_dry_run_shows_and_records_who_named(three, server, monkeypatch, tmp_path):
    monkeypatch.setenv("SORTAL_API_KEY", "sesame")
    shown = three.name(server.url, dry_run=True)
    assert len(shown) == 3 and not server.requests
    server.replies = [named("Ant"), named("Bee"), named("Cat")]
    run = CliRunner().invoke(app, ["name", "--url", server.url, "--kb", str(three.store.path)])
    assert run.exit_code == 0 and "A bee." in run.stdout
    assert [body["messages"][0]["content"] for *_, body in server.requests] == [row.prompt for row in shown]
    assert {request[:2] for request in server.requests} == {("/v1/chat/completions", "Bearer sesame")}
    three.cluster(k=3, max_depth=1)
    assert labels(three) == ["Ant", "Bee", "Cat"]
    graph = rdflib.Graph().parse(three.export(tmp_path / "out.ttl"))
    query = "SELECT ?by ?comment { [] rdfs:label 'Bee' ; sortal:namedBy ?by ; rdfs:comment ?comment }"
    assert [tuple(map(str, row)) for row in graph.query(query)] == [("tiny", "A bee.")]
    assert b"sesame" not in three.export(tmp_path / "all.nq").read_bytes()


def test_a_persons_name_stays_and_a_models_can_be_replaced_or_undone(three):
    before, names = labels(three), iter("ABCD")
    three.rename(before[0], "Mine")
    three.name(lambda prompt: (next(names), "A letter."))
    assert labels(three) == ["Mine", "A", "B"] and three.name(lambda prompt: 1 / 0) == []
    three.rename("A", "Yours")
    three.name(lambda prompt: (next(names), "A letter."), again=True)
    assert labels(three) == ["Mine", "Yours", "C"]
    three.undo()
    assert labels(three) == ["Mine", "Yours", before[2]]
    assert not any(concept.named_by for concept in three.hierarchy().concepts.values())


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((500, "out of memory"), "500.*out of memory"),
        ((200, "<html>"), "not a chat completion"),
        ((302, ""), "302"),
    ],
)
def test_a_failing_server_loses_nothing(three, server, reply, message):
    before, server.replies = labels(three), [named("Ant"), reply, named("Bee"), named("Cat")]
    with pytest.raises(SortalError, match=f"{message}.*Kept 1 name"):
        three.name(server.url)
    assert labels(three) == ["Ant", *before[1:]] and len(server.requests) == 2
    three.name(server.url)
    assert labels(three) == ["Ant", "Bee", "Cat"]


def test_an_answer_without_a_usable_name_changes_nothing(three, server):
    before, revisions = labels(three), len(three.revisions())
    server.replies = [completion("I would rather not."), named("x" * 61), named(before[0])]
    assert [row.definition for row in three.name(server.url)] == [""] * 3
    assert (labels(three), len(three.revisions())) == (before, revisions)


@pytest.mark.parametrize("url", ["localhost", "ftp://127.0.0.1/v1", "http://me:secret@127.0.0.1/v1", None])
def test_what_is_not_a_servers_address_is_refused(three, url):
    with pytest.raises(SortalError, match="address"):
        three.name(url)


def test_a_bound_has_its_unit_and_a_time_is_shown_as_on_a_clock(kb, write):
    rows = [f"{'08:2' if n % 2 else '08:4'}{n % 3}" for n in range(20)]
    kb.ingest(write("shifts.csv", "id,start\n" + "".join(f"s{n},{row}\n" for n, row in enumerate(rows))))
    kb.cluster(2)
    assert {row.label.partition("start ")[2] for row in kb.tree() if row.natural} == {"< 8:30 h", "≥ 8:30 h"}
