"""What OWL 2 DL needs said of the user's terms, where the user's own RDF has not said it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from sortal.kb.ontology.data import Data, datatype_of, is_users
from sortal.kb.terms import OWL, PREFIXES, RDF, RDFS, XSD, Triple

_PROPERTIES = OWL.AnnotationProperty, OWL.DatatypeProperty, OWL.ObjectProperty
_SCHEMA = {OWL.Ontology, RDF.Property, *_PROPERTIES}
_BETWEEN_CLASSES = RDFS.subClassOf, OWL.equivalentClass, OWL.disjointWith
_BETWEEN_PROPERTIES = RDFS.subPropertyOf, OWL.equivalentProperty, OWL.inverseOf, OWL.propertyDisjointWith
_DECIMALS = (
    "decimal integer long int short byte nonNegativeInteger nonPositiveInteger positiveInteger "
    "negativeInteger unsignedLong unsignedInt unsignedShort unsignedByte"
)
_OTHERS = (
    "string normalizedString token language Name NCName NMTOKEN double float boolean dateTime dateTimeStamp "
    "anyURI hexBinary base64Binary"
)
DECIMALS = {getattr(XSD, name) for name in _DECIMALS.split()}
# Those of OWL 2's datatype map that data is written in. A reasoner refuses any other in an axiom.
KNOWN_DATATYPES = {*DECIMALS, RDF.langString, *(getattr(XSD, name) for name in _OTHERS.split())}
_NUMBER = re.compile(r'"[+-]?(INF|NaN|(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)"')
_XSD = f"<{PREFIXES['xsd']}"


class Declarations:
    """A declaration of the user's always stands. Any other term is what its use shows it to be."""

    def __init__(self, data: Data):
        self._data = data
        uses: dict[str, set[str]] = defaultdict(set)
        graph = data.graph
        for predicate, use in graph.uses(_use):
            uses[predicate].add(use)
        # What is said of an ontology or a property is a note on it.
        for predicate in graph.spelled(graph.out.links_of(graph.instances(_SCHEMA))):
            uses[predicate].add(OWL.AnnotationProperty)
        self.properties = {
            p: kinds.pop() if len(kinds) == 1 else OWL.AnnotationProperty for p, kinds in uses.items()
        }
        # The properties that only sortal calls annotations. A reasoner skips what is said with them.
        self.mixed = {
            p for p, kind in self.properties.items() if kind == OWL.AnnotationProperty and is_users(p)
        }
        for term in graph.spelled(graph.instances(_PROPERTIES)):
            declared = [kind for kind in _PROPERTIES if kind in data.said(term, RDF.type)]
            self.properties[term] = declared[0] if len(declared) == 1 else ""
            self.mixed.discard(term)
        self._add_unused()
        self.properties = {term: kind for term, kind in self.properties.items() if is_users(term)}
        self._used, classes = self._source_terms()
        # The user may make one IRI a class and a property or an individual. In the export it is one of them.
        self.classes = {term for term in classes if is_users(term) and term not in self.properties}

    def is_logical(self, predicate: str) -> bool:
        """Whether a restriction may be made on a property."""
        return self.properties.get(predicate) in (OWL.DatatypeProperty, OWL.ObjectProperty)

    def is_individual(self, term: str) -> bool:
        return is_users(term) and term not in self.classes and term not in self.properties

    def of_source(self) -> Iterator[Triple]:
        """For every property and class in the user's RDF, so that the two together are OWL 2 DL."""
        yield from ((term, RDF.type, kind) for term in self._used if (kind := self.properties.get(term)))
        yield from ((term, RDF.type, OWL.Class) for term in self.classes)

    def types_by_mixed_properties(self) -> Iterator[Triple]:
        """What follows from the domains and ranges that a reasoner would skip."""
        for subject, predicate, value in self._data.source_triples() if self.mixed else ():
            if predicate in self.mixed:
                yield from ((subject, RDF.type, kind) for kind in self._data.said(predicate, RDFS.domain))
                kinds = () if value[0] == '"' else self._data.said(predicate, RDFS.range)
                yield from ((value, RDF.type, kind) for kind in kinds if is_users(kind))

    def _source_terms(self) -> tuple[set[str], set[str]]:
        """The properties and the classes in the user's RDF."""
        classes, datatypes, properties = set[str](), set[str](), set[str]()
        for subject, predicate, value in self._data.source_triples():
            properties.add(predicate)
            if value[0] == '"':
                continue
            if predicate == RDF.type:
                classes.add(subject if value in (OWL.Class, RDFS.Class) else value)
            elif predicate in _BETWEEN_CLASSES:
                classes.update((subject, value))
            elif predicate in _BETWEEN_PROPERTIES:
                properties.update((subject, value))
            elif predicate in (RDFS.domain, RDFS.range):
                properties.add(subject)
                is_datatype = predicate == RDFS.range and self.properties.get(subject) == OWL.DatatypeProperty
                (datatypes if is_datatype else classes).add(value)
        datatypes |= {term for term in classes if RDFS.Datatype in self._data.said(term, RDF.type)}
        return properties, classes - datatypes

    def _add_unused(self) -> None:
        """A property that is only spoken of is like its relatives, or else as its range suggests."""
        graph, properties = self._data.graph, self.properties
        pairs = [pair for link in _BETWEEN_PROPERTIES for pair in graph.pairs(link)]
        while fresh := {
            unknown: properties[known]
            for pair in sorted(pairs)
            for known, unknown in (pair, pair[::-1])
            if known in properties and unknown not in properties
        }:
            properties |= fresh
        for term in [
            *(term for link in (RDFS.domain, RDFS.range) for term, _ in graph.pairs(link)),
            *sum(pairs, ()),
        ]:
            ranges = self._data.said(term, RDFS.range)
            is_data = any(kind == RDFS.Literal or kind.startswith(_XSD) for kind in ranges)
            properties.setdefault(term, OWL.DatatypeProperty if is_data else OWL.ObjectProperty)


def _use(value: str) -> str:
    """The kind of property that can have this value. OWL 2 has no `xsd:date`, for one, but in annotations."""
    if value[0] != '"':
        return OWL.ObjectProperty
    datatype = datatype_of(value)
    is_number = datatype in DECIMALS or datatype in (XSD.double, XSD.float)
    is_known = datatype in KNOWN_DATATYPES and (not is_number or _NUMBER.match(value))
    return OWL.DatatypeProperty if is_known else OWL.AnnotationProperty
