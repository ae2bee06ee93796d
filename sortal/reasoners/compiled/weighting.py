"""How much each statement counts when cases are sorted into concepts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sortal.described import Range
from sortal.reasoners.compiled import CaseArrays, Symbols
from sortal.scheme import Scheme

# A statement's worth is its SME score to this power. At 1, a deep fact outweighs dozens of flat ones,
# and one noisy argument loses it all.
SYSTEMATICITY = 0.25


def weigh(arrays: CaseArrays, symbols: Symbols, scheme: Scheme) -> None:
    """Scale the weights in place: depth counts for less, and a quantity as much as one category."""
    met: Any = symbols
    if len(arrays.nodes) + len(arrays.ground) < len(symbols):
        met = {*arrays.nodes["key"].tolist(), *arrays.ground["key"].tolist()} - {0}
    shares = {
        key: len(scheme.cuts.get(pattern[0], ())) or 1
        for key in met
        if type((pattern := symbols[key])[-1]) is Range
    }
    keys = np.array([*sorted(shares), np.iinfo(np.int64).max])
    scales = np.array([*(shares[key] ** -0.5 for key in keys[:-1].tolist()), 1], np.float32)
    rows: NDArray[Any]
    for rows in (arrays.nodes, arrays.ground):
        rows["weight"] *= rows["mass"] ** ((SYSTEMATICITY - 1) / 2)
        if shares:
            at = np.searchsorted(keys, rows["key"])
            rows["weight"] *= np.where(keys[at] == rows["key"], scales[at], 1)
