"""What removed cases leave behind: the values that only they had, and the revisions that still hold them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sortal.kb.store.records import Records
from sortal.kb.terms import bare, spelling

_WITHHELD = "withheld"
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
    seen = set[str]()
    with store.reading():
        rows = store.select(
            "SELECT id FROM rows WHERE kind IN ('source', 'case', ?) "
            "AND (scope IS NOT ? OR (kind = 'case' AND subject IS NULL)) ORDER BY kind DESC",
            "predicates" if declarations else None,
            outside,
        )
        for (id,) in rows:
            if not left:
                break
            [(body,)] = store.select("SELECT body FROM rows WHERE id = ?", id)
            seen |= (fresh := terms(store.unpack(body).decode()) - seen)
            left.difference_update(*map(values, fresh))
    return left


def withheld(store: Records) -> dict[str, int]:
    """For some hierarchies' names, the last revision that was learned from a case since removed."""
    return store.json(_WITHHELD, {})


def withhold(store: Records, revisions: dict[str, int]) -> None:
    store.put_record(_WITHHELD, withheld(store) | revisions)


def is_trace(record: str) -> bool:
    """Whether a record is only about removed cases."""
    return record == _WITHHELD or record.startswith("removed/")
