"""Upright pictures that can be sampled cheaply, anywhere and at any scale."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from mien.core.arrays import Floats, Pixels


class Picture(ABC):
    """The stages read only small parts of a picture, so it need not be held as RGB."""

    width: int
    height: int

    @property
    def box(self) -> Floats:
        return np.array([0.0, 0.0, self.width, self.height])

    def clip(self, boxes: Floats) -> Floats:
        return np.minimum(np.maximum(boxes, 0), (self.width, self.height) * 2)

    @abstractmethod
    def to_rgb(self) -> Pixels:
        """All of the picture, as a new array."""

    def glimpse(self, matrix: Floats, width: int, height: int) -> Pixels:
        """A rough, grey `warp` that reads only the pixels that it lands on, where it can."""
        return cast(Pixels, cv2.cvtColor(self.warp(matrix, width, height), cv2.COLOR_RGB2GRAY))

    @abstractmethod
    def _part(self, left: int, top: int, right: int, bottom: int, halvings: int) -> Pixels:
        """A part in RGB, halved so many times. Its edges are even, and survive the halving."""

    def warp(self, matrix: Floats, width: int, height: int) -> Pixels:
        """RGB through a 2x3 similarity from picture to output coordinates. Outside is black.

        Shrinking in one step either aliases (bilinear) or is slow (area). Halving the part
        that is needed until the rest of the way is short does neither.
        """
        (a, b, x), (c, d, y) = matrix.tolist()
        halvings = max(math.floor(0.25 - math.log2(max(math.hypot(a, b), 1e-4))), 0)
        step = 2**halvings
        left, top, right, bottom = self._area_read(matrix, width, height, max(step, 2))
        if left >= right or top >= bottom:
            return np.zeros((height, width, 3), np.uint8)
        x, y = x + a * left + b * top, y + c * left + d * top
        a, b, c, d = a * step, b * step, c * step, d * step
        # OpenCV puts whole coordinates at pixel centres, and Mien at their corners.
        centred = np.array([[a, b, x + (a + b - 1) / 2], [c, d, y + (c + d - 1) / 2]])
        part = self._part(left, top, right, bottom, halvings)
        return cast(Pixels, cv2.warpAffine(part, centred, (width, height)))

    def _area_read(
        self, matrix: Floats, width: int, height: int, step: int
    ) -> tuple[int, int, int, int]:
        """The part of the picture that a warp reads, in whole multiples of `step`."""
        (a, b, x), (c, d, y) = matrix.tolist()
        inverse = 1 / (a * d - b * c or 1e-12)
        corners = (-x, -y), (width - x, -y), (-x, height - y), (width - x, height - y)
        xs = [(d * u - b * v) * inverse for u, v in corners]
        ys = [(a * v - c * u) * inverse for u, v in corners]
        return (
            max(int(min(xs) // step) - 1, 0) * step,
            max(int(min(ys) // step) - 1, 0) * step,
            min(int(max(xs) // step) + 2, self.width // step) * step,
            min(int(max(ys) // step) + 2, self.height // step) * step,
        )


class RgbPicture(Picture):
    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels
        self.height, self.width = pixels.shape[:2]

    def to_rgb(self) -> Pixels:
        return self._pixels.copy()

    def glimpse(self, matrix: Floats, width: int, height: int) -> Pixels:
        sampled = cv2.warpAffine(self._pixels, matrix, (width, height))
        return cast(Pixels, cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY))

    def _part(self, left: int, top: int, right: int, bottom: int, halvings: int) -> Pixels:
        return halved(self._pixels[top:bottom, left:right], halvings)


def halved(pixels: Pixels, times: int) -> Pixels:
    for _ in range(times):
        pixels = cast(Pixels, cv2.resize(pixels, None, fx=0.5, fy=0.5))
    return pixels


@dataclass(frozen=True, slots=True)
class Frame:
    """One picture of a source."""

    picture: Picture
    index: int = 0
    time: float = 0.0
    """Seconds from the start of the source. It never runs backwards."""
