"""Every way from a file to cases."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sortal.cases import Case, Vocabulary, in_batches, uncollected
from sortal.errors import InputError, unknown
from sortal.kb.files import PathLike
from sortal.kb.readers.facts import are_cases, read_given
from sortal.kb.readers.files import suffix
from sortal.kb.readers.jsonl import is_vocabulary, read_jsonl
from sortal.kb.readers.labels import read_labels
from sortal.kb.readers.reading import Habits, Reading, folded, several
from sortal.kb.readers.sme_files import read_dgr, read_meld, read_vcb
from sortal.kb.readers.tables import read_frame, read_table
from sortal.kb.readers.tables.grid import WORKBOOKS
from sortal.progress import log
from sortal.scheme import Scheme

if TYPE_CHECKING:
    from pyoxigraph import Quad

__all__ = ["RDF_SUFFIXES", "READERS", "Habits", "Reading", "listed", "read", "read_cases", "read_labels"]

READERS: dict[str, Callable[[Path, Reading], Iterator[Case]]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_jsonl),
    **dict.fromkeys((".csv", ".tsv", ".tab", *WORKBOOKS), read_table),
    **dict.fromkeys((".meld", ".krf"), read_meld),
    ".dgr": read_dgr,
    ".vcb": read_vcb,
}
# These are read together, as one graph.
RDF_SUFFIXES = (
    *(".ttl", ".turtle", ".nt", ".n3", ".trig", ".nq", ".nquads"),
    *(".rdf", ".rdfs", ".owl", ".xml", ".jsonld"),
)


def read_cases(
    source: Any,
    *,
    id: str | None = None,
    cases_of: str | Iterable[str] | None = None,
    depth: int = 2,
    exclude: str | Iterable[str] = (),
    contexts: Mapping[str, PathLike] | None = None,
    vocabulary: Vocabulary | None = None,
) -> dict[str, Case]:
    """The cases of a file, a list of files, a DataFrame, an array or an rdflib Graph, by name.

    `id` is the column that names a table's rows. `cases_of` is the RDF class, or several, whose instances
    are cases, each with the facts within `depth` steps. `exclude` leaves out columns or predicates.
    `contexts` gives the file that stands for each remote JSON-LD context. Give the
    `vocabulary` of earlier cases to have these checked, and their columns typed, in the same way.

    >>> import numpy as np
    >>> print(*read_cases(np.array([[1.5, 0], [20, 1]]))["1"].facts)
    (x0 this 20.0) (x1 this yes)
    """
    reading = read(
        source,
        id=id,
        cases_of=cases_of,
        depth=depth,
        exclude=exclude,
        contexts=contexts,
        vocabulary=vocabulary,
    )
    with uncollected():
        return Scheme.attached(reading.cases)


def read(
    *sources: Any,
    id: str | None = None,
    cases_of: str | Iterable[str] | None = None,
    depth: int | None = None,
    exclude: str | Iterable[str] = (),
    contexts: Mapping[str, PathLike] | None = None,
    vocabulary: Vocabulary | None = None,
    earlier: Iterable[Quad] = (),
    habits: Habits | None = None,
) -> Reading:
    """Like `read_cases`, but the cases come one at a time, and the RDF is kept as it was spelled.

    `vocabulary` is left unchanged. `earlier` quads lend their class axioms and their descriptions of other
    resources to the new cases; they are looked at only if there is RDF to read. `habits` stand in for
    the options that are not given.
    """
    habits = habits or Habits()
    depth = habits.depth if depth is None else depth
    if depth < 1:
        raise InputError(f"the depth must be at least 1, not {depth}")
    known = Vocabulary() if vocabulary is None else Vocabulary(vocabulary.values(), vocabulary.labels)
    names = tuple(dict.fromkeys((*habits.exclude, *several(exclude))))
    reading = Reading(known, id, several(cases_of), depth, names, habits)
    if contexts:
        from sortal.kb.readers.rdf.contexts import read_context

        reading.contexts.update((address, read_context(path)) for address, path in contexts.items())
    with uncollected():
        parts = [_open(one, reading) for one in sorted(listed(sources), key=_holds_cases)]
    if reading.documents:
        from sortal.kb.readers.rdf import read_rdf

        parts.append(read_rdf(reading, earlier))
    reading.cases = _checked(parts, reading)
    return reading


def _holds_cases(source: Any) -> bool:
    """False for a vocabulary, which must be read before the facts that it declares."""
    is_path = isinstance(source, str | os.PathLike)
    return not (is_path and (suffix(source) == ".vcb" or is_vocabulary(Path(source))))


def listed(sources: Iterable[Any]) -> list[Any]:
    """Each source, out of any list that it came in. A list of rows, of records or of cases is one source."""
    found: list[Any] = []
    for source in sources:
        is_list = isinstance(source, list | tuple)
        is_one = not is_list or (source and isinstance(source[0], list | tuple | dict | Case))
        found += [source] if is_one else source
    return found


def _open(source: Any, reading: Reading) -> Iterable[Case]:
    """A source's cases. RDF only joins the reading's documents."""
    if hasattr(source, "namespace_manager"):
        from sortal.kb.readers.rdf.documents import from_rdflib

        reading.documents.append(from_rdflib(source))
        return ()
    if are_cases(source):
        return read_given(source, reading)
    if not isinstance(source, str | os.PathLike):
        return read_frame(source, reading)
    path = Path(source)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; name the files in it")
    if not path.exists():
        raise InputError(f"{path}: there is no such file")
    ending = suffix(path)
    reading.named.append(path)
    reading.files.append(path)
    if ending in RDF_SUFFIXES or (ending == ".json" and reading.cases_of):
        from sortal.kb.readers.rdf.documents import read_document

        reading.documents.append(read_document(path, reading.contexts))
        return ()
    if ending == ".txt" and reading.id:
        return read_table(path, reading)
    if ending not in READERS:
        raise InputError(f"{path}: the name must end in one of {' '.join([*READERS, *RDF_SUFFIXES])}")
    return READERS[ending](path, reading)


def _checked(parts: list[Iterable[Case]], reading: Reading) -> Iterator[Case]:
    for part in parts:
        yield from in_batches(iter(part))
    offered = set(map(folded, reading.offered))
    for name in reading.exclude:
        if name in reading.habits.exclude:
            if folded(name) in offered:
                log.info("%r is left out, as it was of the earlier cases.", name)
        elif folded(name) not in offered:
            # A slip here would leak the very column that was to be kept out.
            raise unknown("column or predicate to exclude named", name, reading.offered)
