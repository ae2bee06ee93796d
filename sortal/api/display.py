"""Explanations laid out for reading, in a terminal or a notebook."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import Any, NamedTuple

from sortal.api.explain import CaseExplanation, ConceptExplanation
from sortal.wording import counted, percent

_WORDS_SHOWN = 8
# For people, each section has a heading, and some have names for their two figures.
_HEADINGS = {
    "definition": ("Definition", "precision", "recall"),
    "defining": ("Defining", "here", "siblings"),
    "distinguishing": ("Distinguishing", "here", "siblings"),
    "because": ("It has these marks of its category", "there", "siblings"),
    "against": ("Unlike most of its category, it lacks", "there", "siblings"),
    "suggestion": ("Its concept suggests", "likely", ""),
    "feature type": ("Feature types", "strength", ""),
    "runner-up": ("Runner-up", "similarity", "own category"),
    "also in": ("Also in", "similarity", ""),
    "typical": ("Typical members", "", ""),
    "exception": ("Exceptions", "", ""),
    "subordinate": ("Subordinates", "", ""),
    "example": ("Examples", "", ""),
    "decision": ("Decided in review", "", ""),
}


class Line(NamedTuple):
    section: str
    text: str
    value: float | None = None
    elsewhere: float | None = None


class Section(NamedTuple):
    """Each row has its figures, under the `columns`, and then its text."""

    heading: str
    columns: list[str]
    rows: list[tuple[list[str], str]]


def title(found: ConceptExplanation | CaseExplanation) -> list[str]:
    if isinstance(found, CaseExplanation):
        place = f"{found.label} is in {' › '.join(found.path)}"
        return [place, f"Its similarity to that is {found.place.similarity:.2f}"]
    kind = "natural category" if found.natural else "concept"
    size = f"A {kind} of {counted(found.size, 'member')}, with cohesiveness {found.cohesiveness:.2f}"
    return [" › ".join([*found.path, found.label]), size, found.concept]


def lines(found: ConceptExplanation | CaseExplanation) -> list[Line]:
    """The concept, and then all that is said."""
    if isinstance(found, CaseExplanation):
        return [Line("concept", found.place.label, found.place.similarity), *_of_case(found)]
    return [Line("concept", found.label, found.cohesiveness), *_of_concept(found)]


def sections(found: ConceptExplanation | CaseExplanation) -> Iterator[Section]:
    for section, group in groupby(lines(found)[1:], lambda line: line.section):
        (heading, *names), own = _HEADINGS[section], list(group)
        names = [name for name, figure in zip(names, own[0][2:], strict=True) if figure is not None]
        yield Section(heading, names, [(list(map(_figure, names, line[2:])), line.text) for line in own])


def explanation_html(found: ConceptExplanation | CaseExplanation) -> str:
    first, *rest = map(escape, title(found))
    html = [f"<h4>{first}</h4>", *(f"<p>{text}</p>" for text in rest)]
    for heading, columns, rows in sections(found):
        html += ["<table>", _table_row("th", heading, columns)]
        html += [*(_table_row("td", text, figures) for figures, text in rows), "</table>"]
    return "".join(html)


def _table_row(tag: str, text: str, figures: Sequence[str]) -> str:
    cells = "".join(f"<{tag}>{figure}</{tag}>" for figure in figures)
    return f'<tr><{tag} style="text-align: left">{escape(text)}</{tag}>{cells}</tr>'


def _of_concept(found: ConceptExplanation) -> Iterator[Line]:
    if defined := found.definition:
        yield Line("definition", defined.manchester, defined.precision, defined.recall)
    # The top concept has no siblings to be compared with.
    yield from (Line("defining", text, p, q if found.path else None) for text, p, q in found.defining)
    yield from (Line("distinguishing", *item) for item in found.distinguishing)
    yield from (Line("typical", found.labels[name]) for name in found.typical)
    yield from (
        Line("exception", f"{found.labels[name]} lacks: {'; '.join(lacks)}")
        for name, lacks in found.exceptions
    )
    yield from (Line("subordinate", label) for label in found.subordinates)
    yield from _of_either(found)


def _of_case(found: CaseExplanation) -> Iterator[Line]:
    yield from (Line("because", *item) for item in found.because)
    yield from (Line("against", *item) for item in found.against)
    yield from (Line("also in", place.label, place.similarity) for place in found.also_in)
    if found.runner_up:
        yield Line("runner-up", found.runner_up.label, found.runner_up.similarity, found.category_similarity)
    yield from (Line("suggestion", *suggestion) for suggestion in found.suggestions)
    yield from _of_either(found)


def _of_either(found: ConceptExplanation | CaseExplanation) -> Iterator[Line]:
    yield from (
        Line("feature type", ", ".join(t.words[:_WORDS_SHOWN]), t.strength) for t in found.feature_types
    )
    yield from (Line("example", text) for text in found.examples)
    yield from (Line("decision", text) for text in found.decisions)


def _figure(name: str, value: Any) -> str:
    return f"{value:.2f}" if name in ("similarity", "own category", "strength") else percent(value)
