"""What an agent tells of a video: metrics, and events for the stack."""

import threading
import time
import uuid
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing

from prometheus_client import Counter

from mien.core.picture import Frame, Picture
from mien.core.results import Result
from mien.edge.link import Link
from mien.media.camera import Camera
from mien.media.sources import Still, Video
from mien.pipeline.batch import Analyst
from mien.pipeline.events import ABSENT_SECONDS, EventFinder
from mien.serving.chores import Chore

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
        last_frame = -1
        with ExitStack() as stack:
            run = self._link and stack.enter_context(closing(_Run(video, self._link)))
            results = self._analyst.analyze_video(video, frames, live=live)
            for result in stack.enter_context(closing(results)):
                ANSWERED.inc()
                FACES.inc(len(result.faces))
                DROPPED.inc(result.frame - last_frame - 1)
                last_frame = result.frame
                if run:
                    run.update(result)
                yield result


class _Run:
    """One video's events. A file's are dated as if it played from now."""

    def __init__(self, video: Video, link: Link) -> None:
        self._camera = video if isinstance(video, Camera) else None
        self._link = link
        self._finder = EventFinder("", uuid.uuid4().hex)
        self._started = time.time()
        self._lock = threading.Lock()
        self._watchdog = Chore("ending a lost camera's tracks", self._end_if_lost, ABSENT_SECONDS)

    def update(self, result: Result) -> None:
        epoch = self._camera.epoch if self._camera else self._started
        with self._lock:
            self._link.last_frame = time.monotonic()
            self._link.report(self._finder.update(result, epoch))

    def close(self) -> None:
        self._watchdog.close()
        self._link.report(self._finder.finish())

    def _end_if_lost(self) -> None:
        with self._lock:
            if self._camera and time.monotonic() - self._link.last_frame > ABSENT_SECONDS:
                self._link.report(self._finder.finish())
