"""Files out of the knowledge base. Each is whole or absent, and never takes an input's place."""

from __future__ import annotations

import io
import os
import tempfile
from html import escape
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from sortal.api import staleness
from sortal.api.explain import Explainer
from sortal.errors import InputError
from sortal.kb.files import replacing
from sortal.kb.store import Revision, Store, inputs
from sortal.progress import log, task

if TYPE_CHECKING:
    import owlready2


def export(
    store: Store,
    path: str | os.PathLike[str],
    *,
    hierarchy: str | int | None = None,
    individuals: str = "all",
) -> Path:
    """Write a file of the kind that its name ends in.

    `.owl`, `.rdf`, `.ttl` and `.nt` get a hierarchy's ontology, with "all", the "typical" or "none" of
    its cases as `individuals`. `.nq` and `.trig` get everything, for `ingest` to restore. `.skos.ttl` and
    `.skos.rdf` get a thesaurus, `.html` the explorer, and `.svg` a picture.
    """
    from sortal.kb import dump
    from sortal.kb.ontology import owl

    path = Path(path)
    # These come first, as a thesaurus's name ends as an ontology's does.
    others = {
        ".skos.rdf": _export_skos,
        ".skos.ttl": _export_skos,
        ".html": _export_html,
        ".svg": _export_svg,
    }
    known = [*others, *owl.FORMATS, *dump.FORMATS]
    ending = next((ending for ending in known if path.name.lower().endswith(ending)), None)
    if individuals not in get_args(owl.Individuals):
        raise InputError(f"individuals is one of {', '.join(get_args(owl.Individuals))}, not {individuals!r}")
    with store.reading():
        inputs.check_target(store, path)
        if ending is None or not path.suffix:
            raise InputError(f"{path}: an export's name must end in one of {' '.join(sorted(known))}")
        with replacing(path) as temporary:
            if ending in dump.FORMATS:
                dump.write_dump(store, temporary)
            elif ending in owl.FORMATS:
                write_ontology(store, temporary, staleness.shown(store, hierarchy), individuals)
            else:
                others[ending](store, temporary, staleness.shown(store, hierarchy))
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


def write_ontology(store: Store, path: Path, revision: Revision, individuals: Any = "all") -> None:
    from sortal.kb.ontology.hierarchies import Axioms
    from sortal.kb.ontology.owl import Ontology, write_triples

    with store.reading(), task("Exporting"):
        axioms = Axioms(revision.learner, store.iris, store.case_terms(revision.collection))
        ontology = Ontology(
            staleness.still_true(store, revision, store.hierarchy(revision, state=False)),
            axioms,
            store.vocabulary(),
        )
        write_triples(ontology.triples(revision.name, store.above(revision), individuals), path)


def _export_skos(store: Store, path: Path, revision: Revision) -> None:
    from sortal.kb.ontology.hierarchies import Axioms
    from sortal.kb.ontology.owl import write_triples
    from sortal.kb.ontology.skos import skos_triples

    axioms = Axioms(revision.learner, store.iris, store.case_terms(revision.collection))
    found = staleness.still_true(
        store, revision, store.hierarchy(revision, generalizations=False, state=False)
    )
    write_triples(skos_triples(found, revision.name, axioms), path)


def _export_html(store: Store, path: Path, revision: Revision) -> None:
    from sortal.explorer import page
    from sortal.explorer.views import Views

    path.write_text(
        page.render(Views(store, revision, Explainer(store, revision, whole=True)).whole()), "utf-8"
    )


def _export_svg(store: Store, path: Path, revision: Revision) -> None:
    from sortal.kb.picture import draw

    draw(store.tree(revision), path)
