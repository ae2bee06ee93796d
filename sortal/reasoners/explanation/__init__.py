"""Putting a hierarchy into words, whichever learner made it.

`observing` finds the statements that are true of a case, and `census` counts them in each concept. From
the counts, `evidence` finds what marks a concept, `definitions` defines it, and `naming` labels it with one
of `heads` and some `qualifiers`. `membership` and `side_by_side` explain one case's place.
"""
