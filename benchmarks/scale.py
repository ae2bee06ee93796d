"""Time and memory against size, and against other libraries.

Run as `python -m benchmarks.scale [growth|peers|threads]...`. `growth` takes some five minutes,
and redraws the chart in docs/ if SORTAL_CHART is set.
"""

import csv
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.common import DATA, generate, seconds, table
from sortal import KnowledgeBase, NearestMerge, read_cases
from sortal.datasets import load_demo, load_towers
from sortal.reasoners.nearest_merge import learn
from sortal.reasoners.workers import Threads

SIZES = 10_000, 30_000, 100_000
KINDS = 12
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, sep="\\n")
"""
WARM_FIT = """
import time, {module}, sklearn.datasets
rows = sklearn.datasets.make_blobs(20_000, 20, centers=12, cluster_std=4, random_state=0)[0]
{module}.{model}(12).fit(rows[:3000])
start = time.perf_counter()
{module}.{model}(12).fit(rows)
print(time.perf_counter() - start)
"""


def measured(*line: object) -> tuple[float, float, str]:
    """A new process's seconds, peak MiB and output."""
    # Through a small process, as a child's peak starts from its parent's.
    run = [sys.executable, "-c", METER, sys.executable, *map(str, line)]
    *output, took, kib = subprocess.run(
        run, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()
    return float(took), int(kib) / 1024, "\n".join(output)


def planted(folder: Path, size: int) -> tuple[list[object], dict[str, str]]:
    cases = generate("planted_cases", folder, "--cases", size + size // 100, "--seed", 7)
    lines = cases.read_text().splitlines(keepends=True)
    cases.write_text("".join(lines[:size]))
    (folder / "more.jsonl").write_text("".join(lines[size:]))
    with (folder / "labels.csv").open() as file:
        return [cases], {row["case"]: row["level2"] for row in csv.DictReader(file)}


def rows(folder: Path, size: int) -> tuple[list[object], dict[str, str]]:
    """Ten categorical and ten numeric columns, all noisy."""
    draw = random.Random(0)
    kinds = [(draw.choices("abcde", k=10), [draw.uniform(0, 10) for _ in range(10)]) for _ in range(KINDS)]
    labels = {f"r{n}": draw.randrange(KINDS) for n in range(size)}
    with (path := folder / "rows.csv").open("w") as file:
        print("id", *(f"c{n}" for n in range(20)), sep=",", file=file)
        for name, kind in labels.items():
            words = (word if draw.random() < 0.7 else draw.choice("abcde") for word in kinds[kind][0])
            print(
                name, *words, *(f"{draw.gauss(mean, 2):.2f}" for mean in kinds[kind][1]), sep=",", file=file
            )
    return [path], {name: str(kind) for name, kind in labels.items()}


def graph(folder: Path, size: int) -> tuple[list[object], dict[str, str]]:
    """Ten triples a case. Colours, cities and one case that all others know are hubs."""
    draw, prefix = random.Random(0), "http://example.org/"
    labels = {n: draw.randrange(KINDS) for n in range(size)}

    def of(kind: int) -> int:
        return kind if draw.random() < 0.85 else draw.randrange(KINDS)

    with (path := folder / "graph.ttl").open("w") as file:
        print(f"@prefix : <{prefix}> .", file=file)
        for n, kind in labels.items():
            values = f":colour :c{of(kind)} ; :in :city{of(kind)} ; :kg {draw.gauss(kind, 1):.2f}"
            links = f":maker :m{of(kind)} ; :knows :t0, :t{draw.randrange(size)}"
            print(
                f":t{n} a :Thing ; {values} ; {links} ; :has [ a :P{of(kind)} ; :of :s{of(kind)} ] .",
                file=file,
            )
    return [path, "--cases-of", f"{prefix}Thing"], {f"{prefix}t{n}": str(kind) for n, kind in labels.items()}


def growth() -> None:
    """`ingest` and `cluster --k 12` at a terminal. Target: 15 times the time at 10 times the size, 3 GiB."""
    NearestMerge().fit(load_demo())
    results = []

    def run(write: Callable, size: int) -> list[object]:
        with TemporaryDirectory() as name:
            folder = Path(name)
            arguments, labels = write(folder, size)
            kb = "--kb", folder / "scale.kb"
            ingest = measured("-m", "sortal", "ingest", *arguments, *kb)
            cluster = measured("-m", "sortal", "cluster", "--k", KINDS, *kb)
            score = KnowledgeBase(kb[1]).evaluate(dict(islice(labels.items(), size)))["ari"]
            update: object = ""
            if (more := folder / "more.jsonl").exists():
                measured("-m", "sortal", "ingest", more, *kb)
                update = measured("-m", "sortal", "update", *kb)[0] / cluster[0]
        total, memory = ingest[0] + cluster[0], round(max(ingest[1], cluster[1]))
        results.append((write.__name__, size, total, memory))
        first = next(row[2] for row in results if row[0] == write.__name__)
        return [write.__name__, size, ingest[0], cluster[0], total / first, memory, score, update]

    header = "input", "cases", "ingest, s", "cluster, s", "growth", "MiB", "ARI", "update with 1% / cluster"
    table(header, (run(write, size) for write in (planted, rows, graph) for size in SIZES))
    if os.environ.get("SORTAL_CHART"):
        chart(results)


def chart(results: list[tuple[str, int, float, float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 3), layout="constrained")
    for axes, column, title in zip(
        figure.subplots(1, 2), (2, 3), ("ingest + cluster, seconds", "peak memory, MiB"), strict=True
    ):
        for kind in dict.fromkeys(row[0] for row in results):
            axes.plot(SIZES, [row[column] for row in results if row[0] == kind], "o-", label=kind)
        axes.set(title=title, xlabel="cases", xlim=0, ylim=0)
        axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "scale.png", dpi=90)


def peers() -> None:
    """Warm `fit`. Targets: 20 times TRESTLE, 5 times COBWEB, twice Ward in a quarter of its memory."""
    from concept_formation.cobweb import CobwebTree
    from concept_formation.trestle import TrestleTree

    def against(name: str, cases: Any, tree: type, instances: list[dict]) -> list[object]:
        ours, theirs = seconds(lambda: NearestMerge().fit(cases)), seconds(lambda: tree().fit(instances), 1)
        return [name, ours, theirs, theirs / ours]

    def results() -> Iterator[list[object]]:
        raw = DATA / "clustering" / "raw" / "towers"
        for level, file in ((3, "rb_wb_03"), (11, "rb_com_11"), (13, "rb_s_13")):
            towers = json.loads((raw / f"{file}_continuous.json").read_text())
            # TRESTLE aligns the components whose names start with a question mark.
            blocks = [{f"?{k}": v for k, v in tower.items() if k[0] != "_"} for tower in towers]
            yield against(f"TRESTLE, towers {level}", load_towers(level, raw).cases, TrestleTree, blocks)
        with (path := DATA / "clustering" / "mushroom" / "data.csv").open() as file:
            records = [{k: v for k, v in row.items() if v and k != "id"} for row in csv.DictReader(file)]
        yield against("COBWEB, mushroom", read_cases(path, id="id"), CobwebTree, records)

        def alone(module: str, model: str) -> tuple[float, float]:
            _, memory, output = measured("-c", WARM_FIT.format(module=module, model=model))
            return float(output), memory

        ours, theirs = alone("sortal", "NearestMerge"), alone("sklearn.cluster", "AgglomerativeClustering")
        yield ["Ward, 20,000 rows of 20 numbers", ours[0], theirs[0], theirs[0] / ours[0]]
        yield ["the same, MiB", round(ours[1]), round(theirs[1]), theirs[1] / ours[1]]

    table(("peer", "sortal, s", "peer, s", "ratio"), results())


class Metered(Threads):
    """Threads that note the time spent in batches, and the bytes that a cluster's workers would get."""

    def __init__(self, n_jobs: int):
        super().__init__(n_jobs)
        self.seconds = self.shared = self.returned = 0

    def share(self, value: Any) -> Any:
        self.shared += size_of(value)
        return value

    def map(self, function: Callable, batches: Any) -> Iterator:
        start = time.perf_counter()
        results = list(super().map(function, batches))
        self.seconds += time.perf_counter() - start
        self.returned += size_of(results)
        return iter(results)


def size_of(value: Any) -> int:
    return sum(map(size_of, value)) if isinstance(value, tuple | list) else getattr(value, "nbytes", 0)


@contextmanager
def planted_cases(size: int) -> Iterator[list]:
    NearestMerge().fit(load_demo())
    with TemporaryDirectory() as folder:
        yield list(read_cases(generate("planted_cases", Path(folder), "--cases", size)).values())


def threads(size: int = 30_000) -> None:
    """The stage that workers share (matches and merges). Target: 1.7 times as fast on two threads."""

    def row(jobs: int) -> list[Any]:
        total = seconds(partial(learn, cases, n_clusters=KINDS, workers=(workers := Metered(jobs))), 1)
        return [jobs, total, workers.seconds, workers.shared / size / 1000, workers.returned / size / 1000]

    with planted_cases(size) as cases:
        one, two = (min((row(jobs) for _ in range(2)), key=lambda found: found[2]) for jobs in (1, 2))
    header = "threads", "learning, s", "matching stage, s", "kB a case sent", "kB a case returned"
    table(header, [one, two, ["ratio", one[1] / two[1], one[2] / two[2], "", ""]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, peers, threads)}
    for part in sys.argv[1:] or ("peers", "threads"):
        parts[part]()
