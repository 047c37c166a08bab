"""An analysis as lines of JSON: what is being analysed, each result, and who appeared."""

import json
import time
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any

from mien.console.answers import data_url
from mien.console.strangers import Strangers
from mien.core.concurrency import in_batches
from mien.core.errors import MienError
from mien.core.picture import Picture
from mien.core.results import Result
from mien.media.photos import PhotoBytes
from mien.media.playback import plays_in_browsers
from mien.media.video import VideoFile
from mien.media.writing import as_jpeg
from mien.pipeline.interface import Interface
from mien.pipeline.summary import Summary

SHOWN_SIDE = 1600
BATCH_SECONDS = 0.2


def report_on_photo(
    mien: Interface, photo: PhotoBytes, *, expression: bool
) -> Generator[bytes, None, None]:
    """With its picture, since a browser may not know the format, or which way is up."""
    result, picture = mien.analyze_with_picture(photo, expression=expression)
    shown = data_url(as_jpeg(picture, SHOWN_SIDE), "jpeg")
    yield _start(picture, frames=1, picture=shown, playable=False) + b"".join(_rest([result]))


def report_on_video(
    mien: Interface, video: VideoFile, *, expression: bool
) -> Generator[bytes, None, None]:
    with closing(video.frames()) as frames:
        first = next(frames).picture
    yield _start(first, frames=video.frame_count, picture=None, playable=plays_in_browsers(video))
    with closing(mien.analyze(video, expression=expression)) as results:
        yield from _rest(results)


def _start(sized: Picture, **facts: Any) -> bytes:
    return _line(start={"width": sized.width, "height": sized.height, **facts})


def _rest(results: Iterable[Result]) -> Generator[bytes, None, None]:
    summary, strangers, error, sent = Summary(), Strangers(), None, time.monotonic()

    def is_due(_batch: object) -> bool:
        return time.monotonic() - sent > BATCH_SECONDS

    try:
        for batch in in_batches(results, is_due):
            for result in batch:
                summary.add(result)
                strangers.add(result)
            yield "".join(f"{result.to_json()}\n" for result in batch).encode()
            sent = time.monotonic()
    except MienError as failure:
        error = str(failure)
    people = [
        {"person": seen.person, "frames": seen.frames, "spans": list(seen.spans)}
        for seen in summary.appearances
    ]
    yield _line(end={"people": people, "strangers": strangers.best(), "error": error})


def _line(**contents: Any) -> bytes:
    return json.dumps(contents).encode() + b"\n"
