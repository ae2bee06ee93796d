"""The words for yes and no, and those of free text, by which two titles or descriptions are alike."""

import re

YES_OR_NO = dict.fromkeys(("yes", "y", "true", "t"), True) | dict.fromkeys(("no", "n", "false", "f"), False)

_WORD = re.compile(r"[^\W\d_]{2,}")
_LANGUAGE_TAG = re.compile(r'"@[\w-]+$')
# Lists of stop words also have "second" and "research". These would only ever make a silly label.
_FUNCTION_WORDS = frozenset(
    _WORD.findall(
        "about also an and any are as at be been being but by can could did do does each for from had has "
        "have he her him his how if in into is it its may more most no not of on or other our she so some "
        "such than that the their them then there these they this those to was we were what when where "
        "which while who will with would you your"
    )
)


def words_of(text: str) -> list[str]:
    """The words of a text that say something, in lower case.

    >>> words_of('"The Dynamics of 3 neural nets"@en')
    ['dynamics', 'neural', 'nets']
    """
    found = _WORD.findall(_LANGUAGE_TAG.sub("", text).casefold())
    return [word for word in found if word not in _FUNCTION_WORDS]
