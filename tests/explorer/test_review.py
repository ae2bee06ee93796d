import json
import shutil
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
import rdflib
from selenium.webdriver import ActionChains, Keys

from sortal import KnowledgeBase
from tests.api.test_review import ANIMALS, BIRD, MAMMAL, category, table

PLANTS = {f"plant{n}": "no,no,no,no,no,no,no,light" for n in (126, 12, 1)}
# Each lacks another of the birds' statements, or has a mammal's.
ODD = {f"penguin{n}": "no,yes,no,no,yes,yes,no,worms" for n in range(7)}
MORE = {
    **{f"tit{n}": f"{BIRD},seeds" for n in range(30)},
    **{f"deer{n}": f"{MAMMAL},grass" for n in range(3)},
}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zoo")
    with KnowledgeBase(folder / "learned.kb") as kb:
        kb.ingest(table(folder / "zoo.csv", ANIMALS | PLANTS | ODD | MORE), id="id")
        kb.cluster(k=4)
        kb.move(list(ODD), category(kb, "hen"))
        kb.move(list(PLANTS), category(kb, "plant1"))
        for name, label in {"hen": "Bird", "cat": "Mammal", "cod": "Fish"}.items():
            kb.rename(category(kb, name), label)
    return folder / "learned.kb"


@pytest.fixture(scope="module")
def running(learned, serving):
    with serving(shutil.copy(learned, learned.with_name("zoo.kb"))) as server:
        yield server


@pytest.fixture
def kb(learned, running):
    """A fresh copy for each test, under the one server."""
    with KnowledgeBase(shutil.copy(learned, learned.with_name("zoo.kb"))) as kb:
        yield kb


def id_of(kb, label):
    return kb.explain(label).concept.rsplit("-", 1)[1]


def done(page, text):
    page.wait(lambda: text in page.texts("#notices")[0] and page.texts("body[aria-busy=false]"))


def test_rename_in_place_then_reload_and_undo(page, running, kb):
    page.open(running.review, concept=id_of(kb, "Bird"))
    assert "token" not in page.driver.current_url
    page.click("Rename")
    page.type("Fish", Keys.ENTER)
    done(page, "has to be unique")
    page.type(Keys.BACKSPACE * 4, "<b>Aves", Keys.ENTER)
    page.shows("<b>Aves")
    assert kb.explain(category(kb, "hen")).label == "<b>Aves"
    page.driver.refresh()
    page.shows("<b>Aves")
    page.click("Review")
    page.shows("Review")
    assert page.rows("Decisions")[0][:2] == ["6. rename 'Bird' to '<b>Aves'", "stands"]
    page.click("Undo")
    done(page, "Undone")
    assert "Bird" in page.texts(".row .label")


def test_move_by_keyboard_and_accept_the_offered_cases(page, running, kb):
    page.open(running.review)
    page.type("/", "cow")
    page.wait(lambda: page.texts(".row.member"))
    page.type(Keys.DOWN, "m", "fish", Keys.ENTER)
    done(page, "may belong there too")
    assert category(kb, "cow") == category(kb, "cod")
    offered = kb.offers()
    assert offered and set(offered) <= {"goat", "deer0", "deer1", "deer2"}
    page.click("See them")
    page.type(Keys.SPACE, Keys.ENTER)
    page.wait(lambda: len(kb.decisions()) == 7)
    assert [category(kb, name) == category(kb, "cod") for name in offered] == [
        False,
        *[True] * len(offered[1:]),
    ]


def test_drag_a_member_and_a_concept(page, running, kb):
    def drag(source, label):
        target = page.driver.find_element("css selector", f".row[title='{label}']")
        steps = ActionChains(page.driver).click_and_hold(source).move_by_offset(8, 0).move_to_element(target)
        steps.move_by_offset(2, 0).release().perform()

    page.open(running.review, concept=id_of(kb, "Fish"))
    page.rows("Members")
    drag(page.driver.find_element("link text", "eel"), "Mammal")
    done(page, "'eel'")
    drag(page.driver.find_element("css selector", ".row[title='Fish']"), "Bird")
    done(page, "'Fish' under 'Bird'")
    assert category(kb, "eel") == category(kb, "cat")
    assert kb.tree(concept="Fish")[0].parent == kb.explain("Bird").concept


def test_merge_and_split(page, running, kb):
    fish = id_of(kb, "Fish")
    page.open(running.review, concept=fish)
    page.click("Merge")
    page.type("mammal", Keys.ENTER)
    done(page, "merge 'Fish' into 'Mammal'")
    assert category(kb, "cod") == category(kb, "cat")
    page.click("Split")
    page.type(Keys.ENTER)
    done(page, "split")
    assert category(kb, "cod") != category(kb, "cat")
    page.open(running.address, concept=category(kb, "cod").rsplit("-", 1)[1])
    page.rows("Members")
    page.driver.find_element("css selector", "[aria-label='Tick eel']").click()
    page.click("Split the ticked")
    done(page, "split")
    assert category(kb, "eel") != category(kb, "cod")
    page.open(running.address, concept=fish)
    assert "retired" in page.texts("main")[0] and page.texts("main a")


def test_go_through_the_doubts_and_download(page, running, kb):
    page.open(running.review, review="")
    first = kb.doubts()[0]
    assert page.rows("Doubts")[0][0] == first.case
    page.click("Keep")
    done(page, "stays in")
    assert page.rows("Doubts")[0][0] != first.case and category(kb, first.case) == first.category
    second = kb.doubts()[0]
    page.click("Move")
    done(page, repr(second.case))
    assert category(kb, second.case) == second.alternative
    with urlopen(
        page.driver.find_element("link text", "Download the ontology").get_attribute("href")
    ) as reply:
        graph = rdflib.Graph().parse(data=reply.read(), format="xml")
    member = rdflib.URIRef(f"urn:sortal:kb#case/{second.case}")
    assert (member, rdflib.RDF.type, rdflib.URIRef(second.alternative)) in graph


def test_a_second_tab_overwrites_nothing(page, running, kb):
    page.open(running.review, concept=id_of(kb, "Bird"))
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    page.open(running.address, concept=id_of(kb, "Bird"))
    page.click("Rename")
    page.type("Aves", Keys.ENTER)
    page.shows("Aves")
    page.driver.close()
    page.driver.switch_to.window(first)
    page.click("Rename")
    page.type("Fowl", Keys.ENTER)
    done(page, "This page is behind")
    page.click("Load the latest")
    page.shows("Aves")
    assert len(kb.decisions()) == 6


def test_without_the_token_nothing_is_written(page, running, kb):
    page.open(running.address + "?token=wrong", concept=id_of(kb, "Bird"))
    assert page.texts("main .actions button") == page.texts("[draggable]") == []
    good = {"Authorization": "Bearer " + running.review.split("=")[1]}
    rename = {"revision": len(kb.revisions()), "action": "rename", "operands": ["Bird", "Aves"]}
    for headers, body, status in [
        ({}, rename, 403),
        ({"Authorization": "Bearer wrong"}, rename, 403),
        (good | {"Origin": "http://example.org"}, rename, 403),
        (good, rename | {"revision": None}, 400),
        (good, rename | {"revision": 1}, 409),
        (good, rename | {"action": "remove"}, 400),
        (good, rename | {"action": "move", "operands": [[1], "Bird"]}, 400),
        (good, [], 400),
    ]:
        with pytest.raises(HTTPError) as refusal:
            urlopen(Request(running.address + "api/review", json.dumps(body).encode(), headers))
        assert refusal.value.code == status, body
    assert len(kb.decisions()) == 5


def test_all_exceptions_are_counted_and_listed(page, running, kb):
    page.open(running.address, concept=id_of(kb, "Bird"))
    assert len(page.rows("Exceptions")) == 5
    page.click("Show more")
    found = [row[0] for row in page.rows("Exceptions")]
    assert set(found) >= set(ODD) and any(f"{len(found)} of 42 members" in text for text in page.texts("h2"))


@pytest.mark.parametrize("text", ["plant1", "<urn:sortal:kb#case/plant1>"])
def test_search_opens_the_exact_match(page, running, kb, text):
    page.open(running.address)
    page.type("/", text)
    page.wait(lambda: page.texts(".row.member"))
    page.type(Keys.ENTER)
    page.shows("plant1")


def test_a_bookmark_and_a_query_outlive_a_reload(page, running, kb, tmp_path):
    page.open(running.address, concept=id_of(kb, "Bird"))
    kb.generalize()
    kb.ingest(table(tmp_path / "more.csv", {"yak": ANIMALS["cow"]}))
    page.driver.refresh()
    page.shows("Bird")
    assert "behind the data: 1 case added" in page.texts("#notices")[0]
    page.click("Query")
    page.shows("Query")
    page.driver.find_element("tag name", "textarea").clear()
    page.driver.find_element("tag name", "textarea").send_keys("SELECT (1234567.8912345e0 AS ?x) {}")
    page.driver.refresh()
    page.shows("Query")
    page.driver.find_element("css selector", "button.primary").click()
    page.wait(lambda: page.texts(".results td") == ["1234567.8912345"])
