"""The two ways to look for faces: a coarse sweep of an area, and a close look at one place.

A sweep shrinks the picture until the smallest face sought is barely visible, and only proposes.
A look shows the detector one small window with the face at the size that it judges best.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats, Integers
from mien.core.concurrency import map_ordered
from mien.core.faces import Detections
from mien.core.picture import Picture
from mien.detection.yunet import SIDE_MULTIPLE, YuNet

FAINT_SCORE = 0.35  # worth a closer look, though not yet a face
SMALLEST_DEFAULT_FACE = 24
SWEPT_FACE = 12, 16  # the least and the most pixels that the smallest face covers in a sweep
TILE_SIDE = 768  # larger inputs fall out of the processor's cache
TILE_OVERLAP = 128  # a face up to this size lies whole in some tile; larger ones are left to...
LEVEL_RATIO = 5  # ...a sweep this much coarser
WINDOWS_PER_BATCH = 16
_UNTURNED = np.eye(2)


@dataclass(frozen=True)
class Tile:
    """One input of a sweep: `width` x `height` pixels from `left, top` of the scaled picture."""

    scale: float
    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Window:
    """The geometry of a look: a square of `side` pixels, with the face `face` pixels across."""

    side: int
    face: int
    max_zoom: float = math.inf
    """Enlarging a small face sharpens its landmarks, but the blur lowers its score."""


QUICK = Window(side=96, face=56, max_zoom=1.4)
WIDE = Window(side=192, face=120, max_zoom=1.0)
CLOSE = Window(side=128, face=80, max_zoom=2.5)


@dataclass(frozen=True)
class Effort:
    """How finely pictures are swept."""

    faces_across: int
    """The default smallest face is this fraction of the picture, so the cost stays level."""
    pixels: int
    """A sweep of no more than this is cheap enough to be finer than it has to be."""

    def min_face(self, picture: Picture) -> float:
        return max(
            SMALLEST_DEFAULT_FACE, math.sqrt(picture.width * picture.height) / self.faces_across
        )

    def scale(self, picture: Picture, min_face: float) -> float:
        affordable = math.sqrt(self.pixels / (picture.width * picture.height))
        least, most = (side / min_face for side in SWEPT_FACE)
        return min(max(affordable, least), most)


FOR_PHOTOS = Effort(faces_across=75, pixels=960 * 720)
FOR_VIDEO = Effort(faces_across=40, pixels=640 * 360)


def tiles(area: Floats, scale: float) -> Iterator[Tile]:
    """Cover an area at `scale`, then at coarser scales until a face that fills it is small."""
    while True:
        x1, y1, x2, y2 = (area * scale).tolist()
        for top, height in _spans(y1, y2):
            for left, width in _spans(x1, x2):
                yield Tile(scale, left, top, width, height)
        shorter = min(x2 - x1, y2 - y1)
        if shorter <= TILE_OVERLAP:
            return
        scale *= max(1 / LEVEL_RATIO, TILE_OVERLAP / 2 / shorter)


def _spans(start: float, stop: float) -> list[tuple[int, int]]:
    """Equal, overlapping stretches that cover an interval, as starts and lengths."""
    length = stop - start
    count = max(math.ceil((length - TILE_OVERLAP) / (TILE_SIDE - TILE_OVERLAP)), 1)
    step = (length - TILE_OVERLAP) / count
    side = max(math.ceil((step + TILE_OVERLAP) / SIDE_MULTIPLE), 1) * SIDE_MULTIPLE
    margin = (side - step - TILE_OVERLAP) / 2
    return [(round(start - margin + index * step), side) for index in range(count)]


def sweep(detector: YuNet, picture: Picture, tile: Tile) -> Detections:
    """Anything in a tile that may be a face."""
    matrix = np.array([[tile.scale, 0, -tile.left], [0, tile.scale, -tile.top]])
    _, found = detector(picture.warp(matrix, tile.width, tile.height)[None], FAINT_SCORE)
    found = without_repeats(found)
    corner = np.array([tile.left, tile.top])
    return Detections(
        (found.boxes + np.tile(corner, 2)) / tile.scale,
        found.scores,
        (found.landmarks + corner) / tile.scale,
    )


def without_repeats(found: Detections) -> Detections:
    return found[geometry.distinct(found.boxes, found.scores)]


def look(
    detector: YuNet, picture: Picture, boxes: Floats, window: Window, turns: Floats | None = None
) -> tuple[Integers, Detections]:
    """Look closely at each box. Gives the indices of those that hold a face, and the faces.

    `turns` (n, 2, 2) rotates or mirrors each window. Landmarks are mapped back through it.
    """
    if not len(boxes):
        return np.empty(0, np.intp), Detections.none()
    centres, sizes = geometry.centres(boxes), geometry.sizes(boxes)
    zooms = np.minimum(window.face / sizes, window.max_zoom)
    linear = zooms[:, None, None] * (_UNTURNED if turns is None else turns)
    matrices = np.concatenate([linear, window.side / 2 - linear @ centres[..., None]], axis=2)

    def look_from(start: int) -> tuple[Integers, Detections]:
        chunk = matrices[start : start + WINDOWS_PER_BATCH]
        images = np.array([picture.warp(matrix, window.side, window.side) for matrix in chunk])
        image, seen = detector(images, FAINT_SCORE)
        return image + start, seen

    starts = range(0, len(boxes), WINDOWS_PER_BATCH)
    indices, batches = zip(*map_ordered(look_from, starts), strict=True)
    index, found = np.concatenate(indices), Detections.join(batches)
    offsets = geometry.centres(found.boxes) - window.side / 2
    best = _best_fits(index, found, offsets, (sizes * zooms)[index])
    index, found = index[best], found[best]

    # A turn is orthogonal, so multiplying by the map from the other side undoes it.
    back = linear[index] / zooms[index, None, None] ** 2
    points = np.concatenate([offsets[best, None], found.landmarks - window.side / 2], axis=1)
    points = points @ back + centres[index, None]
    halves = geometry.extents(found.boxes) / (2 * zooms[index, None])
    boxes = np.concatenate([points[:, 0] - halves, points[:, 0] + halves], axis=1)
    return index, Detections(boxes, found.scores, points[:, 1:])


def _best_fits(window: Integers, found: Detections, offsets: Floats, sizes: Floats) -> Integers:
    """For each window, the anchor most like the face expected there, and not its neighbour."""
    misfit = np.hypot(*offsets.T) / sizes + abs(np.log(geometry.sizes(found.boxes) / sizes)) / 2
    merit = found.scores - np.maximum(misfit, 0.3)
    ranked = merit.argsort()
    ranked = ranked[misfit[ranked] < 0.7]
    best = dict(zip(window[ranked].tolist(), ranked.tolist(), strict=True))  # the last one stays
    return np.array(list(best.values()), np.intp)
