"""The names that mean something only in their own file: blank nodes, and IRIs such as `<#me>`.

They carry the file's scope, which is the start of its content's hash. A later edition of a file takes over
the scope, and the names of the blank nodes that it still has, so that it replaces what the earlier one said.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad, Triple

from sortal.kb.readers.rdf.quads import packed
from sortal.kb.readers.rdf.terms import OF_INDIVIDUALS, OWL, RDFS, TYPE, is_builtin

# Relative IRIs resolve against this, so that they do not depend on where the file lies.
BASE = "urn:sortal:file/"

_LOCAL = re.compile(rf"_:b([0-9a-f]{{12}})n\d+|<?{BASE}([0-9a-f]{{12}})(?:#.*|>)?")
_IN_TEXT = re.compile(rf"_:b([0-9a-f]{{12}})n|<{BASE}([0-9a-f]{{12}})[#>]")
_BETWEEN_TERMS = {
    *(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(OWL + name for name in ("equivalentClass", "disjointWith", "onProperty", "someValuesFrom")),
}


def scope_of(name: object) -> str | None:
    """The scope of a term or of a case's name, if it is local to a file."""
    found = _LOCAL.fullmatch(str(name))
    return found and (found[1] or found[2])


def scopes_in(text: str) -> set[str]:
    """The scopes of the names in some lines. Rarely, a literal may add one that is none."""
    return {blank or iri for blank, iri in set(_IN_TEXT.findall(text))}


def scoped(quads: Iterable[Quad], scope: str) -> tuple[Sequence[Quad], bool]:
    """A file's quads with its scope in their local names, and whether there are any."""
    # Files that say `@prefix : <#>` mean the same classes and properties by it.
    shared, local, numbers = set[Any](), set[Any](), dict[str, int]()

    def number(term: Any) -> Any:
        # Blank nodes are numbered as they appear, since the parser names anonymous ones at random.
        if type(term) is BlankNode:
            return BlankNode(f"b{scope}n{numbers.setdefault(term.value, len(numbers))}")
        if type(term) is NamedNode and term.value.partition("#")[0] == BASE:
            local.add(term)
        return term

    def noted(quad: Quad) -> Quad:
        if BASE in (text := str(quad)):
            subject, predicate, value, _ = quad
            shared.add(predicate)
            if predicate.value in _BETWEEN_TERMS:
                shared.update((subject, value))
            elif predicate.value == TYPE and type(value) is NamedNode:
                shared.add(value)
                if is_builtin(value.value) and value.value not in OF_INDIVIDUALS:
                    shared.add(subject)
        return _renamed(quad, number) if "_:" in text or BASE in text else quad

    found = packed(map(noted, quads))
    if names := {term: NamedNode(BASE + scope + term.value.removeprefix(BASE)) for term in local - shared}:
        found = _each_renamed(found, BASE, lambda term: names.get(term, term))
    return found, bool(numbers or names)


def with_scope(quads: Iterable[Quad], own: str, scope: str) -> Sequence[Quad]:
    """The quads with another scope in their local IRIs. sortal 0.1 gave them the empty one."""

    def rename(term: Any) -> Any:
        is_own = type(term) is NamedNode and scope_of(term) == own
        return NamedNode(term.value.replace(own, scope, 1)) if is_own else term

    return _each_renamed(quads, BASE, rename)


def recurring(quads: Iterable[Quad], earlier: list[Quad]) -> dict[BlankNode, BlankNode]:
    """The blank nodes that are described as an earlier one was, each with that one."""
    # What was excluded from the earlier quads is no difference.
    known = {quad.predicate for quad in earlier}
    waiting = defaultdict(list)
    for node, signature in sorted(_signatures(earlier).items(), key=lambda item: -_number(item[0])):
        waiting[signature].append(node)
    signatures = _signatures(quad for quad in quads if quad.predicate in known)
    return {node: waiting[signature].pop() for node, signature in signatures.items() if waiting[signature]}


def as_edition(quads: Sequence[Quad], earlier: list[Quad], scope: str) -> Sequence[Quad]:
    """The quads with the blank nodes of an earlier edition, and new ones numbered on from there."""
    names = recurring(quads, earlier)
    blanks = {term for quad in earlier for term in quad if type(term) is BlankNode}
    numbers = count(1 + max(map(_number, blanks), default=-1))

    def rename(term: Any) -> Any:
        if type(term) is BlankNode and term not in names:
            names[term] = BlankNode(f"b{scope}n{next(numbers)}")
        return names.get(term, term)

    return _each_renamed(quads, "_:", rename)


def _signatures(quads: Iterable[Quad]) -> dict[BlankNode, int]:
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


def _each_renamed(quads: Iterable[Quad], sign: str, rename: Callable[[Any], Any]) -> Sequence[Quad]:
    return packed(_renamed(quad, rename) if sign in str(quad) else quad for quad in quads)


def _renamed(statement: Any, rename: Callable[[Any], Any]) -> Any:
    subject, predicate, value, *graph = statement
    # In this order, as blank nodes are numbered by it.
    subject, predicate = rename(subject), rename(predicate)
    value = _renamed(value, rename) if type(value) is Triple else rename(value)
    if not graph:
        return Triple(subject, predicate, value)
    # pyoxigraph is slow to recognize a default graph that is given.
    return Quad(subject, predicate, value, None if type(graph[0]) is DefaultGraph else rename(graph[0]))
