"""Which cases a change to a graph reaches, so that no other has to be read again."""

from collections.abc import Iterable
from itertools import permutations

import numpy as np

from sortal.kb.encoded.arrays import Array, mask, mixed, reached
from sortal.kb.readers.rdf.graph import Graph
from sortal.kb.readers.rdf.walks import MAX_VALUES, Walk


def changed_cases(
    old: Walk, new: Walk, common: Iterable[str], depth: int, retyped: Iterable[str], large: Array
) -> Array:
    """The cases whose facts or class may differ between two graphs with the same terms.

    They are instances of the `common` classes. The values of the `retyped` properties are now read in another
    way. `large` are the cases that may have had no room for all their neighbours.
    """
    graph, kinds = new.graph, new.classes.changed_since(old.classes)
    if not kinds.isdisjoint(common):
        return new.cases
    sources, _, targets = graph.links()
    lists = graph.lists & ~new.cases
    pairs = (
        np.stack([one[lists[other]], other[lists[other]]]) for one, other in permutations([sources, targets])
    )
    to_lists = np.concatenate(list(pairs), axis=1)

    def beside(nodes: Array) -> Array:
        return mask(graph.size, sources[nodes[targets]], targets[nodes[sources]])

    def holders(nodes: Array) -> Array:
        """The cases whose walks take a step on from one of some nodes."""
        found, frontier = np.zeros(graph.size, bool), nodes & graph.lists
        seen = frontier.copy()
        for left in reversed(range(depth)):
            # A list's members are no further away than it is.
            frontier = reached(frontier, *to_lists)
            near = beside(frontier) if frontier.any() else frontier
            found |= near & new.cases
            further = near & ~new.cases & ~seen
            for node in np.flatnonzero(further & ~graph.lists).tolist() if left else ():
                further[node] = any(frontier[end] for *_, ends in new.around(node) for end in ends)
            frontier = further | (nodes if left == depth - 1 else False)
            seen |= frontier
            if not frontier.any():
                break
        return found

    recast = (old.cases != new.cases) | (old.graph.lists != graph.lists)
    standing = recast | (old.claimed != new.claimed) | (old.parts != new.parts) | (old.shared != new.shared)
    # These have the same links, which now give other facts.
    reread = graph.subjects(retyped) | mask(graph.size, new.mains[graph.typed(kinds)])
    touched = (_signatures(old.graph) != _signatures(graph)) | reread
    # Which of too many parts are kept depends on the links that each of them has.
    bounded = beside(touched | standing) & (_has_too_many(old) | _has_too_many(new) | large)
    changed = (touched | standing | beside(standing) | bounded) & ~new.cases
    for node in np.flatnonzero(changed & ~recast & ~reread).tolist():
        changed[node] = _steps(old, node) != _steps(new, node)
    found = touched | bounded | (old.kinds != new.kinds) | holders(changed | recast)
    if large.any():
        found |= large & holders(touched & ~new.cases)
    return found & new.cases


def _steps(walk: Walk, node: int) -> set[tuple[str, bool, int]]:
    return {(predicate, incoming, end) for predicate, incoming, ends in walk.around(node) for end in ends}


def _has_too_many(walk: Walk) -> Array:
    sources, _, targets = walk.graph.links()
    ends = np.concatenate([sources[~walk.shared[targets]], targets[~walk.shared[sources]]])
    return np.bincount(ends, minlength=walk.graph.size) > MAX_VALUES


def _signatures(graph: Graph) -> Array:
    """A hash of each node's links and texts, in any order."""
    nodes, signatures = mixed(np.arange(graph.size)), np.zeros(graph.size, np.uint64)
    for links, direction in (graph.data, "out"), (graph.texts, "out"), (graph.links()[::-1], "in"):
        names = np.array([hash((name, direction)) | 1 for name in graph.predicates]).view(np.uint64)
        np.add.at(signatures, links[0], names[links[1]] * nodes[links[2]])
    return signatures
