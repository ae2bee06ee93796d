"""Every way from a file to cases."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sortal.cases import Case, Vocabulary, in_batches, uncollected
from sortal.errors import InputError, unknown
from sortal.kb.files import PathLike
from sortal.kb.readers.facts import are_cases, read_given
from sortal.kb.readers.files import check_file, decoding, suffix
from sortal.kb.readers.jsonl import is_linked_data, is_vocabulary, read_jsonl
from sortal.kb.readers.labels import read_labels
from sortal.kb.readers.reading import DATATYPES, Reading, folded, several
from sortal.kb.readers.sme_files import read_dgr, read_meld, read_vcb
from sortal.kb.readers.tables import read_object, read_parquet, read_table, read_tables
from sortal.kb.readers.tables.grid import WORKBOOKS
from sortal.kb.readers.tables.networks import are_networks
from sortal.kb.readers.tables.retyping import as_user_typed
from sortal.kb.store.batches import Batch
from sortal.kb.store.inputs import ReadOptions
from sortal.progress import log
from sortal.scheme import Scheme

if TYPE_CHECKING:
    from sortal.kb.store.drafts import Draft

__all__ = ["RDF_SUFFIXES", "READERS", "ReadOptions", "Reading", "listed", "read", "read_cases", "read_labels"]

READERS: dict[str, Callable[[Path, Reading], Iterator[Case]]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json", ".geojson"), read_jsonl),
    **dict.fromkeys((".csv", ".tsv", ".tab", *WORKBOOKS), read_table),
    **dict.fromkeys((".meld", ".krf"), read_meld),
    ".parquet": read_parquet,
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
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    contexts: Mapping[str, PathLike] | None = None,
    vocabulary: Vocabulary | None = None,
) -> dict[str, Case]:
    """The cases of a file, several, a DataFrame, an array, dicts, or rdflib or networkx graphs, by name.

    `id` is the column that names a table's rows. `cases_of` is the RDF class, or several, whose instances
    are cases, each with the facts within `depth` steps. `exclude` leaves out columns or predicates.
    `types` says which are a "number", "category", "date", "list", "text" or "id", and `encoding` how text
    is saved. `contexts` gives the file that stands for each remote JSON-LD context. Give the
    `vocabulary` of earlier cases to have these checked, and their columns typed, in the same way.

    >>> import numpy as np
    >>> print(*read_cases(np.array([[1.5, 0], [20, 1]]))["1"].facts)
    (x0 this 20.0) (x1 this 1.0)
    """
    reading = read(
        source,
        id=id,
        cases_of=cases_of,
        depth=depth,
        exclude=exclude,
        types=types,
        encoding=encoding,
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
    include: str | Iterable[str] = (),
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    contexts: Mapping[str, PathLike] | None = None,
    vocabulary: Vocabulary | None = None,
    earlier: Callable[[], Draft] | None = None,
    remembered: ReadOptions | None = None,
) -> Reading:
    """Like `read_cases`, but the cases come one at a time, and the RDF is kept as it was spelled.

    `vocabulary` is left unchanged. If there is RDF to read, it joins the draft that `earlier` gives, which
    lends its class axioms and its descriptions of other resources to the new cases. `remembered` gives
    the options that are not given, and `include` ends an exclusion among them.
    """
    remembered = remembered or ReadOptions()
    depth = remembered.depth if depth is None else depth
    if depth < 1:
        raise InputError(f"the depth must be at least 1, not {depth}")
    known = Vocabulary() if vocabulary is None else Vocabulary(vocabulary.values(), vocabulary.labels)
    for datatype in (types or {}).values():
        if datatype not in DATATYPES:
            raise unknown("type", str(datatype), DATATYPES)
    remembered = _including(remembered, several(include), several(exclude))
    names = tuple(dict.fromkeys((*remembered.exclude, *several(exclude))))
    reading = Reading(known, id, several(cases_of), depth, names, remembered, encoding=encoding)
    reading.types = {str(name): datatype for name, datatype in (types or {}).items()}
    if contexts:
        from sortal.kb.readers.rdf.contexts import read_context

        reading.contexts.update((address, read_context(path)) for address, path in contexts.items())
    with uncollected(), decoding(encoding):
        parts = [_open(one, reading) for one in sorted(listed(sources), key=_holds_cases)]
    parts.append(read_tables(reading))
    if reading.documents:
        from sortal.kb.readers.rdf import read_rdf

        place = ", ".join(document.name for document in reading.documents)
        parts.append(as_user_typed(read_rdf(reading, earlier), reading, place))
    reading.cases = _checked(parts, reading)
    return reading


def _including(remembered: ReadOptions, include: tuple[str, ...], exclude: tuple[str, ...]) -> ReadOptions:
    for name in include:
        if folded(name) in map(folded, exclude):
            raise InputError(f"{name!r} cannot be both included and excluded")
        if folded(name) not in map(folded, remembered.exclude):
            raise unknown("excluded column or predicate named", name, remembered.exclude)
    return remembered._replace(
        exclude=[name for name in remembered.exclude if folded(name) not in map(folded, include)]
    )


def _holds_cases(source: Any) -> bool:
    """False for a vocabulary, which must be read before the facts that it declares."""
    is_path = isinstance(source, str | os.PathLike)
    return not (is_path and (suffix(source) == ".vcb" or is_vocabulary(Path(source))))


def listed(sources: Iterable[Any]) -> list[Any]:
    """Each source, out of any list that it came in. Rows, records, networks or cases are one source."""
    found: list[Any] = []
    for source in sources:
        source = list(source) if isinstance(source, Iterator) and not hasattr(source, "read") else source
        first = source[0] if isinstance(source, list | tuple) and source else None
        is_one = isinstance(first, list | tuple | Mapping | Case) or are_networks(first)
        found += source if isinstance(source, list | tuple) and not is_one else [source]
    return found


def _open(source: Any, reading: Reading) -> Iterable[Case]:
    """A source's cases. RDF only joins the reading's documents, and records its tables."""
    if hasattr(source, "namespace_manager"):
        from sortal.kb.readers.rdf.documents import from_rdflib

        reading.documents.append(from_rdflib(source))
        return ()
    if are_cases(source):
        return as_user_typed(read_given(source, reading), reading, "the cases")
    if not isinstance(source, str | os.PathLike):
        return read_object(source, reading)
    path = Path(source)
    check_file(path)
    ending = suffix(path)
    reading.named.append(path)
    reading.files.append(path)
    if ending in RDF_SUFFIXES or (ending == ".json" and (reading.cases_of or is_linked_data(path))):
        from sortal.kb.readers.rdf.documents import read_document

        reading.documents.append(read_document(path, reading.contexts))
        return ()
    if ending == ".txt" and reading.id:
        return read_table(path, reading)
    if ending not in READERS:
        raise InputError(f"{path}: the name must end in one of {' '.join([*READERS, *RDF_SUFFIXES])}")
    return _of_file(READERS[ending](path, reading), path, reading)


def _of_file(cases: Iterable[Case], path: Path, reading: Reading) -> Iterator[Case]:
    """Note which cases a file has, and refuse one that another file has with other facts."""
    names = []
    for case in cases:
        names.append(case.name)
        if len(reading.named) > 1:
            other, digest = reading.digests.setdefault(case.name, (path, own := hash(frozenset(case.facts))))
            if digest != own:
                advice = "to let this one replace it, ingest them one after the other"
                raise InputError(f"{path}: {other} has a different case named {case.name!r}; {advice}")
        yield case
    if names:
        reading.batches.append((path, Batch(names, {}, "name")))


def _checked(parts: list[Iterable[Case]], reading: Reading) -> Iterator[Case]:
    for part in parts:
        cases = in_batches(iter(part))
        # Files of facts are opened when their first case is asked for.
        with decoding(reading.encoding):
            first = list(islice(cases, 1))
        yield from chain(first, cases)
    for name in reading.types:
        if folded(name) not in map(folded, reading.typable | reading.offered):
            raise unknown("column or property to type named", name, reading.typable)
    offered = set(map(folded, reading.offered))
    for name in reading.exclude:
        if name in reading.remembered.exclude:
            if folded(name) in offered:
                log.info("%r is left out, as before; --include brings it back.", name)
        elif folded(name) not in offered:
            # A slip here would leak the very column that was to be kept out.
            raise unknown("column or predicate to exclude named", name, reading.offered)
