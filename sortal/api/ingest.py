"""Files into the knowledge base: cases, text, an export to restore, or an ontology's edited labels."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sortal.api.exclusions import exclude_stored
from sortal.api.origins import Origins
from sortal.api.remove import Removal
from sortal.api.review import rename_from
from sortal.api.round_trip import VERSION
from sortal.cases import Case, Predicate, local_name, uncollected
from sortal.errors import InputError
from sortal.kb.files import PathLike
from sortal.kb.store import Store, inputs, texts
from sortal.kb.terms import DEFAULT_BASE, DEFAULT_COLLECTION, PREFIXES
from sortal.progress import log, task
from sortal.scheme import Scheme
from sortal.wording import counted

if TYPE_CHECKING:
    from sortal.kb.readers import Reading


class Ingested(NamedTuple):
    """How many cases were read, how many of them were new, and what was made of each column."""

    cases: int
    new: int
    columns: dict[str, str]


def ingest(
    store: Store,
    *sources: Any,
    id: str | None = None,
    cases_of: str | Iterable[str] | None = None,
    depth: int | None = None,
    exclude: str | Iterable[str] = (),
    include: str | Iterable[str] = (),
    types: Mapping[str, str] | None = None,
    encoding: str | None = None,
    contexts: Mapping[str, PathLike] | None = None,
    concepts: Any = None,
    language: str | None = None,
    collection: str | None = None,
) -> Ingested:
    """Add cases, or those of files, DataFrames, dicts or graphs. A case of the same name is replaced.

    `id`, `cases_of`, `depth` (at first 2), `types` and `contexts` hold for later files too, and `exclude`
    holds until `include`. A file that comes again loses the cases that it no longer has.
    Text goes with its `concepts`. A `.nq` or `.trig` export restores a whole knowledge base, and an
    exported ontology or thesaurus brings back the edits made in it. On an error, nothing is kept.
    """
    from sortal.kb import readers
    from sortal.kb.readers.files import decoding

    listed = readers.listed(sources)
    if not listed and concepts is None:
        raise InputError("there is nothing to ingest")
    if collection and "/" in collection:
        raise InputError(f"a collection's name cannot have a slash, as {collection!r} has")
    kinds = defaultdict(list)
    for source in listed:
        kind = _kind(Path(source), cases_of) if isinstance(source, str | os.PathLike) else "cases"
        kinds[kind].append(source if kind == "cases" else Path(source))
    if id and concepts is None and not kinds["cases"]:
        # Only a table has an id, and spreadsheets save tab-separated ones as .txt.
        kinds["cases"] = kinds.pop("text", [])
    if kinds["dump"] and len(listed) > 1:
        raise InputError(f"{kinds['dump'][0]} is a whole knowledge base; restore it alone")

    result, collection = Ingested(0, 0, {}), collection or DEFAULT_COLLECTION
    with decoding(encoding), store.writing():
        if kinds["dump"]:
            result = _restore(store, kinds["dump"][0])
        if kinds["cases"]:
            options = {
                "id": id,
                "cases_of": cases_of,
                "depth": depth,
                "exclude": exclude,
                "include": include,
                "types": types,
                "contexts": contexts,
            }
            result = _ingest_cases(store, kinds["cases"], collection, options)
        if kinds["text"] or concepts is not None:
            inputs.protect(store, _ingest_text(store, kinds["text"], concepts, collection, language))
        for path in kinds["ontology"]:
            rename_from(store, path)
    if kinds["cases"] or kinds["dump"]:
        _report(result)
    return result


def _restore(store: Store, path: Path) -> Ingested:
    from sortal.kb.dump import restore

    restore(store, path)
    total = sum(store.collections().values())
    return Ingested(total, total, {})


def _ingest_cases(store: Store, sources: list[Any], collection: str, options: dict[str, Any]) -> Ingested:
    from sortal.kb.readers import read
    from sortal.kb.store.drafts import open_draft

    remembered, draft = inputs.read_options(store, collection), cache(partial(open_draft, store, collection))
    vocabulary, removal = store.vocabulary(), Removal(store, collection)
    reading = read(*sources, vocabulary=vocabulary, earlier=draft, remembered=remembered, **options)
    if reading.documents:
        from sortal.api import editions, ingest_rdf

        editions.replace_editions(store, collection, reading.documents, draft(), removal)
        withdrawn = editions.withdraw(store, collection, reading.documents, draft())
    before = store.case_sizes(collection).keys()
    names, from_rdf = set(), set()
    origins = Origins(store, collection, before, reading)
    reading.may_take, reading.retypes_earlier = origins.may_take, True

    def stored() -> Iterator[Case]:
        with task("Ingesting") as advance:
            put = store.put_cases(reading.cases, collection, bool(reading.documents), reading.classes)
            for case, subject in put:
                names.add(case.name)
                if subject:
                    from_rdf.add(case.name)
                # Predicate calculus has no columns to report on.
                if case.anchor is not None or reading.tables or reading.documents:
                    yield case
                advance(1)

    with uncollected():
        made = Scheme.fit(stored()).summary()
    for name, predicate in reading.vocabulary.items():
        if name in made:
            made[name] = _summary(predicate, made[name])
    origins.record(names, removal)
    store.put_vocabulary(reading.vocabulary)
    if changed := reading.retyped_since(vocabulary):
        _retype_stored(store, changed, reading, collection, names)
    inputs.put_read_options(store, collection, reading.learned())
    inputs.protect(store, reading.files)
    if reading.documents:
        gone = ingest_rdf.keep_rdf(
            store, collection, reading, draft(), vocabulary, from_rdf, before, withdrawn
        )
        if gone:
            removal.take_out(gone)
        draft.cache_clear()
        reading.documents.clear()
    if before and set(reading.exclude) - set(remembered.exclude):
        exclude_stored(store, collection, reading, before - names)
    removal.finish(names)
    labels = {name: name if name == local_name(name) else reading.vocabulary.label(name) for name in made}
    uses = Counter(labels.values())
    columns = {label if uses[label] == 1 else name: made[name] for name, label in labels.items()}
    return Ingested(len(names), len(names - before), columns)


def _summary(predicate: Predicate, learned: str) -> str:
    """What was made of a column, given what the scheme says of it."""
    if predicate.datatype == "yes/no":
        return predicate.datatype
    if predicate.datatype == "list":
        return learned.replace("category", "list")
    return learned.replace("number", f"number in {predicate.unit}") if predicate.unit else learned


def _retype_stored(
    store: Store, predicates: set[str], reading: Reading, collection: str, fresh: set[str]
) -> None:
    """Bring the earlier cases into line with these predicates' new types. All collections share them."""
    from sortal.kb.readers.tables.retyping import retyping

    def earlier(scope: str) -> Iterator[Case]:
        return (case for case in store.cases(scope) if scope != collection or case.name not in fresh)

    for scope in store.collections():
        retyped = retyping(earlier(scope), predicates, reading, "the earlier cases")
        store.rewrite_cases(scope, (new for old in earlier(scope) if (new := retyped(old)) != old))
    for name in sorted(predicates):
        label, datatype = reading.vocabulary.label(name), reading.vocabulary[name].datatype
        log.warning(
            "%r is now of type %s in all cases; learn anew for a hierarchy to use that.", label, datatype
        )


def _ingest_text(
    store: Store, paths: list[Path], concepts: Any, collection: str, language: str | None
) -> list[Path]:
    """Add sentences and terms to a collection's. Returns the files that were read."""
    from sortal.kb.readers.text import read_sentences, read_terms, text_files
    from sortal.kb.store.contents import Contents, digest
    from sortal.reasoners.bcf.words import check_language, spaced

    earlier = texts.language(store, collection)
    check_language(language := (language or earlier).lower())
    if language != earlier and collection in texts.collections(store):
        log.warning("All text of the collection is now read as %r, and no longer as %r.", language, earlier)
    texts.put_language(store, collection, language)
    files = text_files(paths)
    if concepts is not None:
        # A term that differs from an earlier one only in letter case takes its place.
        terms = read_terms(concepts)
        known = {term.casefold(): term for term in (*texts.terms(store, collection), *terms)}
        texts.put_terms(store, collection, known.values())
        kept = len(known) - len(terms)
        log.info(
            "Ingested %s%s.", counted(len(terms), "term"), f", beside {kept:,} from before" if kept else ""
        )
        if isinstance(concepts, str | os.PathLike):
            files = [file for file in files if not file.samefile(concepts)]
    contents = Contents(store, collection)

    def sentences() -> Iterator[str]:
        for file in files:
            digests = bytearray()
            for sentence in spaced(read_sentences(file, language), file):
                digests += digest(sentence)
                yield sentence
            contents.put(file, bytes(digests))

    with task("Ingesting text"):
        total = texts.add_sentences(store, collection, sentences())
    if withdrawn := {one.tobytes() for one in contents.withdrawn()}:
        texts.drop_sentences(store, collection, lambda sentence: digest(sentence) in withdrawn)
        log.warning("Removed %s that the files no longer have.", counted(len(withdrawn), "sentence"))
    if paths:
        if not total:
            raise InputError(f"{', '.join(map(str, paths))}: there is no text")
        log.info("Ingested %s.", counted(total, "sentence"))
    return files


def _kind(path: Path, cases_of: object) -> str:
    from sortal.kb.dump import is_dump
    from sortal.kb.readers.files import check_file, holds
    from sortal.kb.readers.text import is_text

    if not path.is_dir():
        check_file(path)
    if is_text(path):
        return "text"
    if is_dump(path):
        return "dump"
    if (
        cases_of
        or path.suffix.lower() not in (".owl", ".rdf", ".ttl", ".nt", ".xml", ".n3", ".jsonld")
        or not path.is_file()
    ):
        return "cases"
    # An editor may have saved it in another syntax, with a prefix for the namespace.
    is_exported = holds(path, b"cohesiveness") and holds(path, PREFIXES["sortal"].encode())
    is_thesaurus = holds(path, b"ConceptScheme") and any(
        holds(path, sign.encode()) for sign in (VERSION, DEFAULT_BASE)
    )
    return "ontology" if is_exported or is_thesaurus else "cases"


def _report(ingested: Ingested) -> None:
    replaced = ingested.cases - ingested.new
    log.info(
        "Ingested %s%s.", counted(ingested.cases, "case"), f", replacing {replaced:,}" if replaced else ""
    )
    by_kind = defaultdict(list)
    for column, made in ingested.columns.items():
        by_kind[made].append(column)
    for made, columns in by_kind.items():
        log.info("  %s: %s", made, ", ".join(columns))
