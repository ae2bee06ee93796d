"""Nearest-Merge (Liang and Forbus, 2014): a hierarchy of generalizations, built from the bottom up.

`paper` follows the publication. The default method (`growing`) merges in several `views` of the cases, and
one measure of `evidence` says which tree to believe, where to cut it, and where each case belongs.
"""

from sortal.reasoners.nearest_merge.learning import learn
from sortal.reasoners.nearest_merge.refreshing import refresh
from sortal.reasoners.nearest_merge.updating import update

__all__ = ["learn", "refresh", "update"]
