"""Every command and its Python twin, on small and large input that nothing was tuned to.

Run as `python -m benchmarks.commands [commands|interrupts|compiling]...`. A command is a new process, as
at a terminal. Its twin is the method of the same name, in a process that has its kernels loaded.
"""

import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.common import generate, seconds, table
from sortal import KnowledgeBase

SMALL, LARGE = 100, 10_000
SEED = 2027
CONCEPTS = "SELECT ?label ?size { ?c sortal:natural true ; rdfs:label ?label ; sortal:size ?size }"
FACTS = "SELECT ?functor (COUNT(*) AS ?n) { ?fact sortal:functor ?functor } GROUP BY ?functor"


class Call(NamedTuple):
    """`what` starts with the name that the command and the method share."""

    what: str
    arguments: tuple[Any, ...]
    options: dict[str, Any]

    def line(self, kb: Path) -> list[str]:
        options = (f"--{name}={value}" for name, value in self.options.items())
        name = self.what.split()[0]
        return [sys.executable, "-m", "sortal", name, *map(str, self.arguments), *options, f"--kb={kb}"]

    def at_terminal(self, kb: Path, **environment: str) -> None:
        run = subprocess.run(self.line(kb), capture_output=True, text=True, env=os.environ | environment)
        if run.returncode:
            sys.exit(f"{self.what} failed: {run.stderr}")

    def in_python(self, kb: Path) -> None:
        with KnowledgeBase(kb) as knowledge:
            getattr(knowledge, self.what.split()[0])(*self.arguments, **self.options)


def call(what: str, *arguments: Any, **options: Any) -> Call:
    return Call(what, arguments, options)


def write_inputs(folder: Path, size: int) -> None:
    """So many nested cases, 1% more of them, and twice as many sentences about 30 terms of six kinds."""
    shape = "--branching", 3, 3, "--facts", 24, "--noise", 0.15, "--seed", SEED
    cases = generate("planted_cases", folder, "--cases", size + size // 100, *shape)
    lines = cases.read_text().splitlines(keepends=True)
    cases.write_text("".join(lines[:size]))
    (folder / "more.jsonl").write_text("".join(lines[size:]))

    draw = random.Random(SEED)
    words = draw.sample([f"{a}{b}{c}{d}k" for a, b, c, d in product("bdfgmnpt", "aiou", repeat=2)], 630)
    terms, features = words[:30], words[30:]
    (folder / "terms.txt").write_text("\n".join(terms))
    with (folder / "text.txt").open("w") as file:
        for n in range(2 * size):
            own, any_ = draw.choices(features[n % 6 :: 6][:20], k=4), draw.choices(features, k=3)
            print("The", terms[n % 30], "has", *own, "and", *any_, end=".\n", file=file)


def session(folder: Path, kb: Path) -> Iterator[Call]:
    """A day's work. Each call is to be made before the next is asked for."""

    def categories() -> list[str]:
        with KnowledgeBase(kb) as knowledge:
            return [row.concept for row in knowledge.tree() if row.natural]

    yield call("ingest", folder / "cases.jsonl")
    yield call("cases")
    with KnowledgeBase(kb) as knowledge:
        one, other, *_ = (row.case for row in knowledge.cases())
    yield call("cluster", k=9)
    yield from map(call, ("tree", "members", "revisions"))
    yield call("query of concepts, first", CONCEPTS)
    yield call("query of concepts, again", CONCEPTS)
    yield call("query of facts, first", FACTS)
    yield call("query of facts, again", FACTS)
    for turn in ("first", "again"):
        yield call(f"match two cases, {turn}", one, other)
        yield call(f"retrieve for a case, {turn}", one)
    yield call("explain a concept", categories()[0])
    yield call("explain a case", one)
    yield call("classify 1% more", folder / "more.jsonl")
    yield call("ingest 1% more", folder / "more.jsonl")
    yield call("update")
    yield call("query after that", CONCEPTS)
    yield call("evaluate", folder / "labels.csv", column="level2")
    yield call("diff", 1, 2)
    yield call("rename", categories()[0], "mine")
    yield call("move", one, categories()[1])
    yield call("split", categories()[2])
    yield call("merge", *categories()[-2:])
    yield from map(call, ("decisions", "undo"))
    for ending in ("owl", "html", "nq"):
        yield call(f"export .{ending}", kb.with_suffix(f".{ending}"))
    yield call("remove", other)
    yield call("generalize")
    yield call("ingest text", folder / "text.txt", concepts=folder / "terms.txt")
    yield call("categorize", k=6)
    yield call("predict", (folder / "text.txt").read_text().split(" has ", 1)[1].split(".")[0])


def commands() -> None:
    """Leaves out what other benchmarks time: `check` (consistency), `serve` (explorer), `reproduce`."""

    def timed(size: int, *ways: Any) -> list[dict[str, float]]:
        with TemporaryDirectory() as name:
            write_inputs(folder := Path(name), size)
            return [
                {step.what: seconds(partial(way, step, kb), 1) for step in session(folder, kb)}
                for way in ways
                for kb in [folder / f"{way.__name__}.kb"]
            ]

    timed(SMALL, Call.in_python)
    columns = [times for size in (SMALL, LARGE) for times in timed(size, Call.at_terminal, Call.in_python)]
    header = [f"{size:,} cases, {way}" for size in (SMALL, LARGE) for way in ("command", "Python")]
    table(["seconds", *header], ([what, *(times[what] for times in columns)] for what in columns[0]))


def interrupts(moments: int = 3) -> None:
    """How long Ctrl-C takes, at moments spread over a run, and whether all is then as it was."""

    # A background job ignores Ctrl-C, and its children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def state() -> object:
        with KnowledgeBase(kb) as knowledge:
            return knowledge.store.meta("stamp"), knowledge.cases(), knowledge.tree(), knowledge.members()

    def interrupted(step: Call) -> list[object]:
        whole, waits, kept = seconds(partial(step.at_terminal, kb), 2), [], 0
        for moment in range(moments):
            before = state()
            process = subprocess.Popen(step.line(kb), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            time.sleep(whole * (0.25 + 0.6 * moment / moments))
            process.send_signal(signal.SIGINT)
            waits.append(seconds(process.communicate, 1))
            kept += process.returncode != 0 and state() == before
        return [step.what, whole, max(waits), f"{kept} of {moments}"]

    with TemporaryDirectory() as name:
        write_inputs(folder := Path(name), LARGE)
        kb, ingest = folder / "interrupted.kb", call("ingest", folder / "cases.jsonl")
        ingest.in_python(kb)
        call("ingest", folder / "text.txt", concepts=folder / "terms.txt").in_python(kb)
        steps = call("cluster", k=9), ingest, call("categorize", k=6)
        table(
            ("Ctrl-C", "whole run, s", "longest wait, s", "stopped, with all as before"),
            map(interrupted, steps),
        )


def compiling() -> None:
    """The first run after installing, which compiles the kernels that it needs, and the second."""
    with TemporaryDirectory() as name:
        write_inputs(folder := Path(name), SMALL)

        def twice(step: Call) -> list[object]:
            run = partial(step.at_terminal, folder / "demo.kb", NUMBA_CACHE_DIR=str(folder / "kernels"))
            return [step.what, seconds(run, 1), seconds(run, 1)]

        text = call("ingest text", folder / "text.txt", concepts=folder / "terms.txt")
        steps = call("demo"), call("match", "coffee-cools", "airlock-leak"), text, call("categorize", k=6)
        table(("in this order", "first run, s", "second run, s"), map(twice, steps))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, interrupts, compiling)}
    for part in sys.argv[1:] or parts:
        parts[part]()
