"""Following faces from one frame to its neighbour, by looking again where they were."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.faces import Detections
from mien.core.picture import Frame, Picture
from mien.detection import search
from mien.detection.yunet import YuNet

WATCH_SECONDS = 0.3
UNSURE_SCORE = 0.7


class _State(Enum):
    """The score and the share of the smallest size that a face at such a place needs.

    Looking frame after frame finds the best view of anything, so a new face needs a high score.
    """

    PROPOSED = 0.75, 0.9
    LOST = 0.7, 0.75
    FOLLOWED = 0.55, 0.75


@dataclass(slots=True)
class _Place:
    box: Floats
    since: float
    """When it was proposed, or last held a face."""
    state: _State
    score: float = 0.0
    """At the last look, or in the sweep that proposed it."""

    def is_unsure_of(self, quick_score: float) -> bool:
        promising = self.state is _State.FOLLOWED or max(quick_score, self.score) >= UNSURE_SCORE
        return promising and quick_score < max(self.state.value[0], UNSURE_SCORE)


class Places:
    """The places worth a look on every frame: where a face is, just was, or may be.

    It works the same with time running backwards.
    """

    def __init__(self, detector: YuNet, min_face: float) -> None:
        self._detector = detector
        self._min_face = min_face
        self._places: list[_Place] = []
        self.arrivals: list[Floats] = []
        """The boxes of the last visit's faces that the visit before did not have."""
        self.departures = 0

    def propose(self, found: Detections, now: float) -> None:
        proposals = zip(found.boxes, found.scores.tolist(), strict=True)
        self._places += [_Place(box, now, _State.PROPOSED, score) for box, score in proposals]

    def follow(self, boxes: list[Floats], now: float) -> None:
        self._places += [_Place(box, now, _State.FOLLOWED) for box in boxes]

    def unwatch(self, boxes: Floats) -> None:
        """Drop the places that these boxes cover."""
        if self._places:
            covered = (geometry.iou(self._boxes(), boxes) > 0.4).any(axis=1)
            self._places = [self._places[row] for row in np.flatnonzero(~covered)]

    def absorb(self, other: "Places") -> None:
        self._places += other._places

    def visit(self, frame: Frame) -> Detections:
        """The faces at the places, which move along with them."""
        self.arrivals, self.departures = [], 0
        if not self._places:
            return Detections.none()
        rows, found = self._look(frame.picture)
        scores, sides = found.scores.tolist(), geometry.extents(found.boxes).max(axis=1).tolist()
        ranks, faces = np.zeros(len(self._places)), set()
        for at, row in rows.items():
            place = self._places[at]
            place.box, ranks[at] = found.boxes[row], scores[row]
            min_score, min_share = place.state.value
            if scores[row] >= min_score and sides[row] >= min_share * self._min_face:
                faces.add(at)
                ranks[at] += 1

        kept = geometry.distinct(self._boxes(), ranks).tolist()
        self._places = [
            self._places[at]
            for at in kept
            if self._advance(self._places[at], frame.time, at in faces, ranks[at])
        ]
        return found[[rows[at] for at in kept if at in faces]]

    def _advance(self, place: _Place, now: float, has_face: bool, score: float) -> bool:
        """Move a place to its next state, and say whether it is still worth watching."""
        place.score = score
        if has_face:
            if place.state is not _State.FOLLOWED:
                self.arrivals.append(place.box)
            place.state, place.since = _State.FOLLOWED, now
        elif place.state is _State.FOLLOWED:
            place.state = _State.LOST
            self.departures += 1
        elif place.state is _State.PROPOSED and score < 0.6:
            return False
        return abs(now - place.since) < WATCH_SECONDS

    def _look(self, picture: Picture) -> tuple[dict[int, int], Detections]:
        """A quick look at each place, and a wider one where that leaves it open.

        Gives the row of the detection at each place that has one.
        """
        boxes = self._boxes()
        index, found = search.look(self._detector, picture, boxes, search.QUICK)
        rows = {at: row for row, at in enumerate(index.tolist())}
        scores = np.zeros(len(boxes))
        scores[index] = found.scores
        unsure = [at for at, place in enumerate(self._places) if place.is_unsure_of(scores[at])]
        if not unsure:
            return rows, found
        index, wider = search.look(self._detector, picture, boxes[unsure], search.WIDE)
        for row, at in enumerate(np.take(unsure, index).tolist()):
            if wider.scores[row] > scores[at]:
                rows[at] = len(found) + row
        return rows, Detections.join([found, wider])

    def _boxes(self) -> Floats:
        return np.array([place.box for place in self._places])
