"""How good are the hierarchies? The default method beside baselines, on the suite and on other data.

Run as `python -m benchmarks.clustering [suite|outside|candidates|updates]...`. Most figures are ARI.
"""

import json
import random
import sys
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize, scale
from sortal.reasoners.nearest_merge.settling import neighbourhoods

from benchmarks.common import DATA, generate, table
from sortal import Case, NearestMerge, read_cases
from sortal.kb.readers import read_labels
from sortal.reasoners.compiled.encoder import Encoder
from sortal.reasoners.macfac.content import content_vectors
from sortal.reasoners.metrics import score
from sortal.reasoners.nearest_merge import learn, splits, units, update
from sortal.reasoners.nearest_merge.rounds import agglomerate
from sortal.reasoners.workers import Threads
from sortal.scheme import Scheme

SUITE = {entry["name"]: entry for entry in json.loads((DATA / "clustering" / "suite.json").read_text())}
# The values of the cut's two constants among which each left-out set's are chosen.
GRID = list(product((0.2, 0.3, 0.4, 0.5, 0.7), (0.4, 0.6, 0.8, 1.0)))


@cache
def load(name: str) -> tuple[list[Case], list[str]]:
    entry, folder = SUITE[name], DATA / "clustering"
    options = dict(zip(entry["ingest"][::2], entry["ingest"][1::2], strict=True))
    cases = read_cases(folder / entry["file"], id=options.get("--id"), cases_of=options.get("--cases-of"))
    labels = read_labels(folder / name / "labels.csv")
    return list(cases.values()), [labels[name] for name in cases]


@cache
def with_k(name: str, k: int | None) -> float:
    cases, labels = load(name)
    return ari(labels, NearestMerge(k).fit(cases).labels_)


def ward(vectors: np.ndarray, labels: list) -> tuple[float, float]:
    """Ward's method with k chosen by silhouette from 2 to 20, and with the true k."""
    distances = pdist(vectors)
    tree, square = linkage(distances, "ward"), squareform(distances)
    cuts = (fcluster(tree, k, "maxclust") for k in range(2, min(21, len(vectors))))
    best = max(cuts, key=lambda cut: silhouette_score(square, cut, metric="precomputed"))
    return ari(labels, best), ari(labels, fcluster(tree, len(set(labels)), "maxclust"))


def vectors_of(cases: list[Case], structure: bool = True) -> np.ndarray:
    """MAC's content vectors at unit length, without the features that only one case has."""
    vectors = content_vectors(Encoder(Scheme.fit(cases), weighted=True).encode(cases), structure)
    return normalize(vectors[:, np.flatnonzero(np.bincount(vectors.indices) > 1)].toarray())


def over_the_grid(name: str) -> list[float]:
    cases, _ = load(name)
    compiled = units.Units(cases, Scheme.fit(cases), Threads())
    merges, costs, pairs = agglomerate(compiled)
    tree = splits.Splits(merges, costs, compiled.sizes, neighbourhoods(compiled, pairs))
    counts = []
    for variety, allowance in GRID:
        with patch.multiple(splits, VARIETY=variety, ALLOWANCE=allowance):
            counts.append(tree.natural_count())
    return [with_k(name, k) for k in counts]


def suite() -> None:
    grid = np.array([over_the_grid(name) for name in SUITE])

    def row(index: int, name: str) -> list[object]:
        (cases, labels), k = load(name), SUITE[name]["classes"]
        default = NearestMerge().fit(cases)
        left_out = grid[index, np.delete(grid, index, axis=0).mean(axis=0).argmax()]
        truth = dict(zip(default.names_, labels, strict=True))
        purity = score(learn(cases, full=True), truth)["dendrogram_purity"]
        vectors = vectors_of(cases)
        unknown, known = ward(vectors, labels)
        k_means = ari(labels, KMeans(k, n_init=10, random_state=0).fit_predict(vectors))
        found = ari(labels, default.labels_)
        return [
            name,
            f"{default.n_clusters_} of {k}",
            found,
            left_out,
            unknown,
            with_k(name, k),
            known,
            k_means,
            purity,
        ]

    header = "set", "categories", "default", "left out", "Ward, silhouette", "with k", "Ward, k", "k-means, k"
    table((*header, "purity"), with_mean(row(*pair) for pair in enumerate(SUITE)))


def outside() -> None:
    def row(name: str, cases: object, vectors: np.ndarray, labels: list) -> list[object]:
        ours = [ari(labels, NearestMerge(k).fit(cases).labels_) for k in (None, len(set(labels)))]
        theirs = ward(vectors, labels)
        return [name, ours[0], theirs[0], ours[1], theirs[1]]

    header = "default", "Ward, silhouette", "with k", "Ward, k"
    tables = {
        name: getattr(datasets, f"load_{name}")() for name in ("iris", "wine", "breast_cancer", "digits")
    }
    rows = (row(name, t.data, scale(t.data), list(t.target)) for name, t in tables.items())
    table(("table (standardized for Ward)", *header), with_mean(rows))

    def planted(noise: float, level: str) -> list[object]:
        found = []
        for seed in range(11, 16):
            with TemporaryDirectory() as folder:
                options = "--cases", 400, "--noise", noise, "--seed", seed
                cases = read_cases(generate("planted_cases", Path(folder), *options))
                labels = read_labels(Path(folder, "labels.csv"), level)
            listed = list(cases.values())
            found.append(row("", listed, vectors_of(listed, False), [labels[name] for name in cases])[1:])
        return [f"noise {noise}, {level}", *np.mean(found, axis=0)]

    rows = (planted(*setting) for setting in product((0.12, 0.3), ("level1", "level2")))
    table(("planted, 5 seeds (predicate counts for Ward)", *header), rows)


def candidates() -> None:
    """MAC/FAC's short lists of candidates, against matching every pair."""

    def row(name: str) -> list[object]:
        ks = None, SUITE[name]["classes"]
        with (
            patch.object(units, "BUDGET", 1e15),
            patch("sortal.reasoners.nearest_merge.rounds.MOST_MATCHED", 10**6),
        ):
            complete = [with_k.__wrapped__(name, k) for k in ks]
        return [name, with_k(name, ks[0]), complete[0], with_k(name, ks[1]), complete[1]]

    table(("set", "default", "all pairs", "with k", "all pairs, k"), with_mean(map(row, SUITE)))


def updates() -> None:
    """The cases in ten batches, against all at once."""

    def fed(cases: list[Case], truth: dict[str, str]) -> float:
        ends = [len(cases) * batch // 10 for batch in range(1, 11)]
        hierarchy = learn(cases[: ends[0]])
        for end in ends[1:]:
            current = {case.name: case for case in cases[:end]}
            hierarchy = update(hierarchy, current, (list(current.keys() - hierarchy.members.keys()), [], []))
        return score(hierarchy, truth)["ari"]

    def row(name: str) -> list[object]:
        cases, labels = load(name)
        truth = {case.name: label for case, label in zip(cases, labels, strict=True)}
        shuffled = random.Random(0).sample(cases, len(cases))
        ordered = sorted(shuffled, key=lambda case: truth[case.name])
        return [name, with_k(name, None), fed(shuffled, truth), fed(ordered, truth)]

    table(("set", "at once", "random order", "sorted by label"), with_mean(map(row, SUITE)))


def with_mean(rows: Iterator[list[object]]) -> Iterator[list[object]]:
    seen = []
    for row in rows:
        seen.append(row)
        yield row
    columns = list(zip(*seen, strict=True))[1:]
    yield ["**mean**", *(np.mean(column) if isinstance(column[0], float) else "" for column in columns)]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (suite, outside, candidates, updates)}
    for part in sys.argv[1:] or ("suite", "outside"):
        parts[part]()
