"""What a person can ask of a run."""

from dataclasses import asdict, dataclass
from typing import Any

from sortal.errors import InputError, unknown

METHODS = ("default", "paper", "average-sme", "average-cv")


@dataclass(frozen=True)
class Settings:
    n_clusters: int | None = None
    method: str = "default"
    full: bool = False
    max_depth: int | None = None
    min_size: int = 1
    lower_bound: float | None = None
    upper_bound: float | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", str(self.method), METHODS)
        limits = {"number of categories": self.n_clusters, "depth": self.max_depth, "size": self.min_size}
        for what, value in limits.items():
            if value is not None and not (hasattr(value, "__index__") and value >= 1):
                raise InputError(f"the {what} must be a whole number from 1 up, not {value!r}")
        if self.method != "paper" and (self.lower_bound, self.upper_bound) != (None, None):
            raise InputError("the bounds on cohesiveness belong to the method 'paper'")
        if self.method != "default" and self.min_size > 1:
            raise InputError(f"the method {self.method!r} has no smallest size; the default method has")

    def to_json(self) -> dict[str, Any]:
        """Plain values, also where numpy's were given."""
        return {
            name: value.item() if hasattr(value, "item") else value for name, value in asdict(self).items()
        }
