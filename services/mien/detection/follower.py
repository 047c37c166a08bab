"""Faces in video, at a cost that follows the faces and not the pixels."""

import math
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass

from mien.core.arrays import Floats
from mien.core.faces import Detections, Sighting
from mien.core.picture import Frame
from mien.detection import search
from mien.detection.alignment import align
from mien.detection.detector import default_min_face, large_enough
from mien.detection.motion import ChangeMonitor
from mien.detection.places import Places
from mien.detection.yunet import YuNet

FACES_ACROSS = 40
SWEPT_FACE = 12  # how many pixels the smallest face covers in a sweep
FULL_SWEEP_SECONDS = 1.5
# A file can be swept less often, since a new face is then followed back to where it appeared.
MOTION_SWEEP_SECONDS = {"file": 0.39, "live": 0.19}
MAX_HELD_BYTES = 100 * 2**20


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
        try:
            for frame in frames:
                yield from self._update(frame)
        except Exception:
            yield from self._close_shot()
            raise
        yield from self._close_shot()

    def _update(self, frame: Frame) -> Iterator[Sighting]:
        cut = self._changes.observe(frame.picture)
        if cut:
            yield from self._close_shot()
            self._min_face = self._chosen_min_face or default_min_face(frame.picture, FACES_ACROSS)
            self._places = Places(self._detector, self._min_face)
        followed = self._places.face_count
        found = self._places.visit(frame)
        self._held.append(_Held(frame, found, cut))

        wait = MOTION_SWEEP_SECONDS["live" if self._live else "file"]
        if len(found) < followed:  # it may have moved too fast for its window
            wait /= 3
        due = frame.time - self._last_sweep >= wait
        if cut or frame.time - self._last_full_sweep >= FULL_SWEEP_SECONDS:
            self._last_full_sweep = frame.time
            self._sweep(frame.picture.box)
        elif due or len(self._held) * frame.picture.pixels.nbytes >= MAX_HELD_BYTES:
            self._sweep(self._changes.changed_area(found.boxes, margin=2 * self._min_face))
        elif not self._live:
            return
        yield from self._release()

    def _close_shot(self) -> Iterator[Sighting]:
        if self._held:
            self._sweep(self._held[-1].frame.picture.box)
        yield from self._release()

    def _sweep(self, area: Floats | None) -> None:
        """Seek new faces in an area of the latest frame."""
        *earlier, latest = self._held
        frame = latest.frame
        self._last_sweep = frame.time
        self._changes.mark_swept()
        if area is None:
            return
        tiles = search.tiles(area, SWEPT_FACE / self._min_face)
        swept = [search.sweep(self._detector, frame.picture, tile) for tile in tiles]
        proposed = search.without_repeats(Detections.join(swept))
        fresh = Places(self._detector, self._min_face)
        fresh.watch(proposed.boxes[large_enough(proposed, self._min_face * 0.8)], frame.time)
        new = self._add_faces(latest, fresh)
        self._places.absorb(fresh)

        past = Places(self._detector, self._min_face)
        past.watch(new.boxes, frame.time, held_face=True)
        for held in reversed(earlier):
            if past:
                self._add_faces(held, past)

    @staticmethod
    def _add_faces(held: _Held, places: Places) -> Detections:
        places.unwatch(held.found.boxes)
        new = places.visit(held.frame)
        if len(new):
            held.found = search.without_repeats(Detections.join([held.found, new]))
        return new

    def _release(self) -> Iterator[Sighting]:
        released, self._held = self._held, []
        for held in released:
            frame, found = held.frame, held.found[held.found.boxes[:, 0].argsort()]
            yield Sighting(frame.index, frame.time, align(frame.picture, found), held.cut)
