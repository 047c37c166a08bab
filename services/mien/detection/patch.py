"""Finding a face's own pixels again, which costs a tenth of a look by the detector."""

import math

import cv2
import numpy as np

from mien.core.arrays import Floats, Pixels
from mien.core.picture import Picture

SIDE = 28
REACH = 4  # how far it is sought, in the patch's pixels
MIN_CORRELATION = 0.92


class Patch:
    """The grey levels in a box, as they were when the detector last looked at it."""

    def __init__(self, picture: Picture, box: Floats) -> None:
        x1, y1, x2, y2 = box.tolist()
        self._zoom = SIDE / math.sqrt((x2 - x1) * (y2 - y1))
        self._origin = self._centre = complex(x1 + x2, y1 + y2) / 2
        self._grey = self._sample(picture, SIDE)

    def find(self, picture: Picture) -> tuple[float, float] | None:
        """How far the patch has moved since it was taken, unless it has changed or gone."""
        around = self._sample(picture, SIDE + 2 * REACH)
        fits = cv2.matchTemplate(around, self._grey, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(fits)
        if best < MIN_CORRELATION or not (0 < x < 2 * REACH and 0 < y < 2 * REACH):
            return None
        step = complex(
            x + _peak(*fits[y, x - 1 : x + 2].tolist()) - REACH,
            y + _peak(*fits[y - 1 : y + 2, x].tolist()) - REACH,
        )
        self._centre += step / self._zoom
        moved = self._centre - self._origin
        return moved.real, moved.imag

    def _sample(self, picture: Picture, side: int) -> Pixels:
        shift = complex(side, side) / 2 - self._zoom * self._centre
        matrix = np.array([[self._zoom, 0, shift.real], [0, self._zoom, shift.imag]])
        return picture.glimpse(matrix, side, side)


def _peak(before: float, at: float, after: float) -> float:
    """Where a parabola through three neighbours peaks, relative to the middle one."""
    return (after - before) / (2 * (2 * at - before - after) + 1e-9)
