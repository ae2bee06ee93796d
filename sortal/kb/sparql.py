"""SPARQL 1.1 queries: read only, and without the network."""

from __future__ import annotations

import math
import os
import re
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any, TypeAlias

import pyoxigraph
from pyoxigraph import BlankNode, Literal, NamedNode, QueryBoolean, QuerySolutions, QueryTriples

from sortal.errors import InputError, LimitError
from sortal.kb.index import open_index
from sortal.kb.outline import is_about_concepts, predicates_of
from sortal.kb.store import Store
from sortal.kb.terms import PREFIXES
from sortal.progress import task

Results: TypeAlias = QuerySolutions | QueryBoolean | QueryTriples
Functions: TypeAlias = Mapping[str, Callable[..., Any]]

MAX_QUERY_LENGTH = 1_000_000
MAX_QUERY_NESTING = 100
MAX_QUERY_OPERATORS = 1000

# Strings, IRIs and comments, well enough to count what is left.
_TEXT = re.compile(r"""(["'])(?:\\.|(?!\1)[^\\\n])*+\1?|<[^\s<>]*+>|#.*""")
_XSD = PREFIXES["xsd"]
_CONVERTERS: dict[str, Callable[[str], Any]] = {
    _XSD + "integer": int,
    _XSD + "boolean": {"true": True, "false": False}.__getitem__,
    **dict.fromkeys((_XSD + "decimal", _XSD + "double", _XSD + "float"), float),
}


class Rows(list):
    """A query's results as named tuples of Python values. `columns` has the variables, even without a row."""

    def __init__(self, columns: Sequence[str], rows: Iterable[Iterable[Any]]):
        self.columns = tuple(columns)
        super().__init__(map(namedtuple("Row", columns, rename=True)._make, rows))  # type: ignore[attr-defined]


def prefixes(store: Store) -> dict[str, str]:
    """Those that queries know. An ingested file's may take the place of the first three."""
    base = store.iris.base
    optional = {"kb": base, "predicate": f"{base}predicate/", "dcterms": PREFIXES["dcterms"]}
    fixed = {prefix: iri for prefix, iri in PREFIXES.items() if prefix not in optional}
    ingested = {prefix: iri for prefix, iri in store.json("prefixes", {}).items() if _is_legal(prefix, iri)}
    return optional | ingested | fixed


@lru_cache(4096)
def _is_legal(prefix: str, iri: str) -> bool:
    """RDF/XML and JSON-LD allow prefixes that SPARQL and Turtle do not, such as `3d` or an empty address."""
    try:
        parser = pyoxigraph.parse(f"@prefix {prefix}: {NamedNode(iri)} .", pyoxigraph.RdfFormat.TURTLE)
        return not list(parser) and parser.prefixes == {prefix: iri}
    except (SyntaxError, ValueError):
        return False


@contextmanager
def evaluate(
    store: Store,
    query: str,
    functions: Functions | None = None,
    *,
    namespaces: Mapping[str, str] | None = None,
    preparing: Callable[[], AbstractContextManager[Any]] = nullcontext,
    **dataset: Any,
) -> Iterator[Results]:
    """pyoxigraph's results, to be read or serialized inside the block. `functions` are named by IRI.

    `dataset` is pyoxigraph's `default_graph` and `named_graphs`. Any indexing is done inside `preparing`.
    """
    with store.reading():
        known = prefixes(store) | dict(namespaces or {})
        check(query, known)
        named = bool(dataset) or any(_uses(keyword, query, known) for keyword in ("graph", "from"))
        with preparing():
            index = open_index(
                store, named, lambda: predicates_of(query, known), lambda: is_about_concepts(query, known)
            )
    extra = {NamedNode(iri): function for iri, function in (functions or {}).items()}
    try:
        with task("Answering the query"):
            yield index.quads.query(query, prefixes=known, custom_functions=extra, **dataset)
    except RuntimeError as error:
        raise InputError(f"the query failed: {error}") from None


def check(query: str, known: dict[str, str]) -> None:
    """Refuse a query that is too large or not valid, or that would reach another machine."""
    _check_size(query)
    if _uses("service", query, known):
        # With GRAPH in its place, any fault that is left is an ordinary one.
        local = re.sub(_spelled("service") + r"(\s*silent)?", "GRAPH  ", query, flags=re.IGNORECASE)
        fault = _fault(*_disarmed("service", local, known))
        raise InputError(fault or "SERVICE is refused: a query reads only the knowledge base")
    if fault := _fault(*_disarmed("service", query, known)):
        raise InputError(fault)


def as_rows(results: Results) -> Rows | bool:
    """The answer to an ASK, a row for each solution of a SELECT, or one for each triple."""
    if isinstance(results, QueryBoolean):
        return bool(results)
    if isinstance(results, QueryTriples):
        return Rows(("subject", "predicate", "object"), (map(_value, triple) for triple in results))
    return Rows([variable.value for variable in results.variables], (map(_value, row) for row in results))


def _value(term: Any) -> Any:
    if type(term) is Literal and (convert := _CONVERTERS.get(term.datatype.value)):
        with suppress(ValueError, KeyError):
            value = convert(term.value)
            return value if type(value) is not float or math.isfinite(value) else term.value
    if type(term) is Literal or type(term) is NamedNode:
        return term.value
    return None if term is None else str(term) if type(term) is BlankNode else f"<<( {term} )>>"


def _check_size(query: str) -> None:
    """The engine recurses over brackets and chains of operators, and would overflow its stack."""
    if len(query) > MAX_QUERY_LENGTH:
        raise LimitError(f"a query may have at most {MAX_QUERY_LENGTH:,} characters")
    syntax = _TEXT.sub(" ", query)
    steps = (1 if bracket in "({[" else -1 for bracket in re.findall(r"[][(){}]", syntax))
    if max(accumulate(steps), default=0) > MAX_QUERY_NESTING:
        raise LimitError(f"a query's brackets may be nested at most {MAX_QUERY_NESTING} deep")
    if len(re.findall(r"[{;!*/+]|[|&]+|[.-](?!\w)", syntax)) > MAX_QUERY_OPERATORS:
        raise LimitError(
            f"a query may have at most {MAX_QUERY_OPERATORS:,} patterns and operators; try VALUES"
        )


def _spelled(keyword: str) -> str:
    """A pattern for a keyword, whose letters may be escaped."""
    return "".join(rf"(?:{c}|\\u0*(?:{ord(c):x}|{ord(c.upper()):x}))" for c in keyword)


def _disarmed(keyword: str, query: str, known: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Letters added inside a word break it as a keyword, and do no harm in a string, IRI, name or comment."""
    word = re.compile(f"({_spelled(keyword[:2])})(?={_spelled(keyword[2:])})", re.IGNORECASE)
    changed = r"\1q" + os.urandom(4).hex()
    return word.sub(changed, query), {word.sub(changed, prefix): iri for prefix, iri in known.items()}


def _uses(keyword: str, query: str, known: dict[str, str]) -> bool:
    """Whether a query is not valid without a keyword. No other parser is asked, which might disagree."""
    disarmed, renamed = _disarmed(keyword, query, known)
    return disarmed != query and _fault(disarmed, renamed) is not None


def _fault(query: str, known: dict[str, str]) -> str | None:
    """What is wrong with a query that has no SERVICE. Asking an empty store is the only way to parse one."""
    try:
        pyoxigraph.Store().query(query, prefixes=known)
    except RuntimeError:
        return None
    except SyntaxError as error:
        if re.search(r"\b(insert|delete|load|clear|drop|create)\s", _TEXT.sub(" ", query), re.IGNORECASE):
            return "a query cannot change the knowledge base; use SELECT, ASK, CONSTRUCT or DESCRIBE"
        return f"the query is not valid SPARQL{_explained(str(error), query)}"
    return None


def _explained(message: str, query: str) -> str:
    """The parser says where it stopped, and hides any real cause among the characters that it expected."""
    found = re.match(r"error at (\d+):(\d+): expected (?:one of )?(.*)", message, re.DOTALL)
    if not found:
        return f": {message}"
    line, column = int(found[1]), int(found[2])
    before = query.split("\n")[line - 1][: column - 1][-30:]
    causes = [part for part in found[3].split(", ") if re.match(r"[A-Za-z]+ [A-Za-z ]{6}", part)]
    return f" at line {line}, column {column}, after {before!r}" + "".join(f": {cause}" for cause in causes)
