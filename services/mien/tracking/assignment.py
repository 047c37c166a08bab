"""Optimal assignment."""

import lap
import numpy as np

from mien.core.arrays import Floats

_AS_GOOD_AS_INFINITE = 100


def cheapest_pairs(costs: Floats, limit: float) -> dict[int, int]:
    """The column of each row that has one, at the least cost in all. No pair exceeds `limit`."""
    if not costs.size:
        return {}
    finite = np.minimum(costs, _AS_GOOD_AS_INFINITE)
    _, chosen, _ = lap.lapjv(finite, extend_cost=True, cost_limit=limit)
    return {row: column for row, column in enumerate(chosen.tolist()) if column >= 0}
