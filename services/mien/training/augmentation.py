"""Other ways in which a face might have been seen."""

from typing import cast

import cv2
import numpy as np

from mien.core.arrays import Pixels
from mien.core.faces import CROP_SIDE
from mien.expression.framing import FACE_SIDE, LEFT, TOP

_LEVELS = np.linspace(0, 1, 256)
_CENTRE = LEFT + FACE_SIDE - 0.5, TOP + FACE_SIDE - 0.5


def varied(crop: Pixels, random: np.random.Generator) -> Pixels:
    """A crop mirrored, nudged, relit, and sometimes blurred or partly hidden."""
    matrix = cv2.getRotationMatrix2D(_CENTRE, random.normal(0, 4), np.exp(random.normal(0, 0.05)))
    matrix[:, 2] = matrix[:, 2] + random.normal(0, 2, 2)
    crop = crop[:, ::-1] if random.random() < 0.5 else crop
    seen = cv2.warpAffine(crop, matrix, (CROP_SIDE, CROP_SIDE), borderMode=cv2.BORDER_REPLICATE)
    tones = _LEVELS ** np.exp(random.normal(0, 0.2)) * 255 * random.uniform(0.75, 1)
    seen = cv2.LUT(seen, tones.astype(np.uint8))
    if random.random() < 0.15:
        seen = cv2.GaussianBlur(seen, (0, 0), random.uniform(0.8, 2))
    if random.random() < 0.3:
        (x, y), (width, height) = random.integers(0, 90, 2), random.integers(14, 36, 2)
        seen[y : y + height, x : x + width] = random.integers(256)
    return cast(Pixels, seen)
