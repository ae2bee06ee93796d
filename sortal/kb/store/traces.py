"""What removed cases leave behind: the values that only they had, and the revisions that still hold them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import closing

from sortal.kb.store.packing import BLOCK
from sortal.kb.store.records import Records
from sortal.kb.terms import bare, spelling

_WITHHELD = "withheld"
_MOST_SOUGHT = 100
# What a stored literal spells in another way.
_ESCAPED = re.compile(r'["\\\x00-\x1f\x7f\ufffe\uffff]')
_WORDS = re.compile(r"[^\W\d_]{2,}"), re.compile(r"[^\W\d_][^\W_]+")


def words(text: str) -> set[str]:
    """In lower case, both with and without the digits in them.

    >>> sorted(words("Ann4 of 12"))
    ['ann', 'ann4', 'of']
    """
    return {word for pattern in _WORDS for word in pattern.findall(text.casefold())}


def terms(text: str) -> set[str]:
    return set(text.replace("\n", "\t").split("\t")) - {""}


def values(term: str) -> set[str]:
    """A stored term's IRI or text, and its words."""
    value = spelling(term) if term[0] == '"' else bare(term)
    return {value, *words(value)}


def unmentioned(
    store: Records, candidates: Iterable[str], declarations: bool = True, outside: str | None = None
) -> set[str]:
    """Those of some IRIs, texts and words that no case has, no triple of the user's, and no declaration.

    The RDF of the collection `outside`, and the cases made of it, do not count.
    """
    if not (left := set(candidates)):
        return left
    with store.reading():
        for text in _texts(
            store, ["source", "predicates", "case"] if declarations else ["source", "case"], outside
        ):
            found = terms(text) if len(left) > _MOST_SOUGHT else _terms_with(text, left)
            left.difference_update(*map(values, found))
            if not left:
                break
    return left


def _texts(store: Records, kinds: list[str], outside: str | None) -> Iterator[str]:
    """The lines of all rows of some kinds, a block at a time."""
    statement = (
        "SELECT body FROM rows WHERE kind = ? AND (scope IS NOT ? OR (kind = 'case' AND subject IS NULL))"
    )
    waiting, size = list[str](), 0
    for kind in kinds:
        with closing(store.execute(statement, kind, outside)) as rows:
            for text in (text for (body,) in rows for text in store.blocks(body)):
                waiting.append(text)
                if (size := size + len(text)) > BLOCK:
                    yield "".join(waiting)
                    waiting, size = [], 0
    yield "".join(waiting)


def _terms_with(text: str, sought: Iterable[str]) -> set[str]:
    """Those that may hold one of a few values. Searching for them is far quicker than reading every term."""
    folded = text.casefold()
    signs = [sign for value in sought if (sign := max(_ESCAPED.split(value.casefold()), key=len)) in folded]
    return {term for term in terms(text) if any(map(term.casefold().__contains__, signs))} if signs else set()


def withheld(store: Records) -> dict[str, int]:
    """For some hierarchies' names, the last revision that was learned from a case since removed."""
    return store.json(_WITHHELD, {})


def withhold(store: Records, revisions: dict[str, int]) -> None:
    store.put_record(_WITHHELD, withheld(store) | revisions)


def is_trace(record: str) -> bool:
    """Whether a record is only about removed cases."""
    return record == _WITHHELD or record.startswith("removed/")
