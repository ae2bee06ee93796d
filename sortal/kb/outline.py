"""What an index of a large knowledge base holds: the outline, and the predicates that queries have named.

The outline is every triple, but of the cases and the user's RDF only the types and names. It is a small part
of the whole, and most queries need little more.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Set
from itertools import compress
from typing import Any, NamedTuple

from sortal.kb.terms import RDF, RDFS, SORTAL

OUTLINE = frozenset({RDF.type, RDFS.label, SORTAL.anchor, SORTAL.describes})
_LONGEST_QUERY = 5000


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
    from rdflib import URIRef, Variable
    from rdflib.plugins.sparql.parser import Query, parseQuery

    found: set[str] = set()

    def term(name: Any) -> str:
        return f"<{name if isinstance(name, URIRef) else known[name.prefix or ''] + (name.localname or '')}>"

    def is_named(path: Any) -> bool:
        if isinstance(path, list):
            return all(map(is_named, path))
        if isinstance(path, URIRef) or path.name == "pname":
            found.add(term(path))
            return True
        return path.name != "PathNegatedPropertySet" and is_named(path.part)

    def is_answered(block: Any) -> bool:
        terms = iter([one for statement in block.triples for one in statement])
        triples = list(zip(terms, terms, terms, strict=True))
        if any(isinstance(path, Variable) or not is_named(path) for _, path, _ in triples):
            return False
        # A path of no steps matches every node of a graph, unless another pattern has chosen its end.
        chosen = {
            end for s, path, o in triples if _takes_a_step(path) for end in (s, o) if type(end) is Variable
        }
        return all(
            _takes_a_step(path) or any(type(end) is Variable and end in chosen for end in (s, o))
            for s, path, o in triples
        )

    # Two parsers might read escapes differently, and rdflib's is slow.
    if len(query) > _LONGEST_QUERY or re.search(r"\\[uU]|:\S*\\", query):
        return None
    try:
        prologue, form = parseQuery(query)
        if form.name == "DescribeQuery" or any(line.name == "Base" for line in prologue):
            return None
        known = prefixes | {line.prefix or "": str(line.iri) for line in prologue}
        return frozenset(found) if all(map(is_answered, _blocks(form))) else None
    except Exception:  # It raises many kinds on syntax that only the engine knows, such as SPARQL 1.2's.
        return None
    finally:
        # pyparsing may cache exceptions, whose frames would keep an outdated index open.
        Query.reset_cache()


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
