"""Faces in video, at a cost that follows the faces and not the pixels."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from mien.core.arrays import Floats
from mien.core.concurrency import read_ahead
from mien.core.errors import MediaError
from mien.core.faces import Detections, Sighting
from mien.core.picture import Frame
from mien.detection import search
from mien.detection.alignment import align
from mien.detection.detector import default_min_face, large_enough
from mien.detection.motion import ChangeMonitor
from mien.detection.places import Places
from mien.detection.yunet import YuNet

FACES_ACROSS = 40
# How many pixels the smallest face covers in a sweep: more, while the sweep stays this small.
SWEPT_FACE, SWEEP_PIXELS = (12, 16), 640 * 360
FULL_SWEEP_SECONDS = 1.5
# A file can be swept less often, since a new face is then followed back to where it appeared.
MOTION_SWEEP_SECONDS = {"file": 0.39, "live": 0.19}
MAX_HELD_PIXELS = 40_000_000
FRAMES_AHEAD = 16


@dataclass(slots=True)
class _Held:
    frame: Frame
    found: Detections
    cut: bool


class Follower:
    """Looks again, on every frame, wherever a face was or may be, and sweeps now and then.

    One follower serves one source, and uses nothing but its frames. For a file it holds the
    frames between two sweeps; when `live` it answers each frame at once.
    """

    def __init__(self, detector: YuNet, min_face: int | None = None, *, live: bool = False) -> None:
        self._detector = detector
        self._chosen_min_face = min_face
        self._min_face = 0.0
        self._live = live
        self._changes = ChangeMonitor()
        self._places = Places(detector, self._min_face)
        self._held: list[_Held] = []
        self._last_sweep = self._last_full_sweep = -math.inf

    def follow(self, frames: Iterable[Frame]) -> Generator[Sighting, None, None]:
        """One sighting for each frame, in order, also of those held when the source fails."""
        located = self._locate(frames)
        # Locating is the longest step that must run in order, so a file gives it a thread.
        with closing(located if self._live else read_ahead([located], FRAMES_AHEAD)) as ready:
            for held in ready:
                frame, found = held.frame, held.found[held.found.boxes[:, 0].argsort()]
                yield Sighting(frame.index, frame.time, align(frame.picture, found), held.cut)

    def _locate(self, frames: Iterable[Frame]) -> Generator[_Held, None, None]:
        try:
            for frame in frames:
                yield from self._update(frame)
        except MediaError:
            yield from self._close_shot()
            raise
        yield from self._close_shot()

    def _update(self, frame: Frame) -> Iterator[_Held]:
        cut = self._changes.observe(frame.picture)
        if cut:
            yield from self._close_shot()
            self._min_face = self._chosen_min_face or default_min_face(frame.picture, FACES_ACROSS)
            self._places = Places(self._detector, self._min_face)
        found = self._places.visit(frame)
        self._held.append(_Held(frame, found, cut))
        self._follow_back(self._places.arrivals)

        wait = MOTION_SWEEP_SECONDS["live" if self._live else "file"]
        if self._places.departures:  # it may have moved too fast for its window
            wait /= 3
        due = frame.time - self._last_sweep >= wait
        if cut or frame.time - self._last_full_sweep >= FULL_SWEEP_SECONDS:
            self._last_full_sweep = frame.time
            self._sweep(frame.picture.box)
        elif due or len(self._held) * frame.picture.width * frame.picture.height >= MAX_HELD_PIXELS:
            self._sweep(self._changes.changed_area(found.boxes, margin=2 * self._min_face))
        elif not self._live:
            return
        yield from self._release()

    def _close_shot(self) -> Iterator[_Held]:
        if self._held:
            self._sweep(self._held[-1].frame.picture.box)
        yield from self._release()

    def _sweep(self, area: Floats | None) -> None:
        """Seek new faces in an area of the latest frame."""
        frame = self._held[-1].frame
        self._last_sweep = frame.time
        self._changes.mark_swept()
        if area is None:
            return
        affordable = math.sqrt(SWEEP_PIXELS / (frame.picture.width * frame.picture.height))
        least, most = (side / self._min_face for side in SWEPT_FACE)
        tiles = search.tiles(area, min(max(affordable, least), most))
        swept = [search.sweep(self._detector, frame.picture, tile) for tile in tiles]
        proposed = search.without_repeats(Detections.join(swept))
        fresh = Places(self._detector, self._min_face)
        fresh.propose(proposed[large_enough(proposed, self._min_face * 0.8)], frame.time)
        self._add_faces(self._held[-1], fresh)
        self._places.absorb(fresh)
        self._follow_back(fresh.arrivals)

    def _follow_back(self, boxes: list[Floats]) -> None:
        """Add faces that are new in the latest frame to the held frames before it."""
        if not boxes:
            return
        past = Places(self._detector, self._min_face)
        past.follow(boxes, self._held[-1].frame.time)
        for held in self._held[-2::-1]:
            self._add_faces(held, past)

    @staticmethod
    def _add_faces(held: _Held, places: Places) -> None:
        places.unwatch(held.found.boxes)
        if len(new := places.visit(held.frame)):
            held.found = search.without_repeats(Detections.join([held.found, new]))

    def _release(self) -> list[_Held]:
        released, self._held = self._held, []
        return released
