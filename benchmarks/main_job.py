"""From a file to Protégé: the five commands on each set of the suite, with their results cross-checked.

Run as `python -m benchmarks.main_job [SET]...`. It needs Java and the OWL API, and fails if a check does.
"""

import csv
import io
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import rdflib

from benchmarks.common import DATA, table

CATEGORIES = """SELECT ?c (COUNT(DISTINCT ?case) AS ?n) {
  ?c a sortal:Concept ; sortal:natural true . ?case a/rdfs:subClassOf* ?c } GROUP BY ?c"""
STATEMENTS = """SELECT ?arity { ?c sortal:generalization ?g .
  GRAPH ?g { ?s sortal:functor ?p ; sortal:count ?n ; sortal:probability ?x }
  ?p sortal:arity ?arity } LIMIT 1"""
TIMED = "ingest", "cluster", "tree", "query", "export"


def run(entry: dict, folder: Path) -> list[object]:
    times: dict[str, float] = {}

    def sortal(command: str, *arguments: object) -> list[dict[str, str]]:
        line = [sys.executable, "-m", "sortal", command, *arguments, "--kb", folder / f"{entry['name']}.kb"]
        start = time.perf_counter()
        done = subprocess.run(line, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        times.setdefault(command, time.perf_counter() - start)
        return list(csv.DictReader(io.StringIO(done.stdout)))

    sortal("ingest", DATA / "clustering" / entry["file"], *entry["ingest"])
    sortal("cluster")
    tree = sortal("tree", "--format", "csv")
    counted = {row["c"]: int(row["n"]) for row in sortal("query", CATEGORIES, "--format", "csv")}
    sortal("export", ontology := folder / f"{entry['name']}.owl")

    assert counted == Counter(row["category"] for row in sortal("members", "--format", "csv"))
    assert sum(counted.values()) == entry["cases"]
    assert sortal("query", STATEMENTS, "--format", "csv")
    links = {(str(s), str(o)) for s, o in rdflib.Graph().parse(ontology)[: rdflib.RDFS.subClassOf]}
    assert {(row["concept"], row["parent"]) for row in tree if row["parent"]} <= links
    check = subprocess.run(
        ["bash", DATA.parent / "tools" / "owl-check", ontology], capture_output=True, text=True
    )
    assert check.returncode == 0 and json.loads(check.stdout)["punned"] == 0, check.stdout + check.stderr
    return [entry["name"], entry["cases"], len(tree), *(times[command] for command in TIMED)]


def main(names: list[str]) -> None:
    suite = json.loads((DATA / "clustering" / "suite.json").read_text())
    with tempfile.TemporaryDirectory() as folder:
        rows = (run(entry, Path(folder)) for entry in suite if not names or entry["name"] in names)
        table(("set", "cases", "concepts", *(f"{command}, s" for command in TIMED)), rows)


if __name__ == "__main__":
    main(sys.argv[1:])
