"""Counting a few new members into the evidence, without reading the old ones again."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from sortal.cases import Case
from sortal.hierarchy import Hierarchy
from sortal.reasoners.explanation.heads import NEARLY_ALL
from sortal.reasoners.explanation.tallying import tally
from sortal.reasoners.workers import Threads

# With more new members than this share, other statements may have become the best ones.
MOST_NEW = 0.05


def absorb(hierarchy: Hierarchy, cases: Mapping[str, Case], added: Collection[str]) -> bool:
    """Bring the figures up to date, where the tree is as it was and its sizes already count the `added`.

    Gives False if they are too many or make a label untrue. The hierarchy has to be annotated again then.
    """
    concepts = hierarchy.concepts.values()
    # A definition that no member fits does not tell how many other cases do.
    is_countable = all(c.definitions and all(d.f1 for d in c.definitions) for c in concepts)
    if not (is_countable and 0 < len(added) <= MOST_NEW * len(hierarchy.members)):
        return False
    before = [item.probability for concept in concepts for item in concept.grounds]
    tally(hierarchy, cases, sorted(added), Threads(1))
    after = [item.probability for concept in concepts for item in concept.grounds]
    return not any(now < NEARLY_ALL <= then for now, then in zip(after, before, strict=True))
