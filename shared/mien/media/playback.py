"""Video that a browser shows just as Mien sees it: the same way up, and at the same times."""

import io
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import chain

import av

from mien.core.errors import MediaError
from mien.media.decoding import video_stream
from mien.media.video import VideoFile
from mien.media.writing import VideoWriter

# The codecs that all browsers play, by FFmpeg's name for the container.
PLAYABLE = {
    "mov,mp4,m4a,3gp,3g2,mj2": {"h264", "aac", "mp3float"},
    "matroska,webm": {"vp8", "vp9", "opus", "vorbis"},
}
LATEST_START_SECONDS = 0.01


def plays_in_browsers(video: VideoFile) -> bool:
    with video.open() as container, suppress(av.FFmpegError):
        stream = video_stream(container)
        codecs = {
            each.codec_context and each.codec_context.name
            for each in (stream, *container.streams.audio)
        }
        for frame in container.decode(stream):
            return (
                codecs <= PLAYABLE.get(container.format.name, set())
                and len(container.streams.video) == 1
                and frame.format.name in ("yuv420p", "yuvj420p")
                and (stream.sample_aspect_ratio or 1) == 1
                and not frame.side_data.get("DISPLAYMATRIX")
                and abs(frame.time or 0) < LATEST_START_SECONDS
            )
    return False


def playable_copy(video: VideoFile) -> Generator[bytes, None, None]:
    """An upright MP4 in pieces, some of them empty, as it is encoded."""
    with video.open() as original, closing(video.frames()) as frames:
        first, pipe = next(frames), _Pipe()
        writer = VideoWriter(pipe, first.picture.width, first.picture.height, original)
        with closing(writer), suppress(MediaError):  # a damaged file's analysis says so
            for frame in chain([first], frames):
                writer.write(frame.picture.to_rgb(), frame.time)
                yield pipe.drain()
        yield pipe.drain()


class _Pipe(io.BytesIO):
    def seekable(self) -> bool:
        return False

    def drain(self) -> bytes:
        written = self.getvalue()
        self.seek(0)
        self.truncate()
        return written
