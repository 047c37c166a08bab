"""Tracking by detection, after Deep SORT (Wojke, Bewley and Paulus, 2017)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats, unit
from mien.core.faces import USABLE_QUALITY, Faces, Sighting, TrackedFrame
from mien.tracking.appearance import Appearance, colour_layout
from mien.tracking.assignment import cheapest_pairs
from mien.tracking.kalman import Motion
from mien.tracking.sampling import Sampler

LOST_SECONDS = 1.5  # longer bridges more occlusions, and offers more newcomers an old track
GAP_SECONDS = 0.25  # unseen for longer, a face has to show again who it is
CROSSING_IOU = 0.15
MAX_SIZE_RATIO = 2.0
APPEARANCE_WEIGHT = 2.0
HIGHEST_COST = 4.5
LIKENESS_AFTER_CUT = 0.85  # a flash looks like a cut; after a real one the tracks end
# A look "jumps" when it changes several times as much as is usual for its track.
JUMP_RATIO, SMALLEST_JUMP, LARGEST_JUMP = 5.0, 0.1, 0.45


@dataclass(frozen=True, slots=True)
class _Observation:
    centre: complex
    size: float
    quality: float
    look: Floats
    crossing: bool


class _Track:
    def __init__(self, number: int, first: _Observation, time: float, sampler: Sampler) -> None:
        self.number = number
        self.motion = Motion(first.centre, first.size, time)
        self.sampler = sampler
        self.last, self.last_seen = first, time
        self._usual_look = first.look
        self._usual_change = 0.04
        self._usual_quality = first.quality

    def cost(self, seen: _Observation, time: float, cut: bool) -> float:
        """How badly a face fits this track; infinite if it cannot be this track's."""
        distance = abs(seen.centre - self.motion.centre) / self.motion.size
        growth = abs(math.log(seen.size / self.motion.size)) * max(self._trust(seen), 0.6)
        if distance > min(0.35 + 3 * self.motion.spread, 2.5) or growth > math.log(MAX_SIZE_RATIO):
            return math.inf
        likeness = float(seen.look @ self._usual_look)
        unseen = time - self.last_seen
        if cut and likeness < LIKENESS_AFTER_CUT:
            return math.inf
        # The last term stands for Deep SORT's cascade: tracks seen lately choose first.
        return distance + growth + APPEARANCE_WEIGHT * (1 - likeness) + 0.3 * min(unseen, 1)

    def extend(self, seen: _Observation, time: float, cut: bool) -> bool:
        """Take a face into the track, and say whether it may be someone else."""
        change = 1 - float(seen.look @ self.last.look)
        jump = min(max(JUMP_RATIO * self._usual_change, SMALLEST_JUMP), LARGEST_JUMP)
        # Between two poor crops, the landmarks jitter too much for a change to mean anything.
        jumped = change > jump and max(seen.quality, self.last.quality) >= USABLE_QUALITY
        was_hidden = time - self.last_seen > GAP_SECONDS
        if doubted := cut or jumped or was_hidden or seen.crossing != self.last.crossing:
            self.sampler.doubt(was_hidden=was_hidden)
        trust = self._trust(seen)
        self.motion.correct(seen.centre, seen.size, trust)
        self._usual_quality += 0.1 * (seen.quality - self._usual_quality)
        if change > 1e-4:  # detection repeats a crop while the face's pixels are unchanged
            self._usual_change += 0.2 * (min(change, jump) - self._usual_change)
        if not seen.crossing:  # an overlapped crop may show some of the other face
            self._usual_look = unit(self._usual_look + 0.4 * trust**2 * seen.look)
        self.last, self.last_seen = seen, time
        return doubted

    def _trust(self, seen: _Observation) -> float:
        """A face much poorer than usual is partly hidden, and its box covers only what shows."""
        return min((seen.quality + 0.1) / (self._usual_quality + 0.1), 1)


class FaceTracker:
    """Gives each face a track, by optimal assignment on predicted position and appearance.

    It never learns who anyone is. It says where a track may have changed hands, and which
    crops to embed.
    """

    def __init__(self, appearance: Appearance = colour_layout, *, live: bool = False) -> None:
        self._live = live
        self._appearance = appearance
        self._tracks: list[_Track] = []
        self._numbers = itertools.count(1)

    def update(self, sighting: Sighting) -> TrackedFrame:
        now = sighting.time
        ended = [track for track in self._tracks if now - track.last_seen > LOST_SECONDS]
        candidates = [track for track in self._tracks if track not in ended]
        for track in candidates:
            track.motion.predict(now)
        observations = self._observe(sighting.faces)
        owners = _assign(candidates, observations, now, sighting.cut)

        tracks, doubted, sampled = [], [], []
        for row, seen in enumerate(observations):
            if row not in owners:
                sampler = Sampler(live=self._live, is_arriving=not sighting.cut)
                owners[row] = _Track(next(self._numbers), seen, now, sampler)
            elif owners[row].extend(seen, now, sighting.cut):
                doubted.append(row)
            if owners[row].sampler.take(now, seen.quality):
                sampled.append(row)
            tracks.append(owners[row])

        unseen = [track for track in candidates if track not in tracks]
        self._tracks = tracks if sighting.cut else tracks + unseen
        return TrackedFrame(
            frame=sighting.frame,
            time=now,
            faces=sighting.faces,
            tracks=[track.number for track in tracks],
            doubted=doubted,
            sampled=sampled,
            ended=[track.number for track in (ended + unseen if sighting.cut else ended)],
        )

    def _observe(self, faces: Faces) -> list[_Observation]:
        if not len(faces):
            return []
        overlapping = (geometry.iou(faces.boxes, faces.boxes) > CROSSING_IOU).sum(axis=1) > 1
        return [
            _Observation(complex(*centre), max(size, 1), quality, look, crossing)
            for centre, size, quality, look, crossing in zip(
                geometry.centres(faces.boxes).tolist(),
                geometry.sizes(faces.boxes).tolist(),
                faces.qualities.tolist(),
                self._appearance(faces.crops),
                overlapping.tolist(),
                strict=True,
            )
        ]


def _assign(
    tracks: list[_Track], observations: list[_Observation], time: float, cut: bool
) -> dict[int, _Track]:
    """The track of each face that has one, at the least cost in all."""
    costs = np.array([[track.cost(seen, time, cut) for track in tracks] for seen in observations])
    return {row: tracks[column] for row, column in cheapest_pairs(costs, HIGHEST_COST).items()}
