"""How long the explorer keeps a person waiting, and the endpoint and rdflib store beside rdflib's own engine.

Run as `python -m benchmarks.explorer [CASES | FILE.kb]`. It needs Chromium and its driver.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urljoin

import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.common import generate, seconds, table
from benchmarks.main_job import CATEGORIES
from sortal import KnowledgeBase

QUERIED_CASES = 1000
SEARCH = """const box = document.getElementById("search");
box.value = arguments[0]; box.dispatchEvent(new Event("input")); return document.body.offsetHeight"""


def planted(cases: int, folder: Path) -> Path:
    with KnowledgeBase(folder / f"{cases}.kb") as kb:
        kb.ingest(generate("planted_cases", folder / str(cases), "--cases", cases))
        kb.cluster()
    return kb.store.path


@contextmanager
def serving(path: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "sortal", "serve", "--port", "0", "--kb", path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stderr.readline()
            yield re.search(r"http://\S+", process.stderr.readline())[0]
        finally:
            process.terminate()


def waits(browser: webdriver.Chrome, address: str, kb: KnowledgeBase) -> list[float]:
    def shown(selector: str, text: str = "") -> None:
        script = "return document.querySelector(arguments[0])?.textContent.includes(arguments[1])"
        WebDriverWait(browser, 300, 0.005).until(lambda _: browser.execute_script(script, selector, text))

    def visit(title: str, **fragment: str) -> float:
        go = "location.hash = arguments[0]"
        return seconds(lambda: (browser.execute_script(go, urlencode(fragment)), shown("h1", title)), 1)

    concept = kb.explain(next(row.concept for row in kb.tree() if row.natural))
    tree = seconds(lambda: (browser.get(address), shown(".row")), 1)
    return [
        tree,
        tree + seconds(lambda: shown("main", "Members"), 1),
        visit(concept.label, concept=concept.concept.rpartition("-")[2]),
        *(visit(kb.store.vocabulary().label(name), case=name) for name in concept.typical[:2]),
        *(seconds(lambda text=text: browser.execute_script(SEARCH, text), 1) for text in ("c", "123")),
    ]


def corrections(browser: webdriver.Chrome, address: str, kb: KnowledgeBase) -> Iterator[tuple[str, float]]:
    """From the key that confirms a correction until the new revision is on screen."""

    def holds(selector: str) -> None:
        WebDriverWait(browser, 300, 0.005).until(lambda _: browser.find_elements("css selector", selector))

    first, second, third = [kb.explain(row.concept) for row in kb.tree() if row.natural][:3]
    steps = [
        ("Rename", {"concept": first.concept.rpartition("-")[2]}, "a label"),
        *(("Move", {"case": name}, second.label) for name in first.typical[:2]),
        ("Merge", {"concept": third.concept.rpartition("-")[2]}, second.label),
    ]
    for action, fragment, text in steps:
        browser.get("about:blank")
        browser.get(f"{address}#{urlencode(fragment)}")
        holds("main[aria-busy=false] .actions")
        time.sleep(8)  # A person reads the page first.
        browser.find_element("xpath", f"//button[.='{action}']").click()
        (box := browser.switch_to.active_element).send_keys(text)
        yield action, seconds(lambda box=box: (box.send_keys("\n"), holds("body[aria-busy=false]")), 1)


def explore(path: Path, folder: Path) -> None:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    service, page = webdriver.ChromeService(shutil.which("chromedriver")), folder / "tree.html"
    with KnowledgeBase(path) as kb, serving(path) as address, webdriver.Chrome(options, service) as browser:
        took = seconds(lambda: kb.export(page), 1)
        print(f"{kb.tree()[0].size:,} cases; export: {took:.1f} s, {page.stat().st_size / 1e6:.1f} MB")
        steps = "tree", "all members", "a concept", "first case", "next case", "first letter", "next search"
        pages = {"served": address, "exported": page.as_uri()}
        table(("seconds", *steps), ([name, *waits(browser, url, kb)] for name, url in pages.items()))
    copy = shutil.copy(path, folder / "reviewed.kb")
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with KnowledgeBase(copy) as kb, serving(copy) as address, webdriver.Chrome(options, service) as browser:
        table(("correction", "seconds"), corrections(browser, address, kb))


def query(path: Path) -> None:
    stored, memory = rdflib.Graph(store="Sortal"), rdflib.Graph()
    stored.open(str(path))
    memory += stored
    memory.bind("sortal", "urn:sortal:vocabulary#")
    with serving(path) as address:
        graphs = {
            "rdflib's own engine, in memory": memory,
            "the Sortal store": stored,
            "the endpoint, through SPARQLStore": rdflib.Graph(SPARQLStore(urljoin(address, "sparql"))),
        }
        assert len({frozenset(graph.query(CATEGORIES)) for graph in graphs.values()}) == 1
        times = {name: seconds(lambda g=graph: list(g.query(CATEGORIES))) for name, graph in graphs.items()}
    peer = next(iter(times.values()))
    table(("members by category", "s", "times as fast"), ([n, t, peer / t] for n, t in times.items()))


def main(subject: str = "10000") -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        explore(planted(int(subject), folder) if subject.isdecimal() else Path(subject), folder)
        query(planted(QUERIED_CASES, folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
