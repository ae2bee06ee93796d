"""Whether a knowledge base is sound: its file, its facts' arities, and its ontologies' logic."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pyoxigraph import Quad

from sortal.api.export import write_ontology
from sortal.errors import InputError
from sortal.kb.store import Revision, Store
from sortal.kb.store.sources import source_quads
from sortal.progress import log, task
from sortal.wording import counted

REASONER_SECONDS = 300
_MOST_FAULTS = 5


class Check(NamedTuple):
    check: str
    result: Literal["passed", "failed", "skipped"]
    detail: str

    def is_doubtful(self) -> bool:
        """Whether it failed, or the reasoner was run and gave no verdict."""
        return self.result == "failed" or (self.result == "skipped" and self.detail.startswith("HermiT"))


def check(
    store: Store, *ontologies: str | os.PathLike[str], timeout: float = REASONER_SECONDS
) -> list[Check]:
    """Verify the file and the arities, then run HermiT on each hierarchy.

    A hierarchy is checked alone, and together with any ingested OWL and the files of `ontologies`.
    """
    from sortal.kb import integrity
    from sortal.kb.readers.rdf.documents import read_document

    if not 0 < timeout < float("inf"):
        raise InputError(f"the timeout is a number of seconds above 0, not {timeout}")
    given = [quad for path in ontologies for quad in read_document(Path(path)).quads]
    with store.reading():
        checks = [_judged("file", integrity.file_faults(store), "every graph and record is whole")]
        if checks[0].result == "failed":
            return checks
        cases = counted(sum(store.collections().values()), "case")
        checks.append(_judged("arities", integrity.arity_faults(store), f"as declared, in {cases}"))
        latest = store.latest_by_name()
        for name, revision in latest.items():
            checks.append(_reasoned(store, f"ontology {name}", revision, [], timeout))
            if axioms := _axioms(store, revision.collection, given):
                checks.append(_reasoned(store, f"{name} with your axioms", revision, axioms, timeout))
        for collection in sorted(store.collections().keys() - {r.collection for r in latest.values()}):
            if axioms := _axioms(store, collection, given):
                checks.append(_reasoned(store, f"axioms of {collection}", None, axioms, timeout))
    return checks if len(checks) > 2 else [*checks, Check("ontology", "skipped", "there is no hierarchy yet")]


def _axioms(store: Store, collection: str, given: list[Quad]) -> list[Quad]:
    """A collection's RDF and what was given, unless they are consistent with anything."""
    from sortal.kb.ontology.hermit import can_contradict

    is_needed = given or can_contradict(source_quads(store, collection))
    return [*source_quads(store, collection), *given] if is_needed else []


def _reasoned(
    store: Store, name: str, revision: Revision | None, axioms: list[Quad], timeout: float
) -> Check:
    from sortal.kb.ontology.hermit import ReasonerError, contradictions

    with tempfile.TemporaryDirectory(prefix="sortal-") as folder:
        path = Path(folder, "ontology.nt")
        if revision:
            # Only axioms from outside can tell two members of a concept apart.
            write_ontology(store, path, revision, "all" if axioms else "typical")
        try:
            with task("Reasoning with HermiT"):
                faults = contradictions(path, axioms, timeout)
        except ReasonerError as error:
            log.warning("Consistency was not checked for %s: %s.", name, error)
            return Check(name, "skipped", str(error))
    return _judged(name, faults, "HermiT finds it consistent, with no unsatisfiable class")


def _judged(name: str, faults: Iterable[str], otherwise: str) -> Check:
    found = list(faults)
    if len(found) > _MOST_FAULTS:
        found[_MOST_FAULTS:] = [f"and {len(found) - _MOST_FAULTS:,} more"]
    return Check(name, "failed", "; ".join(found)) if found else Check(name, "passed", otherwise)
