"""Reading files into cases: against a library that only parses them, and at four times the size."""

import json
import random
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas
import rdflib

from benchmarks.common import seconds, table
from sortal import read_cases

# CPU time at four times the size, over that at the first. Linear growth gives 4, and quadratic 16.
MOST_GROWTH = 8


def turtle(size: int, draw: random.Random) -> str:
    """Ten triples a case, with hubs of every kind: a colour, a city, and a case that all others know."""
    return "@prefix : <http://example.org/> .\n" + "".join(
        f":t{n} a :Thing, :Kind{n % 7} ; :colour :c{n % 5} ; :in :city{draw.randrange(100)} ; "
        f":kg {draw.random():.4f} ; :knows :t0, :t{draw.randrange(size)} ; "
        f":has [ a :Part ; :of :m{n % 9} ] .\n"
        for n in range(size)
    )


def rows(size: int, draw: random.Random) -> str:
    """Twenty columns: categories, numbers and a date."""
    lines = [["id", *(f"c{n}" for n in range(20))]]
    for n in range(size):
        words = draw.choices(["red", "green", "blue", ""], k=13)
        numbers = (f"{draw.random() * 100:.2f}" for _ in range(6))
        lines.append([f"r{n}", *words, *numbers, f"{draw.randint(1990, 2020)}-0{draw.randint(1, 9)}-15"])
    return "\n".join(map(",".join, lines))


def facts(size: int, draw: random.Random) -> str:
    """Twenty facts a case, a quarter of them nested."""

    def fact() -> list[str]:
        return [f"p{draw.randrange(30)}", f"e{draw.randrange(8)}", f"e{draw.randrange(8)}"]

    cases = (
        [*(fact() for _ in range(15)), *(["cause", fact(), fact()] for _ in range(5))] for _ in range(size)
    )
    return "\n".join(json.dumps({"name": f"c{n}", "facts": some}) for n, some in enumerate(cases))


FORMATS = {
    "ttl": (turtle, "rdflib", lambda path: rdflib.Graph().parse(path)),
    "csv": (rows, "pandas, to records", lambda path: pandas.read_csv(path).to_dict("records")),
    "jsonl": (facts, "json", lambda path: list(map(json.loads, path.read_text().splitlines()))),
}


def main(size: int = 25_000) -> None:
    timed, results = partial(seconds, repeat=1, clock=time.process_time), []
    with TemporaryDirectory() as folder:
        for ending, (write, peer, parse) in FORMATS.items():
            small, large = Path(folder, f"small.{ending}"), Path(folder, f"large.{ending}")
            small.write_text(write(size, random.Random(0)))
            large.write_text(write(4 * size, random.Random(0)))
            first, second = (timed(partial(read_cases, path, cases_of="Thing")) for path in (small, large))
            results.append((ending, first, second, second / first, peer, timed(partial(parse, small))))
    header = ["format", f"s, {size:,} cases", f"s, {4 * size:,}", "growth", "parsing alone", f"s, {size:,}"]
    table(header, results)
    if any(row[3] > MOST_GROWTH for row in results):
        sys.exit(f"time grew more than {MOST_GROWTH} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
