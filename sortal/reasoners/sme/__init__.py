"""The Structure-Mapping Engine (Falkenhainer, Forbus and Gentner, 1989), with the scoring of SME v4."""

from sortal.reasoners.sme.inferences import Inference
from sortal.reasoners.sme.kernels import EFFORT, align_pairs, nsim_pairs, score_pairs, self_scores
from sortal.reasoners.sme.mapping import Mapping
from sortal.reasoners.sme.matching import match, similarities

__all__ = [
    "EFFORT",
    "Inference",
    "Mapping",
    "align_pairs",
    "match",
    "nsim_pairs",
    "score_pairs",
    "self_scores",
    "similarities",
]
