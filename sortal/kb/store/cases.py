"""Collections of cases, and their vocabulary."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import copy
from functools import lru_cache
from typing import Any

from sortal import __version__
from sortal.cases import Case, LazyCases, Packing, Vocabulary, in_batches
from sortal.errors import InputError, UnknownNameError, unknown
from sortal.kb.files import replacing
from sortal.kb.graphs import GraphReader, GraphWriter
from sortal.kb.ontology.predicates import predicate_triples, read_predicates
from sortal.kb.store import batches, labels
from sortal.kb.store.database import Row, Shown
from sortal.kb.store.records import Records
from sortal.kb.store.shelf import Shelf, Unpacker
from sortal.kb.terms import DEFAULT_COLLECTION, Memo, bare, join, resource
from sortal.progress import tracked
from sortal.scheme import Scheme

_OF_COLLECTION = "FROM rows WHERE kind = 'case' AND scope = ?"
_INSTANCES = f"{_OF_COLLECTION} AND subject NOT NULL AND instance_of NOT NULL"
# How many of the cases that were read last are kept, since one job asks for the same ones several times.
_MOST_KEPT = 20_000


class Collections(Records):
    _vocabulary: tuple[object, Vocabulary] | None = None
    _memo: tuple[object, dict[str, Any]] | None = None
    _subjects: tuple[Vocabulary, object, Vocabulary] | None = None

    def vocabulary(self) -> Vocabulary:
        """The predicates and labels of all collections. It is shared: copy it to change it."""
        if not self.exists():
            return Vocabulary()
        with self.reading():
            version = self.select(
                f"SELECT digest FROM rows WHERE kind = 'predicates' UNION ALL SELECT digest {labels.RECORDS}"
            )
            known = self._vocabulary
            if known is None or known[0] != version:
                predicates = read_predicates((self.get("predicates", "", "") or b"").decode(), self.iris)
                known = self._vocabulary = version, Vocabulary(predicates, labels.read_labels(self))
            return known[1]

    def put_vocabulary(self, vocabulary: Vocabulary) -> None:
        with self.writing():
            row = Row("predicates", "", "", self.iris.mint("predicates"), Shown.BY_DEFAULT)
            self.put(row, join(predicate_triples(vocabulary, self.iris)).encode())
            labels.put_labels(self, vocabulary.labels)

    def collections(self) -> dict[str, int]:
        """The number of cases in each collection."""
        return dict(self.select("SELECT scope, count(*) FROM rows WHERE kind = 'case' GROUP BY scope"))

    def collection(self, name: str | None = None) -> str:
        """A collection's name. Without one, the default collection, or the only one that has cases."""
        if name is not None:
            return name
        with self.reading():
            if self.select(f"SELECT 1 {_OF_COLLECTION} LIMIT 1", DEFAULT_COLLECTION):
                return DEFAULT_COLLECTION
            names = list(self.collections())
        if len(names) > 1:
            raise InputError(f"choose one of the collections with --collection: {', '.join(names)}")
        return names[0] if names else DEFAULT_COLLECTION

    def require_cases(self, collection: str) -> None:
        known = self.collections()
        if collection not in known:
            advice = "`sortal ingest FILE` adds some, and text is for `sortal categorize`"
            advice = f"the collections with cases are {', '.join(known)}" if known else advice
            raise InputError(f"the collection {collection!r} of {self.path} has no cases; {advice}")

    def case(self, name: str, collection: str | None = None) -> Case:
        return next(self.cases(collection, [name]))

    def cases(self, collection: str | None = None, names: Iterable[str] | None = None) -> Iterator[Case]:
        """The named cases, or all in the order of ingesting, as they are when this is called."""
        with self.reading():
            bodies, read = self._bodies(self.collection(collection), names), self._reader(collection)
        cases = itertools.starmap(read, bodies)
        return cases if len(bodies) < 1000 else tracked("Reading cases", in_batches(cases), len(bodies))

    def lazy_cases(self, collection: str | None = None) -> LazyCases:
        """A collection's cases by name, as they are now, for work that needs only some at a time."""
        with self.reading():
            collection = self.collection(collection)
            shelf = self._shelf(collection)
            reader = GraphReader(self.iris, self._vocabulary_of(collection))
            # Workers have no use for the labels.
            unpack = Unpacker(str(self.path), self.iris, Vocabulary(self.vocabulary().values()))
            version = collection, self.cases_stamp(collection), self.vocabulary()
        if self._memo is None or self._memo[0] != version:
            self._memo = version, {}
        read = lru_cache(_MOST_KEPT)(lambda name: next(unpack(shelf.take([name]), reader)))
        return LazyCases(shelf.numbers, read, self._memo[1], Packing(shelf.take, unpack))

    def case_sizes(self, collection: str | None = None) -> dict[str, int]:
        """Each case's number of facts."""
        return dict(
            self.select(f"SELECT key, size {_OF_COLLECTION} ORDER BY id", self.collection(collection))
        )

    def case_digests(self, collection: str | None = None) -> dict[str, bytes]:
        """A hash of each case's facts."""
        return dict(
            self.select(f"SELECT key, digest {_OF_COLLECTION} ORDER BY id", self.collection(collection))
        )

    def cases_stamp(self, collection: str | None = None) -> str:
        """A text that changes whenever cases are written to a collection or removed from it."""
        return self.meta(f"cases/{self.collection(collection)}") or "none"

    def scheme(self, collection: str | None = None) -> Scheme:
        """The scheme of a collection's cases as they are now. Fitting reads them all, so it is cached."""
        with self.reading():
            path = self.cache() / f"scheme-{__version__}-{self.cases_stamp(collection)}.json"
            try:
                return Scheme.from_json(json.loads(path.read_bytes()))
            except (OSError, ValueError, KeyError):
                scheme = Scheme.fit(self.cases(collection))
        for stale in path.parent.glob("scheme-*.json"):
            stale.unlink(missing_ok=True)
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(scheme.to_json()), "utf-8")
        return scheme

    def case_places(self) -> list[tuple[str, str, str, str | None]]:
        """The collection, name, graph and own term of every case, the default collection's last."""
        return self.select(
            "SELECT scope, key, graph, subject FROM rows WHERE kind = 'case' ORDER BY scope = ?, scope",
            DEFAULT_COLLECTION,
        )

    def put_cases(
        self,
        cases: Iterable[Case],
        collection: str,
        from_rdf: bool = False,
        classes: Mapping[str, str] | None = None,
    ) -> Iterator[tuple[Case, str | None]]:
        """Store cases as they pass, inside `writing()`. Each comes back with its term, if it is from RDF.

        `classes` has the user's class that each is an instance of, by the time that the case comes.
        """
        iris, terms = self.iris, Memo(resource)
        writer = GraphWriter(iris)
        self.touch(collection)
        for case in cases:
            graph, shown, subject = iris.case(collection, case.name), Shown.BY_DEFAULT, None
            if case.iri or (from_rdf and case.name.startswith("_:")):
                # Its facts may be inherited, so the default graph has the user's own triples instead.
                subject, shown = resource(case.iri or case.name), Shown.BY_NAME
            kind = classes.get(case.name) if classes else None
            row = Row(
                "case", collection, case.name, graph, shown, len(case.facts), subject, kind and terms[kind]
            )
            self.put(row, writer.case(case, subject).encode())
            yield case, row.subject

    def put_changed(self, cases: Iterable[Case], collection: str) -> set[str]:
        """Store the cases from RDF whose facts differ in more than their order. Returns their names."""
        writer = GraphWriter(self.iris)

        def is_changed(case: Case) -> bool:
            if (stored := self.get("case", collection, case.name)) is None:
                return True
            old = stored.decode()
            new = writer.case(case, resource(case.iri or case.name))
            return old != new and set(old.split("\n")) != set(new.split("\n"))

        return {case.name for case, _ in self.put_cases(filter(is_changed, cases), collection, from_rdf=True)}

    def rewrite_cases(self, collection: str, cases: Iterable[Case]) -> None:
        """Give stored cases other facts. Each keeps its term and its class."""
        writer = GraphWriter(self.iris)
        for number, case in enumerate(cases):
            if not number:
                self.touch(collection)
            heads = f"SELECT graph, shown, subject, instance_of {_OF_COLLECTION} AND key = ?"
            [(graph, shown, subject, kind)] = self.select(heads, collection, case.name)
            row = Row("case", collection, case.name, graph, shown, len(case.facts), subject, kind)
            self.put(row, writer.case(case, subject).encode())

    def case_texts(self, collection: str, names: Iterable[str]) -> Iterator[str]:
        """The stored triples of some cases."""
        return (self.unpack(body).decode() for _, body in self._bodies(collection, names))

    def case_subjects(self, collection: str) -> dict[str, tuple[str, str | None]]:
        """The own term of each case from RDF, and its class, which a named graph has not."""
        found = self.select(
            f"SELECT key, subject, instance_of {_OF_COLLECTION} AND subject NOT NULL", collection
        )
        return {name: (subject, kind) for name, subject, kind in found}

    def cases_of_other_classes(self, collection: str, classes: Iterable[str]) -> dict[str, str | None]:
        """The cases from RDF that are of none of these classes, each with its own. A named graph has none."""
        terms = list(map(resource, classes))
        is_other = f"subject NOT NULL AND coalesce(instance_of, '') NOT IN ({', '.join('?' * len(terms))})"
        return dict(
            self.select(f"SELECT key, instance_of {_OF_COLLECTION} AND {is_other}", collection, *terms)
        )

    def large_cases(self, collection: str, size: int) -> list[str]:
        """Those with at least so many facts."""
        return [
            name for (name,) in self.select(f"SELECT key {_OF_COLLECTION} AND size >= ?", collection, size)
        ]

    def set_classes(self, collection: str, classes: Mapping[str, str | None]) -> None:
        """Note the user's class that each of some cases is an instance of."""
        statement = "UPDATE rows SET instance_of = ? WHERE (kind, scope, key) = ('case', ?, ?)"
        for name, iri in classes.items():
            self.execute(statement, iri and resource(iri), collection, name)

    def remove_cases(self, collection: str, names: Collection[str]) -> None:
        """Remove cases, and leave the user's RDF as it is."""
        with self.writing():
            terms = {name: term for name in names if (term := self._of_case("subject", collection, name))}
            if terms:
                # Hierarchies go on naming them until they are updated.
                self.put_record(f"removed/{collection}", self.json(f"removed/{collection}", {}) | terms)
            for name in names:
                self.delete("case", collection, name)
            batches.forget(self, collection, names)
            self.touch(collection)

    def remove_collection(self, collection: str) -> int:
        """Remove a collection's cases, RDF and records. Returns the number of cases."""
        with self.writing():
            names, records = self.case_sizes(collection), self.record_names(f"collection/{collection}/")
            graphs = self.execute("DELETE FROM rows WHERE kind = 'source' AND scope = ?", collection).rowcount
            if not (names or records or graphs):
                raise unknown("collection", collection, self.collections())
            self.remove_cases(collection, names)
            for record in records:
                self.delete_record(record)
        return len(names)

    def case_terms(self, collection: str) -> Callable[[str], str]:
        """Gives the term of each of a collection's cases, and of those that were removed."""
        iris = self.iris
        with self.reading():
            known = dict(
                self.execute(f"SELECT key, subject {_OF_COLLECTION} AND subject NOT NULL", collection)
            )
            for name, term in self.json(f"removed/{collection}", {}).items():
                if not self.select(f"SELECT 1 {_OF_COLLECTION} AND key = ?", collection, name):
                    known[name] = term
        return lambda name: known.get(name) or iris.case(collection, name)

    def classes(self, collection: str) -> list[str]:
        """The terms of the user's classes that a collection's cases were read as instances of."""
        return sorted(
            term for (term,) in self.select(f"SELECT DISTINCT instance_of {_INSTANCES}", collection)
        )

    def covering_classes(self, collection: str) -> list[str]:
        """The same if every case is an instance of one of them, and else none."""
        with self.reading():
            if not (classes := self.classes(collection)):
                return []
            counts = [self.select(f"SELECT count(*) {of}", collection) for of in (_INSTANCES, _OF_COLLECTION)]
        return classes if counts[0] == counts[1] else []

    def touch(self, collection: str) -> None:
        self.set_meta(f"cases/{collection}", os.urandom(12).hex())
        self.set_meta(f"touched/{collection}", self.meta("clock") + 1)

    def _shelf(self, collection: str) -> Shelf:
        with self.reading():
            # A damaged row may hold anything, and is reported when it is unpacked.
            bodies = f"SELECT key, CAST(body AS BLOB) {_OF_COLLECTION} ORDER BY id"
            return Shelf(self.execute(bodies, collection))

    def _bodies(self, collection: str, names: Iterable[str] | None = None) -> Shelf | list[tuple[str, bytes]]:
        if names is None:
            return self._shelf(collection)
        return [(name, self._of_case("body", collection, name)) for name in names]

    def _reader(self, collection: str | None) -> Callable[[str, bytes], Case]:
        reader = GraphReader(self.iris, self._vocabulary_of(self.collection(collection)))
        return lambda name, body: reader.read(self.unpack(body).decode(), name)

    def _vocabulary_of(self, collection: str) -> Vocabulary:
        """The shared vocabulary or, where the cases are of one class, a copy that says which."""
        shared, key = self.vocabulary(), (collection, self.cases_stamp(collection))
        if self._subjects is None or self._subjects[0] is not shared or self._subjects[1] != key:
            classes, own = self.covering_classes(collection), shared
            if len(classes) == 1:
                own = copy(shared)
                own.subject = bare(classes[0])
            self._subjects = shared, key, own
        return self._subjects[2]

    def _of_case(self, column: str, collection: str, name: str) -> Any:
        with self.reading():
            found = self.select(f"SELECT {column} {_OF_COLLECTION} AND key = ?", collection, name)
            if found:
                return found[0][0]
            names = self.case_sizes(collection)
            elsewhere = self.select("SELECT scope FROM rows WHERE kind = 'case' AND key = ?", name)
        if elsewhere:
            raise UnknownNameError(
                f"the case {name!r} is in --collection {elsewhere[0][0]}, not {collection}"
            )
        raise unknown("case", name, names)
