"""Upright RGB pixels that can be sampled cheaply at any scale."""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from mien.core.arrays import Floats, Pixels


class Picture:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height: int = pixels.shape[0]
        self.width: int = pixels.shape[1]

    @property
    def box(self) -> Floats:
        return np.array([0.0, 0.0, self.width, self.height])

    def warp(self, matrix: Floats, width: int, height: int) -> Pixels:
        """Sample through a 2x3 similarity from picture to output coordinates. Outside is black.

        Shrinking in one step either aliases (bilinear) or is slow (area). Halving the part
        that is needed until the rest of the way is short does neither.
        """
        (a, b, x), (c, d, y) = matrix.tolist()
        pixels = self.pixels
        if (halvings := math.floor(0.25 - math.log2(max(math.hypot(a, b), 1e-4)))) > 0:
            step = 2**halvings
            left, top, right, bottom = self._source_area(matrix, width, height, step)
            if left >= right or top >= bottom:
                return np.zeros((height, width, 3), np.uint8)
            pixels = pixels[top:bottom, left:right]
            for _ in range(halvings):
                pixels = cast(Pixels, cv2.resize(pixels, None, fx=0.5, fy=0.5))
            x, y = x + a * left + b * top, y + c * left + d * top
            a, b, c, d = a * step, b * step, c * step, d * step
        # OpenCV puts whole coordinates at pixel centres, and Mien at their corners.
        centred = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
        return cast(Pixels, cv2.warpAffine(pixels, centred, (width, height)))

    def _source_area(
        self, matrix: Floats, width: int, height: int, step: int
    ) -> tuple[int, int, int, int]:
        """The part of the picture that a warp reads, in whole multiples of `step`."""
        (a, b, x), (c, d, y) = cv2.invertAffineTransform(matrix).tolist()
        xs = [x + a * u + b * v for u in (0, width) for v in (0, height)]
        ys = [y + c * u + d * v for u in (0, width) for v in (0, height)]
        return (
            max(int(min(xs) // step) - 1, 0) * step,
            max(int(min(ys) // step) - 1, 0) * step,
            min(int(max(xs) // step) + 2, self.width // step) * step,
            min(int(max(ys) // step) + 2, self.height // step) * step,
        )


@dataclass(frozen=True, slots=True)
class Frame:
    """One picture of a source."""

    picture: Picture
    index: int = 0
    time: float = 0.0
    """Seconds from the start of the source. It never runs backwards."""
