"""The kernel of SAGE's merge: add up cases that are aligned with one frame, and prune what is rare."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.reasoners.compiled import CaseArrays, canonicalize
from sortal.reasoners.compiled.hashing import HASH_MASK, mix
from sortal.reasoners.compiled.layout import ANALOGOUS, COMMUTATIVE, ENTITY, allocated, taken
from sortal.reasoners.jit import kernel, step, wide

# How many pruned statements keep their counts, beyond as many as are not pruned. Nodes slow a match.
TAIL_NODES = 32
TAIL_GROUND = 1024

# For each statement of a sum: its hash, the last member that held it, its number once the sum is
# pruned, and the weight and count of the members in which it was not pruned.
_TALLY = np.dtype([("code", "i8"), ("holder", "i8"), ("number", "i8"), ("weight", "f8"), ("weighed", "f8")])
# For each node of one member: its place in the sum, and for an unaligned entity its commonest role.
_PLACE = np.dtype([("place", "i8"), ("role", "i8"), ("count", "i8")])


@kernel
def count_aligned(
    frames: CaseArrays,
    cases: CaseArrays,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    partners: NDArray[np.int32],
    cutoff: float,
) -> CaseArrays:
    """For each frame g, the sum of the cases `members[bounds[g] : bounds[g + 1]]`.

    `partners` gives, member after member, the frame's node for each of the member's nodes, or -1.
    """
    # Room for members that share nothing. Pages that are never written cost no memory.
    nodes = args = ground = longest = largest = 0
    slots = np.empty(len(frames.cases), np.int64)
    for g in range(len(slots)):
        frame = frames.cases[g]
        own_nodes, own_ground, args = wide(frame.node_count), wide(frame.ground_count), args + frame.arg_count
        for member in members[bounds[g] : bounds[g + 1]]:
            case = cases.cases[member]
            own_nodes, own_ground = own_nodes + case.node_count, own_ground + case.ground_count
            args, largest = args + case.arg_count, max(largest, case.node_count)
        nodes, ground, slots[g] = nodes + own_nodes, ground + own_ground, 2
        while slots[g] < 2 * max(own_nodes, own_ground):
            slots[g] *= 2
        longest = max(longest, slots[g])
    sums = allocated(len(slots), nodes, args, ground)
    scratch = np.empty(longest // 2, _TALLY), np.empty(longest, np.int32), np.empty(largest, _PLACE)
    _count(frames, cases, members, bounds, partners, cutoff, sums, slots, *scratch)
    sums = taken(sums, np.arange(len(slots)))
    canonicalize(sums)
    return sums


@step
def _count(
    frames: Any,
    cases: Any,
    members: Any,
    bounds: Any,
    partners: Any,
    cutoff: float,
    sums: Any,
    slots: Any,
    tallies: Any,
    all_slots: Any,
    places: Any,
) -> None:
    node_start = arg_start = ground_start = aligned = 0
    for g in range(len(sums.cases)):
        total, frame, table = sums.cases[g], frames.cases[g], all_slots[: slots[g]]
        total.node_start, total.arg_start, total.ground_start = node_start, arg_start, ground_start
        total.members = total.ground_count = 0
        nodes, args, ground = sums.nodes[node_start:], sums.args[arg_start:], sums.ground[ground_start:]
        _clear(table)
        _lay_out(frame, frames.nodes, frames.args, total, nodes, args, tallies, table)
        for m in range(bounds[g], bounds[g + 1]):
            case = cases.cases[members[m]]
            own = cases.nodes[case.node_start : case.node_start + case.node_count]
            own_args = cases.args[case.arg_start :]
            for n in range(len(own)):
                places[n].place, places[n].count = partners[aligned + n], 0
            aligned += len(own)
            total.members += case.members
            _find_roles(own, own_args, places)
            _add_nodes(m, case, own, own_args, places, total, nodes, args, tallies, table)
        _prune(nodes[: total.node_count], tallies, total.members, cutoff, TAIL_NODES)
        _pack_nodes(total, nodes, args, tallies)

        _clear(table)
        for m in range(bounds[g], bounds[g + 1]):
            _add_ground(cases.cases[members[m]], cases.ground, total, ground, tallies, table)
        _prune(ground[: total.ground_count], tallies, total.members, cutoff, TAIL_GROUND)
        found, total.ground_count = total.ground_count, 0
        for n in range(found):
            if tallies[n].number >= 0:
                ground[total.ground_count] = ground[n]
                total.ground_count += 1
        node_start += total.node_count
        arg_start += total.arg_count
        ground_start += total.ground_count


@step
def _clear(table: Any) -> None:
    for slot in range(len(table)):
        table[slot] = -1


@step
def _enter(code: Any, new: Any, tallies: Any, table: Any) -> Any:
    """The number of the statement with this hash. One that is not there yet becomes number `new`."""
    slot = (code >> 1) & (len(table) - 1)
    while table[slot] >= 0:
        if tallies[table[slot]].code == code:
            return np.int64(table[slot])
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = new
    tally = tallies[new]
    tally.code, tally.holder, tally.weight, tally.weighed = code, -1, 0.0, 0.0
    return np.int64(new)


@step
def _term(node: Any, k: Any, argument: Any) -> Any:
    """An argument's share of a statement's hash. Shares are added, so commutative ones have no order."""
    return mix(mix(node.key, -1 if node.flags & COMMUTATIVE else k), np.int64(argument))


@step
def _lay_out(
    frame: Any, own: Any, own_args: Any, total: Any, nodes: Any, args: Any, tallies: Any, table: Any
) -> None:
    """Begin a sum with the frame's nodes, which no member holds yet."""
    total.node_count, total.arg_count = frame.node_count, frame.arg_count
    for at in range(frame.arg_count):
        args[at] = own_args[frame.arg_start + at]
    for n in range(frame.node_count):
        nodes[n] = own[frame.node_start + n]
        node = nodes[n]
        node.count, node.asserted, node.flags = 0, 0, node.flags & ~ANALOGOUS
        code = mix(np.int64(-1), n) if node.flags & ENTITY else node.key & HASH_MASK
        for k in range(node.arity):
            code = (code + _term(node, k, np.int64(args[node.first + k]))) & HASH_MASK
        _enter(code, n, tallies, table)


@step
def _find_roles(own: Any, own_args: Any, places: Any) -> None:
    """Describe each unaligned entity by the commonest statement about it.

    The matcher never sees an entity of which only pruned things are said. Pooling those that have one
    role lets such an entity gather counts and return.
    """
    for n in range(len(own)):
        node = own[n]
        if places[n].place >= 0:
            continue
        code = node.key & HASH_MASK
        for k in range(node.arity):
            code = (code + _term(node, k, places[own_args[node.first + k]].place)) & HASH_MASK
        for k in range(node.arity):
            filler, role = places[own_args[node.first + k]], _term(node, k, code)
            if node.count > filler.count or (node.count == filler.count and role < filler.role):
                filler.count, filler.role = node.count, role


@step
def _add_nodes(
    holder: Any,
    case: Any,
    own: Any,
    own_args: Any,
    places: Any,
    total: Any,
    nodes: Any,
    args: Any,
    tallies: Any,
    table: Any,
) -> None:
    for n in range(len(own)):
        node, place = own[n], places[n].place
        if place < 0:
            new = np.int64(total.node_count)
            code = places[n].role if node.flags & ENTITY else node.key & HASH_MASK
            for k in range(node.arity):
                argument = places[own_args[node.first + k]].place
                args[total.arg_count + k] = argument
                code = (code + _term(node, k, argument)) & HASH_MASK
            place = _enter(code, new, tallies, table)
            while node.flags & ENTITY and tallies[place].holder == holder:
                code = mix(code, place)
                place = _enter(code, new, tallies, table)
            if place == new:
                nodes[new] = node
                nodes[new].first, nodes[new].count, nodes[new].asserted = total.arg_count, 0, 0
                total.node_count += 1
                total.arg_count += node.arity
            places[n].place = place
        # Two statements of a member can meet where one of them goes by another function's name.
        if tallies[place].holder != holder:
            tallies[place].holder = holder
            nodes[place].flags |= ANALOGOUS if node.key != nodes[place].key else node.flags & ANALOGOUS
            _add(node, case.members, nodes[place], tallies[place])


@step
def _add_ground(case: Any, own: Any, total: Any, ground: Any, tallies: Any, table: Any) -> None:
    for n in range(case.ground_start, case.ground_start + case.ground_count):
        place = _enter(own[n].key, np.int64(total.ground_count), tallies, table)
        if place == total.ground_count:
            ground[place] = own[n]
            ground[place].count, ground[place].asserted = 0, 0
            total.ground_count += 1
        _add(own[n], case.members, ground[place], tallies[place])


@step
def _add(statement: Any, members: Any, into: Any, tally: Any) -> None:
    into.count += statement.count
    into.asserted += statement.asserted
    if statement.weight > 0:
        tally.weight += np.float64(statement.weight) * members
        tally.weighed += statement.count


@step
def _prune(rows: Any, tallies: Any, members: Any, cutoff: float, tail: int) -> None:
    """Set the weights, and give the number -1 to what is too rare even for the tail."""
    rarest: Any = np.int64(members)
    for n in range(len(rows)):
        row, tally = rows[n], tallies[n]
        probability = row.count / members
        row.weight = 0.0
        if probability >= cutoff and row.count:
            tail += 2
            rarest = min(rarest, row.count)
            # A member in which it was pruned still counts, on the scale that the others give it.
            row.weight = probability * tally.weight / tally.weighed if tally.weighed else 0.0
    # Find the least count above which everything fits.
    low, high, room = 0, rarest, tail
    while low < high:
        middle, left = (low + high) // 2, tail
        for n in range(len(rows)):
            left -= rows[n].count > middle
        if left >= 0:
            high, room = middle, left
        else:
            low = middle + 1
    # Among equals the newest stay, or nothing new could ever gather a count.
    for n in range(len(rows) - 1, -1, -1):
        at_edge = rows[n].count == low and low > 0 and room > 0
        room -= at_edge
        tallies[n].number = 0 if rows[n].count > low or at_edge else -1


@step
def _pack_nodes(total: Any, nodes: Any, args: Any, tallies: Any) -> None:
    """Close the gaps that pruning left. Only facts and what is inside them stay."""
    found = total.node_count
    for n in range(found):
        if not nodes[n].asserted:
            tallies[n].number = -1
    for n in range(found - 1, -1, -1):
        if tallies[n].number >= 0:
            for k in range(nodes[n].arity):
                tallies[args[nodes[n].first + k]].number = 0
    total.node_count, total.arg_count = 0, 0
    for n in range(found):
        if tallies[n].number >= 0:
            tallies[n].number = total.node_count
            nodes[total.node_count] = nodes[n]
            node = nodes[total.node_count]
            for k in range(node.arity):
                args[total.arg_count + k] = tallies[args[node.first + k]].number
            node.first = total.arg_count
            total.node_count += 1
            total.arg_count += node.arity
