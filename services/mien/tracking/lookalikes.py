"""Tracking by appearance alone: a face continues the last frame's most similar face."""

import itertools
from typing import NamedTuple

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats
from mien.core.faces import Sighting, TrackedFrame
from mien.tracking.appearance import Appearance
from mien.tracking.assignment import cheapest_pairs
from mien.tracking.sampling import Sampler

LEAST_LIKENESS = 0.6
STEADY_IOU, STEADY_LIKENESS = 0.3, 0.85


class _Seen(NamedTuple):
    track: int
    sampler: Sampler
    box: Floats
    look: Floats


class LookalikeTracker:
    """A track may leap to a lookalike, so any leap or sudden change has its name checked again."""

    def __init__(self, appearance: Appearance, *, live: bool = False) -> None:
        self._appearance = appearance
        self._live = live
        self._last: list[_Seen] = []
        self._numbers = itertools.count(1)

    def update(self, sighting: Sighting) -> TrackedFrame:
        faces, before = sighting.faces, self._last
        looks = self._appearance(faces.crops)
        likeness = looks @ np.reshape([each.look for each in before], (-1, looks.shape[1])).T
        continued = cheapest_pairs(1 - likeness, 1 - LEAST_LIKENESS)

        self._last, doubted, sampled = [], [], []
        for row, (box, quality) in enumerate(zip(faces.boxes, faces.qualities, strict=True)):
            if (column := continued.get(row)) is None:
                track = next(self._numbers)
                sampler = Sampler(live=self._live, is_arriving=not sighting.cut)
            else:
                track, sampler, last_box, _ = before[column]
                leapt = geometry.iou(box[None], last_box[None]).item() < STEADY_IOU
                if sighting.cut or leapt or likeness[row, column] < STEADY_LIKENESS:
                    sampler.doubt(was_hidden=False)
                    doubted.append(row)
            if sampler.take(sighting.time, quality):
                sampled.append(row)
            self._last.append(_Seen(track, sampler, box, looks[row]))

        tracks = [each.track for each in self._last]
        ended = [each.track for each in before if each.track not in tracks]
        return TrackedFrame(sighting.frame, sighting.time, faces, tracks, doubted, sampled, ended)
