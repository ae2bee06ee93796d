"""`KnowledgeBase`: an open store, with each command's function as a method."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sortal.api import hierarchies, review
from sortal.api.cases import case, cases, match, retrieve
from sortal.api.check import check
from sortal.api.classify import classify
from sortal.api.definitions import definitions
from sortal.api.demo import demo, reproduce
from sortal.api.doubts import doubts, offers
from sortal.api.evaluate import evaluate
from sortal.api.explain import explain
from sortal.api.export import export, to_owlready
from sortal.api.ingest import ingest
from sortal.api.learners import bcf, nearest_merge, sage
from sortal.api.naming import name
from sortal.api.profile import profile
from sortal.api.query import query
from sortal.api.remove import prune, remove
from sortal.api.rows import rows, to_pandas
from sortal.api.serve import serve
from sortal.kb.store import Store

P = ParamSpec("P")
R = TypeVar("R")


def _method(function: Callable[Concatenate[Store, P], R]) -> Callable[Concatenate[KnowledgeBase, P], R]:
    """A function of a store as a method, with the same parameters and docstring."""

    @wraps(function)
    def method(self: KnowledgeBase, /, *arguments: Any, **options: Any) -> R:
        return function(self.store, *arguments, **options)

    return method


class KnowledgeBase:
    """A file of cases and of the hierarchies learned from them, with a method for each command.

    The first write makes the file. `base` sets the IRI under which a new knowledge base mints its own.
    """

    def __init__(self, path: str | os.PathLike[str] = "sortal.kb", *, base: str | None = None):
        self.store = Store(path, base)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"KnowledgeBase({str(self.store.path)!r})"

    def close(self) -> None:
        self.store.close()

    ingest = _method(ingest)
    cases = _method(cases)
    case = _method(case)
    remove = _method(remove)
    prune = _method(prune)
    query = _method(query)
    match = _method(match)
    retrieve = _method(retrieve)
    cluster = _method(nearest_merge.cluster)
    generalize = _method(sage.generalize)
    categorize = _method(bcf.categorize)
    predict = _method(bcf.predict)
    classify = _method(classify)
    hierarchy = _method(hierarchies.hierarchy)
    tree = _method(hierarchies.tree)
    members = _method(hierarchies.members)
    rows = _method(rows)
    to_pandas = _method(to_pandas)
    profile = _method(profile)
    revisions = _method(hierarchies.revisions)
    update = _method(hierarchies.update)
    diff = _method(hierarchies.diff)
    explain = _method(explain)
    definitions = _method(definitions)
    evaluate = _method(evaluate)
    name = _method(name)
    rename = _method(review.rename)
    rename_from = _method(review.rename_from)
    split = _method(review.split)
    merge = _method(review.merge)
    move = _method(review.move)
    decisions = _method(review.decisions)
    undo = _method(review.undo)
    doubts = _method(doubts)
    offers = _method(offers)
    export = _method(export)
    to_owlready = _method(to_owlready)
    check = _method(check)
    serve = _method(serve)
    demo = _method(demo)
    reproduce = staticmethod(reproduce)
