"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import sortal
from sortal.cli import app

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
    page = PAGES["commands.md"].read_text("utf-8")
    assert page == run(sys.executable, ROOT / "docs" / "reference.py"), "run `make reference`"
    sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", page, re.S | re.M))
    for name, command in typer.main.get_command(app).commands.items():
        assert hasattr(sortal.KnowledgeBase, name)
        assert " ".join(command.help.split()) in sections[name]
        options = [word for parameter in command.params for word in parameter.opts if word.startswith("--")]
        assert [option for option in options if option not in sections[name]] == []
    assert not re.search(r"&#?\w+;", page)
