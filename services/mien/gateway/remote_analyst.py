"""The client's side of analysis. Sources are read here, and their contents sent to the gateway."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import grpc

from mien.core.errors import MediaError, UnavailableError
from mien.core.picture import Frame, Picture
from mien.core.results import Result
from mien.gateway.outbox import Outbox
from mien.media.camera import Camera
from mien.media.sources import Still, Video
from mien.media.video import VideoFile
from mien.serving.channels import is_ready
from mien.serving.pictures import encode_frame, encode_photo
from mien.serving.status import calling
from mien.serving.transfers import chunks_of
from mien.serving.wire import decode_result, decode_results
from mien.v1 import media_pb2
from mien.v1.gateway_pb2_grpc import GatewayStub

log = logging.getLogger(__name__)

Request = TypeVar("Request", media_pb2.Image, media_pb2.Frame, media_pb2.Chunk)

RESUME_PAUSES = 1, 2, 4, 8


class RemoteAnalyst:
    def __init__(
        self, channel: grpc.Channel, server: str, timeout: float, *, expression: bool
    ) -> None:
        self._channel = channel
        self._gateway = GatewayStub(channel)
        self._server = server
        self._timeout = timeout
        self._expression = expression

    def analyze_still(self, still: Still, read: Callable[[], Picture]) -> Result:
        with calling(self._server):
            answer = self._gateway.AnalyzePhoto(
                self._asking(encode_photo(still.photo)), self._timeout
            )
        return decode_result(answer, still.label)

    def analyze_video(
        self, video: Video, frames: Generator[Frame, None, None], *, live: bool
    ) -> Generator[Result, None, None]:
        if isinstance(video, VideoFile) and isinstance(video.location, Path):
            video.open().close()  # counts its frames, and spares sending what is not a video
            yield from self._resuming(video)
        elif live:
            with closing(frames):
                yield from self._in_step(frames, video)
        elif first := next(frames, None):
            rest = (
                encode_frame(each, live=False, compressed=False) for each in chain([first], frames)
            )
            with Outbox(map(self._asking, rest)) as requests:
                yield from self._results(self._gateway.AnalyzeFrames(requests), video.label)

    def _resuming(self, video: VideoFile) -> Generator[Result, None, None]:
        """A file's results are the same each time, so a broken call can be made again."""
        delivered, pauses = 0, list(RESUME_PAUSES if is_ready(self._channel) else ())
        while True:
            try:
                with closing(self._upload(video)) as results:
                    for result in results:
                        if result.frame >= delivered:
                            delivered, pauses = result.frame + 1, list(RESUME_PAUSES)
                            yield result
                return
            except UnavailableError as error:
                if not pauses:
                    raise
                log.warning("%s; resuming %s from frame %d", error, video.label, delivered)
                time.sleep(pauses.pop(0))

    def _upload(self, video: VideoFile) -> Generator[Result, None, None]:
        label = video.label
        try:
            with (
                video.contents() as file,
                Outbox(map(self._asking, chunks_of(file, label))) as chunks,
            ):
                yield from self._results(self._gateway.AnalyzeVideo(chunks), label)
        except OSError as error:
            raise MediaError(f"{label}: {error.strerror}") from error

    def _in_step(self, frames: Iterator[Frame], video: Video) -> Iterator[Result]:
        """One frame at a time, so that a camera's wait at its entrance and not in the network."""
        sent: SimpleQueue[media_pb2.Frame | None] = SimpleQueue()
        call = self._gateway.AnalyzeFrames(iter(sent.get, None))
        results = self._results(call, video.label)
        try:
            for frame in frames:
                message = encode_frame(frame, live=True, compressed=isinstance(video, Camera))
                sent.put(self._asking(message))
                yield next(results)
        finally:
            call.cancel()
            sent.put(None)

    def _asking(self, message: Request) -> Request:
        message.expression = self._expression
        return message

    def _results(self, call: Any, label: str) -> Iterator[Result]:
        try:
            with calling(self._server):
                for message in call:
                    yield from decode_results(message, label)
        finally:
            call.cancel()
