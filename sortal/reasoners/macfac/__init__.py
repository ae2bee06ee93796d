"""MAC/FAC (Forbus, Gentner and Law, 1995): content vectors call many cases, and SME chooses a few.

The paper's first stage passes on what is within a tenth of the best dot product of predicate counts.
Here it passes on a fixed number, and by default its vectors also see structure (see `content`).
"""

from sortal.reasoners.macfac.index import Index, nearest
from sortal.reasoners.macfac.library import CaseLibrary

__all__ = ["CaseLibrary", "Index", "nearest"]
