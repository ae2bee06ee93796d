"""Files out of the knowledge base. Each is whole or absent, and never takes an input's place."""

from __future__ import annotations

import io
import os
import tempfile
from functools import cache
from html import escape
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from sortal.api import staleness
from sortal.api.definitions import UserTerms, explained, without
from sortal.api.explain import Explainer
from sortal.api.round_trip import version
from sortal.api.rows import export_rows
from sortal.cases import Case, Expression
from sortal.described import Range
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.files import replacing
from sortal.kb.ontology.anonymity import anonymous
from sortal.kb.ontology.hierarchies import Axioms
from sortal.kb.ontology.owl import FORMATS, Individuals, Ontology, named_members, write_triples
from sortal.kb.ontology.shacl import SH, shape_triples
from sortal.kb.ontology.skos import skos_triples
from sortal.kb.store import Revision, Store, inputs
from sortal.kb.terms import OWL, literal
from sortal.progress import log, task
from sortal.wording import Wording, counted, tightest

if TYPE_CHECKING:
    import owlready2

# A definition is stated as an axiom if its precision and its recall are both at least this.
WELL_DEFINED = 0.9
# How deep the parts of a record are described. RDF has the depth that it was ingested with.
_RECORD_DEPTH = 4


def export(
    store: Store,
    path: str | os.PathLike[str],
    *,
    hierarchy: str | int | None = None,
    individuals: str = "all",
    definitions: bool = False,
) -> Path:
    """Write a file of the kind that its name ends in.

    `.owl`, `.rdf`, `.ttl` and `.nt` get a hierarchy's ontology, with "all", the "typical" or "none" of
    its cases as `individuals`, and on request with the `definitions` that fit well as axioms. `.shacl.ttl`
    gets a shape for each category. `.nq` and `.trig` get everything, for `ingest` to restore. `.skos.ttl` and
    `.skos.rdf` get a thesaurus, `.html` the explorer, and `.svg` a picture. `.csv` and `.xlsx` get the
    ingested rows with their categories.
    """
    from sortal.kb import dump

    path = Path(path)
    # These come first, as a thesaurus's name ends as an ontology's does.
    others = {
        ".skos.rdf": _export_skos,
        ".skos.ttl": _export_skos,
        ".shacl.ttl": _export_shacl,
        ".csv": export_rows,
        ".xlsx": export_rows,
        ".html": _export_html,
        ".svg": _export_svg,
    }
    known = [*others, *FORMATS, *dump.FORMATS]
    ending = next((ending for ending in known if path.name.lower().endswith(ending)), None)
    if individuals not in get_args(Individuals):
        raise InputError(f"individuals is one of {', '.join(get_args(Individuals))}, not {individuals!r}")
    with store.reading():
        inputs.check_target(store, path)
        if ending is None or not path.suffix:
            raise InputError(f"{path}: an export's name must end in one of {' '.join(sorted(known))}")
        if individuals != "all" and ending in (".html", ".csv", ".xlsx", *dump.FORMATS):
            raise InputError(
                f"{path}: a {ending} file has every case, so it cannot have --individuals {individuals}"
            )
        if definitions and ending not in FORMATS:
            raise InputError(f"{path}: --definitions is for an ontology, such as an .owl file")
        with replacing(path) as temporary:
            if ending in dump.FORMATS:
                dump.write_dump(store, temporary)
            elif ending in FORMATS:
                write_ontology(store, temporary, staleness.shown(store, hierarchy), individuals, definitions)
            else:
                others[ending](store, temporary, staleness.shown(store, hierarchy), individuals)
    log.info("Wrote %s.", path)
    return path


def to_owlready(
    store: Store, hierarchy: str | int | None = None, *, world: owlready2.World | None = None
) -> owlready2.Ontology:
    """The ontology that `export` writes, as owlready2's classes, in a new world unless one is given."""
    import owlready2

    with tempfile.TemporaryDirectory(prefix="sortal-") as folder, store.reading():
        path = Path(folder, "ontology.owl")
        write_ontology(store, path, staleness.shown(store, hierarchy))
        text = path.read_text("utf-8")
    world, own = world or owlready2.World(), store.iris.base.rstrip("#/:")
    # Loading would wipe an ontology of the same IRI, so the copy takes one that is free.
    taken = {iri.rstrip("#/:") for iri in world.ontologies}
    iri = next(iri for n in count(1) if (iri := own + f"-{n}" * (n > 1)) not in taken)
    text = text.replace(f'rdf:about="{escape(own)}"', f'rdf:about="{escape(iri)}"')
    return world.get_ontology(store.iris.base if iri == own else iri).load(fileobj=io.BytesIO(text.encode()))


def write_ontology(
    store: Store, path: Path, revision: Revision, individuals: Any = "all", definitions: bool = False
) -> None:
    with store.reading(), task("Exporting"):
        (tree, axioms), terms = _exported(store, revision, individuals), UserTerms(store, revision)
        ontology = Ontology(tree, axioms, terms.expressions)
        if definitions:
            last = {id: one for id, concept in tree.concepts.items() for one in concept.definitions[-1:]}
            provable = {id: found for id, one in last.items() if (found := terms.expressions.provable(one))}
            fitting = {id: set[str]() for id in provable}
            stated = sum(
                ontology.define(id, provable[id], fitting[id])
                for id, one in terms.measured(tree, {id: last[id] for id in provable}, fitting).items()
                if min(one.precision, one.recall) >= WELL_DEFINED
            )
            log.info(
                "A reasoner can apply the definitions of %s of %s.",
                f"{stated:,}",
                counted(len(tree.concepts), "concept"),
            )
        scheme = cache(without(tree, "constants").scheme)

        def ranges(link: str, value: Any) -> list[str]:
            fact = Expression((store.iris.predicate_name(link), "case", value))
            facts = scheme().describe(Case("case", (fact,), store.vocabulary(), "case")).facts
            return [fact[-1] for fact in tightest(facts) if type(fact[-1]) is Range]

        depth = (
            inputs.read_options(store, revision.collection).depth if terms.data.has_sources else _RECORD_DEPTH
        )
        triples = list(ontology.triples(revision.name, individuals, ranges, depth))
        head = next(subject for subject, _, kind in triples if kind == OWL.Ontology)
        write_triples([*triples, (head, OWL.versionInfo, literal(version(store.tree(revision))))], path)


def _exported(store: Store, revision: Revision, individuals: str) -> tuple[Hierarchy, Axioms]:
    """What may be told of a hierarchy, and the terms to tell it in."""
    tree = without(explained(store, revision), "context")
    axioms = Axioms(revision.learner, store.iris, store.case_terms(revision.collection))
    if individuals == "none" and not axioms.members_are_classes:
        tree = anonymous(tree, Wording(store.vocabulary()))
    return staleness.still_true(store, revision, tree), axioms


def _export_skos(store: Store, path: Path, revision: Revision, individuals: Any) -> None:
    tree, axioms = _exported(store, revision, individuals)
    named, wording = named_members(tree, individuals), Wording(store.vocabulary())
    triples = skos_triples(tree, revision.name, axioms, named, wording)
    write_triples([*triples, (triples[0][0], OWL.versionInfo, literal(version(store.tree(revision))))], path)


def _export_shacl(store: Store, path: Path, revision: Revision, individuals: Any) -> None:
    tree, axioms = _exported(store, revision, individuals)
    if axioms.members_are_classes:
        raise InputError("categories of terms have no properties for a shape to describe")
    tree, data = without(tree, "constants"), UserTerms(store, revision).data
    write_triples(shape_triples(tree, axioms, data, named_members(tree, individuals)), path, {"sh": SH})


def _export_html(store: Store, path: Path, revision: Revision, individuals: Any) -> None:
    from sortal.explorer import page
    from sortal.explorer.views import Views

    path.write_text(
        page.render(Views(store, revision, Explainer(store, revision, whole=True)).whole()), "utf-8"
    )


def _export_svg(store: Store, path: Path, revision: Revision, individuals: Any) -> None:
    from sortal.explorer.picture import draw

    draw(_exported(store, revision, individuals)[0] if individuals == "none" else store.tree(revision), path)
