"""Multiple-choice questions as a sheet that people fill in with any spreadsheet program."""

import csv
from collections.abc import Sequence
from pathlib import Path

from sortal.errors import InputError
from sortal.kb.files import replacing
from sortal.kb.readers.tables.layout import load_table


def write_questionnaire(path: Path, rows: Sequence[Sequence[str]]) -> None:
    """Each row is a question's id, its text and its options."""
    if path.exists():
        raise InputError(f"{path} exists, and may hold answers; choose another name")
    options = [f"option {number}" for number in range(1, len(rows[0]) - 1)]
    # Excel takes a CSV file for UTF-8 only by its byte order mark.
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows([["id", "question", *options, "answer"], *([*row, ""] for row in rows)])


def read_answers(path: Path) -> list[tuple[str, str, str]]:
    """The place, the id and the answer of each question that has one."""
    table = load_table(path, ("id", "answer"))
    rows = zip(
        table.lines, table.columns[table.column("id")], table.columns[table.column("answer")], strict=True
    )
    answers = [
        (f"{path}, line {line}", id.strip(), answer.strip()) for line, id, answer in rows if answer.strip()
    ]
    if not answers:
        raise InputError(f"{path}: the column 'answer' is empty")
    return answers
