"""The outline of a knowledge base: every triple, but of the cases' own only the types and names.

It is a small part of the whole, and gives the same answer to most queries about hierarchies.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

from sortal.kb.terms import RDF, RDFS, SORTAL

_KEPT = RDF.type, RDFS.label, SORTAL.anchor, SORTAL.describes
_KEPT_LINE = re.compile(f"^[^\t]*+\t(?:{'|'.join(map(re.escape, _KEPT))})\t.*\n", re.MULTILINE)
_OF_NESTED_FACTS = SORTAL.fact, SORTAL.functor, SORTAL.arg[:-1]
_LONGEST_QUERY = 5000


def outline(case: str) -> str:
    """The lines of a stored case that belong to the outline."""
    return "".join(_KEPT_LINE.findall(case))


def suffices(query: str, prefixes: dict[str, str], predicates: Collection[str]) -> bool:
    """Whether a valid query surely matches no other triple. `predicates` are the terms that facts have.

    >>> suffices("ASK { ?c a ?t }", {}, []), suffices("ASK { ?c ?p ?t }", {}, [])
    (True, False)
    """
    from rdflib import URIRef, Variable
    from rdflib.plugins.sparql.parser import Query, parseQuery

    def term(name: Any) -> str:
        return f"<{name if isinstance(name, URIRef) else known[name.prefix or ''] + (name.localname or '')}>"

    def is_outlined(path: Any) -> bool:
        if isinstance(path, list):
            return all(map(is_outlined, path))
        if isinstance(path, URIRef) or path.name == "pname":
            step = term(path)
            return step in _KEPT or not (step in predicates or step.startswith(_OF_NESTED_FACTS))
        return path.name != "PathNegatedPropertySet" and is_outlined(path.part)

    def is_answered(block: Any) -> bool:
        terms = iter([one for statement in block.triples for one in statement])
        triples = list(zip(terms, terms, terms, strict=True))
        if any(isinstance(path, Variable) or not is_outlined(path) for _, path, _ in triples):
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
        return False
    try:
        prologue, form = parseQuery(query)
        if form.name == "DescribeQuery" or any(line.name == "Base" for line in prologue):
            return False
        known = prefixes | {line.prefix or "": str(line.iri) for line in prologue}
        return all(map(is_answered, _blocks(form)))
    except Exception:  # It raises many kinds on syntax that only the engine knows, such as SPARQL 1.2's.
        return False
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
