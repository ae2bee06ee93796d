"""SME's scores, speed and memory, beside SME v4's. Run as `python -m benchmarks.sme`."""

import json
import random
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean
from typing import Any

from benchmarks.common import DATA, seconds, table
from sortal import Case, SortalError, Vocabulary, match, read_cases, similarities

FOLDER = DATA / "sme"
SIZES = (10, 50, 200, 800)
SPEEDUPS = (20, 40, 100, 1000)
TOLERANCE = 1e-4

Rows = Iterator[tuple[Any, ...]]
Pair = tuple[dict[str, Any], Case, Case]


def flat_pair(seed: int, entities: int, edges: int, relations: int = 3) -> tuple[Case, Case, float]:
    """A random graph, a renamed copy with a tenth of its edges changed, and the planted mapping's score."""
    rng = random.Random(seed)

    def grown(graph: set[Any]) -> list[Any]:
        while len(graph) < edges:
            graph.add((rng.randrange(relations), *rng.sample(range(entities), 2)))
        return sorted(graph)

    base = grown(set())
    target = grown(set(rng.sample(base, edges - edges // 10)))
    names, vocabulary = rng.sample(range(entities), entities), Vocabulary()
    return (
        Case.of("base", [[f"r{r}", f"b{x}", f"b{y}"] for r, x, y in base], vocabulary),
        Case.of("target", [[f"r{r}", f"t{names[x]}", f"t{names[y]}"] for r, x, y in target], vocabulary),
        0.0085 * len({*base} & {*target}),
    )


def reference(name: str) -> list[Pair]:
    rows = list(map(json.loads, (FOLDER / name / "expected.jsonl").read_text().splitlines()))
    sets = {
        part: read_cases(FOLDER / name / part / "cases.jsonl") for part in {r.get("set", "") for r in rows}
    }
    return [(row, *(sets[row.get("set", "")][row[side]] for side in ("base", "target"))) for row in rows]


def scores(groups: dict[str, list[Pair]]) -> Rows:
    for name, pairs in groups.items():
        scored = [(row, match(base, target).score) for row, base, target in pairs]
        proven = [
            (score / row["optimum"], row["score"] / row["optimum"]) for row, score in scored if row["optimum"]
        ]
        sound = [score >= row["score"] * (1 - TOLERANCE) for row, score in scored if row.get("sound", True)]
        yield (
            name,
            *(f"{mean(shares):.3%}" for shares in zip(*proven, strict=True)),
            f"{sum(sound)} of {len(sound)}",
        )


def flat_graphs() -> Rows:
    for edges in (70, 120, 300):
        pairs = [flat_pair(seed, 60, edges) for seed in range(100, 140)]
        shares = [match(base, target).score / planted for base, target, planted in pairs]
        yield edges, f"{mean(shares):.2%}", f"{min(shares):.2%}"


def calibration() -> float:
    """How long this machine takes, as a share of the one that timed v4."""

    def children() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command = [sys.executable, "-c", "sum(i*i for i in range(10**7))"]
    recorded = json.loads((FOLDER / "timing.json").read_text())["calibration"]["cpu_seconds"]
    return seconds(lambda: subprocess.run(command, check=True), clock=children) / recorded


def fresh(case: Case) -> Case:
    """A copy that is still to be compiled."""
    return Case(case.name, case.facts, case.vocabulary)


def speed(pairs: list[Pair], target: int, scale: float) -> tuple[Any, ...]:
    rows, bases, targets = zip(*pairs, strict=True)
    v4 = scale * mean(row["ms"] for row in rows) / 1e3

    def each(work: Any) -> float:
        return seconds(work, 7, time.process_time) / len(pairs)

    first = each(lambda: similarities(map(fresh, bases), map(fresh, targets)))
    similarities(bases, targets)
    batched, single = (
        each(lambda: similarities(bases, targets)),
        each(lambda: list(map(match, bases, targets))),
    )
    many = round(0.2 / (batched * len(pairs)))
    one, two = (seconds(lambda n=n: similarities(bases * many, targets * many, n), 5) for n in (1, 2))
    ratios = f"{v4 / batched:,.0f}x", f"{target:,}x", f"{one / two:.2f}x", f"{v4 / single:,.1f}x"
    return rows[0]["size"], *(f"{1e6 * t:,.1f}" for t in (v4, batched, single, first)), *ratios


def whole_matches(scale: float) -> Rows:
    """`match(...).inferences` on the classic pairs that v4 was timed on, as v4 was: the best of 5 batches."""
    together, apart = (read_cases(FOLDER / "classic/stories/cases.jsonl") for _ in range(2))
    for pair in json.loads((FOLDER / "classic/timing.json").read_text())["pairs"]:
        base, target, v4 = together[pair["base"]], together[pair["target"]], scale * pair["ms"] / 1e3
        other = apart[pair["target"]]
        times = (
            _each(lambda b=base, t=target: (b, t)),
            _each(lambda b=base, t=other: (b, t)),
            _each(lambda b=base, t=target: (fresh(b), fresh(t))),
            _each(lambda b=base, t=other: (fresh(b), fresh(t))),
            _each(lambda b=base, t=target: _newly_declared(b, t)),
            _each(lambda b=base, t=target: (*_newly_declared(b), *_newly_declared(t))),
        )
        yield (
            f"{base.name}, {target.name}",
            f"{1e6 * v4:,.0f}",
            *(f"{1e6 * t:,.0f} ({v4 / t:.1f}x)" for t in times),
            f"{1e6 * _each(lambda b=base, t=target: (b, t), 'alternatives'):,.0f}",
        )


def _newly_declared(*cases: Case) -> list[Case]:
    """Copies as they are just after reading: nothing has been matched under their vocabulary."""
    vocabulary = Vocabulary(cases[0].vocabulary.values())
    return [Case(case.name, case.facts, vocabulary) for case in cases]


def _each(pair: Any, wanted: str = "inferences", times: int = 300) -> float:
    """The time of a match of the pair that a function gives. Making the pair is not counted."""

    def batch() -> float:
        pairs, start = [pair() for _ in range(times)], time.process_time()
        for base, target in pairs:
            getattr(match(base, target), wanted)
        return time.process_time() - start

    return min(batch() for _ in range(5)) / times


def large(entities: int, edges: int, relations: int) -> tuple[str, ...]:
    """Runs in a process of its own, for the peak memory."""
    match(*flat_pair(0, 5, 10)[:2])
    base, target, planted = flat_pair(0, entities, edges, relations)
    start = time.process_time()
    try:
        outcome = f"{match(base, target).score / planted:.1%} of planted"
    except SortalError:
        outcome = "refused"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return outcome, f"{time.process_time() - start:.1f}", f"{peak:.0f}"


def large_cases() -> Rows:
    for shape in (
        (1_250, 5_000, 100),
        (1_250, 5_000, 3),
        (5_000, 5_000, 1),
        (10**6, 5_000, 1),
        (5_000, 20_000, 1),
    ):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            yield f"{shape[1]:,}", f"{shape[0]:,}", shape[2], *pool.submit(large, *shape).result()


def main() -> None:
    # First, as a child process inherits its parent's peak.
    table(("facts", "entities to draw from", "relations", "score", "CPU s", "peak MiB"), large_cases())
    generated = reference("generated")
    sized = [[pair for pair in generated if pair[0]["size"] == size] for size in SIZES]
    groups = {f"{size} facts": pairs for size, pairs in zip(SIZES, sized, strict=True)}
    table(
        ("pairs", "share of optimum", "v4's share", "at least v4"),
        scores(groups | {"classic": reference("classic")}),
    )
    table(("edges among 60 entities", "mean share of planted", "least"), flat_graphs())
    scale = calibration()
    table(
        (
            "facts",
            "v4 µs",
            "similarities µs",
            "match µs",
            "first use µs",
            "similarities",
            "target",
            "2 threads",
            "match",
        ),
        (speed(pairs, target, scale) for pairs, target in zip(sized, SPEEDUPS, strict=True)),
    )
    states = "matched before", "first use", "first use of the vocabulary"
    header = (f"{state}{how}" for state in states for how in (" µs", ", read apart µs"))
    table(("pair", "v4 µs", *header, "alternatives µs"), whole_matches(scale))


if __name__ == "__main__":
    main()
