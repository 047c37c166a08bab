"""Photos and video out."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image

from mien.core.arrays import Pixels
from mien.core.errors import MediaError
from mien.core.files import replacing
from mien.media.decoding import video_stream
from mien.media.video import USUAL_RATE

WRITABLE_PHOTOS = (".jpg", ".jpeg", ".png", ".webp")
WRITABLE_VIDEOS = (".mp4", ".mkv", ".mov", ".m4v")
TIME_BASE = Fraction(1, 90_000)
MILLISECOND = 90  # Matroska keeps times no finer, and each frame needs its own


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, av.FFmpegError) as error:
        raise MediaError(f"cannot write {path}: {error.strerror or error}") from error


def write_photo(pixels: Pixels, path: Path) -> None:
    with _writing(path), replacing(path) as draft:
        Image.fromarray(pixels).save(draft, quality=92, compress_level=3)


class VideoWriter:
    """H.264 with each frame at its own time, and the sound of the `original` if it fits.

    The file takes its name on `close`, whether or not the source was read to its end.
    """

    def __init__(
        self, path: Path, width: int, height: int, original: InputContainer | None
    ) -> None:
        self._path = path
        self._reformatter = VideoReformatter()
        self._last_pts = -MILLISECOND
        with _writing(path), ExitStack() as stack:
            draft = stack.enter_context(replacing(path))
            self._output = stack.enter_context(av.open(f"file:{draft}", "w"))
            rate = original and video_stream(original).guessed_rate
            self._video = self._output.add_stream(
                "libx264", rate or USUAL_RATE, {"preset": "superfast", "crf": "23"}
            )
            self._video.width, self._video.height = width + width % 2, height + height % 2
            self._video.thread_type = "AUTO"
            self._video.codec_context.time_base = TIME_BASE
            self._video.codec_context.colorspace = Colorspace.ITU709
            self._sound = self._sound_of(original) if original else iter(())
            self._next_sound = next(self._sound, None)
            self._open = stack.pop_all()

    def write(self, pixels: Pixels, seconds: float) -> None:
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(pixels, format="rgb24"),
            width=self._video.width,
            height=self._video.height,
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
        )
        frame.time_base = TIME_BASE
        frame.pts = self._last_pts = max(round(seconds / TIME_BASE), self._last_pts + MILLISECOND)
        with _writing(self._path):
            self._output.mux(self._video.encode(frame))
            while self._next_sound and self._next_sound[0] <= seconds + 0.1:
                self._output.mux(self._next_sound[1])
                self._next_sound = next(self._sound, None)

    def close(self) -> None:
        with _writing(self._path), self._open:
            self._output.mux(self._video.encode(None))

    def _sound_of(self, original: InputContainer) -> Iterator[tuple[float, "av.Packet[Any]"]]:
        """The original's sound packets and their times, moved to the picture's clock."""
        sound = original.streams.best("audio")
        if sound is None or sound.time_base is None or sound.codec_context is None:
            return
        if sound.codec_context.codec.canonical_name not in self._output.supported_codecs:
            return
        copy = self._output.add_stream_from_template(sound)
        picture = video_stream(original)
        shift = round((picture.start_time or 0) * (picture.time_base or 0) / sound.time_base)
        latest = None
        try:
            for packet in original.demux(sound):
                if packet.dts is not None and (latest is None or packet.dts > latest):
                    latest = packet.dts
                    packet.stream, packet.dts, packet.pts = copy, latest - shift, latest - shift
                    yield float((latest - shift) * sound.time_base), packet
        except av.FFmpegError:
            return  # the reader of the frames reports the damage
