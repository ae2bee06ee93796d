"""Where to cut a quantity into ordered ranges: at its gaps, on a scale that suits it."""

import heapq
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# A gap is plain if it is this many times as wide as the five values on its two sides are spread.
PLAIN_GAP = 3
# Each cut is a statement of every case, so even plain gaps get no more than this many.
MOST_CUTS = 31
# A log scale has to fit better by this many nats a value, so that a few values cannot change the scale.
LOG_ADVANTAGE = 0.1


def cuts(values: Sequence[float], count: int, is_date: bool = False) -> dict[float, float]:
    """About `count` round numbers that part the values, and one more for each plain gap that they miss.

    Each comes with its share of the scale: how far apart the values of the ranges on its two sides are.

    >>> cuts([9, 10, 11, 90, 100, 110, 900, 1000, 1100, 250_000], 2)
    {50.0: 0.49, 500.0: 0.51}
    """
    distinct, copies = np.unique(np.asarray(values, np.float64), return_counts=True)
    if len(distinct) < 2:
        return {}
    places = _places(distinct, copies, is_date)
    if len(distinct) <= count + 1:
        above = list(range(1, len(distinct)))
    else:
        found = _least_squares(places, copies, count)
        above = sorted(
            [*found, *[gap for gap in _plain_gaps(places) if gap not in found][: MOST_CUTS - count]]
        )
    steps = np.diff(np.add.reduceat(places * copies, [0, *above]) / np.add.reduceat(copies, [0, *above]))
    # A cut beside a lone extreme still counts for something.
    steps = np.maximum(steps, 0.01)
    rounded = (_roundest(float(distinct[i - 1]), float(distinct[i]), is_date) for i in above)
    return dict(zip(rounded, (steps / steps.sum()).round(2).clip(0.01).tolist(), strict=True))


def _places(distinct: NDArray[np.float64], copies: NDArray[np.int64], is_date: bool) -> NDArray[np.float64]:
    """The values from 0 to 1, on a log scale if that fits them better. A lone extreme joins its neighbour."""
    lone = (copies == 1) & (len(distinct) > 3)
    values = distinct.clip(distinct[int(lone[0])], distinct[-1 - int(lone[-1])])
    places = _rescaled(values / 2)
    if values[0] >= 0 and values[-1] > values[0] and not is_date:
        logs = np.log(np.maximum(values, values[values > 0][0] / 2))
        # Box and Cox's test: the log likelihood of a value, were the values normal on each scale.
        linear = -math.log(_spread(places, copies)) - math.log(values[-1] - values[0])
        logarithmic = -math.log(_spread(logs, copies)) - copies @ logs / copies.sum()
        if logarithmic > linear + LOG_ADVANTAGE:
            return _rescaled(logs)
    return places


def _rescaled(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return (values - values[0]) / (values[-1] - values[0] or 1)


def _spread(values: NDArray[np.float64], copies: NDArray[np.int64]) -> float:
    return math.sqrt(np.cov(values, fweights=copies, ddof=0)) or 1e-300


def _least_squares(places: NDArray[np.float64], copies: NDArray[np.int64], count: int) -> set[int]:
    """Cut, again and again, wherever that removes the most variance."""
    sizes, sums = (np.append(0, np.cumsum(each)) for each in (copies, copies * places))
    options: list[tuple[float, int, int, int]] = []

    def offer(low: int, high: int) -> None:
        if places[high - 1] > places[low]:
            size, total = sizes[high] - sizes[low], sums[high] - sums[low]
            below = sizes[low + 1 : high] - sizes[low]
            gains = (sums[low + 1 : high] - sums[low] - total * below / size) ** 2 / (
                below * (1 - below / size)
            )
            heapq.heappush(options, (-gains.max(), low + 1 + int(gains.argmax()), low, high))

    offer(0, len(places))
    found: set[int] = set()
    while options and len(found) < count:
        _, cut, low, high = heapq.heappop(options)
        found.add(cut)
        offer(low, cut)
        offer(cut, high)
    return found


def _plain_gaps(places: NDArray[np.float64]) -> list[int]:
    """The first value above each, the widest first. One that is a sliver of the whole scale is chance."""
    above = np.arange(5, len(places) - 4)
    gaps = places[above] - places[above - 1]
    beside = places[above + 4] - places[above - 5] - gaps
    plain = (gaps > PLAIN_GAP * beside) & (gaps > 0.25 / MOST_CUTS)
    return above[plain][np.argsort(-gaps[plain], kind="stable")].tolist()


def _roundest(low: float, high: float, is_date: bool) -> float:
    """The number with the fewest digits that is above `low` and at most `high`, near the middle."""
    middle = low / 2 + high / 2
    coarsest = 0 if is_date else -math.floor(math.log10(min(high - low, 1e307))) - 1
    for digits in range(max(coarsest, -300), 330):
        for value in (middle, high):
            if abs(value) < 1e308 and low < (cut := round(value, digits)) <= high:
                return cut + 0.0
    return high
