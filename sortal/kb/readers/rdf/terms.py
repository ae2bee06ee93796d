"""The IRIs that the reader gives a meaning to, and literals as values."""

import math
import re
from datetime import datetime
from functools import lru_cache

from sortal.cases import Atom, Constant, Resource
from sortal.kb import terms
from sortal.kb.readers.reading import NO, YES
from sortal.survey import naive

PREFIXES = {prefix: terms.PREFIXES[prefix] for prefix in ("rdf", "rdfs", "owl", "xsd", "skos")} | {
    "schema": "http://schema.org/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
}
RDF, RDFS, OWL, XSD, SKOS, SCHEMA, WD, WDT = PREFIXES.values()

TYPE, FIRST, REST, NIL = (RDF + name for name in ("type", "first", "rest", "nil"))
THING, SAME_AS = OWL + "Thing", OWL + "sameAs"
# The built-in classes whose instances are no part of the schema.
OF_INDIVIDUALS = (THING, OWL + "NamedIndividual", RDFS + "Resource")
LABELS = (RDFS + "label", SKOS + "prefLabel")

# Wikidata has its own properties for rdf:type and rdfs:subClassOf.
INSTANCE_OF, SUBCLASS_OF = WDT + "P31", WDT + "P279"
WIKIDATA_PROPERTIES = "http://www.wikidata.org/prop/"
# It labels a property's entity, which these tie to the IRIs that are used in triples.
_WIKIBASE = "http://wikiba.se/ontology#"
CLAIMS = tuple(_WIKIBASE + name for name in ("directClaim", "claim", "statementProperty", "qualifier"))
_OF_THE_WIKI = ("rank", "sitelinks", "statements", "identifiers")

_NOTES = ("altLabel", "hiddenLabel", "note", "definition", "example", "scopeNote", "editorialNote")
# Words about a resource. They describe a case itself, but are no part of a case that only links to it.
FREE_TEXT = (*LABELS, RDFS + "comment", SCHEMA + "description", *(SKOS + name for name in _NOTES))
_BOOKKEEPING = (RDFS, OWL, *FREE_TEXT, *CLAIMS, *(_WIKIBASE + name for name in _OF_THE_WIKI))
_AXIOMS = {*(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")), *CLAIMS}
_OF_EQUALITY = SAME_AS, OWL + "differentFrom"
_NUMBER = re.compile(
    re.escape(XSD) + "(decimal|double|float|gYear|(non)?(positive|negative)?integer|"
    "(unsigned)?(long|int|short|byte))",
    re.IGNORECASE,
)
_DATES = {XSD + name for name in ("date", "dateTime", "dateTimeStamp", "gYearMonth")}
_DAY = re.compile(r"(\d{4}-\d\d)(-\d\d)?(Z|[+-]\d\d:\d\d)?")
_TRUTH = {"true": YES, "1": YES, "false": NO, "0": NO}


def is_bookkeeping(predicate: str) -> bool:
    """Whether a property belongs to the schema or the documentation, and so is never walked."""
    return predicate.startswith(_BOOKKEEPING) and predicate != RDFS + "member"


def gives_names(predicate: str) -> bool:
    return predicate in LABELS or bool(re.search("[/#](name|title|label)$", predicate, re.IGNORECASE))


def is_builtin(kind: str) -> bool:
    return kind.startswith((RDF, RDFS, OWL, XSD))


def is_axiom(predicate: str) -> bool:
    """Whether bookkeeping is about classes and properties. The rest may be as large as the data."""
    return predicate in _AXIOMS or (predicate.startswith(OWL) and predicate not in _OF_EQUALITY)


def parts_of(literal: str) -> tuple[str, str]:
    """A literal's trimmed text, and its language."""
    end = literal[literal.rindex('"') + 1 :]
    return terms.spelling(literal).strip(), end[1:].partition("--")[0] if end[:1] == "@" else ""


def atom_of(term: str) -> Atom | None:
    """What a term stands for, whatever its spelling; None if it says nothing.

    >>> atom_of(f'"+007"^^<{XSD}int>'), atom_of('"chat"@fr'), atom_of("<a:b>")
    (7.0, '"chat"@fr', 'a:b')
    """
    if term[0] != '"':
        return Constant(term) if term[1] == "<" else Resource(term[1:-1] if term[0] == "<" else term)
    text, language = parts_of(term)
    if not text:
        return None
    if term[-1] != ">":
        return Constant(f'"{text}"@{language}' if language else text)
    datatype = term[term.rindex("<") + 1 : -1]
    try:
        if _is_number(datatype):
            return number + 0.0 if math.isfinite(number := float(text)) else None
        if datatype in _DATES:
            day = _DAY.fullmatch(text)
            return naive(datetime.fromisoformat(day[1] + (day[2] or "-01") if day else text))
    except (ValueError, OverflowError):
        pass  # An ill-typed literal is still a value: its text.
    return Constant(_TRUTH.get(text.lower(), text) if datatype == XSD + "boolean" else text)


@lru_cache(maxsize=100)
def _is_number(datatype: str) -> bool:
    return bool(_NUMBER.fullmatch(datatype))
