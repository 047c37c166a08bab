"""Photos as people save them, read into upright RGB."""

import io
import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias, cast

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from mien.core.arrays import Pixels
from mien.core.errors import MediaError, TooLargeError
from mien.core.picture import Picture, RgbPicture, halved


@dataclass(frozen=True)
class PhotoBytes:
    """The contents of a photo's file."""

    data: bytes
    label: str


Photo: TypeAlias = str | os.PathLike[str] | PhotoBytes | Pixels | Image.Image

MAX_MEGAPIXELS = 210  # the largest phone sensors give 200
# Pillow reads many more, and hands some to other programs.
FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
PHOTO_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"}
    | {".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError)

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # an error, below


class _PillowPicture(Picture):
    """Copying all of a large photo out of Pillow is slow, and most looks want half size or less."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image
        self.width, self.height = image.size
        self._half = np.asarray(image.reduce(2))

    def to_rgb(self) -> Pixels:
        return np.array(self._image)

    def _part(self, left: int, top: int, right: int, bottom: int, halvings: int) -> Pixels:
        if halvings:
            return halved(self._half[top // 2 : bottom // 2, left // 2 : right // 2], halvings - 1)
        return np.asarray(self._image.crop((left, top, right, bottom)))


def read_photo(photo: Photo) -> Picture:
    """Read a file, a Pillow image, or an array of 8-bit RGB, RGBA or grey pixels."""
    if isinstance(photo, np.ndarray):
        return RgbPicture(_rgb_of_array(photo))
    if isinstance(photo, Image.Image):
        try:
            return _PillowPicture(_rgb_of_image(ImageOps.exif_transpose(photo)))
        except _DECODING_ERRORS as error:
            raise MediaError(f"the image cannot be read: {error}") from error
    if isinstance(photo, PhotoBytes):
        return _PillowPicture(_rgb_of_file(io.BytesIO(photo.data), photo.label))
    check_file(path := Path(photo))
    return _PillowPicture(_rgb_of_file(path, str(path)))


def label_of(photo: Photo) -> str:
    """What to call a photo in results and messages."""
    if isinstance(photo, PhotoBytes):
        return photo.label
    return "<array>" if isinstance(photo, np.ndarray | Image.Image) else os.fspath(photo)


def from_bgr(pixels: Pixels) -> Pixels:
    """Turn an image from OpenCV into the RGB that Mien takes."""
    return cast(Pixels, cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))


def is_still_photo(file: Path | IO[bytes]) -> bool:
    """Whether a file holds one picture, going by its content."""
    try:
        if isinstance(file, Path):
            check_file(file)
        with Image.open(file, formats=FORMATS) as image:
            return not (image.format == "GIF" and getattr(image, "is_animated", False))
    except Image.DecompressionBombError:
        return True
    except (MediaError, *_DECODING_ERRORS):
        return False


def check_file(path: Path) -> None:
    """Name the plain reasons why a file cannot be read, before a decoder words them obscurely."""
    if re.match(r"\w\w+:/", path.as_posix()) and not path.exists():  # it may hold a password
        raise MediaError("an address was given where a file is needed")
    try:
        size = path.stat().st_size
    except OSError as error:
        raise MediaError(f"{path}: {error.strerror}") from error
    if not path.is_file():
        raise MediaError(f"{path}: {'a folder, ' * path.is_dir()}not a regular file")
    if not size:
        raise MediaError(f"{path}: the file is empty")


def _rgb_of_file(file: Path | IO[bytes], label: str) -> Image.Image:
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MAX_MEGAPIXELS * 10**6:
                raise Image.DecompressionBombError
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _rgb_of_image(image)
    except Image.DecompressionBombError as error:
        raise TooLargeError(
            f"{label}: larger than the limit of {MAX_MEGAPIXELS} megapixels"
        ) from error
    except UnidentifiedImageError as error:
        raise MediaError(f"{label}: not a photo in a format that Mien reads") from error
    except PermissionError as error:
        raise MediaError(f"{label}: {error.strerror}") from error
    except _DECODING_ERRORS as error:
        raise MediaError(f"{label}: the photo is damaged or cut short") from error


def _rgb_of_image(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # what lies under a clear pixel is not part of the picture
        backdrop = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(backdrop, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _rgb_of_array(pixels: Pixels) -> Pixels:
    channels = pixels.shape[2:]
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or channels not in ((), (3,), (4,)):
        raise MediaError(
            "an image array must be uint8 and (height, width), (height, width, 3) or "
            f"(height, width, 4), not {pixels.dtype} and {pixels.shape}"
        )
    if not pixels.size:
        raise MediaError("the image array is empty")
    if channels == (3,):
        return np.ascontiguousarray(pixels)
    return np.asarray(_rgb_of_image(Image.fromarray(pixels)))
