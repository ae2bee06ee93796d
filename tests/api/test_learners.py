"""The steps in docs/architecture.md for adding a reasoner, and what holds for every learner."""

from collections import defaultdict

import pytest

from sortal.api.learners import LEARNERS
from sortal.api.learners.learner import Learner
from sortal.api.learners.publishing import publish
from sortal.errors import InputError
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.reasoners.explanation.evidence import annotate
from sortal.scheme import Scheme
from tests.api.test_review import ANIMALS, table
from tests.commands import run


def by_size(cases):
    """A toy reasoner: cases with as many facts are of a kind."""
    scheme, groups = Scheme.fit(cases), defaultdict(list)
    for case in cases:
        groups[f"facts-{len(case.facts)}"].append(case.name)
    concepts = [Concept("top", None, len(cases), 0.0)]
    concepts += [Concept(id, "top", len(names), 1.0, natural=True) for id, names in groups.items()]
    members = {name: Member(id, 1.0) for id, names in groups.items() for name in names}
    hierarchy = Hierarchy("toy", {c.id: c for c in concepts}, members, state={"scheme": scheme.to_json()})
    annotate(hierarchy, {case.name: scheme.describe(case) for case in cases})
    return hierarchy


class Toy(Learner):
    name = "toy"

    def learn(self, store, name=None, updates=None):
        run = store.begin(self.name, name)
        return publish(store, self, run, by_size(list(store.cases(run.collection))), updates)

    def update(self, store, revision, n_jobs, scheduler):
        return self.learn(store, revision.name, revision)


@pytest.fixture
def zoo(kb, tmp_path):
    kb.ingest(table(tmp_path / "zoo.csv", ANIMALS), id="id")
    return kb


def test_a_new_learner_needs_one_object_and_one_entry(zoo, tmp_path, monkeypatch):
    monkeypatch.setitem(LEARNERS, "toy", Toy())
    LEARNERS["toy"].learn(zoo.store)
    [few] = {row.category for row in zoo.members() if row.case == "wren"}
    zoo.rename(few, "Incomplete")
    zoo.ingest(table(tmp_path / "more.csv", {"tit": ANIMALS["wren"]}))
    zoo.update()
    assert [row.case for row in zoo.members(concept="Incomplete")] == ["tit", "wren"]
    assert zoo.explain("tit").category == few
    assert zoo.query(f'ASK {{ <{few}> a owl:Class ; rdfs:label "Incomplete" }}')
    assert [change.subject for change in zoo.diff().changes] == ["tit"]
    for ending in ("ttl", "html"):
        assert "Incomplete" in zoo.export(tmp_path / f"toy.{ending}").read_text()
    assert "can only be renamed" in run(zoo, "move", "cat", "Incomplete").stderr


def test_an_update_never_supersedes_a_newer_revision(zoo, tmp_path):
    zoo.cluster(k=2)
    first = zoo.store.revision()
    zoo.ingest(table(tmp_path / "more.csv", {"deer": ANIMALS["cow"]}))
    zoo.cluster(k=3)
    with pytest.raises(InputError, match="revision 1 is superseded"):
        zoo.update(1)
    # As if it had begun before the second run ended.
    with pytest.raises(InputError, match=r"revision 2 .* is kept"):
        LEARNERS["nearest-merge"].update(zoo.store, first, None, None)
    assert len(zoo.revisions()) == 2


def test_short_names_work_wherever_a_case_is_named(kb, write):
    lines = (f"ex:{n} a ex:Animal ; rdfs:label 'the {n}' ; ex:legs {len(n)} ." for n in ANIMALS)
    head = "@prefix ex: <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
    kb.ingest(write("zoo.ttl", head + "\n".join(lines)), cases_of="Animal")
    kb.cluster(k=1)
    for name in ("cat", "CAT", "ex:cat", "<http://example.org/cat>", "the cat"):
        assert kb.case(name).name == kb.explain(name).case == "http://example.org/cat"
    kb.split(kb.explain("cat").category, cases=["cat", "ex:hen"])
    assert kb.explain("cat").category == kb.explain("hen").category != kb.explain("dog").category
    assert kb.remove("the cat", "ex:cat", "Dog") == 2 == len(ANIMALS) - len(kb.cases())
