"""Numbers and dates that a graph has as plain strings, read as a table's column would be."""

import re
from collections.abc import Callable, Iterable

from sortal.cases import Atom, Constant
from sortal.errors import InputError
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.tables.columns import read_values
from sortal.progress import log

_DIGIT = re.compile(r"\d")


def read_strings(
    graph: Graph, reading: Reading, is_wanted: Callable[[str], bool]
) -> tuple[dict[str, str], dict[str, dict[Constant, Atom | None]]]:
    """The datatype of each property that has such strings, and the value of each of its strings."""
    place = ", ".join(document.name for document in reading.documents)
    datatypes, values = {}, {}
    for predicate, strings in graph.strings():
        if not is_wanted(predicate):
            continue
        known = reading.vocabulary.get(predicate)
        datatype = known.datatype if known else None
        is_open = not known or (datatype is None and graph.has_quantities(predicate))
        if datatype not in ("number", "date") and not (is_open and _has_digits(graph.atoms_of(strings))):
            continue
        cells = sorted(set(graph.atoms_of(strings)))
        try:
            column = read_values(predicate, cells, reading, place)
        except InputError as error:
            log.warning("%s. They are read as text.", error)
            continue
        if column.datatype in ("number", "date"):
            datatypes[predicate] = column.datatype
            if column.unit and (not known or known.arity == 2):
                column.declare(reading)
            values[predicate] = {cell: column.values.get(cell) for cell in cells}
    return datatypes, values


def _has_digits(strings: Iterable[Constant]) -> bool:
    """Spares most properties, which hold words, a closer look."""
    return sum(1 if _DIGIT.search(text, 0, 64) else -1 for text in strings) > 0
