"""Each learner's object, by the name that its hierarchies are stored under."""

from sortal.api.learners import bcf, nearest_merge, sage
from sortal.api.learners.learner import Learner

LEARNERS: dict[str, Learner] = {one.name: one for one in (nearest_merge.LEARNER, sage.LEARNER, bcf.LEARNER)}
