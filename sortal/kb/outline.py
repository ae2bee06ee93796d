"""What an index of a large knowledge base holds: the outline, and the predicates that queries have named.

The outline is every triple, but of the cases and the user's RDF only the types and names. It is a small part
of the whole, and most queries need little more.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Set
from itertools import compress
from typing import Any, NamedTuple

from sortal.kb.terms import RDF, RDFS, SORTAL

OUTLINE = frozenset({RDF.type, RDFS.label, SORTAL.anchor, SORTAL.describes})
_LONGEST_QUERY = 5000
# The predicates that only concepts have, and those that they share with other things.
_ONLY_OF_CONCEPTS = frozenset({SORTAL.size, SORTAL.natural, SORTAL.cohesiveness})
OF_CONCEPTS = _ONLY_OF_CONCEPTS | {RDF.type, RDFS.label, RDFS.subClassOf, RDFS.comment}
# rdflib's parser puts even a lone predicate inside these.
_WRAPPERS = "PathAlternative", "PathSequence", "PathElt"


class Extent(NamedTuple):
    """The predicates of the data that an index has, or None for all, and whether it has the named graphs.

    One that is built also knows the predicates that it has `left_out`.
    """

    predicates: frozenset[str] | None
    named: bool
    left_out: frozenset[str] = frozenset()

    def covers(self, other: Extent) -> bool:
        has_enough = not self.left_out or (
            other.predicates is not None and self.left_out.isdisjoint(other.predicates)
        )
        return has_enough and self.named >= other.named

    def widened(self, other: Extent) -> Extent:
        if self.predicates is None or other.predicates is None:
            return Extent(None, self.named)
        return Extent(self.predicates | other.predicates, self.named, self.left_out - other.predicates)

    def is_selective(self, kind: str) -> bool:
        """Whether it may lack triples of a kind of row. A user's named graph would vanish with its last."""
        return self.predicates is not None and (kind == "case" or (kind == "source" and not self.named))


def selected(text: str, predicates: Set[str], seen: set[str]) -> str:
    """The stored lines that have one of some predicates. `seen` gains the predicates of all."""
    found = text.split("\t")[1::2]
    seen.update(found)
    if predicates.isdisjoint(found):
        return ""
    return "\n".join(compress(text.split("\n"), map(predicates.__contains__, found))) + "\n"


def predicates_of(query: str, prefixes: dict[str, str]) -> frozenset[str] | None:
    """Those of all the triples that a valid query can match, or None if it might match any.

    >>> predicates_of("ASK { ?c <a:p>+ ?t }", {}), predicates_of("ASK { ?c ?p ?t }", {})
    (frozenset({'<a:p>'}), None)
    """
    from rdflib import Variable

    found: set[str] = set()

    def is_named(path: Any, known: dict[str, str]) -> bool:
        if isinstance(path, list):
            return all(is_named(part, known) for part in path)
        if term := _term(path, known):
            found.add(term)
            return True
        return path.name != "PathNegatedPropertySet" and is_named(path.part, known)

    def is_answered(triples: list[Any], known: dict[str, str]) -> bool:
        if any(isinstance(path, Variable) or not is_named(path, known) for _, path, _ in triples):
            return False
        # A path of no steps matches every node of a graph, unless another pattern has chosen its end.
        chosen = {
            end for s, path, o in triples if _takes_a_step(path) for end in (s, o) if type(end) is Variable
        }
        return all(
            _takes_a_step(path) or any(type(end) is Variable and end in chosen for end in (s, o))
            for s, path, o in triples
        )

    return frozenset(found) if _all_blocks(query, prefixes, is_answered) else None


def is_about_concepts(query: str, prefixes: dict[str, str]) -> bool:
    """Whether a valid query can match only what hierarchies say of their concepts, and nothing of a case.

    >>> from sortal.kb.terms import PREFIXES
    >>> [is_about_concepts(f"ASK {{ ?c {p} ?x ; rdfs:label ?l }}", PREFIXES) for p in ("sortal:size", "a")]
    [True, False]
    """
    from rdflib import Variable

    blocks = []

    def is_answered(triples: list[Any], known: dict[str, str]) -> bool:
        blocks.append(triples)
        said = [(s, _link(path, known), _term(o, known)) for s, path, o in triples]
        if not all(type(s) is Variable and link in OF_CONCEPTS for s, link, _ in said):
            return False
        concepts = {
            s for s, link, o in said if link in _ONLY_OF_CONCEPTS or (link, o) == (RDF.type, SORTAL.Concept)
        }
        return concepts.issuperset(s for s, _, _ in said)

    return _all_blocks(query, prefixes, is_answered) and bool(blocks)


def _all_blocks(
    query: str, prefixes: dict[str, str], test: Callable[[list[Any], dict[str, str]], bool]
) -> bool:
    """Whether each run of triple patterns passes a test, which also gets the prefixes. False if in doubt."""
    from rdflib.plugins.sparql.parser import Query, parseQuery

    def triples(block: Any) -> list[Any]:
        terms = iter([one for statement in block.triples for one in statement])
        return list(zip(terms, terms, terms, strict=True))

    # Two parsers might read escapes differently, and rdflib's is slow.
    if len(query) > _LONGEST_QUERY or re.search(r"\\[uU]|:\S*\\", query):
        return False
    try:
        prologue, form = parseQuery(query)
        if form.name == "DescribeQuery" or any(line.name == "Base" for line in prologue):
            return False
        known = prefixes | {line.prefix or "": str(line.iri) for line in prologue}
        return all(test(triples(block), known) for block in _blocks(form))
    except Exception:  # It raises many kinds on syntax that only the engine knows, such as SPARQL 1.2's.
        return False
    finally:
        # pyparsing may cache exceptions, whose frames would keep an outdated index open.
        Query.reset_cache()


def _term(name: Any, known: dict[str, str]) -> str | None:
    """That of an IRI or a prefixed name."""
    from rdflib import URIRef

    if isinstance(name, URIRef):
        return f"<{name}>"
    is_prefixed = isinstance(name, dict) and name.name == "pname"  # type: ignore[attr-defined]
    return f"<{known[name.prefix or '']}{name.localname or ''}>" if is_prefixed else None


def _link(path: Any, known: dict[str, str]) -> str | None:
    """The predicate of a path that is one step forward."""
    while isinstance(path, dict) and path.name in _WRAPPERS and not path.mod:  # type: ignore[attr-defined]
        parts = path.part if isinstance(path.part, list) else [path.part]  # type: ignore[attr-defined]
        if len(parts) > 1:
            return None
        path = parts[0]
    return _term(path, known)


def _blocks(tree: Any) -> Iterator[Any]:
    """Every run of triple patterns, wherever it stands."""
    if isinstance(tree, dict):
        if tree.name == "TriplesBlock":  # type: ignore[attr-defined]
            yield tree
        tree = dict.values(tree)
    if isinstance(tree, Collection) and not isinstance(tree, str):
        for part in tree:
            yield from _blocks(part)


def _takes_a_step(path: Any) -> bool:
    if isinstance(path, str) or path.name == "pname":
        return True
    if path.name in ("PathSequence", "PathAlternative"):
        return (any if path.name == "PathSequence" else all)(map(_takes_a_step, path.part))
    return path.mod not in ("*", "?") and _takes_a_step(path.part)
