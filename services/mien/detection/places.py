"""Following faces from one frame to its neighbour, by looking again where they were.

Each look decides the next, so it is aimed in whole pixels and degrees. Otherwise the last digits,
in which two runtimes differ, would grow into different answers.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.faces import Detections
from mien.core.picture import Frame, Picture
from mien.detection import search
from mien.detection.alignment import roll_of, turn_by
from mien.detection.patch import Patch
from mien.detection.yunet import YuNet

WATCH_SECONDS = 0.3
CARRY_SECONDS = 0.26  # how long unchanged pixels may stand in for the detector
UNSURE_SCORE = 0.7
HOPELESS_SCORE = 0.6
TILT_SCORE = 0.8  # below this, landmarks are too rough to turn a window by
LEAST_TILT, TILT_STEP = math.radians(8), math.radians(1)


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    """What the detector saw at one place, in one frame."""

    box: Floats
    score: float
    landmarks: Floats


class Spot(NamedTuple):
    """A look, moved to where its pixels are in this frame."""

    look: Look
    box: Floats
    shift: tuple[float, float] = (0, 0)


def boxes_of(items: Sequence["Spot | _Place"]) -> Floats:
    return np.array([item.box for item in items]).reshape(-1, 4)


class _State(Enum):
    """The score and the share of the smallest size that a face at such a place needs.

    Looking frame after frame finds the best view of anything, so a new face needs a high score.
    """

    PROPOSED = 0.75, 0.9
    LOST = 0.7, 0.75
    FOLLOWED = 0.55, 0.75


@dataclass(slots=True, eq=False)
class _Place:
    box: Floats
    score: float
    state: _State
    since: float
    """When it was proposed, or last held a face."""
    spot: Spot | None = None
    patch: Patch | None = None
    looked_at: float = 0.0

    @property
    def turn(self) -> Floats:
        """The detector sees only part of a tilt, so each look starts from what the last one saw."""
        roll = 0.0
        if self.spot and self.score >= TILT_SCORE:
            roll = roll_of(self.spot.look.landmarks)
        return turn_by(-round(roll / TILT_STEP) * TILT_STEP if abs(roll) > LEAST_TILT else 0)

    def carry(self, frame: Frame) -> bool:
        """Move the last look along with its pixels, if it is recent and they are unchanged."""
        if not (self.spot and self.patch) or abs(frame.time - self.looked_at) > CARRY_SECONDS:
            return False
        if (shift := self.patch.find(frame.picture)) is None:
            return False
        self.box = self.spot.look.box + (*shift, *shift)  # noqa: RUF005 - a sum of arrays
        self.spot = Spot(self.spot.look, self.box, shift)
        return True

    def take(self, look: Look | None, frame: Frame) -> None:
        self.score, self.spot, self.patch, self.looked_at = 0.0, None, None, frame.time
        if look:
            self.box, self.score, self.spot = look.box, look.score, Spot(look, look.box)
            self.patch = Patch(frame.picture, look.box.round())

    def is_unsure_of(self, quick: Look | None) -> bool:
        score = quick.score if quick else 0.0
        promising = self.state is _State.FOLLOWED or max(score, self.score) >= UNSURE_SCORE
        return promising and score < max(self.state.value[0], UNSURE_SCORE)

    def has_face(self, min_face: float) -> bool:
        min_score, min_share = self.state.value
        x1, y1, x2, y2 = self.box.tolist()
        return self.score >= min_score and max(x2 - x1, y2 - y1) >= min_share * min_face


class Places:
    """The places worth a look on every frame: where a face is, just was, or may be.

    It works the same with time running backwards.
    """

    def __init__(self, detector: YuNet, min_face: float) -> None:
        self._detector = detector
        self._min_face = min_face
        self._places: list[_Place] = []
        self.arrivals: list[Spot] = []
        """The last visit's faces that the visit before did not have."""
        self.departures = 0

    def propose(self, found: Detections, now: float) -> None:
        proposals = zip(found.boxes, found.scores.tolist(), strict=True)
        self._places += [_Place(box, score, _State.PROPOSED, now) for box, score in proposals]

    def follow(self, faces: Iterable[Spot], now: float) -> None:
        self._places += [_Place(face.box, face.look.score, _State.FOLLOWED, now) for face in faces]

    def unwatch(self, faces: Sequence[Spot]) -> None:
        """Drop the places that these faces cover."""
        if self._places and faces:
            covered = (geometry.iou(boxes_of(self._places), boxes_of(faces)) > 0.4).any(axis=1)
            self._places = [self._places[row] for row in np.flatnonzero(~covered)]

    def absorb(self, other: "Places") -> None:
        self._places += other._places

    def visit(self, frame: Frame) -> list[Spot]:
        """The faces at the places, which move along with them."""
        self.arrivals, self.departures = [], 0
        if stale := [place for place in self._places if not place.carry(frame)]:
            for place, look in zip(stale, self._look(frame.picture, stale), strict=True):
                place.take(look, frame)
        places = self._places
        if len(places) > 1:
            ranks = np.array([place.score + place.has_face(self._min_face) for place in places])
            places = [places[row] for row in geometry.distinct(boxes_of(places), ranks)]
        self._places = [place for place in places if self._advance(place, frame.time)]
        return [each.spot for each in self._places if each.spot and each.state is _State.FOLLOWED]

    def _advance(self, place: _Place, now: float) -> bool:
        """Move a place to its next state, and say whether it is still worth watching."""
        if place.spot and place.has_face(self._min_face):
            if place.state is not _State.FOLLOWED:
                self.arrivals.append(place.spot)
            place.state, place.since = _State.FOLLOWED, now
        elif place.state is _State.FOLLOWED:
            place.state = _State.LOST
            self.departures += 1
        elif place.state is _State.PROPOSED and place.score < HOPELESS_SCORE:
            return False
        return abs(now - place.since) < WATCH_SECONDS

    def _look(self, picture: Picture, places: list[_Place]) -> list[Look | None]:
        """A quick look at each place, and a wider one where that leaves it open."""
        looks = self._looks(picture, places, search.QUICK)
        unsure = [place for place in places if place.is_unsure_of(looks.get(place))]
        for place, wider in self._looks(picture, unsure, search.WIDE).items():
            if place not in looks or wider.score > looks[place].score:
                looks[place] = wider
        return [looks.get(place) for place in places]

    def _looks(
        self, picture: Picture, places: list[_Place], window: search.Window
    ) -> dict[_Place, Look]:
        if not places:
            return {}
        boxes, turns = boxes_of(places).round(), np.array([place.turn for place in places])
        index, found = search.look(self._detector, picture, boxes, window, turns)
        looks = map(Look, found.boxes, found.scores.tolist(), found.landmarks)
        return {places[at]: look for at, look in zip(index.tolist(), looks, strict=True)}
