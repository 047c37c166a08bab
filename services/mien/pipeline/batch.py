"""Many sources in one run: photos side by side, videos in turn, and cameras all at once."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Protocol, TypeAlias

from mien.core.concurrency import map_ordered, read_ahead
from mien.core.errors import MediaError
from mien.core.picture import Frame, Picture
from mien.core.results import Result
from mien.media.camera import Camera
from mien.media.photos import read_photo
from mien.media.sources import Source, Still, Video

Outcomes: TypeAlias = Generator[Result | MediaError, None, None]


class Analyst(Protocol):
    """Gets each source with a way to its pixels. One that sends files away need not use it."""

    def analyze_still(self, still: Still, read: Callable[[], Picture]) -> Result: ...

    def analyze_video(
        self, video: Video, frames: Generator[Frame, None, None], *, live: bool
    ) -> Generator[Result, None, None]:
        """A result for every frame. When `live`, each comes before the next frame is read."""


class Batch:
    def __init__(
        self, analyst: Analyst, sources: Sequence[Source], targets: Mapping[Source, Path]
    ) -> None:
        """`targets` says where the annotated copy of a source goes, if it has one."""
        self._analyst = analyst
        self._sources = sources
        self._targets = targets

    def run(self) -> Outcomes:
        """Results, and an error in the place of each source that fails."""
        cameras = [source for source in self._sources if isinstance(source, Camera)]
        files = self._files([source for source in self._sources if not isinstance(source, Camera)])
        if not cameras:
            return files

        def close_cameras() -> None:
            for camera in cameras:
                camera.close()

        if len(self._sources) == 1:  # without a queue, a slow reader costs frames and adds no lag
            return self._video(cameras[0])
        return read_ahead([files, *map(self._video, cameras)], 1, close_cameras)

    def _files(self, sources: Iterable[Source]) -> Outcomes:
        for _, group in groupby(sources, type):
            run = list(group)
            yield from map_ordered(self._photo, [each for each in run if isinstance(each, Still)])
            for source in run:
                if not isinstance(source, Still):
                    yield from self._video(source)

    def _photo(self, still: Still) -> Result | MediaError:
        try:
            read = cache(partial(read_photo, still.photo))
            result = self._analyst.analyze_still(still, read)
            if target := self._targets.get(still):
                from mien.pipeline.annotation import save_photo  # its fonts are slow to import

                save_photo(read(), result, target)
        except MediaError as error:
            return error.with_traceback(None)
        return result

    def _video(self, video: Video) -> Outcomes:
        analyze = partial(self._analyst.analyze_video, video, live=isinstance(video, Camera))
        try:
            if target := self._targets.get(video):
                from mien.pipeline.annotation import save_video

                yield from save_video(video, analyze, target)
            else:
                yield from analyze(video.frames())
        except MediaError as error:
            yield error
