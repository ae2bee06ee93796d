"""Data whose right grouping is beyond doubt, including data that has none."""

import json
import logging
import random
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score as ari

import sortal
from sortal import Case, NearestMerge, Vocabulary
from sortal.kb.readers import read_labels
from sortal.reasoners.nearest_merge import evidence, growing, guiding, learn, rounds, sketches, views
from tests.trees import assert_sound

WORDS = ["".join(letters) for letters in product("bdgklmprst", "aeiou", "bdgklmnrs", "aeiou")]


def turtle(write, descriptions):
    lines = (f":c{n} a :Thing ; {said} ." for n, said in enumerate(descriptions))
    return write("things.ttl", "@prefix : <http://example.org/> .\n" + "\n".join(lines))


def graph(write, descriptions):
    cases = sortal.read_cases(turtle(write, descriptions), cases_of="Thing")
    return [cases[f"http://example.org/c{n}"] for n in range(len(cases))]


def assert_finds(cases, kinds, least=0.9):
    model = NearestMerge().fit(cases)
    assert ari(kinds, model.labels_) >= least
    return model


def said_of_categories(model):
    return " | ".join(item.text for c in model.categories_ for item in (*c.defining, *c.distinguishing))


def test_the_shared_shapes(tools, tmp_path):
    subprocess.run([sys.executable, tools / "shapes.py", tmp_path, "--seed", "7"], check=True)
    entries = json.loads((tmp_path / "suite.json").read_text())
    for entry in entries:
        option, value = entry["ingest"]
        cases = sortal.read_cases(tmp_path / entry["file"], **{option[2:].replace("-", "_"): value})
        labels = read_labels(tmp_path / entry["name"] / "labels.csv")
        model = assert_finds(cases, [labels[name] for name in cases])
        below = [id for id, category in model.hierarchy_.categories().items() if category not in (None, id)]
        assert not below or entry is entries[-1], entry["name"]


@pytest.mark.parametrize("seed", range(3))
def test_a_table_with_its_columns_shuffled_apart_has_one_concept(seed):
    wines, kinds = load_wine(return_X_y=True)
    assert_finds(wines, kinds, 0.8)
    assert (
        len(NearestMerge().fit(np.random.default_rng(seed).permuted(wines, axis=0)).hierarchy_.concepts) == 1
    )


@pytest.mark.parametrize(("rows", "columns", "kinds"), [(100, 5, 5), (1200, 8, 6), (2000, 10, 20)])
def test_round_groups_have_nothing_inside(rows, columns, kinds):
    model = assert_finds(*make_blobs(rows, columns, centers=kinds, random_state=6), 0.99)
    assert all(not model.hierarchy_.children()[category.id] for category in model.categories_)


@pytest.mark.parametrize("k", [None, 3])
def test_small_groups_stay_beside_a_huge_one(k):
    kinds = np.repeat([0, 1, 2], [6000, 12, 5])
    points = np.random.default_rng(0).normal(15 * kinds[:, None], 1, (len(kinds), 4))
    assert ari(kinds, NearestMerge(k).fit_predict(points)) == 1


@pytest.mark.parametrize(
    "describe",
    [
        lambda draw: ":knows " + ", ".join(f":c{draw.randrange(500)}" for _ in range(4)),
        lambda draw: " ; ".join(
            [":x 1", *(f":p{p} :v{draw.randrange(5)}" for p in range(8) if draw.random() < 0.5)]
        ),
        lambda draw: (
            f':note "{" ".join(WORDS[int(2000 ** draw.random())] for _ in range(draw.randint(5, 40)))}"'
        ),
        lambda draw: (
            ":line " + ", ".join(f"[ :item :i{draw.randrange(20)} ]" for _ in range(draw.randint(3, 8)))
        ),
    ],
    ids=["links", "properties", "words", "parts"],
)
def test_a_random_graph_has_one_concept(write, describe):
    draw = random.Random(0)
    assert len(learn(graph(write, [describe(draw) for _ in range(500)])).concepts) == 1


@pytest.mark.parametrize("count", [60, 400])
def test_random_stories_have_one_concept_and_rewired_ones_two(count):
    draw, vocabulary = random.Random(0), Vocabulary()

    def facts():
        return [[f"r{n}", *draw.sample("abcdef", 2)] for n in range(10)]

    assert len(learn([Case.of(str(n), facts(), vocabulary) for n in range(count)]).concepts) == 1
    plots = facts(), facts()
    told = (
        [f if draw.random() < 0.9 else g for f, g in zip(plots[n % 2], facts(), strict=True)]
        for n in range(count)
    )
    assert_finds([Case.of(str(n), story, vocabulary) for n, story in enumerate(told)], np.arange(count) % 2)


def test_kinds_come_before_values_and_values_divide_a_kind(write):
    draw, kinds = random.Random(0), np.repeat([0, 1, 2], [500, 150, 8])
    own = ":mayor :m{} ; :people {}", ":source :s{} ; :length {}", ":summit :t{} ; :height {}"
    regions = [draw.randrange(2) for _ in kinds]
    places = [f":in :land{r} ; :speaks :tongue{r} ; :east {draw.gauss(100 * r, 5):.1f}" for r in regions]
    cases = graph(
        write, [f"{own[k].format(n, draw.randrange(99))} ; {places[n]}" for n, k in enumerate(kinds)]
    )
    model = assert_finds(cases, kinds, 1)
    homes = [model.hierarchy_.members[case.name].concept for case in cases[:500]]
    assert ari(regions[:500], homes) == 1
    assert ari(kinds, NearestMerge(3).fit_predict(cases)) == 1


def test_words_tell_kinds_and_are_shown(write):
    draw = random.Random(0)
    texts = ([*draw.sample(WORDS[n % 3 * 8 :][:8], 5), *draw.sample(WORDS[100:400], 10)] for n in range(300))
    model = assert_finds(graph(write, [f':title "{" ".join(text)}"' for text in texts]), np.arange(300) % 3)
    assert "title has “" in said_of_categories(model)


def test_communities_are_found_and_shown(write):
    draw = random.Random(0)
    known = ((draw.randrange(200) * 3 + n % 3 for _ in range(4)) for n in range(600))
    cases = graph(write, [":knows " + ", ".join(f":c{other}" for other in some) for some in known])
    assert "is linked closely to" in said_of_categories(assert_finds(cases, np.arange(600) % 3))


def test_a_path_through_another_case_tells_grandparents_from_parents(write):
    cases = graph(write, [f":child :c{n + 1}" if n % 5 < 4 else ":toy :ball" for n in range(100)])
    model = NearestMerge(5).fit(cases)
    assert ari(np.arange(100) % 5, model.labels_) == 1
    assert "child with child" in said_of_categories(model)


def test_like_parts_are_told_apart_by_how_their_values_pair(write):
    pairings = ("red", "blue", "green"), ("blue", "green", "red")
    parts = (zip(pairings[n % 2], ("ball", "cube", "cone"), strict=True) for n in range(60))
    cases = graph(
        write, [":has " + ", ".join(f"[ :colour :{c} ; :shape :{s} ]" for c, s in some) for some in parts]
    )
    assert_finds(cases, np.arange(60) % 2, 1)


def test_cluster_says_what_the_data_supports(kb, caplog):
    caplog.set_level(logging.INFO, "sortal")
    kb.ingest(np.random.default_rng(0).normal(size=(200, 4)))
    assert len(kb.cluster().concepts) == 1
    assert "no groups" in caplog.text
    assert sum(concept.natural for concept in kb.cluster(3).concepts.values()) == 3
    assert "does not support 3 categories" in caplog.text
    kb.ingest(make_blobs(200, 6, centers=4, random_state=0)[0], collection="blobs")
    kb.cluster(2, collection="blobs", name="blobs")
    assert "also supports --k" in caplog.text and "4" in caplog.text.split("also supports")[-1].split(".")[0]


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(2, 40), st.sampled_from([None, 3]), st.booleans())
def test_every_path_for_large_inputs_finds_the_same_kinds(tmp_path_factory, seed, limit, k, with_examples):
    """The sizes at which the method takes another path are lowered, on cases with a bit of everything."""
    draw, path = random.Random(seed), tmp_path_factory.mktemp("sizes") / "things.ttl"

    def describe(kind):
        said = [f":own{kind}{p} :v{draw.randrange(9)}" for p in range(4) if draw.random() < 0.9]
        said += [f":weight {draw.gauss(10 * kind, 1):.2f}"] * (draw.random() < 0.8)
        said += [f":cites :c{draw.randrange(30) * 3 + kind}"] * (draw.random() < 0.7)
        said += [f":has [ :colour :k{draw.randrange(3)} ]"] * 2
        return " ; ".join([*said, f':note "{" ".join(draw.sample(WORDS[:90], 6))}"'])

    cases = graph(lambda _, text: path.write_text(text) and path, [describe(n % 3) for n in range(90)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rounds, "MOST_COMPARED", limit)
        patch.setattr(sketches, "MOST_EXACT", limit)
        patch.setattr(sketches, "WIDTH", 8)
        patch.setattr(views, "MOST_ALIGNED", limit)
        patch.setattr(views, "_MOST_SCORES", limit)
        patch.setattr(guiding, "MOST_FITTED", limit)
        patch.setattr(evidence, "MOST_ODDS", 200 + 10 * limit)
        patch.setattr(growing, "SAMPLE", limit)
        patch.setattr(guiding, "_ROWS_AT_ONCE", limit)
        examples = {n: "abc"[n % 3] for n in range(9)} if with_examples and not k else None
        model = NearestMerge(k).fit(cases, examples=examples)
        assert (model.predict(cases) == model.labels_).mean() > 0.9
    assert_sound(model.hierarchy_)
    assert ari(np.arange(90) % 3, model.labels_) > 0.9
