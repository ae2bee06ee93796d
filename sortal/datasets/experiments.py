"""The papers' experiments, beside their published figures."""

from collections.abc import Callable, Iterable
from pathlib import Path

from sortal.datasets import bcf_experiments, nearest_merge_experiments
from sortal.datasets.findings import Finding
from sortal.errors import SortalError, unknown
from sortal.kb.files import PathLike
from sortal.progress import log, task

EXPERIMENTS: dict[str, Callable[[Path | None], list[Finding]]] = {
    "animals": nearest_merge_experiments.animals,
    "nations": nearest_merge_experiments.nations,
    "sketches": nearest_merge_experiments.sketches,
    "towers": nearest_merge_experiments.towers,
    "text": bcf_experiments.evaluations,
}


def reproduce(experiments: str | Iterable[str] = (), data: PathLike | None = None) -> list[Finding]:
    """Run the named experiments, or all of them. Their files come from the folder `data`, or are downloaded.

    One whose files cannot be had says so, and the rest go on; to measure nothing at all is an error.

    >>> reproduce("sketches")[0].verdict
    'cannot be run'
    """
    names = [experiments] if isinstance(experiments, str) else list(experiments) or list(EXPERIMENTS)
    for name in names:
        if name not in EXPERIMENTS:
            raise unknown("experiment", name, EXPERIMENTS)
    findings, failures = list[Finding](), {}
    with task("Reproducing", len(names)) as advance:
        for name in names:
            try:
                findings += EXPERIMENTS[name](None if data is None else Path(data))
            except SortalError as error:
                failures[name] = error
                findings.append(Finding(name, "", None, None, "its data could not be had"))
            advance(1)
    if failures and all(finding.measured is None for finding in findings):
        raise next(iter(failures.values()))
    for name, failure in failures.items():
        log.warning("%s: %s", name, failure)
    return findings
