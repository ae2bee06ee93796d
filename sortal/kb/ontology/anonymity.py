"""A hierarchy that can be shared without naming any of its members."""

from __future__ import annotations

from dataclasses import replace

from sortal.hierarchy import Concept, Evidence, Hierarchy
from sortal.statements import Statement
from sortal.wording import Wording
from sortal.words import words_of

# The values of a concept with so few members are those of individuals, and may give them away.
FEW = 2


def nameless(id: str) -> str:
    return f"Concept {id}"


def anonymous(hierarchy: Hierarchy, wording: Wording) -> Hierarchy:
    """Without the evidence that names a member. A label that does gives way to the concept's id."""

    in_names = {word for name in hierarchy.members for word in words_of(wording.member(name))}

    def is_revealing(statement: Statement | None, concept: Concept) -> bool:
        if statement is None:
            return True
        is_personal = concept.size <= FEW and statement.form in ("value", "word")
        is_personal |= statement.form == "word" and statement.end in in_names
        return is_personal or any(name in hierarchy.members for name in statement.names())

    def without_members(concept: Concept) -> Concept:
        def kept(items: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
            return tuple(item for item in items if not is_revealing(item.statement, concept))

        said = (item.statement for item in (*concept.grounds, *concept.defining, *concept.distinguishing))
        ends = [str(s.end) for s in said if s and is_revealing(s, concept) and s.form != "pattern"]
        # A long name is cut short in a label.
        words = [
            spell(end)[:16].casefold() for end in ends for spell in (wording.member, wording.words) if end
        ]
        # A language model was shown members, and may have repeated them.
        shown = [wording.member(name).casefold() for name in concept.typical if concept.named_by]
        words += shown
        return replace(
            concept,
            comment="" if any(word in concept.comment.casefold() for word in words) else concept.comment,
            label=nameless(concept.id)
            if any(word in concept.label.casefold() for word in words)
            else concept.label,
            defining=kept(concept.defining),
            distinguishing=kept(concept.distinguishing),
            definitions=tuple(
                definition
                for definition in concept.definitions
                if not any(is_revealing(statement, concept) for _, statement in definition.conditions)
            ),
            typical=(),
            exceptions=(),
        )

    # Nothing is left to tell what a retired concept's label was made of.
    retired = {id: (nameless(id), successor) for id, (_, successor) in hierarchy.retired.items()}
    return replace(
        hierarchy, concepts={id: without_members(c) for id, c in hierarchy.concepts.items()}, retired=retired
    )
