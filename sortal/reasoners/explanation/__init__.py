"""Putting a hierarchy into words, whichever learner made it.

`statements` says what can be said of a case, and `census` counts that in each concept. From the counts,
`evidence` finds what defines a concept and `naming` labels it. `membership` and `side_by_side` explain
one case's place.
"""
