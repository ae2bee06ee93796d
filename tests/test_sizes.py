"""Every size at which the store, the index, chunks, MAC/FAC or SAGE take another path, from both sides.

The cases have optional links, free text, numbers and missing values.
"""

import random
from collections import Counter
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortal import CaseLibrary, KnowledgeBase, Sage, read_cases, similarities
from sortal.api import library
from sortal.reasoners.generalization.counting import TAIL_GROUND, TAIL_NODES
from sortal.reasoners.macfac.content import MOST_PAIRED
from sortal.reasoners.macfac.index import CANDIDATES_TO_CLASSIFY
from sortal.reasoners.macfac.library import CANDIDATES
from sortal.reasoners.sage.pool import DEPTH

# These only divide the work, so no result may depend on them. Each has a value that a few cases pass.
DIVIDING = {
    "kb.graphs._MOST_REMEMBERED": 3,
    "kb.index.MOST_IN_MEMORY": 0,
    "kb.index._BATCH_CHARACTERS": 20_000,
    "kb.index._REMOVAL_COST": 0.001,
    "kb.store.revisions.MEMBERS_IN_A_GRAPH": 2,
    "api.query._MOST_KEPT": 1,
    "reasoners.compiled.encoder._CHUNK": 3,
    "reasoners.macfac.index._CELLS": 1,
    "reasoners.macfac.index._MOST_WAITING": 1,
    "reasoners.generalization.merging._MOST_COUNTED": 10,
    "reasoners.sme.matching._LEAST_SHARED": 0,
    "reasoners.sme.matching._MOST_AT_ONCE": 50,
    "reasoners.sme.batches.BATCH": 200,
    "reasoners.sme.batches.SMALLEST_BATCH": 1,
}
WORDS = ["steel bolt thread shank nut", "brass gear tooth wheel axle", "rubber seal ring lip gasket"]
QUERIES = [
    "SELECT ?case ?label { ?case a/rdfs:subClassOf* ?c . ?c sortal:natural true ; rdfs:label ?label }",
    "SELECT ?case ?grams ?other { ?case :grams ?grams OPTIONAL { ?case :fits ?other } }",
    "SELECT ?p (COUNT(*) AS ?n) { GRAPH ?g { ?g sortal:describes ?case . ?case ?p ?o } } GROUP BY ?p",
    "SELECT ?case (sortal:similarity(?case, :p0) AS ?nsim) { ?case a :Part }",
]


def parts(path, numbers, seed=0, missing=0.2):
    """Turtle for parts of three kinds. A part's kind is its number modulo 3."""
    lines = ["@prefix : <http://example.org/> ."]
    for n in numbers:
        rng, kind = random.Random(f"{seed} {n}"), n % 3
        optional = [
            f":fits :p{rng.randrange(n + 1)}",
            f":maker :maker{kind}",
            f":grams {10**kind * rng.uniform(1, 2):.3f}",
            f':note "{" ".join(rng.sample(WORDS[kind].split(), 3))} lot {n}"',
            f":has [ a :Feature{kind} ; :width {rng.randrange(5)} ]",
        ]
        said = [
            f':colour "c{kind}"',
            f":shape :s{kind}",
            *(one for one in optional if rng.random() >= missing),
        ]
        lines.append(f":p{n} a :Part ; {' ; '.join(said)} .")
    path.write_text("\n".join(lines))
    return path


def kind_of(name):
    return int(name.rpartition("/p")[2]) % 3


def cases_of(tmp_path, count):
    return read_cases(parts(tmp_path / "parts.ttl", range(count)), cases_of="Part")


def results(folder, count, seed, missing):
    kb, found = KnowledgeBase(folder / "a.kb"), []
    for numbers in range(count), range(count - 2, count + 2):
        kb.ingest(
            parts(folder / "parts.ttl", [0, *numbers][not numbers[0] :], seed, missing), cases_of="Part"
        )
        found.append(kb.generalize(0.5, n_jobs=2))
        found.append(kb.classify(parts(folder / "new.ttl", range(90, 94), seed, missing)))
        found.append(kb.update("nearest-merge", n_jobs=2) if numbers[0] else kb.cluster(n_jobs=2))
        found += [kb.members(), kb.retrieve("p0"), *(Counter(kb.query(query)) for query in QUERIES)]
    cases = [kb.case(row.case) for row in kb.cases()]
    found.append(similarities(cases, cases[::-1], n_jobs=2).tolist())
    found.append(Sage().fit(cases, [kind_of(case.name) for case in cases]).predict(cases).tolist())
    return [*found, [kb.hierarchy(row.revision) for row in kb.revisions()]]


@settings(max_examples=8)
@given(
    st.integers(4, 30),
    st.integers(0, 99),
    st.sampled_from([0.2, 0.6, 0, 1]),
    st.sets(st.sampled_from(list(DIVIDING))),
)
def test_no_result_depends_on_how_the_work_is_divided(tmp_path_factory, count, seed, missing, usual):
    expected = results(tmp_path_factory.mktemp("whole"), count, seed, missing)
    with pytest.MonkeyPatch.context() as patch:
        for name in DIVIDING.keys() - usual:
            module, _, constant = name.rpartition(".")
            patch.setattr(import_module(f"sortal.{module}"), constant, DIVIDING[name])
        assert results(tmp_path_factory.mktemp("divided"), count, seed, missing) == expected


@pytest.mark.parametrize("count", [CANDIDATES, 6 * CANDIDATES])
def test_retrieval_finds_the_best_whether_or_not_mac_passes_on_every_case(tmp_path, count):
    cases = list(cases_of(tmp_path, count).values())
    grown = CaseLibrary()
    for start in range(0, count, 7):
        grown.add(cases[start : start + 7])
        grown.retrieve(cases[0])
    for shelved in CaseLibrary(cases), grown:
        for probe in cases[:10]:
            others = [case for case in cases if case is not probe]
            best = similarities([probe] * len(others), others).max()
            assert shelved.retrieve(probe.name, top=1)[0].nsim == pytest.approx(best, rel=0.02)


@pytest.mark.parametrize(("least_kept", "arrivals"), [(5000, 3), (0, 3), (0, 30)])
def test_a_stored_library_has_new_cases_whether_or_not_its_index_is_kept(
    kb, tmp_path, monkeypatch, least_kept, arrivals
):
    monkeypatch.setattr(library, "LEAST_KEPT", least_kept)
    kb.ingest(parts(tmp_path / "old.ttl", range(90)), cases_of="Part")
    kb.retrieve("p0")
    kb.ingest(parts(tmp_path / "new.ttl", range(90, 90 + arrivals)))
    everything = kb.retrieve("p0", top=200)
    alike = {row.case for row in kb.cases()[1:] if kb.match("p0", row.case).nsim > 0}
    assert {found.name for found in everything} == alike > {"http://example.org/p90"}
    assert kb.retrieve("p0", top=1) == everything[:1]


@pytest.mark.parametrize("count", [CANDIDATES_TO_CLASSIFY - 2, 3 * DEPTH + 300])
def test_sage_classifies_with_few_items_and_with_more_than_a_feature_calls(tmp_path, count):
    cases = list(cases_of(tmp_path, count + 30).values())
    kinds = [kind_of(case.name) for case in cases]
    sage = Sage(threshold=1).fit(cases[30:], kinds[30:])
    assert sage.score(cases[:30], kinds[:30]) >= 0.9
    # The same examples again: each must find its copy, however many came between.
    sage.partial_fit(cases[30:40], kinds[30:40])
    assert not {case.name for case in cases[30:40]} & {
        n for names in sage.unassimilated_.values() for n in names
    }


@pytest.mark.parametrize("rare", [MOST_PAIRED - 4, TAIL_NODES + 8, TAIL_GROUND + 100])
def test_what_every_member_has_outlasts_any_number_of_rare_statements(kb, tmp_path, rare):
    path = parts(tmp_path / "parts.ttl", range(0, 60, 3), missing=0)
    # Each rare value belongs to two cases, so that it is a constant, and some are in parts.
    extra = [f":p{3 * ((n + step) % 20)} :tag :t{n} ." for n in range(rare) for step in (0, 7)]
    extra += [f":p{3 * (n % 20)} :with{n} [ :of [] ] ." for n in range(min(rare, 2 * TAIL_NODES))]
    path.write_text("\n".join([path.read_text(), *extra]))
    kb.ingest(path, cases_of="Part", depth=1)
    largest = max(kb.generalize(0).concepts.values(), key=lambda c: (bool(c.generalization), c.size))
    certain = " ".join(str(fact) for fact, p in largest.generalization.probabilities().items() if p == 1)
    assert largest.size == 20
    assert all(value in certain for value in ("c0", "example.org/s0", "example.org/maker0"))


@pytest.mark.parametrize("source", ["rows", "graph", "unnamed instances"])
def test_definitions_are_measured_alike_in_parts_and_on_disk(kb, tmp_path, monkeypatch, source):
    if source == "rows":
        kb.ingest([{"id": f"r{n}", "colour": f"c{n % 3}", "kg": 10 ** (n % 3) + n % 7} for n in range(60)])
    else:
        path = parts(tmp_path / "parts.ttl", range(60))
        if source == "unnamed instances":
            path.write_text(path.read_text().replace("\n:p", "\n_:p").replace(" :p", " _:p"))
        kb.ingest(path, cases_of="Part")
    kb.cluster()
    expected = kb.definitions()
    assert len(expected) > 3
    assert all(row.precision > 0.5 < row.recall for row in expected)
    for name, value in {"CASES_IN_A_PART": 25, "BATCH": 1000, "MOST_IN_MEMORY": 1}.items():
        monkeypatch.setattr(f"sortal.kb.ontology.answers.{name}", value)
    monkeypatch.setattr("sortal.kb.store.triples._MOST_UNPACKED", 0)
    monkeypatch.setattr("sortal.kb.store.packing.BLOCK", 1000)
    assert kb.definitions() == expected
