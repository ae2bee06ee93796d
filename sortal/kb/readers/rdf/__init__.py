"""RDF as cases: one for each instance of a class, or one for each named graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pyoxigraph import DefaultGraph, Quad

from sortal.cases import Case, Expression, Resource, Vocabulary
from sortal.errors import InputError, UnknownNameError, unknown
from sortal.kb.readers.files import placed
from sortal.kb.readers.rdf.classes import Classes
from sortal.kb.readers.rdf.documents import Document
from sortal.kb.readers.rdf.graph import Graph, Terms
from sortal.kb.readers.rdf.neighbourhoods import MAX_VALUES, Neighbourhoods
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import OWL, PREFIXES, TYPE, is_builtin, meant, spellings
from sortal.kb.readers.reading import Habits, Reading
from sortal.progress import log, tracked


def read_rdf(reading: Reading, earlier: Iterable[Quad]) -> Iterator[Case]:
    """The cases of `reading.documents`, taken as one graph. `earlier` quads add context but no cases."""
    documents = reading.documents
    place = ", ".join(document.name for document in documents)
    prefixes = PREFIXES | {k: v for document in documents for k, v in document.prefixes.items()}
    graph = Graph((quad for document in documents for quad in document.quads), Terms())
    imports = {str(iri) for said in graph.schema.values() for iri in said.get(OWL + "imports", ())}
    for iri in sorted(imports):
        log.warning("%s: the import of %s is not followed; ingest that file with this one", place, iri)
    instances, has_data, has_axioms = list(graph.instances()), bool(graph.data), bool(graph.schema)
    lent = graph.borrow(earlier)
    statements = Statements(graph, reading, prefixes)
    if reading.exclude:
        for document in documents:
            document.quads = list(filter(statements.keeps_quad, document.quads))

    if not reading.cases_of and _has_more_cases(reading, statements.classes, instances):
        reading.cases_of = reading.habits.cases_of
        log.info("%s: the cases are the instances of %s, as before", place, reading.cases_of)
    if reading.cases_of:
        kind = reading.cases_of = _resolve(reading, statements.classes.known(), prefixes, place)
        kinds = statements.classes.descendants(kind)
        cases = [node for node, types in instances if not kinds.isdisjoint(types)]
        if not cases:
            log.warning("%s: there is no instance of %s", place, kind)
        for node in cases:
            # A case that comes again is replaced, not added to.
            for predicate in lent.get(node, ()):
                del graph.data[node][predicate]
        every = (node for node, types in graph.instances() if not kinds.isdisjoint(types))
        around = Neighbourhoods(graph, statements, every, kind)
        for node in tracked("Reading instances", cases, len(cases)):
            name = str(node)
            yield Case(name, around.facts(node, reading.depth), reading.vocabulary, name, _iri(name))
        if cut := list(around.left_out(reading.vocabulary.label)):
            log.warning("%s: to keep the cases small, they leave out %s", place, "; ".join(cut))
    elif named := list(_by_graph(reading, graph.terms, statements)):
        yield from named
    elif reading.habits.cases_of:
        log.info(
            "%s: no instance of %s here; for other cases, give --cases-of", place, reading.habits.cases_of
        )
    elif has_data:
        _ask_for_class([kinds for _, kinds in instances], statements.classes, has_axioms, place)


def read_again(
    quads: Iterable[Quad], prefixes: dict[str, str], vocabulary: Vocabulary, habits: Habits
) -> Iterator[Case]:
    """The cases of all the RDF that a collection has taken in, as if it had come at once."""
    reading = Reading(vocabulary, None, habits.cases_of, habits.depth, tuple(habits.exclude))
    reading.documents.append(Document("the knowledge base", "", list(quads), prefixes))
    # The class is unknown once its last instance has been removed.
    with suppress(UnknownNameError):
        yield from read_rdf(reading, ())


def _has_more_cases(reading: Reading, classes: Classes, instances: list[tuple[Any, list[Any]]]) -> bool:
    """Whether the class of the earlier cases has instances here, and no named graphs ask to be cases."""
    if not reading.habits.cases_of:
        return False
    kinds = classes.descendants(Resource(reading.habits.cases_of))
    graphs = (quad.graph_name for document in reading.documents for quad in document.quads)
    return any(not kinds.isdisjoint(types) for _, types in instances) and all(
        type(graph) is DefaultGraph for graph in graphs
    )


def _ask_for_class(types: list[list[Any]], classes: Classes, has_axioms: bool, place: str) -> None:
    """Without a class there are no cases, which is right only for a schema."""
    used, sizes = Counter(map(frozenset, types)), Counter[str]()
    for kinds, count in used.items():
        sizes.update({str(kind): count for predicate, kind in classes.inherited(kinds) if predicate == TYPE})
    largest = [f"{kind} ({sizes[kind]:,})" for kind in sorted(sizes, key=lambda k: (-sizes[k], k))[:3]]
    advice = f"{place}: name the class whose instances are the cases with --cases-of; "
    advice += f"the largest are {', '.join(largest)}" if largest else "nothing here has a class"
    if not has_axioms and not any(is_builtin(str(kind)) for kinds in used for kind in kinds):
        raise InputError(advice)
    if largest:
        log.warning("%s. Read as a schema, without cases.", advice)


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
    found = meant(wanted, written)
    if len(found) > 1:
        raise InputError(f"{place}: the class {wanted!r} could be {' or '.join(found)}; give its full IRI")
    if not found:
        near = written if "/" in wanted else (name for names in written.values() for name in names[2:])
        raise placed(unknown("class", wanted, near), place)
    return Resource(found[0])


def _iri(name: str) -> str | None:
    return None if name.startswith("_:") else name
