"""The main job, on built-in stories whose structure and surface disagree, and the papers' experiments."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sortal.api.export import export
from sortal.api.hierarchies import ConceptRow, members, tree
from sortal.api.ingest import ingest
from sortal.api.learners.nearest_merge import cluster
from sortal.api.query import query
from sortal.cases import Case
from sortal.errors import InputError
from sortal.kb.store import Store, texts
from sortal.kb.terms import DEFAULT_COLLECTION

if TYPE_CHECKING:
    from sortal.datasets.findings import Finding
    from sortal.kb.sparql import Rows

QUERY = """SELECT ?category (GROUP_CONCAT(?story; separator=", ") AS ?stories) {
  ?c a sortal:Concept ; sortal:natural true ; rdfs:label ?category .
  ?case a/rdfs:subClassOf* ?c ; a sortal:Case ; rdfs:label ?story .
} GROUP BY ?category ORDER BY ?category"""


class Demonstration(NamedTuple):
    """`lookalike` shares the most predicates with `story`, and `analogues` share its natural category."""

    tree: list[ConceptRow]
    query: str
    answer: Rows
    story: str
    lookalike: str
    analogues: list[str]
    ontology: Path


def demo(store: Store) -> Demonstration:
    """Ingest the built-in stories, cluster them, ask a query, and write `demo.owl` beside the file."""
    from sortal.datasets import DEMO_FILE, load_demo

    stories = load_demo()
    if store.exists() and not _holds_only(store, stories):
        raise InputError(f"{store.path} has your own data; give the demo another file with --kb")
    ingest(store, DEMO_FILE)
    cluster(store)
    categories = {member.case: member.category for member in members(store)}
    story, *others = stories
    predicates = {name: Counter(s.functor for s in case.statements()) for name, case in stories.items()}
    lookalike = max(others, key=lambda other: (predicates[story] & predicates[other]).total())
    analogues = [other for other in others if categories[other] == categories[story]]
    answer = query(store, QUERY)
    assert not isinstance(answer, bool)
    ontology = export(store, store.path.with_name("demo.owl"))
    return Demonstration(tree(store), QUERY, answer, story, lookalike, analogues, ontology)


def _holds_only(store: Store, stories: Mapping[str, Case]) -> bool:
    cases = (name for collection in store.collections() for name in store.case_sizes(collection))
    text = texts.collections(store) or texts.terms(store, DEFAULT_COLLECTION)
    return all(name in stories for name in cases) and not text


def reproduce(*experiments: str, data: str | os.PathLike[str] | None = None) -> list[Finding]:
    """The named experiments, or all, beside the published figures. `data` is their files' folder."""
    from sortal.datasets import experiments as published

    return published.reproduce(experiments, data)
