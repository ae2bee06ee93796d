"""A knowledge base as a read-only rdflib store: `rdflib.Dataset(store="Sortal").open("sortal.kb")`."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

import pyoxigraph
from pyoxigraph import DefaultGraph, QueryBoolean, QueryTriples
from rdflib import BNode, Graph, URIRef, Variable
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.sparql import prepareQuery
from rdflib.plugins.sparql.operators import register_custom_function
from rdflib.plugins.sparql.parserutils import CompValue
from rdflib.plugins.sparql.sparql import Query, SPARQLError
from rdflib.plugins.stores.memory import SimpleMemory
from rdflib.query import Result
from rdflib.store import VALID_STORE

from sortal.api.knowledge_base import KnowledgeBase
from sortal.api.query import sparql_functions
from sortal.api.staleness import notices
from sortal.errors import InputError, StoreError
from sortal.kb.index import Index, open_index
from sortal.kb.sparql import Results, evaluate, prefixes
from sortal.kb.terms import SORTAL, bare, resource
from sortal.plugins.terms import from_rdflib, to_rdflib
from sortal.progress import log

_SIMILARITY = URIRef(bare(SORTAL.similarity))


class SortalStore(SimpleMemory):
    """Each read sees the knowledge base as it then is. Of the base class, only the prefixes are used."""

    context_aware = graph_aware = True

    def __init__(self, configuration: str | None = None, identifier: Any = None):
        self._kb: KnowledgeBase | None = None
        self._sizes: dict[Any, int] = {}
        self.functions: dict[str, Any] = {}
        super().__init__(None, identifier)
        if configuration:
            self.open(configuration)

    @property
    def kb(self) -> KnowledgeBase:
        if self._kb is None:
            raise StoreError("open a knowledge base first, as in graph.open('sortal.kb')")
        return self._kb

    def open(self, configuration: Any, create: bool = False) -> int:
        self.close()
        kb = KnowledgeBase(configuration)
        for prefix, iri in prefixes(kb.store).items():
            self.bind(prefix, URIRef(iri))
        for notice in notices(kb.store):
            log.warning("%s", notice)
        self._kb = kb
        return VALID_STORE

    def close(self, commit_pending_transaction: bool = False) -> None:
        if self._kb is not None:
            self._kb.close()
            self._kb = None

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[Any]:
        graph = self._graph(context)
        index = open_index(self.kb.store, named=graph != DefaultGraph())
        for quad in _quads(index, triple_pattern, graph):
            graphs = [quad.graph_name]
            if graph is None:
                graphs = [other.graph_name for other in index.quads.quads_for_pattern(*quad.triple)]
            # A triple in several graphs comes once, with them all.
            if graphs[0] == quad.graph_name:
                contexts = (Graph(self, to_rdflib(name)) for name in graphs)
                yield tuple(map(to_rdflib, quad.triple)), contexts

    def __len__(self, context: Any = None) -> int:
        # rdflib asks whenever it tests a graph for truth.
        key = self.kb.store.meta("stamp"), self._graph(context)
        if key not in self._sizes:
            quads = open_index(self.kb.store, named=key[1] != DefaultGraph())
            found = _quads(quads, (None, None, None), key[1])
            self._sizes[key] = (
                len({quad.triple for quad in found}) if key[1] is None else sum(1 for _ in found)
            )
        return self._sizes[key]

    def contexts(self, triple: Any = None) -> Generator[Graph, None, None]:
        index = open_index(self.kb.store, named=True)
        names: Any = (DefaultGraph(), *index.quads.named_graphs())
        if triple is not None:
            names = {quad.graph_name for quad in _quads(index, triple, None)}
        return (Graph(self, to_rdflib(name)) for name in names)

    def query(
        self,
        query: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        base: str | None = None,
        **_: Any,
    ) -> Result:
        """pyoxigraph answers, as rdflib's own engine is far slower. But only that can bind any variable."""
        namespaces = {prefix: str(iri) for prefix, iri in initNs.items()}
        if initBindings or not isinstance(query, str):
            _check_local(prepareQuery(query, namespaces, base) if isinstance(query, str) else query)
            register_custom_function(_SIMILARITY, _similarity, override=True, raw=True)
            self.functions = sparql_functions(self.kb.store)
            raise NotImplementedError  # This is how a store hands a query back.
        # The default graph is the union already, and has each triple once.
        graph = DefaultGraph() if queryGraph == "__UNION__" else self._graph(queryGraph)
        dataset: dict[str, Any] = {} if graph == DefaultGraph() else {"default_graph": graph}
        if base is not None:
            query = f"BASE {resource(str(base))} {query}"
        functions = sparql_functions(self.kb.store)
        with evaluate(self.kb.store, query, functions, namespaces=namespaces, **dataset) as results:
            return _result(results)

    def add_graph(self, graph: Graph) -> None:
        """rdflib calls this to look at a graph, too."""

    def _refuse(self, *arguments: Any, **options: Any) -> None:
        raise InputError("the Sortal store is read only; `KnowledgeBase.ingest` takes an rdflib Graph")

    add = addN = remove = remove_graph = update = destroy = _refuse

    def _graph(self, context: Any) -> Any:
        """None is every graph. A `Graph` that was given no name reads the default graph."""
        name = getattr(context, "identifier", context)
        if name == DATASET_DEFAULT_GRAPH_ID:
            return DefaultGraph()
        if isinstance(name, BNode):
            known = self.kb.store.select("SELECT 1 FROM rows WHERE kind = 'source' AND graph = ?", name.n3())
            return from_rdflib(name) if known else DefaultGraph()
        return from_rdflib(name)


def _quads(index: Index, pattern: Any, graph: Any) -> Iterator[pyoxigraph.Quad]:
    try:
        subject, predicate, value = map(from_rdflib, pattern)
        return index.quads.quads_for_pattern(subject, predicate, value, graph)
    except (ValueError, TypeError):
        return iter(())  # Such as a literal for a subject, which paths ask about.


def _check_local(query: Query) -> None:
    """rdflib's engine would fetch what SERVICE or FROM names."""
    waiting: list[Any] = [query.algebra]
    for part in waiting:
        if isinstance(part, CompValue) and part.name in ("ServiceGraphPattern", "DatasetClause"):
            raise InputError("SERVICE and FROM are refused in a query that is prepared or has initBindings")
        if isinstance(part, CompValue):
            waiting += part.values()
        elif isinstance(part, Iterable) and not isinstance(part, str):
            waiting += part


def _similarity(call: Any, context: Any) -> Any:
    function = getattr(context.ctx.graph.store, "functions", {}).get(str(_SIMILARITY))
    found = function(*map(from_rdflib, call.expr)) if function and len(call.expr) == 2 else None
    if found is None:
        raise SPARQLError("sortal:similarity takes two cases of a knowledge base")
    return to_rdflib(found)


def _result(results: Results) -> Result:
    if isinstance(results, QueryBoolean):
        result = Result("ASK")
        result.askAnswer = bool(results)
    elif isinstance(results, QueryTriples):
        result = Result("CONSTRUCT")
        result.graph = Graph()
        result.graph += (tuple(map(to_rdflib, triple)) for triple in results)
    else:
        result = Result("SELECT")
        result.vars = names = [Variable(variable.value) for variable in results.variables]
        result.bindings = [
            {name: to_rdflib(term) for name, term in zip(names, row, strict=True) if term is not None}
            for row in results
        ]
    return result
