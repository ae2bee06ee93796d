"""Candidate inferences: what one case says beyond the mapping, in the other case's terms."""

from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.cases import Constant, Expression
from sortal.reasoners import objects
from sortal.reasoners.compiled.layout import LOCAL, LOCAL_FUNCTIONS, TRICKLE, UBIQUITOUS
from sortal.reasoners.compiled.outline import ANCHOR, FREE, GROUND_STATEMENT, NAME, STATEMENT
from sortal.reasoners.jit import inlined, object_kernel, step, wide
from sortal.reasoners.sme.blocks import Unpacked, paired_slots, unpacked
from sortal.reasoners.sme.sides import Side

SKOLEM = ":skolem"
# Scores are summed in units of LOCAL, in which most are whole numbers, so that ties are exact.
_OTHER_FUNCTION = LOCAL_FUNCTIONS / LOCAL
_FACT = itemgetter(-1)


class Inference(Expression):
    """A conjectured fact. An entity with no partner appears in it as (:skolem entity).

    `support` is the score of the mapped structure that it rests on, and `extrapolation` the share of it
    that is new. `source` is the fact that it was carried over from, which has the `probability`.
    `is_structural` says that it holds a mapped statement, and not just mapped entities.
    """

    source: Expression
    support: float
    extrapolation: float
    probability: float
    is_structural: bool


# The objects that the kernel needs, and the place of each. The attributes of an inference follow them.
_KNOWN: tuple[Any, ...] = Expression, Inference, SKOLEM, False, True
_EXPRESSION, _INFERENCE, _SKOLEM, _FALSE, _TRUE, _ATTRIBUTES = range(len(_KNOWN) + 1)
_KNOWN += ("source", "support", "extrapolation", "probability", "is_structural")

# For each slot of the base.
_NOTE = np.dtype(
    [
        ("image", "i8"),  # the object that it becomes in the target; 0 until it is made
        ("seen", "i8"),  # the last statement in which it was met
        ("excess", "f8"),  # an unmapped statement's W less 1, where all that is mapped counts as an entity
        ("is_mapped", "?"),
        ("is_renamed", "?"),  # a statement whose partner has another predicate
        ("is_nested", "?"),
    ],
    align=True,
)


def infer(side: Side, other: Side, partners: NDArray[np.int32], above: float = -1.0) -> list[Inference]:
    """The inferences from one side, best supported first, given the partners of its nodes.

    Only facts with a probability `above` some value are carried over.
    """
    ranked: list[tuple[Any, ...]] = []
    job: Any = side.shown, other.shown, _KNOWN, [], ranked
    _infer(id(job), side.block, other.block, partners, above)
    if not ranked:
        return []
    ranked.sort()
    found = list(map(_FACT, ranked))
    if side.plain or not (valued := other.valued):
        return found
    # Where the other case has its own value for a property, there is nothing to guess.
    return [fact for fact in found if not (isinstance(fact[-1], Constant) and fact[:-1] in valued)]


@object_kernel
def _infer(job: int, base: Any, target: Any, partners: Any, above: float) -> None:
    """Add each inference to the job's last list, at the end of a tuple that ranks it."""
    ours = unpacked(base)
    notes, scratch = np.empty(len(ours.slots), _NOTE), np.empty(len(ours.links) + 1, np.int64)
    _note(job, ours, paired_slots(base, target, partners), notes)
    _carry_over(job, ours, notes, scratch, above)


@inlined
def _is_statement(slot: Any) -> bool:
    return slot.kind == STATEMENT or slot.kind == GROUND_STATEMENT


@step
def _note(job: int, ours: Unpacked, pairs: Any, notes: Any) -> None:
    terms, other_terms = objects.item(job, 0), objects.item(job, 1)
    for s in range(len(notes)):
        slot, note, partner = ours.slots[s], notes[s], wide(pairs[s])
        note.image, note.seen, note.excess = 0, -1, 0
        note.is_mapped, note.is_renamed, note.is_nested = partner >= 0, False, False
        if partner >= 0:
            note.image = objects.list_item(other_terms, partner)
        elif not (slot.kind == FREE or slot.kind == ANCHOR or _is_statement(slot)):
            note.image = objects.list_item(terms, s)
        if not _is_statement(slot):
            continue
        for at in range(slot.first + 1, slot.last):
            part = notes[ours.links[at]]
            if partner < 0 and part.seen != s:
                note.excess += TRICKLE * (1 + part.excess)
            part.seen, part.is_nested = s, True
        if partner >= 0:
            name = wide(ours.links[slot.first])
            notes[name].image, notes[name].is_mapped = objects.item(note.image, 0), True
            note.is_renamed = objects.hash_of(notes[name].image) != objects.hash_of(
                objects.list_item(terms, name)
            )


@step
def _weigh(root: int, ours: Unpacked, notes: Any, stack: Any) -> tuple[float, int, int, float]:
    """In a fact: the score of what is mapped, the mapped entities and names in the rest, and its score."""
    same, renamed, entities, names, new = 0.0, 0.0, 0, 0, 0.0
    # `_note` has used the numbers of the slots as marks.
    stack[0], top, mark = root, 1, len(notes) + root
    while top:
        top -= 1
        slot, note = ours.slots[stack[top]], notes[stack[top]]
        if not note.is_mapped:
            new += 1 + note.excess
        elif slot.kind == GROUND_STATEMENT:
            same += ours.arrays.ground[slot.number].mass
        elif note.is_renamed:
            renamed += ours.arrays.nodes[slot.number].mass
        else:
            same += ours.arrays.nodes[slot.number].mass
        for at in range(slot.first, slot.last):
            inner, part = ours.slots[ours.links[at]], notes[ours.links[at]]
            if part.seen != mark and _is_statement(inner):
                stack[top], top, part.seen = ours.links[at], top + 1, mark
            elif part.seen != mark and part.is_mapped and not note.is_mapped:
                names += inner.kind == NAME
                entities += inner.kind != NAME
                part.seen = mark
    return same + _OTHER_FUNCTION * renamed, entities, names, new


@step
def _carry_over(job: int, ours: Unpacked, notes: Any, scratch: Any, above: float) -> None:
    """Make the image of each unmapped term. That of an outermost fact may be an inference."""
    terms, known, made = objects.item(job, 0), objects.item(job, 2), objects.item(job, 3)
    nodes, ground = ours.arrays.nodes, ours.arrays.ground
    for s in range(len(notes)):
        slot, note = ours.slots[s], notes[s]
        if note.image:
            continue
        if not _is_statement(slot):
            skolem = objects.new_tuple(made, (objects.item(known, _SKOLEM), objects.list_item(terms, s)))
            note.image = objects.call(made, objects.item(known, _EXPRESSION), skolem)
            continue
        if note.is_nested:
            note.image = _image(slot, objects.item(known, _EXPRESSION), ours.links, notes, made, scratch)
            continue
        asserted = nodes[slot.number].asserted if slot.kind == STATEMENT else ground[slot.number].asserted
        probability = asserted / ours.arrays.cases[0].members
        if probability <= above or (slot.kind == STATEMENT and nodes[slot.number].flags & UBIQUITOUS):
            continue
        structure, entities, names, new = _weigh(s, ours, notes, scratch)
        if not (structure or entities):
            continue
        fact = _image(slot, objects.item(known, _INFERENCE), ours.links, notes, made, scratch)
        source, support = objects.list_item(terms, s), structure + entities + names
        attributes = (
            source,
            objects.new_float(made, LOCAL * support),
            objects.new_float(made, new / (new + support)),
            objects.new_float(made, probability),
            objects.item(known, _TRUE if structure else _FALSE),
        )
        for k in range(len(attributes)):
            objects.set_attribute(fact, objects.item(known, _ATTRIBUTES + k), attributes[k])
        # Equals go by predicate, and then nodes by content and ground facts as the case lists them.
        place = objects.new_int(made, slot.number if slot.kind == STATEMENT else len(nodes) + s)
        rank = objects.new_float(made, -support * probability)
        objects.new_tuple(objects.item(job, 4), (rank, objects.item(source, 0), place, fact))


@step
def _image(slot: Any, kind: int, links: Any, notes: Any, made: int, parts: Any) -> int:
    for at in range(slot.first, slot.last):
        parts[at - slot.first] = notes[links[at]].image
    return objects.call(made, kind, objects.new_tuple(made, parts[: slot.last - slot.first]))
