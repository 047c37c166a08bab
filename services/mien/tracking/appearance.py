"""Cheap descriptions of how a crop looks. They tell faces apart over seconds, not by identity."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import cv2
import numpy as np

from mien.core.arrays import Floats, Pixels, unit
from mien.models.trained import shipped_model

if TYPE_CHECKING:
    from mien.models.runtime import Runtime

Appearance: TypeAlias = Callable[[Pixels], Floats]
"""From aligned crops to unit vectors, whose dot product says how alike two crops look."""

GRID = 14


def colour_layout(crops: Pixels) -> Floats:
    """The crop as a coarse grid of colours, without its brightness and contrast."""
    cells = [cv2.resize(crop, (GRID, GRID), interpolation=cv2.INTER_AREA) for crop in crops]
    layouts = np.array(cells, np.float32).reshape(len(crops), 3 * GRID * GRID)
    return unit(layouts - layouts.sum(axis=1, keepdims=True) / layouts.shape[1])


def fnet_looks(runtime: "Runtime") -> Appearance:
    model = shipped_model("fnet")
    network = runtime.load(model)
    return lambda crops: (
        unit(network(crops)) if len(crops) else np.empty((0, model.card.dimensions))
    )
