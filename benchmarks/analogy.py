"""MAC/FAC against matching every case, and SAGE's accuracy against nearest neighbour on predicate counts."""

import argparse
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import sortal
from benchmarks.common import DATA, generate, table
from sortal.kb.readers import read_labels
from sortal.scheme import described

PROBES = 100
NEAR_BEST = 0.98


def planted(folder: Path, count: int, *options: object) -> tuple[list[sortal.Case], list[str]]:
    cases = sortal.read_cases(generate("planted_cases", folder, "--cases", count, *options))
    labels = read_labels(folder / "labels.csv", "level2")
    return list(cases.values()), [labels[name] for name in cases]


def retrieval(folder: Path, seed: int) -> Iterator[tuple[object, ...]]:
    for noise in (0.12, 0.3):
        cases, _ = planted(folder, 5000 + PROBES, "--noise", noise, "--seed", seed)
        probes, stored = cases[:PROBES], cases[PROBES:]
        sortal.similarities(probes[0], stored)
        start = time.process_time()
        best = np.array([sortal.similarities(probe, stored).max() for probe in probes])
        exhaustive = time.process_time() - start
        for content in ("structure", "predicates"):
            library = sortal.CaseLibrary(stored, content=content)
            library.retrieve(probes[0])
            start = time.process_time()
            found = np.array([library.retrieve(probe)[0].nsim for probe in probes])
            spent = time.process_time() - start
            near = np.mean(found >= NEAR_BEST * best)
            yield noise, content, f"{near:.0%}", 1000 * spent / PROBES, f"{exhaustive / spent:.0f}x"


def counts(cases: list[sortal.Case]) -> np.ndarray:
    """How often each predicate occurs, with its value if it has one."""

    def features(fact: sortal.Expression) -> Iterator[str]:
        yield " ".join([fact.functor, *(x for x in fact.args if isinstance(x, str) and type(x) is not str)])
        for argument in fact.args:
            if isinstance(argument, sortal.Expression):
                yield from features(argument)

    rows = [Counter(name for fact in case.facts for name in features(fact)) for case in described(cases)]
    return DictVectorizer(sparse=False).fit_transform(rows)


def accuracy(folder: Path, seed: int) -> Iterator[tuple[object, ...]]:
    def both(cases: list[sortal.Case], labels: list[str], folds: object) -> list[float]:
        rivals = (sortal.Sage(n_jobs=1), cases), (KNeighborsClassifier(1, metric="cosine"), counts(cases))
        return [
            cross_val_score(model, X, labels, cv=folds, error_score="raise").mean() for model, X in rivals
        ]

    for noise in (0.12, 0.3):
        cases, labels = planted(folder, 1400, "--noise", noise, "--seed", seed)
        yield f"planted, noise {noise}", *both(cases, labels, [(np.arange(400), np.arange(400, 1400))])
    for name in ("towers-03", "towers-11", "towers-13", "mutagenesis"):
        home = DATA / "clustering" / name
        if name == "mutagenesis":
            suite = json.loads((home.parent / "suite.json").read_text())
            options = next(entry for entry in suite if entry["name"] == name)["ingest"]
            named = sortal.read_cases(home / "data.ttl", cases_of=options[options.index("--cases-of") + 1])
        else:
            named = sortal.read_cases(home / "cases.jsonl")
        labels = list(map(read_labels(home / "labels.csv").get, named))
        yield name, *both(list(named.values()), labels, KFold(10, shuffle=True, random_state=seed))


def growth(folder: Path, seed: int, sizes: list[int]) -> Iterator[tuple[object, ...]]:
    for size in sizes:
        lines = (
            generate("planted_cases", folder, "--cases", size + 10, "--seed", seed)
            .read_text()
            .splitlines(True)
        )
        (folder / "new.jsonl").write_text("".join(lines[:10]))
        (folder / "cases.jsonl").write_text("".join(lines[10:]))
        with sortal.KnowledgeBase(folder / f"{size}.kb") as kb:
            kb.ingest(folder / "cases.jsonl")
            times = []
            for work in (
                *[lambda: kb.retrieve("case10")] * 2,
                kb.generalize,
                *[lambda: kb.classify(folder / "new.jsonl")] * 2,
            ):
                start = time.process_time()
                work()
                times.append(time.process_time() - start)
        yield f"{size:,}", *times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["retrieval", "accuracy", "growth"])
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "retrieval" in options.parts:
            header = "noise", "content", "within 2% of the best", "ms a probe", "against matching all"
            table(header, retrieval(folder, options.seed))
        if "accuracy" in options.parts:
            table(("data", "Sage", "nearest neighbour on predicate counts"), accuracy(folder, options.seed))
        if "growth" in options.parts:
            header = (
                "cases",
                "first retrieve, s",
                "retrieve, s",
                "generalize, s",
                "first classify, s",
                "classify, s",
            )
            table(header, growth(folder, options.seed, options.sizes))


if __name__ == "__main__":
    main()
