"""JSON and JSON Lines: records, or cases in predicate calculus with `vocabulary.json` beside the file."""

import json
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from sortal.cases import MAX_NESTING, Case, Predicate
from sortal.errors import InputError, LimitError, unknown
from sortal.kb.readers.facts import Facts
from sortal.kb.readers.files import (
    check_size,
    known_size,
    placed,
    read_text,
    stem,
    stream_text,
    suffix,
    unpacked,
)
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.spool import Spool, in_parts
from sortal.kb.readers.tables.objects import dict_table, plain, records_table
from sortal.progress import task

_FIELDS: dict[str, tuple[type, ...]] = {
    "kind": (str,),
    "arity": (int, type(None)),
    "commutative": (bool,),
    "ubiquitous": (bool,),
    "parents": (list,),
}
_NOT_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder()


def is_vocabulary(path: Path) -> bool:
    return suffix(path) == ".json" and stem(path).lower().endswith("vocabulary")


def is_linked_data(path: Path) -> bool:
    """Whether a file starts as JSON-LD does."""
    with unpacked(path) as stream:
        return bool(re.match(rb'[^{]{0,99}\{\s*"@(context|graph|id)"', stream.read(999)))


def declare_beside(path: Path, reading: Reading) -> None:
    for name in ("vocabulary.json", "vocabulary.json.gz"):
        if (beside := path.with_name(name)).is_file() and beside not in reading.files:
            reading.files.append(beside)
            _declare_all(beside, reading)


def read_jsonl(path: Path, reading: Reading) -> Iterator[Case]:
    if is_vocabulary(path):
        _declare_all(path, reading)
        return
    values = _values(path)
    if (first := next(values, None)) is None:
        return
    if not _has_facts(first[1]):
        _read_records(chain([first], values), path, reading)
        return
    declare_beside(path, reading)
    facts = Facts(reading)
    lines: dict[str, int] = {}
    for line, value in chain([first], values):
        for record in value if isinstance(value, list) else [value]:
            try:
                case = _case(record, facts)
                if case.name in lines:
                    raise InputError(f"the name {case.name!r} is already taken on line {lines[case.name]}")
            except InputError as error:
                raise placed(error, path, line) from None
            lines[case.name] = line
            yield case
    facts.warn_of_twins(path)


def _has_facts(value: Any) -> bool:
    """Whether a file that starts so is in predicate calculus. A record's "facts" would be no lists."""
    record = value[0] if isinstance(value, list) and value else value
    fields = {key.strip().lower(): inner for key, inner in record.items()} if isinstance(record, dict) else {}
    facts = fields.get("facts", fields.get("fact"))
    if not isinstance(facts, list):
        return False
    return list in map(type, facts) or fields.keys() <= {"name", "facts"} or (not facts and "name" in fields)


def _read_records(values: Iterable[tuple[int, Any]], path: Path, reading: Reading) -> None:
    """Add a file's records to the reading's tables."""
    lines, kinds = array("q"), list[type]()

    def each() -> Iterator[dict[str, Any]]:
        for line, value in values:
            kinds[1:] = [type(value)]  # The first and the last are enough.
            for record in value if isinstance(value, list) else [value]:
                try:
                    yield _record(record)
                except InputError as error:
                    raise placed(error, path, line) from None
                lines.append(line)

    records = Spool(in_parts(each(), _size))
    if kinds == [dict] and suffix(path) == ".json":
        # Of several files, each with a name of its own is a record, whatever list it holds.
        fields = {
            *reading.vocabulary,
            reading.id,
            reading.remembered.id,
            *["name"] * (len(reading.named) > 1),
        }
        table = dict_table(records[0], str(path), fields)
        if table is None:
            reading.lone_records[path] = records[0]
            return
    else:
        table = records_table(records, str(path))
        if len(kinds) > 1:
            table.lines, table.counted_in = lines, "line"
    table.path = path
    reading.tables.append(table)


def _record(value: Any) -> dict[str, Any]:
    if not isinstance(record := plain(value), dict):
        example = '{"name": "bolt", "kg": 2}'
        raise InputError(f"a record is an object, as in {example}, not {json.dumps(record)[:60]}")
    return record


def _size(value: Any) -> int:
    """The number of values in a record, at any depth."""
    inner = value.values() if type(value) is dict else value
    return len(value) + sum(_size(one) for one in inner if type(one) in (list, dict))


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its first line. One may run over several lines."""
    blocks = stream_text(path) if suffix(path) in (".jsonl", ".ndjson") else iter([read_text(path)])
    # `line` is that of the place `counted` in the text.
    text, end, line, counted = "", 0, 1, 0
    with task(f"Reading {path.name}", known_size(path)) as advance:
        while True:
            found = _NOT_SPACE.search(text, end)
            start = found.start() if found else len(text)
            line, counted = line + text.count("\n", counted, start), start
            try:
                value, end = _DECODER.raw_decode(text, start)
            except json.JSONDecodeError as error:
                if error.pos == len(text) and (longer := _continued(text[start:], blocks, path)):
                    text, end, counted = longer, 0, 0
                    continue
                if not found:
                    return
                place = f"line {line + text.count(chr(10), start, error.pos)}, column {error.colno}"
                raise placed(InputError(f"this is not JSON: {error.msg} ({place})"), path, line) from None
            except ValueError:
                raise placed(LimitError("a number has too many digits"), path, line) from None
            except RecursionError:
                raise placed(
                    LimitError(f"a fact or a record is nested more than {MAX_NESTING} deep"), path, line
                ) from None
            if text.find("\\u", start, end) >= 0 and not _is_unicode(value):
                raise placed(InputError("a \\u escape gives half of a character"), path, line)
            yield line, value
            advance(end - start)


def _continued(unfinished: str, blocks: Iterator[str], path: Path) -> str | None:
    """A value's start with as much text again, so that a long one is not parsed too often."""
    check_size(len(unfinished), path)
    more, size = [], 0
    while size <= len(unfinished) and (block := next(blocks, "")):
        more.append(block)
        size += len(block)
    return "".join([unfinished, *more] if unfinished else more) if more else None


def _is_unicode(value: Any) -> bool:
    return not re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False))


def _case(record: Any, facts: Facts) -> Case:
    fields = {key.strip().lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    name, listed = fields.get("name"), fields.get("facts")
    if type(name) not in (str, int) or not str(name).strip() or not isinstance(listed, list):
        raise InputError('a case needs a name and facts, as in {"name": "pond", "facts": [["wet", "water"]]}')
    return facts.case(str(name), facts.parsed(listed))


def _declare_all(path: Path, reading: Reading) -> None:
    for line, entries in _values(path):
        if not isinstance(entries, dict):
            raise placed(InputError("a vocabulary maps each predicate's name to its fields"), path, line)
        try:
            for name, fields in entries.items():
                reading.declare(_predicate(name, fields))
        except InputError as error:
            raise placed(error, path) from None


def _predicate(name: str, fields: Any) -> Predicate:
    if not name or not isinstance(fields, dict):
        raise InputError(f'predicate {name!r} needs fields, such as {{"kind": "relation", "arity": 2}}')
    for key, value in fields.items():
        if key not in _FIELDS:
            raise InputError(f"predicate {name!r}: {unknown('field', key, _FIELDS)}")
        if (
            type(value) not in _FIELDS[key]
            or (key == "arity" and (value or 0) < 0)
            or (key == "parents" and not all(isinstance(parent, str) and parent for parent in value))
        ):
            raise InputError(f"predicate {name!r} cannot have {json.dumps(value)[:60]} as its {key}")
    fields["parents"] = tuple(fields.get("parents", ()))
    return Predicate(name, **fields)
