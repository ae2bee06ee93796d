"""A model's categories as a hierarchy, in which Nearest-Merge arranges them under superordinates."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from sortal.cases import Case, Constant, Vocabulary
from sortal.described import THIS
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.reasoners import nearest_merge
from sortal.reasoners.bcf.description import describe
from sortal.reasoners.bcf.model import Model
from sortal.reasoners.bcf.profiles import landmarks
from sortal.reasoners.revision.identity import fresh_id
from sortal.reasoners.workers import Workers

# A category is compared with this many terms, and has each relation to that share of them.
WITNESSES = 500
RESEMBLANCES = {"resembles": 1 / 4, "closely resembles": 1 / 10}
# A merge becomes a superordinate if it is this much more cohesive than the one above it.
GAIN = 0.08


def hierarchy(model: Model, workers: Workers | None = None) -> Hierarchy:
    """Each term in its natural category, and the categories under superordinates."""
    groups = defaultdict(list)
    for name, row in model.rows.items():
        groups[model.categories[row]].append(name)
    categories = {_id(names): names for names in groups.values()}
    top = _id(model.rows)
    above = _superordinates(model, categories, workers)
    concepts = {top: Concept(top, None, 0, 0.0, natural=top in categories)}
    for id, names in sorted(categories.items(), key=lambda item: above[item[0]]):
        parent = top
        for step in (*above[id], id):
            if step != top:
                concepts.setdefault(step, Concept(step, parent, len(names), 0.0, natural=step == id))
                parent = step
    members = {name: Member(id, 0.0) for id, names in categories.items() for name in names}
    found = Hierarchy("bcf", concepts, dict(sorted(members.items())), dict(model.parameters))
    found.state = {"npmi": model.npmi, "unplaced": [name for name in model.names if name not in members]}
    describe(found, model)
    return found


def _superordinates(
    model: Model, categories: dict[str, list[str]], workers: Workers | None
) -> dict[str, list[str]]:
    """The ids above each category, from the top down."""
    if len(categories) < 3:
        return {id: [] for id in categories}
    vocabulary, witnesses = Vocabulary(), landmarks(model.evidence, WITNESSES)
    cases = [_case(model, id, names, witnesses, vocabulary) for id, names in sorted(categories.items())]
    tree = nearest_merge.learn(cases, full=True, workers=workers)
    paths: dict[str | None, tuple[list[str], float]] = {None: ([], -1.0)}
    for id, merge in tree.concepts.items():
        path, above = paths[id] = paths[merge.parent]
        below = tree.extension(id)
        names = [name for category in below for name in categories[category]]
        centre = model.vectors[[model.rows[name] for name in names]].mean(axis=0)
        if len(below) > 1 and centre @ centre > above + GAIN:
            paths[id] = [*path, _id(names)], centre @ centre
    return {id: paths[tree.members[id].concept][0] for id in categories}


def _case(model: Model, name: str, members: list[str], witnesses: np.ndarray, vocabulary: Vocabulary) -> Case:
    """A category, described by the terms that it resembles. Feature types alone are too few to link most."""
    centre = model.vectors[[model.rows[member] for member in members]].mean(axis=0)
    ranked = witnesses[np.argsort(-model.vectors[witnesses] @ centre, kind="stable")]
    facts = [
        (relation, THIS, Constant(model.terms[row]))
        for relation, share in RESEMBLANCES.items()
        for row in ranked[: math.ceil(share * len(ranked))]
    ]
    return Case(name, tuple(map(vocabulary.expression, facts)), vocabulary, anchor=THIS)


def _id(names: Iterable[str]) -> str:
    return fresh_id("\n".join(sorted(names)), ())
