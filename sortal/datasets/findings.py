"""What an experiment reports."""

from typing import NamedTuple

# A score this close to the published one counts as the same; counts must be equal.
TOLERANCE = 0.01


class Finding(NamedTuple):
    """A measure beside its published figure. `comparable` is false where other data or labels stand in."""

    experiment: str
    measure: str
    published: float | None
    measured: float | None
    note: str = ""
    comparable: bool = True

    @property
    def verdict(self) -> str:
        """
        >>> Finding("nations", "ARI", 0.6286, 0.56).verdict
        'does not reproduce'
        """
        if self.measured is None:
            return "cannot be run"
        if self.published is None:
            return "no published figure to compare"
        if not self.comparable:
            return "not comparable"
        return "reproduces" if abs(self.measured - self.published) <= TOLERANCE else "does not reproduce"
