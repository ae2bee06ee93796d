"""What a language model is asked about a concept, and what is taken from its answer."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sortal.hierarchy import Hierarchy
from sortal.wording import Wording, percent

LONGEST_NAME, LONGEST_DEFINITION = 60, 400
SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "definition": {"type": "string"}},
    "required": ["name", "definition"],
    "additionalProperties": False,
}
# Of each kind of evidence, so many items of so many characters, which keeps a prompt within any context.
_MOST_ITEMS, _LONGEST_ITEM = 8, 120


def prompt(hierarchy: Hierarchy, id: str, wording: Wording) -> str:
    concept, concepts = hierarchy.concepts[id], hierarchy.concepts.values()
    parent = hierarchy.concepts[concept.parent or id]
    evidence: dict[str, Iterable[str]] = {
        "Working name": [concept.label],
        "Superclass": [parent.label] if parent.parent else [],
        "Sibling classes": (c.label for c in concepts if c.parent == concept.parent and c is not concept),
        "True of its members": (f"{e.text} ({percent(e.probability)})" for e in concept.defining),
        "Unlike the siblings, they lack": (
            e.text for e in concept.distinguishing if e.probability < e.elsewhere
        ),
        "Typical members": map(wording.member, concept.typical),
    }
    lines = [
        f"{heading}: {'; '.join(item[:_LONGEST_ITEM] for item in items[:_MOST_ITEMS])}"
        for heading, found in evidence.items()
        if (items := list(found))
    ]
    request = (
        'Name this class for an ontology. Answer in JSON, with a "name" that is a singular noun phrase of at '
        'most four words, and a "definition" that is one sentence. Both must be true of nearly all members.'
    )
    return "\n".join([f"A class of {concept.size:,} things was learned from data.", *lines, "", request])


def understood(answer: Any) -> tuple[str, str] | None:
    """The name and the definition, from a pair or from a reply that has them as JSON.

    >>> understood('Sure! {"name": " Big  cat", "definition": "A cat that roars."} Anything else?')
    ('Big cat', 'A cat that roars.')
    """
    if isinstance(answer, str):
        with suppress(ValueError, KeyError, RecursionError):
            found, _ = json.JSONDecoder().raw_decode(answer, answer.index("{"))
            answer = found["name"], found["definition"]
    if not (
        isinstance(answer, tuple | list) and len(answer) == 2 and all(isinstance(a, str) for a in answer)
    ):
        return None
    name, definition = (" ".join(text.split()) for text in answer)
    is_usable = 0 < len(name) <= LONGEST_NAME and len(definition) <= LONGEST_DEFINITION
    return (name, definition) if is_usable and (name + definition).isprintable() else None
