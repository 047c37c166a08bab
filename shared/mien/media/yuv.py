"""A decoder's own planes as a picture. Converting whole frames would cost as much as detection."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import cast

import cv2
import numpy as np

from mien.core.arrays import Floats, Pixels
from mien.core.picture import Picture, halved

# The shares of red and blue in brightness, by FFmpeg's number for the colour space.
BT601 = 0.299, 0.114
_SHARES = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}


@cache
def rgb_matrix(colour_space: int, full_range: bool) -> Floats:
    """The 3x4 map from Y, U, V and one to red, green and blue."""
    red, blue = _SHARES.get(colour_space, BT601)
    luma = np.array([red, 1 - red - blue, blue])
    to_yuv = np.array(
        [luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)]
    )
    spans, black = ((255, 255, 255), 0) if full_range else ((219, 224, 224), 16)
    linear = np.linalg.inv(to_yuv) * 255 / spans
    return np.column_stack([linear, -linear @ (black, 128, 128)])


class YuvPicture(Picture):
    """8-bit 4:2:0, as nearly all video is."""

    def __init__(
        self, planes: Sequence[Pixels], matrix: Floats, convert_all: Callable[[], Pixels]
    ) -> None:
        self._luma, *self._chroma = planes
        self._matrix = matrix
        self._convert_all = convert_all
        self.height, self.width = self._luma.shape

    def to_rgb(self) -> Pixels:
        return self._convert_all()

    def glimpse(self, matrix: Floats, width: int, height: int) -> Pixels:
        return cast(Pixels, cv2.warpAffine(self._luma, matrix, (width, height)))

    def _part(self, left: int, top: int, right: int, bottom: int, halvings: int) -> Pixels:
        luma = halved(self._luma[top:bottom, left:right], halvings)
        u, v = (plane[top // 2 : bottom // 2, left // 2 : right // 2] for plane in self._chroma)
        if halvings:
            chroma = halved(u, halvings - 1), halved(v, halvings - 1)
        else:
            chroma = _doubled(u), _doubled(v)
        return cast(Pixels, cv2.transform(cv2.merge([luma, *chroma]), self._matrix))


def _doubled(plane: Pixels) -> Pixels:
    return cast(Pixels, cv2.resize(plane, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST))
