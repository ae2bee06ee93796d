"""RDF as cases: one for each instance of a class, or one for each named graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from pyoxigraph import DefaultGraph, Quad

from sortal.cases import Case, Expression, Resource, Vocabulary, in_batches
from sortal.errors import InputError
from sortal.kb.readers.files import placed
from sortal.kb.readers.rdf.classes import Classes
from sortal.kb.readers.rdf.documents import Document
from sortal.kb.readers.rdf.graph import Graph, Terms
from sortal.kb.readers.rdf.instances import instances, largest_classes, resolve
from sortal.kb.readers.rdf.neighbourhoods import MAX_VALUES, Neighbourhoods
from sortal.kb.readers.rdf.quads import packed
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import OWL, PREFIXES, SAME_AS, TYPE, is_builtin
from sortal.kb.readers.reading import Reading
from sortal.kb.readers.tables.retyping import as_user_typed
from sortal.kb.store.inputs import ReadOptions
from sortal.progress import log, tracked
from sortal.wording import counted


def read_rdf(reading: Reading, earlier: Iterable[Quad]) -> Iterator[Case]:
    """The cases of `reading.documents`, taken as one graph. `earlier` quads add context but no cases."""
    documents, remembered = reading.documents, reading.remembered
    place = ", ".join(document.name for document in documents)
    prefixes = PREFIXES | {k: v for document in documents for k, v in document.prefixes.items()}
    graph = Graph((quad for document in documents for quad in document.quads), Terms())
    imports = {str(iri) for said in graph.schema.values() for iri in said.get(OWL + "imports", ())}
    types = {node: groups.get(TYPE, []) for node, groups in graph.data.items()}
    has_axioms = bool(graph.schema)
    older = Graph(earlier, graph.terms)
    # A file that repeats a resource's type describes it anew. Any other adds to what is known of it.
    repeated = {node for node in types.keys() & older.data if bool(types[node]) == (TYPE in older.data[node])}
    added_to = {node for node in types.keys() & older.data if not types[node]} - repeated
    graph.borrow(older)
    graph.terms.clear()
    for iri in sorted(imports - _ontologies(graph) if imports else ()):
        log.warning("%s: the import of %s is not followed; ingest that file with this one", place, iri)
    statements = Statements(graph, reading, prefixes)
    classes = statements.classes
    if reading.exclude:
        for document in documents:
            document.quads = packed(filter(statements.keeps_quad, document.quads))

    try:
        kinds = tuple(
            dict.fromkeys(resolve(k, classes, prefixes, reading.vocabulary) for k in reading.cases_of)
        )
    except InputError as error:
        raise placed(error, place) from None
    every = instances(graph, classes, kinds or remembered.classes)
    new = [node for node in every if node in types and node not in added_to]
    if not kinds and new and not _has_named_graphs(documents):
        kinds = remembered.classes
        log.info("%s: the cases are the instances of %s, as before", place, ", ".join(kinds))
    if kinds:
        reading.cases_of = kinds
        for kind in kinds:
            if not any(node in types for node in (instances(graph, classes, [kind]) if kinds[1:] else new)):
                log.warning("%s: there is no instance of %s", place, kind)
        for node in repeated.intersection(new):
            graph.give_back(node)
            reading.redescribed.add(str(node))
        yield from _by_instance(reading, graph, statements, every, new, place)
    elif named := list(_by_graph(reading, graph.terms, statements)):
        yield from named
    elif remembered.cases_of:
        before = ", ".join(remembered.classes)
        log.info("%s: no instance of %s here; for other cases, give --cases-of", place, before)
    elif types:
        _ask_for_class(list(types.values()), classes, has_axioms, place)


def read_again(
    quads: Iterable[Quad], prefixes: dict[str, str], vocabulary: Vocabulary, remembered: ReadOptions
) -> Reading:
    """All the RDF that a collection has taken in, read as if it had come at once."""
    reading = Reading(
        vocabulary, depth=remembered.depth, exclude=tuple(remembered.exclude), remembered=remembered
    )
    reading.documents.append(Document("the knowledge base", "", packed(quads), prefixes))
    reading.cases_of = remembered.classes
    reading.cases = in_batches(as_user_typed(read_rdf(reading, ()), reading, "the knowledge base"))
    return reading


def _ontologies(graph: Graph) -> set[str]:
    """The IRIs by which the graph's own ontologies may be imported."""
    found = {str(node) for node, kinds in graph.instances() if OWL + "Ontology" in kinds}
    found.update(str(iri) for said in graph.schema.values() for iri in said.get(OWL + "versionIRI", ()))
    return {iri.rstrip("/#") + end for iri in found for end in ("", "/", "#")}


def _has_named_graphs(documents: list[Document]) -> bool:
    return any(type(quad.graph_name) is not DefaultGraph for document in documents for quad in document.quads)


def _ask_for_class(types: list[list[Any]], classes: Classes, has_axioms: bool, place: str) -> None:
    """Without a class there are no cases, which is right only for a schema."""
    largest = largest_classes(types, classes)
    advice = f"{place}: name the class whose instances are the cases with --cases-of; "
    advice += f"the largest are {', '.join(largest)}" if largest else "nothing here has a class"
    advice += ", and owl:Thing takes every subject"
    if not has_axioms and not any(is_builtin(str(kind)) for kinds in types for kind in kinds):
        raise InputError(advice)
    if largest:
        log.warning("%s. Read as a schema, without cases.", advice)


def _by_instance(
    reading: Reading,
    graph: Graph,
    statements: Statements,
    every: dict[Resource, str],
    new: list[Resource],
    place: str,
) -> Iterator[Case]:
    """The cases of the `new` instances. `every` instance, with its class, is where a neighbourhood ends."""
    aliases = graph.join(every) if statements.keeps(SAME_AS) else {}
    labels = reading.vocabulary.labels
    for alias, main in aliases.items():
        if alias in labels:
            labels.setdefault(str(main), labels[alias])
    reading.aliases = {str(alias) for alias in aliases if alias in every}
    if joined := reading.aliases.intersection(new):
        log.info("%s: owl:sameAs joins %s to others", place, counted(len(joined), "instance"))
    reading.classes = {str(aliases.get(node, node)): kind for node, kind in every.items()}
    cases = dict.fromkeys(aliases.get(node, node) for node in new)
    around = Neighbourhoods(graph, statements, map(Resource, reading.classes), reading.cases_of)
    for node in tracked("Reading instances", cases, len(cases)):
        name = str(node)
        yield Case(name, around.facts(node, reading.depth), reading.vocabulary, name, _iri(name))
    if cut := list(around.left_out(reading.vocabulary.label)):
        log.warning("%s: to keep the cases small, they leave out %s", place, "; ".join(cut))


def _by_graph(reading: Reading, terms: Terms, statements: Statements) -> Iterator[Case]:
    graphs = defaultdict(list)
    for document in reading.documents:
        for quad in document.quads:
            if type(quad.graph_name) is not DefaultGraph:
                graphs[str(terms[quad.graph_name])].append(quad)
    for name, quads in graphs.items():
        graph, facts = Graph(quads, terms), []
        graph.convert(statements.values)
        graph.join()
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


def _iri(name: str) -> str | None:
    return None if name.startswith("_:") else name
