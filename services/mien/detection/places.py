"""Following faces from one frame to its neighbour, by looking again where they were."""

from dataclasses import dataclass

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.faces import Detections
from mien.core.picture import Frame, Picture
from mien.detection import search
from mien.detection.detector import SURE_SCORE
from mien.detection.yunet import YuNet

FOLLOWED_SCORE = 0.55  # a face that was there a frame ago needs less than a new one
WATCH_SECONDS = 0.3


@dataclass(slots=True)
class _Place:
    box: Floats
    since: float
    """When it was proposed, or last held a face."""
    held_face: bool = False


class Places:
    """The places worth a look on every frame: where a face is, just was, or may be.

    It works the same with time running backwards.
    """

    def __init__(self, detector: YuNet, min_face: float) -> None:
        self._detector = detector
        self._min_face = min_face
        self._places: list[_Place] = []

    def __bool__(self) -> bool:
        return bool(self._places)

    @property
    def face_count(self) -> int:
        return sum(place.held_face for place in self._places)

    def watch(self, boxes: Floats, now: float, *, held_face: bool = False) -> None:
        self._places += [_Place(box, now, held_face) for box in boxes]

    def unwatch(self, boxes: Floats) -> None:
        """Drop the places that these boxes cover."""
        if self._places:
            covered = (geometry.iou(_boxes(self._places), boxes) > 0.4).any(axis=1)
            self._places = [self._places[row] for row in np.flatnonzero(~covered)]

    def absorb(self, other: "Places") -> None:
        self._places += other._places

    def visit(self, frame: Frame) -> Detections:
        """The faces at the places, which move along with them."""
        if not self._places:
            return Detections.none()
        places = self._places
        index, found = self._look(frame.picture)
        ranks = np.zeros(len(places))
        rows = {}
        longest_sides = geometry.extents(found.boxes).max(axis=1).tolist()
        for row, (at, score) in enumerate(zip(index, found.scores.tolist(), strict=True)):
            place = places[at]
            place.box, ranks[at] = found.boxes[row], score
            min_score, min_share = (FOLLOWED_SCORE, 0.75) if place.held_face else (SURE_SCORE, 0.9)
            if score >= min_score and longest_sides[row] >= min_share * self._min_face:
                place.since, rows[at] = frame.time, row
                ranks[at] += 1
        for at, place in enumerate(places):
            place.held_face = at in rows

        kept = geometry.distinct(_boxes(places), ranks).tolist()
        self._places = [
            places[at] for at in kept if abs(frame.time - places[at].since) < WATCH_SECONDS
        ]
        return found[[rows[at] for at in kept if at in rows]]

    def _look(self, picture: Picture) -> tuple[list[int], Detections]:
        """A quick look at each place, and a wider one where that leaves it open."""
        boxes = _boxes(self._places)
        index, found = search.look(self._detector, picture, boxes, search.QUICK)
        scores = np.zeros(len(boxes))
        scores[index] = found.scores
        held_face = np.array([place.held_face for place in self._places])
        unsure = np.flatnonzero((scores < SURE_SCORE) & (held_face | (scores >= FOLLOWED_SCORE)))
        if len(unsure):
            again, wider = search.look(self._detector, picture, boxes[unsure], search.WIDE)
            better = wider.scores > scores[unsure[again]]
            index = np.concatenate([index, unsure[again][better]])
            found = Detections.join([found, wider[better]])  # the later row of a place stands
        return index.tolist(), found


def _boxes(places: list[_Place]) -> Floats:
    return np.array([place.box for place in places])
