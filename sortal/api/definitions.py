"""Each concept's definition, in the user's own terms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from sortal.api import staleness
from sortal.api.learners import LEARNERS
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.ontology.definitions import Queries, answering
from sortal.kb.store import Revision, Store
from sortal.kb.store.triples import collection_expressions
from sortal.progress import tracked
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
        tree, terms = explained(store, revision), UserTerms(store, revision)
        iris, rows = store.concept_iris(revision), []
        for id, concept in tracked("Running the definitions", tree.concepts.items(), len(tree.concepts)):
            definition, _ = terms.measured(tree, id, concept.definitions[0])
            spelled, query = terms.expressions.spell(definition), terms.queries.query(definition)
            fit = definition.precision, definition.recall
            rows.append(DefinitionRow(iris[id], concept.label, spelled, *fit, query))
        return rows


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


class UserTerms:
    """Puts a revision's statements into the terms of its data. Use it inside `store.reading()`."""

    def __init__(self, store: Store, revision: Revision):
        self._store, self._collection = store, revision.collection
        self.expressions = collection_expressions(store, revision.collection, store.above(revision))
        self.data, self.wording = self.expressions.data, self.expressions.wording

    @cached_property
    def queries(self) -> Queries:
        store, collection = self._store, self._collection
        has_others = len(self.data.graphs) > len(self.data.sources)
        stem = store.iris.case(collection, "")[1:-1] if has_others else None
        return Queries(self.expressions, store.classes(collection), stem)

    def measured(self, tree: Hierarchy, id: str, definition: Definition) -> tuple[Definition, set[str]]:
        """A definition with the figures of its query's answer, and that answer."""
        fitting = self._answer(self.queries.query(definition))
        members = set(map(self._term, tree.extension(id)))
        right = len(fitting & members)
        precision, recall = right / (len(fitting) or 1), right / (len(members) or 1)
        return Definition(definition.conditions, precision, recall), fitting

    @cached_property
    def _answer(self) -> Callable[[str], set[str]]:
        return answering(self.data)

    @cached_property
    def _term(self) -> Callable[[str], str]:
        return self._store.case_terms(self._collection)
