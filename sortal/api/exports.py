"""Files out of the knowledge base. Each is whole or absent, and never takes an input's place."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, get_args

from sortal.api.base import Base
from sortal.errors import InputError
from sortal.kb.files import replacing
from sortal.kb.store import Revision
from sortal.progress import log, task

# The method that writes a hierarchy to a file with this ending. It is given the path and the revision.
EXPORTS = {
    ".html": "_export_html",
    ".skos.rdf": "_export_skos",
    ".skos.ttl": "_export_skos",
    ".svg": "_export_svg",
}


class Exports(Base):
    def export(
        self, path: str | os.PathLike[str], *, hierarchy: str | int | None = None, individuals: str = "all"
    ) -> Path:
        """Write a file of the kind that its name ends in.

        `.owl`, `.rdf`, `.ttl` and `.nt` get a hierarchy's ontology, with "all", the "typical" or "none" of
        its cases as `individuals`. `.nq` and `.trig` get everything, for `ingest` to restore. `.skos.ttl` and
        `.skos.rdf` get a thesaurus, `.html` the explorer, and `.svg` a picture.
        """
        from sortal.kb import dump
        from sortal.kb.ontology import owl

        path = Path(path)
        known = [*sorted(EXPORTS, key=len, reverse=True), *owl.FORMATS, *dump.FORMATS]
        ending = next((ending for ending in known if path.name.lower().endswith(ending)), None)
        if individuals not in get_args(owl.Individuals):
            raise InputError(
                f"individuals is one of {', '.join(get_args(owl.Individuals))}, not {individuals!r}"
            )
        with self.store.reading():
            self._check_target(path)
            if ending is None or not path.suffix:
                raise InputError(f"{path}: an export's name must end in one of {' '.join(sorted(known))}")
            with replacing(path) as temporary:
                if ending in dump.FORMATS:
                    dump.write_dump(self.store, temporary)
                elif ending in owl.FORMATS:
                    self._export_ontology(temporary, self.store.revision(hierarchy), individuals)
                else:
                    getattr(self, EXPORTS[ending])(temporary, self.store.revision(hierarchy))
        log.info("Wrote %s.", path)
        return path

    def _export_ontology(self, path: Path, revision: Revision, individuals: Any = "all") -> None:
        from sortal.kb.ontology.hierarchies import Axioms
        from sortal.kb.ontology.owl import Ontology, write_triples

        store = self.store
        with store.reading(), task("Exporting"):
            axioms = Axioms(revision.learner, store.iris, store.case_terms(revision.collection))
            ontology = Ontology(store.hierarchy(revision, state=False), axioms, store.vocabulary())
            write_triples(ontology.triples(revision.name, store.above(revision), individuals), path)
