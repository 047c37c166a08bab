"""What an agent tells of a video: metrics, and events for the stack."""

import time
import uuid
from collections.abc import Callable, Generator
from contextlib import closing
from datetime import UTC, datetime

from prometheus_client import Counter

from mien.core.picture import Frame, Picture
from mien.core.results import Result
from mien.edge.link import Link
from mien.media.camera import Camera
from mien.media.sources import Still, Video
from mien.pipeline.batch import Analyst
from mien.pipeline.events import EventFinder

ANSWERED = Counter("mien_edge_frames", "Frames that were answered.")
DROPPED = Counter("mien_edge_dropped_frames", "A camera's frames that there was no time for.")
FACES = Counter("mien_edge_faces", "Faces in the answered frames.")


class Reporter:
    def __init__(self, analyst: Analyst, link: Link | None) -> None:
        self._analyst = analyst
        self._link = link

    def analyze_still(self, still: Still, read: Callable[[], Picture]) -> Result:
        return self._analyst.analyze_still(still, read)

    def analyze_video(
        self, video: Video, frames: Generator[Frame, None, None], *, live: bool
    ) -> Generator[Result, None, None]:
        """A file's events are dated as if it played from now."""
        finder, started, last_frame = EventFinder("", uuid.uuid4().hex), time.time(), -1
        try:
            with closing(self._analyst.analyze_video(video, frames, live=live)) as results:
                for result in results:
                    ANSWERED.inc()
                    FACES.inc(len(result.faces))
                    DROPPED.inc(result.frame - last_frame - 1)
                    last_frame = result.frame
                    if self._link:
                        at = (video.epoch if isinstance(video, Camera) else started) + result.time
                        self._link.report(finder.update(result, datetime.fromtimestamp(at, UTC)))
                    yield result
        finally:
            if self._link:
                self._link.report(finder.finish())
