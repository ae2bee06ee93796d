"""Does the store keep up? Commands on many planted cases, beside the same commands on the demo.

Run as `python -m benchmarks.store [CASES]`. Each command is a new process, as at a terminal.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import generate, seconds, table
from sortal import KnowledgeBase

CLUSTER = "cluster --k 12, with its pull"
SELECTIVE = "SELECT ?label ?size { ?c sortal:natural true ; rdfs:label ?label ; sortal:size ?size }"


def command(kb: Path, *arguments: object, repeat: int = 1) -> float:
    line = [sys.executable, "-m", "sortal", *map(str, arguments), "--kb", str(kb)]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True), repeat)


def stages(kb: Path, cases: Path, more: Path) -> Iterator[tuple[str, float]]:
    yield "ingest", command(kb, "ingest", cases)
    yield "pull every case", seconds(lambda: list(KnowledgeBase(kb).store.cases()), 1)
    yield CLUSTER, command(kb, "cluster", "--k", 12)
    yield "first query", command(kb, "query", SELECTIVE)
    yield "members", command(kb, "members", "--format", "csv")
    yield "export .owl", command(kb, "export", kb.with_suffix(".owl"))
    yield "ingest 1% more", command(kb, "ingest", more)
    yield "first query after that", command(kb, "query", SELECTIVE)
    yield "first query of facts", command(kb, "query", "ASK { ?case sortal:fact ?fact }")


def repeated(kb: Path) -> dict[str, float]:
    knowledge = KnowledgeBase(kb)
    category = next(row.concept for row in knowledge.tree() if row.natural)
    commands = {
        "query": ("query", SELECTIVE),
        "tree": ("tree",),
        "explain CONCEPT": ("explain", category),
        "explain CASE": ("explain", knowledge.cases()[0].case),
    }
    return {name: command(kb, *arguments, repeat=3) for name, arguments in commands.items()}


def main(size: int = 20_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = generate("planted_cases", folder, "--cases", size + size // 100)
        lines = cases.read_text().splitlines(keepends=True)
        cases.write_text("".join(lines[:size]))
        (folder / "more.jsonl").write_text("".join(lines[size:]))
        small, large = folder / "demo.kb", folder / "large.kb"
        command(small, "demo")
        times = dict(stages(large, cases, folder / "more.jsonl"))
        shares = ((what, time, time / times[CLUSTER]) for what, time in times.items())
        table((f"{size:,} cases", "seconds", "share of cluster"), shares)
        demo = repeated(small)
        rows = ((what, demo[what], time, time / demo[what]) for what, time in repeated(large).items())
        table(("repeated", "demo, s", f"{size:,} cases, s", "ratio (at most 3)"), rows)
        index = sum(file.stat().st_size for file in Path(f"{large}.cache").rglob("*"))
        table(("megabytes", ""), [("file", large.stat().st_size // 10**6), ("cache", index // 10**6)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
