"""Scoring a hierarchy: against labels, and for text by prediction, coherence and people's answers."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

from sortal.api import lookup, staleness
from sortal.api.learners import LEARNERS, bcf
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.files import PathLike
from sortal.kb.store import Revision, Store, inputs, texts
from sortal.progress import log
from sortal.reasoners import metrics


def evaluate(
    store: Store,
    labels: PathLike | Mapping[str, Hashable] | None = None,
    *,
    column: str | None = None,
    id: str | None = None,
    held_out: PathLike | Iterable[str] | None = None,
    questionnaire: PathLike | None = None,
    answers: PathLike | Iterable[PathLike] = (),
    hierarchy: str | int | None = None,
) -> dict[str, float]:
    """Score a hierarchy against `labels`: a mapping, or a table whose `id` and `column` may be named.

    A hierarchy learned from text also gets the NPMI of its feature types, and can be scored by predicting
    the terms of `held_out` sentences. `questionnaire` writes the two intrusion tasks to a CSV file for
    people to fill in, and `answers` scores their copies.
    """
    sheets = [answers] if isinstance(answers, str | os.PathLike) else list(answers)
    of_text = held_out is not None or questionnaire is not None or sheets
    with store.reading():
        revision = bcf.text_revision(store, hierarchy) if of_text else staleness.shown(store, hierarchy)
        tree = store.tree(revision, members=True, state=True)
    scores = LEARNERS[revision.learner].scores(tree)
    if labels is not None:
        scores = _against(store, tree, labels, column, id) | scores
    elif not scores:
        raise InputError("give a file of labels to score the hierarchy against")
    if held_out is not None:
        scores |= _prediction(store, revision, held_out)
    if questionnaire is not None or sheets:
        scores |= _intrusion(store, revision, tree, questionnaire, sheets)
    return scores


def _against(
    store: Store,
    tree: Hierarchy,
    labels: PathLike | Mapping[str, Hashable],
    column: str | None,
    id: str | None,
) -> dict[str, float]:
    from sortal.kb.readers import read_labels

    if isinstance(labels, str | os.PathLike):
        labels = read_labels(labels, column, id, tree.members.__contains__)
    given = {str(name): label for name, label in dict(labels).items()}
    found = _matched(store, tree, given)
    if not found:
        example = f", such as {next(iter(given))!r}," if given else ""
        member = next(iter(tree.members), "")
        raise InputError(f"no labelled name{example} is a member of the hierarchy, like {member!r}")
    if len(found) < len(given):
        log.warning(
            "%d of %d labelled names are not in the hierarchy, and are not scored.",
            len(given) - len(found),
            len(given),
        )
    if len(found) < len(tree.members):
        log.warning(
            "%d of %d members have no label, and are not scored.",
            len(tree.members) - len(found),
            len(tree.members),
        )
    return metrics.score(tree, found) | {"scored": len(found)}


def _matched(store: Store, tree: Hierarchy, labels: dict[str, Hashable]) -> dict[str, Hashable]:
    """Each member's label, by its full name or a short one that is unambiguous."""
    found = {name: labels[name] for name in tree.members if name in labels}
    others = lookup.names(store, "member", tree.members.keys() - found.keys())
    fits = {name: fit[0] for name in labels if name not in found and len(fit := others.candidates(name)) == 1}
    uses = Counter(fits.values())
    return found | {member: labels[name] for name, member in fits.items() if uses[member] == 1}


def _prediction(store: Store, revision: Revision, held_out: PathLike | Iterable[str]) -> dict[str, float]:
    from sortal.kb.readers.text import read_sentences, text_files
    from sortal.reasoners.bcf.evaluation import prediction

    model = bcf.model_of(store, revision)
    if isinstance(held_out, str | os.PathLike):
        files, language = text_files([held_out]), model.parameters["language"]
        held_out = (sentence for file in files for sentence in read_sentences(file, language))
    sentences = {" ".join(sentence.split()) for sentence in held_out}
    unseen = sentences.difference(texts.sentences(store, revision.collection))
    if sentences and not unseen:
        raise InputError("all the held-out sentences were ingested; hold some out before learning")
    if len(unseen) < len(sentences):
        log.warning(
            "%d held-out sentences were ingested too, and are not scored.", len(sentences) - len(unseen)
        )
    return prediction(model, sorted(unseen))


def _intrusion(
    store: Store, revision: Revision, tree: Hierarchy, target: PathLike | None, sheets: list[PathLike]
) -> dict[str, float]:
    from sortal.api.questionnaires import read_answers, write_questionnaire
    from sortal.reasoners.bcf import intrusion

    questions = intrusion.questions(tree, bcf.model_of(store, revision))
    scores = intrusion.score(questions, (answer for sheet in sheets for answer in read_answers(Path(sheet))))
    if target is not None:
        inputs.check_target(store, Path(target))
        write_questionnaire(
            Path(target), [(question.id, question.text, *question.options) for question in questions]
        )
        log.info("Wrote %d questions to %s. Give each judge a copy.", len(questions), target)
    return scores
