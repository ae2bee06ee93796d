"""Content vectors, by which the first stage of MAC/FAC guesses what is similar without aligning anything."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sortal.reasoners.compiled import CaseArrays
from sortal.reasoners.compiled.hashing import enter, hash_table, mix
from sortal.reasoners.compiled.layout import (
    COMMUTATIVE,
    ENTITY,
    FLEXIBLE,
    IDLE,
    LOCAL,
    LOCAL_FUNCTIONS,
    TRICKLE,
)
from sortal.reasoners.jit import kernel, step, wide

# Features are hashed, so vectors that were made apart can be compared.
COLUMNS = 1 << 20
# Each role of an entity is paired with this many others at most, or a hub would have a square of them.
MOST_PAIRED = 12
# What an entity's pairs of roles weigh together, for each of its roles.
PAIR_MASS = 4 * TRICKLE

# A role, the same entity's role before it, and the share of the entity's members in which it has that
# role. An entity has its last role, and the sum of the shares.
_LINK = np.dtype([("role", "i8"), ("previous", "i8"), ("weight", "f8"), ("share", "f8")])


def content_vectors(arrays: CaseArrays, structure: bool = True) -> csr_array:
    """A row for each case or generalization. `2 a·b / (a·a + b·b)` estimates NSIM.

    With `structure`, the features are the shape of each statement with all that is nested in it, and the
    pairs of roles that one entity fills; for ground statements the estimate is exact. Without it they are
    the weighted predicate counts of Forbus, Gentner and Law (1995), a value being part of its predicate.

    >>> from sortal.cases import Case
    >>> from sortal.reasoners.compiled import compile_cases
    >>> chain = Case.of("chain", [["on", "a", "b"], ["on", "b", "c"]])
    >>> fork = Case.of("fork", [["on", "a", "b"], ["on", "c", "b"]])
    >>> for structure in (False, True):
    ...     vectors = content_vectors(compile_cases([chain, fork]), structure)
    ...     print((vectors[[0]] != vectors[[1]]).nnz > 0)
    False
    True
    """
    values, columns, ends = content_rows(arrays, structure)
    indptr = ends.astype(np.int32) if ends[-1] < 2**31 else ends
    return csr_array((values, columns, indptr), (len(arrays.cases), COLUMNS))


@kernel
def content_rows(arrays: CaseArrays, structure: bool) -> tuple[Any, Any, Any]:
    """The parts of that matrix: the values, their columns, and where each row begins and the last ends."""
    most = entities = roles = 0
    for case in arrays.cases:
        most += _most_features(case)
        entities, roles = max(entities, case.entities), max(roles, case.arg_count)
    # Pages that are never written cost no memory.
    columns, values = np.empty(most, np.int32), np.empty(most, np.float32)
    ends, links = (
        np.zeros(len(arrays.cases) + 1, np.int64),
        (np.empty(entities, _LINK), np.empty(roles, _LINK)),
    )
    for c in range(len(arrays.cases)):
        case = arrays.cases[c]
        row = columns[ends[c] :], values[ends[c] :], hash_table(_most_features(case))
        ends[c + 1] = ends[c] + _fill(row, case, arrays, structure, *links)
    return values[: ends[-1]].copy(), columns[: ends[-1]].copy(), ends


@step
def _most_features(case: Any) -> int:
    return 2 * case.node_count + case.ground_count + MOST_PAIRED * case.arg_count


@step
def _fill(row: Any, case: Any, arrays: Any, structure: bool, entities: Any, roles: Any) -> int:
    """Gives the number of the case's features."""
    found = wide(0)
    nodes = arrays.nodes[case.node_start : case.node_start + case.node_count]
    for n in range(case.ground_start, case.ground_start + case.ground_count):
        fact = arrays.ground[n]
        weight = np.float64(fact.weight)
        found = _add(row, found, fact.key >> 1, fact.mass * weight**2 if structure else weight)
    for n in range(case.entities, len(nodes)):
        node = nodes[n]
        weight = np.float64(node.weight)
        if not structure:
            found = _add(row, found, node.key >> 1, weight)
        elif not node.flags & IDLE:
            # A function matches any other, and its own name only somewhat better.
            named = 1 - LOCAL_FUNCTIONS / LOCAL if node.flags & FLEXIBLE else 0.0
            found = _add(row, found, node.skeleton, (1 - named) * node.mass * weight**2)
            found = _add(row, found, node.key >> 1, named * node.mass * weight**2)
    if structure:
        found = _pair_roles(row, found, nodes, arrays.args[case.arg_start :], entities, roles)
    # Squares were added: each of m like statements matches one other, not m.
    for at in range(found if structure else 0):
        row[1][at] = np.sqrt(row[1][at])
    return found


@step
def _add(row: Any, found: Any, feature: Any, value: Any) -> Any:
    """Add to a feature of a row that has `found` of them, and give how many it has then."""
    columns, values, table = row
    if value > 0:
        column = feature & (COLUMNS - 1)
        at = enter(table, column, found)
        if at == found:
            columns[at], values[at] = column, 0.0
            found += 1
        values[at] += value
    return found


@step
def _pair_roles(row: Any, found: Any, nodes: Any, args: Any, entities: Any, roles: Any) -> Any:
    count = 0
    for n in range(len(nodes)):
        node = nodes[n]
        if node.flags & ENTITY:
            entities[n].previous, entities[n].share = -1, 0.0
            count += 1
        elif node.weight > 0 and not node.flags & IDLE:
            for at in range(node.first, node.first + node.arity):
                if args[at] < count:
                    entity, role = entities[args[at]], roles[at]
                    role.role = mix(node.shape, -1 if node.flags & COMMUTATIVE else at - node.first)
                    role.previous, role.weight = entity.previous, node.weight
                    role.share = node.count / nodes[args[at]].count
                    entity.previous = at
                    entity.share += role.share
    for n in range(count):
        mass = PAIR_MASS / min(max(entities[n].share - 1, 1) / 2, MOST_PAIRED)
        at = entities[n].previous
        while at >= 0:
            one, other_at = roles[at], roles[at].previous
            for _ in range(MOST_PAIRED):
                if other_at < 0:
                    break
                other = roles[other_at]
                pair = mix(min(one.role, other.role), max(one.role, other.role))
                found = _add(row, found, pair, mass * one.weight * one.share * other.weight * other.share)
                other_at = other.previous
            at = one.previous
    return found
