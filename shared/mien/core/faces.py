"""Batches of faces, as arrays with one row for each face. An empty batch is an ordinary value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mien.core.arrays import Flags, Floats, Integers, Pixels

CROP_SIDE = 112
USABLE_QUALITY = 0.2
"""Below this, a crop says too little about who it shows to be worth a name."""


@dataclass(frozen=True)
class Detections:
    """Where faces are, in pixels of the upright, full-size picture."""

    boxes: Floats
    """(n, 4)"""
    scores: Floats
    """(n,), the detector's confidence from 0 to 1."""
    landmarks: Floats
    """(n, 5, 2): two eyes, the nose, two mouth corners; the picture's left first."""

    @staticmethod
    def none() -> "Detections":
        return Detections(np.empty((0, 4)), np.empty(0), np.empty((0, 5, 2)))

    @staticmethod
    def join(batches: Sequence["Detections"]) -> "Detections":
        if len(batches) < 2:
            return batches[0] if batches else Detections.none()
        return Detections(
            np.concatenate([batch.boxes for batch in batches]),
            np.concatenate([batch.scores for batch in batches]),
            np.concatenate([batch.landmarks for batch in batches]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Integers | Flags | list[int] | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Faces(Detections):
    """Detections with all that later stages need of the picture."""

    crops: Pixels
    """(n, 112, 112, 3), RGB, aligned to the ArcFace template."""
    poses: Floats
    """(n, 3): yaw, pitch and roll in degrees."""
    merits: Floats
    """(n, 4): how good the size, sharpness, pose and framing are, each from 0 to 1."""

    @property
    def yaws(self) -> Floats:
        return self.poses[:, 0]

    @property
    def qualities(self) -> Floats:
        """(n,), how fit each crop is for recognition, from 0 to 1."""
        return np.asarray(self.merits.prod(axis=1))


NO_FACES = Faces(
    **vars(Detections.none()),
    crops=np.empty((0, CROP_SIDE, CROP_SIDE, 3), np.uint8),
    poses=np.empty((0, 3)),
    merits=np.empty((0, 4)),
)


@dataclass(frozen=True, slots=True)
class Sighting:
    """What detection saw in one frame of a video."""

    frame: int
    time: float
    faces: Faces
    cut: bool
    """Whether the frame starts a new shot."""


@dataclass(frozen=True, slots=True)
class TrackedFrame:
    """A sighting whose faces have been joined to those of earlier frames."""

    frame: int
    time: float
    faces: Faces
    tracks: list[int]
    """The track of each face."""
    doubted: list[int]
    """The rows of the faces that may not be who their track was until now."""
    sampled: list[int]
    """The rows of the faces worth embedding."""
    ended: list[int]
    """Tracks that will not be seen again."""
