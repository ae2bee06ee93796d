import gzip
from collections import Counter

import pytest
import rdflib

from sortal import KnowledgeBase
from sortal.errors import InputError
from tests.stored import ANIMALS, add, animals, categories, contexts

RDF = """@prefix : <http://example.org/> .
:t a :Thing ; :size 01, 1.50 ; :part [ :note "tab\\there"@en ] . :g { :t :says <<( :a :b "c d" )>> }"""


@pytest.fixture
def full(tmp_path, write):
    kb = KnowledgeBase(tmp_path / "full.kb", base="http://example.org/kb/")
    kb.ingest(write("animals.csv", ANIMALS), id="id")
    kb.ingest(write("t.trig", RDF), cases_of="http://example.org/Thing", collection="things")
    add(kb, animals()), add(kb, contexts()), add(kb, animals()), add(kb, categories())
    kb.ingest(write("more.csv", "id,legs,coat\nemu,2,feathers\n"), id="id")
    kb.store.put_record("blob", bytes(range(256)))
    return kb


def rows(kb):
    found = kb.store.select("SELECT * FROM rows ORDER BY id")
    return [(*row[:-1], kb.store.unpack(row[-1])) for row in found]


@pytest.mark.parametrize("name", ["all.nq", "all.trig"])
def test_an_export_restores_into_an_equal_knowledge_base(full, kb, tmp_path, name):
    kb.ingest(full.export(tmp_path / name))
    assert [row[1:] for row in rows(kb)] == [row[1:] for row in rows(full)]
    assert kb.store.iris.base == "http://example.org/kb/"
    kb.ingest(tmp_path / "more.csv", id="id")
    assert kb.store.changes(kb.store.revision(3)) == (["emu"], [], [])


def test_the_order_of_the_quads_does_not_matter(full, kb, tmp_path, write):
    lines = full.export(tmp_path / "all.nq").read_text("utf-8").splitlines(keepends=True)
    kb.ingest(write("sorted.nq", "".join(sorted(lines))))
    assert list(kb.store.cases()) == list(full.store.cases())
    assert [kb.hierarchy(n) for n in (1, 2, 3, 4)] == [animals(), contexts(), animals(), categories()]


def test_literals_keep_their_spelling(full, tmp_path):
    text = full.export(tmp_path / "all.nq").read_text("utf-8")
    assert '"01"^^' in text
    assert '"1.50"^^' in text


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_another_library_reads_it(kb, tmp_path, write):
    kb.ingest(write("animals.csv", ANIMALS), id="id")
    add(kb, animals())
    datasets = [rdflib.Dataset().parse(kb.export(tmp_path / name)) for name in ("all.nq", "all.trig")]
    # rdflib gives blank nodes new names.
    first, second = (
        Counter(tuple(t for t in q if type(t) is not rdflib.BNode) for q in d.quads()) for d in datasets
    )
    assert first == second != Counter()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: text.index("\n", len(text) // 2)], "cut short"),
        (lambda text: text[:-20], "line"),
        (lambda text: text.replace('"fur"', '"wool"'), "not as it was exported"),
        (lambda text: text + "<urn:a> <urn:b> <urn:c> <urn:d> .", "added after"),
        (lambda text: text.replace('"01"', '"02"'), "not as it was exported"),
        (
            lambda text: "".join(x for x in text.splitlines(True) if "/says>" not in x),
            "not as it was exported",
        ),
        (lambda text: text.replace('\\"hen\\"', '\\"cock\\"'), "catalog is damaged"),
        (lambda text: text.replace('format\\": 2', 'format\\": 99'), "newer"),
    ],
)
def test_a_changed_export_is_refused(full, kb, tmp_path, write, damage, message):
    damaged = write("damaged.nq", damage(full.export(tmp_path / "all.nq").read_text("utf-8")))
    with pytest.raises(InputError, match=message):
        kb.ingest(damaged)
    assert not kb.store.path.exists()


def test_nothing_is_restored_over_data(full, tmp_path):
    with pytest.raises(InputError, match="into a new one"):
        full.ingest(full.export(tmp_path / "all.nq"))


def test_a_compressed_export_restores(full, kb, tmp_path):
    (tmp_path / "all.nq.gz").write_bytes(gzip.compress(full.export(tmp_path / "all.nq").read_bytes()))
    kb.ingest(tmp_path / "all.nq.gz")
    assert [row[1:] for row in rows(kb)] == [row[1:] for row in rows(full)]


def test_collections_with_a_graph_of_one_name_keep_their_own_triples(kb, tmp_path, write):
    for name in "left", "right":
        kb.ingest(write(f"{name}.trig", f'<urn:g> {{ <urn:{name}> <urn:p> "{name}" }}'), collection=name)
    restored, backup = KnowledgeBase(tmp_path / "restored.kb"), kb.export(tmp_path / "all.nq")
    with pytest.raises(InputError, match="not as it was exported"):
        restored.ingest(write("edited.nq", backup.read_text().replace('"left" <urn:g>', '"x" <urn:g>')))
    restored.ingest(backup)
    assert rows(restored) == rows(kb)


@pytest.mark.parametrize(
    ("prefix", "iri"),
    [("3d", "http://e.org/"), ("a.", "http://e.org/"), ("a b", "http://e.org/"), ("", ""), ("up", "../x")],
)
def test_an_odd_prefix_breaks_no_query_or_export(kb, tmp_path, write, prefix, iri):
    kb.ingest(write("t.ttl", "@prefix e: <http://e.org/x/> . e:t a <http://e.org/T> ."), cases_of="T")
    kb.store.put_record("prefixes", kb.store.json("prefixes") | {prefix: iri})
    assert kb.query("ASK { e:t a ?class }")
    restored = KnowledgeBase(tmp_path / "restored.kb")
    restored.ingest(kb.export(tmp_path / "all.trig"))
    assert restored.cases() == kb.cases()


@pytest.mark.parametrize("ending", ["nq", "trig"])
def test_a_backup_without_its_mark_is_not_read_as_cases(kb, tmp_path, ending):
    kb.ingest([{"colour": "red"}])
    path = kb.export(tmp_path / f"all.{ending}")
    path.write_text(path.read_text().replace("the catalog of", "a list of"))
    with pytest.raises(InputError, match="damaged"):
        KnowledgeBase(tmp_path / "new.kb").ingest(path)
