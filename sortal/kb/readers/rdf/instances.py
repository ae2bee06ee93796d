"""Which resources are the cases: the instances of the classes that `--cases-of` names."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sortal.cases import Resource, Vocabulary
from sortal.errors import InputError, unknown
from sortal.kb.encoded.arrays import Array, firsts, mask, order_by, runs
from sortal.kb.encoded.quads import term_of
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


def instances(graph: Graph, classes: Classes, kinds: Sequence[str], types: Array | None = None) -> Array:
    """For each node, the place of the first of these classes that it belongs to, or -1.

    `types` are subjects and their types, in place of the graph's own.
    """
    found, types = np.full(graph.size, -1, np.int32), graph.types if types is None else types
    for place, kind in reversed(list(enumerate(kinds))):
        if kind == THING:
            found[_individuals(graph, classes, types)] = place
        else:
            found[_having(graph, types, classes.descendants(kind).__contains__)] = place
    return found


def largest_classes(graph: Graph, classes: Classes, types: Array) -> list[str]:
    """The three classes with the most instances, each with their number, given subjects and their types."""
    subjects, kinds = types[:, order_by(types[0])]
    groups = Counter(frozenset(kinds[start:end].tolist()) for start, end in runs(firsts(subjects)))
    sizes = Counter[str]()
    for group, count in groups.items():
        inherited = classes.inherited(map(graph.atoms.__getitem__, group))
        sizes.update({str(kind): count for predicate, kind in inherited if predicate == TYPE})
    return [f"{kind} ({sizes[kind]:,})" for kind in sorted(sizes, key=lambda k: (-sizes[k], k))[:3]]


def _having(graph: Graph, types: Array, is_wanted: Callable[[Any], bool]) -> Array:
    wanted = mask(graph.size, [node for kind, node in graph.kinds.items() if is_wanted(kind)])
    return mask(graph.size, types[0, wanted[types[1]]])


def _individuals(graph: Graph, classes: Classes, types: Array) -> Array:
    """Every subject but the schema's own, and the blank nodes that are parts of something."""
    values = (links[2, links[0] != links[2]] for links in (graph.data, graph.bookkeeping))
    others = mask(graph.size, *values) & graph.terms.blanks | graph.subjects([FIRST])
    others |= graph.terms.having(map(term_of, classes.known() | graph.properties))
    others |= _having(graph, types, lambda kind: kind not in OF_INDIVIDUALS and is_builtin(str(kind)))
    return graph.described & ~others
