"""networkx graphs as cases: nodes are entities, edges are relations, and attributes are their values."""

from collections.abc import Iterator, Mapping
from typing import Any

from sortal.cases import Expression, Predicate
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.tables.column import Column
from sortal.kb.readers.tables.objects import plain, records_table
from sortal.kb.readers.tables.parts import facts_of, leave_out
from sortal.kb.readers.tables.table import Table, text_of

PLACE = "the graphs"
# An edge's attribute of one of these names says which relation the edge is.
_RELATIONS = ("relation", "label", "type")


def are_networks(source: Any) -> bool:
    """Whether this is a networkx graph, or a list or a mapping of them."""
    graphs = source.values() if isinstance(source, Mapping) else source
    graphs = list(graphs) if isinstance(source, Mapping | list | tuple) else [source]
    return bool(graphs) and all(hasattr(one, "is_multigraph") and hasattr(one, "edges") for one in graphs)


class Networks(Table):
    """A row for each graph, with the graph's own attributes as its cells."""

    def __init__(self, source: Any):
        listed = source.values() if isinstance(source, Mapping) else source
        self.graphs = list(listed) if isinstance(source, Mapping | list | tuple) else [source]
        own = records_table([plain(graph.graph) for graph in self.graphs], PLACE)
        index = list(map(text_of, source)) if isinstance(source, Mapping) else ()
        super().__init__(PLACE, own.columns, own.lines, counted_in="graph", index=index)

    def facts(self, reading: Reading) -> list[tuple[Expression, ...]]:
        """What each graph's nodes and edges say."""
        links: list[list[Expression]] = [[] for _ in self.graphs]
        nodes, edges = [], []
        for row, graph in enumerate(self.graphs):
            # By its place too, since 1 and "1" are two nodes.
            spelled = {node: text_of(node) for node in graph}
            is_clear = len(set(spelled.values()) - {"", "this"}) == len(spelled)
            names = spelled if is_clear else {node: f"{spelled[node]}#{n}" for n, node in enumerate(graph, 1)}
            for node, about in graph.nodes(data=True):
                nodes.append((row, (names[node],), plain(about)))
                if not graph.degree(node):
                    links[row].append(
                        self._link(Predicate("lone node", "attribute", 1), reading, names[node])
                    )
            for source, target, about in graph.edges(data=True):
                about, ends = plain(about), (names[source], names[target])
                key = next((key for key in _RELATIONS if type(about.get(key)) is str and about[key]), None)
                relation = about.pop(key) if key and not reading.excludes(key) else None
                relation = relation or ("links to" if graph.is_directed() else "linked with")
                predicate = Predicate(relation, "relation", 2, commutative=not graph.is_directed())
                if not reading.excludes(relation):
                    links[row].append(self._link(predicate, reading, *ends))
                    edges += [
                        (row, one, about) for one in {ends: 0, ends if graph.is_directed() else ends[::-1]: 0}
                    ]
        columns = [*self._columns(nodes, "", reading), *self._columns(edges, "edge ", reading)]
        values = facts_of(columns, len(links), reading)
        return [(*dict.fromkeys(own), *more) for own, more in zip(links, values, strict=True)]

    def _link(self, predicate: Predicate, reading: Reading, *nodes: str) -> Expression:
        if predicate != reading.vocabulary.get(predicate.name):
            reading.declare(predicate)
        return Expression((predicate.name, *nodes))

    def _columns(self, described: list[Any], prefix: str, reading: Reading) -> Iterator[Column]:
        attributes = records_table([about for _, _, about in described], PLACE)
        leave_out(attributes, reading)
        rows, subjects = [one[0] for one in described], [one[1] for one in described]
        for key, cells in attributes.columns.items():
            if not reading.excludes(prefix + key):
                yield Column(prefix + key, list(cells), self, rows, subjects)
