"""Cases in and out of the knowledge base, and queries over it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.api.base import Base, counted
from sortal.cases import Case
from sortal.errors import InputError, unknown
from sortal.kb.store.sources import revise_sources, source_quads
from sortal.kb.terms import DEFAULT_COLLECTION, resource
from sortal.progress import log, task
from sortal.scheme import Scheme

if TYPE_CHECKING:
    from sortal.kb.readers.reading import Reading
    from sortal.kb.sparql import Rows


class Ingested(NamedTuple):
    """How many cases were read, how many of them were new, and what was made of each column."""

    cases: int
    new: int
    columns: dict[str, str]


class CaseRow(NamedTuple):
    case: str
    facts: int


class Data(Base):
    def ingest(
        self,
        *sources: Any,
        id: str | None = None,
        cases_of: str | None = None,
        depth: int = 2,
        exclude: str | Iterable[str] = (),
        concepts: Any = None,
        language: str | None = None,
        collection: str | None = None,
    ) -> Ingested:
        """Add the cases of files, DataFrames or rdflib Graphs. A case of the same name is replaced.

        Text goes with its `concepts`. A `.nq` or `.trig` export restores a whole knowledge base, and an
        exported ontology brings back the labels that were edited in it. On an error, nothing is kept.
        """
        from sortal.kb.dump import is_dump, restore

        listed = [one for source in sources for one in (source if _is_list_of_paths(source) else [source])]
        paths = [Path(source) for source in listed if isinstance(source, str | os.PathLike)]
        if not listed and concepts is None:
            raise InputError("there is nothing to ingest")
        collection = collection or DEFAULT_COLLECTION
        with self.store.writing():
            if dump := next(filter(is_dump, paths), None):
                if len(listed) > 1:
                    raise InputError(f"{dump} is a whole knowledge base; restore it alone")
                restore(self.store, dump)
                total = sum(self.store.collections().values())
                log.info("Restored %s, with %s.", self.store.path, counted(total, "case"))
                return Ingested(total, total, {})
            texts = [path for path in paths if _is_text(path, concepts)]
            edited = [] if cases_of else list(filter(_is_own_ontology, paths))
            others = [one for one in listed if not _is_among(one, [*texts, *edited])]
            result = Ingested(0, 0, {})
            if others:
                result = self._ingest_cases(
                    others, collection, id=id, cases_of=cases_of, depth=depth, exclude=exclude
                )
            if texts or concepts is not None:
                options = {"language": language} if language else {}
                self._topic("_ingest_text")(texts, concepts=concepts, collection=collection, **options)
                self._protect(
                    [*texts, *([Path(concepts)] if isinstance(concepts, str | os.PathLike) else [])]
                )
            for path in edited:
                self._topic("rename_from")(path)
        return result

    def cases(self, collection: str | None = None) -> list[CaseRow]:
        """Each case's name and number of facts, in the order of ingesting."""
        with self.store.reading():
            if collection is not None and collection not in self.store.collections():
                raise unknown("collection of cases", collection, self.store.collections())
            return list(map(CaseRow._make, self.store.case_sizes(collection).items()))

    def case(self, name: str, collection: str | None = None) -> Case:
        """A stored case, equal to the one that was ingested."""
        with self.store.reading():
            case = self.store.case(name, collection)
            case.scheme = self._scheme(collection)
        return case

    def remove(self, *cases: str, collection: str | None = None) -> int:
        """Remove the named cases, or without names a whole `collection`. Returns the number of cases.

        Hierarchies keep them as members until `update`.
        """
        names = [name for given in cases for name in ([given] if isinstance(given, str) else given)]
        if not cases and collection is None:
            raise InputError("name the cases to remove, or a collection")
        store = self.store
        scope = store.collection(collection)
        with store.writing():
            if not cases:
                names, records = list(store.case_sizes(scope)), store.record_names(f"collection/{scope}/")
                graphs = [graph for graph, _ in store.texts("source", scope)]
                if not (names or records or graphs):
                    raise unknown("collection", scope, store.collections())
                for record in records:
                    store.delete_record(record)
                revise_sources(store, scope, (), graphs)
            named = [case for case in store.cases(scope, names)] if cases else []
            store.remove_cases(scope, names)
            self._revise_sources(scope, {case.name: case.anchor is None for case in named if _is_rdf(case)})
        log.info("Removed %s.", counted(len(set(names)), "case"))
        return len(set(names))

    def query(self, sparql: str | os.PathLike[str]) -> Rows | bool:
        """Answer a SPARQL 1.1 query, given as text or as a file: named tuples, or a boolean for ASK."""
        from sortal.kb.readers.files import read_text
        from sortal.kb.sparql import as_rows, evaluate

        text = os.fspath(sparql)
        if os.path.exists(text) or not re.search(r"[{<]|(?i:describe)\s", text):  # noqa: PTH110
            text = read_text(text)
        with evaluate(self.store, text, self._sparql_functions()) as results:
            return as_rows(results)

    def _sparql_functions(self) -> dict[str, Callable[..., Any]]:
        """Extra functions for queries, by IRI. They take and return pyoxigraph's terms."""
        return {}

    def _ingest_cases(self, sources: list[Any], collection: str, **options: Any) -> Ingested:
        from sortal.kb.readers import read

        store = self.store
        before = store.case_sizes(collection)
        earlier = source_quads(store, collection)
        reading = read(sources, vocabulary=store.vocabulary(), earlier=earlier, **options)
        names: set[str] = set()
        from_rdf: dict[str, bool] = {}

        def noted(cases: Iterable[Case]) -> Iterator[Case]:
            with task("Ingesting") as advance:
                for case in cases:
                    names.add(case.name)
                    if reading.documents and _is_rdf(case):
                        from_rdf[case.name] = case.anchor is None
                    yield case
                    advance(1)

        scheme = Scheme.fit(store.put_cases(noted(reading.cases), collection, bool(reading.documents)))
        store.put_vocabulary(reading.vocabulary)
        self._protect(reading.files)
        if reading.documents:
            self._keep_rdf(reading, collection, from_rdf, before)
        columns = {reading.vocabulary.label(name): made for name, made in scheme.summary().items()}
        result = Ingested(len(names), len(names - before.keys()), columns)
        _report(result)
        return result

    def _keep_rdf(
        self, reading: Reading, collection: str, cases: dict[str, bool], before: dict[str, int]
    ) -> None:
        quads = (quad for document in reading.documents for quad in document.quads)
        self._revise_sources(collection, {name: cases[name] for name in cases.keys() & before.keys()}, quads)
        if reading.cases_of:
            self.store.set_class(collection, cases, reading.cases_of)
        prefixes = {
            prefix: iri for document in reading.documents for prefix, iri in document.prefixes.items()
        }
        self.store.put_record("prefixes", dict(sorted((self.store.json("prefixes", {}) | prefixes).items())))

    def _revise_sources(
        self, collection: str, gone: dict[str, bool], quads: Iterable[Any] | None = None
    ) -> None:
        """`gone` tells of each replaced or removed case whether it was a named graph or a resource."""
        if gone or quads is not None:
            graphs = {resource(name) for name, is_graph in gone.items() if is_graph}
            subjects = {resource(name) for name, is_graph in gone.items() if not is_graph}
            revise_sources(self.store, collection, subjects, graphs, quads or ())

    def _topic(self, method: str) -> Callable[..., Any]:
        """A method that another topic gives `KnowledgeBase`."""
        return getattr(self, method)


def _is_list_of_paths(source: Any) -> bool:
    return isinstance(source, list | tuple) and all(isinstance(one, str | os.PathLike) for one in source)


def _is_among(source: Any, paths: list[Path]) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source) in paths


def _is_rdf(case: Case) -> bool:
    return bool(case.iri) or case.name.startswith("_:")


def _is_text(path: Path, concepts: Any) -> bool:
    from sortal.kb.readers import RDF_SUFFIXES, READERS
    from sortal.kb.readers.files import suffix

    if not path.exists():
        return False
    ending = suffix(path)
    return (
        path.is_dir()
        or ending == ".txt"
        or (concepts is not None and ending not in (*READERS, *RDF_SUFFIXES))
    )


def _is_own_ontology(path: Path) -> bool:
    """Whether this is an ontology that sortal exported, in whatever syntax an editor saved it."""
    if path.suffix.lower() not in (".owl", ".rdf", ".ttl", ".nt", ".xml") or not path.is_file():
        return False
    content = path.read_bytes()
    return b"urn:sortal:vocabulary#" in content and b"cohesiveness" in content


def _report(ingested: Ingested) -> None:
    replaced = ingested.cases - ingested.new
    log.info(
        "Ingested %s%s.", counted(ingested.cases, "case"), f", replacing {replaced:,}" if replaced else ""
    )
    by_kind: dict[str, list[str]] = {}
    for column, made in ingested.columns.items():
        by_kind.setdefault(made, []).append(column)
    for made, columns in by_kind.items():
        log.info("  %s: %s", ", ".join(columns), made)
