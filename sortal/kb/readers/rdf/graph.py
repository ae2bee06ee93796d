"""Triples indexed for walking, with the schema and the labels set apart from the data."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, TypeAlias

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from sortal.cases import Atom, Constant, Resource
from sortal.kb.readers.rdf.terms import (
    CLAIMS,
    FIRST,
    FREE_TEXT,
    INSTANCE_OF,
    LABELS,
    NIL,
    RDF,
    REST,
    SAME_AS,
    TYPE,
    WD,
    WIKIDATA_PROPERTIES,
    gives_names,
    is_bookkeeping,
    value_of,
)
from sortal.kb.terms import closure

# For each node and property, the nodes or values at the other end.
Edges: TypeAlias = dict[Resource, dict[str, list[Any]]]

_STRING = Literal("").datatype


class Terms(dict[Any, Atom | None]):
    """Each parsed term as an atom, made once."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}

    def __missing__(self, term: Any) -> Atom | None:
        atom: Atom | None
        if type(term) is NamedNode:
            atom = Resource(term.value)
        elif type(term) is BlankNode:
            atom = Resource(f"_:{term.value}")
        elif type(term) is Literal:
            atom = value_of(term)
            if term.language and atom:
                self.labels[str(atom)] = term.value.strip()
        else:
            atom = Constant(f"<<( {term} )>>")
        self[term] = atom
        return atom


class Graph:
    """`data` holds what is said of things, types included, and `schema` the RDFS and OWL around it."""

    def __init__(self, quads: Iterable[Quad], terms: Terms):
        self.data: Edges = {}
        self.schema: Edges = {}
        self.terms = terms
        self.properties: set[str] = set()
        self.long_lists = 0
        # The plain strings that each property has as values, and the properties that have numbers or dates.
        self.strings: dict[str, set[Constant]] = defaultdict(set)
        self.quantities: set[str] = set()
        self._names: dict[Resource, list[tuple[Any, ...]]] = defaultdict(list)
        self._texts: dict[Resource, dict[str, list[Literal]]] = defaultdict(dict)
        # Where `borrow` added to what was said of a node.
        self._lent: dict[Resource, list[tuple[dict[str, Any], str]]] = defaultdict(list)
        self.add(quads)

    def add(self, quads: Iterable[Quad]) -> None:
        terms: Any = self.terms
        homes: dict[NamedNode, tuple[str, Edges | None, bool]] = {}
        for quad in quads:
            if (home := homes.get(quad.predicate)) is None:
                self.properties.add(iri := quad.predicate.value)
                iri = TYPE if iri == INSTANCE_OF else iri
                edges = None if iri in FREE_TEXT else self.schema if is_bookkeeping(iri) else self.data
                home = homes[quad.predicate] = iri, edges, gives_names(iri)
                self.properties.add(iri)
            predicate, edges, is_name = home
            subject, term = terms[quad.subject], quad.object
            if is_name and type(term) is Literal and term.value.strip():
                self._names[subject].append(_preference(term, predicate))
            if edges is None:
                if type(term) is Literal and term.value.strip():
                    self._texts[subject].setdefault(predicate, []).append(term)
            elif (value := terms[term]) is not None:
                if type(term) is Literal and edges is self.data:
                    if type(value) is not Constant:
                        self.quantities.add(predicate)
                    elif term.datatype == _STRING:
                        self.strings[predicate].add(value)
                if (groups := edges.get(subject)) is None:
                    edges[subject] = {predicate: [value]}
                elif predicate in groups:
                    groups[predicate].append(value)
                else:
                    groups[predicate] = [value]

    def borrow(self, older: "Graph") -> None:
        """Add an older graph, unless a node has since been given that property."""
        self.properties |= older.properties
        self.quantities |= older.quantities
        for predicate, strings in older.strings.items():
            self.strings[predicate] |= strings
        self._names = older._names | self._names
        for node, groups in older.schema.items():
            own = self.schema.setdefault(node, {})
            for predicate, values in groups.items():
                if predicate == SAME_AS and predicate not in own:
                    self._lent[node].append((own, predicate))
                own.setdefault(predicate, []).extend(values)
        described = set(self.data)
        for mine, theirs in ((self.data, older.data), (self._texts, older._texts)):
            for node, said in theirs.items():
                if node in described or node in mine:
                    own = mine.setdefault(node, {})
                    self._lent[node] += [(own, predicate) for predicate in said if predicate not in own]
                    own.update({predicate: said[predicate] for predicate in said if predicate not in own})
                else:
                    mine[node] = said

    def give_back(self, node: Resource) -> None:
        """Drop what was borrowed about a node."""
        for groups, predicate in self._lent.pop(node, ()):
            del groups[predicate]

    def convert(self, values: dict[str, dict[Constant, Atom | None]]) -> None:
        """Put a value in place of each of some properties' strings, or nothing where it is None."""
        for groups in self.data.values() if values else ():
            for predicate in values.keys() & groups:
                known = values[predicate]
                found = (known.get(v, v) if type(v) is Constant else v for v in groups[predicate])
                groups[predicate] = [value for value in found if value is not None]

    def join(self, preferred: Container[Resource] = ()) -> dict[Resource, Resource]:
        """Make one node of those that `owl:sameAs` links. Returns the name that each other one now has."""
        same = defaultdict(list)
        for node, groups in self.schema.items():
            for other in groups.get(SAME_AS, ()):
                if type(other) is Resource:
                    same[node].append(other)
                    same[other].append(node)
        mains: dict[Resource, Resource] = {}
        for node in same:
            if node not in mains:
                group = closure([node], same.__getitem__)
                main = min(
                    group, key=lambda n: (n.startswith("_:"), n not in preferred, n not in self.data, n)
                )
                mains.update(dict.fromkeys(group, main))
        aliases = {alias: main for alias, main in sorted(mains.items()) if alias != main}
        for edges in (self.data, self._texts):
            for alias in filter(edges.__contains__, aliases):
                for predicate, values in edges.pop(alias).items():
                    edges.setdefault(aliases[alias], {}).setdefault(predicate, []).extend(values)
        for groups in self.data.values() if aliases else ():
            for predicate, ends in groups.items():
                if predicate != TYPE:
                    ends[:] = [aliases.get(end, end) if type(end) is Resource else end for end in ends]
        return aliases

    def labels(self, is_wanted: Callable[[str], bool] = bool) -> dict[str, str]:
        """The words to show for each node and tagged literal, from the properties that are wanted."""
        wanted = set(filter(is_wanted, filter(gives_names, self.properties)))
        labels = dict(self.terms.labels)
        for node, names in self._names.items():
            if best := min((name for name in names if name[-2] in wanted), default=None):
                labels[str(node)] = best[-1]
        entities = {
            p: WD + p.rpartition("/")[2] for p in self.properties if p.startswith(WIKIDATA_PROPERTIES)
        }
        for node, groups in self.schema.items():
            entities.update((str(iri), node) for claim in CLAIMS for iri in groups.get(claim, ()))
        return {iri: labels[entity] for iri, entity in entities.items() if entity in labels} | labels

    def texts(self, node: Resource) -> Iterator[tuple[str, Constant]]:
        """A node's labels, comments and notes, without their translations."""
        for predicate, literals in self._texts.get(node, {}).items():
            best = min(map(_language, literals))
            for literal in literals:
                if _language(literal) == best:
                    yield predicate, Constant(" ".join(literal.value.split()))

    def objects(self, node: Any, predicate: str) -> list[Any]:
        edges = self.schema if is_bookkeeping(predicate) else self.data
        return edges.get(node, {}).get(predicate, [])

    def instances(self) -> Iterator[tuple[Resource, list[Any]]]:
        """Each node that has types, with them."""
        return ((node, groups[TYPE]) for node, groups in self.data.items() if TYPE in groups)

    def items(self, head: Any, most: int) -> list[Any]:
        """The first members of an RDF list, which may be malformed or a ring."""
        items, seen = [], set[Any]()
        while head != NIL and head not in seen and len(seen) < most:
            seen.add(head)
            cell = self.data.get(head, {})
            items.append(min(cell.get(FIRST, [Resource(NIL)]), key=str))
            head = min(cell.get(REST, [NIL]), key=str)
        return items

    def number_lists(self, most: int) -> set[Resource]:
        """Turn each list into `rdf:_1`, `rdf:_2`, ... of its head, so that lists match place by place."""
        cells = {node: groups for node, groups in self.data.items() if FIRST in groups or REST in groups}
        tails = {tail for groups in cells.values() for tail in groups.get(REST, ())}
        heads = {head: self.items(head, most + 1) for head in cells if head not in tails}
        self.long_lists = sum(len(items) > most for items in heads.values())
        for cell, groups in cells.items():
            groups.pop(FIRST, None)
            groups.pop(REST, None)
            items = heads.get(cell, [])[:most]
            groups.update((f"{RDF}_{place}", [item]) for place, item in enumerate(items, 1))
        return set(heads)


def _preference(label: Literal, predicate: str) -> tuple[Any, ...]:
    """Labels before names, and then by language. So every run shows the same."""
    return predicate not in LABELS, *_language(label), predicate, " ".join(label.value.split())


def _language(text: Literal) -> tuple[int, str]:
    """Sorts English first, then no language, then the others."""
    language = text.language or ""
    return 0 if language.split("-")[0] == "en" else 2 if language else 1, language
