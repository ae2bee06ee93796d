"""Labels and definitions on the real graphs, and the share of `cluster`'s time that they take.

Run as `python -m benchmarks.naming [NAME]...`. "wide" is a generated table of 2,000 columns.
"""

import csv
import gzip
import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pyoxigraph

from benchmarks.common import DATA, seconds, table
from sortal import KnowledgeBase, grammar
from sortal.hierarchy import Hierarchy
from sortal.reasoners.explanation.evidence import annotate

# A category is of one hidden class if at least this share of its members are.
PURE = 0.8
_SMALL_WORDS = {"per", "for", "and", "the", "with"}


def words(text: str) -> set[str]:
    return {
        word.lower().removesuffix("s") for word in grammar.split_words(text) if len(word) > 2
    } - _SMALL_WORDS


def named(hierarchy: Hierarchy, labels: dict[str, str]) -> str:
    """How many of the pure categories have a word of their hidden class's name in their label."""
    found = []
    for concept in (concept for concept in hierarchy.concepts.values() if concept.natural):
        classes = Counter(labels[name] for name in hierarchy.extension(concept.id) if name in labels)
        for name, count in classes.most_common(1):
            if count >= PURE * classes.total():
                found.append(bool(words(name) & words(concept.label)))
    return f"{sum(found)} of {len(found)}"


def defined(kb: KnowledgeBase, hierarchy: Hierarchy, source: Path) -> float:
    """The categories' size-weighted F1, by running their queries on the source file in bare Oxigraph."""
    store, total = pyoxigraph.Store(), 0.0
    store.load(gzip.decompress(source.read_bytes()), pyoxigraph.RdfFormat.TURTLE)
    for concept, row in zip(hierarchy.concepts.values(), kb.definitions(), strict=True):
        if concept.natural:
            found, members = (
                {answer["case"].value for answer in store.query(row.sparql)},
                hierarchy.extension(concept.id),
            )
            total += concept.size * 2 * len(found.intersection(members)) / (len(found) + len(members))
    return total / hierarchy.root.size


def clustered(kb: KnowledgeBase) -> tuple[Hierarchy, float]:
    """A hierarchy, and the share of its processor time that went on evidence, names and definitions."""
    start = time.process_time()
    hierarchy = kb.cluster()
    whole = time.process_time() - start
    copy, raw = kb.hierarchy(), dict(kb.store.lazy_cases())
    part = seconds(lambda: annotate(copy, copy.scheme().describe_lazily(raw)), 1, time.process_time)
    return hierarchy, part / whole


def run(entry: dict, folder: Path) -> list[object]:
    source = DATA / "graphs" / entry["file"]
    with (source.parent / "labels.csv").open() as file, KnowledgeBase(folder / f"{entry['name']}.kb") as kb:
        kb.ingest(source, cases_of=entry["ingest"][1])
        hierarchy, share = clustered(kb)
        labels = {row["case"]: row["label"] for row in csv.DictReader(file)}
        return [entry["name"], entry["sort"], named(hierarchy, labels), defined(kb, hierarchy, source), share]


def wide(folder: Path) -> list[object]:
    """300 rows of five kinds, in 1,000 numeric and 1,000 categorical columns."""
    chance = random.Random(0)
    kinds = [[chance.randrange(4) for _ in range(2000)] for _ in range(5)]
    rows = [
        {
            f"c{n}": round(chance.gauss(mean, 1), 2)
            if n % 2
            else "abcd"[mean if chance.random() < 0.7 else n % 4]
            for n, mean in enumerate(kinds[row % 5])
        }
        for row in range(300)
    ]
    with KnowledgeBase(folder / "wide.kb") as kb:
        kb.ingest(rows)
        return ["wide", "table", "", "", clustered(kb)[1]]


def main(names: list[str]) -> None:
    suite = {entry["name"]: entry for entry in json.loads((DATA / "graphs" / "suite.json").read_text())}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The first run loads the kernels.
        KnowledgeBase(folder / "demo.kb").demo()
        rows = (
            wide(folder) if name == "wide" else run(suite[name], folder) for name in names or [*suite, "wide"]
        )
        table(("set", "sort", "pure categories named", "definitions' F1", "share of time"), rows)


if __name__ == "__main__":
    main(sys.argv[1:])
