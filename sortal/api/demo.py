"""The main job, on built-in stories whose structure and surface disagree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sortal.api.data import Data
from sortal.api.exports import Exports
from sortal.api.hierarchies import ConceptRow, Hierarchies
from sortal.api.ingesting import Ingesting
from sortal.cases import Case
from sortal.errors import InputError

if TYPE_CHECKING:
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


class Demo(Data, Hierarchies, Exports, Ingesting):
    def demo(self) -> Demonstration:
        """Ingest the built-in stories, cluster them, ask a query, and write `demo.owl` beside the file."""
        from sortal.datasets import DEMO_FILE, load_demo

        stories = load_demo()
        if self.store.exists() and not self._holds_only(stories):
            raise InputError(f"{self.store.path} has your own data; give the demo another file with --kb")
        self.ingest(DEMO_FILE)
        self.cluster()
        categories = {member.case: member.category for member in self.members()}
        story, *others = stories
        predicates = {name: Counter(s.functor for s in case.statements()) for name, case in stories.items()}
        lookalike = max(others, key=lambda other: (predicates[story] & predicates[other]).total())
        analogues = [other for other in others if categories[other] == categories[story]]
        answer = self.query(QUERY)
        assert not isinstance(answer, bool)
        ontology = self.export(self.store.path.with_name("demo.owl"))
        return Demonstration(self.tree(), QUERY, answer, story, lookalike, analogues, ontology)

    def _holds_only(self, stories: Mapping[str, Case]) -> bool:
        cases = (
            name for collection in self.store.collections() for name in self.store.case_sizes(collection)
        )
        text = [name for name in self.store.record_names("collection/") if not name.endswith("/reading")]
        return all(name in stories for name in cases) and not text
