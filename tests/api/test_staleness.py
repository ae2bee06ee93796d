import pytest
import rdflib

from tests.api.test_review import ANIMALS, table
from tests.commands import run


@pytest.fixture
def zoo(kb, tmp_path):
    kb.ingest(table(tmp_path / "zoo.csv", ANIMALS), id="id")
    kb.cluster(k=3)
    return kb


def test_every_reader_says_when_the_hierarchy_is_behind(zoo, tmp_path):
    more = table(tmp_path / "more.csv", {"cat": ANIMALS["cod"], "deer": ANIMALS["cow"]})
    readers = [
        *(["tree"], ["members"], ["explain", "dog"], ["query", "ASK {}"], ["classify", str(more)]),
        ["evaluate", str(tmp_path / "zoo.csv"), "--column", "eats"],
        *(["export", str(tmp_path / f"zoo.{ending}")] for ending in ("ttl", "skos.ttl", "html", "svg")),
    ]
    zoo.ingest(tmp_path / "zoo.csv")
    assert not any("behind" in run(zoo, *reader).stderr for reader in readers[:4])
    zoo.ingest(more)
    for reader in readers:
        assert "behind the data: 1 case added, 1 case changed" in run(zoo, *reader).stderr, reader
    zoo.update()
    assert "behind" not in run(zoo, "tree").stderr


@pytest.mark.parametrize("ending", ["ttl", "skos.ttl"])
def test_an_export_says_nothing_of_a_case_that_has_changed(zoo, tmp_path, ending):
    def named():
        graph = rdflib.Graph().parse(zoo.export(tmp_path / f"zoo.{ending}"))
        return {name for name in ("lark", "dove") if any(name in term for triple in graph for term in triple)}

    assert named() == {"lark", "dove"}
    zoo.ingest(table(tmp_path / "more.csv", {"lark": ANIMALS["cod"]}))
    assert named() == {"dove"}
    zoo.update()
    assert named() == {"lark", "dove"}
