"""How good are the hierarchies? The default method on labelled data, beside the baselines that come with it.

Run as `python -m benchmarks.clustering [PART]...`; the parts are the functions in `PARTS`. Figures are
adjusted Rand indices unless a column says otherwise.
"""

import json
import logging
import random
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import adjusted_rand_score as ari

from benchmarks.common import DATA, generate, table
from sortal import Case, KnowledgeBase, NearestMerge, read_cases
from sortal.kb.readers import read_labels
from sortal.reasoners.metrics import score
from sortal.reasoners.nearest_merge import learn, update

# The method was designed without looking at these.
SET_ASIDE = "brick-soda", "cora", "tate-artworks", "yago"


def suite(folder: Path) -> list[dict]:
    entries = json.loads((folder / "suite.json").read_text())
    return [entry | {"path": folder / entry["file"]} for entry in entries]


def options(entry: dict) -> dict[str, str]:
    flags, values = entry["ingest"][::2], entry["ingest"][1::2]
    return {flag[2:].replace("-", "_"): value for flag, value in zip(flags, values, strict=True)}


def load(entry: dict) -> tuple[list[Case], list[str]]:
    return _load(entry["path"], **options(entry))


@cache
def _load(path: Path, **how: str) -> tuple[list[Case], list[str]]:
    cases, labels = read_cases(path, **how), read_labels(path.parent / "labels.csv")
    return list(cases.values()), [labels[name] for name in cases]


def accuracy(entries: Iterable[dict], without_k: str, with_k: str, purity: bool = False) -> None:
    def row(entry: dict) -> list[object]:
        (cases, labels), k, baselines = load(entry), entry["classes"], entry["baselines"]
        free, told = NearestMerge(full=purity).fit(cases), NearestMerge(k).fit(cases)
        figures = [
            ari(labels, free.labels_),
            baselines[without_k],
            ari(labels, told.labels_),
            baselines[with_k],
        ]
        if purity:
            figures.append(
                score(free.hierarchy_, dict(zip(free.names_, labels, strict=True)))["dendrogram_purity"]
            )
        return [entry["name"], f"{free.n_clusters_} of {k}", *map(float, figures)]

    header = "set", "categories", "sortal", without_k, "sortal, with k", with_k, *["purity"] * purity
    table(header, with_mean(map(row, entries)))


def graphs() -> None:
    """Targets: 0.52, and 0.55 with k."""
    for aside in (False, True):
        entries = (entry for entry in suite(DATA / "graphs") if (entry["name"] in SET_ASIDE) == aside)
        accuracy(entries, "ward_silhouette", "ward_true_k")


def tables() -> None:
    """Targets: 0.30, and 0.34 with k."""
    accuracy(suite(DATA / "tables"), "latent_class_bic", "latent_class_true_k")


def classics() -> None:
    """Targets: 0.61, 0.65 with k, and a purity of 0.85."""
    accuracy(suite(DATA / "clustering"), "ward_silhouette", "ward_true_k", purity=True)


def planted() -> None:
    """Cases that differ only in how their facts connect. Target: 0.9 without k."""

    def row(noise: float) -> list[object]:
        found = []
        for seed in range(11, 16):
            with TemporaryDirectory() as folder:
                how = "--cases", 400, "--noise", noise, "--seed", seed
                cases = read_cases(generate("planted_cases", Path(folder), *how))
                levels = [read_labels(Path(folder, "labels.csv"), f"level{level}") for level in (1, 2, 2)]
            models = (NearestMerge(k).fit(cases) for k in (4, 12, None))
            found.append([ari([*map(y.get, cases)], m.labels_) for y, m in zip(levels, models, strict=True)])
        return [str(noise), *np.mean(found, axis=0)]

    table(("share of random facts", "4 kinds, k", "12 kinds, k", "12 kinds, no k"), map(row, (0.12, 0.3)))


def stability() -> None:
    """Between runs on ten 90% samples of each table. Target: a median of 0.85."""

    def row(entry: dict) -> list[object]:
        (cases, _), draw = load(entry), np.random.default_rng(0)
        runs = np.full((10, len(cases)), -1)
        for run in runs:
            sample = draw.permutation(len(cases))[: len(cases) * 9 // 10]
            run[sample] = NearestMerge().fit_predict([cases[at] for at in sample])
        agreements = [ari(a[(both := (a >= 0) & (b >= 0))], b[both]) for a, b in combinations(runs, 2)]
        counts = runs.max(axis=1) + 1
        return [entry["name"], f"{counts.min()} to {counts.max()}", float(np.median(agreements))]

    table(("table", "categories", "median between runs"), with_mean(map(row, suite(DATA / "tables"))))


def examples() -> None:
    """Up to five random examples of each class, scored on the other cases. Target: 0.65."""

    def row(entry: dict) -> list[object]:
        cases, labels = load(entry)
        truth, draw = np.array(labels), np.random.default_rng(0)
        told = np.concatenate([draw.permutation(np.flatnonzero(truth == y))[:5] for y in sorted(set(labels))])
        guided = NearestMerge().fit(cases, examples={int(at): labels[at] for at in told})
        unguided, others = NearestMerge(entry["classes"]).fit(cases), np.delete(np.arange(len(cases)), told)
        figures = (ari(truth[others], model.labels_[others]) for model in (guided, unguided))
        return [entry["name"], *figures, entry["baselines"]["nearest_of_five_examples"]]

    table(("set", "examples", "none, with k", "nearest example"), with_mean(map(row, suite(DATA / "graphs"))))


def doubts() -> None:
    """Answers given as examples, ten at a time, scored on the other cases. Target: 50 beat 100 random."""

    def row(entry: dict) -> list[object]:
        cases, labels = load(entry)
        truth = {case.name: label for case, label in zip(cases, labels, strict=True)}
        with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "doubts.kb")) as kb:
            kb.ingest(entry["path"], **options(entry))

            def answered(names: Iterable[str]) -> float:
                given = {name: truth[name] for name in names}
                kb.cluster(examples=given)
                return kb.evaluate({name: label for name, label in truth.items() if name not in given})["ari"]

            kb.cluster()
            asked: list[str] = []
            for _ in range(5):
                asked += [doubt.case for doubt in kb.doubts(10)]
                figure = answered(asked)
            return [entry["name"], figure, answered(random.Random(0).sample(sorted(truth), 100))]

    table(("set", "50 doubts", "100 random"), with_mean(map(row, suite(DATA / "graphs"))))


def updates() -> None:
    """The cases in ten batches, against all at once."""

    def fed(cases: list[Case], truth: dict[str, str]) -> float:
        ends = [len(cases) * batch // 10 for batch in range(1, 11)]
        hierarchy = learn(cases[: ends[0]])
        for end in ends[1:]:
            current = {case.name: case for case in cases[:end]}
            hierarchy = update(hierarchy, current, (list(current.keys() - hierarchy.members.keys()), [], []))
        return score(hierarchy, truth)["ari"]

    def row(entry: dict) -> list[object]:
        cases, labels = load(entry)
        truth = {case.name: label for case, label in zip(cases, labels, strict=True)}
        shuffled = random.Random(0).sample(cases, len(cases))
        ordered = sorted(shuffled, key=lambda case: truth[case.name])
        return [entry["name"], score(learn(cases), truth)["ari"], fed(shuffled, truth), fed(ordered, truth)]

    table(
        ("set", "at once", "random order", "sorted by label"), with_mean(map(row, suite(DATA / "clustering")))
    )


def with_mean(rows: Iterator[list[object]]) -> Iterator[list[object]]:
    seen = []
    for row in rows:
        seen.append(row)
        yield row
    columns = list(zip(*seen, strict=True))[1:]
    yield ["**mean**", *(np.mean(column) if isinstance(column[0], float) else "" for column in columns)]


PARTS = graphs, tables, classics, planted, stability, examples, doubts, updates

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for name in sys.argv[1:] or ("graphs", "tables", "classics"):
        {part.__name__: part for part in PARTS}[name]()
