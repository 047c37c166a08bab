"""The use of FFmpeg that files and cameras share."""

from functools import partial
from typing import IO, cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from mien.core.arrays import Pixels
from mien.core.errors import MediaError, TooLargeError
from mien.core.picture import Picture, RgbPicture
from mien.media.yuv import YuvPicture, rgb_matrix

MAX_FRAME_PIXELS = 8192 * 4608  # beyond 8K
# Left to itself, FFmpeg also "plays" text files, and playlists that name other files or hosts.
CONTAINERS = (
    "asf,avi,dhav,dv,flv,gif,h264,hevc,ivf,live_flv,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,"
    "mpjpeg,mxf,nut,ogg,rm,rtsp,wtv,yuv4mpegpipe,jpeg_pipe"
)


def open_container(
    location: str | IO[bytes], label: str, options: dict[str, str], timeout: float | None = None
) -> InputContainer:
    """Open a file or an address that has a video stream. Errors name `label` and nothing else."""
    limits = {"format_whitelist": CONTAINERS, "max_pixels": str(MAX_FRAME_PIXELS)}
    try:
        container = av.open(location, "r", options=options | limits, timeout=timeout)
    except av.FFmpegError as error:
        # FFmpeg's own message repeats the address, with its password.
        reason = reason_for(error, is_remote=timeout is not None)
        raise MediaError(f"{label}: {reason}") from None
    stream = container.streams.best("video")
    if (
        not isinstance(stream, av.VideoStream)
        or stream.codec_context is None
        or Disposition.attached_pic in stream.disposition  # an album's cover
    ):
        container.close()
        raise MediaError(f"{label}: holds no video that Mien can decode")
    try:
        check_frame_size(stream.codec_context.width, stream.codec_context.height, label)
    except TooLargeError:
        container.close()
        raise
    return container


def check_frame_size(width: int, height: int, label: str) -> None:
    if width * height > MAX_FRAME_PIXELS:
        raise TooLargeError(f"{label}: larger than the limit of 8K a frame")


def video_stream(container: InputContainer) -> av.VideoStream:
    return cast(av.VideoStream, container.streams.best("video"))


def reason_for(error: av.FFmpegError, *, is_remote: bool) -> str:
    if isinstance(error, av.ExitError):
        return "no answer"
    if isinstance(error, ValueError | EOFError) and is_remote:
        return "no video in its answer; check the scheme, the port and the path"
    if isinstance(error, ValueError | EOFError):
        return "not a photo or a video that Mien reads, or cut short before its index"
    return str(error.strerror)


class Uprighter:
    """Turns a stream's frames into pictures, upright and with square pixels, as players do."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._stretch = min(max(stream.sample_aspect_ratio or 1, 0.25), 4)
        self._reformatter = VideoReformatter()
        self._orientation: _Orientation | None = None

    def __call__(self, frame: av.VideoFrame) -> Picture:
        orient = self._orientation = self._orientation or _Orientation(frame)
        layout = frame.format.name
        if layout not in ("yuv420p", "yuvj420p") or self._stretch != 1:
            return RgbPicture(self._rgb(frame, orient))
        planes = [orient(_pixels_of(plane)) for plane in frame.planes]
        full_range = layout == "yuvj420p" or frame.color_range == ColorRange.JPEG
        matrix = rgb_matrix(frame.colorspace, full_range)
        return YuvPicture(planes, matrix, partial(self._rgb, frame, orient))

    def _rgb(self, frame: av.VideoFrame, orient: "_Orientation") -> Pixels:
        width = round(frame.width * self._stretch)
        rgb = self._reformatter.reformat(frame, width=width, format="rgb24", threads=1)
        return orient(cast(Pixels, rgb.to_ndarray()))


def _pixels_of(plane: VideoPlane) -> Pixels:
    return np.ndarray(
        (plane.height, plane.width), np.uint8, cast(bytes, plane), 0, (plane.line_size, 1)
    )


class _Orientation:
    """The turn or mirroring that a stream's display matrix asks for."""

    def __init__(self, frame: av.VideoFrame) -> None:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (
            np.frombuffer(bytes(matrix), np.int32, 5).tolist() if matrix else (1, 0, 0, 0, 1)
        )
        self._transpose = abs(b) > abs(a)
        across, down = (c < 0, b < 0) if self._transpose else (a < 0, d < 0)
        self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get((across, down))

    def __call__(self, pixels: Pixels) -> Pixels:
        if self._transpose:
            pixels = cast(Pixels, cv2.transpose(pixels))
        return pixels if self._flip is None else cast(Pixels, cv2.flip(pixels, self._flip))
