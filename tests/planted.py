"""Cases from the generator of planted concepts, for the tests of retrieval and SAGE."""

import subprocess
import sys

import sortal
from sortal.kb.readers import read_labels


def planted(tools, folder, count, seed=3):
    """The cases and their leaves."""
    command = [sys.executable, tools / "planted_cases.py", folder, "--cases", str(count), "--seed", str(seed)]
    subprocess.run(command, check=True)
    cases, labels = sortal.read_cases(folder / "cases.jsonl"), read_labels(folder / "labels.csv", "level2")
    return list(cases.values()), [labels[name] for name in cases]
