"""Faces in a single picture."""

from functools import partial

import numpy as np

from mien.core import geometry
from mien.core.arrays import Flags, Floats, Integers
from mien.core.concurrency import map_ordered
from mien.core.faces import Detections, Faces
from mien.core.picture import Picture
from mien.detection import search
from mien.detection.alignment import align, roll_of, turn_by
from mien.detection.yunet import YuNet

SURE_SCORE = 0.7
POLISH_ROUNDS = 5
SETTLED_ROLL = np.radians(3)
MIRROR = np.diag([-1.0, 1.0])
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


def large_enough(found: Detections, min_face: float) -> Flags:
    return np.asarray(geometry.extents(found.boxes).max(axis=1) >= min_face)


class PhotoDetector:
    """Sweeps the picture, then takes a close look at each thing that may be a face."""

    def __init__(
        self, detector: YuNet, min_face: int | None = None, min_score: float = SURE_SCORE
    ) -> None:
        self._detector = detector
        self._min_face = min_face
        self._min_score = min_score

    def detect(self, picture: Picture) -> Faces:
        """The picture's faces, from left to right."""
        min_face = self._min_face or search.FOR_PHOTOS.min_face(picture)
        tiles = list(search.tiles(picture.box, search.FOR_PHOTOS.scale(picture, min_face)))
        sweep = partial(search.sweep, self._detector, picture)
        swept = map_ordered(sweep, tiles) if len(tiles) > 2 else map(sweep, tiles)
        proposed = search.without_repeats(Detections.join(list(swept)))
        proposed = proposed[large_enough(proposed, min_face * 0.7)]
        found = self._confirm(picture, proposed)
        found = search.without_repeats(found[found.scores >= self._min_score])
        found = found[large_enough(found, min_face * 0.9)]
        return align(picture, self._polish(picture, found[np.argsort(found.boxes[:, 0])]))

    def _confirm(self, picture: Picture, proposed: Detections) -> Detections:
        """A close look can blur a small face or crop a turned one, so a sure proposal stands."""
        _, seen = search.look(self._detector, picture, proposed.boxes, search.QUICK)
        return Detections.join([seen, proposed[proposed.scores >= 0.8]])

    def _polish(self, picture: Picture, found: Detections) -> Detections:
        """Look at each face upright, for steadier landmarks and so steadier embeddings.

        The detector sees only about half of a tilt, so a tilted face takes a few rounds.
        """
        landmarks, rows = found.landmarks.copy(), np.arange(len(found))
        for _ in range(POLISH_ROUNDS):
            rolls = np.array([roll_of(each) for each in landmarks[rows]])
            upright = np.array([turn_by(-roll) for roll in rolls]).reshape(-1, 2, 2)
            index, seen = self._both_ways(picture, found.boxes[rows], upright)
            landmarks[rows[index]] = seen
            changes = abs(rolls - [roll_of(each) for each in landmarks[rows]])
            if not len(rows := rows[changes > SETTLED_ROLL]):
                break
        return Detections(found.boxes, found.scores, landmarks)

    def _both_ways(self, picture: Picture, boxes: Floats, turns: Floats) -> tuple[Integers, Floats]:
        """The mean of the landmarks seen directly and mirrored, for the boxes that hold a face."""
        total, weights = np.zeros((len(boxes), 5, 2)), np.zeros(len(boxes))
        for view, order in ((turns, slice(None)), (MIRROR @ turns, MIRRORED_LANDMARKS)):
            index, seen = search.look(self._detector, picture, boxes, search.CLOSE, view)
            total[index] += seen.landmarks[:, order] * seen.scores[:, None, None]
            weights[index] += seen.scores
        index = np.flatnonzero(weights)
        return index, total[index] / weights[index, None, None]
