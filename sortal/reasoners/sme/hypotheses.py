"""The match hypotheses of two cases, and the votes that say which of them the whole match agrees on."""

from typing import Any

import numpy as np

from sortal.reasoners.compiled.layout import (
    COMMUTATIVE,
    CONTEXT_SHIFT,
    FUNCTION,
    IDLE,
    LOCAL,
    LOCAL_FUNCTIONS,
    UBIQUITOUS,
)
from sortal.reasoners.jit import inlined, step, wide
from sortal.reasoners.sme.workspace import SEED

TIE_BREAK = 1e-3  # Small enough that a statement's context decides only between equals.
TINY = 1e-30


@inlined
def evidence(base: Any, target: Any, table: Any) -> float:
    """A pair's local score as a share of LOCAL; 0 if a filter bars it."""
    if base.rule >= 0:
        return np.float64(table[base.rule + target.rule])
    return 1.0 if base.functor == target.functor else LOCAL_FUNCTIONS / LOCAL


@inlined
def worth(base: Any, target: Any, table: Any) -> float:
    """What a pair of statements adds to the score."""
    return base.mass * base.weight * target.weight * evidence(base, target, table)


@inlined
def is_seed(base: Any, target: Any) -> bool:
    """Whether a pair may be mapped with nothing above it to justify it."""
    return base.flags & target.flags & SEED and (base.functor == target.functor or not base.flags & FUNCTION)


@inlined
def rivals(target: Any, position: int) -> tuple[int, int]:
    """The links of a target statement that can go with the base's link at a position."""
    if target.flags & COMMUTATIVE:
        return wide(target.first), wide(target.last)
    return target.first + position, target.first + position + 1


@inlined
def is_open(part: Any, y: int, items: Any) -> bool:
    """Whether a base item goes with target item y already, or still can."""
    return part.partner == y or (part.partner < 0 and items[y].partner < 0 and part.low <= y < part.high)


@inlined
def support(base: Any, target: Any, items: Any, links: Any, table: Any) -> float:
    """The votes under a pair of statements; negative if one of its arguments is mapped elsewhere."""
    total = 0.0
    if not base.flags & COMMUTATIVE:
        for k in range(base.last - base.first):
            part, y = items[links[base.first + k].item], links[target.first + k].item
            if part.partner != y and max(part.partner, items[y].partner) >= 0:
                return -1.0
            total += abs(table[part.row + y])
        return total
    for link in range(base.first, base.last):
        part, most = items[links[link].item], -1.0
        for other in range(target.first, target.last):
            y = links[other].item
            if is_open(part, y, items):
                most = max(most, abs(table[part.row + y]))
        if most < 0:
            return most
        total += most
    return total


@inlined
def _item(item: Any, node: int, links: int) -> None:
    item.node, item.first, item.last = node, links, links
    item.functor, item.flags, item.stake, item.rank, item.reach, item.tally = 0, 0, 0, -1, 0, 0
    item.use, item.partner, item.best, item.rule = -1, -1, -1, -1


@step
def _keep(nodes: Any, args: Any, places: Any) -> None:
    """Mark with 0 the nodes that can be mapped, and the pruned or idle ones with -1."""
    for n in range(len(nodes)):
        places[n] = 0 if nodes[n].skeleton == 0 or (nodes[n].weight > 0 and not nodes[n].flags & IDLE) else -1
    for n in range(len(nodes) - 1, -1, -1):
        if places[n] == 0:
            for at in range(nodes[n].first, nodes[n].first + nodes[n].arity):
                places[args[at]] = 0


@inlined
def _add(
    nodes: Any,
    args: Any,
    places: Any,
    start: int,
    stop: int,
    functors: int,
    items: Any,
    links: Any,
    count: int,
) -> int:
    """Make items of one side of a block. `functors` is the item of the case's first flexible predicate."""
    used = items[count - 1].last if count else 0
    for n in range(start, stop):
        if places[n] < 0:
            continue
        node, item = nodes[n], items[count]
        _item(item, n, used)
        item.functor, item.mass, item.weight = node.functor, node.mass, node.weight
        item.flags = node.flags | (
            SEED if node.skeleton and node.weight > 0 and not node.flags & UBIQUITOUS else 0
        )
        for k in range(node.arity + (node.symbol >= 0)):
            link = links[used]
            link.item = places[args[node.first + k]] if k < node.arity else functors + node.symbol
            link.owner, link.share = count, 1
            part = items[link.item]
            link.next, part.use = part.use, used
            used += 1
        item.last, places[n] = used, count
        count += 1
    return count


@inlined
def _close(items: Any, start: int, middle: int, stop: int, slots: int) -> int:
    for n in range(start, stop):
        items[n].low, items[n].high = middle, stop
        items[n].row = slots + (n - start) * (stop - middle) - middle
    return slots + (middle - start) * (stop - middle)


@inlined
def _block(nodes: Any, places: Any, start: int) -> tuple[int, bool]:
    """Where the run of one skeleton ends, and whether any of it can be mapped."""
    stop, kept = start, False
    while stop < len(nodes) and nodes[stop].skeleton == nodes[start].skeleton:
        kept |= places[stop] == 0
        stop += 1
    return stop, kept


@step
def hypothesize(
    base: Any,
    base_args: Any,
    base_functors: int,
    target: Any,
    target_args: Any,
    target_functors: int,
    items: Any,
    links: Any,
    table: Any,
    places: Any,
) -> int:
    """Lay out the items, block by block. Gives their count."""
    base_places, target_places = places[: len(base)], places[len(base) :]
    _keep(base, base_args, base_places)
    _keep(target, target_args, target_places)
    count = base_functors + target_functors
    for n in range(count):
        _item(items[n], -1, 0)
    slots = _close(items, 0, base_functors, count, 0)
    b = t = wide(0)
    while b < len(base) and t < len(target):
        if base[b].skeleton < target[t].skeleton:
            b += 1
        elif base[b].skeleton > target[t].skeleton:
            t += 1
        else:
            base_stop, base_kept = _block(base, base_places, b)
            target_stop, target_kept = _block(target, target_places, t)
            if base_kept and target_kept:
                zero = wide(0)
                middle = _add(base, base_args, base_places, b, base_stop, zero, items, links, count)
                stop = _add(
                    target, target_args, target_places, t, target_stop, base_functors, items, links, middle
                )
                slots, count = _close(items, count, middle, stop, slots), stop
            b, t = base_stop, target_stop
    for slot in range(slots):
        table[slot] = 0
    return count


@inlined
def _share(items: Any, links: Any, start: int, stop: int) -> None:
    """Set the shares of the links of one side of a block."""
    first, last = items[start].first, items[stop - 1].last
    arity = items[start].last - first
    stride = 1 if items[start].flags & COMMUTATIVE else arity
    for position in range(stride if arity else 0):
        for link in range(first + position, last, stride):
            items[links[link].item].tally += 1
        for link in range(first + position, last, stride):
            links[link].share = 1 / items[links[link].item].tally
        for link in range(first + position, last, stride):
            items[links[link].item].tally = 0


@inlined
def _is_simple(base: Any) -> bool:
    """Most statements have one or two links, in order, and no rule. Their pairs have shorter loops."""
    return 1 <= base.last - base.first <= 2 and base.rule < 0 and not base.flags & (COMMUTATIVE | FUNCTION)


@inlined
def _hand_down_simply(base: Any, items: Any, links: Any, table: Any) -> None:
    """`_hand_down` for all the pairs of a simple statement."""
    one, two, row, scale = links[base.first], links[base.last - 1], wide(base.row), base.mass * base.weight
    row_one, row_two, share_one, share_two = items[one.item].row, items[two.item].row, one.share, two.share
    has_two, seed = base.last - base.first == 2, base.flags & SEED
    for t in range(np.uint64(base.low), np.uint64(base.high)):
        target, flow = items[t], table[np.uint64(row + wide(t))]
        if flow > 0 or seed & target.flags:
            total, link = flow + scale * target.weight, links[np.uint64(target.first)]
            table[np.uint64(row_one + link.item)] += total * min(share_one, link.share)
            if has_two:
                link = links[np.uint64(target.first + 1)]
                table[np.uint64(row_two + link.item)] += total * min(share_two, link.share)


@inlined
def _rank_simply(base: Any, items: Any, links: Any, table: Any) -> None:
    """The same for `_rank_pairs`."""
    row_one, row_two = items[links[base.first].item].row, items[links[base.last - 1].item].row
    row, reach = wide(base.row), base.reach
    rank: Any = np.float64(base.rank)
    has_two, seed = base.last - base.first == 2, base.flags & SEED
    for t in range(np.uint64(base.low), np.uint64(base.high)):
        target, slot = items[t], np.uint64(row + wide(t))
        if seed & target.flags or table[slot] > 0:
            votes = np.float64(table[np.uint64(row_one + links[np.uint64(target.first)].item)])
            if has_two:
                votes += table[np.uint64(row_two + links[np.uint64(target.first + 1)].item)]
            table[slot] = votes
            rank = max(rank, votes * reach * target.reach if seed & target.flags else -1.0)
    base.rank = rank


@inlined
def _hand_down(flow: float, base: Any, target: Any, items: Any, links: Any, table: Any) -> None:
    """Add to the votes of a pair's arguments. Statements that compete for an argument share one vote."""
    if not base.flags & COMMUTATIVE:
        for k in range(base.last - base.first):
            ours, theirs = links[base.first + k], links[target.first + k]
            table[items[ours.item].row + theirs.item] += flow * min(ours.share, theirs.share)
        return
    for link in range(base.first, base.last):
        ours, part, choices = links[link], items[links[link].item], 0
        for other in range(target.first, target.last):
            choices += part.low <= links[other].item < part.high
        # A statement that could go with any of several splits its vote, or it would drown their own.
        each = flow / choices if part.functor else flow
        for other in range(target.first, target.last):
            if part.low <= links[other].item < part.high:
                table[part.row + links[other].item] += each * min(ours.share, links[other].share)


@step
def vote(items: Any, links: Any, table: Any) -> float:
    """Rank the hypotheses. Gives the scale of the masses.

    Each pair of statements hands its worth down to the pairs of entities below it. A pair's support
    is then the sum of what those received, so the pairs that the whole match agrees on come first.
    """
    scale = 1.0
    for item in items:
        scale = max(scale, item.mass if item.flags & SEED else 1.0)
    _collect_votes(items, links, table, scale)
    _weigh_items(items, links, table)
    _rank_pairs(items, links, table)
    return scale


@inlined
def _collect_votes(items: Any, links: Any, table: Any, scale: float) -> None:
    start = wide(0)
    while start < len(items):
        middle, stop = wide(items[start].low), wide(items[start].high)
        if middle - start > 1:
            _share(items, links, start, middle)
        if stop - middle > 1:
            _share(items, links, middle, stop)
        start = stop

    for b in range(len(items) - 1, -1, -1):
        base = items[b]
        if not base.functor:  # the rest are entities and predicates
            break
        base.mass /= scale
        base.stake += base.mass * base.weight * base.weight
        for link in range(base.first, base.last):
            items[links[link].item].stake += base.stake
        if b < base.low and _is_simple(base):
            _hand_down_simply(base, items, links, table)
            continue
        for t in range(base.low, base.high if b < base.low else 0):
            target, flow = items[t], table[base.row + t]
            if flow > 0 or is_seed(base, target):
                flow += worth(base, target, table)
                _hand_down(flow, base, target, items, links, table)


@inlined
def _weigh_items(items: Any, links: Any, table: Any) -> None:
    """Discount the votes of entities that fit badly, and give each statement its reach."""
    for b in range(len(items)):
        base = items[b]
        if not base.functor:
            # Votes count in full only where they are all that both could get, or hubs would draw everything.
            for t in range(base.low, base.high if b < base.low else 0):
                votes = table[base.row + t]
                fit = min(1.0, 2 * votes / (base.stake + items[t].stake + TINY))
                table[base.row + t] = votes * fit * fit
            continue
        base.stake = base.mass * base.weight * base.weight
        for link in range(base.first, base.last):
            part = items[links[link].item]
            base.stake += part.stake if part.functor else 0
        # Of statements that tie, the one in the larger system goes first.
        context = (base.flags & (SEED - 1)) >> CONTEXT_SHIFT
        base.reach = np.sqrt(np.sqrt(base.stake)) * (1 + TIE_BREAK * context)


@inlined
def _rank_pairs(items: Any, links: Any, table: Any) -> None:
    for b in range(len(items)):
        base = items[b]
        if b < base.low and _is_simple(base):
            _rank_simply(base, items, links, table)
            continue
        for t in range(base.low, base.high if base.functor and b < base.low else 0):
            seed = is_seed(base, items[t])
            if seed or table[base.row + t] > 0:
                votes = table[base.row + t] = max(0.0, support(base, items[t], items, links, table))
                base.rank = max(base.rank, votes * base.reach * items[t].reach if seed else -1.0)
