"""Photos and videos. The console keeps nothing of one once it has answered."""

from collections.abc import Generator
from contextlib import closing
from typing import Annotated, Any

from fastapi import APIRouter, Form, UploadFile

from mien.console.answers import Stream
from mien.console.backend import Served
from mien.console.reports import report_on_photo, report_on_video
from mien.console.spreadsheet import csv_of
from mien.console.uploads import name_of, photo_in
from mien.media.playback import playable_copy
from mien.media.sources import holds_a_photo
from mien.media.video import UploadedVideo

router = APIRouter(tags=["Analyse"], default_response_class=Stream)

JSON_LINES, MP4, CSV = "application/jsonl", "video/mp4", "text/csv"


def _giving(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string"}}}}}


@router.post("/analyze", status_code=200, responses=_giving(JSON_LINES))
def analyze(
    backend: Served,
    file: UploadFile,
    expression: Annotated[bool, Form(description="Also read expressions.")] = False,
) -> Stream:
    """Who is in a photo or a video, as JSON Lines that come while the work goes on.

    The first line is `{"start": {width, height, frames, picture, playable}}`. `frames` may be null.
    A photo has a `picture`, and a video says if a browser can play it.

    Then comes a line for each frame, just as `mien analyze --jsonl` writes it.

    The last is `{"end": {people, strangers, error}}`: when each person was in view, where each
    stranger is best seen, and why the results stop short, if they do.
    """
    if holds_a_photo(file.file, name_of(file)):
        lines = report_on_photo(backend.mien, photo_in(file), expression=expression)
    else:
        video = UploadedVideo(file.file, name_of(file))
        lines = report_on_video(backend.mien, video, expression=expression)
    return Stream(_begun(lines), JSON_LINES)


@router.post("/playable", status_code=200, responses=_giving(MP4))
def make_playable(file: UploadFile) -> Stream:
    """A video as upright H.264, which any browser plays, with the times of its results."""
    return Stream(_begun(playable_copy(UploadedVideo(file.file, name_of(file)))), MP4)


@router.post("/csv", status_code=200, responses=_giving(CSV))
def convert_to_csv(file: UploadFile) -> Stream:
    """JSON Lines of results as a table, with a row for each face."""
    return Stream(csv_of(file.file), CSV)


def _begun(pieces: Generator[bytes, None, None]) -> Generator[bytes, None, None]:
    """Takes the first piece now, while a refusal can still have its status."""

    def whole(first: bytes) -> Generator[bytes, None, None]:
        with closing(pieces):
            yield first
            yield from pieces

    return whole(next(pieces))
