"""`KnowledgeBase` joins the store to the reasoners. Each topic's module adds its commands' methods.

A topic inherits those that it calls, so the class below names only the outermost.
"""

from sortal.api.checking import Checking
from sortal.api.demo import Demo
from sortal.api.diff import Comparing
from sortal.api.evaluation import Evaluation
from sortal.api.matching import Matching
from sortal.api.reproduce import Reproducing
from sortal.api.serving import Serving


class KnowledgeBase(Demo, Serving, Checking, Evaluation, Comparing, Matching, Reproducing):
    """A file of cases and of the hierarchies learned from them, with a method for each command.

    The first write makes the file. `base` sets the IRI under which a new knowledge base mints its own.
    """
