import zlib

import pytest

from sortal import KnowledgeBase
from sortal.errors import InputError, UnknownNameError
from sortal.kb import index

# All that is said of the case to be removed has this in it.
SECRET = b"zelda"
PEOPLE = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:zelda a :Person, :Pilot ; rdfs:label "Zelda Quill" ; :job "zeldaology" ; :town :leeds ; :knows :p1 ;
    :address [ :street "Zelda Lane" ] ; :office :zeldaRoom ; owl:sameAs :zeldaToo .
:zeldaRoom :phone "zelda-555" ; rdfs:label "Zelda's room" . :zeldaToo :mail "zelda@example.org" .
:p0 :knows :zelda . :p2 :knows :zelda . :p4 :knows :zelda .
:leeds rdfs:label "Leeds" . :Pilot rdfs:label "Flyer" .
""" + "".join(
    f':p{n} a :Person ; :job "job {n % 2}" ; :town :{["leeds", "york"][n % 2]} .\n' for n in range(12)
)
TABLE = "id,job,town\nzelda,zeldaology,zeldaville\n" + "".join(
    f"p{n},job{n % 2},t{n % 2}\n" for n in range(12)
)


@pytest.fixture(params=["people.ttl", "people.csv"])
def learned(request, kb, write, monkeypatch):
    monkeypatch.setattr(index, "MOST_IN_MEMORY", 0)
    if request.param == "people.ttl":
        kb.ingest(write("people.ttl", PEOPLE), cases_of="Person")
    else:
        kb.ingest(write("people.csv", TABLE))
    kb.generalize(by="job")
    kb.cluster(3, full=True)
    kb.cluster(3, name="reviewed")
    kb.rename(kb.tree()[0].concept, "Everybody")
    kb.move("zelda", next(m.category for m in kb.members() if m.case.endswith("p1")))
    kb.rename(next(m.category for m in kb.members() if m.case.endswith("p1")), "Odd ones")
    assert SECRET in str(kb.query("SELECT * { GRAPH ?g { ?s ?p ?o } }")).encode()
    kb.retrieve("p0")
    return kb


def stored(kb):
    rows = kb.store.select("SELECT kind, scope, key, graph, subject, body FROM rows")
    return [row[:3] for row in rows if SECRET in (repr(row[:-1]).encode() + zlib.decompress(row[-1])).lower()]


@pytest.mark.parametrize("way", ["remove", "a shorter file"])
def test_after_remove_nothing_new_shows_the_case(learned, tmp_path, way):
    kb, before = learned, {row.label: row.concept for row in learned.tree()}
    if way == "remove":
        assert kb.remove("zelda") == 1
    else:
        (path,) = tmp_path.glob("people.*")
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in lines if "zelda" not in line))
        kb.ingest(path)
    shown = [kb.query(f"SELECT * {{ {where} }}") for where in ("?s ?p ?o", "GRAPH ?g { ?s ?p ?o }")]
    for name in "sage", "nearest-merge", "reviewed":
        shown += [kb.tree(name), kb.members(name), kb.decisions(name), kb.explain("p0", hierarchy=name)]
        for ending in "owl", "html", "skos.ttl", "shacl.ttl", "svg", "csv":
            shown.append(kb.export(tmp_path / f"out.{ending}", hierarchy=name).read_text())
    assert [str(one)[:80] for one in shown if SECRET in str(one).lower().encode()] == []

    restored = KnowledgeBase(tmp_path / "restored.kb")
    restored.ingest(kb.export(tmp_path / "backup.nq"))
    assert stored(restored) == []
    assert restored.tree() == kb.tree() == kb.tree("reviewed")
    assert [row.action for row in restored.decisions()] == ["rename", "rename"]
    assert {(name, before[name]) for name in ("Everybody", "Odd ones")} <= {
        (r.label, r.concept) for r in kb.tree()
    }
    assert len(kb.members()) == len(kb.cases()) == 12
    assert not any(kb.store.changes(kb.store.revision()))


def test_prune_leaves_no_trace_in_the_file_or_beside_it(learned):
    kb = learned
    kb.remove("zelda")
    tree, count = kb.tree(), len(kb.revisions())
    assert stored(kb)
    assert kb.prune().revisions == count - 3
    assert stored(kb) == []
    assert kb.store.select("PRAGMA freelist_count") == [(0,)]
    assert SECRET not in kb.store.path.read_bytes().lower()
    assert list(kb.store.path.parent.glob("test.kb?*")) == []
    assert kb.tree() == tree
    kb.undo()
    assert [row.revision for row in kb.revisions()][-1] == count + 1
    assert "Odd ones" not in {row.label for row in kb.tree()}


def test_what_others_share_with_a_removed_case_stays(kb, write):
    kb.ingest(write("people.ttl", PEOPLE), cases_of="Person")
    kb.remove("zelda")
    assert set(kb.query("SELECT ?label { VALUES ?s { :leeds :Pilot } ?s rdfs:label ?label }")) == {
        ("Leeds",),
        ("Flyer",),
    }
    assert kb.query('ASK { :p1 :job "job 1" . :p0 :town :leeds }')


def test_a_removed_collection_hides_its_hierarchies_until_they_are_learned_again(kb, write, tmp_path):
    kb.ingest(write("people.csv", TABLE))
    kb.cluster(3)
    kb.rename(kb.tree()[1].concept, "Mine")
    before = kb.tree()
    kb.remove(collection="default")
    with pytest.raises(UnknownNameError, match="cases were removed"):
        kb.members()
    assert not kb.query("ASK { ?c a sortal:Concept }")
    restored = KnowledgeBase(tmp_path / "restored.kb")
    restored.ingest(kb.export(tmp_path / "backup.nq"))
    assert stored(restored) == []
    kb.ingest(tmp_path / "people.csv")
    with pytest.raises(InputError, match="learn 'nearest-merge' again first"):
        kb.prune()
    kb.cluster(3)
    assert kb.tree() == before
    kb.remove(collection="default")
    kb.prune()
    assert stored(kb) == kb.revisions() == []


def test_prune_also_forgets_a_row_that_a_file_no_longer_has(kb, write):
    kb.ingest(write("people.csv", TABLE))
    kb.cluster(2)
    kb.rename(kb.tree()[0].concept, "Everybody")
    kb.ingest(write("people.csv", TABLE.replace("zelda,zeldaology,zeldaville\n", "")))
    kb.prune()
    assert (stored(kb), kb.tree()[0].label) == ([], "Everybody")


def test_prune_keeps_only_the_text_model_in_use(kb, write):
    for words in "fur", "wheels":
        kb.ingest(
            write(f"{words}.txt", f"A cat has {words}.\nA bus has doors.\n" * 5), concepts=["cat", "bus"]
        )
        kb.categorize(k=2)
    kb.prune()
    assert len(kb.store.record_names("bcf/")) == 1
    assert kb.predict("it has doors")[0].concept == "bus"


def test_prune_leaves_nothing_of_a_hub_with_a_class_and_a_property_of_its_own(kb, write):
    people = "".join(
        f":p{n} a :P ; :knows :p{(n * 7 + 1) % 90}{', :zelda' * (n % 9 == 0)} ; :job{n % 3} {n % 7} .\n"
        for n in range(90)
    )
    hub = ':zelda a :P, :ZeldaKind ; :zeldaLink :p3 ; :zeldaCode "x" ; rdfs:comment "zelda is", "zelda was" .'
    kb.ingest(write("g.ttl", PEOPLE.partition(":zelda a")[0] + people + hub), cases_of="P")
    kb.generalize()
    assert "zelda" in str(list(kb.cluster(3).scheme().context.landmarks.values()))
    kb.remove("zelda")
    kb.prune()
    assert stored(kb) == []
    assert len(kb.members()) == 90
    assert all(str(kb.explain(row.concept)) for row in kb.tree())
