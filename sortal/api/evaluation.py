"""Scoring a hierarchy: against labels, and for text by prediction, coherence and people's answers."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path

from sortal.api.text_models import TextModels
from sortal.cases import local_name
from sortal.errors import InputError
from sortal.hierarchy import Hierarchy
from sortal.kb.files import PathLike
from sortal.kb.store import Revision
from sortal.progress import log
from sortal.reasoners import metrics


class Evaluation(TextModels):
    def evaluate(
        self,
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
        with self.store.reading():
            revision = self._text_revision(hierarchy) if of_text else self.store.revision(hierarchy)
            tree = self.store.tree(revision, members=True, state=True)
        if labels is None and revision.learner != "bcf":
            raise InputError("give a file of labels to score the hierarchy against")
        scores = {} if labels is None else self._against(tree, labels, column, id)
        if revision.learner == "bcf":
            scores["npmi"] = tree.state["npmi"]
        if held_out is not None:
            scores |= self._prediction(revision, held_out)
        if questionnaire is not None or sheets:
            scores |= self._intrusion(revision, tree, questionnaire, sheets)
        return scores

    def _against(
        self, tree: Hierarchy, labels: PathLike | Mapping[str, Hashable], column: str | None, id: str | None
    ) -> dict[str, float]:
        from sortal.kb.readers import read_labels

        given = read_labels(labels, column, id) if isinstance(labels, str | os.PathLike) else dict(labels)
        given = {str(name): label for name, label in given.items()}
        found = self._matched(tree, given)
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

    def _matched(self, tree: Hierarchy, labels: dict[str, Hashable]) -> dict[str, Hashable]:
        """Each member's label, by its name or, if unambiguous, its short name in any letter case."""
        found = {name: labels[name] for name in tree.members if name in labels}
        if len(found) == min(len(labels), len(tree.members)):
            return found
        spare = [name for name in labels if name not in found]
        loose, spellings = (
            {name.casefold(): labels[name] for name in spare},
            Counter(map(str.casefold, spare)),
        )
        for shorten in (str, local_name, self.store.vocabulary().label):
            names = {name: shorten(name).casefold() for name in tree.members if name not in found}
            uses = Counter(names.values())
            found |= {
                name: loose.pop(s) for name, s in names.items() if s in loose and uses[s] == spellings[s] == 1
            }
        return found

    def _prediction(self, revision: Revision, held_out: PathLike | Iterable[str]) -> dict[str, float]:
        from sortal.kb.readers.text import read_sentences, text_files
        from sortal.reasoners.bcf.evaluation import prediction

        model = self._model(revision.name)
        if isinstance(held_out, str | os.PathLike):
            files, language = text_files([held_out]), model.parameters["language"]
            held_out = (sentence for file in files for sentence in read_sentences(file, language))
        sentences = {" ".join(sentence.split()) for sentence in held_out}
        unseen = sentences.difference(self._sentences(self._text_records(revision.collection)))
        if sentences and not unseen:
            raise InputError("all the held-out sentences were ingested; hold some out before learning")
        if len(unseen) < len(sentences):
            log.warning(
                "%d held-out sentences were ingested too, and are not scored.", len(sentences) - len(unseen)
            )
        return prediction(model, sorted(unseen))

    def _intrusion(
        self, revision: Revision, tree: Hierarchy, target: PathLike | None, sheets: list[PathLike]
    ) -> dict[str, float]:
        from sortal.kb.questionnaires import read_answers, write_questionnaire
        from sortal.reasoners.bcf import intrusion

        questions = intrusion.questions(tree, self._model(revision.name))
        scores = intrusion.score(
            questions, (answer for sheet in sheets for answer in read_answers(Path(sheet)))
        )
        if target is not None:
            self._check_target(Path(target))
            write_questionnaire(
                Path(target), [(question.id, question.text, *question.options) for question in questions]
            )
            log.info("Wrote %d questions to %s. Give each judge a copy.", len(questions), target)
        return scores
