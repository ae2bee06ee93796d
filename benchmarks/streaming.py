"""How the store's side grows: ingesting, the first queries and exports, as commands in CPU seconds and MiB.

Run as `python -m benchmarks.streaming [PART]...`, where a part is one of the functions in `PARTS`.
"""

import csv
import json
import random
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyoxigraph

from benchmarks.common import table
from benchmarks.scale import graph, planted, rows
from sortal import KnowledgeBase
from sortal.kb.terms import PREFIXES

SMALL, LARGE = 10_000, 100_000
# A child's peak starts from its parent's, so a small process stands between.
METER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "sortal", *sys.argv[1:]], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""
Write = Callable[[Path, int], tuple[list[object], object]]


def cost(folder: Path, *arguments: object) -> tuple[float, int]:
    line = [sys.executable, "-c", METER, *map(str, arguments), "--kb", folder / "a.kb"]
    seconds, mib = map(float, subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout.split())
    return seconds, round(mib)


def records(folder: Path, size: int) -> tuple[list[object], None]:
    """The same rows as JSON Lines."""
    with Path(str(rows(folder, size)[0][0])).open() as file, (folder / "rows.jsonl").open("w") as out:
        for row in csv.DictReader(file):
            print(json.dumps({k: v if v[0].isalpha() else float(v) for k, v in row.items()}), file=out)
    return [out.name], None


def triples(folder: Path, size: int) -> tuple[list[object], None]:
    """The same graph as N-Triples."""
    turtle, *options = graph(folder, size)[0]
    pyoxigraph.serialize(pyoxigraph.parse(path=str(turtle)), folder / "graph.nt")
    return [folder / "graph.nt", *options], None


def people(folder: Path, size: int) -> tuple[list[object], None]:
    """Ten triples a case, as in DBpedia: long IRIs, a label for everything, and many resources besides."""
    draw, resource = random.Random(0), "<http://dbpedia.org/resource/"

    def some(kind: str, count: int) -> str:
        """A few are linked to by most."""
        return f"{resource}{kind}_with_a_Rather_Long_Name_{int(count ** draw.random()) - 1}>"

    def said(kind: str) -> list[str]:
        if kind == "Place":
            return [f":country {some('Country', 200)}", f":population {draw.randrange(10**6)}"]
        if kind == "Work":
            return [f":author {some('Person', size)}", f":genre {some('Genre', 100)}"]
        day = f'"{draw.randrange(1800, 2000)}-0{draw.randint(1, 9)}-1{draw.randrange(10)}"^^xsd:date'
        links = ("birthPlace", "Place", size // 4), ("job", "Job", 300), ("influencedBy", "Person", size)
        own = [f":born {day}", f':name "Name {draw.random()}"@en']
        return own + [f":{link} {some(*ends)}" for link, *ends in links]

    with (path := folder / "people.ttl").open("w") as file:
        for prefix, iri in (PREFIXES | {"": "http://dbpedia.org/ontology/"}).items():
            print(f"@prefix {prefix}: <{iri}> .", file=file)
        for kind, count in ("Person", size), ("Place", size // 4), ("Work", size // 2):
            for n in range(count):
                head = f'{resource}{kind}_with_a_Rather_Long_Name_{n}> a :{kind} ; rdfs:label "{kind} {n}"@en'
                print(head, *said(kind), sep=" ; ", end=" .\n", file=file)
    return [path, "--cases-of", "Person"], None


def ingested(write: Write, size: int) -> Iterator[tuple[Path, list[object], tuple[float, int]]]:
    with TemporaryDirectory() as name:
        arguments = write(Path(name), size)[0]
        yield Path(name), arguments, cost(Path(name), "ingest", *arguments)


def ingest(*writers: Write) -> None:
    """Targets at ten times the cases: 12 times the time, and but for a graph, twice the memory."""

    def row(write: Write) -> list[object]:
        small, large = (used for size in (SMALL, LARGE) for *_, used in ingested(write, size))
        return [write.__name__, large[0], large[0] / small[0], large[1], large[1] / small[1]]

    header = f"{LARGE:,} cases", "ingest, s", f"against {SMALL:,}", "MiB", f"against {SMALL:,}"
    table(header, map(row, writers))


def files() -> None:
    ingest(planted, rows, records)


def graphs() -> None:
    ingest(triples, people)


def again(size: int = LARGE) -> None:
    """A graph with blank nodes once more, and then one more instance. Its target: a fifth of the time."""
    for folder, arguments, (first, _) in ingested(triples, size):
        (more := folder / "more.ttl").write_text(
            "@prefix : <http://example.org/> . :new a :Thing ; :knows :t1, :t2 ; :has [ a :P1 ] ."
        )
        times = {
            "the same file": cost(folder, "ingest", *arguments)[0],
            "one more": cost(folder, "ingest", more)[0],
        }
        table(
            (f"{size:,} instances", "s", "against the first ingest"),
            ((k, t, t / first) for k, t in times.items()),
        )


def columns(size: int = 4000) -> None:
    """Target: ten times the numeric columns take no more than ten times as long."""

    def times(width: int) -> list[float]:
        def write(folder: Path, size: int) -> tuple[list[object], None]:
            draw = random.Random(0)
            kinds = [[draw.uniform(0, 10) for _ in range(width)] for _ in range(12)]
            lines = (",".join(f"{draw.gauss(m, 3):.4f}" for m in draw.choice(kinds)) for _ in range(size))
            (folder / "a.csv").write_text("\n".join([",".join(f"c{n}" for n in range(width)), *lines]))
            return [folder / "a.csv"], None

        steps = ingested(write, size)
        return [t for folder, _, used in steps for t in (used[0], cost(folder, "cluster", "--k", 12)[0])]

    found = zip(("ingest", "cluster"), times(20), times(200), strict=True)
    table((f"{size:,} rows", "20 columns, s", "200, s", "ratio"), ((*row, row[2] / row[1]) for row in found))


def queries() -> None:
    """Each is a first query. Target: one predicate takes a quarter of the time of all."""
    asked = {"one predicate": "ASK { ?a predicate:rel1 ?b }", "any predicate": "ASK { ?a ?p ?b }"}
    for folder, _, (first, _) in ingested(planted, LARGE):

        def row(name: str, folder: Path = folder, first: float = first) -> list[object]:
            shutil.rmtree(folder / "a.kb.cache", ignore_errors=True)
            seconds, mib = cost(folder, "query", asked[name])
            return [name, seconds, seconds / first, mib]

        table((f"{LARGE:,} planted cases", "s", "against ingest", "MiB"), map(row, asked))


def commands() -> None:
    """What each command costs on a large hierarchy."""
    asked = {
        "members": ["members"],
        "definitions": ["definitions"],
        "the first retrieve": ["retrieve", "CASE"],
        "a query about concepts": ["query", "SELECT * { ?c a sortal:Concept ; rdfs:label ?label }"],
        "the first query about cases": ["query", "ASK { ?case a ?c . ?c sortal:natural true }"],
        "check": ["check"],
        **{f"export {ending}": ["export", f"FOLDER/out{ending}"] for ending in (".owl", ".csv", ".nq")},
    }

    def costs(write: Write) -> list[tuple[float, int]]:
        found = []
        for folder, _, used in ingested(write, LARGE):
            cost(folder, "cluster")
            case = KnowledgeBase(folder / "a.kb").cases()[0].case
            lines = (
                [w.replace("CASE", case).replace("FOLDER", str(folder)) for w in line]
                for line in asked.values()
            )
            found = [used, *(cost(folder, *line) for line in lines)]
        return found

    found = zip(["ingest", *asked], costs(planted), costs(rows), strict=True)
    header = f"{LARGE:,} cases", "planted, s", "MiB", "rows, s", "MiB"
    table(header, ((name, *one, *other) for name, one, other in found))


PARTS = {part.__name__: part for part in (files, graphs, again, columns, queries, commands)}


if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
