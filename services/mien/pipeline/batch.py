"""Many sources in one run: photos side by side, videos in turn, and cameras all at once."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

from mien.core.concurrency import map_ordered, read_ahead
from mien.core.errors import MediaError
from mien.core.picture import Frame
from mien.core.results import Result
from mien.media.camera import Camera
from mien.media.photos import read_photo
from mien.media.sources import Source, Still, Video
from mien.pipeline.analysis import Stages

Outcomes: TypeAlias = Generator[Result | MediaError, None, None]

FRAMES_AHEAD = 10  # keeps the decoder busy through a sweep


class Batch:
    def __init__(
        self, stages: Stages, sources: Sequence[Source], targets: Mapping[Source, Path]
    ) -> None:
        """`targets` says where the annotated copy of a source goes, if it has one."""
        self._stages = stages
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
            picture = read_photo(still.photo)
            result = self._stages.analyze_photo(picture, still.label)
            if target := self._targets.get(still):
                from mien.pipeline.annotation import save_photo  # its fonts are slow to import

                save_photo(picture, result, target)
        except MediaError as error:
            return error.with_traceback(None)
        return result

    def _video(self, video: Video) -> Outcomes:
        def analyze(frames: Generator[Frame, None, None]) -> Generator[Result, None, None]:
            live = isinstance(video, Camera)
            with closing(frames if live else read_ahead([frames], FRAMES_AHEAD)) as decoded:
                yield from self._stages.analyze_video(decoded, video.label, live=live)

        try:
            if target := self._targets.get(video):
                from mien.pipeline.annotation import save_video

                yield from save_video(video, analyze, target)
            else:
                yield from analyze(video.frames())
        except MediaError as error:
            yield error
