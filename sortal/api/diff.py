"""Two hierarchies compared, or one with an existing ontology."""

from __future__ import annotations

import os
from pathlib import Path

from sortal.api.base import Base
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.store import Revision
from sortal.reasoners.revision.diff import Diff, diff


class Comparing(Base):
    def diff(self, old: str | int | os.PathLike[str] | None = None, new: str | int | None = None) -> Diff:
        """What changed from `old` to `new`, each a hierarchy's name or a revision's number.

        By default `new` is the latest, and `old` is the revision before it. `old` may be an ontology's file.
        """
        with self.store.reading():
            revision = self.store.revision(new)
            tree = self.store.tree(revision, members=True)
            if old is None:
                earlier = [r for r in self.store.revisions(revision.name) if r.number < revision.number]
                if not earlier:
                    raise InputError(
                        f"{revision.name!r} has no earlier revision; name a hierarchy or an ontology's file"
                    )
                old = earlier[-1].number
            if isinstance(old, int) or (
                isinstance(old, str) and (self.store.find_revision(old) or not Path(old).suffix)
            ):
                return diff(self.store.tree(self.store.revision(old), members=True), tree)
            return diff(self._ontology(Path(old), revision, tree), tree)

    def _ontology(self, path: Path, revision: Revision, tree: Hierarchy) -> Hierarchy:
        """A file's classes over a hierarchy's members, which their ingested types may place."""
        from sortal.kb.readers.rdf.documents import read_document
        from sortal.kb.readers.rdf.taxonomy import taxonomy
        from sortal.kb.store.sources import source_quads

        quads, terms = read_document(path).quads, self.store.case_terms(revision.collection)
        iris = {name: terms(name).strip("<>") for name in tree.members}
        found = taxonomy(quads, source_quads(self.store, revision.collection), iris, tree.learner)
        if not found.members:
            raise InputError(f"{path} puts none of the hierarchy's members in a class")
        return found
