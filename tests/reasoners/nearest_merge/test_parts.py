"""Learning from more cases than are held at once. The limits are lowered, so that a few hundred pass them."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score as ari

from sortal import Case, KnowledgeBase, read_cases
from sortal.reasoners import parts
from sortal.reasoners.explanation.observing import Observer
from sortal.reasoners.nearest_merge import learn
from sortal.reasoners.nearest_merge.surveying import fit_scheme
from sortal.reasoners.workers import Threads
from tests import test_sizes
from tests.planted import planted
from tests.trees import assert_sound


def lower(patch, sample=120, facts=900):
    patch.setattr(parts, "MOST_HELD", sample)
    patch.setattr(parts, "FACTS_IN_A_PART", facts)


@pytest.fixture
def small(monkeypatch):
    lower(monkeypatch)


def table(sizes, seed=0):
    """Rows of some kinds, as CSV. A row's name starts with its kind."""
    draw = random.Random(seed)
    rows = []
    for kind, size in enumerate(sizes):
        for n in range(size):
            words = (f"v{kind if draw.random() < 0.9 else draw.randrange(3)}" for _ in range(8))
            rows.append(",".join([f"{kind}-{n}", *words, f"{draw.gauss(10 * kind, 1):.1f}"]))
    draw.shuffle(rows)
    return "\n".join(["id,a,b,c,d,e,f,g,h,kg", *rows])


def categories(hierarchy):
    found = hierarchy.categories()
    return {name: found[member.concept] for name, member in hierarchy.members.items()}


def agreement(hierarchy, kind=lambda name: name.partition("-")[0]):
    found = categories(hierarchy)
    return ari(list(map(kind, found)), list(found.values()))


def assert_exact(hierarchy, cases):
    """Every figure is what a count of all the cases gives."""
    describe = hierarchy.scheme().describe
    said = {name: Observer(case.vocabulary).statements_of(describe(case)) for name, case in cases.items()}

    def share(names, statement):
        return sum(statement in said[name] for name in names) / (len(names) or 1)

    for id, concept in hierarchy.concepts.items():
        members = set(hierarchy.extension(id))
        siblings = set(hierarchy.extension(concept.parent or id)) - members
        assert concept.size == concept.generalization.size == len(members)
        for item in (*concept.defining, *concept.distinguishing):
            assert item.probability == pytest.approx(share(members, item.statement), abs=2e-4)
            assert item.elsewhere == pytest.approx(share(siblings, item.statement), abs=2e-4)
            assert (item.probability == 1) == (share(members, item.statement) == 1)
        for definition in concept.definitions:
            fitting = set(cases)
            for operator, statement in definition.conditions:
                having = {name for name in cases if statement in said[name]}
                fitting = {"and": fitting & having, "or": fitting | having, "and not": fitting - having}[
                    operator
                ]
            assert definition.precision == pytest.approx(len(fitting & members) / len(fitting))
            assert definition.recall == pytest.approx(len(fitting & members) / len(members))
        for name, lacks in concept.exceptions:
            assert list(lacks) == [item.text for item in concept.defining if item.statement not in said[name]]


def test_rows_are_placed_and_counted_exactly(small, kb, write):
    kb.ingest(write("rows.csv", table([300, 200, 100])), id="id")
    hierarchy, cases = kb.cluster(n_jobs=1), dict(kb.store.lazy_cases())
    assert_sound(hierarchy)
    assert agreement(hierarchy) > 0.98
    assert_exact(hierarchy, cases)
    describe = hierarchy.scheme().describe
    for id, concept in hierarchy.concepts.items():
        counts = Counter(fact for name in hierarchy.extension(id) for fact in describe(cases[name]).facts)
        for fact, count in concept.generalization.counted():
            assert counts[fact] - 0.01 * concept.size <= count <= counts[fact]
    assert len(kb.members()) == 600


def test_relational_cases_get_the_generalizations_that_all_at_once_would(small, tools, tmp_path, monkeypatch):
    cases, labels = planted(tools, tmp_path, 1700)
    lower(monkeypatch, 1600, 6000)
    streamed, kind = learn(cases), dict(zip((case.name for case in cases), labels, strict=True))
    assert agreement(streamed, kind.get) > 0.95
    assert_exact(streamed, {case.name: case for case in cases})
    monkeypatch.undo()
    held = learn(cases)
    for name in list(kind)[:5]:
        ours, theirs = (h.concepts[categories(h)[name]] for h in (streamed, held))
        assert ours.cohesiveness == pytest.approx(theirs.cohesiveness, abs=0.02)
        likeliest = (sorted(c.generalization.probabilities().values())[-25:] for c in (ours, theirs))
        assert next(likeliest) == pytest.approx(next(likeliest), abs=0.05)


@pytest.mark.parametrize("k", [None, 4])
def test_a_kind_that_the_sample_missed_is_found(monkeypatch, write, k):
    lower(monkeypatch, 200, 5000)
    cases = read_cases(write("rows.csv", table([2000, 2000, 2000, 30])), id="id")
    drawn = set(parts.sample(cases, 200))
    cases = [case for name, case in cases.items() if name[0] != "3" or name not in drawn]
    found = categories(learn(cases, n_clusters=k))
    [rare] = {home for name, home in found.items() if name[0] == "3"}
    assert {name[0] for name, home in found.items() if home == rare} == {"3"}
    assert len(set(found.values())) == 4


@pytest.mark.parametrize("seed", range(3))
def test_the_noisiest_cases_are_no_kind(monkeypatch, write, seed):
    lower(monkeypatch, 200, 5000)
    hierarchy = learn(read_cases(write("rows.csv", table([2000] * 3, seed)), id="id"))
    assert len(hierarchy.concepts) == 4


def test_neither_processes_nor_the_order_of_input_change_the_result(small, tmp_path):
    lines = test_sizes.parts(tmp_path / "parts.ttl", range(400)).read_text().splitlines()
    found = []
    for jobs, order in (1, lines[1:]), (2, lines[:0:-1]):
        (tmp_path / "parts.ttl").write_text("\n".join([lines[0], *order]))
        kb = KnowledgeBase(tmp_path / f"{jobs}.kb")
        kb.ingest(tmp_path / "parts.ttl", cases_of="Part")
        found.append(kb.cluster(n_jobs=jobs))
    assert found[0] == found[1]
    assert agreement(found[0], test_sizes.kind_of) > 0.95
    assert_exact(found[0], dict(kb.store.lazy_cases()))


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(20, 120), st.sampled_from([0, 0.2, 0.6]), st.integers(1, 200))
def test_the_surveys_of_parts_add_up_to_that_of_the_whole(tmp_path_factory, seed, count, missing, facts):
    path = test_sizes.parts(tmp_path_factory.mktemp("survey") / "parts.ttl", range(count), seed, missing)
    path.write_text(path.read_text() + '\n:maker0 :founded 1900 ; :motto "a" . :maker1 :founded 1950 .')
    cases = read_cases(path, cases_of="Part")
    whole = fit_scheme(cases, list(cases), Threads(1))
    with pytest.MonkeyPatch.context() as patch:
        lower(patch, 5, facts)
        assert fit_scheme(cases, parts.sample(cases, count), Threads(1)) == whole


def test_a_few_rows_among_many_stories_keep_their_numbers(small, write):
    rows = read_cases(write("rows.csv", "id,kg\nlight,1\nheavy,90"), id="id")
    stories = [Case.of(f"s{n}", [["on", "a", "b"], [f"is{n % 2}", "a"]]) for n in range(2000)]
    assert "kg" in learn([*stories, *rows.values()]).scheme().cuts


def test_examples_stay_with_their_labels_though_not_all_are_sampled(small, write, monkeypatch):
    monkeypatch.setattr("sortal.reasoners.nearest_merge.sampling.MOST_FITTED", 10)
    cases = read_cases(write("rows.csv", table([200, 200, 200])), id="id")
    examples = {f"{kind}-{n}": label for kind, label in enumerate("xyy") for n in range(50)} | {"1-199": "x"}
    hierarchy = learn(cases, examples=examples)
    labels = {name: hierarchy.concepts[home].label for name, home in categories(hierarchy).items()}
    assert examples.items() <= labels.items()
    assert agreement(hierarchy, lambda name: name[0] == "0") > 0.95


@pytest.mark.parametrize("smallest", [50, 90, 95, 100, 110, 250])
def test_the_smallest_size_is_that_among_all_the_cases(small, write, smallest):
    hierarchy = learn(read_cases(write("rows.csv", table([400, 400, 99])), id="id"), min_size=smallest)
    sizes = [concept.size for concept in hierarchy.concepts.values() if concept.natural]
    assert min(concept.size for concept in hierarchy.concepts.values()) >= smallest
    assert len(sizes) == 3 if smallest == 50 else len(sizes) >= 2


def test_corrections_and_updates_of_a_large_hierarchy_are_exact(small, kb, write):
    header, *rows = table([400, 300, 300]).splitlines()
    kb.ingest(write("rows.csv", "\n".join([header, *rows[:980]])), id="id")
    home, (first, *_) = categories(kb.cluster(n_jobs=1)), rows[0].split(",")
    target = next(id for id in home.values() if id != home[first])
    kb.move(first, kb.hierarchy().concepts[target].label)
    assert_exact(kb.hierarchy(), dict(kb.store.lazy_cases()))
    kb.ingest(write("more.csv", "\n".join([header, *rows[980:]])), id="id")
    hierarchy = kb.update(n_jobs=1)
    assert_exact(hierarchy, dict(kb.store.lazy_cases()))
    assert categories(hierarchy)[first] == target and agreement(hierarchy) > 0.97
    kb.split(hierarchy.concepts[target].label)
    assert_sound(kb.hierarchy())


def test_what_one_case_in_all_lacks_is_no_restriction(small, kb, write):
    def described(n):
        return f":t{n} a :T ; :a :a{n % 2} ; :b :b{n % 2} ; :c :c{n % 2} ; :d :d{n % 2 ^ (n == odd)} ."

    names = [f"http://example.org/t{n}" for n in range(2000)]
    odd = names.index(parts.sample(names, len(names))[-1])
    kb.ingest(
        write("t.ttl", "\n".join(["@prefix : <http://example.org/> .", *map(described, range(2000))])),
        cases_of="T",
    )
    kb.cluster(2, n_jobs=1)
    values = {str(row[0])[-2:] for row in kb.query("SELECT ?v { ?c rdfs:subClassOf [ owl:hasValue ?v ] }")}
    assert f"a{odd % 2}" in values and f"d{odd % 2}" not in values
