"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import sortal

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}


def blocks(page, language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text("utf-8"), re.S | re.M))


def run(*line, **options):
    environment = {name: value for name, value in os.environ.items() if name != "SORTAL_KB"}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), environment["PATH"]])
    done = subprocess.run(line, env=environment, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh") or blocks(page, "python")])
def test_examples_run(page, tmp_path):
    """Blocks marked sh, then those marked python. Those marked console need more than a test has."""
    run("bash", "-exo", "pipefail", "-c", blocks(page, "sh"), cwd=tmp_path)
    run(sys.executable, "-c", blocks(page, "python"), cwd=tmp_path)


def test_the_readme_shows_what_the_demo_prints(tmp_path):
    printed = run("sortal", "demo", cwd=tmp_path).splitlines()
    shown = blocks("README.md", "text").splitlines()
    assert shown and [line for line in shown if line not in printed] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_reference_has_every_command_and_option():
    def names(text):
        return [
            name
            for name in re.findall(r"^(?:## `sortal |\* `(?=--))([\w-]+)", text, re.M)
            if name != "--help"
        ]

    fresh = run("typer", "--app", "app", "sortal.cli", "utils", "docs", "--name", "sortal")
    assert "cluster" in names(fresh)
    assert names(PAGES["commands.md"].read_text("utf-8")) == names(fresh), "run `make reference`"
    assert all(hasattr(sortal.KnowledgeBase, name) for name in names(fresh) if not name.startswith("--"))
