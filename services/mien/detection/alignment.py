"""From detections to faces: the aligned crop, the pose and the quality of each."""

import numpy as np

from mien.core.arrays import Floats
from mien.core.faces import CROP_SIDE, NO_FACES, Detections, Faces
from mien.core.geometry import fit_similarity
from mien.core.picture import Picture
from mien.detection.pose import head_poses
from mien.detection.quality import merits

# Where ArcFace-style embedders expect the five landmarks in a 112x112 crop.
TEMPLATE = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)


def align(picture: Picture, found: Detections) -> Faces:
    if not len(found):
        return NO_FACES
    crops = np.empty((len(found), CROP_SIDE, CROP_SIDE, 3), np.uint8)
    for crop, matrix in zip(crops, fit_similarity(found.landmarks, TEMPLATE), strict=True):
        crop[:] = picture.warp(matrix, CROP_SIDE, CROP_SIDE)
    poses = head_poses(found.landmarks)
    return Faces(
        boxes=picture.clip(found.boxes),
        scores=found.scores,
        landmarks=found.landmarks,
        crops=crops,
        poses=poses,
        merits=merits(picture, found, crops, poses),
    )


def uprighting_turns(landmarks: Floats) -> Floats:
    """The 2x2 rotation that stands each face upright."""
    linear = fit_similarity(landmarks, TEMPLATE)[..., :2]
    turns: Floats = linear / np.hypot(linear[:, 0, 0], linear[:, 0, 1])[:, None, None]
    return turns
