import csv
import random
import re

import pytest
from selenium.webdriver import Keys

from sortal import KnowledgeBase
from sortal.explorer import views

MARKUP = "</script><img src=x onerror=alert(1)> $data & #50%"


@pytest.fixture(params=["served", "exported"])
def address(request, server, stories, tmp_path):
    return server.address if request.param == "served" else stories.export(tmp_path / "tree.html").as_uri()


def test_from_the_tree_to_a_concept_to_a_case(page, address, stories):
    story = stories.explain("coffee-cools")
    concept = stories.explain(story.category)
    page.open(address)
    assert page.texts(".row.natural .label") == [row.label for row in stories.tree() if row.natural]
    page.driver.find_element("css selector", f".row[title='{concept.label}']").click()
    page.shows(concept.label)
    own = [item.text for item in concept.defining if item.probability >= item.elsewhere + 0.1]
    assert [row[0] for row in page.rows("Defining")] == own
    assert page.driver.title.startswith(concept.label)
    assert {row[0] for row in page.rows("Members")} == {
        m.case for m in stories.members(concept=concept.label)
    }
    page.click("coffee-cools")
    page.shows("coffee-cools")
    assert any("(flows heat coffee air)" in row[0] and row[-1] == "100%" for row in page.rows("Aligned with"))
    assert ["(steamy coffee)"] in page.rows("Only in this case")
    assert page.rows("Runner-up")[0][0] == story.runner_up.label
    page.driver.back()
    page.shows(concept.label)
    loaded = page.driver.execute_script("return performance.getEntriesByType('resource').map((e) => e.name)")
    assert all(name.startswith(address) for name in loaded)
    assert page.driver.find_element("id", "to-query").is_displayed() == address.startswith("http")


def test_the_keyboard_is_enough(page, address, stories):
    page.open(address)
    top, first = (row.label for row in stories.tree()[:2])
    page.type("/", Keys.DOWN, Keys.DOWN, Keys.ENTER)
    page.shows(first)
    page.type(Keys.HOME, Keys.LEFT)
    assert page.texts(".row .label") == [top]
    page.type(Keys.RIGHT, "/", "COOLS cóffee")
    assert page.texts(".row.member .label") == ["coffee-cools"]
    assert page.texts("#status") == ["Found 0 concepts and 1 case"]
    page.type(Keys.ENTER)
    page.shows("coffee-cools")
    page.type("/", "no such thing")
    assert page.texts(".row") == []


def run_examples(page, address):
    page.open(address, query="")
    for title in page.texts("[aria-label=Examples] button"):
        page.click(title)
        page.wait(lambda: page.texts(".results")[0][:7] != "Running")
        assert page.texts(".results tbody tr"), (title, page.texts(".results"))


def test_the_query_box(page, server):
    run_examples(page, server.address)
    box = page.driver.find_element("tag name", "textarea")
    for query, expected in [
        ("SELECT {", "not valid SPARQL"),
        ("ASK { ?c a sortal:Case }", "true"),
        ("CONSTRUCT WHERE { ?c sortal:natural true }", "vocabulary#natural"),
        ("SELECT ?c { ?c rdfs:label 'pan-fire' }", "kb:case/pan-fire"),
    ]:
        box.clear()
        box.send_keys(query, Keys.CONTROL, Keys.ENTER)
        page.wait(lambda expected=expected: expected in page.texts(".results")[0])
    page.click("kb:case/pan-fire")
    page.shows("pan-fire")


def test_a_table_with_markup_and_many_rows(page, serving, tmp_path, monkeypatch):
    rows = [(f"row {n}", *["ab"[n % 2]] * 4) for n in range(300)]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "<b>p", "q", "r", "s"), (MARKUP, *"aaab"), *rows])
    monkeypatch.setattr(views, "MOST_EXPLAINED", 20)
    with KnowledgeBase(tmp_path / "t.kb") as kb:
        kb.ingest(tmp_path / "t.csv", id="id")
        kb.generalize()
        kb.cluster(k=2)
        kb.rename(kb.explain("row 0").category, "<i>even</i>")
        exported = kb.export(tmp_path / "t.html").as_uri()
    with serving(kb.store.path) as server:
        for address in (exported, server.address):
            page.open(address, case=MARKUP)
            assert page.texts("h1") == [MARKUP]
            assert [row[0] for row in page.rows("Usual in the concept")] == ["s a"]
            page.click("<i>even</i>")
            page.shows("<i>even</i>")
            assert page.rows("Exceptions")[0][0] == MARKUP
            assert len(page.rows("Members")) == 50
            page.click("Show more")
            assert len(page.rows("Members")) == 100
            page.type("/", "row")
            assert page.texts("#status") == ["Found 0 concepts and 300 cases"]
            assert len(page.texts(".row")) < 50
            assert page.texts("body img, body b, body i") == []
        page.driver.find_element("css selector", "option[value=sage]").click()
        page.wait(lambda: "sage, revision 1" in page.driver.title)
    page.open(exported, case="row 299")
    assert "only some members" in page.texts("main")[0]


def test_feature_types(page, serving, tmp_path):
    kinds = {
        ("cat", "dog", "fox", "wolf"): ["fur", "tail", "paws", "hunts", "growls", "den"],
        ("car", "bus", "van", "truck"): ["wheels", "engine", "road", "fuel", "brakes", "driver"],
    }
    chance = random.Random(0)
    lines = [
        f"The {term} {' '.join(chance.sample(words, 4))}.\n"
        for terms, words in kinds.items()
        for term in terms * 40
    ]
    (tmp_path / "text.txt").write_text("".join(lines))
    with KnowledgeBase(tmp_path / "t.kb") as kb:
        kb.ingest(tmp_path / "text.txt", concepts=[term for terms in kinds for term in terms])
        kb.categorize(k=2, feature_types=2)
        tie, category = kb.explain("wolf").feature_types[0], kb.explain(kb.explain("wolf").category)
        exported = kb.export(tmp_path / "t.html").as_uri()
    with serving(kb.store.path) as server:
        for address in (exported, server.address):
            page.open(address, case="wolf")
            page.click(tie.label)
            page.shows(tie.label)
            assert tuple(row[0] for row in page.rows("Words")) == tie.words
            assert category.label in [row[0] for row in page.rows("Concepts tied")]
            page.click("Feature types")
            page.shows("Feature types")
        run_examples(page, server.address)


def test_before_any_hierarchy(page, serving, tmp_path):
    (tmp_path / "t.csv").write_text("id,colour\na,red\nb,blue\n")
    with KnowledgeBase(tmp_path / "t.kb") as kb:
        kb.ingest(tmp_path / "t.csv", id="id")
    with serving(kb.store.path) as server:
        page.open(server.address)
        assert page.texts("h1") == ["No hierarchy yet"]
        page.click("Query")
        page.shows("Query")
        page.click("Predicates")
        page.wait(lambda: "predicate:colour" in page.texts(".results")[0])


def test_a_case_is_drawn_in_its_concepts_roles(page, address):
    page.open(address, case="coffee-cools")
    drawn = page.driver.execute_script(
        "return [...document.querySelectorAll('svg text')].map((e) => e.textContent)"
    )
    assert {"cause", "flows", "coffee", "air"} <= set(drawn)
    assert not re.search(r"\be\d+\b", " ".join([*drawn, *page.texts("main")]))


def test_numbers_have_values_and_siblings_are_side_by_side(page, serving, tmp_path):
    rows = [
        f"r{n},{n % 2 * 100 + n // 2 + 0.5},{'ab'[n % 2]},{'cd'[n % 2]},20{n % 2}1-03-04" for n in range(18)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["id,mass,p,q,made", *rows]))
    with KnowledgeBase(tmp_path / "t.kb") as kb:
        kb.ingest(tmp_path / "t.csv", id="id")
        kb.cluster(k=2)
        kb.rename(kb.explain("r1").category, "heavy")
        exported = kb.export(tmp_path / "t.html").as_uri()
    with serving(kb.store.path) as server:
        for address in (exported, server.address):
            page.open(address)
            profile = {row[0]: sorted(row[1:]) for row in page.rows("Side by side")}
            assert profile["median mass"] == ["104.5", "4.5"] and ["0%", "100%"] in profile.values()
            blocks = [e.size["width"] for e in page.driver.find_elements("css selector", ".icicle a")]
            heavy = page.driver.find_element("css selector", ".icicle a[title='heavy: 9']")
            assert heavy.size["width"] == pytest.approx(blocks[0] / 2, abs=1)
            heavy.click()
            page.shows("heavy")
            numbers = {row[0]: row[1:3] for row in page.rows("Numbers")}
            assert numbers == {"mass": ["104.5", "102.5 to 106.5"], "made": ["2011-03-04"] * 2}
            page.open(address, case="r3")
            assert ["mass", "101.5", "102.5 to 106.5", ""] in page.rows("Numbers")
