"""The search for a mapping: greedy by rank, growing outwards from what is mapped, with restarts."""

from typing import Any

import numpy as np

from sortal.reasoners.compiled.layout import COMMUTATIVE
from sortal.reasoners.jit import inlined, step, wide
from sortal.reasoners.sme.hypotheses import evidence, is_open, is_seed, rivals, support, worth
from sortal.reasoners.sme.workspace import GIVEN_UP, RAISES, Workspace

# How often one statement may undo a pairing of commutative arguments before it is given up.
BACKTRACKS = 2_000
# What a mapped pair adds to the votes of its neighbours, for each unit of worth that joins them.
GROWTH = 3.0
# It adds nothing through a statement that is worth less than this share of its own votes.
NEGLIGIBLE = 0.05
# A statement whose rank has fallen below this share of the next one's waits its turn again.
PATIENCE = 0.9
WAITS = 3  # At most this often, or two statements could take turns for long.
# Effort grows with the best pair outside the first mapping, as a share of the top rank: from none to all.
WEAK_CHALLENGE = 0.03
STRONG_CHALLENGE = 0.75
# Past this many hypotheses, effort shrinks in proportion.
ORDINARY_SIZE = 3_000
FEWEST_ATTEMPTS = 4
# A statement is heavy from this share of the challenger's reach.
HEAVY = 0.8
ROUNDING = 1e-12  # A smaller relative gain is rounding error.


@inlined
def _undo(items: Any, trail: Any, mark: int) -> None:
    for at in range(mark + 1, trail[0] + 1):
        item = items[trail[at]]
        items[item.partner].partner = -1
        item.partner = -1
    trail[0] = mark


@inlined
def _repeats(items: Any, links: Any, link: int) -> int:
    owner, count = items[links[link].owner], 0
    for other in range(owner.first, owner.last):
        count += links[other].item == links[link].item
    return count


@step
def _choose(goal: Any, items: Any, links: Any, table: Any) -> int:
    """The best target item for a commutative argument, of those that rank below the one last tried."""
    part = items[links[goal.link].item]
    ceiling = abs(table[part.row + goal.tried]) if goal.tried >= 0 else np.inf
    chosen, most = -1, -1.0
    for other in range(goal.low, goal.high):
        y = links[other].item
        if is_open(part, y, items):
            votes = abs(table[part.row + y])
            untried = votes < ceiling or (votes == ceiling and y > goal.tried)
            if (
                untried
                and votes > most
                and _repeats(items, links, other) == _repeats(items, links, goal.link)
            ):
                chosen, most = y, votes
    return chosen


@step
def place(b: int, t: int, items: Any, links: Any, table: Any, trail: Any, goals: Any) -> bool:
    """Add a pair to the mapping with everything below it, or change nothing."""
    start, top, waiting, choice, backtracks = wide(trail[0]), 0, -1, -1, 0
    whole = items[b]
    while True:
        base = items[b]
        fits = t >= 0 and base.partner == t
        if t >= 0 and base.partner < 0 and items[t].partner < 0 and evidence(base, items[t], table) > 0:
            fits, base.partner, items[t].partner = True, t, b
            trail[0] += 1
            trail[trail[0]] = b
            for link in range(base.first, base.last):
                goal = goals[top]
                goal.link, goal.next, goal.tried = link, waiting, -1
                goal.low, goal.high = rivals(items[t], link - base.first)
                waiting, top = top, top + 1
        if fits:
            if waiting < 0:
                return True
            at = waiting
            goal = goals[at]
            goal.tried, goal.mark, goal.top, goal.choice = -1, trail[0], top, choice
        else:
            backtracks += 1
            if choice < 0 or backtracks > BACKTRACKS:
                whole.flags |= GIVEN_UP if choice >= 0 else 0
                _undo(items, trail, start)
                return False
            at = choice
            goal = goals[at]
            top, choice = goal.top, goal.choice
            _undo(items, trail, wide(goal.mark))
        b, t, waiting = links[goal.link].item, links[goal.low].item, goal.next
        if goal.high - goal.low > 1:
            t = goal.tried = _choose(goal, items, links, table)
            choice = at if t >= 0 else choice


@inlined
def _push(heap: Any, value: float, index: int) -> None:
    heap[0].index += 1
    at = heap[0].index
    while at > 1 and heap[at >> 1].value < value:
        heap[at] = heap[at >> 1]
        at >>= 1
    heap[at].value, heap[at].index = value, index


@inlined
def _pop(heap: Any) -> int:
    top, size, at = heap[1].index, heap[0].index - 1, 1
    heap[0].index = size
    while 2 * at <= size:
        child = 2 * at + (2 * at < size and heap[2 * at + 1].value > heap[2 * at].value)
        if heap[child].value <= heap[size + 1].value:
            break
        heap[at] = heap[child]
        at = child
    heap[at] = heap[size + 1]
    return top


@step
def _spread(x: int, y: int, items: Any, links: Any, table: Any, heap: Any, raised: Any) -> None:
    """Raise the votes of the pairs that would map a statement about x to one about y."""
    link, rest = items[x].use, items[y].use
    negligible = NEGLIGIBLE * table[items[x].row + y]
    while link >= 0:
        use, link = links[link], links[link].next
        base = items[use.owner]
        # A hub, or a long list of arguments, says little about any one neighbour.
        telling = 2 <= base.last - base.first <= RAISES and use.share * RAISES >= 1
        if base.partner >= 0 or base.rank < 0 or not telling:
            continue
        if GROWTH * base.mass * base.weight * base.weight < negligible:
            continue
        while rest >= 0 and links[rest].owner >= base.high:
            rest = links[rest].next
        other, best = rest, -1.0
        while other >= 0 and links[other].owner >= base.low:
            target, at, other = items[links[other].owner], other, links[other].next
            aligned = base.flags & COMMUTATIVE or links[base.first + at - target.first].item == x
            if not aligned or target.partner >= 0 or not is_seed(base, target):
                continue
            votes = support(base, target, items, links, table)
            if votes < 0:
                continue
            gain = GROWTH * worth(base, target, table) * min(use.share, links[at].share)
            for own in range(base.first, base.last):
                part = items[links[own].item]
                if part.functor or part.partner >= 0 or links[own].item == x:
                    continue
                low, high = rivals(target, own - base.first)
                for theirs in range(low, high):
                    f = links[theirs].item
                    if f != y and part.low <= f < part.high and raised[0].index + 1 < len(raised):
                        raised[0].index += 1
                        entry = raised[raised[0].index]
                        entry.index, entry.value = part.row + f, table[part.row + f]
                        table[entry.index] += gain
                        best = max(best, (votes + gain) * base.reach * target.reach)
        if best >= 0:
            _push(heap, best, wide(use.owner))


@inlined
def _favourite(
    b: int, try_out: bool, items: Any, links: Any, table: Any, trail: Any, goals: Any
) -> tuple[int, float]:
    """A base statement's best free partner, and its rank. Only trying a pair out shows a deep clash."""
    base, chosen, best, mark = items[b], -1, -1.0, wide(trail[0])
    for t in range(wide(base.low), base.high):
        target = items[t]
        if target.partner < 0 and is_seed(base, target):
            votes = support(base, target, items, links, table)
            rank = votes * base.reach * target.reach
            if votes >= 0 and rank > best and (not try_out or place(b, t, items, links, table, trail, goals)):
                chosen, best = t, rank
                _undo(items, trail, mark)
    return chosen, best


@step
def _fill(items: Any, links: Any, table: Any, trail: Any, goals: Any, heap: Any, raised: Any) -> None:
    """Extend the mapping, best first, until no statement can join it."""
    for b in range(len(items) - 1, -1, -1):
        items[b].tally = 0  # how often it has waited, or -1 once nothing fits it
        if items[b].rank >= 0 and items[b].partner < 0:
            _push(heap, np.float64(items[b].rank), b)
    grown = 0
    while heap[0].index:
        for at in range(grown + 1, trail[0] + 1):
            x = wide(trail[at])
            if not items[x].functor:
                _spread(x, wide(items[x].partner), items, links, table, heap, raised)
        grown = trail[0]
        b = wide(_pop(heap))
        base = items[b]
        try_out: Any = np.bool_(False)  # A literal would be compiled for separately.
        while base.partner < 0 and base.tally >= 0:
            t, rank = _favourite(b, try_out, items, links, table, trail, goals)
            if t < 0 and base.flags & GIVEN_UP and base.tally <= WAITS:
                # It is easy once its arguments have found their partners by themselves.
                base.tally = WAITS + 1
                _push(heap, -1.0, b)
                break
            if t < 0:
                base.tally = -1
            elif heap[0].index and rank < PATIENCE * heap[1].value and base.tally < WAITS:
                base.tally += 1
                _push(heap, rank, b)
                break
            else:
                try_out = not place(b, t, items, links, table, trail, goals)


@step
def _challenger(items: Any, table: Any) -> tuple[int, int, float]:
    """The best hypothesis that no mapping has held, and its rank. The others are marked by their sign."""
    chosen = -1, -1, 0.0
    for b in range(len(items)):
        base = items[b]
        for t in range(base.low, base.high if base.rank > chosen[2] else 0):
            rank = np.float64(table[base.row + t] * base.reach * items[t].reach)
            if rank > chosen[2] and is_seed(base, items[t]):
                chosen = b, t, rank
    return chosen


@inlined
def _settle(items: Any, table: Any, raised: Any) -> float:
    """Take back the raised votes and mark the mapping's pairs as held. Gives its worth."""
    for at in range(raised[0].index, 0, -1):
        table[raised[at].index] = raised[at].value
    raised[0].index, total = 0, 0.0
    for b in range(len(items)):
        base = items[b]
        if base.functor and base.partner > b:
            total += worth(base, items[base.partner], table)
            table[base.row + base.partner] = -abs(table[base.row + base.partner])
    return total


@inlined
def _attempts(effort: int, items: Any, challenge: float) -> int:
    """Few where the first mapping has no strong challenger, and where each takes long."""
    top, slots = 0.0, 1
    for item in items:
        top = max(top, item.rank)
        slots += item.high - item.low if item.rank >= 0 else 0
    affordable = max(FEWEST_ATTEMPTS, effort * ORDINARY_SIZE // slots)
    need = max(0.0, challenge / top - WEAK_CHALLENGE) / (STRONG_CHALLENGE - WEAK_CHALLENGE)
    return min(effort, affordable, 1 + int(effort * need))


@step
def search(effort: int, items: Any, work: Workspace, found: Any) -> tuple[float, int]:
    """The worth of the best mapping tried, which is left in the items' `best`, and how many were tried.

    Each mapping builds on what the trail holds. Unless it is empty, `found` gets the items' partners in each.
    """
    _, links, table, trail, goals, heap, raised = work
    raised = raised[: 1 + (RAISES * items[len(items) - 1].last if len(items) else 0)]
    heap[0].index = raised[0].index = 0
    required, best, tried = wide(trail[0]), -1.0, 0
    while True:
        _fill(items, links, table, trail, goals, heap, raised)
        total = _settle(items, table, raised)
        improved = total > best * (1 + ROUNDING)
        best = total if improved else best
        for n in range(len(items)):
            if len(found):
                found[tried * len(items) + n] = items[n].partner
            if improved:
                items[n].best = items[n].partner
        tried += 1
        if tried >= effort:
            return best, tried
        b, t, challenge = _challenger(items, table)
        if tried == 1 and b >= 0:
            effort = _attempts(effort, items, challenge)
        if b < 0 or tried >= effort:
            return best, tried

        _undo(items, trail, required)
        if improved:
            # Start afresh, with votes from the best mapping: its sound parts put right the rest.
            for x in range(len(items)):
                if x < items[x].best and not items[x].functor:
                    _spread(x, wide(items[x].best), items, links, table, heap, raised)
            continue
        table[items[b].row + t] *= -1
        if place(b, t, items, links, table, trail, goals) and tried % 2:
            # Every other time, keep what the challenger leaves of the best mapping's heavy statements.
            for x in range(len(items) - 1, -1, -1):
                y = wide(items[x].best)
                if x < y and is_seed(items[x], items[y]) and items[x].reach >= HEAVY * items[b].reach:
                    place(x, y, items, links, table, trail, goals)
