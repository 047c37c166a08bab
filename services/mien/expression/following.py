"""Which crops are worth reading, and how a track's readings add up."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mien.core.arrays import Flags, Floats, Pixels
from mien.core.expressions import LABELS, Expression
from mien.core.faces import Faces, TrackedFrame
from mien.core.stages import ExpressionReader

LEAST_MERIT = 0.25
SAMPLE_SECONDS = 0.33
MEMORY_SECONDS = 0.6  # longer is steadier, and slower to follow a real change
STALE_SECONDS = 1.0
LEAD = 0.15  # by which another label must pass the present one


def readable(faces: Faces) -> Flags:
    """A grimace lowers the detector's score, so that merit only has to be above zero."""
    is_clear: Flags = faces.merits[:, :3].prod(axis=1) >= LEAST_MERIT
    return is_clear & (faces.merits[:, 3] > 0)


def both_ways(read: Callable[[Pixels], Floats], crops: Pixels) -> Floats:
    """The readings of the crops, and of their mirror images. Their mean is right more often."""
    return read(np.concatenate([crops, crops[:, :, ::-1]])).reshape(2, len(crops), len(LABELS))


def expressions_in(faces: Faces, reader: ExpressionReader) -> list[Expression | None]:
    rows = np.flatnonzero(readable(faces))
    readings = both_ways(reader.read, faces.crops[rows]).mean(axis=0)
    read = dict(zip(rows.tolist(), map(Expression.of, readings), strict=True))
    return [read.get(row) for row in range(len(faces))]


@dataclass(frozen=True, slots=True)
class _Smoothed:
    probabilities: Floats
    label: int
    time: float
    expression: Expression
    count: int


class ExpressionFollower:
    """For one video: reads each track a few times a second, and keeps its label steady."""

    def __init__(self, reader: ExpressionReader) -> None:
        self._reader = reader
        self._tracks: dict[int, _Smoothed] = {}

    def update(self, tracked: TrackedFrame) -> list[Expression | None]:
        """The expression of each face of the next frame."""
        now = tracked.time
        doubted = {tracked.tracks[row] for row in tracked.doubted}  # it may be another face now
        self._tracks = {
            track: known
            for track, known in self._tracks.items()
            if now - known.time <= STALE_SECONDS and track not in doubted
        }
        if due := [row for row, track in enumerate(tracked.tracks) if self._is_due(track, now)]:
            rows = np.array(due)[readable(tracked.faces)[due]]
            crops = tracked.faces.crops[rows]
            for crop, row in zip(crops, rows, strict=True):
                if (known := self._tracks.get(tracked.tracks[row])) and known.count % 2:
                    crop[:] = crop[:, ::-1]  # the average then sees both ways, at no cost
            for row, reading in zip(rows, self._reader.read(crops), strict=True):
                self._add(tracked.tracks[row], reading, now)
        smoothed = map(self._tracks.get, tracked.tracks)
        return [each.expression if each else None for each in smoothed]

    def _is_due(self, track: int, now: float) -> bool:
        return track not in self._tracks or now - self._tracks[track].time >= SAMPLE_SECONDS

    def _add(self, track: int, reading: Floats, now: float) -> None:
        label, count = int(reading.argmax()), 1
        if before := self._tracks.get(track):
            kept = math.exp((before.time - now) / MEMORY_SECONDS)
            reading = kept * before.probabilities + (1 - kept) * reading
            has_changed = reading.max() > reading[before.label] + LEAD
            label = int(reading.argmax()) if has_changed else before.label
            count += before.count
        self._tracks[track] = _Smoothed(reading, label, now, Expression.of(reading, label), count)
