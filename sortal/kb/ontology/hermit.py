"""HermiT's verdict on an ontology, through owlready2.

That has no time limit, leaves its temporary file behind after a failure, and can follow a file's
instructions, so it gets a process of its own and only the triples that are plain OWL.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
from pyoxigraph import Literal, NamedNode, Quad, Triple

from sortal.errors import SortalError
from sortal.kb.ontology.data import Data
from sortal.kb.ontology.declarations import Declarations
from sortal.kb.terms import PREFIXES, join, line, nquads

_OWL, _RANGE = PREFIXES["owl"], PREFIXES["rdfs"] + "range"
_DECLARATIONS = re.compile(
    r"Ontology|Class|Thing|NamedIndividual|(Object|Datatype|Annotation)Property|imports"
)
# owlready2 downloads what is imported, and runs a Python module that its own vocabulary names.
_INSTRUCTIONS = _OWL + "imports", "http://www.lesfleursdunormal.fr/"


class ReasonerError(SortalError):
    """HermiT gave no verdict."""


def can_contradict(quads: Iterable[Quad]) -> bool:
    """Whether they say more than names, links and subclasses, which are consistent with anything."""
    iris = (term.value for quad in quads for term in (quad.predicate, quad.object) if type(term) is NamedNode)
    return any(
        iri == _RANGE or (iri.startswith(_OWL) and not _DECLARATIONS.fullmatch(iri, len(_OWL)))
        for iri in iris
    )


def contradictions(path: Path, axioms: Iterable[Quad], seconds: float) -> list[str]:
    """What is wrong with an N-Triples file, which is in a folder of its own, once `axioms` are added."""
    if not shutil.which("java"):
        raise ReasonerError("Java is not installed, and HermiT needs it")
    with path.open("a", encoding="utf-8") as file:
        lines = "".join(f"{line(quad)}\n" for quad in axioms if _is_plain(quad))
        # The OWL API takes a property that is not declared for an annotation, and drops its axioms.
        declarations = Declarations(Data(lambda: [("", lines)]))
        file.write(
            nquads(lines + join([*declarations.of_source(), *declarations.types_by_mixed_properties()]))
        )
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    settings = os.environ | {
        "TMPDIR": str(path.parent),
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=settings) as process:
        try:
            verdict, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            raise ReasonerError(f"HermiT had no answer after {seconds:g} seconds") from None
        finally:
            if process.poll() is None:
                with suppress(psutil.Error):
                    for java in psutil.Process(process.pid).children(recursive=True):
                        java.kill()
                process.kill()
    if process.returncode:
        causes = re.findall(r"(?:Exception|Error): (?!Java error)(.+)", errors.decode(errors="replace"))
        raise ReasonerError(f"HermiT cannot read it: {(causes or ['it stopped'])[-1][:300].rstrip('.')}")
    return json.loads(verdict.splitlines()[-1])


def _is_plain(quad: Quad) -> bool:
    value = quad.object
    is_new_in_rdf = type(value) is Triple or (type(value) is Literal and value.direction is not None)
    return not is_new_in_rdf and not quad.predicate.value.startswith(_INSTRUCTIONS)


def _verdict(path: str) -> list[str]:
    import owlready2

    world = owlready2.World()
    with Path(path).open("rb") as file:
        world.get_ontology("urn:sortal:check#").load(fileobj=file, format="ntriples")
    try:
        owlready2.sync_reasoner_hermit(world, debug=0, ignore_unsupported_datatypes=True)
    except owlready2.OwlReadyInconsistentOntologyError:
        return ["HermiT finds it inconsistent"]
    empty = (found for found in world.inconsistent_classes() if found is not owlready2.Nothing)
    return sorted(f"the class {str(found.label.first() or found.iri)!r} is unsatisfiable" for found in empty)


if __name__ == "__main__":
    print(json.dumps(_verdict(sys.argv[1])))
