"""`KnowledgeBase` joins the store to the reasoners. Each topic's module adds its commands' methods."""

from sortal.api.data import Data
from sortal.api.diff import Comparing
from sortal.api.evaluation import Evaluation
from sortal.api.explain import Explaining
from sortal.api.exports import Exports
from sortal.api.hierarchies import Hierarchies
from sortal.api.reproduce import Reproducing
from sortal.api.matching import Matching


class KnowledgeBase(
    Data,
    Comparing,
    Evaluation,
    Explaining,
    Exports,
    Hierarchies,
    Reproducing,
    Matching,
):
    """A file of cases and of the hierarchies learned from them, with a method for each command.

    The first write makes the file. `base` sets the IRI under which a new knowledge base mints its own.
    """
