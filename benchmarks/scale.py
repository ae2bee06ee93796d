"""Time and memory against size, and against other libraries.

Run as `python -m benchmarks.scale [growth|released|workers|peers]...`. `growth` takes some twenty minutes,
and redraws the chart in docs/ if SORTAL_CHART is set.
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import psutil

from benchmarks.common import DATA, generate, seconds, table
from sortal import KnowledgeBase, NearestMerge, read_cases
from sortal.datasets import load_towers

SIZES = 10_000, 100_000, 1_000_000
RELEASED = "207f492"
KINDS = 12
WARM_FIT = """
import time, {module}, sklearn.datasets
rows = sklearn.datasets.make_blobs(20_000, 20, centers=12, cluster_std=4, random_state=0)[0]
{module}.{model}(12).fit(rows[:3000])
start = time.perf_counter()
{module}.{model}(12).fit(rows)
print(time.perf_counter() - start)
"""


def measured(*line: object, **how: Any) -> tuple[float, float, str]:
    """A new process's seconds, the peak MiB of it and its workers together, and its output."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, *map(str, line)], stdout=subprocess.PIPE, text=True, **how) as process:
        while process.poll() is None:
            # Pages that processes share count once.
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_full_info().pss for one in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.25)
        took, output = time.perf_counter() - start, process.stdout.read()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return took, peak / 2**20, output


def to_hierarchy(arguments: list[object], kb: Path, **how: Any) -> tuple[float, float, int]:
    """The seconds of `ingest` and of `cluster` at a terminal, and their peak MiB."""
    ingest = measured("-m", "sortal", "ingest", *arguments, "--kb", kb, **how)
    cluster = measured("-m", "sortal", "cluster", "--kb", kb, **how)
    return ingest[0], cluster[0], round(max(ingest[1], cluster[1]))


def warm(folder: Path, write: Callable, size: int = 21_000, **how: Any) -> Path:
    """Compile the kernels that a large input needs. Gives the knowledge base that this made."""
    kb = Path(mkdtemp(dir=folder), "warm.kb")
    to_hierarchy(write(kb.parent, size)[0], kb, **how)
    return kb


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
    """Targets for a million: 12 times the time of 100,000, 3 GiB (4 for rows and graphs), an ARI of 0.95."""
    results: list[tuple[str, int, float, float]] = []

    def run(write: Callable, size: int) -> list[object]:
        with TemporaryDirectory() as name:
            folder, kb = Path(name), Path(name, "scale.kb")
            if size == SIZES[0]:
                warm(folder, write)
            arguments, labels = write(folder, size)
            ingest, cluster, memory = to_hierarchy(arguments, kb)
            score = KnowledgeBase(kb).evaluate(dict(islice(labels.items(), size)))["ari"]
            categories = len({row.category for row in KnowledgeBase(kb).members()})
            update: object = ""
            if (more := folder / "more.jsonl").exists():
                measured("-m", "sortal", "ingest", more, "--kb", kb)
                update = measured("-m", "sortal", "update", "--kb", kb)[0] / cluster
        grown = (ingest + cluster) / results[-1][2] if size > SIZES[0] else ""
        results.append((write.__name__, size, ingest + cluster, memory))
        return [write.__name__, size, ingest, cluster, grown, memory, score, categories, update]

    header = "input", "cases", "ingest, s", "cluster, s", "growth", "MiB", "ARI", "kinds", "1% more / cluster"
    table(header, (run(write, size) for write in (planted, rows, graph) for size in SIZES))
    if os.environ.get("SORTAL_CHART"):
        chart(results)


def released(size: int = 100_000) -> None:
    """Planted cases, against sortal 0.1.0, which needs faiss-cpu. Target: half its time and memory."""
    root = Path(__file__).parents[1]
    with TemporaryDirectory() as name:
        folder, found = Path(name), []
        code = subprocess.run(
            ["git", "archive", RELEASED, "sortal"], cwd=root, check=True, stdout=subprocess.PIPE
        )
        subprocess.run(["tar", "-x"], cwd=folder, input=code.stdout, check=True)
        arguments = planted(folder, size)[0]
        for place in (folder, root):
            warm(folder, planted, cwd=place)
            ingest, cluster, memory = to_hierarchy(arguments, folder / f"{len(found)}.kb", cwd=place)
            found.append([ingest, cluster, ingest + cluster, memory])
    ratios = [ours / theirs for theirs, ours in zip(*found, strict=True)]
    header = "version", "ingest, s", "cluster, s", "both, s", "MiB"
    table(header, [["0.1.0", *found[0]], ["this", *found[1]], ["ratio", *ratios]])


def chart(results: list[tuple[str, int, float, float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 3), layout="constrained")
    for axes, column, title in zip(
        figure.subplots(1, 2), (2, 3), ("ingest + cluster, seconds", "peak memory, MiB"), strict=True
    ):
        for kind in dict.fromkeys(row[0] for row in results):
            axes.plot(SIZES, [row[column] for row in results if row[0] == kind], "o-", label=kind)
        axes.set(title=title, xlabel="cases", xscale="log", yscale="log")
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


@contextmanager
def dask_cluster(count: int) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    with LocalCluster(n_workers=count, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        yield client


def workers(sizes: tuple[int, ...] = SIZES[1:]) -> None:
    """`cluster` on Dask workers. Targets: 15% with the caller, and two workers 1.6 times as fast as one."""

    def run(kb: Path, small: Path, count: int) -> tuple[float, float]:
        with dask_cluster(count) as client:
            address = client.scheduler.address
            KnowledgeBase(small).cluster(scheduler=address)
            copy = shutil.copy(kb, kb.with_stem(f"on {count}"))
            before, start = sum(client.run(time.process_time).values()), sum(os.times()[2:4])
            took = measured("-m", "sortal", "cluster", "--kb", copy, "--scheduler", address)[0]
            caller = sum(os.times()[2:4]) - start
            return took, caller / (caller + sum(client.run(time.process_time).values()) - before)

    def row(size: int) -> list[object]:
        with TemporaryDirectory() as name:
            kb = Path(name, "scale.kb")
            small = warm(Path(name), planted)
            KnowledgeBase(kb).ingest(*planted(Path(name), size)[0])
            one, two = run(kb, small, 1), run(kb, small, 2)
        return [size, one[0], two[0], one[0] / two[0], one[1]]

    table(("cases", "one worker, s", "two, s", "ratio", "the caller's share of CPU time"), map(row, sizes))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, released, workers, peers)}
    for part in sys.argv[1:] or ("peers",):
        parts[part]()
