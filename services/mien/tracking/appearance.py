"""A cheap description of how a crop looks. It tells faces apart over seconds, not by identity."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np

from mien.core.arrays import Floats, Pixels, unit

Appearance: TypeAlias = Callable[[Pixels], Floats]
"""From aligned crops to unit vectors, whose dot product says how alike two crops look."""

GRID = 14


def colour_layout(crops: Pixels) -> Floats:
    """The crop as a coarse grid of colours, without its brightness and contrast."""
    cells = [cv2.resize(crop, (GRID, GRID), interpolation=cv2.INTER_AREA) for crop in crops]
    layouts = np.array(cells, np.float32).reshape(len(crops), 3 * GRID * GRID)
    return unit(layouts - layouts.sum(axis=1, keepdims=True) / layouts.shape[1])
