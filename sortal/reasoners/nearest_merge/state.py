"""What Nearest-Merge keeps with a hierarchy, to place and take in later cases."""

from dataclasses import dataclass, field
from typing import Any

from sortal.hierarchy import State


@dataclass(frozen=True)
class Learning(State):
    scheme: dict[str, Any] = field(default_factory=dict)
    # The view that told the natural categories apart, and the strength that a split needed to make one.
    # There is no view if the evidence was not weighed, as by the paper's methods.
    view: str = ""
    price: float = 2.0
    # The most categories that the evidence supported, and a few other numbers that it suggested.
    supported: int = 0
    other_counts: list[int] = field(default_factory=list)
    # The names of each label's examples; and if those were the typed cases, each class's label.
    examples: dict[str, list[str]] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    # How many cases there were, how many have come or gone since, and how many of those in each category.
    learned: int = 0
    drift: int = 0
    turnover: dict[str, int] = field(default_factory=dict)
