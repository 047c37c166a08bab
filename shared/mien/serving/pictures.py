"""Photos and frames, to and from their messages."""

import math
import os
from collections.abc import Generator, Iterable
from pathlib import Path

import numpy as np

from mien.core.errors import MediaError, RequestError, TooLargeError
from mien.core.picture import Frame, Picture
from mien.media.decoding import check_frame_size
from mien.media.photos import Photo, PhotoBytes, check_file, label_of, read_photo
from mien.media.writing import as_jpeg
from mien.serving.settings import MAX_MESSAGE_BYTES
from mien.serving.status import as_text
from mien.serving.wire import check_time
from mien.v1 import media_pb2

MAX_IMAGE_BYTES = MAX_MESSAGE_BYTES - 2**16
JPEG_QUALITY = 92


def encode_photo(photo: Photo) -> media_pb2.Image:
    """A file goes as it is, and anything else as pixels."""
    label = label_of(photo)
    if isinstance(photo, PhotoBytes):
        _check_size(len(photo.data), label)
        return media_pb2.Image(name=as_text(label), file=photo.data)
    if not isinstance(photo, str | os.PathLike):
        picture = read_photo(photo)
        _check_size(3 * picture.width * picture.height, label)
        return _pixels(picture)
    check_file(path := Path(photo))
    try:
        _check_size(path.stat().st_size, label)
        return media_pb2.Image(name=as_text(label), file=path.read_bytes())
    except OSError as error:
        raise MediaError(f"{path}: {error.strerror}") from error


def decode_photo(image: media_pb2.Image) -> Photo:
    if not image.HasField("pixels"):
        return PhotoBytes(image.file, as_text(image.name) or "the photo")
    shape, rgb = (image.pixels.height, image.pixels.width, 3), image.pixels.rgb
    if not rgb or len(rgb) != math.prod(shape):
        raise RequestError("`rgb` must have three bytes for each of `width` x `height` pixels")
    return np.frombuffer(rgb, np.uint8).reshape(shape)


def encode_frame(frame: Frame, *, live: bool, compressed: bool) -> media_pb2.Frame:
    image = _jpeg(frame.picture) if compressed else _pixels(frame.picture)
    return media_pb2.Frame(image=image, time=frame.time, index=frame.index, live=live)


def decode_frames(messages: Iterable[media_pb2.Frame]) -> Generator[Frame, None, None]:
    time = -math.inf
    for count, message in enumerate(messages):
        index = message.index if message.HasField("index") else count
        time = check_time(message.time, time)
        picture = read_photo(decode_photo(message.image))
        check_frame_size(picture.width, picture.height, f"frame {index}")
        yield Frame(picture, index, time)


def _pixels(picture: Picture) -> media_pb2.Image:
    rgb = picture.to_rgb().tobytes()
    return media_pb2.Image(
        pixels=media_pb2.Pixels(width=picture.width, height=picture.height, rgb=rgb)
    )


def _jpeg(picture: Picture) -> media_pb2.Image:
    return media_pb2.Image(file=as_jpeg(picture, quality=JPEG_QUALITY))


def _check_size(size: int, label: str) -> None:
    if size > MAX_IMAGE_BYTES:
        raise TooLargeError(
            f"{label}: larger than a server's limit of {MAX_MESSAGE_BYTES >> 20} MiB"
        )
