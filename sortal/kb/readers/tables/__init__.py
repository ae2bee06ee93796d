"""Tables as cases: one for each row, with a fact for each cell that is not empty."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sortal.cases import Case, Constant, Expression, Predicate
from sortal.kb.readers.files import read_text
from sortal.kb.readers.reading import Reading

ROW = "this"


def read_table(path: Path, reading: Reading) -> Iterator[Case]:
    return _cases(list(csv.reader(io.StringIO(read_text(path)))), reading)


def read_frame(frame: Any, reading: Reading) -> Iterator[Case]:
    if not hasattr(frame, "columns"):
        rows = frame.tolist()
        return _cases([[f"x{i}" for i in range(len(rows[0]))], *[list(map(str, r)) for r in rows]], reading)
    return _cases(list(csv.reader(io.StringIO(frame.to_csv(index=False)))), reading)


def _cases(rows: list[list[str]], reading: Reading) -> Iterator[Case]:
    columns = dict(zip(rows[0], zip(*rows[1:], strict=True), strict=True))
    names = columns.pop(reading.id or "id", None) or map(str, range(len(rows) - 1))
    facts = []
    for name, cells in columns.items():
        if reading.excludes(name):
            continue
        distinct = set(cells) - {""}
        values: dict[str, Any] = {cell: Constant(cell) for cell in distinct}
        for yes, no in (("1", "0"), ("y", "n"), ("true", "false"), ("yes", "no"), ("t", "f")):
            if distinct <= {yes, no}:
                values = {yes: Constant("yes"), no: Constant("no")}
                break
        else:
            try:
                values = {cell: float(cell) for cell in distinct}
            except ValueError:
                pass
        reading.declare(Predicate(name, "relation", 2))
        made = {cell: Expression((name, ROW, value)) for cell, value in values.items()}
        facts.append(map(made.get, cells))
    for name, *row in zip(names, *facts, strict=True):
        yield Case(name, tuple(filter(None, row)), reading.vocabulary, ROW)
