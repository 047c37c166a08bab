"""The stages composed in one process, for one photo or one video."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from mien.core.errors import MediaError
from mien.core.faces import USABLE_QUALITY
from mien.core.picture import Frame, Picture
from mien.core.results import Result, describe
from mien.core.stages import Detector, Embedder, Matcher, Tracker, VideoDetector
from mien.pipeline.assembler import Assembler


@dataclass(frozen=True)
class Stages:
    detector: Detector
    new_follower: Callable[[bool], VideoDetector]
    new_tracker: Callable[[bool], Tracker]
    """Both are told whether the source is live."""
    embedder: Embedder
    matcher: Matcher

    def analyze_photo(self, picture: Picture, label: str) -> Result:
        faces = self.detector.detect(picture)
        described = describe(faces)
        usable = np.flatnonzero(faces.qualities >= USABLE_QUALITY)
        for row, embedding in zip(usable, self.embedder.embed(faces.crops[usable]), strict=True):
            match = self.matcher.identify(embedding)
            if match.is_close_call:
                (steadier,) = self.embedder.embed(faces.crops[[row]], mirrored=True)
                match = self.matcher.identify(steadier)
            described[row] = described[row].named(match)
        return Result(label, 0, 0.0, tuple(described))

    def analyze_video(
        self, frames: Iterable[Frame], label: str, *, live: bool = False
    ) -> Generator[Result, None, None]:
        """A result for every frame. A file's are the same however the threads are scheduled.

        A live source gives one result for each frame before the next is asked for.
        """
        sightings = self.new_follower(live).follow(frames)
        tracker = self.new_tracker(live)
        assembler = Assembler(label, self.embedder, self.matcher, live=live)
        try:
            with closing(sightings):
                for tracked in map(tracker.update, sightings):
                    embeddings = self.embedder.embed(tracked.faces.crops[tracked.sampled])
                    yield from assembler.update(tracked, embeddings)
        except MediaError:
            yield from assembler.flush()  # what was read of a damaged file still counts
            raise
        yield from assembler.flush()
