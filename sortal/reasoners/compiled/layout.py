"""What a batch of compiled cases holds.

A statement is any distinct expression of a case, be it a fact or only nested in one.

- A statement that can match nothing but its own copy is *ground*: it has no free entity, function or
  ubiquitous predicate inside. A table's row has no others. These go in `ground`, sorted by key.
- Every other statement, and every free entity, is a *node*. A node's `args` are nodes. Its *fixed*
  arguments (constants, the anchor, ground statements) are folded into its key, and no kernel sees them.

Keys are hashes of content, so batches that were compiled apart match each other. Nodes are numbered
from 0 within their case: entities first, arguments before what holds them, and otherwise by content.

A matched pair of statements scores LOCAL * mass * weight_base * weight_target. Callers may change
`weight` in place. A statement of weight 0 is pruned: it is matched only as part of one that is not.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sortal.reasoners.jit import kernel, step

# SME v4's defaults: the evidence for a pair with one predicate, for two functions, and its trickle-down.
LOCAL = 0.0005
LOCAL_FUNCTIONS = 0.0002
TRICKLE = 8.0

# Both bound the memory of a match, which is about four bytes a hypothesis.
MAX_NODES = 50_000
MAX_HYPOTHESES = 160_000_000

ENTITY = 1
COMMUTATIVE = 2
UBIQUITOUS = 4
FLEXIBLE = 8  # its predicate may pair with another, as a function's does
FUNCTION = 16
IDLE = 32  # ubiquitous and inside nothing that is not, so that no mapping holds it
ANALOGOUS = 64  # a generalization's function that stands for several; it is shown as NAME-like
# Above this bit, `flags` has the height of the tallest statement that holds the node (*).
CONTEXT_SHIFT = 8

# Whoever builds a batch by hand leaves the fields marked * to `canonicalize`.
CASE = np.dtype(
    [
        ("node_start", "i8"),
        ("arg_start", "i8"),
        ("ground_start", "i8"),
        ("fingerprint", "i8"),  # * equal for cases that differ only in names and order; covers counts
        ("hypotheses", "i8"),  # * pairs of nodes with one skeleton, in a match with itself
        ("node_count", "i4"),
        ("arg_count", "i4"),
        ("ground_count", "i4"),
        ("members", "i4"),  # 1, or a generalization's size
        ("entities", "i4"),  # *
        ("functors", "i4"),  # * distinct predicates of FLEXIBLE nodes
    ]
)
NODE = np.dtype(
    [
        ("key", "i8"),  # the predicate with the fixed arguments; 0 for an entity
        ("functor", "i8"),  # the predicate alone; for an entity, a last resort to break ties, then 0
        ("shape", "i8"),  # the key, or for a FLEXIBLE node the key without its predicate
        ("skeleton", "i8"),  # * nodes can pair only if this is equal; ascending; the height is on top
        ("mass", "f8"),  # * W = 1 + TRICKLE * (the sum of W over the distinct arguments)
        ("fixed", "f4"),  # the fixed arguments' part of that sum
        ("weight", "f4"),  # count / members, unless changed
        ("count", "i4"),  # members that hold it
        ("asserted", "i4"),  # members that list it as a fact
        ("first", "i4"),  # its arguments are args[arg_start + first :][:arity], ascending if COMMUTATIVE
        ("arity", "i4"),
        ("symbol", "i4"),  # * its predicate's number among the case's `functors`, or -1
        ("flags", "i4"),  # IDLE is *
    ]
)
GROUND = np.dtype([("key", "i8"), ("mass", "f4"), ("weight", "f4"), ("count", "i4"), ("asserted", "i4")])


class CaseArrays(NamedTuple):
    """A batch of cases or generalizations. Kernels take it as it is. It holds `len(cases)` of them."""

    cases: NDArray[Any]  # CASE
    nodes: NDArray[Any]  # NODE
    args: NDArray[np.int32]
    ground: NDArray[Any]  # GROUND

    def take(self, indices: ArrayLike) -> CaseArrays:
        """A packed copy of the chosen cases, in that order."""
        return taken(self, np.asarray(indices, np.int64))

    def view(self, indices: Any) -> CaseArrays:
        """The chosen cases, over the same statements: not packed, and nothing but their heads is copied."""
        return CaseArrays(self.cases.take(indices), *self[1:])

    def multiply(self, copies: NDArray[np.int64]) -> None:
        """Let each case of a packed batch count for so many, in place."""
        if copies.max() > 1:
            self.cases["members"] *= copies.astype(np.int32)
            for rows, part in ((self.nodes, "node_count"), (self.ground, "ground_count")):
                factors = np.repeat(copies.astype(np.int32), self.cases[part])
                rows["count"] *= factors
                rows["asserted"] *= factors

    def nodes_of(self, index: int) -> NDArray[Any]:
        case = self.cases[index]
        return self.nodes[case["node_start"] :][: case["node_count"]]

    def args_of(self, index: int) -> NDArray[np.int32]:
        case = self.cases[index]
        return self.args[case["arg_start"] :][: case["arg_count"]]

    def ground_of(self, index: int) -> NDArray[Any]:
        case = self.cases[index]
        return self.ground[case["ground_start"] :][: case["ground_count"]]


def starts(counts: NDArray[Any]) -> NDArray[np.int64]:
    """Where runs of these lengths begin, laid end to end."""
    return np.cumsum(counts, dtype=np.int64) - counts


def concatenate(batches: Iterable[CaseArrays]) -> CaseArrays:
    """One batch of the cases of one or more, in order."""
    batches = list(batches)
    whole = allocated(*(sum(map(len, parts)) for parts in zip(*batches, strict=True)))
    ends = 0, 0, 0, 0
    for batch in batches:
        ends = _append(batch, whole, *ends)
    return whole


@kernel
def allocated(cases: int, nodes: int, args: int, ground: int) -> CaseArrays:
    """A batch with room for so many of each, and nothing filled in."""
    return CaseArrays(
        np.empty(cases, CASE), np.empty(nodes, NODE), np.empty(args, np.int32), np.empty(ground, GROUND)
    )


@step
def copy_rows(rows: Any, into: Any) -> None:
    for at in range(len(rows)):
        into[at] = rows[at]


@kernel
def _append(batch: CaseArrays, whole: CaseArrays, cases: int, nodes: int, args: int, ground: int) -> Any:
    """Copy a batch to some places in another, and give the places after it."""
    copy_rows(batch.cases, whole.cases[cases:])
    copy_rows(batch.nodes, whole.nodes[nodes:])
    copy_rows(batch.args, whole.args[args:])
    copy_rows(batch.ground, whole.ground[ground:])
    for case in whole.cases[cases : cases + len(batch.cases)]:
        case.node_start += nodes
        case.arg_start += args
        case.ground_start += ground
    return (
        cases + len(batch.cases),
        nodes + len(batch.nodes),
        args + len(batch.args),
        ground + len(batch.ground),
    )


@kernel
def taken(arrays: CaseArrays, indices: Any) -> CaseArrays:
    """`CaseArrays.take`, which kernels cannot call."""
    nodes = args = ground = 0
    for index in indices:
        if not -len(arrays.cases) <= index < len(arrays.cases):
            raise IndexError("the batch has no case with that index")
        case = arrays.cases[index]
        nodes, args, ground = nodes + case.node_count, args + case.arg_count, ground + case.ground_count
    some = allocated(len(indices), nodes, args, ground)
    nodes = args = ground = 0
    for at in range(len(indices)):
        some.cases[at] = arrays.cases[indices[at]]
        case = some.cases[at]
        copy_rows(arrays.nodes[case.node_start : case.node_start + case.node_count], some.nodes[nodes:])
        copy_rows(arrays.args[case.arg_start : case.arg_start + case.arg_count], some.args[args:])
        copy_rows(
            arrays.ground[case.ground_start : case.ground_start + case.ground_count], some.ground[ground:]
        )
        case.node_start, case.arg_start, case.ground_start = nodes, args, ground
        nodes, args, ground = nodes + case.node_count, args + case.arg_count, ground + case.ground_count
    return some
