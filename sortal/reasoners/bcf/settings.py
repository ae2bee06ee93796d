"""What a user can choose about learning from text."""

from dataclasses import dataclass
from numbers import Integral

from sortal.errors import InputError, LimitError, unknown

SWEEPS = {"default": 30, "paper": 1000, "bayescat": 200, "strudel": 0}
MAX_CATEGORIES, MAX_TYPES = 1000, 500


@dataclass(frozen=True)
class Settings:
    method: str = "default"
    k: int | None = None
    feature_types: int = 50
    sweeps: int | None = None
    seed: int = 0
    language: str = "en"

    def __post_init__(self) -> None:
        if self.method not in SWEEPS:
            raise unknown("method", str(self.method), SWEEPS)
        for name, what, least, most in (
            ("k", "the number of categories", 1, None),
            ("feature_types", "the number of feature types", 1, MAX_TYPES),
            ("sweeps", "the number of sweeps", 1, None),
            ("seed", "the seed", 0, 2**32 - 1),
        ):
            value = getattr(self, name)
            if value is None and most is None:
                continue
            if not isinstance(value, Integral) or int(value) < least:
                raise InputError(f"{what} must be a whole number from {least}, not {value!r}")
            if most and int(value) > most:
                raise LimitError(f"{what} can be at most {most:,}")
            object.__setattr__(self, name, int(value))

    @property
    def n_sweeps(self) -> int:
        return self.sweeps or SWEEPS[self.method]
