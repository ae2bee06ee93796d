import json

import pytest

from sortal import read_cases
from sortal.errors import InputError, LimitError

POND = {"name": "pond", "facts": [["wet", "water"], ["above", ["level", "water"], 3]]}


def lines(*facts):
    return "".join(json.dumps({"name": f"c{n}", "facts": some}) + "\n" for n, some in enumerate(facts, 1))


@pytest.mark.parametrize(
    "text",
    [json.dumps(POND), json.dumps([POND], indent=2), f" \r\n{json.dumps(POND | {'note': 1})}\r\n\r\n"],
)
def test_layout_does_not_matter(write, text):
    facts = read_cases(write("a.jsonl", text))["pond"].facts
    assert facts == (("wet", "water"), ("above", ("level", "water"), "3"))


def test_the_vocabulary_beside_the_file_is_enforced_with_file_line_and_predicate(write):
    write("vocabulary.json", '{"on": {"kind": "relation", "arity": 2, "parents": ["touches"]}}')
    assert read_cases(write("a.jsonl", lines([])))["c1"].vocabulary["on"].parents == ("touches",)
    with pytest.raises(InputError, match=r"b\.jsonl, line 2: predicate 'on' has arity 2"):
        read_cases(write("b.jsonl", lines([["on", "a", "b"]], [["not", ["on", "a"]]])))


def test_an_earlier_vocabulary_is_enforced_and_left_unchanged(write):
    known = read_cases(write("a.jsonl", lines([["on", "a", "b"]])))["c1"].vocabulary
    with pytest.raises(InputError, match="line 1: predicate 'on' has arity 2"):
        read_cases(write("b.jsonl", lines([["red", "a"], ["on", "a"]])), vocabulary=known)
    assert list(known) == ["on"]
    write("vocabulary.json", '{"on": {"arity": 2, "commutative": true}}')
    with pytest.raises(InputError, match="'on' is given as commutative relation of arity 2, but is already"):
        read_cases(write("b.jsonl", lines([])), vocabulary=known)


@pytest.mark.parametrize("step", [1, -1])
def test_guessed_kinds_do_not_depend_on_the_order_of_facts(write, step):
    facts = [["cause", ["red", "a"], ["more", ["mass", "a"], ["mass", "b"]]], ["red", "a"]]
    vocabulary = read_cases(write("a.jsonl", lines(facts[::step])))["c1"].vocabulary
    kinds = {name: predicate.kind for name, predicate in vocabulary.items()}
    assert kinds == {"mass": "function", "red": "attribute", "cause": "relation", "more": "relation"}


def test_exclude_drops_facts_that_use_a_predicate_at_any_depth(write):
    path = write("a.jsonl", json.dumps(POND))
    assert read_cases(path, exclude="level")["pond"].facts == (("wet", "water"),)
    with pytest.raises(InputError, match="did you mean 'level'"):
        read_cases(path, exclude="levle")


def test_a_predicate_in_two_spellings_draws_a_warning(write, caplog):
    read_cases(write("a.jsonl", lines([["cube", "a"], ["Cube ", "b"]])))
    assert "'cube' and 'Cube '" in caplog.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"name": "b", "facts": [],}', "this is not JSON"),
        ('{"facts": []}', "a case needs a name"),
        ('{"name": "c1", "facts": []}', "the name 'c1' is already taken on line 1"),
        ('{"name": "b", "facts": ["wet"]}', "a fact is a list"),
        ('{"name": "b", "facts": [["wet", null]]}', "an argument of 'wet'"),
        ('{"name": "\\ud83d", "facts": []}', "half of a character"),
    ],
)
def test_a_bad_line_is_named(write, line, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_cases(write("a.jsonl", lines([]) + line))


@pytest.mark.parametrize(
    "fields", ['{"arity": "2"}', '{"arity": -1}', '{"kind": "verb"}', '{"arty": 2}', "2"]
)
def test_a_bad_declaration_is_named(write, fields):
    write("vocabulary.json", f'{{"on": {fields}}}')
    with pytest.raises(InputError, match=r"vocabulary\.json: predicate 'on'"):
        read_cases(write("a.jsonl", lines([])))


@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting_is_refused(write, depth):
    fact = '["not", ' * depth + '"a"' + "]" * depth
    with pytest.raises(LimitError, match="nested more than 100"):
        read_cases(write("a.jsonl", f'{{"name": "a", "facts": [{fact}]}}'))
