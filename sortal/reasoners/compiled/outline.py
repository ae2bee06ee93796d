"""One case, from its facts to its nodes and ground statements, in two passes of a kernel.

The first gives each distinct term a *slot*, arguments before what holds them. That is the case's *outline*.
The second looks up the form of each statement. What it makes is left for `canonicalize` to finish.
"""

from functools import lru_cache
from typing import Any
from zlib import crc32

import numpy as np

from sortal.cases import Constant, Expression
from sortal.described import THAT
from sortal.reasoners import objects
from sortal.reasoners.compiled.forms import FORM
from sortal.reasoners.compiled.hashing import HASH_MASK, enter, hash_table, mix
from sortal.reasoners.compiled.layout import COMMUTATIVE, ENTITY, GROUND, NODE
from sortal.reasoners.jit import inlined, object_kernel, step, wide

# What is in a slot. FIXED is a constant or a description. A RESPELLING is a commutative statement that an
# earlier slot has with its arguments in another order; no link leads to it.
NAME, FREE, ANCHOR, FIXED, RAW, STATEMENT, GROUND_STATEMENT, RESPELLING = range(8)

SLOT = np.dtype(
    [
        ("kind", "i4"),
        ("first", "i4"),  # links[first:last] are the slots of a statement's predicate and arguments
        ("last", "i4"),
        ("number", "i4"),  # its node or ground statement; for a RESPELLING, the earlier slot
    ]
)
# A statement that is being read: its next place, and where the slots of its earlier places are waiting.
_FRAME = np.dtype([(name, "i8") for name in ("term", "length", "place", "waiting")])

# Instead of a count of nodes: the case holds a value that no scheme has described, or was to be plain.
UNDESCRIBED = -1


@lru_cache(4096)
def _tie_break(name: str) -> int:
    return crc32(name.encode(errors="replace"))


# The objects that the kernels need, and the place of each.
KNOWN = str, Expression, Constant, THAT, None, ..., _tie_break
_STR, _EXPRESSION, _CONSTANT, _THAT, _NONE, _ELLIPSIS, _TIE_BREAK = range(len(KNOWN))


@object_kernel
def outline(facts: int, anchor: int, known: int) -> Any:
    """The slots, the term in each, the links, and each fact's slot. An anchor has slot 0."""
    count = objects.length(facts)
    # In names and arguments. Most cases need less, and the others start again with more.
    room = 16 + 6 * count
    while True:
        slots, frames, table = np.empty(room, SLOT), np.empty(room, _FRAME), hash_table(room)
        numbers = np.empty(3 * room + count, np.int64)
        terms, links, waiting = numbers[:room], numbers[room : 2 * room], numbers[2 * room : 3 * room]
        stated = numbers[3 * room :]
        found, linked = _read(facts, anchor, known, slots, terms, links, stated, frames, waiting, table)
        if found >= 0:
            return slots[:found], terms[:found], links[:linked], stated
        room *= 4


@inlined
def _kind(term: int, known: int) -> int:
    """What an argument is."""
    kind, expression = objects.type_of(term), objects.item(known, _EXPRESSION)
    if kind == objects.item(known, _STR):
        return FREE
    if kind != expression:
        return FIXED if objects.is_subclass(kind, objects.item(known, _CONSTANT)) else RAW
    that = objects.hash_of(objects.item(known, _THAT))
    for place in range(objects.length(term)):
        part = objects.item(term, place)
        if objects.type_of(part) != expression and objects.hash_of(part) == that:
            return FIXED
    return STATEMENT


@step
def _read(
    facts: int,
    anchor: int,
    known: int,
    slots: Any,
    terms: Any,
    links: Any,
    stated: Any,
    frames: Any,
    waiting: Any,
    table: Any,
) -> tuple[int, int]:
    """Gives the counts of slots and of links, or -1 if they do not fit."""
    found, linked = wide(0), 0
    if anchor != objects.item(known, _NONE):
        enter(table, mix(objects.hash_of(anchor), wide(FREE)), found)
        slots[0].kind, slots[0].first, slots[0].last, terms[0] = ANCHOR, 0, 0, anchor
        found += 1
    for fact in range(len(stated)):
        term, kind, depth, top = objects.item(facts, fact), wide(STATEMENT), 0, 0
        while True:
            if max(found, linked + top, depth) >= len(slots):
                return -1, -1
            if kind == STATEMENT:
                frame = frames[depth]
                frame.term, frame.length, frame.place, frame.waiting = term, objects.length(term), 0, top
                term, kind, depth = objects.item(term, 0), wide(NAME), depth + 1
                continue
            frame, first = frames[depth - 1], linked
            if frame.place < frame.length:
                code = mix(term if kind == RAW else objects.hash_of(term), kind)
            else:
                # All its places are read, so it takes a slot itself.
                term, kind, depth, code = frame.term, wide(STATEMENT), depth - 1, wide(STATEMENT)
                for at in range(frame.waiting, top):
                    code, links[linked] = mix(code, waiting[at]), waiting[at]
                    linked += 1
                top = frame.waiting
            number = enter(table, code, found)
            if number == found:
                slots[found].kind, slots[found].first, slots[found].last = kind, first, linked
                terms[found] = term
                found += 1
            else:
                linked = first
            if not depth:
                stated[fact] = number
                break
            frame, waiting[top], top = frames[depth - 1], number, top + 1
            frame.place += 1
            kind = wide(NAME)
            if frame.place < frame.length:
                term = objects.item(frame.term, frame.place)
                kind = _kind(term, known)
    return found, linked


@step
def holds(slots: Any, kind: int) -> bool:
    found = False
    for slot in slots:
        found |= slot.kind == kind
    return found


@object_kernel
def lay_out(case: Any, outlined: Any, counts: int, forms: int, known: int, made: int) -> Any:
    """The nodes, args and ground statements of an outline. `case`, its record, gets their counts.

    `counts` is a tuple with the members that hold each fact, and is empty if all of them do.
    """
    slots, terms, links, stated = outlined
    nodes, ground = np.empty(len(slots), NODE), np.empty(len(slots), GROUND)
    args, table = np.empty(len(links), np.int32), hash_table(len(slots))
    scratch = np.empty(len(links), np.int64), np.empty(1, FORM), table
    _make_rows(case, slots, terms, links, nodes, args, ground, forms, known, made, *scratch)
    nodes, ground = nodes[: case.node_count], ground[: case.ground_count]
    _count(case, slots, links, stated, counts, nodes, ground)
    return nodes, args[: case.arg_count], ground


@step
def _make_rows(
    case: Any,
    slots: Any,
    terms: Any,
    links: Any,
    nodes: Any,
    args: Any,
    ground: Any,
    forms: int,
    known: int,
    made: int,
    pattern: Any,
    found: Any,
    table: Any,
) -> None:
    case.node_count = case.arg_count = case.ground_count = 0
    for s in range(len(slots)):
        slot = slots[s]
        if slot.kind == FREE:
            node = nodes[_add_node(case, slot, nodes, wide(0))]
            node.key, node.shape, node.mass, node.fixed, node.flags = 0, 0, 1, 0, ENTITY
            node.functor = objects.to_natural(objects.call(made, objects.item(known, _TIE_BREAK), terms[s]))
        if slot.kind != STATEMENT:
            continue
        own, arity = args[case.arg_count :], wide(0)
        for at in range(slot.first, slot.last):
            links[at] = original(slots, links[at])
            part, place = slots[links[at]], terms[links[at]]
            if part.kind == FREE or part.kind == STATEMENT:
                own[arity], arity, place = part.number, arity + 1, objects.item(known, _NONE)
            elif part.kind == ANCHOR:
                place = objects.item(known, _ELLIPSIS)
            elif part.kind == GROUND_STATEMENT:
                place = objects.new_int(made, ground[part.number].key)
            pattern[at - slot.first] = place
        objects.look_up(forms, pattern[: slot.last - slot.first], found)
        form = found[0]
        code = mix(form.key, form.flags)
        for k in range(arity):
            code = (code + mix(wide(own[k]), -1 if form.flags & COMMUTATIVE else k)) & HASH_MASK
        earlier = enter(table, mix(code, form.key), s)
        if earlier != s:
            slot.kind, slot.number = RESPELLING, earlier
        elif form.is_ground:
            slot.kind, slot.number, row = GROUND_STATEMENT, case.ground_count, ground[case.ground_count]
            row.key, row.mass, row.count, row.asserted = form.key, form.mass, 0, 0
            case.ground_count += 1
        else:
            node = nodes[_add_node(case, slot, nodes, arity)]
            node.key, node.functor, node.shape = form.key, form.functor, form.shape
            node.mass, node.fixed, node.flags = form.mass, form.fixed, form.flags


@inlined
def _add_node(case: Any, slot: Any, nodes: Any, arity: int) -> int:
    slot.number, node = case.node_count, nodes[case.node_count]
    node.first, node.arity, node.skeleton, node.count, node.asserted = case.arg_count, arity, 0, 0, 0
    case.node_count += 1
    case.arg_count += arity
    return slot.number


@inlined
def original(slots: Any, s: int) -> int:
    return wide(slots[s].number) if slots[s].kind == RESPELLING else s


@inlined
def _hold(row: Any, count: int, asserted: int, members: int) -> None:
    row.count, row.asserted = max(row.count, count), max(row.asserted, asserted)
    row.weight = row.count / members


@inlined
def _hold_slot(slot: Any, count: int, asserted: int, members: int, nodes: Any, ground: Any) -> None:
    if slot.kind == GROUND_STATEMENT:
        _hold(ground[slot.number], count, asserted, members)
    elif slot.kind == FREE or slot.kind == STATEMENT:
        _hold(nodes[slot.number], count, asserted, members)


@step
def _count(case: Any, slots: Any, links: Any, stated: Any, counts: int, nodes: Any, ground: Any) -> None:
    """What is nested takes the largest count of what holds it."""
    members, counted = wide(case.members), objects.length(counts)
    for fact in range(len(stated)):
        count = objects.to_natural(objects.item(counts, fact)) if counted else members
        _hold_slot(slots[original(slots, stated[fact])], count, count, members, nodes, ground)
    for s in range(len(slots) - 1, -1, -1):
        slot = slots[s]
        if slot.kind == STATEMENT or slot.kind == GROUND_STATEMENT:
            count = wide(nodes[slot.number].count if slot.kind == STATEMENT else ground[slot.number].count)
            for at in range(slot.first + 1, slot.last):
                _hold_slot(slots[links[at]], count, wide(0), members, nodes, ground)
