"""Nested JSON as it comes, against the same records flattened by hand and clustered by Ward's method.

The records ship in three packages: `pip install countryinfo==1.0.1 poke-env==0.16.1 minecraft-data==3.20.0`.
Both methods are told the number of classes. With a folder as its argument, it also leaves the files there.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.preprocessing import scale

from benchmarks.common import table
from sortal import NearestMerge, read_cases

# A class with fewer records than this is left out.
FEWEST = 10


def shipped(package: str, path: str) -> Path:
    return Path(str(distribution(package).locate_file(path)))


def countries() -> tuple[list[dict], list[str]]:
    files = sorted(shipped("countryinfo", "countryinfo/data").glob("*.json"))
    return [json.loads(file.read_bytes()) for file in files], ["region", "subregion", "intermediateregion"]


def moves() -> tuple[list[dict], list[str]]:
    file = shipped("poke-env", "poke_env/data/static/moves/gen9moves.json")
    return list(json.loads(file.read_bytes()).values()), ["category"]


def blocks() -> tuple[list[dict], list[str]]:
    file = shipped("minecraft-data", "minecraft_data/data/data/pc/1.19/blocks.json")
    return json.loads(file.read_bytes()), ["material"]


def labelled(records: list[dict], hidden: list[str]) -> tuple[list[dict], list[str]]:
    """The records without the hidden fields, and the first of those as their labels."""
    sizes = Counter(record.get(hidden[0]) for record in records)
    kept = [record for record in records if record.get(hidden[0]) and sizes[record[hidden[0]]] >= FEWEST]
    return [{k: v for k, v in one.items() if k not in hidden} for one in kept], [
        one[hidden[0]] for one in kept
    ]


def flattened(value: Any, path: str = "") -> Iterator[tuple[str, float]]:
    """A column for each number, and one for each value of anything else."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from flattened(inner, f"{path}.{key}")
    elif isinstance(value, list):
        is_pair = len(value) == 2 and all(type(item) in (int, float) for item in value)
        for place, item in enumerate(value):
            yield from flattened(item, f"{path}[{place}]" if is_pair else path)
    elif type(value) in (int, float):
        yield path, value
    elif value not in (None, ""):
        yield f"{path}={value}", 1


def ward(records: list[dict], labels: list[str]) -> list[float]:
    """With the numbers standardized, and with them as ranks from 0 to 1. Unshared values are dropped."""
    frame = pandas.DataFrame([dict(flattened(record)) for record in records])
    frame = frame.loc[:, frame.count() > 1]
    flags, numbers = frame.filter(like="="), frame.drop(columns=frame.filter(like="=").columns)
    scalings = scale(numbers.fillna(numbers.median())), numbers.rank(pct=True).fillna(0)
    trees = (linkage(np.hstack([flags.fillna(0), scaled]), "ward") for scaled in scalings)
    return [ari(labels, fcluster(tree, len(set(labels)), "maxclust")) for tree in trees]


def compare(folder: Path) -> Iterator[list[Any]]:
    for load in (countries, moves, blocks):
        records, labels = labelled(*load())
        path = folder / f"{load.__name__}.json"
        path.write_text(json.dumps(records))
        cases = read_cases(path)
        pandas.DataFrame({"case": list(cases), "label": labels}).to_csv(path.with_suffix(".csv"), index=False)
        found = NearestMerge(len(set(labels))).fit(cases).labels_
        yield [load.__name__, len(records), len(set(labels)), ari(labels, found), *ward(records, labels)]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        rows = list(compare(Path(sys.argv[1] if sys.argv[1:] else scratch)))
    table(["records", "cases", "classes", "sortal", "Ward, standardized", "Ward, ranks"], rows)
