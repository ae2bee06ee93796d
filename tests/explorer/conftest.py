import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from sortal import KnowledgeBase
from sortal.datasets import DEMO_FILE


@pytest.fixture(scope="session")
def serving():
    """Runs `sortal serve` on a free port, and asserts that Ctrl-C ends it without a traceback."""

    @contextmanager
    def serve(path, *options):
        command = [sys.executable, "-m", "sortal", "serve", "--port", "0", "--kb", path, *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                address = re.search(r"http://\S+", process.stderr.readline())[0]
                review = re.search(r"http://\S+", process.stderr.readline())[0]
                yield SimpleNamespace(
                    review=review, address=address, sparql=address + "sparql", process=process
                )
            finally:
                process.send_signal(signal.SIGINT)
                errors = process.communicate(timeout=60)[1]
        assert "Traceback" not in errors, errors

    return serve


@pytest.fixture(scope="session")
def stories(tmp_path_factory):
    with KnowledgeBase(tmp_path_factory.mktemp("stories") / "demo.kb") as kb:
        kb.ingest(DEMO_FILE)
        kb.cluster()
        yield kb


@pytest.fixture(scope="session")
def server(serving, stories):
    with serving(stories.store.path) as running:
        yield running


@pytest.fixture
def page(chromium):
    """A script's error, or a load that the page's policy blocks, fails the test."""
    from tests.explorer.pages import Page

    chromium.get_log("browser")
    yield Page(chromium)
    assert [entry for entry in chromium.get_log("browser") if entry["source"] != "network"] == []


@pytest.fixture(scope="session")
def chromium():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("Chromium and its driver are not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1280,900"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver
