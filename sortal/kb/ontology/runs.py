"""Runs of learners, recorded with PROV-O."""

from __future__ import annotations

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sortal import __version__
from sortal.kb.terms import PROV, RDF, RDFS, SORTAL, Iris, Triple, descriptions, literal, spelling


class Run(NamedTuple):
    """A learner at work. It has seen every write up to the knowledge base's `as_of`th."""

    learner: str
    name: str
    collection: str
    as_of: int
    started: datetime


class Revision(NamedTuple):
    """A stored hierarchy. Its number counts all those of the knowledge base."""

    number: int
    name: str
    learner: str
    collection: str
    as_of: int
    started: datetime
    ended: datetime
    parameters: dict[str, Any]

    @property
    def run(self) -> Run:
        """For a revision of this one that has seen no more cases."""
        return Run(self.learner, self.name, self.collection, self.as_of, datetime.now().astimezone())


def run_triples(revision: Revision, previous: Revision | None, iris: Iris) -> Iterator[Triple]:
    """The graph `run/N`: the activity, and the revision that it made."""
    software, collection = iris.entity("sortal", __version__), iris.mint("collection", revision.collection)
    yield "<>", RDF.type, PROV.Activity
    yield "<>", SORTAL.learner, literal(revision.learner)
    yield "<>", SORTAL.method, literal(str(revision.parameters.get("method", "default")))
    yield "<>", SORTAL.parameters, literal(json.dumps(revision.parameters, sort_keys=True))
    yield "<>", SORTAL.version, literal(__version__)
    yield "<>", SORTAL.asOf, literal(revision.as_of)
    yield "<>", PROV.startedAtTime, literal(revision.started)
    yield "<>", PROV.endedAtTime, literal(revision.ended)
    yield "<>", PROV.wasAssociatedWith, software
    yield "<>", PROV.used, collection
    yield software, RDF.type, PROV.SoftwareAgent
    yield software, RDFS.label, literal(f"sortal {__version__}")
    yield collection, RDF.type, PROV.Collection
    yield collection, SORTAL.name, literal(revision.collection)
    yield "</result>", RDF.type, PROV.Entity
    yield "</result>", PROV.wasGeneratedBy, "<>"
    yield "</result>", PROV.specializationOf, iris.mint("hierarchy", revision.name)
    yield "</result>", SORTAL.name, literal(revision.name)
    yield "</result>", SORTAL.revision, literal(revision.number)
    if previous:
        yield "</result>", PROV.wasRevisionOf, iris.mint("run", str(previous.number), "result")


def read_run(text: str) -> Revision:
    about = descriptions(text)

    def value(subject: str, predicate: str) -> Any:
        return spelling(about[subject][predicate][0])

    return Revision(
        int(value("</result>", SORTAL.revision)),
        value("</result>", SORTAL.name),
        value("<>", SORTAL.learner),
        value(about["<>"][PROV.used][0], SORTAL.name),
        int(value("<>", SORTAL.asOf)),
        datetime.fromisoformat(value("<>", PROV.startedAtTime)),
        datetime.fromisoformat(value("<>", PROV.endedAtTime)),
        json.loads(value("<>", SORTAL.parameters)),
    )
