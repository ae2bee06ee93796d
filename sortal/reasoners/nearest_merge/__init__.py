"""Nearest-Merge (Liang and Forbus, 2014): a hierarchy of generalizations, built from the bottom up.

`paper` follows the publication. The default method departs from it in the cost of a merge (`rounds`), in
moving misplaced cases (`settling`) and in how it finds the natural categories (`splits`).
"""

from sortal.reasoners.nearest_merge.learning import learn
from sortal.reasoners.nearest_merge.refreshing import refresh
from sortal.reasoners.nearest_merge.updating import update

__all__ = ["learn", "refresh", "update"]
