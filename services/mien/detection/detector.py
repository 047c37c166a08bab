"""Faces in a single picture."""

from functools import partial

import numpy as np

from mien.core import geometry
from mien.core.arrays import Flags
from mien.core.concurrency import map_ordered
from mien.core.faces import Detections, Faces
from mien.core.picture import Picture
from mien.detection import search
from mien.detection.alignment import align, uprighting_turns
from mien.detection.yunet import YuNet

SURE_SCORE = 0.7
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
        swept = map_ordered(sweep, tiles) if len(tiles) > 3 else map(sweep, tiles)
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
        """Average the landmarks seen upright and mirrored, which makes embeddings steadier."""
        upright = uprighting_turns(found.landmarks)
        total, views = np.zeros_like(found.landmarks), np.zeros(len(found))
        for turns, order in ((upright, slice(None)), (MIRROR @ upright, MIRRORED_LANDMARKS)):
            index, seen = search.look(self._detector, picture, found.boxes, search.CLOSE, turns)
            total[index] += seen.landmarks[:, order] * seen.scores[:, None, None]
            views[index] += seen.scores
        landmarks = found.landmarks.copy()
        landmarks[views > 0] = total[views > 0] / views[views > 0, None, None]
        return Detections(found.boxes, found.scores, landmarks)
