"""The stages composed, for one photo or one video."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from mien.core.arrays import Floats
from mien.core.errors import MediaError
from mien.core.faces import USABLE_QUALITY, Faces, TrackedFrame
from mien.core.picture import Frame, Picture
from mien.core.results import Result, describe
from mien.core.stages import (
    Detector,
    Embedder,
    ExpressionReader,
    Matcher,
    NewTracker,
    VideoDetector,
)
from mien.expression.following import ExpressionFollower, expressions_in
from mien.media.sources import Still, Video
from mien.pipeline.assembler import Assembler
from mien.pipeline.examiner import AtOnce, InBackground


@dataclass(frozen=True)
class Naming:
    """The stages that need no picture, wherever they run."""

    embedder: Embedder
    matcher: Matcher
    reader: ExpressionReader | None = None
    """Without one, no expression is read."""
    background: Executor | None = None
    """With one, a live source's frames do not wait for their faces to be embedded."""

    def name_faces(self, faces: Faces, label: str) -> Result:
        described = describe(faces, expressions_in(faces, self.reader) if self.reader else ())
        usable = np.flatnonzero(faces.qualities >= USABLE_QUALITY).tolist()
        for row, embedding in zip(usable, self._embed(faces, usable), strict=True):
            match = self.matcher.identify(embedding)
            if match.is_close_call:
                (steadier,) = self._embed(faces, [row], mirrored=True)
                match = self.matcher.identify(steadier)
            described[row] = described[row].named(match)
        return Result(label, 0, 0.0, tuple(described))

    def name_tracks(
        self, frames: Iterable[TrackedFrame], label: str, *, live: bool
    ) -> Generator[Result, None, None]:
        worker = self.background if live else None
        examiner = InBackground(self.embedder, worker) if worker else AtOnce(self.embedder)
        assembler = Assembler(label, self.embedder, examiner, self.matcher, live=live)
        follower = ExpressionFollower(self.reader) if self.reader else None
        try:
            for tracked in frames:
                yield from assembler.update(tracked, follower.update(tracked) if follower else ())
        except MediaError:
            yield from assembler.flush()  # what was read of a damaged file still counts
            raise
        yield from assembler.flush()

    def _embed(self, faces: Faces, rows: list[int], *, mirrored: bool = False) -> Floats:
        return self.embedder.embed(faces.crops[rows], faces.yaws[rows], mirrored=mirrored)


@dataclass(frozen=True, kw_only=True)
class Stages(Naming):
    """All of the stages, in one process."""

    detector: Detector
    new_follower: Callable[[bool], VideoDetector]
    """Told whether the source is live."""
    new_tracker: NewTracker

    def analyze_still(self, still: Still, read: Callable[[], Picture]) -> Result:
        return self.name_faces(self.detector.detect(read()), still.label)

    def analyze_video(
        self, video: Video, frames: Generator[Frame, None, None], *, live: bool
    ) -> Generator[Result, None, None]:
        """A file's results are the same however the threads are scheduled."""
        with closing(self.new_follower(live).follow(frames)) as sightings:
            tracked = map(self.new_tracker(live).update, sightings)
            yield from self.name_tracks(tracked, video.label, live=live)
