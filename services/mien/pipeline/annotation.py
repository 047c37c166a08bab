"""Annotated copies of sources."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from mien.core.picture import Frame, Picture
from mien.core.results import Result
from mien.media.drawing import annotate
from mien.media.sources import Video
from mien.media.video import VideoFile
from mien.media.writing import VideoWriter, write_photo


def save_photo(picture: Picture, result: Result, target: Path) -> None:
    write_photo(annotate(picture, result), target)


def save_video(
    video: Video,
    analyze: Callable[[Generator[Frame, None, None]], Generator[Result, None, None]],
    target: Path,
) -> Generator[Result, None, None]:
    """Analyse a video, and write each frame as its result passes."""
    with ExitStack() as stack:
        if isinstance(video, VideoFile):
            # Results come seconds after their frames. To decode twice costs little beside
            # encoding, while to hold the frames would take gigabytes.
            original = stack.enter_context(video.open())
            frames: Iterator[Frame] = stack.enter_context(closing(video.frames()))
            results = analyze(video.frames())
        else:
            original, waiting = None, deque[Frame]()
            frames = iter(waiting.popleft, None)
            results = analyze(_noting(video.frames(), waiting.append))
        writer = None
        for result in stack.enter_context(closing(results)):
            picture = next(frames).picture
            if writer is None:
                writer = VideoWriter(target, picture.width, picture.height, original)
                stack.callback(writer.close)
            writer.write(annotate(picture, result), result.time)
            yield result


def _noting(
    frames: Generator[Frame, None, None], note: Callable[[Frame], None]
) -> Generator[Frame, None, None]:
    with closing(frames):
        for frame in frames:
            note(frame)
            yield frame
