"""A model's categories as a hierarchy, which Nearest-Merge arranges by their feature types and words."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from sortal.cases import Case, Constant, Vocabulary
from sortal.hierarchy import Concept, Hierarchy, Member
from sortal.reasoners import nearest_merge
from sortal.reasoners.bcf.description import describe, lifts, telling_words
from sortal.reasoners.bcf.model import Model
from sortal.reasoners.workers import Workers

# A category has one fact for each of these multiples of the corpus's use of a feature type that it reaches.
LIFTS = (1, 1.5, 2, 3, 5)
WORDS = 20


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
    vocabulary = Vocabulary()
    cases = [_case(model, id, names, vocabulary) for id, names in sorted(categories.items())]
    tree = nearest_merge.learn(cases, workers=workers)
    paths = {id: [c.id for c in tree.lineage(tree.members[id].concept)][::-1] for id in categories}
    spans = Counter(step for path in paths.values() for step in path)
    ids = {step: _id(name for id in tree.extension(step) for name in categories[id]) for step in spans}
    return {
        id: list(dict.fromkeys(ids[step] for step in path if spans[step] > 1)) for id, path in paths.items()
    }


def _case(model: Model, name: str, members: list[str], vocabulary: Vocabulary) -> Case:
    rows = np.unique([model.rows[member] for member in members])
    facts = [
        (f"{least} times", "this", Constant(type))
        for type, lift in enumerate(lifts(model, rows)[1])
        for least in LIFTS
        if lift >= least
    ]
    facts += [("word", "this", Constant(found.text)) for found in telling_words(model, rows)[:WORDS]]
    return Case(name, tuple(map(vocabulary.expression, facts)), vocabulary, anchor="this")


def _id(names: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(names)).encode(errors="replace")).hexdigest()[:12]
