"""Faces in video, at a cost that follows the faces and not the pixels."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from mien.core import geometry
from mien.core.arrays import Floats, Pixels
from mien.core.concurrency import read_ahead
from mien.core.errors import MediaError
from mien.core.faces import NO_FACES, Detections, Faces, Sighting
from mien.core.picture import Frame, Picture
from mien.detection import search
from mien.detection.alignment import align
from mien.detection.detector import large_enough
from mien.detection.motion import ChangeMonitor
from mien.detection.places import Look, Places, Spot, boxes_of
from mien.detection.yunet import YuNet

T = TypeVar("T")

FULL_SWEEP_SECONDS = 1.5
# A file can be swept less often, since a new face is then followed back to where it appeared.
MOTION_SWEEP_SECONDS = {"file": 0.49, "live": 0.19}
MAX_HELD_PIXELS = 40_000_000
DECODED_AHEAD = 10  # keeps the decoder busy through a sweep
FRAMES_AHEAD = 24  # keeps this stage busy while the next embeds


@dataclass(slots=True)
class _Held:
    frame: Frame
    spots: list[Spot]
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
        self._last_seen: tuple[int, float] | None = None

    def follow(self, frames: Generator[Frame, None, None]) -> Generator[Sighting, None, None]:
        """One sighting for each frame, in order, also of those held when the source fails."""
        # Decoding and locating are the long steps that run in order, so each may have a thread.
        with (
            closing(self._ahead(frames, DECODED_AHEAD)) as decoded,
            closing(self._ahead(self._locate(decoded), FRAMES_AHEAD)) as ready,
        ):
            aligner = _Aligner()
            for held in ready:
                faces = aligner(held.frame.picture, held.spots)
                yield Sighting(held.frame.index, held.frame.time, faces, held.cut)

    def _ahead(self, items: Generator[T, None, None], depth: int) -> Generator[T, None, None]:
        return items if self._live else read_ahead([items], depth)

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
            self._min_face = self._chosen_min_face or search.FOR_VIDEO.min_face(frame.picture)
            self._places = Places(self._detector, self._min_face)
        spots = self._places.visit(frame)
        self._held.append(_Held(frame, spots, cut))
        self._follow_back(self._places.arrivals)

        wait = MOTION_SWEEP_SECONDS["live" if self._live else "file"]
        if self._places.departures:  # it may have moved too fast for its window
            wait /= 3
        self._last_sweep += self._time_dropped(frame)
        due = frame.time - self._last_sweep >= wait
        if cut or frame.time - self._last_full_sweep >= FULL_SWEEP_SECONDS:
            self._last_full_sweep = frame.time
            self._sweep(frame.picture.box)
        elif due or len(self._held) * frame.picture.width * frame.picture.height >= MAX_HELD_PIXELS:
            self._sweep(self._changes.changed_area(boxes_of(spots), margin=2 * self._min_face))
        elif not self._live:
            return
        yield from self._release()

    def _time_dropped(self, frame: Frame) -> float:
        """It does not count towards a sweep, or an overloaded host would do little but sweep."""
        index, time = self._last_seen or (frame.index, frame.time)
        self._last_seen = frame.index, frame.time
        return (frame.time - time) * (1 - 1 / max(frame.index - index, 1)) if self._live else 0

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
        tiles = search.tiles(area, search.FOR_VIDEO.scale(frame.picture, self._min_face))
        swept = [search.sweep(self._detector, frame.picture, tile) for tile in tiles]
        proposed = search.without_repeats(Detections.join(swept))
        fresh = Places(self._detector, self._min_face)
        fresh.propose(proposed[large_enough(proposed, self._min_face * 0.8)], frame.time)
        self._add_faces(self._held[-1], fresh)
        self._places.absorb(fresh)
        self._follow_back(fresh.arrivals)

    def _follow_back(self, faces: list[Spot]) -> None:
        """Add faces that are new in the latest frame to the held frames before it."""
        if not faces:
            return
        past = Places(self._detector, self._min_face)
        past.follow(faces, self._held[-1].frame.time)
        for held in self._held[-2::-1]:
            self._add_faces(held, past)

    @staticmethod
    def _add_faces(held: _Held, places: Places) -> None:
        places.unwatch(held.spots)
        if new := places.visit(held.frame):
            spots = held.spots + new
            scores = np.array([spot.look.score for spot in spots])
            held.spots = [spots[row] for row in geometry.distinct(boxes_of(spots), scores)]

    def _release(self) -> list[_Held]:
        released, self._held = self._held, []
        return released


class _Aligner:
    """Aligns each look once, however many frames it is carried through."""

    def __init__(self) -> None:
        self._aligned: dict[Look, tuple[Pixels, Floats, Floats]] = {}

    def __call__(self, picture: Picture, spots: list[Spot]) -> Faces:
        if not spots:
            return NO_FACES
        spots = sorted(spots, key=lambda spot: spot.box[0])
        looks = [spot.look for spot in spots]
        shifts = np.array([spot.shift for spot in spots])[:, None]
        found = Detections(
            boxes_of(spots),
            np.array([look.score for look in looks]),
            np.array([look.landmarks for look in looks]) + shifts,
        )
        aligned = {look: self._aligned[look] for look in looks if look in self._aligned}
        if rows := [row for row, look in enumerate(looks) if look not in aligned]:
            faces = align(picture, found[rows])
            for row, crop, pose, merits in zip(
                rows, faces.crops, faces.poses, faces.merits, strict=True
            ):
                aligned[looks[row]] = crop, pose, merits
        self._aligned = aligned
        crops, poses, merits = map(np.array, zip(*map(aligned.__getitem__, looks), strict=True))
        return Faces(picture.clip(found.boxes), found.scores, found.landmarks, crops, poses, merits)
