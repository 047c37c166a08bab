"""What an expression model sees of a crop: the inner face, grey, at FER2013's size."""

from typing import cast

import cv2
import numpy as np

from mien.core.arrays import Pixels
from mien.core.picture import halved

FACE_SIDE = 48
LEFT, TOP = 8, 14
"""Where the face, at twice `FACE_SIDE`, lies in an aligned crop."""


def grey(crop: Pixels) -> Pixels:
    return cast(Pixels, cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY))


def inner_faces(grey_crops: Pixels | list[Pixels]) -> Pixels:
    """(n, 48, 48, 1)"""
    rows, columns = slice(TOP, TOP + 2 * FACE_SIDE), slice(LEFT, LEFT + 2 * FACE_SIDE)
    faces = [halved(crop[rows, columns], 1) for crop in grey_crops]
    return np.array(faces, np.uint8).reshape(-1, FACE_SIDE, FACE_SIDE, 1)
