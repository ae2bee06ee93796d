import shutil
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

import sortal
from sortal.datasets import load_animals, load_nations, load_towers
from sortal.errors import SortalError
from sortal.kb.readers import read_labels


@pytest.fixture
def mirror(data, tmp_path, monkeypatch):
    """A folder of the published files, served on 127.0.0.1 in place of their homes."""
    served = tmp_path / "served"
    served.mkdir()
    for path in (data / "clustering" / "raw").glob("*/*"):
        shutil.copyfile(path, served / path.name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SORTAL_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SORTAL_DOWNLOADS", str(tmp_path / "downloads"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        server.shutdown()


def test_animals_have_the_features_of_the_published_table(mirror, data):
    table = sortal.read_cases(data / "clustering/animals/data.csv")
    expected = {name: [fact[0] for fact in case.facts if fact[2] == "yes"] for name, case in table.items()}
    assert {name: [fact[0] for fact in case.facts] for name, case in load_animals().cases.items()} == expected


def test_nations_have_the_facts_of_the_published_graph(mirror, data):
    def words(case):
        label = case.vocabulary.label
        said = (" ".join(map(label, fact)) for fact in case.facts)
        return Counter(fact.replace(" (overall)", "").replace("/", "_") for fact in said)

    graph = sortal.read_cases(data / "clustering/nations/data.ttl", cases_of="Country")
    nations = load_nations()
    assert list(map(words, nations.cases.values())) == list(map(words, graph.values()))
    assert nations.labels["UK"] == nations.labels["USA"] != nations.labels["USSR"]


@pytest.mark.parametrize("level", [3, 11, 13])
def test_towers_have_the_structure_and_labels_of_the_published_cases(mirror, data, level):
    folder, towers = data / "clustering" / f"towers-{level:02}", load_towers(level)
    published, labels = sortal.read_cases(folder / "cases.jsonl"), read_labels(folder / "labels.csv")
    assert all(
        sortal.match(towers.cases[name], case).nsim == pytest.approx(1) for name, case in published.items()
    )
    assert len({(towers.labels[name], labels[name]) for name in labels}) == len(set(labels.values()))


def test_a_file_is_downloaded_once(mirror):
    first = load_nations().cases
    (mirror / "dnations.mat").unlink()
    assert load_nations().cases == first


def test_a_changed_or_missing_file_is_refused(mirror):
    (mirror / "dnations.mat").write_text("something else")
    for folder in (None, mirror):
        with pytest.raises(SortalError, match="its SHA-256 differs"):
            load_nations(folder)
    (mirror / "dnations.mat").unlink()
    with pytest.raises(SortalError, match=r"cannot download .* --data"):
        load_nations()
    with pytest.raises(SortalError, match=r"there is no dnations\.mat"):
        load_nations(mirror)
