"""From detections to faces: the aligned crop, the pose and the quality of each."""

import cmath
import math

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
_TEMPLATE_SPOKES = (TEMPLATE - TEMPLATE.mean(axis=0)) @ (1, -1j)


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


def roll_of(landmarks: Floats) -> float:
    """How far a face leans clockwise, in radians: the turn that aligning it takes away."""
    return cmath.phase(np.dot(landmarks @ (1, 1j), _TEMPLATE_SPOKES))


def turn_by(radians: float) -> Floats:
    cosine, sine = math.cos(radians), math.sin(radians)
    return np.array([[cosine, -sine], [sine, cosine]])
