"""From a sentence to lemmas, with each mention of a term as one token."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

import simplemma

from sortal.errors import InputError

# Anything but spaces and punctuation, as `\w` cuts words at combining marks. C++ and C# stay whole.
WORD = re.compile(r"[^\x00-/:-@\[-`{-\xbf\u0964\u060c\u2000-\u206f\u3000-\u303f\ufeff]+[+#]*")
# Chinese, Japanese, Thai, Lao, Burmese and Khmer, which are written without spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_MEAN_WORD, _SAMPLE = 10, 1000
MIN_WORD_LENGTH = 3

# Endings of English plurals, with those of their singulars. The dictionary takes some of these for verbs.
_IRREGULAR = (
    ("(?:(?<=wi)|(?<=kni)|(?<=^li))ves$", "fe"),
    ("(lea|loa|thie|shea|hoo|cal|hal|^el|sh?el|wol|scar|whar|dwar)ves$", r"\1f"),
    ("^people$", "person"),
    ("^(geese|teeth|feet)$", lambda word: word[0].replace("ee", "oo")),
)
_NO_PLURALS = {"does", "has", "was", "his", "its", "hers", "ours", "yours", "theirs"}
_REGULAR = (r"(?<=\w\w)s$", ""), ("(s|x|z|ch|sh|o)es$", r"\1"), ("ies$", "y")
_FOREIGN = (
    *(
        ("men$", "man"),
        ("ice$", "ouse"),
        ("(?<=child)ren$|(?<=ox)en$", ""),
        ("i$", "us"),
        ("a$", "um"),
        ("a$", "on"),
    ),
    *(("ae$", "a"), ("es$", "is"), ("ices$", "ex"), ("ices$", "ix"), ("x$", ""), ("(.)\\1es$", r"\1")),
)


def split(text: str) -> list[str]:
    """The words of a text, in lower case.

    >>> split("The B-52's wings")
    ['the', 'b', '52', 's', 'wings']
    """
    return WORD.findall(unicodedata.normalize("NFKC", text).lower())


def key(term: str) -> str:
    """A term as a token. Terms that differ only in case or punctuation share their evidence."""
    return " ".join(split(term))


def check_language(language: str) -> None:
    from stopwordsiso import has_lang

    if not _has_lemmas(language) and not has_lang(language):
        raise InputError(f"the language {language!r} is not known; give a code such as en or de")


@cache
def _has_lemmas(language: str) -> bool:
    try:
        simplemma.lemmatize("a", language)
    except ValueError:
        return False
    return True


def spaced(sentences: Iterable[str], place: object = "the text") -> Iterator[str]:
    """The sentences, unless the first of them show that words cannot be told apart."""
    sentences = iter(sentences)
    first = list(islice(sentences, _SAMPLE))
    letters = sum(len(_UNSPACED.findall(sentence)) for sentence in first)
    spaces = sum(sentence.strip().count(" ") for sentence in first)
    if letters > _LONGEST_MEAN_WORD * spaces:
        raise InputError(
            f"{place}: the words must be separated by spaces; "
            "put the text through a segmenter first, such as jieba, MeCab or PyThaiNLP"
        )
    return chain(first, sentences)


def is_content(word: str, language: str) -> bool:
    """Whether a word can say something of a term: it is no stop word, number or stray letter."""
    is_long = len(word) >= MIN_WORD_LENGTH or word >= "\u3400"  # One ideograph or syllable can be a word.
    return is_long and word not in stop_words(language) and not word[0].isdigit()


def lemma(word: str, language: str) -> str:
    if not _has_lemmas(language):
        return word
    # Without its capital, a German noun is often a form of some verb.
    return simplemma.lemmatize(word.capitalize() if language == "de" else word, language).lower()


def singulars(word: str, language: str) -> list[str]:
    """The nouns that a word may be an inflection of. In English, no form of a verb or adjective counts.

    >>> singulars("wives", "en")[0], singulars("wicked", "en"), singulars("news", "en")
    ('wife', [], [])
    """
    listed = lemma(word, language)
    if language != "en":
        return [listed] * (listed != word)

    def by(rules: Iterable[tuple[str, Any]]) -> list[str]:
        return [one for ending in rules if (one := re.sub(*ending, word, count=1)) != word]

    if word in _NO_PLURALS:
        return []
    regular = by(_REGULAR)
    if listed in regular or listed in by(_FOREIGN):
        regular = [listed]
    elif listed == word and simplemma.is_known(word, language):
        regular = []
    # Otherwise it is the user's jargon, which the dictionary lacks.
    return by(_IRREGULAR) + regular


@cache
def stop_words(language: str) -> frozenset[str]:
    # The ISO list for English has 1,300 words, with many that describe things, such as "home" and "young".
    if language == "en":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return ENGLISH_STOP_WORDS
    from stopwordsiso import stopwords

    return frozenset(stopwords(language))


class Lexicon(dict[str, str]):
    """Each word's lemma, looked up on first use. Any form of a term gives the term's own spelling.

    A term is taken for a noun, unless it is written as an English infinitive.

    >>> Lexicon(["guinea pig", "mice", "bear", "to eat"]).tokens("Guinea pigs bore and ate a mouse")
    ['guinea pig', 'bore', 'and', 'to eat', 'a', 'mice']
    """

    def __init__(self, terms: Iterable[str], language: str = "en"):
        check_language(language)
        self.language = language
        phrases = sorted({tuple(words) for words in map(split, terms) if words})
        self._verbs = {
            p[1]: " ".join(p) for p in phrases if language == "en" and p[0] == "to" and len(p) == 2
        }
        phrases = [phrase for phrase in phrases if " ".join(phrase) != self._verbs.get(phrase[-1])]
        single = {phrase[0]: phrase[0] for phrase in phrases if len(phrase) == 1}
        # The token for each word of a term, and for its singular. A term of one word has the first claim.
        self._tokens: dict[str, str] = {}
        for words in (single, sorted({word for phrase in phrases for word in phrase} - single.keys())):
            self._tokens |= {word: self._of_term(word) or word for word in words}
            self._tokens = {
                one: self._tokens[w] for w in words for one in singulars(w, language)
            } | self._tokens
        super().__init__(self._tokens)
        self._phrases = {tuple(self[word] for word in p): " ".join(p) for p in phrases if len(p) > 1}
        self._longest: dict[str, int] = {}
        for phrase in self._phrases:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def _of_term(self, word: str) -> str | None:
        forms = (word, *singulars(word, self.language))
        return next((self._tokens[form] for form in forms if form in self._tokens), None)

    def __missing__(self, word: str) -> str:
        listed = lemma(word, self.language)
        # "wicked" must not become a mention of "wick" by way of its lemma.
        other = word if listed in self._tokens else listed
        found = self[word] = self._of_term(word) or self._verbs.get(word) or self._verbs.get(listed, other)
        return found

    def tokens(self, sentence: str) -> list[str]:
        """The lemmas of a sentence. Where terms overlap, the first and longest is taken."""
        lemmas = list(map(self.__getitem__, split(sentence)))
        if self._longest.keys().isdisjoint(lemmas):
            return lemmas
        tokens, at = [], 0
        while at < len(lemmas):
            token, length = lemmas[at], 1
            for n in range(min(self._longest.get(token, 0), len(lemmas) - at), 1, -1):
                if phrase := self._phrases.get(tuple(lemmas[at : at + n])):
                    token, length = phrase, n
                    break
            tokens.append(token)
            at += length
        return tokens
