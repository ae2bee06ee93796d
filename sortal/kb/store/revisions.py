"""Hierarchies. Each run adds a revision. A name's latest is kept whole, and the others as `deltas`."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple
from zlib import crc32

from sortal.cases import Case, uncollected
from sortal.errors import InputError, UnknownNameError, unknown
from sortal.hierarchy import Hierarchy, Member
from sortal.kb.graphs import GraphReader, GraphWriter
from sortal.kb.ontology.hierarchies import HierarchyReader, HierarchyWriter
from sortal.kb.ontology.runs import Revision, Run, read_run, run_triples
from sortal.kb.store import deltas, traces
from sortal.kb.store.cases import Collections
from sortal.kb.store.database import Row, Shown
from sortal.kb.store.triples import collection_expressions
from sortal.kb.terms import DEFAULT_COLLECTION, RDF, RDFS, SORTAL, Iris, Memo, bare, descriptions, join
from sortal.progress import task

# Members are stored in graphs of at most about this many, so that finding or moving one reads few others.
MEMBERS_IN_A_GRAPH = 512
_GRAPHS = "tree", "evidence", "generalization", "members"
# The kinds of row whose scope is a revision's number.
REVISION_KINDS = (*_GRAPHS, "state", deltas.KIND)


class Changes(NamedTuple):
    """The names of the cases that a hierarchy has not seen as they are now."""

    added: list[str]
    changed: list[str]
    removed: list[str]


class Revisions(Collections):
    _last_places: tuple[object, dict[str, Member], dict[str, tuple[Member, ...]]] = None, {}, {}

    def begin(self, learner: str, name: str | None = None, collection: str | None = None) -> Run:
        """Call before reading the input. No lock is held: what arrives meanwhile is left to an update."""
        with self.reading():
            # Text is kept in records, so which collections have cases says nothing of it.
            scope = collection or DEFAULT_COLLECTION if learner == "bcf" else self.collection(collection)
            name = name or (learner if scope == DEFAULT_COLLECTION else f"{scope}.{learner}")
            if name.isdecimal():
                raise InputError(f"a hierarchy's name cannot be a number, as {name} would mean a revision")
            last = self.latest(name)
            if last.learner != learner if last else name in Iris.CONCEPTS.keys() - {learner}:
                raise InputError(f"the name {name!r} belongs to another learner's hierarchy")
            return Run(learner, name, scope, self.clock(), datetime.now().astimezone())

    def revisions(self, name: str | None = None) -> list[Revision]:
        """Those of one name, or all; the oldest first."""
        return [revision for revision in self._newest_first() if name in (None, revision.name)][::-1]

    def latest_by_name(self) -> dict[str, Revision]:
        return {revision.name: revision for revision in self.revisions()}

    def latest(self, name: str) -> Revision | None:
        return next((revision for revision in self._newest_first() if revision.name == name), None)

    def find_revision(self, which: str | int | None = None) -> Revision | None:
        """The latest of all, of a name or of a learner, or the one with a number."""
        with self.reading():
            if isinstance(which, int) or (which and which.isdecimal()):
                return next((r for r in self._newest_first() if r.number == int(which)), None)
            withheld = traces.withheld(self)

            def first(is_wanted: Callable[[Revision], bool]) -> Revision | None:
                shown = (r for r in self._newest_first() if r.number > withheld.get(r.name, 0))
                return next(filter(is_wanted, shown), None)

            return first(lambda r: which in (None, r.name)) or first(lambda r: r.learner == which)

    def revision(self, which: str | int | None = None) -> Revision:
        found = self.find_revision(which)
        if found:
            return found
        names = {revision.name for revision in self.revisions()}
        if not names:
            raise UnknownNameError(f"{self.path} has no hierarchy yet; `sortal cluster` learns one")
        if which is None or which in names:
            raise UnknownNameError("the hierarchy's cases were removed; `sortal cluster` learns a new one")
        raise unknown("hierarchy or revision", str(which), names)

    def concept_iri(self, revision: Revision, id: str) -> str:
        return bare(self.iris.concept(revision.learner, id))

    def concept_iris(self, revision: Revision) -> Memo:
        """For many concepts: the IRI of each id, and None for None."""
        iris = self.iris
        return Memo(lambda id: None if id is None else bare(iris.concept(revision.learner, id)))

    def tree(self, revision: Revision, *, members: bool = False, state: bool = False) -> Hierarchy:
        """A hierarchy without evidence or generalizations, and with no more than is asked for."""
        return self.hierarchy(revision, members=members, evidence=False, generalizations=False, state=state)

    def hierarchy(
        self,
        revision: Revision,
        *,
        members: bool = True,
        evidence: bool | Collection[str] = True,
        generalizations: bool | Collection[str] = True,
        state: bool = True,
    ) -> Hierarchy:
        """A stored hierarchy, with the evidence and generalizations of all, none or some concepts."""
        scope = str(revision.number)
        with self.reading():
            reader = HierarchyReader(revision.learner, self.iris)
            hierarchy = reader.tree(self._text("tree", scope))
            hierarchy.parameters = dict(revision.parameters)
            for id, text in self._some("evidence", scope, evidence):
                reader.add_evidence(hierarchy.concepts[id], text)
            if generalizations:
                for id, general in self.generalizations(revision, generalizations).items():
                    hierarchy.concepts[id].generalization = general
            if members:
                main, others = self._places(revision)
                hierarchy.members, hierarchy.also_in = dict(main), dict(others)
            if state:
                hierarchy.state = json.loads(self._text("state", scope))
        return hierarchy

    def generalizations(self, revision: Revision, ids: bool | Collection[str] = True) -> dict[str, Case]:
        """Those of some concepts, or of all that have one."""
        with self.reading():
            graphs = GraphReader(self.iris, self.vocabulary())
            return {
                id: graphs.read(text) for id, text in self._some("generalization", str(revision.number), ids)
            }

    def member(self, revision: Revision, name: str) -> tuple[Member, ...]:
        """One member's places, the main one first; none if it is not a member."""
        scope = str(revision.number)
        with self.reading():
            [(batches,)] = self.select(
                "SELECT count(*) FROM rows WHERE kind = 'members' AND scope = ?", scope
            )
            if batches:
                text = self._text("members", scope, str(_batch(name, batches)))
                main, others = HierarchyReader(revision.learner, self.iris).members(text)
            else:
                main, others = self._places(revision)
        return (main[name], *others.get(name, ())) if name in main else ()

    def above(self, revision: Revision) -> list[str]:
        """The terms of the user's classes whose union a hierarchy sits under, if there are any."""
        about = descriptions(self._text("tree", str(revision.number)))
        parents = {parent for said in about.values() for parent in said[RDFS.subClassOf] + said[RDF.first]}
        return sorted(parents - about.keys() - {SORTAL.FeatureType})

    def changes(self, revision: Revision) -> Changes:
        with self.reading():
            # Every command that reads a hierarchy asks, so the usual answer must not read its members.
            touched = self.meta(f"touched/{revision.collection}")
            if touched is not None and touched <= revision.as_of:
                return Changes([], [], [])
            members, _ = self._places(revision)
            cases = "SELECT key, written FROM rows WHERE kind = 'case' AND scope = ? ORDER BY id"
            written = dict(self.execute(cases, revision.collection))
        fresh = [name for name, clock in written.items() if clock > revision.as_of]
        return Changes(
            [name for name in fresh if name not in members],
            [name for name in fresh if name in members],
            [name for name in members if name not in written],
        )

    def add_hierarchy(self, hierarchy: Hierarchy, run: Run) -> Revision:
        """Store a new revision, which takes the place of its learner's last in the default graph."""
        with self.writing(), task("Storing the hierarchy"):
            iris, earlier, last = self.iris, self.latest_by_name(), self.latest(run.name)
            for other in earlier.values():
                if other.learner == run.learner and other.name != run.name:
                    statement = f"UPDATE rows SET shown = ? WHERE kind IN {_GRAPHS} AND scope = ? AND shown"
                    self.execute(statement, Shown.BY_NAME, str(other.number))
            number = max((other.number for other in earlier.values()), default=0) + 1
            scope, ended = str(number), datetime.now().astimezone()
            learner, name, collection, as_of, started = run
            revision = Revision(
                number, name, learner, collection, as_of, started, ended, hierarchy.parameters
            )
            triples = run_triples(revision, last, iris)
            self.put(Row("run", "", scope, iris.mint("run", scope), Shown.BY_DEFAULT), join(triples).encode())
            succession = deltas.Succession(self, last and str(last.number), scope, (*_GRAPHS, "state"))
            succession.put(Row("state", scope, ""), json.dumps(hierarchy.state))
            for kind, key, text in self._graphs(hierarchy, collection):
                graph = iris.mint("hierarchy", name, *(() if kind == "tree" else (kind, key)))
                succession.put(Row(kind, scope, key, graph, Shown.BY_DEFAULT), text)
            succession.finish()
        return revision

    def _graphs(self, hierarchy: Hierarchy, collection: str) -> Iterator[tuple[str, str, str]]:
        writer = HierarchyWriter(hierarchy.learner, self.iris, self.case_terms(collection))
        graphs = GraphWriter(self.iris)
        above = [] if writer.members_are_classes else self.covering_classes(collection)
        yield "tree", "", join(writer.tree(hierarchy, above))
        expressions = collection_expressions(self, collection, above)
        for id, concept in hierarchy.concepts.items():
            if evidence := join(
                [*writer.evidence(concept), *expressions.certain(concept, writer.concepts[id])]
            ):
                yield "evidence", id, evidence
            if concept.generalization is not None:
                yield "generalization", id, graphs.generalization(concept.generalization)
        # A power of two, so that most updates leave each member in its graph.
        batches: list[list[str]] = [
            [] for _ in range(1 << (len(hierarchy.members) // MEMBERS_IN_A_GRAPH).bit_length())
        ]
        for name in hierarchy.members:
            batches[_batch(name, len(batches))].append(name)
        for number, names in enumerate(batches):
            yield "members", str(number), writer.members(hierarchy, sorted(names))

    def withhold(self, revision: Revision) -> None:
        """Keep a revision and the earlier ones of its name out of sight, as they hold removed cases.

        They are in no query or backup, and are found only by number. The next revision still gets their IRIs.
        """
        traces.withhold(self, {revision.name: revision.number})
        statement = f"UPDATE rows SET shown = ? WHERE kind IN {_GRAPHS} AND scope = ?"
        self.execute(statement, Shown.NOWHERE, str(revision.number))

    def is_withheld(self, revision: Revision) -> bool:
        return revision.number <= traces.withheld(self).get(revision.name, 0)

    def drop_revisions(self, revisions: Iterable[Revision]) -> None:
        """Delete revisions. Each must go with all the earlier ones of its name, which are made from it."""
        for revision in revisions:
            scope = str(revision.number)
            self.execute(f"DELETE FROM rows WHERE kind IN {REVISION_KINDS} AND scope = ?", scope)
            self.delete("run", "", scope)

    def _places(self, revision: Revision) -> tuple[dict[str, Member], dict[str, tuple[Member, ...]]]:
        """The members' main places and others, by name. An update asks three times, so the last is kept."""
        known = self._last_places
        if known[0] != revision:
            reader, main, others = HierarchyReader(revision.learner, self.iris), {}, {}
            with uncollected():
                for _, text in deltas.parts(self, "members", str(revision.number)):
                    some, more = reader.members(text)
                    main.update(some)
                    others.update(more)
                known = revision, {name: main[name] for name in sorted(main)}, dict(sorted(others.items()))
            self._last_places = known
        return known[1], known[2]

    def _newest_first(self) -> Iterator[Revision]:
        found = self.select("SELECT body FROM rows WHERE kind = 'run' AND scope = '' ORDER BY id DESC")
        return (read_run(self.unpack(body).decode()) for (body,) in found)

    def _text(self, kind: str, scope: str, key: str = "") -> str:
        return dict(deltas.parts(self, kind, scope, [key])).get(key, "")

    def _some(self, kind: str, scope: str, keys: bool | Collection[str]) -> Iterable[tuple[str, str]]:
        return deltas.parts(self, kind, scope, None if keys is True else keys or ())


def _batch(name: str, batches: int) -> int:
    return crc32(name.encode(errors="replace")) % batches
