"""`KnowledgeBase` joins the store to the reasoners. Each topic's module adds its commands' methods."""

from sortal.api.analogy import Analogy
from sortal.api.checking import Checking
from sortal.api.data import Data
from sortal.api.demo import Demo
from sortal.api.diff import Comparing
from sortal.api.evaluation import Evaluation
from sortal.api.explain import Explaining
from sortal.api.exports import Exports
from sortal.api.hierarchies import Hierarchies
from sortal.api.ingesting import Ingesting
from sortal.api.interop import Interop
from sortal.api.matching import Matching
from sortal.api.reproduce import Reproducing
from sortal.api.serving import Serving


class KnowledgeBase(
    Demo,
    Checking,
    Interop,
    Serving,
    Data,
    Analogy,
    Comparing,
    Evaluation,
    Explaining,
    Exports,
    Hierarchies,
    Ingesting,
    Reproducing,
    Matching,
):
    """A file of cases and of the hierarchies learned from them, with a method for each command.

    The first write makes the file. `base` sets the IRI under which a new knowledge base mints its own.
    """
