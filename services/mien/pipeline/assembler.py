"""From tracked frames to results with names."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mien.core.arrays import Floats, Pixels
from mien.core.expressions import Expression
from mien.core.faces import USABLE_QUALITY, TrackedFrame
from mien.core.results import UNDECIDED, Face, Match, Result, describe
from mien.core.stages import Embedder, Matcher
from mien.pipeline.examiner import Examiner
from mien.pipeline.identity import Identity
from mien.pipeline.numbering import Numbering

HOLD_SECONDS = 3.0  # longer than the tracker waits between rechecks
BRIEF_SECONDS = 0.35  # too short for someone else to come and go between two crops of one person
QUALITY_PER_SECOND = 1.5  # what a crop's being later is worth
FORMER_IDENTITIES = 3
MAX_HELD_FRAMES = 1000
GALLERY_POLL_SECONDS = 0.5


class _Crop(NamedTuple):
    pixels: Pixels
    yaw: float
    quality: float
    time: float

    def supersedes(self, earlier: "_Crop") -> bool:
        """A face is often poor in its very last frames, and a poor crop can refute nothing."""
        return self.quality >= earlier.quality - QUALITY_PER_SECOND * (self.time - earlier.time)


@dataclass(slots=True, eq=False)
class _Stretch:
    """A run of one track's frames, from one crop or doubt to the next."""

    identity: Identity
    start: float
    trusted: bool = True
    """Whether these frames are known to show `identity`."""
    unsettled: tuple["_Stretch", ...] = ()
    """The stretches just before this one that began in doubt and got no crop."""
    unchecked: _Crop | None = None
    """Its last good crop, until a crop at its end has been weighed."""

    def doubted(self, time: float) -> "_Stretch":
        unsettled = () if self.trusted else (*self.unsettled, self)
        self.unsettled = ()
        recent = tuple(each for each in unsettled if time - each.start <= BRIEF_SECONDS)
        return _Stretch(self.identity, time, trusted=False, unsettled=recent)

    @property
    def match(self) -> Match:
        match = self.identity.match
        return match if self.trusted or match.person is None else UNDECIDED


@dataclass(frozen=True, slots=True)
class _Held:
    frame: int
    time: float
    faces: list[Face]
    stretches: list[_Stretch]


class Assembler:
    """Holds what is known of each track of one source.

    A file's results wait a while, so that later evidence reaches them: a track's first frames
    gain its name, and the frames before a failed recheck lose it.
    """

    def __init__(
        self, source: str, embedder: Embedder, examiner: Examiner, matcher: Matcher, *, live: bool
    ) -> None:
        self._source = source
        self._embedder = embedder
        self._examiner = examiner
        self._matcher = matcher
        self._hold = 0.0 if live else HOLD_SECONDS
        self._stretches: dict[int, _Stretch] = {}
        self._former: dict[int, deque[Identity]] = {}
        self._held: deque[_Held] = deque()
        self._numbering = Numbering(live=live)
        self._revision: int | None = None
        self._last_poll = -math.inf

    def update(
        self, tracked: TrackedFrame, expressions: Sequence[Expression | None]
    ) -> Iterator[Result]:
        """Take the next frame, and give the results that are ready."""
        for track in tracked.ended:
            del self._stretches[track]
            self._former.pop(track, None)
        self._follow_gallery(tracked.time)
        now = tracked.time
        for row, track in enumerate(tracked.tracks):
            if track not in self._stretches:
                self._stretches[track] = _Stretch(Identity(self._matcher), now, trusted=False)
            elif row in tracked.doubted:
                self._stretches[track] = self._stretches[track].doubted(now)
        self._take_crops(tracked)

        stretches = [self._stretches[track] for track in tracked.tracks]
        faces = describe(tracked.faces, expressions)
        self._held.append(_Held(tracked.frame, now, faces, stretches))
        while self._held and self._is_ready(self._held[0], now):
            yield self._release()

    def flush(self) -> Iterator[Result]:
        while self._held:
            yield self._release()

    def _is_ready(self, held: _Held, now: float) -> bool:
        if now - held.time >= self._hold or len(self._held) > MAX_HELD_FRAMES:
            return True
        # There is nothing to wait for once every face is named and its stretch has ended.
        still_open = self._stretches.values()
        return all(each.match.person and each not in still_open for each in held.stretches)

    def _take_crops(self, tracked: TrackedFrame) -> None:
        now, faces, qualities = tracked.time, tracked.faces, tracked.faces.qualities.tolist()
        wanted = dict.fromkeys(tracked.sampled, False)
        for row, track in enumerate(tracked.tracks):
            if row in wanted or qualities[row] < USABLE_QUALITY:
                continue
            stretch = self._stretches[track]
            crop = _Crop(faces.crops[row], faces.yaws[row], qualities[row], now)
            if stretch.identity.is_near_miss and now - stretch.start >= BRIEF_SECONDS:
                wanted[row] = True
            elif self._hold and (stretch.unchecked is None or crop.supersedes(stretch.unchecked)):
                stretch.unchecked = crop
        for row, evidence in self._examiner.examine(tracked, wanted).items():
            track = tracked.tracks[row]
            self._stretches[track] = _Stretch(self._weigh(track, *evidence, now), now)

    def _weigh(self, track: int, embedding: Floats, quality: float, time: float) -> Identity:
        """Settle who a stretch showed, by the crop that ends it. Gives who the crop shows."""
        stretch = self._stretches[track]
        identity, stretch.unchecked = stretch.identity, None
        if identity.admits(embedding, quality, doubted=not stretch.trusted):
            stretch.trusted = True
            for earlier in stretch.unsettled if identity.has_evidence else ():
                earlier.trusted = time - earlier.start <= BRIEF_SECONDS
        else:
            identity = self._successor(track, identity, embedding, quality)
            if stretch.trusted:  # the face changed somewhere in this stretch, unnoticed
                stretch.trusted = False
            else:  # it changed at the doubt that began this stretch
                stretch.identity, stretch.trusted = identity, True
        identity.add(embedding, quality)
        return identity

    def _successor(
        self, track: int, refuted: Identity, embedding: Floats, quality: float
    ) -> Identity:
        """Who a track has turned into: often who it was before a hand or a passer-by hid them."""
        former = self._former.setdefault(track, deque(maxlen=FORMER_IDENTITIES))
        for identity in former:
            identity.decide()
            if identity.admits(embedding, quality, doubted=True):
                former.remove(identity)
                break
        else:
            identity = Identity(self._matcher)
        former.appendleft(refuted)
        return identity

    def _follow_gallery(self, time: float) -> None:
        """Someone enrolled, renamed or forgotten while in view is taken in without a new crop."""
        if not self._stretches or time - self._last_poll < GALLERY_POLL_SECONDS:
            return
        self._last_poll, before, self._revision = time, self._revision, self._matcher.revision()
        if self._revision != before:
            for stretch in self._stretches.values():
                stretch.identity.decide()

    def _check_end(self, stretch: _Stretch) -> None:
        """A stretch that no crop closed, such as a track's last, may have ended on another face."""
        if stretch.unchecked and stretch.match.person:
            crop, stretch.unchecked = stretch.unchecked, None
            embedding = self._embedder.embed(crop.pixels[None], np.array([crop.yaw])).ravel()
            stretch.trusted = stretch.identity.admits(embedding, crop.quality, doubted=False)

    def _release(self) -> Result:
        held = self._held.popleft()
        for stretch in held.stretches:
            self._check_end(stretch)
        sure = {each.identity for each in held.stretches if each.trusted}
        numbers = self._numbering.numbers(
            [each.identity for each in held.stretches], sure, held.time
        )
        faces = [
            face.named(each.match, number)
            for face, each, number in zip(held.faces, held.stretches, numbers, strict=True)
        ]
        return Result(self._source, held.frame, held.time, tuple(faces))
