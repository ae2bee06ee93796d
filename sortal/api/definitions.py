"""Each concept's definition, in the user's own terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sortal.api import staleness
from sortal.api.learners import LEARNERS
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.ontology.answers import answers
from sortal.kb.ontology.definitions import Queries
from sortal.kb.store import Revision, Store
from sortal.kb.store.triples import collection_expressions
from sortal.progress import task
from sortal.statements import Definition


class DefinitionRow(NamedTuple):
    concept: str
    label: str
    definition: str
    precision: float
    recall: float
    sparql: str


def definitions(store: Store, hierarchy: str | int | None = None) -> list[DefinitionRow]:
    """Each concept in Manchester syntax, with a SPARQL query for the cases that fit.

    Precision and recall are those of the query's answer on the data as it is now.
    """
    with store.reading():
        revision = staleness.shown(store, hierarchy)
        if LEARNERS[revision.learner].member != "case":
            raise InputError("categories of terms have no definitions; `sortal explain` gives their evidence")
        tree, terms = without(explained(store, revision), "context"), UserTerms(store, revision)
        best = {id: concept.definitions[0] for id, concept in tree.concepts.items()}
        iris, queries = store.concept_iris(revision), terms.queries
        return [
            DefinitionRow(
                iris[id],
                tree.concepts[id].label,
                terms.expressions.spell(definition),
                definition.precision,
                definition.recall,
                queries.with_prefixes(queries.query(definition)),
            )
            for id, definition in terms.measured(tree, best).items()
        ]


def explained(store: Store, revision: Revision) -> Hierarchy:
    """A hierarchy with its evidence. What format 1 stored has only words, so its evidence is found again."""
    learner, tree = LEARNERS[revision.learner], store.hierarchy(revision, generalizations=False)
    if learner.member != "case" or tree.root.definitions:
        return tree

    from sortal.reasoners.explanation.evidence import annotate

    cases = learner.cases(store, revision.collection, revision.parameters)
    members = {name: member for name, member in tree.members.items() if name in cases}
    labels = [concept.label for concept in tree.concepts.values()]
    annotate(replace(tree, members=members), tree.scheme().describe_lazily(cases))
    for concept, label in zip(tree.concepts.values(), labels, strict=True):
        concept.label = label
    return tree


def without(tree: Hierarchy, part: str) -> Hierarchy:
    """Drop a part of its scheme, in place. A graph's context and constants are larger than its members."""
    tree.state.get("scheme", {}).pop(part, None)
    return tree


class UserTerms:
    """Puts a revision's statements into the terms of its data. Use it inside `store.reading()`."""

    def __init__(self, store: Store, revision: Revision):
        self._store, self._collection = store, revision.collection
        self.expressions = collection_expressions(store, revision.collection, store.above(revision))
        self.data, self.wording = self.expressions.data, self.expressions.wording

    @cached_property
    def queries(self) -> Queries:
        store, collection = self._store, self._collection
        stem = store.iris.case(collection, "")[1:-1] if self.data.has_cases else None
        return Queries(self.expressions, store.classes(collection), stem)

    def measured(
        self,
        tree: Hierarchy,
        definitions: Mapping[str, Definition],
        fitting: Mapping[str, set[str]] | None = None,
    ) -> dict[str, Definition]:
        """Concepts' definitions with the figures of their queries' answers. `fitting` gains the answers."""
        term, ids = self._store.case_terms(self._collection), list(definitions)
        homes = {term(name): member.concept for name, member in tree.members.items()}
        others = {term(name): [place.concept for place in places] for name, places in tree.also_in.items()}
        subtrees, found, right = list(map(tree.subtree, ids)), Counter[str](), Counter[str]()
        queries = [self.queries.query(definition) for definition in definitions.values()]
        are_linked = bool(tree.state.get("scheme", {}).get("constants"))
        with task("Running the definitions", None if self.data.has_sources else len(homes)) as advance:
            for number, terms in answers(self.data, queries, are_linked, advance) if ids else ():
                id, below = ids[number], subtrees[number]
                found[id] += len(terms)
                right[id] += sum(
                    homes.get(t) in below or not below.isdisjoint(others.get(t, ())) for t in terms
                )
                if fitting is not None:
                    fitting[id].update(terms)
        sizes = {id: len(tree.extension(id)) for id in ids} if others else tree.sizes(tree.members)
        return {
            id: Definition(definition.conditions, right[id] / (found[id] or 1), right[id] / (sizes[id] or 1))
            for id, definition in definitions.items()
        }
