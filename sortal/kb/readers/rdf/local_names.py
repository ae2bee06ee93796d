"""The names that mean something only in their own file: blank nodes, and IRIs such as `<#me>`.

They carry the file's scope, which is the start of its content's hash. A later edition of a file takes over
the scope, and the names of the blank nodes that it still has, so that it replaces what the earlier one said.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from pyoxigraph import BlankNode, NamedNode, Quad, Triple

from sortal.kb.readers.rdf.terms import OF_INDIVIDUALS, OWL, RDFS, TYPE, is_builtin

# Relative IRIs resolve against this, so that they do not depend on where the file lies.
BASE = "urn:sortal:file/"

_LOCAL = re.compile(rf"_:b([0-9a-f]{{12}})n\d+|<?{BASE}([0-9a-f]{{12}})(?:#.*|>)?")
_BETWEEN_TERMS = {
    *(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(OWL + name for name in ("equivalentClass", "disjointWith", "onProperty", "someValuesFrom")),
}


def scope_of(name: object) -> str | None:
    """The scope of a term or of a case's name, if it is local to a file."""
    found = _LOCAL.fullmatch(str(name))
    return found and (found[1] or found[2])


def scoped(quads: Iterable[Quad], scope: str) -> tuple[list[Quad], bool]:
    """A file's quads with its scope in their local names, and whether there are any."""
    found = list(quads)
    places = [place for place, text in enumerate(map(str, found)) if "_:" in text or BASE in text]
    # Files that say `@prefix : <#>` mean the same classes and properties by it.
    shared = set[Any]()
    for subject, predicate, value, _ in map(found.__getitem__, places):
        shared.add(predicate)
        if predicate.value in _BETWEEN_TERMS:
            shared.update((subject, value))
        elif predicate.value == TYPE and type(value) is NamedNode:
            shared.add(value)
            if is_builtin(value.value) and value.value not in OF_INDIVIDUALS:
                shared.add(subject)
    names: dict[Any, Any] = {}

    def rename(term: Any) -> Any:
        # Blank nodes are numbered as they appear, since the parser names anonymous ones at random.
        if type(term) is BlankNode and term not in names:
            names[term] = BlankNode(f"b{scope}n{next(numbers)}")
        elif type(term) is NamedNode and term.value.partition("#")[0] == BASE and term not in shared:
            names[term] = NamedNode(BASE + scope + term.value.removeprefix(BASE))
        return names.get(term, term)

    numbers = count()
    for place in places:
        found[place] = _renamed(found[place], rename)
    return found, bool(names)


def with_scope(quads: Iterable[Quad], own: str, scope: str) -> list[Quad]:
    """The quads with another scope in their local IRIs. sortal 0.1 gave them the empty one."""

    def rename(term: Any) -> Any:
        is_own = type(term) is NamedNode and scope_of(term) == own
        return NamedNode(term.value.replace(own, scope, 1)) if is_own else term

    return [_renamed(quad, rename) if BASE in str(quad) else quad for quad in quads]


def recurring(quads: list[Quad], earlier: list[Quad]) -> dict[BlankNode, BlankNode]:
    """The blank nodes that are described as an earlier one was, each with that one."""
    # What was excluded from the earlier quads is no difference.
    known = {quad.predicate for quad in earlier}
    waiting = defaultdict(list)
    for node, signature in sorted(_signatures(earlier).items(), key=lambda item: -_number(item[0])):
        waiting[signature].append(node)
    signatures = _signatures([quad for quad in quads if quad.predicate in known])
    return {node: waiting[signature].pop() for node, signature in signatures.items() if waiting[signature]}


def as_edition(quads: list[Quad], earlier: list[Quad], scope: str) -> list[Quad]:
    """The quads with the blank nodes of an earlier edition, and new ones numbered on from there."""
    names = recurring(quads, earlier)
    numbers = count(1 + max(map(_number, _signatures(earlier)), default=-1))

    def rename(term: Any) -> Any:
        if type(term) is BlankNode and term not in names:
            names[term] = BlankNode(f"b{scope}n{next(numbers)}")
        return names.get(term, term)

    return [_renamed(quad, rename) if "_:" in str(quad) else quad for quad in quads]


def _signatures(quads: list[Quad]) -> dict[BlankNode, int]:
    """A hash of each blank node's links, and of those of the blank nodes that it links to."""
    links: dict[BlankNode, set[tuple[Any, ...]]] = defaultdict(set)
    for subject, predicate, value, graph in quads:
        if type(subject) is BlankNode:
            links[subject].add((predicate, value))
        if type(value) is BlankNode:
            links[value].add((predicate, None if type(subject) is BlankNode else subject, "to it"))
        if type(graph) is BlankNode:
            links[graph].add((subject, predicate, value))
    signatures = dict.fromkeys(links, 0)
    for _ in range(2):
        signatures = {
            node: sum(hash(tuple(signatures.get(term, term) for term in link)) for link in own)
            for node, own in links.items()
        }
    return signatures


def _number(node: BlankNode) -> int:
    return int(node.value.rpartition("n")[2])


def _renamed(statement: Any, rename: Callable[[Any], Any]) -> Any:
    return type(statement)(*(_renamed(t, rename) if type(t) is Triple else rename(t) for t in statement))
