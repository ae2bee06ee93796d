"""From a sentence to lemmas, with each mention of a term as one token."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

import simplemma

from sortal.errors import InputError

# Anything but spaces and punctuation, as `\w` cuts words at combining marks. C++ and C# stay whole.
_WORD = re.compile(r"[^\x00-/:-@\[-`{-\xbf\u0964\u060c\u2000-\u206f\u3000-\u303f\ufeff]+[+#]*")
_ENGLISH_PLURALS = (r"(?<=\w\w)s$", ""), ("(?<=[sxzho])es$", ""), ("ies$", "y"), ("ves$", "f")


def split(text: str) -> list[str]:
    """The words of a text, in lower case.

    >>> split("The B-52's wings")
    ['the', 'b', '52', 's', 'wings']
    """
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def key(term: str) -> str:
    """A term as a token. Terms that differ only in case or punctuation share their evidence."""
    return " ".join(split(term))


def check_language(language: str) -> None:
    try:
        simplemma.lemmatize("a", language)
    except ValueError:
        raise InputError(
            f"there are no lemmas for the language {language!r}; give a code such as en or de"
        ) from None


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

    >>> Lexicon(["guinea pig", "mice"]).tokens("Guinea pigs ate like a mouse")
    ['guinea pig', 'eat', 'like', 'a', 'mice']
    """

    def __init__(self, terms: Iterable[str], language: str = "en"):
        check_language(language)
        self.language = language
        phrases = sorted({tuple(words) for words in map(split, terms) if words})
        single = [phrase[0] for phrase in phrases if len(phrase) == 1]
        self._spelt = {word for phrase in phrases for word in phrase}
        self._by_lemma = {self._lemma(word): word for word in single} | {word: word for word in single}
        super().__init__({word: word for word in single})
        self._phrases = {tuple(self[word] for word in p): " ".join(p) for p in phrases if len(p) > 1}
        self._longest: dict[str, int] = {}
        for phrase in self._phrases:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def _lemma(self, word: str) -> str:
        # Without its capital, a German noun is often a form of some verb.
        return simplemma.lemmatize(
            word.capitalize() if self.language == "de" else word, self.language
        ).lower()

    def __missing__(self, word: str) -> str:
        lemma = self._lemma(word)
        # The dictionary lacks the user's jargon, and takes "leaves" for a verb. But "news" is no plural.
        is_plural = (
            self.language == "en"
            and word.endswith("s")
            and (lemma != word or not simplemma.is_known(word, "en"))
        )
        if is_plural and lemma not in self._spelt:
            singulars = (re.sub(*ending, word) for ending in _ENGLISH_PLURALS)
            lemma = next((one for one in singulars if one != word and one in self._spelt), lemma)
        found = self[word] = self._by_lemma.get(lemma, lemma)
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
