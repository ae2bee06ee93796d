"""The scratch space of one match, which is used again for the next."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortal.errors import LimitError
from sortal.reasoners.compiled.layout import MAX_HYPOTHESES
from sortal.reasoners.jit import kernel

# An item is an entity, a flexible predicate or a statement of either case that may find a partner.
# Items of one skeleton form a block, the base's before the target's. Every pair across a block is a
# match hypothesis, with a slot in `table`. A statement's flexible predicate is one more of its links.
ITEM = np.dtype(
    [
        ("functor", "i8"),  # 0 for an entity or a predicate
        ("mass", "f8"),  # scaled, as `table` has only 32 bits
        ("weight", "f8"),
        ("stake", "f4"),  # the votes that it would get from a copy of its case
        ("reach", "f4"),  # how its rank grows with all that it holds
        ("rank", "f4"),  # of its best hypothesis, before anything is mapped
        ("row", "i4"),  # base: its hypothesis with target item t is table[row + t]
        ("low", "i4"),  # the target items of its block are low to high
        ("high", "i4"),
        ("first", "i4"),  # its links
        ("last", "i4"),
        ("use", "i4"),  # the first link to it, if it has none of its own
        ("partner", "i4"),
        ("best", "i4"),  # its partner in the best mapping so far
        ("node", "i4"),  # its number in its case; -1 for a predicate
        ("flags", "i4"),
        ("rule", "i4"),  # a pair's evidence is table[base.rule + target.rule], unless this is -1
        ("tally", "i4"),
    ],
    align=True,
)
LINK = np.dtype(
    [
        ("item", "u4"),
        ("owner", "u4"),
        ("next", "i4"),  # the next link to the same item, by descending owner
        ("share", "f4"),  # 1 / how many statements of the owner's block have this item in this place
    ]
)
# A link that waits to be paired with one of the target's links low to high.
GOAL = np.dtype([(name, "i4") for name in ("link", "low", "high", "next", "tried", "mark", "top", "choice")])
ENTRY = np.dtype([("value", "f4"), ("index", "i4")])

SEED = 1 << 16  # a flag beside those of nodes: it may be paired with nothing above it
GIVEN_UP = 1 << 17  # another: its commutative arguments took too long to pair
RAISES = 16  # a search raises the votes of at most this many pairs a link


class Workspace(NamedTuple):
    items: NDArray[Any]  # ITEM
    links: NDArray[Any]  # LINK
    table: NDArray[np.float32]
    trail: NDArray[np.int32]  # the mapping's base items in the order that they joined, after their count
    goals: NDArray[Any]  # GOAL
    heap: NDArray[Any]  # ENTRY: base items by rank, after their count
    raised: NDArray[Any]  # ENTRY: slots with their former votes, after their count


class Room(NamedTuple):
    """The most that any one case of some pairs has."""

    nodes: int
    args: int
    hypotheses: int


@kernel
def room_for(a: Any, ii: Any, b: Any, jj: Any) -> Room:
    """For the cases with some indices among the records of two batches."""
    nodes = args = functors = pairs = 0
    for side in range(2):
        for pair in range(len(ii)):
            index = jj[pair] if side else ii[pair]
            if not 0 <= index < (len(b) if side else len(a)):
                raise IndexError("the batch has no case with that index")
            case = b[index] if side else a[index]
            nodes, args = max(nodes, case.node_count), max(args, case.arg_count)
            functors, pairs = max(functors, case.functors), max(pairs, case.hypotheses)
    if pairs > MAX_HYPOTHESES:
        raise LimitError("a generalization has too many like entities and statements to match")
    # By Cauchy-Schwarz, two cases have no more hypotheses than the larger has with itself.
    return Room(nodes + functors, args + nodes, pairs + functors * functors)


@kernel
def allocate(room: Room, rules: int) -> Workspace:
    """A workspace, with places for the evidence of so many rules. Each thread needs its own."""
    items, links = 2 * room.nodes + 2, 2 * room.args + 2
    return Workspace(
        np.empty(items, ITEM),
        np.empty(links, LINK),
        np.empty(room.hypotheses + rules, np.float32),
        np.empty(items, np.int32),
        np.empty(links, GOAL),
        np.empty(items + 2 * links, ENTRY),
        np.empty(RAISES * links, ENTRY),
    )
