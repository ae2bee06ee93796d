"""SAGE's merge, which serves Nearest-Merge too (Liang and Forbus, 2014, "Background").

Aligned entities become one generalized entity, and aligned statements add up their counts. A statement
whose probability is below the cutoff gets the weight 0, so that the matcher passes it by, but keeps its
count and returns when it has become common enough.
"""

from sortal.reasoners.generalization.merging import CUTOFF, generalize, merge_pairs, recount

__all__ = ["CUTOFF", "generalize", "merge_pairs", "recount"]
