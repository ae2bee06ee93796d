import pytest

from sortal.errors import InputError
from sortal.reasoners.bcf.corpus import MAX_SENTENCE, read
from sortal.reasoners.bcf.words import Lexicon


def stimuli(corpus):
    terms, starts, words = corpus.stimuli[:3]
    return [
        (corpus.terms[t], [corpus.words[w] for w in words[starts[d] : starts[d + 1]]])
        for d, t in enumerate(terms)
    ]


def test_each_term_of_a_sentence_is_a_stimulus_without_itself():
    corpus = read(
        ["Cats chase mice, and a cat chases 2 dogs.", "Nothing here.", "Owls hunt."], ["cat", "mouse", "owl"]
    )
    assert stimuli(corpus) == [
        ("cat", ["chase", "chase", "dog", "mouse"]),
        ("mouse", ["cat", "cat", "chase", "chase", "dog"]),
        ("owl", ["hunt"]),
    ]


@pytest.mark.parametrize(
    ("term", "sentence", "language", "token"),
    [
        ("knife", "Two KNIVES", "en", "knife"),
        ("leaf", "green leaves", "en", "leaf"),
        ("wife", "their wives", "en", "wife"),
        ("shelf", "the shelves", "en", "shelf"),
        ("mouse", "blind mice", "en", "mouse"),
        ("to swim", "it swam", "en", "to swim"),
        ("saw", "an old saw", "en", "saw"),
        ("socks", "one sock", "en", "socks"),
        ("Guinea Pig", "guinea-pigs squeak", "en", "guinea pig"),
        ("bird of prey", "Birds of prey soar", "en", "bird of prey"),
        ("zorblax", "many zorblaxes", "en", "zorblax"),
        ("C++", "in C++, too", "en", "c++"),
        ("café", "the cafe\u0301", "en", "café"),
        ("Hund", "mit den Hunden", "de", "hund"),
        ("cheval", "les chevaux", "fr", "cheval"),
        ("кошка", "Кошки спят", "ru", "кошка"),
    ],
)
def test_a_term_is_found_in_any_form(term, sentence, language, token):
    assert token in Lexicon([term], language).tokens(sentence)


@pytest.mark.parametrize(
    "pair",
    [
        "wick:wicked",
        "saw:seen",
        "bear:bore",
        "rose:rise",
        "cafe:caves",
        "doe:does",
        "new:news",
        "boon:boa",
        "bat:batted",
    ],
)
def test_an_inflection_of_another_word_is_no_mention(pair):
    term, word = pair.split(":")
    assert term not in Lexicon([term]).tokens(word)


def test_segmented_japanese_is_read():
    corpus = read(["猫 は 庭 で 餌 を 食べる", "バス は 車輪 で 走る"], ["猫", "バス"], "ja")
    assert stimuli(corpus) == [("バス", ["走る", "車輪"]), ("猫", ["庭", "食べる", "餌"])]


def test_the_longest_term_is_taken_and_both_numbers_can_be_terms():
    lexicon = Lexicon(["pig", "guinea pig", "glass", "glasses"])
    assert lexicon.tokens("guinea pigs, pigs, glass, glasses") == ["guinea pig", "pig", "glass", "glasses"]


def test_stop_words_follow_the_language():
    assert read(["Der Hund und das Fell", "Die Katze und die Maus"], ["Hund", "Katze"], "de").words == [
        "fell",
        "hund",
        "katze",
        "maus",
    ]


def test_an_endless_sentence_costs_no_more_than_its_length():
    terms = [f"t{n}x" for n in range(3000)]
    assert len(read([" ".join(terms)], terms).stimuli.words) < MAX_SENTENCE * len(terms)


@pytest.mark.parametrize(
    ("sentences", "language", "message"),
    [
        ([], "en", "no sentence mentions"),
        (["Dogs bark."], "en", "no sentence mentions"),
        (["The cat.", "A cat and a cat."], "en", "no other words"),
        (["Cats purr."], "klingon", "the language 'klingon' is not known"),
        (["猫は庭で餌を食べる。"], "ja", "must be separated by spaces"),
        (["แมวกินปลาในสวนหลังบ้าน"], "en", "must be separated by spaces"),
    ],
)
def test_text_with_nothing_to_learn_from_is_refused(sentences, language, message):
    with pytest.raises(InputError, match=message):
        read(sentences, ["cat"], language)
