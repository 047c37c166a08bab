"""MTCNN (Zhang et al., 2016): three networks, each of which weeds out what the last proposed."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from mien.core import geometry
from mien.core.arrays import Flags, Floats, Integers, Pixels
from mien.core.concurrency import map_ordered
from mien.core.faces import NO_FACES, Detections, Faces
from mien.core.picture import Picture
from mien.detection.alignment import align
from mien.detection.search import Effort
from mien.models.runtime import Network

CELL, STRIDE = 12, 2  # the pixels that P-Net judges at once, and its step
REFINING_SIDE, FINAL_SIDE = 24, 48
LEVEL_RATIO = 0.709  # halves the area
PROPOSING_SCORE, REFINING_SCORE = 0.6, 0.7
OVERLAP_IN_LEVEL, OVERLAP = 0.5, 0.7
STRIP_PIXELS = 60_000  # more fall out of the processor's cache
BATCH = 32


class _Strip(NamedTuple):
    """Some rows of one level of the pyramid."""

    pixels: Pixels
    top: int
    scale: float


class _Guesses(NamedTuple):
    boxes: Floats
    scores: Floats
    shifts: Floats
    """How each edge should move, as a share of its box."""
    landmarks: Floats
    """As shares of the box: five x and then five y. Only O-Net gives them."""

    @staticmethod
    def of(boxes: Floats, outputs: Floats, min_score: float) -> "_Guesses":
        scores = 1 / (1 + np.exp(-outputs[:, 0].clip(-30)))
        return _Guesses(boxes, scores, outputs[:, 1:5], outputs[:, 5:]).only(scores >= min_score)

    @staticmethod
    def join(parts: Sequence["_Guesses"]) -> "_Guesses":
        return _Guesses(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, rows: Flags | Integers) -> "_Guesses":
        return _Guesses(*(column[rows] for column in self))

    def distinct(self, max_iou: float) -> "_Guesses":
        corners_and_sides = np.hstack([self.boxes[:, :2], geometry.extents(self.boxes)])
        kept = cv2.dnn.NMSBoxes(corners_and_sides.tolist(), self.scores.tolist(), 0, max_iou)
        return self.only(np.array(kept, np.intp))

    def shifted(self) -> Floats:
        return self.boxes + self.shifts * np.tile(geometry.extents(self.boxes), 2)

    def squares(self) -> Floats:
        boxes = self.shifted()
        halves = geometry.extents(boxes).max(axis=1, keepdims=True).clip(1) / 2
        return np.hstack([geometry.centres(boxes) - halves, geometry.centres(boxes) + halves])


class Mtcnn:
    def __init__(
        self, networks: Sequence[Network], effort: Effort, min_face: int | None, min_score: float
    ) -> None:
        self._propose, self._refine, self._finish = networks
        self._effort = effort
        self._min_face = min_face
        self._min_score = min_score

    def detect(self, picture: Picture) -> Faces:
        """The picture's faces, from left to right."""
        strips = _strips(picture, CELL / (self._min_face or self._effort.min_face(picture)))
        if not (proposals := list(map_ordered(self._proposals, strips))):
            return NO_FACES
        boxes = _Guesses.join(proposals).distinct(OVERLAP).squares()
        if len(boxes):
            outputs = _judged(self._refine, picture, boxes, REFINING_SIDE)
            boxes = _Guesses.of(boxes, outputs, REFINING_SCORE).distinct(OVERLAP).squares()
        if not len(boxes):
            return NO_FACES
        final = _Guesses.of(
            boxes, _judged(self._finish, picture, boxes, FINAL_SIDE), self._min_score
        )
        shares = final.landmarks.reshape(-1, 2, 5).transpose(0, 2, 1)
        landmarks = final.boxes[:, None, :2] + shares * geometry.extents(final.boxes)[:, None]
        found = Detections(final.shifted(), final.scores, landmarks)
        found = found[geometry.distinct(found.boxes, found.scores, OVERLAP)]
        return align(picture, found[np.argsort(found.boxes[:, 0])])

    def _proposals(self, strip: _Strip) -> _Guesses:
        (output,) = self._propose(strip.pixels[None])
        rows, columns = np.nonzero(output[0] > 0)  # the rest are below a half
        corners = np.column_stack([columns * STRIDE, rows * STRIDE + strip.top])
        boxes = np.hstack([corners, corners + CELL]) / strip.scale
        guesses = _Guesses.of(boxes, output[:, rows, columns].T, PROPOSING_SCORE)
        return guesses.distinct(OVERLAP_IN_LEVEL)


def _strips(picture: Picture, scale: float) -> Iterator[_Strip]:
    """The pyramid from `scale` down, in strips that overlap just enough to miss no cell."""
    first, size = scale, np.array([picture.width, picture.height])
    if size.min() * scale < CELL:
        return
    width, height = (size * scale).astype(int).tolist()
    level = base = picture.warp(np.array([[scale, 0, 0], [0, scale, 0]]), width, height)
    while min(level.shape[:2]) >= CELL:
        step = STRIDE * max(STRIP_PIXELS // level.shape[1] // STRIDE, 2 * CELL)
        for top in range(0, len(level) - CELL + 1, step):
            yield _Strip(level[top : top + step + CELL - STRIDE], top, scale)
        scale *= LEVEL_RATIO
        zoom = scale / first
        level = cast(Pixels, cv2.resize(base, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
        if zoom < 0.3:  # so that no level reads far more pixels than it has
            base, first = level, scale


def _judged(network: Network, picture: Picture, squares: Floats, side: int) -> Floats:
    """A row of the network's outputs for each square."""

    def window(square: Floats) -> Pixels:
        left, top, right, _ = square.tolist()
        zoom = side / (right - left)
        return picture.warp(np.array([[zoom, 0, -zoom * left], [0, zoom, -zoom * top]]), side, side)

    def judge(batch: Floats) -> Floats:
        return network(np.array([window(square) for square in batch]))[..., 0, 0]

    batches = np.array_split(squares, math.ceil(len(squares) / BATCH))
    return np.concatenate(list(map_ordered(judge, batches)))
