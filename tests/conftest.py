import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from sortal import KnowledgeBase

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

DATA = Path(os.environ.get("SORTAL_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of reference data."""
    if not DATA.is_dir():
        pytest.skip("the reference data is absent; set SORTAL_DATA to its folder")
    return DATA


@pytest.fixture(scope="session")
def tools(data):
    return data.parent / "tools"


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        pytest.skip("Java is not installed")


@pytest.fixture(scope="session")
def owl_check(tools, java):
    """Loads an ontology with the OWL API, asserts that it is clean, and returns the counts."""

    def check(path):
        run = subprocess.run(["bash", tools / "owl-check", path], capture_output=True, text=True)
        if run.returncode == 2:
            pytest.skip(run.stderr)
        assert run.returncode == 0, run.stdout + run.stderr
        return json.loads(run.stdout)

    return check


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "test.kb") as knowledge:
        yield knowledge


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write
