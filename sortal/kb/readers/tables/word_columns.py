"""Reading a column as categories, lists of them, identifiers or free text."""

from collections import Counter

from sortal.cases import Atom, Constant
from sortal.kb.readers.reading import Reading, folded, loosely
from sortal.kb.readers.tables import lists
from sortal.kb.readers.tables.column import Column, present
from sortal.kb.readers.tables.identifiers import kind_of_words
from sortal.progress import log
from sortal.scheme import FEWEST_IDENTIFIERS, are_unique


def read_words(
    column: Column, texts: dict[str, str], reading: Reading, may_widen: bool, is_exact: bool = False
) -> None:
    """Read the cells as categories, lists of them, identifiers or free text."""
    distinct, total, column.unit = set(texts.values()), column.count(texts), None
    if may_widen and column.datatype == "id" and total >= FEWEST_IDENTIFIERS:
        column.datatype = "id" if are_unique(len(distinct), total) else "category"
    may_be_list = column.datatype in (None, "list") or (may_widen and column.datatype == "category")
    if may_be_list and not column.are_items:
        key = f"{folded(column.name)} list"
        marks = "".join(sorted({*lists.marks_in(distinct), *reading.conventions.get(key, "")}))
        if marks or column.datatype == "list" or lists.are_bracketed(distinct):
            if marks:
                reading.conventions[key] = marks
            _split(column, texts, marks or lists.MARKS)
            column.datatype, texts = "list", present(column)
    column.datatype = column.datatype or kind_of_words(distinct, total)
    if is_exact or column.datatype in ("text", "id"):
        column.values = {cell: Constant(text) for cell, text in texts.items()}
    else:
        column.values = categories(column, texts)


def categories(column: Column, texts: dict[str, str]) -> dict[str, Atom]:
    """Spellings that differ only in letter case, spacing or a full stop are the commonest of them."""
    # In short codes the case can matter: Aa and AA are different genotypes.
    keys = {text: loosely(text) if len(text) > 2 else text for text in texts.values()}
    usual = {key: text for text, key in keys.items()}
    if len(usual) < len(keys):
        counts = Counter(map(texts.get, column.cells))
        usual = {keys[text]: text for text in sorted(keys, key=lambda text: (counts[text], text))}
        other = min(text for text, key in keys.items() if usual[key] != text)
        place = column.table.place
        log.info("%s: in %r, %r is read as %r", place, column.name, other[:60], usual[keys[other]][:60])
    constants = {key: Constant(text) for key, text in usual.items()}
    return {cell: constants[keys[text]] for cell, text in texts.items()}


def _split(column: Column, texts: dict[str, str], marks: str) -> None:
    items = {cell: lists.items(text, marks) for cell, text in texts.items()}
    places = [place for place, cell in enumerate(column.cells) for _ in items.get(cell, ())]
    column.cells = [item for cell in column.cells for item in items.get(cell, ())]
    column.rows = [column.rows[place] for place in places]
    column.subjects = column.subjects and [column.subjects[place] for place in places]
