"""Kill each kind of writing command at random moments, and see what the knowledge base holds.

Each must leave the state before or the state after, and after the next command all is in the one file.
A backup that is copied over the killed file must be read as it is.
Run as `python -m benchmarks.kills [KILLS] [SEED]`.
"""

import logging
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

# A forked process cannot use the threads that OpenMP started before.
os.environ["OMP_NUM_THREADS"] = "1"

from benchmarks.common import table
from sortal import KnowledgeBase
from sortal.kb.store.database import Database

Command = Callable[[KnowledgeBase], object]


def commands(folder: Path) -> dict[str, Command]:
    """In an order in which each has work to do after the last."""
    rng = random.Random(0)
    for name, numbers in ("old", range(300)), ("new", range(250, 400)):
        rows = (f"{n}," + ",".join(f"v{(n + (rng.random() < 0.1)) % 4}" for _ in "abcdef") for n in numbers)
        (folder / f"{name}.csv").write_text("\n".join(["id,a,b,c,d,e,f", *rows]))
    topics = {
        ("salmon", "trout", "carp"): ["swim", "river", "fin", "scale", "water", "spawn"],
        ("hammer", "chisel", "spanner"): ["steel", "handle", "workshop", "strike", "carpenter", "grip"],
    }
    terms = [term for some in topics for term in some]
    lines = (
        f"The {term} {' '.join(rng.sample(words, 4))}."
        for some, words in topics.items()
        for term in some
        for _ in range(40)
    )
    (folder / "text.txt").write_text("\n".join(lines))
    return {
        "first ingest": lambda kb: kb.ingest(
            folder / "old.csv", folder / "text.txt", id="id", concepts=terms
        ),
        "categorize": lambda kb: kb.categorize(k=2, n_jobs=1),
        "cluster": lambda kb: kb.cluster(n_jobs=1),
        "ingest": lambda kb: kb.ingest(folder / "new.csv", id="id"),
        "update": lambda kb: kb.update(n_jobs=1),
        "rename": lambda kb: kb.rename(kb.tree()[1].concept, "Renamed"),
        "remove": lambda kb: kb.remove("7"),
        "prune": lambda kb: kb.prune(),
    }


def state(path: Path) -> object:
    """Everything but the times of runs, or None if there is no knowledge base."""
    with KnowledgeBase(path) as kb:
        if not kb.store.exists():
            return None
    rows = "SELECT kind, scope, key, graph, shown, CASE WHEN kind != 'run' THEN body END FROM rows"
    store = KnowledgeBase(shutil.copy(path, path.with_name("copy.kb"))).store
    return store.select("PRAGMA integrity_check"), sorted(store.select(rows))


def run(
    command: Command, path: Path, delay: float | None = None, in_write: bool = False
) -> tuple[float, float]:
    """Kill a command `delay` seconds after it starts, or starts to write. Returns how long each lasted."""
    heard, told = os.pipe()
    start = time.perf_counter()
    if not (child := os.fork()):
        try:
            lock = Database._lock
            Database._lock = lambda *arguments: (lock(*arguments), os.write(told, b"."))
            with KnowledgeBase(path) as kb:
                command(kb)
        finally:
            os._exit(0)
    os.close(told)
    if in_write or delay is None:
        os.read(heard, 1)
    writing = time.perf_counter()
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    os.close(heard)
    return time.perf_counter() - start, time.perf_counter() - writing


def trials(command: Command, path: Path, kills: int, rng: random.Random) -> Counter[str]:
    """Half of the kills fall anywhere in the command, and half in its write. Leaves the state after."""

    def copy(name: str) -> Path:
        target = Path(tempfile.mkdtemp(dir=path.parent)) / name
        return shutil.copy(path, target) if path.exists() else target

    before, finished = state(path), copy("finished.kb")
    with KnowledgeBase(finished) as kb:
        command(kb)  # This also loads the kernels, so that no kill is spent on that.
    after, lengths = state(finished), run(command, copy("timed.kb"))
    assert before != after
    outcomes: Counter[str] = Counter()
    for trial in range(kills):
        victim, in_write = copy("victim.kb"), trial % 2 == 0
        run(command, victim, rng.uniform(0, 1.1 * lengths[in_write]), in_write)
        restored = Path(shutil.copytree(victim.parent, victim.parent / "restored"), victim.name)
        if path.exists() and state(Path(shutil.copy(path, restored))) != before:
            outcomes["damaged"] += 1
        found = state(victim)
        if found == before:
            run(command, victim)
        outcomes[
            "damaged"
            if (state(victim) if found == before else found) != after
            else "before"
            if found == before
            else "after"
        ] += 1
        shutil.rmtree(victim.parent)
    shutil.copy(finished, path)
    return outcomes


def main(kills: int = 200, seed: int = 1) -> None:
    logging.disable()
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as name:
        work = commands(Path(name))
        found = {what: trials(do, Path(name, "k.kb"), kills // len(work), rng) for what, do in work.items()}
    found["all"] = sum(found.values(), Counter())
    columns = "before", "after", "damaged"
    table(("command", *columns), ((what, *(counts[c] for c in columns)) for what, counts in found.items()))
    sys.exit(found["all"]["damaged"] > 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
