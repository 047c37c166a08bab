"""Photos and video out."""

import logging
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import IO, cast

import av
import cv2
import numpy as np
from av.container import InputContainer, OutputContainer
from av.filter import Graph
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image

from mien.core.arrays import Pixels
from mien.core.errors import MediaError
from mien.core.files import replacing
from mien.core.picture import Picture
from mien.media.decoding import video_stream
from mien.media.video import USUAL_RATE

log = logging.getLogger(__name__)

SAMPLE_RATE = 48_000
WRITABLE_PHOTOS = (".jpg", ".jpeg", ".png", ".webp")
WRITABLE_VIDEOS = (".mp4", ".mkv", ".mov", ".m4v")
# Without look-ahead, the encoder needs 100 MB less at 1080p, for a file a quarter larger.
X264_OPTIONS = {"preset": "superfast", "tune": "zerolatency", "crf": "23"}
TIME_BASE = Fraction(1, 90_000)
MILLISECOND = 90  # Matroska keeps times no finer, and each frame needs its own
FRAGMENTED = {"movflags": "frag_keyframe+delay_moov+default_base_moof"}
PREVIEW_SIDE = 960


@contextmanager
def _writing(path: object) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, av.FFmpegError) as error:
        raise MediaError(
            f"cannot write {path}: {getattr(error, 'strerror', None) or error}"
        ) from error


def write_photo(pixels: Pixels, path: Path) -> None:
    with _writing(path), replacing(path) as draft:
        Image.fromarray(pixels).save(draft, quality=92, compress_level=3)


def as_jpeg(picture: Picture, longest_side: float = math.inf, quality: int = 82) -> bytes:
    scale = min(longest_side / max(picture.width, picture.height), 1)
    size = (max(round(side * scale), 1) for side in (picture.width, picture.height))
    rgb = picture.warp(scale * np.eye(2, 3), *size) if scale < 1 else picture.to_rgb()
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


class VideoWriter:
    """H.264 with each frame at its own time, and the sound of the `original`.

    The file takes its name on `close`, whether or not the source was read to its end. An open
    file gets fragmented MP4, of which nothing is written twice, so it can be sent as it grows.
    """

    def __init__(
        self, path: Path | IO[bytes], width: int, height: int, original: InputContainer | None
    ) -> None:
        self._path = path
        self._reformatter = VideoReformatter()
        self._last_pts = -MILLISECOND
        with _writing(path), ExitStack() as stack:
            if isinstance(path, Path):
                output = av.open(f"file:{stack.enter_context(replacing(path))}", "w")
            else:
                output = av.open(path, "w", "mp4", container_options=FRAGMENTED)
            self._output = stack.enter_context(output)
            rate = original and video_stream(original).guessed_rate
            self._video = self._output.add_stream("libx264", rate or USUAL_RATE, X264_OPTIONS)
            codec = self._video.codec_context
            codec.width, codec.height = width + width % 2, height + height % 2
            codec.thread_type = "AUTO"
            codec.time_base = TIME_BASE
            codec.colorspace = Colorspace.ITU709
            has_sound = (
                original and original.streams.audio and original.streams.audio[0].codec_context
            )
            self._sound = _Sound(original, self._output) if original and has_sound else None
            self._open = stack.pop_all()

    def write(self, pixels: Pixels, seconds: float) -> None:
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(pixels, format="rgb24"),
            width=self._video.codec_context.width,
            height=self._video.codec_context.height,
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
        )
        frame.time_base = TIME_BASE
        frame.pts = self._last_pts = max(round(seconds / TIME_BASE), self._last_pts + MILLISECOND)
        with _writing(self._path):
            self._output.mux(self._video.encode(frame))
            if self._sound:
                self._sound.write_until(seconds + 0.05)

    def close(self) -> None:
        with _writing(self._path), self._open:
            self._output.mux(self._video.encode(None))
            if self._sound:
                self._sound.finish()


class _Sound:
    """The original's sound, encoded again as AAC, which every container written here takes."""

    def __init__(self, original: InputContainer, output: OutputContainer) -> None:
        self._output = output
        self._stream = output.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"})
        self._frames = self._decode(original)
        self._samples = 0

    def write_until(self, seconds: float) -> None:
        while self._samples < seconds * SAMPLE_RATE and (frame := next(self._frames, None)):
            frame.pts, frame.time_base = self._samples, Fraction(1, SAMPLE_RATE)
            self._samples += frame.samples
            self._output.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._output.mux(self._stream.encode(None))

    @staticmethod
    def _decode(original: InputContainer) -> Iterator[av.AudioFrame]:
        """Stereo without gaps, from the moment of the picture's first frame."""
        sound, picture = original.streams.audio[0], video_stream(original)
        start = float((picture.start_time or 0) * (picture.time_base or 0))
        try:
            frames, graph = original.decode(sound), Graph()
            if not (first := next(frames, None)):
                return
            graph.link_nodes(
                graph.add_abuffer(template=first),  # the header may promise another format
                graph.add("asetpts", f"PTS-({start})/TB"),
                graph.add("aresample", f"{SAMPLE_RATE}:async=1:first_pts=0"),
                graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
                graph.add("abuffersink"),
            ).configure()
            for frame in chain([first], frames):
                graph.push(frame)
                with suppress(av.BlockingIOError):
                    while True:
                        yield cast(av.AudioFrame, graph.pull())
        except (av.FFmpegError, ValueError):
            log.warning("The copy's sound stops where the original's could not be read")
