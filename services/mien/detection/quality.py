"""How fit a crop is for recognition."""

import cv2
import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats, Pixels
from mien.core.faces import Detections
from mien.core.picture import Picture

# For each measure, the value at which a crop is worthless and the value at which it is ideal.
SIZE = (16, 56)
SHARPNESS = (0.03, 0.13)
TURN = (110, 20)
SCORE = (0.72, 0.88)
SHARE_IN_VIEW = (0.5, 0.9)
_WORST, _BEST = np.array([SIZE, SHARPNESS, TURN, SCORE, SHARE_IN_VIEW]).T


def merits(picture: Picture, found: Detections, crops: Pixels, poses: Floats) -> Floats:
    """The columns of `Faces.merits`. A hidden face shows in the detector's score."""
    in_view = geometry.intersections(found.boxes, picture.box[None])[:, 0]
    measures = np.column_stack(
        [
            geometry.sizes(found.boxes),
            [sharpness(crop) for crop in crops],
            np.hypot(poses[:, 0], poses[:, 1]),
            found.scores,
            in_view / geometry.areas(found.boxes),
        ]
    )
    graded: Floats = ((measures - _WORST) / (_BEST - _WORST)).clip(0, 1)
    graded[:, 3] *= graded[:, 4]
    return graded[:, :4]


def sharpness(crop: Pixels) -> float:
    """Detail about the eyes, nose and mouth, relative to contrast so that dim is not blurred.

    It is measured at half size, where noise and block edges pass less easily for detail.
    """
    grey = cv2.resize(cv2.cvtColor(crop[36:104, 24:88], cv2.COLOR_RGB2GRAY), (32, 34))
    detail = cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S)[1:-1, 1:-1])[1].item()
    return float(detail / (4 * (cv2.meanStdDev(grey)[1].item() + 2)))
