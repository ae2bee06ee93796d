"""Learn concept hierarchies from examples and keep them in an RDF knowledge base."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from sortal.api.knowledge_base import KnowledgeBase as KnowledgeBase
    from sortal.cases import Case as Case
    from sortal.cases import Expression as Expression
    from sortal.cases import Predicate as Predicate
    from sortal.cases import Vocabulary as Vocabulary
    from sortal.errors import SortalError as SortalError
    from sortal.estimators.bcf import BCF as BCF
    from sortal.estimators.nearest_merge import NearestMerge as NearestMerge
    from sortal.estimators.sage import Sage as Sage
    from sortal.hierarchy import Hierarchy as Hierarchy
    from sortal.kb.readers import read_cases as read_cases
    from sortal.reasoners.macfac import CaseLibrary as CaseLibrary
    from sortal.reasoners.sme import match as match
    from sortal.reasoners.sme import similarities as similarities

# Imported on first use, so that `sortal --help` loads neither numba nor scikit-learn.
_HOMES = {
    "BCF": "estimators.bcf",
    "Case": "cases",
    "CaseLibrary": "reasoners.macfac",
    "Expression": "cases",
    "Hierarchy": "hierarchy",
    "KnowledgeBase": "api.knowledge_base",
    "NearestMerge": "estimators.nearest_merge",
    "Predicate": "cases",
    "Sage": "estimators.sage",
    "SortalError": "errors",
    "Vocabulary": "cases",
    "match": "reasoners.sme",
    "read_cases": "kb.readers",
    "similarities": "reasoners.sme",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("sortal.datasets")
    if name not in _HOMES:
        raise AttributeError(f"module 'sortal' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"sortal.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
