"""The names that mean something only in their own file: blank nodes, and IRIs such as `<#me>`.

They carry the file's scope, which is the start of its content's hash. A later edition of a file takes over
the scope, and the names of the blank nodes that it still has, so that it replaces what the earlier one said.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from pyoxigraph import Quad

from sortal.kb.encoded import Dictionary, Encoder, Quads
from sortal.kb.encoded.arrays import Array, mask, mixed
from sortal.kb.encoded.quads import term_of, terms_within, within
from sortal.kb.readers.rdf.terms import OF_INDIVIDUALS, OWL, RDF, RDFS, TYPE, XSD

# Relative IRIs resolve against this, so that they do not depend on where the file lies.
BASE = "urn:sortal:file/"

_BASE = f"<{BASE}".encode()
_LOCAL = re.compile(rf"_:b([0-9a-f]{{12}})n\d+|<?{BASE}([0-9a-f]{{12}})(?:#.*|>)?")
_BETWEEN_TERMS = {
    *(RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")),
    *(OWL + name for name in ("equivalentClass", "disjointWith", "onProperty", "someValuesFrom")),
}


def scope_of(name: object) -> str | None:
    """The scope of a term or of a case's name, if it is local to a file."""
    found = _LOCAL.fullmatch(str(name))
    return found and (found[1] or found[2])


def scopes_in(terms: Dictionary) -> set[str]:
    found = set()
    for span in terms.starting(b"_:b"), terms.starting(_BASE):
        at = span.start
        while at < span.stop:
            if scope := scope_of(term := terms[at].decode()):
                found.add(scope)
                at = terms.starting(term[: term.index(scope) + len(scope)].encode()).stop - 1
            at += 1
    return found


def of_scope(terms: Dictionary, scope: str) -> Array:
    return mask(len(terms), terms.starting(f"_:b{scope}n".encode())) | local_iris(terms, scope)


def local_iris(terms: Dictionary, scope: str) -> Array:
    """The mask of those that have a scope, which may be the empty one."""
    return mask(len(terms), *map(terms.starting, _starts(scope)))


def scoped(quads: Iterable[Quad], scope: str) -> tuple[Quads, bool]:
    """A file's quads with its scope in their local names, and whether there are any."""
    numbers, inner = count(), dict[bytes, bytes]()

    def number(terms: list[bytes]) -> None:
        # Blank nodes are numbered as they appear, since the parser names anonymous ones at random.
        nested = {
            one for term in terms if term[:2] == b"<<" for one in terms_within(term) if one[:2] == b"_:"
        }

        def numbered(term: bytes) -> bytes:
            if term[:2] != b"_:":
                return term
            name = inner.get(term) or f"_:b{scope}n{next(numbers)}".encode()
            return inner.setdefault(term, name) if term in nested else name

        for at, term in enumerate(terms):
            if term.startswith((b"_:", b"<<")):
                terms[at] = numbered(term) if term[:2] == b"_:" else within(term, numbered)

    found = Encoder().add(quads).finish(number)
    own = {term for term in _names(found.terms, local_iris(found.terms, "")) if term.startswith(_starts(""))}
    if own := own and own.difference(found.terms.spelled(np.flatnonzero(_shared(found)))):
        found = found.renamed({term: _BASE + scope.encode() + term.removeprefix(_BASE) for term in own})
    return found, bool(next(numbers) or own)


def with_scope(quads: Quads, own: str, scope: str) -> Quads:
    """The quads with another scope in their local IRIs. sortal 0.1 gave them the empty one."""
    names = (
        term for term in _names(quads.terms, local_iris(quads.terms, own)) if term.startswith(_starts(own))
    )
    return quads.renamed({term: term.replace(own.encode(), scope.encode(), 1) for term in names})


def recurring(quads: Quads, earlier: Quads) -> dict[bytes, bytes]:
    """The blank nodes that are described as an earlier one was, each with that one."""
    quads, earlier = quads.aligned(earlier)
    waiting = defaultdict(list)
    for node, signature in reversed(_signatures(earlier)):
        waiting[signature].append(node)
    # What was excluded from the earlier quads is no difference.
    signatures = _signatures(quads.where(earlier.used(1)[quads.predicates]))
    return {node: waiting[signature].pop() for node, signature in signatures if waiting.get(signature)}


def as_edition(quads: Quads, earlier: Quads, scope: str) -> Quads:
    """The quads with the blank nodes of an earlier edition, and new ones numbered on from there."""
    names = recurring(quads, earlier)
    blanks = earlier.terms.spelled(np.flatnonzero(earlier.used() & earlier.terms.blanks))
    numbers = count(1 + max(map(_number, blanks), default=-1))
    new = (
        term for term in _names(quads.terms, quads.terms.blanks) if term[:2] == b"_:" and term not in names
    )
    names.update([(term, f"_:b{scope}n{next(numbers)}".encode()) for term in sorted(new, key=_number)])
    return quads.renamed(names)


def _starts(scope: str) -> tuple[bytes, bytes]:
    return _BASE + f"{scope}#".encode(), _BASE + f"{scope}>".encode()


def _names(terms: Dictionary, some: Array) -> set[bytes]:
    """A mask's terms, and all that are inside triple terms."""
    nested = terms.spelled(np.flatnonzero(mask(len(terms), terms.starting(b"<<"))))
    return {*terms.spelled(np.flatnonzero(some)), *(one for term in nested for one in terms_within(term))}


def _shared(quads: Quads) -> Array:
    """The classes and properties. Files that say `@prefix : <#>` mean the same ones by it."""
    terms, typing = quads.terms, quads.where(quads.using(TYPE))
    builtin = mask(len(terms), *(terms.starting(f"<{stem}".encode()) for stem in (RDF, RDFS, OWL, XSD)))
    builtin &= ~terms.having(map(term_of, OF_INDIVIDUALS))
    declared = typing.used(2) | typing.where(builtin[typing.objects]).used(0)
    return quads.used(1) | quads.where(quads.using(*_BETWEEN_TERMS)).used(0, 2) | declared


def _signatures(quads: Quads) -> list[tuple[bytes, int]]:
    """Each blank node in order, with a hash of its links and of those of the blank nodes that it links to."""
    terms, blanks = quads.terms, quads.terms.blanks
    subjects, predicates, values, graphs = quads.where(quads.holding(blanks)).rows
    nothing = np.zeros_like(subjects)
    # Each link as the node that has it, and three terms.
    kinds = [
        np.stack([subjects, nothing, predicates, values]),
        np.stack([values, np.where(blanks[subjects], 0, subjects), predicates, nothing]),
        np.stack([graphs, subjects, predicates, values]),
    ]
    kinds = [Quads(terms, links.compress(blanks[links[0]], axis=1)).ordered().rows for links in kinds]
    signatures = np.where(blanks, np.uint64(0), mixed(np.arange(len(terms))))
    for _ in range(2):
        sums = np.zeros(len(terms), np.uint64)
        for kind, (nodes, *links) in enumerate(kinds):
            np.add.at(sums, nodes, mixed(np.full(len(nodes), kind), *(signatures[term] for term in links)))
        signatures = np.where(blanks, sums, signatures)
    nodes = np.flatnonzero(mask(len(terms), *(links[0] for links in kinds)))
    found = zip(terms.spelled(nodes), signatures[nodes].tolist(), strict=True)
    return sorted(found, key=lambda pair: _number(pair[0]))


def _number(node: bytes) -> int:
    return int(node.rpartition(b"n")[2])
