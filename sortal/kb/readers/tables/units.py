"""Units of measure: their spellings, and the factors between those of one dimension."""

from collections import defaultdict

_PREFIXES = {"n": 1e-9, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_DAY = 86_400
# Each unit's dimension, by its base unit, and its size in that.
_SIZES: dict[str, tuple[str, float]] = {
    **{p + base: (base, size) for base in ("W", "Wh", "V", "A", "Ah", "Hz", "J", "N", "Pa", "Ω", "Sv")
       for p, size in _PREFIXES.items()},
    **{p + base: (base, _PREFIXES[p]) for base in "gmls" for p in ("n", "μ", "m", "")},
    **{p + base: (base, _PREFIXES[p]) for base in "Bb" for p in ("", "k", "M", "G", "T")},
    **{f"{p}iB": ("B", 1024**power) for power, p in enumerate("KMGT", 1)},
    "kg": ("g", 1e3), "t": ("g", 1e6), "lb": ("g", 453.59237), "oz": ("g", 28.349523125),
    "cm": ("m", 0.01), "km": ("m", 1e3), "in": ("m", 0.0254), "ft": ("m", 0.3048),
    "yd": ("m", 0.9144), "mi": ("m", 1609.344),
    "cl": ("l", 0.01), "dl": ("l", 0.1),
    "m/s": ("m/s", 1), "km/h": ("m/s", 1 / 3.6), "mph": ("m/s", 0.44704),
    "min": ("s", 60), "h": ("s", 3600), "day": ("s", _DAY), "week": ("s", 7 * _DAY),
    "month": ("s", 365.25 * _DAY / 12), "year": ("s", 365.25 * _DAY),
}  # fmt: skip
_ALIASES = {
    **{"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "d": "day", "wk": "week"},
    **{"yr": "year", "gram": "g", "mile": "mi", "inch": "in", "feet": "ft", "kph": "km/h", "kb": "kB"},
}
_IN_ANY_CASE: dict[str, list[str]] = defaultdict(list)
for _unit in _SIZES:
    _IN_ANY_CASE[_unit.lower()].append(_unit)


def standard(unit: str) -> str:
    """One spelling for each unit. Letter case counts only where it makes another unit.

    >>> standard("KG"), standard("hours"), standard("mW"), standard("MW")
    ('kg', 'h', 'mW', 'MW')
    """
    # "5 M" is rarely metres.
    if unit in _SIZES or unit == "M":
        return unit
    lower = unit.lower()
    for spelling in (lower, lower.removesuffix("s") if len(lower) > 2 else lower):
        if spelling in _ALIASES:
            return _ALIASES[spelling]
        if len(alike := _IN_ANY_CASE.get(spelling, [])) == 1:
            return alike[0]
    return unit[0] + lower[1:] if unit.startswith("M") else lower


def is_time(unit: str) -> bool:
    return unit in _SIZES and _SIZES[unit][0] == "s"


def factor(unit: str, target: str) -> float | None:
    """How many of the target one of the unit is, or None if they measure different things."""
    if unit == target:
        return 1.0
    if unit == "m" and is_time(target):
        unit = "min"
    (dimension, size), (other, other_size) = _SIZES.get(unit, (unit, 1)), _SIZES.get(target, (target, 1))
    return size / other_size if dimension == other else None


def for_seconds(longest: float) -> str:
    """The unit in which durations up to this one are easy to read."""
    return "h" if longest >= 3 * 3600 else "min" if longest >= 3 * 60 else "s"
