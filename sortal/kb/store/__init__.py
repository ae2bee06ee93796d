"""The knowledge base's file: cases, the user's RDF, revisions of hierarchies, and named records."""

from sortal.kb.ontology.runs import Revision, Run
from sortal.kb.store.revisions import Changes, Revisions

__all__ = ["Changes", "Revision", "Run", "Store"]


class Store(Revisions):
    """Any method may be called alone. `reading()` and `writing()` join several into one transaction."""
