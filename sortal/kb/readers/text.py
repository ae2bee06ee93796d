"""Text as sentences, and lists of the terms to categorize."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, zip_longest
from pathlib import Path

from sortal.errors import InputError, LimitError
from sortal.kb.files import PathLike
from sortal.kb.readers.files import placed, stream_text, suffix
from sortal.kb.readers.tables.grid import read_grid
from sortal.progress import log

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")
MAX_TERMS, MAX_TERM_LENGTH = 100_000, 200
# How many characters are looked at to tell wrapped prose from lines.
SAMPLE = 200_000

_ENDED = re.compile(r"""[.!?…。।؟]["'”’»)\]]*$""")
_SENTENCE_END = re.compile(r"[.!?…。।؟]\S{0,2}(\s+[^\sa-z]|\s*$)")
_ENTRY = re.compile(r"\S+( \S+)?(: |\t| [-–—] )")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\ufeff\ufffe\uffff\xad]")
_BROKEN_WORD = re.compile(r"(?<=[^\W\d])-\n(?=[a-zß-ÿ])")
_BULLET = re.compile(r"^([-*•–]|\(?\d+[.)])\s+")
# Any of these heads a table's column of terms, but only the first four cannot be terms in a plain list.
_HEADERS = ("concept", "concepts", "term", "terms", "word", "words", "name", "lemma", "noun")


def is_text(path: PathLike) -> bool:
    return Path(path).is_dir() or suffix(path) in TEXT_SUFFIXES


def text_files(paths: Iterable[PathLike]) -> list[Path]:
    """Named files are text, as are such files in named folders. Hidden files and links out are not."""
    files = []
    for path in map(Path, paths):
        if not path.is_dir():
            files.append(path)
            continue
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and file.resolve().is_relative_to(path.resolve())
        ]
        texts = [
            file for file in inside if file.suffix.lower() != ".zip" and suffix(file) in ("", *TEXT_SUFFIXES)
        ]
        if not texts:
            raise InputError(f"{path}: this folder holds no text files ({', '.join(TEXT_SUFFIXES)})")
        if len(texts) < len(inside):
            log.warning("%s: skipped %d files that are not named as text", path, len(inside) - len(texts))
        files += texts
    return files


def read_sentences(path: PathLike, language: str = "en") -> Iterator[str]:
    """The sentences of a file that has a sentence or a paragraph on each line, or prose in wrapped lines."""
    blocks = (_CONTROLS.sub("", block) for block in stream_text(path))
    first = next(blocks, "")
    wrapped, rest = _is_wrapped(first), ""
    for block in chain([first], blocks):
        if not wrapped:
            yield from chain.from_iterable(sentences_of(line, language) for line in block.split("\n"))
            continue
        paragraphs = re.split(r"\n[^\S\n]*\n", _BROKEN_WORD.sub("", rest + block))
        found = [sentence for paragraph in paragraphs for sentence in sentences_of(paragraph, language)]
        # The last sentence may go on in the next block.
        rest = found.pop() + "\n" if paragraphs[-1].strip() and len(found) > 1 else ""
        yield from found
    yield from sentences_of(rest, language)


def sentences_of(paragraph: str, language: str) -> list[str]:
    from simplemma import split_sentences

    found = split_sentences(" ".join(paragraph.split()), language)
    # A dictionary's headword belongs with its definition.
    return [" ".join(found[:2]), *found[2:]] if len(found) > 1 and " " not in found[0] else found


def _is_wrapped(text: str) -> bool:
    """Whether this is punctuated prose whose lines mostly break where the next word would not have fitted."""
    sample = text[:SAMPLE]
    pairs = [(line, after) for line, after in pairwise(map(str.rstrip, sample.split("\n"))) if line and after]
    if not pairs:
        return False
    width = sorted(len(line) for line, _ in pairs)[len(pairs) * 9 // 10]
    broken = sum(
        not _ENDED.search(line[-9:])
        and not _ENTRY.match(after)
        and len(line) + len(after.split()[0]) >= 0.85 * width
        for line, after in pairs
    )
    ends = len(_SENTENCE_END.findall(sample))
    return (
        2 * broken > len(pairs)
        and 10 * ends >= len(pairs)
        and not all(after[0].isupper() for _, after in pairs)
    )


def read_terms(source: PathLike | Iterable[str]) -> list[str]:
    """The distinct terms of a list, or of a file: one a line, all on one line, or a column of a table."""
    is_file = isinstance(source, str | os.PathLike)
    place = source if is_file else "the concepts"
    terms: dict[str, str] = {}
    for line, cell in _cells(Path(source)) if isinstance(source, str | os.PathLike) else enumerate(source, 1):
        if not isinstance(cell, str):
            raise placed(InputError(f"a term is a string, not {str(cell)[:60]}"), place, line)
        term = " ".join(_CONTROLS.sub("", cell).split())
        if len(term) > MAX_TERM_LENGTH:
            raise placed(LimitError(f"a term can have at most {MAX_TERM_LENGTH} characters"), place, line)
        if any(map(str.isalnum, term)):
            terms.setdefault(term.casefold(), term)
        if len(terms) > MAX_TERMS:
            raise placed(LimitError(f"there can be at most {MAX_TERMS:,} terms"), place)
    if not terms:
        raise placed(InputError("there are no terms"), place)
    return list(terms.values())


def _cells(path: Path) -> list[tuple[int, str]]:
    grid = read_grid(path)
    rows = [(line, [cell.strip() for cell in row]) for line, row in zip(grid.lines, grid.rows, strict=True)]
    rows = [(line, row) for line, row in rows if not row[0].startswith(("#", "```"))]
    if len(rows) > 2 and _is_title(rows):
        log.info("%s: line %d is skipped as a title", path, rows.pop(0)[0])
    is_table = 2 * sum(sum(map(bool, row)) > 1 for _, row in rows) > len(rows)
    for index, (line, row) in enumerate(rows[:5]):
        names = [cell.casefold() for cell in row]
        header = next((name for name in _HEADERS[: None if is_table else 4] if name in names), None)
        is_below_title = all(
            sum(map(bool, above)) == 1 and (is_table or " " in above[0]) for _, above in rows[:index]
        )
        if header and is_below_title and (rows[index + 1 :] or header in _HEADERS[:4]):
            log.info("%s: the terms are those under %r on line %d", path, row[names.index(header)], line)
            return _column(rows[index + 1 :], names.index(header))
    if len(rows) == 1:
        return [(rows[0][0], cell) for cell in rows[0][1]]
    if is_table:
        # pandas heads unnamed columns with nothing and a number.
        rows = rows[rows[0][1] == ["", "0"] :]
        return _column(rows, _only_column([row for _, row in rows], path))
    wholes = ((line, f"{grid.separator} ".join(filter(None, row))) for line, row in rows)
    return [(line, _BULLET.sub("", whole)) for line, whole in wholes]


def _is_title(rows: list[tuple[int, list[str]]]) -> bool:
    (line, (first, *others)), (second, _), (third, _) = rows[:3]
    stands_apart = second > line + 1 and third == second + 1
    return not any(others) and (first.endswith(":") or (stands_apart and first.count(" ") > 1))


def _column(rows: list[tuple[int, list[str]]], index: int) -> list[tuple[int, str]]:
    return [(line, row[index]) for line, row in rows if index < len(row)]


def _only_column(rows: list[list[str]], path: Path) -> int:
    """In a table without a header, the one column of distinct words, beside numbers and repeating labels."""
    columns = [list(filter(None, column)) for column in zip_longest(*rows, fillvalue="")]
    worded = [
        i for i, cells in enumerate(columns) if 2 * sum(any(map(str.isalpha, c)) for c in cells) > len(cells)
    ]
    distinct = [i for i in worded if len(set(columns[i])) > 0.9 * len(columns[i])]
    if len(distinct) != 1:
        raise InputError(
            f"{path}: lines have several cells; put one term on a line, or head their column 'concept'"
        )
    return distinct[0]
