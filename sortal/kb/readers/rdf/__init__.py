"""RDF as cases: one for each instance of a class, or one for each named graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from pyoxigraph import DefaultGraph, Quad

from sortal.cases import Case, Expression, Resource
from sortal.errors import InputError, unknown
from sortal.kb.readers.files import placed
from sortal.kb.readers.rdf.graph import Graph, Terms
from sortal.kb.readers.rdf.neighbourhoods import MAX_VALUES, Neighbourhoods
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import OWL, PREFIXES, TYPE, is_bookkeeping, is_builtin
from sortal.kb.readers.reading import Reading, folded, spellings
from sortal.progress import log


def read_rdf(reading: Reading, earlier: Iterable[Quad]) -> Iterator[Case]:
    """The cases of `reading.documents`, taken as one graph. `earlier` quads add context but no cases."""
    documents, terms = reading.documents, Terms()
    place = ", ".join(document.name for document in documents)
    prefixes = PREFIXES | {k: v for document in documents for k, v in document.prefixes.items()}
    graph = Graph((quad for document in documents for quad in document.quads), terms)
    for imported in sorted(
        {iri for said in graph.schema.values() for iri in said.get(OWL + "imports", ())}, key=str
    ):
        log.warning("%s: the import of %s is not followed; ingest that file with this one", place, imported)
    instances = list(graph.instances())
    has_schema = bool(graph.schema) or any(is_builtin(str(kinds[0])) for _, kinds in instances)
    described = set(graph.data)
    graph.add(
        quad
        for quad in earlier
        if terms[quad.subject] not in described or is_bookkeeping(quad.predicate.value)
    )
    reading.vocabulary.labels.update(graph.labels())
    statements = Statements(graph, reading, prefixes)

    if reading.cases_of:
        kind = reading.cases_of = _resolve(reading, statements.classes.known(), prefixes, place)
        kinds = statements.classes.descendants(kind)
        cases = [node for node, types in graph.instances() if not kinds.isdisjoint(types)]
        if described.isdisjoint(cases):
            log.warning("%s: there is no instance of %s", place, kind)
        reading.vocabulary.labels.update(terms.labels)
        around = Neighbourhoods(graph, statements, cases, kind)
        for node in cases:
            if node in described:
                name = str(node)
                yield Case(name, around.facts(node, reading.depth), reading.vocabulary, name, _iri(name))
        return

    named = list(_by_graph(reading, terms, statements))
    reading.vocabulary.labels.update(terms.labels)
    if not named and described:
        sizes = Counter(
            str(kind) for _, kinds in instances for kind in set(kinds) if not is_builtin(str(kind))
        )
        largest = ", ".join(f"{kind} ({size:,})" for kind, size in sizes.most_common(5))
        advice = f"{place}: name the class whose instances are the cases with --cases-of"
        advice += f"; the largest are {largest}" if sizes else "; nothing here has a class"
        if not has_schema:
            raise InputError(advice)
        if sizes:
            log.warning("%s. Read as a schema, without cases.", advice)
    yield from named


def _by_graph(reading: Reading, terms: Terms, statements: Statements) -> Iterator[Case]:
    graphs = defaultdict(list)
    for document in reading.documents:
        for quad in document.quads:
            if type(quad.graph_name) is not DefaultGraph:
                graphs[str(terms[quad.graph_name])].append(quad)
    for name, quads in graphs.items():
        graph, facts = Graph(quads, terms), []
        graph.number_lists(MAX_VALUES)
        for node, groups in graph.data.items():
            for predicate, values in groups.items():
                if predicate == TYPE:
                    facts += statements.of_types(node, values)
                elif statements.keeps(predicate):
                    facts += [Expression((statements.relation(predicate), node, value)) for value in values]
        # A graph that holds only axioms is a schema, not a case.
        if facts or not graph.schema:
            yield Case(name, tuple(dict.fromkeys(facts)), reading.vocabulary, None, _iri(name))


def _resolve(reading: Reading, classes: set[str], prefixes: dict[str, str], place: str) -> Resource:
    """The class that `--cases-of` means."""
    wanted = str(reading.cases_of)
    if wanted in classes:
        return Resource(wanted)
    written = {kind: spellings(kind, prefixes, reading.vocabulary) for kind in sorted(classes)}
    meant = [kind for kind, names in written.items() if wanted in names]
    meant = meant or [kind for kind, names in written.items() if folded(wanted) in map(folded, names)]
    if len(meant) > 1:
        raise InputError(f"{place}: the class {wanted!r} could be {' or '.join(meant)}; give its full IRI")
    if not meant:
        near = written if "/" in wanted else (name for names in written.values() for name in names[2:])
        raise placed(unknown("class", wanted, near), place)
    return Resource(meant[0])


def _iri(name: str) -> str | None:
    return None if name.startswith("_:") else name
