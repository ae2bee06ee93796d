"""Cells that hold several items, as "drama, comedy" does."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

MARKS = "|;,"
# Beyond this many words on average, what lies between the marks is a clause of free text.
_MOST_WORDS = 4
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_BRACKETED = re.compile(rf"\[\s*(({_QUOTED.pattern})(\s*,\s*({_QUOTED.pattern}))*\s*)?\]")


def items(text: str, marks: str) -> list[str]:
    """A cell's items. Brackets and quotes are how Python and JSON write a list into a cell.

    >>> items("a, b; c", ";,"), items("['a, b', 'c']", "")
    (['a', 'b', 'c'], ['a, b', 'c'])
    """
    if text.startswith("[") and _BRACKETED.fullmatch(text):
        found = list(map("".join, _QUOTED.findall(text)))
    else:
        found = re.split(f"[{marks}]", text) if marks else [text]
    return list(filter(None, map(str.strip, found)))


def are_bracketed(texts: Iterable[str]) -> bool:
    return all(map(_BRACKETED.fullmatch, texts))


def marks_in(texts: Collection[str]) -> str:
    """The marks that separate items in these distinct cells; none if they are no lists.

    >>> marks_in(["drama", "comedy, drama"]), marks_in(["Lyon, France", "Paris, France"])
    (',', '')
    """
    marks = ""
    for mark in MARKS:
        if any(mark in text for text in texts) and _separates(mark, texts):
            marks += mark
            texts = {item for text in texts for item in items(text, mark)}
    return marks


def _separates(mark: str, texts: Collection[str]) -> bool:
    """Whether most cells with the mark have an item that also occurs in other company."""
    # A comma's items may lie within those of a stronger mark.
    lists = [items(text.casefold(), mark + ",") for text in texts]
    long = [one for one, text in zip(lists, texts, strict=True) if len(one) > 1 and mark in text]
    if not long or sum(len(item.split()) for one in long for item in one) > _MOST_WORDS * sum(map(len, long)):
        return False
    seen: dict[str, set[object]] = defaultdict(set)
    for number, one in enumerate(lists):
        for place, item in enumerate(one):
            # Commas also join the fields of a name or an address, but those keep their places.
            seen[item].add((place == 0, place == len(one) - 1) if mark == "," else number)
    return 2 * sum(any(len(seen[item]) > 1 for item in one) for one in long) > len(long)
