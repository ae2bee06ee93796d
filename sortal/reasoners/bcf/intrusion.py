"""The two intrusion tasks (Chang et al. 2009), as questions for people, and the scoring of their answers."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.reasoners.bcf.description import lifts
from sortal.reasoners.bcf.model import Model

SHOWN, MEMBERS_SHOWN = 5, 10


class Question(NamedTuple):
    task: str
    text: str
    options: tuple[str, ...]
    intruder: str

    @property
    def id(self) -> str:
        """Made only of what the judge sees. The letter keeps a spreadsheet from taking it for a number."""
        return "q" + hashlib.sha256(repr((self.text, self.options)).encode()).hexdigest()[:8]


def questions(hierarchy: Hierarchy, model: Model) -> list[Question]:
    """A question for each feature type and natural category, always the same for the same result."""
    tops = {type: top for type, top in enumerate(model.top_words(SHOWN)) if len(top) == SHOWN}
    chance = random.Random(0)
    found = [*_word_intrusion(model, tops, chance), *_type_intrusion(hierarchy, model, tops, chance)]
    if not found:
        raise InputError("there are too few feature types to hide an intruder among them")
    return found


def score(asked: Iterable[Question], answers: Iterable[tuple[str, str, str]]) -> dict[str, float]:
    """For each task, the share of answers that found the intruder; chance is 1/6.

    An answer is its place in a file, its question's id, and an option or an option's number.
    """
    by_id, hits = {question.id: question for question in asked}, defaultdict(list)
    for place, id, answer in answers:
        if (question := by_id.get(id.lower())) is None:
            raise InputError(f"{place}: the question {id!r} is not from this hierarchy's questionnaire")
        options = {str(n): option for n, option in enumerate(question.options, 1)} | {
            o: o for o in question.options
        }
        if answer.lower() not in options:
            raise InputError(f"{place}: {answer!r} is neither an option nor a number from 1 to {SHOWN + 1}")
        hits[question.task].append(options[answer.lower()] == question.intruder)
    found: dict[str, float] = {}
    for task, right in hits.items():
        found |= {task: sum(right) / len(right), f"{task}_answers": len(right)}
    return found


def _word_intrusion(model: Model, tops: dict[int, np.ndarray], chance: random.Random) -> Iterator[Question]:
    """A type's likeliest words, and one that is unlikely in it but among another type's likeliest."""
    for type, top in tops.items():
        if not len(others := np.setdiff1d(np.concatenate(list(tops.values())), top)):
            continue
        weights = model.emitted[others][:, [type]].toarray().ravel()
        intruder = chance.choice(others[weights <= np.quantile(weights, 0.25)].tolist())
        options = [model.lemmas[row] for row in (*top, intruder)]
        yield _shuffled("word_intrusion", "Which word does not belong with the others?", options, chance)


def _type_intrusion(
    hierarchy: Hierarchy, model: Model, tops: dict[int, np.ndarray], chance: random.Random
) -> Iterator[Question]:
    """A category's likeliest types, and one that is unlikely for it but likely for another."""
    ranked, members = {}, {}
    for id, concept in sorted(hierarchy.concepts.items()):
        if concept.natural and (names := sorted(set(hierarchy.extension(id)) & model.rows.keys())):
            shares, _ = lifts(model, np.array([model.rows[name] for name in names]))
            ranked[id] = [type for type in np.argsort(-shares, kind="stable").tolist() if type in tops]
            members[id] = sorted(names, key=lambda name: -hierarchy.members[name].similarity)[:MEMBERS_SHOWN]
    likely = {type for types in ranked.values() for type in types[:SHOWN]}
    for id, types in ranked.items():
        if unlikely := [type for type in types[max(SHOWN, len(types) * 3 // 4) :] if type in likely]:
            shown = (*types[:SHOWN], chance.choice(unlikely))
            options = [" ".join(model.lemmas[row] for row in tops[type]) for type in shown]
            text = f"Which group of words has least to do with these: {', '.join(members[id])}?"
            yield _shuffled("feature_type_intrusion", text, options, chance)


def _shuffled(task: str, text: str, options: list[str], chance: random.Random) -> Question:
    return Question(task, text, tuple(chance.sample(options, len(options))), options[-1])
