import gzip

import pytest

from sortal import BCF
from sortal.errors import InputError
from sortal.reasoners.bcf.nouns import find_terms

ARCTIC = [
    "The polar bear hunts a young seal.",
    "A polar bear ate the seals.",
    "We saw the cubs of a polar bear in Norway.",
    "The old hunter lived in Norway by selling the furs.",
    "By selling a fur, the hunter paid for his old boat.",
]


def test_nouns_and_noun_phrases_are_found_and_no_other_words():
    assert find_terms(ARCTIC) == ["Norway", "fur", "hunter", "polar bear", "seal"]
    assert find_terms(reversed(ARCTIC * 2)) == find_terms(ARCTIC)


@pytest.mark.parametrize(
    ("language", "text", "terms"),
    [
        (
            "de",
            "Der Hund ist im Garten. Sie spielt gern mit den Hunden, und der Garten ist grün",
            ["Garten", "Hund"],
        ),
        ("es", "El perro es del pastor. Los perros y el pastor", ["pastor", "perro"]),
        ("fr", "L'arbre est dans le jardin. Il coupe les arbres du jardin", ["arbre", "jardin"]),
    ],
)
def test_other_languages_have_their_own_articles(language, text, terms):
    assert find_terms(text.split(". "), language) == terms


def test_a_list_is_asked_for_where_no_term_can_be_found():
    with pytest.raises(InputError, match="too little of any noun"):
        find_terms(["It rains."])
    with pytest.raises(InputError, match="only in the languages"):
        find_terms(["Кошки спят"], "ru")


def test_the_estimator_needs_no_concepts():
    bcf = BCF().fit(iter(ARCTIC))
    assert bcf.concepts_.tolist() == find_terms(ARCTIC)
    assert min(bcf.labels_) == 0


def test_a_category_is_named_by_its_own_terms():
    sentences = ["Cats have soft fur.", "A dog has fur.", "The bus has wheels.", "Cars run on wheels."]
    tree = BCF(concepts=["cat", "dog", "bus", "car"]).fit(sentences).hierarchy_
    pets = tree.concepts[tree.members["cat"].concept]
    assert pets.label == "cat, dog"
    assert pets.defining[0].text == "fur"


def test_real_text_gives_the_listed_nouns_and_no_common_verbs_or_adjectives(data):
    with gzip.open(data / "text/sentences.txt.gz", "rt", encoding="utf-8") as file:
        found = set(find_terms(file.readlines()[:10_000]))
    assert len(found.intersection((data / "text/concepts.txt").read_text().split())) > 250
    assert found.isdisjoint(
        ["large", "small", "different", "usually", "include", "make", "known", "become", "used"]
    )
