import asyncio
import json
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import psutil
import pytest
import rdflib
from rdflib.compare import isomorphic
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from sortal import KnowledgeBase, SortalError
from sortal.api.query import sparql_functions
from sortal.errors import LimitError
from sortal.explorer import protocol
from sortal.explorer.processes import QueryProcesses, StoppedError
from sortal.kb.store import Store

COUNT = "SELECT (COUNT(*) AS ?n) { ?case a sortal:Case }"
LABELS = "CONSTRUCT WHERE { ?c sortal:natural true ; rdfs:label ?label }"
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
DIRECT = {"Content-Type": "application/sparql-query; charset=UTF-8"}


def send(server, path, body=None, headers=()):
    connection = HTTPConnection(urlsplit(server.address).netloc, timeout=120)
    connection.request("GET" if body is None else "POST", path, body, dict(headers))
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def ask(server, query, accept="*/*", **fields):
    return send(server, f"/sparql?{urlencode({'query': query, **fields})}", headers={"Accept": accept})


def values(response):
    assert response.status == 200, response.text
    return [
        term["value"] for row in json.loads(response.text)["results"]["bindings"] for term in row.values()
    ]


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_query_comes_in_any_of_three_ways(server):
    assert values(ask(server, COUNT)) == ["24"]
    assert values(send(server, "/sparql", urlencode({"query": COUNT}), FORM)) == ["24"]
    assert values(send(server, "/sparql", 'SELECT ("é≥" AS ?x) {}'.encode(), DIRECT)) == ["é≥"]


@pytest.mark.parametrize("media_type", list(protocol.SOLUTIONS)[:4])
def test_rdflib_reads_each_format_of_solutions(server, media_type, tmp_path):
    response = ask(server, COUNT, f"text/html, {media_type};q=0.9, */*;q=0.1")
    assert response.headers["Content-Type"].startswith(media_type)
    (tmp_path / "r").write_text(response.text)
    with (tmp_path / "r").open("rb") as file:
        assert [str(row.n) for row in rdflib.query.Result.parse(file, content_type=media_type)] == ["24"]


@pytest.mark.parametrize("media_type", list(protocol.GRAPHS)[:4])
def test_rdflib_reads_each_format_of_graphs(server, media_type):
    graph = rdflib.Graph().parse(data=ask(server, LABELS, media_type).text, format=media_type)
    assert len(graph) == 8
    assert isomorphic(graph, rdflib.Graph().parse(data=ask(server, LABELS).text, format="turtle"))


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_rdflib_as_a_client(server, stories, method):
    dataset = rdflib.Dataset(SPARQLStore(server.sparql, method=method))
    for graph in (dataset, rdflib.Graph(dataset.store)):
        assert [row.n.value for row in graph.query(COUNT)] == [24]
    assert dataset.query("ASK { ?c sortal:natural true }").askAnswer
    assert len(dataset.query(LABELS).graph) == 8
    story = rdflib.URIRef(stories.store.case_terms("default")("coffee-cools").strip("<>"))
    assert list(dataset.get_context(story).objects(None, rdflib.RDFS.label)) == [
        rdflib.Literal("coffee-cools")
    ]


def test_curl_as_a_client(server):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    options = "--noproxy", "*", "-H", "Accept: text/csv", "--data-urlencode", f"query={COUNT}"
    assert subprocess.check_output(["curl", "-sf", *options, server.sparql]) == b"n\r\n24\r\n"


def test_a_request_chooses_its_graphs(server, stories):
    story = stories.store.case_terms("default")("coffee-cools").strip("<>")
    assert values(ask(server, COUNT, **{"default-graph-uri": story})) == ["1"]
    assert values(ask(server, "SELECT ?g { GRAPH ?g {} }", **{"named-graph-uri": story})) == [story]


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/sparql", None, {}, 400, "exactly one"),
        ("/sparql?query=ASK{}&query=ASK{}", None, {}, 400, "exactly one"),
        ("/sparql?query=%FF", None, {}, 400, "UTF-8"),
        ("/sparql?query=ASK{}&default-graph-uri=a+b", None, {}, 400, "not an IRI"),
        ("/sparql", "SELECT {", DIRECT, 400, "line 1"),
        ("/sparql", "CLEAR ALL", DIRECT, 400, "cannot change"),
        ("/sparql", "update=CLEAR+ALL", FORM, 403, "read only"),
        ("/sparql", "CLEAR ALL", {"Content-Type": "application/sparql-update"}, 403, "read only"),
        ("/sparql", "ASK {}", {"Content-Type": "text/plain"}, 415, "sparql-query"),
        ("/sparql", "ASK {}", DIRECT | {"Accept": "image/png"}, 406, "text/csv"),
        ("/sparql", "ASK {}" + " " * 10**6, DIRECT, 400, "at most"),
        ("/sparql", "", DIRECT | {"Content-Length": str(10**8)}, 413, ""),
        ("/sparql", "ASK {}", DIRECT | {"Origin": "http://example.org"}, 403, "other sites"),
        ("/sparql?query=ASK{}", None, {"Sec-Fetch-Site": "cross-site"}, 403, "other sites"),
        ("/", None, {"Host": "example.org"}, 400, "host"),
        ("/api/overview", None, {"Host": "localhost.example.org"}, 400, "host"),
        ("/api/overview?hierarchy=none", None, {}, 404, "no hierarchy"),
        ("/api/case?name=nobody", None, {}, 404, "no member"),
        ("/api/concept", None, {}, 404, "no concept"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_say_why(server, path, body, headers, status, cause):
    response = send(server, path, body, headers)
    assert (response.status, cause in response.text) == (status, True), response.text
    assert response.headers["Content-Type"].startswith("text/plain")
    assert "Access-Control-Allow-Origin" not in response.headers


def test_it_listens_on_this_machine_alone_and_calls_nobody(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        response = ask(server, f"ASK {{ SERVICE <http://127.0.0.1:{listener.getsockname()[1]}/> {{}} }}")
        assert "SERVICE is refused" in response.text
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_runaway_query_is_stopped(serving, stories):
    with serving(stories.store.path, "--timeout", "1") as server:
        assert values(ask(server, COUNT)) == ["24"]
        [worker] = psutil.Process(server.process.pid).children()
        response = ask(server, RUNAWAY)
        assert (response.status, response.text) == (503, "the query was stopped after 1 seconds\n")
        assert has_ended(worker)
        assert values(ask(server, COUNT)) == ["24"]


@pytest.mark.parametrize("leaving", ["client", "server"])
def test_a_query_does_not_outlive_those_who_wait_for_it(serving, stories, leaving):
    with serving(stories.store.path, "--timeout", "600") as server:
        ask(server, COUNT)
        [worker] = psutil.Process(server.process.pid).children()
        idle = worker.cpu_times().user
        connection = HTTPConnection(urlsplit(server.address).netloc)
        connection.request("POST", "/sparql", RUNAWAY, DIRECT)
        until(lambda: worker.cpu_times().user > idle + 0.1)
        connection.close() if leaving == "client" else server.process.terminate()
        assert until(lambda: has_ended(worker))
        connection.close()


def test_memory_is_limited(stories):
    async def never():
        return False

    pool = QueryProcesses(partial(Store, stories.store.path), seconds=600, memory=50 * 2**20)
    sorting = protocol.Question("SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i } ORDER BY ?i")
    with pytest.raises(StoppedError, match="50 MB"):
        asyncio.run(pool.run(protocol.answer, sorting, sparql_functions, abandoned=never))


def test_results_are_limited(stories, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_RESULT_BYTES", 2**20)
    with pytest.raises(LimitError, match="over 1 MB"):
        protocol.answer(
            stories.store,
            stories.store.reading,
            protocol.Question("SELECT * { ?a ?b ?c . ?d ?e ?f }"),
            sparql_functions,
        )


INGESTING = """
import pathlib, sys, time, sortal
folder = pathlib.Path(sys.argv[1])
for batch in range(1, 9):
    sortal.KnowledgeBase(folder / "busy.kb").ingest(folder / f"{batch}.csv", id="id")
    print(flush=True)
    sys.stdin.readline()
"""


def test_twenty_clients_while_another_process_ingests(serving, tmp_path):
    for batch in range(9):
        rows = (f"r{n},{n % 7}\n" for n in range(batch * 50, batch * 50 + 50))
        (tmp_path / f"{batch}.csv").write_text("id,n\n" + "".join(rows))
    with KnowledgeBase(tmp_path / "busy.kb") as kb:
        kb.ingest(tmp_path / "0.csv", id="id")

    def client(own):
        counts = [0]
        while counts[-1] < 450:
            query = f"SELECT (CONCAT(STR(COUNT(*)), ' ', STR(SUM(?n) + {own})) AS ?x) {{ ?c predicate:n ?n }}"
            count, total = map(int, values(ask(server, query))[0].split())
            # Whole batches, this client's own answer, and never an earlier state.
            assert (count % 50, total) == (0, sum(n % 7 for n in range(count)) + own) and count >= counts[-1]
            counts.append(count)
            seen.add(count)
        return counts

    seen, pipe = set(), subprocess.PIPE
    with serving(tmp_path / "busy.kb") as server, ThreadPoolExecutor(20) as clients:
        running = [clients.submit(client, own) for own in range(20)]
        until(lambda: seen)
        with subprocess.Popen([sys.executable, "-c", INGESTING, tmp_path], stdin=pipe, stdout=pipe) as writer:
            for batch in range(2, 10):
                writer.stdout.readline()
                until(lambda batch=batch: batch * 50 in seen or all(c.done() for c in running))
                writer.stdin.write(b"\n")
                writer.stdin.flush()
        assert [future.result()[-1] for future in running] == [450] * 20
    assert seen == set(range(50, 451, 50))


def test_serve_explains_why_it_cannot_start(stories, server, tmp_path):
    with pytest.raises(SortalError, match="already in use"):
        stories.serve(urlsplit(server.address).port)
    with pytest.raises(SortalError, match="no knowledge base"):
        KnowledgeBase(tmp_path / "none.kb").serve(0)
    with pytest.raises(SortalError, match="65535"):
        stories.serve(70_000)


def test_results_that_xml_cannot_hold_are_refused(kb, write):
    def construct(accept):
        asked = protocol.Question("CONSTRUCT WHERE { ?s ?p ?o }", accept)
        return protocol.answer(kb.store, nullcontext, asked, sparql_functions)[1]

    kb.ingest(write("a.csv", "id,sales\na,1.5\n"), id="id")
    assert len(rdflib.Graph().parse(data=construct("application/rdf+xml"), format="xml"))
    kb.ingest(write("b.csv", "id,2019\nb,2.5\n"), id="id")
    with pytest.raises(protocol.NotAcceptableError, match="ask for Turtle"):
        construct("application/rdf+xml")
    assert b"2019" in construct("text/turtle")


def test_it_serves_from_inside_an_event_loop(stories):
    """As in Jupyter, which interrupts a cell with KeyboardInterrupt."""
    script = f"""
import asyncio, sortal
kb = sortal.KnowledgeBase({str(stories.store.path)!r})
async def cell():
    kb.serve(0, ready=lambda address: print(address, flush=True))
asyncio.new_event_loop().run_until_complete(cell())"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as process:
        try:
            with urlopen(process.stdout.readline().strip() + "sparql?query=ASK%7B%7D") as reply:
                assert b"true" in reply.read()
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
