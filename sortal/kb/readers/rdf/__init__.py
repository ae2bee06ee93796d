"""RDF as cases: one for each instance of a class, or one for each named graph."""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import filterfalse

import numpy as np

from sortal.cases import Case, Expression, Resource
from sortal.errors import InputError
from sortal.kb.encoded import Quads
from sortal.kb.encoded.arrays import Array, firsts, mask, order_by, plain, runs
from sortal.kb.encoded.quads import DEFAULT_GRAPH, joined
from sortal.kb.readers.files import placed
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.instances import instances, largest_classes, resolve
from sortal.kb.readers.rdf.labels import labels
from sortal.kb.readers.rdf.neighbourhoods import Neighbourhoods, iri_of
from sortal.kb.readers.rdf.statements import Statements
from sortal.kb.readers.rdf.terms import INSTANCE_OF, OWL, PREFIXES, SAME_AS, TYPE, is_bookkeeping, is_builtin
from sortal.kb.readers.rdf.walks import MAX_VALUES
from sortal.kb.readers.reading import Reading
from sortal.kb.store.drafts import Draft
from sortal.kb.terms import bare
from sortal.progress import log, tracked
from sortal.wording import counted


def read_rdf(reading: Reading, earlier: Callable[[], Draft] | None) -> Iterator[Case]:
    """The cases of `reading.documents`, which join the `earlier` draft. That adds context, but no cases."""
    documents, remembered = reading.documents, reading.remembered
    place = ", ".join(document.name for document in documents)
    prefixes = PREFIXES | {k: v for document in documents for k, v in document.prefixes.items()}
    draft = earlier() if earlier else Draft()
    draft.add(joined([document.quads for document in documents]))
    for document in documents:
        # Its own copy of the terms would double the memory.
        document.quads = Quads.of(())
    added, statements = draft.added, statements_of(draft, reading, prefixes)
    graph, classes = statements.graph, statements.classes
    own = graph if not len(draft.stored) else Graph(added)
    for iri in _missing_imports(own, graph):
        log.warning("%s: the import of %s is not followed; ingest that file with this one", place, iri)
    try:
        kinds = tuple(
            dict.fromkeys(resolve(k, classes, prefixes, reading.vocabulary) for k in reading.cases_of)
        )
    except InputError as error:
        raise placed(error, place) from None

    # A file that repeats a resource's type describes it anew. Any other adds to what is known of it.
    typed, (known, was_typed) = mask(graph.size, own.types[0]), _described(draft.earlier())
    repeated = own.described & known & (typed == was_typed)
    described = own.described & (typed | repeated | ~known)
    types = np.concatenate([own.types, graph.types[:, ~typed[graph.types[0]]]], axis=1)
    every = instances(graph, classes, kinds or remembered.classes, types) >= 0
    new = every & described
    if not kinds and new.any() and not added.graphs.any():
        kinds = remembered.classes
        log.info("%s: the cases are the instances of %s, as before", place, ", ".join(kinds))
    if kinds:
        reading.cases_of = kinds
        for kind in kinds:
            found = instances(graph, classes, [kind], types) >= 0 if kinds[1:] else new
            if not (found & own.described).any():
                log.warning("%s: there is no instance of %s", place, kind)
        _redescribe(draft, statements, new & repeated, every, reading)
    exclude(draft, statements)
    if kinds:
        if own is not statements.graph:
            own.release()
        del added, graph, classes, own, types
        yield from _by_instance(reading, statements, kinds, new, place)
    elif (yield from by_graph(reading, added, statements)):
        return
    elif remembered.cases_of:
        before = ", ".join(remembered.classes)
        log.info("%s: no instance of %s here; for other cases, give --cases-of", place, before)
    elif own.described.any():
        _ask_for_class(own, statements, place)


def statements_of(draft: Draft, reading: Reading, prefixes: dict[str, str]) -> Statements:
    """Those of all of a draft's quads. The vocabulary gets the labels that the draft may have changed."""
    labelled = draft.added.used(0, 2) | draft.dropped().used(0)
    return Statements(Graph(draft.quads()), reading, prefixes, labelled)


def exclude(draft: Draft, statements: Statements) -> None:
    if statements.excluded:
        draft.only(statements.kept)


def _described(quads: Quads) -> tuple[Array, Array]:
    """The subjects of data, and those that have a type."""
    data, typing = (
        quads.using(*filterfalse(is_bookkeeping, quads.properties())),
        quads.using(TYPE, INSTANCE_OF),
    )
    return mask(len(quads.terms), quads.subjects[data]), mask(len(quads.terms), quads.subjects[typing])


def _redescribe(draft: Draft, statements: Statements, again: Array, every: Array, reading: Reading) -> None:
    """Drop what was said of the cases that come `again`, and of the instances that were joined to cases."""
    if not again.any():
        return
    graph, nodes = statements.graph, np.flatnonzero(again)
    again[nodes] = [bool(draft.is_case(str(name))) for name in graph.atoms_of(nodes)]
    if statements.keeps(SAME_AS):
        again[nodes] |= graph.mains(every)[nodes] != nodes
    draft.forget(again)
    if len(quads := draft.quads()) < len(graph.quads):
        graph.release()
        graph = Graph(quads)
        reading.vocabulary.labels.update(labels(graph, draft.dropped().used(0), statements.keeps))
        statements.turn_to(graph)


def _missing_imports(own: Graph, graph: Graph) -> list[str]:
    imports = {str(iri) for said in own.schema.values() for iri in said.get(OWL + "imports", ())}
    found = set(map(str, graph.atoms_of(graph.typed([OWL + "Ontology"])))) if imports else set()
    found.update(str(iri) for said in graph.schema.values() for iri in said.get(OWL + "versionIRI", ()))
    return sorted(imports - {iri.rstrip("/#") + end for iri in found for end in ("", "/", "#")})


def _ask_for_class(own: Graph, statements: Statements, place: str) -> None:
    """Without a class there are no cases, which is right only for a schema."""
    largest = largest_classes(own, statements.classes, own.types)
    advice = f"{place}: name the class whose instances are the cases with --cases-of; "
    advice += f"the largest are {', '.join(largest)}" if largest else "nothing here has a class"
    advice += ", and owl:Thing takes every subject"
    if not own.bookkeeping.size and not any(is_builtin(str(kind)) for kind in own.kinds):
        raise InputError(advice)
    if largest:
        log.warning("%s. Read as a schema, without cases.", advice)


def _by_instance(
    reading: Reading, statements: Statements, kinds: Sequence[Resource], new: Array, place: str
) -> Iterator[Case]:
    """The cases of the `new` instances."""
    nodes = statements.graph.in_order(new)
    around = reading.neighbourhoods = Neighbourhoods(statements, kinds, reading)
    mains = around.walk.mains[nodes]
    if count := int((mains != nodes).sum()):
        log.info("%s: owl:sameAs joins %s to others", place, counted(count, "instance"))
        mains = mains[np.sort(np.unique(mains, return_index=True)[1])]
    mains = mains[around.walk.cases[mains]]
    yield from tracked("Reading instances", around.cases(plain(mains), reading.depth), len(mains))
    if cut := list(around.left_out()):
        log.warning("%s: to keep the cases small, they leave out %s", place, "; ".join(cut))


def by_graph(reading: Reading, quads: Quads, statements: Statements) -> Generator[Case, None, bool]:
    """A case for each named graph. Returns whether there was any."""
    quads = quads.where(quads.graphs != DEFAULT_GRAPH)
    graph, is_any = Graph(quads, apart=True), False
    graph.values = statements.values
    graph.join(graph.mains(np.zeros(graph.size, bool)))
    graph.number_lists(MAX_VALUES)
    subjects = graph.in_order(mask(graph.size, graph.data[0]))
    subjects = subjects[order_by(graph.graph_of_node[subjects])]
    owners = graph.graph_of_node[subjects]
    spans = {int(owners[start]): slice(start, end) for start, end in runs(firsts(owners))}
    with_axioms = mask(len(quads.terms), graph.graph_of_node[graph.bookkeeping[0]])
    for id in quads.graphs[np.sort(np.unique(quads.graphs, return_index=True)[1])].tolist():
        facts = []
        for node in subjects[spans.get(id, slice(0))].tolist():
            atom = graph.atoms[node]
            for predicate, values in graph.out(node).items():
                if predicate == TYPE:
                    facts += statements.of_types(atom, values.values())
                elif statements.keeps(predicate):
                    facts += [Expression((statements.relation(predicate), atom, v)) for v in values.values()]
        # A graph that holds only axioms is a schema, not a case.
        if facts or not with_axioms[id]:
            name, is_any = bare(quads.terms[id].decode()), True
            yield Case(name, tuple(dict.fromkeys(facts)), reading.vocabulary, None, iri_of(name))
    return is_any
