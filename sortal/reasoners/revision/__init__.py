"""From one revision of a hierarchy to the next, whichever learner made it.

`identity` keeps concepts' ids, and `diff` lists what changed. `review` makes a person's corrections with
the `editor`, and `reapplying` makes them again in a hierarchy that was learned afresh.
"""
