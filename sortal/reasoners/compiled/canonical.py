"""Numbering a case's nodes by content, so that no result depends on names or on the order of facts.

Entities are told apart by colour refinement. Where some stay alike, one is singled out and refinement
goes on. Such entities are nearly always interchangeable; where they are not, and the case is too large
to try each, the choice falls to their names.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.reasoners.compiled.hashing import HASH_BITS, HASH_MASK, mix
from sortal.reasoners.compiled.layout import (
    COMMUTATIVE,
    CONTEXT_SHIFT,
    ENTITY,
    FLEXIBLE,
    GROUND,
    IDLE,
    NODE,
    TRICKLE,
    UBIQUITOUS,
    CaseArrays,
)
from sortal.reasoners.jit import kernel, step, wide

# In visits to nodes: what to spend on trying each of some alike entities, and on a whole case.
LOOKAHEAD = 2_000
EFFORT = 50_000_000

# Scratch space for one node. `order` holds lists of nodes, which `_sort` sorts by major, minor and last.
_NOTE = np.dtype([(name, "i8") for name in "major minor last order saved down seen number".split()])  # noqa: SIM905


@kernel
def canonicalize(arrays: CaseArrays) -> NDArray[np.int32]:
    """Finish a batch in place, and give for each node the number that it had before.

    Each case must list arguments before what holds them, and no statement twice.
    """
    cases, nodes, args, ground = arrays
    room = 1
    for case in cases:
        room = max(room, case.node_count, case.arg_count, case.ground_count)
    before, notes = np.empty(len(nodes), np.int32), np.empty(room, _NOTE)
    spare = np.empty(room, NODE), np.empty(room, np.int32), np.empty(room, GROUND)
    for case in cases:
        first, last = case.node_start, case.node_start + case.node_count
        own, own_args = nodes[first:last], args[case.arg_start : case.arg_start + case.arg_count]
        _describe(own, own_args, notes)
        _colour(own, own_args, notes)
        _renumber(own, own_args, notes, before[first:last], spare[0], spare[1])
        _summarize(case, own, own_args, notes)
        _sort_ground(case, ground[case.ground_start : case.ground_start + case.ground_count], notes, spare[2])
    return before


@step
def _sort(notes: Any, count: int) -> None:
    """Shell sort of the first `count` entries of `order`."""
    gap = 1
    while gap < count // 4:
        gap = 3 * gap + 1
    while gap:
        for at in range(gap, count):
            moving = notes[at].order
            a = notes[moving]
            while at >= gap:
                b = notes[notes[at - gap].order]
                if a.major > b.major or (
                    a.major == b.major and (a.minor > b.minor or (a.minor == b.minor and a.last >= b.last))
                ):
                    break
                notes[at].order = notes[at - gap].order
                at -= gap
            notes[at].order = moving
        gap //= 3


@step
def _describe(nodes: Any, args: Any, notes: Any) -> None:
    """Fill in each node's mass, skeleton, context and IDLE flag."""
    for n in range(len(nodes)):
        node = nodes[n]
        notes[n].seen = -1
        node.flags = node.flags | IDLE if node.flags & UBIQUITOUS else node.flags & ~IDLE
        below, height, inside = np.float64(node.fixed), 0, 0
        # The skeleton also records which places below hold one node, so nearly all pairs in it are live.
        notes[0].order, found, done, sharing, ordered = n, 1, 0, 0, True
        while done < found:
            part = nodes[notes[done].order]
            ordered = ordered and not part.flags & COMMUTATIVE
            for k in range(part.arity):
                x = args[part.first + k]
                if done == 0:
                    height = max(height, nodes[x].skeleton >> HASH_BITS)
                    inside = (inside + mix(nodes[x].skeleton, k if ordered else -1)) & HASH_MASK
                    below += nodes[x].mass if notes[x].seen != n else 0.0
                if notes[x].seen != n:
                    notes[x].seen, notes[x].number, notes[found].order = n, found, x
                    found += 1
                sharing = mix(sharing, notes[x].number)
            done += 1
        node.mass = 1.0 + TRICKLE * below
        skeleton = mix(mix(node.shape, inside), sharing if ordered else found)
        node.skeleton = 0 if node.flags & ENTITY else (height + 1) << HASH_BITS | skeleton
        notes[n].down = height + 1
    for n in range(len(nodes) - 1, -1, -1):
        node = nodes[n]
        node.flags = node.flags & ((1 << CONTEXT_SHIFT) - 1) | notes[n].down << CONTEXT_SHIFT
        for k in range(node.arity):
            x = args[node.first + k]
            notes[x].down = max(notes[x].down, notes[n].down)
            nodes[x].flags &= ~IDLE | node.flags


@step
def _paint(nodes: Any, args: Any, notes: Any) -> None:
    """Colour each statement (in `major`) by the colours of the entities inside it."""
    for n in range(len(nodes)):
        node = nodes[n]
        notes[n].down = 0
        if not node.flags & ENTITY:
            colour = mix(node.key, wide(node.count) << 31 | node.asserted)
            for k in range(node.arity):
                place = -1 if node.flags & COMMUTATIVE else k
                colour = (colour + mix(notes[args[node.first + k]].major, place)) & HASH_MASK
            notes[n].major = mix(colour, node.key)


@step
def _refine(nodes: Any, args: Any, notes: Any, entities: int, rounds: int) -> int:
    """Colour entities by what holds them until no more are told apart. Gives the rounds left over."""
    known = 0
    while rounds > 0:
        rounds -= 1
        _paint(nodes, args, notes)
        for n in range(len(nodes) - 1, -1, -1):
            node = nodes[n]
            notes[n].major = mix(notes[n].major, notes[n].down)
            for k in range(node.arity):
                note = notes[args[node.first + k]]
                note.down = (
                    note.down + mix(notes[n].major, -1 if node.flags & COMMUTATIVE else k)
                ) & HASH_MASK
        _sort(notes, entities)
        colours = 1
        for at in range(1, entities):
            colours += notes[notes[at].order].major != notes[notes[at - 1].order].major
        if colours == known or colours >= entities:
            break
        known = colours
    return rounds


@step
def _colour(nodes: Any, args: Any, notes: Any) -> None:
    """Give every node a colour of its own."""
    entities = wide(0)
    for n in range(len(nodes)):
        if nodes[n].flags & ENTITY:
            notes[n].major, notes[n].minor, notes[n].last, notes[entities].order = 0, nodes[n].functor, n, n
            nodes[n].functor = 0
            entities += 1
    rounds = _refine(nodes, args, notes, entities, EFFORT // (1 + len(nodes) + len(args) + 20 * entities))
    while True:
        alike = 0
        for at in range(1, entities):
            if notes[notes[at].order].major == notes[notes[at - 1].order].major:
                notes[alike].seen, notes[alike + 1].seen = notes[at - 1].order, notes[at].order
                alike += 1
            elif alike:
                break
        if not alike:
            break
        if not rounds:
            for at in range(entities):
                notes[notes[at].order].major = at
            break
        chosen, least = notes[0].seen, HASH_MASK
        for at in range(alike + 1 if alike * len(nodes) <= LOOKAHEAD else 0):
            for n in range(len(nodes)):
                notes[n].saved = notes[n].major
            notes[notes[at].seen].major += 1
            _refine(nodes, args, notes, entities, rounds)
            outcome = 0
            for n in range(len(nodes)):
                outcome = (outcome + notes[n].major) & HASH_MASK
                notes[n].major = notes[n].saved
            if outcome < least:
                chosen, least = notes[at].seen, outcome
        notes[chosen].major += 1
        rounds = _refine(nodes, args, notes, entities, rounds)
    _paint(nodes, args, notes)


@step
def _renumber(nodes: Any, args: Any, notes: Any, before: Any, old_nodes: Any, old_args: Any) -> None:
    for n in range(len(nodes)):
        old_nodes[n] = nodes[n]
        note = notes[n]
        note.major, note.minor, note.last, note.order = nodes[n].skeleton, nodes[n].functor, note.major, n
    for at in range(len(args)):
        old_args[at] = args[at]
    _sort(notes, len(nodes))
    first = 0
    for n in range(len(nodes)):
        before[n] = notes[n].order
        notes[before[n]].number = n
        nodes[n] = old_nodes[before[n]]
        node = nodes[n]
        for k in range(node.arity):
            x, at = notes[old_args[node.first + k]].number, first + k
            while node.flags & COMMUTATIVE and at > first and args[at - 1] > x:
                args[at] = args[at - 1]
                at -= 1
            args[at] = x
        node.first = first
        first += node.arity


@step
def _summarize(case: Any, nodes: Any, args: Any, notes: Any) -> None:
    """Fill in the case's record, and number its flexible predicates."""
    fingerprint, block, flexible = wide(case.members), 0, wide(0)
    case.entities, case.hypotheses, case.functors = 0, 0, 0
    for n in range(len(nodes)):
        node = nodes[n]
        block = block + 1 if n and node.skeleton == nodes[n - 1].skeleton else 0
        case.hypotheses += 2 * block + 1
        node.symbol = -1
        if node.flags & ENTITY:
            case.entities += 1
            continue
        if node.flags & FLEXIBLE:
            notes[n].major, notes[n].minor, notes[n].last, notes[flexible].order = node.functor, 0, 0, n
            flexible += 1
        fingerprint = mix(mix(fingerprint, node.key), wide(node.count) << 31 | node.asserted)
        for k in range(node.arity):
            fingerprint = mix(fingerprint, wide(args[node.first + k]))
    case.fingerprint = mix(fingerprint, len(nodes))
    _sort(notes, flexible)
    for at in range(flexible):
        case.functors += at == 0 or notes[notes[at].order].major != notes[notes[at - 1].order].major
        nodes[notes[at].order].symbol = case.functors - 1


@step
def _sort_ground(case: Any, ground: Any, notes: Any, old: Any) -> None:
    """Keys are spread evenly, so their top bits nearly sort them, and insertion does the rest."""
    shift = 63
    while 2 << (63 - shift) <= len(ground):
        shift -= 1
    for n in range(len(ground)):
        old[n], notes[n].number = ground[n], 0
    for n in range(len(ground)):
        notes[old[n].key >> shift].number += 1
    end = 0
    for n in range(len(ground)):
        notes[n].order, notes[n].seen = end, end
        end += notes[n].number
    for n in range(len(ground)):
        bucket = notes[old[n].key >> shift]
        at = bucket.seen
        while at > bucket.order and ground[at - 1].key > old[n].key:
            ground[at] = ground[at - 1]
            at -= 1
        ground[at] = old[n]
        bucket.seen += 1
    for n in range(len(ground)):
        counts = wide(ground[n].count) << 31 | ground[n].asserted
        case.fingerprint = mix(mix(case.fingerprint, ground[n].key), counts)
