"""The terms of a text that has no list: the nouns and noun phrases that it says enough about.

There is no tagger. A noun is a word that often ends a phrase which an article or a preposition opens, as in
"the *nest* of" or "with a hooked *beak*." Adjectives seldom end such a phrase, and verbs are seldom in one.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, partial
from itertools import groupby
from typing import Literal, TypeAlias

import simplemma

from sortal import progress
from sortal.errors import InputError
from sortal.reasoners.bcf.words import WORD, is_content, lemma, singulars, spaced

ARTICLES = {
    "en": "a an the his its their my our your every another",
    "de": "der die das den dem des ein eine einen einem einer eines",
    "es": "el la los las un una su sus",
    "fr": "le la les l un une son sa ses leur leurs",
}
_PREPOSITIONS = {
    "en": "of with from in on at into by for without including",
    "de": "im am vom zum zur mit von aus für ohne",
    "es": "del al con en sin",
    "fr": "du des au aux avec dans",
}
# After a noun phrase these go on to another, as in "with leeks, peas and beans".
_JOINERS = {",", "and", "or", "und", "oder", "y", "o", "et", "ou"}
# A word is a noun if it ends a noun phrase in this share of its uses.
NOUN_SHARE = 0.2
# Two words are one term if the rarer has this share of its uses beside the other.
PHRASE_SHARE = 0.3
# A term is used this often. A short text needs less: two uses, and one more for this many sentences.
ENOUGH_USES, SENTENCES_PER_USE = 20, 500
MAX_FOUND = 2000

_TOKEN = re.compile(rf"{WORD.pattern}(?:-{WORD.pattern})*|\S")

Form: TypeAlias = Literal["plain", "plural", "inflected"]


def find_terms(sentences: Iterable[str], language: str = "en") -> list[str]:
    """The commonest nouns and noun phrases, in the singular, as the text mostly spells them.

    >>> find_terms(["An owl has a sharp beak.", "The beak of the owl is hooked.", "Owls have sharp eyes."])
    ['beak', 'owl']
    """
    text = set(spaced(sentences))
    if language not in ARTICLES:
        raise InputError(
            f"terms are found only in the languages {', '.join(ARTICLES)}; list them with --concepts FILE"
        )
    census = _Census(language)
    for sentence in progress.tracked("Finding the terms", text, len(text)):
        census.add(sentence)
    least = min(ENOUGH_USES, 2 + len(text) // SENTENCES_PER_USE)
    uses = {term: count for term, count in census.terms().items() if count >= least}
    if not uses:
        raise InputError(
            "the text says too little of any noun; add text, or list the terms with --concepts FILE"
        )
    return sorted(map(census.spelling, sorted(uses, key=lambda term: (-uses[term], term))[:MAX_FOUND]))


class _Census:
    """How often each word, and each pair of words, is used at all and at the end of a noun phrase."""

    def __init__(self, language: str):
        self._language, self._articles = language, set(ARTICLES[language].split())
        self._openers = self._articles.union(_PREPOSITIONS[language].split())
        self._uses, self._ends = Counter[str](), Counter[str]()
        self._pairs, self._pair_ends = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._parsed, self._is_content = cache(self._parse), cache(self._is_word)

    def add(self, sentence: str) -> None:
        tokens = _TOKEN.findall(unicodedata.normalize("NFKC", sentence))
        # Runs of content words alternate with runs of stop words and marks.
        runs = [[""], *(list(run) for _, run in groupby(tokens, self._is_content)), [""], [""]]
        was_noun = False
        for place in range(1 if tokens and self._is_content(tokens[0]) else 2, len(runs) - 2, 2):
            before, words = (list(map(str.lower, run)) for run in runs[place - 1 : place + 1])
            nouns = [self._parsed(word)[0] for word in words]
            self._uses.update(nouns)
            self._pairs.update(zip(words, nouns[1:], strict=False))
            # French drops the vowel of an article, as in l'arbre.
            last = before[-2 if before[1:] and before[-1] in "'’" else -1]
            is_listed = (was_noun and _JOINERS.issuperset(before)) or before[-2:] == ["such", "as"]
            # In "by raising the" and "the bear hunts a", an object follows a verb.
            has_object = runs[place + 1][0] in self._articles and (words[1:] or last not in self._articles)
            phrase = words[:-1] if has_object else words
            end = self._end(phrase) if phrase and (last in self._openers or is_listed) else None
            was_noun = end == len(words) - 1
            if end is None or (is_listed and self._parsed(words[end])[1] == "inflected"):
                continue
            self._ends[nouns[end]] += 1
            self._spellings[nouns[end]][runs[place][end]] += 1
            if end:
                self._pair_ends[words[end - 1], nouns[end]] += 1
                self._spellings[f"{words[end - 1]} {nouns[end]}"][
                    " ".join(runs[place][end - 1 : end + 1])
                ] += 1

    def terms(self) -> dict[str, int]:
        """Each noun and noun phrase, with its number of uses outside a longer one."""
        uses = self._uses
        found = Counter({word: uses[word] for word, n in self._ends.items() if n >= NOUN_SHARE * uses[word]})
        for (first, noun), ends in self._pair_ends.items():
            count, other = self._pairs[first, noun], self._parsed(first)[0]
            if count >= PHRASE_SHARE * min(uses[other], uses[noun]) and ends >= max(3, NOUN_SHARE * count):
                found[f"{first} {noun}"] = count
                found.subtract({other: count, noun: count})
        return found

    def spelling(self, term: str) -> str:
        """The commonest, in the singular unless that is a name's, as of "Zeus" or "United States"."""
        counts = self._spellings[term]
        usual = max(sorted(counts), key=counts.__getitem__)
        singular = [one for one in sorted(counts) if one.lower() == term]
        if singular and (usual.islower() or " " not in usual):
            return max(singular, key=counts.__getitem__)
        return term if usual.islower() and simplemma.is_known(term.split()[-1], self._language) else usual

    def _end(self, words: list[str]) -> int | None:
        """Where the noun phrase ends, in a run of content words that may go on with a verb."""
        forms = [self._parsed(word)[1] for word in words]
        if self._language != "en":
            return 0 if len(words) == 1 else None
        if "plural" in forms[:-1]:
            return forms.index("plural")
        if "-" in words[-1] and words[-1].endswith("ed"):
            return None
        if len(words) == 1 or forms[-1] == "plain":
            is_adverb = words[-1].endswith("ly") and not simplemma.is_known(words[-1][:-1] + "ies", "en")
            return None if is_adverb else len(words) - 1
        # In "the dog barks" the last word is a verb, and in "the loud barks" it is not.
        return None if _is_adjective(words[-2]) else len(words) - 2

    def _is_word(self, token: str) -> bool:
        word = token.lower()
        return word[0].isalpha() and is_content(word, self._language) and word not in self._openers

    def _parse(self, word: str) -> tuple[str, Form]:
        """The noun that a word would be, and its form."""
        if found := singulars(word, self._language):
            return found[0], "plural"
        return word, "plain" if lemma(word, self._language) == word else "inflected"


@cache
def _is_adjective(word: str) -> bool:
    """Whether the English dictionary has an adverb or a superlative of a word, or else no plural."""
    stem = word.removesuffix("e").removesuffix("y") + "i" * word.endswith("y")
    derived = (word + "ly", word + "ally", stem + "ly", stem + "est")
    plurals = (word + "s", stem + "es")
    is_known = partial(simplemma.is_known, lang="en")
    return any(map(is_known, derived)) or (is_known(word) and not any(map(is_known, plurals)))
