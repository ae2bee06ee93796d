"""A SHACL node shape for each category, which every member conforms to."""

from __future__ import annotations

from hashlib import blake2b
from typing import TYPE_CHECKING

from sortal.hierarchy import Hierarchy
from sortal.kb.ontology.data import Data, datatype_of
from sortal.kb.ontology.expressions import write_list
from sortal.kb.ontology.hierarchies import Axioms
from sortal.kb.terms import PREFIXES, RDF, RDFS, XSD, Triple, bare, literal, spelling

if TYPE_CHECKING:
    from sortal.kb.encoded.arrays import Array

SH = "http://www.w3.org/ns/shacl#"


def shape_triples(hierarchy: Hierarchy, axioms: Axioms, data: Data, targets: set[str]) -> list[Triple]:
    """A shape targets its category's class, and the members among `targets`, whose data does not name it."""
    concepts, graph = hierarchy.concepts.values(), data.graph
    triples: list[Triple] = []
    for concept in [c for c in concepts if c.natural] or concepts:
        names = hierarchy.extension(concept.id)
        shape = f"{axioms.concepts[concept.id][:-1]}-shape>"
        nodes = graph.numbers([axioms.member(name) for name in names])
        triples += [(shape, RDF.type, _sh("NodeShape")), (shape, RDFS.label, literal(concept.label))]
        triples.append((shape, _sh("targetClass"), axioms.concepts[concept.id]))
        named = (axioms.member(name) for name in targets.intersection(names))
        triples += [(shape, _sh("targetNode"), node) for node in named if node[0] == "<"]
        triples += [(shape, _sh("class"), kind) for kind in _classes(data, nodes)]
        for inverse, edges in ((False, graph.out), (True, graph.into)):
            for number, least, most, values in edges.tallies(nodes):
                link = graph.term(number)
                # Anything may link to a member, so only what links to them all belongs in their shape.
                if link != RDF.type and PREFIXES["sortal"] not in link and (least or not inverse):
                    triples += _property(shape, link, inverse, least, most, values, data)
    data.drop_graph()
    return triples


def _property(
    shape: str, link: str, inverse: bool, least: int, most: int, ends: Array, data: Data
) -> list[Triple]:
    node = "_:p" + blake2b(f"{shape}{link}{inverse}".encode(), digest_size=10).hexdigest()
    triples = [(shape, _sh("property"), node), (node, _sh("path"), f"{node}i" if inverse else link)]
    triples += [(f"{node}i", _sh("inversePath"), link)] * inverse
    triples += [(node, _sh("minCount"), literal(least))] * (least > 0)
    # The longest list seen so far is no limit, unless it is one or they all have as many.
    triples += [(node, _sh("maxCount"), literal(most))] * (most in (1, least))
    values = list(data.graph.spelled(ends))
    literals = [value for value in values if value[0] == '"']
    if not literals:
        kind = "IRI" if all(value[0] == "<" for value in values) else "BlankNodeOrIRI"
        triples += [(node, _sh("nodeKind"), _sh(kind))] + [
            (node, _sh("class"), c) for c in _classes(data, ends)
        ]
    elif literals == values:
        datatypes = sorted({datatype_of(value) for value in values})
        if any(map(_is_ill_typed, values)):
            triples.append((node, _sh("nodeKind"), _sh("Literal")))
        elif len(datatypes) == 1:
            triples.append((node, _sh("datatype"), datatypes[0]))
        else:
            options = [(f"{node}d{place}", _sh("datatype"), kind) for place, kind in enumerate(datatypes)]
            triples += [
                *options,
                (node, _sh("or"), write_list([option[0] for option in options], node, triples)),
            ]
    return triples


def _classes(data: Data, nodes: Array) -> list[str]:
    return data.lowest(data.shared_classes(data.graph.apart(nodes)))


def _is_ill_typed(term: str) -> bool:
    from rdflib import Literal

    datatype = datatype_of(term)
    return datatype not in (XSD.string, RDF.langString) and bool(
        Literal(spelling(term), datatype=bare(datatype)).ill_typed
    )


def _sh(name: str) -> str:
    return f"<{SH}{name}>"
