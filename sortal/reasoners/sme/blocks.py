"""The kernels of a single match.

Each array that crosses into a kernel costs about as much as matching two small cases. So one case's arrays
and outline lie end to end in one *block* of bytes, and these kernels allocate their own scratch space.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal.reasoners import objects
from sortal.reasoners.compiled import CaseArrays, canonicalize
from sortal.reasoners.compiled.layout import CASE, GROUND, IDLE, MAX_HYPOTHESES, MAX_NODES, NODE, copy_rows
from sortal.reasoners.compiled.outline import (
    ANCHOR,
    FIXED,
    FREE,
    GROUND_STATEMENT,
    RAW,
    SLOT,
    STATEMENT,
    UNDESCRIBED,
    holds,
    lay_out,
    outline,
)
from sortal.reasoners.jit import kernel, object_kernel, step, wide
from sortal.reasoners.sme.kernels import align_batch, explore, self_score
from sortal.reasoners.sme.workspace import allocate, room_for


class Unpacked(NamedTuple):
    """What a block holds. A slot's number is that of the finished arrays."""

    arrays: CaseArrays
    slots: NDArray[Any]  # SLOT
    links: NDArray[np.int32]
    slot_of: NDArray[np.int32]  # of each node, and then of each ground statement


# A block starts with the counts of nodes, args, ground statements, slots and links.
_HEAD = 5 * 8
_CASE, _NODE, _GROUND, _SLOT = CASE.itemsize, NODE.itemsize, GROUND.itemsize, SLOT.itemsize


@kernel
def unpacked(block: Any) -> Unpacked:
    nodes, args, ground, slots, links = np.frombuffer(block[:_HEAD], np.int64)
    nodes_at = _HEAD + _CASE
    ground_at = nodes_at + _NODE * nodes
    slots_at = ground_at + _GROUND * ground
    numbers_at = slots_at + _SLOT * slots
    numbers = np.frombuffer(block[numbers_at:], np.int32)
    arrays = CaseArrays(
        np.frombuffer(block[_HEAD:nodes_at], CASE),
        np.frombuffer(block[nodes_at:ground_at], NODE),
        numbers[:args],
        np.frombuffer(block[ground_at:slots_at], GROUND),
    )
    outlined = np.frombuffer(block[slots_at:numbers_at], SLOT), numbers[args : args + links]
    return Unpacked(arrays, outlined[0], outlined[1], numbers[args + links :])


@kernel
def _new_block(nodes: int, args: int, ground: int, slots: int, links: int) -> Any:
    rows = _CASE + _NODE * nodes + _GROUND * ground + _SLOT * slots
    block = np.empty(_HEAD + rows + 4 * (args + links + nodes + ground), np.uint8)
    head = np.frombuffer(block[:_HEAD], np.int64)
    head[0], head[1], head[2], head[3], head[4] = nodes, args, ground, slots, links
    return block


@object_kernel
def compile_block(job: int, members: int, if_plain: bool) -> tuple[Any, int, int, float, bool]:
    """A case's block, its counts of nodes and hypotheses, its score with itself, and whether it is plain.

    The job has what `outline` and `lay_out` take, and a list for the terms. A refused case's block is empty.
    """
    known, refused = objects.item(job, 4), np.empty(0, np.uint8)
    outlined = outline(objects.item(job, 0), objects.item(job, 1), known)
    slots, terms, links, _ = outlined
    plain = not (holds(slots, wide(ANCHOR)) or holds(slots, wide(FIXED)))
    if holds(slots, wide(RAW)) or (if_plain and not plain):
        return refused, wide(UNDESCRIBED), wide(0), 0.0, False
    cases = np.empty(1, CASE)
    case = cases[0]
    case.node_start, case.arg_start, case.ground_start, case.members = 0, 0, 0, members
    counts, forms, made = objects.item(job, 2), objects.item(job, 3), objects.item(job, 5)
    nodes, args, ground = lay_out(case, outlined, counts, forms, known, made)
    if len(nodes) > MAX_NODES:
        return refused, len(nodes), wide(0), 0.0, plain

    block = _new_block(len(nodes), len(args), len(ground), len(slots), len(links))
    own = unpacked(block)
    arrays = own.arrays
    # Not `case` itself: numba frees an array after its last use by name, even if a row of it is held.
    copy_rows(cases, arrays.cases)
    copy_rows(nodes, arrays.nodes)
    copy_rows(args, arrays.args)
    copy_rows(ground, arrays.ground)
    copy_rows(slots, own.slots)
    copy_rows(links, own.links)
    _renumber(own, canonicalize(arrays), ground, np.empty(len(nodes), np.int32))
    for term in terms:
        objects.append(objects.item(job, 6), term)
    pairs = arrays.cases[0].hypotheses
    return (
        block if pairs <= MAX_HYPOTHESES else refused,
        len(nodes),
        pairs,
        self_score(arrays, wide(0)),
        plain,
    )


@step
def _renumber(own: Unpacked, before: Any, old_ground: Any, after: Any) -> None:
    for n in range(len(before)):
        after[before[n]] = n
    for s in range(len(own.slots)):
        slot = own.slots[s]
        if slot.kind == FREE or slot.kind == STATEMENT:
            slot.number = after[slot.number]
            own.slot_of[slot.number] = s
        elif slot.kind == GROUND_STATEMENT:
            slot.number = _find(own.arrays.ground, old_ground[slot.number].key)
            own.slot_of[len(before) + slot.number] = s


@step
def _find(ground: Any, key: int) -> int:
    """The place of the ground statement with a key, or -1."""
    low, high = 0, len(ground)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ground[middle].key < key else (low, middle)
    return low if low < len(ground) and ground[low].key == key else -1


@kernel
def align(base: Any, target: Any, effort: int) -> tuple[float, NDArray[np.int32]]:
    """The best mapping's score, and each base node's partner in the target or -1."""
    only = np.zeros(1, np.int64)
    aligned: Any = np.bool_(True)  # A literal would be compiled for separately.
    scores, partners = align_batch(
        unpacked(base).arrays, only, unpacked(target).arrays, only, effort, aligned
    )
    return scores[0], partners


@kernel
def explore_all(base: Any, target: Any, rules: Any, evidence: Any, scores: Any, partners: Any) -> int:
    """`explore`, with an effort of len(scores). The rules of the base's nodes are places in `evidence`."""
    a, b = unpacked(base).arrays, unpacked(target).arrays
    only = np.zeros(1, np.int64)
    room = room_for(a.cases, only, b.cases, only)
    work = allocate(room, len(evidence))
    copy_rows(evidence, work.table[room.hypotheses :])
    for n in range(len(a.nodes) if len(rules) else 0):
        rules[n, 0] += room.hypotheses
    found = np.empty(len(scores) * 2 * (room.nodes + 1) + 1, np.int32)
    return explore(a, wide(0), b, wide(0), work, len(scores), rules, found, scores, partners)


@kernel
def paired_slots(base: Any, target: Any, partners: Any) -> NDArray[np.int32]:
    """For each slot of the base, that of its partner or -1, given the partners of the nodes."""
    ours, theirs = unpacked(base), unpacked(target)
    pairs = np.empty(len(ours.slots), np.int32)
    for s in range(len(pairs)):
        slot, pairs[s] = ours.slots[s], -1
        if slot.kind == FREE or slot.kind == STATEMENT:
            if partners[slot.number] >= 0 and not ours.arrays.nodes[slot.number].flags & IDLE:
                pairs[s] = theirs.slot_of[partners[slot.number]]
        elif slot.kind == GROUND_STATEMENT:
            at = _find(theirs.arrays.ground, ours.arrays.ground[slot.number].key)
            if at >= 0:
                pairs[s] = theirs.slot_of[len(theirs.arrays.nodes) + at]
        elif slot.kind == ANCHOR and len(theirs.slots) and theirs.slots[0].kind == ANCHOR:
            pairs[s] = 0
    return pairs
