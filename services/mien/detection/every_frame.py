"""Faces in video, from a detector that knows only single pictures."""

from collections.abc import Generator
from contextlib import closing

from mien.core.concurrency import read_ahead
from mien.core.faces import Sighting
from mien.core.picture import Frame
from mien.core.stages import Detector
from mien.detection.motion import ChangeMonitor

DECODED_AHEAD = 4


class EveryFrame:
    def __init__(self, detector: Detector, *, live: bool) -> None:
        self._detector = detector
        self._live = live

    def follow(self, frames: Generator[Frame, None, None]) -> Generator[Sighting, None, None]:
        changes = ChangeMonitor()
        with closing(frames if self._live else read_ahead([frames], DECODED_AHEAD)) as decoded:
            for frame in decoded:
                faces, cut = self._detector.detect(frame.picture), changes.observe(frame.picture)
                yield Sighting(frame.index, frame.time, faces, cut)
