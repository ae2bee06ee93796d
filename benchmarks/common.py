"""What the benchmarks share: the reference data, its generators, and a way to report."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

DATA = Path(os.environ.get("SORTAL_DATA", Path(__file__).parents[2] / "shared" / "data"))


def generate(tool: str, out: Path, *options: object) -> Path:
    """Run one of the generators that come with the reference data, and return its cases."""
    subprocess.run(
        [sys.executable, DATA.parent / "tools" / f"{tool}.py", out, *map(str, options)], check=True
    )
    return out / "cases.jsonl"


def seconds(
    work: Callable[[], object], repeat: int = 3, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The best of a few runs, which is the one least disturbed by the rest of the machine."""
    times = []
    for _ in range(repeat):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
