"""The three experiments of Liang and Forbus (2014), run with the paper's own settings."""

from pathlib import Path
from typing import Any

from sortal.datasets.findings import Finding
from sortal.datasets.loaders import TOWER_LEVELS, Dataset, load_animals, load_nations, load_towers
from sortal.reasoners.metrics import agreement

# The paper bounds cohesiveness from above to model novices, and from below to model experts.
NOVICE, EXPERT = 0.6, 0.8
# The right-hand column of Table 4.
PAPER_GROUPS = (
    *("Brazil Netherlands", "UK USA", "Burma Indonesia", "Jordan"),
    *("India Israel", "Egypt", "Cuba Poland USSR", "China"),
)
# Tables 3 and 6.
_ANIMAL_SCORES = {"paper": 0.4014, "average-sme": 0.4011, "average-cv": 0.4011}
_SKETCH_SCORES = {
    "paper": (0.6842, 0.5946, 0.75),
    "average-sme": (0.4, 0.3836, 0.3939),
    "average-cv": (0.0769, 0.4954, 0.7037),
}


def animals(folder: Path | None) -> list[Finding]:
    data = load_animals(folder)
    count, finer = (len(set(_categories(data, method="paper", upper_bound=b))) for b in (NOVICE, EXPERT))
    note = f"upper bound {NOVICE}; a bound of {EXPERT} gives {finer}"
    return [
        Finding("animals", "clusters, paper", 11, count, note),
        *(
            Finding(
                "animals", f"ARI with raters, {method}", score, None, "the raters' sortings are not public"
            )
            for method, score in _ANIMAL_SCORES.items()
        ),
    ]


def nations(folder: Path | None) -> list[Finding]:
    data = load_nations(folder)
    found, kemp = _categories(data, method="paper"), [data.labels[name] for name in data.cases]
    printed = [next(group for group in PAPER_GROUPS if name in group.split()) for name in data.cases]
    default = agreement(kemp, _categories(data)).ari
    return [
        Finding("nations", "clusters, paper", len(PAPER_GROUPS), len(set(found))),
        Finding("nations", "ARI with Kemp's model, paper", 0.6286, agreement(kemp, found).ari),
        Finding(
            "nations",
            "ARI with Table 4, paper",
            1.0,
            agreement(printed, found).ari,
            "1 is the same partition",
        ),
        Finding("nations", "ARI with Kemp's model, default", None, default),
    ]


def sketches(folder: Path | None) -> list[Finding]:
    return [
        Finding(
            f"sketches {exercise}",
            f"ARI with the expert, {method}",
            score,
            None,
            "the sketches are not public",
        )
        for method, scores in _SKETCH_SCORES.items()
        for exercise, score in enumerate(scores, 1)
    ]


def towers(folder: Path | None) -> list[Finding]:
    """Not in the paper: structured cases that people sorted, in place of its sketches."""
    findings = []
    for level in TOWER_LEVELS:
        data = load_towers(level, folder)
        people = [data.labels[name] for name in data.cases]
        k = len(set(people))
        runs: dict[str, tuple[dict[str, Any], str]] = {
            "paper": ({"lower_bound": EXPERT}, f"lower bound {EXPERT}"),
            "average-sme": ({"n_clusters": k}, f"told k = {k}"),
            "average-cv": ({"n_clusters": k}, f"told k = {k}"),
            "default": ({}, ""),
        }
        for method, (options, note) in runs.items():
            ari = agreement(people, _categories(data, method=method, **options)).ari
            findings.append(Finding(f"towers {level}", f"ARI with people, {method}", None, ari, note))
    return findings


def _categories(data: Dataset, **options: Any) -> list[str | None]:
    """Each case's natural category."""
    from sortal.reasoners.nearest_merge import learn

    hierarchy = learn(list(data.cases.values()), **options)
    natural = hierarchy.categories()
    return [natural[hierarchy.members[name].concept] for name in data.cases]
