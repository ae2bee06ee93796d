"""A change to stored RDF reads only the cases that it reaches, and ends as if all had come at once."""

import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal import KnowledgeBase, read_cases
from sortal.api import ingest_rdf
from sortal.kb.encoded import Quads
from sortal.kb.readers.rdf import changes, neighbourhoods, walks
from sortal.kb.readers.rdf.neighbourhoods import Neighbourhoods
from sortal.kb.store import drafts
from sortal.kb.store.sources import source_quads

EX = "http://example.org/"
HEAD = f"""@prefix : <{EX}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""


def statement(draw, size):
    def node():
        return f":n{int(size ** draw.random()) if draw.random() < 0.4 else draw.randrange(size)}"

    def kind():
        return draw.choice([":T", ":A", ":B", ":C"])

    link = draw.choice([":p", ":p", ":q"])
    shapes = {
        f"{node()} {link} {node()}": 24,
        f"{node()} a :T": 5,
        f"{node()} a {kind()}": 3,
        f"{node()} :size {draw.randrange(3)}": 3,
        f'{node()} rdfs:label "{draw.choice("xyz")}"': 1,
        f"{node()} {link} [ :q {node()} ]": 1,
        f"{node()} {link} ( {node()} {node()} )": 1,
        f"{node()} rdf:first {node()} ; rdf:rest {node()}": 0.5,
        f"{node()} owl:sameAs {node()}": 0.7,
        f"{kind()} rdfs:subClassOf {kind()}": 0.5,
        f"{kind()} :lives {node()}": 0.3,
    }
    return draw.choices(list(shapes), list(shapes.values()))[0] + " .\n"


def facts(cases):
    return {case.name: set(case.facts) for case in cases}


def at_once(kb, folder, depth):
    """The cases of the stored triples."""
    text = "".join(f"{quad} .\n" for quad in source_quads(kb.store, "default"))
    (path := folder / "all.nt").write_text(text + f"<{EX}T> a <http://www.w3.org/2002/07/owl#Class> .")
    return facts(read_cases(path, cases_of=EX + "T", depth=depth).values())


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_any_series_of_changes_gives_the_cases_of_the_whole_graph(seed):
    draw = random.Random(seed)
    size, depth = draw.choice([6, 15, 40]), draw.choice([1, 2, 2, 3, 4])
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        if draw.random() < 0.7:
            bounds = {"HUB": 2, "MAX_VALUES": draw.choice([1, 2]), "MAX_LINKS": 5, "MAX_FACTS": 5}
            for module in walks, changes, neighbourhoods, ingest_rdf:
                for bound, value in bounds.items():
                    patch.setattr(module, bound, value, raising=False)
        patch.setattr(drafts, "_FEWEST_CACHED", draw.choice([0, 1000]))
        folder, files = Path(name), {}
        kb = KnowledgeBase(folder / "a.kb")
        for step in range(7):
            cases, choice = sorted(kb.store.case_sizes()) if step else [], draw.random()
            if cases[1:] and choice < 0.15:
                kb.remove(draw.choice(cases))
            else:
                file = draw.choice(list(files)) if files and choice < 0.45 else f"{step}.ttl"
                kept = [line for line in files.get(file, ()) if draw.random() < 0.93]
                files[file] = kept + [statement(draw, size) for _ in range(2 if step else 3 * size)]
                (folder / file).write_text(HEAD + ":T a owl:Class .\n" + "".join(files[file]))
                kb.ingest(folder / file, cases_of=EX + "T", depth=depth)
            with patch.context() as unscoped:
                unscoped.setattr("sortal.kb.readers.rdf.documents.scoped", as_they_are)
                assert facts(kb.store.cases()) == at_once(kb, folder, depth), step


def as_they_are(quads, scope):
    return Quads.of(quads), False


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_files_one_by_one_give_what_they_give_together(seed):
    draw = random.Random(seed)
    # A file that repeats an instance's type describes it anew, so each has its type when first described.
    nodes = {f":n{n}": (draw.randrange(3), draw.choice([":T", ":A", ":B"])) for n in range(15)}
    texts = [HEAD + ":T a owl:Class .\n"] * 3
    for node, (file, kind) in nodes.items():
        texts[file] += f'{node} a {kind} ; rdfs:label "{node}" .\n'
        for _ in range(3):
            texts[draw.randint(file, 2)] += f"{node} :p{draw.randrange(2)} {draw.choice(list(nodes))} .\n"
    texts[draw.randrange(3)] += ":A rdfs:subClassOf :T ; :legs 4 . :p0 rdfs:subPropertyOf :p1 ."
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, f"{number}.ttl") for number in range(3)]
        apart, together = KnowledgeBase(Path(name, "a.kb")), KnowledgeBase(Path(name, "b.kb"))
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
            apart.ingest(path, cases_of=EX + "T")
        together.ingest(paths, cases_of=EX + "T")
        assert state(apart) == state(together)


def state(kb):
    store, vocabulary = kb.store, kb.store.vocabulary()
    used = {fact.functor: vocabulary[fact.functor] for case in store.cases() for fact in case.facts}
    quads = list(source_quads(store, "default"))
    return facts(store.cases()), store.case_subjects("default"), quads, used, dict(vocabulary.labels)


@pytest.fixture
def town(kb, tmp_path, monkeypatch):
    """Ingests a text into a graph with hubs, and gives the cases that were read for that."""
    people = (f":t{n} a :T ; :colour :c{n % 2} ; :in :city{n % 50} ; :knows :t{n // 2} ." for n in range(300))
    (tmp_path / "town.ttl").write_text(HEAD + "\n".join(people))
    kb.ingest(tmp_path / "town.ttl", cases_of="T")
    read, facts = [], Neighbourhoods._facts

    def noted(self, case, name, depth):
        read.append(name.removeprefix(EX))
        return facts(self, case, name, depth)

    def ingest(text):
        if text:
            (tmp_path / "more.ttl").write_text(HEAD + text)
            kb.ingest(tmp_path / "more.ttl")
        return sorted(read)

    monkeypatch.setattr(Neighbourhoods, "_facts", noted)
    return ingest


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        (":new a :T ; :colour :c0 ; :in :city1 ; :knows :t200 .", ["new", "t200"]),
        (":city7 :size 3 .", ["t107", "t157", "t207", "t257", "t57", "t7"]),
        (":Child rdfs:subClassOf :T . :new a :Child .", ["new"]),
        (":t200 a :T ; :colour :c1 .", ["t100", "t200"]),
    ],
)
def test_a_small_file_reads_only_the_cases_that_it_reaches(town, text, cases):
    assert town(text) == cases


def test_a_removal_reads_only_the_cases_that_it_reaches(kb, town):
    kb.remove("t100")
    assert town("") == ["t200", "t201", "t50"]


@pytest.mark.parametrize("fate", ["kept", "lost", "cut short"])
def test_the_cache_of_the_graph_changes_nothing(kb, tmp_path, monkeypatch, fate):
    monkeypatch.setattr(drafts, "_FEWEST_CACHED", 0)
    (tmp_path / "a.ttl").write_text(HEAD + ":a a :T ; :in :rome . :secret a :T . :rome :size 3 .")
    (tmp_path / "b.ttl").write_text(HEAD + ":b a :T ; :in :rome .")
    kb.ingest(tmp_path / "a.ttl", cases_of="T")
    kb.remove("secret")
    (cached,) = kb.store.cache_path.glob("quads-*")
    assert b"secret" not in cached.read_bytes()
    if fate != "kept":
        cached.unlink() if fate == "lost" else cached.write_bytes(cached.read_bytes()[:200])
    kb.ingest(tmp_path / "b.ttl")
    assert {str(fact).replace(EX, "") for fact in kb.case("b").facts} == {"(in b rome)", "(size rome 3.0)"}


def test_a_named_graph_replaces_only_one_that_was_a_case(kb, write):
    kb.ingest(write("a.trig", HEAD + ":g { :a a :T ; :size 1 }"), cases_of="T")
    for file, size in ("b.trig", 2), ("c.trig", 3):
        kb.ingest(write(file, HEAD + f":g {{ :b :size {size} }}"))
        sizes = {row[0] for row in kb.query("SELECT ?size { ?s :size ?size }")}
        assert sizes == ({1, 2} if size == 2 else {3})


def test_a_case_of_an_earlier_class_loses_its_link_to_a_removed_one(kb, write):
    kb.ingest(write("a.ttl", HEAD + ":rome a :City ; :size 3 ; :mayor :ann ."), cases_of="City")
    kb.ingest(write("b.ttl", HEAD + ":ann a :T ; :size 1 . :bob a :T ; :size 2 ."), cases_of="T")
    kb.remove("ann")
    assert [str(fact).replace(EX, "") for fact in kb.case("rome").facts] == ["(size rome 3.0)"]
