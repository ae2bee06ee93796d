"""Tables from what has values rather than text: DataFrames, Parquet, arrays and records."""

import io
import json
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from sortal.cases import MAX_NESTING
from sortal.errors import InputError, LimitError
from sortal.kb.readers.files import check_size, read_bytes
from sortal.kb.readers.spool import Spool, by_column
from sortal.kb.readers.tables.grid import MAX_SHEET_CELLS
from sortal.kb.readers.tables.table import Table, named_apart, text_of
from sortal.progress import log
from sortal.survey import naive

PLACE = "the table"
# Past the limit on cells, at least one in this many must be filled.
_SPARSEST = 20
_AS_THEY_ARE = {int, bool, type(None)}


def object_table(source: Any) -> Table:
    """A pandas, Polars or Arrow table, an array, a list of rows, or records in a list or a dict."""
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _from_pandas(source)
    if hasattr(source, "get_columns"):
        columns = [
            (c.name, c.to_list(), str(c.dtype).startswith(("Cat", "Enum"))) for c in source.get_columns()
        ]
        return _typed_table(columns, len(source))
    if hasattr(source, "column_names") and hasattr(source, "schema"):
        return _from_arrow(source, PLACE)
    if isinstance(source, Mapping):
        whole = plain(source)
        return dict_table(whole, PLACE) or records_table([whole], PLACE)
    source = source.toarray() if hasattr(source, "toarray") else source
    rows = source.tolist() if hasattr(source, "tolist") else source
    if not isinstance(rows, list | tuple):
        raise InputError(f"cannot read cases from {type(source).__name__}; give a file, a table or a graph")
    if all(isinstance(row, Mapping) for row in rows):
        return records_table(list(map(plain, rows)), PLACE)
    if not all(isinstance(row, list | tuple) and len(row) == len(rows[0]) for row in rows):
        raise InputError("an array needs two dimensions, with a row for each case")
    table = _typed_table(
        [(f"x{n}", cells, False) for n, cells in enumerate(zip(*rows, strict=True))], len(rows)
    )
    # An array of text or a list of rows declares no types.
    table.is_typed = getattr(getattr(source, "dtype", None), "kind", "O") not in "OSU"
    return table


def parquet_table(path: Path) -> Table:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(f"{path}: Parquet needs pyarrow: pip install 'sortal[parquet]'") from None
    content = io.BytesIO(read_bytes(path))
    try:
        file = pyarrow.parquet.ParquetFile(content)
        groups = [file.metadata.row_group(n) for n in range(file.metadata.num_row_groups)]
        check_size(sum(group.total_byte_size for group in groups), path)
        if sum(g.column(n).num_values for g in groups for n in range(g.num_columns)) > MAX_SHEET_CELLS:
            raise LimitError(f"{path}: a Parquet file may hold {MAX_SHEET_CELLS:,} values; split it")
        table = _from_arrow(file.read(), str(path))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: cannot be read as Parquet: {error}") from None
    table.path = path
    return table


def records_table(records: Sequence[dict[str, Any]], place: str) -> Table:
    """A row for each record, and a column for each key. The records have been through `plain`."""
    keys = Counter(chain.from_iterable(records))
    if len(keys) * len(records) > max(MAX_SHEET_CELLS, _SPARSEST * keys.total()):
        cause = f"the records and their keys span over {MAX_SHEET_CELLS:,} cells, nearly all of them empty"
        raise LimitError(f"{place}: {cause}")
    parts = records.parts() if isinstance(records, Spool) else [records]
    cells = (([record.get(key) for record in part] for key in keys) for part in parts)
    columns = zip(keys, by_column(cells, len(keys)), strict=True)
    return Table(place, named_apart(columns, place), range(1, len(records) + 1), counted_in="record")


def dict_table(whole: dict[str, Any], place: str, fields: Container[str | None] = ()) -> Table | None:
    """The records in an object: by column, in a wrapper, or under their names. None if it is one record.

    That is so if it has an id, or if its list of objects is under one of the `fields` that records have.
    """
    values = list(whole.values())
    if all(value in ([], {}) for value in values):
        return records_table([], place)
    by_column = len(values) > 1 and all(type(one) is list and len(one) == len(values[0]) for one in values)
    if by_column and not any(dict in map(type, cells) for cells in values):
        return Table(place, dict(whole), range(1, len(values[0]) + 1), counted_in="record")
    if any((key.lower() == "id" or key in fields) and type(whole[key]) not in (list, dict) for key in whole):
        return None
    if _are_records(values):
        table = records_table(values, place)
        table.index = list(whole)
        return table
    keys, records = _wrapped(whole)
    if not records or keys[0] in fields:
        return None
    log.info("%s: the records are those under %r", place, ".".join(keys))
    return records_table(records, place) if type(records) is list else dict_table(records, place)


def plain(value: Any, depth: int = 0) -> Any:
    """A value in the few types that columns know: numbers, truth values, text, times, lists and dicts."""
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is str:
        return text_of(value).replace("\0", "")
    if kind is float or isinstance(value, float | Decimal):
        return float(value) if value == value else None
    if depth >= MAX_NESTING:
        raise LimitError(f"a record is nested more than {MAX_NESTING} deep")
    if isinstance(value, Mapping):
        return {text_of(key).strip(): plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, set | frozenset):
        return plain(sorted(value, key=str), depth)
    if kind.__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime):
        return datetime.combine((moment := naive(value)).date(), moment.time())
    if isinstance(value, date):
        return datetime.combine(value, time())
    if isinstance(value, time | timedelta):
        return value.replace(tzinfo=None) if isinstance(value, time) else value
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        # Python's times stop at microseconds, and numpy would give finer ones as whole numbers.
        finest = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(value.dtype.kind)
        return plain((value.astype(finest) if finest else value).tolist(), depth + 1)
    return value.hex() if isinstance(value, bytes) else text_of(value)


def _wrapped(whole: Any) -> tuple[list[str], Any]:
    """The records that make up most of an object, as in a web service's answer, and the keys to them."""
    keys, total = [], len(json.dumps(whole, default=str))
    while type(whole) is dict and whole and not _are_records(list(whole.values())):
        size, key = max((len(json.dumps(value, default=str)), key) for key, value in whole.items())
        keys.append(key)
        whole = whole[key] if 2 * size > total or len(whole) == 1 else None
    is_list = type(whole) is list and all(type(item) is dict for item in whole)
    return keys, whole if is_list or type(whole) is dict else None


def _are_records(values: list[Any]) -> bool:
    """Whether these are objects that share keys, as the parts of one record do not."""
    are_objects = all(type(value) is dict for value in values)
    return are_objects and len({key for one in values for key in one}) < sum(map(len, values))


def _typed_table(columns: list[tuple[Any, Sequence[Any], bool]], length: int, place: str = PLACE) -> Table:
    """From each column's name, its values, and whether its type is a category."""
    named = [(_label(name), list(map(plain, cells)), is_category) for name, cells, is_category in columns]
    table = Table(place, named_apart((one[:2] for one in named), place), range(1, length + 1))
    table.counted_in, table.is_typed = "row", True
    table.datatypes = {name: "category" for name, _, is_category in named if is_category}
    return table


def _label(label: Any) -> str:
    """That of a column or a row. With several levels, it is a tuple."""
    return " ".join(map(text_of, label if type(label) is tuple else [label])).strip()


def _from_pandas(frame: Any) -> Table:
    columns = [
        (name, cells.astype(object).tolist(), cells.dtype.name == "category") for name, cells in frame.items()
    ]
    table = _typed_table(columns, len(frame))
    table.index = list(map(_label, frame.index))
    table.index_name = None if frame.index.name is None else str(frame.index.name)
    return table


def _from_arrow(arrow: Any, place: str) -> Table:
    from pyarrow import types

    columns = [
        (name, cells.to_pylist(maps_as_pydicts="lossy"), types.is_dictionary(cells.type))
        for name, cells in zip(arrow.column_names, arrow.columns, strict=True)
    ]
    table = _typed_table(columns, len(arrow), place)
    # pandas saves its index as a column, under a name of its own making if it has none.
    index = [
        name for name in (arrow.schema.pandas_metadata or {}).get("index_columns", ()) if type(name) is str
    ]
    if len(index) == 1 and index[0] in table.columns:
        table.index = list(map(text_of, table.columns.pop(index[0])))
        table.index_name = None if index[0].startswith("__index_level") else index[0]
    return table
