"""Recorded video: every frame, in order."""

import io
import math
import threading
from collections.abc import Generator, Iterable
from fractions import Fraction
from pathlib import Path
from typing import IO, Any, cast

import av
from av.container import InputContainer

from mien.core.errors import MediaError, SettingsError
from mien.core.picture import Frame, RgbPicture
from mien.media import addresses
from mien.media.decoding import Uprighter, open_container, video_stream
from mien.media.photos import Photo, check_file, read_photo

VIDEO_SUFFIXES = frozenset(
    {".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".dv", ".flv", ".h264", ".h265", ".hevc"}
    | {".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"}
)
USUAL_RATE = Fraction(25)


class VideoFile:
    """A video on disk, or a finished one on a web server. It can be read more than once."""

    def __init__(self, location: Path | str) -> None:
        self.location = location
        self.label = (
            str(location) if isinstance(location, Path) else addresses.without_secrets(location)
        )
        self.frame_count: int | None = None
        """What the header promises, once the file has been opened, if it says."""

    def open(self) -> InputContainer:
        container = self._open()
        stream = video_stream(container)
        self.frame_count = stream.frames or round(_duration(container) * _rate(stream)) or None
        return container

    def contents(self) -> IO[bytes]:
        """The bytes of one that is not on a web server."""
        return Path(self.location).open("rb")

    def _open(self) -> InputContainer:
        if isinstance(self.location, str):
            return open_container(
                self.location, self.label, addresses.NETWORK_OPTIONS, addresses.TIMEOUT_SECONDS
            )
        check_file(self.location)
        # The prefix keeps a name such as "12:30.mp4" from being read as a protocol.
        return open_container(f"file:{self.location}", self.label, {"protocol_whitelist": "file"})

    def frames(self) -> Generator[Frame, None, None]:
        """Every frame that can be decoded. If some could not, an error follows the last."""
        with self.open() as container:
            stream = video_stream(container)
            stream.codec_context.thread_type = "AUTO"
            upright, clock = Uprighter(stream), _Clock(1 / _rate(stream))
            reader = _Reader(container, stream)
            index = -1
            for index, frame in enumerate(reader.decode()):
                yield Frame(upright(frame), index, clock.advance(_stamp(container, frame)))
            if index < 0:
                hint = "; if its server cannot seek, download it" * isinstance(self.location, str)
                raise MediaError(f"{self.label}: no frame could be decoded{hint}")
            if reader.damaged or reader.ended_early():
                raise MediaError(
                    f"{self.label}: damaged or cut short; {index + 1} frames could be read"
                )


class UploadedVideo(VideoFile):
    """A video in an open file, which cannot lead the decoder to any other file or host."""

    def __init__(self, file: IO[bytes], label: str) -> None:
        super().__init__(Path())
        self.label = label
        self._file = file
        self._turns = threading.Lock()

    def contents(self) -> IO[bytes]:
        return io.BufferedReader(_View(self._file, self._turns))

    def _open(self) -> InputContainer:
        return open_container(self.contents(), self.label, {"protocol_whitelist": "none"})


class _View(io.RawIOBase):
    """One reader's place in a file that has no name by which to open it again."""

    def __init__(self, file: IO[bytes], turns: threading.Lock) -> None:
        self._file = file
        self._turns = turns
        self._place = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with self._turns:
            self._file.seek(self._place)
            self._place = self._file.seek(offset, whence)
        return self._place

    def readinto(self, buffer: Any) -> int:
        with self._turns:
            self._file.seek(self._place)
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)


class Footage:
    """Frames that are already in memory, taken as one video."""

    label = "<frames>"
    frame_count = None

    def __init__(self, images: Iterable[Photo], fps: float) -> None:
        if not 0 < fps < math.inf:
            raise SettingsError("fps must be above zero")
        self._images = images
        self._fps = fps

    def frames(self) -> Generator[Frame, None, None]:
        for index, image in enumerate(self._images):
            copy = RgbPicture(read_photo(image).to_rgb())  # it is held; the caller may reuse theirs
            yield Frame(copy, index, index / self._fps)


def _rate(stream: av.VideoStream) -> float:
    return float(stream.guessed_rate or USUAL_RATE)


def _duration(container: InputContainer) -> float:
    return (container.duration or 0) / av.time_base


def _stamp(container: InputContainer, frame: av.VideoFrame) -> float | None:
    if container.format.name != "avi":
        return frame.time
    # AVI records only the order of decoding.
    return None if frame.dts is None or not frame.time_base else float(frame.dts * frame.time_base)


class _Reader:
    """Decodes past damaged packets, and remembers whether anything was lost."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._container = container
        self._stream = stream
        self._reached = 0.0
        self.damaged = False

    def decode(self) -> Generator[av.VideoFrame, None, None]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self._reached = max(self._reached, float(end))
                if packet.stream is self._stream:
                    self.damaged |= packet.is_corrupt
                    yield from self._frames_in(cast("av.Packet[av.VideoStream]", packet))
        except av.FFmpegError:
            self.damaged = True
            yield from self._frames_in(None)

    def ended_early(self) -> bool:
        """The header's duration covers the sound too, so every stream's packets count."""
        return 0 < self._reached < _duration(self._container) - 1

    def _frames_in(self, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return []


class _Clock:
    """Seconds since the first frame, through missing timestamps and ones that start over."""

    def __init__(self, step: float) -> None:
        self._step = step
        self._now: float | None = None
        self._origin = 0.0

    def advance(self, stamp: float | None) -> float:
        if stamp is not None and self._now is not None and stamp - self._origin > self._now:
            self._now = stamp - self._origin
        else:
            self._now = 0.0 if self._now is None else self._now + self._step
            if stamp is not None:
                self._origin = stamp - self._now
        return self._now
