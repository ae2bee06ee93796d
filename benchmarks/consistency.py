"""HermiT on the OWL exports of the demo, each set of the suite, and BCF.

Run as `python -m benchmarks.consistency [NAME]...`. It needs Java, and fails unless every export passes.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import DATA, table
from sortal import KnowledgeBase
from sortal.datasets import DEMO_FILE


def run(name: str, ingest: list[object], folder: Path) -> list[object]:
    path = folder / f"{name}.kb"
    subprocess.run([sys.executable, "-m", "sortal", "ingest", *ingest, "--kb", path], check=True)
    with KnowledgeBase(path) as kb:
        hierarchy = kb.categorize() if name == "bcf" else kb.cluster()
        export = kb.export(folder / f"{name}.owl")
        start = time.perf_counter()
        # Given the file, `check` reasons over all of it, together with any RDF that was ingested.
        checks = kb.check(export)
    assert len(checks) == 4 and all(check.result == "passed" for check in checks), checks
    return [name, len(hierarchy.members), len(hierarchy.concepts), time.perf_counter() - start]


def main(names: list[str]) -> None:
    suite = json.loads((DATA / "clustering" / "suite.json").read_text())
    inputs = {
        "demo": [DEMO_FILE],
        **{entry["name"]: [DATA / "clustering" / entry["file"], *entry["ingest"]] for entry in suite},
        "bcf": [DATA / "text" / "sentences.txt.gz", "--concepts", DATA / "text" / "concepts.txt"],
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = (run(name, inputs[name], Path(folder)) for name in names or inputs)
        table(("consistent export", "members", "concepts", "check, s"), rows)


if __name__ == "__main__":
    main(sys.argv[1:])
