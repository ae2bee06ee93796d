"""The hierarchy for other tools, as owlready2 classes or SKOS, and the matcher as a SPARQL function."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sortal.api.data import Data
from sortal.api.exports import Exports
from sortal.kb.store import Revision
from sortal.kb.terms import SORTAL, bare

if TYPE_CHECKING:
    import owlready2


class Interop(Data, Exports):
    def to_owlready(
        self, hierarchy: str | int | None = None, *, world: owlready2.World | None = None
    ) -> owlready2.Ontology:
        """The ontology that `export` writes, as owlready2's classes, in a new world unless one is given."""
        import owlready2

        with tempfile.TemporaryDirectory(prefix="sortal-") as folder, self.store.reading():
            path = Path(folder, "ontology.owl")
            self._export_ontology(path, self.store.revision(hierarchy))
            ontology = (world or owlready2.World()).get_ontology(self.store.iris.base)
            with path.open("rb") as file:
                return ontology.load(fileobj=file, reload=True)

    def _export_skos(self, path: Path, revision: Revision) -> None:
        from sortal.kb.ontology.hierarchies import Axioms
        from sortal.kb.ontology.owl import write_triples
        from sortal.kb.ontology.skos import skos_triples

        store = self.store
        axioms = Axioms(revision.learner, store.iris, store.case_terms(revision.collection))
        found = store.hierarchy(revision, generalizations=False, state=False)
        write_triples(skos_triples(found, revision.name, axioms), path)

    def _sparql_functions(self, preparing: Callable[[], Any] = nullcontext) -> dict[str, Callable[..., Any]]:
        from sortal.api.similarity import Similarity

        return {bare(SORTAL.similarity): Similarity(self, preparing)}
