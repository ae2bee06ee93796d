"""Which resources are the cases: the instances of the classes that `--cases-of` names."""

from collections import Counter
from collections.abc import Iterable

from sortal.cases import Resource, Vocabulary
from sortal.errors import InputError, unknown
from sortal.kb.readers.rdf.classes import Classes
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.terms import FIRST, OF_INDIVIDUALS, THING, TYPE, is_builtin
from sortal.names import Names


def resolve(wanted: str, classes: Classes, prefixes: dict[str, str], vocabulary: Vocabulary) -> Resource:
    """The class that a user means. The user's own `Thing` comes before OWL's."""
    known = classes.known()
    # A class of earlier cases comes as a Resource, and may have lost its last instance.
    if wanted in known or type(wanted) is Resource:
        return Resource(wanted)
    found = Names("class", known - {THING}, vocabulary.label, prefixes).candidates(wanted)
    found = found or Names("class", [THING], prefixes=prefixes).candidates(wanted)
    if len(found) > 1:
        raise InputError(f"the class {wanted!r} could be {' or '.join(found)}; give its full IRI")
    if not found:
        raise unknown("class", wanted, sorted(known if "/" in wanted else map(vocabulary.label, known)))
    return Resource(found[0])


def instances(graph: Graph, classes: Classes, kinds: Iterable[str]) -> dict[Resource, str]:
    """Each instance, in the graph's order, with the first of the classes that it belongs to."""
    found: dict[Resource, str] = {}
    for kind in kinds:
        below = classes.descendants(kind)
        typed = (node for node, types in graph.instances() if not below.isdisjoint(types))
        found = dict.fromkeys(_individuals(graph, classes) if kind == THING else typed, kind) | found
    return {node: found[node] for node in graph.data if node in found}


def largest_classes(types: Iterable[Iterable[Resource]], classes: Classes) -> list[str]:
    """The three classes with the most instances, each with their number, given each instance's types."""
    sizes = Counter[str]()
    for kinds, count in Counter(map(frozenset, types)).items():
        sizes.update({str(kind): count for predicate, kind in classes.inherited(kinds) if predicate == TYPE})
    return [f"{kind} ({sizes[kind]:,})" for kind in sorted(sizes, key=lambda k: (-sizes[k], k))[:3]]


def _individuals(graph: Graph, classes: Classes) -> list[Resource]:
    """Every subject but the schema's own, and the blank nodes that are parts of something."""
    parts = {
        value
        for edges in (graph.data, graph.schema)
        for node, groups in edges.items()
        for values in groups.values()
        for value in values
        if type(value) is Resource and value.startswith("_:") and value != node
    }
    others = parts | classes.known() | graph.properties
    return [
        node
        for node, groups in graph.data.items()
        if node not in others
        and FIRST not in groups
        and all(kind in OF_INDIVIDUALS or not is_builtin(str(kind)) for kind in groups.get(TYPE, ()))
    ]
